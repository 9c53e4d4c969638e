#include <gtk/gtk.h>

#include "app/widgets/sut-mnemonics.h"

/* Returns: (nullable) */
static GtkLabel *
find_label (GtkWidget *button)
{
  for (GtkWidget *child = gtk_widget_get_first_child (button); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (GTK_IS_LABEL (child))
      return GTK_LABEL (child);
  return NULL;
}

static void
rename_button (GtkWidget *button)
{
  GtkLabel *label = find_label (button);

  if (label == NULL || !gtk_label_get_use_underline (label))
    return;
  gtk_accessible_reset_relation (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_RELATION_LABELLED_BY);
  gtk_accessible_update_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  gtk_label_get_text (label), -1);
}

/* GTK sets the name after it has announced a new label. */
static gboolean
rename_cb (gpointer button)
{
  rename_button (button);
  return G_SOURCE_REMOVE;
}

static void
relabelled_cb (GtkWidget *button)
{
  g_idle_add_full (G_PRIORITY_HIGH, rename_cb, g_object_ref (button), g_object_unref);
}

static gboolean
realize_hook (GSignalInvocationHint *hint, guint n_values, const GValue *values, gpointer data)
{
  GtkWidget *widget = g_value_get_object (values);

  if (GTK_IS_BUTTON (widget) || GTK_IS_CHECK_BUTTON (widget))
    {
      rename_button (widget);
      g_signal_handlers_disconnect_by_func (widget, relabelled_cb, NULL);
      g_signal_connect (widget, "notify::label", G_CALLBACK (relabelled_cb), NULL);
    }
  return TRUE;
}

void
sut_mnemonics_keep_out_of_names (void)
{
  g_autoptr (GTypeClass) widget_class = g_type_class_ref (GTK_TYPE_WIDGET);

  g_signal_add_emission_hook (g_signal_lookup ("realize", G_TYPE_FROM_CLASS (widget_class)), 0, realize_hook,
                              NULL, NULL);
}
