/* Operations are settled last, when all the oblong matrices have shown their layout. */
#include "config.h"

#include "core/analysis/match/sut-matcher.h"
#include "core/analysis/match/sut-pairing.h"

#include <glib/gi18n-lib.h>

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

void
sut_pairing_suggest (SutPairing *self, GPtrArray *suggestions)
{
  for (guint i = 0; i < self->kept->len; i++)
    for (int parameter = 0; parameter < SUT_N_PARAMETERS; parameter++)
      suggest_pair (self, &g_array_index (self->kept, SutPair, i), parameter, suggestions);
}
