/* Keys dropped on keys, and the rules that this stands for. */
#pragma once

#include "core/steps/sut-proposal.h"

typedef struct
{
  const char *const *from, *const *to; /* keys, ended by NULL; neither is empty */
  const char *const *options;          /* further words for `link`, as a SutFitting has them */
  gboolean sub_trees; /* @from and @to are pairs of nodes, whose keys go by their names, or by the matcher */
} SutDrop;

/* Each takes a state that has links, reads no tensor, and returns (transfer full) a proposal. */

/* Links just these keys, in place of any links that they have. */
SutProposal *sut_propose_pair (SutState *state, const SutDrop *drop);
/* The same as a rule for all layers: the numbers that both sides share become captures, and `weight` brings
 * its `bias`. */
SutProposal *sut_propose_rule (SutState *state, const SutDrop *drop);
/* Frees @targets (guint) and no other key, with one step for all layers where it can. */
SutProposal *sut_propose_unlink (SutState *state, const GArray *targets);
