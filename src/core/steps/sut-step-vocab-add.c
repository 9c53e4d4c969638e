#include "config.h"

#include "core/formats/sut-format.h"
#include "core/model/sut-learned-tokens.h"
#include "core/steps/sut-vocab-edit.h"
#include "core/tokenizers/sut-encoder.h"

#include <glib/gi18n-lib.h>

static gboolean
add_check (SutStep *step, GError **error)
{
  guint n_names = g_strv_length ((char **) sut_step_get_all (step, "token"));

  if (n_names == 0 && !sut_step_has (step, "from"))
    return sut_fail (error, SUT_ERROR_USAGE, _ ("Name the tokens to add, or a file of them with --from."));
  if (n_names > 1 && sut_step_has (step, "from"))
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("With --from, at most one name is given: that of the file's only token."));
  return TRUE;
}

static GArray *
read_learned (SutStep *step, SutModel *model, SutVocabulary *old, SutNotes *notes, SutJob *job,
              GError **error)
{
  g_autoptr (GArray) axes = sut_vocab_edit_find_axes (step, model, old->n_rows, NULL, error);
  const SutVocabAxis *table = axes != NULL ? sut_vocab_edit_get_table (axes, error) : NULL;

  if (table == NULL)
    return NULL;
  return sut_learned_tokens_read (sut_step_get (step, "from"), table->entry->tensor->shape[1 - table->axis],
                                  sut_step_get_all (step, "token")[0], notes, job, error);
}

/* Returns: (transfer full): of SutPiece, whose texts are borrowed. @learned: (nullable) */
static GArray *
list_tokens (SutStep *step, const GArray *learned, SutVocabulary *old, GError **error)
{
  const char *const *names = sut_step_get_all (step, "token");
  guint count = learned != NULL ? learned->len : g_strv_length ((char **) names);
  guint8 flags =
      SUT_PIECE_LISTED | (sut_step_has (step, "special") ? SUT_PIECE_SPECIAL : SUT_PIECE_NORMALIZED);
  g_autoptr (GArray) tokens = g_array_new (FALSE, FALSE, sizeof (SutPiece));
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < count; i++)
    {
      const char *text = learned != NULL ? g_array_index (learned, SutLearnedToken, i).text : names[i];
      SutPiece token = { text, 0, SUT_PIECE_ADDED, flags };

      if (!sut_vocabulary_check_new_text (old, text, error))
        return NULL;
      if (!g_hash_table_add (seen, (gpointer) text))
        return sut_fail_null (error, SUT_ERROR_USAGE, _ ("“%s” would be added twice. Give it once."), text);
      g_array_append_val (tokens, token);
    }
  return g_steal_pointer (&tokens);
}

static void
note_added (SutAlignment *alignment, const GArray *tokens, SutNotes *notes)
{
  g_autoptr (GPtrArray) texts = g_ptr_array_new_with_free_func (g_free);
  const SutPieces *rows = alignment->new->tokens;
  g_autofree char *names = NULL;

  for (guint i = 0; i < tokens->len; i++)
    {
      const char *text = g_array_index (tokens, SutPiece, i).text;

      g_ptr_array_add (texts, g_strdup_printf ("%s = %" G_GINT64_FORMAT, text, sut_pieces_find (rows, text)));
    }
  names = sut_notes_list_names (texts);
  sut_notes_add (notes, SUT_NOTE_INFO, _ ("Added: %s."), names);
  if (sut_token_layout_count_sentinels (rows) > 0
      && sut_piece_get_sentinel (sut_pieces_get (rows, sut_pieces_count (rows) - 1)) < 0)
    sut_notes_add (
        notes, SUT_NOTE_WARNING,
        _ ("The new tokens follow the sentinels. Training code that counts sentinels down from the "
           "tokenizer's length must look them up by name instead."));
}

/* `cat` is a new text where the tokenizer spells that word `cat</w>`, `▁cat` or, from `Cat`, in lower case.
 */
static void
warn_of_shadowed (SutVocabulary *old, const GArray *tokens, SutNotes *notes)
{
  g_autoptr (SutEncoder) encoder = sut_encoder_new (old->tokenizer, old->tokens, NULL);
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_autoptr (GPtrArray) texts = g_ptr_array_new ();
  g_autofree char *names = NULL;

  for (guint i = 0; encoder != NULL && i < tokens->len; i++)
    {
      const SutPiece *known;

      g_array_set_size (ids, 0);
      if (!sut_encoder_encode (encoder, g_array_index (tokens, SutPiece, i).text, -1, ids, NULL)
          || ids->len != 1)
        continue;
      known = sut_pieces_get (old->tokens, g_array_index (ids, gint64, 0));
      if (known != NULL && known->type != SUT_PIECE_UNKNOWN && known->type != SUT_PIECE_BYTE)
        g_ptr_array_add (texts, (gpointer) known->text);
    }
  names = sut_notes_list_names (texts);
  if (texts->len > 0)
    sut_notes_add (
        notes, SUT_NOTE_WARNING,
        ngettext ("The tokenizer already has the token %s for that text. The new one takes its place, even "
                  "inside longer words. To keep using the trained row, choose another name.",
                  "The tokenizer already has the tokens %s for those texts. The new ones take their places, "
                  "even inside longer words. To keep using the trained rows, choose other names.",
                  texts->len),
        names);
}

/* Without --from, `vocab-add learned_embeds.bin` adds a token of that spelling. */
static void
warn_of_file_names (const GArray *tokens, SutNotes *notes)
{
  for (guint i = 0; i < tokens->len; i++)
    {
      const char *text = g_array_index (tokens, SutPiece, i).text;

      if (text[0] != '.' && sut_format_for_suffix (text) != NULL)
        {
          sut_notes_add (notes, SUT_NOTE_WARNING,
                         _ ("“%s” is added as the text of a token. To add the tokens in a file of that name, "
                            "put --from before it."),
                         text);
          return;
        }
    }
}

static gpointer
add_prepare (SutStep *step, SutState *state, SutJob *job, GError **error)
{
  g_autoptr (SutVocabulary) old = sut_vocab_edit_read (step, state->model, error);
  g_autoptr (SutNotes) notes = sut_notes_new ();
  SutVocabPlan plan = { NULL, sut_vocab_edit_get_init (step), sut_step_get_int (step, "seed"),
                        .notes = notes };
  SutAlignOptions options = { NULL, sut_step_get_int (step, "pad-to"), plan.init == SUT_INIT_PIECES };
  g_autoptr (GArray) learned = NULL;
  g_autoptr (GArray) tokens = NULL;
  g_autoptr (SutAlignment) alignment = NULL;

  if (old == NULL
      || (sut_step_has (step, "from")
          && (learned = read_learned (step, state->model, old, notes, job, error)) == NULL)
      || (tokens = list_tokens (step, learned, old, error)) == NULL)
    return NULL;
  alignment = sut_alignment_new_for_change (
      old, NULL, &(SutTokenizerChange){ .added = (SutPiece *) tokens->data, .n_added = tokens->len },
      &options, error);
  if (alignment == NULL)
    return NULL;

  note_added (alignment, tokens, notes);
  warn_of_shadowed (old, tokens, notes);
  if (learned == NULL)
    warn_of_file_names (tokens, notes);
  plan.alignment = alignment;
  plan.learned = learned;
  return sut_vocab_edit_prepare (step, state->model, &plan, job, error);
}

static const SutOption options[] = {
  { "token", SUT_OPTION_TEXT, SUT_OPTION_POSITIONAL | SUT_OPTION_REPEATED, "TOKEN",
    N_ ("The text of a new token. With --from, another name for the file's only token.") },
  { "from", SUT_OPTION_PATH, 0, "FILE", N_ ("A textual-inversion file, with tokens and their vectors.") },
  { "special", SUT_OPTION_SWITCH, 0, NULL,
    N_ ("Marks the tokens as special, so that decoding can skip them.") },
  SUT_VOCAB_INIT_OPTIONS ("mean"),
  SUT_VOCAB_PAD_OPTION,
  SUT_VOCAB_TENSOR_OPTIONS,
  { NULL },
};

const SutStepType sut_step_vocab_add = {
  .name = "vocab-add",
  .summary = N_ ("Adds tokens, by name or with their learned vectors, on spare rows first."),
  .example = "vocab-add --from learned_embeds.bin",
  .options = options,
  .check = add_check,
  .prepare = add_prepare,
  .free_prepared = sut_vocab_edit_free,
  .apply = sut_vocab_edit_apply,
};
