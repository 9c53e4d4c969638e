#include "config.h"

#include "cli/sut-command.h"
#include "cli/sut-console.h"
#include "cli/sut-progress.h"
#include "core/steps/sut-recipe.h"
#include "core/steps/sut-suggestion-steps.h"

#include <glib/gi18n-lib.h>

/* Returns: (transfer container): the keys of @table that no suggestion has, under that name or a tied one. */
static GPtrArray *
list_left (SutCheckpoint *table, const GPtrArray *suggestions, gboolean of_template)
{
  g_autoptr (GHashTable) used = g_hash_table_new (NULL, NULL);
  GPtrArray *keys = g_ptr_array_new ();

  for (guint i = 0; i < suggestions->len; i++)
    {
      const SutSuggestion *suggestion = suggestions->pdata[i];
      const GArray *positions = of_template ? suggestion->targets : suggestion->sources;

      for (guint j = 0; j < positions->len; j++)
        g_hash_table_add (used, sut_checkpoint_get (table, g_array_index (positions, guint, j))->tensor);
    }
  for (guint i = 0; i < table->entries->len; i++)
    {
      const SutEntry *entry = sut_checkpoint_get (table, i);

      if (entry->tensor && !g_hash_table_contains (used, entry->tensor))
        g_ptr_array_add (keys, (gpointer) entry->path->key);
    }
  return keys;
}

static void
write_keys (SutJsonWriter *json, const char *name, const GPtrArray *keys)
{
  sut_json_write_array (json, name);
  for (guint i = 0; i < keys->len; i++)
    sut_json_write_string (json, NULL, keys->pdata[i]);
  sut_json_write_end (json);
}

/* Returns: (transfer container): the sure suggestions, or else the unsure ones with this @reason. */
static GPtrArray *
pick (const GPtrArray *suggestions, const char *reason)
{
  GPtrArray *picked = g_ptr_array_new ();

  for (guint i = 0; i < suggestions->len; i++)
    {
      const SutSuggestion *suggestion = suggestions->pdata[i];

      if (reason ? !suggestion->sure && g_str_equal (suggestion->reason, reason) : suggestion->sure)
        g_ptr_array_add (picked, (gpointer) suggestion);
    }
  return picked;
}

/* Returns: how many keys the steps fill. */
static guint
print_steps (SutState *state, const GPtrArray *suggestions, const char *reason)
{
  g_autoptr (GPtrArray) picked = pick (suggestions, reason);
  g_autoptr (SutProposal) proposal = sut_propose_suggestions (state, picked);

  for (guint i = 0; i < proposal->steps->len; i++)
    {
      g_autofree char *text = sut_step_to_text (proposal->steps->pdata[i], NULL);
      g_autofree char *line = g_strconcat (reason ? "# " : "", text, "\n", NULL);

      sut_console_write (line);
    }
  return proposal->count;
}

static void
print_left (const char *heading, const GPtrArray *keys)
{
  if (keys->len == 0)
    return;
  sut_console_write ("\n");
  sut_console_line ("# %s", heading);
  for (guint i = 0; i < keys->len; i++)
    sut_console_line ("#   %s", (const char *) keys->pdata[i]);
}

/* Returns: how many keys have an unsure link. */
static guint
print_unsure (SutState *state, const GPtrArray *suggestions)
{
  g_autoptr (GHashTable) reasons = g_hash_table_new (g_str_hash, g_str_equal);
  guint count = 0;

  for (guint i = 0; i < suggestions->len; i++)
    {
      const SutSuggestion *suggestion = suggestions->pdata[i];

      if (suggestion->sure || !g_hash_table_add (reasons, (gpointer) suggestion->reason))
        continue;
      sut_console_write ("\n");
      /* Translators: %s is a sentence that gives the reason. */
      sut_console_line (_ ("# Unsure: %s"), suggestion->reason);
      count += print_steps (state, suggestions, suggestion->reason);
    }
  return count;
}

static void
report (SutCall *call, SutState *state, const GPtrArray *suggestions)
{
  g_autoptr (GPtrArray) unused = list_left (state->model->checkpoint, suggestions, FALSE);
  g_autoptr (GPtrArray) unfilled =
      list_left (sut_links_get_template (state->links)->checkpoint, suggestions, TRUE);
  guint sure, unsure;

  if (call->json)
    {
      sut_json_write_object (call->json, NULL);
      sut_json_write_array (call->json, "links");
      for (guint i = 0; i < suggestions->len; i++)
        {
          sut_suggestion_write_json (suggestions->pdata[i], state->links, call->json);
          sut_console_drain (call->json);
        }
      sut_json_write_end (call->json);
      write_keys (call->json, "unfilled_target", unfilled);
      write_keys (call->json, "unused_source", unused);
      sut_json_write_end (call->json);
      return;
    }
  sut_console_write (SUT_RECIPE_FIRST_LINE);
  sure = print_steps (state, suggestions, NULL);
  unsure = print_unsure (state, suggestions);
  print_left (_ ("Nothing was found for these keys of the template:"), unfilled);
  print_left (_ ("These keys of the model are not used:"), unused);
  sut_console_message (_ ("Keys of the template: %u sure, %u unsure, %u without a link."), sure, unsure,
                       unfilled->len);
  sut_console_message ("%s", _ ("To apply a saved copy of these links, run: suture-cli edit SOURCE -e "
                                "'template TEMPLATE' -f RECIPE -e conform -o OUT"));
}

static SutExit
run (SutCall *call, GError **error)
{
  SutMatchMethod method = sut_call_has (call, "by-values") ? SUT_MATCH_BY_VALUES : SUT_MATCH_BY_NAMES;
  g_autoptr (SutModel) model = sut_call_open_first (call, sut_call_get_operand (call, 0), error);
  g_autoptr (SutModel) template_model =
      model ? sut_call_open_other (sut_call_get_operand (call, 1), error) : NULL;
  g_autoptr (SutState) state = NULL;
  g_autoptr (GPtrArray) suggestions = NULL;

  if (!template_model)
    return SUT_EXIT_ERROR;
  state = sut_state_new (model);
  state->links = sut_links_new (model->checkpoint, template_model);
  suggestions =
      sut_matcher_suggest (model, state->links, method, sut_progress_begin (_ ("Matching keys")), error);
  sut_progress_end ();
  if (!suggestions)
    return SUT_EXIT_ERROR;
  report (call, state, suggestions);
  return SUT_EXIT_FINE;
}

static const SutCommandOption options[] = {
  { "by-values", 0, NULL, N_ ("Pair tensors that hold the same or nearby weights, whatever their names") },
  { NULL },
};

const SutCommand sut_command_match = {
  .name = "match",
  .synopsis = "SOURCE TEMPLATE [--by-values]",
  .summary = N_ ("Suggest which keys of a model fill those of a template"),
  .details =
      N_ ("Prints a recipe of link steps, to go between the steps template and conform. Links that are "
          "unsure are comments, each under its reason: read them, and take the # from those that are right."),
  .examples = "suture-cli match model.pt reference/ > links.recipe\n"
              "suture-cli match checkpoint_best.pt reference/ -e 'select model' --json\n"
              "suture-cli match original.npz converted/ --by-values",
  .min_operands = 2,
  .max_operands = 2,
  .opens_model = TRUE,
  .options = options,
  .run = run,
};
