/* The counts of each status, which are filters too, and a menu of the types and scripts.
 * Its signal is "changed", `void (SutPieceFilters *, gpointer data)`. The menu's buttons activate
 * `vocab.keep-scripts` and `vocab.drop-scripts`. */
#pragma once

#include "app/vocabulary/sut-comparison.h"

#include <gtk/gtk.h>

#define SUT_TYPE_PIECE_FILTERS (sut_piece_filters_get_type ())
G_DECLARE_FINAL_TYPE (SutPieceFilters, sut_piece_filters, SUT, PIECE_FILTERS, GtkBox)

/* @comparison has an old side. Lets go of the types and scripts that it lacks. */
void sut_piece_filters_set_comparison (SutPieceFilters *self, SutComparison *comparison);
/* Returns: (transfer none) */
const SutPieceFilter *sut_piece_filters_get (SutPieceFilters *self);
/* Closes the menu, and unticks every script. */
void sut_piece_filters_clear_scripts (SutPieceFilters *self);
