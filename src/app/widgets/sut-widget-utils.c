#include "app/widgets/sut-widget-utils.h"

void
sut_label_take (GtkLabel *label, char *text)
{
  gtk_label_set_text (label, text != NULL ? text : "");
  g_free (text);
}

void
sut_widget_set_class (gpointer widget, const char *name, gboolean present)
{
  if (present)
    gtk_widget_add_css_class (widget, name);
  else
    gtk_widget_remove_css_class (widget, name);
}

void
sut_box_clear (GtkBox *box)
{
  GtkWidget *child;

  while ((child = gtk_widget_get_first_child (GTK_WIDGET (box))) != NULL)
    gtk_box_remove (box, child);
}

void
sut_list_box_clear (GtkListBox *list)
{
  GtkListBoxRow *row;

  while ((row = gtk_list_box_get_row_at_index (list, 0)) != NULL)
    gtk_list_box_remove (list, GTK_WIDGET (row));
}

void
sut_menu_button_set_label (GtkMenuButton *button, const char *label)
{
  gtk_menu_button_set_label (button, label);
  gtk_accessible_update_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
}

void
sut_widget_add_shortcut (gpointer widget, guint keyval, const char *action)
{
  GtkShortcutController *controller = GTK_SHORTCUT_CONTROLLER (gtk_shortcut_controller_new ());

  gtk_shortcut_controller_set_scope (controller, GTK_SHORTCUT_SCOPE_GLOBAL);
  gtk_shortcut_controller_add_shortcut (
      controller,
      gtk_shortcut_new (gtk_keyval_trigger_new (keyval, GDK_CONTROL_MASK), gtk_named_action_new (action)));
  gtk_widget_add_controller (widget, GTK_EVENT_CONTROLLER (controller));
}

void
sut_drag_take_chip (GdkDrag *drag, char *text)
{
  GtkWidget *label = gtk_label_new (NULL);

  sut_label_take (GTK_LABEL (label), text);
  gtk_widget_add_css_class (label, "key-chip");
  gtk_drag_icon_set_child (GTK_DRAG_ICON (gtk_drag_icon_get_for_drag (drag)), label);
  /* Below the pointer, so that it hides nothing of the row under it. */
  gdk_drag_set_hotspot (drag, -14, -20);
}
