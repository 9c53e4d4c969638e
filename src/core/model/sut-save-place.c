#include "config.h"

#include <glib/gi18n-lib.h>
#include <sys/stat.h>

#include "core/formats/sut-shards.h"
#include "core/io/sut-spelling.h"
#include "core/model/sut-address.h"
#include "core/model/sut-save-private.h"

/* Returns: (transfer full): the names of the side files that steps made, replaced or removed. */
static GPtrArray *
list_changed_side_files (SutModel *model)
{
  SutModel *opened = sut_model_get_opened (model);
  GPtrArray *names = g_ptr_array_new ();

  /* Rows that were taken out of a model are no longer that model, and lack nothing without its files. */
  if (model->side_files->len == 0 && model->checkpoint->plain)
    return names;
  for (guint i = 0; i < model->side_files->len; i++)
    {
      SutSideFile *file = g_ptr_array_index (model->side_files, i);

      if (file != sut_model_get_side_file (opened, file->name))
        g_ptr_array_add (names, file->name);
    }
  for (guint i = 0; i < opened->side_files->len; i++)
    {
      SutSideFile *file = g_ptr_array_index (opened->side_files, i);

      if (!sut_model_get_side_file (model, file->name))
        g_ptr_array_add (names, file->name);
    }
  return names;
}

/* A template's files, taken over as they are by weights that had none but Meta's, are no edit that
 * could be lost. */
static gboolean
only_gained_copies (SutModel *model)
{
  SutModel *opened = sut_model_get_opened (model);

  for (guint i = 0; i < model->side_files->len; i++)
    if (((SutSideFile *) g_ptr_array_index (model->side_files, i))->bytes)
      return FALSE;
  return opened->side_files->len == (sut_model_get_side_file (opened, SUT_META_CONFIG_NAME) ? 1 : 0);
}

static void
warn_of_left_out (SutSavePlan *plan, const GPtrArray *changed)
{
  g_autofree char *names = sut_notes_list_names (changed);

  sut_notes_add (plan->notes, SUT_NOTE_WARNING, _ ("Only the weights are saved, without %s."), names);
}

static gboolean
check_one_file (SutSaveWork *work, const GPtrArray *changed, GError **error)
{
  g_autofree char *names = sut_notes_list_names (changed);

  if (work->options.shard_size > 0)
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("%s is one file, so it cannot be split into shards. Save to a folder."),
                     work->public.path);
  if (changed->len > 0 && !work->options.no_side_files && !only_gained_copies (work->model))
    return sut_fail (
        error, SUT_ERROR_USAGE,
        _ ("%s is one file, and the steps also changed %s. Save to a folder, or leave those changes out "
           "with --no-side-files."),
        work->public.path, names);
  if (changed->len > 0)
    warn_of_left_out (&work->public, changed);
  else if (!work->in_place && work->model->side_files->len > 0)
    sut_notes_add (work->public.notes, SUT_NOTE_INFO,
                   _ ("Only the weights are saved. Save to a folder to get the model's other files too."));
  return TRUE;
}

static char *
dup_own_folder (const SutLocation *location)
{
  return location->tokenizer_folder ? g_path_get_dirname (location->folder) : g_strdup (location->folder);
}

static void
warn_of_cache (SutSaveWork *work)
{
  if (sut_address_is_cached (work->public.path))
    sut_notes_add (work->public.notes, SUT_NOTE_WARNING,
                   _ ("This is a snapshot in the Hugging Face cache. The downloaded files stay as they are, "
                      "but whatever loads %s from now on gets the edited model."),
                   work->model->location->name);
}

static void
place_in_place (SutSaveWork *work, gboolean needs_side_files)
{
  const SutLocation *location = work->model->location;
  SutSavePlan *plan = &work->public;
  gboolean is_whole = location->named_folder || needs_side_files || work->options.shard_size > 0
                      || plan->format != location->format
                      || sut_checkpoint_get_shards (sut_model_get_opened (work->model)->checkpoint);

  plan->is_folder = _sut_save_format_makes_folder (work) || (location->folder && is_whole);
  if (location->format->is_folder || !plan->is_folder)
    plan->path = g_strdup (location->weights_path);
  else
    plan->path = dup_own_folder (location);
}

static void
place_elsewhere (SutSaveWork *work, const char *path, gboolean needs_side_files)
{
  const SutLocation *location = work->model->location;
  SutSavePlan *plan = &work->public;
  gboolean has_suffix = sut_format_for_suffix (path) != NULL;
  gboolean wants_folder = g_str_has_suffix (path, "/") || g_file_test (path, G_FILE_TEST_IS_DIR);

  plan->path = sut_file_make_absolute (path, NULL);
  plan->is_folder =
      _sut_save_format_makes_folder (work)
      || (!has_suffix
          && (wants_folder || location->named_folder || needs_side_files || work->options.shard_size > 0
              || sut_checkpoint_get_shards (work->model->checkpoint)));
}

/* Saving over the model's own folder is a save in place, which keeps the names of its weights and spares the
 * files that it did not read. A run of steps has rules of its own. */
static void
notice_own_folder (SutSaveWork *work)
{
  const SutLocation *location = work->model->location;
  SutSavePlan *plan = &work->public;
  g_autofree char *own = location->folder ? dup_own_folder (location) : NULL;
  struct stat named, opened;

  if (!own || !work->options.force || !plan->is_folder || location->run_folder || location->format->is_folder
      || _sut_save_format_makes_folder (work) || stat (plan->path, &named) != 0 || stat (own, &opened) != 0
      || named.st_dev != opened.st_dev || named.st_ino != opened.st_ino)
    return;
  work->in_place = TRUE;
  g_free (plan->path);
  plan->path = g_steal_pointer (&own);
}

/* Returns: (transfer full) (nullable): the suffix of a format that the one of @path nearly is. */
static char *
find_meant_suffix (const char *path)
{
  const char *suffix = strrchr (path, '.');
  g_auto (SutSpelling) spelling = { 0 };

  if (!suffix || !g_ascii_isalpha (suffix[1]) || strchr (suffix, '/'))
    return NULL;
  sut_spelling_init (&spelling, suffix + 1);
  for (const SutFormat *const *format = sut_formats (); *format; format++)
    for (const char *const *known = (*format)->suffixes; *known; known++)
      sut_spelling_offer (&spelling, *known + 1, -1);
  return spelling.nearest && spelling.distance * 3 <= strlen (suffix) ? g_steal_pointer (&spelling.nearest)
                                                                      : NULL;
}

static gboolean
has_foreign_suffix (const char *path)
{
  static const char *const suffixes[] = { ".onnx",   ".h5",      ".hdf5", ".keras", ".pb",
                                          ".tflite", ".mlmodel", ".pkl",  ".zip",   NULL };
  const char *suffix = strrchr (path, '.');

  return suffix && g_strv_contains (suffixes, suffix);
}

static gboolean
choose_format (SutSaveWork *work, const SutSaveOptions *options, GError **error)
{
  const SutLocation *location = work->model->location;
  const SutFormat *by_suffix = options->path ? sut_format_for_suffix (options->path) : NULL;
  const SutFormat *format = options->format ? options->format : by_suffix ? by_suffix : location->format;
  g_autofree char *meant =
      options->path && !options->format && !by_suffix ? find_meant_suffix (options->path) : NULL;

  work->public.format = format;
  if (!format->write)
    return sut_fail (error, SUT_ERROR_UNSUPPORTED, _ ("Suture does not write %s. Choose another format."),
                     format->title);
  if (work->in_place && format != location->format
      && (!location->folder || format->is_folder || location->format->is_folder))
    return sut_fail (error, SUT_ERROR_USAGE, _ ("%s cannot become %s in place. Save it under another name."),
                     location->path, format->title);
  if (by_suffix && by_suffix != format)
    sut_notes_add (work->public.notes, SUT_NOTE_WARNING,
                   _ ("The name's suffix suggests %s, but %s is written, as asked."), by_suffix->title,
                   format->title);
  if (options->path && !options->format && has_foreign_suffix (options->path))
    sut_notes_add (
        work->public.notes, SUT_NOTE_WARNING,
        _ ("The name's suffix is of a format that Suture does not write. The result is %s, like the input."),
        format->title);
  else if (meant)
    sut_notes_add (
        work->public.notes, SUT_NOTE_WARNING,
        _ ("No format has the name's suffix, so the result is %s, like the input. Did you mean “.%s”?"),
        format->title, meant);
  return TRUE;
}

/* Whether @path is @folder or lies in it, by whatever link. */
static gboolean
is_within (const char *path, const char *folder)
{
  g_autofree char *real = realpath (path, NULL);
  g_autofree char *top = realpath (folder, NULL);
  gsize length = top ? strlen (top) : 0;

  return real && top && g_str_has_prefix (real, top) && (real[length] == '\0' || real[length] == '/');
}

gboolean
_sut_save_holds_working_folder (const SutSavePlan *plan)
{
  return is_within (".", plan->path);
}

guint64
_sut_save_identify_folder (const char *path)
{
  g_auto (GStrv) names = sut_file_list_folder (path, NULL);
  struct stat status;
  guint64 identity = stat (path, &status) == 0 ? status.st_ino : 0;

  /* The inode alone will not do: that of a replaced folder is soon given to the next. */
  for (guint i = 0; names && names[i]; i++)
    if (names[i][0] != '.')
      identity = identity * 1000003 + g_str_hash (names[i]);
  return identity;
}

static gboolean
is_part_of_input (SutModel *opened, const char *path)
{
  g_autofree char *parent = g_path_get_dirname (path);
  SutShards *shards = sut_checkpoint_get_shards (opened->checkpoint);

  if (g_file_test (opened->location->weights_path, G_FILE_TEST_IS_DIR))
    return is_within (parent, opened->location->weights_path) && g_file_test (path, G_FILE_TEST_EXISTS);
  for (guint i = 0; shards && i < shards->shards->len; i++)
    if (sut_file_is_at (((SutCheckpoint *) g_ptr_array_index (shards->shards, i))->structure->file, path))
      return TRUE;
  return shards && sut_file_is_at (shards->parent.file, path);
}

/* Replacing all of the input is what --force asks for. Replacing a part would leave the rest useless. */
static gboolean
check_spares_input (SutSaveWork *work, GError **error)
{
  SutModel *opened = sut_model_get_opened (work->model);
  const char *path = work->public.path;
  gboolean is_part = is_part_of_input (opened, path);

  for (guint i = 0; !is_part && i < opened->side_files->len; i++)
    is_part = sut_file_is_at (((SutSideFile *) g_ptr_array_index (opened->side_files, i))->file, path)
              && sut_file_is_protected (path);
  return !is_part
         || sut_fail (
             error, SUT_ERROR_USAGE,
             _ ("%s is a part of %s, which would no longer open. Choose another name, or save in place."),
             path, opened->location->name);
}

static gboolean
has_same_keys (SutCheckpoint *a, SutCheckpoint *b)
{
  for (guint i = 0; i < a->entries->len; i++)
    if (!sut_checkpoint_lookup (b, sut_checkpoint_get (a, i)->path->key))
      return FALSE;
  return a->entries->len == b->entries->len;
}

/* A shard that was opened alone is still listed, key by key, in the index beside it. */
static gboolean
check_spares_index (SutSaveWork *work, GError **error)
{
  SutModel *opened = sut_model_get_opened (work->model);
  const char *shard = opened->location->weights_path;
  g_autofree char *whole = sut_shards_strip_name (shard);
  g_autofree char *index = g_strconcat (whole, ".index.json", NULL);

  if (g_str_equal (whole, shard) || !g_file_test (index, G_FILE_TEST_EXISTS)
      || !opened->checkpoint->structure->file
      || !sut_file_is_at (opened->checkpoint->structure->file, work->public.path)
      || has_same_keys (work->model->checkpoint, opened->checkpoint))
    return TRUE;
  return sut_fail (
      error, SUT_ERROR_USAGE,
      _ ("%s is one shard of a model, whose index would no longer match its keys. Open its folder and "
         "edit that."),
      shard);
}

static void
warn_of_working_folder (SutSavePlan *plan)
{
  if (_sut_save_holds_working_folder (plan))
    sut_notes_add (
        plan->notes, SUT_NOTE_INFO,
        _ ("%s is replaced whole, so a shell that is inside it must enter it again, with “cd \"$PWD\"”."),
        plan->path);
}

static gboolean
holds_anything (const char *path)
{
  g_auto (GStrv) names = sut_file_list_folder (path, NULL);

  return names ? names[0] != NULL : g_file_test (path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
}

SutOutputFlags
_sut_save_get_flags (const SutSaveWork *work)
{
  return SUT_OUTPUT_MODEL | (work->public.is_folder ? SUT_OUTPUT_FOLDER : SUT_OUTPUT_FILE)
         | (work->in_place || work->options.force ? SUT_OUTPUT_REPLACE : 0)
         | (work->in_place ? SUT_OUTPUT_LINK : 0);
}

gboolean
_sut_save_choose_place (SutSaveWork *work, const SutSaveOptions *options, GError **error)
{
  const SutLocation *location = work->model->location;
  SutSavePlan *plan = &work->public;
  g_autoptr (GPtrArray) changed = list_changed_side_files (work->model);
  gboolean needs_side_files = changed->len > 0 && !options->no_side_files;
  gboolean is_pipeline;

  work->in_place = options->path == NULL;
  if (options->path && (!*options->path || strstr (options->path, "://")))
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("“%s” is not a local path. Name a file or folder on this machine."), options->path);
  if (!choose_format (work, options, error))
    return FALSE;
  if (work->in_place)
    place_in_place (work, needs_side_files);
  else
    {
      place_elsewhere (work, options->path, needs_side_files);
      notice_own_folder (work);
    }
  if (work->in_place)
    warn_of_cache (work);

  is_pipeline = plan->is_folder && location->tokenizer_folder && !plan->format->is_folder;
  work->weights_folder = is_pipeline ? g_path_get_basename (location->folder) : g_strdup ("");
  work->tokenizer_folder = is_pipeline ? g_path_get_basename (location->tokenizer_folder) : g_strdup ("");
  work->with_side_files = plan->is_folder && !options->no_side_files;
  if (!_sut_save_place_step (work, needs_side_files, error))
    return FALSE;
  plan->replaces = holds_anything (plan->path);
  if (plan->replaces
      && (!check_spares_index (work, error) || (!work->in_place && !check_spares_input (work, error))))
    return FALSE;

  if (!plan->is_folder && !check_one_file (work, changed, error))
    return FALSE;
  if (plan->is_folder && options->no_side_files && changed->len > 0)
    warn_of_left_out (plan, changed);
  if (plan->is_folder)
    warn_of_working_folder (plan);
  return sut_output_check (plan->path, _sut_save_get_flags (work), error);
}
