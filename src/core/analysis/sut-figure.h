/* A heatmap as a picture that stands on its own: with a title, axes and a numeric legend. */
#pragma once

#include "core/analysis/sut-colormap.h"
#include "core/analysis/sut-plane.h"

typedef struct
{
  const char *title, *subtitle; /* any text: it is escaped, and shortened to fit */
  SutTensor *tensor;            /* whose matrix the heatmap shows; it names the axes */
  const SutHeatmap *heatmap;    /* not empty */
  const SutColorScale *scale;
  int width, height;     /* the most pixels for the map itself; no fewer than it has cells */
  const SutPlane *plane; /* nullable: how the matrix was made, if not by sut_matrix_new() */
} SutFigure;

/* Where the map lies in the picture. Every cell has at least one pixel. */
typedef struct
{
  int x, y, width, height;
} SutFigureArea;

/* @area: (nullable) (out). Returns: (transfer full): a PNG file. */
GBytes *sut_figure_render_png (const SutFigure *self, SutFigureArea *area, GError **error);
