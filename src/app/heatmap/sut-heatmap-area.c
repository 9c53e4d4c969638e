#include "app/heatmap/sut-heatmap-area.h"

#include <math.h>

#define WHEEL_FACTOR 1.5
/* Pixels of travel on a touchpad that count as one notch of a wheel. */
#define NOTCH_LENGTH 30.0
#define DRAG_THRESHOLD 4

struct _SutHeatmapArea
{
  GtkWidget parent_instance;

  SutPlot plot;
  double pointer_x, pointer_y;
  SutFrame drag_frame; /* when the drag began */
  gboolean dragged;
  gboolean selects, steers; /* the drag began with Shift, or on the minimap */
  double pinch_scale;
};

G_DEFINE_FINAL_TYPE (SutHeatmapArea, sut_heatmap_area, GTK_TYPE_WIDGET)

static gboolean
is_laid_out (SutHeatmapArea *self)
{
  return self->plot.matrix != NULL && self->plot.frame.width > 0;
}

static void
update_frame (SutHeatmapArea *self)
{
  GtkWidget *widget = GTK_WIDGET (self);

  if (self->plot.matrix == NULL || !gtk_widget_get_mapped (widget) || gtk_widget_get_width (widget) == 0)
    return;
  sut_plot_lay_out (&self->plot);
  sut_pictures_request (self->plot.pictures, &self->plot.frame, gtk_widget_get_scale_factor (widget),
                        self->plot.has_edges);
  gtk_widget_queue_draw (widget);
}

static void
mark_at (SutHeatmapArea *self, SutMark mark, double x, double y)
{
  SutSpot spot = sut_frame_get_spot (&self->plot.frame, x - self->plot.x, y - self->plot.y);

  sut_viewport_set_mark (self->plot.viewport, mark, sut_plot_contains (&self->plot, x, y) ? &spot : NULL);
}

static void
zoom_at (SutHeatmapArea *self, double factor, double x, double y)
{
  const SutPlot *plot = &self->plot;

  sut_viewport_zoom (plot->viewport, &plot->frame, factor, CLAMP (x - plot->x, 0, plot->frame.width),
                     CLAMP (y - plot->y, 0, plot->frame.height));
}

static void
motion_cb (SutHeatmapArea *self, double x, double y)
{
  /* GTK repeats the last motion after a layout, which must not take the readout from the cursor. */
  if (x == self->pointer_x && y == self->pointer_y)
    return;
  self->pointer_x = x;
  self->pointer_y = y;
  if (is_laid_out (self))
    mark_at (self, SUT_MARK_POINTER, x, y);
}

/* A menu that closes under the pointer must not take the readout from the cursor either. */
static void
enter_cb (SutHeatmapArea *self, double x, double y)
{
  self->pointer_x = x;
  self->pointer_y = y;
}

static void
leave_cb (SutHeatmapArea *self)
{
  if (is_laid_out (self))
    sut_viewport_set_mark (self->plot.viewport, SUT_MARK_POINTER, NULL);
}

static gboolean
scroll_cb (SutHeatmapArea *self, double dx, double dy, GtkEventControllerScroll *scroll)
{
  double notch = gtk_event_controller_scroll_get_unit (scroll) == GDK_SCROLL_UNIT_WHEEL ? 1 : NOTCH_LENGTH;

  if (!is_laid_out (self))
    return FALSE;
  zoom_at (self, pow (WHEEL_FACTOR, -dy / notch), self->pointer_x, self->pointer_y);
  mark_at (self, SUT_MARK_POINTER, self->pointer_x, self->pointer_y);
  return TRUE;
}

static void
pinch_begin_cb (SutHeatmapArea *self)
{
  self->pinch_scale = 1;
}

static void
pinch_cb (SutHeatmapArea *self, double scale, GtkGesture *gesture)
{
  double x, y;

  if (is_laid_out (self) && scale > 0 && gtk_gesture_get_bounding_box_center (gesture, &x, &y))
    {
      zoom_at (self, scale / self->pinch_scale, x, y);
      self->pinch_scale = scale;
    }
}

static SutSpot
spot_at (SutHeatmapArea *self, double x, double y)
{
  return sut_frame_get_spot (&self->plot.frame, x - self->plot.x, y - self->plot.y);
}

static void
steer (SutHeatmapArea *self, double x, double y)
{
  const gint64 *shape = self->plot.matrix->shape;
  graphene_rect_t box;

  sut_plot_get_minimap (&self->plot, &box);
  sut_viewport_center (self->plot.viewport,
                       (SutSpot){ (gint64) (CLAMP ((y - box.origin.y) / box.size.height, 0, 1) * shape[0]),
                                  (gint64) (CLAMP ((x - box.origin.x) / box.size.width, 0, 1) * shape[1]) },
                       FALSE);
}

static void
drag_begin_cb (SutHeatmapArea *self, double x, double y, GtkEventController *drag)
{
  graphene_rect_t box;

  gtk_widget_grab_focus (GTK_WIDGET (self));
  if (!is_laid_out (self))
    return;
  self->drag_frame = self->plot.frame;
  self->selects = (gtk_event_controller_get_current_event_state (drag) & GDK_SHIFT_MASK) != 0;
  self->steers = sut_plot_get_minimap (&self->plot, &box)
                 && graphene_rect_contains_point (&box, &GRAPHENE_POINT_INIT (x, y));
  self->dragged = self->steers;
  if (self->steers)
    steer (self, x, y);
}

static void
drag_update_cb (SutHeatmapArea *self, double dx, double dy, GtkGestureDrag *drag)
{
  double x, y;

  if (!is_laid_out (self) || self->drag_frame.width == 0
      || (!self->dragged && hypot (dx, dy) < DRAG_THRESHOLD)
      || !gtk_gesture_drag_get_start_point (drag, &x, &y))
    return;
  if (self->steers)
    steer (self, x + dx, y + dy);
  else if (self->selects)
    {
      if (!self->dragged)
        mark_at (self, SUT_MARK_CURSOR, x, y);
      sut_viewport_extend (self->plot.viewport, spot_at (self, x + dx, y + dy));
    }
  else
    {
      gtk_widget_set_cursor_from_name (GTK_WIDGET (self), "grabbing");
      sut_viewport_pan (self->plot.viewport, &self->drag_frame, -dx, -dy);
    }
  self->dragged = TRUE;
}

static void
drag_end_cb (SutHeatmapArea *self)
{
  gtk_widget_set_cursor_from_name (GTK_WIDGET (self), "crosshair");
}

static void
released_cb (SutHeatmapArea *self, int n_presses, double x, double y)
{
  if (!is_laid_out (self) || self->dragged)
    return;
  if (self->selects)
    {
      sut_viewport_extend (self->plot.viewport, spot_at (self, x, y));
      return;
    }
  if (n_presses == 2)
    zoom_at (self, sut_heatmap_area_can_zoom (self, TRUE) ? INFINITY : 0, x, y);
  mark_at (self, SUT_MARK_CURSOR, x, y);
}

static gboolean
is_in_view (const SutFrame *frame, const SutSpot *spot)
{
  const SutRegion *region = &frame->region;

  return spot != NULL && spot->row >= region->row && spot->row < region->row + region->rows
         && spot->column >= region->column && spot->column < region->column + region->columns;
}

static void
put_cursor (SutHeatmapArea *self, SutSpot spot)
{
  SutViewport *viewport = self->plot.viewport;

  sut_viewport_set_mark (viewport, SUT_MARK_CURSOR, &spot);
  sut_viewport_reveal (viewport, &self->plot.frame, *sut_viewport_get_mark (viewport, SUT_MARK_CURSOR));
}

/* A cursor that is not in view starts again in the corner of what is. */
static void
move_cursor (SutHeatmapArea *self, gint64 rows, gint64 columns)
{
  const SutFrame *frame = &self->plot.frame;
  const SutSpot *cursor = sut_viewport_get_mark (self->plot.viewport, SUT_MARK_CURSOR);

  if (is_in_view (frame, cursor))
    put_cursor (self, (SutSpot){ cursor->row + rows, cursor->column + columns });
  else
    put_cursor (self, (SutSpot){ (gint64) ceil (frame->row), (gint64) ceil (frame->column) });
}

static void
arrow_pressed (SutHeatmapArea *self, int down, int right, GdkModifierType state)
{
  const SutFrame *frame = &self->plot.frame;
  const SutSpot *cursor = sut_viewport_get_mark (self->plot.viewport, SUT_MARK_CURSOR);

  if ((state & GDK_SHIFT_MASK) && is_in_view (frame, cursor))
    {
      sut_viewport_extend (self->plot.viewport, (SutSpot){ cursor->row + down, cursor->column + right });
      sut_viewport_reveal (self->plot.viewport, frame, *cursor);
    }
  else if (state & (GDK_SHIFT_MASK | GDK_CONTROL_MASK))
    sut_viewport_pan (self->plot.viewport, frame, right * frame->width / 4.0, down * frame->height / 4.0);
  else
    move_cursor (self, down, right);
}

/* Typing a number begins to set the marked values. */
static gboolean
start_typing (SutHeatmapArea *self, guint keyval, GdkModifierType state)
{
  gunichar typed = gdk_keyval_to_unicode (keyval);
  char text[2] = { typed < 128 ? (char) typed : 0 };

  if ((state & GDK_CONTROL_MASK)
      || !(g_ascii_isdigit (*text) || *text == '-' || *text == '.' || *text == '\r'))
    return FALSE;
  return gtk_widget_activate_action (GTK_WIDGET (self), "heatmap.set", "s", g_strstrip (text));
}

static gboolean
query_tooltip_cb (SutHeatmapArea *self, int x, int y, gboolean keyboard, GtkTooltip *tooltip)
{
  g_autofree char *text = is_laid_out (self) && !keyboard ? sut_plot_describe_norm (&self->plot, x, y) : NULL;

  gtk_tooltip_set_text (tooltip, text);
  return text != NULL;
}

static gboolean
key_pressed_cb (SutHeatmapArea *self, guint keyval, guint keycode, GdkModifierType state)
{
  if (!is_laid_out (self) || (state & GDK_ALT_MASK))
    return FALSE;

  switch (keyval)
    {
    case GDK_KEY_Left:
    case GDK_KEY_Right:
      arrow_pressed (self, 0, keyval == GDK_KEY_Left ? -1 : 1, state);
      return TRUE;
    case GDK_KEY_Up:
    case GDK_KEY_Down:
      arrow_pressed (self, keyval == GDK_KEY_Up ? -1 : 1, 0, state);
      return TRUE;
    case GDK_KEY_Page_Up:
    case GDK_KEY_Page_Down:
      move_cursor (self, (keyval == GDK_KEY_Page_Up ? -1 : 1) * self->plot.frame.region.rows, 0);
      return TRUE;
    case GDK_KEY_Home:
      put_cursor (self, (SutSpot){ 0, 0 });
      return TRUE;
    case GDK_KEY_End:
      put_cursor (self, (SutSpot){ G_MAXINT64, G_MAXINT64 });
      return TRUE;
    case GDK_KEY_Escape:
      sut_viewport_set_mark (self->plot.viewport, SUT_MARK_CURSOR, NULL);
      return TRUE;
    default:
      return start_typing (self, keyval, state);
    }
}

static void
sut_heatmap_area_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  update_frame (SUT_HEATMAP_AREA (widget));
}

static void
sut_heatmap_area_map (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (sut_heatmap_area_parent_class)->map (widget);
  gtk_widget_queue_allocate (widget);
}

static void
sut_heatmap_area_unmap (GtkWidget *widget)
{
  SutHeatmapArea *self = SUT_HEATMAP_AREA (widget);

  if (self->plot.pictures != NULL)
    sut_pictures_pause (self->plot.pictures);
  GTK_WIDGET_CLASS (sut_heatmap_area_parent_class)->unmap (widget);
}

static void
sut_heatmap_area_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  SutHeatmapArea *self = SUT_HEATMAP_AREA (widget);

  if (is_laid_out (self))
    sut_plot_draw (&self->plot, snapshot);
}

static void
clear_plot (SutHeatmapArea *self)
{
  if (self->plot.matrix != NULL)
    {
      g_signal_handlers_disconnect_by_data (self->plot.viewport, self);
      g_signal_handlers_disconnect_by_data (self->plot.pictures, self);
      g_object_unref (self->plot.viewport);
      g_object_unref (self->plot.pictures);
      sut_tensor_unref (self->plot.matrix);
    }
  self->plot = (SutPlot){ .widget = GTK_WIDGET (self) };
}

static void
sut_heatmap_area_dispose (GObject *object)
{
  clear_plot (SUT_HEATMAP_AREA (object));
  G_OBJECT_CLASS (sut_heatmap_area_parent_class)->dispose (object);
}

static void
sut_heatmap_area_class_init (SutHeatmapAreaClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_heatmap_area_dispose;
  widget_class->size_allocate = sut_heatmap_area_size_allocate;
  widget_class->map = sut_heatmap_area_map;
  widget_class->unmap = sut_heatmap_area_unmap;
  widget_class->snapshot = sut_heatmap_area_snapshot;

  gtk_widget_class_set_css_name (widget_class, "heatmap");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static gpointer
add_controller (SutHeatmapArea *self, gpointer controller, const char *signal, GCallback callback)
{
  g_signal_connect_swapped (controller, signal, callback, self);
  gtk_widget_add_controller (GTK_WIDGET (self), controller);
  return controller;
}

static void
sut_heatmap_area_init (SutHeatmapArea *self)
{
  gpointer motion =
      add_controller (self, gtk_event_controller_motion_new (), "motion", G_CALLBACK (motion_cb));
  gpointer drag = add_controller (self, gtk_gesture_drag_new (), "drag-begin", G_CALLBACK (drag_begin_cb));
  gpointer pinch = add_controller (self, gtk_gesture_zoom_new (), "begin", G_CALLBACK (pinch_begin_cb));

  g_signal_connect_swapped (motion, "enter", G_CALLBACK (enter_cb), self);
  g_signal_connect_swapped (motion, "leave", G_CALLBACK (leave_cb), self);
  g_signal_connect_swapped (drag, "drag-update", G_CALLBACK (drag_update_cb), self);
  g_signal_connect_swapped (drag, "drag-end", G_CALLBACK (drag_end_cb), self);
  g_signal_connect_swapped (pinch, "scale-changed", G_CALLBACK (pinch_cb), self);
  add_controller (self, gtk_gesture_click_new (), "released", G_CALLBACK (released_cb));
  add_controller (self, gtk_event_controller_key_new (), "key-pressed", G_CALLBACK (key_pressed_cb));
  add_controller (self, gtk_event_controller_scroll_new (GTK_EVENT_CONTROLLER_SCROLL_VERTICAL), "scroll",
                  G_CALLBACK (scroll_cb));

  gtk_widget_set_focusable (GTK_WIDGET (self), TRUE);
  gtk_widget_set_has_tooltip (GTK_WIDGET (self), TRUE);
  g_signal_connect (self, "query-tooltip", G_CALLBACK (query_tooltip_cb), NULL);
  gtk_widget_set_cursor_from_name (GTK_WIDGET (self), "crosshair");
  g_signal_connect (self, "notify::scale-factor", G_CALLBACK (update_frame), NULL);
}

void
sut_heatmap_area_show (SutHeatmapArea *self, SutTensor *matrix, const SutPlane *plane, SutPictures *pictures,
                       SutViewport *viewport)
{
  clear_plot (self);
  if (matrix != NULL)
    {
      self->plot.matrix = sut_tensor_ref (matrix);
      self->plot.plane = *plane;
      self->plot.pictures = g_object_ref (pictures);
      self->plot.viewport = g_object_ref (viewport);
      g_signal_connect_swapped (viewport, "moved", G_CALLBACK (update_frame), self);
      g_signal_connect_swapped (viewport, "pointed", G_CALLBACK (gtk_widget_queue_draw), self);
      g_signal_connect_swapped (pictures, "changed", G_CALLBACK (gtk_widget_queue_draw), self);
    }
  /* Its size may be about to change with what is around it, and the overview should be made for the new one.
   */
  gtk_widget_queue_allocate (GTK_WIDGET (self));
}

void
sut_heatmap_area_zoom (SutHeatmapArea *self, double factor)
{
  const SutFrame *frame = &self->plot.frame;
  const SutSpot *cursor;

  if (!is_laid_out (self))
    return;
  cursor = sut_viewport_get_mark (self->plot.viewport, SUT_MARK_CURSOR);
  if (!is_in_view (frame, cursor))
    {
      sut_viewport_zoom (self->plot.viewport, frame, factor, frame->width / 2.0, frame->height / 2.0);
      return;
    }
  sut_viewport_zoom (self->plot.viewport, frame, factor,
                     (cursor->column + 0.5 - frame->column) * frame->cell_width,
                     (cursor->row + 0.5 - frame->row) * frame->cell_height);
  sut_viewport_reveal (self->plot.viewport, frame, *cursor);
}

gboolean
sut_heatmap_area_can_zoom (SutHeatmapArea *self, gboolean inwards)
{
  if (!is_laid_out (self))
    return FALSE;
  return inwards ? sut_viewport_can_zoom_in (self->plot.viewport, &self->plot.frame)
                 : sut_viewport_can_zoom_out (self->plot.viewport, &self->plot.frame);
}

void
sut_heatmap_area_set_tokens (SutHeatmapArea *self, const SutTokenAxis *tokens)
{
  self->plot.tokens = *tokens;
  gtk_widget_queue_allocate (GTK_WIDGET (self));
}

const SutPlot *
sut_heatmap_area_get_plot (SutHeatmapArea *self)
{
  return &self->plot;
}
