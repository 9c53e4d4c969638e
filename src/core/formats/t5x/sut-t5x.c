#include "config.h"

#include "core/formats/t5x/sut-t5x-private.h"
#include "core/io/sut-tally.h"

#include <glib/gi18n-lib.h>

static void
t5x_structure_finalize (SutStructure *structure)
{
  SutT5xStructure *self = (SutT5xStructure *) structure;

  sut_msgpack_free (self->root);
  g_clear_pointer (&self->others, g_hash_table_unref);
}

gboolean
sut_t5x_is_lone_file (SutCheckpoint *checkpoint)
{
  return checkpoint->structure->format == &sut_format_t5x
         && ((SutT5xStructure *) checkpoint->structure)->is_lone;
}

static gboolean
is_spec (const SutMsgpack *node)
{
  return sut_msgpack_member (node, "driver") != NULL && sut_msgpack_member (node, "kvstore") != NULL
         && sut_msgpack_member (node, "metadata") != NULL;
}

gboolean
sut_t5x_is_index (const char *path)
{
  g_autoptr (SutFile) file = g_str_has_suffix (path, "/" SUT_T5X_INDEX) ? sut_file_open (path, NULL) : NULL;
  g_autoptr (SutMsgpack) root = file != NULL ? sut_msgpack_read (file, NULL, NULL) : NULL;

  return root != NULL && sut_msgpack_any (root, is_spec);
}

gboolean
sut_t5x_read_envelope (const SutMsgpack *root, gint64 *version)
{
  return sut_msgpack_member (root, "optimizer") != NULL && root->children->len == 2
         && sut_msgpack_int (sut_msgpack_member (root, "version"), version);
}

static gboolean
t5x_probe (const SutProbe *probe)
{
  g_autofree char *index = g_build_filename (probe->path, SUT_T5X_INDEX, NULL);
  gint64 version;

  if (probe->file == NULL)
    return sut_msgpack_probe_path (index);
  if (!sut_msgpack_probe (probe->head, probe->head_size))
    return FALSE;

  /* Only the tree tells it from Flax, whose reader reports any damage in the same words. */
  g_autoptr (SutMsgpack) root = sut_msgpack_read (probe->file, NULL, NULL);

  return root != NULL && (sut_t5x_read_envelope (root, &version) || sut_msgpack_any (root, is_spec));
}

static gboolean
t5x_owns (const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);

  return strchr (name, '/') == NULL
         && (g_str_equal (name, SUT_T5X_INDEX) || sut_store_is_array_folder (path));
}

typedef struct
{
  const char *index_path;
  const char *folder;
  SutT5xStructure *structure;
  SutJob *job;
  GPtrArray *undescribed, *gapped; /* names of array folders */
} Opener;

static const char *
get_string (const SutMsgpack *node, const char *name)
{
  return sut_msgpack_string (sut_msgpack_member (node, name));
}

/* Returns: (transfer full) (nullable): the array's folder as the spec has it, without a final `/`. */
static char *
dup_folder_name (const SutMsgpack *spec)
{
  const char *inner = get_string (sut_msgpack_member (spec, "kvstore"), "path");
  const char *given = inner != NULL && *inner != '\0' ? inner : get_string (spec, "path");
  char *name = g_strdup (given);

  for (gsize end = name != NULL ? strlen (name) : 0; end > 1 && name[end - 1] == '/'; end--)
    name[end - 1] = '\0';
  return name;
}

/* Returns: FALSE if it lacks a shape or a dtype. @complete: it also says how the chunks are stored. */
static gboolean
read_spec_layout (const SutMsgpack *spec, SutZarrLayout *layout, gboolean *complete)
{
  const SutMsgpack *metadata = sut_msgpack_member (spec, "metadata");
  const SutMsgpack *compressor = sut_msgpack_member (metadata, "compressor");
  const char *dtype = get_string (spec, "dtype");
  int chunk_rank;

  *layout = (SutZarrLayout){ .level = 1 };
  if (!sut_msgpack_shape (sut_msgpack_member (metadata, "shape"), &layout->rank, layout->shape)
      || !sut_zarr_parse_dtype (dtype != NULL ? dtype : get_string (metadata, "dtype"), &layout->dtype))
    return FALSE;

  *complete = sut_msgpack_shape (sut_msgpack_member (metadata, "chunks"), &chunk_rank, layout->chunk)
              && chunk_rank == layout->rank && compressor != NULL
              && ((compressor->value != NULL && compressor->value->kind == SUT_VALUE_NULL)
                  || sut_zarr_parse_codec (get_string (compressor, "id"), &layout->codec));
  return TRUE;
}

static gboolean
check_agreement (Opener *self, SutTensor *array, const SutZarrLayout *spec, const char *path, GError **error)
{
  gboolean relabelled = spec->dtype == SUT_DTYPE_UINT16 && self->structure->version < SUT_T5X_VERSION;
  SutDtype dtype = relabelled ? SUT_DTYPE_BFLOAT16 : spec->dtype;
  g_autofree char *found = sut_tensor_dup_shape_text (array);
  g_autofree char *promised = sut_shape_to_text (spec->rank, spec->shape);

  return (array->dtype == dtype && g_str_equal (found, promised))
         || sut_fail (error, SUT_ERROR_DAMAGED,
                      _ ("%s holds %s %s, but %s says %s %s. They seem to be parts of different checkpoints: "
                         "copy the whole folder again."),
                      path, sut_dtype_name (array->dtype), found, self->index_path, sut_dtype_name (dtype),
                      promised);
}

static SutTensor *
open_spec (const SutMsgpack *spec, gpointer data, GError **error)
{
  Opener *self = data;
  SutZarrLayout layout;
  gboolean complete;

  if (!is_spec (spec))
    return NULL;

  g_autofree char *name = dup_folder_name (spec);

  if (name == NULL || g_strcmp0 (get_string (spec, "driver"), "zarr") != 0
      || !read_spec_layout (spec, &layout, &complete))
    return sut_fail_null (error, SUT_ERROR_DAMAGED,
                          _ ("In %s, “%s” is not a zarr spec with a path, a shape and a known dtype. Copy or "
                             "download it again."),
                          self->index_path, spec->level.name != NULL ? spec->level.name : "");

  const SutZarrOptions options = {
    .fallback = complete ? &layout : NULL,
    .uint16_is_bfloat16 = self->structure->version < SUT_T5X_VERSION,
  };
  g_autofree char *path = sut_file_resolve_inside (self->folder, name, self->index_path, error);
  g_autoptr (SutStore) files = path != NULL ? sut_store_list (path, NULL, self->job, error) : NULL;
  g_autoptr (SutTensor) array = files != NULL ? sut_zarr_open (files, path, &options, error) : NULL;

  if (array == NULL || !check_agreement (self, array, &layout, path, error))
    return NULL;
  if (!g_hash_table_contains (files, ".zarray"))
    g_ptr_array_add (self->undescribed, g_strdup (name));

  gint64 absent = sut_zarr_count_absent (array);

  if (absent > 0)
    g_ptr_array_add (self->gapped, g_strdup (name));
  self->structure->base.n_absent += absent;
  if (!sut_check_limit (SUT_LIMIT_ABSENT_ELEMENTS, self->structure->base.n_absent, self->folder, error))
    return NULL;
  return g_steal_pointer (&array);
}

static void
add_notes (Opener *self, SutNotes *notes)
{
  g_autofree char *undescribed = sut_notes_list_names (self->undescribed);
  g_autofree char *gapped = sut_notes_list_names (self->gapped);

  if (self->undescribed->len > 0)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("The hidden .zarray file is missing from %s, so the index was trusted instead. T5X "
                      "needs that file: saving the checkpoint writes it again."),
                   undescribed);
  if (self->gapped->len > 0)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("Chunks are absent from %s, and read as the fill value (zeros). T5X writes every "
                      "chunk, so this copy may be incomplete."),
                   gapped);
}

static SutCheckpoint *
read_tree (SutT5xStructure *structure, const char *folder, SutJob *job, GError **error)
{
  g_autoptr (SutCheckpoint) checkpoint = sut_checkpoint_new (&structure->base);
  g_autoptr (GPtrArray) undescribed = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) gapped = g_ptr_array_new_with_free_func (g_free);
  const char *index_path = sut_file_get_path (structure->base.file);
  const SutMsgpack *tree = structure->root;

  if (sut_t5x_read_envelope (tree, &structure->version))
    tree = sut_msgpack_member (tree, "optimizer");
  if (structure->version > SUT_T5X_VERSION)
    return sut_fail_null (error, SUT_ERROR_UNSUPPORTED,
                          _ ("%s is of a T5X version after 3, which Suture does not know."), index_path);

  Opener opener = { index_path, folder, structure, job, undescribed, gapped };

  if (!sut_msgpack_add_leaves (tree, checkpoint, open_spec, &opener, error))
    return NULL;
  add_notes (&opener, checkpoint->notes);
  if (structure->others != NULL)
    sut_store_drop_strays (structure->others, folder, checkpoint->notes);
  return g_steal_pointer (&checkpoint);
}

static SutCheckpoint *
t5x_open (const SutProbe *probe, SutJob *job, GError **error)
{
  gboolean named_folder = probe->file == NULL;
  g_autofree char *folder = named_folder ? g_strdup (probe->path) : g_path_get_dirname (probe->path);
  g_autofree char *index_path = g_build_filename (folder, SUT_T5X_INDEX, NULL);
  g_autoptr (SutFile) index = named_folder ? sut_file_open (index_path, error) : sut_file_ref (probe->file);
  SutMsgpack *root = index != NULL ? sut_msgpack_read (index, job, error) : NULL;

  if (root == NULL)
    return NULL;

  g_autoptr (SutStructure) base =
      sut_structure_alloc (sizeof (SutT5xStructure), &sut_format_t5x, index, t5x_structure_finalize);
  SutT5xStructure *structure = (SutT5xStructure *) base;

  structure->root = root;
  structure->is_lone = !named_folder && !sut_msgpack_any (root, is_spec);
  if (named_folder && (structure->others = sut_store_list (folder, t5x_owns, job, error)) == NULL)
    return NULL;
  return read_tree (structure, folder, job, error);
}

const SutFormat sut_format_t5x = {
  .id = "t5x",
  .title = "T5X",
  .suffixes = (const char *const[]){ NULL },
  .nests = TRUE,
  .is_folder = TRUE,
  .probe = t5x_probe,
  .open = t5x_open,
  .adapt = _sut_t5x_adapt,
  .write = _sut_t5x_write,
  .owns = t5x_owns,
};
