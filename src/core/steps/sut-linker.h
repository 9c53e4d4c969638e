/* Collects the links that one step offers, and decides which it makes: a key that is filled stays so, and
 * two sources with an equal claim to one key are an error, never a guess. */
#pragma once

#include "core/steps/sut-state.h"

typedef struct _SutLinker SutLinker;

/* @state has links, and must outlive the linker. Returns: (transfer full) */
SutLinker *sut_linker_new (SutState *state);
void sut_linker_free (SutLinker *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutLinker, sut_linker_free)

/* Returns: (transfer none): the links before the step. */
SutLinks *sut_linker_get_links (SutLinker *self);
/* Takes a reference to @link. */
void sut_linker_offer (SutLinker *self, guint target, SutLink *link);
/* Offers the source's tensor to the template's key called @key, if there is one and the @operations (as in a
 * SutRoute) fit the tensor. */
void sut_linker_offer_by_name (SutLinker *self, guint source, const char *key, const char *operations);

/* @by_hand: the step named its keys, so it is worth a warning if they are taken.
 * Returns: (transfer full): the state with the new links, and notes on them. */
SutState *sut_linker_finish (SutLinker *self, gboolean by_hand, GError **error);
