/* The model map: layers down, roles across, coloured by relative change. A click on a cell, or the arrow keys
 * and Enter, activate `outline.show`. */

#pragma once

#include "app/compare/sut-diff-tree.h"

#include <gtk/gtk.h>

#define SUT_TYPE_CHANGE_MAP (sut_change_map_get_type ())
G_DECLARE_FINAL_TYPE (SutChangeMap, sut_change_map, SUT, CHANGE_MAP, GtkWidget)

/* Call it again when results have arrived. @comparison (nullable) is borrowed until the next call. */
void sut_change_map_show (SutChangeMap *self, const SutDiffTree *comparison);
