#include "config.h"

#include <glib/gi18n.h>

#include "app/outline/sut-outline-private.h"
#include "app/widgets/sut-tab-stop.h"

G_DEFINE_FINAL_TYPE (SutOutlineView, sut_outline_view, GTK_TYPE_WIDGET)
static guint selected_signal;

static void
scroll_to_selected (SutOutlineView *self)
{
  guint position = sut_outline_model_get_position (self->model, sut_outline_model_get_selected (self->model));

  for (GtkWidget *child = gtk_widget_get_first_child (GTK_WIDGET (self->list)); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (GTK_IS_LIST_VIEW (child) && position != GTK_INVALID_LIST_POSITION)
      gtk_widget_activate_action (child, "list.scroll-to-item", "u", position);
}

static void
focus_selected (SutOutlineView *self)
{
  GtkListItem *item = sut_outline_cells_find_item (self, sut_outline_model_get_selected (self->model), NULL);

  if (item != NULL)
    gtk_widget_grab_focus (sut_outline_cells_row_of (item));
}

static gboolean
list_has_focus (SutOutlineView *self)
{
  return (gtk_widget_get_state_flags (GTK_WIDGET (self->list)) & GTK_STATE_FLAG_FOCUS_WITHIN) != 0;
}

static void
activate_cb (SutOutlineView *self, guint position)
{
  g_autoptr (SutOutlineRow) row = g_list_model_get_item (G_LIST_MODEL (self->model), position);

  sut_outline_cells_toggle (self, sut_outline_row_get_node (row));
}

static void
open_menu (SutOutlineView *self, const GdkRectangle *place)
{
  if (gtk_popover_menu_get_menu_model (GTK_POPOVER_MENU (self->menu)) == NULL)
    return;
  gtk_popover_set_pointing_to (self->menu, place);
  gtk_popover_popup (self->menu);
}

static void
secondary_pressed_cb (SutOutlineView *self, int n_presses, double x, double y, GtkGesture *click)
{
  GtkWidget *picked = gtk_widget_pick (GTK_WIDGET (self), x, y, GTK_PICK_DEFAULT);
  GtkListItem *item = sut_outline_cells_find_item (self, SUT_OUTLINE_NONE, picked);

  if (item == NULL)
    return;
  gtk_gesture_set_state (click, GTK_EVENT_SEQUENCE_CLAIMED);
  sut_outline_model_select (self->model, sut_outline_cells_node_of (item));
  focus_selected (self);
  open_menu (self, &(GdkRectangle){ (int) x, (int) y, 1, 1 });
}

static void
open_menu_at_selected (SutOutlineView *self)
{
  GtkListItem *item = sut_outline_cells_find_item (self, sut_outline_model_get_selected (self->model), NULL);
  graphene_rect_t box;

  if (item != NULL && gtk_widget_compute_bounds (gtk_list_item_get_child (item), GTK_WIDGET (self), &box))
    open_menu (self, &(GdkRectangle){ box.origin.x + box.size.width / 2, box.origin.y, 1, box.size.height });
}

static void
step_sideways (SutOutlineView *self, gboolean inwards, gboolean deep)
{
  guint index = sut_outline_model_get_selected (self->model);
  const SutOutlineNode *node = sut_outline_cells_node_at (self, index);
  gboolean expanded = sut_outline_model_is_expanded (self->model, index);

  if (inwards && expanded && !deep && sut_outline_model_count_folded (self->model, index) > 0)
    sut_outline_cells_unfold (self, index);
  else if (node->entry == NULL && (deep || (inwards != expanded && index != SUT_OUTLINE_ROOT)))
    sut_outline_cells_set_expanded (self, index, inwards, deep);
  else if (!inwards && index != SUT_OUTLINE_ROOT)
    sut_outline_view_show (self, node->parent);
}

/* The titles of the columns cannot take the focus. Each column in turn sorts up and then down, and then none.
 */
static void
sort_next (SutOutlineView *self)
{
  GListModel *columns = gtk_column_view_get_columns (self->list);
  g_autoptr (GtkColumnViewColumn) column = g_list_model_get_item (columns, self->sort_turn / 2);

  gtk_column_view_sort_by_column (self->list, column,
                                  self->sort_turn % 2 ? GTK_SORT_DESCENDING : GTK_SORT_ASCENDING);
  self->sort_turn = column != NULL ? self->sort_turn + 1 : 0;
  if (column != NULL && gtk_column_view_column_get_sorter (column) == NULL)
    sort_next (self);
  else
    focus_selected (self);
}

static gboolean
list_key_pressed_cb (SutOutlineView *self, guint keyval, guint keycode, GdkModifierType state)
{
  gboolean rtl = gtk_widget_get_direction (GTK_WIDGET (self)) == GTK_TEXT_DIR_RTL;

  if (sut_outline_model_get_outline (self->model) == NULL || (state & GDK_ALT_MASK))
    return FALSE;

  if (keyval == GDK_KEY_Left || keyval == GDK_KEY_Right)
    step_sideways (self, (keyval == GDK_KEY_Right) != rtl, (state & GDK_SHIFT_MASK) != 0);
  else if (keyval == GDK_KEY_Menu || (keyval == GDK_KEY_F10 && (state & GDK_SHIFT_MASK)))
    open_menu_at_selected (self);
  else if (keyval == GDK_KEY_t && (state & GDK_CONTROL_MASK))
    sort_next (self);
  else if (keyval == GDK_KEY_c && (state & GDK_CONTROL_MASK))
    gtk_widget_activate_action (GTK_WIDGET (self), "outline.copy-key", NULL);
  else
    return FALSE;
  return TRUE;
}

static gboolean
accepts (const SutOutlineNode *leaf, gpointer data)
{
  SutOutlineView *self = data;

  return (self->filter == NULL || self->filter (leaf, self->owner))
         && (self->query == NULL || sut_key_query_matches (self->query, leaf->key));
}

static void
update_page (SutOutlineView *self)
{
  gboolean empty = sut_outline_model_get_outline (self->model) != NULL
                   && !sut_outline_model_passes (self->model, SUT_OUTLINE_ROOT);

  gtk_stack_set_visible_child_name (self->stack, empty ? "no-results" : "list");
}

static void
search_changed_cb (SutOutlineView *self)
{
  g_clear_pointer (&self->query, sut_key_query_free);
  self->query = sut_key_query_new (gtk_editable_get_text (self->search));
  sut_outline_view_refresh (self);
  if (self->query == NULL)
    scroll_to_selected (self);
}

/* Goes to the first result, with the keyboard. */
static void
search_activate_cb (SutOutlineView *self)
{
  SutOutline *outline = sut_outline_model_get_outline (self->model);

  search_changed_cb (self);
  for (guint i = 0; outline != NULL && i < sut_outline_get_n_nodes (outline); i++)
    if (sut_outline_cells_node_at (self, i)->entry != NULL && sut_outline_model_passes (self->model, i))
      {
        sut_outline_view_show (self, i);
        focus_selected (self);
        return;
      }
}

static void
clear_search (SutOutlineView *self)
{
  gtk_editable_set_text (self->search, "");
  search_changed_cb (self);
}

static void
stop_search_cb (SutOutlineView *self)
{
  clear_search (self);
  focus_selected (self);
}

static void
node_selected_cb (SutOutlineView *self)
{
  g_signal_emit (self, selected_signal, 0);
}

static void
sut_outline_view_measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                          int *natural, int *minimum_baseline, int *natural_baseline)
{
  gtk_widget_measure (SUT_OUTLINE_VIEW (widget)->content, orientation, -1, minimum, natural, NULL, NULL);
}

static void
sut_outline_view_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  SutOutlineView *self = SUT_OUTLINE_VIEW (widget);

  gtk_widget_allocate (self->content, width, height, baseline, NULL);
  gtk_popover_present (self->menu);
  /* Columns must not come and go in the middle of a layout. */
  if (self->fit_source == 0)
    self->fit_source = g_idle_add_once (sut_outline_cells_fit_columns_cb, self);
}

static void
sut_outline_view_dispose (GObject *object)
{
  SutOutlineView *self = SUT_OUTLINE_VIEW (object);

  g_clear_handle_id (&self->fit_source, g_source_remove);
  if (self->list != NULL)
    {
      g_signal_handlers_disconnect_by_data (gtk_column_view_get_sorter (self->list), self->model);
      gtk_column_view_set_model (self->list, NULL);
    }
  gtk_widget_dispose_template (GTK_WIDGET (self), SUT_TYPE_OUTLINE_VIEW);

  G_OBJECT_CLASS (sut_outline_view_parent_class)->dispose (object);
}

static void
sut_outline_view_finalize (GObject *object)
{
  SutOutlineView *self = SUT_OUTLINE_VIEW (object);

  g_object_unref (self->model);
  g_ptr_array_unref (self->columns);
  g_hash_table_unref (self->bound);
  g_clear_pointer (&self->query, sut_key_query_free);
  g_free (self->title);

  G_OBJECT_CLASS (sut_outline_view_parent_class)->finalize (object);
}

static void
sut_outline_view_class_init (SutOutlineViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_outline_view_dispose;
  G_OBJECT_CLASS (klass)->finalize = sut_outline_view_finalize;
  widget_class->measure = sut_outline_view_measure;
  widget_class->size_allocate = sut_outline_view_size_allocate;

  selected_signal = g_signal_new ("selected", SUT_TYPE_OUTLINE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                  G_TYPE_NONE, 0);

  gtk_widget_class_set_css_name (widget_class, "outline");
  g_type_ensure (SUT_TYPE_TAB_STOP);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-outline-view.ui");
  gtk_widget_class_bind_template_child (widget_class, SutOutlineView, content);
  gtk_widget_class_bind_template_child (widget_class, SutOutlineView, search);
  gtk_widget_class_bind_template_child (widget_class, SutOutlineView, stack);
  gtk_widget_class_bind_template_child (widget_class, SutOutlineView, list);
  gtk_widget_class_bind_template_child (widget_class, SutOutlineView, menu);
  gtk_widget_class_bind_template_callback (widget_class, activate_cb);
  gtk_widget_class_bind_template_callback (widget_class, list_key_pressed_cb);
  gtk_widget_class_bind_template_callback (widget_class, search_activate_cb);
  gtk_widget_class_bind_template_callback (widget_class, search_changed_cb);
  gtk_widget_class_bind_template_callback (widget_class, secondary_pressed_cb);
  gtk_widget_class_bind_template_callback (widget_class, stop_search_cb);
}

static void
sut_outline_view_init (SutOutlineView *self)
{
  self->model = sut_outline_model_new ();
  self->columns = g_ptr_array_new_with_free_func (g_object_unref);
  self->bound = g_hash_table_new (NULL, NULL);
  gtk_widget_init_template (GTK_WIDGET (self));

  g_signal_connect_swapped (self->model, "node-selected", G_CALLBACK (node_selected_cb), self);
  gtk_column_view_set_model (self->list, GTK_SELECTION_MODEL (self->model));
  sut_outline_model_set_sorter (self->model, gtk_column_view_get_sorter (self->list));
}

void
sut_outline_view_set_up (SutOutlineView *self, const char *label, const char *search_label,
                         const SutOutlineColumn *columns, guint n_columns, gpointer owner)
{
  self->owner = owner;
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->list), GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->search), GTK_ACCESSIBLE_PROPERTY_LABEL, search_label,
                                  -1);

  sut_outline_cells_append_column (self, NULL);
  for (guint i = 0; i < n_columns; i++)
    if (columns[i].title != NULL)
      sut_outline_cells_append_column (self, &columns[i]);
    else
      self->marks = &columns[i];
}

GtkWidget *
sut_outline_cell_new_text (void)
{
  return g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_END, "css-classes",
                       (const char *[]){ "numeric", "detail", NULL }, NULL);
}

GtkWidget *
sut_outline_cell_new_number (void)
{
  GtkWidget *label = sut_outline_cell_new_text ();

  gtk_label_set_xalign (GTK_LABEL (label), 1);
  return label;
}

void
sut_outline_view_set_menu (SutOutlineView *self, GMenuModel *menu)
{
  gtk_popover_menu_set_menu_model (GTK_POPOVER_MENU (self->menu), menu);
}

SutOutlineModel *
sut_outline_view_get_model (SutOutlineView *self)
{
  return self->model;
}

void
sut_outline_view_set_outline (SutOutlineView *self, SutOutline *outline, const char *title)
{
  gboolean had_focus = list_has_focus (self);

  g_free (self->title);
  self->title = g_strdup (title);
  sut_outline_model_set_outline (self->model, outline);
  update_page (self);
  scroll_to_selected (self);
  if (had_focus)
    focus_selected (self);
}

void
sut_outline_view_forget (SutOutlineView *self)
{
  sut_outline_model_forget (self->model);
  clear_search (self);
}

const char *
sut_outline_view_get_title (SutOutlineView *self)
{
  return self->title;
}

void
sut_outline_view_set_filter (SutOutlineView *self, SutOutlineFilter filter)
{
  self->filter = filter;
  sut_outline_view_refresh (self);
}

void
sut_outline_view_refresh (SutOutlineView *self)
{
  sut_outline_model_set_filter (self->model, self->filter != NULL || self->query != NULL ? accepts : NULL,
                                self);
  sut_outline_cells_update (self);
  update_page (self);
}

void
sut_outline_view_show (SutOutlineView *self, guint node)
{
  gboolean had_focus = list_has_focus (self);

  if (self->query != NULL && !sut_outline_model_passes (self->model, node))
    clear_search (self);
  sut_outline_model_select (self->model, node);
  sut_outline_cells_update (self);
  scroll_to_selected (self);
  if (had_focus)
    focus_selected (self);
}

void
sut_outline_view_start_search (SutOutlineView *self)
{
  gtk_widget_grab_focus (GTK_WIDGET (self->search));
  gtk_editable_select_region (self->search, 0, -1);
}

void
sut_outline_view_sort_next (SutOutlineView *self)
{
  if (sut_outline_model_get_outline (self->model) != NULL)
    sort_next (self);
}

gboolean
sut_outline_view_copy_key (SutOutlineView *self)
{
  guint node = sut_outline_model_get_selected (self->model);
  g_autofree char *key = NULL;

  if (node == SUT_OUTLINE_NONE || node == SUT_OUTLINE_ROOT)
    return FALSE;
  key = g_utf8_make_valid (sut_outline_cells_node_at (self, node)->key, -1);
  gdk_clipboard_set_text (gtk_widget_get_clipboard (GTK_WIDGET (self)), key);
  return TRUE;
}
