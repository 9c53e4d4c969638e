/* Keeps a document's steps on disk for as long as they are unsaved, so that a crash does not lose them. */
#pragma once

#include "app/recovery/sut-slot.h"
#include "app/sut-document.h"

#define SUT_TYPE_KEEPER (sut_keeper_get_type ())
G_DECLARE_FINAL_TYPE (SutKeeper, sut_keeper, SUT, KEEPER, GObject)

SutKeeper *sut_keeper_new (SutDocument *document);
/* Goes on in @slot, whose steps the document has just restored. */
void sut_keeper_adopt (SutKeeper *self, SutSlot *slot);
/* The user has given the steps up: removes them and stops. The application runs until that is done. */
void sut_keeper_stop (SutKeeper *self);
