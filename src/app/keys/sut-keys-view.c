#include "config.h"

#include <glib/gi18n.h>

#include "app/keys/sut-key-curves.h"
#include "app/keys/sut-key-details.h"
#include "app/keys/sut-key-files.h"
#include "app/keys/sut-key-question.h"
#include "app/keys/sut-key-source.h"
#include "app/keys/sut-keys-view.h"
#include "app/keys/sut-rule-dialog.h"
#include "app/sut-chooser.h"
#include "app/widgets/sut-room.h"
#include "app/widgets/sut-widget-utils.h"
#include "app/widgets/sut-wording.h"
#include "core/io/sut-text.h"

/* In the order of their SutKeyMarks. */
static const char *const filter_names[] = { "unlinked", "unsure", "transformed", "mismatched" };

struct _SutKeysView
{
  AdwBin parent_instance;

  SutDocument *document;
  SutKeySource *source;
  SutGestures *gestures;
  SutKeySheet *sheet; /* nullable; the source owns it */
  SutExportKind export_kind;
  gboolean updating;            /* the selections change, but not by the user */
  SutSide active_side;          /* of the latest selection */
  gboolean chosen[SUT_N_SIDES]; /* the user selected there, rather than a partner being brought along */

  GtkStack *pages;
  GtkToggleButton *filters[G_N_ELEMENTS (filter_names)], *shows_heatmaps;
  GtkButton *accept_sure;
  GtkWidget *finish, *matching, *accept;
  SutKeyList *lists[SUT_N_SIDES];
  SutKeyCurves *curves;
  SutHeatmapBoard *board;
  GtkLabel *status;
};

G_DEFINE_FINAL_TYPE (SutKeysView, sut_keys_view, ADW_TYPE_BIN)

typedef const GArray *(*GetRanksFunc) (SutKeyList *list);

static GtkWindow *
get_window (SutKeysView *self)
{
  return GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (self)));
}

/* Returns: (transfer full) (nullable): NULL unless both sides have such rows. */
static SutKeyDrop *
make_drop (SutKeysView *self, GetRanksFunc get_ranks)
{
  const GArray *ranks[SUT_N_SIDES] = { get_ranks (self->lists[SUT_SIDE_A]),
                                       get_ranks (self->lists[SUT_SIDE_B]) };

  return ranks[SUT_SIDE_A]->len > 0 && ranks[SUT_SIDE_B]->len > 0 ? sut_key_drop_new (self->sheet, ranks)
                                                                  : NULL;
}

/* Returns: (transfer container): the edges of the rows that were selected last. */
static GPtrArray *
list_active_edges (SutKeysView *self)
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

/* Returns: (nullable): the one of the active @edges that the selection singles out. */
static const SutKeyEdge *
find_selected_edge (SutKeysView *self, const GPtrArray *edges)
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
  g_autoptr (GPtrArray) edges = list_active_edges (self);
  g_autoptr (SutKeyDrop) drop = make_drop (self, sut_key_list_get_drag_end);
  const SutKeyEdge *edge = drop == NULL ? find_selected_edge (self, edges) : NULL;

  if (drop == NULL && edge == NULL)
    drop = make_drop (self, sut_key_list_get_selected);
  if (edge != NULL)
    sut_label_take (self->status, describe_edge (self, edge));
  else
    sut_label_take (self->status, drop != NULL ? describe_drop (self, drop)
                                               : sut_key_sheet_describe_progress (self->sheet));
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
  edges = list_active_edges (self);
  edge = find_selected_edge (self, edges);
  drop = make_drop (self, sut_key_list_get_selected);
  has_link = edges->len > 0 && ((SutKeyEdge *) edges->pdata[0])->suggestion == NULL;
  has_suggestion = edges->len > 0 && ((SutKeyEdge *) edges->pdata[edges->len - 1])->suggestion != NULL;
  has_heatmaps = edge != NULL && gtk_toggle_button_get_active (self->shows_heatmaps);

  update_status (self);
  gtk_widget_action_set_enabled (widget, "keys.unlink", has_link);
  gtk_widget_action_set_enabled (widget, "keys.accept", has_suggestion);
  gtk_widget_set_visible (self->accept, has_suggestion);
  gtk_widget_action_set_enabled (widget, "keys.link", drop != NULL && drop->fittings->len > 0);
  gtk_widget_set_visible (GTK_WIDGET (self->board), has_heatmaps);
  if (has_heatmaps)
    sut_key_edge_show_heatmaps (edge, self->sheet, self->board);
  else
    sut_heatmap_board_show (self->board, NULL);
}

static void
show_totals (SutKeysView *self)
{
  guint sure = self->sheet->n_sure;
  g_autofree char *label =
      g_strdup_printf (ngettext ("Accept %u Suggestion", "Accept %u Suggestions", sure), sure);

  gtk_button_set_label (self->accept_sure, label);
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
  g_autoptr (GPtrArray) edges = list_active_edges (self);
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
  g_autoptr (GPtrArray) edges = list_active_edges (self);

  if (!self->chosen[sut_side_opposite (self->active_side)] && find_selected_edge (self, edges) == NULL)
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
  if (self->source != NULL)
    sut_key_source_set_active (self->source, gtk_widget_get_mapped (GTK_WIDGET (self)));
}

/* What the user does */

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

static void
link_rows (SutKeysView *self, GetRanksFunc get_ranks)
{
  g_autoptr (SutKeyDrop) drop = make_drop (self, get_ranks);

  if (drop == NULL)
    return;
  sut_key_drop_add_suggestion (drop, self->sheet);
  if (drop->fittings->len == 1 && sut_key_drop_is_plain (drop))
    sut_gestures_link (self->gestures, self->sheet, g_steal_pointer (&drop), 0);
  else if (drop->fittings->len > 0)
    sut_key_question_present (get_window (self), self->gestures, self->sheet, g_steal_pointer (&drop));
}

static void
dropped_cb (SutKeysView *self)
{
  link_rows (self, sut_key_list_get_drag_end);
}

static void
link_selected (SutKeysView *self)
{
  link_rows (self, sut_key_list_get_selected);
}

static void
unlink_selected (SutKeysView *self)
{
  g_autoptr (GPtrArray) edges = list_active_edges (self);

  sut_gestures_unlink (self->gestures, self->sheet, edges);
}

static void
accept_selected (SutKeysView *self)
{
  g_autoptr (GPtrArray) edges = list_active_edges (self);

  sut_gestures_accept (self->gestures, self->sheet, edges);
}

static void
activated_cb (SutKeysView *self)
{
  g_autoptr (GPtrArray) edges = list_active_edges (self);
  const SutKeyEdge *edge = find_selected_edge (self, edges);

  if (edge != NULL && edge->suggestion != NULL)
    accept_selected (self);
  else if (edge == NULL || edge->kind != SUT_EDGE_LINK)
    link_selected (self);
}

static void
accept_up_to (SutKeysView *self, SutEdgeKind kind)
{
  g_autoptr (GPtrArray) edges = g_ptr_array_new ();

  for (guint i = 0; i < self->sheet->edges->len; i++)
    if (g_array_index (self->sheet->edges, SutKeyEdge, i).kind <= kind)
      g_ptr_array_add (edges, &g_array_index (self->sheet->edges, SutKeyEdge, i));
  sut_gestures_accept (self->gestures, self->sheet, edges);
}

static void
accept_sure (SutKeysView *self)
{
  accept_up_to (self, SUT_EDGE_SURE);
}

static void
accept_all (SutKeysView *self)
{
  accept_up_to (self, SUT_EDGE_UNSURE);
}

static void
link_same (SutKeysView *self)
{
  sut_gestures_link_same_names (self->gestures, self->sheet);
}

static void
match_values (SutKeysView *self)
{
  sut_key_source_match_values (self->source);
}

static void
stop_matching (SutKeysView *self)
{
  sut_key_source_stop_matching (self->source);
}

/* The rule starts with the selected rows, whose folded names are patterns already. */
static void
write_rule (SutKeysView *self)
{
  g_autoptr (GString) line = g_string_new ("link ");

  for (int side = 0; side < SUT_N_SIDES; side++)
    {
      const GArray *selected = sut_key_list_get_selected (self->lists[side]);

      if (side == SUT_SIDE_B && line->len > strlen ("link "))
        g_string_append (line, "--to ");
      else if (side == SUT_SIDE_B)
        break;
      for (guint i = 0; i < selected->len; i++)
        {
          g_autofree char *label = sut_text_printable (
              sut_key_tree_get (&self->sheet->trees[side], g_array_index (selected, guint, i))->label);
          g_autofree char *word = g_shell_quote (label);

          g_string_append_printf (line, "%s ", word);
        }
    }
  sut_rule_dialog_present (get_window (self), self->document, self->sheet->state, line->str);
}

static void
import_chosen (gpointer widget, const char *path)
{
  sut_key_files_import (SUT_KEYS_VIEW (widget)->document, path);
}

static void
import (SutKeysView *self)
{
  sut_choose (self, SUT_CHOOSE_FILE, _ ("Import Mapping"), NULL, import_chosen);
}

static void
export_chosen (gpointer widget, const char *path)
{
  SutKeysView *self = widget;

  sut_key_files_export (self->document, self->export_kind, path);
}

static void
export_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  static const char *const files[] = {
    [SUT_EXPORT_JSON] = "mapping.json", [SUT_EXPORT_CSV] = "mapping.csv", [SUT_EXPORT_PYTHON] = "mapping.py"
  };
  SutKeysView *self = SUT_KEYS_VIEW (widget);
  g_autofree char *folder = NULL;
  g_autofree char *path = NULL;

  if (self->sheet == NULL)
    return;
  for (guint kind = 0; kind < G_N_ELEMENTS (files); kind++)
    if (g_str_has_suffix (files[kind], g_variant_get_string (parameter, NULL)))
      self->export_kind = kind;
  folder = g_path_get_dirname (self->sheet->state->model->location->path);
  path = g_build_filename (folder, files[self->export_kind], NULL);
  sut_choose (self, SUT_CHOOSE_NEW_FILE, _ ("Export Mapping"), path, export_chosen);
}

/* From one list to the other, and back. */
static void
search (SutKeysView *self)
{
  GtkWidget *focus = gtk_window_get_focus (get_window (self));
  gboolean in_a = focus != NULL && gtk_widget_is_ancestor (focus, GTK_WIDGET (self->lists[SUT_SIDE_A]));

  sut_key_list_focus_search (self->lists[in_a ? SUT_SIDE_B : SUT_SIDE_A]);
}

/* Those that need a sheet and take no parameter. */
static const struct
{
  const char *name;
  void (*run) (SutKeysView *self);
} actions[] = {
  { "keys.link", link_selected },
  { "keys.unlink", unlink_selected },
  { "keys.link-same", link_same },
  { "keys.accept", accept_selected },
  { "keys.accept-sure", accept_sure },
  { "keys.accept-all", accept_all },
  { "keys.match-values", match_values },
  { "keys.stop-matching", stop_matching },
  { "keys.write-rule", write_rule },
  { "keys.import", import },
  { "view.search", search },
};

static void
run_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  for (gsize i = 0; SUT_KEYS_VIEW (widget)->sheet != NULL && i < G_N_ELEMENTS (actions); i++)
    if (g_str_equal (actions[i].name, name))
      actions[i].run (SUT_KEYS_VIEW (widget));
}

/* The object */

static void
sut_keys_view_dispose (GObject *object)
{
  SutKeysView *self = SUT_KEYS_VIEW (object);

  self->updating = TRUE;
  self->sheet = NULL;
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

  for (gsize i = 0; i < G_N_ELEMENTS (actions); i++)
    gtk_widget_class_install_action (widget_class, actions[i].name, NULL, run_action);
  gtk_widget_class_install_action (widget_class, "keys.export", "s", export_action);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Delete, 0, "keys.unlink", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_l, GDK_CONTROL_MASK, "keys.write-rule", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Return, GDK_CONTROL_MASK, "keys.accept-sure",
                                       NULL);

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
  gtk_widget_class_bind_template_child (widget_class, SutKeysView, board);
  gtk_widget_class_bind_template_child (widget_class, SutKeysView, status);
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
  for (SutSide side = SUT_SIDE_A; side < SUT_N_SIDES; side++)
    {
      SutKeyList *list = self->lists[side];

      sut_key_list_pair (list, side, self->lists[sut_side_opposite (side)]);
      g_signal_connect_object (list, "selected", G_CALLBACK (selected_cb), self, G_CONNECT_SWAPPED);
      g_signal_connect_object (list, "activated", G_CALLBACK (activated_cb), self, G_CONNECT_SWAPPED);
      g_signal_connect_object (list, "hovered", G_CALLBACK (update_status), self, G_CONNECT_SWAPPED);
      g_signal_connect_object (list, "dropped", G_CALLBACK (dropped_cb), self, G_CONNECT_SWAPPED);
    }
  sut_key_curves_follow (self->curves, self->lists);
  g_signal_connect_after (self, "map", G_CALLBACK (mapped_cb), NULL);
  g_signal_connect_after (self, "unmap", G_CALLBACK (mapped_cb), NULL);
}

GtkWidget *
sut_keys_view_new (SutDocument *document)
{
  SutKeysView *self = g_object_new (SUT_TYPE_KEYS_VIEW, NULL);

  self->document = g_object_ref (document);
  self->gestures = sut_gestures_new (document);
  self->source = sut_key_source_new (document);
  g_signal_connect_object (self->source, "changed", G_CALLBACK (show_sheet), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}
