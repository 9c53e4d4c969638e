/* A heatmap's values and picture, for the clipboard and for files. */

#include "config.h"

#include <glib/gi18n.h>

#include "app/heatmap/sut-board-private.h"
#include "app/sut-chooser.h"
#include "app/sut-exporting.h"
#include "app/widgets/sut-wording.h"
#include "core/analysis/sut-export.h"
#include "core/analysis/sut-figure.h"

#define FIGURE_WIDTH 1200
#define FIGURE_HEIGHT 900

typedef struct
{
  SutTensor *tensor, *matrix;
  SutRegion region; /* of @matrix */
  gboolean is_selection;
  SutTokenLabels *labels; /* nullable */
  char *title, *subtitle;
  SutColorScale scale;
} Export;

static void
export_free (gpointer data)
{
  Export *self = data;

  sut_tensor_unref (self->tensor);
  sut_tensor_unref (self->matrix);
  g_clear_pointer (&self->labels, sut_token_labels_unref);
  g_free (self->title);
  g_free (self->subtitle);
  g_free (self);
}

static Export *
export_new (SutHeatmapBoard *board, const SutPlot *plot)
{
  Export *self = g_new0 (Export, 1);

  self->tensor = sut_tensor_ref (sut_heatmap_panel_get_tensor (board->panels[board->active]));
  self->matrix = sut_tensor_ref (plot->matrix);
  self->region = (SutRegion){ 0, 0, plot->matrix->shape[0], plot->matrix->shape[1] };
  self->is_selection = sut_viewport_get_selection (plot->viewport, &self->region);
  if (sut_plot_has_row_tokens (plot) && plot->tokens.rows == NULL)
    self->labels = sut_token_labels_ref (plot->tokens.labels);
  return self;
}

static gboolean
write_npy (gpointer input, const char *path, SutNotes *notes, SutJob *job, GError **error)
{
  Export *self = input;
  g_autoptr (SutTensor) part = sut_matrix_new_region (self->matrix, &self->region);

  return sut_export_npy (self->is_selection ? part : self->tensor, path, SUT_OUTPUT_REPLACE, job, error);
}

static gboolean
write_csv (gpointer input, const char *path, SutNotes *notes, SutJob *job, GError **error)
{
  Export *self = input;
  g_autoptr (SutTensor) part = sut_matrix_new_region (self->matrix, &self->region);

  return sut_export_csv (part, self->labels, self->region.row, path, SUT_OUTPUT_REPLACE, job, error);
}

static gboolean
write_png (gpointer input, const char *path, SutNotes *notes, SutJob *job, GError **error)
{
  Export *self = input;
  g_autoptr (SutHeatmap) heatmap = sut_heatmap_compute (self->matrix, &self->region, FIGURE_WIDTH,
                                                        FIGURE_HEIGHT, SUT_HEATMAP_EXACT, job, error);
  SutFigure figure = { .title = self->title,
                       .subtitle = self->subtitle,
                       .tensor = self->matrix,
                       .heatmap = heatmap,
                       .scale = &self->scale,
                       .width = FIGURE_WIDTH,
                       .height = FIGURE_HEIGHT };
  g_autoptr (GBytes) png = heatmap != NULL ? sut_figure_render_png (&figure, NULL, error) : NULL;

  return png != NULL
         && sut_output_save_bytes (path, SUT_OUTPUT_REPLACE, g_bytes_get_data (png, NULL),
                                   g_bytes_get_size (png), error);
}

static SutEntry *
get_active_entry (SutHeatmapBoard *self)
{
  return self->entries[self->active == PANEL_B];
}

static void
start_export (SutHeatmapBoard *self, const char *path, SutExportFunc write)
{
  const SutPlot *plot = sut_board_get_plot (self);
  Export *export;

  if (plot == NULL || sut_pictures_get_scale (plot->pictures) == NULL)
    return;
  export = export_new (self, plot);
  export->title = g_strdup (get_active_entry (self)->path->key);
  export->subtitle =
      self->active == PANEL_DIFFERENCE ? g_strdup (_ ("A − B")) : sut_word_entry (get_active_entry (self));
  export->scale = *sut_pictures_get_scale (plot->pictures);
  if (write == write_png && !export->is_selection)
    export->region = plot->frame.region;
  sut_document_export (self->document, path, write, export, export_free);
}

static void
png_chosen_cb (gpointer widget, const char *path)
{
  start_export (widget, path, write_png);
}

static void
npy_chosen_cb (gpointer widget, const char *path)
{
  start_export (widget, path, write_npy);
}

static void
csv_chosen_cb (gpointer widget, const char *path)
{
  start_export (widget, path, write_csv);
}

static void
export_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  SutHeatmapBoard *self = SUT_HEATMAP_BOARD (widget);
  const char *suffix = g_variant_get_string (parameter, NULL);
  g_autofree char *file = NULL;

  if (sut_board_get_plot (self) == NULL)
    return;
  file = sut_word_file_name (get_active_entry (self)->path->key, suffix);
  sut_choose (self, SUT_CHOOSE_NEW_FILE, _ ("Export"), file,
              g_str_equal (suffix, "png")   ? png_chosen_cb
              : g_str_equal (suffix, "npy") ? npy_chosen_cb
                                            : csv_chosen_cb);
}

static gpointer
copy_run (gpointer input, SutJob *job, GError **error)
{
  return sut_export_dup_text (input, job, error);
}

static void
copy_done (gpointer owner, gpointer result, const GError *error)
{
  SutDocument *document = SUT_HEATMAP_BOARD (owner)->document;
  g_autofree char *text = result;

  if (error != NULL)
    {
      sut_document_show_error (document, _ ("Could Not Copy the Values"), error);
      return;
    }
  gdk_clipboard_set_text (gtk_widget_get_clipboard (owner), text);
  sut_document_show_toast (document, _ ("Values copied"));
}

static void
copy_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  static const SutTaskType type = { copy_run, copy_done, (GDestroyNotify) sut_tensor_unref, g_free };
  SutHeatmapBoard *self = SUT_HEATMAP_BOARD (widget);
  const SutPlot *plot = sut_board_get_plot (self);
  SutRegion region;

  if (plot != NULL)
    sut_task_start (&self->copying, &type, self,
                    sut_board_get_marked (self, &region) ? sut_matrix_new_region (plot->matrix, &region)
                                                         : sut_tensor_ref (plot->matrix));
}

void
sut_board_install_exports (GtkWidgetClass *widget_class)
{
  gtk_widget_class_install_action (widget_class, "heatmap.export", "s", export_action);
  gtk_widget_class_install_action (widget_class, "heatmap.copy", NULL, copy_action);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_c, GDK_CONTROL_MASK, "heatmap.copy", NULL);
}
