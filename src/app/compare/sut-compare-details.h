/* What Compare shows of the selected node: a pair's figures and heatmaps, or a group's largest changes. */
#pragma once

#include "app/compare/sut-diff-tree.h"
#include "app/heatmap/sut-heatmap-board.h"

#include <adwaita.h>

#define SUT_TYPE_COMPARE_DETAILS (sut_compare_details_get_type ())
G_DECLARE_FINAL_TYPE (SutCompareDetails, sut_compare_details, SUT, COMPARE_DETAILS, AdwBin)

/* Call it again when results have arrived. Takes over @heading. @comparison is borrowed until the
 * next call of either function. */
void sut_compare_details_show (SutCompareDetails *self, const SutDiffTree *comparison, guint node,
                               char *heading);
void sut_compare_details_clear (SutCompareDetails *self);
/* Returns: (transfer none) */
SutHeatmapBoard *sut_compare_details_get_board (SutCompareDetails *self);
