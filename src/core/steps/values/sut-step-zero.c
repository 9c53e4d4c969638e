#include "config.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "core/steps/sut-changes.h"
#include "core/steps/sut-step.h"
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-views.h"

#define BATCH 256

/* All other elements keep their bits. */
static void
zero_class (SutDtype dtype, guint8 *elements, gint64 count, int class)
{
  gint64 size = sut_dtype_size (dtype);
  double values[BATCH];

  for (gint64 done = 0; done < count; done += BATCH)
    {
      gint64 part = MIN (count - done, BATCH);

      sut_convert_to_double (dtype, elements + done * size, values, part);
      for (gint64 i = 0; i < part; i++)
        if (fpclassify (values[i]) == class)
          sut_convert_from_double (dtype, &(double){ 0 }, elements + (done + i) * size, 1);
    }
}

static void
zero_nans (SutDtype dtype, void *elements, gint64 count)
{
  zero_class (dtype, elements, count, FP_NAN);
}

static void
zero_infinities (SutDtype dtype, void *elements, gint64 count)
{
  zero_class (dtype, elements, count, FP_INFINITE);
}

static SutTensor *
zero_one (const SutEntry *entry, SutStep *step, gpointer data, GError **error)
{
  gboolean wants_nan = g_str_equal (sut_step_get (step, "which"), "nan");

  if (sut_dtype_kind (entry->tensor->dtype) < SUT_KIND_FLOAT)
    return sut_tensor_ref (entry->tensor);
  return sut_tensor_map (entry->tensor, wants_nan ? zero_nans : zero_infinities);
}

static SutState *
zero_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  return sut_changes_map_pattern (step, state, zero_one, NULL, error);
}

static const char *const choices[] = { "nan", "infinity", NULL };

static const SutOption options[] = {
  { "pattern", SUT_OPTION_PATTERN, SUT_OPTION_OPERAND, "PATTERN", N_ ("The tensors to mend.") },
  { "which", SUT_OPTION_CHOICE, 0, "KIND", N_ ("The values to replace."), "nan", choices },
  { NULL },
};

const SutStepType sut_step_zero = {
  .name = "zero",
  .summary = N_ ("Replaces each NaN, or each infinity, with 0, and keeps all other values."),
  .example = "zero lm_head.weight --which nan",
  .options = options,
  .apply = zero_apply,
};
