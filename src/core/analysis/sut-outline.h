/* Keys as people read them: a tree that folds at `/` and `.`, joins chains of only children into one name
 * and is in natural order. A node is a group or a leaf, so a key that is also a prefix gives one of each.
 * Immutable, so any thread may read it. */
#pragma once

#include "core/formats/sut-checkpoint.h"

#define SUT_OUTLINE_ROOT 0U
#define SUT_OUTLINE_NONE G_MAXUINT

/* Nodes are numbered depth first: what lies below node i is i + 1 up to its @end. */
typedef struct
{
  const char *key;  /* a leaf's whole key, or what a group's keys start with; "" for the root */
  const char *name; /* the end of @key that its parent does not give */
  SutEntry *entry;  /* NULL for a group */
  guint item;       /* a leaf's position among the entries that the outline was made from */
  guint parent;     /* SUT_OUTLINE_NONE for the root */
  guint end;
  guint depth;
  guint n_children;
  guint n_leaves;
  SutTotals totals; /* a tensor that is tied within the node counts once */
} SutOutlineNode;

typedef struct _SutOutline SutOutline;

/* @entries: of SutEntry; the outline takes a reference to each. Returns: (transfer full) */
SutOutline *sut_outline_new (const GPtrArray *entries);
SutOutline *sut_outline_ref (SutOutline *self);
void sut_outline_unref (SutOutline *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutOutline, sut_outline_unref)

guint sut_outline_get_n_nodes (SutOutline *self);
/* Returns: (transfer none) */
const SutOutlineNode *sut_outline_get (SutOutline *self, guint index);
/* Returns: the first group, or leaf, with exactly this key; else SUT_OUTLINE_NONE. */
guint sut_outline_find (SutOutline *self, const char *key, gboolean group);
/* Returns: the deepest group that @key is or would be in, which is at least the root. */
guint sut_outline_find_nearest (SutOutline *self, const char *key);
/* Returns: (transfer none): the end of @node's key that the group @ancestor does not give. */
const char *sut_outline_get_name_in (SutOutline *self, guint node, guint ancestor);
