/* The window's part in losing nothing: reloading inputs that have changed, and offering the steps that a
 * crash has left. */
#include "config.h"

#include <glib/gi18n.h>

#include "app/recovery/sut-restore-dialog.h"
#include "app/sut-window-private.h"

static guint
count_failed_steps (SutWindow *self)
{
  SutHistory *history = sut_document_get_history (self->document);
  guint count = 0;

  for (guint i = 0; i < sut_history_get_cursor (history); i++)
    count += sut_history_get_error (history, i) != NULL;
  return count;
}

/* Says so, and shows them, if some of the steps that were just replayed no longer apply. */
static gboolean
show_failed_steps (SutWindow *self)
{
  guint count = count_failed_steps (self);
  g_autofree char *text = NULL;

  if (count == 0)
    return FALSE;
  text = g_strdup_printf (ngettext ("%u step no longer applies", "%u steps no longer apply", count), count);
  gtk_widget_set_visible (self->steps_panel, TRUE);
  sut_document_show_toast (self->document, text);
  return TRUE;
}

/* Reloading */

static void
inputs_changed_cb (SutWindow *self, const char *message)
{
  if (message != NULL)
    sut_banner_set_text (self->changed_banner, message);
  /* A file that comes back as it was takes the bar away, and Reload with it. */
  else if (count_failed_steps (self) > 0)
    sut_document_retry (self->document);
  sut_banner_set_revealed (self->changed_banner, message != NULL);
}

static void
reloaded_cb (gpointer owner, const GError *error)
{
  SutWindow *self = owner;

  if (error == NULL)
    show_failed_steps (self);
  if (self->watcher != NULL)
    sut_watcher_check (self->watcher);
}

void
sut_window_reload (SutWindow *self)
{
  sut_document_reload (self->document, &(SutReply){ .owner = self, .done = reloaded_cb });
}

/* Looking for abandoned steps */

static gpointer
run_search (gpointer input, SutJob *job, GError **error)
{
  return sut_slots_list_abandoned (((SutModel *) input)->location);
}

static void
search_done (gpointer owner, gpointer result, const GError *error)
{
  SutWindow *self = owner;
  g_autoptr (GPtrArray) found = result;
  g_autofree char *summary = NULL;
  g_autofree char *text = NULL;

  if (found->len == 0)
    return;
  self->offered = sut_unsaved_ref (g_ptr_array_index (found, 0));
  summary = sut_unsaved_dup_summary (self->offered);
  /* Translators: the end is like “3 steps · 25 December, 14:02”. */
  text = g_strdup_printf (_ ("This model had unsaved steps when Suture ended: %s"), summary);
  sut_banner_set_text (self->unsaved_banner, text);
  sut_banner_set_revealed (self->unsaved_banner, TRUE);
}

void
sut_window_look_for_unsaved (SutWindow *self)
{
  static const SutTaskType task_type = { run_search, search_done, (GDestroyNotify) sut_model_unref,
                                         (GDestroyNotify) g_ptr_array_unref };
  SutModel *a = sut_document_get_a (self->document);

  g_clear_pointer (&self->offered, sut_unsaved_unref);
  sut_banner_set_revealed (self->unsaved_banner, FALSE);
  if (a != NULL)
    sut_task_start (&self->searching, &task_type, self, sut_model_ref (a));
  else
    sut_start_page_refresh (self->start_page);
}

/* Restoring them */

static void
restored_cb (gpointer owner, const GError *error)
{
  SutWindow *self = owner;
  SutSlot *slot = g_steal_pointer (&self->restoring);
  const SutUnsaved *unsaved = self->reviewed;

  if (error == NULL && !self->is_closing)
    {
      const char *weights = sut_document_get_a (self->document)->location->weights_path;
      gboolean is_same = unsaved->changed == NULL && g_str_equal (weights, unsaved->weights);

      sut_keeper_adopt (self->keeper, slot);
      gtk_widget_set_visible (self->steps_panel, TRUE);
      if (!show_failed_steps (self))
        sut_document_show_toast (self->document,
                                 is_same ? _ ("Steps restored")
                                         : _ ("Steps restored, but the files have changed since"));
      if (unsaved->b != NULL)
        sut_document_open_b (self->document, unsaved->b, NULL);
    }
  sut_slot_unref (slot);
}

static void
restore (SutWindow *self)
{
  self->restoring = sut_slot_new (self->reviewed);
  sut_document_restore (self->document, self->restoring, &(SutReply){ .owner = self, .done = restored_cb });
}

static gpointer
run_discard (gpointer input, SutJob *job, GError **error)
{
  return sut_slot_remove (input, error) ? input : NULL;
}

static void
discard_done (gpointer owner, gpointer result, const GError *error)
{
  SutWindow *self = owner;

  if (error != NULL)
    sut_document_show_error (self->document, _ ("Could Not Discard the Steps"), error);
  sut_window_look_for_unsaved (self);
}

static void
answered_cb (SutWindow *self, const char *response)
{
  static const SutTaskType discard_type = { run_discard, discard_done, (GDestroyNotify) sut_slot_unref };

  if (g_str_equal (response, "restore"))
    sut_window_ask_then (self, restore);
  else if (g_str_equal (response, "discard"))
    sut_task_start (&self->discarding, &discard_type, self, sut_slot_new (self->reviewed));
}

static void
review (SutWindow *self, SutUnsaved *unsaved)
{
  AdwMessageDialog *dialog;

  if (unsaved == NULL || self->restoring != NULL)
    return;
  g_clear_pointer (&self->reviewed, sut_unsaved_unref);
  self->reviewed = sut_unsaved_ref (unsaved);
  dialog = sut_restore_dialog_new (GTK_WINDOW (self), unsaved);
  g_signal_connect_object (dialog, "response", G_CALLBACK (answered_cb), self, G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (dialog));
}

static void
review_offered (SutWindow *self)
{
  review (self, self->offered);
}

void
sut_window_start_recovery (SutWindow *self)
{
  self->keeper = sut_keeper_new (self->document);
  self->watcher = sut_watcher_new (self->document);
  g_signal_connect_swapped (self->watcher, "changed", G_CALLBACK (inputs_changed_cb), self);
  g_signal_connect_object (self, "notify::is-active", G_CALLBACK (sut_watcher_check), self->watcher,
                           G_CONNECT_SWAPPED);
  g_signal_connect_swapped (self->changed_banner, "clicked", G_CALLBACK (sut_window_reload), self);
  g_signal_connect_swapped (self->unsaved_banner, "clicked", G_CALLBACK (review_offered), self);
  g_signal_connect_swapped (self->start_page, "review", G_CALLBACK (review), self);
}

void
sut_window_end_recovery (SutWindow *self)
{
  sut_task_clear (&self->searching);
  sut_task_clear (&self->discarding);
  g_clear_object (&self->keeper);
  g_clear_object (&self->watcher);
  g_clear_pointer (&self->offered, sut_unsaved_unref);
  g_clear_pointer (&self->reviewed, sut_unsaved_unref);
  g_clear_pointer (&self->restoring, sut_slot_unref);
}
