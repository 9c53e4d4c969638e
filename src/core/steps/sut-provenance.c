#include "config.h"

#include "core/steps/sut-provenance.h"

#include "core/analysis/sut-hash.h"
#include "core/io/sut-text.h"
#include "core/steps/sut-recipe.h"

/* A larger file is a corpus, which gets only its size. */
#define MAX_HASHED_SIZE (32 * SUT_MIB)

static void
append_input (GString *text, const char *name, gint64 size, const char *hash_name, const char *hash)
{
  g_autofree char *printable = sut_text_printable (name);

  g_string_append_printf (text, "# input: %s, %" G_GINT64_FORMAT " bytes", printable, size);
  if (hash)
    g_string_append_printf (text, ", %s %s", hash_name, hash);
  g_string_append_c (text, '\n');
}

/* Size and hash are those that `ls --json` gives. */
static void
append_model (GString *text, const char *name, SutModel *model)
{
  g_autofree char *hash = sut_hash_index (model->checkpoint);

  append_input (text, name, sut_checkpoint_get_totals (model->checkpoint).size, "index_sha256", hash);
}

static void
append_file (GString *text, SutFile *file)
{
  g_autoptr (GBytes) bytes = sut_file_read_all (file, MAX_HASHED_SIZE, NULL);
  g_autofree char *hash = bytes ? g_compute_checksum_for_bytes (G_CHECKSUM_SHA256, bytes) : NULL;

  append_input (text, sut_file_get_path (file), sut_file_get_size (file), "sha256", hash);
}

static void
append_file_at (GString *text, const char *path)
{
  g_autoptr (SutFile) file = sut_file_open (path, NULL);

  if (file)
    append_file (text, file);
}

/* A step's path is a model, another file, or a folder with a tokenizer. */
static void
append_path (GString *text, const char *path)
{
  g_autoptr (SutModel) model = sut_model_open (path, NULL, NULL, NULL);
  g_auto (GStrv) names = model ? NULL : sut_file_list_folder (path, NULL);

  if (model)
    append_model (text, path, model);
  else if (!names)
    append_file_at (text, path);
  for (guint i = 0; names && names[i]; i++)
    {
      g_autofree char *child = g_build_filename (path, names[i], NULL);

      if (sut_is_tokenizer_file (names[i]))
        append_file_at (text, child);
    }
}

/* Returns: whether one of @files (of SutFile) has changed. What lies at its path now is not the input. */
static gboolean
append_changed_files (GString *text, const GPtrArray *files)
{
  gboolean has_changed = FALSE;

  for (guint i = 0; !has_changed && i < files->len; i++)
    has_changed = !sut_file_check (files->pdata[i], NULL);
  for (guint i = 0; has_changed && i < files->len; i++)
    if (sut_file_check (files->pdata[i], NULL))
      append_file (text, files->pdata[i]);
    else
      append_input (text, sut_file_get_path (files->pdata[i]), sut_file_get_size (files->pdata[i]), "changed",
                    "since it was read");
  return has_changed;
}

static void
append_inputs_of_step (GString *text, SutHistory *history, guint index, GHashTable *seen)
{
  SutStep *step = sut_history_get_step (history, index);

  if (sut_step_is_off (step) || append_changed_files (text, sut_history_get_files (history, index)))
    return;
  for (const SutOption *option = sut_step_get_step_type (step)->options; option->name; option++)
    for (const char *const *value = sut_step_get_all (step, option->name); *value; value++)
      if (option->type == SUT_OPTION_PATH && g_hash_table_add (seen, (gpointer) *value))
        append_path (text, *value);
}

/* Those given by --tokenizer or --config, or found through a gin file. */
static void
append_outside_files (GString *text, SutModel *model)
{
  const SutLocation *location = model->location;

  for (guint i = 0; i < model->side_files->len; i++)
    {
      const SutSideFile *side_file = g_ptr_array_index (model->side_files, i);
      g_autofree char *own =
          location->folder ? g_build_filename (location->folder, side_file->name, NULL) : NULL;

      if (side_file->file && g_strcmp0 (own, sut_file_get_path (side_file->file)) != 0)
        append_file (text, side_file->file);
    }
}

static void
append_earlier_recipe (GString *text, const SutLocation *location)
{
  const char *folders[] = { location->weights_path, location->folder ? location->folder : location->path };
  g_auto (GStrv) lines = NULL;

  for (gsize i = 0; !lines && i < G_N_ELEMENTS (folders); i++)
    {
      g_autofree char *path = g_build_filename (folders[i], SUT_RECIPE_FILE_NAME, NULL);

      lines = sut_text_load_lines (path, NULL);
    }
  /* In a stranger's folder this name could be a link to any file of the user's. */
  if (!lines || !lines[0] || !g_str_has_prefix (lines[0], SUT_RECIPE_HEADING))
    return;
  g_string_append (text, "\n# The first input was made by:\n");
  for (guint i = 0; lines[i]; i++)
    if (*lines[i])
      g_string_append_printf (text, "#   %s\n", lines[i]);
}

typedef struct
{
  SutHistory *history;
  const SutSaveOptions *options;
} Origin;

static GBytes *
describe (gpointer origin)
{
  SutHistory *history = ((Origin *) origin)->history;
  const SutSaveOptions *options = ((Origin *) origin)->options;
  SutModel *opened = sut_history_get_state (history, 0)->model;
  GString *text = sut_recipe_print (history, NULL);
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);

  g_string_append (text, "\n# Run by Suture " PACKAGE_VERSION " on:\n");
  append_model (text, opened->location->name, opened);
  append_outside_files (text, opened);
  for (guint i = 0; i < sut_history_get_cursor (history); i++)
    append_inputs_of_step (text, history, i, seen);
  if (options->format && options->format != opened->location->format)
    g_string_append_printf (text, "# saved with: --format %s\n", options->format->id);
  if (options->shard_size > 0)
    g_string_append_printf (text, "# saved with: --shard-size %" G_GINT64_FORMAT "\n", options->shard_size);
  append_earlier_recipe (text, opened->location);
  return g_string_free_to_bytes (text);
}

SutSavePlan *
sut_history_plan_save (SutHistory *history, const SutSaveOptions *options, GError **error)
{
  Origin origin = { history, options };
  SutSaveOptions with_recipe = *options;

  with_recipe.make_recipe = describe;
  with_recipe.recipe_data = &origin;
  return sut_save_plan_new (sut_history_get_current (history)->model, &with_recipe, error);
}
