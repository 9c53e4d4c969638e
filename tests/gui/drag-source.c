/* Stands in for a file manager: a small window from which the files on its command line can be dragged. */
#include <gtk/gtk.h>

static GdkContentProvider *
provider_new (char **paths)
{
  g_autoptr (GBytes) bytes = NULL;
  GString *list = g_string_new (NULL);

  for (; *paths != NULL; paths++)
    {
      g_autofree char *uri = g_filename_to_uri (*paths, NULL, NULL);

      g_string_append_printf (list, "%s\r\n", uri);
    }
  bytes = g_string_free_to_bytes (list);
  return gdk_content_provider_new_for_bytes ("text/uri-list", bytes);
}

int
main (int argc, char **argv)
{
  g_autoptr (GdkContentProvider) provider = NULL;
  GtkDragSource *source;
  GtkWidget *window;
  GtkWidget *label;

  gtk_init ();
  provider = provider_new (argv + 1);
  source = gtk_drag_source_new ();
  gtk_drag_source_set_content (source, provider);
  label = gtk_label_new ("Files");
  gtk_widget_add_controller (label, GTK_EVENT_CONTROLLER (source));

  window = gtk_window_new ();
  gtk_window_set_title (GTK_WINDOW (window), "Drag Source");
  gtk_window_set_decorated (GTK_WINDOW (window), FALSE);
  gtk_window_set_default_size (GTK_WINDOW (window), 120, 80);
  gtk_window_set_child (GTK_WINDOW (window), label);
  gtk_window_present (GTK_WINDOW (window));

  while (g_list_model_get_n_items (gtk_window_get_toplevels ()) > 0)
    g_main_context_iteration (NULL, TRUE);
  return 0;
}
