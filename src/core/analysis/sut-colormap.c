#include "config.h"

#include "core/analysis/sut-colormap.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define N_ANCHORS 9
/* Odd, so that zero has a colour of its own. */
#define N_SHADES 255
#define CLIPPED_SHARE 0.005
/* Percentiles are taken from at most about this many cells. */
#define MAX_SAMPLES 16384
/* A symmetric-log scale spans at most this many decades on each side. */
#define MAX_DECADES 8

/* Evenly spaced. Lightness rises along the first, and runs alike on both sides of zero in the others, so
 * that none needs red told from green. */
static const guint32 anchors[][N_ANCHORS] = {
  [SUT_COLORMAP_MAGNITUDE] = { 0x440256, 0x472C7A, 0x3B518B, 0x2C718E, 0x21908C, 0x28AD80, 0x5CC863, 0xAADC32,
                               0xFDE725 },
  [SUT_COLORMAP_SIGNED] = { 0x0B306E, 0x1F5FB0, 0x5596D6, 0xA6C9EA, 0xFAFAF8, 0xFBC98E, 0xEE8F34, 0xBC530B,
                            0x6E2705 },
  [SUT_COLORMAP_SIGNED_DARK] = { 0xC4E6FF, 0x6AB2F5, 0x2F7ACB, 0x24497A, 0x1A1A1E, 0x70401C, 0xBF6418,
                                 0xF59A3C, 0xFFDDAE },
  [SUT_COLORMAP_GRAY] = { 0x000000, 0x202020, 0x404040, 0x606060, 0x808080, 0xA0A0A0, 0xC0C0C0, 0xE0E0E0,
                          0xFFFFFF },
};

guint32
sut_colormap_get_color (SutColormap map, double position)
{
  double place = (position > 0 ? MIN (position, 1) : 0) * (N_ANCHORS - 1);
  int below = MIN ((int) place, N_ANCHORS - 2);
  guint32 color = 0xFF000000U;

  for (int shift = 0; shift < 24; shift += 8)
    {
      int from = (anchors[map][below] >> shift) & 0xFF, to = (anchors[map][below + 1] >> shift) & 0xFF;

      color |= (guint32) lround (from + (to - from) * (place - below)) << shift;
    }
  return color;
}

static double
reduce (const SutCell *cell, SutReduction reduction)
{
  switch (reduction)
    {
    case SUT_REDUCTION_MEAN:
      return cell->mean;
    case SUT_REDUCTION_MIN:
      return cell->min;
    case SUT_REDUCTION_MAX:
      return cell->max;
    case SUT_REDUCTION_MAGNITUDE:
      return MAX (-cell->min, cell->max);
    case SUT_REDUCTION_EXTREME:
    default:
      return -cell->min > cell->max ? cell->min : cell->max;
    }
}

/* Sets the scale's ends to those of all cells. Returns: (transfer full): a sample of the cells' values. */
static GArray *
survey (SutColorScale *self, const SutHeatmap *const *heatmaps, guint count)
{
  GArray *sample = g_array_new (FALSE, FALSE, sizeof (double));

  self->low = INFINITY;
  self->high = -INFINITY;
  for (guint i = 0; i < count; i++)
    {
      gsize n_cells = (gsize) heatmaps[i]->width * heatmaps[i]->height;
      double step = MAX (1, G_PI_2 * n_cells / MAX_SAMPLES); /* irrational, so as not to follow a column */
      double next = 0;

      for (gsize j = 0; j < n_cells; j++)
        {
          double value = reduce (&heatmaps[i]->cells[j], self->reduction);
          gboolean chosen = j >= next;

          next += chosen ? step : 0;
          if (isnan (value))
            continue;
          self->low = MIN (self->low, value);
          self->high = MAX (self->high, value);
          if (chosen)
            g_array_append_val (sample, value);
        }
    }
  return sample;
}

static int
compare_doubles (gconstpointer a, gconstpointer b)
{
  double x = *(const double *) a, y = *(const double *) b;

  return (x > y) - (x < y);
}

static void
clip (SutColorScale *self, GArray *sample, gboolean is_signed)
{
  guint outer = sample->len * CLIPPED_SHARE;
  double low, high;

  if (outer == 0)
    return;
  g_array_sort (sample, compare_doubles);
  low = g_array_index (sample, double, outer);
  high = g_array_index (sample, double, sample->len - 1 - outer);
  /* In a sparse tensor the outliers are all that there is to see. */
  if (low == high)
    return;

  self->clipped =
      is_signed ? MAX (-self->low, self->high) > MAX (-low, high) : self->low < low || self->high > high;
  self->low = low;
  self->high = high;
}

/* A power of ten a little below the typical magnitude. */
static double
find_knee (const SutColorScale *self, GArray *sample)
{
  double reach = MAX (-self->low, self->high), typical = reach;
  guint count = 0;

  for (guint i = 0; i < sample->len; i++)
    if (g_array_index (sample, double, i) != 0)
      g_array_index (sample, double, count++) = fabs (g_array_index (sample, double, i));
  g_array_set_size (sample, count);
  g_array_sort (sample, compare_doubles);
  if (count > 0)
    typical = g_array_index (sample, double, count / 2);

  typical = CLAMP (typical, reach / pow (10, MAX_DECADES), reach / 10);
  return MAX (DBL_MIN, pow (10, floor (log10 (typical))));
}

void
sut_color_scale_fit (SutColorScale *self, const SutHeatmap *const *heatmaps, guint count,
                     SutReduction reduction, SutRange range, gboolean dark)
{
  g_autoptr (GArray) sample = NULL;
  gboolean is_signed = FALSE;

  *self = (SutColorScale){ .map = SUT_COLORMAP_MAGNITUDE, .reduction = reduction };
  sample = survey (self, heatmaps, count);
  for (guint i = 0; i < count; i++)
    is_signed |= heatmaps[i]->min < 0 && reduction != SUT_REDUCTION_MAGNITUDE;

  if (range == SUT_RANGE_PERCENTILE)
    clip (self, sample, is_signed);
  if (!(self->low < self->high))
    {
      /* A constant is shown against zero, and zero or nothing against one. */
      gboolean is_constant = self->low == self->high && self->high != 0;

      self->low = is_constant ? MIN (self->low, 0) : 0;
      self->high = is_constant ? MAX (self->high, 0) : 1;
    }
  if (is_signed)
    sut_color_scale_make_signed (self, dark);
  if (range == SUT_RANGE_SYMLOG)
    self->knee = find_knee (self, sample);
}

void
sut_color_scale_make_signed (SutColorScale *self, gboolean dark)
{
  self->map = dark ? SUT_COLORMAP_SIGNED_DARK : SUT_COLORMAP_SIGNED;
  self->high = MAX (fabs (self->low), fabs (self->high));
  self->low = -self->high;
}

void
sut_color_scale_set_map (SutColorScale *self, SutColormap map)
{
  if (map == SUT_COLORMAP_SIGNED || map == SUT_COLORMAP_SIGNED_DARK)
    sut_color_scale_make_signed (self, FALSE);
  self->map = map;
}

/* Where a value lies on a straight line along the legend; a span of it never overflows. */
static double
straighten (const SutColorScale *self, double value)
{
  if (self->knee > 0)
    return asinh (value / self->knee);
  return MAX (-self->low, self->high) > 1 ? value / 2 : value;
}

static double
locate (double value, double low, double high)
{
  double position = (value - low) / (high - low);

  return position > 0 ? MIN (position, 1) : 0;
}

double
sut_color_scale_get_position (const SutColorScale *self, double value)
{
  return locate (straighten (self, value), straighten (self, self->low), straighten (self, self->high));
}

void
sut_color_scale_paint (const SutColorScale *self, const SutHeatmap *heatmap, guint32 *pixels)
{
  double low = straighten (self, self->low), high = straighten (self, self->high);
  guint32 shades[N_SHADES];

  for (int i = 0; i < N_SHADES; i++)
    shades[i] = sut_colormap_get_color (self->map, (double) i / (N_SHADES - 1));

  for (gsize i = 0; i < (gsize) heatmap->width * heatmap->height; i++)
    {
      const SutCell *cell = &heatmap->cells[i];

      if (cell->flags != 0)
        pixels[i] = (cell->flags & SUT_CELL_NAN) != 0 ? SUT_COLOR_NAN : SUT_COLOR_INFINITY;
      else
        pixels[i] = shades[lrint (locate (straighten (self, reduce (cell, self->reduction)), low, high)
                                  * (N_SHADES - 1))];
    }
}

double
sut_round_step (double span, int max_parts)
{
  /* The slack keeps 0.3 in three parts at 0.1. */
  double least = span / MAX (1, max_parts) * (1 - 1e-9);
  double power = pow (10, floor (log10 (least)));

  return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static int
get_linear_ticks (const SutColorScale *self, double *ticks, int max_ticks)
{
  double step = sut_round_step (self->high - self->low, max_ticks - 1);
  double first = ceil (self->low / step - 1e-9);
  int count = 0;

  while (count < max_ticks && first + count <= self->high / step + 1e-9 && isnormal (step))
    {
      ticks[count] = (first + count) * step + 0.0;
      count++;
    }
  return count;
}

/* Zero and every few powers of ten, counted from the outermost. */
static int
get_log_ticks (const SutColorScale *self, double *ticks, int max_ticks)
{
  int least = lround (log10 (self->knee));
  int greatest = floor (log10 (MAX (-self->low, self->high)) + 1e-9);
  int per_side = MAX (1, (max_ticks - 1) / (self->low < 0 ? 2 : 1));
  int stride = MAX (1, (greatest - least + per_side) / per_side);
  int decades = (greatest - least) / stride + 1, count = 0;

  for (int i = -decades; i <= decades && count < max_ticks; i++)
    {
      double tick = i == 0 ? 0 : copysign (pow (10, greatest - (decades - abs (i)) * stride), i);

      if (tick >= self->low && tick <= self->high)
        ticks[count++] = tick;
    }
  return count;
}

int
sut_color_scale_get_ticks (const SutColorScale *self, double *ticks, int max_ticks)
{
  int count = self->knee > 0 ? get_log_ticks (self, ticks, max_ticks) : 0;

  if (count < 2)
    count = get_linear_ticks (self, ticks, max_ticks);
  if (count >= 2 && ticks[0] < ticks[1])
    return count;
  ticks[0] = self->low;
  ticks[1] = self->high;
  return 2;
}
