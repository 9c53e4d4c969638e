/* From a heatmap's cells to pixels, and the numbers for its legend. A colour is 0xFFRRGGBB in a guint32:
 * CAIRO_FORMAT_ARGB32, and GDK_MEMORY_DEFAULT. Nothing here reads a file. */
#pragma once

#include "core/analysis/sut-heatmap.h"

/* Neither lies on any map. */
#define SUT_COLOR_NAN 0xFFFF00FFU
#define SUT_COLOR_INFINITY 0xFF00FFFFU

typedef enum
{
  SUT_COLORMAP_MAGNITUDE,   /* violet through green to yellow, ever lighter */
  SUT_COLORMAP_SIGNED,      /* blue, white at zero, orange */
  SUT_COLORMAP_SIGNED_DARK, /* blue, nearly black at zero, orange: for a dark window */
  SUT_COLORMAP_GRAY,        /* black to white */
} SutColormap;

/* Which of a cell's figures is painted. A cell with a NaN or an infinity shows that under any of them. */
typedef enum
{
  SUT_REDUCTION_EXTREME, /* its minimum or maximum, whichever is further from zero */
  SUT_REDUCTION_MEAN,
  SUT_REDUCTION_MIN,
  SUT_REDUCTION_MAX,
  SUT_REDUCTION_MAGNITUDE, /* the extreme without its sign, which in dense weights is noise */
} SutReduction;

typedef enum
{
  SUT_RANGE_LINEAR,     /* from the least value to the greatest */
  SUT_RANGE_PERCENTILE, /* linear, without the outer 0.5% of cells, which take the ends' colours */
  SUT_RANGE_SYMLOG,     /* all values: linear near zero, logarithmic beyond */
} SutRange;

/* Plain data: copy it, or set its fields by hand. */
typedef struct
{
  SutColormap map;
  SutReduction reduction;
  double low, high; /* finite, and @low < @high; -@high and @high for a signed map */
  double knee;      /* where a symmetric-log scale bends; 0 for a linear one */
  gboolean clipped; /* some cells lie beyond @low or @high; a legend should say so */
} SutColorScale;

/* Fits one scale to @count heatmaps together: signed if any value is negative (the dark variant if @dark),
 * else the map for magnitudes. Fit it to the whole matrix, and paint every tile with it. */
void sut_color_scale_fit (SutColorScale *self, const SutHeatmap *const *heatmaps, guint count,
                          SutReduction reduction, SutRange range, gboolean dark);
/* Centres the scale on zero with a signed map, whatever the values were: for a difference. */
void sut_color_scale_make_signed (SutColorScale *self, gboolean dark);
/* The user's choice of @map, after fitting: a signed one centres the scale on zero. */
void sut_color_scale_set_map (SutColorScale *self, SutColormap map);

/* Where @value lies along the legend, from 0 at @low to 1 at @high; clamped. */
double sut_color_scale_get_position (const SutColorScale *self, double value);
/* The colour at @position, from 0 to 1. */
guint32 sut_colormap_get_color (SutColormap map, double position);
/* Fills @pixels, row by row, with one for each cell of @heatmap. */
void sut_color_scale_paint (const SutColorScale *self, const SutHeatmap *heatmap, guint32 *pixels);

/* Fills @ticks with round values for a legend, ascending. Returns: how many; at most @max_ticks (2 or more).
 */
int sut_color_scale_get_ticks (const SutColorScale *self, double *ticks, int max_ticks);
/* The least of 1, 2 or 5 times a power of ten that cuts @span into at most @max_parts: for axes. */
double sut_round_step (double span, int max_parts);
