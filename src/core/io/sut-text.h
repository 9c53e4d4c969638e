/* Text files as people save them, and text from files as it may safely be shown. */
#pragma once

#include "core/io/sut-error.h"

#define SUT_UTF8_MARK "\xEF\xBB\xBF"

/* Returns: (nullable): iconv's name for UTF-16 or UTF-32 text that starts with @data, known by its mark or by
 * the zeros around its first ASCII characters. */
const char *sut_text_find_wide_encoding (const char *data, gsize size);
/* Drops a byte-order mark and converts UTF-16; anything else that is not UTF-8 is an error that names
 * @name and the line. Line ends stay, unless all are a lone CR, which becomes LF.
 * Returns: (transfer full) */
GBytes *sut_text_decode (GBytes *bytes, const char *name, GError **error);
/* Refuses the file @name if its @text has more than SUT_MAX_LINES lines. */
gboolean sut_text_check_lines (GBytes *text, const char *name, GError **error);

/* Reads and decodes @path, and splits it at LF, CRLF or CR. Returns: (transfer full) */
GStrv sut_text_load_lines (const char *path, GError **error);

/* Returns: (transfer full): valid UTF-8 on one line, with control and direction characters and stray bytes
 * spelt as `\n`, `\x1b` or `\u202e`. For terminals and labels; it does not escape markup. */
char *sut_text_printable (const char *text);

/* Returns: (transfer full): the shortest decimal that reads back as @value, whatever the locale. */
char *sut_text_from_double (double value);

/* Orders as people do: `layer.2` before `layer.10`. */
int sut_text_compare_natural (const char *a, const char *b);
