/* Where a group's bytes are: nested rectangles whose areas are their sizes. A click activates `outline.show`.
 */

#pragma once

#include "core/analysis/sut-outline.h"

#include <gtk/gtk.h>

#define SUT_TYPE_TREEMAP (sut_treemap_get_type ())
G_DECLARE_FINAL_TYPE (SutTreemap, sut_treemap, SUT, TREEMAP, GtkWidget)

void sut_treemap_show (SutTreemap *self, SutOutline *outline, guint group);
