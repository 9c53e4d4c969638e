/* Views that change each element on its own: cast, map, combine. */
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-view-private.h"

/* Elements that are summed in float64 at a time. */
#define BATCH 512

static gboolean
cast_read (SutTensor *self, const SutBox *box, void *out, GError **error)
{
  SutTensor *input = _sut_view_get_input (self, 0);
  g_autofree void *buffer = NULL;

  if (input->dtype == self->dtype)
    return sut_tensor_read (input, box, out, error);
  buffer = _sut_view_read_new (input, box, error);
  if (buffer)
    sut_convert (input->dtype, buffer, self->dtype, out, sut_box_count (box));
  return buffer != NULL;
}

SutTensor *
sut_tensor_cast (SutTensor *input, SutDtype dtype)
{
  static const SutTensorClass klass = { .read = cast_read };

  return _sut_view_alloc (&klass, sizeof (SutTensor), input, dtype, NULL);
}

SutTensor *
sut_tensor_alias (SutTensor *input)
{
  return sut_tensor_cast (input, input->dtype);
}

typedef struct
{
  SutTensor parent;
  SutMapFunc func;
} Map;

static gboolean
map_read (SutTensor *self, const SutBox *box, void *out, GError **error)
{
  if (!sut_tensor_read (_sut_view_get_input (self, 0), box, out, error))
    return FALSE;
  ((Map *) self)->func (self->dtype, out, sut_box_count (box));
  return TRUE;
}

SutTensor *
sut_tensor_map (SutTensor *input, SutMapFunc func)
{
  static const SutTensorClass klass = { .read = map_read };
  Map *self = _sut_view_alloc (&klass, sizeof *self, input, input->dtype, NULL);

  self->func = func;
  return &self->parent;
}

static void
swap_bytes (SutDtype dtype, void *elements, gint64 count)
{
  int width = sut_dtype_size (dtype) / (sut_dtype_kind (dtype) == SUT_KIND_COMPLEX ? 2 : 1);
  guint8 *end = (guint8 *) elements + count * sut_dtype_size (dtype);

  for (guint8 *number = elements; number < end; number += width)
    for (int i = 0; i < width / 2; i++)
      {
        guint8 low = number[i];

        number[i] = number[width - 1 - i];
        number[width - 1 - i] = low;
      }
}

SutTensor *
sut_tensor_swap_bytes (SutTensor *input)
{
  return sut_tensor_map (input, swap_bytes);
}

typedef struct
{
  SutTensor parent;
  SutDtype sum_dtype; /* float64, or complex128 if an input is complex */
  double weights[];
} Combine;

static void
add_weighted (Combine *self, guint index, const guint8 *in, double *sums, gint64 count)
{
  SutDtype dtype = _sut_view_get_input (&self->parent, index)->dtype;
  gint64 lanes = self->sum_dtype == SUT_DTYPE_FLOAT64 ? 1 : 2;
  double weight = self->weights[index];
  double values[2 * BATCH];

  for (gint64 done = 0; done < count; done += BATCH)
    {
      gint64 part = MIN (count - done, BATCH);
      double *sum = sums + done * lanes;

      if (lanes == 1)
        sut_convert_to_double (dtype, in + done * sut_dtype_size (dtype), values, part);
      else
        sut_convert (dtype, in + done * sut_dtype_size (dtype), self->sum_dtype, values, part);
      for (gint64 i = 0; i < part * lanes; i++)
        sum[i] = index == 0 ? weight * values[i] : sum[i] + weight * values[i];
    }
}

static gboolean
combine_read (SutTensor *tensor, const SutBox *box, void *out, GError **error)
{
  Combine *self = (Combine *) tensor;
  gint64 count = sut_box_count (box);
  g_autofree double *sums = g_malloc ((gsize) (count * sut_dtype_size (self->sum_dtype)));

  for (guint i = 0; i < tensor->inputs->len; i++)
    {
      g_autofree guint8 *buffer = _sut_view_read_new (_sut_view_get_input (tensor, i), box, error);

      if (!buffer)
        return FALSE;
      add_weighted (self, i, buffer, sums, count);
    }
  sut_convert (self->sum_dtype, sums, tensor->dtype, out, count);
  return TRUE;
}

SutTensor *
sut_tensor_combine (SutTensor *const *inputs, const double *weights, guint count, SutDtype dtype)
{
  static const SutTensorClass klass = { .read = combine_read };
  Combine *self = _sut_view_alloc (&klass, sizeof *self + count * sizeof *weights, inputs[0], dtype, NULL);

  self->sum_dtype = SUT_DTYPE_FLOAT64;
  for (guint i = 0; i < count; i++)
    {
      self->weights[i] = weights[i];
      if (sut_dtype_kind (inputs[i]->dtype) == SUT_KIND_COMPLEX)
        self->sum_dtype = SUT_DTYPE_COMPLEX128;
      if (i > 0)
        sut_tensor_add_input (&self->parent, inputs[i]);
      sut_tensor_widen_grain (&self->parent, inputs[i]);
    }
  return &self->parent;
}
