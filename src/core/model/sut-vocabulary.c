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
  g_clear_pointer (&self->tokens, sut_pieces_unref);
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

void
sut_vocabulary_set_file (SutVocabulary *self, const char *name, GBytes *bytes)
{
  SutSideFile *before = sut_vocabulary_get_file (self, name);

  if (bytes != NULL)
    g_ptr_array_add (self->files, sut_side_file_new_for_bytes (name, bytes));
  if (before != NULL)
    g_ptr_array_remove (self->files, before);
}

/* Returns: (nullable): a token that stands for @text, alone or as a word. */
static const SutPiece *
find_meant (SutVocabulary *self, const char *text)
{
  g_autoptr (GString) bytes = g_string_new (NULL);
  const SutPiece *meant = NULL;

  for (gint64 row = 0; row < sut_pieces_count (self->tokens); row++)
    if (sut_vocabulary_get_bytes (self, row, bytes)
        && g_str_equal (bytes->str + (bytes->str[0] == ' ' && text[0] != ' '), text)
        && (meant == NULL || bytes->str[0] == ' '))
      meant = sut_pieces_get (self->tokens, row);
  return meant;
}

gint64
sut_vocabulary_find_text (SutVocabulary *self, const char *text, GError **error)
{
  gint64 row = sut_vocabulary_find_like (self, &(SutPiece){ text });
  const SutPiece *meant = row == SUT_NO_ID ? find_meant (self, text) : NULL;

  if (meant != NULL)
    sut_fail (error, SUT_ERROR_NOT_FOUND, _ ("%s has no token “%s”. Did you mean “%s”?"),
              self->tokenizer->name, text, meant->text);
  else if (row == SUT_NO_ID)
    sut_fail (error, SUT_ERROR_NOT_FOUND, _ ("%s has no token “%s”. Spell it as the file does."),
              self->tokenizer->name, text);
  return row;
}

gboolean
sut_vocabulary_check_new_text (SutVocabulary *self, const char *text, GError **error)
{
  gint64 row = sut_pieces_find (self->tokens, text);

  if (text[0] == 0 || !g_utf8_validate (text, -1, NULL))
    return sut_fail (error, SUT_ERROR_USAGE, _ ("A token's text cannot be empty, and must be UTF-8."));
  if (row != SUT_NO_ID)
    return sut_fail (
        error, SUT_ERROR_MISMATCH,
        _ ("“%s” is already a token of %s, with the id %lld, and keeps its row. Choose another name."), text,
        self->tokenizer->name, (long long) row);
  return TRUE;
}

gboolean
sut_vocabulary_is_special (SutVocabulary *self, gint64 row)
{
  const SutPiece *token = sut_pieces_get (self->tokens, row);

  if (token == NULL)
    return FALSE;
  for (int role = 0; role < SUT_N_ROLES; role++)
    if (self->roles[role] == row)
      return TRUE;
  return token->type == SUT_PIECE_CONTROL || token->type == SUT_PIECE_UNKNOWN
         || (token->flags & SUT_PIECE_SPECIAL) || sut_piece_get_sentinel (token) >= 0;
}

gboolean
sut_vocabulary_get_bytes (SutVocabulary *self, gint64 row, GString *bytes)
{
  const SutPiece *token = sut_pieces_get (self->tokens, row);

  return token != NULL && !sut_vocabulary_is_special (self, row)
         && sut_tokenizer_get_piece_bytes (self->tokenizer, token, bytes);
}

gint64
sut_vocabulary_get_fixed_row (SutVocabulary *self)
{
  static const char *const model_types[] = {
    "altclip_text_model",
    "camembert",
    "data2vec-text",
    "esm",
    "fsmt",
    "ibert",
    "layoutlmv3",
    "lilt",
    "longformer",
    "luke",
    "m2m_100",
    "markuplm",
    "mpnet",
    "nllb-moe",
    "roberta",
    "roberta-prelayernorm",
    "xlm-roberta",
    "xlm-roberta-xl",
    "xmod",
    NULL,
  };

  return self->model_type != NULL && g_strv_contains (model_types, self->model_type)
             ? self->roles[SUT_ROLE_PADDING]
             : SUT_NO_ID;
}

gboolean
sut_vocabulary_is_for_transformers (SutVocabulary *self)
{
  return sut_vocabulary_get_file (self, "config.json") != NULL
         || sut_vocabulary_get_file (self, "tokenizer_config.json") != NULL
         || sut_vocabulary_get_file (self, "tokenizer.json") != NULL;
}

gboolean
sut_vocabulary_check_editable (SutVocabulary *self, GError **error)
{
  if (self->tokenizer->bytes == NULL)
    return sut_fail (
        error, SUT_ERROR_UNSUPPORTED,
        _ ("The vocabulary of %s lies inside a GGUF file, where Suture only reads it. Use the model "
           "that the file was converted from, and convert the result."),
        self->tokenizer->name);
  return TRUE;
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

  if (old->tokenizer->spelling != SUT_SPELLING_METASPACE
      || source->tokenizer->kind != &sut_tokenizer_sentencepiece
      || (old->layout->is_unknown && !source->is_bare))
    return sut_vocabulary_new_adopted (old, source, error);
  if (!check_successor (old, source->tokenizer, error))
    return NULL;

  self = sut_vocabulary_alloc (source->tokenizer, source->file, old->layout);
  self->origin = SUT_VOCABULARY_LAID_OUT;
  self->tokens =
      sut_token_layout_apply (old->layout, source->tokenizer, sut_token_layout_count_sentinels (old->tokens));
  carry_added_tokens (self, source);
  carry_named_tokens (self, old);
  carry_added_tokens (self, old);
  for (gint64 row = 0; row < sut_pieces_count (self->tokens); row++)
    sut_pieces_set_flags (self->tokens, row, choose_flags (old, sut_pieces_get (self->tokens, row)));
  for (int role = 0; role < SUT_N_ROLES; role++)
    if (old->roles[role] != SUT_NO_ID)
      self->roles[role] =
          sut_pieces_find (self->tokens, sut_pieces_get (old->tokens, old->roles[role])->text);
  return self;
}
