/* Results on standard output and messages on standard error, in UTF-8 whatever the locale. */
#pragma once

#include "core/io/sut-error.h"
#include "core/io/sut-json-writer.h"
#include "core/io/sut-notes.h"

/* Writes @text to standard output as it is: it must hold nothing unescaped from a file. */
void sut_console_write (const char *text);
/* Writes out what @json holds so far, if that is much. For a long list, once nothing can fail any more. */
void sut_console_drain (SutJsonWriter *json);
/* Writes one line to standard output, escaped for the terminal. */
void sut_console_line (const char *format, ...) G_GNUC_PRINTF (1, 2);
/* Writes one line to standard error, escaped likewise. */
void sut_console_message (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* Writes @note to standard error, saying which kind it is. */
void sut_console_note (const SutNote *note);
/* The same for those of @notes (nullable) that are at least @level. */
void sut_console_notes (const SutNotes *notes, SutNoteLevel level);

/* Whether results and messages end up in one place, such as a terminal. */
gboolean sut_console_is_merged (void);
/* Fails if any output was lost, unless its reader just stopped reading, as `head` does. */
gboolean sut_console_flush (GError **error);

/* Returns: (transfer full): "60,506,624" */
char *sut_console_format_count (gint64 count);
/* The terminal columns that @text takes, which must be UTF-8. */
int sut_console_measure (const char *text);
