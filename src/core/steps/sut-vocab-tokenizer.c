/* Installing a new tokenizer in a model, and keeping the files around it true. transformers prefers a
 * tokenizer.json to the model file and never compares the two, so every copy is rewritten or removed. */
#include "config.h"

#include "core/model/sut-gin.h"
#include "core/steps/sut-vocab-edit-private.h"
#include "core/tokenizers/sut-tokenizer-export.h"

#include <glib/gi18n-lib.h>
#include <string.h>

const char *
sut_vocab_edit_get_file_name (SutModel *model, SutAlignment *alignment)
{
  SutVocabulary *old = alignment->old;
  const char *own_name = alignment->new->file->name;

  if (alignment->new->origin != SUT_VOCABULARY_LAID_OUT)
    return own_name;
  if (old->layout->file_name != NULL)
    return old->layout->file_name;
  /* Gin names the file itself, so any name will do, and the old one would mislead. */
  if (sut_model_get_side_file (model, SUT_GIN_FILE_NAME) != NULL && g_str_has_suffix (own_name, ".model"))
    return own_name;
  if (old->tokenizer->kind == &sut_tokenizer_sentencepiece)
    return old->file->name;
  return "tokenizer.model";
}

/* SentencePiece's trainer writes this listing beside its model. */
static void
remove_listing (SutModel *model, SutVocabulary *old)
{
  const char *dot = strrchr (old->file->name, '.');
  g_autofree char *listing =
      g_strdup_printf ("%.*s.vocab", dot != NULL ? (int) (dot - old->file->name) : 0, old->file->name);

  sut_model_remove_side_file (model, listing);
}

static void
remove_old_files (SutModel *model, SutVocabulary *old)
{
  static const char *const names[] = { "tokenizer.json", "vocab.json", "merges.txt", "vocab.txt" };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    sut_model_remove_side_file (model, names[i]);
  remove_listing (model, old);
  sut_model_remove_side_file (model, old->file->name);
}

/* Returns: whether the model's class would split texts wrongly or give them wrong ids, and says why. */
static gboolean
check_class (SutAlignment *alignment, SutNotes *notes)
{
  SutVocabulary *old = alignment->old, *new = alignment->new;
  const SutTokenLayout *layout = old->layout;
  gboolean is_unigram = layout->title != NULL || old->tokenizer->algorithm == SUT_ALGORITHM_UNIGRAM;
  const char *name = new->tokenizer->name;

  if (!sut_token_layout_suits (layout, new->tokenizer))
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("transformers' %s tokenizer assumes that %s is 0, %s is 1 and %s is 2, and %s differs. "
                      "For a vocabulary that fits, train it with %s."),
                   layout->title, layout->first_tokens[0], layout->first_tokens[1], layout->first_tokens[2],
                   name, layout->training);
  else if (is_unigram != (new->tokenizer->algorithm == SUT_ALGORITHM_UNIGRAM))
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("The model's tokenizer class would not split texts as %s does. For a vocabulary that "
                      "fits, train it with --model_type=%s."),
                   name, is_unigram ? "unigram" : "bpe");
  else if (new->tokenizer->byte_fallback && !old->tokenizer->byte_fallback && is_unigram)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("The model's tokenizer class would ignore the byte fallback of %s."), name);
  else if (layout->title == NULL && is_unigram
           && sut_pieces_find_type (old->tokens, SUT_PIECE_UNKNOWN)
                  != sut_pieces_find_type (new->tokens, SUT_PIECE_UNKNOWN))
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("The model's tokenizer class may take the old id of the unknown piece for granted, and "
                      "%s has another."),
                   name);
  else
    return FALSE;
  return TRUE;
}

/* Returns: (transfer full): the new tokenizer.json. @old_json: (nullable) */
static GBytes *
export_json (SutVocabulary *new, SutSideFile *old_json, GError **error)
{
  g_autoptr (SutJsonDoc) pattern =
      old_json != NULL ? sut_side_file_read_json (old_json, error)
                       : sut_tokenizer_export_new_pattern (new->layout->before_text, new->layout->after_text);

  return pattern != NULL ? sut_tokenizer_export_json (new->tokenizer, new->tokens, pattern, error) : NULL;
}

static gboolean
install_laid_out (SutModel *model, SutAlignment *alignment, SutNotes *notes, GError **error)
{
  SutSideFile *old_json = sut_model_get_side_file (model, "tokenizer.json");
  gboolean has_settings = sut_model_get_side_file (model, "tokenizer_config.json") != NULL;
  gboolean is_for_transformers =
      old_json != NULL || has_settings || sut_model_get_side_file (model, "config.json") != NULL;
  /* Without one, transformers needs two more packages, and fails on a model that does not normalise. */
  gboolean gets_json = old_json != NULL || alignment->old->layout->title != NULL;
  gboolean generic = is_for_transformers && check_class (alignment, notes) && gets_json;
  g_autoptr (GBytes) json = NULL;

  if (gets_json && (json = export_json (alignment->new, old_json, error)) == NULL)
    return FALSE;

  remove_old_files (model, alignment->old);
  sut_vocab_edit_set_file (model, sut_vocab_edit_get_file_name (model, alignment),
                           alignment->new->tokenizer->bytes);
  if (json != NULL)
    sut_vocab_edit_set_file (model, "tokenizer.json", json);
  if (is_for_transformers)
    sut_vocab_edit_ensure_json (model, "tokenizer_config.json");
  if (generic)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("The tokenizer class becomes PreTrainedTokenizerFast, which reads the new "
                      "tokenizer.json as it is. Load it with AutoTokenizer."));

  return sut_vocab_edit_settings (model, alignment, generic, error);
}

/* Makes the tokenizer's files of @model those of the new vocabulary. Returns: (transfer full): what went. */
static GPtrArray *
exchange_files (SutModel *model, SutAlignment *alignment)
{
  SutVocabulary *old = alignment->old, *new = alignment->new;
  GPtrArray *removed = g_ptr_array_new ();

  for (guint i = 0; i < old->files->len; i++)
    {
      SutSideFile *file = old->files->pdata[i];

      if ((file == old->file || sut_is_tokenizer_part (file->name))
          && sut_vocabulary_get_file (new, file->name) == NULL)
        {
          sut_model_remove_side_file (model, file->name);
          g_ptr_array_add (removed, file->name);
        }
    }
  for (guint i = 0; i < new->files->len; i++)
    sut_model_set_side_file (model, new->files->pdata[i]);
  if (new->file != old->file)
    remove_listing (model, old);
  return removed;
}

static void
note_carried (SutVocabulary *new, SutNotes *notes)
{
  g_autoptr (GPtrArray) texts = g_ptr_array_new ();
  g_autofree char *names = NULL;

  for (gint64 row = new->n_adopted; row < sut_pieces_count (new->tokens); row++)
    g_ptr_array_add (texts, (gpointer) sut_pieces_get (new->tokens, row)->text);
  names = sut_notes_list_names (texts);
  if (texts->len > 0)
    sut_notes_add (notes, SUT_NOTE_INFO, _ ("Added to the new tokenizer, since the model needs them: %s."),
                   names);
}

/* A SentencePiece model that comes without a class of its own gets a tokenizer.json for the generic one. */
static gboolean
install_adopted (SutModel *model, SutAlignment *alignment, SutNotes *notes, GError **error)
{
  SutVocabulary *old = alignment->old, *new = alignment->new;
  g_autoptr (GPtrArray) removed = exchange_files (model, alignment);
  g_autofree char *names = sut_notes_list_names (removed);

  if (removed->len > 0)
    sut_notes_add (notes, SUT_NOTE_INFO, _ ("Left out with the old tokenizer: %s."), names);
  note_carried (new, notes);
  if (new->tokenizer->kind == &sut_tokenizer_sentencepiece && sut_vocabulary_is_for_transformers (old)
      && sut_model_get_side_file (model, "tokenizer.json") == NULL)
    {
      const SutPiece *begin = sut_pieces_get (new->tokens, new->roles[SUT_ROLE_BEGIN]);
      g_autoptr (SutJsonDoc) pattern =
          sut_tokenizer_export_new_pattern (begin != NULL ? begin->text : NULL, new->layout->after_text);
      g_autoptr (GBytes) json = sut_tokenizer_export_json (new->tokenizer, new->tokens, pattern, error);

      if (json == NULL)
        return FALSE;
      if (!new->tokenizer->squeezes_spaces)
        sut_notes_add (
            notes, SUT_NOTE_WARNING,
            _ ("The tokenizer.json that is made from %s takes any run of white space for one space. "
               "To keep line ends, name a folder that has its own tokenizer.json."),
            new->tokenizer->name);
      sut_vocab_edit_set_file (model, "tokenizer.json", json);
    }
  return sut_vocab_edit_settings (model, alignment, sut_model_get_side_file (model, "tokenizer.json") != NULL,
                                  error);
}

static gboolean
install_changed (SutModel *model, SutAlignment *alignment, SutNotes *notes, GError **error)
{
  g_autoptr (GPtrArray) removed = exchange_files (model, alignment);
  g_autofree char *names = sut_notes_list_names (removed);

  if (removed->len > 0)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("Left out, since Suture cannot rewrite this copy of the tokenizer: %s."), names);
  return sut_vocab_edit_settings (model, alignment, FALSE, error);
}

gboolean
sut_vocab_edit_tokenizer (SutModel *model, SutAlignment *alignment, SutNotes *notes, GError **error)
{
  if (alignment->new->origin == SUT_VOCABULARY_CHANGED)
    return install_changed (model, alignment, notes, error);
  if (alignment->new->origin == SUT_VOCABULARY_ADOPTED)
    return install_adopted (model, alignment, notes, error);
  return install_laid_out (model, alignment, notes, error);
}
