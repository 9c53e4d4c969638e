/* A tensor of any rank seen as a matrix. */
#pragma once

#include "core/tensor/sut-tensor.h"

typedef struct
{
  gint64 row, column; /* of its first element */
  gint64 rows, columns;
} SutRegion;

/* How many leading axes of @tensor fold into rows; the others fold into columns. It is the cut that gives
 * the squarest matrix. A vector is one row. */
int sut_matrix_get_split (SutTensor *tensor);
/* @tensor, which is not opaque, under that cut. Reads nothing. Returns: (transfer full): of rank 2. */
SutTensor *sut_matrix_new (SutTensor *tensor);
/* The same for @a - @b in float64; the two agree in shape. Where both hold NaN, or the same infinity, it is
 * 0. */
SutTensor *sut_matrix_new_difference (SutTensor *a, SutTensor *b);
/* Returns: (transfer full): @region of @matrix alone. */
SutTensor *sut_matrix_new_region (SutTensor *matrix, const SutRegion *region);
