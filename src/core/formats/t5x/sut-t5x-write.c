#include "config.h"

#include "core/formats/flax/sut-msgpack-write.h"
#include "core/formats/t5x/sut-t5x-private.h"

#include <glib/gi18n-lib.h>

/* Leaves room for a number within the 255 bytes of a file name. */
#define LONGEST_FOLDER_NAME 240

static const SutT5xStructure *
get_structure (SutCheckpoint *checkpoint)
{
  return checkpoint->structure->format == &sut_format_t5x ? (SutT5xStructure *) checkpoint->structure : NULL;
}

static gboolean
is_below (const SutEntry *entry, const char *top)
{
  return entry->path->depth > 1 && g_str_equal (entry->path->levels[0].name, top);
}

SutCheckpoint *
_sut_t5x_adapt (SutCheckpoint *checkpoint, SutNotes *notes, GError **error)
{
  const SutT5xStructure *structure = get_structure (checkpoint);
  const SutCapacity capacity = {
    .format = &sut_format_t5x,
    .dtypes = SUT_ALL_DTYPES,
    .value_kinds = SUT_PYTREE_VALUES | SUT_BIT (SUT_VALUE_BYTES),
    .named_root = TRUE,
  };
  gboolean has_target = sut_checkpoint_lookup (checkpoint, "target") != NULL;

  for (guint i = 0; i < checkpoint->entries->len && !has_target; i++)
    has_target = is_below (sut_checkpoint_get (checkpoint, i), "target");
  if (!has_target)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("T5X looks for a model’s parameters under “target”, and there is no such key. The step "
                      "rename '{k*}' 'target/{k}' puts them there."));
  if (structure != NULL && structure->version != SUT_T5X_VERSION)
    sut_notes_add (notes, SUT_NOTE_INFO,
                   _ ("The checkpoint is written as version 3, which today’s T5X reads."));
  return sut_pytree_adapt (checkpoint, &capacity, notes, error);
}

static gboolean
goes_to_zarr (const SutEntry *entry)
{
  const SutTensor *tensor = entry->tensor;
  const SutEntry *origin = sut_entry_get_origin_in (entry, &sut_format_t5x);

  /* The index holds what zarr cannot, and uint16, which T5X refuses there. */
  if (tensor == NULL || tensor->count == 0 || tensor->rank > SUT_ZARR_MAX_RANK
      || tensor->dtype == SUT_DTYPE_UINT16 || !(SUT_ZARR_DTYPES & SUT_BIT (tensor->dtype)))
    return FALSE;
  if (origin != NULL)
    return ((const SutMsgpack *) origin->slot)->tensor == NULL;
  /* As T5X does with the step and with Adafactor's factored and unused slots. */
  return tensor->rank > (is_below (entry, "state") ? 1 : 0);
}

/* T5X joins the key with dots. But the spec says where the array is, so a key that would make a bad name,
 * or one that is taken, can have another. Returns: (transfer full) */
static char *
choose_folder_name (const SutEntry *entry, GHashTable *taken)
{
  g_autofree char *cut = g_strndup (entry->path->key, LONGEST_FOLDER_NAME);
  const char *valid_end;

  g_utf8_validate (cut, -1, &valid_end);
  cut[valid_end - cut] = '\0';
  g_strdelimit (cut, "/\\", '.'); /* tensorstore takes both for separators */

  const char *guard = cut[0] == '.' || cut[0] == '\0' ? "_" : "";
  char *name = g_strconcat (guard, cut, NULL);

  for (guint number = g_hash_table_size (taken); g_hash_table_contains (taken, name); number++)
    {
      g_free (name);
      name = g_strdup_printf ("%s%s-%u", guard, cut, number);
    }
  g_hash_table_add (taken, g_strdup (name));
  return name;
}

/* Returns: (transfer full): the name of the folder of each SutEntry that gets one. */
static GHashTable *
choose_folders (SutCheckpoint *checkpoint, SutStore *others)
{
  GHashTable *folders = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_autoptr (GHashTable) taken = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GList) other_names = others != NULL ? g_hash_table_get_keys (others) : NULL;

  g_hash_table_add (taken, g_strdup (SUT_T5X_INDEX));
  for (GList *item = other_names; item != NULL; item = item->next)
    g_hash_table_add (taken, g_strndup (item->data, strcspn (item->data, "/")));

  for (guint i = 0; i < checkpoint->entries->len && !sut_t5x_is_lone_file (checkpoint); i++)
    {
      SutEntry *entry = sut_checkpoint_get (checkpoint, i);

      if (goes_to_zarr (entry))
        g_hash_table_insert (folders, entry, choose_folder_name (entry, taken));
    }
  return folders;
}

static void
write_member (SutMsgpackWriter *writer, const char *key, const char *value)
{
  sut_msgpack_write_string (writer, key);
  sut_msgpack_write_string (writer, value);
}

static void
write_spec_metadata (SutMsgpackWriter *writer, const SutZarrLayout *layout)
{
  msgpack_pack_map (&writer->packer, 3);
  sut_msgpack_write_string (writer, "chunks");
  sut_msgpack_write_shape (writer, layout->rank, layout->chunk);
  sut_msgpack_write_string (writer, "compressor");
  if (layout->codec == SUT_CODEC_RAW)
    msgpack_pack_nil (&writer->packer);
  else
    {
      msgpack_pack_map (&writer->packer, 2);
      write_member (writer, "id", sut_zarr_codec_name (layout->codec));
      sut_msgpack_write_string (writer, "level");
      msgpack_pack_int64 (&writer->packer, layout->level);
    }
  sut_msgpack_write_string (writer, "shape");
  sut_msgpack_write_shape (writer, layout->rank, layout->shape);
}

static gboolean
write_spec (SutMsgpackWriter *writer, SutEntry *entry)
{
  const char *folder = g_hash_table_lookup (writer->data, entry);
  SutZarrLayout layout;

  if (folder == NULL)
    return FALSE;

  g_autofree char *path = g_strconcat (folder, "/", NULL);

  sut_zarr_get_written_layout (entry->tensor, TRUE, &layout);
  msgpack_pack_map (&writer->packer, 4);
  write_member (writer, "driver", "zarr");
  write_member (writer, "dtype", sut_dtype_name (layout.dtype));
  sut_msgpack_write_string (writer, "kvstore");
  msgpack_pack_map (&writer->packer, 2);
  write_member (writer, "driver", "file");
  write_member (writer, "path", path);
  sut_msgpack_write_string (writer, "metadata");
  write_spec_metadata (writer, &layout);
  return TRUE;
}

static gboolean
write_index (SutCheckpoint *checkpoint, GHashTable *folders, const SutTarget *target, GError **error)
{
  g_autoptr (SutTree) tree = sut_tree_new (checkpoint, error);
  g_autofree char *name = g_build_filename (target->name, SUT_T5X_INDEX, NULL);
  SutMsgpackWriter writer;

  if (tree == NULL)
    return FALSE;
  sut_msgpack_writer_begin (&writer, target, name);
  writer.refer = write_spec;
  writer.data = folders;

  msgpack_pack_map (&writer.packer, 2);
  sut_msgpack_write_string (&writer, "version");
  msgpack_pack_int (&writer.packer, SUT_T5X_VERSION);
  sut_msgpack_write_string (&writer, "optimizer");
  sut_msgpack_write_tree (&writer, tree);
  return sut_msgpack_writer_finish (&writer, error);
}

gboolean
_sut_t5x_write (SutCheckpoint *checkpoint, const SutTarget *target, GError **error)
{
  const SutT5xStructure *structure = get_structure (checkpoint);
  SutStore *others = structure != NULL ? structure->others : NULL;
  g_autoptr (GHashTable) folders = choose_folders (checkpoint, others);
  g_autoptr (GArray) arrays = sut_zarr_outputs_new ();

  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (checkpoint, i);
      const char *folder = g_hash_table_lookup (folders, entry);

      if (folder != NULL)
        g_array_append_val (
            arrays, ((SutZarrOutput){ entry->tensor, g_build_filename (target->name, folder, NULL) }));
    }

  return sut_zarr_write (arrays, TRUE, target, error) && write_index (checkpoint, folders, target, error)
         && (others == NULL || sut_store_copy (others, target, error));
}
