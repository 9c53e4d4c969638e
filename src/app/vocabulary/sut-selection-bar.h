/* What is selected in a list of pieces, its nearest neighbours, and buttons for the view's `vocab.` actions.
 * It hides while nothing is. */
#pragma once

#include "app/vocabulary/sut-piece-list.h"

#define SUT_TYPE_SELECTION_BAR (sut_selection_bar_get_type ())
G_DECLARE_FINAL_TYPE (SutSelectionBar, sut_selection_bar, SUT, SELECTION_BAR, GtkBox)

/* Shows the selection that @list (nullable), which outlives the bar, has now. */
void sut_selection_bar_show (SutSelectionBar *self, SutPieceList *list);
