#include "config.h"

#include <glib/gi18n.h>
#include <sys/stat.h>

#include "app/recovery/sut-unsaved.h"
#include "core/io/sut-text.h"
#include "core/steps/sut-inputs.h"
#include "core/steps/sut-recipe.h"

#define VERSION "1"
#define CHANGED "changed"

/* Leaves out the device and the inode, which need not survive a restart. Returns: (transfer full) */
static char *
dup_stamp (const char *path)
{
  struct stat status;

  if (stat (path, &status) != 0)
    return g_strdup ("absent");
  return g_strdup_printf ("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT ".%09ld", (gint64) status.st_size,
                          (gint64) status.st_mtim.tv_sec, (long) status.st_mtim.tv_nsec);
}

/* Writing */

static void
append_text (GString *out, const char *label, const char *text)
{
  if (text == NULL)
    return;
  g_string_append_printf (out, "# %s ", label);
  g_string_append_uri_escaped (out, text, "/:@", FALSE);
  g_string_append_c (out, '\n');
}

static void
append_inputs (GString *out, SutHistory *history)
{
  g_autoptr (GPtrArray) inputs = sut_inputs_of_history (history);

  for (guint i = 0; i < inputs->len; i++)
    {
      SutFile *file = g_ptr_array_index (inputs, i);
      g_autofree char *stamp = dup_stamp (sut_file_get_path (file));
      g_autofree char *label = g_strconcat ("file: ", sut_file_check (file, NULL) ? stamp : CHANGED, NULL);

      append_text (out, label, sut_file_get_path (file));
    }
}

GString *
sut_unsaved_print (SutHistory *history, const SutOpenOptions *options, const char *b)
{
  const SutLocation *location = sut_history_get_state (history, 0)->model->location;
  g_autofree char *config = options->config != NULL ? sut_file_make_absolute (options->config, NULL) : NULL;
  g_autofree char *tokenizer = options->tokenizer == NULL || g_str_has_prefix (options->tokenizer, "hf:")
                                   ? g_strdup (options->tokenizer)
                                   : sut_file_make_absolute (options->tokenizer, NULL);
  g_autoptr (GString) comments = g_string_new ("# unsaved-steps: " VERSION "\n");
  GString *recipe = sut_recipe_print (history, NULL);

  g_string_append_printf (comments, "# time: %" G_GINT64_FORMAT "\n", g_get_real_time () / G_USEC_PER_SEC);
  append_text (comments, "name:", location->name);
  append_text (comments, "model:", location->path);
  append_text (comments, "weights:", location->weights_path);
  append_text (comments, "tokenizer:", tokenizer);
  append_text (comments, "config:", config);
  append_text (comments, "b:", b);
  append_inputs (comments, history);
  return g_string_insert (recipe, strchr (recipe->str, '\n') + 1 - recipe->str, comments->str);
}

/* Reading */

static void
unsaved_clear (gpointer data)
{
  SutUnsaved *self = data;

  g_free (self->path);
  g_free (self->name);
  g_free (self->model);
  g_free (self->weights);
  g_free (self->tokenizer);
  g_free (self->config);
  g_free (self->b);
  g_free (self->changed);
  g_clear_pointer (&self->steps, g_ptr_array_unref);
}

SutUnsaved *
sut_unsaved_ref (SutUnsaved *self)
{
  return g_atomic_rc_box_acquire (self);
}

void
sut_unsaved_unref (SutUnsaved *self)
{
  g_atomic_rc_box_release_full (self, unsaved_clear);
}

/* Returns: (transfer full) (nullable) */
static char *
dup_field (GStrv lines, const char *prefix)
{
  for (guint i = 0; lines[i] != NULL; i++)
    if (g_str_has_prefix (lines[i], prefix))
      return g_uri_unescape_string (lines[i] + strlen (prefix), NULL);
  return NULL;
}

/* Returns: (transfer full) (nullable) */
static char *
find_changed (GStrv lines)
{
  for (guint i = 0; lines[i] != NULL; i++)
    if (g_str_has_prefix (lines[i], "# file: "))
      {
        const char *encoded = strrchr (lines[i], ' ') + 1;
        g_autofree char *path = g_uri_unescape_string (encoded, NULL);
        g_autofree char *stamp = dup_stamp (path != NULL ? path : "");
        g_autofree char *now = g_strconcat ("# file: ", stamp, " ", encoded, NULL);

        if (path != NULL && !g_str_equal (now, lines[i]))
          return g_steal_pointer (&path);
      }
  return NULL;
}

SutUnsaved *
sut_unsaved_load (const char *path, GError **error)
{
  g_autoptr (SutUnsaved) self = g_atomic_rc_box_new0 (SutUnsaved);
  g_auto (GStrv) lines = sut_text_load_lines (path, error);
  g_autofree char *version = NULL;
  g_autofree char *time = NULL;

  if (lines == NULL)
    return NULL;
  version = dup_field (lines, "# unsaved-steps: ");
  time = dup_field (lines, "# time: ");
  self->path = g_strdup (path);
  self->time = time != NULL ? g_ascii_strtoll (time, NULL, 10) : 0;
  self->name = dup_field (lines, "# name: ");
  self->model = dup_field (lines, "# model: ");
  self->weights = dup_field (lines, "# weights: ");
  self->tokenizer = dup_field (lines, "# tokenizer: ");
  self->config = dup_field (lines, "# config: ");
  self->b = dup_field (lines, "# b: ");
  if (g_strcmp0 (version, VERSION) != 0 || self->name == NULL || self->model == NULL || self->weights == NULL)
    return sut_fail_null (error, SUT_ERROR_UNSUPPORTED,
                          _ ("%s is damaged, or was written by a newer Suture. Try opening it as a recipe."),
                          path);
  self->changed = find_changed (lines);
  self->steps = sut_recipe_load (path, error);
  return self->steps != NULL ? g_steal_pointer (&self) : NULL;
}
