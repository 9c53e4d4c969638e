/* The inner loops of statistics, diffs and heatmaps. Private to this folder.
 *
 * They sum in float64, which no square of a float32 can overflow or underflow, and they do not look out for
 * NaN or infinity: one spoils a sum, and the caller then goes over that run again with care. */
#pragma once

#include "core/analysis/sut-diff.h"
#include "core/analysis/sut-stats.h"

/* The most elements that one call takes along a run. */
#define SUT_RUN_LENGTH 2048
/* A sum of squares below this may have lost terms to underflow, which only float64 elements can cause. */
#define SUT_TINY_SUM 1e-280

/* Elements that a kernel can load. */
typedef struct
{
  SutDtype dtype;
  const guint8 *data;
} SutRun;

typedef struct
{
  double min, max;
  double sum, squares; /* of each element less a shift */
  gint64 zeros;
} SutRunMoments;

typedef struct
{
  double max_abs, sum_abs;
  double dd, aa, bb, ab; /* sums of products, where d is a - b */
  gint64 changed;
} SutRunDifference;

/* For each of up to SUT_RUN_LENGTH columns. */
typedef struct
{
  double min[SUT_RUN_LENGTH], max[SUT_RUN_LENGTH], sum[SUT_RUN_LENGTH];
} SutColumns;

/* Each function takes the elements from @start up to @end, and adds them to what its last argument holds. */
typedef struct
{
  guint32 dtypes; /* a bit for each SutDtype that it loads; always float64 */

  void (*measure) (SutRun run, int start, int end, double shift, SutRunMoments *moments);
  /* Counts x in bin (x - @low) * @scale, where @low is the least finite x and the greatest comes to about
   * SUT_HISTOGRAM_BINS. @bins has one more, for what is not finite. */
  void (*bin) (SutRun run, int start, int end, double low, double scale, gint64 *bins);
  void (*compare) (SutRun a, SutRun b, int start, int end, SutTolerance tolerance,
                   SutRunDifference *difference);
  /* Goes down @rows runs that lie @stride bytes apart. */
  void (*fold) (SutRun run, int start, int end, int rows, gsize stride, SutColumns *columns);
} SutKernels;

extern const SutKernels sut_kernels_portable;
/* Returns: (nullable): NULL where the processor lacks them. */
const SutKernels *sut_kernels_get_avx2 (void);
/* The fastest that this processor runs; the portable ones if $SUTURE_KERNELS is `portable`. */
const SutKernels *sut_kernels_get (void);

static inline gboolean
sut_kernels_load (const SutKernels *self, SutDtype dtype)
{
  return (self->dtypes >> dtype) & 1;
}

/* As a diff sees it: NaN equals NaN, and an infinity itself. */
static inline double
sut_subtract (double a, double b)
{
  return (a == b) | ((a != a) & (b != b)) ? 0 : a - b;
}

/* Returns @count elements of @data from @offset on, converted into @scratch unless the kernels load them. */
SutRun sut_kernels_get_run (const SutKernels *self, SutDtype dtype, const void *data, gint64 offset,
                            int count, double *scratch);
