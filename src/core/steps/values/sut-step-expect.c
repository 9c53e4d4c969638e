#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/analysis/sut-stats.h"
#include "core/model/sut-keys.h"
#include "core/steps/sut-numbers.h"
#include "core/steps/sut-step.h"

static gboolean
expect_check (SutStep *step, GError **error)
{
  SutShape shape;

  return !sut_step_has (step, "shape") || sut_shape_parse (sut_step_get (step, "shape"), &shape, error);
}

static gboolean
check_form (SutStep *step, const SutEntry *entry, GError **error)
{
  const char *dtype = sut_step_get (step, "dtype");
  g_autofree char *found = sut_tensor_dup_shape_text (entry->tensor);
  SutShape shape;
  gboolean fits;

  if (dtype && !g_str_equal (dtype, sut_tensor_get_type_name (entry->tensor)))
    return sut_fail (error, SUT_ERROR_MISMATCH, _ ("“%s” is %s, and %s was expected."), entry->path->key,
                     sut_tensor_get_type_name (entry->tensor), dtype);
  if (!sut_step_has (step, "shape") || !sut_shape_parse (sut_step_get (step, "shape"), &shape, NULL))
    return TRUE;
  fits = shape.rank == entry->tensor->rank;
  for (int axis = 0; fits && axis < shape.rank; axis++)
    fits = shape.sizes[axis] < 0 || shape.sizes[axis] == entry->tensor->shape[axis];
  return fits
         || sut_fail (error, SUT_ERROR_MISMATCH, _ ("“%s” is %s, and %s was expected."), entry->path->key,
                      found, sut_step_get (step, "shape"));
}

static gboolean
check_values (SutStep *step, const GPtrArray *entries, SutJob *job, GError **error)
{
  g_autoptr (GPtrArray) tensors = g_ptr_array_new ();
  g_autoptr (GPtrArray) failing = g_ptr_array_new ();
  g_autofree SutStats *stats = g_new0 (SutStats, entries->len);
  gboolean wants_finite = sut_step_has (step, "finite");
  g_autofree char *list = NULL;

  for (guint i = 0; i < entries->len; i++)
    g_ptr_array_add (tensors, ((SutEntry *) entries->pdata[i])->tensor);
  if (!sut_keys_check_readable (entries, error) || !sut_stats_compute_all (tensors, stats, job, error))
    return FALSE;
  for (guint i = 0; i < entries->len; i++)
    if (stats[i].nans > 0 || (wants_finite && stats[i].infinities > 0))
      g_ptr_array_add (failing, entries->pdata[i]);
  list = sut_keys_list_names (failing);
  if (failing->len > 0 && wants_finite)
    return sut_fail (error, SUT_ERROR_MISMATCH, _ ("There is NaN or infinity in: %s."), list);
  return failing->len == 0 || sut_fail (error, SUT_ERROR_MISMATCH, _ ("There is NaN in: %s."), list);
}

/* Returns: the entries, all of which are as expected. */
static gpointer
expect_prepare (SutStep *step, SutState *state, SutJob *job, GError **error)
{
  gint64 count = sut_step_has (step, "count") ? sut_step_get_int (step, "count") : -1;
  g_autoptr (GPtrArray) entries = sut_keys_match_tensors (
      state->model->checkpoint, sut_step_get (step, "pattern"), count == 0 ? NULL : error);

  if (!entries)
    return count == 0 ? g_ptr_array_new () : NULL;
  if (count >= 0 && count != entries->len)
    return sut_fail_null (
        error, SUT_ERROR_MISMATCH,
        ngettext ("“%s” matches %u tensor, not %lld.", "“%s” matches %u tensors, not %lld.", entries->len),
        sut_step_get (step, "pattern"), entries->len, (long long) count);
  for (guint i = 0; i < entries->len; i++)
    if (!check_form (step, entries->pdata[i], error))
      return NULL;
  if ((sut_step_has (step, "no-nan") || sut_step_has (step, "finite"))
      && !check_values (step, entries, job, error))
    return NULL;
  return g_steal_pointer (&entries);
}

static SutState *
expect_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  guint count = ((GPtrArray *) prepared)->len;
  SutState *result = sut_state_derive (state, NULL);

  sut_notes_add (result->notes, SUT_NOTE_INFO,
                 ngettext ("As expected, for %u tensor.", "As expected, for %u tensors.", count), count);
  return result;
}

static const SutOption options[] = {
  { "pattern", SUT_OPTION_PATTERN, SUT_OPTION_POSITIONAL, "PATTERN", N_ ("The tensors that must be there."),
    "*" },
  { "shape", SUT_OPTION_TEXT, 0, "SHAPE", N_ ("The shape of each. -1 allows any size.") },
  { "dtype", SUT_OPTION_DTYPE, 0, "DTYPE", N_ ("The dtype of each.") },
  { "count", SUT_OPTION_INT, 0, "N", N_ ("How many there are; 0 for none.") },
  { "no-nan", SUT_OPTION_SWITCH, 0, NULL, N_ ("They hold no NaN.") },
  { "finite", SUT_OPTION_SWITCH, 0, NULL, N_ ("They hold neither NaN nor infinity.") },
  { NULL },
};

const SutStepType sut_step_expect = {
  .name = "expect",
  .summary = N_ ("Changes nothing, and fails before anything is written unless the model is as stated."),
  .example = "expect shared.weight --shape 32128,-1 --no-nan",
  .options = options,
  .check = expect_check,
  .prepare = expect_prepare,
  .free_prepared = (GDestroyNotify) g_ptr_array_unref,
  .apply = expect_apply,
};
