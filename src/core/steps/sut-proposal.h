/* Turns a gesture, such as one key dropped on another, into explicit `link` and `unlink` steps. Since the
 * steps spell out their rules, a better proposal in future cannot change a stored recipe.
 *
 * Each function takes a state that has links, reads no file, and returns (transfer full) a proposal. */
#pragma once

#include "core/steps/sut-step.h"

typedef struct
{
  GPtrArray *steps; /* of SutStep; empty if there is nothing to do */
  guint count;      /* the template keys whose link they change */
} SutProposal;

void sut_proposal_free (SutProposal *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutProposal, sut_proposal_free)

/* Links @source to @target, in place of any link that @target has. */
SutProposal *sut_propose_pair (SutState *state, guint source, guint target);
/* The same as a rule for all layers: the numbers that both keys share become captures, and `weight` brings
 * its `bias`. It has as many steps as sut_propose_pair(), which it falls back on where no rule fits more
 * keys. */
SutProposal *sut_propose_rule (SutState *state, guint source, guint target);
/* Links keys of the same name, and those that differ by a wrapper such as `model/` on one side. */
SutProposal *sut_propose_same_names (SutState *state);
/* Frees @targets (guint). */
SutProposal *sut_propose_unlink (SutState *state, const GArray *targets);
