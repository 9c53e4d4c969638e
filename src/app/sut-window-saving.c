/* What stands between the user and saving or leaving: an unfinished mapping, and unsaved steps. Each question
 * is modal, so the window remembers one thing to do after each. */
#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-chooser.h"
#include "app/sut-conform-dialog.h"
#include "app/sut-message.h"
#include "app/sut-save-dialog.h"
#include "app/sut-window-private.h"
#include "core/io/sut-text.h"
#include "core/model/sut-address.h"

#define NOTIFICATION_ID "save"

static void
call_once (SutWindow *self, SutWindowFunc *field)
{
  SutWindowFunc func = *field;

  *field = NULL;
  if (func != NULL && !self->is_closing)
    func (self);
}

/* Finishing a mapping */

static void
conformed_cb (gpointer owner, const GError *error)
{
  SutWindow *self = owner;

  if (error == NULL)
    call_once (self, &self->after_conform);
}

static void
conform_when_idle_cb (gpointer owner, const GError *error)
{
  SutWindow *self = owner;
  SutState *state = sut_document_get_state (self->document);

  self->waits_to_conform = FALSE;
  if (error != NULL || state == NULL)
    return;
  if (state->links == NULL)
    call_once (self, &self->after_conform);
  else
    sut_conform (GTK_WINDOW (self), self->document, &(SutReply){ .owner = self, .done = conformed_cb });
}

void
sut_window_conform_then (SutWindow *self, SutWindowFunc func)
{
  self->after_conform = func;
  if (self->waits_to_conform)
    return;
  self->waits_to_conform = TRUE;
  sut_document_wait (self->document, &(SutReply){ .owner = self, .done = conform_when_idle_cb });
}

/* Saving */

/* Steps may have been added while the save ran, so whatever waited for it asks again. */
static void
saved_cb (gpointer owner, const GError *error)
{
  SutWindow *self = owner;
  SutWindowFunc func = self->after_question;

  self->after_question = NULL;
  if (error == NULL && func != NULL && !self->is_closing)
    sut_window_ask_then (self, func);
}

/* Returns: (transfer full): a path beside A, unless that lies in a download cache or is the sample. */
static char *
suggest_path (SutWindow *self, const char *suffix)
{
  SutModel *a = sut_document_get_a (self->document);
  const SutLocation *location = a->location;
  gboolean is_ours = !sut_address_is_cached (location->path) && !sut_model_is_sample (a);
  g_autofree char *folder = is_ours ? g_path_get_dirname (location->path) : g_strdup (g_get_home_dir ());
  g_autofree char *stem = g_path_get_basename (location->named_folder ? location->name : location->path);
  char *dot = location->named_folder ? NULL : strrchr (stem, '.');
  g_autofree char *own_suffix = g_strdup (sut_format_for_suffix (stem) != NULL ? dot : NULL);
  g_autofree char *name = NULL;

  if (dot != NULL && dot != stem)
    *dot = '\0';
  name = suffix != NULL ? g_strconcat (stem, suffix, NULL) : g_strconcat (stem, "-edited", own_suffix, NULL);
  return g_build_filename (folder, name, NULL);
}

static void
show_save_as (SutWindow *self)
{
  g_autofree char *path = suggest_path (self, NULL);

  sut_save_dialog_show (GTK_WINDOW (self), self->document, path, saved_cb);
}

static void
show_save (SutWindow *self)
{
  sut_save_dialog_show (GTK_WINDOW (self), self->document, NULL, saved_cb);
}

static void
recipe_chosen_cb (gpointer widget, const char *path)
{
  SutWindow *self = widget;
  g_autofree char *name = g_filename_display_basename (path);
  g_autofree char *toast = g_strdup_printf (_ ("Saved “%s”"), name);

  sut_document_save_recipe (self->document, path,
                            &(SutReply){ .owner = self, .done = saved_cb, .toast = toast });
}

static void
show_save_recipe (SutWindow *self)
{
  g_autofree char *path = suggest_path (self, ".recipe");

  sut_choose (self, SUT_CHOOSE_NEW_FILE, _ ("Save Recipe"), path, recipe_chosen_cb);
}

static void
start_saving (SutWindow *self, SutWindowFunc show)
{
  self->after_question = NULL;
  sut_window_conform_then (self, show);
}

void
sut_window_save (SutWindow *self)
{
  start_saving (self, sut_model_is_sample (sut_document_get_a (self->document)) ? show_save_as : show_save);
}

void
sut_window_save_as (SutWindow *self)
{
  start_saving (self, show_save_as);
}

void
sut_window_save_recipe (SutWindow *self)
{
  start_saving (self, show_save_recipe);
}

/* Notifying */

static gboolean
is_in_foreground (void)
{
  GListModel *windows = gtk_window_get_toplevels ();

  for (guint i = 0; i < g_list_model_get_n_items (windows); i++)
    {
      g_autoptr (GtkWindow) window = g_list_model_get_item (windows, i);

      if (gtk_window_is_active (window))
        return TRUE;
    }
  return FALSE;
}

/* Some desktops read a body as markup, so text from a file goes only in the title. */
static void
long_save_ended_cb (SutWindow *self, const char *heading, gboolean succeeded)
{
  g_autofree char *title = sut_text_printable (heading);
  g_autoptr (GNotification) notification = g_notification_new (title);

  if (is_in_foreground ())
    return;
  g_notification_set_body (notification, succeeded
                                             ? _ ("The save has finished.")
                                             : _ ("Your steps are kept. The window says what went wrong."));
  g_application_send_notification (g_application_get_default (), NOTIFICATION_ID, notification);
  self->has_notified = TRUE;
}

static void
active_changed_cb (SutWindow *self)
{
  if (!self->has_notified || !gtk_window_is_active (GTK_WINDOW (self)))
    return;
  self->has_notified = FALSE;
  g_application_withdraw_notification (g_application_get_default (), NOTIFICATION_ID);
}

void
sut_window_notify_of_saves (SutWindow *self)
{
  g_signal_connect_swapped (self->document, "long-save-ended", G_CALLBACK (long_save_ended_cb), self);
  g_signal_connect (self, "notify::is-active", G_CALLBACK (active_changed_cb), NULL);
}

/* Unsaved steps */

static void
answered_cb (SutWindow *self, const char *response)
{
  if (g_str_equal (response, "save"))
    sut_window_conform_then (self, show_save_as);
  else if (g_str_equal (response, "recipe"))
    sut_window_conform_then (self, show_save_recipe);
  else if (g_str_equal (response, "discard"))
    call_once (self, &self->after_question);
  else if (g_str_equal (response, "stop"))
    {
      sut_document_cancel (self->document);
      call_once (self, &self->after_question);
    }
  else
    self->after_question = NULL;
}

static AdwMessageDialog *
unsaved_question_new (SutWindow *self)
{
  guint count = sut_history_get_cursor (sut_document_get_history (self->document));
  g_autofree char *name = sut_model_dup_title (sut_document_get_a (self->document));
  g_autofree char *body = g_strdup_printf (
      ngettext (
          "“%s” has %u step that is not saved. It will be lost unless you save the model or the recipe.",
          "“%s” has %u steps that are not saved. They will be lost unless you save the model or the recipe.",
          count),
      name, count);
  AdwMessageDialog *dialog = sut_question_new (GTK_WINDOW (self), _ ("Save Steps?"), body);

  adw_message_dialog_add_responses (dialog, "cancel", _ ("_Cancel"), "discard", _ ("_Discard"), "recipe",
                                    _ ("Save _Recipe…"), "save", _ ("_Save As…"), NULL);
  adw_message_dialog_set_response_appearance (dialog, "discard", ADW_RESPONSE_DESTRUCTIVE);
  adw_message_dialog_set_response_appearance (dialog, "save", ADW_RESPONSE_SUGGESTED);
  adw_message_dialog_set_default_response (dialog, "save");
  return dialog;
}

static AdwMessageDialog *
saving_question_new (SutWindow *self)
{
  AdwMessageDialog *dialog = sut_question_new (
      GTK_WINDOW (self), _ ("Stop Saving?"),
      _ ("The model is still being saved. If you stop now, nothing is written and its steps are lost."));

  adw_message_dialog_add_responses (dialog, "cancel", _ ("_Keep Saving"), "stop", _ ("_Stop"), NULL);
  adw_message_dialog_set_response_appearance (dialog, "stop", ADW_RESPONSE_DESTRUCTIVE);
  adw_message_dialog_set_default_response (dialog, "cancel");
  /* The save's end is an answer too. */
  g_signal_connect_object (self->document, "notify::busy", G_CALLBACK (gtk_window_destroy), dialog,
                           G_CONNECT_SWAPPED);
  return dialog;
}

void
sut_window_ask_then (SutWindow *self, SutWindowFunc func)
{
  gboolean is_saving = sut_document_is_saving (self->document);
  AdwMessageDialog *dialog;

  self->after_question = func;
  if (!is_saving && !sut_document_is_modified (self->document))
    {
      call_once (self, &self->after_question);
      return;
    }
  dialog = is_saving ? saving_question_new (self) : unsaved_question_new (self);
  adw_message_dialog_set_close_response (dialog, "cancel");
  g_signal_connect_object (dialog, "response", G_CALLBACK (answered_cb), self, G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (dialog));
}
