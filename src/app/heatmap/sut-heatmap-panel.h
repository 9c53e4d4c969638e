/* One tensor: its heatmap under a line with the value at the pointer or the cursor, or, where there is no
 * picture to make, its one value or the reason.
 *
 * Signal: "changed" (gboolean picture), when a picture has arrived, or the view or a mark has moved. */
#pragma once

#include "app/heatmap/sut-heatmap-area.h"

#define SUT_TYPE_HEATMAP_PANEL (sut_heatmap_panel_get_type ())
G_DECLARE_FINAL_TYPE (SutHeatmapPanel, sut_heatmap_panel, SUT, HEATMAP_PANEL, GtkWidget)

/* @title: (nullable): shown before the value. @label: what assistive technology calls the heatmap. */
void sut_heatmap_panel_set_title (SutHeatmapPanel *self, const char *title, const char *label);

/* Shows @tensor through @plane. The view stays
 * where it is if the matrix has the extent of the one before; it moves with that of @leader (nullable) if
 * the matrix has the extent of that one's. */
void sut_heatmap_panel_show (SutHeatmapPanel *self, SutTensor *tensor, const SutPlane *plane,
                             SutHeatmapPanel *leader);
/* Shows plain text instead. Both may be NULL. */
void sut_heatmap_panel_show_message (SutHeatmapPanel *self, const char *heading, const char *text);

/* Returns: (transfer none) (nullable): NULL unless it shows a heatmap. */
SutPictures *sut_heatmap_panel_get_pictures (SutHeatmapPanel *self);
/* Returns: (transfer none) */
SutHeatmapArea *sut_heatmap_panel_get_area (SutHeatmapPanel *self);
/* Whether both show a heatmap through one viewport. */
gboolean sut_heatmap_panel_moves_with (SutHeatmapPanel *self, SutHeatmapPanel *other);
/* Returns: (transfer none): valid while it shows a heatmap. */
SutTensor *sut_heatmap_panel_get_tensor (SutHeatmapPanel *self);
/* Lets go of the cached pictures, and with them of their files. */
void sut_heatmap_panel_forget (SutHeatmapPanel *self);
