#include "config.h"

#include "cli/sut-diff-outcome.h"

#include "cli/sut-console.h"
#include "core/analysis/sut-norms.h"
#include "core/analysis/sut-token-labels.h"

static gboolean
add_rows (SutDiffOutcome *self, guint index, SutTokenLabels *labels, guint count, SutJob *job, GError **error)
{
  const SutDiffPair *pair = sut_diff_get_pair (self->diff, index);
  const SutExplanation *explanation = sut_explanations_get (self->explanations, index);
  const SutDiffResult *result =
      sut_explanation_get_figures (explanation, sut_diff_get_result (self->diff, index));
  gboolean is_lined_up = explanation != NULL && explanation->a != NULL;
  g_autoptr (GArray) moved = NULL;
  SutTensor *a;
  int axis;

  if (result->status != SUT_DIFF_CHANGED || !result->has_figures || pair->a == NULL)
    return TRUE;
  a = is_lined_up ? explanation->a : pair->a->tensor;
  axis = is_lined_up && explanation->reason == SUT_REASON_TRANSPOSE
             ? -1
             : sut_token_labels_find_axis (labels, pair->a->tensor);
  if (a->rank < 2 && axis < 0)
    return TRUE;
  moved = sut_norms_find_moved (a, is_lined_up ? explanation->b : pair->b->tensor, MAX (axis, 0), count, job,
                                error);
  for (guint i = 0; moved != NULL && i < moved->len; i++)
    {
      const SutMovedRow *found = &g_array_index (moved, SutMovedRow, i);
      gint64 row = is_lined_up && explanation->rows_a != NULL ? explanation->rows_a[found->row] : found->row;
      SutComparedRow compared = { index, row, axis >= 0 ? sut_token_labels_dup (labels, row) : NULL,
                                  found->distance, found->relative };

      g_array_append_val (self->rows, compared);
    }
  return moved != NULL;
}

static void
clear_row (gpointer data)
{
  g_free (((SutComparedRow *) data)->token);
}

gboolean
sut_diff_outcome_run (SutDiffOutcome *self, const SutTolerance *tolerance, guint n_rows, SutJob *job,
                      GError **error)
{
  g_autoptr (SutTokenLabels) labels = n_rows > 0 ? sut_token_labels_new (self->a) : NULL;

  self->diff = sut_diff_new (self->a->checkpoint, self->b->checkpoint, tolerance);
  self->hint = sut_diff_find_hint (self->diff);
  self->rows = g_array_new (FALSE, FALSE, sizeof (SutComparedRow));
  g_array_set_clear_func (self->rows, clear_row);
  if (!sut_diff_run (self->diff, job, error))
    return FALSE;
  self->explanations = sut_explanations_new (self->diff, self->a, self->b, job, error);
  self->side_changes = self->explanations != NULL ? sut_side_diff (self->a, self->b, error) : NULL;
  if (self->side_changes == NULL)
    return FALSE;
  for (guint i = 0; n_rows > 0 && i < sut_diff_get_length (self->diff); i++)
    if (!add_rows (self, i, labels, n_rows, job, error))
      return FALSE;
  return TRUE;
}

void
sut_diff_outcome_clear (SutDiffOutcome *self)
{
  g_clear_pointer (&self->rows, g_array_unref);
  g_clear_pointer (&self->hint, sut_diff_hint_free);
  g_clear_pointer (&self->side_changes, g_ptr_array_unref);
  g_clear_pointer (&self->explanations, sut_explanations_unref);
  g_clear_pointer (&self->diff, sut_diff_unref);
  g_clear_pointer (&self->a, sut_model_unref);
  g_clear_pointer (&self->b, sut_model_unref);
}

/* @entry: (nullable) */
static void
write_side (SutJsonWriter *json, const char *name, const SutEntry *entry)
{
  if (entry == NULL)
    return;
  sut_json_write_object (json, name);
  if (entry->tensor != NULL)
    {
      sut_json_write_string (json, "dtype", sut_tensor_get_type_name (entry->tensor));
      sut_json_write_ints (json, "shape", entry->tensor->shape, entry->tensor->rank);
    }
  else
    sut_value_write_json (entry->value, json, "value");
  sut_json_write_end (json);
}

static void
write_figures (SutJsonWriter *json, const SutDiffResult *result)
{
  sut_json_write_double (json, "max_abs", result->max_abs);
  sut_json_write_double (json, "mean_abs", result->mean_abs);
  sut_json_write_double (json, "rel_l2", result->rel_l2);
  sut_json_write_double (json, "cosine", result->cosine);
  if (!result->has_figures)
    return;
  sut_json_write_int (json, "changed", result->changed);
  sut_json_write_double (json, "share_changed", result->share_changed);
  sut_json_write_int (json, "nonfinite", result->nonfinite);
}

static void
write_explanation (SutJsonWriter *json, const SutExplanation *explanation)
{
  SutReason reason = explanation->reason;

  sut_json_write_object (json, "explanation");
  sut_json_write_string (json, "reason", sut_reason_name (reason));
  sut_json_write_string (json, "text", explanation->text);
  sut_json_write_bool (json, "same", explanation->result.status == SUT_DIFF_SAME);
  if (explanation->other_key != NULL)
    sut_json_write_string (json, "key", explanation->other_key);
  if (reason == SUT_REASON_SCALE)
    sut_json_write_double (json, "factor", explanation->factor);
  if (reason == SUT_REASON_REORDER || reason == SUT_REASON_RESIZE || reason == SUT_REASON_PIECES)
    {
      sut_json_write_int (json, "axis", explanation->axis);
      sut_json_write_int (json, "rows", explanation->count);
    }
  if (explanation->a != NULL)
    write_figures (json, &explanation->result);
  sut_json_write_end (json);
}

/* Writes those of @rows from @next on that belong to @pair. Returns: the first that does not. */
static guint
write_rows (SutJsonWriter *json, const GArray *rows, guint next, guint pair)
{
  if (next == rows->len || g_array_index (rows, SutComparedRow, next).pair != pair)
    return next;
  sut_json_write_array (json, "moved_rows");
  for (; next < rows->len && g_array_index (rows, SutComparedRow, next).pair == pair; next++)
    {
      const SutComparedRow *row = &g_array_index (rows, SutComparedRow, next);

      sut_json_write_object (json, NULL);
      sut_json_write_int (json, "row", row->row);
      sut_json_write_string (json, "token", row->token);
      sut_json_write_double (json, "distance", row->distance);
      sut_json_write_double (json, "relative", row->relative);
      sut_json_write_end (json);
    }
  sut_json_write_end (json);
  return next;
}

static void
write_pairs (SutJsonWriter *json, const char *name, const SutDiffOutcome *self, gboolean tensors)
{
  sut_json_write_array (json, name);
  for (guint i = 0, next_row = 0; i < sut_diff_get_length (self->diff); i++)
    {
      const SutDiffPair *pair = sut_diff_get_pair (self->diff, i);
      const SutDiffResult *result = sut_diff_get_result (self->diff, i);

      if (sut_diff_pair_has_tensor (pair) != tensors)
        continue;
      sut_json_write_object (json, NULL);
      sut_json_write_string (json, "key", pair->key);
      sut_json_write_string (json, "status", sut_diff_status_name (result->status));
      if (tensors)
        write_figures (json, result);
      write_side (json, "a", pair->a);
      write_side (json, "b", pair->b);
      if (sut_explanations_get (self->explanations, i) != NULL)
        write_explanation (json, sut_explanations_get (self->explanations, i));
      next_row = write_rows (json, self->rows, next_row, i);
      sut_json_write_end (json);
      sut_console_drain (json);
    }
  sut_json_write_end (json);
}

static void
write_side_changes (SutJsonWriter *json, const GPtrArray *changes, SutPart part)
{
  sut_json_write_array (json, sut_part_name (part));
  for (guint i = 0; i < changes->len; i++)
    {
      const SutSideChange *change = changes->pdata[i];

      if (change->part != part)
        continue;
      sut_json_write_object (json, NULL);
      sut_json_write_string (json, "name", change->name);
      sut_json_write_string (json, "status", sut_diff_status_name (change->status));
      sut_json_write_string (json, "a", change->a);
      sut_json_write_string (json, "b", change->b);
      sut_json_write_bool (json, "minor", change->is_minor);
      sut_json_write_end (json);
    }
  sut_json_write_end (json);
}

void
sut_diff_outcome_write_json (const SutDiffOutcome *self, SutJsonWriter *json)
{
  sut_json_write_object (json, NULL);
  sut_json_write_object (json, "summary");
  for (SutDiffStatus status = SUT_DIFF_SAME; status < SUT_N_DIFF_STATUSES; status++)
    sut_json_write_int (json, sut_diff_status_name (status), sut_diff_count (self->diff, status));
  sut_json_write_end (json);
  write_pairs (json, "tensors", self, TRUE);
  write_pairs (json, "values", self, FALSE);
  for (SutPart part = 0; part < SUT_N_PARTS; part++)
    write_side_changes (json, self->side_changes, part);
  if (self->hint != NULL)
    sut_json_write_string (json, "hint", self->hint->step);
  sut_json_write_end (json);
}
