/* Small sampled pictures of tensors. */
#pragma once

#include <adwaita.h>

#include "core/analysis/sut-heatmap.h"

/* Blocks. Returns: (transfer full) */
SutHeatmap *sut_thumbnail_compute (SutTensor *tensor, int width, int height, SutJob *job, GError **error);
/* Paints the first of @heatmaps on a colour scale that suits all @count. Returns: (transfer full) */
GdkTexture *sut_thumbnail_paint (const SutHeatmap *const *heatmaps, guint count, int width, int height);
