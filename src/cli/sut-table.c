#include "config.h"

#include "cli/sut-table.h"

#include "cli/sut-console.h"
#include "core/io/sut-text.h"

#include <math.h>
#include <string.h>

#define GAP 2
/* One very long cell sticks out, rather than pushing every row apart. */
#define MAX_PADDED_WIDTH 100

struct _SutTable
{
  const char *alignments;
  guint n_columns;
  const char *const *headings;
  GPtrArray *rows; /* each @n_columns strings of @texts */
  guint filled;    /* cells of the last row; 0 once it is complete */
  GStringChunk *texts;
};

SutTable *
sut_table_new (const char *alignments)
{
  SutTable *self = g_new0 (SutTable, 1);

  self->alignments = alignments;
  self->n_columns = strlen (alignments);
  self->rows = g_ptr_array_new_with_free_func (g_free);
  self->texts = g_string_chunk_new (4096);
  return self;
}

void
sut_table_free (SutTable *self)
{
  g_ptr_array_unref (self->rows);
  g_string_chunk_free (self->texts);
  g_free (self);
}

void
sut_table_set_headings (SutTable *self, const char *const *headings)
{
  self->headings = headings;
}

void
sut_table_add (SutTable *self, const char *text)
{
  g_autofree char *printable = sut_text_printable (text);
  const char **row;

  if (self->filled == 0)
    g_ptr_array_add (self->rows, g_new0 (const char *, self->n_columns));
  row = self->rows->pdata[self->rows->len - 1];
  row[self->filled] = g_string_chunk_insert (self->texts, printable);
  if (++self->filled == self->n_columns)
    self->filled = 0;
}

void
sut_table_take (SutTable *self, char *text)
{
  sut_table_add (self, text);
  g_free (text);
}

void
sut_table_add_number (SutTable *self, double value)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  /* Ids and counts are worth all their digits. */
  const char *format = value == rint (value) && fabs (value) < 1e9 ? "%.0f" : "%.4g";

  sut_table_add (self, isnan (value) ? "-" : g_ascii_formatd (text, sizeof text, format, value));
}

void
sut_table_end_row (SutTable *self, const char *text)
{
  while (self->filled + 1 < self->n_columns)
    sut_table_add (self, "");
  sut_table_add (self, text);
}

static int
compare_rows (gconstpointer a, gconstpointer b)
{
  const char *const *const *row_a = a;
  const char *const *const *row_b = b;

  return sut_text_compare_natural ((*row_a)[0], (*row_b)[0]);
}

void
sut_table_sort (SutTable *self)
{
  g_ptr_array_sort (self->rows, compare_rows);
}

static int
measure_column (SutTable *self, guint column)
{
  int width = 0;

  for (guint i = 0; i < self->rows->len; i++)
    {
      const char **row = self->rows->pdata[i];
      int cell = sut_console_measure (row[column]);

      width = MAX (width, cell <= MAX_PADDED_WIDTH ? cell : 1);
    }
  if (width > 0 && self->headings != NULL)
    width = MAX (width, sut_console_measure (self->headings[column]));
  return width;
}

static void
print_row (SutTable *self, const char *const *row, const int *widths, int indent, GString *line)
{
  int spaces = indent; /* held back, so that no line ends in any */

  g_string_truncate (line, 0);
  for (guint column = 0; column < self->n_columns; column++)
    {
      int width = sut_console_measure (row[column]);
      int padding = MAX (0, widths[column] - width);
      int before = self->alignments[column] == 'r' ? padding : 0;

      if (widths[column] == 0)
        continue;
      spaces += before;
      if (width > 0)
        {
          for (; spaces > 0; spaces--)
            g_string_append_c (line, ' ');
          g_string_append (line, row[column]);
        }
      spaces += padding - before + GAP;
    }
  g_string_append_c (line, '\n');
  sut_console_write (line->str);
}

gboolean
sut_table_print (SutTable *self, int indent)
{
  g_autofree int *widths = g_new (int, self->n_columns);
  g_autoptr (GString) line = g_string_new (NULL);

  if (self->rows->len == 0)
    return FALSE;
  for (guint column = 0; column < self->n_columns; column++)
    widths[column] = measure_column (self, column);

  if (self->headings != NULL)
    print_row (self, self->headings, widths, indent, line);
  for (guint i = 0; i < self->rows->len; i++)
    print_row (self, self->rows->pdata[i], widths, indent, line);
  return TRUE;
}
