/* `link --auto`: the links that the matcher is sure of. */
#pragma once

#include "core/steps/sut-proposal.h"

/* Reads the configurations. Returns: (transfer full): @state with those links, and notes on what is left. */
SutState *sut_link_auto (SutState *state, SutJob *job, GError **error);
/* Returns: (transfer full) (nullable): the rules that it runs. */
SutProposal *sut_link_auto_propose (SutState *state);
