/* Making do with a small window, and with labels that are longer in other languages. */
#pragma once

#include <adwaita.h>

/* Lets the labels of the buttons at or below @widget end in an ellipsis, rather than widen the window. */
void sut_let_buttons_shrink (gpointer widget);
/* Lifts the toasts above whatever on screen has the style class "clear-of-toasts", such as a row of buttons.
 */
void sut_lift_toasts (AdwToastOverlay *overlay);
/* Whether a tooltip of @widget might cover a toast. */
gboolean sut_is_near_toast (GtkWidget *widget);
