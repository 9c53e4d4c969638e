#include "config.h"

#include "core/io/sut-file.h"
#include "core/io/sut-text.h"
#include "core/steps/sut-map-file-private.h"

#include <glib/gi18n-lib.h>
#include <string.h>

static void
row_free (gpointer data)
{
  SutMapRow *self = data;

  g_free (self->from);
  g_free (self->to);
  g_free (self->route);
  g_strfreev (self->parts);
  g_free (self);
}

SutMapRow *
sut_map_reader_add (SutMapReader *self, const char *from, const char *to, const char *route)
{
  SutMapRow *row = g_new (SutMapRow, 1);

  *row = (SutMapRow){ g_strdup (from), g_strdup (to), g_strdup (route ? route : ""), NULL, SUT_NO_POSITION };
  g_ptr_array_add (self->rows, row);
  return row;
}

GStrv
sut_map_split_heading (const char *heading)
{
  g_autoptr (GString) text = g_string_new (NULL);
  char before = ' ';

  for (const char *p = heading; *p; before = *p++)
    {
      if (!g_ascii_isalpha (*p))
        continue;
      if (text->len > 0 && (!g_ascii_isalpha (before) || (g_ascii_islower (before) && g_ascii_isupper (*p))))
        g_string_append_c (text, ' ');
      g_string_append_c (text, g_ascii_tolower (*p));
    }
  return g_strsplit (text->str, " ", -1);
}

static gboolean
names_operation (const char *heading)
{
  static const char *const stems[] = { "operat", "permut", "reshap", "rotary", "transform", "transpos" };
  static const char *const whole[] = { "cast", "op", "oper", "ops", NULL };
  g_auto (GStrv) words = sut_map_split_heading (heading);

  for (char **word = words; *word; word++)
    {
      if (g_strv_contains (whole, *word))
        return TRUE;
      for (gsize i = 0; i < G_N_ELEMENTS (stems); i++)
        if (strstr (*word, stems[i]) && !strstr (*word, "transformer"))
          return TRUE;
    }
  return FALSE;
}

static gboolean
is_stray_operation (const char *name, const char *value)
{
  static const char *const nothing[] = { "-", "0", "copy", "false", "identity", "no", "none", "null", NULL };
  g_autofree char *text = g_ascii_strdown (value, -1);
  g_autoptr (GString) operations = g_string_new (NULL);
  SutRoute route;

  return !g_strv_contains (nothing, text)
         && (names_operation (name) || sut_route_parse (&route, text, operations, NULL));
}

gboolean
sut_map_reader_ignore (SutMapReader *self, const char *name, const char *value, const char *route,
                       GError **error)
{
  if (!*value)
    return TRUE;
  if (!(route && *route) && is_stray_operation (name, value))
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("There seem to be operations under “%s”, where they would be passed over. Put them "
                        "under “operations”, as words such as transpose."),
                     name);
  if (!g_hash_table_contains (self->ignored_set, name))
    {
      g_ptr_array_add (self->ignored, g_strdup (name));
      g_hash_table_add (self->ignored_set, self->ignored->pdata[self->ignored->len - 1]);
    }
  return TRUE;
}

char *
sut_map_dup_place (const char *text, guint line)
{
  /* Translators: a name in a table, and where it is. */
  return line > 0 ? g_strdup_printf (_ ("%s (line %u)"), text, line) : g_strdup (text);
}

gboolean
sut_map_file_blame (const char *path, guint line, GError **error)
{
  if (line > 0)
    g_prefix_error (error, _ ("“%s”, line %u: "), path, line);
  else
    g_prefix_error (error, "%s: ", path);
  return FALSE;
}

static void
note_ignored (const SutMapReader *self)
{
  g_autoptr (GString) list = g_string_new (NULL);

  for (guint i = 0; i < self->ignored->len; i++)
    g_string_append_printf (list, "%s%s", i > 0 ? ", " : "", (const char *) self->ignored->pdata[i]);
  if (self->ignored->len > 0)
    sut_notes_add (
        self->notes, SUT_NOTE_WARNING,
        ngettext ("%u column of the file is ignored: %s. Operations count only under “operations”.",
                  "%u columns of the file are ignored: %s. Operations count only under “operations”.",
                  self->ignored->len),
        self->ignored->len, list->str);
}

GPtrArray *
sut_map_file_load (const char *path, SutLinks *links, SutNotes *notes, GError **error)
{
  g_autoptr (GPtrArray) rows = g_ptr_array_new_with_free_func (row_free);
  g_autoptr (GPtrArray) ignored = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GHashTable) ignored_set = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GBytes) bytes = sut_file_load (path, SUT_MAX_INDEX_SIZE, error);
  g_autoptr (GBytes) decoded = bytes ? sut_text_decode (bytes, path, error) : NULL;
  SutMapReader reader = { path, links, notes, rows, ignored, ignored_set };
  g_autofree char *text = NULL;
  const char *start;

  if (!decoded)
    return NULL;
  text = g_strndup (g_bytes_get_data (decoded, NULL), g_bytes_get_size (decoded));
  start = text ? text + strspn (text, " \t\r\n") : "";
  if (*start == '{' || *start == '[' || (*start && g_str_has_suffix (path, ".json"))
          ? !sut_map_read_json (&reader, decoded, error)
          : !sut_map_read_table (&reader, text ? text : "", error))
    return NULL;
  if (rows->len == 0)
    return sut_fail_null (error, SUT_ERROR_USAGE,
                          _ ("“%s” lists no links. It needs two columns, with commas, semicolons or tabs "
                             "between them: keys of the model, and keys of the template."),
                          path);
  note_ignored (&reader);
  return g_steal_pointer (&rows);
}
