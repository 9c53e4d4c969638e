/* Shared by a list of keys and its dragging. */
#pragma once

#include "app/keys/sut-key-list.h"
#include "app/keys/sut-key-row.h"

struct _SutKeyList
{
  GtkBox parent_instance;

  SutSide side;
  SutKeyList *partner;
  SutKeySheet *sheet; /* nullable */
  SutKeyMarks marks;
  GHashTable *toggled;
  SutRankModel *rows;
  GArray *stand_ins;
  GPtrArray *items; /* the GtkListItems that are bound */
  GArray *selected, *dragged, *landing;
  guint hovered;
  gboolean is_narrow;
  double height, scrolled; /* of the adjustment, as last seen */
  double earlier_height;
  gboolean is_putting_back;

  GtkLabel *letter, *name, *count, *empty;
  GtkWidget *search;
  GtkListView *list;
  GtkSelectionModel *selection;
  GtkAdjustment *adjustment;
};

/* Only while there is a sheet. */
static inline const SutKeyTree *
sut_key_list_get_tree (SutKeyList *self)
{
  return &self->sheet->trees[self->side];
}

/* sut-key-list.c */

/* Both return SUT_NO_RANK for a row that shows no key. */
guint sut_key_list_get_rank (SutKeyList *self, guint row);
guint sut_key_list_get_rank_of (SutKeyList *self, GtkWidget *row);
void sut_key_list_show_item (SutKeyList *self, GtkListItem *item);
void sut_key_list_show_items (SutKeyList *self);

/* sut-key-list-drag.c */

/* Lets @row be dragged, and be dropped on. */
void sut_key_list_add_drag (SutKeyList *self, GtkWidget *row);
/* How what is being dragged from the partner would fit the row of @rank. */
SutFit sut_key_list_get_fit (SutKeyList *self, guint rank);
