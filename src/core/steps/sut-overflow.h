/* Finding the values that a cast would lose. */
#pragma once

#include "core/tensor/sut-tensor.h"

/* Reads those of @tensors (of SutTensor) that could have any. Announces its own work to @job.
 * Returns: (transfer full): for each tensor, how many of its finite values @dtype cannot hold (gint64). */
GArray *sut_overflow_count (const GPtrArray *tensors, SutDtype dtype, SutJob *job, GError **error);
