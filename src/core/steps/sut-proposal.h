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

SutProposal *sut_proposal_new (void);
void sut_proposal_free (SutProposal *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutProposal, sut_proposal_free)

/* Adds the step of @words and moves @state on by it, unless it does not apply. */
gboolean sut_proposal_add_step (SutProposal *self, SutState **state, const char *const *words);
/* The same for each step of @other, up to the first that does not apply. */
void sut_proposal_extend (SutProposal *self, SutState **state, const SutProposal *other);

/* Links keys of the same name, and those that differ by a wrapper such as `model/` on one side. */
SutProposal *sut_propose_same_names (SutState *state);
