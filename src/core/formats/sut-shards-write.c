#include "core/formats/sut-shards.h"

/* An empty part for each shard that was read, over that shard's structure. @part_of learns which is whose. */
static void
add_original_parts (SutCheckpoint *checkpoint, SutShards *shards, GPtrArray *parts, GHashTable *part_of)
{
  for (guint i = 0; i < shards->shards->len; i++)
    {
      SutCheckpoint *shard = g_ptr_array_index (shards->shards, i);
      SutCheckpoint *part = sut_checkpoint_derive (checkpoint->plain ? checkpoint : shard);

      if (!sut_checkpoint_is_metadata_untouched (checkpoint))
        {
          g_ptr_array_unref (part->metadata);
          part->metadata = g_ptr_array_ref (checkpoint->metadata);
        }
      g_ptr_array_add (parts, part);
      g_hash_table_insert (part_of, shard->structure, part);
    }
}

/* Returns: (nullable): the shard that held @entry, or held its key. */
static SutCheckpoint *
find_original_part (SutCheckpoint *checkpoint, const SutEntry *entry, GHashTable *part_of)
{
  SutCheckpoint *part = entry->origin ? g_hash_table_lookup (part_of, entry->origin->structure) : NULL;
  const SutEntry *namesake =
      part ? NULL : sut_checkpoint_lookup (sut_checkpoint_get_opened (checkpoint), entry->path->key);

  return namesake ? g_hash_table_lookup (part_of, namesake->structure) : part;
}

/* A GGUF model's first part may never have held anything but metadata. */
static gboolean
is_emptied (SutCheckpoint *part)
{
  return part->entries->len == 0 && sut_checkpoint_get_opened (part)->entries->len > 0;
}

GPtrArray *
sut_shards_split (SutCheckpoint *checkpoint, gint64 shard_size)
{
  GPtrArray *parts = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_checkpoint_unref);
  g_autoptr (GHashTable) part_of = g_hash_table_new (NULL, NULL); /* by shard structure, and by tensor */
  SutShards *shards = shard_size == 0 ? sut_checkpoint_get_shards (checkpoint) : NULL;
  SutCheckpoint *current;
  gint64 filled = 0;

  if (shards)
    add_original_parts (checkpoint, shards, parts, part_of);
  else
    g_ptr_array_add (parts, sut_checkpoint_derive (checkpoint));
  current = g_ptr_array_index (parts, 0);

  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (checkpoint, i);
      SutCheckpoint *part = g_hash_table_lookup (part_of, entry->tensor);
      gint64 size = entry->tensor && !part ? sut_tensor_get_size (entry->tensor) : 0;

      if (!part && shards)
        part = find_original_part (checkpoint, entry, part_of);
      if (shard_size > 0 && size > 0 && filled > 0 && filled + size > shard_size)
        {
          current = sut_checkpoint_derive (checkpoint);
          g_ptr_array_add (parts, current);
          filled = 0;
        }
      filled += size;
      current = shards && part ? part : current;
      sut_checkpoint_add (part ? part : current, entry);
      if (entry->tensor)
        g_hash_table_insert (part_of, entry->tensor, part ? part : current);
    }

  for (guint i = parts->len; i-- > 0 && parts->len > 1;)
    if (is_emptied (g_ptr_array_index (parts, i)))
      g_ptr_array_remove_index (parts, i);
  return parts;
}

static void
write_index_metadata (SutCheckpoint *checkpoint, SutJsonWriter *writer)
{
  SutShards *shards = sut_checkpoint_get_shards (checkpoint);
  const SutJson *old = shards ? sut_json_member (sut_json_doc_get_root (shards->index), "metadata") : NULL;
  SutTotals totals = sut_checkpoint_get_totals (checkpoint);

  sut_json_write_object (writer, "metadata");
  for (guint i = 0; old && sut_json_is (old, SUT_JSON_OBJECT) && i < old->length; i++)
    {
      const SutJson *member = &old->children[i];
      g_autofree char *json = sut_json_doc_dup_spelling (shards->index, member);

      if (g_str_equal (member->key, "total_parameters"))
        sut_json_write_int (writer, member->key, totals.parameters);
      else if (!g_str_equal (member->key, "total_size"))
        sut_json_write_raw (writer, member->key, json);
    }
  sut_json_write_int (writer, "total_size", totals.size);
  sut_json_write_end (writer);
}

GBytes *
sut_shards_make_index (SutCheckpoint *checkpoint, const GPtrArray *parts, const GPtrArray *names)
{
  g_autoptr (SutJsonWriter) writer = sut_json_writer_new (2);
  GString *text = sut_json_writer_get_text (writer);

  sut_json_write_object (writer, NULL);
  write_index_metadata (checkpoint, writer);
  sut_json_write_object (writer, "weight_map");
  for (guint i = 0; i < parts->len; i++)
    {
      SutCheckpoint *part = g_ptr_array_index (parts, i);

      for (guint k = 0; k < part->entries->len; k++)
        if (sut_checkpoint_get (part, k)->tensor)
          sut_json_write_string (writer, sut_checkpoint_get (part, k)->path->key,
                                 g_ptr_array_index (names, i));
    }
  sut_json_write_end (writer);
  sut_json_write_end (writer);
  g_string_append_c (text, '\n');
  return g_bytes_new (text->str, text->len);
}
