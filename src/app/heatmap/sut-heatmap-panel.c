#include "config.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/heatmap/sut-heatmap-panel.h"
#include "app/sut-task.h"
#include "app/widgets/sut-widget-utils.h"
#include "app/widgets/sut-wording.h"
#include "core/io/sut-text.h"
#include "core/tensor/sut-convert.h"

struct _SutHeatmapPanel
{
  GtkWidget parent_instance;

  GtkLabel *title;
  GtkLabel *readout;
  GtkStack *stack;
  SutHeatmapArea *area;
  GtkLabel *heading;
  GtkLabel *text;

  SutTensor *tensor; /* gives the indices */
  SutTensor *matrix;
  SutPictures *pictures;
  SutViewport *viewport; /* outlives the tensor, for the next one of its extent */
  SutPlane plane;
  SutTileCache cache;
  SutTask *probe;
};

G_DEFINE_FINAL_TYPE (SutHeatmapPanel, sut_heatmap_panel, GTK_TYPE_WIDGET)

static guint changed_signal;

/* Reads one element, exactly as stored: a picture holds it only as a double. */
typedef struct
{
  SutTensor *matrix;
  SutSpot spot;
  char *index; /* nullable: goes before the value */
  char *token; /* nullable: goes after it */
} Probe;

static gpointer
probe_run (gpointer input, SutJob *job, GError **error)
{
  Probe *probe = input;
  SutBox box = { .rank = 2, .start = { probe->spot.row, probe->spot.column }, .size = { 1, 1 } };
  double element[2];
  g_autofree char *value = NULL;

  if (!sut_tensor_read (probe->matrix, &box, element, error))
    return NULL;
  value = sut_convert_to_text (probe->matrix->dtype, element);
  if (probe->token != NULL)
    return g_strdup_printf ("%s = %s · %s", probe->index, value, probe->token);
  return probe->index != NULL ? g_strdup_printf ("%s = %s", probe->index, value) : g_steal_pointer (&value);
}

static void
probe_free (gpointer input)
{
  Probe *probe = input;

  sut_tensor_unref (probe->matrix);
  g_free (probe->index);
  g_free (probe->token);
  g_free (probe);
}

static void
show_error (SutHeatmapPanel *self, const GError *error)
{
  g_autofree char *text = sut_text_printable (error->message);

  sut_heatmap_panel_show_message (self, _ ("Could Not Read the Tensor"), text);
}

static void
probe_done (gpointer owner, gpointer result, const GError *error)
{
  SutHeatmapPanel *self = owner;
  g_autofree char *text = result;

  if (error != NULL)
    show_error (self, error);
  else
    gtk_label_set_text (self->pictures != NULL ? self->readout : self->heading, text);
}

static char *
dup_index_text (SutHeatmapPanel *self, gint64 row, gint64 column)
{
  gint64 index[SUT_MAX_RANK];

  sut_plane_get_index (&self->plane, row, column, index);
  return sut_shape_to_text (self->plane.rank, index);
}

static char *
dup_token (SutHeatmapPanel *self, SutSpot spot)
{
  const SutTokenAxis *tokens = &sut_heatmap_area_get_plot (self->area)->tokens;
  gint64 index[SUT_MAX_RANK] = { 0 };

  sut_plane_get_index (&self->plane, spot.row, spot.column, index);
  return sut_token_axis_dup (tokens, index[tokens->axis]);
}

static void
start_probe (SutHeatmapPanel *self, SutSpot spot)
{
  static const SutTaskType type = { probe_run, probe_done, probe_free, g_free };
  Probe *probe = g_new0 (Probe, 1);

  probe->matrix = sut_tensor_ref (self->matrix);
  probe->spot = spot;
  probe->token = dup_token (self, spot);
  if (self->pictures != NULL)
    probe->index = dup_index_text (self, spot.row, spot.column);
  sut_task_start (&self->probe, &type, self, probe);
}

static char *
describe_cell (SutHeatmapPanel *self, const SutCell *cell, const SutRegion *covered)
{
  g_autofree char *first = dup_index_text (self, covered->row, covered->column);
  g_autofree char *last =
      dup_index_text (self, covered->row + covered->rows - 1, covered->column + covered->columns - 1);

  if (cell->flags & SUT_CELL_NAN)
    return g_strdup_printf (_ ("%s to %s: holds NaN"), first, last);
  if (cell->flags != 0)
    return g_strdup_printf (_ ("%s to %s: holds an infinity"), first, last);
  /* Translators: the first and last index of some elements, then their least and greatest value. */
  return g_strdup_printf (_ ("%s to %s: %.4g … %.4g"), first, last, cell->min, cell->max);
}

static char *
describe_extent (SutHeatmapPanel *self)
{
  g_autofree char *shape = sut_word_shape (self->tensor);
  g_autofree char *folded = sut_word_shape (self->matrix);

  if (self->tensor->rank <= 2 && !gtk_widget_get_visible (GTK_WIDGET (self->title)))
    return g_strdup (_ ("Scroll to zoom, Shift+drag to select"));
  /* Translators: a tensor's shape, and the shape of the matrix that it is drawn as. */
  return self->tensor->rank > 2 ? g_strdup_printf (_ ("%s, shown as %s"), shape, folded)
                                : g_steal_pointer (&shape);
}

static void
update_readout (SutHeatmapPanel *self)
{
  const SutSpot *pointer = sut_viewport_get_mark (self->viewport, SUT_MARK_POINTER);
  const SutSpot *cursor = sut_viewport_get_mark (self->viewport, SUT_MARK_CURSOR);
  SutRegion covered;
  const SutCell *cell = pointer != NULL ? sut_pictures_get_cell (self->pictures, *pointer, &covered) : NULL;

  sut_task_clear (&self->probe);
  gtk_widget_set_opacity (GTK_WIDGET (self->readout), pointer != NULL || cursor != NULL ? 1 : 0.55);
  if (cell != NULL && covered.rows * covered.columns > 1)
    sut_label_take (self->readout, describe_cell (self, cell, &covered));
  else if (pointer != NULL)
    start_probe (self, *pointer);
  else if (cursor != NULL)
    start_probe (self, *cursor);
  else
    sut_label_take (self->readout, describe_extent (self));
}

static void
update_description (SutHeatmapPanel *self)
{
  const SutHeatmap *front = sut_pictures_get_front (self->pictures);
  g_autofree char *first = NULL;
  g_autofree char *last = NULL;
  g_autofree char *text = NULL;

  if (front == NULL)
    return;
  first = dup_index_text (self, front->region.row, front->region.column);
  last = dup_index_text (self, front->region.row + front->region.rows - 1,
                         front->region.column + front->region.columns - 1);
  text = g_strdup_printf (front->sampled ? _ ("A sample of %s to %s, with values from %.6g to %.6g.")
                                         : _ ("Shows %s to %s, with values from %.6g to %.6g."),
                          first, last, front->min, front->max);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->area), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text, -1);
}

static void
pictures_changed_cb (SutHeatmapPanel *self)
{
  if (sut_pictures_get_error (self->pictures) != NULL)
    {
      show_error (self, sut_pictures_get_error (self->pictures));
      return;
    }
  update_description (self);
  update_readout (self);
  g_signal_emit (self, changed_signal, 0, TRUE);
}

static void
viewport_moved_cb (SutHeatmapPanel *self)
{
  update_description (self);
  g_signal_emit (self, changed_signal, 0, FALSE);
}

static void
viewport_pointed_cb (SutHeatmapPanel *self)
{
  update_readout (self);
  g_signal_emit (self, changed_signal, 0, FALSE);
}

static void
clear_tensor (SutHeatmapPanel *self)
{
  sut_task_clear (&self->probe);
  if (self->pictures != NULL)
    {
      g_signal_handlers_disconnect_by_data (self->viewport, self);
      g_signal_handlers_disconnect_by_data (self->pictures, self);
      sut_heatmap_area_show (self->area, NULL, NULL, NULL, NULL);
    }
  g_clear_object (&self->pictures);
  g_clear_pointer (&self->matrix, sut_tensor_unref);
  g_clear_pointer (&self->tensor, sut_tensor_unref);
}

static void
sut_heatmap_panel_dispose (GObject *object)
{
  SutHeatmapPanel *self = SUT_HEATMAP_PANEL (object);

  clear_tensor (self);
  sut_tile_cache_clear (&self->cache);
  g_clear_object (&self->viewport);
  gtk_widget_dispose_template (GTK_WIDGET (self), SUT_TYPE_HEATMAP_PANEL);

  G_OBJECT_CLASS (sut_heatmap_panel_parent_class)->dispose (object);
}

static void
sut_heatmap_panel_class_init (SutHeatmapPanelClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_heatmap_panel_dispose;

  changed_signal = g_signal_new ("changed", SUT_TYPE_HEATMAP_PANEL, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 1, G_TYPE_BOOLEAN);

  g_type_ensure (SUT_TYPE_HEATMAP_AREA);
  gtk_widget_class_set_layout_manager_type (widget_class, GTK_TYPE_BIN_LAYOUT);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-heatmap-panel.ui");
  gtk_widget_class_bind_template_child_full (widget_class, "content", FALSE, 0);
  gtk_widget_class_bind_template_child (widget_class, SutHeatmapPanel, title);
  gtk_widget_class_bind_template_child (widget_class, SutHeatmapPanel, readout);
  gtk_widget_class_bind_template_child (widget_class, SutHeatmapPanel, stack);
  gtk_widget_class_bind_template_child (widget_class, SutHeatmapPanel, area);
  gtk_widget_class_bind_template_child (widget_class, SutHeatmapPanel, heading);
  gtk_widget_class_bind_template_child (widget_class, SutHeatmapPanel, text);
}

static void
sut_heatmap_panel_init (SutHeatmapPanel *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

void
sut_heatmap_panel_set_title (SutHeatmapPanel *self, const char *title, const char *label)
{
  gtk_label_set_text (self->title, title != NULL ? title : "");
  gtk_widget_set_visible (GTK_WIDGET (self->title), title != NULL);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->area), GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
}

void
sut_heatmap_panel_show_message (SutHeatmapPanel *self, const char *heading, const char *text)
{
  clear_tensor (self);
  gtk_label_set_text (self->readout, "");
  gtk_label_set_text (self->heading, heading != NULL ? heading : "");
  gtk_label_set_text (self->text, text != NULL ? text : "");
  gtk_stack_set_visible_child_name (self->stack, "message");
  g_signal_emit (self, changed_signal, 0, TRUE);
}

static void
choose_viewport (SutHeatmapPanel *self, SutHeatmapPanel *leader)
{
  gint64 rows = self->matrix->shape[0];
  gint64 columns = self->matrix->shape[1];

  if (leader != NULL && leader->pictures != NULL && sut_viewport_has_extent (leader->viewport, rows, columns))
    g_set_object (&self->viewport, leader->viewport);
  else if (self->viewport == NULL || !sut_viewport_has_extent (self->viewport, rows, columns))
    {
      g_clear_object (&self->viewport);
      self->viewport = sut_viewport_new (rows, columns);
    }
}

static void
show_heatmap (SutHeatmapPanel *self, SutHeatmapPanel *leader)
{
  choose_viewport (self, leader);
  self->pictures = sut_pictures_new (self->matrix, &self->cache);
  sut_heatmap_area_show (self->area, self->matrix, &self->plane, self->pictures, self->viewport);
  g_signal_connect_swapped (self->pictures, "changed", G_CALLBACK (pictures_changed_cb), self);
  g_signal_connect_swapped (self->viewport, "moved", G_CALLBACK (viewport_moved_cb), self);
  g_signal_connect_swapped (self->viewport, "pointed", G_CALLBACK (viewport_pointed_cb), self);

  gtk_accessible_update_property (GTK_ACCESSIBLE (self->area), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, "", -1);
  gtk_stack_set_visible_child_name (self->stack, "heatmap");
  update_readout (self);
  g_signal_emit (self, changed_signal, 0, TRUE);
}

void
sut_heatmap_panel_show (SutHeatmapPanel *self, SutTensor *tensor, const SutPlane *plane,
                        SutHeatmapPanel *leader)
{
  if (sut_tensor_is_opaque (tensor))
    {
      g_autofree char *type = sut_text_printable (sut_tensor_get_type_name (tensor));
      g_autofree char *text =
          g_strdup_printf (_ ("Suture cannot read elements of the type “%s” as numbers."), type);

      sut_heatmap_panel_show_message (self, _ ("No Numbers to Show"), text);
      return;
    }
  if (tensor->count == 0)
    {
      sut_heatmap_panel_show_message (self, _ ("Empty Tensor"), _ ("One of its axes has length 0."));
      return;
    }

  if (tensor->count == 1)
    sut_heatmap_panel_show_message (self, NULL, _ ("A single value"));
  else
    clear_tensor (self);
  self->tensor = sut_tensor_ref (tensor);
  self->matrix = sut_plane_new_matrix (plane, tensor);
  self->plane = *plane;
  if (tensor->count == 1)
    start_probe (self, (SutSpot){ 0, 0 });
  else
    show_heatmap (self, leader);
}

SutPictures *
sut_heatmap_panel_get_pictures (SutHeatmapPanel *self)
{
  return self->pictures;
}

SutHeatmapArea *
sut_heatmap_panel_get_area (SutHeatmapPanel *self)
{
  return self->area;
}

gboolean
sut_heatmap_panel_moves_with (SutHeatmapPanel *self, SutHeatmapPanel *other)
{
  return self->pictures != NULL && other->pictures != NULL && self->viewport == other->viewport;
}

SutTensor *
sut_heatmap_panel_get_tensor (SutHeatmapPanel *self)
{
  return self->tensor;
}

void
sut_heatmap_panel_forget (SutHeatmapPanel *self)
{
  sut_tile_cache_clear (&self->cache);
}
