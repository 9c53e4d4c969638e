#include "app/heatmap/sut-viewport.h"

#include <math.h>

/* In pixels: enough for a number with five digits. */
#define LARGEST_CELL 76.0

struct _SutViewport
{
  GObject parent_instance;

  gint64 rows, columns;
  double cell;                      /* the least side of a cell, in pixels; 0 shows everything */
  double middle_row, middle_column; /* in the middle of the plot */
  SutSpot marks[SUT_N_MARKS];
  gboolean marked[SUT_N_MARKS];
};

G_DEFINE_FINAL_TYPE (SutViewport, sut_viewport, G_TYPE_OBJECT)

static guint moved_signal;
static guint pointed_signal;

static void
sut_viewport_class_init (SutViewportClass *klass)
{
  moved_signal =
      g_signal_new ("moved", SUT_TYPE_VIEWPORT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  pointed_signal =
      g_signal_new ("pointed", SUT_TYPE_VIEWPORT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
sut_viewport_init (SutViewport *self)
{
}

SutViewport *
sut_viewport_new (gint64 rows, gint64 columns)
{
  SutViewport *self = g_object_new (SUT_TYPE_VIEWPORT, NULL);

  self->rows = rows;
  self->columns = columns;
  return self;
}

gboolean
sut_viewport_has_extent (SutViewport *self, gint64 rows, gint64 columns)
{
  return self->rows == rows && self->columns == columns;
}

static double
fitting_cell (gint64 count, int room)
{
  return MIN ((double) room / count, LARGEST_CELL);
}

static double
least_cell (SutViewport *self, const SutFrame *frame)
{
  return MIN (fitting_cell (self->columns, frame->room_width), fitting_cell (self->rows, frame->room_height));
}

typedef struct
{
  int length;
  double cell, start;
  gint64 first, count;
} Axis;

static Axis
lay_axis (gint64 count, int room, double cell, double middle)
{
  Axis axis = { .cell = MAX (cell, fitting_cell (count, room)) };
  double span;

  axis.length = (int) MIN (room, round (axis.cell * count));
  span = MIN (axis.length / axis.cell, count);
  axis.start = CLAMP (middle - span / 2, 0, count - span);
  axis.first = MIN ((gint64) axis.start, count - 1);
  axis.count = CLAMP ((gint64) ceil (axis.start + span) - axis.first, 1, count - axis.first);
  return axis;
}

SutFrame
sut_viewport_get_frame (SutViewport *self, int room_width, int room_height)
{
  Axis x = lay_axis (self->columns, MAX (room_width, 1), self->cell, self->middle_column);
  Axis y = lay_axis (self->rows, MAX (room_height, 1), self->cell, self->middle_row);

  return (SutFrame){
    .room_width = MAX (room_width, 1),
    .room_height = MAX (room_height, 1),
    .width = x.length,
    .height = y.length,
    .cell_width = x.cell,
    .cell_height = y.cell,
    .column = x.start,
    .row = y.start,
    .region = { .row = y.first, .column = x.first, .rows = y.count, .columns = x.count },
  };
}

SutSpot
sut_frame_get_spot (const SutFrame *self, double x, double y)
{
  const SutRegion *region = &self->region;
  gint64 row = (gint64) (self->row + CLAMP (y, 0, self->height) / self->cell_height);
  gint64 column = (gint64) (self->column + CLAMP (x, 0, self->width) / self->cell_width);

  return (SutSpot){ MIN (row, region->row + region->rows - 1),
                    MIN (column, region->column + region->columns - 1) };
}

void
sut_viewport_zoom (SutViewport *self, const SutFrame *frame, double factor, double x, double y)
{
  double least = least_cell (self, frame);
  double cell = MIN (MAX (self->cell, least) * factor, LARGEST_CELL);
  SutFrame zoomed;

  self->cell = cell > least * 1.001 ? cell : 0;
  zoomed = sut_viewport_get_frame (self, frame->room_width, frame->room_height);
  self->middle_column = frame->column + x / frame->cell_width + (zoomed.width / 2.0 - x) / zoomed.cell_width;
  self->middle_row = frame->row + y / frame->cell_height + (zoomed.height / 2.0 - y) / zoomed.cell_height;
  g_signal_emit (self, moved_signal, 0);
}

gboolean
sut_viewport_can_zoom_in (SutViewport *self, const SutFrame *frame)
{
  return MAX (self->cell, least_cell (self, frame)) < LARGEST_CELL;
}

gboolean
sut_viewport_can_zoom_out (SutViewport *self, const SutFrame *frame)
{
  return self->cell > least_cell (self, frame);
}

void
sut_viewport_pan (SutViewport *self, const SutFrame *frame, double dx, double dy)
{
  self->middle_column = frame->column + (frame->width / 2.0 + dx) / frame->cell_width;
  self->middle_row = frame->row + (frame->height / 2.0 + dy) / frame->cell_height;
  g_signal_emit (self, moved_signal, 0);
}

/* How far the stretch from @start to @start + @size sticks out of 0 to @length. */
static double
overhang (double start, double size, int length)
{
  return start < 0 ? start : MAX (start + size - length, 0);
}

void
sut_viewport_reveal (SutViewport *self, const SutFrame *frame, SutSpot spot)
{
  double dx = overhang ((spot.column - frame->column) * frame->cell_width, frame->cell_width, frame->width);
  double dy = overhang ((spot.row - frame->row) * frame->cell_height, frame->cell_height, frame->height);

  if (dx != 0 || dy != 0)
    sut_viewport_pan (self, frame, dx, dy);
}

void
sut_viewport_set_mark (SutViewport *self, SutMark mark, const SutSpot *spot)
{
  if (mark == SUT_MARK_CURSOR)
    self->marked[SUT_MARK_POINTER] = self->marked[SUT_MARK_ANCHOR] = FALSE;
  self->marked[mark] = spot != NULL;
  if (spot != NULL)
    self->marks[mark] =
        (SutSpot){ CLAMP (spot->row, 0, self->rows - 1), CLAMP (spot->column, 0, self->columns - 1) };
  g_signal_emit (self, pointed_signal, 0);
}

const SutSpot *
sut_viewport_get_mark (SutViewport *self, SutMark mark)
{
  return self->marked[mark] ? &self->marks[mark] : NULL;
}

void
sut_viewport_extend (SutViewport *self, SutSpot spot)
{
  if (!self->marked[SUT_MARK_ANCHOR])
    self->marks[SUT_MARK_ANCHOR] = self->marked[SUT_MARK_CURSOR] ? self->marks[SUT_MARK_CURSOR] : spot;
  self->marks[SUT_MARK_CURSOR] =
      (SutSpot){ CLAMP (spot.row, 0, self->rows - 1), CLAMP (spot.column, 0, self->columns - 1) };
  self->marked[SUT_MARK_ANCHOR] = self->marked[SUT_MARK_CURSOR] = TRUE;
  g_signal_emit (self, pointed_signal, 0);
}

gboolean
sut_viewport_get_selection (SutViewport *self, SutRegion *region)
{
  SutSpot a = self->marks[SUT_MARK_ANCHOR], b = self->marks[SUT_MARK_CURSOR];

  if (!self->marked[SUT_MARK_ANCHOR] || (a.row == b.row && a.column == b.column))
    return FALSE;
  *region = (SutRegion){ MIN (a.row, b.row), MIN (a.column, b.column), ABS (a.row - b.row) + 1,
                         ABS (a.column - b.column) + 1 };
  return TRUE;
}

void
sut_viewport_center (SutViewport *self, SutSpot spot, gboolean closely)
{
  if (closely)
    self->cell = LARGEST_CELL;
  self->middle_row = spot.row + 0.5;
  self->middle_column = spot.column + 0.5;
  g_signal_emit (self, moved_signal, 0);
}
