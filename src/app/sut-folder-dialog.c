#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-chooser.h"
#include "app/sut-folder-dialog.h"
#include "app/sut-message.h"
#include "core/io/sut-text.h"

/* Both models of a window may be waiting for their folders, so it holds a question for each. */
static const char *const keys[] = { "sut-folder-of-a", "sut-folder-of-b" };

typedef struct
{
  GtkWindow *parent;
  SutDocument *document;
  char *path;
  gboolean is_b;
} Question;

static void
question_free (gpointer data)
{
  Question *question = data;

  g_object_unref (question->document);
  g_free (question->path);
  g_free (question);
}

static void
open_in_folder (Question *question, const char *folder)
{
  sut_document_open_lent (question->document, question->path, folder, question->is_b);
}

static void
a_chosen_cb (gpointer parent, const char *folder)
{
  open_in_folder (g_object_get_data (parent, keys[FALSE]), folder);
}

static void
b_chosen_cb (gpointer parent, const char *folder)
{
  open_in_folder (g_object_get_data (parent, keys[TRUE]), folder);
}

static void
answered_cb (AdwMessageDialog *dialog, const char *response, Question *question)
{
  if (g_str_equal (response, "alone"))
    open_in_folder (question, NULL);
  else if (g_str_equal (response, "folder"))
    sut_choose (question->parent, SUT_CHOOSE_FOLDER, _ ("Choose the Model’s Folder"), NULL,
                question->is_b ? b_chosen_cb : a_chosen_cb);
}

void
sut_ask_for_folder (GtkWindow *parent, const char *path, gboolean is_b, SutDocument *document)
{
  AdwMessageDialog *dialog = sut_question_new (parent, _ ("Open Its Folder Too?"), NULL);
  g_autofree char *basename = g_path_get_basename (path);
  g_autofree char *name = sut_text_printable (basename);
  Question *question = g_object_get_data (G_OBJECT (parent), keys[is_b]);

  if (question == NULL)
    {
      question = g_new (Question, 1);
      *question = (Question){ parent, g_object_ref (document), NULL, is_b };
      g_object_set_data_full (G_OBJECT (parent), keys[is_b], question, question_free);
    }
  g_free (question->path);
  question->path = g_strdup (path);

  adw_message_dialog_format_body (
      dialog,
      _ ("Suture was given “%s” alone. It cannot see the shards, the configuration "
         "or the tokenizer beside it unless you choose the folder that holds them."),
      name);
  adw_message_dialog_add_responses (dialog, "close", _ ("_Cancel"), "alone", _ ("Open _Alone"), "folder",
                                    _ ("Choose _Folder…"), NULL);
  adw_message_dialog_set_response_appearance (dialog, "folder", ADW_RESPONSE_SUGGESTED);
  adw_message_dialog_set_default_response (dialog, "folder");
  gtk_window_set_destroy_with_parent (GTK_WINDOW (dialog), TRUE);
  g_signal_connect (dialog, "response", G_CALLBACK (answered_cb), question);
  gtk_window_present (GTK_WINDOW (dialog));
}
