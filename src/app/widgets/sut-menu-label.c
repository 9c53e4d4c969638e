#include "app/widgets/sut-menu-label.h"

void
sut_menu_button_set_label (GtkMenuButton *button, const char *label)
{
  gtk_menu_button_set_label (button, label);
  gtk_accessible_update_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
}
