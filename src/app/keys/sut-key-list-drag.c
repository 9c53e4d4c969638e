/* Dragging rows from a list of keys onto those of its partner. */
#include "config.h"

#include <glib/gi18n.h>

#include "app/keys/sut-key-drop.h"
#include "app/keys/sut-key-list-private.h"
#include "app/widgets/sut-widget-utils.h"
#include "app/widgets/sut-wording.h"

static gboolean
is_selected (SutKeyList *self, guint rank)
{
  guint row;

  return sut_rank_model_find (self->rows, rank, &row)
         && gtk_selection_model_is_selected (self->selection, row);
}

/* A selected row stands for all that are, in a drag and in a drop. */
static void
pick (SutKeyList *self, guint rank, GArray *ranks)
{
  g_array_set_size (ranks, 0);
  if (is_selected (self, rank))
    g_array_append_vals (ranks, self->selected->data, self->selected->len);
  else if (rank != SUT_NO_RANK)
    g_array_append_val (ranks, rank);
}

SutFit
sut_key_list_get_fit (SutKeyList *self, guint rank)
{
  g_autoptr (GArray) landing = g_array_new (FALSE, FALSE, sizeof (guint));
  g_autoptr (SutKeyDrop) drop = NULL;
  const GArray *ranks[SUT_N_SIDES];

  if (self->partner->dragged->len == 0 || rank == SUT_NO_RANK)
    return SUT_FIT_NO_DRAG;
  pick (self, rank, landing);
  ranks[self->side] = landing;
  ranks[self->partner->side] = self->partner->dragged;
  drop = sut_key_drop_new (self->sheet, ranks);
  if (drop->fittings->len == 0)
    sut_key_drop_add_suggestion (drop, self->sheet);
  if (drop->fittings->len == 0)
    return SUT_FIT_NEVER;
  return sut_key_drop_is_plain (drop) && !drop->sub_trees ? SUT_FIT_AS_IT_IS : SUT_FIT_SOMEHOW;
}

static guint
get_rank_under (SutKeyList *self, gpointer controller)
{
  return sut_key_list_get_rank_of (self, gtk_event_controller_get_widget (controller));
}

static void
set_hovered (SutKeyList *self, guint rank)
{
  guint before = self->hovered;

  if (before == rank)
    return;
  self->hovered = rank;
  pick (self, rank, self->landing);
  for (guint i = 0; i < self->items->len; i++)
    {
      guint shown = sut_key_list_get_rank (self, gtk_list_item_get_position (self->items->pdata[i]));

      if (shown == rank || shown == before)
        sut_key_list_show_item (self, self->items->pdata[i]);
    }
  g_signal_emit_by_name (self, "hovered");
}

static GdkContentProvider *
drag_prepare_cb (SutKeyList *self, double x, double y, GtkDragSource *source)
{
  pick (self, get_rank_under (self, source), self->dragged);
  return self->dragged->len == 0 ? NULL : gdk_content_provider_new_typed (SUT_TYPE_KEY_LIST, self);
}

static char *
word_dragged (SutKeyList *self)
{
  guint first = g_array_index (self->dragged, guint, 0), count = 0;

  if (self->dragged->len == 1
      && sut_key_tree_get (sut_key_list_get_tree (self), first)->kind != SUT_KEY_NODE_GROUP)
    return sut_word_shape (sut_key_tree_get_entry (sut_key_list_get_tree (self), first)->tensor);
  for (guint i = 0; i < self->dragged->len; i++)
    count += sut_key_tree_get (sut_key_list_get_tree (self), g_array_index (self->dragged, guint, i))->n_keys;
  return g_strdup_printf (ngettext ("%u key", "%u keys", count), count);
}

static void
drag_begin_cb (SutKeyList *self, GdkDrag *drag)
{
  sut_drag_take_chip (drag, word_dragged (self));
  sut_key_list_show_items (self->partner);
}

static void
drag_end_cb (SutKeyList *self)
{
  g_array_set_size (self->dragged, 0);
  set_hovered (self->partner, SUT_NO_RANK);
  sut_key_list_show_items (self->partner);
}

static GdkDragAction
drop_motion_cb (SutKeyList *self, double x, double y, GtkDropTarget *target)
{
  if (self->partner->dragged->len > 0)
    set_hovered (self, get_rank_under (self, target));
  return sut_key_list_get_fit (self, self->hovered) > SUT_FIT_NEVER ? GDK_ACTION_COPY : 0;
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
  g_signal_emit_by_name (self, "dropped");
  return TRUE;
}

void
sut_key_list_add_drag (SutKeyList *self, GtkWidget *row)
{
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
}

const GArray *
sut_key_list_get_drag_end (SutKeyList *self)
{
  return self->dragged->len > 0 ? self->dragged : self->landing;
}
