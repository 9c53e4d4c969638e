#include "core/analysis/match/sut-convolutions.h"

#include <string.h>

/* Twice the channels are rather two poolings side by side. */
#define MIN_PIXELS 3

static gint64
count_outputs (const SutRole *role)
{
  const SutSizes *shape = sut_role_get_weight (role);

  return shape->size[role->inputs_first ? shape->rank - 1 : 0];
}

gboolean
sut_convolution_is_flattened_into (const SutRoles *side, const SutRole *role)
{
  const SutSizes *shape = sut_role_get_weight (role);
  gint64 inputs = shape->size[!role->inputs_first];
  gboolean is_multiple = FALSE;

  if (shape->rank != 2 || !sut_role_is_linear_map (role) || role->modules->len > 1
      || role->meaning & (SUT_ATTENTION | SUT_EMBEDDING | SUT_POSITION | SUT_TOKEN))
    return FALSE;
  for (guint i = 0; i < side->roles->len; i++)
    {
      const SutRole *other = side->roles->pdata[i];
      int rank = sut_role_get_weight (other)->rank;
      gint64 outputs = rank == 1 || sut_role_is_linear_map (other) ? count_outputs (other) : 0;

      if (outputs == 0
          || (g_str_equal (other->name, role->name) && sut_sizes_equal (sut_role_get_weight (other), shape)))
        continue;
      /* A norm of that width counts too: after a concatenation, no one weight makes all channels. */
      if (outputs == inputs)
        return FALSE;
      is_multiple |= rank > 2 && !(other->meaning & (SUT_ATTENTION | SUT_EXPERT)) && inputs % outputs == 0
                     && inputs / outputs >= MIN_PIXELS;
    }
  return is_multiple;
}

static gboolean
is_called_transposed (const SutRole *role)
{
  g_autofree char *name = g_ascii_strdown (role->name, -1);

  return strstr (name, "deconv") || strstr (name, "transpose") || strstr (name, "convt")
         || strstr (name, "upconv");
}

gboolean
sut_convolution_is_transposed (const SutRole *weight, const SutRole *kernel)
{
  const SutSizes *from = sut_role_get_weight (weight), *to = sut_role_get_weight (kernel);
  int n_spatial = from->rank - 2;

  if (n_spatial < 1 || from->rank != to->rank
      || memcmp (from->size + 2, to->size, (gsize) n_spatial * sizeof (gint64)) != 0
      || sut_sizes_count (from) == from->size[0] * from->size[1])
    return FALSE;
  if (is_called_transposed (weight) || is_called_transposed (kernel))
    return TRUE;
  /* PyTorch keeps its inputs first. A depthwise kernel of TensorFlow's has the same order, with an axis of 1.
   */
  return from->size[0] != from->size[1] && from->size[0] == to->size[n_spatial]
         && (from->size[1] > 1
             || (sut_role_has (weight, SUT_PARAMETER_BIAS)
                 && sut_sizes_count (&weight->shapes[SUT_PARAMETER_BIAS]) == 1));
}
