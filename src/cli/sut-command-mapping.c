#include "config.h"

#include "cli/sut-command.h"
#include "cli/sut-console.h"
#include "core/io/sut-output.h"
#include "core/steps/sut-mapping-export.h"
#include "core/steps/sut-recipe.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define RECIPE (SUT_EXPORT_PYTHON + 1)

static const char *const kinds[] = {
  [SUT_EXPORT_JSON] = "json", [SUT_EXPORT_CSV] = "csv", [SUT_EXPORT_PYTHON] = "py", [RECIPE] = "recipe", NULL,
};

static gboolean
choose_kind (SutCall *call, const char *path, int *kind, GError **error)
{
  const char *dot = path ? strrchr (path, '.') : NULL;

  *kind = path ? -1 : SUT_EXPORT_JSON;
  for (int i = 0; dot && kinds[i]; i++)
    if (g_ascii_strcasecmp (dot + 1, kinds[i]) == 0)
      *kind = i;
  if (!sut_call_get_choice (call, "as", kind, error))
    return FALSE;
  if (*kind < 0 || (!path && *kind != SUT_EXPORT_JSON))
    return sut_fail (
        error, SUT_ERROR_USAGE,
        _ ("Name a file with -o that ends in .json, .csv, .py or .recipe, or say its kind with --as."));
  return TRUE;
}

static gboolean
write_mapping (SutCall *call, SutHistory *history, const char *path, int kind, GError **error)
{
  g_autoptr (SutNotes) notes = sut_notes_new ();
  g_autofree char *text = NULL;

  if (kind == RECIPE)
    return sut_mapping_export_check (history, error)
           && sut_recipe_save (history, path, sut_call_has (call, "force"), error);
  text = sut_mapping_export (history, kind, notes, error);
  if (!text)
    return FALSE;
  sut_console_notes (notes, SUT_NOTE_INFO);
  if (path)
    return sut_output_save_bytes (path, sut_call_get_output_flags (call), text, (gint64) strlen (text),
                                  error);
  if (call->json)
    sut_json_write_raw (call->json, NULL, g_strchomp (text));
  else
    sut_console_write (text);
  return TRUE;
}

static SutExit
run (SutCall *call, GError **error)
{
  const char *path = sut_call_get (call, "output");
  g_autoptr (SutHistory) history = NULL;
  int kind;

  if (!choose_kind (call, path, &kind, error))
    return SUT_EXIT_ERROR;
  history = sut_call_open_history (call, sut_call_get_operand (call, 0), error);
  if (!history || !write_mapping (call, history, path, kind, error))
    return SUT_EXIT_ERROR;
  for (guint i = 1; i <= sut_history_get_cursor (history); i++)
    sut_console_notes (sut_history_get_state (history, i)->notes, SUT_NOTE_WARNING);
  if (path && call->json)
    {
      sut_json_write_object (call->json, NULL);
      sut_json_write_string (call->json, "path", path);
      sut_json_write_end (call->json);
    }
  else if (path)
    sut_console_line (_ ("Saved %s"), path);
  return SUT_EXIT_FINE;
}

static const SutCommandOption options[] = {
  { "output", 'o', "FILE", N_ ("Where to save the mapping; without it, JSON is printed") },
  { "as", 0, "KIND", N_ ("json, csv, py or recipe; by default the suffix of FILE"), kinds },
  { "force", 0, NULL, N_ ("Replace FILE if it exists") },
  { NULL },
};

const SutCommand sut_command_mapping = {
  .name = "mapping",
  .synopsis = "SOURCE -f RECIPE [-o FILE]",
  .summary = N_ ("Export a key mapping as JSON, CSV, a Python function or a recipe"),
  .details =
      N_ ("The steps name a template, link its keys and end with “conform”. The step “link --map FILE” "
          "reads the JSON and the CSV back."),
  .examples = "suture-cli mapping checkpoint.pt -f to-hf.recipe -o convert.py\n"
              "suture-cli mapping old/ -e 'template new/' -e 'link --same' -e conform -o keys.csv",
  .min_operands = 1,
  .max_operands = 1,
  .opens_model = TRUE,
  .options = options,
  .run = run,
};
