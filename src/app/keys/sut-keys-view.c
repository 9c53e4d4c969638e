#include "config.h"

#include <glib/gi18n.h>

#include "app/keys/sut-gestures.h"
#include "app/keys/sut-key-curves.h"
#include "app/keys/sut-keys-view.h"
#include "app/sut-task.h"
#include "app/widgets/sut-wording.h"
#include "core/io/sut-text.h"

struct _SutKeysView
{
  AdwBin parent_instance;

  SutDocument *document;
  SutGestures *gestures;
  SutKeySheet *sheet; /* nullable */
  SutTask *task;
  gboolean stale;      /* the document changed while the view was hidden */
  gboolean updating;   /* the selections change, but not by the user */
  SutSide active_side; /* of the latest selection */

  GtkStack *pages;
  GtkToggleButton *unlinked_only;
  GtkWidget *finish;
  SutKeyList *lists[SUT_N_SIDES];
  SutKeyCurves *curves;
  GtkLabel *status;
};

G_DEFINE_FINAL_TYPE (SutKeysView, sut_keys_view, ADW_TYPE_BIN)

typedef struct
{
  SutState *state;
  SutModel *b; /* nullable */
} Inputs;

static SutSide
get_side (SutKeysView *self, SutKeyList *list)
{
  return list == self->lists[SUT_SIDE_A] ? SUT_SIDE_A : SUT_SIDE_B;
}

static gboolean
get_selected_pair (SutKeysView *self, guint ranks[SUT_N_SIDES])
{
  for (int side = 0; side < SUT_N_SIDES; side++)
    ranks[side] = sut_key_list_get_selected (self->lists[side]);
  return ranks[SUT_SIDE_A] != SUT_NO_RANK && ranks[SUT_SIDE_B] != SUT_NO_RANK;
}

static gboolean
get_dragged_pair (SutKeysView *self, guint ranks[SUT_N_SIDES])
{
  for (int side = 0; side < SUT_N_SIDES; side++)
    ranks[side] =
        MIN (sut_key_list_get_dragged (self->lists[side]), sut_key_list_get_hovered (self->lists[side]));
  return ranks[SUT_SIDE_A] != SUT_NO_RANK && ranks[SUT_SIDE_B] != SUT_NO_RANK;
}

/* Returns: (nullable): a link of the key that was selected last. */
static const SutKeyEdge *
get_active_edge (SutKeysView *self)
{
  guint rank = sut_key_list_get_selected (self->lists[self->active_side]);

  return rank == SUT_NO_RANK ? NULL : sut_key_sheet_find_edge (self->sheet, self->active_side, rank);
}

/* The status line */

static SutEntry *
get_entry (SutKeysView *self, const guint ranks[SUT_N_SIDES], SutSide side)
{
  return sut_key_column_get_entry (&self->sheet->columns[side], ranks[side]);
}

static char *
describe_pair (SutKeysView *self, const guint ranks[SUT_N_SIDES])
{
  g_autofree char *from = sut_text_printable (get_entry (self, ranks, SUT_SIDE_A)->path->key);
  g_autofree char *to = sut_text_printable (get_entry (self, ranks, SUT_SIDE_B)->path->key);
  g_autofree char *found = sut_word_shape (get_entry (self, ranks, SUT_SIDE_A)->tensor);
  g_autofree char *wanted = sut_word_shape (get_entry (self, ranks, SUT_SIDE_B)->tensor);

  if (sut_key_sheet_fits (self->sheet, ranks))
    return g_strdup_printf ("%s → %s", from, to);
  return g_strdup_printf (_ ("The shape %s does not fit %s"), found, wanted);
}

static char *
describe_progress (SutKeysView *self)
{
  guint left = self->sheet->columns[SUT_SIDE_B].n_left;
  guint unused = self->sheet->columns[SUT_SIDE_A].n_left;

  if (self->sheet->edges->len == 0)
    return g_strdup (_ ("Drag a key of A onto the key of B that it should become"));
  if (left > 0)
    return g_strdup_printf (
        ngettext ("%u key of B still needs a link", "%u keys of B still need a link", left), left);
  if (unused > 0)
    return g_strdup_printf (ngettext ("All keys of B are linked, and %u of A is left over",
                                      "All keys of B are linked, and %u of A are left over", unused),
                            unused);
  return g_strdup (_ ("Every key has its place"));
}

static void
update_controls (SutKeysView *self)
{
  guint selected[SUT_N_SIDES], dragged[SUT_N_SIDES];
  const guint *pair = NULL;
  const SutKeyEdge *edge;
  gboolean has_pair, is_linked;

  if (self->sheet == NULL || self->updating)
    return;
  edge = get_active_edge (self);
  has_pair = get_selected_pair (self, selected);
  is_linked = edge != NULL && memcmp (edge->ranks, selected, sizeof selected) == 0;
  if (get_dragged_pair (self, dragged))
    pair = dragged;
  else if (has_pair)
    pair = selected;
  else if (edge != NULL)
    pair = edge->ranks;

  sut_label_take (self->status, pair != NULL ? describe_pair (self, pair) : describe_progress (self));
  sut_widget_set_class (self->status, "error", pair != NULL && !sut_key_sheet_fits (self->sheet, pair));
  sut_widget_set_class (self->finish, "suggested-action", self->sheet->columns[SUT_SIDE_B].n_left == 0);
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "keys.unlink", edge != NULL);
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "keys.link",
                                 has_pair && !is_linked && sut_key_sheet_fits (self->sheet, selected));
}

/* Following the document */

static void
show_sheet (SutKeysView *self)
{
  self->updating = TRUE;
  for (int side = 0; side < SUT_N_SIDES; side++)
    sut_key_list_show (self->lists[side], self->sheet, gtk_toggle_button_get_active (self->unlinked_only));
  self->updating = FALSE;
  sut_key_curves_show (self->curves, self->sheet);
  update_controls (self);
}

static gpointer
make_sheet (gpointer input, SutJob *job, GError **error)
{
  const Inputs *inputs = input;

  return sut_key_sheet_new (inputs->state, inputs->b);
}

static void
sheet_made (gpointer owner, gpointer result, const GError *error)
{
  SutKeysView *self = owner;

  g_clear_pointer (&self->sheet, sut_key_sheet_unref);
  self->sheet = result;
  show_sheet (self);
  gtk_stack_set_visible_child_name (self->pages, self->sheet != NULL ? "keys" : "no-b");
}

static void
inputs_free (gpointer data)
{
  Inputs *inputs = data;

  g_clear_pointer (&inputs->b, sut_model_unref);
  sut_state_unref (inputs->state);
  g_free (inputs);
}

static void
refresh (SutKeysView *self)
{
  static const SutTaskType task_type = { make_sheet, sheet_made, inputs_free,
                                         (GDestroyNotify) sut_key_sheet_unref };
  SutState *state = sut_document_get_link_state (self->document);
  SutModel *b = sut_document_get_b (self->document);
  Inputs *inputs;

  sut_task_clear (&self->task);
  self->stale = !gtk_widget_get_mapped (GTK_WIDGET (self));
  if (self->stale)
    return;
  if (state == NULL || (state->links == NULL && b == NULL))
    {
      sheet_made (self, NULL, NULL);
      return;
    }
  if (self->sheet == NULL)
    gtk_stack_set_visible_child_name (self->pages, "loading");
  inputs = g_new (Inputs, 1);
  *inputs = (Inputs){ sut_state_ref (state), b != NULL ? sut_model_ref (b) : NULL };
  sut_task_start (&self->task, &task_type, self, inputs);
}

static void
sut_keys_view_map (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (sut_keys_view_parent_class)->map (widget);

  if (SUT_KEYS_VIEW (widget)->stale)
    refresh (SUT_KEYS_VIEW (widget));
}

/* What the user does */

/* A linked key brings its partner, unless a key that is still left waits on the other side to be linked. */
static void
select_partner (SutKeysView *self)
{
  SutSide other = sut_side_opposite (self->active_side);
  guint waiting = sut_key_list_get_selected (self->lists[other]);
  const SutKeyEdge *edge = get_active_edge (self);

  if (edge == NULL
      || (waiting != SUT_NO_RANK && sut_key_column_is_left (&self->sheet->columns[other], waiting)))
    return;
  self->updating = TRUE;
  sut_key_list_select (self->lists[other], edge->ranks[other], edge->ranks[self->active_side]);
  self->updating = FALSE;
}

static void
selected_cb (SutKeysView *self, SutKeyList *list)
{
  SutSide side = get_side (self, list);

  if (self->updating)
    return;
  self->active_side = sut_key_list_get_selected (list) != SUT_NO_RANK ? side : sut_side_opposite (side);
  if (self->active_side == side)
    select_partner (self);
  update_controls (self);
}

static void
activated_cb (SutKeysView *self)
{
  gtk_widget_activate_action (GTK_WIDGET (self), "keys.link", NULL);
}

static void
dropped_cb (SutKeysView *self)
{
  guint ranks[SUT_N_SIDES];

  if (get_dragged_pair (self, ranks))
    sut_gestures_link (self->gestures, self->sheet, ranks);
}

static void
link_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  SutKeysView *self = SUT_KEYS_VIEW (widget);
  guint ranks[SUT_N_SIDES];

  if (get_selected_pair (self, ranks))
    sut_gestures_link (self->gestures, self->sheet, ranks);
}

static void
unlink_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  SutKeysView *self = SUT_KEYS_VIEW (widget);
  const SutKeyEdge *edge = get_active_edge (self);

  if (edge != NULL)
    sut_gestures_unlink (self->gestures, self->sheet, self->active_side, edge->ranks[self->active_side]);
}

static void
link_same_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  SutKeysView *self = SUT_KEYS_VIEW (widget);

  if (self->sheet != NULL)
    sut_gestures_link_same_names (self->gestures, self->sheet);
}

/* From one list to the other, and back. */
static void
search_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  SutKeysView *self = SUT_KEYS_VIEW (widget);
  GtkWidget *focus = gtk_root_get_focus (gtk_widget_get_root (widget));
  gboolean in_a = focus != NULL && gtk_widget_is_ancestor (focus, GTK_WIDGET (self->lists[SUT_SIDE_A]));

  sut_key_list_focus_search (self->lists[in_a ? SUT_SIDE_B : SUT_SIDE_A]);
}

/* The object */

static void
sut_keys_view_dispose (GObject *object)
{
  SutKeysView *self = SUT_KEYS_VIEW (object);

  self->updating = TRUE;
  if (self->document != NULL)
    g_signal_handlers_disconnect_by_data (self->document, self);
  sut_task_clear (&self->task);
  g_clear_object (&self->gestures);
  g_clear_object (&self->document);
  g_clear_pointer (&self->sheet, sut_key_sheet_unref);

  G_OBJECT_CLASS (sut_keys_view_parent_class)->dispose (object);
}

static void
sut_keys_view_class_init (SutKeysViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_keys_view_dispose;
  widget_class->map = sut_keys_view_map;

  gtk_widget_class_install_action (widget_class, "keys.link", NULL, link_action);
  gtk_widget_class_install_action (widget_class, "keys.unlink", NULL, unlink_action);
  gtk_widget_class_install_action (widget_class, "keys.link-same", NULL, link_same_action);
  gtk_widget_class_install_action (widget_class, "view.search", NULL, search_action);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Delete, 0, "keys.unlink", NULL);

  g_type_ensure (SUT_TYPE_KEY_LIST);
  g_type_ensure (SUT_TYPE_KEY_CURVES);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-keys-view.ui");
  gtk_widget_class_bind_template_child (widget_class, SutKeysView, pages);
  gtk_widget_class_bind_template_child (widget_class, SutKeysView, unlinked_only);
  gtk_widget_class_bind_template_child (widget_class, SutKeysView, finish);
  gtk_widget_class_bind_template_child (widget_class, SutKeysView, curves);
  gtk_widget_class_bind_template_child (widget_class, SutKeysView, status);
  gtk_widget_class_bind_template_child_full (widget_class, "a_list", FALSE,
                                             G_STRUCT_OFFSET (SutKeysView, lists[SUT_SIDE_A]));
  gtk_widget_class_bind_template_child_full (widget_class, "b_list", FALSE,
                                             G_STRUCT_OFFSET (SutKeysView, lists[SUT_SIDE_B]));
  gtk_widget_class_bind_template_callback (widget_class, show_sheet);
}

static void
sut_keys_view_init (SutKeysView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  for (SutSide side = SUT_SIDE_A; side < SUT_N_SIDES; side++)
    {
      SutKeyList *list = self->lists[side];

      sut_key_list_pair (list, side, self->lists[sut_side_opposite (side)]);
      g_signal_connect_object (list, "selected", G_CALLBACK (selected_cb), self, G_CONNECT_SWAPPED);
      g_signal_connect_object (list, "activated", G_CALLBACK (activated_cb), self, G_CONNECT_SWAPPED);
      g_signal_connect_object (list, "hovered", G_CALLBACK (update_controls), self, G_CONNECT_SWAPPED);
      g_signal_connect_object (list, "dropped", G_CALLBACK (dropped_cb), self, G_CONNECT_SWAPPED);
    }
  sut_key_curves_follow (self->curves, self->lists);
}

GtkWidget *
sut_keys_view_new (SutDocument *document)
{
  SutKeysView *self = g_object_new (SUT_TYPE_KEYS_VIEW, NULL);

  self->document = g_object_ref (document);
  self->gestures = sut_gestures_new (document);
  self->stale = TRUE;
  g_signal_connect_swapped (document, "state-changed", G_CALLBACK (refresh), self);
  g_signal_connect_swapped (document, "b-changed", G_CALLBACK (refresh), self);
  return GTK_WIDGET (self);
}
