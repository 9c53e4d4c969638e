/* Laying the edited table over the pickle. Whatever no step touched is the old node; a container with a
 * changed child is a copy of the old node with other children; all else is a plain dict or list. */
#pragma once

#include "core/formats/pytorch/sut-torch-draft.h"

/* @substitutes gains the new node for each old one that it replaces everywhere, so that references which
 * the table does not show (a cycle, an optimizer's list of parameters) follow. Reads no tensor.
 * @notes: (nullable). Returns: (transfer none): the root; it lives in @arena and borrows from @checkpoint. */
SutNode *sut_torch_build (SutArena *arena, SutCheckpoint *checkpoint, GHashTable *substitutes,
                          SutNotes *notes, GError **error);

/* sut-torch-module.c */

/* Whether @draft and all its submodules have a module to be made from. */
gboolean sut_torch_module_fits (const SutDraft *draft);
/* Returns: the holder that @child of @draft belongs in. */
int sut_torch_module_choose_holder (const SutDraft *draft, const SutDraft *child);
/* The pairs of one holder: the nodes of the children, among what the table does not show. */
SutNodeList sut_torch_module_merge (SutArena *arena, const SutDraft *draft, int holder);
