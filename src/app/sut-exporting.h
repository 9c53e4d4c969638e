/* Writes a file that is not the model, such as a picture, as a request of the document: in its turn, with the
 * window's progress bar and Cancel, and with a toast or an error at the end. */
#pragma once

#include "app/sut-document.h"

/* On a worker. The toast tells the first warning in @notes. */
typedef gboolean (*SutExportFunc) (gpointer input, const char *path, SutNotes *notes, SutJob *job,
                                   GError **error);

/* Takes over @input. */
void sut_document_export (SutDocument *self, const char *path, SutExportFunc write, gpointer input,
                          GDestroyNotify free_input);
