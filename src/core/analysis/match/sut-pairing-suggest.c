/* Operations are settled last, when all the oblong matrices have shown their layout. */
#include "config.h"

#include "core/analysis/match/sut-matcher.h"
#include "core/analysis/match/sut-pairing.h"

#include <glib/gi18n-lib.h>
#include <string.h>

/* The order of more equal modules than this is not checked. */
#define MAX_RIVALS 256

static void
add_keys (GArray *keys, const SutRole *role, guint index, SutParameter parameter)
{
  for (guint i = 0; i < role->n_members; i++)
    g_array_append_val (keys, sut_role_get_module (role->members[i], index)->keys[parameter]);
}

/* What `conform` would call a mismatch, or `link` would refuse, is never sure. */
static const char *
find_obstacle (SutPairing *self, const SutSuggestion *suggestion)
{
  guint first = g_array_index (suggestion->sources, guint, 0), namesake;
  SutTensor *tensor = sut_roles_get_tensor (self->sources, first);

  if (sut_pairing_find_namesake (self, first, &namesake)
      && namesake == g_array_index (suggestion->targets, guint, 0) && suggestion->axis == SUT_NO_AXIS
      && !sut_tensor_same_shape (tensor, sut_roles_get_tensor (self->targets, namesake)))
    return _ ("The name is the same but the shape is not; this operation would make it fit.");
  for (guint i = 0; i < suggestion->sources->len; i++)
    {
      SutTensor *part = sut_roles_get_tensor (self->sources, g_array_index (suggestion->sources, guint, i));

      if (sut_tensor_is_opaque (part) && (suggestion->operations[0] || suggestion->axis != SUT_NO_AXIS))
        return _ ("Its values must move, but they are of a type that Suture cannot read.");
      if (part->dtype != tensor->dtype)
        return _ ("The parts must be cast to one dtype before they can be joined.");
    }
  return NULL;
}

static void
suggest_pair (SutPairing *self, const SutPair *pair, SutParameter parameter, GPtrArray *suggestions)
{
  const char *doubt = NULL;
  gboolean settled = FALSE;
  SutFit fit;

  for (guint i = 0; i < pair->links->len; i++)
    {
      const SutPairLink *link = &g_array_index (pair->links, SutPairLink, i);
      SutSuggestion *suggestion;
      const char *obstacle;

      if (link->parameter != parameter)
        continue;
      if (!settled)
        doubt = sut_conventions_settle (&self->conventions, pair->source, pair->target, parameter, &fit);
      settled = TRUE;
      suggestion = sut_suggestion_new ();
      add_keys (suggestion->sources, pair->source, link->source, parameter);
      add_keys (suggestion->targets, pair->target, link->target, parameter);
      g_strfreev (suggestion->operations);
      suggestion->operations = sut_layout_dup_words (&fit.layout);
      suggestion->axis = fit.axis;
      suggestion->groups = fit.groups;
      obstacle = doubt ? doubt : find_obstacle (self, suggestion);
      suggestion->sure = pair->sure && !obstacle;
      suggestion->reason = pair->sure && obstacle ? obstacle : pair->reason;
      g_ptr_array_add (suggestions, suggestion);
    }
}

/* A module that only one layer has was paired without knowing which layer is which. */
static void
doubt_stray (SutPairing *self, SutPair *pair)
{
  const SutPairLink *link = &g_array_index (pair->links, SutPairLink, 0);

  if (!self->neighbours || !pair->sure || pair->source->stack_length + pair->target->stack_length == 0
      || MIN (pair->source->modules->len, pair->target->modules->len) > 1
      || g_str_equal (pair->source->name, pair->target->name)
      || pair->source->meaning & pair->target->meaning & (SUT_RELATIVE | SUT_PATCH)
      || !sut_neighbours_object (self->neighbours,
                                 sut_role_get_module (pair->source, link->source)->keys[link->parameter],
                                 sut_role_get_module (pair->target, link->target)->keys[link->parameter]))
    return;
  pair->sure = FALSE;
  pair->reason = _ ("The keys beside it are linked to another part of the model.");
}

/* Marks the keys of @pair's source or target, if the other of the two lies outside the layers. */
static void
mark_unnumbered (const SutPair *pair, guint8 *sources, guint8 *targets)
{
  for (guint i = 0; i < pair->links->len; i++)
    {
      const SutPairLink *link = &g_array_index (pair->links, SutPairLink, i);

      sources[sut_role_get_module (pair->source, link->source)->keys[link->parameter]] =
          pair->target->stack_length == 0;
      targets[sut_role_get_module (pair->target, link->target)->keys[link->parameter]] =
          pair->source->stack_length == 0;
    }
}

static gboolean
has_marked_weight (const SutRole *role, const guint8 *marks)
{
  for (guint i = 0; i < role->modules->len && role->parameters & 1U << SUT_PARAMETER_WEIGHT; i++)
    if (marks[sut_role_get_module (role, i)->keys[SUT_PARAMETER_WEIGHT]])
      return TRUE;
  return FALSE;
}

/* Where one side gives a layer a name instead of a number, equal numbers may be different layers. */
static void
doubt_shifted (SutPairing *self)
{
  g_autofree guint8 *sources = g_new0 (guint8, self->source_keys.keys->len + 1);
  g_autofree guint8 *targets = g_new0 (guint8, self->target_keys.keys->len + 1);

  for (guint i = 0; i < self->kept->len; i++)
    mark_unnumbered (&g_array_index (self->kept, SutPair, i), sources, targets);
  for (guint i = 0; i < self->kept->len; i++)
    {
      SutPair *pair = &g_array_index (self->kept, SutPair, i);

      if (pair->sure && pair->by_numbers && pair->source->modules->len != pair->target->modules->len
          && (has_marked_weight (pair->source, sources) || has_marked_weight (pair->target, targets)))
        {
          pair->sure = FALSE;
          pair->reason = _ ("The two sides do not have the same layers.");
        }
    }
}

static const SutModule *
get_first_module (const SutPair *pair, gboolean of_source)
{
  const SutPairLink *link = &g_array_index (pair->links, SutPairLink, 0);

  return of_source ? sut_role_get_module (pair->source, link->source)
                   : sut_role_get_module (pair->target, link->target);
}

/* Returns: negative if @a comes before @b, positive if after, and 0 unless one stack holds them both. */
static int
compare_depths (const SutModule *a, const SutModule *b)
{
  const char *mark = strchr (a->role->name, SUT_LAYER_MARK);

  if (!mark || strncmp (a->role->name, b->role->name, (gsize) (mark - a->role->name) + 1) != 0)
    return 0;
  return sut_numbers_compare (&a->layers, &b->layers);
}

static gboolean
are_crossed (const SutPair *a, const SutPair *b, gboolean by_source)
{
  SutNumbers first = sut_name_read_numbers (get_first_module (a, by_source)->name);
  SutNumbers second = sut_name_read_numbers (get_first_module (b, by_source)->name);
  int own = sut_numbers_compare (&first, &second);
  int partners = compare_depths (get_first_module (a, !by_source), get_first_module (b, !by_source));

  return own != 0 && partners != 0 && (own < 0) != (partners < 0);
}

/* Returns: (transfer full): a name for all the modules that differ from @module only in their numbers. */
static char *
dup_rivalry (const SutModule *module)
{
  SutNumbers numbers;
  g_autofree char *family = sut_name_dup_family (module->name, &numbers);

  return g_strdup_printf ("%s %u", family, sut_sizes_hash (sut_role_get_weight (module->role)));
}

static void
doubt_rivalled (SutPair *pair)
{
  if (pair->sure)
    pair->reason = _ ("Another key would fit about as well.");
  pair->sure = FALSE;
}

/* Where only numbers tell two modules apart and their partners come in the other order, the two may have been
 * exchanged. */
static void
doubt_crossed (SutPairing *self, gboolean by_source)
{
  g_autoptr (GHashTable) rivalries =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);

  for (guint i = 0; i < self->kept->len; i++)
    {
      SutPair *pair = &g_array_index (self->kept, SutPair, i);
      g_autofree char *name = dup_rivalry (get_first_module (pair, by_source));
      GPtrArray *rivals = g_hash_table_lookup (rivalries, name);

      if (!rivals)
        {
          rivals = g_ptr_array_new ();
          g_hash_table_insert (rivalries, g_steal_pointer (&name), rivals);
        }
      if (rivals->len == MAX_RIVALS)
        continue;
      for (guint j = 0; j < rivals->len; j++)
        if (are_crossed (pair, rivals->pdata[j], by_source))
          {
            doubt_rivalled (pair);
            doubt_rivalled (rivals->pdata[j]);
          }
      g_ptr_array_add (rivals, pair);
    }
}

void
sut_pairing_suggest (SutPairing *self, GPtrArray *suggestions)
{
  doubt_shifted (self);
  doubt_crossed (self, TRUE);
  doubt_crossed (self, FALSE);
  for (guint i = 0; i < self->kept->len; i++)
    doubt_stray (self, &g_array_index (self->kept, SutPair, i));
  for (guint i = 0; i < self->kept->len; i++)
    for (int parameter = 0; parameter < SUT_N_PARAMETERS; parameter++)
      suggest_pair (self, &g_array_index (self->kept, SutPair, i), parameter, suggestions);
}
