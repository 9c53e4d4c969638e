/* A large tensor of a narrow dtype is read once, counting its bit patterns, from which every figure follows.
 * Any other is read twice: for its moments, and then, its range being known, for its histogram. */
#include "config.h"

#include "core/analysis/sut-stats.h"

#include "core/analysis/sut-batch.h"
#include "core/analysis/sut-kernels.h"
#include "core/analysis/sut-scan.h"
#include "core/tensor/sut-convert.h"

#include <math.h>
#include <string.h>

/* Of the finite elements. A long double has the range for the square of any double. */
typedef struct
{
  gint64 finite, zeros, nans;
  double min, max;
  long double mean;
  long double spread; /* the sum of squared distances from the mean */
} Moments;

static const Moments no_moments = { .min = INFINITY, .max = -INFINITY };

typedef struct
{
  const SutKernels *kernels;
  SutDtype dtype;
  Moments moments;
  SutStats *stats;
} Summing;

/* Chan's update, which stays accurate where the mean dwarfs the deviation. */
static void
add_moments (Moments *self, const Moments *other)
{
  gint64 finite = self->finite + other->finite;

  self->nans += other->nans;
  if (other->finite == 0)
    return;

  long double distance = other->mean - self->mean, weight = (long double) other->finite / finite;

  self->spread += other->spread + distance * distance * weight * self->finite;
  self->mean += distance * weight;
  self->finite = finite;
  self->zeros += other->zeros;
  self->min = MIN (self->min, other->min);
  self->max = MAX (self->max, other->max);
}

/* @weights: (nullable): how often each value occurs. */
static Moments
measure_carefully (const double *values, const gint64 *weights, int count)
{
  Moments moments = no_moments;
  long double sum = 0;

  for (int i = 0; i < count; i++)
    {
      gint64 weight = weights != NULL ? weights[i] : 1;

      moments.nans += isnan (values[i]) ? weight : 0;
      if (!isfinite (values[i]))
        continue;
      moments.finite += weight;
      moments.zeros += values[i] == 0 ? weight : 0;
      moments.min = MIN (moments.min, values[i]);
      moments.max = MAX (moments.max, values[i]);
      sum += (long double) values[i] * weight;
    }
  if (moments.finite == 0)
    return moments;

  moments.mean = CLAMP (sum / moments.finite, moments.min, moments.max);
  for (int i = 0; i < count; i++)
    if (isfinite (values[i]))
      moments.spread +=
          (values[i] - moments.mean) * (values[i] - moments.mean) * (weights != NULL ? weights[i] : 1);
  return moments;
}

static Moments
measure_run (const Summing *summing, const void *data, gint64 offset, int count)
{
  double scratch[SUT_RUN_LENGTH], shift;
  SutRun run = sut_kernels_get_run (summing->kernels, summing->dtype, data, offset, count, scratch);
  SutRunMoments sums = { .min = INFINITY, .max = -INFINITY };

  sut_convert_to_double (run.dtype, run.data, &shift, 1);
  summing->kernels->measure (run, 0, count, shift, &sums);
  if (isfinite (sums.squares) && (sums.squares > SUT_TINY_SUM || sums.min == sums.max))
    {
      long double drift = (long double) sums.sum / count;

      return (Moments){
        count, sums.zeros, 0, sums.min, sums.max, shift + drift, sums.squares - drift * sums.sum
      };
    }

  if (run.data != (const guint8 *) scratch)
    sut_convert_to_double (run.dtype, run.data, scratch, count);
  return measure_carefully (scratch, NULL, count);
}

static void
measure_block (const SutBlock *block, gpointer partial, gpointer data)
{
  Moments *moments = partial;

  *moments = no_moments;
  for (gint64 offset = 0; offset < block->count; offset += SUT_RUN_LENGTH)
    {
      Moments run = measure_run (data, block->data, offset, MIN (SUT_RUN_LENGTH, block->count - offset));

      add_moments (moments, &run);
    }
}

static void
merge_moments (gconstpointer partial, gpointer data)
{
  add_moments (&((Summing *) data)->moments, partial);
}

static void
set_figures (SutStats *stats, const Moments *moments)
{
  long double spread = MAX (0, moments->spread);

  stats->finite = moments->finite;
  stats->zeros = moments->zeros;
  stats->nans = moments->nans;
  stats->infinities = stats->count - moments->finite - moments->nans;
  stats->min = stats->max = stats->mean = stats->deviation = stats->norm = NAN;
  if (moments->finite == 0)
    return;

  /* Adding zero turns -0 into 0, whichever of them came first. */
  stats->min = moments->min + 0.0;
  stats->max = moments->max + 0.0;
  stats->mean = moments->mean;
  stats->deviation = sqrtl (spread / moments->finite);
  stats->norm = sqrtl (spread + moments->mean * moments->mean * moments->finite);
}

/* @weights: (nullable) */
static void
bin_carefully (const SutStats *stats, const double *values, const gint64 *weights, int count, gint64 *bins)
{
  long double range = (long double) stats->max - stats->min;

  for (int i = 0; i < count; i++)
    if (isfinite (values[i]))
      {
        long double share = range > 0 ? ((long double) values[i] - stats->min) / range : 0.5;

        bins[(int) CLAMP (share * SUT_HISTOGRAM_BINS, 0, SUT_HISTOGRAM_BINS - 1)] +=
            weights != NULL ? weights[i] : 1;
      }
}

static void
bin_block (const SutBlock *block, gpointer partial, gpointer data)
{
  const Summing *summing = data;
  const SutStats *stats = summing->stats;
  /* Rounded up, so that a value right on an edge falls in the upper bin. */
  double scale = nextafter (SUT_HISTOGRAM_BINS / (stats->max - stats->min), INFINITY);
  /* The range of a float64 tensor may itself be too wide or too narrow for a double. */
  const SutKernels *kernels = isnormal (scale) ? summing->kernels : &sut_kernels_portable;
  double scratch[SUT_RUN_LENGTH];

  memset (partial, 0, sizeof (gint64[SUT_HISTOGRAM_BINS + 1]));
  for (gint64 offset = 0; offset < block->count; offset += SUT_RUN_LENGTH)
    {
      int count = MIN (SUT_RUN_LENGTH, block->count - offset);
      SutRun run = sut_kernels_get_run (kernels, summing->dtype, block->data, offset, count, scratch);

      if (isnormal (scale))
        kernels->bin (run, 0, count, stats->min, scale, partial);
      else
        bin_carefully (stats, (const double *) (const void *) run.data, NULL, count, partial);
    }
}

static void
merge_bins (gconstpointer partial, gpointer data)
{
  for (int i = 0; i < SUT_HISTOGRAM_BINS; i++)
    ((Summing *) data)->stats->histogram[i] += ((const gint64 *) partial)[i];
}

static gboolean
compute_in_two_passes (const SutScan *scan, SutStats *stats, SutJob *job, GError **error)
{
  Summing summing = { sut_kernels_get (), scan->tensor->dtype, no_moments, stats };

  if (!sut_scan_run (scan, measure_block, merge_moments, sizeof (Moments), &summing, job, error))
    return FALSE;
  set_figures (stats, &summing.moments);
  if (stats->min < stats->max)
    return sut_scan_run (scan, bin_block, merge_bins, sizeof (gint64[SUT_HISTOGRAM_BINS + 1]), &summing, job,
                         error);

  stats->histogram[SUT_HISTOGRAM_BINS / 2] = stats->finite;
  return sut_job_advance (job, sut_scan_measure (scan->tensor), error);
}

typedef struct
{
  int element_size;
  int n_patterns;
  gint64 **counts; /* a table for each worker, made when first needed */
} Counting;

static void
count_block (const SutBlock *block, gpointer partial, gpointer data)
{
  const Counting *counting = data;
  const guint8 *bytes = block->data;
  const guint16 *words = block->data;
  gint64 count = block->count;
  gint64 *counts;

  if (counting->counts[block->worker] == NULL)
    counting->counts[block->worker] = g_new0 (gint64, counting->n_patterns);
  counts = counting->counts[block->worker];

  if (counting->element_size == 1)
#pragma GCC unroll 8
    for (gint64 i = 0; i < count; i++)
      counts[bytes[i]]++;
  else
#pragma GCC unroll 8
    for (gint64 i = 0; i < count; i++)
      counts[words[i]]++;
}

static void
fold_patterns (const Counting *counting, int workers, SutDtype dtype, SutStats *stats)
{
  g_autofree guint8 *patterns = g_malloc_n (counting->n_patterns, counting->element_size);
  g_autofree gint64 *weights = g_new (gint64, counting->n_patterns);
  g_autofree double *values = NULL;
  Moments moments;
  int count = 0;

  for (int pattern = 0; pattern < counting->n_patterns; pattern++)
    {
      gint64 weight = 0;

      for (int worker = 0; worker < workers; worker++)
        weight += counting->counts[worker] != NULL ? counting->counts[worker][pattern] : 0;
      if (weight == 0)
        continue;
      memcpy (patterns + (gsize) count * counting->element_size, &pattern, counting->element_size);
      weights[count++] = weight;
    }

  values = g_new (double, count);
  sut_convert_to_double (dtype, patterns, values, count);
  moments = measure_carefully (values, weights, count);
  set_figures (stats, &moments);
  bin_carefully (stats, values, weights, count, stats->histogram);
}

static gboolean
compute_from_patterns (const SutScan *scan, SutStats *stats, SutJob *job, GError **error)
{
  int size = sut_dtype_size (scan->tensor->dtype), workers = sut_workers_count ();
  g_autofree gint64 **counts = g_new0 (gint64 *, workers);
  Counting counting = { size, 1 << (8 * size), counts };
  gboolean done = sut_scan_run (scan, count_block, NULL, 0, &counting, job, error);

  if (done)
    fold_patterns (&counting, workers, scan->tensor->dtype, stats);
  for (int i = 0; i < workers; i++)
    g_free (counts[i]);
  return done;
}

/* Folding the table must cost less than it saves. */
static gboolean
suits_patterns (SutTensor *tensor)
{
  int size = sut_dtype_size (tensor->dtype);

  return size <= 2 && tensor->count >= 8 << (8 * size);
}

static gint64
measure_work (SutTensor *tensor)
{
  return sut_scan_measure (tensor) * (suits_patterns (tensor) ? 1 : 2);
}

static gboolean
compute (SutTensor *tensor, SutStats *stats, SutJob *job, GError **error)
{
  SutScan scan;

  if (!sut_scan_check (tensor, error))
    return FALSE;
  *stats = (SutStats){ .count = tensor->count };
  sut_scan_init (&scan, tensor, NULL);
  return (suits_patterns (tensor) ? compute_from_patterns : compute_in_two_passes) (&scan, stats, job, error)
         && sut_tensor_verify (tensor, job, error);
}

gboolean
sut_stats_compute (SutTensor *tensor, SutStats *stats, SutJob *job, GError **error)
{
  sut_job_expect (job, measure_work (tensor));
  return compute (tensor, stats, job, error);
}

typedef struct
{
  const GPtrArray *tensors;
  const guint *firsts;
  SutStats *stats;
  SutJob *job;
} Batch;

static gboolean
compute_item (gint64 index, int worker, gpointer data, GError **error)
{
  const Batch *batch = data;

  return batch->firsts[index] != index
         || compute (batch->tensors->pdata[index], &batch->stats[index], batch->job, error);
}

gboolean
sut_stats_compute_all (const GPtrArray *tensors, SutStats *stats, SutJob *job, GError **error)
{
  g_autofree guint *firsts = sut_batch_find_firsts (tensors);
  g_autoptr (GArray) sizes = g_array_sized_new (FALSE, FALSE, sizeof (gint64), tensors->len);
  Batch batch = { tensors, firsts, stats, job };

  for (guint i = 0; i < tensors->len; i++)
    {
      gint64 size = firsts[i] == i ? measure_work (tensors->pdata[i]) : 0;

      g_array_append_val (sizes, size);
      sut_job_expect (job, size);
    }
  if (!sut_batch_run (sizes, compute_item, &batch, job, error))
    return FALSE;

  for (guint i = 0; i < tensors->len; i++)
    stats[i] = stats[firsts[i]];
  return TRUE;
}

double
sut_stats_get_bin_start (const SutStats *self, int bin)
{
  return self->min + ((long double) self->max - self->min) * bin / SUT_HISTOGRAM_BINS;
}
