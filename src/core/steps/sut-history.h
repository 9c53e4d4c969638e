/* The steps so far, the state after each, and a cursor that undo moves. A history never changes: each
 * function returns (transfer full) a new one that shares its states. So a worker can extend a history
 * while the window shows it, and a failed or cancelled change costs nothing. */
#pragma once

#include "core/steps/sut-step.h"

typedef struct _SutHistory SutHistory;

SutHistory *sut_history_new (SutModel *model);
SutHistory *sut_history_ref (SutHistory *self);
void sut_history_unref (SutHistory *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutHistory, sut_history_unref)

/* Runs @steps (of SutStep) at the cursor, all or none, and forgets what could be redone. */
SutHistory *sut_history_push (SutHistory *self, const GPtrArray *steps, SutJob *job, GError **error);
/* Puts @steps (of SutStep), all or none, in the place of the @count steps from @index on, and replays those
 * up to the cursor. A later step that no longer applies is kept with its error, and passes its state on
 * unchanged. Fails only if one of @steps does, or on cancelling. */
SutHistory *sut_history_splice (SutHistory *self, guint index, guint count, const GPtrArray *steps,
                                SutJob *job, GError **error);
/* Exchanges the steps @index and @index + 1, both in force, and replays as above. Fails only on cancelling.
 */
SutHistory *sut_history_swap (SutHistory *self, guint index, SutJob *job, GError **error);
/* Runs @steps (of SutStep) on @model, keeping those that do not apply as above. Fails only on cancelling. */
SutHistory *sut_history_replay (SutModel *model, const GPtrArray *steps, SutJob *job, GError **error);
/* Undo and redo; it never blocks. @cursor is at most the length. */
SutHistory *sut_history_move (SutHistory *self, guint cursor);

/* The number of steps, undone ones included. */
guint sut_history_get_length (SutHistory *self);
/* The number of steps in force. */
guint sut_history_get_cursor (SutHistory *self);
/* These return: (transfer none) */
SutStep *sut_history_get_step (SutHistory *self, guint index);
/* (nullable): why step @index does not apply. */
const GError *sut_history_get_error (SutHistory *self, guint index);
/* Of SutFile: what step @index has read. */
const GPtrArray *sut_history_get_files (SutHistory *self, guint index);
/* The state after the first @count steps. */
SutState *sut_history_get_state (SutHistory *self, guint count);
/* The state at the cursor. */
SutState *sut_history_get_current (SutHistory *self);
