/* What the Keys view says about one curve, in words and as the heatmaps of both ends. */
#pragma once

#include "app/heatmap/sut-heatmap-board.h"
#include "app/keys/sut-key-sheet.h"

/* @shown has the ranks of the rows that stand for the ends. Returns: (transfer full): printable. */
char *sut_key_edge_describe (const SutKeyEdge *self, SutKeySheet *sheet, const guint shown[SUT_N_SIDES]);
/* Returns: (transfer full) (nullable): why it is suggested, or does not fit. */
char *sut_key_edge_dup_remark (const SutKeyEdge *self, SutKeySheet *sheet);
/* A's tensor is shown as the link delivers it. */
void sut_key_edge_show_heatmaps (const SutKeyEdge *self, SutKeySheet *sheet, SutHeatmapBoard *board);
/* Returns: (transfer full): what is left to do. */
char *sut_key_sheet_describe_progress (SutKeySheet *sheet);
