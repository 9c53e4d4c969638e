#include "config.h"

#include "app/vocabulary/sut-tensor-menu.h"

#include "app/widgets/sut-widget-utils.h"
#include "core/io/sut-text.h"
#include "core/model/sut-vocab-axes.h"

#include <glib/gi18n.h>

/* A vocabulary as long as the model is wide fits nearly every tensor. */
#define MAX_OTHERS 40

struct _SutTensorMenu
{
  AdwBin parent_instance;

  GtkMenuButton *button;
  GtkBox *found, *others;
  GtkWidget *no_others;

  SutComparison *pending; /* to be listed once the menu has closed */
};

G_DEFINE_FINAL_TYPE (SutTensorMenu, sut_tensor_menu, ADW_TYPE_BIN)

static char *
dup_axis_name (const SutVocabAxis *axis)
{
  return g_strdup_printf ("%s:%d", axis->entry->path->key, axis->axis);
}

static void
toggled_cb (SutTensorMenu *self, GtkCheckButton *button)
{
  const char *option = g_object_get_data (G_OBJECT (button), "option");

  g_signal_emit_by_name (self, "toggled", option, g_object_get_data (G_OBJECT (button), "value"),
                         gtk_check_button_get_active (button) == g_str_equal (option, "tensor"));
}

static char *
describe (SutComparison *comparison, const SutVocabAxis *axis)
{
  SutTensor *tensor = axis->entry->tensor;
  const GPtrArray *tie = sut_checkpoint_get_tie (comparison->model->checkpoint, tensor);
  g_autofree char *shape = sut_tensor_dup_shape_text (tensor);

  if (tie == NULL)
    return g_strdup_printf (_ ("%s, along axis %d"), shape, axis->axis);
  return g_strdup_printf (
      ngettext ("%s, along axis %d, with %u tied key", "%s, along axis %d, with %u tied keys", tie->len - 1),
      shape, axis->axis, tie->len - 1);
}

static void
add_check (SutTensorMenu *self, SutComparison *comparison, const SutVocabAxis *axis, gboolean was_found)
{
  const char *option = was_found ? "skip-tensor" : "tensor";
  char *value = was_found ? g_strdup (axis->entry->path->key) : dup_axis_name (axis);
  g_autofree char *name = sut_text_printable (axis->entry->path->key);
  g_autofree char *shape = describe (comparison, axis);
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  GtkWidget *detail = g_object_new (GTK_TYPE_LABEL, "label", shape, "xalign", 0.0, NULL);
  GtkWidget *button = gtk_check_button_new ();

  gtk_widget_set_css_classes (detail, (const char *[]){ "caption", "dim-label", "numeric", NULL });
  gtk_widget_set_margin_start (box, 6);
  gtk_box_append (GTK_BOX (box), g_object_new (GTK_TYPE_LABEL, "label", name, "xalign", 0.0, "ellipsize",
                                               PANGO_ELLIPSIZE_MIDDLE, "max-width-chars", 50, NULL));
  gtk_box_append (GTK_BOX (box), detail);
  gtk_check_button_set_child (GTK_CHECK_BUTTON (button), box);
  gtk_check_button_set_active (GTK_CHECK_BUTTON (button),
                               g_strv_contains (sut_step_get_all (comparison->draft, option), value)
                                   != was_found);
  gtk_accessible_update_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
  g_object_set_data (G_OBJECT (button), "option", (gpointer) option);
  g_object_set_data_full (G_OBJECT (button), "value", value, g_free);
  g_signal_connect_swapped (button, "toggled", G_CALLBACK (toggled_cb), self);
  gtk_box_append (was_found ? self->found : self->others, button);
}

/* @listed: the tensors that have a place already. */
static void
list_others (SutTensorMenu *self, SutComparison *comparison, GHashTable *listed)
{
  const GPtrArray *entries = comparison->model->checkpoint->entries;
  gint64 n_rows = comparison->old->vocabulary->n_rows;
  guint count = 0;

  for (guint i = 0; i < entries->len && count < MAX_OTHERS; i++)
    {
      SutEntry *entry = entries->pdata[i];

      if (entry->tensor == NULL || !g_hash_table_add (listed, entry->tensor))
        continue;
      for (int axis = 0; axis < entry->tensor->rank; axis++)
        if (n_rows > 0 ? entry->tensor->shape[axis] == n_rows
                       : entry->tensor->shape[axis] >= comparison->old->n_rows)
          {
            add_check (self, comparison, &(SutVocabAxis){ entry, axis }, FALSE);
            count++;
          }
    }
  gtk_widget_set_visible (self->no_others, count == 0);
}

static void
list_tensors (SutTensorMenu *self)
{
  SutComparison *comparison = self->pending;
  g_autoptr (GHashTable) listed = NULL;

  if (comparison == NULL || gtk_widget_get_mapped (GTK_WIDGET (self->found)))
    return;
  listed = g_hash_table_new (NULL, NULL);
  sut_box_clear (self->found);
  sut_box_clear (self->others);
  for (guint i = 0; comparison->axes != NULL && i < comparison->axes->len; i++)
    {
      const SutVocabAxis *axis = &g_array_index (comparison->axes, SutVocabAxis, i);
      g_autofree char *name = dup_axis_name (axis);

      if (g_strv_contains (sut_step_get_all (comparison->draft, "tensor"), name))
        continue;
      add_check (self, comparison, axis, TRUE);
      g_hash_table_add (listed, axis->entry->tensor);
    }
  list_others (self, comparison, listed);
  g_clear_pointer (&self->pending, sut_comparison_unref);
}

void
sut_tensor_menu_set_comparison (SutTensorMenu *self, SutComparison *comparison)
{
  g_autofree char *label = NULL;
  guint count = 0;

  for (guint i = 0; comparison->axes != NULL && i < comparison->axes->len; i++)
    count += !g_strv_contains (sut_step_get_all (comparison->draft, "skip-tensor"),
                               g_array_index (comparison->axes, SutVocabAxis, i).entry->path->key);
  label = g_strdup_printf (ngettext ("%u Tensor", "%u Tensors", count), count);
  sut_menu_button_set_label (self->button, label);
  g_clear_pointer (&self->pending, sut_comparison_unref);
  self->pending = sut_comparison_ref (comparison);
  list_tensors (self);
}

static void
sut_tensor_menu_dispose (GObject *object)
{
  g_clear_pointer (&SUT_TENSOR_MENU (object)->pending, sut_comparison_unref);
  G_OBJECT_CLASS (sut_tensor_menu_parent_class)->dispose (object);
}

static void
sut_tensor_menu_class_init (SutTensorMenuClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_tensor_menu_dispose;

  g_signal_new ("toggled", SUT_TYPE_TENSOR_MENU, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 3,
                G_TYPE_STRING, G_TYPE_STRING, G_TYPE_BOOLEAN);

  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-tensor-menu.ui");
  gtk_widget_class_bind_template_child (widget_class, SutTensorMenu, button);
  gtk_widget_class_bind_template_child (widget_class, SutTensorMenu, found);
  gtk_widget_class_bind_template_child (widget_class, SutTensorMenu, others);
  gtk_widget_class_bind_template_child (widget_class, SutTensorMenu, no_others);
  gtk_widget_class_bind_template_callback (widget_class, list_tensors);
}

static void
sut_tensor_menu_init (SutTensorMenu *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
