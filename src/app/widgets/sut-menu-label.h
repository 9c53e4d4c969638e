#pragma once

#include <gtk/gtk.h>

/* Sets the label and the accessible name, which GTK 4.8 does not take from it. */
void sut_menu_button_set_label (GtkMenuButton *button, const char *label);
