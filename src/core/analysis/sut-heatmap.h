/* A region of a matrix, reduced to a grid of cells. A cell keeps its extremes and whether it met a NaN, so
 * one outlier is never averaged away. sut-colormap.h paints cells. */
#pragma once

#include "core/analysis/sut-matrix.h"

typedef enum
{
  SUT_CELL_NAN = 1 << 0,
  SUT_CELL_POSITIVE_INFINITY = 1 << 1,
  SUT_CELL_NEGATIVE_INFINITY = 1 << 2,
} SutCellFlags;

typedef struct
{
  double min, max, mean; /* of its finite elements; NaN if it has none */
  SutCellFlags flags;    /* what else it holds */
} SutCell;

typedef enum
{
  SUT_HEATMAP_EXACT,
  SUT_HEATMAP_SAMPLED, /* reads one row of elements for each row of cells: fast, but may miss an outlier */
} SutHeatmapMode;

/* Read these fields freely. Column x of cells begins at element x * @region.columns / @width of the region,
 * rounded down; rows likewise. */
typedef struct
{
  SutRegion region;
  int width, height;  /* cells; 0 for an empty region */
  gboolean sampled;   /* some elements were skipped; FALSE if a sample came to all of them */
  double min, max;    /* over all cells; NaN if nothing is finite */
  SutCellFlags flags; /* of all cells together */
  SutCell *cells;     /* row by row */
} SutHeatmap;

/* Reduces @region (nullable: everything), which lies inside @matrix, to at most @max_width by @max_height
 * cells; where they suffice a cell is one element. Blocks, on all cores. Announces its own work to @job.
 * Returns: (transfer full) */
SutHeatmap *sut_heatmap_compute (SutTensor *matrix, const SutRegion *region, int max_width, int max_height,
                                 SutHeatmapMode mode, SutJob *job, GError **error);
void sut_heatmap_free (SutHeatmap *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutHeatmap, sut_heatmap_free)

static inline const SutCell *
sut_heatmap_get_cell (const SutHeatmap *self, int x, int y)
{
  return &self->cells[(gsize) y * self->width + x];
}
