/* Going to a place in a heatmap, and writing into it. */

#include "config.h"

#include <glib/gi18n.h>
#include <string.h>

#include "app/heatmap/sut-board-private.h"
#include "core/analysis/sut-locate.h"
#include "core/model/sut-keys.h"

static void
ask (SutHeatmapBoard *self, const char *question, const char *start,
     gboolean (*answered) (SutHeatmapBoard *, const char *))
{
  const SutPlot *plot = sut_board_get_plot (self);
  const SutSpot *cursor = sut_viewport_get_mark (plot->viewport, SUT_MARK_CURSOR);
  graphene_point_t point = { plot->x + plot->frame.width / 2.0F, plot->y };
  graphene_point_t place;

  if (cursor != NULL
      && sut_plot_contains (plot, sut_plot_get_x (plot, cursor->column + 0.5),
                            sut_plot_get_y (plot, cursor->row + 0.5)))
    point = GRAPHENE_POINT_INIT (sut_plot_get_x (plot, cursor->column + 0.5),
                                 sut_plot_get_y (plot, cursor->row + 0.5));
  if (gtk_widget_compute_point (plot->widget, GTK_WIDGET (self), &point, &place))
    gtk_popover_set_pointing_to (self->prompt, &(GdkRectangle){ (int) place.x, (int) place.y, 1, 8 });
  self->answered = answered;
  gtk_label_set_text (self->question, question);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->answer), GTK_ACCESSIBLE_PROPERTY_LABEL, question, -1);
  gtk_widget_remove_css_class (GTK_WIDGET (self->answer), "error");
  gtk_editable_set_text (self->answer, start);
  gtk_popover_popup (self->prompt);
  gtk_entry_grab_focus_without_selecting (GTK_ENTRY (self->answer));
  gtk_editable_set_position (self->answer, -1);
}

void
sut_board_answer_cb (SutHeatmapBoard *self)
{
  g_autofree char *text = g_strstrip (g_strdup (gtk_editable_get_text (self->answer)));

  if (sut_board_get_plot (self) != NULL && !self->answered (self, text))
    {
      gtk_widget_add_css_class (GTK_WIDGET (self->answer), "error");
      return;
    }
  gtk_popover_popdown (self->prompt);
  gtk_widget_grab_focus (GTK_WIDGET (sut_heatmap_panel_get_area (self->panels[self->active])));
}

/* Going */

/* Positions that are left out are 0, and negative ones count from the end. */
static gboolean
go_to_text (SutHeatmapBoard *self, const char *text)
{
  const SutPlane *plane = &sut_board_get_plot (self)->plane;
  g_auto (GStrv) words = g_strsplit_set (text, "[](), ", -1);
  gint64 index[SUT_MAX_RANK] = { 0 };
  int axis = 0;

  for (char **word = words; *word != NULL; word++)
    {
      if (**word == '\0')
        continue;
      if (axis == plane->rank
          || !g_ascii_string_to_signed (*word, 10, -plane->shape[axis], plane->shape[axis] - 1, &index[axis],
                                        NULL))
        return FALSE;
      index[axis] += index[axis] < 0 ? plane->shape[axis] : 0;
      axis++;
    }
  if (axis > 0)
    sut_heatmap_board_go_to (self, index, axis);
  return axis > 0;
}

static void
go_to_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  const SutPlot *plot = sut_board_get_plot (SUT_HEATMAP_BOARD (widget));
  g_autofree char *shape = plot != NULL ? sut_shape_to_text (plot->plane.rank, plot->plane.shape) : NULL;
  g_autofree char *question = shape != NULL ? g_strdup_printf (_ ("Index within %s"), shape) : NULL;

  if (plot != NULL)
    ask (SUT_HEATMAP_BOARD (widget), question, "", go_to_text);
}

typedef struct
{
  SutTensor *tensor;
  SutLocate what;
} Search;

static gpointer
search_run (gpointer input, SutJob *job, GError **error)
{
  Search *search = input;
  SutPlace places[SUT_N_LOCATES];
  SutLocate what = search->what;

  if (!sut_locate (search->tensor, places, job, error))
    return NULL;
  if (what == SUT_LOCATE_NAN && !places[what].found)
    what = SUT_LOCATE_INFINITY;
  return g_memdup2 (&places[what], sizeof *places);
}

static void
search_done (gpointer owner, gpointer result, const GError *error)
{
  SutHeatmapBoard *self = owner;
  g_autofree SutPlace *place = result;

  if (error != NULL)
    sut_document_show_error (self->document, _ ("Could Not Read the Tensor"), error);
  else if (place->found)
    sut_heatmap_board_go_to (self, place->index, SUT_MAX_RANK);
  else
    sut_document_show_toast (self->document, _ ("The tensor has no such value"));
}

static void
search_free (gpointer input)
{
  sut_tensor_unref (((Search *) input)->tensor);
  g_free (input);
}

static void
find_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  static const SutTaskType type = { search_run, search_done, search_free, g_free };
  SutHeatmapBoard *self = SUT_HEATMAP_BOARD (widget);
  const char *what = g_variant_get_string (parameter, NULL);
  Search search = { NULL, g_str_equal (what, "max")   ? SUT_LOCATE_MAX
                          : g_str_equal (what, "min") ? SUT_LOCATE_MIN
                                                      : SUT_LOCATE_NAN };

  if (sut_board_get_plot (self) == NULL)
    return;
  search.tensor = sut_tensor_ref (sut_heatmap_panel_get_tensor (self->panels[self->active]));
  sut_task_start (&self->locating, &type, self, g_memdup2 (&search, sizeof search));
}

/* Writing */

/* Returns: (transfer full) (nullable) */
static char *
dup_marked_slice (SutHeatmapBoard *self)
{
  SutRegion region;

  return sut_board_get_marked (self, &region)
             ? sut_plane_dup_slice_text (&sut_board_get_plot (self)->plane, &region)
             : NULL;
}

static gboolean
set_to_text (SutHeatmapBoard *self, const char *text)
{
  g_autofree char *slice = dup_marked_slice (self);
  g_autofree char *pattern =
      sut_keys_dup_pattern (sut_document_get_a (self->document)->checkpoint, self->entries[0]->path->key);

  if (slice == NULL || *text == '\0')
    return FALSE;
  sut_document_push (self->document, (const char *[]){ "set", "--", pattern, slice, text, NULL },
                     &(SutReply){ .toast = _ ("Values set") });
  return TRUE;
}

static void
set_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  SutHeatmapBoard *self = SUT_HEATMAP_BOARD (widget);
  g_autofree char *slice = dup_marked_slice (self);
  g_autofree char *question = slice != NULL ? g_strdup_printf (_ ("Set [%s] to"), slice) : NULL;

  if (slice != NULL)
    ask (self, question, g_variant_get_string (parameter, NULL), set_to_text);
  else
    sut_document_show_toast (self->document,
                             _ ("This selection is no slice. Show two axes, and select again."));
}

void
sut_board_install_commands (GtkWidgetClass *widget_class)
{
  gtk_widget_class_install_action (widget_class, "heatmap.go-to", NULL, go_to_action);
  gtk_widget_class_install_action (widget_class, "heatmap.find", "s", find_action);
  gtk_widget_class_install_action (widget_class, "heatmap.set", "s", set_action);
}
