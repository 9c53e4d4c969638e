/* Text in aligned columns on standard output. */
#pragma once

#include <glib.h>

typedef struct _SutTable SutTable;

/* @alignments has a letter for each column: `l` for left, `r` for right. Returns: (transfer full) */
SutTable *sut_table_new (const char *alignments);
void sut_table_free (SutTable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutTable, sut_table_free)

/* One string for each column, which must outlive the table. */
void sut_table_set_headings (SutTable *self, const char *const *headings);

/* Each fills the next cell, row by row, and escapes it for the terminal. */
void sut_table_add (SutTable *self, const char *text);
/* Frees @text. */
void sut_table_take (SutTable *self, char *text);
/* To four digits, whatever the locale; NaN is a dash. */
void sut_table_add_number (SutTable *self, double value);
/* Fills the row's last cell, leaving those before it empty. */
void sut_table_end_row (SutTable *self, const char *text);

/* Orders the rows by their first cell, as people do. */
void sut_table_sort (SutTable *self);
/* Columns in which every cell is empty are left out; a table without rows prints nothing.
 * Returns: whether it had rows. */
gboolean sut_table_print (SutTable *self, int indent);
