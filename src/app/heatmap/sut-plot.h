/* Lays out and draws a heatmap: the picture, the numbers in its cells, axes, marks and the legend. A matrix
 * of one row is a strip, with a curve of its values above it. */
#pragma once

#include "app/heatmap/sut-pictures.h"
#include "app/heatmap/sut-token-axis.h"
#include "app/widgets/sut-pen.h"
#include "core/analysis/sut-plane.h"

/* The room for the norms along an edge, and the part of it that stays free. */
#define SUT_PLOT_EDGE 28
#define SUT_PLOT_EDGE_GAP 3

typedef struct
{
  GtkWidget *widget;
  SutTensor *matrix;
  SutViewport *viewport;
  SutPictures *pictures;
  SutPlane plane; /* that @matrix was made by */
  SutTokenAxis tokens;

  /* Set by sut_plot_lay_out(), in the widget's pixels. */
  int digit_width, line_height;
  int x, y;         /* of the picture's top left corner */
  int curve_height; /* above the picture; 0 unless the matrix is one row */
  SutFrame frame;
  gboolean has_edges; /* there is room for the norms */
} SutPlot;

void sut_plot_lay_out (SutPlot *self);
/* Whether a point of the widget is on the picture or the curve. */
gboolean sut_plot_contains (const SutPlot *self, double x, double y);
void sut_plot_draw (const SutPlot *self, GtkSnapshot *snapshot);
gboolean sut_plot_has_row_tokens (const SutPlot *self);
/* Where a column or a row of the matrix begins in the widget. */
double sut_plot_get_x (const SutPlot *self, double column);
double sut_plot_get_y (const SutPlot *self, double row);

/* Norms, the borders of kernels, rings around rare values, the selection and the minimap. */
void sut_plot_draw_extras (const SutPlot *self, SutPen *pen);
/* Returns: whether the minimap shows in @box. */
gboolean sut_plot_get_minimap (const SutPlot *self, graphene_rect_t *box);
/* Returns: (transfer full) (nullable): the norm that is drawn at a point of the widget, in words. */
char *sut_plot_describe_norm (const SutPlot *self, int x, int y);
