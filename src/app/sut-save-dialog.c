#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-chooser.h"
#include "app/sut-message.h"
#include "app/sut-save-dialog.h"
#include "app/sut-settings.h"
#include "app/sut-task.h"
#include "app/widgets/sut-widget-utils.h"
#include "core/io/sut-text.h"
#include "core/steps/sut-account.h"
#include "core/steps/sut-provenance.h"

#define PLAN_DELAY_MS 150
#define MAX_STEPS_SHOWN 100
#define MAX_NOTES 30
#define MEGABYTE 1e6

/* The options at one moment, and what a worker made of them. */
typedef struct
{
  SutHistory *history;
  char *path;
  SutSaveOptions options;
  SutSavePlan *plan;
  GPtrArray *sections;
} Account;

struct _SutSaveDialog
{
  AdwWindow parent_instance;

  SutDocument *document;
  void (*done) (gpointer parent, const GError *error);
  gboolean in_place;
  GPtrArray *formats; /* as in the list, where NULL is automatic */
  guint plan_source;
  SutTask *planning;
  Account *account;       /* for the options as they are; NULL while planning, and after an error */
  gboolean save_is_asked; /* before the plan was ready */

  GtkButton *save_button;
  GtkWidget *options_box;
  GtkEditable *destination;
  GtkDropDown *format;
  GtkStringList *format_names;
  GtkSpinButton *shard_size;
  GtkSwitch *weights_only;
  GtkSwitch *verify;
  GtkSpinner *spinner;
  GtkListBox *sections;
};

G_DEFINE_FINAL_TYPE (SutSaveDialog, sut_save_dialog, ADW_TYPE_WINDOW)

static void save_clicked_cb (SutSaveDialog *self);

/* Planning */

static void
account_clear (gpointer data)
{
  Account *account = data;

  g_clear_pointer (&account->sections, g_ptr_array_unref);
  g_clear_pointer (&account->plan, sut_save_plan_free);
  g_free (account->path);
  sut_history_unref (account->history);
}

static void
account_unref (gpointer account)
{
  g_atomic_rc_box_release_full (account, account_clear);
}

static gpointer
run_plan (gpointer input, SutJob *job, GError **error)
{
  Account *account = input;

  if (account->path != NULL && *account->path == '\0')
    return sut_fail_null (error, SUT_ERROR_USAGE, _ ("Name a file or a folder to save to."));
  if (!sut_history_check_finished (account->history, error))
    return NULL;
  account->plan = sut_history_plan_save (account->history, &account->options, error);
  if (account->plan == NULL)
    return NULL;
  account->sections = sut_account_list_sections (account->history, account->plan);
  return g_atomic_rc_box_acquire (account);
}

static GtkBox *
add_section (SutSaveDialog *self)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 4);

  gtk_list_box_append (self->sections,
                       g_object_new (GTK_TYPE_LIST_BOX_ROW, "activatable", FALSE, "child", box, NULL));
  return GTK_BOX (box);
}

static void
show_section (SutSaveDialog *self, const SutAccountSection *section, const char *title_class)
{
  GtkBox *box = add_section (self);
  g_autoptr (SutNotes) notes = g_ptr_array_new ();
  guint n_warnings = 0;

  for (guint i = 0; i < section->notes->len; i++)
    {
      SutNote *note = g_ptr_array_index (section->notes, i);

      g_ptr_array_insert (notes, note->level == SUT_NOTE_WARNING ? (int) n_warnings++ : -1, note);
    }
  gtk_box_append (box, sut_message_label_new (section->title, title_class));
  sut_box_append_notes (box, notes, MAX_NOTES);
}

/* In the order in which steps are listed. */
typedef enum
{
  CONCERN_MAPPING, /* says what became of the keys without a link */
  CONCERN_LOSS,    /* warns, or leaves keys out */
  CONCERN_NONE,
} Concern;

static Concern
find_concern (const Account *account, guint index)
{
  static const char *const leave_out[] = { "drop", "keep", "select", NULL };
  const SutAccountSection *section = g_ptr_array_index (account->sections, index);
  SutStep *step = sut_history_get_step (account->history, index);
  const char *name = sut_step_is_off (step) ? "" : sut_step_get_step_type (step)->name;

  if (g_str_equal (name, "conform"))
    return CONCERN_MAPPING;
  return sut_notes_find_warning (section->notes) != NULL || g_strv_contains (leave_out, name) ? CONCERN_LOSS
                                                                                              : CONCERN_NONE;
}

/* Shows the last ones if there are many. Returns: how many it has left out. */
static guint
show_steps (SutSaveDialog *self, Concern concern, const char *heading)
{
  const Account *account = self->account;
  g_autoptr (GPtrArray) sections = g_ptr_array_new ();
  guint n_hidden;

  for (guint i = 0; i + 1 < account->sections->len; i++)
    if (find_concern (account, i) == concern)
      g_ptr_array_add (sections, g_ptr_array_index (account->sections, i));
  if (heading != NULL && sections->len > 0 && sections->len + 1 < account->sections->len)
    gtk_box_append (add_section (self), sut_message_label_new (heading, "heading"));
  n_hidden = sections->len - MIN (sections->len, MAX_STEPS_SHOWN);
  for (guint i = n_hidden; i < sections->len; i++)
    show_section (self, g_ptr_array_index (sections, i), "step-text");
  return n_hidden;
}

/* Little shows without scrolling, so the output leads only if it warns, as of replacing a model. */
static void
show_account (SutSaveDialog *self, const GPtrArray *sections)
{
  const SutAccountSection *output = g_ptr_array_index (sections, sections->len - 1);
  gboolean output_warns = sut_notes_find_warning (output->notes) != NULL;
  guint n_hidden = 0;

  if (output_warns)
    show_section (self, output, "heading");
  n_hidden += show_steps (self, CONCERN_MAPPING, NULL);
  n_hidden += show_steps (self, CONCERN_LOSS, NULL);
  if (!output_warns)
    show_section (self, output, "heading");
  n_hidden += show_steps (self, CONCERN_NONE, _ ("Other Steps"));
  if (n_hidden > 0)
    {
      g_autofree char *text =
          g_strdup_printf (ngettext ("%u earlier step is listed only in the steps panel.",
                                     "%u earlier steps are listed only in the steps panel.", n_hidden),
                           n_hidden);

      gtk_box_append (add_section (self), sut_message_label_new (text, "dim-label"));
    }
}

static void
update_button (SutSaveDialog *self)
{
  gboolean replaces = self->account != NULL && self->account->plan->replaces;
  const char *replace = self->in_place ? _ ("_Replace") : _ ("_Replace…");
  GtkWidget *button = GTK_WIDGET (self->save_button);

  gtk_button_set_label (self->save_button, replaces ? replace : _ ("_Save"));
  gtk_widget_remove_css_class (button, replaces ? "suggested-action" : "destructive-action");
  gtk_widget_add_css_class (button, replaces ? "destructive-action" : "suggested-action");
  gtk_widget_set_sensitive (button, self->account != NULL);
}

static void
plan_done (gpointer owner, gpointer result, const GError *error)
{
  SutSaveDialog *self = owner;
  gboolean save_is_asked = self->save_is_asked;

  self->account = result;
  self->save_is_asked = FALSE;
  gtk_spinner_stop (self->spinner);
  sut_list_box_clear (self->sections);
  if (error != NULL)
    gtk_box_append (add_section (self), sut_message_label_new (error->message, "error"));
  else
    show_account (self, self->account->sections);
  update_button (self);

  /* A warning about the output must be seen first. */
  if (save_is_asked && error == NULL && sut_notes_find_warning (self->account->plan->notes) == NULL)
    save_clicked_cb (self);
}

/* Returns: (transfer full) */
static char *
dup_destination (SutSaveDialog *self)
{
  const char *text = gtk_editable_get_text (self->destination);

  return g_str_has_prefix (text, "~/") ? g_strconcat (g_get_home_dir (), text + 1, NULL) : g_strdup (text);
}

static gboolean
plan_cb (gpointer data)
{
  static const SutTaskType plan_type = { run_plan, plan_done, account_unref, account_unref };
  SutSaveDialog *self = data;
  Account *account = g_atomic_rc_box_new0 (Account);

  account->history = sut_history_ref (sut_document_get_history (self->document));
  account->path = self->in_place ? NULL : dup_destination (self);
  account->options = (SutSaveOptions){
    .path = account->path,
    .format = g_ptr_array_index (self->formats, gtk_drop_down_get_selected (self->format)),
    .force = TRUE, /* so that the plan tells what would be replaced */
    .no_side_files = gtk_switch_get_active (self->weights_only),
    .verify = gtk_switch_get_active (self->verify),
    .shard_size = (gint64) (gtk_spin_button_get_value (self->shard_size) * MEGABYTE),
  };

  self->plan_source = 0;
  gtk_spinner_start (self->spinner);
  sut_task_start (&self->planning, &plan_type, self, account);
  return G_SOURCE_REMOVE;
}

static void
forget_plan (SutSaveDialog *self)
{
  g_clear_handle_id (&self->plan_source, g_source_remove);
  sut_task_clear (&self->planning);
  g_clear_pointer (&self->account, account_unref);
  self->save_is_asked = FALSE;
}

static void
options_changed_cb (SutSaveDialog *self)
{
  if (self->document == NULL)
    return;
  forget_plan (self);
  gtk_widget_set_sensitive (GTK_WIDGET (self->save_button), FALSE);
  self->plan_source = g_timeout_add (PLAN_DELAY_MS, plan_cb, self);
}

/* Saving */

static void
save (SutSaveDialog *self)
{
  g_autofree char *name = NULL;
  g_autofree char *toast = NULL;
  SutSaveOptions options;

  if (self->account == NULL)
    return;
  name = g_filename_display_basename (self->account->plan->path);
  toast = g_strdup_printf (_ ("Saved “%s”"), name);
  options = self->account->options;
  /* Only what the user agreed to: a file that has appeared since is an error. */
  options.force = self->account->plan->replaces;
  sut_document_save (self->document, &options,
                     &(SutReply){ .owner = gtk_window_get_transient_for (GTK_WINDOW (self)),
                                  .done = self->done,
                                  .toast = toast });
  gtk_window_destroy (GTK_WINDOW (self));
}

static void
ask_to_replace (SutSaveDialog *self)
{
  g_autofree char *path = sut_text_printable (self->account->plan->path);
  AdwMessageDialog *dialog = sut_question_new (GTK_WINDOW (self), _ ("Replace It?"), NULL);

  adw_message_dialog_format_body (dialog, _ ("“%s” exists already. Replacing it cannot be undone."), path);
  adw_message_dialog_add_responses (dialog, "close", _ ("_Cancel"), "replace", _ ("_Replace"), NULL);
  adw_message_dialog_set_response_appearance (dialog, "replace", ADW_RESPONSE_DESTRUCTIVE);
  adw_message_dialog_set_default_response (dialog, "close");
  g_signal_connect_object (dialog, "response::replace", G_CALLBACK (save), self, G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (dialog));
}

static void
save_clicked_cb (SutSaveDialog *self)
{
  if (self->account == NULL)
    self->save_is_asked = TRUE;
  else if (self->account->plan->replaces && !self->in_place)
    ask_to_replace (self);
  else
    save (self);
}

/* Choosing */

static void
set_destination (gpointer dialog, const char *path)
{
  SutSaveDialog *self = dialog;
  g_autofree char *text = g_filename_display_name (path);

  gtk_editable_set_text (self->destination, text);
  gtk_editable_set_position (self->destination, -1);
}

/* A suffix says which format a file is, and that it is one file, so it follows the format and the shard size.
 */
static void
layout_changed_cb (SutSaveDialog *self)
{
  const char *text = gtk_editable_get_text (self->destination);
  const SutFormat *named = self->document != NULL ? sut_format_for_suffix (text) : NULL;
  const SutFormat *chosen =
      named != NULL ? g_ptr_array_index (self->formats, gtk_drop_down_get_selected (self->format)) : NULL;
  gboolean is_folder =
      gtk_spin_button_get_value (self->shard_size) > 0 || (chosen != NULL && chosen->is_folder);
  guint position;

  if (named != NULL && (is_folder || (chosen != NULL && chosen != named)))
    {
      g_autofree char *stem = g_strdup (text);
      g_autofree char *path = NULL;

      while (sut_format_for_suffix (stem) == named)
        *strrchr (stem, '.') = '\0';
      path = g_strconcat (stem, is_folder ? "" : chosen->suffixes[0], NULL);
      set_destination (self, path);
      if (chosen == NULL && g_ptr_array_find (self->formats, named, &position))
        gtk_drop_down_set_selected (self->format, position);
    }
  options_changed_cb (self);
}

static void
choose_name_cb (SutSaveDialog *self)
{
  g_autofree char *path = dup_destination (self);

  sut_choose (self, SUT_CHOOSE_NEW_FILE, _ ("Choose a Name"), *path != '\0' ? path : NULL, set_destination);
}

static void
choose_folder_cb (SutSaveDialog *self)
{
  sut_choose (self, SUT_CHOOSE_FOLDER, _ ("Choose a Folder to Fill"), NULL, set_destination);
}

/* The object */

static void
sut_save_dialog_dispose (GObject *object)
{
  SutSaveDialog *self = SUT_SAVE_DIALOG (object);

  forget_plan (self);
  g_clear_object (&self->document);
  g_clear_pointer (&self->formats, g_ptr_array_unref);

  G_OBJECT_CLASS (sut_save_dialog_parent_class)->dispose (object);
}

static void
sut_save_dialog_class_init (SutSaveDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_save_dialog_dispose;
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);

  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-save-dialog.ui");
  gtk_widget_class_bind_template_child (widget_class, SutSaveDialog, save_button);
  gtk_widget_class_bind_template_child (widget_class, SutSaveDialog, options_box);
  gtk_widget_class_bind_template_child (widget_class, SutSaveDialog, destination);
  gtk_widget_class_bind_template_child (widget_class, SutSaveDialog, format);
  gtk_widget_class_bind_template_child (widget_class, SutSaveDialog, format_names);
  gtk_widget_class_bind_template_child (widget_class, SutSaveDialog, shard_size);
  gtk_widget_class_bind_template_child (widget_class, SutSaveDialog, weights_only);
  gtk_widget_class_bind_template_child (widget_class, SutSaveDialog, verify);
  gtk_widget_class_bind_template_child (widget_class, SutSaveDialog, spinner);
  gtk_widget_class_bind_template_child (widget_class, SutSaveDialog, sections);
  gtk_widget_class_bind_template_callback (widget_class, options_changed_cb);
  gtk_widget_class_bind_template_callback (widget_class, layout_changed_cb);
  gtk_widget_class_bind_template_callback (widget_class, save_clicked_cb);
  gtk_widget_class_bind_template_callback (widget_class, choose_name_cb);
  gtk_widget_class_bind_template_callback (widget_class, choose_folder_cb);
}

static void
sut_save_dialog_init (SutSaveDialog *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  g_settings_bind (sut_settings_get (), "verify", self->verify, "active", G_SETTINGS_BIND_DEFAULT);

  self->formats = g_ptr_array_new ();
  g_ptr_array_add (self->formats, NULL);
  gtk_string_list_append (self->format_names, _ ("Automatic"));
  for (const SutFormat *const *format = sut_formats (); *format != NULL; format++)
    if ((*format)->adapt != NULL)
      {
        g_ptr_array_add (self->formats, (gpointer) *format);
        gtk_string_list_append (self->format_names, (*format)->title);
      }
}

/* So that typing replaces the name, and leaves the folder and the suffix. */
static void
select_name (SutSaveDialog *self)
{
  const char *text = gtk_editable_get_text (self->destination);
  const char *slash = strrchr (text, '/');
  const char *name = slash != NULL ? slash + 1 : text;
  const char *end = sut_format_for_suffix (name) != NULL ? strrchr (name, '.') : strchr (name, '\0');

  gtk_editable_select_region (self->destination, (int) g_utf8_pointer_to_offset (text, name),
                              (int) g_utf8_pointer_to_offset (text, end));
}

void
sut_save_dialog_show (GtkWindow *parent, SutDocument *document, const char *path,
                      void (*done) (gpointer parent, const GError *error))
{
  SutSaveDialog *self = g_object_new (SUT_TYPE_SAVE_DIALOG, "transient-for", parent, NULL);

  if (path != NULL)
    set_destination (self, path);
  self->document = g_object_ref (document);
  self->done = done;
  self->in_place = path == NULL;
  gtk_window_set_title (GTK_WINDOW (self), self->in_place ? _ ("Save in Place") : _ ("Save As"));
  gtk_widget_set_visible (self->options_box, !self->in_place);
  g_signal_connect_object (document, "state-changed", G_CALLBACK (options_changed_cb), self,
                           G_CONNECT_SWAPPED);
  plan_cb (self);

  if (!self->in_place)
    gtk_widget_grab_focus (GTK_WIDGET (self->destination));
  gtk_window_present (GTK_WINDOW (self));
  select_name (self);
}
