#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/io/sut-counted.h"
#include "core/tensor/sut-tensor.h"

/* A read costs about as much as copying this many bytes. */
#define EFFICIENT_RUN (4 * SUT_KIB)

gboolean
sut_shape_count (int rank, const gint64 *shape, gint64 *count)
{
  gint64 product = 1;
  gboolean is_empty = FALSE;

  if (rank < 0 || rank > SUT_MAX_RANK)
    return FALSE;
  /* The other axes of an empty tensor are bounded too, since strides are made from them. */
  for (int axis = 0; axis < rank; axis++)
    {
      if (shape[axis] < 0 || shape[axis] > SUT_MAX_ELEMENTS / product)
        return FALSE;
      is_empty |= shape[axis] == 0;
      product *= MAX (shape[axis], 1);
    }
  *count = is_empty ? 0 : product;
  return TRUE;
}

char *
sut_shape_to_text (int rank, const gint64 *shape)
{
  GString *text = g_string_new ("[");

  for (int axis = 0; axis < rank; axis++)
    g_string_append_printf (text, "%s%" G_GINT64_FORMAT, axis > 0 ? ", " : "", shape[axis]);
  return g_string_free (g_string_append_c (text, ']'), FALSE);
}

void
sut_shape_get_strides (int rank, const gint64 *shape, gint64 unit, gint64 *strides)
{
  for (int axis = rank - 1; axis >= 0; axis--)
    {
      strides[axis] = unit;
      unit *= MAX (shape[axis], 1);
    }
}

gint64
sut_box_count (const SutBox *box)
{
  gint64 count = 1;

  for (int axis = 0; axis < box->rank; axis++)
    count *= box->size[axis];
  return count;
}

gint64
sut_box_locate (const SutBox *box, const gint64 *strides, gint64 index)
{
  gint64 position = 0;

  for (int axis = box->rank - 1; axis >= 0; axis--)
    {
      position += (box->start[axis] + index % box->size[axis]) * strides[axis];
      index /= box->size[axis];
    }
  return position;
}

void
sut_tensor_set_grain_for_strides (SutTensor *self, const gint64 *strides)
{
  gint64 run = sut_dtype_size (self->dtype);

  for (int axis = 0; axis < self->rank; axis++)
    self->grain[axis] = 1;
  while (run < EFFICIENT_RUN)
    {
      int nearest = -1;

      for (int axis = 0; axis < self->rank; axis++)
        if (self->grain[axis] == 1 && self->shape[axis] > 1
            && (nearest < 0 || strides[axis] <= strides[nearest]))
          nearest = axis;
      if (nearest < 0)
        break;
      self->grain[nearest] = MIN (self->shape[nearest], (EFFICIENT_RUN + run - 1) / run);
      run *= self->grain[nearest];
    }
}

void
sut_tensor_widen_grain (SutTensor *self, SutTensor *input)
{
  for (int axis = 0; axis < self->rank; axis++)
    self->grain[axis] = MAX (self->grain[axis], MIN (input->grain[axis], self->shape[axis]));
}

gpointer
sut_tensor_alloc (const SutTensorClass *klass, gsize struct_size, SutDtype dtype, int rank,
                  const gint64 *shape)
{
  gint64 strides[SUT_MAX_RANK];
  gint64 count;
  SutTensor *self;

  g_return_val_if_fail (sut_shape_count (rank, shape, &count), NULL);

  self = sut_counted_alloc0 (struct_size + 2 * (gsize) rank * sizeof (gint64));
  self->klass = klass;
  self->dtype = dtype;
  self->rank = rank;
  self->count = count;
  self->shape = (gint64 *) ((guint8 *) self + struct_size);
  self->grain = self->shape + rank;
  for (int axis = 0; axis < rank; axis++)
    self->shape[axis] = shape[axis];
  sut_shape_get_strides (rank, shape, 1, strides);
  sut_tensor_set_grain_for_strides (self, strides);
  return self;
}

void
sut_tensor_add_input (SutTensor *self, SutTensor *input)
{
  if (!self->inputs)
    self->inputs = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_tensor_unref);
  g_ptr_array_add (self->inputs, sut_tensor_ref (input));
}

SutTensor *
sut_tensor_new_opaque (const char *encoding, int rank, const gint64 *shape, SutSource *source)
{
  static const SutTensorClass klass = { 0 };
  SutTensor *self = sut_tensor_alloc (&klass, sizeof *self, SUT_DTYPE_UINT8, rank, shape);

  self->encoding = g_strdup (encoding);
  self->source = source ? sut_source_ref (source) : NULL;
  return self;
}

SutTensor *
sut_tensor_ref (SutTensor *self)
{
  return sut_counted_acquire (self);
}

static void
tensor_clear (gpointer data)
{
  SutTensor *self = data;

  if (self->klass->finalize)
    self->klass->finalize (self);
  g_clear_pointer (&self->source, sut_source_unref);
  g_clear_pointer (&self->inputs, g_ptr_array_unref);
  g_free (self->encoding);
}

void
sut_tensor_unref (SutTensor *self)
{
  sut_counted_release (self, tensor_clear);
}

gboolean
sut_tensor_is_opaque (SutTensor *self)
{
  return self->klass->read == NULL;
}

const char *
sut_tensor_get_type_name (SutTensor *self)
{
  return self->encoding ? self->encoding : sut_dtype_name (self->dtype);
}

gint64
sut_tensor_get_size (SutTensor *self)
{
  if (self->encoding)
    return self->source ? self->source->size : 0;
  return self->count * sut_dtype_size (self->dtype);
}

gboolean
sut_tensor_same_shape (SutTensor *self, SutTensor *other)
{
  return self->rank == other->rank
         && memcmp (self->shape, other->shape, (gsize) self->rank * sizeof (gint64)) == 0;
}

char *
sut_tensor_dup_shape_text (SutTensor *self)
{
  return sut_shape_to_text (self->rank, self->shape);
}

void
sut_tensor_get_box (SutTensor *self, SutBox *box)
{
  box->rank = self->rank;
  for (int axis = 0; axis < self->rank; axis++)
    {
      box->start[axis] = 0;
      box->size[axis] = self->shape[axis];
    }
}

static gboolean
contains (SutTensor *self, const SutBox *box)
{
  for (int axis = 0; axis < box->rank; axis++)
    if (box->start[axis] < 0 || box->size[axis] < 0 || box->size[axis] > self->shape[axis] - box->start[axis])
      return FALSE;
  return TRUE;
}

gboolean
sut_tensor_read (SutTensor *self, const SutBox *box, void *out, GError **error)
{
  g_return_val_if_fail (box->rank == self->rank && contains (self, box), FALSE);

  if (sut_tensor_is_opaque (self))
    return sut_fail (
        error, SUT_ERROR_UNSUPPORTED,
        _ ("Suture cannot read values of the type “%s”. Such a tensor can be kept, renamed or dropped."),
        self->encoding);
  return sut_box_count (box) == 0 || self->klass->read (self, box, out, error);
}

gboolean
sut_tensor_verify (SutTensor *self, SutJob *job, GError **error)
{
  for (guint i = 0; self->inputs && i < self->inputs->len; i++)
    if (!sut_tensor_verify (g_ptr_array_index (self->inputs, i), job, error))
      return FALSE;
  return (!self->source || sut_source_verify (self->source, job, error))
         && (!self->klass->verify || self->klass->verify (self, job, error));
}

void
sut_tensor_collect_files (SutTensor *self, GHashTable *files)
{
  for (guint i = 0; self->inputs && i < self->inputs->len; i++)
    sut_tensor_collect_files (g_ptr_array_index (self->inputs, i), files);
  if (self->source && self->source->file)
    g_hash_table_add (files, self->source->file);
}
