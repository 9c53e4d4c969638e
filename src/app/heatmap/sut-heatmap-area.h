/* The widget that shows a matrix's pictures through a viewport, and moves that by pointer and keys. It asks
 * for pictures only while it is mapped. */
#pragma once

#include "app/heatmap/sut-plot.h"

#include <gtk/gtk.h>

#define SUT_TYPE_HEATMAP_AREA (sut_heatmap_area_get_type ())
G_DECLARE_FINAL_TYPE (SutHeatmapArea, sut_heatmap_area, SUT, HEATMAP_AREA, GtkWidget)

/* Takes references. All are NULL to show nothing. */
void sut_heatmap_area_show (SutHeatmapArea *self, SutTensor *matrix, const SutPlane *plane,
                            SutPictures *pictures, SutViewport *viewport);
/* They hold until the next matrix is shown. */
void sut_heatmap_area_set_tokens (SutHeatmapArea *self, const SutTokenAxis *tokens);
/* Returns: (transfer none) */
const SutPlot *sut_heatmap_area_get_plot (SutHeatmapArea *self);

/* As sut_viewport_zoom(), about the cursor if that is in view, else about the middle. */
void sut_heatmap_area_zoom (SutHeatmapArea *self, double factor);
gboolean sut_heatmap_area_can_zoom (SutHeatmapArea *self, gboolean inwards);
