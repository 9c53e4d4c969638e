/* A tensor of any rank as a matrix; declared in sut-heatmap.h. */
#include "config.h"

#include "core/analysis/sut-heatmap.h"

#include "core/tensor/sut-views.h"

static gint64
multiply (const gint64 *sizes, int count)
{
  gint64 product = 1;

  /* Only the axes of an empty tensor can overflow. */
  for (int i = 0; i < count; i++)
    if (__builtin_mul_overflow (product, sizes[i], &product) || product > SUT_MAX_ELEMENTS)
      return 0;
  return product;
}

int
sut_matrix_get_split (SutTensor *tensor)
{
  int best = tensor->rank > 1;
  gint64 shortest_side = 0;

  for (int split = 1; split < tensor->rank; split++)
    {
      gint64 rows = multiply (tensor->shape, split);
      gint64 columns = multiply (tensor->shape + split, tensor->rank - split);

      if (MIN (rows, columns) > shortest_side)
        {
          shortest_side = MIN (rows, columns);
          best = split;
        }
    }
  return best;
}

SutTensor *
sut_matrix_new (SutTensor *tensor)
{
  int split = sut_matrix_get_split (tensor);
  gint64 shape[] = { multiply (tensor->shape, split),
                     multiply (tensor->shape + split, tensor->rank - split) };

  return tensor->rank == 2 ? sut_tensor_ref (tensor) : sut_tensor_reshape (tensor, 2, shape);
}

SutTensor *
sut_matrix_new_difference (SutTensor *a, SutTensor *b)
{
  static const double weights[] = { 1, -1 };
  g_autoptr (SutTensor) matrix_a = sut_matrix_new (a);
  g_autoptr (SutTensor) matrix_b = sut_matrix_new (b);
  SutTensor *inputs[] = { matrix_a, matrix_b };

  return sut_tensor_combine (inputs, weights, G_N_ELEMENTS (inputs), SUT_DTYPE_FLOAT64);
}

char *
sut_matrix_dup_index_text (SutTensor *tensor, gint64 row, gint64 column)
{
  int split = sut_matrix_get_split (tensor);
  gint64 index[SUT_MAX_RANK];

  for (int axis = tensor->rank - 1; axis >= 0; axis--)
    {
      gint64 *rest = axis < split ? &row : &column;

      index[axis] = *rest % MAX (1, tensor->shape[axis]);
      *rest /= MAX (1, tensor->shape[axis]);
    }
  return sut_shape_to_text (tensor->rank, index);
}
