/* A tensor of any rank seen as a matrix, and a region of that reduced to a grid of cells. A cell keeps its
 * extremes and whether it met a NaN, so one outlier is never averaged away. sut-colormap.h paints cells. */
#pragma once

#include "core/tensor/sut-tensor.h"

/* How many leading axes of @tensor fold into rows; the others fold into columns. It is the cut that gives
 * the squarest matrix. A vector is one row. */
int sut_matrix_get_split (SutTensor *tensor);
/* @tensor, which is not opaque, under that cut. Reads nothing. Returns: (transfer full): of rank 2. */
SutTensor *sut_matrix_new (SutTensor *tensor);
/* The same for @a - @b in float64; the two agree in shape. Where both hold NaN, or the same infinity, it is
 * 0. */
SutTensor *sut_matrix_new_difference (SutTensor *a, SutTensor *b);
/* Returns: (transfer full): the index in @tensor of its matrix's element: "[3, 0, 17]". */
char *sut_matrix_dup_index_text (SutTensor *tensor, gint64 row, gint64 column);

typedef struct
{
  gint64 row, column; /* of its first element */
  gint64 rows, columns;
} SutRegion;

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
