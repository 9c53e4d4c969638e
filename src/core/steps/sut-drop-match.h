/* What the matcher makes of two sub-trees once it is told that they correspond. */
#pragma once

#include "core/analysis/match/sut-matcher.h"
#include "core/steps/sut-state.h"

/* @from and @to are nodes of the source and of the template. Reads the configurations, but no tensor.
 * Returns: (transfer full): of SutSuggestion: the sure ones, from keys below @from to open keys below @to. */
GPtrArray *sut_drop_match (SutState *state, const char *from, const char *to);
