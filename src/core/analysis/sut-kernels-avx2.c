/* The kernels for x86 processors with AVX2, FMA and F16C. Each takes eight elements at a time, widened to two
 * vectors of four doubles, and leaves the rest of a run to the portable kernel. A body is written once and
 * inlined for each dtype, which makes load() a few instructions without a branch. */
#include "config.h"

#include "core/analysis/sut-kernels.h"

#ifdef __x86_64__

#include "core/tensor/sut-convert.h"

#include <cpuid.h>
#include <immintrin.h>

#define LANES 8
#define TARGET __attribute__ ((target ("avx2,fma,f16c")))
#define INLINE TARGET __attribute__ ((always_inline)) inline

/* Runs @call with `dtype` as a constant. */
#define FOR_DTYPE_OF(run, call)                                                                              \
  G_STMT_START{ CASE (run, SUT_DTYPE_BFLOAT16, call) CASE (run, SUT_DTYPE_FLOAT16, call)                     \
                    CASE (run, SUT_DTYPE_FLOAT32, call) CASE (run, SUT_DTYPE_FLOAT64, call) } G_STMT_END
#define CASE(run, constant, call)                                                                            \
  if ((run).dtype == (constant))                                                                             \
    {                                                                                                        \
      const SutDtype dtype = (constant);                                                                     \
      (call);                                                                                                \
    }

typedef struct
{
  __m256d low, high;
} Eight;

static INLINE Eight
widen (__m128 low, __m128 high)
{
  return (Eight){ _mm256_cvtps_pd (low), _mm256_cvtps_pd (high) };
}

static INLINE Eight
load (SutDtype dtype, const guint8 *data, gsize index)
{
  __m128i halves, zero = _mm_setzero_si128 ();
  __m256 floats;

  switch (dtype)
    {
    case SUT_DTYPE_BFLOAT16:
      halves = _mm_loadu_si128 ((const void *) (data + 2 * index));
      return widen (_mm_castsi128_ps (_mm_unpacklo_epi16 (zero, halves)),
                    _mm_castsi128_ps (_mm_unpackhi_epi16 (zero, halves)));
    case SUT_DTYPE_FLOAT16:
      floats = _mm256_cvtph_ps (_mm_loadu_si128 ((const void *) (data + 2 * index)));
      return widen (_mm256_castps256_ps128 (floats), _mm256_extractf128_ps (floats, 1));
    case SUT_DTYPE_FLOAT32:
      return widen (_mm_loadu_ps ((const void *) (data + 4 * index)),
                    _mm_loadu_ps ((const void *) (data + 4 * index + 16)));
    default:
      return (Eight){ _mm256_loadu_pd ((const void *) (data + 8 * index)),
                      _mm256_loadu_pd ((const void *) (data + 8 * index + 32)) };
    }
}

static INLINE __m256d
absolute (__m256d x)
{
  return _mm256_andnot_pd (_mm256_set1_pd (-0.0), x);
}

static INLINE double
add_lanes (__m256d x)
{
  return (x[0] + x[1]) + (x[2] + x[3]);
}

/* A comparison leaves -1 in each lane where it holds. */
static INLINE __m256i
count_lanes (__m256i counts, __m256d comparison)
{
  return _mm256_sub_epi64 (counts, _mm256_castpd_si256 (comparison));
}

/* Where the last whole vector ends. */
static int
get_vector_end (int start, int end)
{
  return end - (end - start) % LANES;
}

/* The elements from @start up to @end, fewer than LANES, in their own places of a run of doubles. */
static SutRun
widen_rest (SutRun run, int start, int end, double *scratch)
{
  sut_convert_to_double (run.dtype, run.data + (gsize) start * sut_dtype_size (run.dtype), scratch + start,
                         end - start);
  return (SutRun){ SUT_DTYPE_FLOAT64, (const guint8 *) scratch };
}

static INLINE void
measure_vectors (SutDtype dtype, const guint8 *data, int start, int end, double shift, SutRunMoments *moments)
{
  __m256d min = _mm256_set1_pd (moments->min), max = _mm256_set1_pd (moments->max);
  __m256d zero = _mm256_setzero_pd (), sum = zero, squares = zero;
  __m256i zeros = _mm256_setzero_si256 ();

  for (int i = start; i < end; i += LANES)
    {
      Eight x = load (dtype, data, i);
      __m256d low = x.low - shift, high = x.high - shift;

      min = _mm256_min_pd (min, _mm256_min_pd (x.low, x.high));
      max = _mm256_max_pd (max, _mm256_max_pd (x.low, x.high));
      sum += low + high;
      squares += _mm256_fmadd_pd (low, low, high * high);
      zeros = count_lanes (zeros, _mm256_cmp_pd (x.low, zero, _CMP_EQ_OQ));
      zeros = count_lanes (zeros, _mm256_cmp_pd (x.high, zero, _CMP_EQ_OQ));
    }

  for (int lane = 0; lane < 4; lane++)
    {
      moments->min = MIN (moments->min, min[lane]);
      moments->max = MAX (moments->max, max[lane]);
      moments->zeros += zeros[lane];
    }
  moments->sum += add_lanes (sum);
  moments->squares += add_lanes (squares);
}

static TARGET void
measure (SutRun run, int start, int end, double shift, SutRunMoments *moments)
{
  int rest = get_vector_end (start, end);
  double scratch[SUT_RUN_LENGTH];

  FOR_DTYPE_OF (run, measure_vectors (dtype, run.data, start, rest, shift, moments));
  if (rest < end)
    sut_kernels_portable.measure (widen_rest (run, rest, end, scratch), rest, end, shift, moments);
}

/* What is not finite converts to 0x80000000, and so, as unsigned, comes to the one bin past the last. */
static INLINE __m128i
find_bins (__m256d x, double low, double scale)
{
  __m128i place = _mm256_cvttpd_epi32 ((x - low) * scale);

  place = _mm_min_epi32 (place, _mm_set1_epi32 (SUT_HISTOGRAM_BINS - 1));
  return _mm_min_epu32 (place, _mm_set1_epi32 (SUT_HISTOGRAM_BINS));
}

static INLINE void
find_all_bins (SutDtype dtype, const guint8 *data, int start, int end, double low, double scale,
               guint8 *places)
{
  for (int i = start; i < end; i += LANES)
    {
      Eight x = load (dtype, data, i);
      __m128i words = _mm_packus_epi32 (find_bins (x.low, low, scale), find_bins (x.high, low, scale));

      _mm_storel_epi64 ((void *) (places + i), _mm_packus_epi16 (words, words));
    }
}

static TARGET void
bin (SutRun run, int start, int end, double low, double scale, gint64 *bins)
{
  int rest = get_vector_end (start, end);
  double scratch[SUT_RUN_LENGTH];
  guint8 places[SUT_RUN_LENGTH] = { 0 };
  /* Most weights share a few bins; with a table for each lane, no count waits for the one before. */
  guint32 counts[LANES][SUT_HISTOGRAM_BINS + 1] = { 0 };

  FOR_DTYPE_OF (run, find_all_bins (dtype, run.data, start, rest, low, scale, places));
  for (int i = start; i < rest; i += LANES)
#pragma GCC unroll 8
    for (int lane = 0; lane < LANES; lane++)
      counts[lane][places[i + lane]]++;

  for (int i = 0; i <= SUT_HISTOGRAM_BINS; i++)
#pragma GCC unroll 8
    for (int lane = 0; lane < LANES; lane++)
      bins[i] += counts[lane][i];
  if (rest < end)
    sut_kernels_portable.bin (widen_rest (run, rest, end, scratch), rest, end, low, scale, bins);
}

static INLINE __m256d
exceeds (__m256d d, __m256d y, SutTolerance tolerance)
{
  __m256d bound = _mm256_set1_pd (tolerance.absolute);

  if (tolerance.relative != 0)
    bound += absolute (y) * tolerance.relative;
  return _mm256_cmp_pd (d, bound, _CMP_GT_OQ);
}

static INLINE void
compare_vectors (SutDtype dtype_a, const guint8 *a, SutDtype dtype_b, const guint8 *b, int start, int end,
                 SutTolerance tolerance, SutRunDifference *difference)
{
  __m256d max = _mm256_setzero_pd (), sum = max, dd = max, aa = max, bb = max, ab = max;
  __m256i changed = _mm256_setzero_si256 ();

  for (int i = start; i < end; i += LANES)
    {
      Eight x = load (dtype_a, a, i), y = load (dtype_b, b, i);
      __m256d low = absolute (x.low - y.low), high = absolute (x.high - y.high);

      max = _mm256_max_pd (max, _mm256_max_pd (low, high));
      sum += low + high;
      dd = _mm256_fmadd_pd (low, low, _mm256_fmadd_pd (high, high, dd));
      aa = _mm256_fmadd_pd (x.low, x.low, _mm256_fmadd_pd (x.high, x.high, aa));
      bb = _mm256_fmadd_pd (y.low, y.low, _mm256_fmadd_pd (y.high, y.high, bb));
      ab = _mm256_fmadd_pd (x.low, y.low, _mm256_fmadd_pd (x.high, y.high, ab));
      changed = count_lanes (changed, exceeds (low, y.low, tolerance));
      changed = count_lanes (changed, exceeds (high, y.high, tolerance));
    }

  for (int lane = 0; lane < 4; lane++)
    {
      difference->max_abs = MAX (difference->max_abs, max[lane]);
      difference->changed += changed[lane];
    }
  difference->sum_abs += add_lanes (sum);
  difference->dd += add_lanes (dd);
  difference->aa += add_lanes (aa);
  difference->bb += add_lanes (bb);
  difference->ab += add_lanes (ab);
}

static TARGET void
compare (SutRun a, SutRun b, int start, int end, SutTolerance tolerance, SutRunDifference *difference)
{
  SutTolerance constant = { tolerance.absolute, 0 };
  int rest = get_vector_end (start, end);
  double scratch_a[SUT_RUN_LENGTH], scratch_b[SUT_RUN_LENGTH];

  if (a.dtype == b.dtype && tolerance.relative == 0)
    FOR_DTYPE_OF (a, compare_vectors (dtype, a.data, dtype, b.data, start, rest, constant, difference));
  else
    FOR_DTYPE_OF (a, compare_vectors (dtype, a.data, b.dtype, b.data, start, rest, tolerance, difference));
  if (rest < end)
    sut_kernels_portable.compare (widen_rest (a, rest, end, scratch_a), widen_rest (b, rest, end, scratch_b),
                                  rest, end, tolerance, difference);
}

static INLINE void
fold_vectors (SutDtype dtype, const guint8 *data, int start, int end, int rows, gsize stride,
              SutColumns *columns)
{
  for (int i = start; i < end; i += LANES)
    {
      Eight min = load (SUT_DTYPE_FLOAT64, (guint8 *) columns->min, i);
      Eight max = load (SUT_DTYPE_FLOAT64, (guint8 *) columns->max, i);
      Eight sum = load (SUT_DTYPE_FLOAT64, (guint8 *) columns->sum, i);

      for (int row = 0; row < rows; row++)
        {
          Eight x = load (dtype, data + row * stride, i);

          min = (Eight){ _mm256_min_pd (min.low, x.low), _mm256_min_pd (min.high, x.high) };
          max = (Eight){ _mm256_max_pd (max.low, x.low), _mm256_max_pd (max.high, x.high) };
          sum = (Eight){ sum.low + x.low, sum.high + x.high };
        }
      _mm256_storeu_pd (columns->min + i, min.low);
      _mm256_storeu_pd (columns->min + i + 4, min.high);
      _mm256_storeu_pd (columns->max + i, max.low);
      _mm256_storeu_pd (columns->max + i + 4, max.high);
      _mm256_storeu_pd (columns->sum + i, sum.low);
      _mm256_storeu_pd (columns->sum + i + 4, sum.high);
    }
}

static TARGET void
fold (SutRun run, int start, int end, int rows, gsize stride, SutColumns *columns)
{
  int rest = get_vector_end (start, end);
  double scratch[SUT_RUN_LENGTH];

  FOR_DTYPE_OF (run, fold_vectors (dtype, run.data, start, rest, rows, stride, columns));
  for (int row = 0; rest < end && row < rows; row++, run.data += stride)
    sut_kernels_portable.fold (widen_rest (run, rest, end, scratch), rest, end, 1, 0, columns);
}

/* Not every compiler's __builtin_cpu_supports() knows it. */
static gboolean
has_f16c (void)
{
  unsigned int eax, ebx, ecx, edx;

  return __get_cpuid (1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C) != 0;
}

const SutKernels *
sut_kernels_get_avx2 (void)
{
  static const SutKernels kernels = {
    1U << SUT_DTYPE_BFLOAT16 | 1U << SUT_DTYPE_FLOAT16 | 1U << SUT_DTYPE_FLOAT32 | 1U << SUT_DTYPE_FLOAT64,
    measure,
    bin,
    compare,
    fold,
  };
  static gboolean supported;
  static gsize asked;

  /* A virtual machine traps CPUID, which makes it slow. */
  if (g_once_init_enter (&asked))
    {
      supported = __builtin_cpu_supports ("avx2") && __builtin_cpu_supports ("fma") && has_f16c ();
      g_once_init_leave (&asked, TRUE);
    }
  return supported ? &kernels : NULL;
}

#else

const SutKernels *
sut_kernels_get_avx2 (void)
{
  return NULL;
}

#endif
