/* One side of the Keys view: a searchable list whose keys can be dragged onto those of its partner.
 *
 * Signals, all `void (SutKeyList *, gpointer data)`:
 *   "moved"      rows have come, gone or scrolled
 *   "selected"   the selection changed
 *   "activated"  Enter or a double click on the selected key
 *   "hovered"    a drag from the partner entered or left a row
 *   "dropped"    the partner's dragged key was dropped on the hovered one, which it fits */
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
/* @sheet: (nullable) */
void sut_key_list_show (SutKeyList *self, SutKeySheet *sheet, gboolean unlinked_only);
void sut_key_list_focus_search (SutKeyList *self);

/* Each returns a rank, or SUT_NO_RANK. */
guint sut_key_list_get_selected (SutKeyList *self);
guint sut_key_list_get_dragged (SutKeyList *self);
guint sut_key_list_get_hovered (SutKeyList *self);

/* Returns: (transfer none): the ranks that pass the filters. */
SutRankModel *sut_key_list_get_rows (SutKeyList *self);
/* Returns: FALSE if no row shows. */
gboolean sut_key_list_measure (SutKeyList *self, GtkWidget *relative_to, SutRowGeometry *geometry);
/* Selects the key of @rank, or none if it is filtered out. If it is scrolled out of sight, brings it level
 * with the partner's key of @partner_rank. */
void sut_key_list_select (SutKeyList *self, guint rank, guint partner_rank);
