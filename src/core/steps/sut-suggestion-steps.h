/* Spells the matcher's suggestions out as `link` steps, so that a better matcher cannot change a recipe. */
#pragma once

#include "core/analysis/match/sut-matcher.h"
#include "core/steps/sut-proposal.h"

/* Few steps that make just the links of @suggestions (of SutSuggestion), sure or not, and no other: one rule
 * for all layers where it can be. @state has the links that they were suggested for, or more. Reads no file.
 * Returns: (transfer full) */
SutProposal *sut_propose_suggestions (SutState *state, const GPtrArray *suggestions);
