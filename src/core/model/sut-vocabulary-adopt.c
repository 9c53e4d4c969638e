/* The vocabulary of a model that takes another family's tokenizer, files and all. */
#include "config.h"

#include "core/model/sut-gin.h"
#include "core/model/sut-vocabulary-change.h"
#include "core/model/sut-vocabulary-private.h"

#include <glib/gi18n-lib.h>

static const char *
get_usual_name (SutVocabulary *source)
{
  const SutTokenizerKind *kind = source->tokenizer->kind;

  if (kind == &sut_tokenizer_sentencepiece)
    return source->is_bare ? "tokenizer.model" : source->file->name;
  if (kind == &sut_tokenizer_vocab_json)
    return "vocab.json";
  return kind == &sut_tokenizer_vocab_txt ? "vocab.txt" : "tokenizer.json";
}

static void
take_files (SutVocabulary *self, SutVocabulary *source)
{
  const char *name = get_usual_name (source);

  for (guint i = 0; i < source->files->len; i++)
    {
      SutSideFile *file = source->files->pdata[i];

      if (file != source->file && sut_is_tokenizer_part (file->name))
        g_ptr_array_add (self->files, sut_side_file_ref (file));
    }
  if (source->tokenizer->merges_file != NULL && sut_vocabulary_get_file (self, "merges.txt") == NULL)
    sut_vocabulary_set_file (self, "merges.txt", source->tokenizer->merges_file);
  if (source->tokenizer->bytes == NULL)
    return;

  sut_vocabulary_set_file (self, name, source->tokenizer->bytes);
  sut_side_file_unref (self->file);
  self->file = sut_side_file_ref (sut_vocabulary_get_file (self, name));
}

static SutVocabulary *
copy_source (SutVocabulary *source)
{
  SutVocabulary *self = sut_vocabulary_alloc (source->tokenizer, source->file, source->layout);

  self->tokens = _sut_vocabulary_copy_pieces (source->tokens);
  /* A tokenizer.json that is made from it must list these. */
  for (gint64 row = 0;
       source->tokenizer->kind == &sut_tokenizer_sentencepiece && row < sut_pieces_count (source->tokens);
       row++)
    if (sut_vocabulary_is_special (source, row) && sut_pieces_get (source->tokens, row)->flags == 0)
      sut_pieces_set_flags (self->tokens, row, SUT_PIECE_LISTED | SUT_PIECE_SPECIAL);
  self->json = source->json != NULL ? sut_tokenizer_ref (source->json) : NULL;
  self->model_type = g_strdup (source->model_type);
  for (int role = 0; role < SUT_N_ROLES; role++)
    self->roles[role] = source->roles[role];
  take_files (self, source);
  return self;
}

static gboolean
has_successor (SutVocabulary *old, gint64 row, SutVocabulary *new)
{
  for (int role = 0; role < SUT_N_ROLES; role++)
    if (old->roles[role] == row && new->roles[role] != SUT_NO_ID)
      return TRUE;
  return sut_vocabulary_find_like (new, sut_pieces_get (old->tokens, row)) != SUT_NO_ID;
}

/* Returns: (transfer full): the SutPiece that the model cannot work without and @new lacks: sentinels, and
 * the special tokens that its configuration names. */
static GArray *
list_carried (SutVocabulary *old, SutVocabulary *new)
{
  gint64 count = sut_pieces_count (old->tokens);
  g_autofree guint8 *is_named = g_malloc0 (count);
  GArray *carried = g_array_new (FALSE, FALSE, sizeof (SutPiece));

  for (guint i = 0; i < old->id_rows->len; i++)
    is_named[g_array_index (old->id_rows, gint64, i)] = TRUE;
  for (gint64 row = 0; row < count; row++)
    {
      const SutPiece *token = sut_pieces_get (old->tokens, row);

      if (sut_vocabulary_has_row (old, row)
          && (sut_piece_get_sentinel (token) >= 0 || (is_named[row] && sut_vocabulary_is_special (old, row)))
          && !has_successor (old, row, new))
        {
          SutPiece added = { token->text, 0, SUT_PIECE_ADDED, SUT_PIECE_LISTED | SUT_PIECE_SPECIAL };

          g_array_append_val (carried, added);
        }
    }
  return carried;
}

static SutVocabulary *
carry (SutVocabulary *old, SutVocabulary *new, const GArray *carried, GError **error)
{
  SutTokenizerChange change = { .added = (SutPiece *) carried->data, .n_added = carried->len };
  g_autoptr (SutTokenizerCopies) copies = sut_tokenizer_copies_new (new, error);
  g_autofree gint64 *targets = NULL;
  SutVocabulary *self =
      copies != NULL ? sut_tokenizer_copies_change (copies, &change, &targets, error) : NULL;

  for (int role = 0; self != NULL && role < SUT_N_ROLES; role++)
    if (self->roles[role] == SUT_NO_ID && old->roles[role] != SUT_NO_ID
        && sut_pieces_find (new->tokens, sut_pieces_get (old->tokens, old->roles[role])->text) == SUT_NO_ID)
      self->roles[role] =
          sut_pieces_find (self->tokens, sut_pieces_get (old->tokens, old->roles[role])->text);
  return self;
}

SutVocabulary *
sut_vocabulary_new_adopted (SutVocabulary *old, SutVocabulary *source, GError **error)
{
  g_autoptr (SutVocabulary) copy = copy_source (source);
  g_autoptr (GArray) carried = list_carried (old, copy);
  SutVocabulary *self;

  if (sut_vocabulary_get_file (old, SUT_GIN_FILE_NAME) != NULL)
    return sut_fail_null (error, SUT_ERROR_UNSUPPORTED,
                          _ ("T5X reads only SentencePiece models, and %s is not one. Choose a .model file."),
                          source->tokenizer->name);
  if (sut_vocabulary_is_for_transformers (old)
      && sut_vocabulary_get_file (copy, "tokenizer_config.json") == NULL)
    {
      g_autoptr (GBytes) empty = g_bytes_new_static ("{}\n", 3);

      sut_vocabulary_set_file (copy, "tokenizer_config.json", empty);
    }

  self = carried->len > 0 && source->tokenizer->bytes != NULL ? carry (old, copy, carried, error)
                                                              : sut_vocabulary_ref (copy);
  if (self == NULL)
    return NULL;
  self->origin = SUT_VOCABULARY_ADOPTED;
  self->n_adopted = sut_pieces_count (source->tokens);
  return self;
}
