/* Small things that GTK 4.8 has no call for. */
#pragma once

#include <gtk/gtk.h>

/* Sets @label to @text (nullable), and frees that. */
void sut_label_take (GtkLabel *label, char *text);
/* Adds the style class @name to @widget, or removes it. */
void sut_widget_set_class (gpointer widget, const char *name, gboolean present);
/* Both remove every child. */
void sut_box_clear (GtkBox *box);
void sut_list_box_clear (GtkListBox *list);
/* Sets the label and the accessible name, which GTK 4.8 does not take from it. */
void sut_menu_button_set_label (GtkMenuButton *button, const char *label);
/* Ctrl and @keyval activate @action of @widget while that is shown, wherever in the window the focus is,
 * unless the focused widget has a use for them. */
void sut_widget_add_shortcut (gpointer widget, guint keyval, const char *action);
/* Makes @text follow the pointer during @drag, and frees it. */
void sut_drag_take_chip (GdkDrag *drag, char *text);
