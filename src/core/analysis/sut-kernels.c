/* The portable kernels, which are the reference for the others, and the choice among them. */
#include "config.h"

#include "core/analysis/sut-kernels.h"

#include "core/tensor/sut-convert.h"

#include <math.h>
#include <string.h>

static inline double
load (SutRun run, int index)
{
  double value;

  memcpy (&value, run.data + index * sizeof value, sizeof value);
  return value;
}

static void
measure (SutRun run, int start, int end, double shift, SutRunMoments *moments)
{
  SutRunMoments sums = *moments;

  for (int i = start; i < end; i++)
    {
      double x = load (run, i);

      sums.min = MIN (sums.min, x);
      sums.max = MAX (sums.max, x);
      sums.sum += x - shift;
      sums.squares += (x - shift) * (x - shift);
      sums.zeros += x == 0;
    }
  *moments = sums;
}

static void
bin (SutRun run, int start, int end, double low, double scale, gint64 *bins)
{
  for (int i = start; i < end; i++)
    {
      double place = (load (run, i) - low) * scale;

      bins[isfinite (place) ? (int) CLAMP (place, 0, SUT_HISTOGRAM_BINS - 1) : SUT_HISTOGRAM_BINS]++;
    }
}

static void
compare (SutRun a, SutRun b, int start, int end, SutTolerance tolerance, SutRunDifference *difference)
{
  SutRunDifference sums = *difference;

  for (int i = start; i < end; i++)
    {
      double x = load (a, i), y = load (b, i), d = fabs (x - y);

      sums.max_abs = MAX (sums.max_abs, d);
      sums.sum_abs += d;
      sums.dd += d * d;
      sums.aa += x * x;
      sums.bb += y * y;
      sums.ab += x * y;
      sums.changed += d > tolerance.absolute + tolerance.relative * fabs (y);
    }
  *difference = sums;
}

static void
fold (SutRun run, int start, int end, int rows, gsize stride, SutColumns *columns)
{
  for (int row = 0; row < rows; row++, run.data += stride)
    for (int i = start; i < end; i++)
      {
        double x = load (run, i);

        columns->min[i] = MIN (columns->min[i], x);
        columns->max[i] = MAX (columns->max[i], x);
        columns->sum[i] += x;
      }
}

const SutKernels sut_kernels_portable = { 1U << SUT_DTYPE_FLOAT64, measure, bin, compare, fold };

const SutKernels *
sut_kernels_get (void)
{
  const SutKernels *fast = sut_kernels_get_avx2 ();

  return fast == NULL || g_strcmp0 (g_getenv ("SUTURE_KERNELS"), "portable") == 0 ? &sut_kernels_portable
                                                                                  : fast;
}

SutRun
sut_kernels_get_run (const SutKernels *self, SutDtype dtype, const void *data, gint64 offset, int count,
                     double *scratch)
{
  const guint8 *first = (const guint8 *) data + offset * sut_dtype_size (dtype);

  if (sut_kernels_load (self, dtype))
    return (SutRun){ dtype, first };
  sut_convert_to_double (dtype, first, scratch, count);
  return (SutRun){ SUT_DTYPE_FLOAT64, (const guint8 *) scratch };
}
