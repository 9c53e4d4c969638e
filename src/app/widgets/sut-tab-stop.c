#include "app/widgets/sut-tab-stop.h"

struct _SutTabStop
{
  AdwBin parent_instance;
};

G_DEFINE_FINAL_TYPE (SutTabStop, sut_tab_stop, ADW_TYPE_BIN)

/* Returns: (nullable) */
static GtkWidget *
find_list (GtkWidget *widget)
{
  GtkWidget *list = GTK_IS_LIST_VIEW (widget) ? widget : NULL;

  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL && list == NULL;
       child = gtk_widget_get_next_sibling (child))
    list = find_list (child);
  return list;
}

/* Returns: (nullable): a selected row, or else the first that shows in full. */
static GtkWidget *
choose_row (GtkWidget *list)
{
  GtkWidget *first = NULL;
  graphene_rect_t bounds;

  for (GtkWidget *row = gtk_widget_get_first_child (list); row != NULL;
       row = gtk_widget_get_next_sibling (row))
    {
      if (gtk_widget_get_state_flags (row) & GTK_STATE_FLAG_SELECTED)
        return row;
      if (first == NULL && gtk_widget_get_mapped (row) && gtk_widget_compute_bounds (row, list, &bounds)
          && bounds.origin.y >= 0)
        first = row;
    }
  return first;
}

static gboolean
sut_tab_stop_focus (GtkWidget *widget, GtkDirectionType direction)
{
  GtkWidget *list = find_list (widget);
  GtkWidget *row;

  if (gtk_widget_get_focus_child (widget) != NULL)
    return direction != GTK_DIR_TAB_FORWARD && direction != GTK_DIR_TAB_BACKWARD
           && GTK_WIDGET_CLASS (sut_tab_stop_parent_class)->focus (widget, direction);
  row = list != NULL ? choose_row (list) : NULL;
  return row != NULL && gtk_widget_grab_focus (row);
}

static void
sut_tab_stop_class_init (SutTabStopClass *klass)
{
  GTK_WIDGET_CLASS (klass)->focus = sut_tab_stop_focus;
}

static void
sut_tab_stop_init (SutTabStop *self)
{
}
