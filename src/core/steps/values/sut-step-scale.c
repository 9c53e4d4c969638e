#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/model/sut-keys.h"
#include "core/steps/sut-changes.h"
#include "core/steps/sut-overflow.h"
#include "core/steps/sut-step.h"
#include "core/tensor/sut-views.h"

static SutTensor *
multiply (SutTensor *tensor, SutStep *step, SutDtype dtype)
{
  return sut_tensor_combine (&tensor, &(double){ g_ascii_strtod (sut_step_get (step, "factor"), NULL) }, 1,
                             dtype);
}

static SutTensor *
scale_one (const SutEntry *entry, SutStep *step, gpointer data, GError **error)
{
  if (sut_dtype_kind (entry->tensor->dtype) < SUT_KIND_FLOAT)
    return sut_fail_null (error, SUT_ERROR_MISMATCH,
                          _ ("“%s” is %s, so scaling would round it. Leave it out, or cast it first."),
                          entry->path->key, sut_dtype_name (entry->tensor->dtype));
  return multiply (entry->tensor, step, entry->tensor->dtype);
}

/* Returns: the keys in which a value overflows. */
static gpointer
scale_prepare (SutStep *step, SutState *state, SutJob *job, GError **error)
{
  g_autoptr (GPtrArray) entries =
      sut_keys_match_tensors (state->model->checkpoint, sut_step_get (step, "pattern"), error);
  g_autoptr (GPtrArray) keys = g_ptr_array_new ();
  double factor = g_ascii_strtod (sut_step_get (step, "factor"), NULL);

  for (guint i = 0; entries && ABS (factor) > 1 && i < entries->len; i++)
    {
      const SutEntry *entry = entries->pdata[i];
      g_autoptr (GPtrArray) exact = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_tensor_unref);
      g_autoptr (GArray) counts = NULL;

      if (sut_tensor_is_opaque (entry->tensor) || sut_dtype_kind (entry->tensor->dtype) != SUT_KIND_FLOAT)
        continue;
      g_ptr_array_add (exact, multiply (entry->tensor, step, SUT_DTYPE_FLOAT64));
      counts = sut_overflow_count (exact, entry->tensor->dtype, job, error);
      if (!counts)
        return NULL;
      if (g_array_index (counts, gint64, 0) > 0)
        g_ptr_array_add (keys, (gpointer) entry->path->key);
    }
  return entries ? g_steal_pointer (&keys) : NULL;
}

static SutState *
scale_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  const GPtrArray *overflowing = prepared;
  SutState *result = sut_changes_map_pattern (step, state, scale_one, NULL, error);
  g_autofree char *list = sut_notes_list_names (overflowing);

  if (result && overflowing->len > 0)
    sut_notes_add (result->notes, SUT_NOTE_WARNING, _ ("Values overflow their dtype in: %s."), list);
  return result;
}

static const SutOption options[] = {
  { "pattern", SUT_OPTION_PATTERN, SUT_OPTION_OPERAND, "PATTERN", N_ ("The tensors to multiply.") },
  { "factor", SUT_OPTION_NUMBER, SUT_OPTION_OPERAND, "FACTOR",
    N_ ("The product is made in float64 and rounded once.") },
  { NULL },
};

const SutStepType sut_step_scale = {
  .name = "scale",
  .summary = N_ ("Multiplies tensors by a number."),
  .example = "scale lm_head.weight 0.5",
  .options = options,
  .prepare = scale_prepare,
  .free_prepared = (GDestroyNotify) g_ptr_array_unref,
  .apply = scale_apply,
};
