/* The heatmap of one tensor, or of A, B and A - B side by side, with the controls for zoom and colour.
 * It has the actions `heatmap.zoom-in`, `heatmap.zoom-out` and `heatmap.zoom-reset`. */
#pragma once

#include "core/formats/sut-checkpoint.h"

#include <gtk/gtk.h>

#define SUT_TYPE_HEATMAP_BOARD (sut_heatmap_board_get_type ())
G_DECLARE_FINAL_TYPE (SutHeatmapBoard, sut_heatmap_board, SUT, HEATMAP_BOARD, GtkWidget)

/* @entry: (nullable): a tensor or a plain value. */
void sut_heatmap_board_show (SutHeatmapBoard *self, SutEntry *entry);
/* One of the two may be NULL. They share a colour scale, and where their shapes agree, a viewport. */
void sut_heatmap_board_show_pair (SutHeatmapBoard *self, SutEntry *a, SutEntry *b);

/* Does one of the board's actions, named as a view's: @view_action is `view.zoom-in` or its like. */
void sut_heatmap_board_zoom (SutHeatmapBoard *self, const char *view_action);
