/* One vocabulary's pieces, under its name, a search and an overview bar. Signals:
 *   "selected"  `void (SutPieceList *, gpointer data)`: the selection changed
 *   "dropped"   `void (SutPieceList *, guint old_row, guint new_row, gpointer data)`: on the new side
 */
#pragma once

#include "app/vocabulary/sut-piece-sheet.h"

#include <adwaita.h>

#define SUT_TYPE_PIECE_LIST (sut_piece_list_get_type ())
G_DECLARE_FINAL_TYPE (SutPieceList, sut_piece_list, SUT, PIECE_LIST, GtkBox)

/* @heading is the accessible name too. @name comes from a file. A NULL @sheet hides the list. */
void sut_piece_list_set_sheet (SutPieceList *self, SutPieceSheet *sheet, const char *heading,
                               const char *name);
void sut_piece_list_set_filter (SutPieceList *self, const SutPieceFilter *filter);
/* Whether pieces can be dragged from it, if it is the old side, or dropped on it. */
void sut_piece_list_set_draggable (SutPieceList *self, gboolean draggable);
void sut_piece_list_start_search (SutPieceList *self);

/* Returns: (transfer none) (nullable): the sheet on screen, which trails the one that was set. */
SutPieceSheet *sut_piece_list_get_sheet (SutPieceList *self);
guint sut_piece_list_count_selected (SutPieceList *self);
/* Returns: the @nth selected row. */
guint sut_piece_list_get_selected (SutPieceList *self, guint nth);
/* Outlines @row, which may be SUT_NO_ID, and scrolls to it if it is listed. */
void sut_piece_list_point_at (SutPieceList *self, gint64 row);
/* Selects @row. If a search or filter hides it, that is overruled until it next changes. */
void sut_piece_list_select (SutPieceList *self, guint row);
