#include "app/heatmap/sut-tile-cache.h"

#include <string.h>

#define MAX_SIZE (64 << 20)
#define MAX_TILES 32

typedef struct
{
  SutTensor *matrix;
  SutHeatmap *heatmap;
} Tile;

static gsize
measure (const SutHeatmap *heatmap)
{
  return sizeof (SutCell) * heatmap->width * heatmap->height;
}

/* Returns: (transfer full) */
static SutHeatmap *
remove_tile (SutTileCache *self, GList *link)
{
  g_autofree Tile *tile = link->data;

  g_queue_delete_link (&self->tiles, link);
  self->size -= measure (tile->heatmap);
  sut_tensor_unref (tile->matrix);
  return tile->heatmap;
}

void
sut_tile_cache_put (SutTileCache *self, SutTensor *matrix, SutHeatmap *heatmap)
{
  g_queue_push_head (&self->tiles, g_memdup2 (&(Tile){ sut_tensor_ref (matrix), heatmap }, sizeof (Tile)));
  self->size += measure (heatmap);
  while (self->size > MAX_SIZE || self->tiles.length > MAX_TILES)
    sut_heatmap_free (remove_tile (self, self->tiles.tail));
}

SutHeatmap *
sut_tile_cache_take (SutTileCache *self, SutTensor *matrix, const SutRegion *region, int width, int height)
{
  for (GList *link = self->tiles.head; link != NULL; link = link->next)
    {
      const Tile *tile = link->data;

      if (tile->matrix == matrix && tile->heatmap->width == width && tile->heatmap->height == height
          && memcmp (&tile->heatmap->region, region, sizeof *region) == 0)
        return remove_tile (self, link);
    }
  return NULL;
}

void
sut_tile_cache_clear (SutTileCache *self)
{
  while (self->tiles.tail != NULL)
    sut_heatmap_free (remove_tile (self, self->tiles.tail));
}
