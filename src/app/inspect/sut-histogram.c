#include "config.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/inspect/sut-histogram.h"
#include "app/widgets/sut-pen.h"
#include "app/widgets/sut-wording.h"

#define NO_BIN (-1)

struct _SutHistogram
{
  GtkWidget parent_instance;

  SutStats stats;
  int fullest;
  int picked;
};

G_DEFINE_FINAL_TYPE (SutHistogram, sut_histogram, GTK_TYPE_WIDGET)

static char *
describe_bin (SutHistogram *self, int bin)
{
  g_autofree char *count = sut_word_count (self->stats.histogram[bin]);

  /* Translators: a range of values, and how many fall in it. */
  return g_strdup_printf (_ ("%.3g to %.3g: %s"), sut_stats_get_bin_start (&self->stats, bin),
                          sut_stats_get_bin_start (&self->stats, bin + 1), count);
}

static void
pick (SutHistogram *self, int bin)
{
  g_autofree char *text =
      self->stats.finite > 0 ? describe_bin (self, bin != NO_BIN ? bin : self->fullest) : g_strdup ("");

  self->picked = bin;
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text, -1);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
draw_caption (SutHistogram *self, SutPen *pen, int width, int bottom)
{
  const char *note = _ ("log counts");
  g_autofree char *left = NULL;
  g_autofree char *right = NULL;

  if (self->picked != NO_BIN)
    {
      left = describe_bin (self, self->picked);
      sut_pen_write (pen, 1, left, width / 2.0, bottom, 0.5, 1);
      return;
    }
  left = g_strdup_printf ("%.3g", self->stats.min);
  right = g_strdup_printf ("%.3g", self->stats.max);
  sut_pen_write (pen, 0.7, left, 0, bottom, 0, 1);
  sut_pen_write (pen, 0.7, right, width, bottom, 1, 1);
  if (2 * MAX (sut_pen_measure (pen, left), sut_pen_measure (pen, right)) + sut_pen_measure (pen, note) + 16
      < width)
    sut_pen_write (pen, 0.55, note, width / 2.0, bottom, 0.5, 1);
}

static void
sut_histogram_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  SutHistogram *self = SUT_HISTOGRAM (widget);
  g_auto (SutPen) pen = sut_pen_begin (widget, snapshot);
  GdkRGBA accent = sut_pen_get_accent (&pen);
  int width = gtk_widget_get_width (widget);
  int base;

  pango_layout_get_pixel_size (pen.layout, NULL, &base);
  base = gtk_widget_get_height (widget) - base - 2;
  sut_pen_fill (&pen, 0.2, 0, base, width, 1);
  if (self->stats.finite == 0)
    return;

  for (int bin = 0; bin < SUT_HISTOGRAM_BINS; bin++)
    {
      int left = bin * width / SUT_HISTOGRAM_BINS;
      int right = (bin + 1) * width / SUT_HISTOGRAM_BINS - (width >= 4 * SUT_HISTOGRAM_BINS);
      /* Logarithmic, or the tails, which are what one looks for, would not show. */
      double height =
          ceil (log1p (self->stats.histogram[bin]) / log1p (self->stats.histogram[self->fullest]) * base);

      if (bin == self->picked)
        sut_pen_fill (&pen, 0.15, left, 0, right - left, base);
      if (self->stats.histogram[bin] > 0)
        gtk_snapshot_append_color (snapshot, bin == self->picked ? &pen.color : &accent,
                                   &GRAPHENE_RECT_INIT (left, base - height, right - left, height));
    }
  draw_caption (self, &pen, width, gtk_widget_get_height (widget));
}

static void
motion_cb (SutHistogram *self, double x, double y)
{
  double bin = x * SUT_HISTOGRAM_BINS / MAX (gtk_widget_get_width (GTK_WIDGET (self)), 1);

  pick (self, (int) CLAMP (bin, 0, SUT_HISTOGRAM_BINS - 1));
}

static void
leave_cb (SutHistogram *self)
{
  pick (self, NO_BIN);
}

static gboolean
key_pressed_cb (SutHistogram *self, guint keyval)
{
  int bin = self->picked == NO_BIN ? self->fullest : self->picked + (keyval == GDK_KEY_Left ? -1 : 1);

  if (keyval != GDK_KEY_Left && keyval != GDK_KEY_Right)
    return FALSE;
  pick (self, CLAMP (bin, 0, SUT_HISTOGRAM_BINS - 1));
  return TRUE;
}

static void
sut_histogram_class_init (SutHistogramClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->snapshot = sut_histogram_snapshot;
  gtk_widget_class_set_css_name (widget_class, "histogram");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void
sut_histogram_init (SutHistogram *self)
{
  GtkEventController *motion = gtk_event_controller_motion_new ();
  GtkEventController *keys = gtk_event_controller_key_new ();

  self->picked = NO_BIN;
  g_signal_connect_swapped (motion, "motion", G_CALLBACK (motion_cb), self);
  g_signal_connect_swapped (motion, "leave", G_CALLBACK (leave_cb), self);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (key_pressed_cb), self);
  gtk_widget_add_controller (GTK_WIDGET (self), motion);
  gtk_widget_add_controller (GTK_WIDGET (self), keys);
  gtk_widget_set_focusable (GTK_WIDGET (self), TRUE);
}

void
sut_histogram_set_stats (SutHistogram *self, const SutStats *stats)
{
  self->stats = stats != NULL ? *stats : (SutStats){ 0 };
  self->fullest = 0;
  for (int bin = 0; bin < SUT_HISTOGRAM_BINS; bin++)
    if (self->stats.histogram[bin] > self->stats.histogram[self->fullest])
      self->fullest = bin;
  pick (self, NO_BIN);
}
