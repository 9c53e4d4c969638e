#include "config.h"

#include "core/analysis/sut-neighbours.h"
#include "core/io/sut-workers.h"
#include "core/tensor/sut-convert.h"

#include <glib/gi18n-lib.h>
#include <math.h>

typedef struct
{
  SutTensor *table;
  int axis;
  gint64 n_rows, width, batch;
  float *own;
  double *cosines; /* by row, times the length of @own */
} Search;

/* Returns: (transfer full): @count rows from @first, in the table's own order. */
static float *
read_rows (Search *self, gint64 first, gint64 count, GError **error)
{
  g_autofree void *stored = g_malloc_n (count * self->width, sut_dtype_size (self->table->dtype));
  float *values;
  SutBox box;

  sut_tensor_get_box (self->table, &box);
  box.start[self->axis] = first;
  box.size[self->axis] = count;
  if (!sut_tensor_read (self->table, &box, stored, error))
    return NULL;
  values = g_new (float, count * self->width);
  sut_convert_to_float (self->table->dtype, stored, values, count * self->width);
  return values;
}

static gboolean
compare_batch (gint64 index, int worker, gpointer data, GError **error)
{
  Search *self = data;
  gint64 first = index * self->batch, count = MIN (self->batch, self->n_rows - first);
  gint64 row_step = self->axis == 0 ? self->width : 1, step = self->axis == 0 ? 1 : count;
  g_autofree float *values = read_rows (self, first, count, error);

  for (gint64 i = 0; values != NULL && i < count; i++)
    {
      double product = 0, squares = 0;

      for (gint64 j = 0; j < self->width; j++)
        {
          double value = values[i * row_step + j * step];

          product += value * self->own[j];
          squares += value * value;
        }
      self->cosines[first + i] = product / sqrt (squares);
    }
  return values != NULL;
}

static GArray *
pick_nearest (Search *self, gint64 own_row, guint count)
{
  GArray *nearest = g_array_new (FALSE, FALSE, sizeof (SutNeighbour));

  for (gint64 row = 0; row < self->n_rows; row++)
    {
      SutNeighbour found = { row, self->cosines[row] / self->cosines[own_row] };
      guint place = nearest->len;

      if (row == own_row || !isfinite (found.cosine))
        continue;
      while (place > 0 && g_array_index (nearest, SutNeighbour, place - 1).cosine < found.cosine)
        place--;
      if (place < count)
        g_array_insert_val (nearest, place, found);
      if (nearest->len > count)
        g_array_set_size (nearest, count);
    }
  return nearest;
}

GArray *
sut_neighbours_find (SutTensor *table, int axis, gint64 n_rows, gint64 row, guint count, SutJob *job,
                     GError **error)
{
  g_autofree double *cosines = NULL;
  g_autofree float *own = NULL;
  Search self = { table, axis };

  if (table->rank != 2 || table->count == 0 || sut_tensor_is_opaque (table) || row < 0
      || row >= MIN (n_rows, table->shape[axis]))
    return sut_fail_null (error, SUT_ERROR_MISMATCH, _ ("This token has no row of values to compare."));

  self.n_rows = MIN (n_rows, table->shape[axis]);
  self.width = table->shape[1 - axis];
  self.batch = MAX (1, SUT_BLOCK_SIZE / self.width);
  if ((self.own = own = read_rows (&self, row, 1, error)) == NULL)
    return NULL;
  self.cosines = cosines = g_new (double, self.n_rows);
  if (!sut_workers_run ((self.n_rows + self.batch - 1) / self.batch, compare_batch, &self, job, error))
    return NULL;
  return pick_nearest (&self, row, count);
}
