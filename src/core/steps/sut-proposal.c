#include "core/steps/sut-proposal.h"

#include "core/model/sut-keys.h"

#include <string.h>

/* Each further number doubles the rules to try, and no real key has more. */
#define MAX_NUMBERS 4
#define MAX_WRAPPER_DEPTH 4

/* A key, escaped as a pattern, and the parts of it that could become captures. */
typedef struct
{
  char *text;
  SutCapture numbers[MAX_NUMBERS];
  guint n_numbers;
  const char *leaf; /* nullable: its last part, if that names one parameter among its siblings */
} Shape;

/* The search for the rule that links the most keys. */
typedef struct
{
  SutState *state;
  SutMapping *before;
  guint source, target;
  SutProposal *best;
} Search;

static SutProposal *
proposal_new (void)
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

/* Adds the step of @words and moves @state on by it, unless it does not apply. */
static gboolean
add_step (SutProposal *self, SutState **state, const char *const *words)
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

static gboolean
holds_another (SutState *state, guint source, guint target)
{
  return sut_links_is_filled (state->links, target)
         && sut_links_get (state->links, target)->tensor
                != sut_checkpoint_get (state->model->checkpoint, source)->tensor;
}

static gboolean
is_newly_filled (SutLinks *before, SutLinks *after, guint target)
{
  return sut_links_is_filled (after, target)
         && !(sut_links_is_filled (before, target)
              && sut_links_get (before, target)->tensor == sut_links_get (after, target)->tensor);
}

static guint
count_newly_filled (SutState *before, SutState *after)
{
  guint count = 0;

  for (guint i = 0; i < get_template_table (before)->entries->len; i++)
    count += is_newly_filled (before->links, after->links, i);
  return count;
}

SutProposal *
sut_propose_pair (SutState *state, guint source, guint target)
{
  SutCheckpoint *sources = state->model->checkpoint;
  SutCheckpoint *targets = get_template_table (state);
  g_autofree char *from = sut_keys_dup_pattern (sources, sut_checkpoint_get (sources, source)->path->key);
  g_autofree char *to = sut_keys_dup_pattern (targets, sut_checkpoint_get (targets, target)->path->key);
  g_autoptr (SutState) after = sut_state_ref (state);
  SutProposal *self = proposal_new ();

  if (holds_another (state, source, target))
    add_step (self, &after, (const char *[]){ "unlink", to, NULL });
  add_step (self, &after, (const char *[]){ "link", from, "--to", to, NULL });
  self->count = count_newly_filled (state, after);
  if (self->count == 0)
    g_ptr_array_set_size (self->steps, 0);
  return self;
}

/* A layer's number is a whole part of the key, or ends one as in `layers_3`. The 1 of `fc1` is a name. */
static void
shape_init (Shape *self, const char *key)
{
  static const char *const parameters[] = { "weight", "bias", "kernel", "scale", NULL };

  *self = (Shape){ .text = sut_pattern_escape_node (key) };
  for (const char *p = self->text; *p; p++)
    {
      gsize digits = strspn (p, "0123456789");

      if (p > self->text && sut_is_separator (p[-1]) && g_strv_contains (parameters, p))
        self->leaf = p;
      if (digits > 0 && self->n_numbers < MAX_NUMBERS && (p == self->text || strchr ("./_-", p[-1]))
          && strchr ("./", p[digits]))
        self->numbers[self->n_numbers++] = (SutCapture){ p, digits };
    }
}

static void
shape_clear (Shape *self)
{
  g_free (self->text);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Shape, shape_clear)

/* @chosen has a bit for each number that becomes a capture. @numbers gets their values.
 * Returns: (transfer full) */
static char *
shape_dup_pattern (const Shape *self, guint chosen, gboolean with_siblings, GString *numbers)
{
  static const char *const captures[MAX_NUMBERS] = { "{n}", "{m}", "{i}", "{j}" };
  GString *pattern = g_string_new (NULL);
  const char *copied = self->text;
  guint used = 0;

  for (guint i = 0; i < self->n_numbers; i++)
    if (chosen >> i & 1)
      {
        const SutCapture *number = &self->numbers[i];

        g_string_append (g_string_append_len (pattern, copied, number->start - copied), captures[used++]);
        g_string_append_c (g_string_append_len (numbers, number->start, (gssize) number->length), ' ');
        copied = number->start + number->length;
      }
  if (with_siblings)
    g_string_append (g_string_append_len (pattern, copied, self->leaf - copied), "{p}");
  else
    g_string_append (pattern, copied);
  return g_string_free (pattern, FALSE);
}

/* A rule is too wide if it frees a key, meets a wrong shape, or uses a tensor twice where the dropped key
 * does not. */
static gboolean
is_safe (const Search *search, SutLinks *after)
{
  SutLinks *before = search->state->links;
  gboolean may_share = search->before->sources[search->source].status >= SUT_KEY_TIED;

  for (guint i = 0; i < get_template_table (search->state)->entries->len; i++)
    {
      const SutLink *link = sut_links_get (after, i);

      if (link == sut_links_get (before, i))
        continue;
      if (!sut_links_is_filled (after, i))
        return FALSE;
      if (is_newly_filled (before, after, i) && !may_share
          && search->before->sources[link->sources[0]].status == SUT_KEY_LINKED)
        return FALSE;
    }
  return TRUE;
}

static void
try_rule (Search *search, const char *from, const char *to)
{
  g_autoptr (SutProposal) proposal = proposal_new ();
  g_autoptr (SutState) after = sut_state_ref (search->state);

  if (holds_another (search->state, search->source, search->target)
      && !add_step (proposal, &after, (const char *[]){ "unlink", to, NULL }))
    return;
  if (!add_step (proposal, &after, (const char *[]){ "link", from, "--to", to, NULL })
      || !sut_links_is_filled (after->links, search->target)
      || holds_another (after, search->source, search->target) || !is_safe (search, after->links))
    return;
  proposal->count = count_newly_filled (search->state, after);
  if (proposal->count <= search->best->count)
    return;
  sut_proposal_free (search->best);
  search->best = g_steal_pointer (&proposal);
}

/* In layer 0 several numbers are alike, so every way to pair them is tried. The outer ones come first, and
 * win a draw. */
static void
try_pairings (Search *search, const Shape *source, const Shape *target, gboolean with_siblings)
{
  for (guint in_source = 0; in_source < 1U << source->n_numbers; in_source++)
    for (guint in_target = 0; in_target < 1U << target->n_numbers; in_target++)
      {
        g_autoptr (GString) source_numbers = g_string_new (NULL);
        g_autoptr (GString) target_numbers = g_string_new (NULL);
        g_autofree char *from = shape_dup_pattern (source, in_source, with_siblings, source_numbers);
        g_autofree char *to = shape_dup_pattern (target, in_target, with_siblings, target_numbers);

        if (g_string_equal (source_numbers, target_numbers))
          try_rule (search, from, to);
      }
}

SutProposal *
sut_propose_rule (SutState *state, guint source, guint target)
{
  g_autoptr (SutMapping) before = sut_mapping_new (state->links);
  Search search = { state, before, source, target, sut_propose_pair (state, source, target) };
  g_auto (Shape) from;
  g_auto (Shape) to;

  shape_init (&from, sut_checkpoint_get (state->model->checkpoint, source)->path->key);
  shape_init (&to, sut_checkpoint_get (get_template_table (state), target)->path->key);
  try_pairings (&search, &from, &to, FALSE);
  if (from.leaf && to.leaf && g_str_equal (from.leaf, to.leaf))
    try_pairings (&search, &from, &to, TRUE);
  return search.best;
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
  add_step (self, state,
            (const char *[]){ "link", in_source ? wrapped : "{key*}", "--to", in_source ? "{key*}" : wrapped,
                              NULL });
}

SutProposal *
sut_propose_same_names (SutState *state)
{
  g_autoptr (SutState) after = sut_state_ref (state);
  SutProposal *self = proposal_new ();

  add_step (self, &after, (const char *[]){ "link", "--same", NULL });
  if (count_newly_filled (state, after) == 0)
    {
      g_ptr_array_set_size (self->steps, 0);
      sut_state_unref (after);
      after = sut_state_ref (state);
    }
  add_wrapper_rule (self, &after);
  self->count = count_newly_filled (state, after);
  return self;
}

SutProposal *
sut_propose_unlink (SutState *state, const GArray *targets)
{
  SutCheckpoint *table = get_template_table (state);
  g_autoptr (SutState) after = sut_state_ref (state);
  SutProposal *self = proposal_new ();

  for (guint i = 0; i < targets->len; i++)
    {
      guint target = g_array_index (targets, guint, i);
      g_autofree char *pattern = sut_keys_dup_pattern (table, sut_checkpoint_get (table, target)->path->key);

      if (sut_links_get (after->links, target))
        self->count += add_step (self, &after, (const char *[]){ "unlink", pattern, NULL });
    }
  return self;
}
