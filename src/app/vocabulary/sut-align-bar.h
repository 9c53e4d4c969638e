/* The options of a `vocab-align` step, the tensors that it changes, and its Apply button.
 *
 * Signals, both `void (SutAlignBar *, gpointer data)`:
 *   "apply"            the user asks for the step
 *   "padding-changed"  the comparison is out of date
 */
#pragma once

#include <adwaita.h>

#include "app/vocabulary/sut-comparison.h"

#define SUT_TYPE_ALIGN_BAR (sut_align_bar_get_type ())
G_DECLARE_FINAL_TYPE (SutAlignBar, sut_align_bar, SUT, ALIGN_BAR, AdwBin)

/* @comparison has an alignment. */
void sut_align_bar_set_comparison (SutAlignBar *self, SutComparison *comparison);
void sut_align_bar_set_can_apply (SutAlignBar *self, gboolean can_apply);
gint64 sut_align_bar_get_pad_to (SutAlignBar *self);
/* Returns: (transfer full): the words of the step that moves to the tokenizer at @path. */
GStrv sut_align_bar_dup_words (SutAlignBar *self, const char *path);
