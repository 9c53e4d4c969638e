/* `link --auto` depends on the matcher, and `link --map` on a file. A recipe that is saved says instead what
 * they did, so that it does the same anywhere and at any time. */
#pragma once

#include "core/steps/sut-step.h"

/* @step turned @before into @after. May read the models' configurations.
 * Returns: (transfer full): of SutStep: rules that make the same links, or else @step itself. */
GPtrArray *sut_step_spell_out (SutStep *step, SutState *before, SutState *after);
