#include "config.h"

#include <adwaita.h>
#include <glib/gi18n.h>
#include <string.h>

#include "app/heatmap/sut-heatmap-board.h"
#include "app/heatmap/sut-heatmap-panel.h"
#include "app/widgets/sut-wording.h"

enum
{
  PANEL_A,
  PANEL_B,
  PANEL_DIFFERENCE,
  N_PANELS,
};

struct _SutHeatmapBoard
{
  GtkWidget parent_instance;

  SutHeatmapPanel *panels[N_PANELS];
  GtkWidget *toolbar;
  GtkLabel *status;

  SutReduction reduction;
  SutRange range;
};

G_DEFINE_FINAL_TYPE (SutHeatmapBoard, sut_heatmap_board, GTK_TYPE_WIDGET)

/* The states of the menu's actions, in the order of the enumerations. */
static const char *const reduction_names[] = { "extreme", "mean", "min", "max", NULL };
static const char *const range_names[] = { "linear", "percentile", "symlog", NULL };

static SutPictures *
pictures_of (SutHeatmapBoard *self, int panel)
{
  return sut_heatmap_panel_get_pictures (self->panels[panel]);
}

/* Means shrink as cells grow, so their scale follows the view. Every other one holds for the whole tensor. */
static gboolean
scale_follows_view (SutHeatmapBoard *self)
{
  return self->reduction == SUT_REDUCTION_MEAN;
}

/* Gives the panels from @first to @last one scale. */
static void
fit_scale (SutHeatmapBoard *self, int first, int last)
{
  gboolean dark = adw_style_manager_get_dark (adw_style_manager_get_default ());
  const SutHeatmap *heatmaps[N_PANELS];
  guint count = 0;
  SutColorScale scale;

  for (int i = first; i <= last; i++)
    {
      SutPictures *pictures = pictures_of (self, i);

      if (pictures != NULL && sut_pictures_get_overview (pictures) != NULL)
        heatmaps[count++] = scale_follows_view (self) ? sut_pictures_get_front (pictures)
                                                      : sut_pictures_get_overview (pictures);
    }
  if (count == 0)
    return;

  sut_color_scale_fit (&scale, heatmaps, count, self->reduction, self->range, dark);
  if (first == PANEL_DIFFERENCE)
    sut_color_scale_make_signed (&scale, dark);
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
        text = describe_reduction (self->reduction);
    }
  return text;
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
}

static void
panel_changed_cb (SutHeatmapBoard *self, gboolean overview, SutHeatmapPanel *panel)
{
  if (overview || scale_follows_view (self))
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
  gboolean is_range = g_str_equal (g_action_get_name (G_ACTION (action)), "range");
  const char *const *names = is_range ? range_names : reduction_names;

  for (int i = 0; names[i] != NULL; i++)
    if (g_str_equal (names[i], g_variant_get_string (state, NULL)))
      {
        if (is_range)
          self->range = i;
        else
          self->reduction = i;
        g_simple_action_set_state (action, state);
      }
  fit_scales (self);
  update_toolbar (self);
}

static void
sut_heatmap_board_dispose (GObject *object)
{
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

  g_type_ensure (SUT_TYPE_HEATMAP_PANEL);
  gtk_widget_class_set_layout_manager_type (widget_class, GTK_TYPE_BIN_LAYOUT);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-heatmap-board.ui");
  gtk_widget_class_bind_template_child_full (widget_class, "content", FALSE, 0);
  for (int i = 0; i < N_PANELS; i++)
    gtk_widget_class_bind_template_child_full (
        widget_class, panel_ids[i], FALSE, G_STRUCT_OFFSET (SutHeatmapBoard, panels) + i * sizeof (gpointer));
  gtk_widget_class_bind_template_child (widget_class, SutHeatmapBoard, toolbar);
  gtk_widget_class_bind_template_child (widget_class, SutHeatmapBoard, status);
  gtk_widget_class_bind_template_callback (widget_class, panel_changed_cb);
}

static void
sut_heatmap_board_init (SutHeatmapBoard *self)
{
  static const GActionEntry choices[] = {
    { "reduction", NULL, "s", "'extreme'", choice_changed_cb },
    { "range", NULL, "s", "'percentile'", choice_changed_cb },
  };
  g_autoptr (GSimpleActionGroup) group = g_simple_action_group_new ();

  self->reduction = SUT_REDUCTION_EXTREME;
  self->range = SUT_RANGE_PERCENTILE;
  g_action_map_add_action_entries (G_ACTION_MAP (group), choices, G_N_ELEMENTS (choices), self);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "colors", G_ACTION_GROUP (group));
  gtk_widget_init_template (GTK_WIDGET (self));

  sut_heatmap_panel_set_title (self->panels[PANEL_B], _ ("B"), _ ("Heatmap of B"));
  sut_heatmap_panel_set_title (self->panels[PANEL_DIFFERENCE], _ ("A − B"), _ ("Heatmap of A − B"));
  g_signal_connect_object (adw_style_manager_get_default (), "notify::dark", G_CALLBACK (fit_scales), self,
                           G_CONNECT_SWAPPED);
}

static void
show_entry (SutHeatmapPanel *panel, SutEntry *entry, SutHeatmapPanel *leader, const char *absent)
{
  g_autofree char *value = NULL;

  if (entry == NULL)
    sut_heatmap_panel_show_message (panel, absent, NULL);
  else if (entry->tensor != NULL)
    sut_heatmap_panel_show (panel, entry->tensor, NULL, leader);
  else
    {
      value = sut_value_to_text (entry->value);
      sut_heatmap_panel_show_message (panel, value, sut_word_value_kind (entry->value));
    }
}

static void
use_panels (SutHeatmapBoard *self, int count)
{
  for (int i = 0; i < N_PANELS; i++)
    {
      gtk_widget_set_visible (GTK_WIDGET (self->panels[i]), i < count);
      if (i >= count)
        sut_heatmap_panel_show_message (self->panels[i], NULL, NULL);
    }
}

void
sut_heatmap_board_show (SutHeatmapBoard *self, SutEntry *entry)
{
  use_panels (self, 1);
  sut_heatmap_panel_set_title (self->panels[PANEL_A], NULL, _ ("Heatmap"));
  show_entry (self->panels[PANEL_A], entry, NULL, NULL);
}

static gboolean
has_numbers (SutEntry *entry)
{
  return entry != NULL && entry->tensor != NULL && !sut_tensor_is_opaque (entry->tensor);
}

void
sut_heatmap_board_show_pair (SutHeatmapBoard *self, SutEntry *a, SutEntry *b)
{
  gboolean subtracts = has_numbers (a) && has_numbers (b) && sut_tensor_same_shape (a->tensor, b->tensor);

  use_panels (self, subtracts ? 3 : 2);
  sut_heatmap_panel_set_title (self->panels[PANEL_A], _ ("A"), _ ("Heatmap of A"));
  show_entry (self->panels[PANEL_A], a, NULL, _ ("Not in A"));
  show_entry (self->panels[PANEL_B], b, self->panels[PANEL_A], _ ("Not in B"));
  if (subtracts)
    sut_heatmap_panel_show (self->panels[PANEL_DIFFERENCE], a->tensor, b->tensor, self->panels[PANEL_A]);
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
