/* The mean and the spread of a table's rows, from which new ones start. */
#include "config.h"

#include "core/io/sut-workers.h"
#include "core/steps/sut-vocab-edit-private.h"
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-views.h"
#include "core/tensor/sut-walk.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

#define MAX_SLICE_ELEMENTS ((gint64) 1 << 22)

void
sut_spread_free (SutSpread *self)
{
  if (self != NULL)
    g_free (self->mean);
  g_free (self);
}

gboolean
sut_spread_equal (const SutSpread *self, const SutSpread *other)
{
  return other->width == self->width && other->deviation == self->deviation
         && memcmp (other->mean, self->mean, self->width * sizeof (double)) == 0;
}

typedef struct
{
  double count, sum, squares;
} Moments;

static inline void
add_value (Moments *self, double value)
{
  if (!isfinite (value))
    return;
  self->count += 1;
  self->sum += value;
  self->squares += value * value;
}

/* Adds the @values of @box to the @moments of their places in a slice, one innermost run at a time. */
static void
add_box (SutTensor *tensor, int axis, const SutBox *box, const double *values, Moments *moments)
{
  int last = box->rank - 1;
  gint64 run = box->size[last], n_runs = sut_box_count (box) / run;
  gint64 step = axis != last;

  for (gint64 i = 0; i < n_runs; i++, values += run)
    {
      gint64 place = step * box->start[last], stride = step ? tensor->shape[last] : 1, rest = i;

      for (int outer = last - 1; outer >= 0; rest /= box->size[outer--])
        if (outer != axis)
          {
            place += stride * (box->start[outer] + rest % box->size[outer]);
            stride *= tensor->shape[outer];
          }
      for (gint64 j = 0; j < run; j++)
        add_value (&moments[place + j * step], values[j]);
    }
}

/* On one thread and in one order, so that the sums are the same on any machine. */
static gboolean
sum_slices (SutTensor *tensor, int axis, Moments *moments, SutJob *job, GError **error)
{
  g_autofree void *stored = NULL;
  g_autofree double *values = NULL;
  SutWalk walk;
  SutBox box;

  sut_walk_init (&walk, tensor, NULL, SUT_BLOCK_SIZE / (gint64) sizeof (double));
  stored = g_malloc_n (walk.block_count, sut_dtype_size (tensor->dtype));
  values = g_new (double, walk.block_count);
  for (gint64 i = 0; i < walk.n_boxes; i++)
    {
      sut_walk_get_box (&walk, i, &box);
      if (!sut_tensor_read (tensor, &box, stored, error) || !sut_job_check (job, error))
        return FALSE;
      sut_convert_to_double (tensor->dtype, stored, values, sut_box_count (&box));
      add_box (tensor, axis, &box, values, moments);
    }
  return TRUE;
}

/* `--init pieces` goes by the tokenizer's own pieces, and the others by all tokens. */
static SutTensor *
pick_tokens (const SutVocabAxis *found, const SutVocabPlan *plan)
{
  SutVocabulary *old = plan->alignment->old;
  gint64 count = MIN (sut_pieces_count (old->tokens), old->n_rows), n_picked = 0;
  g_autofree gint64 *rows = g_new (gint64, count);

  for (gint64 row = 0; plan->init == SUT_INIT_PIECES && row < count; row++)
    if (sut_pieces_get (old->tokens, row) != NULL && sut_pieces_get (old->tokens, row)->flags == 0)
      rows[n_picked++] = row;
  return n_picked > 0 ? sut_tensor_gather (found->entry->tensor, found->axis, rows, n_picked)
                      : sut_tensor_slice (found->entry->tensor, found->axis, 0, count, 1);
}

SutSpread *
sut_spread_measure (const SutVocabAxis *found, const SutVocabPlan *plan, SutJob *job, GError **error)
{
  SutTensor *tensor = found->entry->tensor;
  gint64 n_rows = tensor->shape[found->axis], width = tensor->count / n_rows;
  g_autoptr (SutTensor) tokens = pick_tokens (found, plan);
  g_autofree Moments *moments = NULL;
  double count = 0, squares = 0;
  SutSpread *self;

  if (width > MAX_SLICE_ELEMENTS)
    return sut_fail_null (error, SUT_ERROR_LIMIT,
                          _ ("The rows of “%s” are too long to average. Use --init zero."),
                          found->entry->path->key);
  moments = g_new0 (Moments, width);
  if (!sum_slices (tokens, found->axis, moments, job, error))
    return NULL;

  self = g_new (SutSpread, 1);
  *self = (SutSpread){ width, g_new (double, width), 0, found->entry->path->key };
  for (gint64 i = 0; i < width; i++)
    {
      self->mean[i] = moments[i].sum / MAX (moments[i].count, 1);
      count += moments[i].count;
      squares += moments[i].squares - moments[i].sum * self->mean[i];
    }
  self->deviation = sqrt (MAX (squares, 0) / MAX (count, 1));
  return self;
}
