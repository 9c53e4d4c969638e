/* The files that a model, or a history of steps, was read from. */
#pragma once

#include "core/steps/sut-history.h"

/* Both return: (transfer full): of SutFile, each once. Neither reads a file. */

/* The weights and side files of @model as it was opened. */
GPtrArray *sut_inputs_of_model (SutModel *model);
/* Those of @history's model, and all that its steps in force have read. */
GPtrArray *sut_inputs_of_history (SutHistory *history);

/* Looks at the disk. Returns: (transfer none) (nullable): one of @inputs that was rewritten, replaced or
 * deleted after it was opened. */
SutFile *sut_inputs_find_changed (const GPtrArray *inputs);
