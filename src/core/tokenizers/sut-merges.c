/* The merges of a BPE model, as tokenizer.json, merges.txt and GGUF list them. */
#include "config.h"

#include "core/tokenizers/sut-tokenizer-private.h"

#include <glib/gi18n-lib.h>
#include <string.h>

static gboolean
find_merge (SutTokenizer *self, const char *left, gsize left_length, const char *right, gsize right_length,
            SutMerge *merge)
{
  /* The mark of a word's later part leaves the right half. */
  gsize mark = self->prefix != NULL ? MIN (strlen (self->prefix), right_length) : 0;
  g_autoptr (GString) joined = g_string_new_len (left, (gssize) left_length);
  gint64 left_id = sut_pieces_find_bytes (self->pieces, left, left_length);
  gint64 right_id = sut_pieces_find_bytes (self->pieces, right, right_length);
  gint64 result;

  g_string_append_len (joined, right + mark, (gssize) (right_length - mark));
  result = sut_pieces_find_bytes (self->pieces, joined->str, joined->len);
  *merge = (SutMerge){ left_id, right_id, result };
  return left_id != SUT_NO_ID && right_id != SUT_NO_ID && result != SUT_NO_ID;
}

gboolean
sut_tokenizer_parse_merge_line (SutTokenizer *self, const char *line, gsize length, SutMerge *merge)
{
  const char *space = memchr (line, ' ', length);

  return space != NULL && find_merge (self, line, space - line, space + 1, line + length - space - 1, merge);
}

gboolean
sut_tokenizer_parse_merge (SutTokenizer *self, const SutJson *node, SutMerge *merge)
{
  const SutJson *left = sut_json_child (node, 0), *right = sut_json_child (node, 1);

  if (sut_json_is (node, SUT_JSON_STRING))
    return sut_tokenizer_parse_merge_line (self, node->text, node->length, merge);
  return sut_json_is (left, SUT_JSON_STRING) && sut_json_is (right, SUT_JSON_STRING)
         && find_merge (self, left->text, left->length, right->text, right->length, merge);
}

void
sut_tokenizer_add_merge (SutTokenizer *self, const SutMerge *merge)
{
  if (merge != NULL)
    g_array_append_vals (self->merges, merge, 1);
  else if (self->no_encoding == NULL)
    self->no_encoding = g_strdup_printf (
        _ ("Merge %u of %s needs a piece that its vocabulary lacks. Copy the tokenizer's files again."),
        self->merges->len + 1, self->name);
}

void
sut_tokenizer_read_merges (SutTokenizer *self, const SutJson *list)
{
  self->merges = g_array_sized_new (FALSE, FALSE, sizeof (SutMerge), sut_json_count (list));
  for (guint i = 0; i < sut_json_count (list); i++)
    {
      SutMerge merge;

      sut_tokenizer_add_merge (self,
                               sut_tokenizer_parse_merge (self, &list->children[i], &merge) ? &merge : NULL);
    }
}

gboolean
sut_merge_is_kept (const SutMerge *self, const gint64 *new_ids)
{
  return new_ids[self->left] != SUT_NO_ID && new_ids[self->right] != SUT_NO_ID
         && new_ids[self->result] != SUT_NO_ID;
}
