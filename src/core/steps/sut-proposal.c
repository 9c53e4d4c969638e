#include "core/steps/sut-proposal.h"

#include "core/steps/sut-drop-guard.h"

#include <string.h>

#define MAX_WRAPPER_DEPTH 4

SutProposal *
sut_proposal_new (void)
{
  SutProposal *self = g_new0 (SutProposal, 1);

  self->steps = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_step_unref);
  return self;
}

void
sut_proposal_free (SutProposal *self)
{
  g_ptr_array_unref (self->steps);
  g_free (self);
}

static SutCheckpoint *
get_template_table (SutState *state)
{
  return sut_links_get_template (state->links)->checkpoint;
}

gboolean
sut_proposal_add_step (SutProposal *self, SutState **state, const char *const *words)
{
  g_autoptr (SutStep) step = sut_step_new (words, NULL, NULL);
  SutState *after = step ? sut_step_run (step, *state, NULL, NULL) : NULL;

  if (!after)
    return FALSE;
  g_ptr_array_add (self->steps, g_steal_pointer (&step));
  sut_state_unref (*state);
  *state = after;
  return TRUE;
}

void
sut_proposal_extend (SutProposal *self, SutState **state, const SutProposal *other)
{
  for (guint i = 0; i < other->steps->len; i++)
    {
      SutState *after = sut_step_run (other->steps->pdata[i], *state, NULL, NULL);

      if (!after)
        return;
      g_ptr_array_add (self->steps, sut_step_ref (other->steps->pdata[i]));
      sut_state_unref (*state);
      *state = after;
    }
  self->count += other->count;
}

/* One side of a mapping. */
typedef struct
{
  SutCheckpoint *table;
  SutKeyIndex *index;
  const SutKeyFate *fates;
} Side;

/* Finds the prefix without which the most free keys of @wrapped are free keys of @bare, with their shapes. Of
 * equally good ones, such as `model/` and `ema/`, the first in the file wins.
 * Returns: (transfer full) (nullable): the prefix, with its separator. @best_votes: (out) */
static char *
find_wrapper (const Side *wrapped, const Side *bare, guint *best_votes)
{
  g_autoptr (GHashTable) votes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  char *best = NULL;

  *best_votes = 0;
  for (guint i = 0; i < wrapped->table->entries->len; i++)
    {
      const SutEntry *entry = sut_checkpoint_get (wrapped->table, i);
      const char *rest = entry->path->key;

      for (guint depth = 0; wrapped->fates[i].status == SUT_KEY_FREE && depth < MAX_WRAPPER_DEPTH; depth++)
        {
          char *prefix;
          guint other, count;

          rest += strcspn (rest, "./");
          if (!*rest++)
            break;
          if (!sut_key_index_find (bare->index, rest, &other) || bare->fates[other].status != SUT_KEY_FREE
              || !sut_tensor_same_shape (entry->tensor, sut_checkpoint_get (bare->table, other)->tensor))
            continue;
          prefix = g_strndup (entry->path->key, (gsize) (rest - entry->path->key));
          count = GPOINTER_TO_UINT (g_hash_table_lookup (votes, prefix)) + 1;
          g_hash_table_replace (votes, g_strdup (prefix), GUINT_TO_POINTER (count));
          if (count > *best_votes)
            {
              *best_votes = count;
              g_free (best);
              best = g_steal_pointer (&prefix);
            }
          g_free (prefix);
        }
    }
  return best;
}

/* Returns: (transfer full): @prefix, which ends in a separator, and a capture of the rest. */
static char *
dup_wrapper_pattern (const char *prefix)
{
  g_autofree char *node = g_strndup (prefix, strlen (prefix) - 1);
  g_autofree char *escaped = sut_pattern_escape_node (node);

  return g_strconcat (escaped, prefix + strlen (node), "{key*}", NULL);
}

static void
add_wrapper_rule (SutProposal *self, SutState **state)
{
  SutLinks *links = (*state)->links;
  g_autoptr (SutMapping) mapping = sut_mapping_new (links);
  Side sources = { sut_links_get_source (links), sut_links_get_source_index (links), mapping->sources };
  Side targets = { get_template_table (*state), sut_links_get_template_index (links), mapping->targets };
  guint source_votes, target_votes;
  g_autofree char *source_prefix = find_wrapper (&sources, &targets, &source_votes);
  g_autofree char *target_prefix = find_wrapper (&targets, &sources, &target_votes);
  gboolean in_source = source_votes >= target_votes;
  g_autofree char *wrapped = NULL;

  if (!source_prefix && !target_prefix)
    return;
  wrapped = dup_wrapper_pattern (in_source ? source_prefix : target_prefix);
  sut_proposal_add_step (self, state,
                         (const char *[]){ "link", in_source ? wrapped : "{key*}", "--to",
                                           in_source ? "{key*}" : wrapped, NULL });
}

SutProposal *
sut_propose_same_names (SutState *state)
{
  g_autoptr (SutState) after = sut_state_ref (state);
  g_autoptr (SutProposal) self = sut_proposal_new ();

  sut_proposal_add_step (self, &after, (const char *[]){ "link", "--same", NULL });
  if (sut_links_count_newly_filled (after->links, state->links) == 0)
    {
      g_ptr_array_set_size (self->steps, 0);
      sut_state_unref (after);
      after = sut_state_ref (state);
    }
  add_wrapper_rule (self, &after);
  self->count = sut_links_count_newly_filled (after->links, state->links);
  return sut_drop_guard (state, self, NULL);
}
