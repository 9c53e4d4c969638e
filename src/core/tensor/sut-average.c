#include "core/io/sut-workers.h"
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-view-private.h"

typedef struct
{
  SutTensor parent;
  int axis;
  gint64 *starts;
} Average;

/* Of a box: @outer blocks, each of one slice of @inner elements per position along the axis. */
typedef struct
{
  gint64 outer, inner;
} Slices;

/* Adds the input's slices from @first up to @end to the @sums of @box. @place is the position of the group
 * that @first is in, and ends as that of the last slice. */
static gboolean
add_slices (Average *self, const SutBox *box, Slices slices, gint64 first, gint64 end, gint64 *place,
            double *sums, GError **error)
{
  const gint64 *starts = self->starts + box->start[self->axis];
  g_autofree double *values = NULL;
  SutBox part = *box;

  part.start[self->axis] = first;
  part.size[self->axis] = end - first;
  values = _sut_view_read_doubles (_sut_view_get_input (&self->parent, 0), &part, error);
  if (values == NULL)
    return FALSE;

  for (gint64 i = first; i < end; i++)
    {
      *place += i == starts[*place + 1];
      for (gint64 block = 0; block < slices.outer; block++)
        for (gint64 j = 0; j < slices.inner; j++)
          sums[(block * box->size[self->axis] + *place) * slices.inner + j] +=
              values[(block * (end - first) + i - first) * slices.inner + j];
    }
  return TRUE;
}

static gboolean
average_read (SutTensor *tensor, const SutBox *box, void *out, GError **error)
{
  Average *self = (Average *) tensor;
  SutAxisLayout layout = _sut_view_get_axis_layout (tensor, box, self->axis);
  Slices slices = { layout.outer, layout.inner / sut_dtype_size (tensor->dtype) };
  const gint64 *starts = self->starts + box->start[self->axis];
  gint64 size = box->size[self->axis], count = sut_box_count (box), place = 0;
  gint64 batch = MAX (1, SUT_BLOCK_SIZE / (slices.outer * slices.inner));
  g_autofree double *sums = g_new0 (double, count);

  for (gint64 first = starts[0]; first < starts[size]; first += batch)
    if (!add_slices (self, box, slices, first, MIN (first + batch, starts[size]), &place, sums, error))
      return FALSE;
  for (gint64 i = 0; i < slices.outer * size; i++)
    for (gint64 j = 0; j < slices.inner; j++)
      sums[i * slices.inner + j] /= (double) (starts[i % size + 1] - starts[i % size]);
  sut_convert_from_double (tensor->dtype, sums, out, count);
  return TRUE;
}

static void
average_finalize (SutTensor *tensor)
{
  g_free (((Average *) tensor)->starts);
}

SutTensor *
sut_tensor_average (SutTensor *input, int axis, const gint64 *starts, gint64 count)
{
  static const SutTensorClass klass = { .read = average_read, .finalize = average_finalize };
  gint64 shape[SUT_MAX_RANK];
  Average *self;

  _sut_view_resize_axis (input, axis, count, shape);
  self = _sut_view_alloc (&klass, sizeof *self, input, input->dtype, shape);
  self->axis = axis;
  self->starts = g_memdup2 (starts, (gsize) (count + 1) * sizeof *starts);
  return &self->parent;
}
