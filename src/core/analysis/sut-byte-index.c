#include "core/analysis/sut-byte-index.h"

struct _SutByteIndex
{
  GHashTable *rows; /* from one of @keys to its row plus one */
  GString *keys;    /* by row; they only point into @texts */
  GStringChunk *texts;
};

SutByteIndex *
sut_byte_index_new (SutVocabulary *vocabulary, const guint8 *among)
{
  gint64 count = sut_pieces_count (vocabulary->tokens);
  g_autoptr (GString) bytes = g_string_new (NULL);
  SutByteIndex *self = g_new (SutByteIndex, 1);

  *self = (SutByteIndex){ g_hash_table_new ((GHashFunc) g_string_hash, (GEqualFunc) g_string_equal),
                          g_new0 (GString, count), g_string_chunk_new (1 << 16) };
  for (gint64 row = 0; row < count; row++)
    {
      gint64 earlier;

      if ((among != NULL && !among[row]) || !sut_vocabulary_has_row (vocabulary, row)
          || !sut_vocabulary_get_bytes (vocabulary, row, bytes))
        continue;
      earlier = sut_byte_index_find (self, bytes->str, bytes->len);
      if (earlier != SUT_NO_ID && sut_pieces_get (vocabulary->tokens, earlier)->type != SUT_PIECE_BYTE)
        continue;
      self->keys[row].str = g_string_chunk_insert_len (self->texts, bytes->str, (gssize) bytes->len);
      self->keys[row].len = bytes->len;
      g_hash_table_insert (self->rows, &self->keys[row], GUINT_TO_POINTER (row + 1));
    }
  return self;
}

void
sut_byte_index_free (SutByteIndex *self)
{
  g_hash_table_unref (self->rows);
  g_string_chunk_free (self->texts);
  g_free (self->keys);
  g_free (self);
}

gint64
sut_byte_index_find (const SutByteIndex *self, const char *bytes, gsize length)
{
  GString key = { (char *) bytes, length };

  return (gint64) GPOINTER_TO_UINT (g_hash_table_lookup (self->rows, &key)) - 1;
}
