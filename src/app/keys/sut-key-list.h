/* One side of the Keys view: a searchable tree whose rows can be dragged onto those of its partner.
 *
 * Signals, all `void (SutKeyList *, gpointer data)`:
 *   "filtered"   rows have come or gone
 *   "moved"      rows have scrolled
 *   "resized"    it has become narrow, or wide again
 *   "selected"   the selection changed
 *   "activated"  Enter or a double click on the selected key
 *   "hovered"    a drag from the partner entered or left a row
 *   "dropped"    the partner's dragged rows were dropped on the hovered one, which they fit */
#pragma once

#include <gtk/gtk.h>

#include "app/keys/sut-key-sheet.h"
#include "app/keys/sut-rank-model.h"

#define SUT_TYPE_KEY_LIST (sut_key_list_get_type ())
G_DECLARE_FINAL_TYPE (SutKeyList, sut_key_list, SUT, KEY_LIST, GtkBox)

/* Where the rows lie, in the coordinates of another widget. */
typedef struct
{
  double top, bottom; /* of the part that shows */
  double first_y;     /* the middle of row 0 */
  double row_height;
} SutRowGeometry;

/* Once, before anything else. @partner must live as long as @self. */
void sut_key_list_pair (SutKeyList *self, SutSide side, SutKeyList *partner);
/* @sheet: (nullable). It shows the keys that have one of @marks, or all if there are none. */
void sut_key_list_show (SutKeyList *self, SutKeySheet *sheet, SutKeyMarks marks);
void sut_key_list_focus_search (SutKeyList *self);
gboolean sut_key_list_is_narrow (SutKeyList *self);

/* These return: (transfer none): ranks (guint), in the order in which they were selected. */
const GArray *sut_key_list_get_selected (SutKeyList *self);
/* The rows that are dragged from here, or that a drop would land on. */
const GArray *sut_key_list_get_drag_end (SutKeyList *self);

/* Returns: the rank of the row that shows or hides the node of @rank; SUT_NO_RANK if that is filtered out. */
guint sut_key_list_get_stand_in (SutKeyList *self, guint rank);
/* Returns: (transfer none): the ranks that pass the filters. */
SutRankModel *sut_key_list_get_rows (SutKeyList *self);
/* Returns: FALSE if no row shows. */
gboolean sut_key_list_measure (SutKeyList *self, GtkWidget *relative_to, SutRowGeometry *geometry);
/* Selects the row of @rank, or none for SUT_NO_RANK. Brings it level
 * with the partner's key of @partner_rank. */
void sut_key_list_select (SutKeyList *self, guint rank, guint partner_rank);
