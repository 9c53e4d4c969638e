#include "core/analysis/sut-colormap.h"
#include "core/analysis/sut-plane.h"
#include "core/tensor/sut-strided.h"
#include "core/tensor/sut-views.h"

#include <math.h>

#define ROWS 1003
#define COLUMNS 2501

static SutHeatmap *
compute (SutTensor *matrix, const SutRegion *region, int width, int height, SutHeatmapMode mode)
{
  g_autoptr (GError) error = NULL;
  SutHeatmap *heatmap = sut_heatmap_compute (matrix, region, width, height, mode, NULL, &error);

  g_assert_no_error (error);
  return heatmap;
}

static SutCell
reduce_slowly (const float *values, const SutHeatmap *heatmap, int x, int y)
{
  const SutRegion *region = &heatmap->region;
  SutCell cell = { INFINITY, -INFINITY, 0, 0 };
  int count = 0;

  for (gint64 row = y * region->rows / heatmap->height; row < (y + 1) * region->rows / heatmap->height; row++)
    for (gint64 column = x * region->columns / heatmap->width;
         column < (x + 1) * region->columns / heatmap->width; column++)
      {
        double value = values[(region->row + row) * COLUMNS + region->column + column];

        if (isnan (value))
          cell.flags |= SUT_CELL_NAN;
        else if (isinf (value))
          cell.flags |= value > 0 ? SUT_CELL_POSITIVE_INFINITY : SUT_CELL_NEGATIVE_INFINITY;
        else
          {
            cell = (SutCell){ MIN (cell.min, value), MAX (cell.max, value), cell.mean + value, cell.flags };
            count++;
          }
      }
  return count > 0 ? (SutCell){ cell.min, cell.max, cell.mean / count, cell.flags }
                   : (SutCell){ NAN, NAN, NAN, cell.flags };
}

static void
assert_cells (const float *values, const SutHeatmap *heatmap)
{
  for (int y = 0; y < heatmap->height; y++)
    for (int x = 0; x < heatmap->width; x++)
      {
        SutCell wanted = reduce_slowly (values, heatmap, x, y);
        const SutCell *cell = sut_heatmap_get_cell (heatmap, x, y);

        g_assert_cmpint (cell->flags, ==, wanted.flags);
        g_assert_cmpint (isnan (cell->mean), ==, isnan (wanted.mean));
        if (isnan (wanted.mean))
          continue;
        g_assert_cmpfloat (cell->min, ==, wanted.min);
        g_assert_cmpfloat (cell->max, ==, wanted.max);
        g_assert_cmpfloat_with_epsilon (cell->mean, wanted.mean, 1e-12);
      }
}

/* Whole numbers that every float dtype holds, and a few that are not finite. */
static float *
make_values (void)
{
  float *values = g_new (float, ROWS *COLUMNS);

  for (int i = 0; i < ROWS * COLUMNS; i++)
    values[i] = g_test_rand_int_range (-8, 9);
  values[0] = NAN;
  values[500 * COLUMNS + 2049] = INFINITY;
  values[501 * COLUMNS + 2049] = NAN;
  values[ROWS * COLUMNS - 1] = -INFINITY;
  return values;
}

static void
assert_views (const float *values, SutTensor *matrix)
{
  static const struct
  {
    SutRegion region;
    int width, height;
  } views[] = {
    { { 0, 0, ROWS, COLUMNS }, 97, 31 },
    { { 0, 0, ROWS, COLUMNS }, 1, 1 },
    { { 490, 13, 40, 2400 }, 4000, 4000 },
    { { 7, 2040, 996, 21 }, 5, 700 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (views); i++)
    {
      g_autoptr (SutHeatmap) heatmap =
          compute (matrix, &views[i].region, views[i].width, views[i].height, SUT_HEATMAP_EXACT);

      g_assert_cmpint (heatmap->width, ==, MIN (views[i].width, views[i].region.columns));
      g_assert_cmpint (heatmap->height, ==, MIN (views[i].height, views[i].region.rows));
      assert_cells (values, heatmap);
    }
}

static void
test_cells (gconstpointer kernels)
{
  static const SutDtype dtypes[] = { SUT_DTYPE_FLOAT32, SUT_DTYPE_FLOAT64, SUT_DTYPE_FLOAT16,
                                     SUT_DTYPE_BFLOAT16, SUT_DTYPE_FLOAT8_E5M2 };
  g_autofree float *values = make_values ();
  g_autoptr (SutTensor) floats =
      sut_tensor_new_for_data (SUT_DTYPE_FLOAT32, 2, (gint64[]){ ROWS, COLUMNS }, values);

  g_setenv ("SUTURE_KERNELS", kernels, TRUE);
  for (gsize i = 0; i < G_N_ELEMENTS (dtypes); i++)
    {
      g_autoptr (SutTensor) matrix = sut_tensor_cast (floats, dtypes[i]);

      assert_views (values, matrix);
    }
  g_unsetenv ("SUTURE_KERNELS");
}

static void
test_column_order (void)
{
  g_autofree float *values = make_values ();
  g_autofree float *turned = g_new (float, ROWS *COLUMNS);
  g_autoptr (SutTensor) stored = NULL;
  g_autoptr (SutTensor) matrix = NULL;

  for (int i = 0; i < ROWS * COLUMNS; i++)
    turned[i % COLUMNS * ROWS + i / COLUMNS] = values[i];
  stored = sut_tensor_new_for_data (SUT_DTYPE_FLOAT32, 2, (gint64[]){ COLUMNS, ROWS }, turned);
  matrix = sut_tensor_permute (stored, (int[]){ 1, 0 });
  assert_views (values, matrix);
}

/* 10,000 by 10,000 small numbers, none of them in memory, but for @value at one place. */
static SutTensor *
plant (double value, gint64 row, gint64 column)
{
  static const gint64 side = 10000;
  g_autofree float *line = g_new0 (float, 2 * side);
  g_autofree gint64 *rows = g_new0 (gint64, side);
  g_autoptr (SutTensor) lines = NULL;

  for (int i = 0; i < 2 * side; i++)
    line[i] = i % 2 == 0 ? 0.001F : -0.001F;
  line[side + column] = value;
  rows[row] = 1;
  lines = sut_tensor_new_for_data (SUT_DTYPE_FLOAT32, 2, (gint64[]){ 2, side }, line);
  return sut_tensor_gather (lines, 0, rows, side);
}

static void
assert_one_pixel (double value, guint32 color)
{
  g_autoptr (SutTensor) matrix = plant (value, 7701, 1203);
  g_autoptr (SutHeatmap) heatmap = compute (matrix, NULL, 100, 100, SUT_HEATMAP_EXACT);
  guint32 pixels[100 * 100];
  SutColorScale scale;

  sut_color_scale_fit (&scale, (const SutHeatmap *[]){ heatmap }, 1, SUT_REDUCTION_EXTREME, SUT_RANGE_LINEAR,
                       FALSE);
  sut_color_scale_paint (&scale, heatmap, pixels);
  for (int i = 0; i < 100 * 100; i++)
    g_assert_cmpint (pixels[i] == color, ==, i == 77 * 100 + 12);
}

static void
test_planted (void)
{
  assert_one_pixel (NAN, SUT_COLOR_NAN);
  assert_one_pixel (-INFINITY, SUT_COLOR_INFINITY);
  assert_one_pixel (-50, sut_colormap_get_color (SUT_COLORMAP_SIGNED, 0));
}

static void
test_sampled (void)
{
  g_autoptr (SutTensor) missed = plant (NAN, 7701, 1203);
  g_autoptr (SutTensor) met = plant (NAN, 7750, 1203);
  g_autoptr (SutHeatmap) without = compute (missed, NULL, 100, 100, SUT_HEATMAP_SAMPLED);
  g_autoptr (SutHeatmap) with = compute (met, NULL, 100, 100, SUT_HEATMAP_SAMPLED);
  g_autoptr (SutHeatmap) whole =
      compute (missed, &(SutRegion){ 7700, 1200, 10, 10 }, 100, 100, SUT_HEATMAP_SAMPLED);

  g_assert_true (without->sampled);
  g_assert_cmpint (without->flags, ==, 0);
  g_assert_cmpint (sut_heatmap_get_cell (with, 12, 77)->flags, ==, SUT_CELL_NAN);
  g_assert_false (whole->sampled);
  g_assert_cmpint (sut_heatmap_get_cell (whole, 3, 1)->flags, ==, SUT_CELL_NAN);
}

static void
test_cancelled (void)
{
  g_autoptr (SutTensor) matrix = plant (0, 0, 0);
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (SutJob) job = sut_job_new (cancellable);
  g_autoptr (GError) error = NULL;

  g_cancellable_cancel (cancellable);
  g_assert_null (sut_heatmap_compute (matrix, NULL, 10, 10, SUT_HEATMAP_EXACT, job, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

static char *
dup_index_text (SutTensor *tensor, gint64 row, gint64 column)
{
  gint64 index[SUT_MAX_RANK];
  SutPlane plane;

  sut_plane_init_folded (&plane, tensor);
  sut_plane_get_index (&plane, row, column, index);
  return sut_shape_to_text (tensor->rank, index);
}

static void
test_any_rank (void)
{
  static const struct
  {
    int rank;
    gint64 shape[4], rows, columns;
    const char *last;
  } cases[] = {
    { 0, { 0 }, 1, 1, "[]" },
    { 1, { 7 }, 1, 7, "[6]" },
    { 2, { 7, 1 }, 7, 1, "[6, 0]" },
    { 3, { 1, 197, 768 }, 197, 768, "[0, 196, 767]" },
    { 4, { 64, 3, 7, 7 }, 64, 147, "[63, 2, 6, 6]" },
    { 3, { 4, 0, 5 }, 4, 0, NULL },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (SutTensor) a = sut_tensor_new_filled (SUT_DTYPE_UINT8, cases[i].rank, cases[i].shape, 2);
      g_autoptr (SutTensor) b = sut_tensor_new_filled (SUT_DTYPE_FLOAT16, cases[i].rank, cases[i].shape, 2.5);
      g_autoptr (SutTensor) matrix = sut_matrix_new_difference (a, b);
      g_autoptr (SutHeatmap) heatmap = compute (matrix, NULL, 10, 10, SUT_HEATMAP_EXACT);
      g_autofree char *last = dup_index_text (a, cases[i].rows - 1, cases[i].columns - 1);

      g_assert_cmpint (matrix->shape[0], ==, cases[i].rows);
      g_assert_cmpint (matrix->shape[1], ==, cases[i].columns);
      if (cases[i].last == NULL)
        {
          g_assert_cmpint (heatmap->width, ==, 0);
          continue;
        }
      g_assert_cmpstr (last, ==, cases[i].last);
      g_assert_cmpfloat (heatmap->min, ==, -0.5);
      g_assert_cmpfloat (heatmap->max, ==, -0.5);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/heatmap/cells/fastest", "", test_cells);
  g_test_add_data_func ("/heatmap/cells/portable", "portable", test_cells);
  g_test_add_func ("/heatmap/column-order", test_column_order);
  g_test_add_func ("/heatmap/planted", test_planted);
  g_test_add_func ("/heatmap/sampled", test_sampled);
  g_test_add_func ("/heatmap/cancelled", test_cancelled);
  g_test_add_func ("/heatmap/any-rank", test_any_rank);
  return g_test_run ();
}
