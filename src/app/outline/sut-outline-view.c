#include "config.h"

#include <glib/gi18n.h>

#include "app/outline/sut-key-query.h"
#include "app/outline/sut-outline-view.h"
#include "app/widgets/sut-wording.h"
#include "core/io/sut-text.h"

#define INDENT 10
#define MAX_INDENTS 10

struct _SutOutlineView
{
  GtkWidget parent_instance;

  GtkWidget *content;
  GtkEditable *search;
  GtkStack *stack;
  GtkColumnView *list;
  GtkPopover *menu;

  SutOutlineModel *model;
  char *title;
  SutKeyQuery *query;
  SutOutlineFilter filter;
  gpointer owner;
  const SutOutlineColumn *marks; /* nullable: the cell after each name */
  GPtrArray *columns;            /* of GtkColumnViewColumn, in the list or not */
  GHashTable *bound;             /* the GtkListItems that show a node now */
  guint fit_source;
};

G_DEFINE_FINAL_TYPE (SutOutlineView, sut_outline_view, GTK_TYPE_WIDGET)
/* On a column, its factory and its list items: the SutOutlineColumn. The column of names has none. */
static G_DEFINE_QUARK (sut - outline - column, column)

static guint selected_signal;

static const SutOutlineNode *
node_at (SutOutlineView *self, guint node)
{
  return sut_outline_get (sut_outline_model_get_outline (self->model), node);
}

static guint
node_of (GtkListItem *item)
{
  return sut_outline_row_get_node (gtk_list_item_get_item (item));
}

static GtkWidget *
row_of (GtkListItem *item)
{
  GtkWidget *cell = gtk_widget_get_parent (gtk_list_item_get_child (item));

  return cell != NULL ? gtk_widget_get_parent (cell) : NULL;
}

static const SutOutlineColumn *
column_of (gpointer object)
{
  return g_object_get_qdata (object, column_quark ());
}

static void
update_fold (GtkWidget *label, guint count)
{
  gtk_widget_set_visible (label, count > 0);
  if (count > 0)
    /* Translators: after a layer's name, how many like it are hidden. */
    sut_label_take (GTK_LABEL (label), g_strdup_printf (ngettext ("+%u alike", "+%u alike", count), count));
}

static void
update_name (SutOutlineView *self, GtkListItem *item)
{
  guint index = node_of (item);
  const SutOutlineNode *node = node_at (self, index);
  GtkWidget *box = gtk_list_item_get_child (item);
  GtkWidget *arrow = gtk_widget_get_first_child (box);
  GtkWidget *label = gtk_widget_get_next_sibling (arrow);
  gboolean is_root = index == SUT_OUTLINE_ROOT;
  gboolean folds = node->entry == NULL && !is_root;
  gboolean expanded = sut_outline_model_is_expanded (self->model, index);

  gtk_widget_set_visible (arrow, !is_root);
  gtk_widget_set_margin_start (arrow, is_root ? 0 : (int) MIN (node->depth - 1, MAX_INDENTS) * INDENT);
  gtk_image_set_from_icon_name (GTK_IMAGE (arrow), !folds     ? NULL
                                                   : expanded ? "pan-down-symbolic"
                                                              : "pan-end-symbolic");
  sut_label_take (GTK_LABEL (label), sut_text_printable (is_root       ? self->title
                                                         : *node->name ? node->name
                                                                       : _ ("(unnamed)")));
  gtk_widget_set_css_classes (label, (const char *[]){ is_root ? "heading" : NULL, NULL });
  update_fold (gtk_widget_get_next_sibling (label), sut_outline_model_count_folded (self->model, index));
  if (self->marks != NULL)
    self->marks->update (self->owner, gtk_widget_get_last_child (box), index);

  if (row_of (item) != NULL)
    gtk_accessible_update_state (GTK_ACCESSIBLE (row_of (item)), GTK_ACCESSIBLE_STATE_EXPANDED,
                                 folds ? expanded : GTK_ACCESSIBLE_VALUE_UNDEFINED, -1);
}

static void
update_cell (SutOutlineView *self, GtkListItem *item)
{
  if (column_of (item) == NULL)
    update_name (self, item);
  else
    column_of (item)->update (self->owner, gtk_list_item_get_child (item), node_of (item));
}

static void
update_cells (SutOutlineView *self)
{
  GHashTableIter iter;
  gpointer item;

  g_hash_table_iter_init (&iter, self->bound);
  while (g_hash_table_iter_next (&iter, &item, NULL))
    update_cell (self, item);
}

/* Returns: (nullable): the name cell of @node, or with SUT_OUTLINE_NONE of the row that holds @widget. */
static GtkListItem *
find_item (SutOutlineView *self, guint node, GtkWidget *widget)
{
  GHashTableIter iter;
  gpointer item;

  g_hash_table_iter_init (&iter, self->bound);
  while (g_hash_table_iter_next (&iter, &item, NULL))
    if (column_of (item) == NULL && row_of (item) != NULL
        && (widget != NULL ? widget == row_of (item) || gtk_widget_is_ancestor (widget, row_of (item))
                           : node_of (item) == node))
      return item;
  return NULL;
}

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
  GtkListItem *item = find_item (self, sut_outline_model_get_selected (self->model), NULL);

  if (item != NULL)
    gtk_widget_grab_focus (row_of (item));
}

static gboolean
list_has_focus (SutOutlineView *self)
{
  return (gtk_widget_get_state_flags (GTK_WIDGET (self->list)) & GTK_STATE_FLAG_FOCUS_WITHIN) != 0;
}

static void
set_expanded (SutOutlineView *self, guint node, gboolean expanded, gboolean deep)
{
  sut_outline_model_set_expanded (self->model, node, expanded, deep);
  update_cells (self);
}

static void
toggle (SutOutlineView *self, guint node)
{
  set_expanded (self, node, !sut_outline_model_is_expanded (self->model, node), FALSE);
}

static void
activate_cb (SutOutlineView *self, guint position)
{
  g_autoptr (SutOutlineRow) row = g_list_model_get_item (G_LIST_MODEL (self->model), position);

  toggle (self, sut_outline_row_get_node (row));
}

static void
arrow_pressed_cb (GtkGesture *click, int n_presses, double x, double y, GtkListItem *item)
{
  GtkWidget *arrow = gtk_event_controller_get_widget (GTK_EVENT_CONTROLLER (click));
  SutOutlineView *self = SUT_OUTLINE_VIEW (gtk_widget_get_ancestor (arrow, SUT_TYPE_OUTLINE_VIEW));

  if (gtk_list_item_get_item (item) == NULL || node_at (self, node_of (item))->entry != NULL)
    return;
  gtk_gesture_set_state (click, GTK_EVENT_SEQUENCE_CLAIMED);
  toggle (self, node_of (item));
}

static void
unfold (SutOutlineView *self, guint node)
{
  sut_outline_model_unfold (self->model, node);
  update_cells (self);
}

static void
fold_pressed_cb (GtkGesture *click, int n_presses, double x, double y, GtkListItem *item)
{
  gtk_gesture_set_state (click, GTK_EVENT_SEQUENCE_CLAIMED);
  unfold (SUT_OUTLINE_VIEW (gtk_widget_get_ancestor (gtk_list_item_get_child (item), SUT_TYPE_OUTLINE_VIEW)),
          node_of (item));
}

static GtkWidget *
create_fold (GtkListItem *item)
{
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "valign", GTK_ALIGN_CENTER, "css-classes",
                                   (const char *[]){ "mark", "folded", NULL }, NULL);
  GtkGesture *click = gtk_gesture_click_new ();

  g_signal_connect_object (click, "pressed", G_CALLBACK (fold_pressed_cb), item, 0);
  gtk_widget_add_controller (label, GTK_EVENT_CONTROLLER (click));
  return label;
}

static gboolean
name_tooltip_cb (GtkLabel *label, int x, int y, gboolean keyboard, GtkTooltip *tooltip)
{
  gtk_tooltip_set_text (tooltip, gtk_label_get_text (label));
  return pango_layout_is_ellipsized (gtk_label_get_layout (label));
}

static GtkWidget *
create_name (SutOutlineView *self, GtkListItem *item)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);
  GtkWidget *arrow = g_object_new (GTK_TYPE_IMAGE, "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_MIDDLE,
                                   "has-tooltip", TRUE, NULL);
  GtkGesture *click = gtk_gesture_click_new ();

  gtk_widget_add_css_class (arrow, "fold");
  g_signal_connect_object (click, "pressed", G_CALLBACK (arrow_pressed_cb), item, 0);
  gtk_widget_add_controller (arrow, GTK_EVENT_CONTROLLER (click));
  g_signal_connect (label, "query-tooltip", G_CALLBACK (name_tooltip_cb), NULL);

  gtk_box_append (GTK_BOX (box), arrow);
  gtk_box_append (GTK_BOX (box), label);
  gtk_box_append (GTK_BOX (box), create_fold (item));
  if (self->marks != NULL)
    gtk_box_append (GTK_BOX (box), self->marks->create ());
  return box;
}

static void
setup_cb (SutOutlineView *self, GtkListItem *item, GtkListItemFactory *factory)
{
  const SutOutlineColumn *column = column_of (factory);

  g_object_set_qdata (G_OBJECT (item), column_quark (), (gpointer) column);
  gtk_list_item_set_child (item, column != NULL ? column->create () : create_name (self, item));
}

static void
bind_cb (SutOutlineView *self, GtkListItem *item)
{
  g_hash_table_add (self->bound, item);
  update_cell (self, item);
}

static void
unbind_cb (SutOutlineView *self, GtkListItem *item)
{
  g_hash_table_remove (self->bound, item);
}

typedef struct
{
  gpointer owner;
  const SutOutlineColumn *column;
} Sorting;

/* Nodes are numbered in the natural order of their names. */
static int
compare_rows (gconstpointer a, gconstpointer b, gpointer data)
{
  const Sorting *sorting = data;
  guint first = sut_outline_row_get_node ((SutOutlineRow *) a),
        second = sut_outline_row_get_node ((SutOutlineRow *) b);
  double x = sorting->column != NULL ? sorting->column->weigh (sorting->owner, first) : first;
  double y = sorting->column != NULL ? sorting->column->weigh (sorting->owner, second) : second;

  return (x > y) - (x < y);
}

static void
append_column (SutOutlineView *self, const SutOutlineColumn *column)
{
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();
  GtkColumnViewColumn *view_column;
  g_autoptr (GtkSorter) sorter = GTK_SORTER (gtk_custom_sorter_new (
      compare_rows, g_memdup2 (&(Sorting){ self->owner, column }, sizeof (Sorting)), g_free));

  g_object_set_qdata (G_OBJECT (factory), column_quark (), (gpointer) column);
  g_signal_connect_swapped (factory, "setup", G_CALLBACK (setup_cb), self);
  g_signal_connect_swapped (factory, "bind", G_CALLBACK (bind_cb), self);
  g_signal_connect_swapped (factory, "unbind", G_CALLBACK (unbind_cb), self);

  view_column = gtk_column_view_column_new (column != NULL ? _ (column->title) : _ ("Key"), factory);
  g_object_set_qdata (G_OBJECT (view_column), column_quark (), (gpointer) column);
  gtk_column_view_column_set_fixed_width (view_column, column != NULL ? column->width : 80);
  gtk_column_view_column_set_expand (view_column, column == NULL);
  gtk_column_view_column_set_sorter (view_column, sorter);
  gtk_column_view_append_column (self->list, view_column);
  g_ptr_array_add (self->columns, view_column);
}

/* Columns are taken out, because GTK 4.8 keeps the room of a hidden one. */
static void
fit_columns_cb (gpointer data)
{
  SutOutlineView *self = data;
  guint position = 1;

  self->fit_source = 0;
  for (guint i = 1; i < self->columns->len; i++)
    {
      GtkColumnViewColumn *column = g_ptr_array_index (self->columns, i);
      gboolean fits = gtk_widget_get_width (GTK_WIDGET (self)) >= column_of (column)->least_view_width;
      gboolean listed = gtk_column_view_column_get_column_view (column) != NULL;

      if (fits && !listed)
        gtk_column_view_insert_column (self->list, position, column);
      else if (listed && !fits)
        gtk_column_view_remove_column (self->list, column);
      position += fits;
    }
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
  GtkListItem *item = find_item (self, SUT_OUTLINE_NONE, picked);

  if (item == NULL)
    return;
  gtk_gesture_set_state (click, GTK_EVENT_SEQUENCE_CLAIMED);
  sut_outline_model_select (self->model, node_of (item));
  focus_selected (self);
  open_menu (self, &(GdkRectangle){ (int) x, (int) y, 1, 1 });
}

static void
open_menu_at_selected (SutOutlineView *self)
{
  GtkListItem *item = find_item (self, sut_outline_model_get_selected (self->model), NULL);
  graphene_rect_t box;

  if (item != NULL && gtk_widget_compute_bounds (gtk_list_item_get_child (item), GTK_WIDGET (self), &box))
    open_menu (self, &(GdkRectangle){ box.origin.x + box.size.width / 2, box.origin.y, 1, box.size.height });
}

static void
step_sideways (SutOutlineView *self, gboolean inwards, gboolean deep)
{
  guint index = sut_outline_model_get_selected (self->model);
  const SutOutlineNode *node = node_at (self, index);
  gboolean expanded = sut_outline_model_is_expanded (self->model, index);

  if (inwards && expanded && !deep && sut_outline_model_count_folded (self->model, index) > 0)
    unfold (self, index);
  else if (node->entry == NULL && (deep || (inwards != expanded && index != SUT_OUTLINE_ROOT)))
    set_expanded (self, index, inwards, deep);
  else if (!inwards && index != SUT_OUTLINE_ROOT)
    sut_outline_view_show (self, node->parent);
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
    if (node_at (self, i)->entry != NULL && sut_outline_model_passes (self->model, i))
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
    self->fit_source = g_idle_add_once (fit_columns_cb, self);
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

  append_column (self, NULL);
  for (guint i = 0; i < n_columns; i++)
    if (columns[i].title != NULL)
      append_column (self, &columns[i]);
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
  update_cells (self);
  update_page (self);
}

void
sut_outline_view_show (SutOutlineView *self, guint node)
{
  gboolean had_focus = list_has_focus (self);

  if (self->query != NULL && !sut_outline_model_passes (self->model, node))
    clear_search (self);
  sut_outline_model_select (self->model, node);
  update_cells (self);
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

gboolean
sut_outline_view_copy_key (SutOutlineView *self)
{
  guint node = sut_outline_model_get_selected (self->model);
  g_autofree char *key = NULL;

  if (node == SUT_OUTLINE_NONE || node == SUT_OUTLINE_ROOT)
    return FALSE;
  key = g_utf8_make_valid (node_at (self, node)->key, -1);
  gdk_clipboard_set_text (gtk_widget_get_clipboard (GTK_WIDGET (self)), key);
  return TRUE;
}
