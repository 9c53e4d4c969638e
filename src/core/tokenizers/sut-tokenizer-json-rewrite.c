/* Rewriting a tokenizer.json. The library checks none of the ids outside the vocabulary, so each is worked
 * out again from the text beside it. */
#include "core/io/sut-json-writer.h"
#include "core/tokenizers/sut-tokenizer-private.h"

typedef struct
{
  SutTokenizer *tokenizer;
  const SutTokenizerChange *change;
  const gint64 *new_ids;
  SutJsonEdit *edit;
} Rewrite;

static void
visit_use (const SutJson *text, const SutJson *id, SutTokenUseFunc func, gpointer data)
{
  if (sut_json_is (text, SUT_JSON_STRING))
    func (text, id, data);
}

static void
visit_processor (const SutJson *processor, SutTokenUseFunc func, gpointer data)
{
  const SutJson *sequence = sut_json_member (processor, "processors");
  const SutJson *specials = sut_json_member (processor, "special_tokens");
  const SutJson *cls = sut_json_member (processor, "cls"), *sep = sut_json_member (processor, "sep");

  for (guint i = 0; i < sut_json_count (sequence); i++)
    visit_processor (sut_json_child (sequence, i), func, data);
  for (guint i = 0; i < sut_json_count (specials); i++)
    {
      const SutJson *texts = sut_json_member (sut_json_child (specials, i), "tokens");
      const SutJson *ids = sut_json_member (sut_json_child (specials, i), "ids");

      for (guint j = 0; j < sut_json_count (texts); j++)
        visit_use (sut_json_child (texts, j), sut_json_child (ids, j), func, data);
    }
  visit_use (sut_json_child (cls, 0), sut_json_child (cls, 1), func, data);
  visit_use (sut_json_child (sep, 0), sut_json_child (sep, 1), func, data);
}

void
sut_tokenizer_json_foreach_use (const SutJson *root, SutTokenUseFunc func, gpointer data)
{
  const SutJson *padding = sut_json_member (root, "padding");

  visit_processor (sut_json_member (root, "post_processor"), func, data);
  visit_use (sut_json_member (padding, "pad_token"), sut_json_member (padding, "pad_id"), func, data);
}

void
sut_tokenizer_rewrite_map (const SutJson *map, const SutTokenizerChange *change, const gint64 *new_ids,
                           SutJsonEdit *edit)
{
  for (guint i = 0; i < map->length; i++)
    {
      const SutJson *entry = &map->children[i];
      gint64 id = 0;

      sut_json_int (entry, &id);
      if (new_ids[id] == SUT_NO_ID)
        sut_json_edit_remove (edit, entry);
      else if (new_ids[id] != id)
        sut_json_edit_replace_int (edit, entry, new_ids[id]);
      if (sut_change_rename (change, entry->key) != entry->key)
        sut_json_edit_rename (edit, entry, change->new_text);
    }
}

static void
rename_string (const Rewrite *self, const SutJson *node)
{
  const char *text = sut_json_string (node);

  if (text != NULL && sut_change_rename (self->change, text) != text)
    {
      g_autofree char *json = sut_json_quote (self->change->new_text);

      sut_json_edit_replace (self->edit, node, json);
    }
}

/* An id whose text is no token, as some files' padding has, moves with whichever token it means. */
static void
rewrite_use (const SutJson *text, const SutJson *id, gpointer data)
{
  const Rewrite *self = data;
  const SutPieces *pieces = self->tokenizer->pieces;
  gint64 old_id = text != NULL ? sut_pieces_find (pieces, text->text) : SUT_NO_ID;

  rename_string (self, text);
  if (old_id == SUT_NO_ID)
    sut_json_int (id, &old_id);
  if (id != NULL && sut_pieces_get (pieces, old_id) != NULL && self->new_ids[old_id] != SUT_NO_ID)
    sut_json_edit_replace_int (self->edit, id, self->new_ids[old_id]);
}

static void
rewrite_model (Rewrite *self, const SutJson *model)
{
  const SutJson *vocab = sut_json_member (model, "vocab"), *merges = sut_json_member (model, "merges");

  if (vocab->type == SUT_JSON_OBJECT)
    sut_tokenizer_rewrite_map (vocab, self->change, self->new_ids, self->edit);
  for (guint id = 0; vocab->type == SUT_JSON_ARRAY && id < vocab->length; id++)
    if (self->new_ids[id] == SUT_NO_ID)
      sut_json_edit_remove (self->edit, &vocab->children[id]);
    else
      rename_string (self, sut_json_child (&vocab->children[id], 0));

  for (guint i = 0; self->change->keep != NULL && i < sut_json_count (merges); i++)
    {
      SutMerge merge;

      if (!sut_tokenizer_parse_merge (self->tokenizer, &merges->children[i], &merge)
          || !sut_merge_is_kept (&merge, self->new_ids))
        sut_json_edit_remove (self->edit, &merges->children[i]);
    }
  rename_string (self, sut_json_member (model, "unk_token"));
  rewrite_use (NULL, sut_json_member (model, "unk_id"), self);
}

/* Adds the text of each token that stays to @listed. */
static void
rewrite_added_tokens (Rewrite *self, const SutJson *tokens, GHashTable *listed)
{
  for (guint i = 0; i < sut_json_count (tokens); i++)
    {
      const SutJson *token = &tokens->children[i], *text = sut_json_member (token, "content");

      if (!sut_json_is (text, SUT_JSON_STRING))
        continue;
      if (self->new_ids[sut_pieces_find (self->tokenizer->pieces, text->text)] == SUT_NO_ID)
        sut_json_edit_remove (self->edit, token);
      else
        {
          rewrite_use (text, sut_json_member (token, "id"), self);
          g_hash_table_add (listed, (gpointer) sut_change_rename (self->change, text->text));
        }
    }
}

static void
append_added_tokens (const Rewrite *self, const SutJson *root, GHashTable *listed)
{
  const SutJson *tokens = sut_json_member (root, "added_tokens");
  g_autoptr (SutJsonWriter) new_list = sut_json_writer_new (0);
  gint64 next_id = sut_change_count_kept (self->change, self->tokenizer);

  sut_json_write_array (new_list, NULL);
  for (guint i = 0; i < self->change->n_added; i++)
    {
      const SutPiece *token = &self->change->added[i];
      gint64 id = sut_change_find (self->change, self->tokenizer, self->new_ids, token->text);
      g_autofree char *json = NULL;

      if (!g_hash_table_add (listed, (gpointer) token->text))
        continue;
      json = sut_piece_to_json (token, id != SUT_NO_ID ? id : next_id++);
      if (sut_json_is (tokens, SUT_JSON_ARRAY))
        sut_json_edit_append (self->edit, tokens, NULL, json);
      else
        sut_json_write_raw (new_list, NULL, json);
    }
  sut_json_write_end (new_list);
  if (self->change->n_added > 0 && !sut_json_is (tokens, SUT_JSON_ARRAY))
    sut_json_edit_set (self->edit, root, "added_tokens", sut_json_writer_get_text (new_list)->str);
}

GBytes *
sut_tokenizer_json_rewrite (SutTokenizer *self, const SutTokenizerChange *change, const gint64 *new_ids,
                            GError **error)
{
  g_autoptr (SutJsonDoc) doc = sut_json_parse_file_bytes (self->bytes, self->name, error);
  g_autoptr (SutJsonEdit) edit = doc != NULL ? sut_json_edit_new (doc) : NULL;
  g_autoptr (GHashTable) listed = g_hash_table_new (g_str_hash, g_str_equal);
  const SutJson *root = sut_json_doc_get_root (doc);
  Rewrite rewrite = { self, change, new_ids, edit };

  if (doc == NULL)
    return NULL;
  rewrite_model (&rewrite, sut_json_member (root, "model"));
  sut_tokenizer_json_foreach_use (root, rewrite_use, &rewrite);
  rewrite_added_tokens (&rewrite, sut_json_member (root, "added_tokens"), listed);
  append_added_tokens (&rewrite, root, listed);
  return sut_json_edit_apply (edit);
}
