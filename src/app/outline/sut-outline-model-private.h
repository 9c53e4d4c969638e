/* Shared by an outline's rows and the choices behind them. */
#pragma once

#include "app/outline/sut-outline-model.h"
#include "app/outline/sut-repeats.h"

typedef enum
{
  NODE_OPEN = 1 << 0,
  NODE_DECIDED = 1 << 1,         /* NODE_OPEN is a choice, by the user or on opening */
  NODE_PASSES = 1 << 2,          /* the filter */
  NODE_SHUT_IN_RESULTS = 1 << 3, /* filtered rows fold on their own, and leave NODE_OPEN as it was */
  NODE_UNFOLDED = 1 << 4,        /* its children show even if they are repeats */
} NodeFlags;

struct _SutOutlineModel
{
  GObject parent_instance;

  SutOutline *outline;
  guint8 *flags; /* NodeFlags for each node */
  GArray *rows;  /* of node numbers */
  guint selected;

  SutOutlineFilter filter;
  gpointer filter_data;
  GtkSorter *sorter;
  SutOutlineRow *compared[2];
  gboolean folds;
  guint *repeats; /* nullable: see sut-repeats.h */

  /* What outlives an outline. */
  GHashTable *choices;  /* a group's key -> whether it is open */
  GHashTable *unfolded; /* the keys of such groups */
  char *wanted_key;
  SutEntry *wanted_entry; /* NULL for a group */
};

static inline const SutOutlineNode *
node_at (SutOutlineModel *self, guint node)
{
  return sut_outline_get (self->outline, node);
}

static inline guint
get_repeats (SutOutlineModel *self, guint node)
{
  if (self->repeats == NULL || self->repeats[node] == 0 || self->filter != NULL)
    return 0;
  return (self->flags[node_at (self, node)->parent] & NODE_UNFOLDED) == 0 ? self->repeats[node] : 0;
}

/* sut-outline-choices.c; none of these changes the rows. */

/* Gives a new outline the earlier choices and its selection, and opens as much of the rest as fits. */
void sut_outline_choices_recall (SutOutlineModel *self);
void sut_outline_choices_decide (SutOutlineModel *self, guint node, gboolean open);
void sut_outline_choices_unfold (SutOutlineModel *self, guint group);
void sut_outline_choices_open_ancestors (SutOutlineModel *self, guint node);
/* @node: (nullable): the one to select again in later outlines. */
void sut_outline_choices_set_wanted (SutOutlineModel *self, const SutOutlineNode *node);
