/* What a result is when the input or the output is a step of a run. */
#include "config.h"

#include "core/formats/flax/sut-pytree.h"
#include "core/formats/t5x/sut-t5x.h"
#include "core/model/sut-run.h"
#include "core/model/sut-save-private.h"

#include <glib/gi18n-lib.h>

static gboolean
is_run (SutSaveWork *work)
{
  const SutLocation *location = work->model->location;
  const SutFormat *format = work->public.format;
  gboolean has_side_files = work->with_side_files && work->model->side_files->len > 0;

  if (!format->is_folder)
    return sut_run_was_named (location) && format == location->format && work->options.shard_size == 0;
  return sut_run_was_named (location)
         || (has_side_files && (format == &sut_format_t5x || location->run_folder));
}

/* A step poured into a run, or a run among steps, would hide the run's latest step from loaders. */
static gboolean
check_run_and_step_stay_apart (SutSaveWork *work, GError **error)
{
  const char *path = work->public.path;
  g_autofree char *parent = g_path_get_dirname (path);
  g_autofree char *latest = sut_run_find_latest_step (work->step_name ? parent : path);

  if (latest && !work->step_name && !sut_checkpoint_is_folder (path))
    return sut_fail (
        error, SUT_ERROR_USAGE,
        _ ("%s is a run, and the result is one step. Name a step's folder inside it, or another place."),
        path);
  if (latest && work->step_name && g_ascii_isdigit (path[strlen (path) - 1]))
    sut_notes_add (
        work->public.notes, SUT_NOTE_WARNING,
        _ ("%s lies among the steps of a run, but becomes a run itself, with the step %s. To add a step, "
           "open a step's folder and save it with --no-side-files."),
        path, work->step_name);
  return TRUE;
}

gboolean
_sut_save_place_step (SutSaveWork *work, gboolean needs_side_files, GError **error)
{
  const SutLocation *location = work->model->location;
  SutSavePlan *plan = &work->public;

  if (!work->in_place)
    {
      if (plan->is_folder && is_run (work))
        work->step_name = sut_run_name_step (work->model, plan->format);
      if (plan->is_folder && plan->format->is_folder)
        return check_run_and_step_stay_apart (work, error);
    }
  else if (location->run_folder)
    {
      if (plan->format != location->format || work->options.shard_size > 0)
        return sut_fail (error, SUT_ERROR_USAGE,
                         _ ("%s is one step of a run, so it cannot change its format or be split in place. "
                            "Save it under another name."),
                         location->weights_path);
      if (needs_side_files && sut_run_has_other_steps (location))
        return sut_fail (error, SUT_ERROR_USAGE,
                         _ ("The edit changes files that the other checkpoints in %s need as they are. Save "
                            "to a new folder."),
                         location->run_folder);
      /* The run, which a job may be writing to, is replaced only to change its files and the step together.
       */
      g_free (plan->path);
      plan->path = g_strdup (needs_side_files ? location->run_folder : location->weights_path);
      plan->is_folder = needs_side_files || plan->format->is_folder;
      work->with_side_files = needs_side_files;
      work->step_name = needs_side_files ? g_path_get_basename (location->weights_path) : NULL;
    }
  return TRUE;
}

gboolean
_sut_save_format_makes_folder (SutSaveWork *work)
{
  return work->public.format->is_folder
         && !(work->public.format == &sut_format_t5x && sut_t5x_is_lone_file (work->model->checkpoint));
}

/* The side files that lay in the step folder are the save's to write or leave out, not the format's. */
static void
reserve_side_files (SutSaveWork *work)
{
  SutModel *opened = sut_model_get_opened (work->model);

  for (guint i = 0; !opened->location->run_folder && i < opened->side_files->len; i++)
    {
      const SutSideFile *file = g_ptr_array_index (opened->side_files, i);

      g_hash_table_add (work->reserved,
                        g_build_filename (work->step_name ? work->step_name : "", file->name, NULL));
    }
}

void
_sut_save_find_stale_arrays (SutSaveWork *work)
{
  SutSavePlan *plan = &work->public;

  reserve_side_files (work);
  /* A step that is replaced by a run would hide it. */
  if (plan->format->is_folder && !(work->in_place && work->step_name))
    sut_run_list_step (plan->path, "", work->stale);
  if (work->step_name)
    sut_run_list_step (plan->path, work->step_name, work->stale);
  if (work->step_name && !work->in_place)
    sut_run_warn_of_later_step (plan->path, work->step_name, plan->notes);
  if (work->step_name && !work->in_place && work->with_side_files
      && sut_run_is_among_side_files (work->model))
    sut_run_warn_of_later_step (work->model->location->folder, work->step_name, plan->notes);
}
