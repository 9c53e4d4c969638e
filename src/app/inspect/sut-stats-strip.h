/* A tensor's statistics beside its histogram. They are computed only while the strip is mapped. */
#pragma once

#include "core/tensor/sut-tensor.h"

#include <adwaita.h>

#define SUT_TYPE_STATS_STRIP (sut_stats_strip_get_type ())
G_DECLARE_FINAL_TYPE (SutStatsStrip, sut_stats_strip, SUT, STATS_STRIP, AdwBin)

/* @tensor: (nullable). The strip hides unless it has several numbers. */
void sut_stats_strip_show (SutStatsStrip *self, SutTensor *tensor, gboolean is_selection);
