#include "app/widgets/sut-bar.h"

#include <math.h>

struct _SutBar
{
  GtkWidget parent_instance;
  double fraction;
};

G_DEFINE_FINAL_TYPE (SutBar, sut_bar, GTK_TYPE_WIDGET)

static void
sut_bar_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  SutBar *self = SUT_BAR (widget);
  double width = MAX (round (self->fraction * gtk_widget_get_width (widget)), 2);
  GdkRGBA color;

  gtk_style_context_get_color (gtk_widget_get_style_context (widget), &color);
  if (self->fraction > 0)
    gtk_snapshot_append_color (snapshot, &color,
                               &GRAPHENE_RECT_INIT (0, 0, width, gtk_widget_get_height (widget)));
}

static void
sut_bar_class_init (SutBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->snapshot = sut_bar_snapshot;
  gtk_widget_class_set_css_name (widget_class, "bar");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_PRESENTATION);
}

static void
sut_bar_init (SutBar *self)
{
}

GtkWidget *
sut_bar_new (void)
{
  return g_object_new (SUT_TYPE_BAR, "hexpand", TRUE, "valign", GTK_ALIGN_CENTER, "overflow",
                       GTK_OVERFLOW_HIDDEN, NULL);
}

void
sut_bar_set_fraction (SutBar *self, double fraction)
{
  self->fraction = fraction > 0 ? MIN (fraction, 1) : 0;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}
