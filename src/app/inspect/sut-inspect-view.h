/* Inspect: A's keys as a tree, beside the selected tensor's heatmap and statistics or a group's summary. */
#pragma once

#include "app/outline/sut-browser.h"

#define SUT_TYPE_INSPECT_VIEW (sut_inspect_view_get_type ())
G_DECLARE_FINAL_TYPE (SutInspectView, sut_inspect_view, SUT, INSPECT_VIEW, SutBrowser)

GtkWidget *sut_inspect_view_new (SutDocument *document);
