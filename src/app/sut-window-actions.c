#include "config.h"

#include <glib/gi18n.h>

#include "app/fit/sut-fit-dialog.h"
#include "app/sut-chooser.h"
#include "app/sut-settings.h"
#include "app/sut-step-dialog.h"
#include "app/sut-window-private.h"

/* Opening */

gboolean
sut_model_is_sample (SutModel *model)
{
  g_autoptr (GFile) folder = g_file_new_for_path (sut_settings_get_sample_folder ());
  g_autoptr (GFile) file = g_file_new_for_path (model->location->path);

  return g_file_has_prefix (file, folder);
}

static void
open_next (SutWindow *self)
{
  const SutOpenOptions options = { .tokenizer = self->next_tokenizer, .config = self->next_config };

  sut_document_open_a (self->document, self->next_a, &options, NULL);
  if (self->next_b != NULL)
    sut_document_open_b (self->document, self->next_b, NULL);
}

static void
set_string (char **field, const char *value)
{
  g_free (*field);
  *field = g_strdup (value);
}

void
sut_window_open (SutWindow *self, const char *a, const SutOpenOptions *options, const char *b)
{
  set_string (&self->next_a, a);
  set_string (&self->next_b, b);
  set_string (&self->next_tokenizer, options != NULL ? options->tokenizer : NULL);
  set_string (&self->next_config, options != NULL ? options->config : NULL);
  sut_window_ask_then (self, open_next);
}

void
sut_window_open_sample (SutWindow *self)
{
  g_autofree char *a = g_build_filename (sut_settings_get_sample_folder (), "finetune", NULL);
  g_autofree char *b = g_build_filename (sut_settings_get_sample_folder (), "base", NULL);

  sut_window_open (self, a, NULL, b);
}

static void
show_steps_cb (gpointer owner, const GError *error)
{
  if (error == NULL)
    gtk_widget_set_visible (SUT_WINDOW (owner)->steps_panel, TRUE);
}

void
sut_window_open_recipe (SutWindow *self, const char *path)
{
  sut_document_push_recipe (self->document, path, &(SutReply){ .owner = self, .done = show_steps_cb });
}

static void
a_chosen_cb (gpointer widget, const char *path)
{
  sut_window_open (widget, path, NULL, NULL);
}

static void
b_chosen_cb (gpointer widget, const char *path)
{
  sut_document_open_b (SUT_WINDOW (widget)->document, path, NULL);
}

static void
tokenizer_chosen_cb (gpointer widget, const char *path)
{
  sut_document_reopen_a (SUT_WINDOW (widget)->document, &(SutOpenOptions){ .tokenizer = path });
}

static void
config_chosen_cb (gpointer widget, const char *path)
{
  sut_document_reopen_a (SUT_WINDOW (widget)->document, &(SutOpenOptions){ .config = path });
}

static void
recipe_chosen_cb (gpointer widget, const char *path)
{
  sut_window_open_recipe (widget, path);
}

static void
choose_a (SutWindow *self)
{
  sut_choose (self, SUT_CHOOSE_FILE, _ ("Open Model"), NULL, a_chosen_cb);
}

static void
choose_a_folder (SutWindow *self)
{
  sut_choose (self, SUT_CHOOSE_FOLDER, _ ("Open Model Folder"), NULL, a_chosen_cb);
}

static void
choose_b (SutWindow *self)
{
  sut_choose (self, SUT_CHOOSE_FILE, _ ("Open Model B"), NULL, b_chosen_cb);
}

static void
choose_b_folder (SutWindow *self)
{
  sut_choose (self, SUT_CHOOSE_FOLDER, _ ("Open Folder of Model B"), NULL, b_chosen_cb);
}

static void
choose_known_b (SutWindow *self)
{
  sut_start_page_choose_b (GTK_WINDOW (self), self->document);
}

static void
choose_tokenizer (SutWindow *self)
{
  sut_choose (self, SUT_CHOOSE_FILE, _ ("Choose the Tokenizer of A"), NULL, tokenizer_chosen_cb);
}

static void
choose_config (SutWindow *self)
{
  sut_choose (self, SUT_CHOOSE_FILE, _ ("Choose the Configuration of A"), NULL, config_chosen_cb);
}

static void
choose_recipe (SutWindow *self)
{
  sut_choose (self, SUT_CHOOSE_FILE, _ ("Open Recipe"), NULL, recipe_chosen_cb);
}

/* Editing */

static void
close_b (SutWindow *self)
{
  sut_document_close_b (self->document);
}

static void
swap_now (SutWindow *self)
{
  sut_document_swap (self->document);
}

static void
swap (SutWindow *self)
{
  sut_window_ask_then (self, swap_now);
}

static void
undo (SutWindow *self)
{
  sut_document_undo (self->document);
}

static void
redo (SutWindow *self)
{
  sut_document_redo (self->document);
}

static void
conform (SutWindow *self)
{
  sut_window_conform_then (self, NULL);
}

static void
add_step_action (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  SutWindow *self = data;

  sut_step_dialog_show_add (GTK_WINDOW (self), self->document, g_variant_get_string (parameter, NULL));
}

/* Views */

static void
show_view_action (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  SutWindow *self = data;
  GtkWidget *view = adw_view_stack_get_child_by_name (self->views, g_variant_get_string (parameter, NULL));

  if (view != NULL)
    adw_view_stack_set_visible_child (self->views, view);
}

/* A view's own shortcuts would work only while it has the focus. */
static void
in_view_action (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  SutWindow *self = data;
  GtkWidget *view = sut_document_get_a (self->document) != NULL
                        ? adw_bin_get_child (ADW_BIN (adw_view_stack_get_visible_child (self->views)))
                        : GTK_WIDGET (self->start_page);
  g_autofree char *name = g_strconcat ("view.", g_variant_get_string (parameter, NULL), NULL);

  if (view != NULL)
    gtk_widget_activate_action_variant (view, name, NULL);
}

static void
show_fit_dialog (SutWindow *self)
{
  sut_fit_dialog_show (GTK_WINDOW (self), self->document);
}

static void
fit (SutWindow *self)
{
  sut_window_conform_then (self, show_fit_dialog);
}

/* The tables */

static const struct
{
  const char *name;
  SutWindowFunc func;
} commands[] = {
  { "open", choose_a },
  { "open-folder", choose_a_folder },
  { "open-sample", sut_window_open_sample },
  { "open-b", choose_b },
  { "open-b-folder", choose_b_folder },
  { "open-b-known", choose_known_b },
  { "choose-tokenizer", choose_tokenizer },
  { "choose-config", choose_config },
  { "close-b", close_b },
  { "swap", swap },
  { "reload", sut_window_reload },
  { "save", sut_window_save },
  { "save-as", sut_window_save_as },
  { "open-recipe", choose_recipe },
  { "save-recipe", sut_window_save_recipe },
  { "undo", undo },
  { "redo", redo },
  { "conform", conform },
  { "fit", fit },
};

static const GActionEntry actions_with_text[] = {
  { "add-step", add_step_action, "s" },
  { "show-view", show_view_action, "s" },
  { "in-view", in_view_action, "s" },
};

void
sut_window_add_actions (SutWindow *self)
{
  g_autoptr (GPropertyAction) show_steps = g_property_action_new ("show-steps", self->steps_panel, "visible");
  GActionMap *map = G_ACTION_MAP (self);

  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      g_autoptr (GSimpleAction) action = g_simple_action_new (commands[i].name, NULL);

      g_signal_connect_swapped (action, "activate", G_CALLBACK (commands[i].func), self);
      g_action_map_add_action (map, G_ACTION (action));
    }
  g_action_map_add_action_entries (map, actions_with_text, G_N_ELEMENTS (actions_with_text), self);
  g_action_map_add_action (map, G_ACTION (show_steps));
}

static void
enable (SutWindow *self, const char *name, gboolean enabled)
{
  g_simple_action_set_enabled (G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self), name)),
                               enabled);
}

void
sut_window_update_actions (SutWindow *self)
{
  static const char *const need_a[] = {
    "open-b",  "open-b-folder", "open-b-known", "choose-tokenizer", "choose-config",
    "save-as", "open-recipe",   "add-step",     "show-view",        "reload",
  };
  SutHistory *history = sut_document_get_history (self->document);
  gboolean has_a = history != NULL;
  gboolean has_b = has_a && sut_document_get_b (self->document) != NULL;
  gboolean has_steps = has_a && sut_history_get_cursor (history) > 0;

  for (gsize i = 0; i < G_N_ELEMENTS (need_a); i++)
    enable (self, need_a[i], has_a);
  enable (self, "close-b", has_b);
  enable (self, "swap", has_b);
  enable (self, "fit", has_b);
  enable (self, "save", has_steps);
  enable (self, "save-recipe", has_steps);
  enable (self, "conform", has_a && sut_history_get_current (history)->links != NULL);
  enable (self, "undo", sut_document_can_undo (self->document));
  enable (self, "redo", sut_document_can_redo (self->document));
}
