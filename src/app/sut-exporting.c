#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-exporting.h"
#include "app/sut-message.h"
#include "app/sut-request.h"

typedef struct
{
  SutExportFunc write;
  gpointer input;
  GDestroyNotify free_input;
} Export;

static void
export_free (gpointer data)
{
  Export *self = data;

  self->free_input (self->input);
  g_free (self);
}

static gboolean
run (SutRequest *request, SutJob *job, GError **error)
{
  const Export *export = request->data;
  g_autoptr (SutNotes) notes = sut_notes_new ();
  g_autofree char *name = g_filename_display_basename (request->path);
  const SutNote *warning;

  if (!export->write (export->input, request->path, notes, job, error))
    return FALSE;
  warning = sut_notes_find_warning (notes);
  if (warning != NULL)
    /* Translators: a file's name, and a sentence. */
    request->reply.toast = g_strdup_printf (_ ("Exported “%s”. %s"), name, warning->text);
  else
    request->reply.toast = g_strdup_printf (_ ("Exported “%s”"), name);
  return TRUE;
}

void
sut_document_export (SutDocument *self, const char *path, SutExportFunc write, gpointer input,
                     GDestroyNotify free_input)
{
  SutRequest *request = sut_request_new (run, NULL);
  g_autofree char *name = g_filename_display_basename (path);

  request->data = g_memdup2 (&(Export){ write, input, free_input }, sizeof (Export));
  request->free_data = export_free;
  request->path = g_strdup (path);
  request->activity = g_strdup_printf (_ ("Exporting “%s”…"), name);
  request->heading = _ ("Could Not Export");
  sut_document_enqueue (self, request);
}
