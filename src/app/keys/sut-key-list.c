#include "config.h"

#include <glib/gi18n.h>

#include "app/keys/sut-key-list-private.h"
#include "app/keys/sut-key-rows.h"
#include "app/widgets/sut-tab-stop.h"
#include "app/widgets/sut-widget-utils.h"
#include "app/widgets/sut-wording.h"
#include "core/io/sut-text.h"

/* In a narrower list the keys need the room of the shapes. */
#define WIDTH_FOR_SHAPES 300
/* After a larger loss of height the selected row may be hidden, and is brought back. */
#define SMALL_RESIZE 100

G_DEFINE_FINAL_TYPE (SutKeyList, sut_key_list, GTK_TYPE_BOX)

enum
{
  FILTERED,
  MOVED,
  RESIZED,
  SELECTED,
  ACTIVATED,
  HOVERED,
  DROPPED,
  N_SIGNALS
};

static guint signals[N_SIGNALS];

/* While the rows change one run at a time, some still have ranks of the sheet before. */
guint
sut_key_list_get_rank (SutKeyList *self, guint row)
{
  guint rank = sut_rank_model_get (self->rows, row);

  return self->sheet != NULL && rank < self->stand_ins->len ? rank : SUT_NO_RANK;
}

static gboolean
is_open (SutKeyList *self, guint rank)
{
  guint row;

  return sut_rank_model_find (self->rows, rank, &row)
         && sut_key_tree_contains (sut_key_list_get_tree (self), rank, sut_key_list_get_rank (self, row + 1));
}

void
sut_key_list_show_item (SutKeyList *self, GtkListItem *item)
{
  SutKeyRow *row = SUT_KEY_ROW (gtk_list_item_get_child (item));
  guint rank = sut_key_list_get_rank (self, gtk_list_item_get_position (item));

  if (rank == SUT_NO_RANK)
    return;
  sut_key_row_show (row, sut_key_list_get_tree (self), rank, is_open (self, rank), self->is_narrow);
  sut_key_row_show_drag (row, sut_key_list_get_fit (self, rank), rank == self->hovered);
}

void
sut_key_list_show_items (SutKeyList *self)
{
  for (guint i = 0; i < self->items->len; i++)
    sut_key_list_show_item (self, g_ptr_array_index (self->items, i));
}

/* Keys are joined and split in the order in which they were selected. */
static void
selected_cb (SutKeyList *self)
{
  g_autoptr (GtkBitset) rows = gtk_selection_model_get_selection (self->selection);
  g_autoptr (GtkBitset) added = gtk_bitset_copy (rows);
  guint kept = 0, row;
  GtkBitsetIter iter;

  for (guint i = 0; i < self->selected->len; i++)
    if (sut_rank_model_find (self->rows, g_array_index (self->selected, guint, i), &row)
        && gtk_bitset_remove (added, row))
      g_array_index (self->selected, guint, kept++) = g_array_index (self->selected, guint, i);
  g_array_set_size (self->selected, kept);
  for (gboolean more = gtk_bitset_iter_init_first (&iter, added, &row); more;
       more = gtk_bitset_iter_next (&iter, &row))
    if (sut_key_list_get_rank (self, row) != SUT_NO_RANK)
      g_array_append_vals (self->selected, (guint[]){ sut_key_list_get_rank (self, row) }, 1);
  g_signal_emit (self, signals[SELECTED], 0);
}

/* Returns: the row that has the focus, or GTK_INVALID_LIST_POSITION. */
static guint
find_focus (SutKeyList *self)
{
  for (guint i = 0; i < self->items->len; i++)
    {
      GtkWidget *row = gtk_widget_get_parent (gtk_list_item_get_child (self->items->pdata[i]));

      if (row != NULL && gtk_widget_is_focus (row))
        return gtk_list_item_get_position (self->items->pdata[i]);
    }
  return GTK_INVALID_LIST_POSITION;
}

static void
focus_row (SutKeyList *self, guint row)
{
  for (guint i = 0; i < self->items->len; i++)
    if (gtk_list_item_get_position (self->items->pdata[i]) == row)
      gtk_widget_grab_focus (gtk_widget_get_parent (gtk_list_item_get_child (self->items->pdata[i])));
}

/* When the focused row goes, GTK would start again at the window's first control. */
static void
set_rows (SutKeyList *self, GArray *ranks)
{
  guint focused = find_focus (self);
  guint count = ranks->len;

  if (focused != GTK_INVALID_LIST_POSITION && count == 0)
    sut_key_list_focus_search (self);
  sut_rank_model_set (self->rows, ranks);
  if (focused != GTK_INVALID_LIST_POSITION && count > 0 && find_focus (self) == GTK_INVALID_LIST_POSITION)
    focus_row (self, MIN (focused, count - 1));
}

static void
filter (SutKeyList *self)
{
  SutKeyQuery *query = sut_key_query_new (gtk_editable_get_text (GTK_EDITABLE (self->search)));
  g_autoptr (GArray) ranks = g_array_new (FALSE, FALSE, sizeof (guint));
  const char *empty = self->marks == 0 ? _ ("No tensors") : _ ("No keys of this kind");
  guint n_selected = self->selected->len;

  g_array_set_size (self->stand_ins, 0);
  if (self->sheet != NULL)
    sut_key_rows_list (sut_key_list_get_tree (self), &(SutKeyFilter){ query, self->marks, self->toggled },
                       ranks, self->stand_ins);
  set_rows (self, ranks);
  sut_key_list_show_items (self);

  if (self->marks & SUT_MARK_LEFT)
    empty = _ ("All keys are linked");
  gtk_label_set_text (self->empty, query != NULL ? _ ("No keys match") : empty);
  gtk_widget_set_visible (GTK_WIDGET (self->empty), self->sheet != NULL && ranks->len == 0);
  g_clear_pointer (&query, sut_key_query_free);
  g_signal_emit (self, signals[FILTERED], 0);
  if (n_selected > 0)
    selected_cb (self);
}

static void
toggle (SutKeyList *self, guint rank)
{
  const SutKeyNode *node = sut_key_tree_get (sut_key_list_get_tree (self), rank);

  if (node->kind != SUT_KEY_NODE_KEY && !g_hash_table_remove (self->toggled, node->label))
    g_hash_table_add (self->toggled, g_strdup (node->label));
  filter (self);
}

/* The list view would take these arrows for itself, and do nothing. */
static gboolean
key_pressed_cb (SutKeyList *self, guint key, guint code, GdkModifierType modifiers)
{
  gboolean opens =
      (key == GDK_KEY_Right) == (gtk_widget_get_direction (GTK_WIDGET (self)) != GTK_TEXT_DIR_RTL);

  if ((key != GDK_KEY_Right && key != GDK_KEY_Left) || modifiers & gtk_accelerator_get_default_mod_mask ()
      || self->selected->len != 1)
    return FALSE;
  if (is_open (self, g_array_index (self->selected, guint, 0)) != opens)
    toggle (self, g_array_index (self->selected, guint, 0));
  return TRUE;
}

guint
sut_key_list_get_rank_of (SutKeyList *self, GtkWidget *row)
{
  for (guint i = 0; i < self->items->len; i++)
    if (gtk_list_item_get_child (self->items->pdata[i]) == row)
      return sut_key_list_get_rank (self, gtk_list_item_get_position (self->items->pdata[i]));
  return SUT_NO_RANK;
}

static void
toggled_cb (SutKeyList *self, GtkWidget *row)
{
  toggle (self, sut_key_list_get_rank_of (self, row));
}

/* The rows */

static void
setup_cb (SutKeyList *self, GtkListItem *item)
{
  GtkWidget *row = g_object_new (SUT_TYPE_KEY_ROW, NULL);

  g_signal_connect_object (row, "toggled", G_CALLBACK (toggled_cb), self, G_CONNECT_SWAPPED);
  sut_key_list_add_drag (self, row);
  gtk_list_item_set_child (item, row);
}

static void
bind_cb (SutKeyList *self, GtkListItem *item)
{
  g_ptr_array_add (self->items, item);
  sut_key_list_show_item (self, item);
}

static void
unbind_cb (SutKeyList *self, GtkListItem *item)
{
  g_ptr_array_remove_fast (self->items, item);
}

static void
put_rows_back (gpointer data)
{
  g_autoptr (SutKeyList) self = data;
  gboolean has_shrunk = self->height < self->earlier_height - SMALL_RESIZE;
  guint row;

  self->is_putting_back = FALSE;
  if (!gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;
  gtk_adjustment_set_value (self->adjustment, self->scrolled);
  if (has_shrunk && self->selected->len == 1
      && sut_rank_model_find (self->rows, g_array_index (self->selected, guint, 0), &row))
    gtk_widget_activate_action (GTK_WIDGET (self->list), "list.scroll-to-item", "u", row);
}

/* As its height changes, a list view slides its rows. What a selection shows below it must not do that. */
static void
moved_cb (SutKeyList *self)
{
  double height = gtk_adjustment_get_page_size (self->adjustment);

  if (!self->is_putting_back && height != self->height)
    {
      self->earlier_height = self->height;
      self->is_putting_back = TRUE;
      g_idle_add_once (put_rows_back, g_object_ref (self));
    }
  if (!self->is_putting_back)
    self->scrolled = gtk_adjustment_get_value (self->adjustment);
  self->height = height;
  g_signal_emit (self, signals[MOVED], 0);
}

static gboolean
fit_new_size (gpointer data)
{
  SutKeyList *self = data;
  int width = gtk_widget_get_width (GTK_WIDGET (self));

  if (width > 0 && self->is_narrow != (width < WIDTH_FOR_SHAPES))
    {
      self->is_narrow = !self->is_narrow;
      sut_key_list_show_items (self);
      g_signal_emit (self, signals[RESIZED], 0);
    }
  return G_SOURCE_REMOVE;
}

/* The rows cannot change while they are being laid out. */
static void
resized_cb (SutKeyList *self)
{
  g_idle_add_full (G_PRIORITY_DEFAULT_IDLE, fit_new_size, g_object_ref (self), g_object_unref);
}

static void
activate_cb (SutKeyList *self, guint row)
{
  if (!gtk_selection_model_is_selected (self->selection, row))
    gtk_selection_model_select_item (self->selection, row, TRUE);
  g_signal_emit (self, signals[ACTIVATED], 0);
}

/* Enter in the search entry goes on to the first key that it found. */
static void
search_activate_cb (SutKeyList *self)
{
  guint row = 0;

  filter (self);
  while (is_open (self, sut_key_list_get_rank (self, row)))
    row++;
  if (sut_key_list_get_rank (self, row) == SUT_NO_RANK)
    return;
  gtk_widget_activate_action (GTK_WIDGET (self->list), "list.select-item", "(ubb)", row, FALSE, FALSE);
  gtk_widget_activate_action (GTK_WIDGET (self->list), "list.scroll-to-item", "u", row);
  focus_row (self, row);
}

static void
stop_search_cb (SutKeyList *self)
{
  gtk_editable_set_text (GTK_EDITABLE (self->search), "");
}

/* What the view uses */

void
sut_key_list_pair (SutKeyList *self, SutSide side, SutKeyList *partner)
{
  gboolean is_a = side == SUT_SIDE_A;

  self->side = side;
  self->partner = partner;
  gtk_label_set_text (self->letter, is_a ? _ ("A") : _ ("B"));
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->list), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  is_a ? _ ("Keys of A") : _ ("Keys of B"), -1);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->search), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  is_a ? _ ("Search A") : _ ("Search B"), -1);
}

static void
show_heading (SutKeyList *self)
{
  const SutKeyTree *tree = sut_key_list_get_tree (self);
  g_autofree char *left = sut_word_count (tree->n_left);
  g_autofree char *all = sut_word_count (tree->n_keys);

  sut_label_take (self->name, sut_text_printable (tree->model->location->name));
  /* Translators: how many keys are not linked yet, and how many there are. */
  sut_label_take (self->count,
                  g_strdup_printf (ngettext ("%s of %s left", "%s of %s left", tree->n_left), left, all));
}

void
sut_key_list_show (SutKeyList *self, SutKeySheet *sheet, SutKeyMarks marks)
{
  g_autoptr (SutKeySheet) old = self->sheet;

  self->sheet = sheet != NULL ? sut_key_sheet_ref (sheet) : NULL;
  self->marks = marks;
  /* Other models come only after a time without any. */
  if (sheet == NULL)
    {
      g_array_set_size (self->dragged, 0);
      g_array_set_size (self->landing, 0);
      self->hovered = SUT_NO_RANK;
    }
  else
    show_heading (self);
  filter (self);
}

void
sut_key_list_focus_search (SutKeyList *self)
{
  gtk_widget_grab_focus (self->search);
  gtk_editable_select_region (GTK_EDITABLE (self->search), 0, -1);
}

gboolean
sut_key_list_is_narrow (SutKeyList *self)
{
  return self->is_narrow;
}

const GArray *
sut_key_list_get_selected (SutKeyList *self)
{
  return self->selected;
}

guint
sut_key_list_get_stand_in (SutKeyList *self, guint rank)
{
  return rank < self->stand_ins->len ? g_array_index (self->stand_ins, guint, rank) : SUT_NO_RANK;
}

SutRankModel *
sut_key_list_get_rows (SutKeyList *self)
{
  return self->rows;
}

/* All rows are of one height, so any that shows tells where the others are. */
gboolean
sut_key_list_measure (SutKeyList *self, GtkWidget *relative_to, SutRowGeometry *geometry)
{
  graphene_rect_t list, row;

  if (!gtk_widget_compute_bounds (GTK_WIDGET (self->list), relative_to, &list))
    return FALSE;
  for (guint i = 0; i < self->items->len; i++)
    {
      GtkListItem *item = g_ptr_array_index (self->items, i);
      GtkWidget *child = gtk_list_item_get_child (item);

      if (!gtk_widget_get_mapped (child) || !gtk_widget_compute_bounds (child, relative_to, &row)
          || row.size.height <= 0 || !graphene_rect_intersection (&row, &list, NULL))
        continue;
      *geometry = (SutRowGeometry){
        .top = list.origin.y,
        .bottom = list.origin.y + list.size.height,
        .first_y = row.origin.y + (0.5 - gtk_list_item_get_position (item)) * row.size.height,
        .row_height = row.size.height,
      };
      return TRUE;
    }
  return FALSE;
}

static gboolean
find_y (SutKeyList *self, guint rank, GtkWidget *relative_to, SutRowGeometry *geometry, double *y)
{
  guint row;

  if (!sut_rank_model_find (self->rows, rank, &row) || !sut_key_list_measure (self, relative_to, geometry))
    return FALSE;
  *y = geometry->first_y + row * geometry->row_height;
  return TRUE;
}

void
sut_key_list_select (SutKeyList *self, guint rank, guint partner_rank)
{
  SutRowGeometry geometry;
  double y, level;
  guint row;

  if (sut_rank_model_find (self->rows, rank, &row))
    gtk_selection_model_select_item (self->selection, row, TRUE);
  else
    gtk_selection_model_unselect_all (self->selection);
  if (find_y (self->partner, partner_rank, GTK_WIDGET (self), &geometry, &level)
      && find_y (self, rank, GTK_WIDGET (self), &geometry, &y))
    gtk_adjustment_set_value (self->adjustment, gtk_adjustment_get_value (self->adjustment) + y
                                                    - CLAMP (level, geometry.top, geometry.bottom));
}

/* The object */

static void
sut_key_list_finalize (GObject *object)
{
  SutKeyList *self = SUT_KEY_LIST (object);

  g_clear_pointer (&self->sheet, sut_key_sheet_unref);
  g_clear_object (&self->rows);
  g_ptr_array_unref (self->items);
  g_hash_table_unref (self->toggled);
  g_array_unref (self->stand_ins);
  g_array_unref (self->selected);
  g_array_unref (self->dragged);
  g_array_unref (self->landing);

  G_OBJECT_CLASS (sut_key_list_parent_class)->finalize (object);
}

static void
sut_key_list_class_init (SutKeyListClass *klass)
{
  static const char *const names[N_SIGNALS] = { "filtered",  "moved",   "resized", "selected",
                                                "activated", "hovered", "dropped" };
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = sut_key_list_finalize;
  for (int i = 0; i < N_SIGNALS; i++)
    signals[i] =
        g_signal_new (names[i], SUT_TYPE_KEY_LIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);

  g_type_ensure (SUT_TYPE_TAB_STOP);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-key-list.ui");
  gtk_widget_class_bind_template_child (widget_class, SutKeyList, letter);
  gtk_widget_class_bind_template_child (widget_class, SutKeyList, name);
  gtk_widget_class_bind_template_child (widget_class, SutKeyList, count);
  gtk_widget_class_bind_template_child (widget_class, SutKeyList, empty);
  gtk_widget_class_bind_template_child (widget_class, SutKeyList, search);
  gtk_widget_class_bind_template_child (widget_class, SutKeyList, list);
  gtk_widget_class_bind_template_child (widget_class, SutKeyList, selection);
  gtk_widget_class_bind_template_child (widget_class, SutKeyList, adjustment);
  gtk_widget_class_bind_template_callback (widget_class, filter);
  gtk_widget_class_bind_template_callback (widget_class, setup_cb);
  gtk_widget_class_bind_template_callback (widget_class, bind_cb);
  gtk_widget_class_bind_template_callback (widget_class, unbind_cb);
  gtk_widget_class_bind_template_callback (widget_class, moved_cb);
  gtk_widget_class_bind_template_callback (widget_class, resized_cb);
  gtk_widget_class_bind_template_callback (widget_class, key_pressed_cb);
  gtk_widget_class_bind_template_callback (widget_class, selected_cb);
  gtk_widget_class_bind_template_callback (widget_class, activate_cb);
  gtk_widget_class_bind_template_callback (widget_class, search_activate_cb);
  gtk_widget_class_bind_template_callback (widget_class, stop_search_cb);
}

static void
sut_key_list_init (SutKeyList *self)
{
  self->rows = sut_rank_model_new ();
  self->items = g_ptr_array_new ();
  self->hovered = SUT_NO_RANK;
  self->toggled = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->stand_ins = g_array_new (FALSE, FALSE, sizeof (guint));
  self->selected = g_array_new (FALSE, FALSE, sizeof (guint));
  self->dragged = g_array_new (FALSE, FALSE, sizeof (guint));
  self->landing = g_array_new (FALSE, FALSE, sizeof (guint));
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_multi_selection_set_model (GTK_MULTI_SELECTION (self->selection), G_LIST_MODEL (self->rows));
}
