/* A bar with all the rows of a sheet from left to right, in the colours of their statuses.
 * The signal "picked", `void (SutOverview *, guint row, gpointer data)`, follows the pressed pointer. */
#pragma once

#include "app/vocabulary/sut-piece-sheet.h"

#include <gtk/gtk.h>

#define SUT_TYPE_OVERVIEW (sut_overview_get_type ())
G_DECLARE_FINAL_TYPE (SutOverview, sut_overview, SUT, OVERVIEW, GtkWidget)

/* The caller keeps @sheet (nullable) alive until the next call. */
void sut_overview_set_sheet (SutOverview *self, SutPieceSheet *sheet);
/* Marks the row that the list has scrolled to. */
void sut_overview_set_mark (SutOverview *self, guint row);
