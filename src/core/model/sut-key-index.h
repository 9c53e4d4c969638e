/* A checkpoint's tensors sorted by key, with `.` and `/` alike, so that a pattern which starts with plain
 * text costs a search rather than a pass over the table. Immutable. */
#pragma once

#include "core/formats/sut-checkpoint.h"
#include "core/tensor/sut-pattern.h"

typedef struct _SutKeyIndex SutKeyIndex;

/* Returns: (transfer full) */
SutKeyIndex *sut_key_index_new (SutCheckpoint *checkpoint);
SutKeyIndex *sut_key_index_ref (SutKeyIndex *self);
void sut_key_index_unref (SutKeyIndex *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutKeyIndex, sut_key_index_unref)

/* Finds the tensor called @key, or else the only one that differs from it in its separators alone.
 * @position: (out): in the table. */
gboolean sut_key_index_find (SutKeyIndex *self, const char *key, guint *position);
/* Returns: (transfer full): the positions (guint) of the tensors that @pattern matches, in table order. */
GArray *sut_key_index_match (SutKeyIndex *self, const SutPattern *pattern);
