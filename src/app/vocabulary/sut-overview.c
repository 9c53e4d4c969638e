#include "app/vocabulary/sut-overview.h"

#include "app/vocabulary/sut-piece-row.h"

#include <math.h>

#define MARK_OVERHANG 2

struct _SutOverview
{
  GtkWidget parent_instance;

  SutPieceSheet *sheet;
  guint mark;
};

G_DEFINE_FINAL_TYPE (SutOverview, sut_overview, GTK_TYPE_WIDGET)

static void
draw_bin (SutPen *pen, const guint *counts, const GdkRGBA *colors, graphene_rect_t box)
{
  float top = box.origin.y, height = box.size.height;
  guint total = 0, above = 0;

  for (SutRowStatus status = 0; status < SUT_N_ROW_STATUSES; status++)
    total += counts[status];
  for (SutRowStatus status = 0; status < SUT_N_ROW_STATUSES; status++)
    if (counts[status] > 0)
      {
        box.origin.y = top + height * (float) above / (float) total;
        box.size.height = height * (float) counts[status] / (float) total;
        gtk_snapshot_append_color (pen->snapshot, &colors[status], &box);
        above += counts[status];
      }
}

static void
sut_overview_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  SutOverview *self = SUT_OVERVIEW (widget);
  SutPieceSheet *sheet = self->sheet;
  g_auto (SutPen) pen = sut_pen_begin (widget, snapshot);
  double width = gtk_widget_get_width (widget), height = gtk_widget_get_height (widget);
  GdkRGBA colors[SUT_N_ROW_STATUSES];

  if (sheet == NULL || sheet->n_rows == 0)
    return;
  for (SutRowStatus status = 0; status < SUT_N_ROW_STATUSES; status++)
    {
      colors[status] = sut_row_status_get_color (status, &pen);
      colors[status].alpha *= status == SUT_ROW_KEPT || status == SUT_ROW_PADDING ? 0.3F : 0.7F;
    }
  for (guint i = 0; i < sheet->n_bins; i++)
    {
      double left = round (width * i / sheet->n_bins), right = round (width * (i + 1) / sheet->n_bins);

      draw_bin (&pen, sheet->bins[i], colors,
                GRAPHENE_RECT_INIT (left, MARK_OVERHANG, right - left, height - 2 * MARK_OVERHANG));
    }
  sut_pen_fill (&pen, 1, round ((width - 2) * MIN (self->mark, sheet->n_rows) / sheet->n_rows), 0, 2, height);
}

static void
drag_cb (SutOverview *self, double x, double y, GtkGestureDrag *drag)
{
  double share;

  if (self->sheet == NULL || !gtk_gesture_get_point (GTK_GESTURE (drag), NULL, &x, &y))
    return;
  share = CLAMP (x / gtk_widget_get_width (GTK_WIDGET (self)), 0, 1);
  g_signal_emit_by_name (self, "picked", (guint) (share * self->sheet->n_rows));
}

void
sut_overview_set_sheet (SutOverview *self, SutPieceSheet *sheet)
{
  self->sheet = sheet;
  gtk_widget_set_visible (GTK_WIDGET (self),
                          sheet != NULL && sheet->n_rows > 0 && sheet->rows[0].status != SUT_NO_STATUS);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void
sut_overview_set_mark (SutOverview *self, guint row)
{
  self->mark = row;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
sut_overview_class_init (SutOverviewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->snapshot = sut_overview_snapshot;
  gtk_widget_class_set_css_name (widget_class, "overview");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
  g_signal_new ("picked", SUT_TYPE_OVERVIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                G_TYPE_UINT);
}

static void
sut_overview_init (SutOverview *self)
{
  GtkGesture *drag = gtk_gesture_drag_new ();

  g_signal_connect_swapped (drag, "drag-begin", G_CALLBACK (drag_cb), self);
  g_signal_connect_swapped (drag, "drag-update", G_CALLBACK (drag_cb), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (drag));
}
