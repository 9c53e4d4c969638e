#include "config.h"

#include "core/analysis/sut-plane.h"

#include "core/tensor/sut-views.h"

#define MAX_WRAP 256

static void
init (SutPlane *self, SutTensor *tensor, int n_row_axes, int n_column_axes)
{
  *self = (SutPlane){ .rank = tensor->rank, .n_row_axes = n_row_axes, .n_column_axes = n_column_axes };
  for (int axis = 0; axis < tensor->rank; axis++)
    {
      self->shape[axis] = tensor->shape[axis];
      self->axes[axis] = axis;
    }
}

void
sut_plane_init_folded (SutPlane *self, SutTensor *tensor)
{
  int split = sut_matrix_get_split (tensor);

  init (self, tensor, split, tensor->rank - split);
}

void
sut_plane_init_axes (SutPlane *self, SutTensor *tensor, int row_axis, int column_axis)
{
  int next = 2;

  init (self, tensor, 1, 1);
  self->axes[0] = row_axis;
  self->axes[1] = column_axis;
  for (int axis = 0; axis < tensor->rank; axis++)
    if (axis != row_axis && axis != column_axis)
      self->axes[next++] = axis;
}

/* Kernels are mostly square, and smaller than the channels are many. */
static gboolean
has_kernels_first (const gint64 *shape)
{
  gboolean first_is_square = shape[0] == shape[1], last_is_square = shape[2] == shape[3];

  if (first_is_square != last_is_square && MAX (shape[0], shape[3]) <= 32)
    return first_is_square;
  return shape[0] < shape[3] && MAX (shape[0], shape[1]) < MAX (shape[2], shape[3]);
}

gboolean
sut_plane_init_kernels (SutPlane *self, SutTensor *tensor)
{
  static const int orders[][4] = { { 0, 2, 1, 3 }, { 3, 0, 2, 1 } };

  if (tensor->rank != 4)
    return FALSE;
  init (self, tensor, 2, 2);
  memcpy (self->axes, orders[has_kernels_first (tensor->shape)], sizeof *orders);
  self->tile_rows = self->shape[self->axes[1]];
  self->tile_columns = self->shape[self->axes[3]];
  return TRUE;
}

/* Of the axes from position @first up to @end. */
static gint64
multiply (const SutPlane *self, int first, int end)
{
  gint64 product = 1;

  for (int i = first; i < end; i++)
    product *= self->shape[self->axes[i]];
  return product;
}

static gint64
count_columns (const SutPlane *self)
{
  return multiply (self, self->n_row_axes, self->n_row_axes + self->n_column_axes);
}

void
sut_plane_wrap_kernels (SutPlane *self)
{
  gint64 outputs = self->shape[self->axes[0]];

  for (gint64 wrap = 2;
       wrap <= MAX_WRAP && wrap * count_columns (self) <= outputs / wrap * self->tile_rows * 2; wrap++)
    if (outputs % wrap == 0)
      self->wrap = wrap;
}

static void
replace (SutTensor **tensor, SutTensor *view)
{
  sut_tensor_unref (*tensor);
  *tensor = view;
}

SutTensor *
sut_plane_new_matrix (const SutPlane *self, SutTensor *tensor)
{
  int n_shown = self->n_row_axes + self->n_column_axes;
  gint64 shape[] = { multiply (self, 0, self->n_row_axes), multiply (self, self->n_row_axes, n_shown) };
  SutTensor *view = sut_tensor_ref (tensor);
  gboolean in_order = TRUE;

  for (int i = n_shown; i < self->rank; i++)
    replace (&view, sut_tensor_slice (view, self->axes[i], self->index[self->axes[i]], 1, 1));
  for (int i = 0; i < self->rank; i++)
    in_order &= self->axes[i] == i;
  if (!in_order)
    replace (&view, sut_tensor_permute (view, self->axes));
  if (view->rank != 2 || view->shape[0] != shape[0])
    replace (&view, sut_tensor_reshape (view, 2, shape));
  if (self->wrap > 1)
    {
      gint64 bands = shape[0] / self->tile_rows / self->wrap;

      replace (&view,
               sut_tensor_reshape (view, 4, (gint64[]){ bands, self->wrap, self->tile_rows, shape[1] }));
      replace (&view, sut_tensor_permute (view, (int[]){ 0, 2, 1, 3 }));
      replace (&view,
               sut_tensor_reshape (view, 2, (gint64[]){ shape[0] / self->wrap, shape[1] * self->wrap }));
    }
  return view;
}

void
sut_plane_get_index (const SutPlane *self, gint64 row, gint64 column, gint64 *index)
{
  memcpy (index, self->index, self->rank * sizeof *index);
  if (self->wrap > 1)
    {
      row = (row / self->tile_rows * self->wrap + column / count_columns (self)) * self->tile_rows
            + row % self->tile_rows;
      column %= count_columns (self);
    }
  for (int i = self->n_row_axes + self->n_column_axes - 1; i >= 0; i--)
    {
      gint64 *rest = i < self->n_row_axes ? &row : &column;
      gint64 size = MAX (1, self->shape[self->axes[i]]);

      index[self->axes[i]] = *rest % size;
      *rest /= size;
    }
}

void
sut_plane_go_to (SutPlane *self, const gint64 *index, gint64 *row, gint64 *column)
{
  *row = *column = 0;
  for (int i = 0; i < self->rank; i++)
    {
      int axis = self->axes[i];
      gint64 *place = i < self->n_row_axes ? row : column;

      if (i < self->n_row_axes + self->n_column_axes)
        *place = *place * self->shape[axis] + index[axis];
      else
        self->index[axis] = index[axis];
    }
  if (self->wrap > 1)
    {
      *column += *row / self->tile_rows % self->wrap * count_columns (self);
      *row = *row / self->tile_rows / self->wrap * self->tile_rows + *row % self->tile_rows;
    }
}

char *
sut_plane_dup_slice_text (const SutPlane *self, const SutRegion *region)
{
  gint64 last_row = region->row + region->rows - 1;
  gint64 first[SUT_MAX_RANK], last[SUT_MAX_RANK];
  gint64 count = 1;
  g_autoptr (GString) text = g_string_new (NULL);

  if (self->wrap > 1 && region->row / self->tile_rows != last_row / self->tile_rows)
    return NULL;
  sut_plane_get_index (self, region->row, region->column, first);
  sut_plane_get_index (self, last_row, region->column + region->columns - 1, last);
  for (int axis = 0; axis < self->rank; axis++)
    {
      count *= MAX (last[axis] - first[axis] + 1, 0);
      g_string_append_printf (text, "%s%" G_GINT64_FORMAT, axis > 0 ? "," : "", first[axis]);
      if (last[axis] > first[axis])
        g_string_append_printf (text, ":%" G_GINT64_FORMAT, last[axis] + 1);
    }
  /* The box between the corners lies within the region, so it is the region if it is as large. */
  return count == region->rows * region->columns ? g_string_free (g_steal_pointer (&text), FALSE) : NULL;
}
