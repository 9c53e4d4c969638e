/* Ways to lay a tensor of any rank out as a matrix, and to get from a cell back to its index. */
#pragma once

#include "core/analysis/sut-matrix.h"

/* Plain data: copy it freely, and change @index by hand to slide along the fixed axes. */
typedef struct
{
  int rank;
  gint64 shape[SUT_MAX_RANK];
  int axes[SUT_MAX_RANK]; /* those that fold into rows, then into columns, then the fixed ones */
  int n_row_axes, n_column_axes;
  gint64 index[SUT_MAX_RANK];     /* by axis; it counts for the fixed ones */
  gint64 tile_rows, tile_columns; /* of one kernel in a grid of them; else 0 */
  gint64 wrap;                    /* how many output channels of such a grid lie side by side; 0 for one */
} SutPlane;

/* All axes, as sut_matrix_new() folds them. */
void sut_plane_init_folded (SutPlane *self, SutTensor *tensor);
/* Two different axes, with the others fixed at 0. */
void sut_plane_init_axes (SutPlane *self, SutTensor *tensor, int row_axis, int column_axis);
/* A convolution's kernels as tiles, output channels down and input channels across. It tells PyTorch's
 * [out, in, h, w] from Flax's [h, w, in, out] by the shape. Returns: FALSE unless @tensor has rank 4. */
gboolean sut_plane_init_kernels (SutPlane *self, SutTensor *tensor);
/* Puts output channels side by side where that makes the grid squarer, as for a first convolution. */
void sut_plane_wrap_kernels (SutPlane *self);

/* @tensor has the plane's shape, and is neither opaque nor empty. Reads nothing.
 * Returns: (transfer full): of rank 2. */
SutTensor *sut_plane_new_matrix (const SutPlane *self, SutTensor *tensor);
/* Fills @index, one for each axis, with where the matrix's element lies in the tensor. */
void sut_plane_get_index (const SutPlane *self, gint64 row, gint64 column, gint64 *index);
/* The reverse: slides the fixed axes to @index, and gives its place in the matrix. */
void sut_plane_go_to (SutPlane *self, const gint64 *index, gint64 *row, gint64 *column);
/* Returns: (transfer full) (nullable): @region as a slice of the tensor, "3,0:16"; NULL if it is none. */
char *sut_plane_dup_slice_text (const SutPlane *self, const SutRegion *region);
