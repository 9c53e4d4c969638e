#include "config.h"

#include <glib/gi18n.h>
#include <string.h>

#include "app/heatmap/sut-axes-bar.h"
#include "app/widgets/sut-widget-utils.h"

/* Anything wider is more likely a stack of matrices than of kernels. */
#define LARGEST_KERNEL 32

typedef enum
{
  LAYOUT_FOLDED,
  LAYOUT_TWO_AXES,
  LAYOUT_KERNELS,
} Layout;

struct _SutAxesBar
{
  AdwBin parent_instance;

  GtkDropDown *layout, *rows, *columns;
  GtkStringList *layout_names, *axis_names;
  GtkWidget *pickers;
  GtkBox *sliders;
  GtkAdjustment *positions[SUT_MAX_RANK]; /* the sliders own them; NULL for an axis without one */

  SutTensor *tensor;
  SutPlane plane;
  gboolean is_syncing;
};

G_DEFINE_FINAL_TYPE (SutAxesBar, sut_axes_bar, ADW_TYPE_BIN)

static guint changed_signal;

static Layout
choose_layout (SutTensor *tensor)
{
  SutPlane plane;

  return sut_plane_init_kernels (&plane, tensor) && MIN (plane.tile_rows, plane.tile_columns) > 1
                 && MAX (plane.tile_rows, plane.tile_columns) <= LARGEST_KERNEL
             ? LAYOUT_KERNELS
             : LAYOUT_FOLDED;
}

static SutPlane
make_plane (SutTensor *tensor, Layout layout)
{
  SutPlane plane;

  if (layout == LAYOUT_KERNELS && sut_plane_init_kernels (&plane, tensor))
    sut_plane_wrap_kernels (&plane);
  else
    sut_plane_init_folded (&plane, tensor);
  return plane;
}

static void
slid_cb (SutAxesBar *self)
{
  for (int axis = 0; axis < self->plane.rank; axis++)
    if (self->positions[axis] != NULL)
      self->plane.index[axis] = (gint64) (gtk_adjustment_get_value (self->positions[axis]) + 0.5);
  g_signal_emit (self, changed_signal, 0);
}

static void
add_slider (SutAxesBar *self, int axis)
{
  g_autofree char *name = g_strdup_printf (_ ("Axis %d"), axis);
  GtkAdjustment *position = gtk_adjustment_new (0, 0, self->plane.shape[axis] - 1, 1, 10, 0);
  GtkWidget *scale =
      g_object_new (GTK_TYPE_SCALE, "adjustment", position, "round-digits", 0, "hexpand", TRUE, NULL);
  GtkWidget *number = g_object_new (GTK_TYPE_SPIN_BUTTON, "adjustment", position, "width-chars", 5, "valign",
                                    GTK_ALIGN_CENTER, NULL);
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);

  gtk_accessible_update_property (GTK_ACCESSIBLE (scale), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
  gtk_accessible_update_property (GTK_ACCESSIBLE (number), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
  gtk_box_append (GTK_BOX (box), gtk_label_new (name));
  gtk_box_append (GTK_BOX (box), scale);
  gtk_box_append (GTK_BOX (box), number);
  gtk_box_append (self->sliders, box);
  g_signal_connect_swapped (position, "value-changed", G_CALLBACK (slid_cb), self);
  self->positions[axis] = position;
}

static void
update_plane (SutAxesBar *self)
{
  Layout layout = gtk_drop_down_get_selected (self->layout);

  if (layout == LAYOUT_TWO_AXES)
    sut_plane_init_axes (&self->plane, self->tensor, (int) gtk_drop_down_get_selected (self->rows),
                         (int) gtk_drop_down_get_selected (self->columns));
  else
    self->plane = make_plane (self->tensor, layout);
  gtk_widget_set_visible (self->pickers, layout == LAYOUT_TWO_AXES);
  sut_box_clear (self->sliders);
  memset (self->positions, 0, sizeof self->positions);
  for (int i = self->plane.n_row_axes + self->plane.n_column_axes; i < self->plane.rank; i++)
    if (self->plane.shape[self->plane.axes[i]] > 1)
      add_slider (self, self->plane.axes[i]);
}

static void
chosen_cb (SutAxesBar *self, GParamSpec *spec, GtkDropDown *chooser)
{
  if (self->is_syncing || self->tensor == NULL)
    return;
  /* Taking the other one's axis swaps the two. */
  if (gtk_drop_down_get_selected (self->rows) == gtk_drop_down_get_selected (self->columns))
    {
      gtk_drop_down_set_selected (chooser == self->rows ? self->columns : self->rows,
                                  self->plane.axes[chooser != self->rows]);
      return;
    }
  update_plane (self);
  g_signal_emit (self, changed_signal, 0);
}

static void
sut_axes_bar_dispose (GObject *object)
{
  g_clear_pointer (&SUT_AXES_BAR (object)->tensor, sut_tensor_unref);
  G_OBJECT_CLASS (sut_axes_bar_parent_class)->dispose (object);
}

static void
sut_axes_bar_class_init (SutAxesBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_axes_bar_dispose;
  changed_signal =
      g_signal_new ("changed", SUT_TYPE_AXES_BAR, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-axes-bar.ui");
  gtk_widget_class_bind_template_child (widget_class, SutAxesBar, layout);
  gtk_widget_class_bind_template_child (widget_class, SutAxesBar, rows);
  gtk_widget_class_bind_template_child (widget_class, SutAxesBar, columns);
  gtk_widget_class_bind_template_child (widget_class, SutAxesBar, layout_names);
  gtk_widget_class_bind_template_child (widget_class, SutAxesBar, axis_names);
  gtk_widget_class_bind_template_child (widget_class, SutAxesBar, pickers);
  gtk_widget_class_bind_template_child (widget_class, SutAxesBar, sliders);
  gtk_widget_class_bind_template_callback (widget_class, chosen_cb);
}

static void
sut_axes_bar_init (SutAxesBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

static void
fill_choices (SutAxesBar *self)
{
  const char *const layouts[] = { _ ("All Axes, Folded"), _ ("Two Axes"),
                                  self->tensor->rank == 4 ? _ ("Kernels") : NULL, NULL };

  self->is_syncing = TRUE;
  gtk_string_list_splice (self->layout_names, 0, g_list_model_get_n_items (G_LIST_MODEL (self->layout_names)),
                          layouts);
  gtk_string_list_splice (self->axis_names, 0, g_list_model_get_n_items (G_LIST_MODEL (self->axis_names)),
                          NULL);
  for (int axis = 0; axis < self->tensor->rank; axis++)
    gtk_string_list_take (self->axis_names, g_strdup_printf ("%d", axis));
  gtk_drop_down_set_selected (self->layout, choose_layout (self->tensor));
  gtk_drop_down_set_selected (self->rows, self->tensor->rank - 2);
  gtk_drop_down_set_selected (self->columns, self->tensor->rank - 1);
  self->is_syncing = FALSE;
  update_plane (self);
}

static gboolean
fits (SutAxesBar *self, SutTensor *tensor)
{
  return self->tensor != NULL && sut_tensor_same_shape (self->tensor, tensor);
}

void
sut_axes_bar_set_tensor (SutAxesBar *self, SutTensor *tensor)
{
  gboolean applies =
      tensor != NULL && tensor->rank > 2 && tensor->count > 1 && !sut_tensor_is_opaque (tensor);
  gboolean stays = applies && fits (self, tensor);

  g_clear_pointer (&self->tensor, sut_tensor_unref);
  self->tensor = applies ? sut_tensor_ref (tensor) : NULL;
  if (applies && !stays)
    fill_choices (self);
  gtk_widget_set_visible (GTK_WIDGET (self), applies);
}

SutPlane
sut_axes_bar_get_plane (SutAxesBar *self, SutTensor *tensor)
{
  return fits (self, tensor)
             ? self->plane
             : make_plane (tensor, tensor->count > 1 ? choose_layout (tensor) : LAYOUT_FOLDED);
}

void
sut_axes_bar_slide_to (SutAxesBar *self, const gint64 *index)
{
  for (int axis = 0; self->tensor != NULL && axis < self->plane.rank; axis++)
    if (self->positions[axis] != NULL)
      gtk_adjustment_set_value (self->positions[axis], index[axis]);
}
