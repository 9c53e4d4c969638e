/* The mean and the spread of a table's rows, from which new ones start. */
#include "config.h"

#include "core/formats/zarr/sut-zarr.h"
#include "core/io/sut-workers.h"
#include "core/steps/sut-vocab-edit-private.h"
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-views.h"
#include "core/tensor/sut-walk.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

#define MAX_SLICE_ELEMENTS ((gint64) 1 << 22)
/* Elements that are held as float64 at a time. */
#define BATCH 1024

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

/* Of the finite values at each place in a slice. Arrays apart let the compiler add several at once. */
typedef struct
{
  double *skipped, *sums, *squares;
} Moments;

static void
add_across (const Moments *self, gint64 place, const double *restrict values, gint64 count)
{
  double *restrict sums = self->sums + place, *restrict squares = self->squares + place;

  for (gint64 i = 0; i < count; i++)
    {
      sums[i] += values[i];
      squares[i] += values[i] * values[i];
    }
}

static void
add_along (const Moments *self, gint64 place, const double *values, gint64 count)
{
  double sum = self->sums[place], squares = self->squares[place];

  for (gint64 i = 0; i < count; i++)
    {
      sum += values[i];
      squares += values[i] * values[i];
    }
  self->sums[place] = sum;
  self->squares[place] = squares;
}

static gboolean
is_all_finite (const double *values, gint64 count)
{
  guint64 carried = 0;

  /* Only an exponent of all ones carries into the sign. */
  for (gint64 i = 0; i < count; i++)
    {
      guint64 bits;

      memcpy (&bits, &values[i], sizeof bits);
      carried |= (bits & G_MAXINT64) + ((guint64) 1 << 52);
    }
  return carried >> 63 == 0;
}

/* Adds @count @stored elements at @place and on, @step places apart, which is 0 or 1. */
static void
add_run (const Moments *self, gint64 place, gint64 step, SutDtype dtype, const guint8 *stored, gint64 count)
{
  double values[BATCH];

  for (gint64 done = 0; done < count; done += BATCH, place += step * BATCH)
    {
      gint64 part = MIN (count - done, BATCH);

      sut_convert_to_double (dtype, stored + done * sut_dtype_size (dtype), values, part);
      for (gint64 i = is_all_finite (values, part) ? part : 0; i < part; i++)
        if (!isfinite (values[i]))
          {
            values[i] = 0;
            self->skipped[place + step * i]++;
          }
      (step != 0 ? add_across : add_along) (self, place, values, part);
    }
}

/* Adds the @stored elements of @box to the @moments of their places in a slice, one innermost run at a time.
 */
static void
add_box (SutTensor *tensor, int axis, const SutBox *box, const guint8 *stored, const Moments *moments)
{
  int last = box->rank - 1;
  gint64 run = box->size[last], n_runs = sut_box_count (box) / run;
  gint64 step = axis != last;

  for (gint64 i = 0; i < n_runs; i++, stored += run * sut_dtype_size (tensor->dtype))
    {
      gint64 place = step * box->start[last], stride = step ? tensor->shape[last] : 1, rest = i;

      for (int outer = last - 1; outer >= 0; rest /= box->size[outer--])
        if (outer != axis)
          {
            place += stride * (box->start[outer] + rest % box->size[outer]);
            stride *= tensor->shape[outer];
          }
      add_run (moments, place, step, tensor->dtype, stored, run);
    }
}

typedef enum
{
  STAGE_READ,
  STAGE_ADD,
  N_STAGES,
} Stage;

/* Parts pass each stage in one order, so that the sums are the same on any machine. But one is read while
 * another is added. */
typedef struct
{
  SutTensor *tensor;
  int axis;
  const Moments *moments;
  SutJob *job;
  SutWalk walk;
  gint64 length, n_parts; /* a box of whole chunks is large, so it is cut along its first axis */

  GMutex lock;
  GCond turned;
  gint64 turns[N_STAGES]; /* the part that is due */
} Summing;

static void
wait_turn (Summing *self, Stage stage, gint64 index)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (self->turns[stage] < index)
    g_cond_wait (&self->turned, &self->lock);
}

static void
end_turn (Summing *self, Stage stage)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->turns[stage]++;
  g_cond_broadcast (&self->turned);
}

/* Takes both turns whatever happens, since later parts wait for them. */
static gboolean
sum_part (gint64 index, int worker, gpointer data, GError **error)
{
  Summing *self = data;
  gint64 skipped = index % self->n_parts * self->length;
  g_autofree guint8 *stored = NULL;
  gboolean done;
  SutBox box;

  sut_walk_get_box (&self->walk, index / self->n_parts, &box);
  skipped = MIN (skipped, box.size[0]);
  box.start[0] += skipped;
  box.size[0] = MIN (self->length, box.size[0] - skipped);

  wait_turn (self, STAGE_READ, index);
  stored = g_malloc_n (sut_box_count (&box), sut_dtype_size (self->tensor->dtype));
  done = sut_job_check (self->job, error) && sut_tensor_read (self->tensor, &box, stored, error);
  end_turn (self, STAGE_READ);

  wait_turn (self, STAGE_ADD, index);
  if (done && box.size[0] > 0)
    add_box (self->tensor, self->axis, &box, stored, self->moments);
  end_turn (self, STAGE_ADD);
  return done;
}

static gboolean
sum_slices (SutTensor *tensor, int axis, const Moments *moments, SutJob *job, GError **error)
{
  Summing summing = { tensor, axis, moments, job };
  SutWalk *walk = &summing.walk;
  gint64 slice_size;
  gboolean done;

  sut_walk_init (walk, tensor, NULL, SUT_BLOCK_SIZE / (gint64) sizeof (double));
  slice_size = walk->block_count / walk->block[0] * sut_dtype_size (tensor->dtype);
  summing.length = CLAMP (SUT_BLOCK_SIZE / slice_size, 1, walk->block[0]);
  summing.n_parts = (walk->block[0] + summing.length - 1) / summing.length;

  g_mutex_init (&summing.lock);
  g_cond_init (&summing.turned);
  done = sut_workers_run (walk->n_boxes * summing.n_parts, sum_part, &summing, NULL, error);
  g_cond_clear (&summing.turned);
  g_mutex_clear (&summing.lock);
  return done;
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
  g_autofree double *totals = NULL;
  double count = 0, squares = 0;
  Moments moments;
  SutSpread *self;

  if (width > MAX_SLICE_ELEMENTS)
    return sut_fail_null (error, SUT_ERROR_LIMIT,
                          _ ("The rows of “%s” are too long to average. Use --init zero."),
                          found->entry->path->key);
  totals = g_new0 (double, 3 * width);
  moments = (Moments){ totals, totals + width, totals + 2 * width };
  /* Saving will read the table again. */
  sut_zarr_unpack (tensor, job);
  if (!sum_slices (tokens, found->axis, &moments, job, error))
    return NULL;

  self = g_new (SutSpread, 1);
  *self = (SutSpread){ width, g_new (double, width), 0, found->entry->path->key };
  for (gint64 i = 0; i < width; i++)
    {
      double finite = (double) tokens->shape[found->axis] - moments.skipped[i];

      self->mean[i] = moments.sums[i] / MAX (finite, 1);
      count += finite;
      squares += moments.squares[i] - moments.sums[i] * self->mean[i];
    }
  self->deviation = sqrt (MAX (squares, 0) / MAX (count, 1));
  return self;
}
