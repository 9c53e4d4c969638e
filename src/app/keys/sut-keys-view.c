#include "config.h"

#include <glib/gi18n.h>

#include "app/keys/sut-key-details.h"
#include "app/keys/sut-keys-private.h"
#include "app/widgets/sut-room.h"
#include "app/widgets/sut-widget-utils.h"
#include "app/widgets/sut-wording.h"

/* In a lower window the heatmaps would leave room for only a few rows, so they start switched off. */
#define HEIGHT_FOR_HEATMAPS 700

/* In the order of their SutKeyMarks. */
static const char *const filter_names[SUT_N_KEY_FILTERS] = { "unlinked", "unsure", "transformed",
                                                             "mismatched" };

G_DEFINE_FINAL_TYPE (SutKeysView, sut_keys_view, ADW_TYPE_BIN)

SutKeyDrop *
sut_keys_view_make_drop (SutKeysView *self, SutGetRanksFunc get_ranks)
{
  const GArray *ranks[SUT_N_SIDES] = { get_ranks (self->lists[SUT_SIDE_A]),
                                       get_ranks (self->lists[SUT_SIDE_B]) };

  return ranks[SUT_SIDE_A]->len > 0 && ranks[SUT_SIDE_B]->len > 0 ? sut_key_drop_new (self->sheet, ranks)
                                                                  : NULL;
}

GPtrArray *
sut_keys_view_list_active_edges (SutKeysView *self)
{
  return sut_key_sheet_list_edges (self->sheet, self->active_side,
                                   sut_key_list_get_selected (self->lists[self->active_side]));
}

/* Returns: the one selected row, if it stands for one key or one in each layer; else SUT_NO_RANK. */
static guint
get_selected_key (SutKeysView *self, SutSide side)
{
  const GArray *selected = sut_key_list_get_selected (self->lists[side]);
  guint rank = selected->len == 1 ? g_array_index (selected, guint, 0) : SUT_NO_RANK;

  return rank != SUT_NO_RANK && sut_key_tree_get (&self->sheet->trees[side], rank)->kind != SUT_KEY_NODE_GROUP
             ? rank
             : SUT_NO_RANK;
}

const SutKeyEdge *
sut_keys_view_find_selected_edge (SutKeysView *self, const GPtrArray *edges)
{
  SutSide other = sut_side_opposite (self->active_side);
  guint partner = get_selected_key (self, other);
  gboolean is_alone = sut_key_list_get_selected (self->lists[other])->len == 0;

  for (guint i = 0; get_selected_key (self, self->active_side) != SUT_NO_RANK && i < edges->len; i++)
    if (is_alone
        || (partner != SUT_NO_RANK
            && sut_key_tree_contains (&self->sheet->trees[other], partner,
                                      ((SutKeyEdge *) edges->pdata[i])->ranks[other])))
      return edges->pdata[i];
  return NULL;
}

/* Showing */

static char *
describe_edge (SutKeysView *self, const SutKeyEdge *edge)
{
  guint shown[SUT_N_SIDES];

  for (int side = 0; side < SUT_N_SIDES; side++)
    shown[side] = MIN (edge->ranks[side], sut_key_list_get_stand_in (self->lists[side], edge->ranks[side]));
  return sut_key_edge_describe (edge, self->sheet, shown);
}

static char *
describe_drop (SutKeysView *self, const SutKeyDrop *drop)
{
  g_autofree char *found = NULL;
  g_autofree char *wanted = NULL;
  SutEntry *source =
      sut_checkpoint_lookup (self->sheet->trees[SUT_SIDE_A].model->checkpoint, drop->keys[SUT_SIDE_A][0]);
  SutEntry *target =
      sut_checkpoint_lookup (self->sheet->trees[SUT_SIDE_B].model->checkpoint, drop->keys[SUT_SIDE_B][0]);

  if (drop->fittings->len > 0)
    return sut_key_drop_describe (drop);
  if (drop->sub_trees || drop->keys[SUT_SIDE_A][1] != NULL || drop->keys[SUT_SIDE_B][1] != NULL)
    return g_strdup (_ ("These keys do not fit together"));
  found = sut_word_shape (source->tensor);
  wanted = sut_word_shape (target->tensor);
  return g_strdup_printf (_ ("The shape %s does not fit %s"), found, wanted);
}

static void
update_status (SutKeysView *self)
{
  g_autoptr (GPtrArray) edges = sut_keys_view_list_active_edges (self);
  g_autoptr (SutKeyDrop) drop = sut_keys_view_make_drop (self, sut_key_list_get_drag_end);
  const SutKeyEdge *edge = drop == NULL ? sut_keys_view_find_selected_edge (self, edges) : NULL;
  char *status = NULL; /* beside the buttons */
  char *remark = NULL; /* below them, with the whole width */

  if (drop == NULL && edge == NULL)
    drop = sut_keys_view_make_drop (self, sut_key_list_get_selected);
  if (edge != NULL)
    {
      status = describe_edge (self, edge);
      remark = sut_key_edge_dup_remark (edge, self->sheet);
    }
  else if (drop != NULL)
    status = describe_drop (self, drop);
  else if (sut_key_list_is_narrow (self->lists[SUT_SIDE_A]))
    remark = sut_key_sheet_describe_progress (self->sheet);
  else
    status = sut_key_sheet_describe_progress (self->sheet);
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->status), status);
  sut_label_take (self->status, status);
  sut_label_take (self->remark, remark);
  sut_widget_set_class (self->status, "error", drop != NULL && drop->fittings->len == 0);
}

static void
update_controls (SutKeysView *self)
{
  GtkWidget *widget = GTK_WIDGET (self);
  g_autoptr (GPtrArray) edges = NULL;
  g_autoptr (SutKeyDrop) drop = NULL;
  const SutKeyEdge *edge;
  gboolean has_link, has_suggestion, has_heatmaps;

  if (self->sheet == NULL || self->updating)
    return;
  edges = sut_keys_view_list_active_edges (self);
  edge = sut_keys_view_find_selected_edge (self, edges);
  drop = sut_keys_view_make_drop (self, sut_key_list_get_selected);
  has_link = edges->len > 0 && ((SutKeyEdge *) edges->pdata[0])->suggestion == NULL;
  has_suggestion = edges->len > 0 && ((SutKeyEdge *) edges->pdata[edges->len - 1])->suggestion != NULL;
  has_heatmaps = edge != NULL && gtk_toggle_button_get_active (self->shows_heatmaps);

  update_status (self);
  gtk_widget_action_set_enabled (widget, "keys.unlink", has_link);
  gtk_widget_action_set_enabled (widget, "keys.accept", has_suggestion);
  gtk_widget_set_visible (self->accept, has_suggestion);
  gtk_widget_action_set_enabled (widget, "keys.link", drop != NULL && drop->fittings->len > 0);
  if (has_heatmaps || !gtk_toggle_button_get_active (self->shows_heatmaps))
    gtk_widget_set_visible (GTK_WIDGET (self->heatmaps), has_heatmaps);
  gtk_stack_set_visible_child (self->heatmaps, has_heatmaps ? GTK_WIDGET (self->board) : self->no_heatmaps);
  if (has_heatmaps)
    sut_key_edge_show_heatmaps (edge, self->sheet, self->board);
  else
    sut_heatmap_board_show (self->board, NULL);
}

static void
label_buttons (SutKeysView *self)
{
  guint sure = self->sheet != NULL ? self->sheet->n_sure : 0;
  gboolean is_narrow = sut_key_list_is_narrow (self->lists[SUT_SIDE_A]);
  g_autofree char *whole =
      g_strdup_printf (ngettext ("Accept %u Suggestion", "Accept %u Suggestions", sure), sure);
  /* Translators: short for “Accept %u Suggestions”, in a narrow window. */
  g_autofree char *brief = g_strdup_printf (_ ("Accept %u"), sure);

  gtk_button_set_label (self->accept_sure, is_narrow ? brief : whole);
  /* Translators: short for “Finish Mapping”, in a narrow window. */
  gtk_button_set_label (GTK_BUTTON (self->finish), is_narrow ? _ ("Finish") : _ ("Finish Mapping"));
}

static void
show_totals (SutKeysView *self)
{
  guint sure = self->sheet->n_sure;

  label_buttons (self);
  gtk_widget_set_visible (GTK_WIDGET (self->accept_sure), sure > 0);
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "keys.accept-all", self->sheet->suggestions->len > 0);
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "keys.export", self->sheet->has_links);
  gtk_widget_set_visible (self->matching, sut_key_source_is_matching_values (self->source));
  sut_widget_set_class (self->finish, "suggested-action", self->sheet->trees[SUT_SIDE_B].n_left == 0);
}

/* Rows of the other side that the user chose, and that are still left, wait to be linked. */
static gboolean
is_waiting (SutKeysView *self, SutSide side)
{
  const GArray *selected = sut_key_list_get_selected (self->lists[side]);

  return self->chosen[side] && selected->len > 0
         && sut_key_tree_get (&self->sheet->trees[side], g_array_index (selected, guint, 0))->n_left > 0;
}

static void
select_partner (SutKeysView *self)
{
  SutSide other = sut_side_opposite (self->active_side);
  guint rank = get_selected_key (self, self->active_side);
  g_autoptr (GPtrArray) edges = sut_keys_view_list_active_edges (self);
  const SutKeyEdge *edge = rank != SUT_NO_RANK && edges->len > 0 ? edges->pdata[0] : NULL;

  if (is_waiting (self, other) || (edge == NULL && self->chosen[other]))
    return;
  self->updating = TRUE;
  self->chosen[other] = FALSE;
  sut_key_list_select (
      self->lists[other],
      edge != NULL ? sut_key_list_get_stand_in (self->lists[other], edge->ranks[other]) : SUT_NO_RANK, rank);
  self->updating = FALSE;
}

/* A row that was brought along as the partner may have stopped being it. */
static void
renew_partner (SutKeysView *self)
{
  g_autoptr (GPtrArray) edges = sut_keys_view_list_active_edges (self);

  if (!self->chosen[sut_side_opposite (self->active_side)]
      && sut_keys_view_find_selected_edge (self, edges) == NULL)
    select_partner (self);
}

static void
show_sheet (SutKeysView *self)
{
  const char *idle_page = sut_key_source_is_loading (self->source) ? "loading" : "no-b";
  SutKeyMarks marks = 0;

  for (guint i = 0; i < G_N_ELEMENTS (filter_names); i++)
    marks |= gtk_toggle_button_get_active (self->filters[i]) ? 1U << i : 0;
  self->sheet = sut_key_source_get_sheet (self->source);
  self->updating = TRUE;
  for (int side = 0; side < SUT_N_SIDES; side++)
    sut_key_list_show (self->lists[side], self->sheet, marks);
  self->updating = FALSE;
  sut_key_curves_show (self->curves, self->sheet);
  gtk_stack_set_visible_child_name (self->pages, self->sheet != NULL ? "keys" : idle_page);
  if (self->sheet != NULL)
    {
      show_totals (self);
      renew_partner (self);
    }
  update_controls (self);
}

static void
mapped_cb (SutKeysView *self)
{
  if (!self->was_shown)
    gtk_toggle_button_set_active (self->shows_heatmaps,
                                  gtk_widget_get_height (GTK_WIDGET (gtk_widget_get_root (GTK_WIDGET (self))))
                                      >= HEIGHT_FOR_HEATMAPS);
  self->was_shown = TRUE;
  if (self->source != NULL)
    sut_key_source_set_active (self->source, gtk_widget_get_mapped (GTK_WIDGET (self)));
}

static void
selected_cb (SutKeysView *self, SutKeyList *list)
{
  SutSide side = list == self->lists[SUT_SIDE_A] ? SUT_SIDE_A : SUT_SIDE_B;
  SutSide other = sut_side_opposite (side);

  if (self->updating || self->sheet == NULL)
    return;
  self->chosen[side] = sut_key_list_get_selected (list)->len > 0;
  self->active_side = self->chosen[side] ? side : other;
  if (self->chosen[side])
    select_partner (self);
  update_controls (self);
}

/* The object */

static void
sut_keys_view_dispose (GObject *object)
{
  SutKeysView *self = SUT_KEYS_VIEW (object);

  self->updating = TRUE;
  self->sheet = NULL;
  sut_task_clear (&self->rule_task);
  g_clear_object (&self->source);
  g_clear_object (&self->gestures);
  g_clear_object (&self->document);

  G_OBJECT_CLASS (sut_keys_view_parent_class)->dispose (object);
}

static void
sut_keys_view_class_init (SutKeysViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_keys_view_dispose;

  sut_keys_actions_install (widget_class);

  g_type_ensure (SUT_TYPE_KEY_LIST);
  g_type_ensure (SUT_TYPE_KEY_CURVES);
  g_type_ensure (SUT_TYPE_HEATMAP_BOARD);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-keys-view.ui");
  gtk_widget_class_bind_template_child (widget_class, SutKeysView, pages);
  gtk_widget_class_bind_template_child (widget_class, SutKeysView, shows_heatmaps);
  gtk_widget_class_bind_template_child (widget_class, SutKeysView, accept_sure);
  gtk_widget_class_bind_template_child (widget_class, SutKeysView, finish);
  gtk_widget_class_bind_template_child (widget_class, SutKeysView, matching);
  gtk_widget_class_bind_template_child (widget_class, SutKeysView, accept);
  gtk_widget_class_bind_template_child (widget_class, SutKeysView, curves);
  gtk_widget_class_bind_template_child (widget_class, SutKeysView, heatmaps);
  gtk_widget_class_bind_template_child (widget_class, SutKeysView, no_heatmaps);
  gtk_widget_class_bind_template_child (widget_class, SutKeysView, board);
  gtk_widget_class_bind_template_child (widget_class, SutKeysView, status);
  gtk_widget_class_bind_template_child (widget_class, SutKeysView, remark);
  gtk_widget_class_bind_template_child_full (widget_class, "a_list", FALSE,
                                             G_STRUCT_OFFSET (SutKeysView, lists[SUT_SIDE_A]));
  gtk_widget_class_bind_template_child_full (widget_class, "b_list", FALSE,
                                             G_STRUCT_OFFSET (SutKeysView, lists[SUT_SIDE_B]));
  for (gsize i = 0; i < G_N_ELEMENTS (filter_names); i++)
    gtk_widget_class_bind_template_child_full (widget_class, filter_names[i], FALSE,
                                               G_STRUCT_OFFSET (SutKeysView, filters)
                                                   + (gssize) (i * sizeof (gpointer)));
  gtk_widget_class_bind_template_callback (widget_class, show_sheet);
  gtk_widget_class_bind_template_callback (widget_class, update_controls);
}

static void
sut_keys_view_init (SutKeysView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  sut_let_buttons_shrink (self);
  sut_widget_add_shortcut (self, GDK_KEY_l, "keys.write-rule");
  sut_widget_add_shortcut (self, GDK_KEY_Return, "keys.accept-sure");
  for (SutSide side = SUT_SIDE_A; side < SUT_N_SIDES; side++)
    {
      SutKeyList *list = self->lists[side];

      sut_key_list_pair (list, side, self->lists[sut_side_opposite (side)]);
      g_signal_connect_object (list, "selected", G_CALLBACK (selected_cb), self, G_CONNECT_SWAPPED);
      g_signal_connect_object (list, "activated", G_CALLBACK (sut_keys_actions_activate), self,
                               G_CONNECT_SWAPPED);
      g_signal_connect_object (list, "hovered", G_CALLBACK (update_status), self, G_CONNECT_SWAPPED);
      g_signal_connect_object (list, "dropped", G_CALLBACK (sut_keys_actions_drop), self, G_CONNECT_SWAPPED);
    }
  g_signal_connect_object (self->lists[SUT_SIDE_A], "resized", G_CALLBACK (label_buttons), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->lists[SUT_SIDE_A], "resized", G_CALLBACK (update_controls), self,
                           G_CONNECT_SWAPPED);
  sut_key_curves_follow (self->curves, self->lists);
  g_signal_connect_after (self, "map", G_CALLBACK (mapped_cb), NULL);
  g_signal_connect_after (self, "unmap", G_CALLBACK (mapped_cb), NULL);
}

GtkWidget *
sut_keys_view_new (SutDocument *document)
{
  SutKeysView *self = g_object_new (SUT_TYPE_KEYS_VIEW, NULL);

  self->document = g_object_ref (document);
  sut_heatmap_board_set_document (self->board, document);
  self->gestures = sut_gestures_new (document);
  self->source = sut_key_source_new (document);
  g_signal_connect_object (self->source, "changed", G_CALLBACK (show_sheet), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}
