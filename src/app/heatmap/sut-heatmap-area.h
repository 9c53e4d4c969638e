/* The widget that shows a matrix's pictures through a viewport, and moves that by pointer and keys. It asks
 * for pictures only while it is mapped. */
#pragma once

#include "app/heatmap/sut-pictures.h"

#include <gtk/gtk.h>

#define SUT_TYPE_HEATMAP_AREA (sut_heatmap_area_get_type ())
G_DECLARE_FINAL_TYPE (SutHeatmapArea, sut_heatmap_area, SUT, HEATMAP_AREA, GtkWidget)

/* Takes references. All three are NULL to show nothing. */
void sut_heatmap_area_show (SutHeatmapArea *self, SutTensor *matrix, SutPictures *pictures,
                            SutViewport *viewport);

/* As sut_viewport_zoom(), about the cursor if that is in view, else about the middle. */
void sut_heatmap_area_zoom (SutHeatmapArea *self, double factor);
gboolean sut_heatmap_area_can_zoom (SutHeatmapArea *self, gboolean inwards);
