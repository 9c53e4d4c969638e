/* Compare: the keys of A and B in one tree, with what has changed, beside the selected pair. The diff runs
 * only while the view is shown. */
#pragma once

#include "app/outline/sut-browser.h"

#define SUT_TYPE_COMPARE_VIEW (sut_compare_view_get_type ())
G_DECLARE_FINAL_TYPE (SutCompareView, sut_compare_view, SUT, COMPARE_VIEW, SutBrowser)

GtkWidget *sut_compare_view_new (SutDocument *document);
