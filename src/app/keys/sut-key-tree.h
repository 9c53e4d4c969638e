/* The tensors of one side as a tree, in which a key that every layer has is one row. A node's place in
 * pre-order is its rank, so a node's descendants are the ranks up to its end. */
#pragma once

#include "core/model/sut-links.h"

#define SUT_NO_RANK G_MAXUINT

typedef enum
{
  SUT_KEY_NODE_GROUP, /* keys that begin alike */
  SUT_KEY_NODE_FOLD,  /* one key in several layers */
  SUT_KEY_NODE_KEY,
} SutKeyNodeKind;

typedef enum
{
  SUT_MARK_LEFT = 1 << 0, /* free or mismatched */
  SUT_MARK_UNSURE = 1 << 1,
  SUT_MARK_TRANSFORMED = 1 << 2,
  SUT_MARK_MISMATCHED = 1 << 3,
  SUT_MARK_LINKED = 1 << 4,
} SutKeyMarks;

typedef struct
{
  SutKeyNodeKind kind;
  const char *label; /* the whole key, with {n} for what is folded */
  guint parent, end, depth;
  guint position; /* in the table, of its first key */
  guint layer;    /* of a key: its first layer number, or SUT_NO_RANK */
  guint n_keys, n_left;
  SutKeyMarks marks; /* of all its keys */
} SutKeyNode;

typedef struct
{
  SutModel *model;
  GArray *nodes; /* of SutKeyNode, by rank */
  guint *ranks;  /* by position in the table; only those of tensors are set */
  GStringChunk *labels;
  guint n_keys, n_left;
} SutKeyTree;

/* It borrows @model. @marks has an element for each position in its table. */
void sut_key_tree_init (SutKeyTree *self, SutModel *model, const SutKeyMarks *marks);
void sut_key_tree_clear (SutKeyTree *self);

static inline const SutKeyNode *
sut_key_tree_get (const SutKeyTree *self, guint rank)
{
  return &g_array_index (self->nodes, SutKeyNode, rank);
}

/* Returns: (transfer none): the node's first key. */
SutEntry *sut_key_tree_get_entry (const SutKeyTree *self, guint rank);
gboolean sut_key_tree_contains (const SutKeyTree *self, guint ancestor, guint rank);
