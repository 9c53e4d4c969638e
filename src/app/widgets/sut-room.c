#include "app/widgets/sut-room.h"

/* A tooltip reaches about this far above or below its widget. */
#define TOOLTIP_REACH 64

static void
shrink (GtkWidget *widget, gboolean in_button)
{
  if (in_button && GTK_IS_LABEL (widget)
      && gtk_label_get_ellipsize (GTK_LABEL (widget)) == PANGO_ELLIPSIZE_NONE)
    gtk_label_set_ellipsize (GTK_LABEL (widget), PANGO_ELLIPSIZE_END);
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (!GTK_IS_POPOVER (child))
      shrink (child, in_button || GTK_IS_BUTTON (widget));
}

void
sut_let_buttons_shrink (gpointer widget)
{
  shrink (widget, FALSE);
}

/* Returns: the y, in @overlay, of the highest widget at or below @widget that must stay clear. */
static float
find_top (GtkWidget *widget, GtkWidget *overlay)
{
  float top = (float) gtk_widget_get_height (overlay);
  graphene_rect_t bounds;

  if (!gtk_widget_get_mapped (widget) || GTK_IS_SCROLLED_WINDOW (widget))
    return top;
  if (gtk_widget_has_css_class (widget, "clear-of-toasts") && gtk_widget_get_height (widget) > 0
      && gtk_widget_compute_bounds (widget, overlay, &bounds))
    return bounds.origin.y;
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    {
      float own = find_top (child, overlay);

      top = MIN (top, own);
    }
  return top;
}

void
sut_lift_toasts (AdwToastOverlay *overlay)
{
  GtkWidget *widget = GTK_WIDGET (overlay), *content = adw_toast_overlay_get_child (overlay);
  int height = gtk_widget_get_height (widget);
  int lift = height - (int) find_top (content, widget);

  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (child != content)
      gtk_widget_set_margin_bottom (child, CLAMP (lift, 0, height / 2));
}

gboolean
sut_is_near_toast (GtkWidget *widget)
{
  GtkWidget *overlay = gtk_widget_get_ancestor (widget, ADW_TYPE_TOAST_OVERLAY);
  graphene_rect_t toast;

  for (GtkWidget *child = overlay != NULL ? gtk_widget_get_first_child (overlay) : NULL; child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (child != adw_toast_overlay_get_child (ADW_TOAST_OVERLAY (overlay))
        && gtk_widget_compute_bounds (child, widget, &toast)
        && toast.origin.y < (float) gtk_widget_get_height (widget) + TOOLTIP_REACH
        && toast.origin.y + toast.size.height > -TOOLTIP_REACH)
      return TRUE;
  return FALSE;
}
