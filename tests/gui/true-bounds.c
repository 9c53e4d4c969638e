/* Preloaded into the window by the tests, from GTK 4.22 on. It changes only what AT-SPI reports, to what
 * GTK 4.8 does and the driver needs: GTK 4.22 leaves every ancestor's padding out of a widget's position,
 * which is enough to miss a button, and no longer tells the type of a widget that has no name. */
#include <adwaita.h>
#include <dlfcn.h>
#include <math.h>

/* AT-SPI adds up the positions along the way to the window, so each is relative to the parent's corner. */
static gboolean
get_widget_bounds (GtkAccessible *accessible, int *x, int *y, int *width, int *height)
{
  GtkWidget *widget = GTK_WIDGET (accessible);
  GtkWidget *parent = GTK_IS_NATIVE (widget) ? widget : gtk_widget_get_parent (widget);
  graphene_rect_t own, outer;

  *x = *y = *width = *height = 0;
  if (gtk_widget_get_mapped (widget) && gtk_widget_compute_bounds (widget, parent, &own)
      && gtk_widget_compute_bounds (parent, parent, &outer))
    {
      *x = lroundf (own.origin.x - outer.origin.x);
      *y = lroundf (own.origin.y - outer.origin.y);
      *width = lroundf (own.size.width);
      *height = lroundf (own.size.height);
    }
  return TRUE;
}

/* A stack's page stands between the stack and a child, and must add nothing. */
static gboolean
get_page_bounds (GtkAccessible *page, int *x, int *y, int *width, int *height)
{
  g_autoptr (GtkWidget) child = NULL;

  g_object_get (page, "child", &child, NULL);
  get_widget_bounds (GTK_ACCESSIBLE (child), x, y, width, height);
  *width += *x;
  *height += *y;
  *x = *y = 0;
  return TRUE;
}

/* The driver takes this where there is no name. GTK 4.22 gives none for the items of its menus. */
static char *
dup_id (GtkAccessible *accessible)
{
  char *text;

  if (!g_str_equal (G_OBJECT_TYPE_NAME (accessible), "GtkModelButton"))
    return g_strdup (G_OBJECT_TYPE_NAME (accessible));
  g_object_get (accessible, "text", &text, NULL);
  return text;
}

static GtkAccessibleInterface *
get_interface (GType type)
{
  return g_type_interface_peek (g_type_class_ref (type), GTK_TYPE_ACCESSIBLE);
}

/* No widget exists yet, so every class inherits these. */
int
g_application_run (GApplication *application, int argc, char **argv)
{
  int (*run) (GApplication *, int, char **) = dlsym (RTLD_NEXT, "g_application_run");

  get_interface (GTK_TYPE_WIDGET)->get_bounds = get_widget_bounds;
  get_interface (GTK_TYPE_WIDGET)->get_accessible_id = dup_id;
  get_interface (GTK_TYPE_STACK_PAGE)->get_bounds = get_page_bounds;
  get_interface (ADW_TYPE_VIEW_STACK_PAGE)->get_bounds = get_page_bounds;
  return run (application, argc, argv);
}
