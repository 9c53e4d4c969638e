/* What rewriting means for every kind of file. */
#include "config.h"

#include "core/tokenizers/sut-tokenizer-private.h"

#include <glib/gi18n-lib.h>
#include <string.h>

const char *
sut_change_rename (const SutTokenizerChange *self, const char *text)
{
  return self->old_text != NULL && g_str_equal (text, self->old_text) ? self->new_text : text;
}

gint64
sut_change_find (const SutTokenizerChange *self, SutTokenizer *tokenizer, const gint64 *new_ids,
                 const char *text)
{
  gint64 id;

  if (self->old_text != NULL && g_str_equal (text, self->old_text))
    return SUT_NO_ID;
  id = sut_pieces_find (tokenizer->pieces, g_strcmp0 (text, self->new_text) == 0 ? self->old_text : text);
  return id != SUT_NO_ID ? new_ids[id] : SUT_NO_ID;
}

gint64
sut_change_count_kept (const SutTokenizerChange *self, SutTokenizer *tokenizer)
{
  gint64 count = 0;

  for (gint64 id = 0; id < sut_pieces_count (tokenizer->pieces); id++)
    count += self->keep == NULL || self->keep[id];
  return count;
}

static gboolean
is_merged (SutTokenizer *self, gint64 id)
{
  for (guint i = 0; self->merges != NULL && i < self->merges->len; i++)
    {
      const SutMerge *merge = &g_array_index (self->merges, SutMerge, i);

      if (merge->left == id || merge->right == id || merge->result == id)
        return TRUE;
    }
  return FALSE;
}

static gboolean
check_text (SutTokenizer *self, const char *text, GError **error)
{
  if (text[0] == 0 || !g_utf8_validate (text, -1, NULL)
      || (self->kind == &sut_tokenizer_vocab_txt && strpbrk (text, "\r\n") != NULL))
    return sut_fail (error, SUT_ERROR_USAGE, _ ("%s cannot hold a token called “%s”. Choose another name."),
                     self->name, text);
  return TRUE;
}

static gboolean
check_rename (SutTokenizer *self, const SutTokenizerChange *change, GError **error)
{
  gint64 id = sut_pieces_find (self->pieces, change->old_text);

  if (sut_pieces_find (self->pieces, change->new_text) != SUT_NO_ID)
    return sut_fail (error, SUT_ERROR_MISMATCH, _ ("%s has a token “%s” already. Choose another name."),
                     self->name, change->new_text);
  if (is_merged (self, id) || sut_pieces_get (self->pieces, id)->type == SUT_PIECE_BYTE)
    return sut_fail (error, SUT_ERROR_MISMATCH,
                     _ ("%s needs “%s” to spell text, so it cannot be renamed. Choose a reserved token."),
                     self->name, change->old_text);
  return check_text (self, change->new_text, error);
}

static gboolean
check_change (SutTokenizer *self, const SutTokenizerChange *change, GError **error)
{
  if (self->kind->rewrite == NULL)
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("Suture reads the vocabulary of %s, but cannot change it. Edit the model that it was "
                        "converted from."),
                     self->name);
  for (guint i = 0; i < change->n_added; i++)
    if (!check_text (self, change->added[i].text, error))
      return FALSE;
  return change->old_text == NULL || check_rename (self, change, error);
}

GBytes *
sut_tokenizer_rewrite (SutTokenizer *self, const SutTokenizerChange *change, GBytes **merges_file,
                       GError **error)
{
  gint64 count = sut_pieces_count (self->pieces), n_kept = 0;
  g_autofree gint64 *new_ids = g_new (gint64, count);
  g_autoptr (GBytes) bytes = NULL;
  SutTokenizerChange own = *change;

  if (merges_file != NULL)
    *merges_file = NULL;
  if (own.old_text == NULL || sut_pieces_find (self->pieces, own.old_text) == SUT_NO_ID)
    own.old_text = own.new_text = NULL;
  if (!check_change (self, &own, error))
    return NULL;

  for (gint64 id = 0; id < count; id++)
    new_ids[id] = own.keep == NULL || own.keep[id] ? n_kept++ : SUT_NO_ID;
  if (n_kept == count && own.n_added == 0 && own.old_text == NULL)
    bytes = g_bytes_ref (self->bytes);
  else if ((bytes = self->kind->rewrite (self, &own, new_ids, error)) == NULL)
    return NULL;

  if (merges_file != NULL && self->merges_file != NULL)
    {
      *merges_file = n_kept == count ? g_bytes_ref (self->merges_file)
                                     : sut_tokenizer_rewrite_merges_file (self, new_ids, error);
      if (*merges_file == NULL)
        return NULL;
    }
  return g_steal_pointer (&bytes);
}
