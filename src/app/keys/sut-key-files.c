#include "config.h"

#include <glib/gi18n.h>

#include "app/keys/sut-key-files.h"
#include "app/sut-exporting.h"
#include "core/io/sut-output.h"

typedef struct
{
  SutHistory *history;
  SutExportKind kind;
} Export;

void
sut_key_files_import (SutDocument *document, const char *path)
{
  g_autoptr (GPtrArray) steps = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_step_unref);
  g_autoptr (GError) error = NULL;
  SutStep *step = sut_step_new ((const char *[]){ "link", "--map", path, NULL }, NULL, &error);

  if (step == NULL)
    {
      sut_document_show_error (document, _ ("Could Not Import the Mapping"), error);
      return;
    }
  g_ptr_array_add (steps, step);
  sut_document_push_links (document, steps, &(SutReply){ .toast = _ ("Imported the mapping") });
}

static void
export_free (gpointer data)
{
  Export *export = data;

  sut_history_unref (export->history);
  g_free (export);
}

static gboolean
write_file (gpointer input, const char *path, SutNotes *notes, SutJob *job, GError **error)
{
  const Export *export = input;
  g_autofree char *text = sut_mapping_export (export->history, export->kind, notes, error);

  return text != NULL
         && sut_output_save_bytes (path, SUT_OUTPUT_REPLACE, text, (gint64) strlen (text), error);
}

void
sut_key_files_export (SutDocument *document, SutExportKind kind, const char *path)
{
  Export *export = g_new (Export, 1);

  *export = (Export){ sut_history_ref (sut_document_get_history (document)), kind };
  sut_document_export (document, path, write_file, export, export_free);
}
