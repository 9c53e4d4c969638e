#include "app/sut-chooser.h"

typedef struct
{
  GWeakRef widget;
  SutChosenFunc chosen;
} Question;

char *
sut_path_from_gfile (GFile *file)
{
  char *path = g_file_get_path (file);

  return path != NULL ? path : g_file_get_uri (file);
}

static void
response_cb (GtkNativeDialog *dialog, int response, Question *question)
{
  g_autoptr (GtkWidget) widget = g_weak_ref_get (&question->widget);
  g_autoptr (GFile) file = NULL;

  if (response == GTK_RESPONSE_ACCEPT)
    file = gtk_file_chooser_get_file (GTK_FILE_CHOOSER (dialog));
  if (file != NULL && widget != NULL)
    {
      g_autofree char *path = sut_path_from_gfile (file);

      question->chosen (widget, path);
    }
  g_weak_ref_clear (&question->widget);
  g_free (question);
  g_object_unref (dialog);
}

static void
suggest (GtkFileChooser *chooser, const char *path)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autoptr (GFile) folder = g_file_get_parent (file);
  g_autofree char *name = g_filename_display_basename (path);

  if (folder != NULL)
    gtk_file_chooser_set_current_folder (chooser, folder, NULL);
  gtk_file_chooser_set_current_name (chooser, name);
}

void
sut_choose (gpointer widget, SutChoice choice, const char *title, const char *suggestion,
            SutChosenFunc chosen)
{
  static const GtkFileChooserAction actions[] = {
    [SUT_CHOOSE_FILE] = GTK_FILE_CHOOSER_ACTION_OPEN,
    [SUT_CHOOSE_FOLDER] = GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER,
    [SUT_CHOOSE_NEW_FILE] = GTK_FILE_CHOOSER_ACTION_SAVE,
  };
  GtkWindow *parent = GTK_WINDOW (gtk_widget_get_root (widget));
  GtkFileChooserNative *dialog = gtk_file_chooser_native_new (title, parent, actions[choice], NULL, NULL);
  Question *question = g_new0 (Question, 1);

  g_weak_ref_init (&question->widget, widget);
  question->chosen = chosen;
  if (choice == SUT_CHOOSE_NEW_FILE && suggestion != NULL)
    suggest (GTK_FILE_CHOOSER (dialog), suggestion);
  g_signal_connect (dialog, "response", G_CALLBACK (response_cb), question);
  gtk_native_dialog_set_modal (GTK_NATIVE_DIALOG (dialog), TRUE);
  gtk_native_dialog_show (GTK_NATIVE_DIALOG (dialog));
}
