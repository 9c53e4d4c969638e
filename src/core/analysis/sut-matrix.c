#include "config.h"

#include "core/analysis/sut-matrix.h"

#include "core/analysis/sut-kernels.h"
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-views.h"

/* Elements that are subtracted at a time. */
#define BATCH 256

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

static gboolean
difference_read (SutTensor *self, const SutBox *box, void *out, GError **error)
{
  SutTensor *a = self->inputs->pdata[0], *b = self->inputs->pdata[1];
  gint64 count = sut_box_count (box);
  int size_a = sut_dtype_size (a->dtype), size_b = sut_dtype_size (b->dtype);
  g_autofree guint8 *data_a = g_malloc (count * size_a);
  g_autofree guint8 *data_b = g_malloc (count * size_b);
  double x[BATCH] = { 0 }, y[BATCH] = { 0 };

  if (!sut_tensor_read (a, box, data_a, error) || !sut_tensor_read (b, box, data_b, error))
    return FALSE;
  for (gint64 done = 0; done < count; done += BATCH)
    {
      gint64 part = MIN (BATCH, count - done);

      sut_convert_to_double (a->dtype, data_a + done * size_a, x, part);
      sut_convert_to_double (b->dtype, data_b + done * size_b, y, part);
      /* A fixed length lets the compiler vectorise this. */
      for (int i = 0; i < BATCH; i++)
        x[i] = sut_subtract (x[i], y[i]);
      memcpy ((double *) out + done, x, part * sizeof *x);
    }
  return TRUE;
}

SutTensor *
sut_matrix_new_difference (SutTensor *a, SutTensor *b)
{
  static const SutTensorClass klass = { .read = difference_read };
  g_autoptr (SutTensor) matrix_a = sut_matrix_new (a);
  g_autoptr (SutTensor) matrix_b = sut_matrix_new (b);
  SutTensor *inputs[] = { matrix_a, matrix_b }, *self;

  if (sut_dtype_kind (a->dtype) == SUT_KIND_COMPLEX || sut_dtype_kind (b->dtype) == SUT_KIND_COMPLEX)
    return sut_tensor_combine (inputs, (const double[]){ 1, -1 }, 2, SUT_DTYPE_FLOAT64);

  self = sut_tensor_alloc (&klass, sizeof *self, SUT_DTYPE_FLOAT64, 2, matrix_a->shape);
  memcpy (self->grain, matrix_a->grain, 2 * sizeof *self->grain);
  sut_tensor_widen_grain (self, matrix_b);
  sut_tensor_add_input (self, matrix_a);
  sut_tensor_add_input (self, matrix_b);
  return self;
}

SutTensor *
sut_matrix_new_region (SutTensor *matrix, const SutRegion *region)
{
  g_autoptr (SutTensor) rows = sut_tensor_slice (matrix, 0, region->row, region->rows, 1);

  return sut_tensor_slice (rows, 1, region->column, region->columns, 1);
}
