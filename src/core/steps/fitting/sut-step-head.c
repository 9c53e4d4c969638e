#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/steps/fitting/sut-head.h"
#include "core/steps/sut-changes.h"
#include "core/steps/sut-fresh.h"
#include "core/steps/sut-numbers.h"
#include "core/steps/sut-step.h"
#include "core/tensor/sut-views.h"

typedef struct
{
  SutConfig *config;
  GPtrArray *entries;
  gint64 old_count;
  GPtrArray *labels; /* the new ones */
  GArray *kept;      /* nullable: the old class of each new one */
  SutFresh *fresh;
} Plan;

static void
plan_free (Plan *plan)
{
  sut_config_free (plan->config);
  g_clear_pointer (&plan->entries, g_ptr_array_unref);
  g_ptr_array_unref (plan->labels);
  g_clear_pointer (&plan->kept, g_array_unref);
  g_clear_pointer (&plan->fresh, sut_fresh_free);
  g_free (plan);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Plan, plan_free)

static gboolean
head_check (SutStep *step, GError **error)
{
  return sut_step_has (step, "classes") || sut_step_has (step, "keep") || sut_step_has (step, "labels")
         || sut_fail (
             error, SUT_ERROR_USAGE,
             _ ("Give --classes or --labels for a fresh head, or --keep for a part of the old one."));
}

/* Each of @words is a label, or else a list of class numbers. */
static gboolean
find_kept (Plan *plan, const char *const *words, GError **error)
{
  g_autoptr (GPtrArray) labels = sut_labels_read (plan->config, plan->old_count);

  plan->kept = g_array_new (FALSE, FALSE, sizeof (gint64));
  for (; *words; words++)
    {
      guint index;
      gboolean is_label = g_ptr_array_find_with_equal_func (labels, *words, g_str_equal, &index);
      g_autoptr (GArray) numbers = is_label ? NULL : sut_indices_parse (*words, plan->old_count, NULL);

      if (!is_label && !numbers)
        return sut_fail (error, SUT_ERROR_NOT_FOUND,
                         _ ("“%s” is neither a label of the model nor a list of classes from 0 to %lld."),
                         *words, (long long) plan->old_count - 1);
      g_array_append_vals (plan->kept, numbers ? (gpointer) numbers->data : &(gint64){ index },
                           numbers ? numbers->len : 1);
    }
  for (guint i = 0; i < plan->kept->len; i++)
    g_ptr_array_add (plan->labels, g_strdup (labels->pdata[g_array_index (plan->kept, gint64, i)]));
  return TRUE;
}

static gboolean
choose_labels (Plan *plan, SutStep *step, GError **error)
{
  const char *const *given = sut_step_get_all (step, "labels");
  guint n_given = g_strv_length ((GStrv) given), n_kept = plan->labels->len;
  gint64 count = sut_step_has (step, "classes") ? sut_step_get_int (step, "classes") : MAX (n_given, n_kept);

  if (count < 1 || count > SUT_MAX_PIECES || count < n_kept || (n_given > 0 && n_given != count))
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("There must be at least one class, no fewer than are kept, and one label for each if "
                        "labels are given."));
  if (n_given > 0)
    g_ptr_array_set_size (plan->labels, 0);
  for (guint i = plan->labels->len; i < count; i++)
    g_ptr_array_add (plan->labels, n_given > 0 ? g_strdup (given[i]) : g_strdup_printf ("LABEL_%u", i));
  return TRUE;
}

static gpointer
head_prepare (SutStep *step, SutState *state, SutJob *job, GError **error)
{
  g_autoptr (Plan) plan = g_new0 (Plan, 1);
  const SutEntry *first;

  plan->config = sut_config_read (state->model);
  plan->labels = g_ptr_array_new_with_free_func (g_free);
  plan->entries =
      sut_head_find (state->model->checkpoint, plan->config, sut_step_get (step, "tensor"), error);
  if (!plan->entries)
    return NULL;
  first = plan->entries->pdata[0];
  plan->old_count = first->tensor->shape[sut_head_get_axis (first)];
  if (!find_kept (plan, sut_step_get_all (step, "keep"), error) || !choose_labels (plan, step, error))
    return NULL;
  plan->fresh = sut_fresh_prepare (step, plan->entries, job, error);
  return plan->fresh ? g_steal_pointer (&plan) : NULL;
}

static SutTensor *
rebuild (const SutEntry *entry, SutStep *step, gpointer data, GError **error)
{
  const Plan *plan = data;
  SutTensor *old = entry->tensor;
  int axis = sut_head_get_axis (entry);
  g_autoptr (SutTensor) kept =
      sut_tensor_gather (old, axis, (const gint64 *) plan->kept->data, plan->kept->len);
  g_autoptr (SutTensor) fresh = NULL;
  gint64 shape[SUT_MAX_RANK];

  memcpy (shape, old->shape, (gsize) old->rank * sizeof *shape);
  shape[axis] = plan->labels->len - plan->kept->len;
  fresh = old->rank == 1 ? sut_tensor_new_filled (old->dtype, 1, shape, 0)
                         : sut_fresh_make (plan->fresh, entry, old->rank, shape, error);
  return fresh ? sut_tensor_concat ((SutTensor *[]){ kept, fresh }, 2, axis) : NULL;
}

static SutState *
head_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  Plan *plan = prepared;
  SutState *result = sut_changes_map (step, state, plan->entries, rebuild, plan, error);
  guint fresh = plan->labels->len - plan->kept->len;

  if (!result)
    return NULL;
  if (fresh > 0)
    sut_notes_add (result->notes, SUT_NOTE_INFO,
                   ngettext ("%u class starts afresh and needs training.",
                             "%u classes start afresh and need training.", fresh),
                   fresh);
  sut_labels_write (plan->config, plan->old_count, plan->labels, result);
  return result;
}

static const SutOption options[] = {
  { "classes", SUT_OPTION_INT, 0, "N",
    N_ ("The new number of classes. Those that are not kept start afresh, with a bias of zero.") },
  { "keep", SUT_OPTION_TEXT, SUT_OPTION_REPEATED | SUT_OPTION_GREEDY, "CLASS",
    N_ ("Old classes that come first, in this order: labels, or numbers such as 3,5 or 0-9.") },
  { "labels", SUT_OPTION_TEXT, SUT_OPTION_REPEATED | SUT_OPTION_GREEDY, "LABEL",
    N_ ("A name for each new class.") },
  { "tensor", SUT_OPTION_PATTERN, 0, "PATTERN", N_ ("The head's tensors, if the ones found are wrong.") },
  SUT_FRESH_OPTIONS ("truncated-normal"),
  { NULL },
};

const SutStepType sut_step_head = {
  .name = "head",
  .summary = N_ ("Gives a classifier other classes: some of the old ones, fresh ones, or both."),
  .example = "head --classes 10",
  .options = options,
  .check = head_check,
  .prepare = head_prepare,
  .free_prepared = (GDestroyNotify) plan_free,
  .apply = head_apply,
};
