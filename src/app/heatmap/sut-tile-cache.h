/* Exact pictures that have left the screen, kept in case they are wanted again. It holds a bounded number of
 * bytes, and lets the oldest go first. Main thread only. */

#pragma once

#include "core/analysis/sut-heatmap.h"

/* Zeroed, it is empty. */
typedef struct
{
  GQueue tiles;
  gsize size;
} SutTileCache;

/* Takes over @heatmap, and a reference to its @matrix. */
void sut_tile_cache_put (SutTileCache *self, SutTensor *matrix, SutHeatmap *heatmap);
/* Returns: (transfer full) (nullable) */
SutHeatmap *sut_tile_cache_take (SutTileCache *self, SutTensor *matrix, const SutRegion *region, int width,
                                 int height);
void sut_tile_cache_clear (SutTileCache *self);
