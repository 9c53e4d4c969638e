#include "config.h"

#include "core/steps/sut-vocab-edit.h"

#include <glib/gi18n-lib.h>

static gboolean
is_reserved (SutVocabulary *vocabulary, const SutPiece *token)
{
  if (token->type != SUT_PIECE_NORMAL)
    return token->type != SUT_PIECE_BYTE;
  return token->flags != 0
         || (vocabulary->tokenizer->algorithm != SUT_ALGORITHM_BPE
             && g_regex_match_simple ("^(\\[\\w+\\]|<\\w+>)$", token->text, G_REGEX_RAW, 0));
}

/* Whether the tokenizer's class makes this token up under its name, whatever the files say. */
static gboolean
is_built_in (SutVocabulary *vocabulary, const SutPiece *token)
{
  const SutTokenLayout *layout = vocabulary->layout;

  for (const SutSpecialToken *own = layout->special_tokens; own != NULL && own->key != NULL; own++)
    if (g_str_equal (own->text, token->text))
      return TRUE;
  return sut_piece_get_sentinel (token) >= 0
         && (token->text[0] == '<' || sut_vocabulary_count_appended_sentinels (vocabulary) > 0);
}

static gboolean
check_old (SutVocabulary *vocabulary, const char *text, GError **error)
{
  const SutPiece *token =
      sut_pieces_get (vocabulary->tokens, sut_vocabulary_find_text (vocabulary, text, error));

  if (token == NULL)
    return FALSE;
  if (!is_reserved (vocabulary, token))
    return sut_fail (
        error, SUT_ERROR_MISMATCH,
        _ ("“%s” is an ordinary piece, and texts could not be spelt without it. Rename a reserved "
           "token, or use vocab-add."),
        text);
  if (is_built_in (vocabulary, token))
    return sut_fail (
        error, SUT_ERROR_UNSUPPORTED,
        _ ("The model's tokenizer class expects “%s” under that name. Use vocab-add, which takes "
           "spare rows first."),
        text);
  return TRUE;
}

static gpointer
rename_prepare (SutStep *step, SutState *state, SutJob *job, GError **error)
{
  SutTokenizerChange change = { .old_text = sut_step_get (step, "old"),
                                .new_text = sut_step_get (step, "new") };
  g_autoptr (SutVocabulary) old = sut_vocab_edit_read (step, state->model, error);
  g_autoptr (SutNotes) notes = sut_notes_new ();
  g_autoptr (SutAlignment) alignment = NULL;

  if (old == NULL || !check_old (old, change.old_text, error)
      || !sut_vocabulary_check_new_text (old, change.new_text, error)
      || (alignment = sut_alignment_new_for_change (old, NULL, &change, NULL, error)) == NULL)
    return NULL;
  sut_notes_add (notes, SUT_NOTE_INFO, _ ("Token %lld, “%s”, is now “%s”."),
                 (long long) sut_pieces_find (old->tokens, change.old_text), change.old_text,
                 change.new_text);
  return sut_vocab_edit_prepare (
      step, state->model,
      &(SutVocabPlan){ alignment, .notes = notes, .old_text = change.old_text, .new_text = change.new_text },
      job, error);
}

static const SutOption options[] = {
  { "old", SUT_OPTION_TEXT, SUT_OPTION_OPERAND, "OLD", N_ ("A reserved, special or added token.") },
  { "new", SUT_OPTION_TEXT, SUT_OPTION_OPERAND, "NEW", N_ ("Its new text.") },
  SUT_VOCAB_TENSOR_OPTIONS,
  { NULL },
};

const SutStepType sut_step_vocab_rename = {
  .name = "vocab-rename",
  .summary = N_ ("Gives a reserved token a name. Its id and its row stay."),
  .example = "vocab-rename '[unused1]' '[ENTITY]'",
  .options = options,
  .prepare = rename_prepare,
  .free_prepared = sut_vocab_edit_free,
  .apply = sut_vocab_edit_apply,
};
