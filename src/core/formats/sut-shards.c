#include "config.h"

#include <glib/gi18n-lib.h>
#include <libdeflate.h>

#include "core/formats/sut-shards.h"
#include "core/io/sut-tally.h"
#include "core/io/sut-text.h"

/* Marks the structure, so that no writer takes it for one of its own. */
static const SutFormat index_format = { .id = "index" };

gboolean
sut_shards_probe (const SutProbe *probe)
{
  static const char mark[] = "\"weight_map\"";

  if (!probe->file)
    return FALSE;
  /* Other formats might hold the mark. But an index has no NUL, as a safetensors file has before its header,
   * and starts with ASCII or a byte-order mark, as msgpack does not. */
  return g_str_has_suffix (probe->path, ".index.json")
         || ((probe->head[0] < 0x80 || probe->head[0] == 0xEF) && !memchr (probe->head, 0, probe->head_size)
             && memmem (probe->head, probe->head_size, mark, strlen (mark)));
}

static void
shards_finalize (SutStructure *structure)
{
  SutShards *self = (SutShards *) structure;

  g_clear_pointer (&self->index, sut_json_doc_unref);
  g_ptr_array_unref (self->names);
  g_ptr_array_unref (self->shards);
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return sut_text_compare_natural (*(char *const *) a, *(char *const *) b);
}

static gboolean
list_names (SutShards *self, const SutJson *map, GError **error)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  gboolean is_valid = sut_json_is (map, SUT_JSON_OBJECT) && map->length > 0;

  for (guint i = 0; is_valid && i < map->length; i++)
    {
      const char *name = sut_json_string (&map->children[i]);

      is_valid = name != NULL;
      if (is_valid && g_hash_table_add (seen, (gpointer) name))
        g_ptr_array_add (self->names, g_strdup (name));
      if (self->names->len > SUT_MAX_SHARDS)
        return sut_fail_limit (error, SUT_LIMIT_SHARDS, sut_file_get_path (self->parent.file));
    }
  g_ptr_array_sort (self->names, compare_names);
  return is_valid
         || sut_fail (error, SUT_ERROR_DAMAGED,
                      _ ("%s is no shard index: its “weight_map” must give a file for each tensor. Download "
                         "or copy it again."),
                      sut_file_get_path (self->parent.file));
}

static gboolean
open_shard (SutShards *self, const char *name, SutJob *job, GError **error)
{
  const char *index = sut_file_get_path (self->parent.file);
  g_autofree char *folder = g_path_get_dirname (index);
  g_autofree char *path = sut_file_resolve_inside (folder, name, index, error);
  SutCheckpoint *shard;

  if (!path)
    return FALSE;
  if (!g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return sut_fail (
        error, SUT_ERROR_NOT_FOUND,
        _ ("The shard %s is missing, although %s names it. Download or copy it into the same folder."), name,
        index);
  shard = sut_checkpoint_open_shard (path, job, error);
  if (!shard)
    return FALSE;
  g_ptr_array_add (self->shards, shard);
  if (shard->format != ((SutCheckpoint *) g_ptr_array_index (self->shards, 0))->format)
    return sut_fail (
        error, SUT_ERROR_DAMAGED,
        _ ("%s names shards of different formats, such as %s. Download or copy the model again."), index,
        name);
  return TRUE;
}

/* Stops early at a shard that starts with the same tensor as another, which merging then reports: an index
 * could name one large file in thousands of spellings. */
static gboolean
open_shards (SutShards *self, SutJob *job, GError **error)
{
  g_autoptr (GHashTable) firsts = g_hash_table_new (sut_path_hash, sut_path_equal);
  const char *index = sut_file_get_path (self->parent.file);
  guint64 n_entries = 0;

  for (guint i = 0; i < self->names->len; i++)
    {
      SutCheckpoint *shard;
      SutEntry *first;

      if (!open_shard (self, g_ptr_array_index (self->names, i), job, error))
        return FALSE;
      shard = g_ptr_array_index (self->shards, i);
      first = shard->entries->len > 0 ? sut_checkpoint_get (shard, 0) : NULL;
      n_entries += shard->entries->len;
      self->parent.n_repeated += shard->structure->n_repeated;
      self->parent.n_absent += shard->structure->n_absent;
      if (!sut_check_limit (SUT_LIMIT_ENTRIES, n_entries, index, error)
          || !sut_check_limit (SUT_LIMIT_REPEATED_ELEMENTS, self->parent.n_repeated, index, error)
          || !sut_check_limit (SUT_LIMIT_ABSENT_ELEMENTS, self->parent.n_absent, index, error))
        return FALSE;
      if (first && first->tensor && !g_hash_table_add (firsts, first->path))
        break;
    }
  return TRUE;
}

static gboolean
merge_entries (SutShards *self, SutCheckpoint *merged, GError **error)
{
  g_autoptr (GHashTable) paths = g_hash_table_new (sut_path_hash, sut_path_equal);

  for (guint i = 0; i < self->shards->len; i++)
    {
      SutCheckpoint *shard = g_ptr_array_index (self->shards, i);

      sut_notes_extend (merged->notes, shard->notes);
      for (guint k = 0; k < shard->entries->len; k++)
        {
          SutEntry *entry = sut_checkpoint_get (shard, k);

          if (g_hash_table_add (paths, entry->path))
            sut_checkpoint_add (merged, entry);
          else if (entry->tensor)
            return sut_fail (
                error, SUT_ERROR_DAMAGED,
                _ ("“%s” is in %s and in an earlier shard too, so the shards are not of one save. "
                   "Download or copy the model again, or open one shard alone."),
                entry->path->key, sut_file_get_path (shard->structure->file));
        }
    }
  return TRUE;
}

static void
merge_metadata (SutShards *self, guint count, SutCheckpoint *merged)
{
  g_autoptr (GHashTable) paths = g_hash_table_new (sut_path_hash, sut_path_equal);

  for (guint i = 0; i < count; i++)
    {
      const GPtrArray *metadata = ((SutCheckpoint *) g_ptr_array_index (self->shards, i))->metadata;

      for (guint k = 0; k < metadata->len; k++)
        if (g_hash_table_add (paths, ((SutEntry *) g_ptr_array_index (metadata, k))->path))
          g_ptr_array_add (merged->metadata, sut_entry_ref (g_ptr_array_index (metadata, k)));
    }
}

/* The sum of these stands for a set of keys. */
static guint64
digest_key (const char *key)
{
  return ((guint64) 1 << 40) + libdeflate_crc32 (0, key, strlen (key));
}

/* Returns: (transfer full): a document with nothing of @index but its metadata. */
static SutJsonDoc *
keep_metadata (SutJsonDoc *index, const char *path, GError **error)
{
  const SutJson *metadata = sut_json_member (sut_json_doc_get_root (index), "metadata");
  const char *text = g_bytes_get_data (sut_json_doc_get_text (index), NULL);
  GString *kept = g_string_new ("{");
  g_autoptr (GBytes) bytes = NULL;

  if (metadata)
    g_string_append_len (kept, text + metadata->key_start, metadata->end - metadata->key_start);
  bytes = g_string_free_to_bytes (g_string_append_c (kept, '}'));
  return sut_json_parse (bytes, path, error);
}

/* A parsed index is nearly as large as the table of its tensors, so it goes before the shards are opened. */
static gboolean
read_index (SutShards *self, guint64 *digest, GError **error)
{
  g_autoptr (SutJsonDoc) index = sut_json_read (self->parent.file, error);
  const SutJson *map = sut_json_member (sut_json_doc_get_root (index), "weight_map");

  if (!index || !list_names (self, map, error))
    return FALSE;
  for (guint i = 0; i < map->length; i++)
    *digest += digest_key (map->children[i].key);
  self->index = keep_metadata (index, sut_file_get_path (self->parent.file), error);
  return self->index != NULL;
}

static gboolean
check_index (SutShards *self, guint64 digest, SutCheckpoint *merged, GError **error)
{
  g_autoptr (SutJsonDoc) index = NULL;
  const SutJson *map;

  for (guint i = 0; i < merged->entries->len; i++)
    if (sut_checkpoint_get (merged, i)->tensor)
      digest -= digest_key (sut_checkpoint_get (merged, i)->path->key);
  if (digest == 0)
    return TRUE;

  index = sut_json_read (self->parent.file, error);
  if (!index)
    return FALSE;
  map = sut_json_member (sut_json_doc_get_root (index), "weight_map");
  for (guint i = 0; i < sut_json_count (map); i++)
    if (!sut_checkpoint_lookup (merged, map->children[i].key))
      return sut_fail (
          error, SUT_ERROR_DAMAGED,
          _ ("%s lists “%s”, which is missing from %s and the other shards. Download the model again, or "
             "take that line out of the index."),
          sut_file_get_path (self->parent.file), map->children[i].key, map->children[i].text);
  return TRUE;
}

static SutStructure *
shards_new (SutFile *file)
{
  SutShards *self = sut_structure_alloc (sizeof *self, &index_format, file, shards_finalize);

  self->names = g_ptr_array_new_with_free_func (g_free);
  self->shards = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_checkpoint_unref);
  return &self->parent;
}

static SutCheckpoint *
merge (SutShards *self, GError **error)
{
  g_autoptr (SutCheckpoint) merged = sut_checkpoint_new (&self->parent);

  merged->format = ((SutCheckpoint *) g_ptr_array_index (self->shards, 0))->format;
  merge_metadata (self, self->index ? self->shards->len : 1, merged);
  return merge_entries (self, merged, error) ? g_steal_pointer (&merged) : NULL;
}

SutCheckpoint *
sut_shards_open (const SutProbe *probe, SutJob *job, GError **error)
{
  g_autoptr (SutStructure) structure = shards_new (probe->file);
  g_autoptr (SutCheckpoint) merged = NULL;
  SutShards *self = (SutShards *) structure;
  guint64 digest = 0;

  if (!read_index (self, &digest, error) || !open_shards (self, job, error))
    return NULL;
  merged = merge (self, error);
  return merged && check_index (self, digest, merged, error) ? g_steal_pointer (&merged) : NULL;
}

SutCheckpoint *
sut_shards_join (const GPtrArray *shards, GError **error)
{
  g_autoptr (SutStructure) structure =
      shards_new (((SutCheckpoint *) g_ptr_array_index (shards, 0))->structure->file);
  SutShards *self = (SutShards *) structure;

  for (guint i = 0; i < shards->len; i++)
    {
      SutCheckpoint *shard = g_ptr_array_index (shards, i);

      g_ptr_array_add (self->shards, sut_checkpoint_ref (shard));
      g_ptr_array_add (self->names, g_path_get_basename (sut_file_get_path (shard->structure->file)));
    }
  return merge (self, error);
}

SutShards *
sut_checkpoint_get_shards (SutCheckpoint *checkpoint)
{
  return checkpoint->structure->format == &index_format ? (SutShards *) checkpoint->structure : NULL;
}

static const char *
find_suffix (const char *name)
{
  const char *dot = strrchr (name, '.');

  return dot && !strchr (dot, '/') ? dot : name + strlen (name);
}

char *
sut_shards_make_name (const char *name, guint index, guint count)
{
  const char *suffix = find_suffix (name);

  return g_strdup_printf ("%.*s-%05u-of-%05u%s", (int) (suffix - name), name, index + 1, count, suffix);
}

char *
sut_shards_strip_name (const char *name)
{
  static const char form[] = "-00000-of-00000";
  const char *suffix = find_suffix (name);
  gssize stem = suffix - name - (gssize) strlen (form);

  for (gsize i = 0; stem >= 0 && form[i]; i++)
    if (form[i] == '0' ? !g_ascii_isdigit (name[stem + (gssize) i]) : name[stem + (gssize) i] != form[i])
      stem = -1;
  return stem < 0 ? g_strdup (name) : g_strdup_printf ("%.*s%s", (int) stem, name, suffix);
}
