#include "core/analysis/sut-colormap.h"

#include <float.h>
#include <math.h>

#define MAX_TICKS 7

static SutHeatmap *
make_row (const double *values, int count)
{
  SutHeatmap *heatmap = g_new0 (SutHeatmap, 1);

  *heatmap = (SutHeatmap){
    { 0, 0, 1, count }, count, 1, .min = INFINITY, .max = -INFINITY, .cells = g_new (SutCell, count)
  };
  for (int i = 0; i < count; i++)
    {
      heatmap->cells[i] = (SutCell){ values[i], values[i], values[i], isnan (values[i]) ? SUT_CELL_NAN : 0 };
      heatmap->min = fmin (heatmap->min, values[i]);
      heatmap->max = fmax (heatmap->max, values[i]);
    }
  return heatmap;
}

static SutColorScale
fit (const SutHeatmap *heatmap, SutRange range)
{
  SutColorScale scale;

  sut_color_scale_fit (&scale, &heatmap, 1, SUT_REDUCTION_EXTREME, range, FALSE);
  return scale;
}

static void
test_pixels (void)
{
  g_autoptr (SutHeatmap) signs = make_row ((double[]){ -2, 0, 1, NAN }, 4);
  g_autoptr (SutHeatmap) magnitudes = make_row ((double[]){ 1, 2, 3 }, 3);
  SutColorScale scale = fit (signs, SUT_RANGE_LINEAR);
  guint32 pixels[4];

  sut_color_scale_paint (&scale, signs, pixels);
  g_assert_cmphex (pixels[0], ==, 0xFF0B306E);
  g_assert_cmphex (pixels[1], ==, 0xFFFAFAF8);
  g_assert_cmphex (pixels[2] >> 16 & 0xFF, >, 3 * (pixels[2] & 0xFF)); /* orange */
  g_assert_cmphex (pixels[3], ==, SUT_COLOR_NAN);

  scale = fit (magnitudes, SUT_RANGE_LINEAR);
  sut_color_scale_paint (&scale, magnitudes, pixels);
  g_assert_cmphex (pixels[0], ==, 0xFF440256);
  g_assert_cmphex (pixels[1], ==, 0xFF21908C);
  g_assert_cmphex (pixels[2], ==, 0xFFFDE725);
}

static void
test_ranges (void)
{
  g_autofree double *values = g_new (double, 1000);
  g_autoptr (SutHeatmap) heatmap = NULL;
  SutColorScale scale;

  for (int i = 0; i < 1000; i++)
    values[i] = i == 3 ? 1000 : (i - 500) / 1000.0;
  heatmap = make_row (values, 1000);

  scale = fit (heatmap, SUT_RANGE_LINEAR);
  g_assert_cmpfloat (scale.low, ==, -1000);
  g_assert_false (scale.clipped);

  scale = fit (heatmap, SUT_RANGE_PERCENTILE);
  g_assert_cmpfloat_with_epsilon (scale.high, 0.495, 0.002);
  g_assert_true (scale.clipped);
  g_assert_cmpfloat (sut_color_scale_get_position (&scale, 1000), ==, 1);

  scale = fit (heatmap, SUT_RANGE_SYMLOG);
  g_assert_cmpfloat (scale.high, ==, 1000);
  g_assert_cmpfloat (sut_color_scale_get_position (&scale, 0), ==, 0.5);
  g_assert_cmpfloat (sut_color_scale_get_position (&scale, 0.4), >, 0.6);
}

static void
test_round_ticks (void)
{
  SutColorScale linear = { .low = -0.31, .high = 0.31 },
                logarithmic = { .low = -300, .high = 300, .knee = 0.01 };
  const double wanted[] = { -100, -1, -0.01, 0, 0.01, 1, 100 };
  double ticks[MAX_TICKS];

  g_assert_cmpint (sut_color_scale_get_ticks (&linear, ticks, MAX_TICKS), ==, 3);
  g_assert_cmpmem (ticks, 3 * sizeof (double), ((double[]){ -0.2, 0, 0.2 }), 3 * sizeof (double));
  g_assert_cmpint (sut_color_scale_get_ticks (&logarithmic, ticks, MAX_TICKS), ==, MAX_TICKS);
  g_assert_cmpmem (ticks, sizeof ticks, wanted, sizeof wanted);
}

/* Whatever a tensor holds, its legend has ascending ticks that lie on it. */
static void
test_awkward_values (void)
{
  static const double pairs[][2] = {
    { 0, 0 },
    { 5, 5 },
    { -5, -5 },
    { NAN, NAN },
    { -DBL_MAX, DBL_MAX },
    { 0, 5e-324 },
    { 1, 1 + DBL_EPSILON },
    { 3, 4 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (pairs); i++)
    for (SutRange range = SUT_RANGE_LINEAR; range <= SUT_RANGE_SYMLOG; range++)
      {
        g_autoptr (SutHeatmap) heatmap = make_row (pairs[i], 2);
        SutColorScale scale = fit (heatmap, range);
        double ticks[MAX_TICKS];
        int count = sut_color_scale_get_ticks (&scale, ticks, MAX_TICKS);

        g_assert_true (isfinite (scale.low) && isfinite (scale.high) && scale.low < scale.high);
        g_assert_cmpint (count, >=, 2);
        for (int j = 1; j < count; j++)
          g_assert_cmpfloat (ticks[j - 1], <, ticks[j]);
        g_assert_cmpfloat (ticks[0], >=, scale.low - 1e-9);
        g_assert_cmpfloat (ticks[count - 1], <=, scale.high + 1e-9);
      }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/colormap/pixels", test_pixels);
  g_test_add_func ("/colormap/ranges", test_ranges);
  g_test_add_func ("/colormap/round-ticks", test_round_ticks);
  g_test_add_func ("/colormap/awkward-values", test_awkward_values);
  return g_test_run ();
}
