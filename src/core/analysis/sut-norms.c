#include "config.h"

#include "core/analysis/sut-norms.h"

#include "core/analysis/sut-kernels.h"
#include "core/analysis/sut-scan.h"
#include "core/tensor/sut-convert.h"

#include <math.h>

/* Sums of squares for each position along one axis. */
typedef struct
{
  int axis;
  gint64 room;  /* the most positions that one box has */
  double *sums; /* NULL if there are too many */
} Edge;

/* With a partner, the second edge sums the squares of the difference. */
typedef struct
{
  SutScan scan;
  Edge edges[2];
} Summing;

typedef struct
{
  gint64 start[2], size[2];
  double sums[]; /* the first edge's room, then the second's */
} Partial;

static double
add_up (const double *values, int count)
{
  double lanes[4] = { 0 };
  int i = 0;

  for (; i + 4 <= count; i += 4)
    for (int lane = 0; lane < 4; lane++)
      lanes[lane] += values[i + lane];
  for (; i < count; i++)
    lanes[0] += values[i];
  return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
}

/* @squares are those of @box's elements from @offset on. */
static void
add_run (const SutBox *box, int axis, gint64 offset, const double *restrict squares, int count,
         double *restrict sums)
{
  gint64 inner = 1, size = box->size[axis];

  for (int i = axis + 1; i < box->rank; i++)
    inner *= box->size[i];
  for (int done = 0, part; done < count; done += part)
    {
      gint64 position = (offset + done) / inner % size;

      part = MIN (count - done, inner > 1 ? inner - (offset + done) % inner : size - position);
      if (inner > 1)
        sums[position] += add_up (squares + done, part);
      else
        for (int i = 0; i < part; i++)
          sums[position + i] += squares[done + i];
    }
}

static void
load (SutTensor *tensor, const void *data, gint64 offset, int count, double *values)
{
  sut_convert_to_double (tensor->dtype, (const guint8 *) data + offset * sut_dtype_size (tensor->dtype),
                         values, count);
}

static void
sum_block (const SutBlock *block, gpointer result, gpointer data)
{
  const Summing *self = data;
  Partial *partial = result;
  double a[SUT_RUN_LENGTH], b[SUT_RUN_LENGTH];

  memset (partial->sums, 0, (self->edges[0].room + self->edges[1].room) * sizeof (double));
  for (int e = 0; e < 2; e++)
    {
      partial->start[e] = block->box.start[self->edges[e].axis];
      partial->size[e] = block->box.size[self->edges[e].axis];
    }
  for (gint64 offset = 0; offset < block->count; offset += SUT_RUN_LENGTH)
    {
      int count = MIN (SUT_RUN_LENGTH, block->count - offset);

      load (self->scan.tensor, block->data, offset, count, a);
      if (self->scan.partner != NULL)
        {
          load (self->scan.partner, block->partner_data, offset, count, b);
          for (int i = 0; i < count; i++)
            {
              double d = sut_subtract (a[i], b[i]);

              b[i] = isnan (d) ? INFINITY : d * d;
            }
        }
      for (int i = 0; i < count; i++)
        a[i] = isfinite (a[i]) ? a[i] * a[i] : 0;
      add_run (&block->box, self->edges[0].axis, offset, a, count, partial->sums);
      add_run (&block->box, self->edges[1].axis, offset, self->scan.partner != NULL ? b : a, count,
               partial->sums + self->edges[0].room);
    }
}

static void
merge_block (gconstpointer result, gpointer data)
{
  const Partial *partial = result;
  const Edge *edges = ((Summing *) data)->edges;

  for (int e = 0; e < 2; e++)
    for (gint64 i = 0; edges[e].sums != NULL && i < partial->size[e]; i++)
      edges[e].sums[partial->start[e] + i] += partial->sums[e * edges[0].room + i];
}

/* @b: (nullable). Returns: (transfer full): the first edge as the rows and the second as the columns. */
static SutNorms *
compute (SutTensor *a, SutTensor *b, int first_axis, int second_axis, SutJob *job, GError **error)
{
  g_autoptr (SutNorms) norms = g_new0 (SutNorms, 1);
  Summing self = { .edges = { { first_axis }, { second_axis } } };

  if (!sut_scan_check (a, error) || (b != NULL && !sut_scan_check (b, error)))
    return NULL;
  sut_scan_init (&self.scan, a, b);
  norms->n_rows = a->shape[first_axis] <= SUT_MAX_NORMS ? a->shape[first_axis] : 0;
  norms->n_columns = a->shape[second_axis] <= SUT_MAX_NORMS ? a->shape[second_axis] : 0;
  self.edges[0].sums = norms->rows = g_new0 (double, norms->n_rows);
  self.edges[1].sums = norms->columns = g_new0 (double, norms->n_columns);
  for (int e = 0; e < 2 && a->count > 0; e++)
    self.edges[e].room = self.scan.walk.block[self.edges[e].axis];

  sut_job_expect (job, sut_scan_measure (a) + (b != NULL ? sut_scan_measure (b) : 0));
  if (!sut_scan_run (&self.scan, sum_block, merge_block,
                     sizeof (Partial) + (self.edges[0].room + self.edges[1].room) * sizeof (double), &self,
                     job, error))
    return NULL;
  for (gint64 i = 0; i < norms->n_rows; i++)
    norms->rows[i] = sqrt (norms->rows[i]);
  for (gint64 i = 0; i < norms->n_columns; i++)
    norms->columns[i] = sqrt (norms->columns[i]);
  return g_steal_pointer (&norms);
}

SutNorms *
sut_norms_compute (SutTensor *matrix, SutJob *job, GError **error)
{
  return compute (matrix, NULL, 0, 1, job, error);
}

void
sut_norms_free (SutNorms *self)
{
  g_free (self->rows);
  g_free (self->columns);
  g_free (self);
}

static int
compare_moved (gconstpointer first, gconstpointer second)
{
  double x = ((const SutMovedRow *) first)->distance, y = ((const SutMovedRow *) second)->distance;

  return (x < y) - (x > y);
}

static void
keep_furthest (GArray *moved, guint count)
{
  g_array_sort (moved, compare_moved);
  g_array_set_size (moved, MIN (moved->len, count));
}

GArray *
sut_norms_find_moved (SutTensor *a, SutTensor *b, int axis, guint count, SutJob *job, GError **error)
{
  g_autoptr (SutNorms) norms = compute (a, b, axis, axis, job, error);
  GArray *moved;

  if (norms == NULL)
    return NULL;
  moved = g_array_new (FALSE, FALSE, sizeof (SutMovedRow));
  for (gint64 row = 0; row < norms->n_rows; row++)
    {
      SutMovedRow found = { row, norms->columns[row], norms->columns[row] / norms->rows[row] };

      if (found.distance > 0)
        g_array_append_val (moved, found);
      if (moved->len / 2 > MAX (count, 256))
        keep_furthest (moved, count);
    }
  keep_furthest (moved, count);
  return moved;
}
