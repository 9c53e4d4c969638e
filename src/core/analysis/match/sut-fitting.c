#include "core/analysis/match/sut-fitting.h"

#include <string.h>

static SutTurn
find_turn (const SutRole *source, const SutRole *target, const SutSizes *from, const SutSizes *to)
{
  gboolean from_kernel = source->style == SUT_STYLE_KERNEL, to_kernel = target->style == SUT_STYLE_KERNEL;
  SutTurn turns[2] = { SUT_TURN_CHANNELS_LAST, SUT_TURN_CHANNELS_FIRST };

  if (from_kernel != to_kernel)
    {
      turns[0] = from_kernel ? SUT_TURN_FROM_KERNEL : SUT_TURN_TO_KERNEL;
      turns[1] = SUT_TURN_DEPTHWISE;
    }
  for (gsize i = 0; i < G_N_ELEMENTS (turns); i++)
    {
      SutLayout layout;

      sut_layout_init (&layout, from);
      if (sut_layout_fit (&layout, to, turns[i]))
        return turns[i];
    }
  return SUT_TURN_NONE;
}

gboolean
sut_roles_hold_experts (const SutRole *source, const SutRole *target)
{
  const SutSizes *from = sut_role_get_weight (source), *to = sut_role_get_weight (target);

  return (source->meaning | target->meaning) & SUT_EXPERT && from->rank == 3 && to->rank == 3
         && from->size[0] == to->size[0];
}

/* Finds the shape that member @index of @source must take, and the axis along which to join or split. */
static gboolean
find_wanted (const SutRole *source, guint index, const SutRole *target, SutParameter parameter,
             SutSizes *wanted, int *axis)
{
  gint64 total = sut_role_count_elements (target, parameter), slice;

  *wanted = target->shapes[parameter];
  *axis = -1;
  if (source->n_members == 1 && target->n_members == 1)
    return TRUE;
  if (wanted->rank == 0 || sut_sizes_count (wanted) == 0
      || total != sut_role_count_elements (source, parameter))
    return FALSE;
  *axis = parameter == SUT_PARAMETER_WEIGHT && target->inputs_first ? MIN (wanted->rank - 1, 1) : 0;
  if (*axis == 1 && wanted->rank > 2 && wanted->size[0] == 1)
    *axis = wanted->rank - 1;
  if (wanted->rank == 2 && !sut_sizes_have (&source->members[index]->shapes[parameter], wanted->size[!*axis])
      && sut_sizes_have (&source->members[index]->shapes[parameter], wanted->size[*axis]))
    *axis = !*axis;
  if (sut_roles_hold_experts (source, target) && wanted->rank > 1)
    *axis = wanted->rank == 3 && target->style == SUT_STYLE_KERNEL ? 2 : 1;
  slice = sut_sizes_count (wanted) / wanted->size[*axis];
  wanted->size[*axis] = sut_sizes_count (&source->members[index]->shapes[parameter]) / slice;
  for (guint i = 1; i < target->n_members; i++)
    {
      SutSizes other = target->members[i]->shapes[parameter];

      other.size[*axis] = wanted->size[*axis];
      if (!sut_sizes_equal (&other, wanted))
        return FALSE;
    }
  return TRUE;
}

static gboolean
fit_shape (const SutRole *source, const SutSizes *from, const SutRole *target, const SutSizes *wanted,
           SutParameter parameter, gboolean prefer_turn, SutFit *fit)
{
  SutTurn turn = SUT_TURN_NONE;
  gboolean fits_plainly;

  fit->groups = 0;
  sut_layout_init (&fit->layout, from);
  fits_plainly = sut_layout_fit (&fit->layout, wanted, SUT_TURN_NONE);
  if (parameter == SUT_PARAMETER_WEIGHT)
    turn = find_turn (source, target, from, wanted);
  fit->forced = fits_plainly != (turn != SUT_TURN_NONE);
  fit->turned = turn != SUT_TURN_NONE && (prefer_turn || !fits_plainly);
  if (!fit->turned && !fits_plainly && source->meaning & target->meaning & SUT_QKV)
    {
      fit->forced = TRUE;
      fit->turned = source->inputs_first != target->inputs_first;
      return sut_layout_fit_heads (&fit->layout, wanted, (from->rank == 2 ? source : target)->inputs_first);
    }
  if (!fit->turned)
    return fits_plainly;
  sut_layout_init (&fit->layout, from);
  return sut_layout_fit (&fit->layout, wanted, turn);
}

/* Whether @fused has a first axis for the equal matrices of @bundle. */
static gboolean
has_axis_for (const SutRole *fused, const SutRole *bundle, SutParameter parameter)
{
  const SutSizes *shape = &fused->shapes[parameter];

  for (guint i = 1; i < bundle->n_members; i++)
    if (!sut_sizes_equal (&bundle->members[i]->shapes[parameter], &bundle->shapes[parameter]))
      return FALSE;
  return parameter == SUT_PARAMETER_WEIGHT && bundle->n_members > 1 && bundle->shapes[parameter].rank == 2
         && shape->rank > 2 && shape->size[0] == bundle->n_members;
}

static SutSizes
drop_first_axis (const SutSizes *shape)
{
  SutSizes rest = { shape->rank - 1, { 0 } };

  memcpy (rest.size, shape->size + 1, (gsize) rest.rank * sizeof (gint64));
  return rest;
}

static gboolean
fit_member (const SutRole *source, guint index, const SutRole *target, SutParameter parameter,
            gboolean prefer_turn, SutFit *fit)
{
  SutSizes from = source->members[index]->shapes[parameter], wanted = target->shapes[parameter];
  gboolean splits = has_axis_for (source, target, parameter),
           joins = has_axis_for (target, source, parameter);

  fit->axis = 0;
  if (splits)
    from = drop_first_axis (&from);
  else if (joins)
    wanted = drop_first_axis (&wanted);
  else if (!find_wanted (source, index, target, parameter, &wanted, &fit->axis))
    return FALSE;
  if (!fit_shape (source, &from, target, &wanted, parameter, prefer_turn, fit))
    return FALSE;
  if (splits)
    sut_layout_repeat (&fit->layout, target->n_members);
  else if (joins)
    sut_layout_add_axis (&fit->layout);
  return TRUE;
}

/* A link has one list of operations for all its sources. */
gboolean
sut_fit_find_turned (const SutRole *source, const SutRole *target, SutParameter parameter,
                     gboolean prefer_turn, SutFit *fit)
{
  if (!fit_member (source, 0, target, parameter, prefer_turn, fit))
    return FALSE;
  for (guint i = 1; i < source->n_members; i++)
    {
      SutFit other;

      if (!fit_member (source, i, target, parameter, prefer_turn, &other)
          || !sut_layout_has_same_moves (&fit->layout, &other.layout))
        return FALSE;
    }
  return TRUE;
}

static gboolean
expects_turn (const SutRole *source, const SutRole *target)
{
  return source->inputs_first != target->inputs_first;
}

gboolean
sut_fit_find (const SutRole *source, const SutRole *target, SutParameter parameter, SutFit *fit)
{
  return sut_fit_find_turned (source, target, parameter, expects_turn (source, target), fit);
}

gboolean
sut_fit_is_odd (const SutFit *self, const SutRole *source, const SutRole *target)
{
  return self->forced && sut_role_is_linear_map (source) && sut_role_is_linear_map (target)
         && source->axes_known && target->axes_known && self->turned != expects_turn (source, target);
}

gboolean
sut_fit_regroups (const SutFit *self, const SutRole *source, const SutRole *target, SutParameter parameter)
{
  gboolean both_fused = (source->meaning & target->meaning & SUT_FUSED) != 0;

  return (!(source->meaning & target->meaning & SUT_ATTENTION) || both_fused)
         && sut_sizes_count_long_axes (&source->shapes[parameter]) - has_axis_for (source, target, parameter)
                != sut_sizes_count_long_axes (&self->layout.shape);
}
