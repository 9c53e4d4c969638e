/* Views that move elements along fixed axes: slice, permute, concat. */
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-copy.h"
#include "core/tensor/sut-strided.h"
#include "core/tensor/sut-view-private.h"

gpointer
_sut_view_alloc (const SutTensorClass *klass, gsize struct_size, SutTensor *input, SutDtype dtype,
                 const gint64 *shape)
{
  SutTensor *self = sut_tensor_alloc (klass, struct_size, dtype, input->rank, shape ? shape : input->shape);

  sut_tensor_add_input (self, input);
  for (int axis = 0; axis < self->rank; axis++)
    self->grain[axis] = 1;
  sut_tensor_widen_grain (self, input);
  return self;
}

void *
_sut_view_read_new (SutTensor *tensor, const SutBox *box, GError **error)
{
  g_autofree void *buffer = g_malloc ((gsize) (sut_box_count (box) * sut_dtype_size (tensor->dtype)));

  return sut_tensor_read (tensor, box, buffer, error) ? g_steal_pointer (&buffer) : NULL;
}

double *
_sut_view_read_doubles (SutTensor *tensor, const SutBox *box, GError **error)
{
  g_autofree void *stored = _sut_view_read_new (tensor, box, error);
  double *values = stored ? g_new (double, (gsize) sut_box_count (box)) : NULL;

  if (values)
    sut_convert_to_double (tensor->dtype, stored, values, sut_box_count (box));
  return values;
}

void
_sut_view_resize_axis (SutTensor *input, int axis, gint64 size, gint64 *shape)
{
  memcpy (shape, input->shape, (gsize) input->rank * sizeof *shape);
  shape[axis] = size;
}

SutAxisLayout
_sut_view_get_axis_layout (SutTensor *self, const SutBox *box, int axis)
{
  SutAxisLayout layout = { 1, sut_dtype_size (self->dtype) };

  for (int before = 0; before < axis; before++)
    layout.outer *= box->size[before];
  for (int after = axis + 1; after < box->rank; after++)
    layout.inner *= box->size[after];
  return layout;
}

typedef struct
{
  SutTensor parent;
  int axis;
  gint64 start;
  gint64 step;
} Slice;

static SutTensor *
gather_evenly (SutTensor *input, int axis, gint64 start, gint64 size, gint64 step)
{
  g_autofree gint64 *indices = g_new (gint64, (gsize) size);

  for (gint64 i = 0; i < size; i++)
    indices[i] = start + i * step;
  return sut_tensor_gather (input, axis, indices, size);
}

static gboolean
slice_read (SutTensor *tensor, const SutBox *box, void *out, GError **error)
{
  Slice *self = (Slice *) tensor;

  g_autoptr (SutTensor) picked = NULL;
  gint64 first = self->start + box->start[self->axis] * self->step;
  SutBox moved = *box;

  moved.start[self->axis] = first;
  if (self->step == 1)
    return sut_tensor_read (_sut_view_get_input (tensor, 0), &moved, out, error);

  picked =
      gather_evenly (_sut_view_get_input (tensor, 0), self->axis, first, box->size[self->axis], self->step);
  moved.start[self->axis] = 0;
  return sut_tensor_read (picked, &moved, out, error);
}

SutTensor *
sut_tensor_slice (SutTensor *input, int axis, gint64 start, gint64 size, gint64 step)
{
  static const SutTensorClass klass = { .read = slice_read };
  gint64 shape[SUT_MAX_RANK], stepped[SUT_MAX_RANK];
  const gint64 *strides;
  gint64 offset;
  Slice *self;

  if (input->klass->pick_rows && axis < input->rank - 1)
    return gather_evenly (input, axis, start, size, step);
  _sut_view_resize_axis (input, axis, size, shape);
  if (size < 2)
    step = 1;
  if (sut_tensor_get_layout (input, &offset, &strides))
    {
      memcpy (stepped, strides, (gsize) input->rank * sizeof *strides);
      stepped[axis] *= step;
      offset += size > 0 ? start * strides[axis] * sut_dtype_size (input->dtype) : 0;
      return sut_tensor_new_strided (input->source, offset, input->dtype, input->rank, shape, stepped);
    }
  self = _sut_view_alloc (&klass, sizeof *self, input, input->dtype, shape);
  self->axis = axis;
  self->start = start;
  self->step = step;
  return &self->parent;
}

typedef struct
{
  SutTensor parent;
  guint8 axes[SUT_MAX_RANK];
} Permute;

static gboolean
permute_read (SutTensor *tensor, const SutBox *box, void *out, GError **error)
{
  Permute *self = (Permute *) tensor;
  gint64 unit = sut_dtype_size (tensor->dtype);
  gint64 in_strides[SUT_MAX_RANK], out_strides[SUT_MAX_RANK];
  SutCopyAxis axes[SUT_MAX_RANK];
  SutBox original = { .rank = box->rank };
  g_autofree void *buffer = NULL;

  for (int axis = 0; axis < box->rank; axis++)
    {
      original.start[self->axes[axis]] = box->start[axis];
      original.size[self->axes[axis]] = box->size[axis];
    }
  buffer = _sut_view_read_new (_sut_view_get_input (tensor, 0), &original, error);
  if (!buffer)
    return FALSE;
  sut_shape_get_strides (box->rank, original.size, unit, in_strides);
  sut_shape_get_strides (box->rank, box->size, unit, out_strides);
  for (int axis = 0; axis < box->rank; axis++)
    axes[axis] = (SutCopyAxis){ box->size[axis], in_strides[self->axes[axis]], out_strides[axis] };
  sut_copy_strided (axes, box->rank, unit, buffer, out);
  return TRUE;
}

SutTensor *
sut_tensor_permute (SutTensor *input, const int *axes)
{
  static const SutTensorClass klass = { .read = permute_read };
  gint64 shape[SUT_MAX_RANK] = { 0 }, permuted[SUT_MAX_RANK];
  const gint64 *strides;
  gint64 offset;
  Permute *self;

  for (int axis = 0; axis < input->rank; axis++)
    shape[axis] = input->shape[axes[axis]];
  if (sut_tensor_get_layout (input, &offset, &strides))
    {
      for (int axis = 0; axis < input->rank; axis++)
        permuted[axis] = strides[axes[axis]];
      return sut_tensor_new_strided (input->source, offset, input->dtype, input->rank, shape, permuted);
    }
  self = _sut_view_alloc (&klass, sizeof *self, input, input->dtype, shape);
  for (int axis = 0; axis < input->rank; axis++)
    {
      self->axes[axis] = (guint8) axes[axis];
      self->parent.grain[axis] = input->grain[axes[axis]];
    }
  return &self->parent;
}

typedef struct
{
  SutTensor parent;
  int axis;
} Concat;

static gboolean
concat_read (SutTensor *tensor, const SutBox *box, void *out, GError **error)
{
  int axis = ((Concat *) tensor)->axis;
  SutAxisLayout layout = _sut_view_get_axis_layout (tensor, box, axis);
  gint64 end = box->start[axis] + box->size[axis];
  gint64 base = 0;
  SutBox part = *box;

  for (guint i = 0; base < end; i++)
    {
      SutTensor *input = _sut_view_get_input (tensor, i);
      gint64 first = MAX (base, box->start[axis]);
      guint8 *place = (guint8 *) out + (first - box->start[axis]) * layout.inner;
      g_autofree guint8 *buffer = NULL;
      gint64 run;

      part.start[axis] = first - base;
      base += input->shape[axis];
      part.size[axis] = MIN (base, end) - first;
      if (part.size[axis] <= 0)
        continue;
      run = part.size[axis] * layout.inner;
      buffer = layout.outer > 1 ? g_malloc ((gsize) (layout.outer * run)) : NULL;
      if (!sut_tensor_read (input, &part, buffer ? buffer : place, error))
        return FALSE;
      for (gint64 block = 0; buffer && block < layout.outer; block++)
        memcpy (place + block * box->size[axis] * layout.inner, buffer + block * run, (gsize) run);
    }
  return TRUE;
}

SutTensor *
sut_tensor_concat (SutTensor *const *inputs, guint count, int axis)
{
  static const SutTensorClass klass = { .read = concat_read };
  gint64 shape[SUT_MAX_RANK];
  gint64 size = 0;
  Concat *self;

  for (guint i = 0; i < count; i++)
    size += inputs[i]->shape[axis];
  _sut_view_resize_axis (inputs[0], axis, size, shape);
  self = _sut_view_alloc (&klass, sizeof *self, inputs[0], inputs[0]->dtype, shape);
  self->axis = axis;
  for (guint i = 1; i < count; i++)
    {
      sut_tensor_add_input (&self->parent, inputs[i]);
      sut_tensor_widen_grain (&self->parent, inputs[i]);
    }
  return &self->parent;
}
