/* The columns of an outline view, and the cells that show its nodes. */

#include "config.h"

#include <glib/gi18n.h>

#include "app/outline/sut-outline-private.h"
#include "app/widgets/sut-widget-utils.h"
#include "core/io/sut-text.h"

#define INDENT 10
#define MAX_INDENTS 10

/* On a column, its factory and its list items: the SutOutlineColumn. The column of names has none. */
static G_DEFINE_QUARK (sut - outline - column, column)

const SutOutlineNode *
sut_outline_cells_node_at (SutOutlineView *self, guint node)
{
  return sut_outline_get (sut_outline_model_get_outline (self->model), node);
}

guint
sut_outline_cells_node_of (GtkListItem *item)
{
  return sut_outline_row_get_node (gtk_list_item_get_item (item));
}

GtkWidget *
sut_outline_cells_row_of (GtkListItem *item)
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
  guint index = sut_outline_cells_node_of (item);
  const SutOutlineNode *node = sut_outline_cells_node_at (self, index);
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

  if (sut_outline_cells_row_of (item) != NULL)
    gtk_accessible_update_state (GTK_ACCESSIBLE (sut_outline_cells_row_of (item)),
                                 GTK_ACCESSIBLE_STATE_EXPANDED,
                                 folds ? expanded : GTK_ACCESSIBLE_VALUE_UNDEFINED, -1);
}

static void
update_cell (SutOutlineView *self, GtkListItem *item)
{
  if (column_of (item) == NULL)
    update_name (self, item);
  else
    column_of (item)->update (self->owner, gtk_list_item_get_child (item), sut_outline_cells_node_of (item));
}

void
sut_outline_cells_update (SutOutlineView *self)
{
  GHashTableIter iter;
  gpointer item;

  g_hash_table_iter_init (&iter, self->bound);
  while (g_hash_table_iter_next (&iter, &item, NULL))
    update_cell (self, item);
}

/* Returns: (nullable): the name cell of @node, or with SUT_OUTLINE_NONE of the row that holds @widget. */
GtkListItem *
sut_outline_cells_find_item (SutOutlineView *self, guint node, GtkWidget *widget)
{
  GHashTableIter iter;
  gpointer item;

  g_hash_table_iter_init (&iter, self->bound);
  while (g_hash_table_iter_next (&iter, &item, NULL))
    if (column_of (item) == NULL && sut_outline_cells_row_of (item) != NULL
        && (widget != NULL ? widget == sut_outline_cells_row_of (item)
                                 || gtk_widget_is_ancestor (widget, sut_outline_cells_row_of (item))
                           : sut_outline_cells_node_of (item) == node))
      return item;
  return NULL;
}

void
sut_outline_cells_set_expanded (SutOutlineView *self, guint node, gboolean expanded, gboolean deep)
{
  sut_outline_model_set_expanded (self->model, node, expanded, deep);
  sut_outline_cells_update (self);
}

void
sut_outline_cells_toggle (SutOutlineView *self, guint node)
{
  sut_outline_cells_set_expanded (self, node, !sut_outline_model_is_expanded (self->model, node), FALSE);
}

static void
arrow_pressed_cb (GtkGesture *click, int n_presses, double x, double y, GtkListItem *item)
{
  GtkWidget *arrow = gtk_event_controller_get_widget (GTK_EVENT_CONTROLLER (click));
  SutOutlineView *self = SUT_OUTLINE_VIEW (gtk_widget_get_ancestor (arrow, SUT_TYPE_OUTLINE_VIEW));

  if (gtk_list_item_get_item (item) == NULL
      || sut_outline_cells_node_at (self, sut_outline_cells_node_of (item))->entry != NULL)
    return;
  gtk_gesture_set_state (click, GTK_EVENT_SEQUENCE_CLAIMED);
  sut_outline_cells_toggle (self, sut_outline_cells_node_of (item));
}

void
sut_outline_cells_unfold (SutOutlineView *self, guint node)
{
  sut_outline_model_unfold (self->model, node);
  sut_outline_cells_update (self);
}

static void
fold_pressed_cb (GtkGesture *click, int n_presses, double x, double y, GtkListItem *item)
{
  gtk_gesture_set_state (click, GTK_EVENT_SEQUENCE_CLAIMED);
  sut_outline_cells_unfold (
      SUT_OUTLINE_VIEW (gtk_widget_get_ancestor (gtk_list_item_get_child (item), SUT_TYPE_OUTLINE_VIEW)),
      sut_outline_cells_node_of (item));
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

void
sut_outline_cells_append_column (SutOutlineView *self, const SutOutlineColumn *column)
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
  if (column == NULL || column->weigh != NULL)
    gtk_column_view_column_set_sorter (view_column, sorter);
  gtk_column_view_append_column (self->list, view_column);
  g_ptr_array_add (self->columns, view_column);
}

/* Columns are taken out, because GTK 4.8 keeps the room of a hidden one. */
void
sut_outline_cells_fit_columns_cb (gpointer data)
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
