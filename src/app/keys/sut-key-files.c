#include "config.h"

#include <glib/gi18n.h>

#include "app/keys/sut-key-files.h"
#include "app/sut-message.h"
#include "core/io/sut-output.h"

typedef struct
{
  SutHistory *history;
  SutExportKind kind;
  char *path;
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
  g_free (export->path);
  g_free (export);
}

/* Returns: (transfer full): what to tell the user. */
static gpointer
write_file (gpointer input, SutJob *job, GError **error)
{
  const Export *export = input;
  g_autoptr (SutNotes) notes = sut_notes_new ();
  g_autofree char *text = sut_mapping_export (export->history, export->kind, notes, error);
  g_autofree char *name = g_filename_display_basename (export->path);
  const SutNote *warning = sut_notes_find_warning (notes);

  if (text == NULL
      || !sut_output_save_bytes (export->path, SUT_OUTPUT_REPLACE, text, (gint64) strlen (text), error))
    return NULL;
  if (warning != NULL)
    /* Translators: a file's name, and a sentence. */
    return g_strdup_printf (_ ("Exported “%s”. %s"), name, warning->text);
  return g_strdup_printf (_ ("Exported “%s”"), name);
}

static void
written (gpointer document, gpointer result, const GError *error)
{
  g_autofree char *text = result;

  if (text != NULL)
    sut_document_show_toast (document, text);
  else
    sut_document_show_error (document, _ ("Could Not Export the Mapping"), error);
}

void
sut_key_files_export (SutDocument *document, SutTask **slot, SutExportKind kind, const char *path)
{
  static const SutTaskType task_type = { write_file, written, export_free, g_free };
  Export *export = g_new (Export, 1);

  *export = (Export){ sut_history_ref (sut_document_get_history (document)), kind, g_strdup (path) };
  sut_task_start (slot, &task_type, document, export);
}
