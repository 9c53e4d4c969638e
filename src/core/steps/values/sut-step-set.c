#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/steps/sut-changes.h"
#include "core/steps/sut-slice.h"
#include "core/steps/sut-step.h"
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-views.h"

/* Integers go the exact way, since a double has only 53 bits. */
static gboolean
encode (const char *text, const SutEntry *entry, void *element, GError **error)
{
  SutDtype dtype = entry->tensor->dtype;
  gboolean is_truth = g_ascii_strcasecmp (text, "true") == 0 || g_ascii_strcasecmp (text, "false") == 0;
  gint64 integer = g_ascii_tolower (*text) == 't';
  char *end;
  double real = g_ascii_strtod (text, &end), again;

  if (is_truth || g_ascii_string_to_signed (text, 10, G_MININT64, G_MAXINT64, &integer, NULL))
    {
      if (sut_convert (SUT_DTYPE_INT64, &integer, dtype, element, 1) == 0)
        return TRUE;
    }
  else if (end == text || *end)
    return sut_fail (error, SUT_ERROR_USAGE, _ ("“%s” is not a number. Write it like 0, -1.5, 1e-3 or nan."),
                     text);
  else if (sut_convert_from_double (dtype, &real, element, 1) == 0)
    {
      sut_convert_to_double (dtype, element, &again, 1);
      if (sut_dtype_kind (dtype) >= SUT_KIND_FLOAT || again == real)
        return TRUE;
    }
  return sut_fail (error, SUT_ERROR_MISMATCH, _ ("“%s” is %s, which cannot hold %s."), entry->path->key,
                   sut_dtype_name (dtype), text);
}

static SutTensor *
set_one (const SutEntry *entry, SutStep *step, gpointer slice, GError **error)
{
  SutSliceRange ranges[SUT_MAX_RANK];
  SutSteppedRange rising[SUT_MAX_RANK];
  guint8 element[16];

  if (!sut_slice_resolve (slice, entry->tensor, entry->path->key, ranges, error)
      || !encode (sut_step_get (step, "value"), entry, element, error))
    return NULL;
  for (int axis = 0; axis < entry->tensor->rank; axis++)
    {
      SutSliceRange range = ranges[axis];

      if (range.size == 0)
        return sut_fail_null (error, SUT_ERROR_MISMATCH, _ ("The slice %s holds no element of “%s”."),
                              sut_step_get (step, "slice"), entry->path->key);
      range.step = range.size > 1 ? range.step : 1;
      rising[axis] = (SutSteppedRange){ MIN (range.start, range.start + (range.size - 1) * range.step),
                                        range.size, ABS (range.step) };
    }
  return sut_tensor_overlay (entry->tensor, rising, element);
}

static gboolean
set_check (SutStep *step, GError **error)
{
  g_autoptr (SutSlice) slice = sut_slice_parse (sut_step_get (step, "slice"), error);

  return slice != NULL;
}

static SutState *
set_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  g_autoptr (SutSlice) slice = sut_slice_parse (sut_step_get (step, "slice"), NULL);

  return sut_changes_map_pattern (step, state, set_one, slice, error);
}

static const SutOption options[] = {
  { "pattern", SUT_OPTION_PATTERN, SUT_OPTION_OPERAND, "PATTERN", N_ ("The tensors to write into.") },
  { "slice", SUT_OPTION_TEXT, SUT_OPTION_OPERAND, "SLICE",
    N_ ("The elements, as in NumPy: 3,7 or :10 or ... for all.") },
  { "value", SUT_OPTION_TEXT, SUT_OPTION_OPERAND, "VALUE",
    N_ ("A number, which is rounded to the tensor's dtype.") },
  { NULL },
};

const SutStepType sut_step_set = {
  .name = "set",
  .summary = N_ ("Gives one element, or a region, a value."),
  .example = "set shared.weight 0 0.0",
  .options = options,
  .check = set_check,
  .apply = set_apply,
};
