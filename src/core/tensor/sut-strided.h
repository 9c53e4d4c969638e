/* Stored tensors: a strided view of a source's bytes. */
#pragma once

#include "core/tensor/sut-tensor.h"

/* @offset is in bytes. @strides are in elements and not negative; NULL means C order.
 * Returns: (transfer full): the tensor, or NULL if the shape is invalid or the view leaves the source. */
SutTensor *sut_tensor_new_strided (SutSource *source, gint64 offset, SutDtype dtype, int rank,
                                   const gint64 *shape, const gint64 *strides);
/* The same over a copy of @data, in C order. */
SutTensor *sut_tensor_new_for_data (SutDtype dtype, int rank, const gint64 *shape, const void *data);

/* Returns: whether @self is such a view, of @self->source. Slices and permutations of one are too.
 * @strides: (transfer none) */
gboolean sut_tensor_get_layout (SutTensor *self, gint64 *offset, const gint64 **strides);
