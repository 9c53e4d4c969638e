/* The L2 norms of a matrix's rows and columns, and the rows that differ most between two tensors. Everything
 * here blocks, on all cores, and announces its own work to the job. */
#pragma once

#include "core/tensor/sut-tensor.h"

/* An edge longer than this has no norms. */
#define SUT_MAX_NORMS ((gint64) 1 << 22)

/* Read these fields freely. A norm covers the finite elements. */
typedef struct
{
  gint64 n_rows, n_columns; /* 0 for an edge that is too long */
  double *rows, *columns;
} SutNorms;

/* Returns: (transfer full) */
SutNorms *sut_norms_compute (SutTensor *matrix, SutJob *job, GError **error);
void sut_norms_free (SutNorms *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutNorms, sut_norms_free)

typedef struct
{
  gint64 row;
  double distance; /* the norm of A's row less B's */
  double relative; /* that over the norm of A's row; infinite if only that is 0 */
} SutMovedRow;

/* @a and @b agree in shape, and a row is a position along their @axis.
 * Returns: (transfer full): of at most @count SutMovedRow that moved at all, the furthest first. */
GArray *sut_norms_find_moved (SutTensor *a, SutTensor *b, int axis, guint count, SutJob *job, GError **error);
