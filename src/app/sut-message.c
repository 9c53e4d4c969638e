#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-message.h"
#include "core/io/sut-text.h"

/* Laying out a longer text would stall the window. */
#define MAX_MESSAGE_LENGTH 4000

void
sut_label_set_message (GtkLabel *label, const char *text)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  g_autoptr (GString) shown = g_string_new (NULL);
  g_autoptr (PangoAttrList) attributes = pango_attr_list_new ();

  for (guint i = 0; lines[i] != NULL; i++)
    {
      g_autofree char *line = sut_text_printable (lines[i]);

      g_string_append_printf (shown, "%s%s", i > 0 ? "\n" : "", line);
    }
  if (g_utf8_strlen (shown->str, -1) > MAX_MESSAGE_LENGTH)
    {
      g_string_truncate (shown, g_utf8_offset_to_pointer (shown->str, MAX_MESSAGE_LENGTH) - shown->str);
      g_string_append (shown, "…");
    }
  gtk_label_set_text (label, shown->str);

  /* A hyphen where a key or a path wraps would read as part of it. */
  pango_attr_list_insert (attributes, pango_attr_insert_hyphens_new (FALSE));
  gtk_label_set_attributes (label, attributes);
}

GtkWidget *
sut_message_label_new (const char *text, const char *css_class)
{
  GtkLabel *label = GTK_LABEL (gtk_label_new (NULL));

  sut_label_set_message (label, text);
  gtk_label_set_wrap (label, TRUE);
  gtk_label_set_wrap_mode (label, PANGO_WRAP_WORD_CHAR);
  gtk_label_set_xalign (label, 0);
  gtk_label_set_max_width_chars (label, 50);
  gtk_widget_set_hexpand (GTK_WIDGET (label), TRUE);
  if (css_class != NULL)
    gtk_widget_add_css_class (GTK_WIDGET (label), css_class);
  return GTK_WIDGET (label);
}

/* libadwaita 1.2 reaches for the parent as the dialog is freed, which is after the answer's handlers. */
static void
leave_parent_cb (GtkWindow *dialog)
{
  gtk_window_set_transient_for (dialog, NULL);
}

AdwMessageDialog *
sut_question_new (GtkWindow *parent, const char *heading, const char *body)
{
  GtkWidget *dialog = adw_message_dialog_new (parent, heading, body);

  g_signal_connect (dialog, "response", G_CALLBACK (leave_parent_cb), NULL);
  return ADW_MESSAGE_DIALOG (dialog);
}

/* A scrolled window takes its height from lines that are as long as they like, and so cuts off those that
 * wrap. */
void
sut_scroller_fit_text (GtkScrolledWindow *scroller, int width, int most_height)
{
  int height;

  gtk_widget_measure (gtk_scrolled_window_get_child (scroller), GTK_ORIENTATION_VERTICAL, width, NULL,
                      &height, NULL, NULL);
  gtk_scrolled_window_set_policy (scroller, GTK_POLICY_NEVER,
                                  height > most_height ? GTK_POLICY_AUTOMATIC : GTK_POLICY_NEVER);
  gtk_scrolled_window_set_overlay_scrolling (scroller, FALSE);
  gtk_widget_set_size_request (GTK_WIDGET (scroller), width, MIN (height, most_height));
}

static void
error_answered_cb (AdwMessageDialog *dialog, const char *response, const char *message)
{
  g_autofree char *text = g_utf8_make_valid (message, -1);

  gdk_clipboard_set_text (gtk_widget_get_clipboard (GTK_WIDGET (dialog)), text);
}

static void
free_closure_data (gpointer data, GClosure *closure)
{
  g_free (data);
}

AdwMessageDialog *
sut_error_dialog_new (GtkWindow *parent, const char *heading, const char *message)
{
  AdwMessageDialog *dialog = sut_question_new (parent, heading, NULL);
  GtkWidget *label = sut_message_label_new (message, NULL);
  GtkScrolledWindow *scroller = GTK_SCROLLED_WINDOW (gtk_scrolled_window_new ());

  gtk_label_set_selectable (GTK_LABEL (label), TRUE);
  /* With the focus it would open all selected; Copy serves the keyboard. */
  gtk_widget_set_can_focus (GTK_WIDGET (scroller), FALSE);
  gtk_scrolled_window_set_child (scroller, label);
  adw_message_dialog_set_extra_child (dialog, GTK_WIDGET (scroller));
  sut_scroller_fit_text (scroller, 400, 300);
  adw_message_dialog_add_responses (dialog, "copy", _ ("C_opy"), "close", _ ("_Close"), NULL);
  adw_message_dialog_set_default_response (dialog, "close");
  g_signal_connect_data (dialog, "response::copy", G_CALLBACK (error_answered_cb), g_strdup (message),
                         free_closure_data, G_CONNECT_DEFAULT);
  return dialog;
}

static GtkWidget *
warning_new (const char *text)
{
  GtkWidget *line = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);
  GtkWidget *icon = gtk_image_new_from_icon_name ("dialog-warning-symbolic");

  gtk_widget_set_valign (icon, GTK_ALIGN_START);
  gtk_widget_add_css_class (icon, "warning");
  gtk_accessible_update_property (GTK_ACCESSIBLE (icon), GTK_ACCESSIBLE_PROPERTY_LABEL, _ ("Warning"), -1);
  gtk_box_append (GTK_BOX (line), icon);
  gtk_box_append (GTK_BOX (line), sut_message_label_new (text, NULL));
  return line;
}

void
sut_box_append_notes (GtkBox *box, const SutNotes *notes, guint limit)
{
  guint n_warnings = 0;
  guint n_shown = 0;

  for (guint i = 0; i < notes->len; i++)
    n_warnings += ((const SutNote *) g_ptr_array_index (notes, i))->level == SUT_NOTE_WARNING;

  /* Where some must go, warnings stay. */
  for (guint i = 0; i < notes->len && n_shown < limit; i++)
    {
      const SutNote *note = g_ptr_array_index (notes, i);
      gboolean is_warning = note->level == SUT_NOTE_WARNING;

      if (!is_warning && n_shown + n_warnings >= limit)
        continue;
      gtk_box_append (box, is_warning ? warning_new (note->text) : sut_message_label_new (note->text, NULL));
      n_warnings -= is_warning;
      n_shown++;
    }

  if (n_shown < notes->len)
    {
      guint rest = notes->len - n_shown;
      g_autofree char *text =
          g_strdup_printf (ngettext ("And %u more note", "And %u more notes", rest), rest);

      gtk_box_append (box, sut_message_label_new (text, "dim-label"));
    }
}

const SutNote *
sut_notes_find_warning (const SutNotes *notes)
{
  for (guint i = 0; i < notes->len; i++)
    {
      const SutNote *note = g_ptr_array_index (notes, i);

      if (note->level == SUT_NOTE_WARNING)
        return note;
    }
  return NULL;
}

char *
sut_model_dup_title (SutModel *model)
{
  return sut_text_printable (model->location->name);
}
