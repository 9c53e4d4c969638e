#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/model/sut-keys.h"
#include "core/steps/sut-changes.h"
#include "core/steps/sut-fresh.h"
#include "core/steps/sut-numbers.h"
#include "core/steps/sut-step.h"
#include "core/tensor/sut-views.h"

/* `init` and `pad`: fresh values for a whole tensor, or around it. */

static gboolean
check_shape (SutStep *step, GError **error)
{
  SutShape shape;

  return !sut_step_has (step, "shape") || sut_shape_parse (sut_step_get (step, "shape"), &shape, error);
}

static gpointer
prepare (SutStep *step, SutState *state, SutJob *job, GError **error)
{
  g_autoptr (GPtrArray) entries =
      sut_keys_match_tensors (state->model->checkpoint, sut_step_get (step, "pattern"), error);

  return entries ? sut_fresh_prepare (step, entries, job, error) : NULL;
}

static gboolean
get_shape (SutStep *step, const SutEntry *entry, SutShape *shape, GError **error)
{
  if (sut_step_has (step, "shape"))
    return sut_shape_parse (sut_step_get (step, "shape"), shape, error)
           && sut_shape_resolve (shape, entry->tensor, entry->path->key, error);
  shape->rank = entry->tensor->rank;
  memcpy (shape->sizes, entry->tensor->shape, (gsize) shape->rank * sizeof (gint64));
  return TRUE;
}

static SutTensor *
init_one (const SutEntry *entry, SutStep *step, gpointer fresh, GError **error)
{
  SutShape shape;

  return get_shape (step, entry, &shape, error)
             ? sut_fresh_make (fresh, entry, shape.rank, shape.sizes, error)
             : NULL;
}

static SutState *
init_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  return sut_changes_map_pattern (step, state, init_one, prepared, error);
}

/* Returns: what @fresh has beyond @inner along @axis, as wide as @inner is along the others. */
static SutTensor *
cut_margin (SutTensor *fresh, SutTensor *inner, int axis)
{
  SutTensor *margin =
      sut_tensor_slice (fresh, axis, inner->shape[axis], fresh->shape[axis] - inner->shape[axis], 1);

  for (int other = axis + 1; other < inner->rank; other++)
    {
      g_autoptr (SutTensor) wider = margin;

      margin = sut_tensor_slice (wider, other, 0, inner->shape[other], 1);
    }
  return margin;
}

static SutTensor *
pad_one (const SutEntry *entry, SutStep *step, gpointer prepared, GError **error)
{
  g_autoptr (SutTensor) padded = sut_tensor_ref (entry->tensor);
  g_autoptr (SutTensor) fresh = init_one (entry, step, prepared, error);

  for (int axis = 0; fresh && axis < MAX (padded->rank, fresh->rank); axis++)
    {
      g_autoptr (SutTensor) inner = g_steal_pointer (&padded);
      g_autoptr (SutTensor) margin = NULL;

      if (fresh->rank != inner->rank || fresh->shape[axis] < inner->shape[axis])
        {
          g_autofree char *shape = sut_tensor_dup_shape_text (entry->tensor);

          return sut_fail_null (error, SUT_ERROR_MISMATCH,
                                _ ("“%s” is %s, which does not fit into %s. “slice” makes a tensor smaller."),
                                entry->path->key, shape, sut_step_get (step, "shape"));
        }
      margin = cut_margin (fresh, inner, axis);
      padded = margin->shape[axis] > 0 ? sut_tensor_concat ((SutTensor *[]){ inner, margin }, 2, axis)
                                       : sut_tensor_ref (inner);
    }
  return fresh ? g_steal_pointer (&padded) : NULL;
}

static SutState *
pad_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  return sut_changes_map_pattern (step, state, pad_one, prepared, error);
}

static const SutOption init_options[] = {
  { "pattern", SUT_OPTION_PATTERN, SUT_OPTION_OPERAND, "PATTERN", N_ ("The tensors to start afresh.") },
  { "shape", SUT_OPTION_TEXT, 0, "SHAPE", N_ ("Their new shape, such as 10,768. -1 keeps an axis.") },
  SUT_FRESH_OPTIONS ("like"),
  { NULL },
};

const SutStepType sut_step_init = {
  .name = "init",
  .summary = N_ ("Replaces tensors with fresh values."),
  .example = "init pooler.dense.weight --with truncated-normal --seed 1",
  .options = init_options,
  .check = check_shape,
  .prepare = prepare,
  .free_prepared = (GDestroyNotify) sut_fresh_free,
  .apply = init_apply,
};

static const SutOption pad_options[] = {
  { "pattern", SUT_OPTION_PATTERN, SUT_OPTION_OPERAND, "PATTERN", N_ ("The tensors to enlarge.") },
  { "shape", SUT_OPTION_TEXT, SUT_OPTION_OPERAND, "SHAPE", N_ ("Their new shape. -1 keeps an axis.") },
  SUT_FRESH_OPTIONS ("zeros"),
  { NULL },
};

const SutStepType sut_step_pad = {
  .name = "pad",
  .summary = N_ ("Enlarges tensors at the end of each axis, keeping the values that they have."),
  .example = "pad token_type_embeddings.weight 4,-1 --with like",
  .options = pad_options,
  .check = check_shape,
  .prepare = prepare,
  .free_prepared = (GDestroyNotify) sut_fresh_free,
  .apply = pad_apply,
};
