#include "config.h"

#include "core/analysis/sut-stats.h"
#include "core/steps/sut-fresh.h"
#include "core/tensor/sut-views.h"

const char *const sut_fresh_choices[] = { "zeros", "ones", "normal", "truncated-normal", "like", NULL };

struct _SutFresh
{
  char *how;
  double deviation;
  guint64 seed;
  GPtrArray *tensors; /* for “like” */
  SutStats *stats;
};

SutFresh *
sut_fresh_prepare (SutStep *step, const GPtrArray *entries, SutJob *job, GError **error)
{
  g_autoptr (SutFresh) self = g_new0 (SutFresh, 1);

  self->how = g_strdup (sut_step_get (step, "with"));
  self->deviation = g_ascii_strtod (sut_step_get (step, "std"), NULL);
  self->seed = (guint64) sut_step_get_int (step, "seed");
  self->tensors = g_ptr_array_new ();
  for (guint i = 0; g_str_equal (self->how, "like") && i < entries->len; i++)
    g_ptr_array_add (self->tensors, ((SutEntry *) entries->pdata[i])->tensor);
  self->stats = g_new0 (SutStats, self->tensors->len);
  return sut_stats_compute_all (self->tensors, self->stats, job, error) ? g_steal_pointer (&self) : NULL;
}

void
sut_fresh_free (SutFresh *self)
{
  g_free (self->how);
  g_ptr_array_unref (self->tensors);
  g_free (self->stats);
  g_free (self);
}

SutTensor *
sut_fresh_make (SutFresh *self, const SutEntry *entry, int rank, const gint64 *shape, GError **error)
{
  SutDtype dtype = entry->tensor->dtype;
  const char *key = entry->path->key;
  guint index;

  if (g_str_equal (self->how, "zeros") || g_str_equal (self->how, "ones"))
    return sut_tensor_new_filled (dtype, rank, shape, g_str_equal (self->how, "ones"));
  if (sut_dtype_kind (dtype) != SUT_KIND_FLOAT)
    return sut_fail_null (
        error, SUT_ERROR_MISMATCH,
        _ ("“%s” is %s, so it cannot take random values. Leave it out, or use --with zeros."), key,
        sut_dtype_name (dtype));
  if (g_str_equal (self->how, "truncated-normal"))
    return sut_tensor_new_truncated_normal (dtype, rank, shape, self->deviation, self->seed, key);
  if (!g_ptr_array_find (self->tensors, entry->tensor, &index))
    return sut_tensor_new_normal (dtype, rank, shape, 0, self->deviation, self->seed, key);
  if (self->stats[index].finite == 0)
    return sut_fail_null (error, SUT_ERROR_MISMATCH,
                          _ ("“%s” has no finite value to imitate. Use --with normal or --with zeros."), key);
  /* Rounded, so that the last bits of a sum, which may differ between processors, do not reach the result. */
  return sut_tensor_new_normal (dtype, rank, shape, (float) self->stats[index].mean,
                                (float) self->stats[index].deviation, self->seed, key);
}
