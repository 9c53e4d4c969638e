#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/formats/zarr/sut-zarr.h"
#include "core/model/sut-save-private.h"
#include "core/model/sut-side-files-find.h"

/* Inputs with checksums are checked once they have been read. */
static gboolean
check_sources (SutCheckpoint *weights, SutJob *job, GError **error)
{
  for (guint i = 0; i < weights->entries->len; i++)
    {
      SutTensor *tensor = sut_checkpoint_get (weights, i)->tensor;

      if (tensor && !sut_tensor_verify (tensor, job, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
write_item (SutSaveWork *work, const SutSaveItem *item, SutOutput *output, SutJob *job, GError **error)
{
  SutTarget target = { output, item->name, job, work->reserved };
  gsize size;
  const void *data;

  if (item->weights)
    return work->public.format->write (item->weights, &target, error)
           && check_sources (item->weights, job, error);
  if (item->file)
    return sut_output_copy (output, item->name, item->file, job, error);
  data = g_bytes_get_data (item->bytes, &size);
  return sut_output_add_bytes (output, item->name, data, (gint64) size, error)
         && sut_job_advance (job, (gint64) size, error);
}

/* An input that was replaced by a rename still reads well through its descriptor, but saving in place would
 * then destroy its successor. */
static gboolean
check_inputs (SutSaveWork *work, GError **error)
{
  g_autoptr (GHashTable) files = g_hash_table_new (NULL, NULL);
  SutModel *opened = sut_model_get_opened (work->model);
  GHashTableIter iter;
  gpointer file;

  sut_checkpoint_collect_files (work->model->checkpoint, files);
  if (work->in_place)
    sut_checkpoint_collect_files (opened->checkpoint, files);
  for (guint i = 0; work->in_place && work->with_side_files && i < opened->side_files->len; i++)
    g_hash_table_add (files, ((SutSideFile *) g_ptr_array_index (opened->side_files, i))->file);
  for (g_hash_table_iter_init (&iter, files); g_hash_table_iter_next (&iter, &file, NULL);)
    if (file && !sut_file_check (file, error))
      return FALSE;
  return TRUE;
}

static gboolean
is_already_there (SutSaveWork *work, const SutSaveItem *item)
{
  g_autofree char *path = g_build_filename (work->public.path, item->name, NULL);

  return work->in_place && item->file && g_str_equal (path, sut_file_get_path (item->file));
}

/* Returns: (nullable): the one file that differs, besides the recipe, in a folder that is saved in place from
 * inside it. Replacing just that spares the shell its working folder. */
static const SutSaveItem *
find_only_change (SutSaveWork *work)
{
  const SutSaveItem *only = NULL;

  if (!work->in_place || !work->public.is_folder || !work->public.format->weights_name
      || g_hash_table_size (work->stale) > 0 || !_sut_save_holds_working_folder (&work->public))
    return NULL;
  for (guint i = 0; i < work->items->len; i++)
    {
      const SutSaveItem *item = &g_array_index (work->items, SutSaveItem, i);

      if (is_already_there (work, item) || item->is_recipe)
        continue;
      if (only || strchr (item->name, '/'))
        return NULL;
      only = item;
    }
  return only;
}

/* In place, what is unchanged is linked and takes no room, unless it must be copied out of a larger file. */
static gint64
measure_new_bytes (SutSaveWork *work)
{
  gint64 size = 0;

  if (!work->in_place)
    return work->public.size;
  for (guint i = 0; i < work->items->len; i++)
    {
      const SutSaveItem *item = &g_array_index (work->items, SutSaveItem, i);

      for (guint k = 0; item->weights && k < item->weights->entries->len; k++)
        {
          const SutEntry *entry = sut_checkpoint_get (item->weights, k);

          if (entry->tensor
              && !(work->public.format->is_folder && sut_entry_has_original_leaf (entry)
                   && sut_zarr_is_linkable (entry->tensor)))
            size = MIN (size + sut_tensor_get_size (entry->tensor), work->public.size);
        }
    }
  return size;
}

static gboolean
fill_output (SutSaveWork *work, const SutSaveItem *items, guint count, SutOutput *output, SutJob *job,
             GError **error)
{
  for (guint i = 0; i < count; i++)
    if (!write_item (work, &items[i], output, job, error))
      return FALSE;
  for (guint i = 0; work->public.verifies && i < count; i++)
    if (!_sut_save_verify_item (work, &items[i], output, job, error))
      return FALSE;
  return TRUE;
}

/* Syncing can take minutes, in which an input may be replaced or the user may cancel. */
static gboolean
commit (SutSaveWork *work, SutOutput *output, SutJob *job, GError **error)
{
  return sut_output_settle (output, _sut_save_is_stale, work, error) && check_inputs (work, error)
         && sut_job_check (job, error) && sut_output_commit (output, _sut_save_is_stale, work, error);
}

/* Returns: (transfer full): an output of its own that holds @item. */
static SutOutput *
stage_alone (SutSaveWork *work, const SutSaveItem *item, gint64 size, SutJob *job, GError **error)
{
  g_autofree char *path = g_build_filename (work->public.path, item->name, NULL);
  g_autoptr (SutOutput) output = sut_output_begin (path, SUT_OUTPUT_MODEL | SUT_OUTPUT_REPLACE, size, error);

  return output && fill_output (work, item, 1, output, job, error) ? g_steal_pointer (&output) : NULL;
}

static const SutSaveItem *
find_recipe (SutSaveWork *work)
{
  for (guint i = 0; i < work->items->len; i++)
    if (g_array_index (work->items, SutSaveItem, i).is_recipe)
      return &g_array_index (work->items, SutSaveItem, i);
  return NULL;
}

/* The model changes in one rename, and its recipe follows in a second. */
static gboolean
save_only_change (SutSaveWork *work, const SutSaveItem *only, SutJob *job, GError **error)
{
  const SutSaveItem *recipe_item = find_recipe (work);
  g_autoptr (SutOutput) change = stage_alone (work, only, measure_new_bytes (work), job, error);
  g_autoptr (SutOutput) recipe =
      change && recipe_item ? stage_alone (work, recipe_item, 0, job, error) : NULL;

  if (!change || (recipe_item && !recipe) || !commit (work, change, job, error))
    return FALSE;
  return !recipe || sut_output_commit (recipe, NULL, NULL, NULL)
         || sut_fail (error, SUT_ERROR_IO,
                      _ ("%s was saved, but its %s could not be written. Do not repeat the steps."),
                      work->public.path, recipe_item->name);
}

gboolean
sut_save_plan_run (SutSavePlan *self, SutJob *job, GError **error)
{
  SutSaveWork *work = (SutSaveWork *) self;
  const SutSaveItem *only = find_only_change (work);
  g_autoptr (SutOutput) output = NULL;

  sut_job_expect (job, self->verifies ? 2 * self->size : self->size);
  if (only)
    return save_only_change (work, only, job, error);
  output = sut_output_begin (self->path, _sut_save_get_flags (work), measure_new_bytes (work), error);
  if (!output)
    return FALSE;
  /* The plan knows which files go and which stay only for the folder that it saw. */
  if (self->is_folder && _sut_save_identify_folder (self->path) != work->folder_identity)
    return sut_fail (error, SUT_ERROR_CHANGED,
                     _ ("%s was written by something else just now, and was left alone. Save again."),
                     self->path);
  return fill_output (work, &g_array_index (work->items, SutSaveItem, 0), work->items->len, output, job,
                      error)
         && commit (work, output, job, error);
}
