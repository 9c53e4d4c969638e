#include <float.h>
#include <math.h>

#include "app/heatmap/sut-plot.h"

#define TICK 4
#define GAP 3
#define STRIP_HEIGHT 32
#define LEGEND_HEIGHT 10
#define LEGEND_WIDTH 380
#define MAX_TICKS 7
/* Cells show their numbers once they are this many digits wide. */
#define NUMBER_WIDTH 7
/* In digits. */
#define TOKEN_WIDTH 10
/* A smaller widget has no room for norms. */
#define LEAST_FOR_EDGES 320

static int
count_digits (gint64 number)
{
  int digits = 1;

  for (; number >= 10; number /= 10)
    digits++;
  return digits;
}

static int
axis_height (const SutPlot *self)
{
  return TICK + self->line_height + 2 * GAP;
}

gboolean
sut_plot_has_row_tokens (const SutPlot *self)
{
  return self->tokens.labels != NULL && self->plane.n_row_axes == 1
         && self->plane.axes[0] == self->tokens.axis;
}

/* In a narrow plot the tokens stand in for the numbers. */
static gboolean
shows_row_numbers (const SutPlot *self)
{
  return !sut_plot_has_row_tokens (self) || gtk_widget_get_width (self->widget) >= LEAST_FOR_EDGES;
}

static int
measure_row_labels (const SutPlot *self)
{
  return (shows_row_numbers (self) ? MAX (count_digits (self->matrix->shape[0] - 1), 2) : -3)
         + (sut_plot_has_row_tokens (self) ? TOKEN_WIDTH + 1 : 0);
}

void
sut_plot_lay_out (SutPlot *self)
{
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (self->widget, "0");
  gboolean is_row = self->matrix->shape[0] == 1;
  int width, height;

  pango_layout_get_pixel_size (layout, &self->digit_width, &self->line_height);
  self->x = (is_row ? 6 : measure_row_labels (self)) * self->digit_width + TICK + GAP;
  self->has_edges = !is_row && self->matrix->shape[1] > 1 && self->plane.tile_rows == 0
                    && gtk_widget_get_width (self->widget) >= LEAST_FOR_EDGES
                    && gtk_widget_get_height (self->widget) >= LEAST_FOR_EDGES * 3 / 4;
  self->y = self->has_edges ? SUT_PLOT_EDGE : self->line_height / 2;
  width = gtk_widget_get_width (self->widget) - self->x - (self->has_edges ? SUT_PLOT_EDGE : 1);
  height = gtk_widget_get_height (self->widget) - self->y - axis_height (self) - LEGEND_HEIGHT - TICK
           - self->line_height;

  self->curve_height = is_row ? MAX (height - STRIP_HEIGHT - 2 * GAP, 0) : 0;
  if (self->curve_height > 0)
    {
      self->y += self->curve_height + 2 * GAP;
      height = STRIP_HEIGHT;
    }
  self->frame = sut_viewport_get_frame (self->viewport, width, height);
}

gboolean
sut_plot_contains (const SutPlot *self, double x, double y)
{
  return x >= self->x && x < self->x + self->frame.width
         && y >= (self->has_edges ? self->y : self->line_height / 2.0 - 1)
         && y < self->y + self->frame.height;
}

double
sut_plot_get_x (const SutPlot *self, double column)
{
  return self->x + (column - self->frame.column) * self->frame.cell_width;
}

double
sut_plot_get_y (const SutPlot *self, double row)
{
  return self->y + (row - self->frame.row) * self->frame.cell_height;
}

/* Returns: FALSE if not even one digit of @value fits in @room characters. */
static gboolean
format_cell (char *text, gsize size, const SutCell *cell, int room)
{
  if (cell->flags != 0)
    {
      g_strlcpy (text,
                 cell->flags & SUT_CELL_NAN                 ? "NaN"
                 : cell->flags & SUT_CELL_POSITIVE_INFINITY ? "∞"
                                                            : "-∞",
                 size);
      return TRUE;
    }
  if (cell->min == floor (cell->min) && g_snprintf (text, size, "%.0f", cell->min) <= room)
    return TRUE;
  for (int digits = 5; digits > 0; digits--)
    if (g_snprintf (text, size, "%.*g", digits, cell->min) <= room)
      return TRUE;
  return FALSE;
}

static const GdkRGBA *
ink_for (guint32 paper)
{
  static const GdkRGBA black = { 0, 0, 0, 0.9F }, white = { 1, 1, 1, 1 };
  double brightness = 0.299 * (paper >> 16 & 0xFF) + 0.587 * (paper >> 8 & 0xFF) + 0.114 * (paper & 0xFF);

  return brightness > 135 ? &black : &white;
}

static void
draw_numbers (const SutPlot *self, SutPen *pen, const guint32 *pixels, int density)
{
  const SutFrame *frame = &self->frame;
  const SutRegion *region = &frame->region;
  int room = MIN ((int) ((frame->cell_width - GAP) / self->digit_width), 12);

  for (gint64 row = region->row; row < region->row + region->rows; row++)
    for (gint64 column = region->column; column < region->column + region->columns; column++)
      {
        SutRegion covered;
        const SutCell *cell = sut_pictures_get_cell (self->pictures, (SutSpot){ row, column }, &covered);
        double x = sut_plot_get_x (self, column + 0.5);
        double y = sut_plot_get_y (self, row + 0.5);
        gsize pixel_x = (gsize) CLAMP (x - self->x, 0, frame->width - 1) * density;
        gsize pixel_y = (gsize) CLAMP (y - self->y, 0, frame->height - 1) * density;
        char text[32];

        if (cell != NULL && covered.rows * covered.columns == 1
            && format_cell (text, sizeof text, cell, room))
          sut_pen_write_in (pen, ink_for (pixels[pixel_y * frame->width * density + pixel_x]), text, x, y,
                            0.5, 0.5);
      }
}

static void
draw_grid (const SutPlot *self, SutPen *pen)
{
  const SutFrame *frame = &self->frame;
  const SutRegion *region = &frame->region;

  for (gint64 row = region->row + 1; row < region->row + region->rows; row++)
    sut_pen_fill (pen, 0.1, self->x, round (sut_plot_get_y (self, row)), frame->width, 1);
  for (gint64 column = region->column + 1; column < region->column + region->columns; column++)
    sut_pen_fill (pen, 0.1, round (sut_plot_get_x (self, column)), self->y, 1, frame->height);
}

static void
draw_picture (const SutPlot *self, SutPen *pen)
{
  const SutFrame *frame = &self->frame;
  int density = gtk_widget_get_scale_factor (self->widget);
  gsize count = (gsize) frame->width * frame->height * density * density;
  guint32 *pixels = g_new0 (guint32, count);
  g_autoptr (GdkTexture) texture = NULL;
  graphene_rect_t bounds = GRAPHENE_RECT_INIT (self->x, self->y, frame->width, frame->height);

  sut_pictures_compose (self->pictures, frame, density, pixels);
  texture = sut_texture_new_take (pixels, frame->width * density, frame->height * density);
  gtk_snapshot_append_texture (pen->snapshot, texture, &bounds);

  if (frame->cell_width >= NUMBER_WIDTH * self->digit_width + GAP && frame->cell_height >= self->line_height)
    {
      gtk_snapshot_push_clip (pen->snapshot, &bounds);
      draw_grid (self, pen);
      draw_numbers (self, pen, pixels, density);
      gtk_snapshot_pop (pen->snapshot);
    }
}

/* Writes a label of the horizontal axis or the legend, unless it would touch the one before.
 * @free_from: (inout): where that one ended. */
static void
write_below (const SutPlot *self, SutPen *pen, const char *text, double x, double y, double *free_from)
{
  double width = sut_pen_measure (pen, text);
  double left = CLAMP (x - width / 2, 0, gtk_widget_get_width (self->widget) - width);

  if (left < *free_from)
    return;
  sut_pen_fill (pen, 0.4, floor (x), y, 1, TICK);
  sut_pen_write (pen, 0.7, text, left, y + TICK, 0, 0);
  *free_from = left + width + self->digit_width;
}

/* About @room ticks, but more where so few would leave just the ends, which are not round. */
static int
get_ticks (const SutColorScale *scale, double *ticks, int room)
{
  int count = 0;

  for (int most = CLAMP (room, 3, MAX_TICKS); count < 3 && most <= MAX_TICKS; most++)
    count = sut_color_scale_get_ticks (scale, ticks, most);
  return count;
}

/* With as many digits as it takes to tell the tick from its neighbour. */
static void
format_tick (char *text, gsize size, const double *ticks, int count, int index)
{
  double gap = fabs (ticks[index] - ticks[index + 1 < count ? index + 1 : index - 1]);
  double digits = 2 + ceil (log10 (fabs (ticks[index]) / gap));

  g_snprintf (text, size, "%.*g", (int) fmin (fmax (digits, 4), 15), ticks[index]);
}

static gint64
first_multiple (gint64 from, gint64 step)
{
  return (from + step - 1) / step * step;
}

static gint64
index_step (gint64 count, int max_parts)
{
  return (gint64) MAX (sut_round_step (count, MAX (max_parts, 1)), 1);
}

static void
draw_column_axis (const SutPlot *self, SutPen *pen)
{
  const SutRegion *region = &self->frame.region;
  gint64 end = region->column + region->columns;
  gint64 step =
      index_step (region->columns, self->frame.width / ((count_digits (end) + 3) * self->digit_width));
  double free_from = 0;

  for (gint64 column = first_multiple (region->column, step); column < end; column += step)
    {
      double x = sut_plot_get_x (self, column + 0.5);
      char text[32];

      g_snprintf (text, sizeof text, "%" G_GINT64_FORMAT, column);
      if (x >= self->x && x <= self->x + self->frame.width)
        write_below (self, pen, text, x, self->y + self->frame.height, &free_from);
    }
}

static void
write_beside (const SutPlot *self, SutPen *pen, const char *text, double y)
{
  sut_pen_fill (pen, 0.4, self->x - TICK, floor (y), TICK, 1);
  sut_pen_write (pen, 0.7, text, self->x - TICK - GAP, y, 1, 0.5);
}

static void
write_token (const SutPlot *self, SutPen *pen, gint64 row, const char *number, double y)
{
  g_autofree char *token = sut_token_axis_dup (&self->tokens, row);
  int left =
      shows_row_numbers (self) ? (count_digits (self->matrix->shape[0] - 1) + 1) * self->digit_width : 0;

  if (left > 0)
    sut_pen_write (pen, 0.55, number, left - self->digit_width, y, 1, 0.5);
  sut_pen_limit (pen, self->x - TICK - GAP - left);
  sut_pen_fill (pen, 0.4, self->x - TICK, floor (y), TICK, 1);
  sut_pen_write (pen, 1, token != NULL ? token : "", self->x - TICK - GAP, y, 1, 0.5);
  sut_pen_limit (pen, -1);
}

static void
draw_row_axis (const SutPlot *self, SutPen *pen)
{
  const SutRegion *region = &self->frame.region;
  gboolean has_tokens = sut_plot_has_row_tokens (self);
  gint64 step = index_step (region->rows, self->frame.height / ((has_tokens ? 1 : 2) * self->line_height));

  for (gint64 row = first_multiple (region->row, step); row < region->row + region->rows; row += step)
    {
      double y = sut_plot_get_y (self, row + 0.5);
      char text[32];

      if (y < self->y || y > self->y + self->frame.height)
        continue;
      g_snprintf (text, sizeof text, "%" G_GINT64_FORMAT, row);
      if (has_tokens)
        write_token (self, pen, row, text, y);
      else
        write_beside (self, pen, text, y);
    }
}

static double
curve_y (const SutPlot *self, const SutColorScale *range, double value)
{
  return self->y - 2 * GAP - sut_color_scale_get_position (range, value) * self->curve_height;
}

static void
draw_curve_axis (const SutPlot *self, SutPen *pen, const SutColorScale *range)
{
  double ticks[MAX_TICKS];
  int count = get_ticks (range, ticks, self->curve_height / (2 * self->line_height));
  double written = INFINITY;

  for (int i = 0; i < count; i++)
    {
      double y = curve_y (self, range, ticks[i]);
      char text[32];

      format_tick (text, sizeof text, ticks, count, i);
      sut_pen_fill (pen, ticks[i] == 0 ? 0.3 : 0.08, self->x, floor (y), self->frame.width, 1);
      if (fabs (y - written) < 0.8 * self->line_height)
        continue;
      write_beside (self, pen, text, y);
      written = y;
    }
}

/* The curve passes through each cell's least and greatest value, so a spike shows at any zoom. */
static void
draw_curve (const SutPlot *self, SutPen *pen, const SutColorScale *scale)
{
  const SutHeatmap *overview = sut_pictures_get_overview (self->pictures);
  const SutHeatmap *front = sut_pictures_get_front (self->pictures);
  double step = (double) front->region.columns / front->width;
  double margin = overview->max / 32 - overview->min / 32;
  SutColorScale range = { .low = scale->low, .high = scale->high };
  GdkRGBA color = sut_pen_get_accent (pen);
  cairo_t *cr;

  if (margin > 0)
    range = (SutColorScale){ .low = fmax (overview->min - margin, -DBL_MAX),
                             .high = fmin (overview->max + margin, DBL_MAX) };
  draw_curve_axis (self, pen, &range);
  cr =
      gtk_snapshot_append_cairo (pen->snapshot, &GRAPHENE_RECT_INIT (self->x, 0, self->frame.width, self->y));
  for (int i = 0; i < front->width; i++)
    {
      const SutCell *cell = sut_heatmap_get_cell (front, i, 0);
      double x =
          CLAMP (sut_plot_get_x (self, front->region.column + (i + 0.5) * step), -G_MAXINT16, G_MAXINT16);

      if (isnan (cell->min))
        {
          cairo_new_sub_path (cr);
          continue;
        }
      cairo_line_to (cr, x, curve_y (self, &range, cell->min));
      cairo_line_to (cr, x, curve_y (self, &range, cell->max));
    }
  gdk_cairo_set_source_rgba (cr, &color);
  cairo_set_line_width (cr, step * self->frame.cell_width > 3 ? 1.75 : 1);
  cairo_set_line_join (cr, CAIRO_LINE_JOIN_BEVEL);
  cairo_set_line_cap (cr, CAIRO_LINE_CAP_ROUND);
  cairo_stroke (cr);
  cairo_destroy (cr);
}

/* White within black, so that it shows on every colour. */
static void
draw_mark (const SutPlot *self, SutPen *pen, const SutSpot *spot, float alpha)
{
  const SutFrame *frame = &self->frame;
  double width = MAX (frame->cell_width, 7);
  double height = MAX (frame->cell_height, 7);
  double x = sut_plot_get_x (self, spot->column + 0.5);
  double y = sut_plot_get_y (self, spot->row + 0.5);
  graphene_rect_t bounds = GRAPHENE_RECT_INIT (self->x, self->y, frame->width, frame->height);
  graphene_rect_t box =
      GRAPHENE_RECT_INIT (round (x - width / 2), round (y - height / 2), round (width), round (height));

  if (!graphene_rect_intersection (&bounds, &box, NULL))
    return;
  if (self->curve_height > 0 && x >= self->x && x <= self->x + frame->width)
    sut_pen_fill (pen, 0.35 * alpha, floor (x), self->line_height / 2.0, 1, self->curve_height + GAP);

  gtk_snapshot_push_clip (pen->snapshot, graphene_rect_inset (&bounds, -2, -2));
  sut_pen_outline (pen, &(GdkRGBA){ 1, 1, 1, alpha }, &box);
  sut_pen_outline (pen, &(GdkRGBA){ 0, 0, 0, alpha }, graphene_rect_inset (&box, -1, -1));
  gtk_snapshot_pop (pen->snapshot);
}

/* Returns: the width that it took, leftwards from @right. */
static int
draw_swatch (const SutPlot *self, SutPen *pen, guint32 color, const char *text, int right, int y)
{
  int width = 4 * self->digit_width;

  sut_pen_fill_in (pen, color, right - width, y, width, LEGEND_HEIGHT);
  sut_pen_write (pen, 0.7, text, right - width / 2.0, y + LEGEND_HEIGHT + TICK, 0.5, 0);
  return width + 2 * GAP;
}

/* A pointed end says that values lie beyond it. */
static void
draw_legend_bar (SutPen *pen, const SutColorScale *scale, int x, int y, int width)
{
  for (int i = 0; i < width; i++)
    {
      int inset = scale->clipped ? MAX (LEGEND_HEIGHT / 2 - 1 - MIN (i, width - 1 - i), 0) : 0;

      sut_pen_fill_in (pen, sut_colormap_get_color (scale->map, (i + 0.5) / width), x + i, y + inset, 1,
                       LEGEND_HEIGHT - 2 * inset);
    }
}

static void
draw_legend (const SutPlot *self, SutPen *pen, const SutColorScale *scale)
{
  SutCellFlags flags = sut_pictures_get_overview (self->pictures)->flags;
  int width = MIN (self->frame.room_width, LEGEND_WIDTH);
  int y = self->y + self->frame.height + axis_height (self);
  double ticks[MAX_TICKS];
  double free_from = 0;
  int count;

  if (flags & (SUT_CELL_POSITIVE_INFINITY | SUT_CELL_NEGATIVE_INFINITY))
    width -= draw_swatch (self, pen, SUT_COLOR_INFINITY, "±∞", self->x + width, y);
  if (flags & SUT_CELL_NAN)
    width -= draw_swatch (self, pen, SUT_COLOR_NAN, "NaN", self->x + width, y);
  if (flags != 0)
    width -= 2 * self->digit_width;
  if (isnan (sut_pictures_get_overview (self->pictures)->min))
    return;

  draw_legend_bar (pen, scale, self->x, y, width);
  count = get_ticks (scale, ticks, width / (7 * self->digit_width));
  for (int i = 0; i < count; i++)
    {
      char text[32];

      format_tick (text, sizeof text, ticks, count, i);
      write_below (self, pen, text, self->x + sut_color_scale_get_position (scale, ticks[i]) * (width - 1),
                   y + LEGEND_HEIGHT, &free_from);
    }
}

void
sut_plot_draw (const SutPlot *self, GtkSnapshot *snapshot)
{
  g_auto (SutPen) pen = sut_pen_begin (self->widget, snapshot);
  const SutColorScale *scale = sut_pictures_get_scale (self->pictures);
  const SutSpot *cursor = sut_viewport_get_mark (self->viewport, SUT_MARK_CURSOR);
  const SutSpot *pointer = sut_viewport_get_mark (self->viewport, SUT_MARK_POINTER);
  GdkRGBA edge = pen.color;

  edge.alpha *= 0.2F;
  sut_pen_outline (
      &pen, &edge,
      &GRAPHENE_RECT_INIT (self->x - 1, self->y - 1, self->frame.width + 2, self->frame.height + 2));
  /* The rows and columns of a grid of kernels are no indices of the tensor. */
  if (self->plane.tile_rows == 0)
    draw_column_axis (self, &pen);
  if (self->matrix->shape[0] > 1 && self->plane.tile_rows == 0)
    draw_row_axis (self, &pen);
  if (scale == NULL || sut_pictures_get_overview (self->pictures) == NULL)
    return;

  draw_picture (self, &pen);
  draw_legend (self, &pen, scale);
  sut_plot_draw_extras (self, &pen);
  if (self->curve_height > 0)
    draw_curve (self, &pen, scale);
  if (pointer != NULL)
    draw_mark (self, &pen, pointer, 0.6F);
  if (cursor != NULL)
    draw_mark (self, &pen, cursor, 1);
}
