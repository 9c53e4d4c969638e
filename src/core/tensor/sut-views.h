/* Derived tensors. None reads anything until it is read itself. Each constructor returns (transfer full)
 * a new tensor and keeps references to its inputs. The caller has checked axes, shapes and indices against
 * the input, and that the input is not opaque. */
#pragma once

#include "core/tensor/sut-tensor.h"

/* Along @axis, @size elements from @start, @step (at least 1) apart. */
SutTensor *sut_tensor_slice (SutTensor *input, int axis, gint64 start, gint64 size, gint64 step);
/* Axis i of the result is axis @axes[i] of the input. */
SutTensor *sut_tensor_permute (SutTensor *input, const int *axes);
/* The same elements in C order under another shape. */
SutTensor *sut_tensor_reshape (SutTensor *input, int rank, const gint64 *shape);
/* Along @axis, element i is the input's element @indices[i]. The indices are copied. */
SutTensor *sut_tensor_gather (SutTensor *input, int axis, const gint64 *indices, gint64 count);
/* Along @axis, element i is the mean of the input's elements from @starts[i] up to @starts[i + 1], of which
 * there is at least one: summed in float64 in their order, and rounded once. The @count + 1 starts are
 * copied. */
SutTensor *sut_tensor_average (SutTensor *input, int axis, const gint64 *starts, gint64 count);
/* The inputs, which agree in dtype and in the other axes, end to end along @axis. */
SutTensor *sut_tensor_concat (SutTensor *const *inputs, guint count, int axis);
/* Converted as sut_convert() does. */
SutTensor *sut_tensor_cast (SutTensor *input, SutDtype dtype);
/* The same values under a new identity, tied to nothing. */
SutTensor *sut_tensor_alias (SutTensor *input);

typedef struct
{
  gint64 start, size, step; /* @step is at least 1 */
} SutSteppedRange;

/* @input with @element, of its dtype, in the region that has one of @ranges along each axis. */
SutTensor *sut_tensor_overlay (SutTensor *input, const SutSteppedRange *ranges, const void *element);

/* Changes @count elements of @dtype in place. */
typedef void (*SutMapFunc) (SutDtype dtype, void *elements, gint64 count);
SutTensor *sut_tensor_map (SutTensor *input, SutMapFunc func);
/* For big-endian storage. */
SutTensor *sut_tensor_swap_bytes (SutTensor *input);

/* The sum of @weights[i] times @inputs[i], which agree in shape, made in float64 and rounded once. */
SutTensor *sut_tensor_combine (SutTensor *const *inputs, const double *weights, guint count, SutDtype dtype);

SutTensor *sut_tensor_new_filled (SutDtype dtype, int rank, const gint64 *shape, double value);
/* Normal values that depend only on @seed, @key and the position: the same on any machine. */
SutTensor *sut_tensor_new_normal (SutDtype dtype, int rank, const gint64 *shape, double mean,
                                  double deviation, guint64 seed, const char *key);
/* The same about 0, drawn again where they lie beyond two deviations. */
SutTensor *sut_tensor_new_truncated_normal (SutDtype dtype, int rank, const gint64 *shape, double deviation,
                                            guint64 seed, const char *key);
