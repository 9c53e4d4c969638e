/* The rows of a table that point most nearly the way of one of them. */
#pragma once

#include "core/io/sut-job.h"
#include "core/tensor/sut-tensor.h"

typedef struct
{
  gint64 row;
  double cosine;
} SutNeighbour;

/* Compares @row with the other rows below @n_rows along @axis of the matrix @table, which it reads once, on
 * all cores. Rows that are zero or not finite are left out.
 * Returns: (transfer full): of at most @count SutNeighbour, the nearest first. */
GArray *sut_neighbours_find (SutTensor *table, int axis, gint64 n_rows, gint64 row, guint count, SutJob *job,
                             GError **error);
