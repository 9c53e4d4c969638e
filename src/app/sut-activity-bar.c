#include "config.h"

#include "app/sut-activity-bar.h"
#include "app/sut-message.h"

#define POLL_MS 100
#define POLLS_BEFORE_SHOWING 3

struct _SutActivityBar
{
  AdwBin parent_instance;

  SutDocument *document;
  guint poll_source;
  guint n_polls;

  GtkRevealer *revealer;
  GtkLabel *label;
  GtkProgressBar *progress;
};

G_DEFINE_FINAL_TYPE (SutActivityBar, sut_activity_bar, ADW_TYPE_BIN)

static gboolean
poll_cb (gpointer data)
{
  SutActivityBar *self = data;
  const char *activity = sut_document_get_activity (self->document);
  double fraction = sut_document_get_progress (self->document);

  if (activity == NULL || ++self->n_polls < POLLS_BEFORE_SHOWING)
    return G_SOURCE_CONTINUE;
  sut_label_set_message (self->label, activity);
  if (fraction < 0)
    gtk_progress_bar_pulse (self->progress);
  else
    gtk_progress_bar_set_fraction (self->progress, fraction);
  gtk_revealer_set_reveal_child (self->revealer, TRUE);
  return G_SOURCE_CONTINUE;
}

static void
busy_changed_cb (SutActivityBar *self)
{
  g_clear_handle_id (&self->poll_source, g_source_remove);
  self->n_polls = 0;
  if (sut_document_is_busy (self->document))
    self->poll_source = g_timeout_add (POLL_MS, poll_cb, self);
  else
    gtk_revealer_set_reveal_child (self->revealer, FALSE);
}

static void
cancel_clicked_cb (SutActivityBar *self)
{
  sut_document_cancel (self->document);
}

void
sut_activity_bar_set_document (SutActivityBar *self, SutDocument *document)
{
  self->document = g_object_ref (document);
  g_signal_connect_object (document, "notify::busy", G_CALLBACK (busy_changed_cb), self, G_CONNECT_SWAPPED);
}

static void
sut_activity_bar_dispose (GObject *object)
{
  SutActivityBar *self = SUT_ACTIVITY_BAR (object);

  g_clear_handle_id (&self->poll_source, g_source_remove);
  g_clear_object (&self->document);

  G_OBJECT_CLASS (sut_activity_bar_parent_class)->dispose (object);
}

static void
sut_activity_bar_class_init (SutActivityBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_activity_bar_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-activity-bar.ui");
  gtk_widget_class_bind_template_child (widget_class, SutActivityBar, revealer);
  gtk_widget_class_bind_template_child (widget_class, SutActivityBar, label);
  gtk_widget_class_bind_template_child (widget_class, SutActivityBar, progress);
  gtk_widget_class_bind_template_callback (widget_class, cancel_clicked_cb);
}

static void
sut_activity_bar_init (SutActivityBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
