#include "app/widgets/sut-thumbnail.h"
#include "app/widgets/sut-pen.h"
#include "core/analysis/sut-colormap.h"

SutHeatmap *
sut_thumbnail_compute (SutTensor *tensor, int width, int height, SutJob *job, GError **error)
{
  g_autoptr (SutTensor) matrix = sut_matrix_new (tensor);

  return sut_heatmap_compute (matrix, NULL, width, height, SUT_HEATMAP_SAMPLED, job, error);
}

/* Stretched here, because a renderer would blur the cells of a small matrix. */
static GdkTexture *
paint (const SutHeatmap *const *heatmaps, guint count, int width, int height)
{
  const SutHeatmap *heatmap = heatmaps[0];
  g_autofree guint32 *cells = g_new (guint32, (gsize) heatmap->width * heatmap->height);
  guint32 *pixels = g_new (guint32, (gsize) width * height);
  gboolean crowded = heatmap->width < heatmap->region.columns && heatmap->region.rows > 1;
  SutColorScale scale;

  sut_color_scale_fit (&scale, heatmaps, count, crowded ? SUT_REDUCTION_MAGNITUDE : SUT_REDUCTION_EXTREME,
                       SUT_RANGE_PERCENTILE, adw_style_manager_get_dark (adw_style_manager_get_default ()));
  sut_color_scale_paint (&scale, heatmap, cells);
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++)
      pixels[y * width + x] =
          cells[y * heatmap->height / height * heatmap->width + x * heatmap->width / width];
  return sut_texture_new_take (pixels, width, height);
}

GdkPaintable *
sut_thumbnail_paint (const SutHeatmap *const *heatmaps, guint count, int width, int height, int density)
{
  g_autoptr (GdkTexture) texture = paint (heatmaps, count, width * density, height * density);
  GtkSnapshot *snapshot = gtk_snapshot_new ();

  gtk_snapshot_append_texture (snapshot, texture, &GRAPHENE_RECT_INIT (0, 0, width, height));
  return gtk_snapshot_free_to_paintable (snapshot, &GRAPHENE_SIZE_INIT (width, height));
}
