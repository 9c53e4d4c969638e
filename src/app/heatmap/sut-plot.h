/* Lays out and draws a heatmap: the picture, the numbers in its cells, axes, marks and the legend. A matrix
 * of one row is a strip, with a curve of its values above it. */
#pragma once

#include "app/heatmap/sut-pictures.h"

#include <gtk/gtk.h>

typedef struct
{
  GtkWidget *widget;
  SutTensor *matrix;
  SutViewport *viewport;
  SutPictures *pictures;

  /* Set by sut_plot_lay_out(), in the widget's pixels. */
  int digit_width, line_height;
  int x, y;         /* of the picture's top left corner */
  int curve_height; /* above the picture; 0 unless the matrix is one row */
  SutFrame frame;
} SutPlot;

void sut_plot_lay_out (SutPlot *self);
/* Whether a point of the widget is on the picture or the curve. */
gboolean sut_plot_contains (const SutPlot *self, double x, double y);
void sut_plot_draw (const SutPlot *self, GtkSnapshot *snapshot);
