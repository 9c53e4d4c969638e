#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-chooser.h"
#include "app/sut-drop-zones.h"

struct _SutDropZones
{
  AdwBin parent_instance;

  SutDocument *document;
  GtkWidget *a_zone;
  GtkWidget *b_zone;
};

G_DEFINE_FINAL_TYPE (SutDropZones, sut_drop_zones, ADW_TYPE_BIN)

static guint dropped_signal;

static gboolean
is_over_b (SutDropZones *self, GtkDropTarget *target, double x)
{
  GtkWidget *window = gtk_event_controller_get_widget (GTK_EVENT_CONTROLLER (target));
  gboolean is_on_right = x > gtk_widget_get_width (window) / 2.0;

  return sut_document_get_a (self->document) != NULL
         && is_on_right == (gtk_widget_get_direction (window) != GTK_TEXT_DIR_RTL);
}

static GdkDragAction
motion_cb (SutDropZones *self, double x, double y, GtkDropTarget *target)
{
  gboolean over_b = is_over_b (self, target, x);

  gtk_widget_set_visible (GTK_WIDGET (self), TRUE);
  gtk_widget_set_visible (self->b_zone, sut_document_get_a (self->document) != NULL);
  gtk_widget_add_css_class (over_b ? self->b_zone : self->a_zone, "hovered");
  gtk_widget_remove_css_class (over_b ? self->a_zone : self->b_zone, "hovered");
  return GDK_ACTION_COPY;
}

static void
leave_cb (SutDropZones *self)
{
  gtk_widget_set_visible (GTK_WIDGET (self), FALSE);
}

static gboolean
drop_cb (SutDropZones *self, const GValue *value, double x, double y, GtkDropTarget *target)
{
  g_autoptr (GSList) files = gdk_file_list_get_files (g_value_get_boxed (value));
  g_autofree char *first = NULL;
  g_autofree char *second = NULL;

  leave_cb (self);
  if (files == NULL)
    return FALSE;
  if (g_slist_length (files) > 2)
    {
      sut_document_show_toast (self->document, _ ("Drop one model or two. For shards, drop their folder."));
      return FALSE;
    }

  first = sut_path_from_gfile (files->data);
  second = files->next != NULL ? sut_path_from_gfile (files->next->data) : NULL;
  if (second == NULL && is_over_b (self, target, x))
    second = g_steal_pointer (&first);
  g_signal_emit (self, dropped_signal, 0, first, second);
  return TRUE;
}

void
sut_drop_zones_watch (SutDropZones *self, GtkWidget *window, SutDocument *document)
{
  GtkDropTarget *target = gtk_drop_target_new (GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);

  self->document = g_object_ref (document);
  g_signal_connect_object (target, "enter", G_CALLBACK (motion_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (target, "motion", G_CALLBACK (motion_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (target, "leave", G_CALLBACK (leave_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (target, "drop", G_CALLBACK (drop_cb), self, G_CONNECT_SWAPPED);
  /* Before any entry, which would take the path as text. */
  gtk_event_controller_set_propagation_phase (GTK_EVENT_CONTROLLER (target), GTK_PHASE_CAPTURE);
  gtk_widget_add_controller (window, GTK_EVENT_CONTROLLER (target));
}

static void
sut_drop_zones_dispose (GObject *object)
{
  g_clear_object (&SUT_DROP_ZONES (object)->document);

  G_OBJECT_CLASS (sut_drop_zones_parent_class)->dispose (object);
}

static void
sut_drop_zones_class_init (SutDropZonesClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_drop_zones_dispose;
  dropped_signal = g_signal_new ("dropped", SUT_TYPE_DROP_ZONES, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 2, G_TYPE_STRING, G_TYPE_STRING);

  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-drop-zones.ui");
  gtk_widget_class_bind_template_child (widget_class, SutDropZones, a_zone);
  gtk_widget_class_bind_template_child (widget_class, SutDropZones, b_zone);
}

static void
sut_drop_zones_init (SutDropZones *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
