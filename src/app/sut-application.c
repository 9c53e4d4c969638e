#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-application.h"
#include "app/sut-probe.h"
#include "app/sut-settings.h"
#include "app/sut-window.h"
#include "app/widgets/sut-mnemonics.h"

#define EXIT_USAGE 2

struct _SutApplication
{
  AdwApplication parent_instance;

  GStrv paths;
  char *recipe;
  char *tokenizer;
  char *config;
  gboolean sample;
  gboolean version;
};

G_DEFINE_FINAL_TYPE (SutApplication, sut_application, ADW_TYPE_APPLICATION)

static const struct
{
  const char *action;
  const char *keys[4];
} shortcuts[] = {
  { "win.open", { "<Control>o" } },
  { "win.open-folder", { "<Shift><Control>o" } },
  { "win.open-b", { "<Control>b" } },
  { "win.open-b-folder", { "<Shift><Control>b" } },
  { "win.save", { "<Control>s" } },
  { "win.save-as", { "<Shift><Control>s" } },
  { "win.reload", { "F5" } },
  { "win.open-recipe", { "<Control>r" } },
  { "win.save-recipe", { "<Shift><Control>r" } },
  { "win.undo", { "<Control>z" } },
  { "win.redo", { "<Shift><Control>z" } },
  { "win.add-step::", { "<Control>e" } },
  { "win.show-steps", { "F9" } },
  { "win.show-view::inspect", { "<Alt>1" } },
  { "win.show-view::compare", { "<Alt>2" } },
  { "win.show-view::vocabulary", { "<Alt>3" } },
  { "win.show-view::keys", { "<Alt>4" } },
  { "win.in-view::search", { "<Control>f" } },
  { "win.in-view::zoom-in", { "<Control>plus", "<Control>equal", "<Control>KP_Add" } },
  { "win.in-view::zoom-out", { "<Control>minus", "<Control>KP_Subtract" } },
  { "win.in-view::zoom-reset", { "<Control>0", "<Control>KP_0" } },
  { "window.close", { "<Control>w" } },
  { "app.shortcuts", { "<Control>question" } },
  { "app.quit", { "<Control>q" } },
};

static GtkWindow *
find_main_window (GtkApplication *application)
{
  for (GList *link = gtk_application_get_windows (application); link != NULL; link = link->next)
    if (SUT_IS_WINDOW (link->data))
      return link->data;
  return NULL;
}

static void
quit_action (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  GtkWindow *window = find_main_window (data);

  if (window != NULL)
    gtk_window_close (window);
}

/* The toolkit leaves some controls of its own windows without a name. Lists go by the window's @title. */
static void
name_stock_controls (GtkWidget *widget, const char *title)
{
  const char *name = NULL;

  if (GTK_IS_LIST_BOX (widget) || GTK_IS_STACK_SWITCHER (widget))
    name = title;
  else if (gtk_widget_has_css_class (widget, "app-version"))
    name = PACKAGE_VERSION;
  else if (GTK_IS_TOGGLE_BUTTON (widget) && gtk_widget_has_css_class (widget, "image-button"))
    name = _ ("Search");
  if (name != NULL)
    gtk_accessible_update_property (GTK_ACCESSIBLE (widget), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    name_stock_controls (child, title);
}

static void
present_stock_window (GtkApplication *application, GtkWindow *window)
{
  name_stock_controls (GTK_WIDGET (window), gtk_window_get_title (window));
  gtk_window_set_transient_for (window, find_main_window (application));
  gtk_window_present (window);
}

static void
about_action (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  AdwAboutWindow *about = ADW_ABOUT_WINDOW (adw_about_window_new ());

  adw_about_window_set_application_name (about, _ ("Suture"));
  adw_about_window_set_application_icon (about, APP_ID);
  adw_about_window_set_version (about, PACKAGE_VERSION);
  adw_about_window_set_comments (about, _ ("Look into, compare and edit machine-learning checkpoints."));
  adw_about_window_set_license_type (about, GTK_LICENSE_MIT_X11);
  adw_about_window_set_translator_credits (
      about, _ ("The translations were made by machine, and no native speaker has checked them."));
  present_stock_window (data, GTK_WINDOW (about));
}

/* GTK would build a help overlay along with the window, and so slow every start. */
static void
shortcuts_action (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  g_autoptr (GtkBuilder) builder = gtk_builder_new_from_resource (APP_PATH "/sut-shortcuts.ui");
  GtkWindow *window = GTK_WINDOW (gtk_builder_get_object (builder, "help_overlay"));

  present_stock_window (data, window);
}

static const char *
find_usage_fault (SutApplication *self)
{
  guint n_paths = self->paths != NULL ? g_strv_length (self->paths) : 0;

  if (n_paths > 2)
    return _ ("A window holds at most two models. Name A and, if you like, B.");
  if (self->sample && (n_paths > 0 || self->tokenizer != NULL || self->config != NULL))
    return _ ("--sample opens two models of its own, and goes only with --recipe.");
  if (!self->sample && n_paths == 0
      && (self->recipe != NULL || self->tokenizer != NULL || self->config != NULL))
    return _ ("--recipe, --tokenizer and --config apply to a model. Name one.");
  return NULL;
}

static int
sut_application_handle_local_options (GApplication *application, GVariantDict *options)
{
  SutApplication *self = SUT_APPLICATION (application);
  const char *fault = find_usage_fault (self);
  g_autoptr (GError) error = NULL;

  if (self->version)
    {
      g_print ("suture %s\n", PACKAGE_VERSION);
      return EXIT_SUCCESS;
    }
  if (fault != NULL)
    {
      g_printerr ("suture: %s\n", fault);
      return EXIT_USAGE;
    }
  if (!sut_settings_check (&error))
    {
      g_printerr ("suture: %s\n", error->message);
      return EXIT_FAILURE;
    }
  return -1;
}

static void
sut_application_startup (GApplication *application)
{
  static const GActionEntry actions[] = { { "about", about_action },
                                          { "quit", quit_action },
                                          { "shortcuts", shortcuts_action } };

  G_APPLICATION_CLASS (sut_application_parent_class)->startup (application);

  gtk_window_set_default_icon_name (APP_ID);
  sut_mnemonics_keep_out_of_names ();
  g_action_map_add_action_entries (G_ACTION_MAP (application), actions, G_N_ELEMENTS (actions), application);
  for (gsize i = 0; i < G_N_ELEMENTS (shortcuts); i++)
    gtk_application_set_accels_for_action (GTK_APPLICATION (application), shortcuts[i].action,
                                           shortcuts[i].keys);
}

/* A file manager may name a file by its URI. */
static void
convert_uris (GStrv paths)
{
  for (guint i = 0; paths != NULL && paths[i] != NULL; i++)
    {
      char *path = g_str_has_prefix (paths[i], "file://") ? g_filename_from_uri (paths[i], NULL, NULL) : NULL;

      if (path == NULL)
        continue;
      g_free (paths[i]);
      paths[i] = path;
    }
}

static void
open_window (SutApplication *self)
{
  SutWindow *window = sut_window_new (GTK_APPLICATION (self));
  const SutOpenOptions options = { .tokenizer = self->tokenizer, .config = self->config };

  convert_uris (self->paths);
  if (self->sample)
    sut_window_open_sample (window);
  else if (self->paths != NULL)
    sut_window_open (window, self->paths[0], &options, self->paths[1]);
  if (self->recipe != NULL)
    sut_window_open_recipe (window, self->recipe);
  gtk_window_present (GTK_WINDOW (window));
  sut_probe_attach (GTK_WINDOW (window));
}

/* A click on a notification activates the application again. */
static void
sut_application_activate (GApplication *application)
{
  GtkWindow *window = find_main_window (GTK_APPLICATION (application));

  if (window != NULL)
    gtk_window_present (window);
  else
    open_window (SUT_APPLICATION (application));
}

static void
sut_application_finalize (GObject *object)
{
  SutApplication *self = SUT_APPLICATION (object);

  g_strfreev (self->paths);
  g_free (self->recipe);
  g_free (self->tokenizer);
  g_free (self->config);

  G_OBJECT_CLASS (sut_application_parent_class)->finalize (object);
}

static void
sut_application_class_init (SutApplicationClass *klass)
{
  GApplicationClass *application_class = G_APPLICATION_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = sut_application_finalize;
  application_class->handle_local_options = sut_application_handle_local_options;
  application_class->startup = sut_application_startup;
  application_class->activate = sut_application_activate;
}

static void
sut_application_init (SutApplication *self)
{
  const GOptionEntry entries[] = {
    { "recipe", 0, 0, G_OPTION_ARG_FILENAME, &self->recipe, N_ ("Apply the steps of a recipe to A"),
      N_ ("FILE") },
    { "tokenizer", 0, 0, G_OPTION_ARG_FILENAME, &self->tokenizer,
      N_ ("A’s tokenizer, in place of any that lies beside it"), N_ ("PATH") },
    { "config", 0, 0, G_OPTION_ARG_FILENAME, &self->config,
      N_ ("A’s configuration, in place of any that lies beside it"), N_ ("PATH") },
    { "sample", 0, 0, G_OPTION_ARG_NONE, &self->sample, N_ ("Open a tiny fine-tuned model and its base") },
    { "version", 0, 0, G_OPTION_ARG_NONE, &self->version, N_ ("Print the version") },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->paths, NULL, "[A [B]]" },
    { NULL },
  };

  g_application_add_main_option_entries (G_APPLICATION (self), entries);
  g_application_set_option_context_summary (
      G_APPLICATION (self),
      _ ("Look into, compare and edit machine-learning checkpoints. A is the model to edit,\n"
         "and B one to compare it with or fit it to."));
}

SutApplication *
sut_application_new (void)
{
  return g_object_new (SUT_TYPE_APPLICATION, "application-id", APP_ID, "resource-base-path", APP_PATH,
                       "flags", G_APPLICATION_NON_UNIQUE, NULL);
}
