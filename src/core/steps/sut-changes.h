/* The tensors that a step exchanges for others. Tied keys hold one tensor, so all of them change. */
#pragma once

#include "core/formats/sut-checkpoint.h"

/* An old SutTensor, and the one that takes its place. */
typedef GHashTable SutChanges;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutChanges, g_hash_table_unref)

/* Returns: (transfer full): a table that owns its values. */
SutChanges *sut_changes_new (void);
/* Tells @notes of the keys that change only because they are tied to one of @named (of SutEntry).
 * Returns: (transfer full): @base with the changes. */
SutCheckpoint *sut_changes_apply (SutChanges *self, SutCheckpoint *base, const GPtrArray *named,
                                  SutNotes *notes);
