/* Makes the pixels of a model's first tensor as the window does, without the fonts and PNG of the command.
 * Usage: heatmap-cells PATH exact|sampled */
#include "core/analysis/sut-colormap.h"
#include "core/model/sut-model.h"

#define WIDTH 1000
#define HEIGHT 800

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (SutModel) model = argc == 3 ? sut_model_open (argv[1], NULL, NULL, &error) : NULL;
  g_autoptr (SutHeatmap) heatmap = NULL;
  g_autofree guint32 *pixels = g_new (guint32, (gsize) WIDTH * HEIGHT);
  SutColorScale scale;

  if (model != NULL)
    heatmap = sut_heatmap_compute (sut_checkpoint_get (model->checkpoint, 0)->tensor, NULL, WIDTH, HEIGHT,
                                   g_str_equal (argv[2], "exact") ? SUT_HEATMAP_EXACT : SUT_HEATMAP_SAMPLED,
                                   NULL, &error);
  if (heatmap == NULL)
    {
      g_printerr ("%s\n", error != NULL ? error->message : "Usage: heatmap-cells PATH exact|sampled");
      return 2;
    }
  sut_color_scale_fit (&scale, (const SutHeatmap *[]){ heatmap }, 1, SUT_REDUCTION_EXTREME, SUT_RANGE_LINEAR,
                       FALSE);
  sut_color_scale_paint (&scale, heatmap, pixels);
  return 0;
}
