/* The rows that an outline shows, given what is expanded and what a filter lets through, and which one is
 * selected. The first row is the root. Items are made only when a list asks for them. */
#pragma once

#include "core/analysis/sut-outline.h"

#include <gtk/gtk.h>

#define SUT_TYPE_OUTLINE_ROW (sut_outline_row_get_type ())
G_DECLARE_FINAL_TYPE (SutOutlineRow, sut_outline_row, SUT, OUTLINE_ROW, GObject)

guint sut_outline_row_get_node (SutOutlineRow *self);

/* A GtkSelectionModel of SutOutlineRow. It emits "node-selected" when another node, or another outline's,
 * is selected. */
#define SUT_TYPE_OUTLINE_MODEL (sut_outline_model_get_type ())
G_DECLARE_FINAL_TYPE (SutOutlineModel, sut_outline_model, SUT, OUTLINE_MODEL, GObject)

typedef gboolean (*SutOutlineFilter) (const SutOutlineNode *leaf, gpointer user_data);

/* Returns: (transfer full) */
SutOutlineModel *sut_outline_model_new (void);

/* Expansion and selection go over to @outline (nullable) by key. A selected key that is gone gives way to
 * its nearest group until an outline has it again. */
void sut_outline_model_set_outline (SutOutlineModel *self, SutOutline *outline);
/* Drops the outline and all that is remembered of it, ready for another model's. */
void sut_outline_model_forget (SutOutlineModel *self);
/* Returns: (transfer none) (nullable) */
SutOutline *sut_outline_model_get_outline (SutOutlineModel *self);

/* Shows only the leaves that @filter (nullable) accepts, with all their groups open. Call it again when its
 * answers change. @user_data must outlive its use. */
void sut_outline_model_set_filter (SutOutlineModel *self, SutOutlineFilter filter, gpointer user_data);
/* Whether the filter accepts the leaf @node, or any leaf below the group @node. */
gboolean sut_outline_model_passes (SutOutlineModel *self, guint node);

gboolean sut_outline_model_is_expanded (SutOutlineModel *self, guint node);
/* With @deep, also every group below @node. The root stays open. */
void sut_outline_model_set_expanded (SutOutlineModel *self, guint node, gboolean expanded, gboolean deep);
/* Returns: the row of @node, or GTK_INVALID_LIST_POSITION if it has none now. */
guint sut_outline_model_get_position (SutOutlineModel *self, guint node);

/* Returns: SUT_OUTLINE_NONE only while there is no outline. */
guint sut_outline_model_get_selected (SutOutlineModel *self);
/* Also opens the groups above @node. */
void sut_outline_model_select (SutOutlineModel *self, guint node);

/* Orders siblings by @sorter, which compares SutOutlineRows, whenever it has an order. */
void sut_outline_model_set_sorter (SutOutlineModel *self, GtkSorter *sorter);
/* From the next outline on, a run of like layers shows as its first, unless a filter is set. */
void sut_outline_model_fold_repeats (SutOutlineModel *self);
/* Returns: how many layers are folded into @node. */
guint sut_outline_model_count_folded (SutOutlineModel *self, guint node);
/* Gives the layers that are folded into @node their own rows. */
void sut_outline_model_unfold (SutOutlineModel *self, guint node);
