#include "core/tensor/sut-linear.h"
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-view-private.h"

typedef struct
{
  SutTensor parent;
  int axis;
  GArray *taps;
  guint *first_tap; /* of each slice, and then their number */
} Mix;

static gboolean
sum_taps (Mix *self, const SutBox *box, gint64 position, double *sums, GError **error)
{
  SutBox slice = *box;

  slice.size[self->axis] = 1;
  for (guint i = self->first_tap[position]; i < self->first_tap[position + 1]; i++)
    {
      const SutTap *tap = &g_array_index (self->taps, SutTap, i);
      g_autofree double *values = NULL;

      slice.start[self->axis] = tap->from;
      values = _sut_view_read_doubles (_sut_view_get_input (&self->parent, 0), &slice, error);
      if (!values)
        return FALSE;
      for (gint64 k = 0, count = sut_box_count (&slice); k < count; k++)
        {
          double term = values[k] * tap->weights[0] * tap->weights[1];

          sums[k] = i == self->first_tap[position] ? term : sums[k] + term;
        }
    }
  return TRUE;
}

static gboolean
mix_read (SutTensor *tensor, const SutBox *box, void *out, GError **error)
{
  Mix *self = (Mix *) tensor;
  SutAxisLayout layout = _sut_view_get_axis_layout (tensor, box, self->axis);
  gint64 run = layout.inner / sut_dtype_size (tensor->dtype);
  gint64 size = box->size[self->axis];
  g_autofree double *sums = g_new0 (double, (gsize) (layout.outer * run));

  for (gint64 i = 0; i < size; i++)
    {
      if (!sum_taps (self, box, box->start[self->axis] + i, sums, error))
        return FALSE;
      for (gint64 block = 0; block < layout.outer; block++)
        sut_convert_from_double (tensor->dtype, sums + block * run,
                                 (guint8 *) out + (block * size + i) * layout.inner, run);
    }
  return TRUE;
}

static void
mix_finalize (SutTensor *tensor)
{
  g_array_unref (((Mix *) tensor)->taps);
  g_free (((Mix *) tensor)->first_tap);
}

SutTensor *
sut_tensor_mix (SutTensor *input, int axis, gint64 size, GArray *taps)
{
  static const SutTensorClass klass = { .read = mix_read, .finalize = mix_finalize };
  gint64 shape[SUT_MAX_RANK];
  Mix *self;

  _sut_view_resize_axis (input, axis, size, shape);
  self = _sut_view_alloc (&klass, sizeof *self, input, input->dtype, shape);
  self->axis = axis;
  self->taps = g_array_ref (taps);
  self->first_tap = g_new0 (guint, (gsize) size + 1);
  for (guint i = 0; i < taps->len; i++)
    self->first_tap[g_array_index (taps, SutTap, i).to + 1] = i + 1;
  return &self->parent;
}

static gboolean
product_read (SutTensor *self, const SutBox *box, void *out, GError **error)
{
  gint64 depth = _sut_view_get_input (self, 0)->shape[1];
  gint64 rows = box->size[0], columns = box->size[1];
  g_autofree double *left = _sut_view_read_doubles (
      _sut_view_get_input (self, 0), &(SutBox){ 2, { box->start[0], 0 }, { rows, depth } }, error);
  g_autofree double *right =
      left ? _sut_view_read_doubles (_sut_view_get_input (self, 1),
                                     &(SutBox){ 2, { 0, box->start[1] }, { depth, columns } }, error)
           : NULL;
  g_autofree double *sums = g_new (double, (gsize) columns);

  for (gint64 row = 0; right && row < rows; row++)
    {
      memset (sums, 0, (gsize) columns * sizeof *sums);
      for (gint64 k = 0; k < depth; k++)
        {
          double factor = left[row * depth + k];

          for (gint64 column = 0; column < columns; column++)
            sums[column] += factor * right[k * columns + column];
        }
      memcpy ((guint8 *) out + (gsize) (row * columns) * sizeof *sums, sums, (gsize) columns * sizeof *sums);
    }
  return right != NULL;
}

SutTensor *
sut_tensor_product (SutTensor *left, SutTensor *right)
{
  static const SutTensorClass klass = { .read = product_read };
  SutTensor *self = sut_tensor_alloc (&klass, sizeof *self, SUT_DTYPE_FLOAT64, 2,
                                      (gint64[]){ left->shape[0], right->shape[1] });

  sut_tensor_add_input (self, left);
  sut_tensor_add_input (self, right);
  return self;
}
