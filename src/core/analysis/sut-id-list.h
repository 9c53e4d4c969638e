/* A list of token ids as people save one: a PyTorch or NumPy file, JSON, or text. */
#pragma once

#include "core/io/sut-job.h"
#include "core/io/sut-notes.h"

/* Sets the entry of @keep, which has @count, for each id in the file at @path. An id out of range, a file
 * that could be read in two ways, and one without ids are errors. @notes: (nullable) */
gboolean sut_id_list_read (const char *path, guint8 *keep, gint64 count, SutNotes *notes, SutJob *job,
                           GError **error);
