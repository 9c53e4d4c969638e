/* What a plot draws over and around its picture; declared in sut-plot.h. */

#include "config.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/heatmap/sut-plot.h"

#define MINIMAP_SIZE 84
#define MINIMAP_MARGIN 8
#define RING_RADIUS 7
#define LEAST_TILE 7

/* Norms */

typedef struct
{
  const double *norms;
  gint64 count;
  double start, cell; /* the element at the first pixel, and the pixels to an element */
  int length;
} Edge;

static Edge
get_edge (const SutPlot *self, const SutNorms *norms, gboolean of_rows)
{
  const SutFrame *frame = &self->frame;

  if (of_rows)
    return (Edge){ norms->rows, norms->n_rows, frame->row, frame->cell_height, frame->height };
  return (Edge){ norms->columns, norms->n_columns, frame->column, frame->cell_width, frame->width };
}

/* Returns: the element under @pixel that has the greatest norm. @least: (out) */
static gint64
survey_pixel (const Edge *edge, int pixel, double *least)
{
  gint64 first = MIN ((gint64) (edge->start + pixel / edge->cell), edge->count - 1);
  gint64 end = MIN ((gint64) ceil (edge->start + (pixel + 1) / edge->cell), edge->count);
  gint64 greatest = first;

  *least = edge->norms[first];
  for (gint64 i = first + 1; i < end; i++)
    {
      *least = MIN (*least, edge->norms[i]);
      greatest = edge->norms[i] > edge->norms[greatest] ? i : greatest;
    }
  return greatest;
}

static void
draw_norm_bar (const SutPlot *self, SutPen *pen, const GdkRGBA *color, gboolean of_rows, int pixel,
               double share)
{
  double size = (SUT_PLOT_EDGE - SUT_PLOT_EDGE_GAP) * (share > 0 ? MIN (share, 1) : 0);

  gtk_snapshot_append_color (
      pen->snapshot, color,
      of_rows
          ? &GRAPHENE_RECT_INIT (self->x + self->frame.width + SUT_PLOT_EDGE_GAP, self->y + pixel, size, 1)
          : &GRAPHENE_RECT_INIT (self->x + pixel, self->y - SUT_PLOT_EDGE_GAP - size, 1, size));
}

/* Where several share a pixel, the bar is solid up to the least and faint up to the greatest. */
static void
draw_edge (const SutPlot *self, SutPen *pen, const SutNorms *norms, gboolean of_rows)
{
  Edge edge = get_edge (self, norms, of_rows);
  GdkRGBA color = sut_pen_get_accent (pen);
  double top = 0;

  color.alpha = 0.45F;
  for (gint64 i = 0; i < edge.count; i++)
    top = isfinite (edge.norms[i]) ? MAX (top, edge.norms[i]) : top;
  for (int pixel = 0; top > 0 && pixel < edge.length; pixel++)
    {
      double least;

      draw_norm_bar (self, pen, &color, of_rows, pixel,
                     edge.norms[survey_pixel (&edge, pixel, &least)] / top);
      draw_norm_bar (self, pen, &color, of_rows, pixel, least / top);
    }
}

char *
sut_plot_describe_norm (const SutPlot *self, int x, int y)
{
  const SutNorms *norms = self->has_edges ? sut_pictures_get_norms (self->pictures) : NULL;
  gboolean of_rows = x >= self->x + self->frame.width;
  int pixel = of_rows ? y - self->y : x - self->x;
  Edge edge = norms != NULL ? get_edge (self, norms, of_rows) : (Edge){ 0 };
  g_autofree char *number = NULL;
  gint64 index;
  double least;

  if (edge.count == 0 || pixel < 0 || pixel >= edge.length || (!of_rows && y >= self->y))
    return NULL;
  index = survey_pixel (&edge, pixel, &least);
  number = g_strdup_printf ("%" G_GINT64_FORMAT, index);
  return g_strdup_printf (of_rows ? _ ("Row %s has the norm %.4g") : _ ("Column %s has the norm %.4g"),
                          number, edge.norms[index]);
}

/* The minimap */

gboolean
sut_plot_get_minimap (const SutPlot *self, graphene_rect_t *box)
{
  const SutFrame *frame = &self->frame;
  double aspect = CLAMP ((double) self->matrix->shape[1] / self->matrix->shape[0], 0.5, 2);
  int width = (int) (MINIMAP_SIZE * MIN (aspect, 1));
  int height = (int) (MINIMAP_SIZE / MAX (aspect, 1));

  *box = GRAPHENE_RECT_INIT (self->x + frame->width - width - MINIMAP_MARGIN, self->y + MINIMAP_MARGIN, width,
                             height);
  return sut_viewport_can_zoom_out (self->viewport, frame) && frame->width > 3 * width
         && frame->height > 2 * height;
}

static void
draw_frame (SutPen *pen, graphene_rect_t box)
{
  sut_pen_outline (pen, &(GdkRGBA){ 1, 1, 1, 1 }, &box);
  sut_pen_outline (pen, &(GdkRGBA){ 0, 0, 0, 1 }, graphene_rect_inset (&box, -1, -1));
}

static void
draw_minimap (const SutPlot *self, SutPen *pen, const graphene_rect_t *box)
{
  const SutRegion *region = &self->frame.region;
  int density = gtk_widget_get_scale_factor (self->widget);
  SutFrame frame = { .width = (int) box->size.width * density, .height = (int) box->size.height * density };
  guint32 *pixels = g_new0 (guint32, (gsize) frame.width * frame.height);
  double width, height;

  frame.cell_width = (double) frame.width / self->matrix->shape[1];
  frame.cell_height = (double) frame.height / self->matrix->shape[0];
  sut_pictures_compose_overview (self->pictures, &frame, pixels);
  sut_pen_paint (pen, pixels, frame.width, frame.height, box);
  draw_frame (pen, *box);

  frame.cell_width /= density;
  frame.cell_height /= density;
  width = MAX (round (region->columns * frame.cell_width), 4);
  height = MAX (round (region->rows * frame.cell_height), 4);
  draw_frame (pen,
              GRAPHENE_RECT_INIT (
                  box->origin.x + MIN (round (region->column * frame.cell_width), box->size.width - width),
                  box->origin.y + MIN (round (region->row * frame.cell_height), box->size.height - height),
                  width, height));
}

/* Over the picture */

static void
draw_tile_borders (const SutPlot *self, SutPen *pen)
{
  const SutFrame *frame = &self->frame;
  const SutRegion *region = &frame->region;
  gint64 rows = self->plane.tile_rows, columns = self->plane.tile_columns;

  if (rows * frame->cell_height < LEAST_TILE || columns * frame->cell_width < LEAST_TILE)
    return;
  for (gint64 row = (region->row / rows + 1) * rows; row < region->row + region->rows; row += rows)
    sut_pen_fill (pen, 0.16, self->x, round (sut_plot_get_y (self, row)), frame->width, 1);
  for (gint64 column = (region->column / columns + 1) * columns; column < region->column + region->columns;
       column += columns)
    sut_pen_fill (pen, 0.16, round (sut_plot_get_x (self, column)), self->y, 1, frame->height);
}

static void
draw_ring (SutPen *pen, double x, double y, int radius, GdkRGBA color)
{
  GskRoundedRect ring;

  gsk_rounded_rect_init_from_rect (
      &ring, &GRAPHENE_RECT_INIT (x - radius, y - radius, 2 * radius, 2 * radius), radius);
  gtk_snapshot_append_border (pen->snapshot, &ring, (float[]){ 1.5F, 1.5F, 1.5F, 1.5F },
                              (GdkRGBA[]){ color, color, color, color });
}

static void
draw_rarities (const SutPlot *self, SutPen *pen)
{
  const GArray *spots = sut_pictures_get_rarities (self->pictures);

  for (guint i = 0; i < spots->len && MIN (self->frame.cell_width, self->frame.cell_height) < RING_RADIUS;
       i++)
    {
      double x = sut_plot_get_x (self, g_array_index (spots, SutSpot, i).column + 0.5);
      double y = sut_plot_get_y (self, g_array_index (spots, SutSpot, i).row + 0.5);

      if (sut_plot_contains (self, x, y))
        {
          draw_ring (pen, x, y, RING_RADIUS + 1, (GdkRGBA){ 0, 0, 0, 0.8F });
          draw_ring (pen, x, y, RING_RADIUS, (GdkRGBA){ 1, 1, 1, 1 });
        }
    }
}

static void
draw_selection (const SutPlot *self, SutPen *pen, const SutRegion *region)
{
  /* Cut to just outside the picture, since it may lie millions of pixels away. */
  double left = round (MAX (sut_plot_get_x (self, region->column), self->x - 4));
  double top = round (MAX (sut_plot_get_y (self, region->row), self->y - 4));
  double right =
      round (MIN (sut_plot_get_x (self, region->column + region->columns), self->x + self->frame.width + 4));
  double bottom =
      round (MIN (sut_plot_get_y (self, region->row + region->rows), self->y + self->frame.height + 4));
  graphene_rect_t box = GRAPHENE_RECT_INIT (left, top, MAX (right - left, 1), MAX (bottom - top, 1));

  if (right < left || bottom < top)
    return;
  gtk_snapshot_append_color (pen->snapshot, &(GdkRGBA){ 0.6F, 0.6F, 0.6F, 0.3F }, &box);
  draw_frame (pen, box);
}

void
sut_plot_draw_extras (const SutPlot *self, SutPen *pen)
{
  const SutNorms *norms = self->has_edges ? sut_pictures_get_norms (self->pictures) : NULL;
  SutRegion selection;
  graphene_rect_t box;

  if (norms != NULL)
    {
      draw_edge (self, pen, norms, TRUE);
      draw_edge (self, pen, norms, FALSE);
    }
  gtk_snapshot_push_clip (pen->snapshot,
                          &GRAPHENE_RECT_INIT (self->x, self->y, self->frame.width, self->frame.height));
  draw_tile_borders (self, pen);
  draw_rarities (self, pen);
  if (sut_viewport_get_selection (self->viewport, &selection))
    draw_selection (self, pen, &selection);
  gtk_snapshot_pop (pen->snapshot);
  if (sut_plot_get_minimap (self, &box))
    draw_minimap (self, pen, &box);
}
