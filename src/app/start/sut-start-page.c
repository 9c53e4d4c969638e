#include "config.h"

#include <glib/gi18n.h>

#include "app/recovery/sut-restore-dialog.h"
#include "app/recovery/sut-slot.h"
#include "app/start/sut-recent.h"
#include "app/start/sut-start-page.h"
#include "app/sut-message.h"
#include "app/sut-task.h"
#include "app/widgets/sut-widget-utils.h"
#include "core/io/sut-text.h"
#include "core/model/sut-address.h"
#include "core/model/sut-hub-cache.h"

#define MAX_RECENT_SHOWN 5
/* Rows are made this many at a time, since hundreds would stall the window. */
#define CACHE_PAGE 25
#define LEAST_TO_SEARCH 8
#define ADDRESS "sut-address"

struct _SutStartPage
{
  AdwBin parent_instance;

  SutTask *listing_unsaved;
  SutTask *listing_recent;
  SutTask *listing_cache;
  GPtrArray *unsaved; /* of SutUnsaved, as in its list */
  GPtrArray *cached;  /* of SutCachedModel; NULL until it is listed */
  guint next_cached;  /* the first that has not been considered for a row */
  gboolean search_is_asked;
  gboolean is_for_b; /* so it lists only the recent and the cached models */

  GtkWidget *welcome;
  GtkImage *icon;
  GtkWidget *sample_group;
  GtkWidget *unsaved_group;
  GtkListBox *unsaved_list;
  GtkWidget *recent_group;
  GtkListBox *recent_list;
  GtkLabel *cache_summary;
  GtkWidget *search;
  GtkListBox *cache_list;
  GtkLabel *cache_message;
  GtkWidget *more_button;
};

G_DEFINE_FINAL_TYPE (SutStartPage, sut_start_page, ADW_TYPE_BIN)

static guint open_signal;
static guint review_signal;

/* Rows */

static GtkWidget *
line_new (const char *text, PangoEllipsizeMode ellipsize, const char *css_class)
{
  g_autofree char *printable = sut_text_printable (text);
  GtkWidget *label =
      g_object_new (GTK_TYPE_LABEL, "label", printable, "xalign", 0.0, "ellipsize", ellipsize, NULL);

  gtk_widget_add_css_class (label, css_class);
  return label;
}

/* @subtitle, @figure: (nullable). Returns: (transfer none) */
static GObject *
add_row (GtkListBox *list, const char *icon, const char *title, const char *subtitle, const char *figure)
{
  GtkBox *box = GTK_BOX (gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 12));
  GtkBox *lines = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 3,
                                "hexpand", TRUE, NULL);
  GtkWidget *row = g_object_new (GTK_TYPE_LIST_BOX_ROW, "child", box, NULL);
  g_autofree char *name = sut_text_printable (title);

  gtk_box_append (box, g_object_new (GTK_TYPE_IMAGE, "icon-name", icon, "accessible-role",
                                     GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL));
  gtk_box_append (box, GTK_WIDGET (lines));
  gtk_box_append (lines, line_new (title, PANGO_ELLIPSIZE_MIDDLE, "title"));
  if (subtitle != NULL)
    gtk_box_append (lines, line_new (subtitle, PANGO_ELLIPSIZE_MIDDLE, "subtitle"));
  if (figure != NULL)
    gtk_box_append (box, line_new (figure, PANGO_ELLIPSIZE_NONE, "size"));
  gtk_accessible_update_property (GTK_ACCESSIBLE (row), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
  gtk_list_box_append (list, row);
  return G_OBJECT (row);
}

static void
model_activated_cb (SutStartPage *self, GtkListBoxRow *row)
{
  g_signal_emit (self, open_signal, 0, g_object_get_data (G_OBJECT (row), ADDRESS));
}

/* Returns: (transfer full): @path, with `~` for the home folder. */
static char *
shorten (const char *path)
{
  const char *home = g_get_home_dir ();
  const char *rest = g_str_has_prefix (path, home) ? path + strlen (home) : NULL;

  return rest != NULL && (*rest == '/' || *rest == '\0') ? g_strconcat ("~", rest, NULL) : g_strdup (path);
}

/* Unsaved steps */

static gpointer
list_unsaved (gpointer input, SutJob *job, GError **error)
{
  return sut_slots_list_abandoned (NULL);
}

static void
unsaved_listed (gpointer owner, gpointer result, const GError *error)
{
  SutStartPage *self = owner;

  g_clear_pointer (&self->unsaved, g_ptr_array_unref);
  self->unsaved = result;
  sut_list_box_clear (self->unsaved_list);
  for (guint i = 0; i < self->unsaved->len; i++)
    {
      const SutUnsaved *unsaved = g_ptr_array_index (self->unsaved, i);
      g_autofree char *summary = sut_unsaved_dup_summary (unsaved);

      add_row (self->unsaved_list, "document-revert-symbolic", unsaved->name, summary, NULL);
    }
  gtk_widget_set_visible (self->unsaved_group, self->unsaved->len > 0);
}

static void
unsaved_activated_cb (SutStartPage *self, GtkListBoxRow *row)
{
  g_signal_emit (self, review_signal, 0, g_ptr_array_index (self->unsaved, gtk_list_box_row_get_index (row)));
}

/* Recent models */

static gpointer
list_recent (gpointer input, SutJob *job, GError **error)
{
  GPtrArray *present = g_ptr_array_new_with_free_func (g_free);

  for (char **address = input; *address != NULL && present->len < MAX_RECENT_SHOWN; address++)
    {
      g_autofree char *path = sut_address_resolve (*address, NULL);

      if (path != NULL)
        g_ptr_array_add (present, g_strdup (*address));
    }
  return present;
}

static void
recent_listed (gpointer owner, gpointer result, const GError *error)
{
  SutStartPage *self = owner;
  g_autoptr (GPtrArray) addresses = result;

  sut_list_box_clear (self->recent_list);
  for (guint i = 0; i < addresses->len; i++)
    {
      const char *address = g_ptr_array_index (addresses, i);
      gboolean is_path = g_path_is_absolute (address);
      g_autofree char *name = is_path ? sut_address_get_name (address) : g_strdup (address + strlen ("hf:"));
      g_autofree char *folder = g_path_get_dirname (address);
      g_autofree char *place = is_path && !sut_address_is_cached (address)
                                   ? shorten (folder)
                                   : g_strdup (_ ("Hugging Face Cache"));

      g_object_set_data_full (add_row (self->recent_list, "document-open-recent-symbolic", name, place, NULL),
                              ADDRESS, g_strdup (address), g_free);
    }
  gtk_widget_set_visible (self->recent_group, addresses->len > 0);
}

static void
clear_recent_cb (SutStartPage *self)
{
  sut_recent_clear ();
  sut_task_clear (&self->listing_recent);
  gtk_widget_set_visible (self->recent_group, FALSE);
}

/* The cache */

static gboolean
matches (const SutCachedModel *model, GStrv words)
{
  g_autofree char *name = g_ascii_strdown (model->name, -1);

  for (guint i = 0; words[i] != NULL; i++)
    if (strstr (name, words[i]) == NULL)
      return FALSE;
  return TRUE;
}

static void
show_more_cb (SutStartPage *self)
{
  g_autofree char *query = g_ascii_strdown (gtk_editable_get_text (GTK_EDITABLE (self->search)), -1);
  g_auto (GStrv) words = g_strsplit (query, " ", -1);
  guint room = CACHE_PAGE;

  for (; self->next_cached < self->cached->len; self->next_cached++)
    {
      const SutCachedModel *model = g_ptr_array_index (self->cached, self->next_cached);
      g_autofree char *size = NULL;

      if (!matches (model, words))
        continue;
      if (room-- == 0)
        break;
      size = g_format_size (model->size);
      g_object_set_data_full (
          add_row (self->cache_list, "package-x-generic-symbolic", model->name, NULL, size), ADDRESS,
          g_strdup (model->address), g_free);
    }
  gtk_widget_set_visible (self->more_button, self->next_cached < self->cached->len);
}

/* @message stands in for the list if that is empty. */
static void
show_cached (SutStartPage *self, const char *message)
{
  gboolean has_rows;

  sut_list_box_clear (self->cache_list);
  self->next_cached = 0;
  show_more_cb (self);
  has_rows = gtk_list_box_get_row_at_index (self->cache_list, 0) != NULL;
  sut_label_set_message (self->cache_message, message);
  gtk_widget_set_visible (GTK_WIDGET (self->cache_list), has_rows);
  gtk_widget_set_visible (GTK_WIDGET (self->cache_message), !has_rows);
}

static void
search_changed_cb (SutStartPage *self)
{
  if (self->cached != NULL && self->cached->len > 0)
    show_cached (self, _ ("No model in the cache has such a name."));
}

static void
search_activated_cb (SutStartPage *self)
{
  GtkListBoxRow *row;

  search_changed_cb (self);
  row = gtk_list_box_get_row_at_index (self->cache_list, 0);
  if (row != NULL)
    model_activated_cb (self, row);
}

static void
search_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  SutStartPage *self = SUT_START_PAGE (widget);

  self->search_is_asked = TRUE;
  gtk_widget_set_visible (self->search, TRUE);
  gtk_widget_grab_focus (self->search);
}

static gpointer
list_cache (gpointer input, SutJob *job, GError **error)
{
  return sut_hub_cache_list (job, error);
}

static void
show_cache_summary (SutStartPage *self)
{
  guint count = self->cached->len;
  guint64 total = 0;
  g_autofree char *size = NULL;
  g_autofree char *text = NULL;

  for (guint i = 0; i < count; i++)
    total += ((SutCachedModel *) g_ptr_array_index (self->cached, i))->size;
  size = g_format_size (total);
  /* Translators: a count, and a size such as “4.2 GB”. */
  text = g_strdup_printf (ngettext ("%u model · %s", "%u models · %s", count), count, size);
  gtk_label_set_text (self->cache_summary, count > 0 ? text : "");
}

static void
cache_listed (gpointer owner, gpointer result, const GError *error)
{
  SutStartPage *self = owner;
  g_autofree char *folder = sut_hub_cache_dup_folder ();
  g_autofree char *place = shorten (folder);
  g_autofree char *none = g_strdup_printf (
      _ ("Models that you download with transformers or “hf download” appear here. There are none in %s."),
      place);

  g_clear_pointer (&self->cached, g_ptr_array_unref);
  self->cached = result != NULL ? result : g_ptr_array_new ();
  gtk_widget_set_visible (self->search, self->search_is_asked || self->cached->len >= LEAST_TO_SEARCH);
  show_cache_summary (self);
  show_cached (self, error != NULL ? error->message : none);
  /* The user may have typed while the cache was being listed. */
  if (*gtk_editable_get_text (GTK_EDITABLE (self->search)) != '\0')
    search_changed_cb (self);
}

/* The widget */

/* Three tasks, so that a share which does not answer holds up only its own list. */
void
sut_start_page_refresh (SutStartPage *self)
{
  static const SutTaskType unsaved = { list_unsaved, unsaved_listed, NULL,
                                       (GDestroyNotify) g_ptr_array_unref };
  static const SutTaskType recent = { list_recent, recent_listed, (GDestroyNotify) g_strfreev,
                                      (GDestroyNotify) g_ptr_array_unref };
  static const SutTaskType cache = { list_cache, cache_listed, NULL, (GDestroyNotify) g_ptr_array_unref };

  if (!self->is_for_b)
    sut_task_start (&self->listing_unsaved, &unsaved, self, NULL);
  sut_task_start (&self->listing_recent, &recent, self, sut_recent_list ());
  sut_task_start (&self->listing_cache, &cache, self, NULL);
}

static void
sut_start_page_dispose (GObject *object)
{
  SutStartPage *self = SUT_START_PAGE (object);

  sut_task_clear (&self->listing_unsaved);
  sut_task_clear (&self->listing_recent);
  sut_task_clear (&self->listing_cache);
  g_clear_pointer (&self->unsaved, g_ptr_array_unref);
  g_clear_pointer (&self->cached, g_ptr_array_unref);

  G_OBJECT_CLASS (sut_start_page_parent_class)->dispose (object);
}

static void
sut_start_page_class_init (SutStartPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_start_page_dispose;
  open_signal = g_signal_new ("open", SUT_TYPE_START_PAGE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                              G_TYPE_NONE, 1, G_TYPE_STRING);
  review_signal = g_signal_new ("review", SUT_TYPE_START_PAGE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                G_TYPE_NONE, 1, G_TYPE_POINTER);
  gtk_widget_class_install_action (widget_class, "view.search", NULL, search_action);

  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-start-page.ui");
  gtk_widget_class_bind_template_child (widget_class, SutStartPage, icon);
  gtk_widget_class_bind_template_child (widget_class, SutStartPage, welcome);
  gtk_widget_class_bind_template_child (widget_class, SutStartPage, sample_group);
  gtk_widget_class_bind_template_child (widget_class, SutStartPage, unsaved_group);
  gtk_widget_class_bind_template_child (widget_class, SutStartPage, unsaved_list);
  gtk_widget_class_bind_template_child (widget_class, SutStartPage, recent_group);
  gtk_widget_class_bind_template_child (widget_class, SutStartPage, recent_list);
  gtk_widget_class_bind_template_child (widget_class, SutStartPage, cache_summary);
  gtk_widget_class_bind_template_child (widget_class, SutStartPage, search);
  gtk_widget_class_bind_template_child (widget_class, SutStartPage, cache_list);
  gtk_widget_class_bind_template_child (widget_class, SutStartPage, cache_message);
  gtk_widget_class_bind_template_child (widget_class, SutStartPage, more_button);
  gtk_widget_class_bind_template_callback (widget_class, model_activated_cb);
  gtk_widget_class_bind_template_callback (widget_class, unsaved_activated_cb);
  gtk_widget_class_bind_template_callback (widget_class, clear_recent_cb);
  gtk_widget_class_bind_template_callback (widget_class, show_more_cb);
  gtk_widget_class_bind_template_callback (widget_class, search_changed_cb);
  gtk_widget_class_bind_template_callback (widget_class, search_activated_cb);
}

static void
sut_start_page_init (SutStartPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_image_set_from_icon_name (self->icon, APP_ID);
  g_signal_connect (self, "map", G_CALLBACK (sut_start_page_refresh), NULL);
}

/* Choosing B */

static void
b_chosen_cb (SutStartPage *self, const char *address, SutDocument *document)
{
  sut_document_open_b (document, address, NULL);
  gtk_window_close (GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (self))));
}

void
sut_start_page_choose_b (GtkWindow *parent, SutDocument *document)
{
  SutStartPage *self = g_object_new (SUT_TYPE_START_PAGE, "vexpand", TRUE, NULL);
  GtkBox *content = GTK_BOX (gtk_box_new (GTK_ORIENTATION_VERTICAL, 0));
  GtkWidget *dialog = g_object_new (ADW_TYPE_WINDOW, "transient-for", parent, "modal", TRUE,
                                    "destroy-with-parent", TRUE, "title", _ ("Recent and Cached Models"),
                                    "default-width", 560, "default-height", 520, "content", content, NULL);
  GtkEventController *keys = gtk_shortcut_controller_new ();

  self->is_for_b = TRUE;
  gtk_widget_set_visible (self->welcome, FALSE);
  gtk_widget_set_visible (self->sample_group, FALSE);
  g_signal_connect_object (self, "open", G_CALLBACK (b_chosen_cb), document, G_CONNECT_DEFAULT);
  gtk_box_append (content, adw_header_bar_new ());
  gtk_box_append (content, GTK_WIDGET (self));
  gtk_event_controller_set_propagation_phase (keys, GTK_PHASE_CAPTURE);
  gtk_shortcut_controller_add_shortcut (
      GTK_SHORTCUT_CONTROLLER (keys),
      gtk_shortcut_new (gtk_keyval_trigger_new (GDK_KEY_Escape, 0), gtk_named_action_new ("window.close")));
  gtk_widget_add_controller (dialog, keys);
  sut_widget_add_shortcut (self, GDK_KEY_f, "view.search");
  search_action (GTK_WIDGET (self), NULL, NULL);
  gtk_window_present (GTK_WINDOW (dialog));
}
