/* Gives entries new keys. A key is only text, so the mover works out the typed levels that it stands for:
 * what the old and the new key share stays as it was, and a node that exists is joined. */
#pragma once

#include "core/formats/sut-checkpoint.h"

typedef struct _SutMover SutMover;

/* @base must outlive the mover. Returns: (transfer full) */
SutMover *sut_mover_new (SutCheckpoint *base);
void sut_mover_free (SutMover *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutMover, sut_mover_free)

/* Appends @entry to the new table under @key. Fails if another entry has been given that key. */
gboolean sut_mover_add (SutMover *self, SutEntry *entry, const char *key, GError **error);
/* Fails if a key has become both a leaf and a container. Returns: (transfer full): the new table. */
SutCheckpoint *sut_mover_finish (SutMover *self, GError **error);
