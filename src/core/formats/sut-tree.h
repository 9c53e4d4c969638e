/* A checkpoint's table as a tree, for the writers of formats that nest. */
#pragma once

#include "core/formats/sut-checkpoint.h"

typedef struct _SutTree SutTree;

struct _SutTree
{
  SutLevel level; /* under which its parent holds it; borrowed from an entry; unset for the root */
  guint depth;
  SutEntry *entry;     /* borrowed; set on a leaf */
  GPtrArray *children; /* of SutTree, in table order; NULL on a leaf */
  GHashTable *by_level;
};

/* The tree borrows from @checkpoint. Fails where a key would be both a leaf and a container; an empty
 * container that has been given children just stops being a leaf. Returns: (transfer full) */
SutTree *sut_tree_new (SutCheckpoint *checkpoint, GError **error);
void sut_tree_free (SutTree *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutTree, sut_tree_free)

/* Returns: (transfer none) (nullable). @self may be NULL. */
SutTree *sut_tree_find (const SutTree *self, const SutLevel *level);
/* Whether its children are the positions 0, 1, 2, ... of a list, in that order. */
gboolean sut_tree_is_list (const SutTree *self);

/* Returns: (transfer full): a table whose keys are SutLevel, and which owns nothing. */
GHashTable *sut_level_table_new (void);
