#include "app/outline/sut-outline-model-private.h"

struct _SutOutlineRow
{
  GObject parent_instance;
  guint node;
};

G_DEFINE_FINAL_TYPE (SutOutlineRow, sut_outline_row, G_TYPE_OBJECT)

static void
sut_outline_row_class_init (SutOutlineRowClass *klass)
{
}

static void
sut_outline_row_init (SutOutlineRow *self)
{
}

guint
sut_outline_row_get_node (SutOutlineRow *self)
{
  return self->node;
}

static guint node_selected_signal;

static void list_model_init (GListModelInterface *iface);
static void selection_model_init (GtkSelectionModelInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (SutOutlineModel, sut_outline_model, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (G_TYPE_LIST_MODEL, list_model_init)
                                   G_IMPLEMENT_INTERFACE (GTK_TYPE_SELECTION_MODEL, selection_model_init))

static guint
row_at (SutOutlineModel *self, guint position)
{
  return g_array_index (self->rows, guint, position);
}

static gboolean
is_sorted (SutOutlineModel *self)
{
  return self->sorter != NULL && gtk_sorter_get_order (self->sorter) != GTK_SORTER_ORDER_NONE;
}

static int
compare_nodes (gconstpointer a, gconstpointer b, gpointer data)
{
  SutOutlineModel *self = data;

  self->compared[0]->node = *(const guint *) a;
  self->compared[1]->node = *(const guint *) b;
  return gtk_sorter_compare (self->sorter, self->compared[0], self->compared[1]);
}

static void
append_rows_below (SutOutlineModel *self, guint parent, GArray *rows)
{
  g_autoptr (GArray) children = g_array_new (FALSE, FALSE, sizeof (guint));

  for (guint i = parent + 1; i < node_at (self, parent)->end; i = node_at (self, i)->end)
    if (sut_outline_model_passes (self, i) && get_repeats (self, i) != SUT_REPEAT)
      g_array_append_val (children, i);
  if (is_sorted (self))
    g_array_sort_with_data (children, compare_nodes, self);
  for (guint i = 0; i < children->len; i++)
    {
      guint child = g_array_index (children, guint, i);

      g_array_append_val (rows, child);
      if (sut_outline_model_is_expanded (self, child))
        append_rows_below (self, child, rows);
    }
}

static void
remove_rows (SutOutlineModel *self, guint position, guint count)
{
  if (count == 0)
    return;
  g_array_remove_range (self->rows, position, count);
  g_list_model_items_changed (G_LIST_MODEL (self), position, count, 0);
}

/* Never in one signal with a removal: GTK would then make an item for every new row. */
static void
insert_rows (SutOutlineModel *self, guint position, const GArray *rows)
{
  if (rows->len == 0)
    return;
  g_array_insert_vals (self->rows, position, rows->data, rows->len);
  g_list_model_items_changed (G_LIST_MODEL (self), position, 0, rows->len);
}

/* Rows that stay at the top stay in place, so a filter that fills in over time does not scroll the list. */
static void
rebuild_rows (SutOutlineModel *self)
{
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (guint));
  guint root = SUT_OUTLINE_ROOT;
  guint kept = 0;

  g_array_append_val (rows, root);
  append_rows_below (self, root, rows);
  while (kept < MIN (rows->len, self->rows->len) && g_array_index (rows, guint, kept) == row_at (self, kept))
    kept++;
  g_array_remove_range (rows, 0, kept);
  remove_rows (self, kept, self->rows->len - kept);
  insert_rows (self, kept, rows);
}

static void
apply_filter (SutOutlineModel *self)
{
  guint n_nodes = sut_outline_get_n_nodes (self->outline);

  for (guint i = 0; i < n_nodes; i++)
    {
      self->flags[i] &= self->filter != NULL ? ~NODE_PASSES : ~NODE_SHUT_IN_RESULTS;
      if (self->filter == NULL || node_at (self, i)->entry == NULL
          || !self->filter (node_at (self, i), self->filter_data))
        continue;
      for (guint up = i; up != SUT_OUTLINE_NONE; up = node_at (self, up)->parent)
        self->flags[up] |= NODE_PASSES;
    }
}

static void
announce_selection (SutOutlineModel *self, guint node)
{
  guint position = sut_outline_model_get_position (self, node);

  if (position != GTK_INVALID_LIST_POSITION)
    gtk_selection_model_selection_changed (GTK_SELECTION_MODEL (self), position, 1);
}

static void
move_selection (SutOutlineModel *self, guint node)
{
  guint previous = self->selected;

  sut_outline_choices_set_wanted (self, node_at (self, node));
  if (node == previous)
    return;
  self->selected = node;
  announce_selection (self, previous);
  announce_selection (self, node);
  g_signal_emit (self, node_selected_signal, 0);
}

static GType
get_item_type (GListModel *model)
{
  return SUT_TYPE_OUTLINE_ROW;
}

static guint
get_n_items (GListModel *model)
{
  return SUT_OUTLINE_MODEL (model)->rows->len;
}

static gpointer
get_item (GListModel *model, guint position)
{
  SutOutlineModel *self = SUT_OUTLINE_MODEL (model);
  SutOutlineRow *row;

  if (position >= self->rows->len)
    return NULL;
  row = g_object_new (SUT_TYPE_OUTLINE_ROW, NULL);
  row->node = row_at (self, position);
  return row;
}

static void
list_model_init (GListModelInterface *iface)
{
  iface->get_item_type = get_item_type;
  iface->get_n_items = get_n_items;
  iface->get_item = get_item;
}

static gboolean
is_selected (GtkSelectionModel *model, guint position)
{
  SutOutlineModel *self = SUT_OUTLINE_MODEL (model);

  return position < self->rows->len && row_at (self, position) == self->selected;
}

static GtkBitset *
get_selection_in_range (GtkSelectionModel *model, guint position, guint n_items)
{
  SutOutlineModel *self = SUT_OUTLINE_MODEL (model);
  GtkBitset *selection = gtk_bitset_new_empty ();
  guint selected = sut_outline_model_get_position (self, self->selected);

  if (selected != GTK_INVALID_LIST_POSITION)
    gtk_bitset_add (selection, selected);
  return selection;
}

static gboolean
select_item (GtkSelectionModel *model, guint position, gboolean unselect_rest)
{
  SutOutlineModel *self = SUT_OUTLINE_MODEL (model);

  if (position < self->rows->len)
    move_selection (self, row_at (self, position));
  return TRUE;
}

static void
selection_model_init (GtkSelectionModelInterface *iface)
{
  iface->is_selected = is_selected;
  iface->get_selection_in_range = get_selection_in_range;
  iface->select_item = select_item;
}

static void
sut_outline_model_finalize (GObject *object)
{
  SutOutlineModel *self = SUT_OUTLINE_MODEL (object);

  sut_outline_choices_set_wanted (self, NULL);
  g_clear_pointer (&self->outline, sut_outline_unref);
  g_free (self->flags);
  g_array_unref (self->rows);
  g_hash_table_unref (self->choices);
  g_hash_table_unref (self->unfolded);
  g_free (self->repeats);
  g_clear_object (&self->sorter);
  g_object_unref (self->compared[0]);
  g_object_unref (self->compared[1]);

  G_OBJECT_CLASS (sut_outline_model_parent_class)->finalize (object);
}

static void
sut_outline_model_class_init (SutOutlineModelClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sut_outline_model_finalize;

  node_selected_signal = g_signal_new ("node-selected", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL,
                                       NULL, NULL, G_TYPE_NONE, 0);
}

static void
sut_outline_model_init (SutOutlineModel *self)
{
  self->rows = g_array_new (FALSE, FALSE, sizeof (guint));
  self->choices = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->unfolded = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->compared[0] = g_object_new (SUT_TYPE_OUTLINE_ROW, NULL);
  self->compared[1] = g_object_new (SUT_TYPE_OUTLINE_ROW, NULL);
  self->selected = SUT_OUTLINE_NONE;
}

SutOutlineModel *
sut_outline_model_new (void)
{
  return g_object_new (SUT_TYPE_OUTLINE_MODEL, NULL);
}

void
sut_outline_model_set_outline (SutOutlineModel *self, SutOutline *outline)
{
  remove_rows (self, 0, self->rows->len);
  g_clear_pointer (&self->outline, sut_outline_unref);
  g_clear_pointer (&self->flags, g_free);
  self->selected = SUT_OUTLINE_NONE;

  g_clear_pointer (&self->repeats, g_free);
  if (outline != NULL)
    {
      self->repeats = self->folds ? sut_repeats_find (outline) : NULL;
      self->outline = sut_outline_ref (outline);
      self->flags = g_new0 (guint8, sut_outline_get_n_nodes (outline));
      sut_outline_choices_recall (self);
      apply_filter (self);
      rebuild_rows (self);
    }
  g_signal_emit (self, node_selected_signal, 0);
}

void
sut_outline_model_forget (SutOutlineModel *self)
{
  g_hash_table_remove_all (self->choices);
  g_hash_table_remove_all (self->unfolded);
  sut_outline_choices_set_wanted (self, NULL);
  sut_outline_model_set_outline (self, NULL);
}

SutOutline *
sut_outline_model_get_outline (SutOutlineModel *self)
{
  return self->outline;
}

void
sut_outline_model_set_filter (SutOutlineModel *self, SutOutlineFilter filter, gpointer user_data)
{
  gboolean unchanged = filter == NULL && self->filter == NULL && !is_sorted (self);

  self->filter = filter;
  self->filter_data = user_data;
  if (self->outline == NULL || unchanged)
    return;

  apply_filter (self);
  if (filter == NULL)
    sut_outline_choices_open_ancestors (self, self->selected);
  rebuild_rows (self);
}

gboolean
sut_outline_model_passes (SutOutlineModel *self, guint node)
{
  return self->filter == NULL || (self->flags[node] & NODE_PASSES) != 0;
}

gboolean
sut_outline_model_is_expanded (SutOutlineModel *self, guint node)
{
  if (node_at (self, node)->entry != NULL)
    return FALSE;
  if (self->filter != NULL)
    return (self->flags[node] & NODE_SHUT_IN_RESULTS) == 0;
  return node == SUT_OUTLINE_ROOT || (self->flags[node] & NODE_OPEN) != 0;
}

void
sut_outline_model_set_expanded (SutOutlineModel *self, guint node, gboolean expanded, gboolean deep)
{
  guint position = sut_outline_model_get_position (self, node);
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (guint));

  if (position == GTK_INVALID_LIST_POSITION || (node == SUT_OUTLINE_ROOT && !deep))
    return;

  if (sut_outline_model_is_expanded (self, node))
    append_rows_below (self, node, rows);
  remove_rows (self, position + 1, rows->len);

  for (guint i = MAX (node, 1); i < (deep ? node_at (self, node)->end : node + 1); i++)
    if (self->filter != NULL)
      self->flags[i] = (self->flags[i] & ~NODE_SHUT_IN_RESULTS) | (expanded ? 0 : NODE_SHUT_IN_RESULTS);
    else if (node_at (self, i)->entry == NULL)
      sut_outline_choices_decide (self, i, expanded);

  g_array_set_size (rows, 0);
  if (sut_outline_model_is_expanded (self, node))
    append_rows_below (self, node, rows);
  insert_rows (self, position + 1, rows);
}

guint
sut_outline_model_get_position (SutOutlineModel *self, guint node)
{
  for (guint i = 0; i < self->rows->len; i++)
    if (row_at (self, i) == node)
      return i;
  return GTK_INVALID_LIST_POSITION;
}

guint
sut_outline_model_get_selected (SutOutlineModel *self)
{
  return self->selected;
}

void
sut_outline_model_select (SutOutlineModel *self, guint node)
{
  g_return_if_fail (self->outline != NULL && node < sut_outline_get_n_nodes (self->outline));

  if (sut_outline_model_get_position (self, node) == GTK_INVALID_LIST_POSITION)
    {
      sut_outline_choices_open_ancestors (self, node);
      rebuild_rows (self);
    }
  move_selection (self, node);
}

static void
sorter_changed_cb (SutOutlineModel *self)
{
  if (self->outline != NULL)
    rebuild_rows (self);
}

void
sut_outline_model_set_sorter (SutOutlineModel *self, GtkSorter *sorter)
{
  self->sorter = g_object_ref (sorter);
  g_signal_connect_object (sorter, "changed", G_CALLBACK (sorter_changed_cb), self, G_CONNECT_SWAPPED);
}

void
sut_outline_model_fold_repeats (SutOutlineModel *self)
{
  self->folds = TRUE;
}

guint
sut_outline_model_count_folded (SutOutlineModel *self, guint node)
{
  return get_repeats (self, node) != SUT_REPEAT ? get_repeats (self, node) : 0;
}

void
sut_outline_model_unfold (SutOutlineModel *self, guint node)
{
  sut_outline_choices_unfold (self, node_at (self, node)->parent);
  rebuild_rows (self);
}
