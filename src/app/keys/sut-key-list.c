#include "config.h"

#include <glib/gi18n.h>

#include "app/keys/sut-key-list.h"
#include "app/keys/sut-key-row.h"
#include "app/outline/sut-key-query.h"
#include "app/widgets/sut-wording.h"
#include "core/io/sut-text.h"

struct _SutKeyList
{
  GtkBox parent_instance;

  SutSide side;
  SutKeyList *partner;
  SutKeySheet *sheet; /* nullable */
  gboolean unlinked_only;
  SutRankModel *rows;
  GPtrArray *items; /* the GtkListItems that are bound */
  guint dragged, hovered;

  GtkLabel *letter, *name, *count, *empty;
  GtkWidget *search;
  GtkListView *list;
  GtkSingleSelection *selection;
  GtkAdjustment *adjustment;
};

G_DEFINE_FINAL_TYPE (SutKeyList, sut_key_list, GTK_TYPE_BOX)

enum
{
  MOVED,
  SELECTED,
  ACTIVATED,
  HOVERED,
  DROPPED,
  N_SIGNALS
};

static guint signals[N_SIGNALS];

static const SutKeyColumn *
get_column (SutKeyList *self)
{
  return &self->sheet->columns[self->side];
}

/* While the rows change one run at a time, some still have ranks of the sheet before. */
static guint
get_rank (SutKeyList *self, guint row)
{
  guint rank = sut_rank_model_get (self->rows, row);

  return self->sheet != NULL && rank < get_column (self)->positions->len ? rank : SUT_NO_RANK;
}

static SutTensor *
get_incoming_tensor (SutKeyList *self)
{
  SutKeyList *partner = self->partner;

  return partner->dragged == SUT_NO_RANK
             ? NULL
             : sut_key_column_get_entry (get_column (partner), partner->dragged)->tensor;
}

static void
show_item (SutKeyList *self, GtkListItem *item)
{
  guint rank = get_rank (self, gtk_list_item_get_position (item));

  if (rank != SUT_NO_RANK)
    sut_key_row_show (SUT_KEY_ROW (gtk_list_item_get_child (item)), get_column (self), rank,
                      get_incoming_tensor (self), rank == self->hovered);
}

static void
show_items (SutKeyList *self)
{
  for (guint i = 0; i < self->items->len; i++)
    show_item (self, g_ptr_array_index (self->items, i));
}

static void
filter (SutKeyList *self)
{
  SutKeyQuery *query = sut_key_query_new (gtk_editable_get_text (GTK_EDITABLE (self->search)));
  g_autoptr (GArray) ranks = g_array_new (FALSE, FALSE, sizeof (guint));
  const char *empty = self->unlinked_only ? _ ("All keys are linked") : _ ("No tensors");

  for (guint rank = 0; self->sheet != NULL && rank < get_column (self)->positions->len; rank++)
    if ((!self->unlinked_only || sut_key_column_is_left (get_column (self), rank))
        && (query == NULL
            || sut_key_query_matches (query, sut_key_column_get_entry (get_column (self), rank)->path->key)))
      g_array_append_val (ranks, rank);
  sut_rank_model_set (self->rows, ranks);
  show_items (self);

  gtk_label_set_text (self->empty, query != NULL ? _ ("No keys match") : empty);
  gtk_widget_set_visible (GTK_WIDGET (self->empty), self->sheet != NULL && ranks->len == 0);
  g_clear_pointer (&query, sut_key_query_free);
  g_signal_emit (self, signals[MOVED], 0);
}

/* Dragging and dropping */

static guint
get_rank_under (SutKeyList *self, gpointer controller)
{
  GtkWidget *row = gtk_event_controller_get_widget (controller);

  for (guint i = 0; i < self->items->len; i++)
    if (gtk_list_item_get_child (self->items->pdata[i]) == row)
      return get_rank (self, gtk_list_item_get_position (self->items->pdata[i]));
  return SUT_NO_RANK;
}

static void
set_hovered (SutKeyList *self, guint rank)
{
  if (self->hovered == rank)
    return;
  self->hovered = rank;
  show_items (self);
  g_signal_emit (self, signals[HOVERED], 0);
}

static gboolean
hovered_fits (SutKeyList *self)
{
  SutTensor *incoming = get_incoming_tensor (self);

  return incoming != NULL && self->hovered != SUT_NO_RANK
         && sut_tensor_same_shape (incoming,
                                   sut_key_column_get_entry (get_column (self), self->hovered)->tensor);
}

static GdkContentProvider *
drag_prepare_cb (SutKeyList *self, double x, double y, GtkDragSource *source)
{
  self->dragged = get_rank_under (self, source);
  return self->dragged == SUT_NO_RANK ? NULL : gdk_content_provider_new_typed (SUT_TYPE_KEY_LIST, self);
}

static void
drag_begin_cb (SutKeyList *self, GdkDrag *drag)
{
  SutEntry *entry = sut_key_column_get_entry (get_column (self), self->dragged);
  GtkWidget *label = gtk_label_new (NULL);

  sut_label_take (GTK_LABEL (label), sut_word_shape (entry->tensor));
  gtk_widget_add_css_class (label, "key-chip");
  gtk_drag_icon_set_child (GTK_DRAG_ICON (gtk_drag_icon_get_for_drag (drag)), label);
  /* Below the pointer, so that it hides nothing of the key under it. */
  gdk_drag_set_hotspot (drag, -14, -20);
  show_items (self->partner);
}

static void
drag_end_cb (SutKeyList *self)
{
  self->dragged = SUT_NO_RANK;
  set_hovered (self->partner, SUT_NO_RANK);
  show_items (self->partner);
}

static GdkDragAction
drop_motion_cb (SutKeyList *self, double x, double y, GtkDropTarget *target)
{
  if (get_incoming_tensor (self) != NULL)
    set_hovered (self, get_rank_under (self, target));
  return hovered_fits (self) ? GDK_ACTION_COPY : 0;
}

static void
drop_leave_cb (SutKeyList *self, GtkDropTarget *target)
{
  if (self->hovered == get_rank_under (self, target))
    set_hovered (self, SUT_NO_RANK);
}

static gboolean
drop_cb (SutKeyList *self, const GValue *value, double x, double y, GtkDropTarget *target)
{
  if (drop_motion_cb (self, x, y, target) == 0)
    return FALSE;
  g_signal_emit (self, signals[DROPPED], 0);
  return TRUE;
}

/* The rows */

static void
setup_cb (SutKeyList *self, GtkListItem *item)
{
  GtkWidget *row = g_object_new (SUT_TYPE_KEY_ROW, NULL);
  GtkDragSource *source = gtk_drag_source_new ();
  GtkDropTarget *target = gtk_drop_target_new (SUT_TYPE_KEY_LIST, GDK_ACTION_COPY);

  g_signal_connect_object (source, "prepare", G_CALLBACK (drag_prepare_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (source, "drag-begin", G_CALLBACK (drag_begin_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (source, "drag-end", G_CALLBACK (drag_end_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (target, "enter", G_CALLBACK (drop_motion_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (target, "motion", G_CALLBACK (drop_motion_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (target, "leave", G_CALLBACK (drop_leave_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (target, "drop", G_CALLBACK (drop_cb), self, G_CONNECT_SWAPPED);
  gtk_widget_add_controller (row, GTK_EVENT_CONTROLLER (source));
  gtk_widget_add_controller (row, GTK_EVENT_CONTROLLER (target));
  gtk_list_item_set_child (item, row);
}

static void
bind_cb (SutKeyList *self, GtkListItem *item)
{
  g_ptr_array_add (self->items, item);
  show_item (self, item);
}

static void
unbind_cb (SutKeyList *self, GtkListItem *item)
{
  g_ptr_array_remove_fast (self->items, item);
}

static void
moved_cb (SutKeyList *self)
{
  g_signal_emit (self, signals[MOVED], 0);
}

static void
selected_cb (SutKeyList *self)
{
  g_signal_emit (self, signals[SELECTED], 0);
}

static void
activate_cb (SutKeyList *self, guint row)
{
  gtk_single_selection_set_selected (self->selection, row);
  g_signal_emit (self, signals[ACTIVATED], 0);
}

/* Enter in the search entry goes on to the first key that it found. */
static void
search_activate_cb (SutKeyList *self)
{
  filter (self);
  if (get_rank (self, 0) == SUT_NO_RANK)
    return;
  gtk_widget_activate_action (GTK_WIDGET (self->list), "list.select-item", "(ubb)", 0, FALSE, FALSE);
  gtk_widget_child_focus (GTK_WIDGET (self->list), GTK_DIR_TAB_FORWARD);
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
  const SutKeyColumn *column = get_column (self);
  g_autofree char *left = sut_word_count (column->n_left);
  g_autofree char *all = sut_word_count (column->positions->len);

  sut_label_take (self->name, sut_text_printable (column->model->location->name));
  /* Translators: how many keys are not linked yet, and how many there are. */
  sut_label_take (self->count,
                  g_strdup_printf (ngettext ("%s of %s left", "%s of %s left", column->n_left), left, all));
}

void
sut_key_list_show (SutKeyList *self, SutKeySheet *sheet, gboolean unlinked_only)
{
  g_autoptr (SutKeySheet) old = self->sheet;

  self->sheet = sheet != NULL ? sut_key_sheet_ref (sheet) : NULL;
  self->unlinked_only = unlinked_only;
  if (sheet == NULL || old == NULL
      || old->columns[self->side].positions->len != get_column (self)->positions->len)
    self->dragged = self->hovered = SUT_NO_RANK;
  if (sheet != NULL)
    show_heading (self);
  filter (self);
}

void
sut_key_list_focus_search (SutKeyList *self)
{
  gtk_widget_grab_focus (self->search);
}

guint
sut_key_list_get_selected (SutKeyList *self)
{
  return get_rank (self, gtk_single_selection_get_selected (self->selection));
}

guint
sut_key_list_get_dragged (SutKeyList *self)
{
  return self->dragged;
}

guint
sut_key_list_get_hovered (SutKeyList *self)
{
  return self->hovered;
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

  gtk_single_selection_set_selected (
      self->selection, sut_rank_model_find (self->rows, rank, &row) ? row : GTK_INVALID_LIST_POSITION);
  if (find_y (self->partner, partner_rank, GTK_WIDGET (self), &geometry, &level)
      && find_y (self, rank, GTK_WIDGET (self), &geometry, &y) && (y < geometry.top || y > geometry.bottom))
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

  G_OBJECT_CLASS (sut_key_list_parent_class)->finalize (object);
}

static void
sut_key_list_class_init (SutKeyListClass *klass)
{
  static const char *const names[N_SIGNALS] = { "moved", "selected", "activated", "hovered", "dropped" };
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = sut_key_list_finalize;
  for (int i = 0; i < N_SIGNALS; i++)
    signals[i] =
        g_signal_new (names[i], SUT_TYPE_KEY_LIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);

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
  self->dragged = self->hovered = SUT_NO_RANK;
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_single_selection_set_model (self->selection, G_LIST_MODEL (self->rows));
}
