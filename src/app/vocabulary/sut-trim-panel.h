/* How many of a corpus's pieces a trim keeps, and what that gives. It hides without such a draft.
 * The figures follow the slider at once. The signal "changed", `void (SutTrimPanel *, gpointer data)`, too.
 */
#pragma once

#include "app/vocabulary/sut-comparison.h"

#include <adwaita.h>

#define SUT_TYPE_TRIM_PANEL (sut_trim_panel_get_type ())
G_DECLARE_FINAL_TYPE (SutTrimPanel, sut_trim_panel, SUT, TRIM_PANEL, GtkBox)

void sut_trim_panel_set_comparison (SutTrimPanel *self, SutComparison *comparison);
/* Returns: the value of `--top`, or SUT_TRIM_ALL. */
gint64 sut_trim_panel_get_top (SutTrimPanel *self);
