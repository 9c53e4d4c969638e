/* Tensors whose values are computed from their position: constant and random ones.
 *
 * A recipe must give the same bytes in every release and on every machine. So the random numbers use only
 * operations that IEEE 754 rounds exactly, never the C library's log(), and the formulas never change. */
#include <math.h>

#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-views.h"

#define BATCH 512
#define FRACTION_BITS 52
#define GOLDEN_GAMMA 0x9E3779B97F4A7C15

typedef struct
{
  SutTensor parent;
  double mean;
  double deviation;
  double limit; /* in deviations */
  guint64 stream;
} Generated;

/* SplitMix64's finaliser. */
static guint64
mix (guint64 x)
{
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

/* By the series of atanh; good to about 1e-11. @x is positive and not subnormal. */
static double
portable_log (double x)
{
  double mantissa = x * G_SQRT2;
  guint64 bits;
  int exponent;

  /* What frexp() does, without the call. */
  memcpy (&bits, &mantissa, sizeof bits);
  exponent = (int) (bits >> FRACTION_BITS) - G_IEEE754_DOUBLE_BIAS;
  bits =
      (bits & (((guint64) 1 << FRACTION_BITS) - 1)) | (guint64) (G_IEEE754_DOUBLE_BIAS - 1) << FRACTION_BITS;
  memcpy (&mantissa, &bits, sizeof bits);
  mantissa *= G_SQRT2;

  double t = (mantissa - 1) / (mantissa + 1);
  double u = t * t;
  double series = 1 + u * (1.0 / 3 + u * (1.0 / 5 + u * (1.0 / 7 + u * (1.0 / 9 + u * (1.0 / 11)))));

  return 2 * t * series + exponent * G_LN2;
}

/* Marsaglia's polar method, for the @count positions from @first on. Each round draws once for all that are
 * still refused, in short loops without a branch, so that the processor works on several at a time. */
static void
draw_normals (const Generated *self, gint64 first, int count, double *values)
{
  guint64 states[BATCH];
  double xs[BATCH], radii[BATCH], logs[BATCH];
  int places[BATCH];

  for (int i = 0; i < count; i++)
    {
      states[i] = mix (self->stream + (guint64) (first + i) * GOLDEN_GAMMA);
      places[i] = i;
    }
  for (int refused = 0; count > 0; count = refused, refused = 0)
    {
      for (int i = 0; i < count; i++)
        {
          guint64 bits = mix (states[i]);
          double y = ((double) (guint32) (bits >> 32) + 0.5) * 0x1p-31 - 1;

          xs[i] = ((double) (guint32) bits + 0.5) * 0x1p-31 - 1;
          radii[i] = xs[i] * xs[i] + y * y;
        }
      for (int i = 0; i < count; i++)
        logs[i] = portable_log (radii[i]);
      for (int i = 0; i < count; i++)
        xs[i] *= sqrt (fabs (2 * logs[i]) / radii[i]);
      for (int i = 0; i < count; i++)
        {
          values[places[i]] = xs[i];
          places[refused] = places[i];
          states[refused] = states[i] + GOLDEN_GAMMA;
          refused += ((radii[i] >= 1) | (fabs (xs[i]) >= self->limit)) ? 1 : 0;
        }
    }
}

static void
generate_run (Generated *self, gint64 position, gint64 count, guint8 *out)
{
  double values[BATCH];

  for (gint64 done = 0; done < count; done += BATCH)
    {
      int part = (int) MIN (count - done, BATCH);

      if (self->deviation != 0)
        draw_normals (self, position + done, part, values);
      for (int i = 0; i < part; i++)
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): every place has been drawn */
        values[i] = self->deviation == 0 ? self->mean : self->mean + self->deviation * values[i];
      sut_convert_from_double (self->parent.dtype, values, out + done * sut_dtype_size (self->parent.dtype),
                               part);
    }
}

static gboolean
generated_read (SutTensor *tensor, const SutBox *box, void *out, GError **error)
{
  gint64 run = box->rank > 0 ? box->size[box->rank - 1] : 1;
  gint64 count = sut_box_count (box);
  gint64 strides[SUT_MAX_RANK];

  sut_shape_get_strides (tensor->rank, tensor->shape, 1, strides);
  for (gint64 done = 0; done < count; done += run)
    generate_run ((Generated *) tensor, sut_box_locate (box, strides, done), run,
                  (guint8 *) out + done * sut_dtype_size (tensor->dtype));
  return TRUE;
}

SutTensor *
sut_tensor_new_normal (SutDtype dtype, int rank, const gint64 *shape, double mean, double deviation,
                       guint64 seed, const char *key)
{
  static const SutTensorClass klass = { .read = generated_read };
  Generated *self = sut_tensor_alloc (&klass, sizeof *self, dtype, rank, shape);

  self->mean = mean;
  self->deviation = deviation;
  self->limit = INFINITY;
  self->stream = mix (seed + GOLDEN_GAMMA);
  for (; *key; key++)
    self->stream = mix (self->stream + (guchar) *key);
  /* Any box costs the same, so it leaves the choice to whatever it is joined with. */
  for (int axis = 0; axis < rank; axis++)
    self->parent.grain[axis] = 1;
  return &self->parent;
}

SutTensor *
sut_tensor_new_filled (SutDtype dtype, int rank, const gint64 *shape, double value)
{
  return sut_tensor_new_normal (dtype, rank, shape, value, 0, 0, "");
}

SutTensor *
sut_tensor_new_truncated_normal (SutDtype dtype, int rank, const gint64 *shape, double deviation,
                                 guint64 seed, const char *key)
{
  SutTensor *self = sut_tensor_new_normal (dtype, rank, shape, 0, deviation, seed, key);

  ((Generated *) self)->limit = 2;
  return self;
}
