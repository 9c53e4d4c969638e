/* Moving elements between two strided layouts in memory. */
#pragma once

#include "core/io/sut-limits.h"

typedef struct
{
  gint64 size;
  gint64 in_stride; /* in bytes */
  gint64 out_stride;
} SutCopyAxis;

/* Orders @axes by falling input stride, drops those of size 1, and joins those that run on in both layouts.
 * Returns: how many remain. */
int sut_copy_simplify (SutCopyAxis *axes, int rank);

/* @unit is the size of an element. No size is 0. */
void sut_copy_strided (const SutCopyAxis *axes, int rank, gint64 unit, const void *in, void *out);
