#include "config.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "core/io/sut-file.h"
#include "core/io/sut-limits.h"
#include "core/io/sut-tally.h"
#include "core/io/sut-text.h"

static gboolean
starts_with (const char *data, gsize size, const char *mark, gsize length)
{
  return size >= length && memcmp (data, mark, length) == 0;
}

const char *
sut_text_find_wide_encoding (const char *data, gsize size)
{
  if (starts_with (data, size, "\xFF\xFE\0\0", 4) || starts_with (data, size, "\0\0\xFE\xFF", 4))
    return "UTF-32";
  if (starts_with (data, size, "\xFF\xFE", 2) || starts_with (data, size, "\xFE\xFF", 2))
    return "UTF-16";
  /* So starts a safetensors file, whose length can look like two characters. */
  if (size >= 8 && memcmp (data + 4, "\0\0\0\0", 4) == 0)
    return NULL;
  if (size >= 4 && data[0] && !data[1] && data[2] && !data[3])
    return "UTF-16LE";
  if (size >= 4 && !data[0] && data[1] && !data[2] && data[3])
    return "UTF-16BE";
  return NULL;
}

static GBytes *
convert (GBytes *bytes, const char *name, GError **error)
{
  gsize size;
  const char *data = g_bytes_get_data (bytes, &size);
  const char *encoding = sut_text_find_wide_encoding (data, size);
  gsize mark = starts_with (data, size, SUT_UTF8_MARK, 3) ? 3 : 0;
  const char *valid_end;
  guint line = 1;

  if (encoding)
    {
      gsize length;
      char *text = g_convert (data, (gssize) size, "UTF-8", encoding, NULL, &length, NULL);

      if (text && strlen (text) == length)
        return g_bytes_new_take (text, length);
      g_free (text);
    }
  if (size == 0 || g_utf8_validate_len (data, size, &valid_end))
    return g_bytes_new_from_bytes (bytes, mark, size - mark);

  for (const char *c = data; c < valid_end; c++)
    line += *c == '\n';
  return sut_fail_null (
      error, SUT_ERROR_DAMAGED,
      _ ("%s is not UTF-8 text at line %u. Check that it is the right file, and save it as UTF-8."), name,
      line);
}

GBytes *
sut_text_decode (GBytes *bytes, const char *name, GError **error)
{
  g_autoptr (GBytes) text = convert (bytes, name, error);
  gsize size = 0;
  const char *data = text ? g_bytes_get_data (text, &size) : NULL;

  if (size == 0 || memchr (data, '\n', size) || !memchr (data, '\r', size))
    return g_steal_pointer (&text);
  return g_bytes_new_take (g_strdelimit (g_strndup (data, size), "\r", '\n'), size);
}

gboolean
sut_text_check_lines (GBytes *text, const char *name, GError **error)
{
  gsize size, count = 0;
  const char *data = g_bytes_get_data (text, &size);

  for (gsize i = 0; i < size && count <= SUT_MAX_LINES; i++)
    count += i + 1 == size || data[i] == '\n' || (data[i] == '\r' && data[i + 1] != '\n');
  return sut_check_limit (SUT_LIMIT_LINES, count, name, error);
}

GStrv
sut_text_load_lines (const char *path, GError **error)
{
  g_autoptr (GBytes) bytes = sut_file_load (path, SUT_MAX_INDEX_SIZE, error);
  g_autoptr (GBytes) text = bytes ? sut_text_decode (bytes, path, error) : NULL;
  GPtrArray *lines;
  const char *data;
  gsize size;

  if (!text || !sut_text_check_lines (text, path, error))
    return NULL;
  data = g_bytes_get_data (text, &size);
  lines = g_ptr_array_new ();
  for (gsize start = 0, end = 0; start < size; start = ++end)
    {
      while (end < size && data[end] != '\n' && data[end] != '\r')
        end++;
      g_ptr_array_add (lines, g_strndup (data + start, end - start));
      if (starts_with (data + end, size - end, "\r\n", 2))
        end++;
    }
  g_ptr_array_add (lines, NULL);
  return (GStrv) g_ptr_array_free (lines, FALSE);
}

static gboolean
changes_layout (gunichar c)
{
  return (c >= 0x80 && c < 0xA0) || c == 0x061C || c == 0x200E || c == 0x200F || (c >= 0x2028 && c <= 0x202E)
         || (c >= 0x2066 && c <= 0x2069);
}

char *
sut_text_printable (const char *text)
{
  GString *out = g_string_sized_new (strlen (text));
  gsize plain = 0;

  while (g_ascii_isprint (text[plain]))
    plain++;
  g_string_append_len (out, text, (gssize) plain);
  for (text += plain; *text;)
    {
      gunichar c = g_utf8_get_char_validated (text, -1);
      const char *next = g_unichar_validate (c) ? g_utf8_next_char (text) : text + 1;

      if (c == '\n' || c == '\r' || c == '\t')
        g_string_append (out, c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
      else if (c < ' ' || c == 0x7F || !g_unichar_validate (c))
        g_string_append_printf (out, "\\x%02x", (guchar) *text);
      else if (changes_layout (c))
        g_string_append_printf (out, "\\u%04x", c);
      else
        g_string_append_len (out, text, next - text);
      text = next;
    }
  return g_string_free (out, FALSE);
}

char *
sut_text_from_double (double value)
{
  static const char *const formats[] = { "%.15g", "%.16g", "%.17g" };
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  if (isnan (value))
    return g_strdup ("nan");
  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
    if (g_ascii_strtod (g_ascii_formatd (text, sizeof text, formats[i], value), NULL) == value)
      break;
  return g_strdup (text);
}

int
sut_text_compare_natural (const char *a, const char *b)
{
  const char *x = a, *y = b;

  while (*x && *y)
    {
      if (g_ascii_isdigit (*x) && g_ascii_isdigit (*y))
        {
          gsize x_digits, y_digits;
          int order;

          x += strspn (x, "0");
          y += strspn (y, "0");
          x_digits = strspn (x, "0123456789");
          y_digits = strspn (y, "0123456789");
          order = x_digits == y_digits ? memcmp (x, y, x_digits) : x_digits < y_digits ? -1 : 1;
          if (order != 0)
            return order;
          x += x_digits;
          y += y_digits;
        }
      else if (*x == *y || g_ascii_tolower (*x) == g_ascii_tolower (*y))
        {
          x++;
          y++;
        }
      else
        break;
    }
  if (*x || *y)
    return (guchar) g_ascii_tolower (*x) - (guchar) g_ascii_tolower (*y);
  return strcmp (a, b);
}
