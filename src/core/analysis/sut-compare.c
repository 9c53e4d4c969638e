#include "config.h"

#include "core/analysis/sut-compare.h"

#include "core/analysis/sut-kernels.h"
#include "core/analysis/sut-scan.h"
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-strided.h"

#include <math.h>

/* A long double has the range for the square of any double. */
typedef struct
{
  gint64 finite; /* places where both sides are */
  gint64 changed, nonfinite;
  long double max_abs, sum_abs;
  long double dd, aa, bb, ab;
} Sums;

typedef struct
{
  const SutKernels *kernels;
  SutDtype dtype_a, dtype_b;
  SutTolerance tolerance;
  Sums sums;
} Comparing;

typedef struct
{
  long double real, imaginary;
} Number;

static void
add_sums (Sums *self, const Sums *other)
{
  self->finite += other->finite;
  self->changed += other->changed;
  self->nonfinite += other->nonfinite;
  self->max_abs = MAX (self->max_abs, other->max_abs);
  self->sum_abs += other->sum_abs;
  self->dd += other->dd;
  self->aa += other->aa;
  self->bb += other->bb;
  self->ab += other->ab;
}

static gboolean
fits_double (SutDtype dtype)
{
  return dtype != SUT_DTYPE_INT64 && dtype != SUT_DTYPE_UINT64 && sut_dtype_kind (dtype) != SUT_KIND_COMPLEX;
}

/* @data is aligned; @rounded is its element @index as a double. */
static Number
load_exactly (SutDtype dtype, const void *data, gint64 index, double rounded)
{
  switch (dtype)
    {
    case SUT_DTYPE_INT64:
      return (Number){ ((const gint64 *) data)[index], 0 };
    case SUT_DTYPE_UINT64:
      return (Number){ ((const guint64 *) data)[index], 0 };
    case SUT_DTYPE_COMPLEX64:
      return (Number){ ((const float *) data)[2 * index], ((const float *) data)[2 * index + 1] };
    case SUT_DTYPE_COMPLEX128:
      return (Number){ ((const double *) data)[2 * index], ((const double *) data)[2 * index + 1] };
    default:
      return (Number){ rounded, 0 };
    }
}

static gboolean
is_same (long double x, long double y)
{
  return x == y || (isnan (x) && isnan (y));
}

static long double
dot (Number x, Number y)
{
  return x.real * y.real + x.imaginary * y.imaginary;
}

static long double
magnitude (Number x)
{
  return x.imaginary == 0 ? fabsl (x.real) : sqrtl (dot (x, x));
}

static void
add_finite (Sums *sums, Number x, Number y, SutTolerance tolerance)
{
  Number d = { x.real - y.real, x.imaginary - y.imaginary };
  long double distance = magnitude (d);

  sums->finite++;
  sums->changed += distance > tolerance.absolute + tolerance.relative * magnitude (y);
  sums->max_abs = MAX (sums->max_abs, distance);
  sums->sum_abs += distance;
  sums->dd += dot (d, d);
  sums->aa += dot (x, x);
  sums->bb += dot (y, y);
  sums->ab += dot (x, y);
}

static void
compare_carefully (const Comparing *comparing, const SutBlock *block, gint64 offset, int count, Sums *sums)
{
  SutDtype dtype_a = comparing->dtype_a, dtype_b = comparing->dtype_b;
  gboolean rounded = !fits_double (dtype_a) || !fits_double (dtype_b);
  double a[SUT_RUN_LENGTH], b[SUT_RUN_LENGTH];

  sut_convert_to_double (dtype_a, (const guint8 *) block->data + offset * sut_dtype_size (dtype_a), a, count);
  sut_convert_to_double (dtype_b, (const guint8 *) block->partner_data + offset * sut_dtype_size (dtype_b), b,
                         count);
  for (int i = 0; i < count; i++)
    {
      Number x = load_exactly (dtype_a, block->data, offset + i, a[i]);
      Number y = load_exactly (dtype_b, block->partner_data, offset + i, b[i]);

      if (rounded ? isfinite (dot (x, x) + dot (y, y)) : isfinite (a[i]) && isfinite (b[i]))
        add_finite (sums, x, y, comparing->tolerance);
      else if (!is_same (x.real, y.real) || !is_same (x.imaginary, y.imaginary))
        sums->nonfinite++;
    }
}

static gboolean
is_trustworthy (const Comparing *comparing, const SutRunDifference *run)
{
  if (!isfinite (run->aa + run->bb + run->dd))
    return FALSE;
  if (comparing->dtype_a != SUT_DTYPE_FLOAT64 && comparing->dtype_b != SUT_DTYPE_FLOAT64)
    return TRUE;
  return run->aa > SUT_TINY_SUM && run->bb > SUT_TINY_SUM && (run->dd > SUT_TINY_SUM || run->max_abs == 0);
}

/* Returns: FALSE, having added nothing, if the run needs more care. */
static gboolean
compare_quickly (const Comparing *comparing, const SutBlock *block, gint64 offset, int count, Sums *sums)
{
  const SutKernels *kernels = comparing->kernels;
  double scratch_a[SUT_RUN_LENGTH], scratch_b[SUT_RUN_LENGTH];
  SutRun a = sut_kernels_get_run (kernels, comparing->dtype_a, block->data, offset, count, scratch_a);
  SutRun b = sut_kernels_get_run (kernels, comparing->dtype_b, block->partner_data, offset, count, scratch_b);
  SutRunDifference run = { 0 };

  kernels->compare (a, b, 0, count, comparing->tolerance, &run);
  if (!is_trustworthy (comparing, &run))
    return FALSE;
  add_sums (sums, &(Sums){ count, run.changed, 0, run.max_abs, run.sum_abs, run.dd, run.aa, run.bb, run.ab });
  return TRUE;
}

static void
compare_block (const SutBlock *block, gpointer partial, gpointer data)
{
  const Comparing *comparing = data;
  gboolean quick = fits_double (comparing->dtype_a) && fits_double (comparing->dtype_b);
  Sums sums = { 0 };

  for (gint64 offset = 0; offset < block->count; offset += SUT_RUN_LENGTH)
    {
      int count = MIN (SUT_RUN_LENGTH, block->count - offset);

      if (!quick || !compare_quickly (comparing, block, offset, count, &sums))
        compare_carefully (comparing, block, offset, count, &sums);
    }
  *(Sums *) partial = sums;
}

static void
merge_sums (gconstpointer partial, gpointer data)
{
  add_sums (&((Comparing *) data)->sums, partial);
}

static double
get_cosine (const Sums *sums)
{
  if (sums->dd == 0)
    return 1;
  if (sums->aa == 0 || sums->bb == 0)
    return NAN;
  return CLAMP (sums->ab / (sqrtl (sums->aa) * sqrtl (sums->bb)), -1, 1);
}

static SutDiffResult
conclude (const Sums *sums, gint64 count)
{
  gint64 changed = sums->changed + sums->nonfinite;
  SutDiffResult result = sut_diff_result_from_status (changed > 0 ? SUT_DIFF_CHANGED : SUT_DIFF_SAME);

  result.has_figures = TRUE;
  result.changed = changed;
  result.nonfinite = sums->nonfinite;
  result.share_changed = count > 0 ? (double) changed / count : 0;
  if (sums->finite == 0 && changed > 0)
    return result;

  result.max_abs = sums->max_abs;
  result.mean_abs = sums->finite > 0 ? sums->sum_abs / sums->finite : 0;
  result.rel_l2 = sums->dd == 0 ? 0 : sums->aa == 0 ? INFINITY : sqrtl (sums->dd / sums->aa);
  result.cosine = get_cosine (sums);
  result.norm_a = sqrtl (sums->aa);
  result.norm_b = sqrtl (sums->bb);
  return result;
}

static gboolean
compare_elements (SutTensor *a, SutTensor *b, SutTolerance tolerance, SutDiffResult *result, SutJob *job,
                  GError **error)
{
  Comparing comparing = { sut_kernels_get (), a->dtype, b->dtype, tolerance };
  SutScan scan;

  sut_scan_init (&scan, a, b);
  if (!sut_scan_run (&scan, compare_block, merge_sums, sizeof (Sums), &comparing, job, error)
      || !sut_tensor_verify (a, job, error) || !sut_tensor_verify (b, job, error))
    return FALSE;
  *result = conclude (&comparing.sums, a->count);
  return TRUE;
}

static gboolean
have_like_bytes (SutTensor *a, SutTensor *b)
{
  return a->source != NULL && b->source != NULL && a->source->size == b->source->size
         && g_strcmp0 (a->encoding, b->encoding) == 0;
}

static gboolean
compare_bytes (SutSource *a, SutSource *b, SutDiffResult *result, SutJob *job, GError **error)
{
  g_autoptr (SutTensor) bytes_a = sut_tensor_new_strided (a, 0, SUT_DTYPE_UINT8, 1, &a->size, NULL);
  g_autoptr (SutTensor) bytes_b = sut_tensor_new_strided (b, 0, SUT_DTYPE_UINT8, 1, &b->size, NULL);

  if (!compare_elements (bytes_a, bytes_b, (SutTolerance){ 0 }, result, job, error))
    return FALSE;
  *result = sut_diff_result_from_status (result->status);
  return TRUE;
}

SutDiffResult
sut_diff_result_from_status (SutDiffStatus status)
{
  return (SutDiffResult){ .status = status, .max_abs = NAN, .mean_abs = NAN, .rel_l2 = NAN, .cosine = NAN };
}

gint64
sut_compare_measure (SutTensor *a, SutTensor *b)
{
  if (a == b)
    return 0;
  if (sut_tensor_is_opaque (a) || sut_tensor_is_opaque (b))
    return have_like_bytes (a, b) ? 2 * a->source->size : 0;
  return sut_scan_measure (a) + sut_scan_measure (b);
}

gboolean
sut_compare (SutTensor *a, SutTensor *b, SutTolerance tolerance, SutDiffResult *result, SutJob *job,
             GError **error)
{
  gboolean opaque = sut_tensor_is_opaque (a) || sut_tensor_is_opaque (b);

  /* An edited model shares most tensors with its original. */
  if (a == b)
    *result = opaque ? sut_diff_result_from_status (SUT_DIFF_SAME) : conclude (&(Sums){ 0 }, a->count);
  else if (!opaque)
    return compare_elements (a, b, tolerance, result, job, error);
  else if (have_like_bytes (a, b))
    return compare_bytes (a->source, b->source, result, job, error);
  else
    *result = sut_diff_result_from_status (SUT_DIFF_OPAQUE);
  return TRUE;
}
