/* The edited table as a tree, in which each container knows the place in the pickle that it came from.
 *
 * A leaf's place is that of its origin. A container's is where most of its children came from, so an object
 * is found again after it was renamed or moved; failing that, it is the place with the same path. */
#pragma once

#include "core/formats/pytorch/sut-torch-place.h"
#include "core/formats/sut-tree.h"

typedef struct _SutDraft SutDraft;

struct _SutDraft
{
  SutLevel level;
  SutEntry *entry;     /* set on a leaf */
  SutTree *tree;       /* NULL inside a module */
  GPtrArray *children; /* of SutDraft; NULL on a leaf */
  SutPlace *source;    /* nullable */
  SutPlace *namesake;  /* nullable: the place that had its name */
  /* Nullable: the same tensors in a tree of submodules, if the container may be a module. */
  SutDraft *as_module;
  gint64 votes;  /* for @source */
  SutNode *node; /* for whoever builds it */
};

/* Returns: (transfer none): the root, which lives in @arena and borrows from @checkpoint. */
SutDraft *sut_draft_new (SutArena *arena, SutCheckpoint *checkpoint, GError **error);

static inline SutDraft *
sut_draft_get_child (const SutDraft *self, guint index)
{
  return g_ptr_array_index (self->children, index);
}

/* Returns: (nullable): the archive that @entry was read from. */
SutTorchArchive *sut_draft_get_archive (const SutEntry *entry);

/* sut-torch-versions.c */

/* A state dict keeps each module's version in `_metadata`, under the module's name. Renames those as the
 * children of @self were renamed, in @node, which is a copy of its source's. */
void sut_draft_rename_versions (const SutDraft *self, SutArena *arena, SutNode *node);
