/* What a step turns into the next one: a model, plus a template and links while keys are being mapped.
 * Immutable once the step that builds it has returned. */
#pragma once

#include "core/analysis/sut-alignment.h"
#include "core/model/sut-links.h"

typedef struct
{
  SutModel *model;
  SutLinks *links;     /* from `template` until `conform`; else NULL */
  SutMapping *mapping; /* of the latest `conform`; NULL before one */
  SutNotes *notes;     /* what the step that made this state did, and has to say */
  /* Nullable: where the rows came from, if that step changed the vocabulary. */
  SutAlignment *alignment;
} SutState;

/* Returns: (transfer full): the state before any step. */
SutState *sut_state_new (SutModel *model);
/* For a step: @base with @model (NULL keeps it) and no notes yet. Returns: (transfer full) */
SutState *sut_state_derive (SutState *base, SutModel *model);
/* The same, for a step that changes the checkpoint alone. */
SutState *sut_state_derive_checkpoint (SutState *base, SutCheckpoint *checkpoint);
/* The same, for a step that changes the links, which it gets a copy of. */
SutState *sut_state_derive_links (SutState *base);
SutState *sut_state_ref (SutState *self);
void sut_state_unref (SutState *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutState, sut_state_unref)
