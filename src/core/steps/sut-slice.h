/* Slices as NumPy writes them: `:1128`, `1:, ::-1`, `..., 0`. */
#pragma once

#include "core/tensor/sut-tensor.h"

typedef struct _SutSlice SutSlice;

/* What a slice takes along one axis of a given tensor. */
typedef struct
{
  gint64 start, size, step; /* @step may be negative */
  gboolean is_index;        /* the axis goes away */
} SutSliceRange;

/* Returns: (transfer full) */
SutSlice *sut_slice_parse (const char *text, GError **error);
void sut_slice_free (SutSlice *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutSlice, sut_slice_free)

/* Fills in one of @ranges for each axis of @tensor, which errors call @key. Bounds are clipped as NumPy's. */
gboolean sut_slice_resolve (const SutSlice *self, SutTensor *tensor, const char *key, SutSliceRange *ranges,
                            GError **error);
/* Returns: (transfer full): those @ranges of @tensor. */
SutTensor *sut_slice_take (SutTensor *tensor, const SutSliceRange *ranges);
