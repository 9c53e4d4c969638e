/* Matching by names goes in rounds. Each solves an assignment among the open roles of every size, keeps the
 * pairs that are sure, and learns from them. When none is sure any more, the rest are kept as unsure. */
#include "config.h"

#include "core/analysis/match/sut-assignment.h"
#include "core/analysis/match/sut-matcher-private.h"
#include "core/analysis/match/sut-pairing.h"
#include "core/analysis/match/sut-singles.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define MAX_ROUNDS 12
/* Pairs of roles of one size. Names that fold so badly tell nothing anyway. */
#define MAX_PAIRS (1 << 20)
/* Modules are paired one by one only in models of up to so many, with so many keys open, and up to so many
 * pairs of one size. */
#define MAX_MODULES 20000
#define MAX_SINGLE_KEYS 5000
#define MAX_SINGLE_PAIRS (1 << 16)
#define SURE_MARGIN 0.6F

static void
pair_clear (gpointer data)
{
  g_array_unref (((SutPair *) data)->links);
}

static void
pairing_clear (SutPairing *self)
{
  g_array_unref (self->kept);
  sut_lessons_free (self->lessons);
  g_clear_pointer (&self->neighbours, sut_neighbours_free);
  sut_roles_free (self->sources);
  sut_roles_free (self->targets);
  g_clear_pointer (&self->spare_sources, sut_roles_free);
  g_clear_pointer (&self->spare_targets, sut_roles_free);
  sut_key_list_clear (&self->source_keys);
  sut_key_list_clear (&self->target_keys);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SutPairing, pairing_clear)

static void
take_linked (SutPairing *self, const SutMapping *mapping)
{
  for (guint i = 0; i < self->target_keys.table->entries->len; i++)
    {
      self->targets->taken[i] = mapping->targets[i].status >= SUT_KEY_TIED;
      if (mapping->targets[i].status == SUT_KEY_LINKED)
        sut_pairing_learn (self, self->sources->module_of[sut_links_get (self->links, i)->sources[0]]->role,
                           self->targets->module_of[i]->role);
    }
  for (guint i = 0; i < self->source_keys.table->entries->len; i++)
    self->sources->taken[i] =
        mapping->sources[i].status == SUT_KEY_LINKED || mapping->sources[i].status == SUT_KEY_VALUE;
}

/* One name with two sizes is a mismatch to report, not a reason to look for other partners. */
static void
take_mismatched (SutPairing *self)
{
  for (guint i = 0; i < self->source_keys.table->entries->len; i++)
    {
      SutTensor *tensor = sut_roles_get_tensor (self->sources, i);
      guint target;

      if (tensor && !self->sources->taken[i] && sut_pairing_find_namesake (self, i, &target)
          && !self->targets->taken[target]
          && tensor->count != sut_roles_get_tensor (self->targets, target)->count)
        self->sources->taken[i] = self->targets->taken[target] = TRUE;
    }
}

static gboolean
takes_singles (SutStage stage)
{
  return stage == SUT_STAGE_SURE_SINGLES || stage == SUT_STAGE_SINGLE_MATRICES
         || stage == SUT_STAGE_NEIGHBOURS || stage == SUT_STAGE_SINGLES;
}

/* Roles can pair only within a class: by their first open parameter and its size, and perhaps their name. */
static SutGroups *
classify (SutRoles *side, SutStage stage)
{
  SutGroups *classes = sut_groups_new ();
  gboolean by_name = stage == SUT_STAGE_NAMESAKES;
  gboolean only_matrices =
      stage == SUT_STAGE_SURE_MATRICES || stage == SUT_STAGE_MATRICES || stage == SUT_STAGE_SINGLE_MATRICES;

  sut_roles_refresh (side);
  for (guint i = 0; i < side->roles->len; i++)
    {
      SutRole *role = side->roles->pdata[i];
      SutParameter first;

      if (role->open->len == 0 || (by_name && role->n_members > 1)
          || (only_matrices && !sut_role_is_matrix (role)))
        continue;
      first = sut_role_get_first_open (role);
      sut_groups_add (classes,
                      g_strdup_printf ("%d %" G_GINT64_FORMAT " %s", first,
                                       sut_role_count_elements (role, first), by_name ? role->name : ""),
                      role);
    }
  return classes;
}

/* Whether all of @sources that are token tables hold one tensor, so that it is the same which fills which. */
static gboolean
has_one_token_table (SutPairing *self, const GPtrArray *sources)
{
  const SutTensor *table = NULL;

  for (guint i = 0; i < sources->len; i++)
    {
      const SutRole *role = sources->pdata[i];
      const SutTensor *tensor = sut_roles_get_tensor (self->sources, sut_role_get_open_key (role));

      if (role->meaning & SUT_TOKEN && table && tensor != table)
        return FALSE;
      table = role->meaning & SUT_TOKEN ? tensor : table;
    }
  return TRUE;
}

static guint
count_open (const GPtrArray *roles)
{
  guint count = 0;

  for (guint i = 0; i < roles->len; i++)
    count += ((const SutRole *) roles->pdata[i])->open->len;
  return count;
}

static void
assign (SutPairing *self, const GPtrArray *sources, const GPtrArray *targets, GArray *pairs)
{
  g_autoptr (SutAssignment) assignment = sut_assignment_new (sources->len, targets->len);

  for (guint i = 0; i < sources->len; i++)
    for (guint j = 0; j < targets->len; j++)
      assignment->gains[(gsize) i * targets->len + j] =
          sut_pairing_judge (self, sources->pdata[i], targets->pdata[j]).gain;
  sut_assignment_solve (assignment);
  for (guint i = 0; i < sources->len; i++)
    if (assignment->column_of[i] >= 0)
      {
        SutPair pair = sut_pairing_judge (self, sources->pdata[i], targets->pdata[assignment->column_of[i]]);

        if (pair.sure && sut_assignment_get_margin (assignment, i) < SURE_MARGIN
            && !(pair.source->meaning & pair.target->meaning & SUT_TOKEN
                 && has_one_token_table (self, sources)))
          sut_pair_doubt (&pair, _ ("Another key would fit about as well."));
        g_array_append_val (pairs, pair);
      }
}

static int
compare_gains (gconstpointer a, gconstpointer b)
{
  float first = ((const SutPair *) a)->gain, second = ((const SutPair *) b)->gain;

  return (first < second) - (first > second);
}

/* Returns: whether this stage keeps @pair. What is left over only thanks to a guess is a guess too. */
static gboolean
admit (SutPairing *self, SutPair *pair)
{
  if (self->stage <= SUT_STAGE_SURE_SINGLES)
    return pair->sure;
  if (self->stage == SUT_STAGE_COARSE)
    pair->reason = _ ("The shapes fit, and the keys are paired in the order of their numbers.");
  else if (pair->sure)
    pair->reason = _ ("It depends on links that are unsure.");
  pair->sure = FALSE;
  return pair->same_layers || self->stage >= SUT_STAGE_REST;
}

/* Where the sides have different numbers of them, order says nothing, and only neighbours can pair singles.
 */
static void
assign_singles (SutPairing *self, const GPtrArray *source_roles, const GPtrArray *target_roles,
                GPtrArray *owner, GArray *pairs)
{
  g_autoptr (GPtrArray) sources = sut_singles_list (self->sources, source_roles, owner);
  g_autoptr (GPtrArray) targets = sut_singles_list (self->targets, target_roles, owner);
  guint first = pairs->len;

  assign (self, sources, targets, pairs);
  for (guint i = first;
       i < pairs->len && (sources->len != targets->len || self->stage == SUT_STAGE_NEIGHBOURS); i++)
    {
      SutPair *pair = &g_array_index (pairs, SutPair, i);
      SutNearness near = sut_neighbours_compare (self->neighbours, sut_role_get_open_key (pair->source),
                                                 sut_role_get_open_key (pair->target));

      pair->same_layers = near.overlap > 0.5F || near.owners > 0;
    }
}

/* Returns: whether it linked any key. */
static gboolean
run_round (SutPairing *self)
{
  g_autoptr (SutGroups) source_classes = classify (self->sources, self->stage);
  g_autoptr (SutGroups) target_classes = classify (self->targets, self->stage);
  g_autoptr (GArray) pairs = g_array_new (FALSE, FALSE, sizeof (SutPair));
  g_autoptr (GPtrArray) singles = g_ptr_array_new_with_free_func (sut_single_free);
  gboolean any = FALSE;

  for (guint i = 0; i < source_classes->list->len; i++)
    {
      const SutGroup *class = sut_groups_get (source_classes, i);
      const GPtrArray *sources = class->items, *targets = sut_groups_find (target_classes, class->name);

      if (!targets)
        continue;
      if (takes_singles (self->stage))
        {
          if ((guint64) count_open (sources) * count_open (targets) <= MAX_SINGLE_PAIRS)
            assign_singles (self, sources, targets, singles, pairs);
        }
      else if ((guint64) sources->len * targets->len <= MAX_PAIRS
               && (self->stage != SUT_STAGE_COARSE || count_open (sources) == count_open (targets)))
        assign (self, sources, targets, pairs);
    }
  /* A bundle and its members may both have found partners. The better pair takes the keys. */
  g_array_sort (pairs, compare_gains);
  for (guint i = 0; i < pairs->len; i++)
    if (admit (self, &g_array_index (pairs, SutPair, i)))
      any |= sut_pairing_keep (self, &g_array_index (pairs, SutPair, i));
  return any;
}

/* Returns: FALSE if the models are too large to pair their modules one by one. */
static gboolean
meet_neighbours (SutPairing *self)
{
  if (self->neighbours || MAX (self->sources->modules->len, self->targets->modules->len) > MAX_MODULES)
    return self->neighbours != NULL;
  self->neighbours = sut_neighbours_new (self->sources, self->targets);
  sut_pairing_reset_neighbours (self);
  for (guint i = 0; i < self->kept->len; i++)
    sut_pairing_learn_neighbours (self, &g_array_index (self->kept, SutPair, i));
  return TRUE;
}

static void
exchange_roles (SutRoles **current, SutRoles **other)
{
  SutRoles *next = *other ? *other : sut_roles_new ((*current)->keys, TRUE);

  memcpy (next->taken, (*current)->taken, next->keys->keys->len);
  *other = *current;
  *current = next;
}

static void
exchange_foldings (SutPairing *self)
{
  exchange_roles (&self->sources, &self->spare_sources);
  exchange_roles (&self->targets, &self->spare_targets);
}

static guint
count_open_keys (const SutRoles *side)
{
  guint count = 0;

  for (guint i = 0; i < side->keys->keys->len; i++)
    count += side->module_of[i] && !side->taken[i];
  return count;
}

static gboolean
run_stages (SutPairing *self, SutJob *job, GError **error)
{
  for (; self->stage <= SUT_STAGE_LEFTOVERS; self->stage++)
    {
      guint open = MIN (count_open_keys (self->sources), count_open_keys (self->targets));
      gboolean progress;

      if (open == 0)
        break;
      progress = (self->stage >= SUT_STAGE_SURE && meet_neighbours (self) && open <= MAX_SINGLE_KEYS)
                 || !takes_singles (self->stage);

      if (self->stage == SUT_STAGE_COARSE)
        exchange_foldings (self);
      for (int round = 0; round < MAX_ROUNDS && progress; round++)
        {
          if (!sut_job_check (job, error))
            return FALSE;
          progress = run_round (self);
        }
      if (self->stage == SUT_STAGE_COARSE)
        exchange_foldings (self);
    }
  return TRUE;
}

gboolean
sut_match_by_names (SutModel *model, SutMapping *mapping, GPtrArray *suggestions, SutJob *job, GError **error)
{
  g_auto (SutPairing) self = { mapping->links, .lessons = sut_lessons_new () };

  sut_key_lists_init (&self.source_keys, &self.target_keys, mapping);
  self.sources = sut_roles_new (&self.source_keys, FALSE);
  self.targets = sut_roles_new (&self.target_keys, FALSE);
  self.kept = g_array_new (FALSE, FALSE, sizeof (SutPair));
  g_array_set_clear_func (self.kept, pair_clear);
  sut_conventions_init (&self.conventions, model, self.sources, sut_links_get_template (mapping->links),
                        self.targets);
  take_linked (&self, mapping);
  take_mismatched (&self);
  if (!run_stages (&self, job, error))
    return FALSE;
  sut_pairing_doubt (&self);
  sut_pairing_suggest (&self, suggestions);
  sut_match_stacks (&self.source_keys, &self.target_keys, suggestions);
  sut_match_shared (mapping, self.sources, self.targets, suggestions);
  return TRUE;
}
