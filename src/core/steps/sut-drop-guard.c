#include "core/steps/sut-drop-guard.h"

#include "core/steps/sut-drop-fitting.h"
#include "core/steps/sut-drop.h"
#include "core/steps/sut-key-parts.h"
#include "core/steps/sut-suggestion-steps.h"

typedef struct
{
  SutState *before;
  const char *leaf;
  const SutSuggestion **suggested; /* for each key of the template */
} Guard;

static SutCheckpoint *
get_table (const Guard *self)
{
  return sut_links_get_template (self->before->links)->checkpoint;
}

/* Returns: (nullable): the new link of @target, if it was not asked for and has no operations. */
static const SutLink *
find_implied (const Guard *self, SutState *after, guint target)
{
  const SutLink *link = sut_links_get (after->links, target);

  if (!link || link == sut_links_get (self->before->links, target) || *link->route.operations)
    return NULL;
  return g_strcmp0 (sut_key_get_leaf (sut_checkpoint_get (get_table (self), target)->path->key), self->leaf)
                 != 0
             ? link
             : NULL;
}

/* Returns: (nullable): the suggestion for the same two keys as @link. */
static const SutSuggestion *
find_suggestion (const Guard *self, const SutLink *link, guint target)
{
  const SutSuggestion *suggestion = self->suggested[target];

  return suggestion && g_array_index (suggestion->sources, guint, 0) == link->sources[0] ? suggestion : NULL;
}

static gboolean
implies_any (const Guard *self, SutState *after)
{
  for (guint i = 0; i < get_table (self)->entries->len; i++)
    if (find_implied (self, after, i) && sut_checkpoint_get (get_table (self), i)->tensor->rank > 1)
      return TRUE;
  return FALSE;
}

/* Returns: (transfer full): the links that the matcher is sure of, where @after lacks their operations. */
static SutProposal *
propose_corrections (const Guard *self, SutState *after)
{
  g_autoptr (GPtrArray) corrections = g_ptr_array_new ();

  for (guint i = 0; i < get_table (self)->entries->len; i++)
    {
      const SutLink *link = find_implied (self, after, i);
      const SutSuggestion *suggestion = link ? find_suggestion (self, link, i) : NULL;

      if (suggestion && suggestion->sure && suggestion->operations[0]
          && g_array_index (suggestion->targets, guint, 0) == i)
        g_ptr_array_add (corrections, (gpointer) suggestion);
    }
  return sut_propose_suggestions (self->before, corrections);
}

static gboolean
is_square (const SutTensor *tensor)
{
  return tensor->rank == 2 && tensor->shape[0] == tensor->shape[1] && tensor->count > 1;
}

/* A link of the wrong shape stays, since it shows as a mismatch. Returns: (transfer full) */
static SutProposal *
propose_withdrawals (const Guard *self, SutState *after)
{
  SutCheckpoint *source = sut_links_get_source (after->links);
  gboolean layouts_differ = sut_fitting_layouts_differ (after->links);
  g_autoptr (GArray) doubted = g_array_new (FALSE, FALSE, sizeof (guint));

  for (guint i = 0; i < get_table (self)->entries->len; i++)
    {
      const SutLink *link = sut_links_is_filled (after->links, i) ? find_implied (self, after, i) : NULL;
      const SutSuggestion *suggestion = link ? find_suggestion (self, link, i) : NULL;

      if (!link || (suggestion && suggestion->sure && !suggestion->operations[0]))
        continue;
      if ((suggestion && suggestion->operations[0])
          || (layouts_differ && is_square (sut_checkpoint_get (source, link->sources[0])->tensor)))
        g_array_append_val (doubted, i);
    }
  return sut_propose_unlink (after, doubted);
}

SutProposal *
sut_drop_guard (SutState *state, const SutProposal *proposal, const char *leaf)
{
  Guard self = { state, leaf };
  g_autoptr (SutProposal) result = sut_proposal_new ();
  g_autoptr (SutState) after = sut_state_ref (state);
  g_autoptr (GPtrArray) suggestions = NULL;
  g_autofree const SutSuggestion **suggested = NULL;
  g_autoptr (SutProposal) corrections = NULL;
  g_autoptr (SutProposal) withdrawals = NULL;

  sut_proposal_extend (result, &after, proposal);
  if (!implies_any (&self, after))
    return g_steal_pointer (&result);
  suggestions = sut_matcher_suggest (state->model, state->links, SUT_MATCH_BY_NAMES, NULL, NULL);
  self.suggested = suggested = g_new0 (const SutSuggestion *, get_table (&self)->entries->len + 1);
  for (guint i = 0; suggestions && i < suggestions->len; i++)
    {
      const SutSuggestion *suggestion = suggestions->pdata[i];

      for (guint j = 0; j < suggestion->targets->len; j++)
        suggested[g_array_index (suggestion->targets, guint, j)] = suggestion;
    }

  /* A rule fills only free keys, so the corrections go first. */
  corrections = propose_corrections (&self, after);
  if (corrections->steps->len > 0)
    {
      g_ptr_array_set_size (result->steps, 0);
      sut_state_unref (after);
      after = sut_state_ref (state);
      sut_proposal_extend (result, &after, corrections);
      sut_proposal_extend (result, &after, proposal);
    }
  withdrawals = propose_withdrawals (&self, after);
  sut_proposal_extend (result, &after, withdrawals);
  result->count = sut_links_count_newly_filled (after->links, state->links);
  if (result->count == 0)
    g_ptr_array_set_size (result->steps, 0);
  return g_steal_pointer (&result);
}
