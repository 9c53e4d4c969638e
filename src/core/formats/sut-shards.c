#include "config.h"

#include <glib/gi18n-lib.h>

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
  /* An index has no NUL; the header of a safetensors file, which might hold the mark, comes after some. */
  return g_str_has_suffix (probe->path, ".index.json")
         || (!memchr (probe->head, 0, probe->head_size)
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
      if (!sut_check_limit (SUT_LIMIT_ENTRIES, n_entries, sut_file_get_path (self->parent.file), error))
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

static gboolean
check_index (SutShards *self, const SutJson *map, SutCheckpoint *merged, GError **error)
{
  for (guint i = 0; i < map->length; i++)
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
  g_autoptr (GBytes) text = sut_file_read_all (probe->file, SUT_MAX_INDEX_SIZE, error);
  g_autoptr (SutCheckpoint) merged = NULL;
  SutShards *self = (SutShards *) structure;
  const SutJson *map;

  self->index = text ? sut_json_parse_file_bytes (text, probe->path, error) : NULL;
  map = sut_json_member (sut_json_doc_get_root (self->index), "weight_map");
  if (!self->index || !list_names (self, map, error))
    return NULL;
  if (!open_shards (self, job, error))
    return NULL;
  merged = merge (self, error);
  return merged && check_index (self, map, merged, error) ? g_steal_pointer (&merged) : NULL;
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
