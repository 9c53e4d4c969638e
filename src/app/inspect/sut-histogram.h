/* A tensor's histogram. The pointer and the arrow keys pick a bin, whose range and count it then shows. */
#pragma once

#include "core/analysis/sut-stats.h"

#include <gtk/gtk.h>

#define SUT_TYPE_HISTOGRAM (sut_histogram_get_type ())
G_DECLARE_FINAL_TYPE (SutHistogram, sut_histogram, SUT, HISTOGRAM, GtkWidget)

/* @stats: (nullable): it is copied. */
void sut_histogram_set_stats (SutHistogram *self, const SutStats *stats);
