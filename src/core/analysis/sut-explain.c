#include "config.h"

#include "core/analysis/sut-explain-private.h"

#include "core/analysis/sut-batch.h"
#include "core/analysis/sut-compare.h"
#include "core/analysis/sut-kernels.h"
#include "core/analysis/sut-side-diff.h"
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-views.h"

#include <glib/gi18n-lib.h>
#include <math.h>

struct _SutExplanations
{
  SutDiff *diff; /* keeps the keys valid */
  SutExplanation **found;
};

SutExplanation *
_sut_explainer_add (SutExplainer *self, guint index, SutReason reason, char *text)
{
  SutExplanation *explanation = g_new0 (SutExplanation, 1);

  explanation->reason = reason;
  explanation->text = text;
  explanation->result = sut_diff_result_from_status (SUT_DIFF_SAME);
  return self->found[index] = explanation;
}

void
_sut_explanation_set_sides (SutExplanation *self, SutTensor *a, SutTensor *b, const SutDiffResult *result)
{
  self->a = sut_tensor_ref (a);
  self->b = sut_tensor_ref (b);
  self->result = *result;
}

gboolean
_sut_entry_has_values (const SutEntry *entry)
{
  return entry != NULL && entry->tensor != NULL && !sut_tensor_is_opaque (entry->tensor)
         && entry->tensor->count > 0;
}

double
_sut_dtype_get_roundoff (SutDtype dtype)
{
  static const double roundoffs[SUT_N_DTYPES] = {
    [SUT_DTYPE_FLOAT8_E4M3FN] = 0x1p-4,  [SUT_DTYPE_FLOAT8_E4M3FNUZ] = 0x1p-4,
    [SUT_DTYPE_FLOAT8_E5M2] = 0x1p-3,    [SUT_DTYPE_FLOAT8_E5M2FNUZ] = 0x1p-3,
    [SUT_DTYPE_FLOAT8_E8M0FNU] = 0x1p-1, [SUT_DTYPE_FLOAT16] = 0x1p-11,
    [SUT_DTYPE_BFLOAT16] = 0x1p-8,       [SUT_DTYPE_FLOAT32] = 0x1p-24,
    [SUT_DTYPE_FLOAT64] = 0x1p-53,
  };

  return roundoffs[dtype];
}

SutDtype
_sut_dtype_get_coarser (SutDtype own, SutDtype other)
{
  double roundoff = _sut_dtype_get_roundoff (own);

  return roundoff > 0 && _sut_dtype_get_roundoff (other) > roundoff ? other : own;
}

SutTensor *
_sut_tensor_round_like (SutTensor *tensor, SutTensor *other)
{
  SutDtype dtype = _sut_dtype_get_coarser (tensor->dtype, other->dtype);

  return dtype != tensor->dtype ? sut_tensor_cast (tensor, dtype) : sut_tensor_ref (tensor);
}

void
_sut_explainer_probe (SutExplainer *self, SutTensor *tensor, SutDtype dtype, double *values)
{
  g_autoptr (SutTensor) rounded = sut_tensor_cast (tensor, _sut_dtype_get_coarser (tensor->dtype, dtype));
  double stored[2 * SUT_PROBE_LENGTH]; /* has room for complex128 */
  gint64 room = SUT_PROBE_LENGTH;
  SutBox box = { .rank = tensor->rank };

  for (int axis = tensor->rank - 1; axis >= 0; axis--)
    {
      box.size[axis] = MIN (tensor->shape[axis], room);
      box.start[axis] = axis < tensor->rank - 1 ? (tensor->shape[axis] - box.size[axis]) / 2 : 0;
      room /= box.size[axis];
    }
  memset (values, 0, SUT_PROBE_LENGTH * sizeof *values);
  if (self->error == NULL && sut_job_check (self->job, &self->error)
      && sut_tensor_read (rounded, &box, stored, &self->error))
    sut_convert_to_double (rounded->dtype, stored, values, sut_box_count (&box));
}

SutDiffResult
_sut_explainer_compare (SutExplainer *self, SutTensor *a, SutTensor *b, SutTolerance tolerance)
{
  SutDiffResult result;

  sut_job_expect (self->job, sut_compare_measure (a, b));
  if (self->error != NULL || !sut_compare (a, b, tolerance, &result, self->job, &self->error))
    return sut_diff_result_from_status (SUT_DIFF_PENDING);
  return result;
}

SutDiffResult
_sut_explainer_compare_rounded (SutExplainer *self, SutTensor *a, SutTensor *b)
{
  g_autoptr (SutTensor) x = _sut_tensor_round_like (a, b);
  g_autoptr (SutTensor) y = _sut_tensor_round_like (b, a);

  return _sut_explainer_compare (self, x, y, sut_diff_get_tolerance (self->diff));
}

gboolean
_sut_explainer_is_same (SutExplainer *self, SutTensor *a, SutTensor *b)
{
  SutTolerance tolerance = sut_diff_get_tolerance (self->diff);
  double x[SUT_PROBE_LENGTH], y[SUT_PROBE_LENGTH];

  _sut_explainer_probe (self, a, b->dtype, x);
  _sut_explainer_probe (self, b, a->dtype, y);
  for (int i = 0; i < SUT_PROBE_LENGTH; i++)
    if (fabs (sut_subtract (x[i], y[i])) > tolerance.absolute + tolerance.relative * fabs (y[i]))
      return FALSE;
  return _sut_explainer_compare_rounded (self, a, b).status == SUT_DIFF_SAME;
}

static gboolean
explain_item (gint64 index, int worker, gpointer data, GError **error)
{
  SutExplainer own = *(const SutExplainer *) data;

  _sut_explain_values (&own, index);
  if (own.error != NULL)
    g_propagate_error (error, own.error);
  return own.error == NULL;
}

static void
explain_values (SutExplainer *self)
{
  g_autoptr (GArray) sizes = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_autoptr (SutTokenLabels) labels_a = NULL;
  g_autoptr (SutTokenLabels) labels_b = NULL;
  GError *error = NULL;

  if (sut_side_diff_has_two_vocabularies (self->models[0], self->models[1]))
    {
      self->labels[0] = labels_a = sut_token_labels_new (self->models[0]);
      self->labels[1] = labels_b = sut_token_labels_new (self->models[1]);
    }
  for (guint i = 0; i < sut_diff_get_length (self->diff); i++)
    {
      const SutEntry *entry = sut_diff_get_pair (self->diff, i)->a;
      gint64 size = _sut_entry_has_values (entry) ? sut_tensor_get_size (entry->tensor) : 0;

      g_array_append_val (sizes, size);
    }
  sut_batch_run (sizes, explain_item, self, self->job, &error);
  self->error = error;
  self->labels[0] = self->labels[1] = NULL;
}

SutExplanations *
sut_explanations_new (SutDiff *diff, SutModel *a, SutModel *b, SutJob *job, GError **error)
{
  g_autoptr (SutExplanations) self = g_atomic_rc_box_new (SutExplanations);
  SutExplainer explainer = { diff, { a, b }, .job = job };

  self->diff = sut_diff_ref (diff);
  self->found = explainer.found = g_new0 (SutExplanation *, sut_diff_get_length (diff));
  explain_values (&explainer);
  _sut_explain_keys (&explainer);
  if (explainer.error == NULL)
    return g_steal_pointer (&self);
  g_propagate_error (error, explainer.error);
  return NULL;
}

static void
clear (gpointer data)
{
  SutExplanations *self = data;

  for (guint i = 0; i < sut_diff_get_length (self->diff); i++)
    if (self->found[i] != NULL)
      {
        g_clear_pointer (&self->found[i]->a, sut_tensor_unref);
        g_clear_pointer (&self->found[i]->b, sut_tensor_unref);
        g_free ((gpointer) self->found[i]->rows_a);
        g_free (self->found[i]->text);
        g_free (self->found[i]);
      }
  g_free (self->found);
  sut_diff_unref (self->diff);
}

void
sut_explanations_unref (SutExplanations *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

const SutExplanation *
sut_explanations_get (SutExplanations *self, guint index)
{
  return self->found[index];
}

const SutDiffResult *
sut_explanation_get_figures (const SutExplanation *self, const SutDiffResult *result)
{
  return self != NULL && self->a != NULL ? &self->result : result;
}

/* Returns: (transfer full) (nullable): a tensor's type and shape, or a plain value. */
static char *
describe_side (const SutEntry *entry)
{
  g_autofree char *shape = NULL;

  if (entry == NULL)
    return NULL;
  if (entry->tensor == NULL)
    return sut_value_to_text (entry->value);
  shape = sut_tensor_dup_shape_text (entry->tensor);
  return g_strconcat (sut_tensor_get_type_name (entry->tensor), " ", shape, NULL);
}

char *
sut_explanation_dup_remark (const SutExplanation *self, const SutDiffPair *pair, const SutDiffResult *result)
{
  g_autofree char *a = describe_side (pair->a);
  g_autofree char *b = describe_side (pair->b);

  if (self != NULL)
    return g_strdup (self->text);
  if (a == NULL || b == NULL)
    return g_strdup (a != NULL ? a : b);
  if (result->nonfinite > 0)
    return g_strdup_printf (g_dngettext (GETTEXT_PACKAGE, "NaN or infinity differs in %lld place",
                                         "NaN or infinity differs in %lld places", result->nonfinite),
                            (long long) result->nonfinite);
  return g_str_equal (a, b) ? NULL : g_strdup_printf (_ ("%s in A, %s in B"), a, b);
}

const char *
sut_reason_name (SutReason reason)
{
  static const char *const names[SUT_N_REASONS] = {
    [SUT_REASON_CAST] = "cast",       [SUT_REASON_TRANSPOSE] = "transpose", [SUT_REASON_SCALE] = "scale",
    [SUT_REASON_REORDER] = "reorder", [SUT_REASON_RENAME] = "rename",       [SUT_REASON_RESIZE] = "resize",
    [SUT_REASON_TIE] = "tie",         [SUT_REASON_PIECES] = "pieces",
  };

  return names[reason];
}
