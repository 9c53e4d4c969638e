#include "app/widgets/sut-split.h"

#include <math.h>

#include "app/sut-settings.h"

struct _SutSplit
{
  AdwBin parent_instance;

  int least_width;
  const char *setting;
  double share;
  int length;        /* along which the panes were last laid */
  int position;      /* that they were given then; any other is the user's */
  gboolean is_moved; /* by the user, since @share was stored */
  guint turn_source;
};

G_DEFINE_FINAL_TYPE (SutSplit, sut_split, ADW_TYPE_BIN)

static GtkOrientation
orientation_for (SutSplit *self, int width)
{
  return width >= self->least_width ? GTK_ORIENTATION_HORIZONTAL : GTK_ORIENTATION_VERTICAL;
}

static void
turn_cb (gpointer data)
{
  SutSplit *self = data;

  self->turn_source = 0;
  gtk_orientable_set_orientation (GTK_ORIENTABLE (adw_bin_get_child (ADW_BIN (self))),
                                  orientation_for (self, gtk_widget_get_width (GTK_WIDGET (self))));
}

static void
sut_split_measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum, int *natural,
                   int *minimum_baseline, int *natural_baseline)
{
  gtk_widget_measure (adw_bin_get_child (ADW_BIN (widget)), orientation, -1, minimum, natural, NULL, NULL);
}

static void
sut_split_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  SutSplit *self = SUT_SPLIT (widget);
  GtkPaned *paned = GTK_PANED (adw_bin_get_child (ADW_BIN (self)));
  GtkOrientation orientation = gtk_orientable_get_orientation (GTK_ORIENTABLE (paned));
  int length = orientation == GTK_ORIENTATION_HORIZONTAL ? width : height;

  /* Turning changes what the panes ask for, which must not happen in the middle of a layout. */
  if (orientation != orientation_for (self, width) && self->turn_source == 0)
    self->turn_source = g_idle_add_once (turn_cb, self);

  if (length != self->length)
    gtk_paned_set_position (paned, (int) round (self->share * length));
  else if (gtk_paned_get_position (paned) != self->position)
    {
      self->share = (double) gtk_paned_get_position (paned) / MAX (length, 1);
      self->is_moved = TRUE;
    }

  gtk_widget_allocate (GTK_WIDGET (paned), width, height, baseline, NULL);
  self->length = length;
  self->position = gtk_paned_get_position (paned);
}

static void
sut_split_unmap (GtkWidget *widget)
{
  SutSplit *self = SUT_SPLIT (widget);

  if (self->is_moved)
    g_settings_set_double (sut_settings_get (), self->setting, CLAMP (self->share, 0, 1));
  self->is_moved = FALSE;
  GTK_WIDGET_CLASS (sut_split_parent_class)->unmap (widget);
}

static void
sut_split_dispose (GObject *object)
{
  g_clear_handle_id (&SUT_SPLIT (object)->turn_source, g_source_remove);
  G_OBJECT_CLASS (sut_split_parent_class)->dispose (object);
}

static void
sut_split_class_init (SutSplitClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = sut_split_dispose;
  GTK_WIDGET_CLASS (klass)->measure = sut_split_measure;
  GTK_WIDGET_CLASS (klass)->size_allocate = sut_split_size_allocate;
  GTK_WIDGET_CLASS (klass)->unmap = sut_split_unmap;
}

static void
sut_split_init (SutSplit *self)
{
  gtk_widget_set_layout_manager (GTK_WIDGET (self), NULL);
}

void
sut_split_configure (SutSplit *self, int least_width, const char *setting)
{
  self->least_width = least_width;
  self->setting = setting;
  self->share = g_settings_get_double (sut_settings_get (), setting);
}
