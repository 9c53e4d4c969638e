/* Which folders are Orbax checkpoints, and which of their files are the trees' own. */
#include "config.h"

#include "core/formats/flax/sut-msgpack.h"
#include "core/formats/orbax/sut-ocdbt.h"
#include "core/formats/orbax/sut-orbax-private.h"

#include <glib/gi18n-lib.h>

gboolean
sut_parse_step_name (const char *name, guint64 *number)
{
  gsize prefix = strspn (name, G_CSET_a_2_z G_CSET_A_2_Z "_");

  return (prefix == 0 || name[prefix - 1] == '_')
         && g_ascii_string_to_unsigned (name + prefix, 10, 0, G_MAXUINT64, number, NULL);
}

char *
_sut_orbax_dup_name (const SutLevel *levels, guint depth)
{
  GString *name = g_string_new (NULL);

  for (guint i = 0; i < depth; i++)
    g_string_append_printf (name, "%s%s", i > 0 ? "." : "", levels[i].name);
  return g_string_free (name, FALSE);
}

gboolean
_sut_orbax_is_reserved (const char *name)
{
  static const char *const names[] = {
    SUT_ORBAX_TREE_METADATA,
    SUT_ORBAX_STEP_METADATA,
    SUT_ORBAX_STRINGS,
    SUT_OCDBT_MANIFEST,
    "_sharding",
    "array_metadatas",
    NULL,
  };

  return g_strv_contains (names, name) || g_str_has_prefix (name, "ocdbt.process_");
}

gboolean
sut_orbax_is_index (const char *path)
{
  static const char *const names[] = { SUT_ORBAX_TREE_METADATA, SUT_ORBAX_AGGREGATE, SUT_OCDBT_MANIFEST,
                                       NULL };
  g_autofree char *name = g_path_get_basename (path);
  g_autofree char *folder = g_path_get_dirname (path);

  return g_strv_contains (names, name) && _sut_orbax_is_tree (folder);
}

/* A run whose steps are bare trees looks much like a step with items. */
static gboolean
is_item (const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  guint64 number;

  return strstr (name, ".orbax-checkpoint-tmp") == NULL && name[0] != '.' && _sut_orbax_is_tree (path)
         && (sut_store_folder_has (folder, SUT_ORBAX_STEP_METADATA, G_FILE_TEST_EXISTS)
             || !(sut_parse_step_name (name, &number)
                  || sut_store_folder_has (path, SUT_ORBAX_STEP_METADATA, G_FILE_TEST_EXISTS)));
}

/* Returns: (transfer full): the names of the trees in @folder, or "" for itself. */
static GPtrArray *
list_items (const char *folder)
{
  GPtrArray *items = g_ptr_array_new_with_free_func (g_free);
  g_auto (GStrv) children = NULL;

  if (_sut_orbax_is_tree (folder))
    g_ptr_array_add (items, g_strdup (""));
  else
    children = sut_file_list_folder (folder, NULL);
  for (guint i = 0; children != NULL && children[i] != NULL; i++)
    if (is_item (folder, children[i]))
      g_ptr_array_add (items, g_strdup (children[i]));
  return items;
}

static gboolean
orbax_probe (const SutProbe *probe)
{
  g_autoptr (GPtrArray) items = probe->file == NULL ? list_items (probe->path) : NULL;

  return items != NULL && items->len > 0;
}

static gboolean
is_part_of_tree (const char *tree, const char *name)
{
  g_autofree char *path = g_build_filename (tree, name, NULL);

  return _sut_orbax_is_reserved (name) || sut_store_is_array_folder (path)
         || (g_str_equal (name, SUT_ORBAX_AGGREGATE) && sut_msgpack_probe_path (path))
         || (g_str_equal (name, "d") && sut_store_folder_has (tree, SUT_OCDBT_MANIFEST, G_FILE_TEST_EXISTS));
}

static gboolean
orbax_owns (const char *folder, const char *name)
{
  const char *slash = strchr (name, '/');

  if (g_str_equal (name, SUT_ORBAX_STEP_METADATA))
    return TRUE;
  if (_sut_orbax_is_tree (folder))
    return is_part_of_tree (folder, name);
  if (slash == NULL)
    return FALSE;

  g_autofree char *item = g_strndup (name, slash - name);
  g_autofree char *tree = g_build_filename (folder, item, NULL);

  return is_item (folder, item) && is_part_of_tree (tree, slash + 1);
}

static void
orbax_structure_finalize (SutStructure *structure)
{
  SutOrbaxStructure *self = (SutOrbaxStructure *) structure;

  g_ptr_array_unref (self->items);
  g_hash_table_unref (self->custom);
  g_hash_table_unref (self->random_keys);
  g_string_chunk_free (self->strings);
  g_clear_pointer (&self->step_metadata, sut_json_doc_unref);
  g_clear_pointer (&self->others, g_hash_table_unref);
}

static SutCheckpoint *
orbax_open (const SutProbe *probe, SutJob *job, GError **error)
{
  g_autoptr (SutStructure) base =
      sut_structure_alloc (sizeof (SutOrbaxStructure), &sut_format_orbax, NULL, orbax_structure_finalize);
  g_autoptr (SutCheckpoint) checkpoint = sut_checkpoint_new (base);
  g_autofree char *step_metadata = g_build_filename (probe->path, SUT_ORBAX_STEP_METADATA, NULL);
  SutOrbaxStructure *self = (SutOrbaxStructure *) base;

  self->items = list_items (probe->path);
  self->custom = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  self->random_keys = g_hash_table_new_full (NULL, NULL, (GDestroyNotify) sut_tensor_unref, NULL);
  self->strings = g_string_chunk_new (256);
  if (self->items->len == 0) /* it was removed after the probe; reading it says so */
    g_ptr_array_add (self->items, g_strdup (""));

  for (guint i = 0; i < self->items->len; i++)
    {
      const char *item = g_ptr_array_index (self->items, i);
      g_autofree char *folder = g_build_filename (probe->path, item, NULL);

      if (!_sut_orbax_read_tree (checkpoint, folder, item, job, error))
        return NULL;
    }

  if (g_file_test (step_metadata, G_FILE_TEST_EXISTS)
      && (self->step_metadata = sut_json_load (step_metadata, NULL)) == NULL)
    sut_notes_add (checkpoint->notes, SUT_NOTE_WARNING,
                   _ ("%s is not valid JSON. The arrays do not need it, and it will not be saved."),
                   step_metadata);
  self->others = sut_store_list (probe->path, orbax_owns, job, error);
  if (self->others == NULL)
    return NULL;
  sut_store_drop_strays (self->others, probe->path, checkpoint->notes);
  return g_steal_pointer (&checkpoint);
}

const SutFormat sut_format_orbax = {
  .id = "orbax",
  .title = "Orbax",
  .suffixes = (const char *const[]){ NULL },
  .nests = TRUE,
  .is_folder = TRUE,
  .probe = orbax_probe,
  .open = orbax_open,
  .adapt = _sut_orbax_adapt,
  .write = _sut_orbax_write,
  .owns = orbax_owns,
};
