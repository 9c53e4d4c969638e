/* What the user asks of the Keys view. */
#include "config.h"

#include <glib/gi18n.h>

#include "app/keys/sut-key-files.h"
#include "app/keys/sut-key-question.h"
#include "app/keys/sut-keys-private.h"
#include "app/sut-chooser.h"

static GtkWindow *
get_window (SutKeysView *self)
{
  return GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (self)));
}

static void
link_rows (SutKeysView *self, SutGetRanksFunc get_ranks)
{
  g_autoptr (SutKeyDrop) drop = sut_keys_view_make_drop (self, get_ranks);

  if (drop == NULL)
    return;
  sut_key_drop_add_suggestion (drop, self->sheet);
  if (drop->fittings->len == 1 && sut_key_drop_is_plain (drop))
    sut_gestures_link (self->gestures, self->sheet, g_steal_pointer (&drop), 0);
  else if (drop->fittings->len > 0)
    sut_key_question_present (get_window (self), self->gestures, self->sheet, g_steal_pointer (&drop));
}

void
sut_keys_actions_drop (SutKeysView *self)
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
  g_autoptr (GPtrArray) edges = sut_keys_view_list_active_edges (self);

  sut_gestures_unlink (self->gestures, self->sheet, edges);
}

static void
accept_selected (SutKeysView *self)
{
  g_autoptr (GPtrArray) edges = sut_keys_view_list_active_edges (self);

  sut_gestures_accept (self->gestures, self->sheet, edges);
}

void
sut_keys_actions_activate (SutKeysView *self)
{
  g_autoptr (GPtrArray) edges = sut_keys_view_list_active_edges (self);
  const SutKeyEdge *edge = sut_keys_view_find_selected_edge (self, edges);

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

static void
zoom_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  sut_heatmap_board_zoom (SUT_KEYS_VIEW (widget)->board, name);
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
  { "keys.write-rule", sut_keys_view_write_rule },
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

void
sut_keys_actions_install (GtkWidgetClass *widget_class)
{
  for (gsize i = 0; i < G_N_ELEMENTS (actions); i++)
    gtk_widget_class_install_action (widget_class, actions[i].name, NULL, run_action);
  gtk_widget_class_install_action (widget_class, "keys.export", "s", export_action);
  gtk_widget_class_install_action (widget_class, "view.zoom-in", NULL, zoom_action);
  gtk_widget_class_install_action (widget_class, "view.zoom-out", NULL, zoom_action);
  gtk_widget_class_install_action (widget_class, "view.zoom-reset", NULL, zoom_action);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Delete, 0, "keys.unlink", NULL);
}
