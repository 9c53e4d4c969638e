#include "config.h"

#include <glib/gi18n.h>

#include "app/recovery/sut-restore-dialog.h"
#include "app/sut-message.h"
#include "core/model/sut-address.h"

#define MAX_STEPS_SHOWN 50

static char *
dup_time (const SutUnsaved *unsaved)
{
  g_autoptr (GDateTime) time = g_date_time_new_from_unix_local (unsaved->time);
  /* Translators: a day and a time, as for strftime: “25 December, 14:02”. xgettext:no-c-format */
  char *text = time != NULL ? g_date_time_format (time, _ ("%-d %B, %H:%M")) : NULL;

  return text != NULL ? text : g_strdup ("–");
}

char *
sut_unsaved_dup_summary (const SutUnsaved *unsaved)
{
  guint count = unsaved->steps->len;
  g_autofree char *steps = g_strdup_printf (ngettext ("%u step", "%u steps", count), count);
  g_autofree char *time = dup_time (unsaved);

  return g_strjoin (" · ", steps, time, unsaved->changed != NULL ? _ ("Files have changed since") : NULL,
                    NULL);
}

static GtkWidget *
steps_list_new (const SutUnsaved *unsaved)
{
  g_autofree char *folder = g_path_get_dirname (unsaved->model);
  GtkBox *box = GTK_BOX (gtk_box_new (GTK_ORIENTATION_VERTICAL, 6));
  guint n_shown = MIN (unsaved->steps->len, MAX_STEPS_SHOWN);
  guint rest = unsaved->steps->len - n_shown;
  GtkWidget *scroller;

  for (guint i = 0; i < n_shown; i++)
    {
      SutStep *step = g_ptr_array_index (unsaved->steps, i);
      g_autofree char *text = sut_step_to_text (step, folder);
      GtkWidget *label = sut_message_label_new (text, "step-text");

      if (sut_step_is_off (step))
        gtk_widget_add_css_class (label, "dim-label");
      gtk_box_append (box, label);
    }
  if (rest > 0)
    {
      g_autofree char *text =
          g_strdup_printf (ngettext ("And %u more step", "And %u more steps", rest), rest);

      gtk_box_append (box, sut_message_label_new (text, "dim-label"));
    }
  gtk_widget_add_css_class (GTK_WIDGET (box), "placeholder");
  scroller = g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", box, NULL);
  gtk_accessible_update_property (GTK_ACCESSIBLE (scroller), GTK_ACCESSIBLE_PROPERTY_LABEL, _ ("Steps"), -1);
  return scroller;
}

AdwMessageDialog *
sut_restore_dialog_new (GtkWindow *parent, const SutUnsaved *unsaved)
{
  AdwMessageDialog *dialog = sut_question_new (parent, _ ("Restore Unsaved Steps?"), NULL);
  GtkBox *box = GTK_BOX (gtk_box_new (GTK_ORIENTATION_VERTICAL, 12));
  GtkWidget *steps = steps_list_new (unsaved);
  g_autoptr (SutNotes) notes = sut_notes_new ();
  g_autofree char *time = dup_time (unsaved);
  g_autofree char *changed = unsaved->changed != NULL && sut_address_is_cached (unsaved->changed)
                                 ? sut_address_get_name (unsaved->changed)
                                 : g_strdup (unsaved->changed);

  /* Translators: a model's path or name, and a day with a time. */
  sut_notes_add (notes, SUT_NOTE_INFO, _ ("Suture ended while %s had unsaved steps, last changed on %s."),
                 sut_address_is_cached (unsaved->weights) ? unsaved->name : unsaved->model, time);
  if (unsaved->changed != NULL)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("%s was changed or removed since then, so the steps may give another result."),
                   changed);
  sut_box_append_notes (box, notes, notes->len);
  gtk_box_append (box, steps);

  adw_message_dialog_set_extra_child (dialog, GTK_WIDGET (box));
  sut_scroller_fit_text (GTK_SCROLLED_WINDOW (steps), 420, 180);
  adw_message_dialog_add_responses (dialog, "later", _ ("_Not Now"), "discard", _ ("_Discard"), "restore",
                                    _ ("_Restore"), NULL);
  adw_message_dialog_set_response_appearance (dialog, "discard", ADW_RESPONSE_DESTRUCTIVE);
  adw_message_dialog_set_response_appearance (dialog, "restore", ADW_RESPONSE_SUGGESTED);
  adw_message_dialog_set_default_response (dialog, "restore");
  adw_message_dialog_set_close_response (dialog, "later");
  return dialog;
}
