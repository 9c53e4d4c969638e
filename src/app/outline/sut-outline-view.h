/* An outline as a searchable tree with columns. The first column holds the names; its owner adds others.
 * Right and Left open and close a group, and with Shift everything in it.
 *
 * Signal: "selected", when another node is selected or the outline has been exchanged. */
#pragma once

#include "app/outline/sut-outline-model.h"

#define SUT_TYPE_OUTLINE_VIEW (sut_outline_view_get_type ())
G_DECLARE_FINAL_TYPE (SutOutlineView, sut_outline_view, SUT, OUTLINE_VIEW, GtkWidget)

typedef struct
{
  const char *title; /* marked with N_(); NULL puts the cell after the name, in the first column */
  int width;
  int least_view_width; /* in a narrower view the column is hidden */
  GtkWidget *(*create) (void);
  void (*update) (gpointer owner, GtkWidget *cell, guint node);
  double (*weigh) (gpointer owner, guint node); /* nullable: what a titled column sorts by */
} SutOutlineColumn;

/* @columns must be static. @label names the list and @search_label the search entry. */
void sut_outline_view_set_up (SutOutlineView *self, const char *label, const char *search_label,
                              const SutOutlineColumn *columns, guint n_columns, gpointer owner);
/* A cell for one line of dim text, to the left or to the right. */
GtkWidget *sut_outline_cell_new_text (void);
GtkWidget *sut_outline_cell_new_number (void);
/* The context menu, which opens once its row is selected. */
void sut_outline_view_set_menu (SutOutlineView *self, GMenuModel *menu);

/* Returns: (transfer none) */
SutOutlineModel *sut_outline_view_get_model (SutOutlineView *self);
/* As sut_outline_model_set_outline(). @title names the root. */
void sut_outline_view_set_outline (SutOutlineView *self, SutOutline *outline, const char *title);
/* As sut_outline_model_forget(); it also clears the search. */
void sut_outline_view_forget (SutOutlineView *self);
/* Returns: (transfer none) */
const char *sut_outline_view_get_title (SutOutlineView *self);
/* Narrows what the search lets through. @filter (nullable) is called with the columns' owner. */
void sut_outline_view_set_filter (SutOutlineView *self, SutOutlineFilter filter);
/* Asks the columns and the filter again. */
void sut_outline_view_refresh (SutOutlineView *self);

/* Selects @node and scrolls to it. A search that hides it is cleared. */
void sut_outline_view_show (SutOutlineView *self, guint node);
void sut_outline_view_start_search (SutOutlineView *self);
/* Sorts by the next column or direction. */
void sut_outline_view_sort_next (SutOutlineView *self);
/* Puts the selected node's key on the clipboard. Returns: FALSE for the root, which has none. */
gboolean sut_outline_view_copy_key (SutOutlineView *self);
