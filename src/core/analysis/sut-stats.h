/* Exact statistics of a tensor, summed in float64 on all cores and in bounded memory. The figures do not
 * depend on the number of threads. For a region, pass a slice. A complex number counts as its magnitude. */
#pragma once

#include "core/tensor/sut-tensor.h"

#define SUT_HISTOGRAM_BINS 64

typedef struct
{
  gint64 count; /* all elements */
  gint64 finite;
  gint64 zeros;
  gint64 nans;
  gint64 infinities; /* of either sign */

  /* Over the finite elements; NaN if there are none. */
  double min, max, mean;
  double deviation; /* of the population, as numpy.std() gives it */
  double norm;      /* L2 */
  /* Equal bins from @min to @max, the last one including @max. A constant tensor fills the middle one. */
  gint64 histogram[SUT_HISTOGRAM_BINS];
} SutStats;

/* Blocks. Announces its own work to @job. An opaque tensor is SUT_ERROR_UNSUPPORTED. */
gboolean sut_stats_compute (SutTensor *tensor, SutStats *stats, SutJob *job, GError **error);
/* The same for each of @tensors (of SutTensor), into as many @stats; a repeated tensor is read once. */
gboolean sut_stats_compute_all (const GPtrArray *tensors, SutStats *stats, SutJob *job, GError **error);

/* The value at which @bin begins; SUT_HISTOGRAM_BINS gives the end of the last. */
double sut_stats_get_bin_start (const SutStats *self, int bin);
