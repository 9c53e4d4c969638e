/* What Orbax cannot hold. Keys become file names there, and must not steer where anything is written. */
#include "config.h"

#include "core/formats/orbax/sut-orbax-private.h"

#include <glib/gi18n-lib.h>

static gboolean
is_safe_folder (const char *name)
{
  g_auto (GStrv) parts = g_strsplit (name, "/", -1);

  for (guint i = 0; parts[i] != NULL; i++)
    if (strlen (parts[i]) > NAME_MAX || g_str_equal (parts[i], "") || g_str_equal (parts[i], ".")
        || g_str_equal (parts[i], "..") || g_str_equal (parts[i], ".zarray"))
      return FALSE;
  /* tensorstore takes a backslash for a separator and Orbax does not, so no folder suits both. */
  return parts[0] != NULL && strchr (name, '\\') == NULL && !_sut_orbax_is_reserved (parts[0]);
}

static gboolean
is_stored (const SutEntry *entry)
{
  return entry->tensor != NULL
         || (entry->value->kind != SUT_VALUE_NULL && entry->value->kind != SUT_VALUE_EMPTY_MAP
             && entry->value->kind != SUT_VALUE_EMPTY_LIST);
}

static gboolean
check_item (const SutEntry *entry, GError **error)
{
  const char *item = entry->path->levels[0].name;

  return (entry->path->depth > 1 && strchr (item, '/') == NULL && item[0] != '.' && is_safe_folder (item))
         || sut_fail (error, SUT_ERROR_UNSUPPORTED,
                      _ ("This Orbax checkpoint has several items, so each key must start with the name of "
                         "an item’s folder, and “%s” does not. Rename it, or select one item."),
                      entry->path->key);
}

static gboolean
check_leaf (const SutEntry *entry, GError **error)
{
  const SutTensor *tensor = entry->tensor;

  if (tensor != NULL && tensor->count == 0)
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("Orbax cannot hold “%s”, which has no elements. Drop it, or choose another format."),
                     entry->path->key);
  /* The last two are what an old aggregate file could hold. */
  if (tensor != NULL ? tensor->rank > SUT_ZARR_MAX_RANK || tensor->encoding != NULL
                           || !(SUT_ZARR_DTYPES & SUT_BIT (tensor->dtype))
                     : !(SUT_PYTREE_VALUES & SUT_BIT (entry->value->kind)))
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("Orbax cannot hold the type or the rank of “%s”. Drop it, or choose another format."),
                     entry->path->key);
  if (tensor == NULL && entry->value->kind == SUT_VALUE_STRING && strchr (entry->path->key, '~') != NULL)
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("Orbax cannot hold text under a key with “~”, such as “%s”. Rename or drop it."),
                     entry->path->key);
  return TRUE;
}

/* @names: of the paths in the output so far, to their entries. */
static gboolean
check_name (const SutEntry *entry, guint first, GHashTable *names, GError **error)
{
  g_autofree char *name = _sut_orbax_dup_name (entry->path->levels + first, entry->path->depth - first);
  g_autofree char *path = g_strconcat (first > 0 ? entry->path->levels[0].name : "", "/", name, NULL);
  const SutEntry *rival = g_hash_table_lookup (names, path);

  if (!is_safe_folder (name))
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("Orbax names a folder after each key, and “%s” cannot be one. Rename or drop it."),
                     entry->path->key);
  if (rival != NULL)
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("Orbax would store both “%s” and “%s” as “%s”. Rename or drop one."),
                     rival->path->key, entry->path->key, name);
  g_hash_table_insert (names, g_steal_pointer (&path), (gpointer) entry);
  return TRUE;
}

static gboolean
check_entries (SutCheckpoint *checkpoint, GError **error)
{
  g_autoptr (GHashTable) names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  guint first = _sut_orbax_keys_name_items (checkpoint) ? 1 : 0;

  if (checkpoint->entries->len == 0)
    return sut_fail (error, SUT_ERROR_UNSUPPORTED, _ ("Orbax cannot hold a checkpoint with no keys."));
  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      const SutEntry *entry = sut_checkpoint_get (checkpoint, i);

      if ((first > 0 && !check_item (entry, error)) || !check_leaf (entry, error)
          || (is_stored (entry) && !check_name (entry, first, names, error)))
        return FALSE;
    }
  return TRUE;
}

SutCheckpoint *
_sut_orbax_adapt (SutCheckpoint *checkpoint, SutNotes *notes, GError **error)
{
  const SutOrbaxStructure *structure = _sut_orbax_get_structure (checkpoint);
  const SutCapacity capacity = {
    .format = &sut_format_orbax,
    .dtypes = SUT_ZARR_DTYPES,
    .value_kinds = SUT_PYTREE_VALUES,
    .named_root = TRUE,
  };
  g_autoptr (SutCheckpoint) result = sut_pytree_adapt (checkpoint, &capacity, notes, error);

  if (result == NULL || !check_entries (result, error))
    return NULL;
  if (structure != NULL)
    sut_notes_add (
        notes, SUT_NOTE_INFO,
        _ ("Orbax is written as one zarr 2 folder per array, without a record of devices. Restored "
           "without a target, the arrays are NumPy’s."));
  if (structure != NULL && structure->uses_ocdbt)
    sut_notes_add (notes, SUT_NOTE_INFO,
                   _ ("Unchanged arrays are copied out of the OCDBT store without being decoded."));
  return g_steal_pointer (&result);
}
