#include <math.h>

#include "core/tensor/sut-linear.h"
#include "core/tensor/sut-resample.h"

static double
weigh (SutResampleMethod method, double distance)
{
  const double a = -0.5;
  double t = fabs (distance);

  if (method == SUT_RESAMPLE_BILINEAR)
    return MAX (1 - t, 0);
  if (t < 1)
    return ((a + 2) * t - (a + 3)) * t * t + 1;
  return t < 2 ? a * (((t - 5) * t + 8) * t - 4) : 0;
}

static void
add_tap (GArray *taps, gint64 from, double weight)
{
  SutTap tap = { .from = from, .weights = { weight } };

  g_array_append_val (taps, tap);
}

/* Replaces @taps with those that make sample @i of @m out of @n. */
static void
find_taps (SutResampleMethod method, gint64 n, gint64 m, gint64 i, GArray *taps)
{
  double scale = (double) n / (double) m;
  double centre = ((double) i + 0.5) * scale, spread = MAX (scale, 1), sum = 0;
  double reach = (method == SUT_RESAMPLE_BICUBIC ? 2 : 1) * spread;

  g_array_set_size (taps, 0);
  if (n == m)
    {
      add_tap (taps, i, 1);
      return;
    }
  if (method == SUT_RESAMPLE_ZOOM)
    {
      /* scipy does not clamp, and gives zeros where rounding takes the last sample past the edge. */
      double x = MIN ((double) i * (m > 1 ? (double) (n - 1) / (double) (m - 1) : 1), (double) (n - 1));
      double near = 1 - (x - floor (x));

      add_tap (taps, (gint64) x, near);
      add_tap (taps, MIN ((gint64) x + 1, n - 1), 1 - near);
      return;
    }
  for (gint64 j = MAX ((gint64) (centre - reach + 0.5), 0); j < MIN ((gint64) (centre + reach + 0.5), n); j++)
    {
      double weight = weigh (method, ((double) j + 0.5 - centre) / spread);

      add_tap (taps, j, weight);
      sum += weight;
    }
  for (guint k = 0; k < taps->len; k++)
    g_array_index (taps, SutTap, k).weights[0] /= sum;
}

SutTensor *
sut_tensor_resample (SutTensor *input, int axis, SutGrid from, SutGrid to, SutResampleMethod method)
{
  g_autoptr (GArray) taps = g_array_new (FALSE, FALSE, sizeof (SutTap));
  g_autoptr (GArray) down = g_array_new (FALSE, FALSE, sizeof (SutTap));
  g_autoptr (GArray) across = g_array_new (FALSE, FALSE, sizeof (SutTap));

  for (gint64 i = 0; i < to.height * to.width; i++)
    {
      find_taps (method, from.height, to.height, i / to.width, down);
      find_taps (method, from.width, to.width, i % to.width, across);
      for (guint k = 0; k < down->len * across->len; k++)
        {
          const SutTap *y = &g_array_index (down, SutTap, k / across->len);
          const SutTap *x = &g_array_index (across, SutTap, k % across->len);
          SutTap tap = { i, y->from * from.width + x->from, { y->weights[0], x->weights[0] } };

          g_array_append_val (taps, tap);
        }
    }
  return sut_tensor_mix (input, axis, to.height * to.width, taps);
}
