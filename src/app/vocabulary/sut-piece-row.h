/* One line of a list of pieces, or the headings above it. It draws its own cells: GTK keeps 200 rows of a
 * list alive, and a label for each cell would make every search stall. Narrow rows leave out the lesser
 * columns. */
#pragma once

#include "app/vocabulary/sut-strips.h"
#include "app/widgets/sut-pen.h"

#define SUT_TYPE_PIECE_ROW (sut_piece_row_get_type ())
G_DECLARE_FINAL_TYPE (SutPieceRow, sut_piece_row, SUT, PIECE_ROW, GtkWidget)

/* Shows @row of @sheet, or the headings if that is SUT_NO_ID. The caller keeps @sheet and @strips (nullable
 * for headings) alive until the next call; a NULL @sheet shows nothing. */
void sut_piece_row_set (SutPieceRow *self, SutPieceSheet *sheet, SutStrips *strips, gint64 row);
gint64 sut_piece_row_get_row (SutPieceRow *self);

/* The colour that style.css gives the count of @status. */
GdkRGBA sut_row_status_get_color (SutRowStatus status, SutPen *pen);
