/* The heatmap of one tensor, or of A, B and A - B side by side, with the controls for zoom and colour.
 * Its actions are those of `heatmap.` and `colors.`. A single tensor is A's, and can be written into.
 *
 * Signal: "selection-changed". */
#pragma once

#include "app/heatmap/sut-token-axis.h"
#include "app/sut-document.h"

#define SUT_TYPE_HEATMAP_BOARD (sut_heatmap_board_get_type ())
G_DECLARE_FINAL_TYPE (SutHeatmapBoard, sut_heatmap_board, SUT, HEATMAP_BOARD, GtkWidget)

/* Before anything is shown. @document must outlive the board. */
void sut_heatmap_board_set_document (SutHeatmapBoard *self, SutDocument *document);
/* @entry: (nullable): a tensor or a plain value. */
void sut_heatmap_board_show (SutHeatmapBoard *self, SutEntry *entry);
/* One of the two may be NULL. They share a colour scale, and where their shapes agree, a viewport. */
void sut_heatmap_board_show_pair (SutHeatmapBoard *self, SutEntry *a, SutEntry *b);

/* Does one of the board's actions, named as a view's: @view_action is `view.zoom-in` or its like. */
void sut_heatmap_board_zoom (SutHeatmapBoard *self, const char *view_action);
/* Names the rows of what is shown now. What the two borrow must stay until something else is shown. */
void sut_heatmap_board_set_tokens (SutHeatmapBoard *self, SutTokenAxis a, SutTokenAxis b);
/* Zooms in on the element whose first @count positions are @index, and puts the cursor there. */
void sut_heatmap_board_go_to (SutHeatmapBoard *self, const gint64 *index, int count);
/* Returns: (transfer full) (nullable): the selected elements. */
SutTensor *sut_heatmap_board_dup_selection (SutHeatmapBoard *self);
/* Drops the cached pictures, when their model has gone. */
void sut_heatmap_board_forget (SutHeatmapBoard *self);
