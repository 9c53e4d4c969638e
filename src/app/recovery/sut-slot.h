/* A place for one window's unsaved steps: `ID.recipe` and `ID.lock` in the user's state folder.
 *
 * Invariants:
 *  1. Only the holder of the lock writes or removes the recipe, and it is replaced whole.
 *  2. The system drops a lock with its process. So a recipe whose lock is free was left by a crash, and only
 *     those are listed.
 *  3. An ID is never used again, and the recipe is removed before its lock. So whoever takes a lock late
 *     finds no recipe.
 *
 * Making a slot touches no file; the other functions block. One thread at a time may use a slot. */
#pragma once

#include "app/recovery/sut-unsaved.h"

typedef struct _SutSlot SutSlot;

/* @unsaved: (nullable): what the slot holds already. Returns: (transfer full) */
SutSlot *sut_slot_new (const SutUnsaved *unsaved);
SutSlot *sut_slot_ref (SutSlot *self);
/* The last one drops the lock, and leaves the recipe. */
void sut_slot_unref (SutSlot *self);

/* Each takes the lock first, and fails if another window has it. */
gboolean sut_slot_write (SutSlot *self, const GString *text, GError **error);
/* Returns: (transfer full) */
SutUnsaved *sut_slot_read (SutSlot *self, GError **error);
gboolean sut_slot_remove (SutSlot *self, GError **error);

/* What crashes have left for the model at @location, or for any if that is NULL. What cannot be read is left
 * alone. Returns: (transfer full): of SutUnsaved, the latest first. */
GPtrArray *sut_slots_list_abandoned (const SutLocation *location);
