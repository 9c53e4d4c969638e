/* A pickled set is one value of a checkpoint, since its members have no keys. This looks inside one. */
#pragma once

#include "core/formats/sut-checkpoint.h"

/* Returns: (transfer full) (nullable): the gint64 in @entry, which is of any format, if it is a set of
 * integers. */
GArray *sut_torch_set_list_integers (const SutEntry *entry);
