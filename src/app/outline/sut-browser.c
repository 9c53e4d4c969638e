#include "config.h"

#include <glib/gi18n.h>

#include "app/outline/sut-browser.h"
#include "app/widgets/sut-widget-utils.h"
#include "core/io/sut-text.h"

typedef struct
{
  SutDocument *document;
  SutOutlineView *outline;
  SutHeatmapBoard *board;
  char *path; /* of the model that the outline was made of */
  gboolean stale;
} SutBrowserPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (SutBrowser, sut_browser, ADW_TYPE_BIN)

static SutBrowserPrivate *
private_of (gpointer self)
{
  return sut_browser_get_instance_private (self);
}

static void
search_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  sut_outline_view_start_search (private_of (widget)->outline);
}

static void
zoom_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  sut_heatmap_board_zoom (private_of (widget)->board, name);
}

static void
show_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  sut_outline_view_show (private_of (widget)->outline, g_variant_get_uint32 (parameter));
}

static void
copy_key_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  if (sut_outline_view_copy_key (private_of (widget)->outline))
    sut_document_show_toast (private_of (widget)->document, _ ("Key copied"));
}

static void
sort_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  sut_outline_view_sort_next (private_of (widget)->outline);
}

static void
selected_cb (SutBrowser *self)
{
  guint node = sut_browser_get_selected (self);

  gtk_widget_action_set_enabled (GTK_WIDGET (self), "outline.copy-key",
                                 node != SUT_OUTLINE_NONE && node != SUT_OUTLINE_ROOT);
}

static void
sut_browser_map (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (sut_browser_parent_class)->map (widget);
  if (private_of (widget)->stale)
    sut_browser_invalidate (SUT_BROWSER (widget));
}

static void
sut_browser_finalize (GObject *object)
{
  g_clear_object (&private_of (object)->document);
  g_free (private_of (object)->path);

  G_OBJECT_CLASS (sut_browser_parent_class)->finalize (object);
}

static void
sut_browser_class_init (SutBrowserClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = sut_browser_finalize;
  widget_class->map = sut_browser_map;

  gtk_widget_class_install_action (widget_class, "view.search", NULL, search_action);
  gtk_widget_class_install_action (widget_class, "view.zoom-in", NULL, zoom_action);
  gtk_widget_class_install_action (widget_class, "view.zoom-out", NULL, zoom_action);
  gtk_widget_class_install_action (widget_class, "view.zoom-reset", NULL, zoom_action);
  gtk_widget_class_install_action (widget_class, "outline.show", "u", show_action);
  gtk_widget_class_install_action (widget_class, "outline.copy-key", NULL, copy_key_action);
  gtk_widget_class_install_action (widget_class, "outline.sort", NULL, sort_action);

  g_type_ensure (SUT_TYPE_HEATMAP_BOARD);
  g_type_ensure (SUT_TYPE_OUTLINE_VIEW);
}

static void
sut_browser_init (SutBrowser *self)
{
  sut_widget_add_shortcut (self, GDK_KEY_c, "outline.copy-key");
  sut_widget_add_shortcut (self, GDK_KEY_t, "outline.sort");
}

void
sut_browser_set_up (SutBrowser *self, SutDocument *document, SutOutlineView *outline, SutHeatmapBoard *board)
{
  SutBrowserPrivate *priv = private_of (self);

  priv->document = g_object_ref (document);
  priv->outline = outline;
  priv->board = board;
  sut_heatmap_board_set_document (board, document);
  priv->stale = TRUE;
  g_signal_connect_object (document, "state-changed", G_CALLBACK (sut_browser_invalidate), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_swapped (outline, "selected", G_CALLBACK (selected_cb), self);
}

SutDocument *
sut_browser_get_document (SutBrowser *self)
{
  return private_of (self)->document;
}

void
sut_browser_invalidate (SutBrowser *self)
{
  private_of (self)->stale = !gtk_widget_get_mapped (GTK_WIDGET (self));
  if (!private_of (self)->stale)
    SUT_BROWSER_GET_CLASS (self)->reload (self);
}

void
sut_browser_show_outline (SutBrowser *self, SutOutline *outline, const char *title)
{
  SutBrowserPrivate *priv = private_of (self);
  SutModel *model = sut_document_get_a (priv->document);

  if (model != NULL && g_strcmp0 (model->location->path, priv->path) != 0)
    {
      g_free (priv->path);
      priv->path = g_strdup (model->location->path);
      sut_outline_view_forget (priv->outline);
    }
  sut_outline_view_set_outline (priv->outline, outline, title);
  sut_heatmap_board_forget (priv->board);
}

guint
sut_browser_get_selected (SutBrowser *self)
{
  return sut_outline_model_get_selected (sut_outline_view_get_model (private_of (self)->outline));
}

char *
sut_browser_dup_heading (SutBrowser *self)
{
  SutOutlineView *view = private_of (self)->outline;
  SutOutline *outline = sut_outline_model_get_outline (sut_outline_view_get_model (view));
  const char *key = sut_outline_get (outline, sut_browser_get_selected (self))->key;

  return sut_text_printable (*key != '\0' ? key : sut_outline_view_get_title (view));
}
