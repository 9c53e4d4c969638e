/* Undo and redo by gestures: the history after each one, and a position among them. A gesture may add several
 * steps, or replace an early one, which a history's own cursor cannot take back. */
#pragma once

#include "core/steps/sut-history.h"

typedef struct _SutTimeline SutTimeline;

/* Returns: (transfer full) */
SutTimeline *sut_timeline_new (SutModel *model);
void sut_timeline_free (SutTimeline *self);

/* Returns: (transfer none): the steps in force, followed by those that Redo would add. */
SutHistory *sut_timeline_get_history (SutTimeline *self);
/* Records a gesture that led to @history, which has no undone steps, and forgets what could be redone. */
void sut_timeline_add (SutTimeline *self, SutHistory *history);
/* @by is -1 for Undo and 1 for Redo. */
gboolean sut_timeline_can_move (SutTimeline *self, int by);
void sut_timeline_move (SutTimeline *self, int by);

void sut_timeline_mark_saved (SutTimeline *self);
gboolean sut_timeline_is_modified (SutTimeline *self);
