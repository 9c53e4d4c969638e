/* The leaves of one tree. */
#include "config.h"

#include "core/formats/flax/sut-msgpack.h"
#include "core/formats/orbax/sut-ocdbt.h"
#include "core/formats/orbax/sut-orbax-private.h"
#include "core/formats/t5x/sut-t5x.h"
#include "core/io/sut-tally.h"

#include <glib/gi18n-lib.h>

#define PLACEHOLDER "PLACEHOLDER://"

typedef struct
{
  SutCheckpoint *checkpoint;
  SutOrbaxStructure *structure;
  const char *folder;
  char *metadata_path;
  SutJob *job;
  SutZarrOptions options;

  /* Each is NULL if the tree has none. */
  GTree *store;
  SutJsonDoc *strings;
  SutMsgpack *aggregate;

  GHashTable *random_keys; /* of array names to generators' names */
  GHashTable *paths;       /* those added so far */
  GPtrArray *gapped;       /* names of arrays */
  guint first;             /* the levels before this one name the item */
  SutLevel levels[SUT_MAX_NESTING + 1];
} Reader;

static void
reader_clear (Reader *self)
{
  g_free (self->metadata_path);
  g_clear_pointer (&self->store, g_tree_unref);
  g_clear_pointer (&self->strings, sut_json_doc_unref);
  g_clear_pointer (&self->aggregate, sut_msgpack_free);
  g_hash_table_unref (self->random_keys);
  g_hash_table_unref (self->paths);
  g_ptr_array_unref (self->gapped);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Reader, reader_clear)

static gboolean
is_placeholder (const SutMsgpack *node)
{
  return sut_msgpack_string (node) != NULL && g_str_has_prefix (sut_msgpack_string (node), PLACEHOLDER);
}

static SutMsgpack *
read_aggregate (const char *folder, SutJob *job, GError **error)
{
  g_autofree char *path = g_build_filename (folder, SUT_ORBAX_AGGREGATE, NULL);
  g_autoptr (SutFile) file = sut_file_open (path, error);

  return file != NULL ? sut_msgpack_read (file, job, error) : NULL;
}

gboolean
_sut_orbax_is_tree (const char *folder)
{
  if (sut_store_folder_has (folder, SUT_ORBAX_TREE_METADATA, G_FILE_TEST_IS_REGULAR))
    return TRUE;

  /* The oldest trees differ from T5X only in how that file refers to arrays. */
  g_autoptr (SutMsgpack) aggregate = read_aggregate (folder, NULL, NULL);
  gint64 version;

  return aggregate != NULL && !sut_t5x_read_envelope (aggregate, &version)
         && sut_msgpack_any (aggregate, is_placeholder);
}

static gboolean
fail_metadata (Reader *self, const char *entry, GError **error)
{
  return sut_fail (error, SUT_ERROR_DAMAGED,
                   _ ("%s is damaged: its entry %s is invalid or repeated. Copy or download the checkpoint "
                      "again."),
                   self->metadata_path, entry);
}

/* Takes over @tensor or @value. */
static gboolean
add_leaf (Reader *self, guint depth, SutTensor *tensor, SutValue *value, const char *type, GError **error)
{
  SutPath *path = sut_path_new (self->levels, depth);

  sut_checkpoint_add_stored (self->checkpoint, path, tensor, value,
                             type != NULL ? g_string_chunk_insert_const (self->structure->strings, type)
                                          : NULL);
  return g_hash_table_add (self->paths, path) || fail_metadata (self, path->key, error);
}

static gboolean
add_array (Reader *self, guint depth, const char *name, const char *type, GError **error)
{
  g_autofree char *path = sut_file_resolve_inside (self->folder, name, self->metadata_path, error);
  g_autoptr (SutStore) files = NULL;
  const char *generator = g_hash_table_lookup (self->random_keys, name);
  SutTensor *array;
  gint64 absent;

  if (path == NULL)
    return FALSE;
  files = self->store != NULL ? sut_ocdbt_list (self->store, name)
                              : sut_store_list (path, NULL, self->job, error);
  if (files == NULL || (array = sut_zarr_open (files, path, &self->options, error)) == NULL)
    return FALSE;

  absent = sut_zarr_count_absent (array);
  if (!self->options.absent_is_error)
    self->structure->base.n_absent += absent;
  else if (absent > 0)
    g_ptr_array_add (self->gapped, g_strdup (name));
  if (generator != NULL)
    g_hash_table_insert (self->structure->random_keys, sut_tensor_ref (array), (char *) generator);
  return add_leaf (self, depth, array, NULL, type, error)
         && sut_check_limit (SUT_LIMIT_ABSENT_ELEMENTS, self->structure->base.n_absent, self->folder, error);
}

/* The name is a JSON pointer into the file, so a `/` in it nests. */
static const SutJson *
find_string (Reader *self, const char *name)
{
  const SutJson *node = self->strings != NULL ? sut_json_doc_get_root (self->strings) : NULL;
  g_auto (GStrv) parts = g_strsplit (name, "/", -1);

  for (guint i = 0; parts[i] != NULL; i++)
    node = sut_json_member (node, parts[i]);
  return sut_json_is (node, SUT_JSON_STRING) ? node : NULL;
}

static gboolean
add_stored (Reader *self, guint depth, const char *name, const char *type, GError **error)
{
  gboolean is_string = g_strcmp0 (type, "string") == 0;
  const SutJson *string = is_string || type == NULL ? find_string (self, name) : NULL;

  if (string != NULL)
    return add_leaf (self, depth, NULL, sut_value_new_text (SUT_VALUE_STRING, string->text, string->length),
                     type, error);
  if (is_string)
    return sut_fail (error, SUT_ERROR_NOT_FOUND,
                     _ ("The text of “%s” is missing from %s/%s. Copy or download the checkpoint again."),
                     name, self->folder, SUT_ORBAX_STRINGS);
  return add_array (self, depth, name, type, error);
}

static gboolean
add_aggregated (Reader *self, const SutMsgpack *node, guint depth, const char *type, GError **error)
{
  if (is_placeholder (node))
    return add_stored (self, depth, sut_msgpack_string (node) + strlen (PLACEHOLDER), type, error);
  if (node->tensor != NULL)
    return add_leaf (self, depth, sut_tensor_ref (node->tensor), NULL, type, error);
  if (node->value != NULL)
    return add_leaf (self, depth, NULL, sut_value_ref (node->value), type, error);

  for (guint i = 0; node->children != NULL && i < node->children->len; i++)
    {
      const SutMsgpack *child = g_ptr_array_index (node->children, i);

      self->levels[depth] = child->level;
      if (!add_aggregated (self, child, depth + 1, NULL, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
parse_empty_type (const char *type, SutValueKind *kind)
{
  if (g_str_equal (type, "None"))
    *kind = SUT_VALUE_NULL;
  else if (g_str_equal (type, "Dict") || g_str_equal (type, "NamedTuple"))
    *kind = SUT_VALUE_EMPTY_MAP;
  else if (g_str_equal (type, "List") || g_str_equal (type, "Tuple"))
    *kind = SUT_VALUE_EMPTY_LIST;
  else
    return FALSE;
  return TRUE;
}

static gboolean
check_key (Reader *self, const SutJson *keys, GError **error)
{
  guint64 length = 0;

  for (guint i = 0; i < sut_json_count (keys); i++)
    {
      const SutJson *key = sut_json_member (sut_json_child (keys, i), "key");

      length += (i > 0) + (key != NULL ? key->length : 0);
    }
  return sut_check_limit (SUT_LIMIT_NESTING, sut_json_count (keys) + 1, self->metadata_path, error)
         && sut_check_limit (SUT_LIMIT_KEY_LENGTH, length, self->metadata_path, error);
}

static gboolean
read_levels (Reader *self, const SutJson *keys)
{
  if (!sut_json_is (keys, SUT_JSON_ARRAY) || keys->length == 0)
    return FALSE;
  for (guint i = 0; i < keys->length; i++)
    {
      const SutJson *key = sut_json_member (sut_json_child (keys, i), "key");
      gint64 type;

      if (!sut_json_is (key, SUT_JSON_STRING) || strlen (key->text) != key->length

          || !sut_json_int (sut_json_member (sut_json_child (keys, i), "key_type"), &type))
        return FALSE;
      self->levels[self->first + i] =
          (SutLevel){ type == SUT_ORBAX_KEY_INDEX ? SUT_LEVEL_INDEX : SUT_LEVEL_NAME, key->text };
    }
  return TRUE;
}

static gboolean
add_described (Reader *self, const SutJson *entry, GError **error)
{
  const SutJson *keys = sut_json_member (entry, "key_metadata");
  const SutJson *about = sut_json_member (entry, "value_metadata");
  const char *type = sut_json_string (sut_json_member (about, "value_type"));
  const SutMsgpack *aggregated = self->aggregate;
  SutValueKind kind;

  if (!check_key (self, keys, error))
    return FALSE;
  if (type == NULL || !read_levels (self, keys))
    return fail_metadata (self, entry->key, error);

  guint depth = self->first + keys->length;
  g_autofree char *name = _sut_orbax_dup_name (self->levels + self->first, keys->length);

  if (parse_empty_type (type, &kind))
    return add_leaf (self, depth, NULL, sut_value_new (kind), type, error);
  if (!sut_json_bool (sut_json_member (about, "skip_deserialize"), FALSE))
    return add_stored (self, depth, name, type, error);

  for (guint i = self->first; i < depth; i++)
    aggregated = sut_msgpack_member (aggregated, self->levels[i].name);
  if (aggregated == NULL || aggregated->children != NULL)
    return sut_fail (error, SUT_ERROR_NOT_FOUND,
                     _ ("“%s” is missing from %s/%s. Copy or download the checkpoint again."), name,
                     self->folder, SUT_ORBAX_AGGREGATE);
  return add_aggregated (self, aggregated, depth, type, error);
}

static gboolean
add_all_described (Reader *self, const char *item, GError **error)
{
  g_autoptr (SutFile) file = sut_file_open (self->metadata_path, error);
  g_autoptr (SutJsonDoc) doc = file != NULL ? sut_json_read (file, error) : NULL;

  if (doc == NULL)
    return FALSE;

  const SutJson *root = sut_json_doc_get_root (doc);
  const SutJson *entries = sut_json_member (root, "tree_metadata");
  const SutJson *custom = sut_json_member (root, "custom_metadata");

  if (!sut_json_is (entries, SUT_JSON_OBJECT))
    return fail_metadata (self, "tree_metadata", error);
  if (self->store == NULL && entries->length > 0
      && sut_json_bool (sut_json_member (root, "use_ocdbt"), FALSE))
    return sut_fail (error, SUT_ERROR_NOT_FOUND,
                     _ ("%s has no %s, so saving it never finished or the copy is incomplete. Use an earlier "
                        "step, or copy it again."),
                     self->folder, SUT_OCDBT_MANIFEST);
  if (self->structure->base.file == NULL)
    self->structure->base.file = sut_file_ref (file);
  if (custom != NULL)
    g_hash_table_insert (self->structure->custom, (char *) item, sut_json_doc_dup_spelling (doc, custom));
  self->options.absent_is_error =
      sut_json_bool (sut_json_member (root, "store_array_data_equal_to_fill_value"), FALSE);

  for (guint i = 0; i < entries->length; i++)
    if (!sut_job_check (self->job, error) || !add_described (self, sut_json_child (entries, i), error))
      return FALSE;
  return TRUE;
}

/* Only this file tells a random key from any other uint32 array. Reading the values does not need it. */
static void
find_random_keys (Reader *self)
{
  g_autofree char *path = g_build_filename (self->folder, SUT_ORBAX_ARRAY_METADATA, NULL);
  g_autoptr (SutJsonDoc) doc = sut_json_load (path, NULL);
  const SutJson *list = doc != NULL ? sut_json_member (sut_json_doc_get_root (doc), "array_metadatas") : NULL;

  for (guint i = 0; i < sut_json_count (list); i++)
    {
      const SutJson *about = sut_json_member (sut_json_child (list, i), "array_metadata");
      const char *name = sut_json_string (sut_json_member (about, "param_name"));
      const char *generator =
          sut_json_string (sut_json_member (sut_json_member (about, "ext_metadata"), "random_key_impl"));

      if (name != NULL && generator != NULL)
        g_hash_table_insert (self->random_keys, g_strdup (name),
                             g_string_chunk_insert_const (self->structure->strings, generator));
    }
}

static gboolean
has_file (Reader *self, const char *name)
{
  return sut_store_folder_has (self->folder, name, G_FILE_TEST_IS_REGULAR);
}

static gboolean
open_stores (Reader *self, GError **error)
{
  g_autofree char *strings = g_build_filename (self->folder, SUT_ORBAX_STRINGS, NULL);

  self->structure->uses_ocdbt |= has_file (self, SUT_OCDBT_MANIFEST);
  find_random_keys (self);
  return (!has_file (self, SUT_OCDBT_MANIFEST)
          || (self->store = sut_ocdbt_read (self->folder, self->job, error)) != NULL)
         && (!has_file (self, SUT_ORBAX_STRINGS) || (self->strings = sut_json_load (strings, error)) != NULL)
         && (!has_file (self, SUT_ORBAX_AGGREGATE)
             || (self->aggregate = read_aggregate (self->folder, self->job, error)) != NULL);
}

gboolean
_sut_orbax_read_tree (SutCheckpoint *checkpoint, const char *folder, const char *item, SutJob *job,
                      GError **error)
{
  g_auto (Reader) self = {
    .checkpoint = checkpoint,
    .structure = (SutOrbaxStructure *) checkpoint->structure,
    .folder = folder,
    .metadata_path = g_build_filename (folder, SUT_ORBAX_TREE_METADATA, NULL),
    .job = job,
    .random_keys = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
    .paths = g_hash_table_new (sut_path_hash, sut_path_equal),
    .gapped = g_ptr_array_new_with_free_func (g_free),
    .first = _sut_orbax_keys_name_items (checkpoint) ? 1 : 0,
    .levels = { { SUT_LEVEL_NAME, item } },
  };

  if (!open_stores (&self, error))
    return FALSE;
  if (self.aggregate != NULL && !has_file (&self, SUT_ORBAX_TREE_METADATA))
    return add_aggregated (&self, self.aggregate, self.first, NULL, error);
  if (!add_all_described (&self, item, error))
    return FALSE;

  g_autofree char *gapped = sut_notes_list_names (self.gapped);

  if (self.gapped->len > 0)
    sut_notes_add (
        checkpoint->notes, SUT_NOTE_WARNING,
        _ ("Chunks are missing from %s, whose values cannot be read. This copy of the checkpoint is "
           "incomplete."),
        gapped);
  return TRUE;
}
