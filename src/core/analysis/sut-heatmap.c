/* The region is read box by box. Within a box, the rows of one row of cells are first folded down their
 * columns, which vectorises, and only those columns are then shared out among the cells. */
#include "config.h"

#include "core/analysis/sut-heatmap.h"

#include "core/analysis/sut-kernels.h"
#include "core/analysis/sut-scan.h"
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-views.h"

#include <math.h>
#include <sys/mman.h>

/* More rows at once, a power of two apart, would evict each other from the cache. */
#define ROWS_AT_ONCE 8
#define HUGE_PAGE_SIZE (2 * SUT_MIB)

/* A cell in the making. */
typedef struct
{
  double min, max, sum;
  guint64 skipped : 56; /* elements that are not finite */
  guint64 flags : 8;
} Tally;

G_STATIC_ASSERT (sizeof (Tally) == sizeof (SutCell));

static const Tally no_tally = { .min = INFINITY, .max = -INFINITY };

/* Cell i of an axis takes the elements from @edges[i] up to @edges[i + 1]. */
typedef struct
{
  int cells;
  gint64 *edges;
} Axis;

/* What one box adds to the cells that it touches. */
typedef struct
{
  int x, y, width, height;
  Tally tallies[];
} Patch;

typedef union
{
  Tally tally;
  SutCell cell;
} Slot;

typedef struct
{
  const SutKernels *kernels;
  SutDtype dtype;
  Axis rows, columns;
  Slot *slots;
} Reducing;

/* Some rows of a box, all in one row of cells, and at most SUT_RUN_LENGTH of their columns. */
typedef struct
{
  const guint8 *data;
  gsize stride;
  gint64 rows;
  gint64 column; /* of its first, in the region */
  int columns;
} Strip;

static Axis
cut_axis (gint64 length, int cells)
{
  Axis axis = { cells, g_new0 (gint64, cells + 1) };

  for (int i = 0; i <= cells; i++)
    axis.edges[i] = length / cells * i + length % cells * i / cells;
  return axis;
}

static int
find_cell (const Axis *axis, gint64 element)
{
  int low = 0, high = axis->cells;

  while (high - low > 1)
    {
      int middle = low + (high - low) / 2;

      if (axis->edges[middle] <= element)
        low = middle;
      else
        high = middle;
    }
  return low;
}

static gint64
get_cell_size (const Axis *axis, int cell)
{
  return axis->edges[cell + 1] - axis->edges[cell];
}

static void
add_tally (Tally *self, const Tally *other)
{
  self->min = MIN (self->min, other->min);
  self->max = MAX (self->max, other->max);
  self->sum += other->sum;
  self->skipped += other->skipped;
  self->flags |= other->flags;
}

static Tally
tally_value (double value)
{
  Tally tally = no_tally;

  if (isfinite (value))
    return (Tally){ value, value, value };
  tally.skipped = 1;
  tally.flags = isnan (value) ? SUT_CELL_NAN
                : value > 0   ? SUT_CELL_POSITIVE_INFINITY
                              : SUT_CELL_NEGATIVE_INFINITY;
  return tally;
}

/* In both functions @tally is that of cell @x, where the strip begins. */
static void
tally_carefully (const Reducing *reducing, const Strip *strip, int x, Tally *tally)
{
  double values[SUT_RUN_LENGTH];

  for (gint64 row = 0; row < strip->rows; row++)
    {
      sut_convert_to_double (reducing->dtype, strip->data + row * strip->stride, values, strip->columns);
      for (int i = 0, cell = 0; i < strip->columns; i++)
        {
          Tally one = tally_value (values[i]);

          cell += strip->column + i == reducing->columns.edges[x + cell + 1];
          add_tally (&tally[cell], &one);
        }
    }
}

static void
tally_columns (const Reducing *reducing, const Strip *strip, const SutColumns *columns, int x, Tally *tally)
{
  for (int i = 0; i < strip->columns; x++, tally++)
    {
      int end = MIN (strip->columns, reducing->columns.edges[x + 1] - strip->column);
      double min = tally->min, max = tally->max, sum = tally->sum;

      for (; i < end; i++)
        {
          min = MIN (min, columns->min[i]);
          max = MAX (max, columns->max[i]);
          sum += columns->sum[i];
        }
      tally->min = min;
      tally->max = max;
      tally->sum = sum;
    }
}

/* Returns: FALSE if some element is not finite. */
static gboolean
fold_strip (const Reducing *reducing, const Strip *strip, SutColumns *columns)
{
  const SutKernels *kernels = reducing->kernels;
  int at_once = sut_kernels_load (kernels, reducing->dtype) ? ROWS_AT_ONCE : 1;
  double scratch[SUT_RUN_LENGTH];
  gboolean finite = TRUE;

  for (int i = 0; i < strip->columns; i++)
    {
      columns->min[i] = INFINITY;
      columns->max[i] = -INFINITY;
      columns->sum[i] = 0;
    }
  for (gint64 row = 0; row < strip->rows; row += at_once)
    {
      SutRun run = sut_kernels_get_run (kernels, reducing->dtype, strip->data + row * strip->stride, 0,
                                        strip->columns, scratch);

      kernels->fold (run, 0, strip->columns, MIN (at_once, strip->rows - row), strip->stride, columns);
    }
  for (int i = 0; i < strip->columns; i++)
    finite &= isfinite (columns->sum[i]) != 0;
  return finite;
}

static void
tally_band (const Reducing *reducing, const SutBlock *block, Patch *patch, int y)
{
  const SutBox *box = &block->box;
  gint64 top = MAX (box->start[0], reducing->rows.edges[y]);
  gint64 bottom = MIN (box->start[0] + box->size[0], reducing->rows.edges[y + 1]);
  gsize size = sut_dtype_size (reducing->dtype), stride = box->size[1] * size;
  SutColumns columns;

  for (gint64 left = 0; left < box->size[1]; left += SUT_RUN_LENGTH)
    {
      Strip strip = { (const guint8 *) block->data + (top - box->start[0]) * stride + left * size, stride,
                      bottom - top, box->start[1] + left, MIN (SUT_RUN_LENGTH, box->size[1] - left) };
      int x = find_cell (&reducing->columns, strip.column);
      Tally *tally = &patch->tallies[(gsize) (y - patch->y) * patch->width + (x - patch->x)];

      if (fold_strip (reducing, &strip, &columns))
        tally_columns (reducing, &strip, &columns, x, tally);
      else
        tally_carefully (reducing, &strip, x, tally);
    }
}

static void
tally_block (const SutBlock *block, gpointer partial, gpointer data)
{
  const Reducing *reducing = data;
  const SutBox *box = &block->box;
  Patch *patch = partial;

  patch->y = find_cell (&reducing->rows, box->start[0]);
  patch->x = find_cell (&reducing->columns, box->start[1]);
  patch->height = find_cell (&reducing->rows, box->start[0] + box->size[0] - 1) - patch->y + 1;
  patch->width = find_cell (&reducing->columns, box->start[1] + box->size[1] - 1) - patch->x + 1;
  for (gsize i = 0; i < (gsize) patch->width * patch->height; i++)
    patch->tallies[i] = no_tally;

  for (int y = patch->y; y < patch->y + patch->height; y++)
    tally_band (reducing, block, patch, y);
}

static void
merge_patch (gconstpointer partial, gpointer data)
{
  const Reducing *reducing = data;
  const Patch *patch = partial;
  const Tally *tally = patch->tallies;

  for (int y = patch->y; y < patch->y + patch->height; y++)
    for (int x = patch->x; x < patch->x + patch->width; x++)
      add_tally (&reducing->slots[(gsize) y * reducing->columns.cells + x].tally, tally++);
}

/* The most cells that @elements in a row can touch; the first cell is the smallest. */
static gsize
count_touched (const Axis *axis, gint64 elements)
{
  return MIN (MIN (axis->cells, elements), elements / MAX (1, get_cell_size (axis, 0)) + 2);
}

static SutCell
finish_cell (Tally tally, gint64 elements)
{
  double mean = tally.sum / (elements - (gint64) tally.skipped);

  if (tally.min > tally.max)
    return (SutCell){ NAN, NAN, NAN, tally.flags };
  /* Values near the end of float64's range overflow their sum. */
  mean = isfinite (mean) ? CLAMP (mean, tally.min, tally.max) : tally.min / 2 + tally.max / 2;
  return (SutCell){ tally.min, tally.max, mean, tally.flags };
}

/* The tallies turn into the cells where they lie. */
static void
finish_cells (SutHeatmap *self, const Reducing *reducing)
{
  Slot *slot = reducing->slots;
  Tally all = no_tally;

  for (int y = 0; y < self->height; y++)
    for (int x = 0; x < self->width; x++, slot++)
      {
        add_tally (&all, &slot->tally);
        slot->cell = finish_cell (slot->tally,
                                  get_cell_size (&reducing->rows, y) * get_cell_size (&reducing->columns, x));
      }
  self->min = all.min <= all.max ? all.min : NAN;
  self->max = all.min <= all.max ? all.max : NAN;
  self->flags = all.flags;
}

/* Faulting in a window's worth of cells by small pages would take a third of a sampled heatmap's time. */
static Slot *
new_slots (gsize count)
{
  Slot *slots = g_new (Slot, count);
  gint64 skipped = (gint64) (-(guintptr) slots % HUGE_PAGE_SIZE);
  gint64 n_pages = ((gint64) (count * sizeof *slots) - skipped) / HUGE_PAGE_SIZE;

  if (n_pages > 0)
    madvise ((guint8 *) slots + skipped, n_pages * HUGE_PAGE_SIZE, MADV_HUGEPAGE);
  return slots;
}

static gboolean
reduce (SutHeatmap *self, SutTensor *view, SutJob *job, GError **error)
{
  gsize n_cells = (gsize) self->width * self->height, patch_cells;
  Reducing reducing = { sut_kernels_get (), view->dtype, cut_axis (view->shape[0], self->height),
                        cut_axis (view->shape[1], self->width), new_slots (n_cells) };
  SutScan scan;
  gboolean done;

  self->cells = &reducing.slots->cell;
  for (gsize i = 0; i < n_cells; i++)
    reducing.slots[i].tally = no_tally;

  sut_scan_init (&scan, view, NULL);
  patch_cells = count_touched (&reducing.rows, scan.walk.block[0])
                * count_touched (&reducing.columns, scan.walk.block[1]);
  sut_job_expect (job, sut_scan_measure (view));
  done = sut_scan_run (&scan, tally_block, merge_patch, sizeof (Patch) + patch_cells * sizeof (Tally),
                       &reducing, job, error);
  if (done)
    finish_cells (self, &reducing);
  g_free (reducing.rows.edges);
  g_free (reducing.columns.edges);
  return done;
}

/* Returns: (transfer full) (nullable): the middle line of each cell along @axis, unless that saves nothing
 * because whole chunks must be read to get at it. */
static SutTensor *
sample (SutTensor *view, int axis, int cells)
{
  Axis cut;
  SutTensor *lines;

  if (view->shape[axis] / cells < 2 * view->grain[axis])
    return NULL;
  cut = cut_axis (view->shape[axis], cells);
  for (int i = 0; i < cells; i++)
    cut.edges[i] += get_cell_size (&cut, i) / 2;
  lines = sut_tensor_gather (view, axis, cut.edges, cells);
  g_free (cut.edges);
  return lines;
}

SutHeatmap *
sut_heatmap_compute (SutTensor *matrix, const SutRegion *region, int max_width, int max_height,
                     SutHeatmapMode mode, SutJob *job, GError **error)
{
  g_autoptr (SutHeatmap) self = g_new0 (SutHeatmap, 1);
  g_autoptr (SutTensor) view = NULL;
  g_autoptr (SutTensor) lines = NULL;

  g_return_val_if_fail (matrix->rank == 2 && max_width > 0 && max_height > 0, NULL);

  if (!sut_scan_check (matrix, error))
    return NULL;
  self->region = region != NULL ? *region : (SutRegion){ 0, 0, matrix->shape[0], matrix->shape[1] };
  self->min = self->max = NAN;
  if (self->region.rows == 0 || self->region.columns == 0)
    return g_steal_pointer (&self);

  self->width = MIN (max_width, self->region.columns);
  self->height = MIN (max_height, self->region.rows);
  view = region != NULL ? sut_matrix_new_region (matrix, region) : sut_tensor_ref (matrix);
  if (mode == SUT_HEATMAP_SAMPLED)
    lines = sample (view, 0, self->height);
  if (mode == SUT_HEATMAP_SAMPLED && lines == NULL)
    lines = sample (view, 1, self->width);
  self->sampled = lines != NULL;

  return reduce (self, lines != NULL ? lines : view, job, error) ? g_steal_pointer (&self) : NULL;
}

void
sut_heatmap_free (SutHeatmap *self)
{
  g_free (self->cells);
  g_free (self);
}
