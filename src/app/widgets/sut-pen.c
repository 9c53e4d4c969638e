#include "app/widgets/sut-pen.h"

#include <math.h>

SutPen
sut_pen_begin (GtkWidget *widget, GtkSnapshot *snapshot)
{
  SutPen pen = { widget, snapshot, gtk_widget_create_pango_layout (widget, NULL) };

  gtk_style_context_get_color (gtk_widget_get_style_context (widget), &pen.color);
  return pen;
}

void
sut_pen_end (SutPen *self)
{
  g_clear_object (&self->layout);
}

GdkRGBA
sut_pen_get_accent (SutPen *self)
{
  GdkRGBA accent;

  return gtk_style_context_lookup_color (gtk_widget_get_style_context (self->widget), "accent_color", &accent)
             ? accent
             : self->color;
}

static GdkRGBA
faded (SutPen *self, double alpha)
{
  return (GdkRGBA){ self->color.red, self->color.green, self->color.blue, self->color.alpha * alpha };
}

void
sut_pen_fill (SutPen *self, double alpha, double x, double y, double width, double height)
{
  GdkRGBA color = faded (self, alpha);

  gtk_snapshot_append_color (self->snapshot, &color, &GRAPHENE_RECT_INIT (x, y, width, height));
}

void
sut_pen_fill_in (SutPen *self, guint32 color, double x, double y, double width, double height)
{
  GdkRGBA rgba = { (color >> 16 & 0xFF) / 255.0F, (color >> 8 & 0xFF) / 255.0F, (color & 0xFF) / 255.0F, 1 };

  gtk_snapshot_append_color (self->snapshot, &rgba, &GRAPHENE_RECT_INIT (x, y, width, height));
}

void
sut_pen_outline (SutPen *self, const GdkRGBA *color, const graphene_rect_t *box)
{
  GskRoundedRect outline;

  gsk_rounded_rect_init_from_rect (&outline, box, 0);
  gtk_snapshot_append_border (self->snapshot, &outline, (float[]){ 1, 1, 1, 1 },
                              (GdkRGBA[]){ *color, *color, *color, *color });
}

int
sut_pen_measure (SutPen *self, const char *text)
{
  int width;

  pango_layout_set_text (self->layout, text, -1);
  pango_layout_get_pixel_size (self->layout, &width, NULL);
  return width;
}

void
sut_pen_write (SutPen *self, double alpha, const char *text, double x, double y, double xalign, double yalign)
{
  GdkRGBA color = faded (self, alpha);

  sut_pen_write_in (self, &color, text, x, y, xalign, yalign);
}

void
sut_pen_write_in (SutPen *self, const GdkRGBA *color, const char *text, double x, double y, double xalign,
                  double yalign)
{
  int width, height;

  pango_layout_set_text (self->layout, text, -1);
  pango_layout_get_pixel_size (self->layout, &width, &height);
  gtk_snapshot_save (self->snapshot);
  gtk_snapshot_translate (self->snapshot,
                          &GRAPHENE_POINT_INIT (round (x - width * xalign), round (y - height * yalign)));
  gtk_snapshot_append_layout (self->snapshot, self->layout, color);
  gtk_snapshot_restore (self->snapshot);
}

void
sut_pen_limit (SutPen *self, int width)
{
  pango_layout_set_ellipsize (self->layout, PANGO_ELLIPSIZE_MIDDLE);
  pango_layout_set_auto_dir (self->layout, FALSE);
  pango_layout_set_width (self->layout, width < 0 ? -1 : width * PANGO_SCALE);
}

GdkTexture *
sut_texture_new_take (guint32 *pixels, int width, int height)
{
  g_autoptr (GBytes) bytes = g_bytes_new_take (pixels, sizeof *pixels * width * height);

  return gdk_memory_texture_new (width, height, GDK_MEMORY_DEFAULT, bytes, sizeof *pixels * width);
}

void
sut_pen_paint (SutPen *self, guint32 *pixels, int width, int height, const graphene_rect_t *box)
{
  g_autoptr (GdkTexture) texture = sut_texture_new_take (pixels, width, height);

  gtk_snapshot_append_texture (self->snapshot, texture, box);
}
