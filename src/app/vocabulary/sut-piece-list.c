#include "config.h"

#include "app/vocabulary/sut-piece-list.h"

#include "app/sut-task.h"
#include "app/vocabulary/sut-overview.h"
#include "app/vocabulary/sut-piece-row.h"
#include "app/vocabulary/sut-slots.h"
#include "app/widgets/sut-tab-stop.h"
#include "app/widgets/sut-widget-utils.h"
#include "core/io/sut-text.h"

#include <glib/gi18n.h>

struct _SutPieceList
{
  GtkBox parent_instance;

  GtkLabel *heading, *name, *sizes;
  GtkEditable *search;
  SutOverview *overview;
  SutPieceRow *titles;
  GtkWidget *list, *none;
  GtkAdjustment *scroll;
  GtkSelectionModel *selection;
  SutSlots *slots;

  SutPieceSheet *next; /* shown once it has been filtered */
  SutPieceFilter filter;
  char *query; /* nullable: the text last searched for */
  SutTask *task;

  SutPieceSheet *sheet;
  SutStrips *strips;
  GArray *shown;     /* of guint: the rows that pass */
  GHashTable *items; /* the GtkListItems that are bound */
  gint64 pointed, dragged;
  gboolean draggable, rewinds;
  gboolean enters; /* the first piece found is to be selected */
};

G_DEFINE_FINAL_TYPE (SutPieceList, sut_piece_list, GTK_TYPE_BOX)

/* Rows */

static void
show_item (SutPieceList *self, GtkListItem *item)
{
  SutPieceRow *widget = SUT_PIECE_ROW (gtk_list_item_get_child (item));
  guint position = gtk_list_item_get_position (item);
  gint64 row =
      position < self->shown->len ? (gint64) g_array_index (self->shown, guint, position) : SUT_NO_ID;

  sut_piece_row_set (widget, row != SUT_NO_ID ? self->sheet : NULL, self->strips, row);
  sut_widget_set_class (widget, "pointed", row == self->pointed);
}

static void
show_items (SutPieceList *self)
{
  GHashTableIter iter;
  gpointer item;

  for (g_hash_table_iter_init (&iter, self->items); g_hash_table_iter_next (&iter, &item, NULL);)
    show_item (self, item);
}

static void
redraw_items (SutPieceList *self)
{
  GHashTableIter iter;
  gpointer item;

  for (g_hash_table_iter_init (&iter, self->items); g_hash_table_iter_next (&iter, &item, NULL);)
    gtk_widget_queue_draw (gtk_list_item_get_child (item));
}

/* Returns: the row under @controller if it has a piece and may take part in a drag on that side. */
static gint64
get_draggable_row (SutPieceList *self, gpointer controller, gboolean is_new)
{
  gint64 row = sut_piece_row_get_row (SUT_PIECE_ROW (gtk_event_controller_get_widget (controller)));

  return self->draggable && self->sheet != NULL && self->sheet->is_new == is_new
                 && sut_piece_sheet_get_piece (self->sheet, row) != NULL
             ? row
             : SUT_NO_ID;
}

static GdkContentProvider *
drag_prepare_cb (SutPieceList *self, double x, double y, GtkDragSource *source)
{
  self->dragged = get_draggable_row (self, source, FALSE);
  return self->dragged != SUT_NO_ID ? gdk_content_provider_new_typed (SUT_TYPE_PIECE_LIST, self) : NULL;
}

static void
drag_begin_cb (SutPieceList *self, GdkDrag *drag)
{
  sut_drag_take_chip (drag, sut_piece_sheet_dup_text (self->sheet, self->dragged));
}

static gboolean
drop_accept_cb (SutPieceList *self, GdkDrop *drop, GtkDropTarget *target)
{
  return get_draggable_row (self, target, TRUE) != SUT_NO_ID
         && gdk_content_formats_contain_gtype (gdk_drop_get_formats (drop), SUT_TYPE_PIECE_LIST);
}

static gboolean
drop_cb (SutPieceList *self, const GValue *value, double x, double y, GtkDropTarget *target)
{
  SutPieceList *source = g_value_get_object (value);
  gint64 row = get_draggable_row (self, target, TRUE);

  if (row == SUT_NO_ID || source->dragged == SUT_NO_ID
      || gtk_widget_get_root (GTK_WIDGET (source)) != gtk_widget_get_root (GTK_WIDGET (self)))
    return FALSE;
  g_signal_emit_by_name (self, "dropped", (guint) source->dragged, (guint) row);
  return TRUE;
}

static void
setup_cb (SutPieceList *self, GtkListItem *item)
{
  GtkWidget *row = g_object_new (SUT_TYPE_PIECE_ROW, NULL);
  GtkDragSource *source = gtk_drag_source_new ();
  GtkDropTarget *target = gtk_drop_target_new (SUT_TYPE_PIECE_LIST, GDK_ACTION_COPY);

  g_signal_connect_object (source, "prepare", G_CALLBACK (drag_prepare_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (source, "drag-begin", G_CALLBACK (drag_begin_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (target, "accept", G_CALLBACK (drop_accept_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (target, "drop", G_CALLBACK (drop_cb), self, G_CONNECT_SWAPPED);
  gtk_widget_add_controller (row, GTK_EVENT_CONTROLLER (source));
  gtk_widget_add_controller (row, GTK_EVENT_CONTROLLER (target));
  gtk_list_item_set_child (item, row);
}

static void
bind_cb (SutPieceList *self, GtkListItem *item)
{
  g_hash_table_add (self->items, item);
  show_item (self, item);
}

static void
unbind_cb (SutPieceList *self, GtkListItem *item)
{
  g_hash_table_remove (self->items, item);
  sut_piece_row_set (SUT_PIECE_ROW (gtk_list_item_get_child (item)), NULL, NULL, SUT_NO_ID);
}

/* Scrolling and selecting */

/* Returns: the position of the first listed row from @row on, which may be the end. */
static guint
find_position (SutPieceList *self, guint row)
{
  guint low = 0, high = self->shown->len;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (g_array_index (self->shown, guint, middle) < row)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

static gboolean
is_listed_at (SutPieceList *self, guint position, gint64 row)
{
  return position < self->shown->len && g_array_index (self->shown, guint, position) == row;
}

static void
scroll_to (SutPieceList *self, guint position)
{
  if (self->shown->len > 0)
    gtk_widget_activate_action (self->list, "list.scroll-to-item", "u", MIN (position, self->shown->len - 1));
}

static void
picked_cb (SutPieceList *self, guint row)
{
  scroll_to (self, find_position (self, row));
}

static void
scrolled_cb (SutPieceList *self)
{
  double share = gtk_adjustment_get_value (self->scroll) / MAX (gtk_adjustment_get_upper (self->scroll), 1);
  guint position = (guint) (share * self->shown->len);

  if (position < self->shown->len)
    sut_overview_set_mark (self->overview, g_array_index (self->shown, guint, position));
}

static void
selection_changed_cb (SutPieceList *self)
{
  g_signal_emit_by_name (self, "selected");
}

guint
sut_piece_list_count_selected (SutPieceList *self)
{
  g_autoptr (GtkBitset) selected = gtk_selection_model_get_selection (self->selection);

  return gtk_bitset_get_size (selected);
}

guint
sut_piece_list_get_selected (SutPieceList *self, guint nth)
{
  g_autoptr (GtkBitset) selected = gtk_selection_model_get_selection (self->selection);

  return g_array_index (self->shown, guint, gtk_bitset_get_nth (selected, nth));
}

void
sut_piece_list_point_at (SutPieceList *self, gint64 row)
{
  guint position = find_position (self, row);

  if (row == self->pointed)
    return;
  self->pointed = row;
  show_items (self);
  if (is_listed_at (self, position, row))
    scroll_to (self, position);
}

static void
show_rows (SutPieceList *self)
{
  sut_slots_set_count (self->slots, self->shown->len);
  show_items (self);
  gtk_widget_set_visible (self->none, self->sheet != NULL && self->shown->len == 0);
  scrolled_cb (self);
}

void
sut_piece_list_select (SutPieceList *self, guint row)
{
  guint position = find_position (self, row);

  gtk_selection_model_unselect_all (self->selection);
  if (!is_listed_at (self, position, row))
    {
      g_array_insert_val (self->shown, position, row);
      show_rows (self);
    }
  gtk_selection_model_select_item (self->selection, position, TRUE);
  scroll_to (self, position);
}

/* Filtering */

typedef struct
{
  SutPieceSheet *sheet;
  SutPieceFilter filter;
  char *query;
} Search;

static void
free_search (gpointer data)
{
  Search *search = data;

  sut_piece_sheet_unref (search->sheet);
  g_free (search->query);
  g_free (search);
}

static gpointer
filter_run (gpointer input, SutJob *job, GError **error)
{
  Search *search = input;

  return sut_piece_sheet_filter (search->sheet, &search->filter, search->query, job, error);
}

static void
take_next_sheet (SutPieceList *self)
{
  g_clear_object (&self->strips);
  g_clear_pointer (&self->sheet, sut_piece_sheet_unref);
  if (self->next != NULL)
    {
      self->sheet = sut_piece_sheet_ref (self->next);
      self->strips = sut_strips_new (self->sheet);
      g_signal_connect_swapped (self->strips, "loaded", G_CALLBACK (redraw_items), self);
    }
  self->pointed = self->dragged = SUT_NO_ID;
  sut_piece_row_set (self->titles, self->sheet, NULL, SUT_NO_ID);
  sut_overview_set_sheet (self->overview, self->sheet);
}

static void
filter_done (gpointer owner, gpointer result, const GError *error)
{
  SutPieceList *self = owner;

  gtk_selection_model_unselect_all (self->selection);
  if (self->rewinds)
    scroll_to (self, 0);
  self->rewinds = FALSE;
  g_array_unref (self->shown);
  self->shown = result;
  if (self->sheet != self->next)
    take_next_sheet (self);
  show_rows (self);
  if (self->enters && self->shown->len > 0)
    {
      gtk_selection_model_select_item (self->selection, 0, TRUE);
      gtk_widget_child_focus (gtk_widget_get_ancestor (self->list, SUT_TYPE_TAB_STOP), GTK_DIR_TAB_FORWARD);
    }
  self->enters = FALSE;
}

static const SutTaskType filter_task = { filter_run, filter_done, free_search,
                                         (GDestroyNotify) g_array_unref };

static void
refilter (SutPieceList *self)
{
  Search *search;

  sut_task_clear (&self->task);
  if (self->next == NULL)
    {
      filter_done (self, g_array_new (FALSE, FALSE, sizeof (guint)), NULL);
      return;
    }
  g_free (self->query);
  self->query = g_strdup (gtk_editable_get_text (self->search));
  search = g_new (Search, 1);
  *search = (Search){ sut_piece_sheet_ref (self->next), self->filter, g_strdup (self->query) };
  sut_task_start (&self->task, &filter_task, self, search);
}

static void
search_changed_cb (SutPieceList *self)
{
  self->rewinds = TRUE;
  refilter (self);
}

/* The entry says that it has changed a moment late, perhaps after Enter has been pressed. */
static void
typed_cb (SutPieceList *self)
{
  if (g_strcmp0 (gtk_editable_get_text (self->search), self->query) != 0)
    search_changed_cb (self);
}

static void
search_activate_cb (SutPieceList *self)
{
  self->enters = TRUE;
  search_changed_cb (self);
}

static void
stop_search_cb (SutPieceList *self)
{
  gtk_editable_set_text (self->search, "");
}

void
sut_piece_list_set_filter (SutPieceList *self, const SutPieceFilter *filter)
{
  self->filter = *filter;
  search_changed_cb (self);
}

static void
show_title (SutPieceList *self, const char *heading, const char *name)
{
  SutPieceSheet *sheet = self->next;
  guint n_tokens = sheet->n_rows - sheet->kinds[SUT_KIND_SPARE];
  guint n_rows = sheet->table != NULL ? sheet->table->shape[sheet->axis] : 0;
  g_autofree char *file = sut_text_printable (sheet->vocabulary->tokenizer->name);
  g_autofree char *search = g_strdup_printf (_ ("Search: %s"), heading);
  GString *sizes = g_string_new (NULL);

  g_string_printf (sizes, ngettext ("%'u token", "%'u tokens", n_tokens), n_tokens);
  if (n_rows > 0)
    g_string_append_printf (g_string_append (sizes, " · "), ngettext ("%'u row", "%'u rows", n_rows), n_rows);
  sut_label_take (self->sizes, g_string_free (sizes, FALSE));
  gtk_label_set_text (self->heading, heading);
  sut_label_take (self->name, sut_text_printable (name));
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->name), file);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->list), GTK_ACCESSIBLE_PROPERTY_LABEL, heading, -1);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->search), GTK_ACCESSIBLE_PROPERTY_LABEL, search, -1);
}

void
sut_piece_list_set_sheet (SutPieceList *self, SutPieceSheet *sheet, const char *heading, const char *name)
{
  g_clear_pointer (&self->next, sut_piece_sheet_unref);
  if (sheet != NULL)
    {
      self->next = sut_piece_sheet_ref (sheet);
      show_title (self, heading, name);
    }
  gtk_widget_set_visible (GTK_WIDGET (self), sheet != NULL);
  gtk_selection_model_unselect_all (self->selection);
  refilter (self);
}

SutPieceSheet *
sut_piece_list_get_sheet (SutPieceList *self)
{
  return self->sheet;
}

void
sut_piece_list_set_draggable (SutPieceList *self, gboolean draggable)
{
  self->draggable = draggable;
}

void
sut_piece_list_start_search (SutPieceList *self)
{
  gtk_widget_grab_focus (GTK_WIDGET (self->search));
}

static void
sut_piece_list_dispose (GObject *object)
{
  SutPieceList *self = SUT_PIECE_LIST (object);

  sut_task_clear (&self->task);
  g_clear_object (&self->strips);
  g_signal_handlers_disconnect_by_data (self->scroll, self);
  g_signal_handlers_disconnect_by_data (self->selection, self);
  g_clear_pointer (&self->query, g_free);
  G_OBJECT_CLASS (sut_piece_list_parent_class)->dispose (object);
}

static void
sut_piece_list_finalize (GObject *object)
{
  SutPieceList *self = SUT_PIECE_LIST (object);

  g_clear_pointer (&self->next, sut_piece_sheet_unref);
  g_clear_pointer (&self->sheet, sut_piece_sheet_unref);
  g_array_unref (self->shown);
  g_hash_table_unref (self->items);
  G_OBJECT_CLASS (sut_piece_list_parent_class)->finalize (object);
}

static void
sut_piece_list_class_init (SutPieceListClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_piece_list_dispose;
  G_OBJECT_CLASS (klass)->finalize = sut_piece_list_finalize;

  g_signal_new ("selected", SUT_TYPE_PIECE_LIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  g_signal_new ("dropped", SUT_TYPE_PIECE_LIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 2,
                G_TYPE_UINT, G_TYPE_UINT);

  g_type_ensure (SUT_TYPE_OVERVIEW);
  g_type_ensure (SUT_TYPE_PIECE_ROW);
  g_type_ensure (SUT_TYPE_SLOTS);
  g_type_ensure (SUT_TYPE_TAB_STOP);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-piece-list.ui");
  gtk_widget_class_bind_template_child (widget_class, SutPieceList, heading);
  gtk_widget_class_bind_template_child (widget_class, SutPieceList, name);
  gtk_widget_class_bind_template_child (widget_class, SutPieceList, sizes);
  gtk_widget_class_bind_template_child (widget_class, SutPieceList, search);
  gtk_widget_class_bind_template_child (widget_class, SutPieceList, overview);
  gtk_widget_class_bind_template_child (widget_class, SutPieceList, titles);
  gtk_widget_class_bind_template_child (widget_class, SutPieceList, list);
  gtk_widget_class_bind_template_child (widget_class, SutPieceList, none);
  gtk_widget_class_bind_template_child (widget_class, SutPieceList, scroll);
  gtk_widget_class_bind_template_child (widget_class, SutPieceList, selection);
  gtk_widget_class_bind_template_child (widget_class, SutPieceList, slots);
  gtk_widget_class_bind_template_callback (widget_class, bind_cb);
  gtk_widget_class_bind_template_callback (widget_class, picked_cb);
  gtk_widget_class_bind_template_callback (widget_class, scrolled_cb);
  gtk_widget_class_bind_template_callback (widget_class, search_activate_cb);
  gtk_widget_class_bind_template_callback (widget_class, typed_cb);
  gtk_widget_class_bind_template_callback (widget_class, selection_changed_cb);
  gtk_widget_class_bind_template_callback (widget_class, setup_cb);
  gtk_widget_class_bind_template_callback (widget_class, stop_search_cb);
  gtk_widget_class_bind_template_callback (widget_class, unbind_cb);
}

static void
sut_piece_list_init (SutPieceList *self)
{
  self->shown = g_array_new (FALSE, FALSE, sizeof (guint));
  self->items = g_hash_table_new (NULL, NULL);
  self->pointed = self->dragged = SUT_NO_ID;
  gtk_widget_init_template (GTK_WIDGET (self));
}
