#include "config.h"

#include "app/vocabulary/sut-sentence.h"

#include "app/sut-message.h"
#include "app/sut-task.h"
#include "app/widgets/sut-widget-utils.h"

#include <glib/gi18n.h>

#define MAX_SHOWN 200

struct _SutSentence
{
  GtkBox parent_instance;

  GtkLabel *count, *pieces;
  SutTask *task;
};

G_DEFINE_FINAL_TYPE (SutSentence, sut_sentence, GTK_TYPE_BOX)

typedef struct
{
  SutPieceSheet *sheet;
  char *text;
} Request;

static void
free_request (gpointer data)
{
  Request *request = data;

  sut_piece_sheet_unref (request->sheet);
  g_free (request->text);
  g_free (request);
}

static gpointer
split_run (gpointer input, SutJob *job, GError **error)
{
  Request *request = input;
  g_autoptr (GArray) rows = sut_piece_sheet_encode (request->sheet, request->text, error);
  GPtrArray *texts;

  if (rows == NULL)
    return NULL;
  texts = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < rows->len; i++)
    {
      gint64 row = g_array_index (rows, gint64, i);
      char *gloss = sut_piece_sheet_dup_gloss (request->sheet, row);

      g_ptr_array_add (texts, gloss != NULL ? gloss : sut_piece_sheet_dup_text (request->sheet, row));
    }
  return texts;
}

static void
shade (PangoAttrList *attributes, PangoAttribute *attribute, gsize start, gsize end)
{
  attribute->start_index = start;
  attribute->end_index = end;
  pango_attr_list_insert (attributes, attribute);
}

static void
split_done (gpointer owner, gpointer result, const GError *error)
{
  SutSentence *self = owner;
  g_autoptr (GPtrArray) texts = result;
  g_autoptr (PangoAttrList) attributes = pango_attr_list_new ();
  g_autoptr (GString) line = g_string_new (NULL);

  for (guint i = 0; texts != NULL && i < MIN (texts->len, MAX_SHOWN); i++)
    {
      gsize start = g_string_append (line, i > 0 ? " " : "")->len;

      g_string_append (line, texts->pdata[i]);
      /* A translucent grey suits light and dark. */
      shade (attributes, pango_attr_background_new (0x8000, 0x8000, 0x8000), start, line->len);
      shade (attributes, pango_attr_background_alpha_new (0x3800), start, line->len);
    }
  pango_attr_list_insert (attributes, pango_attr_insert_hyphens_new (FALSE));
  sut_label_set_message (self->pieces, texts != NULL ? line->str : error->message);
  gtk_label_set_attributes (self->pieces, attributes);
  sut_label_take (self->count, texts != NULL ? g_strdup_printf (
                                   ngettext ("%'u token", "%'u tokens", texts->len), texts->len)
                                             : g_strdup (_ ("Could not split it")));
  gtk_widget_set_visible (GTK_WIDGET (self), TRUE);
}

static const SutTaskType split_task = { split_run, split_done, free_request,
                                        (GDestroyNotify) g_ptr_array_unref };

void
sut_sentence_set (SutSentence *self, SutPieceSheet *sheet, const char *text)
{
  Request *request;

  if (sheet == NULL || *text == 0)
    {
      sut_task_clear (&self->task);
      gtk_widget_set_visible (GTK_WIDGET (self), FALSE);
      return;
    }
  request = g_new (Request, 1);
  *request = (Request){ sut_piece_sheet_ref (sheet), g_strdup (text) };
  sut_task_start (&self->task, &split_task, self, request);
}

static void
sut_sentence_dispose (GObject *object)
{
  sut_task_clear (&SUT_SENTENCE (object)->task);
  G_OBJECT_CLASS (sut_sentence_parent_class)->dispose (object);
}

static void
sut_sentence_class_init (SutSentenceClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_sentence_dispose;

  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-sentence.ui");
  gtk_widget_class_bind_template_child (widget_class, SutSentence, count);
  gtk_widget_class_bind_template_child (widget_class, SutSentence, pieces);
}

static void
sut_sentence_init (SutSentence *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
