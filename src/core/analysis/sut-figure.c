#include "config.h"

#include "core/analysis/sut-figure.h"

#include "core/io/sut-text.h"

#include <cairo.h>
#include <glib/gi18n-lib.h>
#include <math.h>

/* In pixels. */
#define PADDING 20
#define LEFT_MARGIN 104
#define TOP_MARGIN 76
#define RIGHT_MARGIN 150
#define BOTTOM_MARGIN 88
#define MIN_PICTURE_WIDTH 720
#define MIN_MAP_SIDE 48
#define MIN_LEGEND_HEIGHT 200
#define LEGEND_WIDTH 18
#define TICK_LENGTH 5
#define TITLE_SIZE 17
#define TEXT_SIZE 13

#define MAX_LEGEND_TICKS 11
#define MAX_LABEL_LENGTH 300
#define INK 0x202020
#define FAINT_INK 0x5E5E5E
#define PAPER 0xFFFFFF

/* Which point of a text is placed, as a share of its width. */
#define LEFT 0.0
#define CENTRE 0.5
#define RIGHT 1.0

static void
set_color (cairo_t *cr, guint32 color)
{
  cairo_set_source_rgb (cr, ((color >> 16) & 0xFF) / 255.0, ((color >> 8) & 0xFF) / 255.0,
                        (color & 0xFF) / 255.0);
}

static void
fill (cairo_t *cr, guint32 color, int x, int y, int width, int height)
{
  set_color (cr, color);
  cairo_rectangle (cr, x, y, width, height);
  cairo_fill (cr);
}

static void
set_font (cairo_t *cr, cairo_font_weight_t weight, double size)
{
  cairo_select_font_face (cr, "sans-serif", CAIRO_FONT_SLANT_NORMAL, weight);
  cairo_set_font_size (cr, size);
}

static double
measure (cairo_t *cr, const char *text)
{
  cairo_text_extents_t extents;

  cairo_text_extents (cr, text, &extents);
  return extents.x_advance;
}

/* @y is the middle of the line. */
static void
draw_text (cairo_t *cr, guint32 color, const char *text, double x, double y, double anchor)
{
  set_color (cr, color);
  cairo_move_to (cr, round (x - anchor * measure (cr, text)), round (y + 0.35 * TEXT_SIZE));
  cairo_show_text (cr, text);
}

/* Returns: (transfer full): @text without as much of its middle as it takes, since keys differ at both ends.
 */
static char *
fit_text (cairo_t *cr, const char *text, double width)
{
  g_autofree char *printable = sut_text_printable (text);
  GString *whole = g_string_new (NULL);
  glong length = 0;

  /* Cairo refuses non-characters, and would then draw nothing at all. */
  for (const char *c = printable; *c != '\0'; c = g_utf8_next_char (c), length++)
    g_string_append_unichar (whole, g_unichar_isdefined (g_utf8_get_char (c)) ? g_utf8_get_char (c) : 0xFFFD);

  for (glong kept = MIN (length, MAX_LABEL_LENGTH); kept > 0; kept--)
    {
      int head = g_utf8_offset_to_pointer (whole->str, kept / 2) - whole->str;
      const char *tail = g_utf8_offset_to_pointer (whole->str + whole->len, kept / 2 - kept);
      g_autofree char *shortened =
          g_strdup_printf ("%.*s%s%s", head, whole->str, kept < length ? "…" : "", tail);

      if (measure (cr, shortened) <= width)
        {
          g_string_assign (whole, shortened);
          break;
        }
    }
  return g_string_free (whole, FALSE);
}

static void
draw_line_of_text (cairo_t *cr, guint32 color, const char *text, int y, int picture_width)
{
  g_autofree char *fitted = fit_text (cr, text, picture_width - 2 * PADDING);

  draw_text (cr, color, fitted, PADDING, y, LEFT);
}

static void
draw_frame (cairo_t *cr, const SutFigureArea *area)
{
  set_color (cr, FAINT_INK);
  cairo_set_line_width (cr, 1);
  cairo_rectangle (cr, area->x - 0.5, area->y - 0.5, area->width + 1, area->height + 1);
  cairo_stroke (cr);
}

/* Pixels are copied rather than scaled by Cairo, so that no cell is dropped or blurred. */
static void
draw_map (cairo_surface_t *surface, const SutFigure *self, const SutFigureArea *area)
{
  const SutHeatmap *heatmap = self->heatmap;
  g_autofree guint32 *colors = g_new (guint32, (gsize) heatmap->width * heatmap->height);
  gsize stride = cairo_image_surface_get_stride (surface);

  sut_color_scale_paint (self->scale, heatmap, colors);
  cairo_surface_flush (surface);
  for (gsize y = 0; y < (gsize) area->height; y++)
    {
      guint32 *pixels = (void *) (cairo_image_surface_get_data (surface) + (area->y + y) * stride);
      const guint32 *row = colors + y * heatmap->height / area->height * heatmap->width;

      for (gsize x = 0; x < (gsize) area->width; x++)
        pixels[area->x + x] = row[x * heatmap->width / area->width];
    }
  cairo_surface_mark_dirty (surface);
}

/* Only where cells are large enough that a line hides none of them. */
static void
draw_tile_edges (cairo_t *cr, const SutFigure *self, const SutFigureArea *area)
{
  const SutRegion *region = &self->heatmap->region;
  int width = area->width / region->columns, height = area->height / region->rows;

  if (self->plane->tile_rows * self->plane->tile_columns < 2 || MIN (width, height) < 3)
    return;
  for (int x = 1; x < region->columns; x++)
    if ((region->column + x) % self->plane->tile_columns == 0)
      fill (cr, FAINT_INK, area->x + x * width, area->y, 1, area->height);
  for (int y = 1; y < region->rows; y++)
    if ((region->row + y) % self->plane->tile_rows == 0)
      fill (cr, FAINT_INK, area->x, area->y + y * height, area->width, 1);
}

/* Returns: (transfer full): what the plane's axes from position @first up to @end are called together. */
static char *
name_axes (const SutPlane *plane, int first, int end)
{
  g_autofree char *shape = NULL;

  if (end - first < 2)
    return first < end ? g_strdup_printf (_ ("axis %d"), plane->axes[first]) : g_strdup ("");
  if (plane->tile_rows > 0)
    return g_strdup_printf (_ ("axis %d, in kernels along axis %d"), plane->axes[first],
                            plane->axes[first + 1]);
  shape = sut_shape_to_text (end - first, plane->shape + first);
  return g_strdup_printf (_ ("axes %d to %d, flattened from %s"), first, end - 1, shape);
}

static void
draw_axis (cairo_t *cr, const SutFigureArea *area, gboolean vertical, gint64 first, gint64 count)
{
  int length = vertical ? area->height : area->width;
  gint64 step = MAX (1, llround (sut_round_step (count, length / (vertical ? 50 : 90))));

  for (gint64 index = (first + step - 1) / step * step; index < first + count; index += step)
    {
      g_autofree char *label = g_strdup_printf ("%" G_GINT64_FORMAT, index);
      int place = (index - first + 0.5) / count * length;

      if (vertical)
        {
          fill (cr, FAINT_INK, area->x - TICK_LENGTH - 1, area->y + place, TICK_LENGTH, 1);
          draw_text (cr, INK, label, area->x - 2 * TICK_LENGTH, area->y + place, RIGHT);
        }
      else
        {
          fill (cr, FAINT_INK, area->x + place, area->y + area->height + 1, 1, TICK_LENGTH);
          draw_text (cr, INK, label, area->x + place, area->y + area->height + 16, CENTRE);
        }
    }
}

static void
draw_axes (cairo_t *cr, const SutFigure *self, const SutFigureArea *area)
{
  const SutRegion *region = &self->heatmap->region;
  const SutPlane *plane = self->plane;
  g_autofree char *rows = name_axes (plane, 0, plane->n_row_axes);
  g_autofree char *columns = name_axes (plane, plane->n_row_axes, plane->n_row_axes + plane->n_column_axes);

  if (plane->n_row_axes > 0)
    draw_axis (cr, area, TRUE, region->row, region->rows);
  draw_axis (cr, area, FALSE, region->column, region->columns);
  draw_text (cr, FAINT_INK, columns, area->x + MAX (area->width, measure (cr, columns)) / 2,
             area->y + area->height + 38, CENTRE);

  cairo_save (cr);
  cairo_translate (cr, PADDING + 5, area->y + round (MAX (area->height, measure (cr, rows)) / 2));
  cairo_rotate (cr, -G_PI / 2);
  draw_text (cr, FAINT_INK, rows, 0, 0, CENTRE);
  cairo_restore (cr);
}

static void
draw_legend_ticks (cairo_t *cr, const SutColorScale *scale, const SutFigureArea *bar)
{
  double ticks[MAX_LEGEND_TICKS];
  int count = sut_color_scale_get_ticks (scale, ticks, CLAMP (bar->height / 26, 2, MAX_LEGEND_TICKS));
  double spacing = ticks[count - 1] / 2 - ticks[0] / 2;
  /* A norm's scale lies within a hair of one, and its ticks must still differ. */
  int digits = 3 + CLAMP (log10 (MAX (fabs (ticks[0]), fabs (ticks[count - 1])) / spacing), 1, 7);
  g_autofree char *format = g_strdup_printf ("%%.%dg", digits);

  for (int i = 0; i < count; i++)
    {
      char label[G_ASCII_DTOSTR_BUF_SIZE];
      int y = bar->y + lround ((1 - sut_color_scale_get_position (scale, ticks[i])) * (bar->height - 1));

      fill (cr, FAINT_INK, bar->x + bar->width + 1, y, TICK_LENGTH, 1);
      draw_text (cr, INK, g_ascii_formatd (label, sizeof label, format, ticks[i]),
                 bar->x + bar->width + 2 * TICK_LENGTH, y, LEFT);
    }
}

/* Takes its room from the bottom of @bar. */
static void
draw_swatch (cairo_t *cr, SutFigureArea *bar, guint32 color, const char *label)
{
  SutFigureArea swatch = { bar->x, bar->y + bar->height - LEGEND_WIDTH, LEGEND_WIDTH, LEGEND_WIDTH };

  fill (cr, color, swatch.x, swatch.y, swatch.width, swatch.height);
  draw_frame (cr, &swatch);
  draw_text (cr, INK, label, swatch.x + swatch.width + 2 * TICK_LENGTH, swatch.y + swatch.height / 2.0, LEFT);
  bar->height -= LEGEND_WIDTH + 12;
}

static void
draw_legend (cairo_t *cr, const SutFigure *self, const SutFigureArea *area)
{
  SutFigureArea bar = { area->x + area->width + 32, area->y, LEGEND_WIDTH,
                        MAX (area->height, MIN_LEGEND_HEIGHT) };

  if ((self->heatmap->flags & ~SUT_CELL_NAN) != 0)
    draw_swatch (cr, &bar, SUT_COLOR_INFINITY, _ ("infinite"));
  if ((self->heatmap->flags & SUT_CELL_NAN) != 0)
    draw_swatch (cr, &bar, SUT_COLOR_NAN, "NaN");

  for (int y = 0; y < bar.height; y++)
    fill (cr, sut_colormap_get_color (self->scale->map, 1 - (double) y / (bar.height - 1)), bar.x, bar.y + y,
          bar.width, 1);
  draw_frame (cr, &bar);
  draw_legend_ticks (cr, self->scale, &bar);
}

/* Returns: (transfer full): how to read the colours. */
static char *
write_caption (const SutFigure *self)
{
  static const char *const reductions[] = {
    [SUT_REDUCTION_EXTREME] = N_ ("A cell of up to %s elements shows the one furthest from zero."),
    [SUT_REDUCTION_MEAN] = N_ ("A cell of up to %s elements shows their mean."),
    [SUT_REDUCTION_MIN] = N_ ("A cell of up to %s elements shows the least."),
    [SUT_REDUCTION_MAGNITUDE] = N_ ("A cell of up to %s elements shows the largest magnitude."),
    [SUT_REDUCTION_MAX] = N_ ("A cell of up to %s elements shows the greatest."),
  };
  const SutHeatmap *heatmap = self->heatmap;
  gint64 rows = (heatmap->region.rows + heatmap->height - 1) / heatmap->height;
  gint64 columns = (heatmap->region.columns + heatmap->width - 1) / heatmap->width;
  g_autofree char *size = g_strdup_printf ("%" G_GINT64_FORMAT " × %" G_GINT64_FORMAT, rows, columns);
  GString *caption = g_string_new (rows * columns > 1 ? _ (reductions[self->scale->reduction])
                                                      : _ ("A cell is one element."));

  g_string_replace (caption, "%s", size, 1);
  if (heatmap->sampled)
    g_string_append_printf (caption, " %s", _ ("This is a sample."));
  if (self->scale->clipped)
    g_string_append_printf (caption, " %s", _ ("Outliers take the legend's end colours."));
  if (self->scale->knee > 0)
    g_string_append_printf (caption, " %s", _ ("The scale is logarithmic away from zero."));
  return g_string_free (caption, FALSE);
}

/* A matrix that fits keeps square cells, unless that leaves a sliver; a larger one fills the room. */
static SutFigureArea
place_map (const SutFigure *self)
{
  const SutHeatmap *heatmap = self->heatmap;
  gboolean fits = heatmap->width == heatmap->region.columns && heatmap->height == heatmap->region.rows;
  int zoom_x = MAX (1, self->width / heatmap->width), zoom_y = MAX (1, self->height / heatmap->height);
  int square = fits ? MIN (zoom_x, zoom_y) : MAX (zoom_x, zoom_y);

  zoom_x = MIN (zoom_x, MAX (square, (MIN_MAP_SIDE + heatmap->width - 1) / heatmap->width));
  zoom_y = MIN (zoom_y, MAX (square, (MIN_MAP_SIDE + heatmap->height - 1) / heatmap->height));
  if (heatmap->height == 1)
    zoom_y = MIN (self->height, MIN_LEGEND_HEIGHT);
  return (SutFigureArea){ LEFT_MARGIN, TOP_MARGIN, heatmap->width * zoom_x, heatmap->height * zoom_y };
}

static void
draw_labels (cairo_t *cr, const SutFigure *self, const SutFigureArea *area, int width, int height)
{
  g_autofree char *caption = write_caption (self);

  set_font (cr, CAIRO_FONT_WEIGHT_BOLD, TITLE_SIZE);
  draw_line_of_text (cr, INK, self->title, PADDING + 6, width);
  set_font (cr, CAIRO_FONT_WEIGHT_NORMAL, TEXT_SIZE);
  draw_line_of_text (cr, FAINT_INK, self->subtitle, PADDING + 30, width);
  draw_line_of_text (cr, FAINT_INK, caption, height - PADDING - 2, width);
  draw_frame (cr, area);
  draw_axes (cr, self, area);
  draw_legend (cr, self, area);
}

static cairo_status_t
append_bytes (void *bytes, const unsigned char *data, unsigned int length)
{
  g_byte_array_append (bytes, data, length);
  return CAIRO_STATUS_SUCCESS;
}

GBytes *
sut_figure_render_png (const SutFigure *self, SutFigureArea *area, GError **error)
{
  SutFigureArea map = place_map (self);
  int width = MAX (MIN_PICTURE_WIDTH, map.x + map.width + RIGHT_MARGIN);
  int height = map.y + MAX (map.height, MIN_LEGEND_HEIGHT) + BOTTOM_MARGIN;
  cairo_surface_t *surface = cairo_image_surface_create (CAIRO_FORMAT_RGB24, width, height);
  cairo_t *cr = cairo_create (surface);
  g_autoptr (GByteArray) png = g_byte_array_new ();
  SutFigure complete = *self;
  SutPlane folded;
  cairo_status_t status;

  sut_plane_init_folded (&folded, self->tensor);
  complete.plane = self->plane != NULL ? self->plane : &folded;
  fill (cr, PAPER, 0, 0, width, height);
  draw_labels (cr, &complete, &map, width, height);
  status = cairo_status (cr);
  if (status == CAIRO_STATUS_SUCCESS)
    {
      draw_map (surface, self, &map);
      draw_tile_edges (cr, &complete, &map);
      status = cairo_surface_write_to_png_stream (surface, append_bytes, png);
    }
  cairo_destroy (cr);
  cairo_surface_destroy (surface);

  if (status != CAIRO_STATUS_SUCCESS)
    return sut_fail_null (error, SUT_ERROR_IO, _ ("Cannot draw the picture: %s."),
                          cairo_status_to_string (status));
  if (area != NULL)
    *area = map;
  return g_byte_array_free_to_bytes (g_steal_pointer (&png));
}
