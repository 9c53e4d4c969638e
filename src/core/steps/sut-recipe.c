#include "config.h"

#include "core/steps/sut-recipe.h"

#include "core/io/sut-output.h"
#include "core/io/sut-text.h"
#include "core/steps/sut-spelling.h"
#include "core/steps/sut-words.h"

#include <glib/gi18n-lib.h>
#include <string.h>

/* Before a step that is switched off. It is a comment, so nothing after it can be an error. */
#define OFF "# off: "

/* A file without the heading is taken to be of this version. */
static gboolean
check_version (const char *line, const char *path, GError **error)
{
  g_autofree char *version = NULL;

  if (!line || !g_str_has_prefix (line, SUT_RECIPE_HEADING))
    return TRUE;
  version = g_strstrip (g_strdup (line + strlen (SUT_RECIPE_HEADING)));
  if (g_ascii_strtod (version, NULL) <= SUT_RECIPE_VERSION)
    return TRUE;
  return sut_fail (
      error, SUT_ERROR_UNSUPPORTED,
      _ ("“%s” is a recipe of version %s, and this Suture reads version %d. Use a newer Suture."), path,
      version, SUT_RECIPE_VERSION);
}

static gboolean
add_line (GPtrArray *steps, const char *line, const char *folder, GError **error)
{
  g_auto (GStrv) words = sut_words_split (line, error);
  g_autoptr (SutStep) off =
      g_str_has_prefix (line, OFF) ? sut_step_parse (line + strlen (OFF), folder, NULL) : NULL;
  SutStep *step;

  if (off)
    g_ptr_array_add (steps, sut_step_switch (off, TRUE));
  if (!words || !words[0])
    return words != NULL;
  step = sut_step_new ((const char *const *) words, folder, error);
  if (step)
    g_ptr_array_add (steps, step);
  return step != NULL;
}

GPtrArray *
sut_recipe_load (const char *path, GError **error)
{
  g_autoptr (GPtrArray) steps = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_step_unref);
  g_auto (GStrv) lines = sut_text_load_lines (path, error);
  g_autofree char *folder = g_path_get_dirname (path);

  if (!lines || !check_version (lines[0], path, error))
    return NULL;
  for (guint i = 0; lines[i]; i++)
    if (!add_line (steps, lines[i], folder, error))
      {
        g_prefix_error (error, _ ("“%s”, line %u: "), path, i + 1);
        return NULL;
      }
  return g_steal_pointer (&steps);
}

GString *
sut_recipe_print (SutHistory *history, const char *folder)
{
  GString *text = g_string_new (SUT_RECIPE_FIRST_LINE);

  for (guint i = 0; i < sut_history_get_cursor (history); i++)
    {
      g_autoptr (GPtrArray) steps =
          sut_step_spell_out (sut_history_get_step (history, i), sut_history_get_state (history, i),
                              sut_history_get_state (history, i + 1));

      for (guint j = 0; j < steps->len; j++)
        {
          g_autofree char *line = sut_step_to_text (steps->pdata[j], folder);

          g_string_append_printf (text, "%s%s\n", sut_step_is_off (steps->pdata[j]) ? OFF : "", line);
        }
    }
  return text;
}

gboolean
sut_recipe_save (SutHistory *history, const char *path, gboolean force, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autoptr (GString) text = sut_recipe_print (history, folder);

  return sut_output_save_bytes (path, force ? SUT_OUTPUT_REPLACE : SUT_OUTPUT_FILE, text->str,
                                (gint64) text->len, error);
}
