#include "config.h"

#include <glib/gi18n.h>

#include "app/keys/sut-key-question.h"
#include "app/sut-message.h"

typedef struct
{
  SutGestures *gestures;
  SutKeySheet *sheet;
  SutKeyDrop *drop; /* NULL once it is handed on */
} Question;

static void
question_free (gpointer data, GClosure *closure)
{
  Question *self = data;

  g_clear_pointer (&self->drop, sut_key_drop_free);
  sut_key_sheet_unref (self->sheet);
  g_object_unref (self->gestures);
  g_free (self);
}

/* A response is the number of a fitting. */
static void
answered_cb (AdwMessageDialog *dialog, const char *response, Question *self)
{
  if (self->drop != NULL && g_ascii_isdigit (*response))
    sut_gestures_link (self->gestures, self->sheet, g_steal_pointer (&self->drop),
                       (guint) g_ascii_digit_value (*response));
}

static gboolean
offers_transpose (const SutKeyDrop *drop)
{
  for (guint i = 0; i < drop->fittings->len; i++)
    if (g_strv_contains ((const char *const *) ((SutFitting *) drop->fittings->pdata[i])->options,
                         "transpose"))
      return TRUE;
  return FALSE;
}

void
sut_key_question_present (GtkWindow *parent, SutGestures *gestures, SutKeySheet *sheet, SutKeyDrop *drop)
{
  gboolean plain = sut_key_drop_is_plain (drop) && offers_transpose (drop);
  g_autofree char *keys = sut_key_drop_describe (drop);
  g_autofree char *body = g_strconcat (keys, plain ? "\n\n" : NULL,
                                       _ ("The shapes fit either way, but the two models may store a matrix "
                                          "the other way round. The wrong choice loads without complaint."),
                                       NULL);
  AdwMessageDialog *dialog = sut_question_new (
      parent, plain ? _ ("Transpose the Square Matrix?") : _ ("How Should the Keys Fit?"), body);
  Question *self = g_new (Question, 1);

  *self = (Question){ g_object_ref (gestures), sut_key_sheet_ref (sheet), drop };
  adw_message_dialog_add_response (dialog, "cancel", _ ("_Cancel"));
  adw_message_dialog_set_close_response (dialog, "cancel");
  for (guint i = drop->fittings->len; i-- > 0;)
    adw_message_dialog_add_response (dialog, (const char[]){ (char) ('0' + i), '\0' },
                                     ((SutFitting *) drop->fittings->pdata[i])->label);
  if (drop->fittings->len == 1 || drop->suggested[SUT_SIDE_A] != NULL)
    {
      adw_message_dialog_set_default_response (dialog, "0");
      adw_message_dialog_set_response_appearance (dialog, "0", ADW_RESPONSE_SUGGESTED);
    }
  g_signal_connect_data (dialog, "response", G_CALLBACK (answered_cb), self, question_free, 0);
  gtk_window_present (GTK_WINDOW (dialog));
}
