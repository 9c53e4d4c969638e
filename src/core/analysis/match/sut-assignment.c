#include "core/analysis/match/sut-assignment.h"

#include <string.h>

/* The Hungarian method by shortest paths. It needs no more workers than jobs, so either may be the rows. Both
 * count from 1: job 0 is where each path starts, and worker 0 is nobody. */
typedef struct
{
  const SutAssignment *problem;
  gboolean turned; /* the workers are the columns */
  guint n_jobs;
  double *worker_prices, *job_prices, *distances;
  guint *worker_of, *previous;
  guint8 *reached;
} Solver;

SutAssignment *
sut_assignment_new (guint n_rows, guint n_columns)
{
  SutAssignment *self = g_new (SutAssignment, 1);

  *self = (SutAssignment){ n_rows, n_columns, g_new0 (float, (gsize) n_rows *n_columns), g_new (int, n_rows),
                           g_new (int, n_columns) };
  return self;
}

void
sut_assignment_free (SutAssignment *self)
{
  g_free (self->gains);
  g_free (self->column_of);
  g_free (self->row_of);
  g_free (self);
}

static float
get_gain (const SutAssignment *self, int row, int column)
{
  return row < 0 || column < 0 ? 0 : self->gains[(gsize) row * self->n_columns + (gsize) column];
}

/* Reaches out from @job, and moves the prices until another job is reached. Returns: that job. */
static guint
reach_next (Solver *self, guint job)
{
  int worker = (int) self->worker_of[job];
  double step = G_MAXDOUBLE;
  guint next = 0;

  self->reached[job] = TRUE;
  for (guint j = 1; j <= self->n_jobs; j++)
    if (!self->reached[j])
      {
        double gain = self->turned ? get_gain (self->problem, (int) j - 1, worker - 1)
                                   : get_gain (self->problem, worker - 1, (int) j - 1);
        double distance = -gain - self->worker_prices[worker] - self->job_prices[j];

        if (distance < self->distances[j])
          {
            self->distances[j] = distance;
            self->previous[j] = job;
          }
        /* Among equals a free job ends the path at once. */
        if (self->distances[j] < step || (self->distances[j] == step && self->worker_of[next] != 0))
          {
            step = self->distances[j];
            next = j;
          }
      }
  for (guint j = 0; j <= self->n_jobs; j++)
    if (self->reached[j])
      {
        self->worker_prices[self->worker_of[j]] += step;
        self->job_prices[j] -= step;
      }
    else
      self->distances[j] -= step;
  return next;
}

static void
employ (Solver *self, guint worker)
{
  guint job = 0;

  self->worker_of[0] = worker;
  memset (self->reached, 0, self->n_jobs + 1);
  for (guint j = 0; j <= self->n_jobs; j++)
    self->distances[j] = G_MAXDOUBLE;
  while (self->worker_of[job] != 0)
    job = reach_next (self, job);
  for (; job != 0; job = self->previous[job])
    self->worker_of[job] = self->worker_of[self->previous[job]];
}

void
sut_assignment_solve (SutAssignment *self)
{
  gsize size = (gsize) MAX (self->n_rows, self->n_columns) + 1;
  g_autofree double *numbers = g_new0 (double, 3 * size);
  g_autofree guint *indices = g_new0 (guint, 2 * size);
  g_autofree guint8 *reached = g_new0 (guint8, size);
  Solver solver = { self,
                    self->n_rows > self->n_columns,
                    (guint) size - 1,
                    numbers,
                    numbers + size,
                    numbers + 2 * size,
                    indices,
                    indices + size,
                    reached };

  for (guint worker = 1; worker <= MIN (self->n_rows, self->n_columns); worker++)
    employ (&solver, worker);
  memset (self->column_of, 0xff, self->n_rows * sizeof (int));
  memset (self->row_of, 0xff, self->n_columns * sizeof (int));
  for (int job = 0; job < (int) solver.n_jobs; job++)
    {
      int worker = (int) solver.worker_of[job + 1] - 1;
      int row = solver.turned ? job : worker, column = solver.turned ? worker : job;

      if (get_gain (self, row, column) > 0)
        {
          self->column_of[row] = column;
          self->row_of[column] = row;
        }
    }
}

static float
get_loss (const SutAssignment *self, int row, int column, int other_row, int other_column)
{
  return get_gain (self, row, column) + get_gain (self, other_row, other_column)
         - get_gain (self, row, other_column) - get_gain (self, other_row, column);
}

float
sut_assignment_get_margin (const SutAssignment *self, guint row)
{
  int column = self->column_of[row];
  float margin = G_MAXFLOAT;

  for (int other = 0; other < (int) self->n_columns; other++)
    if (other != column && get_gain (self, (int) row, other) > 0)
      margin = MIN (margin, get_loss (self, (int) row, column, self->row_of[other], other));
  for (int other = 0; other < (int) self->n_rows; other++)
    if (other != (int) row && get_gain (self, other, column) > 0)
      margin = MIN (margin, get_loss (self, (int) row, column, other, self->column_of[other]));
  return margin;
}
