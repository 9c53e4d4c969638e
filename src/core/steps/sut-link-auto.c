#include "config.h"

#include "core/steps/sut-link-auto.h"

#include "core/steps/sut-suggestion-steps.h"

#include <glib/gi18n-lib.h>

static void
note_open_keys (SutState *state, const GPtrArray *suggestions)
{
  SutCheckpoint *table = sut_links_get_template (state->links)->checkpoint;
  g_autoptr (SutMapping) mapping = sut_mapping_new (state->links);
  g_autofree guint8 *suggested = g_new0 (guint8, table->entries->len + 1);
  g_autoptr (GPtrArray) unsure = g_ptr_array_new ();
  g_autoptr (GPtrArray) unmatched = g_ptr_array_new ();
  g_autofree char *unsure_list = NULL;
  g_autofree char *unmatched_list = NULL;

  for (guint i = 0; i < suggestions->len; i++)
    {
      const GArray *targets = ((const SutSuggestion *) suggestions->pdata[i])->targets;

      for (guint j = 0; j < targets->len; j++)
        suggested[g_array_index (targets, guint, j)] = TRUE;
    }
  for (guint i = 0; i < table->entries->len; i++)
    if (mapping->targets[i].status == SUT_KEY_FREE || mapping->targets[i].status == SUT_KEY_MISMATCHED)
      g_ptr_array_add (suggested[i] ? unsure : unmatched,
                       (gpointer) sut_checkpoint_get (table, i)->path->key);
  unsure_list = sut_notes_list_names (unsure);
  unmatched_list = sut_notes_list_names (unmatched);
  if (unsure->len > 0)
    sut_notes_add (
        state->notes, SUT_NOTE_WARNING,
        ngettext ("%u key is left free because its link is unsure; “suture-cli match” says why: %s.",
                  "%u keys are left free because their links are unsure; “suture-cli match” says why: %s.",
                  unsure->len),
        unsure->len, unsure_list);
  if (unmatched->len > 0)
    sut_notes_add (
        state->notes, SUT_NOTE_WARNING,
        ngettext ("Nothing was found for %u key: %s.", "Nothing was found for %u keys: %s.", unmatched->len),
        unmatched->len, unmatched_list);
}

static SutProposal *
propose_sure (SutState *state, const GPtrArray *suggestions)
{
  g_autoptr (GPtrArray) sure = g_ptr_array_new ();

  for (guint i = 0; i < suggestions->len; i++)
    if (((const SutSuggestion *) suggestions->pdata[i])->sure)
      g_ptr_array_add (sure, suggestions->pdata[i]);
  return sut_propose_suggestions (state, sure);
}

SutProposal *
sut_link_auto_propose (SutState *state)
{
  g_autoptr (GPtrArray) suggestions =
      sut_matcher_suggest (state->model, state->links, SUT_MATCH_BY_NAMES, NULL, NULL);

  return suggestions ? propose_sure (state, suggestions) : NULL;
}

SutState *
sut_link_auto (SutState *state, SutJob *job, GError **error)
{
  g_autoptr (GPtrArray) suggestions =
      sut_matcher_suggest (state->model, state->links, SUT_MATCH_BY_NAMES, job, error);
  g_autoptr (SutState) linked = sut_state_ref (state);
  g_autoptr (SutProposal) proposal = NULL;
  SutState *result;

  if (!suggestions)
    return NULL;
  proposal = propose_sure (state, suggestions);
  for (guint i = 0; i < proposal->steps->len; i++)
    {
      g_autoptr (SutState) before = g_steal_pointer (&linked);

      if (!sut_job_check (job, error)
          || !(linked = sut_step_run (proposal->steps->pdata[i], before, job, error)))
        return NULL;
    }
  result = sut_state_derive (linked, NULL);
  sut_notes_add (result->notes, SUT_NOTE_INFO,
                 ngettext ("Linked %u key.", "Linked %u keys.", proposal->count), proposal->count);
  note_open_keys (result, suggestions);
  return result;
}
