/* A rule that goes by names links keys that nobody looked at, and a square matrix fits either way round. */
#pragma once

#include "core/steps/sut-proposal.h"

/* @proposal, without the plain copies that seem to need an operation: those get it where the matcher is sure,
 * and otherwise stay free. @leaf: (nullable): the last part of the keys that the user chose, which are as
 * asked. Reads the configurations, but no tensor. Returns: (transfer full) */
SutProposal *sut_drop_guard (SutState *state, const SutProposal *proposal, const char *leaf);
