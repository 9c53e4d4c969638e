#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/model/sut-address.h"
#include "core/model/sut-run.h"
#include "core/model/sut-side-files-find.h"

/* Returns: (nullable): the weights that a Hugging Face loader would take from @folder. */
static char *
find_standard_weights (const char *folder)
{
  g_auto (GStrv) names = sut_list_weights_names ();

  for (guint i = 0; names[i]; i++)
    {
      g_autofree char *path = g_build_filename (folder, names[i], NULL);

      if (g_file_test (path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
        return g_steal_pointer (&path);
    }
  return NULL;
}

static gboolean
looks_like_weights (const char *name)
{
  const SutFormat *format = sut_format_for_suffix (name);
  const char *count = strstr (name, "-of-");

  if (g_str_has_suffix (name, ".index.json"))
    return TRUE;
  /* Of a set of shards, the index stands for all; GGUF has none, and opens by its first file. */
  if (count && g_ascii_isdigit (count[strlen ("-of-")]))
    return g_str_has_suffix (name, ".gguf") && strstr (name, "-00001-of-");
  return format && format->open && !g_str_equal (name, "training_args.bin");
}

static gboolean
is_model_folder (const char *path)
{
  g_autofree char *weights = find_standard_weights (path);
  g_auto (GStrv) names = weights ? NULL : sut_file_list_folder (path, NULL);

  for (guint i = 0; names && names[i]; i++)
    if (sut_get_weights_family (names[i], TRUE) != SUT_WEIGHTS_NONE)
      return TRUE;
  return weights || sut_checkpoint_is_folder (path);
}

/* Returns: (nullable): the step that @path means, if it is a run folder or a step's index. */
static char *
find_step (const char *path)
{
  g_autofree char *weights = find_standard_weights (path);
  g_autofree char *latest = NULL;

  if (!g_file_test (path, G_FILE_TEST_IS_DIR))
    return sut_run_find_step_of_index (path);
  /* Probing a folder may read its whole index, so that comes last. */
  latest = weights ? NULL : sut_run_find_latest_step (path);
  return latest && !sut_checkpoint_is_folder (path) ? g_steal_pointer (&latest) : NULL;
}

/* Returns: the weights files in @folder or, if there are none, the models in its sub-folders. */
static GPtrArray *
list_candidates (const char *folder)
{
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  g_auto (GStrv) names = sut_file_list_folder (folder, NULL);

  for (int want_folders = FALSE; want_folders <= TRUE && paths->len == 0; want_folders++)
    for (guint i = 0; names && names[i]; i++)
      {
        g_autofree char *path = g_build_filename (folder, names[i], NULL);

        if (names[i][0] != '.' && g_file_test (path, G_FILE_TEST_IS_DIR) == want_folders
            && (want_folders ? is_model_folder (path) : looks_like_weights (names[i])))
          g_ptr_array_add (paths, g_steal_pointer (&path));
      }
  return paths;
}

static gboolean
is_pipeline (const char *folder)
{
  g_autofree char *index = g_build_filename (folder, "model_index.json", NULL);

  return g_file_test (index, G_FILE_TEST_EXISTS);
}

/* Returns: the paths that opening @folder could mean. A pipeline's parts count even beside weights files. */
static GPtrArray *
list_meanings (const char *folder)
{
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  char *weights = find_standard_weights (folder);
  g_auto (GStrv) names = NULL;

  if (weights || sut_checkpoint_is_folder (folder))
    {
      g_ptr_array_add (paths, weights ? weights : g_strdup (folder));
      return paths;
    }
  names = is_pipeline (folder) ? sut_file_list_folder (folder, NULL) : NULL;
  for (guint i = 0; names && names[i]; i++)
    {
      g_autofree char *path = g_build_filename (folder, names[i], NULL);

      if (is_model_folder (path))
        g_ptr_array_add (paths, g_steal_pointer (&path));
    }
  if (paths->len > 0)
    return paths;
  g_ptr_array_unref (paths);
  return list_candidates (folder);
}

GStrv
sut_model_list_parts (const char *path)
{
  g_autofree char *folder = sut_address_resolve (path, NULL);
  g_autofree char *step = folder ? find_step (folder) : NULL;
  GPtrArray *parts = folder && !step && g_file_test (folder, G_FILE_TEST_IS_DIR) ? list_meanings (folder)
                                                                                 : g_ptr_array_new ();

  if (parts->len == 1)
    g_ptr_array_set_size (parts, 0);
  g_ptr_array_add (parts, NULL);
  return (GStrv) g_ptr_array_free (parts, FALSE);
}

/* Returns: the weights in @folder, the one model below it, or @folder itself. */
static char *
choose_in_folder (const char *folder, GError **error)
{
  g_autoptr (GPtrArray) meanings = list_meanings (folder);
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *list = NULL;

  if (meanings->len < 2)
    return g_strdup (meanings->len == 1 ? g_ptr_array_index (meanings, 0) : folder);
  for (guint i = 0; i < meanings->len; i++)
    g_ptr_array_add (names, g_path_get_basename (g_ptr_array_index (meanings, i)));
  list = sut_notes_list_names (names);
  return sut_fail_null (error, SUT_ERROR_USAGE,
                        _ ("%s holds several models: %s. Name one of them, such as %s."), folder, list,
                        (const char *) g_ptr_array_index (meanings, 0));
}

/* A bare `model.safetensors` says less than the folder that it lies in. */
static char *
make_name (const SutLocation *location)
{
  g_autofree char *file = g_path_get_basename (location->path);
  gboolean is_anonymous = !location->named_folder && !sut_address_is_cached (location->path)
                          && sut_get_weights_family (file, TRUE) != SUT_WEIGHTS_NONE;
  g_autofree char *folder = g_path_get_dirname (location->path);
  g_autofree char *name = sut_address_get_name (is_anonymous ? folder : location->path);

  return g_build_filename (name, is_anonymous ? file : NULL, NULL);
}

static SutModel *
open_part (const char *folder, const char *part, const SutOpenOptions *options, SutJob *job, GError **error)
{
  SutModel *self = sut_model_open (part, options, job, error);

  if (self)
    sut_notes_add (self->notes, SUT_NOTE_INFO, _ ("The one model in %s is %s, which was opened."), folder,
                   self->location->name);
  return self;
}

SutModel *
sut_model_open (const char *address, const SutOpenOptions *options, SutJob *job, GError **error)
{
  g_autofree char *path = sut_address_resolve (address, error);
  gboolean is_folder = path && g_file_test (path, G_FILE_TEST_IS_DIR);
  g_autofree char *step = path ? find_step (path) : NULL;
  g_autofree char *weights = step        ? g_strdup (step)
                             : is_folder ? choose_in_folder (path, error)
                                         : g_strdup (path);
  g_autofree char *target = NULL;
  g_autoptr (SutCheckpoint) checkpoint = NULL;
  g_autoptr (SutModel) self = NULL;

  if (!path || !weights)
    return NULL;
  /* Resolving a link that leads nowhere fails, and says what to do about it. */
  if (!g_file_test (weights, G_FILE_TEST_EXISTS) && !(target = sut_address_resolve (weights, error)))
    return NULL;
  if (step && !is_folder)
    return sut_model_open (step, options, job, error);
  if (!step && !g_str_equal (weights, path) && g_file_test (weights, G_FILE_TEST_IS_DIR))
    return open_part (path, weights, options, job, error);
  checkpoint = sut_checkpoint_open (weights, job, error);
  if (!checkpoint)
    return NULL;

  self = sut_model_new (checkpoint);
  self->location->address =
      g_strdup (g_str_has_prefix (address, "hf:") && sut_address_is_cached (path) ? address : path);
  self->location->path = g_steal_pointer (&path);
  self->location->weights_path = g_steal_pointer (&weights);
  self->location->named_folder = is_folder;
  self->location->format = checkpoint->format;
  self->location->name = make_name (self->location);
  sut_run_locate (self->location);
  if (step)
    sut_notes_add (self->notes, SUT_NOTE_INFO, _ ("The run's latest finished step, %s, was opened."), step);
  return sut_model_find_side_files (self, options, error) ? g_steal_pointer (&self) : NULL;
}
