/* The foot of the Vocabulary view. It holds the draft of a step, and shows its options, its warnings and its
 * Apply button; or what the step in force did; or the ways to begin. Its buttons activate the view's `vocab.`
 * actions. The signal "revised", `void (SutDraftBar *, gpointer data)`, says that the user changed an option.
 */
#pragma once

#include "app/vocabulary/sut-comparison.h"

#include <adwaita.h>

#define SUT_TYPE_DRAFT_BAR (sut_draft_bar_get_type ())
G_DECLARE_FINAL_TYPE (SutDraftBar, sut_draft_bar, SUT, DRAFT_BAR, GtkBox)

/* @draft: (nullable): a `vocab-align` or a `vocab-trim`. */
void sut_draft_bar_set_draft (SutDraftBar *self, SutStep *draft);
/* Returns: (transfer none) (nullable): valid until the next change. */
SutStep *sut_draft_bar_get_draft (SutDraftBar *self);
/* @comparison has an old side. */
void sut_draft_bar_set_comparison (SutDraftBar *self, SutComparison *comparison);
/* Shows that the draft is being tried for the first time, which may take long. */
void sut_draft_bar_show_waiting (SutDraftBar *self);
