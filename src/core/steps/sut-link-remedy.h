/* Operations that would give links of the wrong shape the right one. */
#pragma once

#include "core/steps/sut-step.h"

/* @mapping is what `conform` makes of @state's links.
 * Returns: (transfer full) (nullable): sentences that offer operations for its mismatched keys. */
char *sut_link_remedy_describe (SutState *state, SutMapping *mapping);
