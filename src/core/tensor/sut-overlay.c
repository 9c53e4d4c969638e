#include "core/tensor/sut-copy.h"
#include "core/tensor/sut-view-private.h"

typedef struct
{
  SutTensor parent;
  guint8 element[16];
  SutSteppedRange ranges[];
} Overlay;

static gboolean
overlay_read (SutTensor *tensor, const SutBox *box, void *out, GError **error)
{
  Overlay *self = (Overlay *) tensor;
  gint64 unit = sut_dtype_size (tensor->dtype);
  gint64 strides[SUT_MAX_RANK];
  SutCopyAxis axes[SUT_MAX_RANK];
  guint8 *corner = out;

  if (!sut_tensor_read (_sut_view_get_input (tensor, 0), box, out, error))
    return FALSE;
  sut_shape_get_strides (box->rank, box->size, unit, strides);
  for (int axis = 0; axis < box->rank; axis++)
    {
      const SutSteppedRange *range = &self->ranges[axis];
      gint64 first = (MAX (box->start[axis] - range->start, 0) + range->step - 1) / range->step;
      gint64 end =
          (MAX (box->start[axis] + box->size[axis] - range->start, 0) + range->step - 1) / range->step;

      end = MIN (end, range->size);
      if (first >= end)
        return TRUE;
      corner += (range->start + first * range->step - box->start[axis]) * strides[axis];
      axes[axis] = (SutCopyAxis){ end - first, 0, range->step * strides[axis] };
    }
  sut_copy_strided (axes, box->rank, unit, self->element, corner);
  return TRUE;
}

SutTensor *
sut_tensor_overlay (SutTensor *input, const SutSteppedRange *ranges, const void *element)
{
  static const SutTensorClass klass = { .read = overlay_read };
  Overlay *self = _sut_view_alloc (&klass, sizeof *self + (gsize) input->rank * sizeof *ranges, input,
                                   input->dtype, NULL);

  memcpy (self->element, element, (gsize) sut_dtype_size (input->dtype));
  for (int axis = 0; axis < input->rank; axis++)
    self->ranges[axis] = ranges[axis];
  return &self->parent;
}
