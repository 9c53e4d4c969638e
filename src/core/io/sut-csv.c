#include "config.h"

#include "core/io/sut-csv.h"

#include "core/io/sut-tally.h"
#include "core/io/sut-text.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define SEPARATORS ",;\t|"

static gboolean
needs_guard (const char *cell)
{
  cell += strspn (cell, " ");
  return *cell && strchr ("=+-@\t\r\n'", *cell);
}

void
sut_csv_append_row (GString *out, const char *const *cells)
{
  for (; *cells; cells++)
    {
      g_autofree char *valid = g_utf8_make_valid (*cells, -1);
      g_autoptr (GString) cell = g_string_new (valid);

      if (needs_guard (*cells))
        g_string_prepend_c (cell, '\'');
      if (strpbrk (*cells, SEPARATORS "\" \r\n"))
        {
          g_string_replace (cell, "\"", "\"\"", 0);
          g_string_append_c (g_string_prepend_c (cell, '"'), '"');
        }
      g_string_append_c (g_string_append (out, cell->str), cells[1] ? ',' : '\n');
    }
}

/* The separator that Excel's `sep=` line names, else the commonest outside quotes. */
static char
find_separator (const char **text)
{
  static const char candidates[] = SEPARATORS;
  gsize counts[sizeof candidates] = { 0 };
  const char *start = *text + strspn (*text, " \t\r\n");
  gboolean quoted = FALSE;
  guint best = 0;

  if (g_str_has_prefix (start, "sep=") && start[4])
    {
      *text = start + strlen ("sep=,");
      return (*text)[-1];
    }
  for (const char *p = start; *p; p++)
    if (*p == '"')
      quoted = !quoted;
    else if (!quoted && strchr (candidates, *p))
      counts[strchr (candidates, *p) - candidates]++;
  for (guint i = 1; candidates[i]; i++)
    best = counts[i] > counts[best] ? i : best;
  return candidates[best];
}

/* Leaves @cursor on what ends the cell. Returns: (transfer full): NULL if a quote stays open. */
static char *
read_cell (const char **cursor, char separator)
{
  g_autoptr (GString) cell = g_string_new (NULL);
  const char *p = *cursor + strspn (*cursor, " ");
  g_autofree char *rest = NULL;
  gsize length;

  for (gboolean quoted = *p == '"'; quoted;)
    if (!*++p)
      return NULL;
    else if (*p != '"' || *++p == '"')
      g_string_append_c (cell, *p);
    else
      quoted = FALSE;
  length = strcspn (p, (const char[]){ separator, '\r', '\n', '\0' });
  rest = g_strndup (p, length);
  g_string_append (cell, g_strstrip (rest));
  *cursor = p + length;
  return g_strdup (cell->str + (cell->str[0] == '\'' && needs_guard (cell->str + 1)));
}

static gboolean
check_size (const char *text, char separator, const char *name, GError **error)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (text, strlen (text));
  gsize cells = 0;

  for (; *text; text++)
    cells += *text == separator;
  return sut_check_limit (SUT_LIMIT_NODES, cells, name, error) && sut_text_check_lines (bytes, name, error);
}

/* Moves @cursor on to @end. Returns: the line ends that it passes. */
static guint
count_lines (const char **cursor, const char *end)
{
  guint count = 0;

  for (; *cursor < end; ++*cursor)
    count += **cursor == '\n' || (**cursor == '\r' && (*cursor)[1] != '\n');
  return count;
}

GPtrArray *
sut_csv_parse (const char *text, const char *name, GArray *lines, GError **error)
{
  const char *counted = text;
  guint line = 1;
  g_autoptr (GPtrArray) rows = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);
  char separator = find_separator (&text);

  if (!check_size (text, separator, name, error))
    return NULL;
  while (*text)
    {
      g_autoptr (GStrvBuilder) row = g_strv_builder_new ();
      gboolean blank = TRUE;

      line += count_lines (&counted, text);
      for (gboolean more = TRUE; more; text += *text != '\0')
        {
          g_autofree char *cell = read_cell (&text, separator);

          if (!cell)
            return sut_fail_null (error, SUT_ERROR_USAGE, _ ("In “%s”, a quote on line %u is never closed."),
                                  name, line);
          blank &= !*cell;
          g_strv_builder_add (row, cell);
          more = *text == separator;
        }
      if (blank)
        continue;
      g_ptr_array_add (rows, g_strv_builder_end (row));
      if (lines)
        g_array_append_val (lines, line);
    }
  return g_steal_pointer (&rows);
}
