#include "config.h"

#include "core/model/sut-vocabulary.h"

#include <glib/gi18n-lib.h>

SutVocabulary *
sut_vocabulary_alloc (SutTokenizer *tokenizer, SutSideFile *file, const SutTokenLayout *layout)
{
  SutVocabulary *self = g_atomic_rc_box_new0 (SutVocabulary);

  self->tokenizer = sut_tokenizer_ref (tokenizer);
  self->file = sut_side_file_ref (file);
  self->layout = layout;
  self->named_rows = g_array_new (FALSE, FALSE, sizeof (gint64));
  self->id_rows = g_array_new (FALSE, FALSE, sizeof (gint64));
  self->files = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_side_file_unref);
  for (int role = 0; role < SUT_N_ROLES; role++)
    self->roles[role] = SUT_NO_ID;
  return self;
}

SutVocabulary *
sut_vocabulary_ref (SutVocabulary *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_vocabulary (gpointer data)
{
  SutVocabulary *self = data;

  sut_tokenizer_unref (self->tokenizer);
  sut_side_file_unref (self->file);
  g_clear_pointer (&self->tokens, sut_pieces_free);
  g_array_unref (self->named_rows);
  g_array_unref (self->id_rows);
  g_ptr_array_unref (self->files);
  g_clear_pointer (&self->json, sut_tokenizer_unref);
  g_free (self->model_type);
}

void
sut_vocabulary_unref (SutVocabulary *self)
{
  g_atomic_rc_box_release_full (self, clear_vocabulary);
}

gint64
sut_vocabulary_find_like (SutVocabulary *self, const SutPiece *piece)
{
  gint64 row = sut_pieces_find (self->tokens, piece->text);
  g_autofree char *other_spelling = NULL;

  if (row != SUT_NO_ID || sut_piece_get_sentinel (piece) < 0)
    return row;

  other_spelling = g_strdup_printf ("%s<extra_id_%d>", piece->text[0] == '<' ? SUT_METASPACE : "",
                                    sut_piece_get_sentinel (piece));
  return sut_pieces_find (self->tokens, other_spelling);
}

gboolean
sut_vocabulary_has_row (SutVocabulary *self, gint64 row)
{
  return sut_pieces_get (self->tokens, row) != NULL && (self->n_rows == 0 || row < self->n_rows);
}

gint64
sut_vocabulary_get_extent (SutVocabulary *self)
{
  return MAX (sut_pieces_count (self->tokens), self->n_rows);
}

SutSideFile *
sut_vocabulary_get_file (SutVocabulary *self, const char *name)
{
  for (guint i = 0; i < self->files->len; i++)
    if (g_str_equal (((SutSideFile *) self->files->pdata[i])->name, name))
      return self->files->pdata[i];
  return NULL;
}

int
sut_vocabulary_count_appended_sentinels (SutVocabulary *self)
{
  return sut_token_layout_count_sentinels (self->tokenizer->pieces) > 0
             ? 0
             : sut_token_layout_count_sentinels (self->tokens);
}

static gboolean
check_successor (SutVocabulary *old, SutTokenizer *tokenizer, GError **error)
{
  const SutTokenLayout *layout = old->layout;

  if (old->tokenizer->spelling != SUT_SPELLING_METASPACE)
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("Only a model with a SentencePiece vocabulary can move to another, and this model's "
                        "%s is of another kind."),
                     old->file->name);
  if (tokenizer->kind != &sut_tokenizer_sentencepiece)
    return sut_fail (
        error, SUT_ERROR_UNSUPPORTED,
        _ ("A model can move only to a SentencePiece vocabulary, and %s is not one. Choose a .model file."),
        tokenizer->name);
  if (layout->is_unknown)
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("This model's tokenizer class shifts the pieces of %s in a way that Suture does not "
                        "know, so it cannot tell where new pieces belong."),
                     old->tokenizer->name);
  if (layout->n_replaced > 0 && !sut_token_layout_suits (layout, tokenizer))
    return sut_fail (error, SUT_ERROR_MISMATCH,
                     _ ("%s puts its own special tokens in the place of the first pieces, and %s has other "
                        "pieces there, or those tokens elsewhere. Train it with %s."),
                     layout->title, tokenizer->name, layout->training);
  return TRUE;
}

static void
carry_token (SutVocabulary *self, SutVocabulary *from, gint64 row)
{
  SutPiece token;

  if (!sut_vocabulary_has_row (from, row))
    return;
  token = *sut_pieces_get (from->tokens, row);
  if (sut_vocabulary_find_like (self, &token) != SUT_NO_ID || sut_piece_get_sentinel (&token) >= 0)
    return;

  if (token.type != SUT_PIECE_ADDED)
    token.flags |= SUT_PIECE_LISTED | SUT_PIECE_SPECIAL;
  token.type = SUT_PIECE_ADDED;
  sut_pieces_append (self->tokens, &token, -1);
}

static void
carry_added_tokens (SutVocabulary *self, SutVocabulary *from)
{
  for (gint64 row = 0; row < sut_pieces_count (from->tokens); row++)
    if (sut_pieces_get (from->tokens, row) != NULL
        && sut_pieces_get (from->tokens, row)->type == SUT_PIECE_ADDED)
      carry_token (self, from, row);
}

/* An ordinary piece that a side file names, such as a line end among the end tokens, is not carried: as an
 * added token it would change how texts are split. */
static void
carry_named_tokens (SutVocabulary *self, SutVocabulary *old)
{
  for (guint i = 0; i < old->named_rows->len; i++)
    {
      gint64 row = g_array_index (old->named_rows, gint64, i);
      const SutPiece *token = sut_pieces_get (old->tokens, row);

      if (token->flags != 0 || (token->type != SUT_PIECE_NORMAL && token->type != SUT_PIECE_BYTE))
        carry_token (self, old, row);
    }
}

static SutPieceFlags
choose_flags (SutVocabulary *old, const SutPiece *token)
{
  const SutPiece *before = sut_pieces_get (old->tokens, sut_pieces_find (old->tokens, token->text));

  if (token->flags != 0)
    return token->flags;
  if (before != NULL && before->flags != 0)
    return before->flags;
  if (token->type == SUT_PIECE_CONTROL || token->type == SUT_PIECE_UNKNOWN)
    return SUT_PIECE_LISTED | SUT_PIECE_SPECIAL;
  return token->type == SUT_PIECE_USER_DEFINED ? SUT_PIECE_LISTED : 0;
}

SutVocabulary *
sut_vocabulary_new_successor (SutVocabulary *old, SutVocabulary *source, GError **error)
{
  SutVocabulary *self;

  if (!check_successor (old, source->tokenizer, error))
    return NULL;

  self = sut_vocabulary_alloc (source->tokenizer, source->file, old->layout);
  self->tokens =
      sut_token_layout_apply (old->layout, source->tokenizer, sut_token_layout_count_sentinels (old->tokens));
  carry_added_tokens (self, source);
  carry_named_tokens (self, old);
  carry_added_tokens (self, old);
  for (gint64 row = 0; row < sut_pieces_count (self->tokens); row++)
    sut_pieces_set_flags (self->tokens, row, choose_flags (old, sut_pieces_get (self->tokens, row)));
  return self;
}
