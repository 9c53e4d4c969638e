/* Rectangles and short texts for widgets that draw themselves, in the widget's font and colours. */
#pragma once

#include <gtk/gtk.h>

typedef struct
{
  GtkWidget *widget;
  GtkSnapshot *snapshot;
  PangoLayout *layout;
  GdkRGBA color; /* of the widget's text */
} SutPen;

SutPen sut_pen_begin (GtkWidget *widget, GtkSnapshot *snapshot);
void sut_pen_end (SutPen *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SutPen, sut_pen_end)

GdkRGBA sut_pen_get_accent (SutPen *self);

/* In the colour of text, at @alpha of its opacity. */
void sut_pen_fill (SutPen *self, double alpha, double x, double y, double width, double height);
/* @color is 0xFFRRGGBB. */
void sut_pen_fill_in (SutPen *self, guint32 color, double x, double y, double width, double height);
/* One pixel wide, just inside @box. */
void sut_pen_outline (SutPen *self, const GdkRGBA *color, const graphene_rect_t *box);

/* Returns: the width of @text. */
int sut_pen_measure (SutPen *self, const char *text);
/* @xalign and @yalign, from 0 to 1, say which point of the text goes at (@x, @y). */
void sut_pen_write (SutPen *self, double alpha, const char *text, double x, double y, double xalign,
                    double yalign);
void sut_pen_write_in (SutPen *self, const GdkRGBA *color, const char *text, double x, double y,
                       double xalign, double yalign);
/* Shortens the texts that follow to @width; -1 leaves them whole again. */
void sut_pen_limit (SutPen *self, int width);

/* Takes over @pixels, which are premultiplied 0xAARRGGBB. Returns: (transfer full) */
GdkTexture *sut_texture_new_take (guint32 *pixels, int width, int height);
/* Draws such @pixels into @box, and takes them over. */
void sut_pen_paint (SutPen *self, guint32 *pixels, int width, int height, const graphene_rect_t *box);
