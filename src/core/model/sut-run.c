#include "config.h"

#include "core/model/sut-run.h"

#include "core/formats/flax/sut-pytree.h"
#include "core/formats/orbax/sut-orbax.h"
#include "core/formats/t5x/sut-t5x.h"
#include "core/formats/zarr/sut-store.h"
#include "core/model/sut-gin.h"
#include "core/tensor/sut-convert.h"
#include "core/tokenizers/sut-tokenizer.h"

#include <glib/gi18n-lib.h>

#define STEP_PREFIX "checkpoint_"

static gboolean
is_step (const char *path, const char *name)
{
  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    return sut_checkpoint_is_folder (path);
  return g_str_has_prefix (name, STEP_PREFIX) && sut_msgpack_probe_path (path);
}

static gboolean
parse_step_path (const char *path, guint64 *number)
{
  g_autofree char *name = g_path_get_basename (path);

  return sut_parse_step_name (name, number);
}

char *
sut_run_find_latest_step (const char *folder)
{
  g_auto (GStrv) names = sut_file_list_folder (folder, NULL);
  char *latest = NULL;
  guint64 highest = 0, number;

  for (guint i = 0; names && names[i]; i++)
    {
      g_autofree char *path = g_build_filename (folder, names[i], NULL);

      if (sut_parse_step_name (names[i], &number) && number >= highest && is_step (path, names[i]))
        {
          g_free (latest);
          latest = g_steal_pointer (&path);
          highest = number;
        }
    }
  return latest;
}

gboolean
sut_run_has_other_steps (const SutLocation *location)
{
  g_auto (GStrv) names = sut_file_list_folder (location->run_folder, NULL);
  guint64 number;

  for (guint i = 0; names && names[i]; i++)
    {
      g_autofree char *path = g_build_filename (location->run_folder, names[i], NULL);

      if (sut_parse_step_name (names[i], &number) && !g_str_equal (path, location->weights_path)
          && is_step (path, names[i]))
        return TRUE;
    }
  return FALSE;
}

gboolean
sut_run_is_among_side_files (SutModel *model)
{
  for (guint i = 0; model->location->folder && i < model->side_files->len; i++)
    {
      const SutSideFile *file = g_ptr_array_index (model->side_files, i);
      g_autofree char *name = g_strndup (file->name, strcspn (file->name, "/"));
      g_autofree char *path = g_build_filename (model->location->folder, name, NULL);
      guint64 number;

      if (sut_parse_step_name (name, &number) && is_step (path, name))
        return TRUE;
    }
  return FALSE;
}

char *
sut_run_find_step_of_index (const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);

  return sut_t5x_is_index (path) || sut_orbax_is_index (path) ? g_steal_pointer (&folder) : NULL;
}

void
sut_run_locate (SutLocation *location)
{
  g_autofree char *parent = g_path_get_dirname (location->weights_path);
  g_autofree char *name = g_path_get_basename (location->weights_path);
  guint64 number;

  if ((g_str_equal (parent, location->path) && sut_parse_step_name (name, &number))
      || (g_file_test (location->weights_path, G_FILE_TEST_IS_DIR)
          && sut_store_folder_has (parent, SUT_GIN_FILE_NAME, G_FILE_TEST_IS_REGULAR)))
    location->run_folder = g_steal_pointer (&parent);
}

gboolean
sut_run_was_named (const SutLocation *location)
{
  return g_strcmp0 (location->run_folder, location->path) == 0;
}

static gboolean
holds_tokenizer (const char *path)
{
  g_autoptr (GBytes) bytes = sut_file_load (path, SUT_MAX_INDEX_SIZE, NULL);
  g_autoptr (SutTokenizer) tokenizer = bytes ? sut_tokenizer_read (bytes, path, NULL) : NULL;

  return tokenizer != NULL;
}

char *
sut_run_find_tokenizer (const char *folder, const GString *gin)
{
  g_autofree char *bound = sut_gin_dup_string (gin, SUT_GIN_TOKENIZER);
  g_autofree char *name = bound ? g_path_get_basename (bound) : NULL;

  /* The file is saved with the model, so a gin file must not be able to name just any. */
  if (!name || !sut_is_tokenizer_file (name))
    return NULL;
  /* A run that was downloaded still names the bucket or the machine that it was trained on. */
  if (sut_store_folder_has (folder, name, G_FILE_TEST_IS_REGULAR))
    return g_build_filename (folder, name, NULL);

  g_autofree char *path = sut_file_make_absolute (bound, folder);

  return holds_tokenizer (path) ? g_steal_pointer (&path) : NULL;
}

gboolean
sut_run_holds_weights (const SutLocation *location, const char *name)
{
  /* An unfinished step has a suffix from the first dot on. */
  g_autofree char *stem = g_strndup (name, strstr (name, "tmp") ? strcspn (name, ".") : strlen (name));
  guint64 number;

  if (location->run_folder)
    return sut_parse_step_name (stem, &number);
  return location->format->owns && location->format->owns (location->weights_path, name);
}

static guint64
read_step_number (SutCheckpoint *checkpoint)
{
  SutEntry *entry = sut_checkpoint_lookup (checkpoint, "state/step");
  SutTensor *tensor = entry ? entry->tensor : NULL;
  guint8 element[16];
  gint64 number = 0;
  SutBox box;

  if (!tensor || tensor->count != 1 || sut_tensor_is_opaque (tensor))
    return 0;
  sut_tensor_get_box (tensor, &box);
  if (sut_tensor_read (tensor, &box, element, NULL))
    sut_convert (tensor->dtype, element, SUT_DTYPE_INT64, &number, 1);
  return MAX (number, 0);
}

char *
sut_run_name_step (SutModel *model, const SutFormat *format)
{
  const char *path = model->location->weights_path;
  guint64 number;

  if (!parse_step_path (path, &number))
    number = read_step_number (model->checkpoint);
  else if (format != &sut_format_t5x)
    return g_path_get_basename (path);
  return g_strdup_printf (STEP_PREFIX "%" G_GUINT64_FORMAT, number);
}

static void
list_owned (const SutFormat *format, const char *folder, const char *below, const char *step,
            GHashTable *names)
{
  g_autofree char *path = g_build_filename (folder, below, NULL);
  g_auto (GStrv) children = sut_file_list_folder (path, NULL);

  for (guint i = 0; children && children[i]; i++)
    {
      g_autofree char *name = g_build_filename (below, children[i], NULL);

      if (format->owns (folder, name))
        g_hash_table_add (names, g_build_filename (step, name, NULL));
      else if (!sut_store_folder_has (folder, name, G_FILE_TEST_IS_SYMLINK))
        list_owned (format, folder, name, step, names);
    }
}

void
sut_run_list_step (const char *root, const char *step, GHashTable *names)
{
  static const guint8 head[SUT_PROBE_SIZE];
  g_autofree char *folder = g_build_filename (root, step, NULL);

  for (const SutFormat *const *format = sut_formats (); *format; format++)
    if ((*format)->owns && (*format)->probe (&(SutProbe){ .path = folder, .head = head }))
      list_owned (*format, folder, "", step, names);
}

void
sut_run_warn_of_later_step (const char *folder, const char *step_name, SutNotes *notes)
{
  g_autofree char *latest = sut_run_find_latest_step (folder);
  guint64 theirs, ours;

  if (latest && parse_step_path (latest, &theirs) && sut_parse_step_name (step_name, &ours) && theirs > ours)
    sut_notes_add (
        notes, SUT_NOTE_WARNING,
        _ ("%s stays, and is a later step than %s: whatever loads the run’s latest step gets that one."),
        latest, step_name);
}
