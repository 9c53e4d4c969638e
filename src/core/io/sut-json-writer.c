#include <math.h>

#include "core/io/sut-json-writer.h"
#include "core/io/sut-text.h"

struct _SutJsonWriter
{
  GString *text;
  GString *closers; /* one for each open container */
  gsize indented_depth;
  gboolean is_empty; /* the innermost container has no child yet */
};

SutJsonWriter *
sut_json_writer_new (int indented_depth)
{
  SutJsonWriter *self = g_new0 (SutJsonWriter, 1);

  self->text = g_string_new (NULL);
  self->closers = g_string_new (NULL);
  self->indented_depth = (gsize) indented_depth;
  self->is_empty = TRUE;
  return self;
}

void
sut_json_writer_free (SutJsonWriter *self)
{
  g_string_free (self->text, TRUE);
  g_string_free (self->closers, TRUE);
  g_free (self);
}

static void
break_line (SutJsonWriter *self, gsize depth)
{
  g_string_append_c (self->text, '\n');
  for (gsize i = 0; i < depth; i++)
    g_string_append (self->text, "  ");
}

static void
begin_value (SutJsonWriter *self, const char *key)
{
  gsize depth = self->closers->len;

  if (!self->is_empty)
    g_string_append_c (self->text, ',');
  if (depth > 0 && depth <= self->indented_depth)
    break_line (self, depth);
  else if (!self->is_empty && self->indented_depth > 0)
    g_string_append_c (self->text, ' ');
  if (key)
    {
      sut_json_append_string (self->text, key, -1);
      g_string_append (self->text, self->indented_depth > 0 ? ": " : ":");
    }
  self->is_empty = FALSE;
}

static void
begin_container (SutJsonWriter *self, const char *key, char opener, char closer)
{
  begin_value (self, key);
  g_string_append_c (self->text, opener);
  g_string_append_c (self->closers, closer);
  self->is_empty = TRUE;
}

void
sut_json_write_object (SutJsonWriter *self, const char *key)
{
  begin_container (self, key, '{', '}');
}

void
sut_json_write_array (SutJsonWriter *self, const char *key)
{
  begin_container (self, key, '[', ']');
}

void
sut_json_write_end (SutJsonWriter *self)
{
  gsize depth = self->closers->len;

  g_return_if_fail (depth > 0);

  if (!self->is_empty && depth <= self->indented_depth)
    break_line (self, depth - 1);
  g_string_append_c (self->text, self->closers->str[depth - 1]);
  g_string_truncate (self->closers, depth - 1);
  self->is_empty = FALSE;
}

void
sut_json_write_raw (SutJsonWriter *self, const char *key, const char *json)
{
  begin_value (self, key);
  g_string_append (self->text, json);
}

void
sut_json_write_string (SutJsonWriter *self, const char *key, const char *value)
{
  sut_json_write_raw (self, key, value ? "" : "null");
  if (value)
    sut_json_append_string (self->text, value, -1);
}

void
sut_json_write_int (SutJsonWriter *self, const char *key, gint64 value)
{
  char digits[24];

  g_snprintf (digits, sizeof digits, "%" G_GINT64_FORMAT, value);
  sut_json_write_raw (self, key, digits);
}

void
sut_json_write_double (SutJsonWriter *self, const char *key, double value)
{
  g_autofree char *text = isfinite (value) ? sut_text_from_double (value) : NULL;

  sut_json_write_raw (self, key, text ? text : "null");
}

void
sut_json_write_bool (SutJsonWriter *self, const char *key, gboolean value)
{
  sut_json_write_raw (self, key, value ? "true" : "false");
}

void
sut_json_write_null (SutJsonWriter *self, const char *key)
{
  sut_json_write_raw (self, key, "null");
}

void
sut_json_write_ints (SutJsonWriter *self, const char *key, const gint64 *values, gsize count)
{
  sut_json_write_array (self, key);
  for (gsize i = 0; i < count; i++)
    sut_json_write_int (self, NULL, values[i]);
  sut_json_write_end (self);
}

GString *
sut_json_writer_get_text (SutJsonWriter *self)
{
  return self->text;
}

void
sut_json_append_string (GString *out, const char *text, gssize length)
{
  const char *end = text + (length < 0 ? strlen (text) : (gsize) length);

  g_string_append_c (out, '"');
  while (text < end)
    {
      gunichar c = (guchar) *text < 0x80 ? (guchar) *text : g_utf8_get_char_validated (text, end - text);

      if (!g_unichar_validate (c))
        {
          g_string_append (out, "\xEF\xBF\xBD");
          text++;
          continue;
        }
      if (c == '"' || c == '\\')
        g_string_append_c (out, '\\');
      if (c == '\n')
        g_string_append (out, "\\n");
      else if (c < ' ' || (c >= 0x7F && c < 0xA0) || (c >= 0x2028 && c <= 0x202E)
               || (c >= 0x2066 && c <= 0x2069))
        g_string_append_printf (out, "\\u%04x", c);
      else if (c < 0x80)
        g_string_append_c (out, (char) c);
      else
        g_string_append_unichar (out, c);
      text = g_utf8_next_char (text);
    }
  g_string_append_c (out, '"');
}

char *
sut_json_quote (const char *text)
{
  GString *out = g_string_new (NULL);

  sut_json_append_string (out, text, -1);
  return g_string_free (out, FALSE);
}
