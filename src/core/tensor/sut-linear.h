/* Derived tensors whose elements are sums of products, made in float64 and rounded once. As in sut-views.h,
 * each constructor returns (transfer full) a new tensor, and the caller has checked its arguments. */
#pragma once

#include "core/tensor/sut-tensor.h"

/* One term of a mixed slice. The weights multiply the value one after the other, as scipy's do. */
typedef struct
{
  gint64 to;
  gint64 from;
  double weights[2];
} SutTap;

/* Along @axis, slice i of the @size is the sum of the @taps (of SutTap) whose `to` is i. They are in that
 * order, at least one for each. */
SutTensor *sut_tensor_mix (SutTensor *input, int axis, gint64 size, GArray *taps);
/* The matrix product of [m, r] and [r, n], as float64. It suits a small r. */
SutTensor *sut_tensor_product (SutTensor *left, SutTensor *right);
