/* A text file of any size, as blocks of whole lines in UTF-8. It may be a pipe, gzipped, or UTF-16, and may
 * start with a byte-order mark. Lines end at LF, and stray bytes are passed on. For one thread at a time. */
#pragma once

#include "core/io/sut-job.h"

typedef struct _SutLineReader SutLineReader;

/* Refuses what is plainly no text. Announces the file's size to @job, which must outlive the reader.
 * Returns: (transfer full) */
SutLineReader *sut_line_reader_open (const char *path, SutJob *job, GError **error);
void sut_line_reader_free (SutLineReader *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutLineReader, sut_line_reader_free)

/* Returns: (transfer none): the start of what has not been read yet. */
const GString *sut_line_reader_peek (SutLineReader *self);
/* Sets @block to the next lines, each with its LF; it is empty at the end. With @may_cut, a line of over
 * 1 MiB comes as several, cut at spaces. */
gboolean sut_line_reader_read (SutLineReader *self, gboolean may_cut, GString *block, GError **error);

/* Takes the line at @offset of @block, without its LF, and moves @offset on. Returns: FALSE at the end. */
gboolean sut_block_next_line (const GString *block, gsize *offset, const char **line, gsize *length);
