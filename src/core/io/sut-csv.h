/* Tables as spreadsheets read and save them. */
#pragma once

#include "core/io/sut-error.h"

/* Appends a line of @cells (ended by NULL). A cell that a spreadsheet would run as a formula gets an
 * apostrophe before it, which sut_csv_parse() takes off. */
void sut_csv_append_row (GString *out, const char *const *cells);

/* @text is UTF-8. Commas, semicolons, tabs or bars separate; blank lines, and spaces around a cell, do not
 * count. Errors blame the file @name. @lines (nullable) gets the line (guint) that each row starts on.
 * Returns: (transfer full): a GStrv for each row. */
GPtrArray *sut_csv_parse (const char *text, const char *name, GArray *lines, GError **error);
