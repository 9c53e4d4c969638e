#include "config.h"

#include <adwaita.h>
#include <glib/gi18n.h>
#include <string.h>

#include "app/heatmap/sut-board-private.h"
#include "app/sut-settings.h"
#include "app/widgets/sut-widget-utils.h"
#include "app/widgets/sut-wording.h"
#include "core/tensor/sut-views.h"

/* From this many values to a pixel, their signs are noise. */
#define CROWDED 3
/* A choice that is left to the board. */
#define AUTOMATIC (-1)

G_DEFINE_FINAL_TYPE (SutHeatmapBoard, sut_heatmap_board, GTK_TYPE_WIDGET)

static guint selection_changed_signal;

static void show_panels (SutHeatmapBoard *self);

/* The states of the menu's actions. */
static const struct
{
  const char *action, *state;
  Choice choice;
  int value;
} options[] = {
  { "reduction", "auto", CHOICE_REDUCTION, AUTOMATIC },
  { "reduction", "magnitude", CHOICE_REDUCTION, SUT_REDUCTION_MAGNITUDE },
  { "reduction", "extreme", CHOICE_REDUCTION, SUT_REDUCTION_EXTREME },
  { "reduction", "mean", CHOICE_REDUCTION, SUT_REDUCTION_MEAN },
  { "reduction", "min", CHOICE_REDUCTION, SUT_REDUCTION_MIN },
  { "reduction", "max", CHOICE_REDUCTION, SUT_REDUCTION_MAX },
  { "range", "percentile", CHOICE_RANGE, SUT_RANGE_PERCENTILE },
  { "range", "linear", CHOICE_RANGE, SUT_RANGE_LINEAR },
  { "range", "symlog", CHOICE_RANGE, SUT_RANGE_SYMLOG },
  { "map", "auto", CHOICE_MAP, AUTOMATIC },
  { "map", "signed", CHOICE_MAP, SUT_COLORMAP_SIGNED },
  { "map", "magnitude", CHOICE_MAP, SUT_COLORMAP_MAGNITUDE },
  { "map", "gray", CHOICE_MAP, SUT_COLORMAP_GRAY },
};

static SutPictures *
pictures_of (SutHeatmapBoard *self, int panel)
{
  return sut_heatmap_panel_get_pictures (self->panels[panel]);
}

static SutReduction
choose_reduction (SutHeatmapBoard *self, const SutHeatmap *front)
{
  if (self->choices[CHOICE_REDUCTION] != AUTOMATIC)
    return self->choices[CHOICE_REDUCTION];
  return front->region.rows > 1
                 && front->region.rows * front->region.columns
                        >= (gint64) CROWDED * front->width * front->height
             ? SUT_REDUCTION_MAGNITUDE
             : SUT_REDUCTION_EXTREME;
}

/* Gives the panels from @first to @last one scale. It is fitted to what is in view, since the figures of a
 * pixel depend on how many values it covers. */
static void
fit_scale (SutHeatmapBoard *self, int first, int last)
{
  gboolean dark = adw_style_manager_get_dark (adw_style_manager_get_default ());
  int map = self->choices[CHOICE_MAP];
  const SutHeatmap *heatmaps[N_PANELS];
  guint count = 0;
  gboolean is_signed = first == PANEL_DIFFERENCE;
  SutColorScale scale;

  for (int i = first; i <= last; i++)
    if (pictures_of (self, i) != NULL && sut_pictures_get_overview (pictures_of (self, i)) != NULL)
      {
        heatmaps[count++] = sut_pictures_get_front (pictures_of (self, i));
        is_signed |= sut_pictures_get_overview (pictures_of (self, i))->min < 0;
      }
  if (count == 0)
    return;
  sut_color_scale_fit (&scale, heatmaps, count, choose_reduction (self, heatmaps[0]),
                       self->choices[CHOICE_RANGE], dark);
  if (map == SUT_COLORMAP_SIGNED || (is_signed && scale.reduction != SUT_REDUCTION_MAGNITUDE))
    sut_color_scale_make_signed (&scale, dark);
  if (map != AUTOMATIC && map != SUT_COLORMAP_SIGNED)
    sut_color_scale_set_map (&scale, map);
  for (int i = first; i <= last; i++)
    if (pictures_of (self, i) != NULL)
      {
        sut_pictures_set_scale (pictures_of (self, i), &scale);
        gtk_widget_queue_draw (GTK_WIDGET (sut_heatmap_panel_get_area (self->panels[i])));
      }
}

static void
fit_scales (SutHeatmapBoard *self)
{
  fit_scale (self, PANEL_A, PANEL_B);
  fit_scale (self, PANEL_DIFFERENCE, PANEL_DIFFERENCE);
}

static const char *
describe_reduction (SutReduction reduction)
{
  static const char *const texts[] = {
    [SUT_REDUCTION_EXTREME] = N_ ("Each pixel shows the most extreme of its values"),
    [SUT_REDUCTION_MAGNITUDE] = N_ ("Each pixel shows the largest magnitude among its values"),
    [SUT_REDUCTION_MEAN] = N_ ("Each pixel shows the mean of its values"),
    [SUT_REDUCTION_MIN] = N_ ("Each pixel shows the least of its values"),
    [SUT_REDUCTION_MAX] = N_ ("Each pixel shows the greatest of its values"),
  };

  return _ (texts[reduction]);
}

static const char *
describe_pictures (SutHeatmapBoard *self)
{
  const char *text = _ ("Every value in view is shown");

  for (int i = 0; i < N_PANELS; i++)
    {
      SutPictures *pictures = pictures_of (self, i);
      const SutHeatmap *front = pictures != NULL ? sut_pictures_get_front (pictures) : NULL;

      if (pictures == NULL)
        continue;
      if (front == NULL)
        return _ ("Reading…");
      if (front->sampled)
        return _ ("A sample; reading every value…");
      if (front->width < front->region.columns || front->height < front->region.rows)
        text = describe_reduction (choose_reduction (self, front));
    }
  return text;
}

const SutPlot *
sut_board_get_plot (SutHeatmapBoard *self)
{
  return pictures_of (self, self->active) != NULL
             ? sut_heatmap_area_get_plot (sut_heatmap_panel_get_area (self->panels[self->active]))
             : NULL;
}

gboolean
sut_board_get_marked (SutHeatmapBoard *self, SutRegion *region)
{
  const SutPlot *plot = sut_board_get_plot (self);
  const SutSpot *cursor = plot != NULL ? sut_viewport_get_mark (plot->viewport, SUT_MARK_CURSOR) : NULL;

  if (cursor != NULL && !sut_viewport_get_selection (plot->viewport, region))
    *region = (SutRegion){ cursor->row, cursor->column, 1, 1 };
  return cursor != NULL;
}

static void
update_selection (SutHeatmapBoard *self)
{
  SutRegion region = { 0 };
  gboolean marked = sut_board_get_marked (self, &region);

  gtk_widget_action_set_enabled (GTK_WIDGET (self), "heatmap.set", marked && !self->is_pair);
  if (region.rows * region.columns == 1)
    region = (SutRegion){ 0 };
  if (memcmp (&region, &self->selection, sizeof region) == 0)
    return;
  self->selection = region;
  g_signal_emit (self, selection_changed_signal, 0);
}

static void
update_toolbar (SutHeatmapBoard *self)
{
  gboolean any = FALSE, inwards = FALSE, outwards = FALSE;

  for (int i = 0; i < N_PANELS; i++)
    {
      SutHeatmapArea *area = sut_heatmap_panel_get_area (self->panels[i]);

      any |= pictures_of (self, i) != NULL;
      inwards |= sut_heatmap_area_can_zoom (area, TRUE);
      outwards |= sut_heatmap_area_can_zoom (area, FALSE);
    }
  gtk_widget_set_visible (self->toolbar, any);
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "heatmap.zoom-in", inwards);
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "heatmap.zoom-out", outwards);
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "heatmap.zoom-reset", outwards);
  gtk_label_set_text (self->status, describe_pictures (self));
  update_selection (self);
}

static void
panel_changed_cb (SutHeatmapBoard *self, gboolean picture, SutHeatmapPanel *panel)
{
  for (int i = 0; i < N_PANELS; i++)
    if (gtk_widget_is_focus (GTK_WIDGET (sut_heatmap_panel_get_area (self->panels[i]))))
      self->active = i;
  if (picture)
    {
      if (panel == self->panels[PANEL_DIFFERENCE])
        fit_scale (self, PANEL_DIFFERENCE, PANEL_DIFFERENCE);
      else
        fit_scale (self, PANEL_A, PANEL_B);
    }
  update_toolbar (self);
}

static void
zoom_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  sut_heatmap_board_zoom (SUT_HEATMAP_BOARD (widget), name);
}

static void
choice_changed_cb (GSimpleAction *action, GVariant *state, gpointer data)
{
  SutHeatmapBoard *self = data;

  for (gsize i = 0; i < G_N_ELEMENTS (options); i++)
    if (g_str_equal (options[i].action, g_action_get_name (G_ACTION (action)))
        && g_str_equal (options[i].state, g_variant_get_string (state, NULL)))
      {
        self->choices[options[i].choice] = options[i].value;
        g_simple_action_set_state (action, state);
      }
  fit_scales (self);
  update_toolbar (self);
}

static void
clear_entries (SutHeatmapBoard *self)
{
  g_clear_pointer (&self->entries[0], sut_entry_unref);
  g_clear_pointer (&self->entries[1], sut_entry_unref);
}

static void
sut_heatmap_board_dispose (GObject *object)
{
  SutHeatmapBoard *self = SUT_HEATMAP_BOARD (object);

  sut_task_clear (&self->locating);
  sut_task_clear (&self->copying);
  clear_entries (self);
  gtk_widget_dispose_template (GTK_WIDGET (object), SUT_TYPE_HEATMAP_BOARD);
  G_OBJECT_CLASS (sut_heatmap_board_parent_class)->dispose (object);
}

static void
sut_heatmap_board_class_init (SutHeatmapBoardClass *klass)
{
  static const char *const panel_ids[N_PANELS] = { "panel_a", "panel_b", "panel_difference" };
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_heatmap_board_dispose;

  gtk_widget_class_install_action (widget_class, "heatmap.zoom-in", NULL, zoom_action);
  gtk_widget_class_install_action (widget_class, "heatmap.zoom-out", NULL, zoom_action);
  gtk_widget_class_install_action (widget_class, "heatmap.zoom-reset", NULL, zoom_action);

  sut_board_install_commands (widget_class);
  sut_board_install_exports (widget_class);
  selection_changed_signal = g_signal_new ("selection-changed", SUT_TYPE_HEATMAP_BOARD, G_SIGNAL_RUN_LAST, 0,
                                           NULL, NULL, NULL, G_TYPE_NONE, 0);

  g_type_ensure (SUT_TYPE_AXES_BAR);
  g_type_ensure (SUT_TYPE_HEATMAP_PANEL);
  gtk_widget_class_set_layout_manager_type (widget_class, GTK_TYPE_BIN_LAYOUT);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-heatmap-board.ui");
  gtk_widget_class_bind_template_child_full (widget_class, "content", FALSE, 0);
  for (int i = 0; i < N_PANELS; i++)
    gtk_widget_class_bind_template_child_full (
        widget_class, panel_ids[i], FALSE, G_STRUCT_OFFSET (SutHeatmapBoard, panels) + i * sizeof (gpointer));
  gtk_widget_class_bind_template_child (widget_class, SutHeatmapBoard, toolbar);
  gtk_widget_class_bind_template_child (widget_class, SutHeatmapBoard, status);
  gtk_widget_class_bind_template_child (widget_class, SutHeatmapBoard, axes);
  gtk_widget_class_bind_template_child (widget_class, SutHeatmapBoard, prompt);
  gtk_widget_class_bind_template_child (widget_class, SutHeatmapBoard, question);
  gtk_widget_class_bind_template_child (widget_class, SutHeatmapBoard, answer);
  gtk_widget_class_bind_template_callback (widget_class, panel_changed_cb);
  gtk_widget_class_bind_template_callback (widget_class, show_panels);
  gtk_widget_class_bind_template_callback (widget_class, sut_board_answer_cb);
}

/* The colour map is a setting, which every board follows. */
static void
map_activated_cb (GSimpleAction *action, GVariant *map)
{
  g_settings_set_value (sut_settings_get (), "color-map", map);
}

static void
follow_map_setting (GAction *action)
{
  g_autoptr (GVariant) map = g_settings_get_value (sut_settings_get (), "color-map");
  g_autoptr (GVariant) state = g_action_get_state (action);

  if (!g_variant_equal (map, state))
    g_action_change_state (action, map);
}

static void
sut_heatmap_board_init (SutHeatmapBoard *self)
{
  static const GActionEntry choices[] = {
    { "reduction", NULL, "s", "'auto'", choice_changed_cb },
    { "map", NULL, "s", "'auto'", choice_changed_cb },
    { "range", NULL, "s", "'percentile'", choice_changed_cb },
  };
  g_autoptr (GSimpleActionGroup) group = g_simple_action_group_new ();
  GAction *map;

  self->choices[CHOICE_REDUCTION] = self->choices[CHOICE_MAP] = AUTOMATIC;
  self->choices[CHOICE_RANGE] = SUT_RANGE_PERCENTILE;
  g_action_map_add_action_entries (G_ACTION_MAP (group), choices, G_N_ELEMENTS (choices), self);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "colors", G_ACTION_GROUP (group));
  gtk_widget_init_template (GTK_WIDGET (self));
  sut_widget_add_shortcut (self, GDK_KEY_g, "heatmap.go-to");
  map = g_action_map_lookup_action (G_ACTION_MAP (group), "map");
  g_signal_connect_object (sut_settings_get (), "changed::color-map", G_CALLBACK (follow_map_setting), map,
                           G_CONNECT_SWAPPED);
  follow_map_setting (map);
  g_signal_connect (map, "activate", G_CALLBACK (map_activated_cb), NULL);

  sut_heatmap_panel_set_title (self->panels[PANEL_B], _ ("B"), _ ("Heatmap of B"));
  sut_heatmap_panel_set_title (self->panels[PANEL_DIFFERENCE], _ ("A − B"), _ ("Heatmap of A − B"));
  g_signal_connect_object (adw_style_manager_get_default (), "notify::dark", G_CALLBACK (fit_scales), self,
                           G_CONNECT_SWAPPED);
}

static void
show_tensor (SutHeatmapBoard *self, int panel, SutTensor *tensor)
{
  SutPlane plane = sut_axes_bar_get_plane (self->axes, tensor);

  sut_heatmap_panel_show (self->panels[panel], tensor, &plane,
                          panel != PANEL_A ? self->panels[PANEL_A] : NULL);
}

static void
show_entry (SutHeatmapBoard *self, int panel, const char *absent)
{
  SutEntry *entry = self->entries[panel];
  g_autofree char *value = NULL;

  if (entry == NULL)
    sut_heatmap_panel_show_message (self->panels[panel], self->is_pair ? absent : NULL, NULL);
  else if (entry->tensor != NULL)
    show_tensor (self, panel, entry->tensor);
  else
    {
      value = sut_value_to_text (entry->value);
      sut_heatmap_panel_show_message (self->panels[panel], value, sut_word_value_kind (entry->value));
    }
}

/* Returns: (transfer none) (nullable): the side's tensor, if it has numbers. */
static SutTensor *
numbers_of (SutHeatmapBoard *self, int side)
{
  SutEntry *entry = self->entries[side];

  return entry != NULL && entry->tensor != NULL && !sut_tensor_is_opaque (entry->tensor) ? entry->tensor
                                                                                         : NULL;
}

static void
show_panels (SutHeatmapBoard *self)
{
  SutTensor *a = numbers_of (self, 0), *b = numbers_of (self, 1);
  gboolean subtracts = a != NULL && b != NULL && sut_tensor_same_shape (a, b);

  sut_task_clear (&self->locating);
  show_entry (self, PANEL_A, _ ("Not in A"));
  show_entry (self, PANEL_B, _ ("Not in B"));
  if (subtracts)
    {
      g_autoptr (SutTensor) matrix = sut_matrix_new_difference (a, b);
      g_autoptr (SutTensor) difference =
          a->rank == 2 ? sut_tensor_ref (matrix) : sut_tensor_reshape (matrix, a->rank, a->shape);

      show_tensor (self, PANEL_DIFFERENCE, difference);
    }
  else
    sut_heatmap_panel_show_message (self->panels[PANEL_DIFFERENCE], NULL, NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->panels[PANEL_B]), self->is_pair);
  gtk_widget_set_visible (GTK_WIDGET (self->panels[PANEL_DIFFERENCE]), subtracts);
  self->active = subtracts ? PANEL_DIFFERENCE : a == NULL && b != NULL ? PANEL_B : PANEL_A;
  self->selection = (SutRegion){ .rows = -1 };
  sut_heatmap_board_set_tokens (self, self->tokens[0], self->tokens[1]);
  update_toolbar (self);
}

static void
show_entries (SutHeatmapBoard *self, SutEntry *a, SutEntry *b, gboolean is_pair)
{
  clear_entries (self);
  self->entries[0] = a != NULL ? sut_entry_ref (a) : NULL;
  self->entries[1] = b != NULL ? sut_entry_ref (b) : NULL;
  self->is_pair = is_pair;
  self->tokens[0] = self->tokens[1] = (SutTokenAxis){ 0 };
  sut_heatmap_panel_set_title (self->panels[PANEL_A], is_pair ? _ ("A") : NULL,
                               is_pair ? _ ("Heatmap of A") : _ ("Heatmap"));
  sut_axes_bar_set_tensor (self->axes, numbers_of (self, numbers_of (self, 0) == NULL));
  show_panels (self);
}

void
sut_heatmap_board_set_document (SutHeatmapBoard *self, SutDocument *document)
{
  self->document = document;
}

void
sut_heatmap_board_show (SutHeatmapBoard *self, SutEntry *entry)
{
  show_entries (self, entry, NULL, FALSE);
}

void
sut_heatmap_board_show_pair (SutHeatmapBoard *self, SutEntry *a, SutEntry *b)
{
  show_entries (self, a, b, TRUE);
}

void
sut_heatmap_board_set_tokens (SutHeatmapBoard *self, SutTokenAxis a, SutTokenAxis b)
{
  self->tokens[0] = a;
  self->tokens[1] = b;
  for (int i = 0; i < N_PANELS; i++)
    sut_heatmap_area_set_tokens (sut_heatmap_panel_get_area (self->panels[i]), i == PANEL_B ? &b : &a);
}

void
sut_heatmap_board_go_to (SutHeatmapBoard *self, const gint64 *index, int count)
{
  const SutPlot *plot = sut_board_get_plot (self);
  gint64 place[SUT_MAX_RANK] = { 0 };
  int active = self->active;
  SutPlane plane;
  SutSpot spot;

  if (plot == NULL)
    return;
  plane = plot->plane;
  for (int axis = 0; axis < MIN (count, plane.rank); axis++)
    place[axis] = CLAMP (index[axis], 0, plane.shape[axis] - 1);
  sut_axes_bar_slide_to (self->axes, place);
  self->active = active;
  sut_plane_go_to (&plane, place, &spot.row, &spot.column);
  sut_viewport_center (plot->viewport, spot, TRUE);
  sut_viewport_set_mark (plot->viewport, SUT_MARK_CURSOR, &spot);
}

SutTensor *
sut_heatmap_board_dup_selection (SutHeatmapBoard *self)
{
  const SutPlot *plot = sut_board_get_plot (self);
  SutRegion region;

  return plot != NULL && sut_viewport_get_selection (plot->viewport, &region)
             ? sut_matrix_new_region (plot->matrix, &region)
             : NULL;
}

void
sut_heatmap_board_forget (SutHeatmapBoard *self)
{
  for (int i = 0; i < N_PANELS; i++)
    sut_heatmap_panel_forget (self->panels[i]);
}

void
sut_heatmap_board_zoom (SutHeatmapBoard *self, const char *view_action)
{
  double factor = g_str_has_suffix (view_action, "-in")    ? 2
                  : g_str_has_suffix (view_action, "-out") ? 0.5
                                                           : 0;
  gboolean shared = sut_heatmap_panel_moves_with (self->panels[PANEL_B], self->panels[PANEL_A]);

  for (int i = PANEL_A; i <= (shared ? PANEL_A : PANEL_B); i++)
    sut_heatmap_area_zoom (sut_heatmap_panel_get_area (self->panels[i]), factor);
}
