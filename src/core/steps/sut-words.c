#include "config.h"

#include "core/steps/sut-words.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define ESCAPE_LETTERS "abefnrtv\\'\""
#define ESCAPED_CHARS "\a\b\033\f\n\r\t\v\\'\""

/* Reads up to @most hex digits. Returns: their value; 0 if there are none. */
static gunichar
read_hex (const char **cursor, int most)
{
  gunichar value = 0;

  for (; most > 0 && g_ascii_isxdigit (**cursor); most--)
    value = value * 16 + (gunichar) g_ascii_xdigit_value (*(*cursor)++);
  return value;
}

/* Reads what follows a backslash inside $'...'. */
static gboolean
read_escape (const char **cursor, GString *word, GError **error)
{
  char letter = *(*cursor)++;
  const char *known = strchr (ESCAPE_LETTERS, letter);
  gunichar value = 0;

  if (known)
    value = (gunichar) ESCAPED_CHARS[known - ESCAPE_LETTERS];
  else if (letter == 'x' || letter == 'u' || letter == 'U')
    value = read_hex (cursor, letter == 'x' ? 2 : (letter == 'u' ? 4 : 8));
  if (value == 0 || !g_unichar_validate (value))
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("Inside $'…', a backslash must start an escape such as \\n, \\xff or \\u200b."));
  if (letter == 'x')
    g_string_append_c (word, (char) value);
  else
    g_string_append_unichar (word, value);
  return TRUE;
}

/* Reads a quoted run, with @cursor on its first character. */
static gboolean
read_quoted (const char **cursor, GString *word, GError **error)
{
  const char *p = *cursor;
  gboolean has_escapes = *p == '$';
  char quote = p[has_escapes];

  for (p += has_escapes + 1; *p != quote;)
    {
      gboolean at_backslash = *p == '\\' && p[1];

      if (!*p)
        return sut_fail (error, SUT_ERROR_USAGE, _ ("The quote that opens %s is never closed."), *cursor);
      if (at_backslash && has_escapes)
        {
          p++;
          if (!read_escape (&p, word, error))
            return FALSE;
          continue;
        }
      if (at_backslash && quote == '"' && strchr ("\"\\$`", p[1]))
        p++;
      g_string_append_c (word, *p++);
    }
  *cursor = p + 1;
  return TRUE;
}

static gboolean
read_word (const char **cursor, GString *word, GError **error)
{
  const char *p = *cursor;

  while (*p && !g_ascii_isspace (*p))
    {
      if (*p == '\'' || *p == '"' || g_str_has_prefix (p, "$'"))
        {
          if (!read_quoted (&p, word, error))
            return FALSE;
          continue;
        }
      if (*p == '\\' && !*++p)
        return sut_fail (error, SUT_ERROR_USAGE,
                         _ ("The line ends in a backslash, but a step must fit on one line."));
      g_string_append_c (word, *p++);
    }
  *cursor = p;
  return TRUE;
}

GStrv
sut_words_split (const char *line, GError **error)
{
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  g_autoptr (GString) word = g_string_new (NULL);

  for (const char *p = line;;)
    {
      while (g_ascii_isspace (*p))
        p++;
      if (!*p || *p == '#')
        return g_strv_builder_end (words);
      g_string_truncate (word, 0);
      if (!read_word (&p, word, error))
        return NULL;
      g_strv_builder_add (words, word->str);
    }
}

/* Returns: the bytes of the character at @p if it can be printed; else 0. */
static gsize
printable_length (const char *p)
{
  gunichar c = g_utf8_get_char_validated (p, -1);

  if (!g_unichar_validate (c) || !g_unichar_isprint (c) || (c != ' ' && g_unichar_isspace (c)))
    return 0;
  return (gsize) (g_utf8_next_char (p) - p);
}

static gboolean
is_printable (const char *word)
{
  for (gsize length = 0; *word; word += length)
    {
      length = printable_length (word);
      if (length == 0)
        return FALSE;
    }
  return TRUE;
}

static gboolean
is_bare (const char *word)
{
  for (const char *p = word; *p; p++)
    if (!g_ascii_isalnum (*p) && !strchr ("_@%+=:,./-", *p))
      return FALSE;
  return *word != '\0';
}

static void
append_escaped (GString *line, const char *word)
{
  g_string_append (line, "$'");
  for (const char *p = word; *p;)
    {
      const char *known = *p == '"' ? NULL : strchr (ESCAPED_CHARS, *p);
      gsize length = printable_length (p);

      if (known)
        g_string_append_printf (line, "\\%c", ESCAPE_LETTERS[known - ESCAPED_CHARS]);
      else if (length == 0)
        g_string_append_printf (line, "\\x%02x", (guchar) *p);
      else
        g_string_append_len (line, p, (gssize) length);
      p += MAX (length, 1);
    }
  g_string_append_c (line, '\'');
}

void
sut_words_append (GString *line, const char *word)
{
  if (is_bare (word))
    g_string_append (line, word);
  else if (is_printable (word) && !strchr (word, '\''))
    g_string_append_printf (line, "'%s'", word);
  else
    append_escaped (line, word);
}
