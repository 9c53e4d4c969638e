/* The tensors that a step exchanges for others. Tied keys hold one tensor, so all of them change. */
#pragma once

#include "core/steps/sut-step.h"

/* An old SutTensor, and the one that takes its place. */
typedef GHashTable SutChanges;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutChanges, g_hash_table_unref)

/* Returns: (transfer full): a table that owns its values. */
SutChanges *sut_changes_new (void);
/* Tells @notes of the keys that change only because they are tied to one of @named (of SutEntry).
 * Returns: (transfer full): @base with the changes. */
SutCheckpoint *sut_changes_apply (SutChanges *self, SutCheckpoint *base, const GPtrArray *named,
                                  SutNotes *notes);

/* Returns: (transfer full): the tensor that takes the place of @entry's, which is not opaque. */
typedef SutTensor *(*SutChangeFunc) (const SutEntry *entry, SutStep *step, gpointer data, GError **error);

/* Calls @func once for each tensor of @entries (of SutEntry), and says what changed.
 * Returns: (transfer full): the next state, whose model is still open to changes. */
SutState *sut_changes_map (SutStep *step, SutState *state, const GPtrArray *entries, SutChangeFunc func,
                           gpointer data, GError **error);
/* The same for the tensors that the option “pattern” matches. */
SutState *sut_changes_map_pattern (SutStep *step, SutState *state, SutChangeFunc func, gpointer data,
                                   GError **error);
/* For a step that cannot know which field of config.json a shape comes from. */
void sut_changes_warn_of_shapes (SutState *before, SutState *after);
