#include "config.h"

#include <glib/gi18n-lib.h>

#include "cli/sut-command.h"
#include "cli/sut-console.h"
#include "core/steps/fitting/sut-fit.h"
#include "core/steps/sut-recipe.h"

static void
write_json (const GPtrArray *fits, SutJsonWriter *json)
{
  static const char *const kinds[] = { [SUT_FIT_NUMBERING] = "numbering",
                                       [SUT_FIT_EXTRA] = "extra",
                                       [SUT_FIT_MISSING] = "missing",
                                       [SUT_FIT_SHAPE] = "shape",
                                       [SUT_FIT_CONFIG] = "config" };

  sut_json_write_object (json, NULL);
  sut_json_write_array (json, "proposals");
  for (guint i = 0; i < fits->len; i++)
    {
      const SutFit *fit = fits->pdata[i];
      g_autofree char *text = sut_step_to_text (fit->step, NULL);

      sut_json_write_object (json, NULL);
      sut_json_write_string (json, "kind", kinds[fit->kind]);
      sut_json_write_string (json, "key", fit->key);
      sut_json_write_string (json, "reason", fit->reason);
      sut_json_write_string (json, "step", text);
      sut_json_write_end (json);
    }
  sut_json_write_end (json);
  sut_json_write_end (json);
}

static void
print_recipe (const GPtrArray *fits)
{
  sut_console_write (SUT_RECIPE_FIRST_LINE);
  for (guint i = 0; i < fits->len; i++)
    {
      const SutFit *fit = fits->pdata[i];
      g_autofree char *text = sut_step_to_text (fit->step, NULL);

      sut_console_line ("%s  # %s", text, fit->reason);
    }
}

static SutExit
run (SutCall *call, GError **error)
{
  g_autoptr (SutModel) model = sut_call_open_first (call, sut_call_get_operand (call, 0), error);
  g_autoptr (SutModel) template_model =
      model ? sut_call_open_other (sut_call_get_operand (call, 1), error) : NULL;
  g_autoptr (GPtrArray) fits = template_model ? sut_fit_propose (model, template_model) : NULL;

  if (fits == NULL)
    return SUT_EXIT_ERROR;
  if (call->json != NULL)
    write_json (fits, call->json);
  else
    print_recipe (fits);
  return fits->len > 0 ? SUT_EXIT_FOUND : SUT_EXIT_FINE;
}

const SutCommand sut_command_fit = {
  .name = "fit",
  .synopsis = "MODEL TEMPLATE",
  .summary = N_ ("Propose the steps that give a model another's keys and shapes"),
  .details = N_ ("TEMPLATE is usually the freshly initialised model that is to be trained. The result is a "
                 "recipe with a step for each "
                 "missing, mis-shaped or extra part; the exit status is 1 if it has any. Keys that merely "
                 "have other names are a job for “match”."),
  .examples = "suture-cli fit pretrained/ fresh/ > fit.recipe\n"
              "suture-cli fit pretrained.npz init.msgpack",
  .min_operands = 2,
  .max_operands = 2,
  .opens_model = TRUE,
  .run = run,
};
