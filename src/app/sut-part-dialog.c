#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-message.h"
#include "app/sut-part-dialog.h"
#include "core/io/sut-text.h"

typedef struct
{
  AdwMessageDialog *dialog;
  SutDocument *document;
  GStrv paths;
  gboolean is_b;
} Choice;

static void
choice_free (gpointer data, GClosure *closure)
{
  Choice *choice = data;

  g_object_unref (choice->document);
  g_strfreev (choice->paths);
  g_free (choice);
}

static void
row_activated_cb (GtkListBox *list, GtkListBoxRow *row, Choice *choice)
{
  const char *path = choice->paths[gtk_list_box_row_get_index (row)];

  if (choice->is_b)
    sut_document_open_b (choice->document, path, NULL);
  else
    sut_document_open_a (choice->document, path, NULL, NULL);
  gtk_window_close (GTK_WINDOW (choice->dialog));
}

static GtkWidget *
row_new (const char *path)
{
  g_autofree char *name = g_path_get_basename (path);
  g_autofree char *title = sut_text_printable (name);
  GtkWidget *row = g_object_new (ADW_TYPE_ACTION_ROW, "use-markup", FALSE, "activatable", TRUE, NULL);

  adw_preferences_row_set_title (ADW_PREFERENCES_ROW (row), title);
  adw_action_row_add_suffix (ADW_ACTION_ROW (row), gtk_image_new_from_icon_name ("go-next-symbolic"));
  return row;
}

void
sut_ask_for_part (GtkWindow *parent, const char *const *paths, gboolean is_b, SutDocument *document)
{
  AdwMessageDialog *dialog = sut_question_new (parent, _ ("Choose a Model"), _ ("The folder holds several."));
  GtkWidget *list = g_object_new (GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, "margin-top", 3,
                                  "margin-bottom", 3, "margin-start", 3, "margin-end", 3, NULL);
  Choice *choice = g_new (Choice, 1);

  *choice = (Choice){ dialog, g_object_ref (document), g_strdupv ((GStrv) paths), is_b };
  for (guint i = 0; paths[i] != NULL; i++)
    gtk_list_box_append (GTK_LIST_BOX (list), row_new (paths[i]));
  gtk_widget_add_css_class (list, "boxed-list");
  gtk_accessible_update_property (GTK_ACCESSIBLE (list), GTK_ACCESSIBLE_PROPERTY_LABEL, _ ("Models"), -1);
  g_signal_connect_data (list, "row-activated", G_CALLBACK (row_activated_cb), choice, choice_free,
                         G_CONNECT_DEFAULT);

  adw_message_dialog_set_extra_child (
      dialog, g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", list, "hscrollbar-policy", GTK_POLICY_NEVER,
                            "propagate-natural-height", TRUE, "max-content-height", 320, NULL));
  adw_message_dialog_add_response (dialog, "close", _ ("_Cancel"));
  gtk_window_present (GTK_WINDOW (dialog));
}
