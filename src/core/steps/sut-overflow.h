/* Finding the values that a cast would lose. */
#pragma once

#include "core/io/sut-notes.h"
#include "core/tensor/sut-tensor.h"

/* Reads those of @tensors (of SutTensor) that could have any. Announces its own work to @job.
 * Returns: (transfer full): for each tensor, how many of its finite values @dtype cannot hold (gint64). */
GArray *sut_overflow_count (const GPtrArray *tensors, SutDtype dtype, SutJob *job, GError **error);
/* Warns in @notes of those values, and of whatever else a cast to @dtype loses. @keys names each tensor. */
gboolean sut_overflow_check (const GPtrArray *tensors, const GPtrArray *keys, SutDtype dtype, SutNotes *notes,
                             SutJob *job, GError **error);
