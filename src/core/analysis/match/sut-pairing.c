#include "config.h"

#include "core/analysis/match/sut-pairing.h"

#include <glib/gi18n-lib.h>
#include <math.h>

/* What a fitting shape alone is worth. */
#define SHAPE_GAIN 2
/* For singles: what the same block is worth, the same owner, and the same turn in the network. */
#define BLOCK_GAIN 6
#define OWNER_GAIN 4
#define ORDER_GAIN 1.5F
#define SAME_BLOCK 0.75F

const SutModule *
sut_pair_get_first_module (const SutPair *self, gboolean of_source)
{
  const SutPairLink *link = &g_array_index (self->links, SutPairLink, 0);

  return of_source ? sut_role_get_module (self->source, link->source)
                   : sut_role_get_module (self->target, link->target);
}

guint
sut_pair_get_first_key (const SutPair *self, gboolean of_source)
{
  return sut_pair_get_first_module (self, of_source)
      ->keys[g_array_index (self->links, SutPairLink, 0).parameter];
}

void
sut_pair_doubt (SutPair *self, const char *reason)
{
  if (self->sure)
    self->reason = reason;
  self->sure = FALSE;
}

void
sut_pairing_learn (SutPairing *self, const SutRole *source, const SutRole *target)
{
  sut_lessons_learn (self->lessons, source, target);
  sut_conventions_learn (&self->conventions, source, target);
}

gboolean
sut_pairing_find_namesake (SutPairing *self, guint source, guint *target)
{
  return source < self->source_keys.table->entries->len
         && sut_key_index_find (sut_links_get_template_index (self->links),
                                sut_checkpoint_get (self->source_keys.table, source)->path->key, target);
}

/* Only a copy can be made of a tensor without values, or of one whose shape a layout cannot hold. */
static gboolean
can_move (SutTensor *tensor)
{
  return !sut_tensor_is_opaque (tensor) && tensor->rank <= SUT_LAYOUT_MAX_RANK;
}

static gboolean
fits (SutPairing *self, const SutPair *pair, SutParameter parameter, SutFit *fit)
{
  SutTensor *from =
      sut_roles_get_tensor (self->sources, sut_role_get_module (pair->source, 0)->keys[parameter]);
  SutTensor *to =
      sut_roles_get_tensor (self->targets, sut_role_get_module (pair->target, 0)->keys[parameter]);

  if (!sut_fit_find (pair->source, pair->target, parameter, fit))
    return FALSE;
  return (can_move (from) && to->rank <= SUT_LAYOUT_MAX_RANK)
         || (sut_tensor_same_shape (from, to) && fit->layout.n_moves == 0 && fit->axis < 0);
}

static gboolean
can_bundle (const SutRole *bundle, const SutRole *fused)
{
  SutMeaning parts = SUT_QKV | SUT_GATE | SUT_UP;

  if (bundle->n_members == 1 || fused->n_members > 1)
    return bundle->n_members == 1;
  if (bundle->n_members == SUT_MAX_MEMBERS)
    return !(fused->said & (SUT_OUT | SUT_DOWN));
  return fused->meaning & SUT_FUSED && (bundle->meaning & parts) == (fused->meaning & parts)
         && !(bundle->members[0]->meaning & SUT_UP) == !(fused->meaning & SUT_GATE_LAST);
}

/* A lone module may be the first of its name on one side and not on the other; then its number tells. */
static gboolean
has_same_layers (const SutRole *source, const SutRole *target)
{
  if (source->open->len != target->open->len)
    return FALSE;
  if (source->open_hash == target->open_hash)
    return TRUE;
  return source->modules->len == 1 && target->modules->len == 1
         && sut_numbers_compare (&sut_role_get_open (source, 0)->layers,
                                 &sut_role_get_open (target, 0)->layers)
                == 0;
}

static void
set_verdict (SutPair *pair, const SutLikeness *likeness)
{
  const char *doubt = sut_likeness_find_doubt (pair->source, pair->target);

  if (doubt)
    pair->reason = doubt;
  else if (!pair->same_layers && !likeness->namesakes)
    pair->reason = _ ("The two sides do not have the same layers.");
  else if (likeness->lopsided && !likeness->namesakes)
    pair->reason = _ ("The shapes fit, but the names disagree.");
  else if (!likeness->named && !likeness->same_stack)
    pair->reason = _ ("Only the shapes speak for it.");
  else
    {
      pair->sure = TRUE;
      if (likeness->namesakes)
        pair->reason = _ ("The names agree.");
      else if (likeness->named)
        pair->reason = _ ("The names mean the same, and the shapes fit.");
      else
        pair->reason = _ ("Nothing else in these layers has this shape.");
    }
}

/* Returns: 0 if the shapes do not fit. */
static float
weigh_shapes (SutPairing *self, const SutPair *pair, float gain)
{
  SutParameter first = sut_role_get_first_open (pair->source);
  guint parameters = pair->source->open_parameters & pair->target->open_parameters;
  SutFit fit;

  if (!fits (self, pair, first, &fit))
    return 0;
  gain -= first == SUT_PARAMETER_WEIGHT && sut_fit_is_odd (&fit, pair->source, pair->target) ? 1.5F : 0;
  gain -= pair->source->shapes[first].rank != pair->target->shapes[first].rank ? 0.4F : 0;
  gain -= sut_fit_regroups (&fit, pair->source, pair->target, first) ? 3 : 0;
  for (int other = (int) first + 1; other < SUT_N_PARAMETERS; other++)
    if (parameters & 1U << other && !fits (self, pair, other, &fit))
      gain -= 3;
  return MAX (gain, 0);
}

/* Names cannot tell one layer from the next, so a single is sure only by its neighbours. */
static void
judge_singles (SutPairing *self, SutPair *pair, SutLikeness *likeness)
{
  SutNearness near = sut_neighbours_compare (self->neighbours, sut_role_get_open_key (pair->source),
                                             sut_role_get_open_key (pair->target));
  float distance = fabsf (pair->source->rank - pair->target->rank);
  float gain = SHAPE_GAIN + likeness->score + BLOCK_GAIN * near.overlap + OWNER_GAIN * (float) near.owners;

  if (likeness->at_odds && (near.overlap < SAME_BLOCK || self->stage == SUT_STAGE_SURE_SINGLES))
    return;
  /* With the square, two pairs that cross always cost more than two that do not. */
  pair->gain = weigh_shapes (self, pair, gain + ORDER_GAIN * (2 - distance - distance * distance));
  pair->same_layers = TRUE;
  likeness->namesakes = FALSE;
  set_verdict (pair, likeness);
  if (sut_likeness_find_doubt (pair->source, pair->target))
    return;
  if (near.owners > 0 && sut_role_has (pair->source, SUT_PARAMETER_MEAN))
    {
      pair->sure = TRUE;
      pair->reason = _ ("It is the norm of a matrix that is linked.");
    }
  else if (near.owners < 0 || near.overlap < SAME_BLOCK)
    sut_pair_doubt (pair, _ ("The shapes fit, and the keys are paired in the order of their numbers."));
}

/* The first open modules speak for their roles. */
static float
weigh_owners (SutPairing *self, const SutPair *pair)
{
  if (!self->neighbours)
    return 0;
  return OWNER_GAIN
         * (float) sut_neighbours_compare (self->neighbours, sut_role_get_open_key (pair->source),
                                           sut_role_get_open_key (pair->target))
               .owners;
}

/* Equally many layers under other numbers, as when one side counts from 1. */
static gboolean
is_renumbered (const SutRole *source, const SutRole *target)
{
  return source->modules->len > 1 && source->modules->len == target->modules->len
         && !sut_role_has_layers_of (source, target);
}

SutPair
sut_pairing_judge (SutPairing *self, SutRole *source, SutRole *target)
{
  SutPair pair = { source, target };
  gboolean coarse = self->stage == SUT_STAGE_COARSE, same_count = source->open->len == target->open->len;
  gboolean may_differ = source->stack_length > 0 && target->stack_length > 0 && !coarse;
  SutLikeness likeness;

  if ((!same_count && !may_differ) || !can_bundle (source, target) || !can_bundle (target, source))
    return pair;
  likeness = sut_lessons_compare (self->lessons, source, target);
  if (likeness.clashes
      || (likeness.at_odds && !source->whole && (self->stage < SUT_STAGE_LEFTOVERS || !same_count)))
    return pair;
  if (source->whole)
    {
      judge_singles (self, &pair, &likeness);
      return pair;
    }
  pair.same_layers = coarse ? same_count : has_same_layers (source, target);
  pair.gain =
      weigh_shapes (self, &pair,
                    SHAPE_GAIN + likeness.score + (likeness.namesakes ? 0 : weigh_owners (self, &pair))
                        - (pair.same_layers ? 0 : 1) - (same_count ? 0 : 1.5F));
  likeness.namesakes &= pair.same_layers || likeness.same_numbering;
  pair.by_numbers =
      !coarse && (g_str_equal (source->name, target->name) || (likeness.namesakes && !pair.same_layers));
  set_verdict (&pair, &likeness);
  if (pair.by_numbers && is_renumbered (source, target))
    {
      pair.by_numbers = FALSE;
      sut_pair_doubt (&pair, _ ("The two sides do not have the same layers."));
    }
  return pair;
}

static void
take_modules (SutPairing *self, SutPair *pair, guint source, guint target, guint parameters)
{
  for (int parameter = 0; parameter < SUT_N_PARAMETERS; parameter++)
    {
      SutPairLink link = { source, target, parameter };

      if (!(parameters & 1U << parameter)
          || !sut_roles_is_open (self->sources, pair->source, source, parameter)
          || !sut_roles_is_open (self->targets, pair->target, target, parameter))
        continue;
      for (guint i = 0; i < pair->source->n_members; i++)
        self->sources->taken[sut_role_get_module (pair->source->members[i], source)->keys[parameter]] = TRUE;
      for (guint i = 0; i < pair->target->n_members; i++)
        self->targets->taken[sut_role_get_module (pair->target->members[i], target)->keys[parameter]] = TRUE;
      g_array_append_val (pair->links, link);
    }
}

/* Returns: negative if the source's module @i has no partner, positive if the target's module @j has none. */
static int
compare_layers (const SutPair *pair, guint i, guint j)
{
  const SutModule *source = sut_role_get_open (pair->source, i),
                  *target = sut_role_get_open (pair->target, j);

  if (pair->by_numbers)
    return sut_numbers_compare (&source->layers, &target->layers);
  return pair->source->open->len == pair->target->open->len ? 0
                                                            : (int) source->ordinal - (int) target->ordinal;
}

void
sut_pairing_reset_neighbours (SutPairing *self)
{
  sut_neighbours_forget (self->neighbours);
  for (guint i = 0; i < self->target_keys.table->entries->len; i++)
    if (sut_links_is_filled (self->links, i))
      sut_neighbours_learn (self->neighbours, sut_links_get (self->links, i)->sources[0], i);
}

void
sut_pairing_learn_neighbours (SutPairing *self, const SutPair *pair)
{
  for (guint i = 0; i < pair->links->len; i++)
    {
      const SutPairLink *link = &g_array_index (pair->links, SutPairLink, i);

      sut_neighbours_learn (self->neighbours,
                            sut_role_get_module (pair->source, link->source)->keys[link->parameter],
                            sut_role_get_module (pair->target, link->target)->keys[link->parameter]);
    }
}

gboolean
sut_pairing_keep (SutPairing *self, SutPair *pair)
{
  guint parameters = pair->source->open_parameters & pair->target->open_parameters;
  SutFit fit;

  for (int parameter = 0; parameter < SUT_N_PARAMETERS; parameter++)
    if (parameters & 1U << parameter && !fits (self, pair, parameter, &fit))
      parameters &= ~(1U << parameter);
  pair->links = g_array_new (FALSE, FALSE, sizeof (SutPairLink));
  for (guint i = 0, j = 0; i < pair->source->open->len && j < pair->target->open->len;)
    {
      int order = compare_layers (pair, i, j);

      if (order == 0)
        take_modules (self, pair, g_array_index (pair->source->open, guint, i),
                      g_array_index (pair->target->open, guint, j), parameters);
      i += order <= 0;
      j += order >= 0;
    }
  if (pair->links->len == 0)
    {
      g_array_unref (pair->links);
      return FALSE;
    }
  if (self->neighbours)
    sut_pairing_learn_neighbours (self, pair);
  if (pair->source->whole)
    {
      pair->source = pair->source->whole;
      pair->target = pair->target->whole;
    }
  g_array_append_val (self->kept, *pair);
  if (pair->sure)
    sut_pairing_learn (self, pair->source, pair->target);
  return TRUE;
}
