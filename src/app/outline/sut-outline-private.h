#pragma once

#include "app/outline/sut-key-query.h"
#include "app/outline/sut-outline-view.h"

struct _SutOutlineView
{
  GtkWidget parent_instance;

  GtkWidget *content;
  GtkEditable *search;
  GtkStack *stack;
  GtkColumnView *list;
  GtkPopover *menu;

  SutOutlineModel *model;
  char *title;
  SutKeyQuery *query;
  SutOutlineFilter filter;
  gpointer owner;
  const SutOutlineColumn *marks; /* nullable: the cell after each name */
  guint sort_turn;               /* of the keyboard's round through the columns */
  GPtrArray *columns;            /* of GtkColumnViewColumn, in the list or not */
  GHashTable *bound;             /* the GtkListItems that show a node now */
  guint fit_source;
};

/* sut-outline-cells.c */
const SutOutlineNode *sut_outline_cells_node_at (SutOutlineView *self, guint node);
guint sut_outline_cells_node_of (GtkListItem *item);
GtkWidget *sut_outline_cells_row_of (GtkListItem *item);
void sut_outline_cells_update (SutOutlineView *self);
GtkListItem *sut_outline_cells_find_item (SutOutlineView *self, guint node, GtkWidget *widget);
void sut_outline_cells_set_expanded (SutOutlineView *self, guint node, gboolean expanded, gboolean deep);
void sut_outline_cells_toggle (SutOutlineView *self, guint node);
void sut_outline_cells_unfold (SutOutlineView *self, guint node);
void sut_outline_cells_append_column (SutOutlineView *self, const SutOutlineColumn *column);
void sut_outline_cells_fit_columns_cb (gpointer data);
