/* Small sampled pictures of tensors. */
#pragma once

#include <adwaita.h>

#include "core/analysis/sut-heatmap.h"

/* Blocks. Returns: (transfer full) */
SutHeatmap *sut_thumbnail_compute (SutTensor *tensor, int width, int height, SutJob *job, GError **error);
/* Paints the first of @heatmaps on a colour scale that suits all @count. @density is the scale factor
 * of the screen. Returns: (transfer full) */
GdkPaintable *sut_thumbnail_paint (const SutHeatmap *const *heatmaps, guint count, int width, int height,
                                   int density);
