#include "config.h"

#include "core/steps/sut-mapping-import.h"

#include "core/io/sut-csv.h"
#include "core/io/sut-file.h"
#include "core/io/sut-json.h"
#include "core/io/sut-text.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define MAX_TITLE_ROWS 3

enum
{
  FROM,
  TO,
  ROUTE,
};

static void
add_row (GPtrArray *rows, const char *from, const char *to, const char *route)
{
  g_ptr_array_add (rows, g_strdupv ((char **) (const char *[]){ from, to, route ? route : "", NULL }));
}

/* Whether @value, in a column or member @name that is not read, asks for an operation. */
static gboolean
is_stray_operation (const char *name, const char *value)
{
  static const char *const nothing[] = {
    "", "-", "0", "copy", "false", "identity", "no", "none", "null", NULL
  };
  static const char *const stems[] = { "oper", "permut", "reshap", "transform", "transpos" };
  g_autofree char *heading = g_ascii_strdown (name, -1);
  g_autofree char *text = g_ascii_strdown (value, -1);
  g_autoptr (GString) operations = g_string_new (NULL);
  SutRoute route;

  if (g_strv_contains (nothing, text))
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS (stems); i++)
    if (g_str_has_prefix (heading, stems[i]) && !g_str_has_prefix (heading, "transformers"))
      return TRUE;
  return g_str_equal (heading, "op") || g_str_equal (heading, "ops")
         || sut_route_parse (&route, text, operations, NULL);
}

static gboolean
fail_stray_operation (const char *path, const char *name, GError **error)
{
  return sut_fail (error, SUT_ERROR_USAGE,
                   _ ("“%s” seems to have operations under “%s”, where they would be passed over. Put them "
                      "under “operations”, as words such as transpose."),
                   path, name);
}

/* @item is an object as the export writes it, or anything else. */
static gboolean
check_members (const SutJson *item, const char *path, GError **error)
{
  if (!sut_json_is (item, SUT_JSON_OBJECT) || sut_json_string (sut_json_member (item, "operations")))
    return TRUE;
  for (guint i = 0; i < item->length; i++)
    {
      const SutJson *member = &item->children[i];
      gboolean is_container = member->type == SUT_JSON_ARRAY || member->type == SUT_JSON_OBJECT;

      if (!g_str_equal (member->key, "from") && !g_str_equal (member->key, "to")
          && is_stray_operation (member->key, !is_container        ? member->text
                                              : member->length > 0 ? "…"
                                                                   : ""))
        return fail_stray_operation (path, member->key, error);
    }
  return TRUE;
}

/* A string is a list of one. */
static guint
count_names (const SutJson *names)
{
  return sut_json_is (names, SUT_JSON_ARRAY) ? sut_json_count (names) : !sut_json_is (names, SUT_JSON_NULL);
}

static const char *
get_name (const SutJson *names, guint index)
{
  return sut_json_string (sut_json_is (names, SUT_JSON_ARRAY) ? sut_json_child (names, index) : names);
}

static gboolean
add_rows (GPtrArray *rows, const char *from, const SutJson *to, const char *route)
{
  for (guint i = 0; i < count_names (to); i++)
    if (from && get_name (to, i))
      add_row (rows, from, get_name (to, i), route);
    else
      return FALSE;
  return TRUE;
}

/* A member "FROM": TO, a pair [FROM, TO], or an object as the export writes it. */
static gboolean
add_item (GPtrArray *rows, const SutJson *item)
{
  const SutJson *from = sut_json_member (item, "from");
  const char *route = sut_json_string (sut_json_member (item, "operations"));

  if (item->key)
    return add_rows (rows, item->key, item, NULL);
  if (item->type == SUT_JSON_ARRAY)
    return item->length == 2 && add_rows (rows, get_name (item, 0), sut_json_child (item, 1), NULL);
  /* Operations in another notation must not be passed over. */
  if (!route && (sut_json_member (item, "steps") || sut_json_member (item, "operations")))
    return FALSE;
  for (guint i = 0; i < count_names (from); i++)
    if (!add_rows (rows, get_name (from, i), sut_json_member (item, "to"), route))
      return FALSE;
  return TRUE;
}

static gboolean
read_json (GPtrArray *rows, GBytes *text, const char *path, GError **error)
{
  g_autoptr (SutJsonDoc) document = sut_json_parse (text, path, error);
  const SutJson *items = document ? sut_json_doc_get_root (document) : NULL;

  if (sut_json_is (sut_json_member (items, "links"), SUT_JSON_ARRAY))
    items = sut_json_member (items, "links");
  else if (sut_json_is (sut_json_member (items, "mapping"), SUT_JSON_OBJECT))
    items = sut_json_member (items, "mapping");
  for (guint i = 0; i < sut_json_count (items); i++)
    if (!add_item (rows, sut_json_child (items, i)))
      return sut_fail (
          error, SUT_ERROR_USAGE,
          _ ("Item %u of “%s” is not a link. Write {\"key of the model\": \"key of the template\"}."), i + 1,
          path);
    else if (!check_members (sut_json_child (items, i), path, error))
      return FALSE;
  return document != NULL;
}

/* Finds the columns by their headings. Below other rows, which are then a title, only headings count that
 * are unlikely to be keys. Returns: whether @row is the line of headings. */
static gboolean
read_headings (char **row, gboolean is_below, guint columns[3])
{
  static const char *const headings[][6] = {
    [FROM] = { "from", "source", "src", "old", "a", NULL },
    [TO] = { "to", "target", "dst", "new", "b", NULL },
    [ROUTE] = { "operations", NULL },
  };
  guint found[] = { G_MAXUINT, G_MAXUINT, G_MAXUINT };

  for (guint i = 0; row[i]; i++)
    {
      g_autofree char *cell = g_ascii_strdown (row[i], -1);

      for (guint column = FROM; column <= ROUTE; column++)
        if (g_strv_contains (headings[column], cell))
          found[column] = MIN (found[column], i);
    }
  if (found[FROM] == G_MAXUINT || found[TO] == G_MAXUINT
      || (is_below && strlen (row[found[FROM]]) < strlen ("from")))
    return FALSE;
  memcpy (columns, found, sizeof found);
  return TRUE;
}

static const char *
get_cell (char **row, guint column)
{
  return column < g_strv_length (row) ? row[column] : "";
}

static gboolean
check_cells (char **row, char **headings, const guint columns[3], const char *path, GError **error)
{
  for (guint i = 0; headings && columns[ROUTE] == G_MAXUINT && row[i]; i++)
    if (i != columns[FROM] && i != columns[TO] && is_stray_operation (get_cell (headings, i), row[i]))
      return fail_stray_operation (path, get_cell (headings, i), error);
  return TRUE;
}

static gboolean
read_csv (GPtrArray *rows, const char *text, const char *path, GError **error)
{
  g_autoptr (GPtrArray) table = sut_csv_parse (text, path, error);
  guint columns[] = { FROM, TO, ROUTE };
  char **headings = NULL;

  for (guint i = 0; table && i < table->len; i++)
    {
      char **row = table->pdata[i];

      if (rows->len <= MAX_TITLE_ROWS && read_headings (row, rows->len > 0, columns))
        {
          g_ptr_array_set_size (rows, 0);
          headings = row;
        }
      else if (!check_cells (row, headings, columns, path, error))
        return FALSE;
      else if (*get_cell (row, columns[FROM]) && *get_cell (row, columns[TO]))
        add_row (rows, row[columns[FROM]], row[columns[TO]], get_cell (row, columns[ROUTE]));
    }
  return table != NULL;
}

GPtrArray *
sut_mapping_import_load (const char *path, GError **error)
{
  g_autoptr (GPtrArray) rows = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);
  g_autoptr (GBytes) bytes = sut_file_load (path, SUT_MAX_INDEX_SIZE, error);
  g_autoptr (GBytes) decoded = bytes ? sut_text_decode (bytes, path, error) : NULL;
  g_autofree char *text = NULL;
  const char *start;

  if (!decoded)
    return NULL;
  text = g_strndup (g_bytes_get_data (decoded, NULL), g_bytes_get_size (decoded));
  start = text ? text + strspn (text, " \t\r\n") : "";
  if (*start == '{' || *start == '[' || (*start && g_str_has_suffix (path, ".json"))
          ? !read_json (rows, decoded, path, error)
          : !read_csv (rows, start, path, error))
    return NULL;
  if (rows->len == 0)
    return sut_fail_null (
        error, SUT_ERROR_USAGE,
        _ ("“%s” lists no links. It needs two columns: keys of the model, and keys of the template."), path);
  return g_steal_pointer (&rows);
}

/* Rows that join or stack into one key follow each other. */
static guint
count_parts (const GPtrArray *rows, guint first, const SutRoute *route)
{
  char **row = rows->pdata[first];
  guint end = first + 1;

  while ((route->axis != SUT_NO_AXIS || route->layering == SUT_LAYERS_STACK) && end < rows->len
         && g_strv_equal ((const char **) row + TO, (const char **) rows->pdata[end] + TO))
    end++;
  return end - first;
}

/* @absent gets the keys that do not exist. @any is set if the link is offered. */
static gboolean
offer_rows (char ***rows, guint count, const SutRoute *route, SutLinker *linker, GPtrArray *absent,
            gboolean *any, GError **error)
{
  SutLinks *links = sut_linker_get_links (linker);
  g_autofree guint *sources = g_new (guint, count);
  g_autoptr (SutLink) link = NULL;
  guint before = absent->len, target;

  for (guint i = 0; i < count; i++)
    if (!sut_key_index_find (sut_links_get_source_index (links), rows[i][FROM], &sources[i]))
      g_ptr_array_add (absent, rows[i][FROM]);
  if (!sut_key_index_find (sut_links_get_template_index (links), rows[0][TO], &target))
    g_ptr_array_add (absent, rows[0][TO]);
  if (absent->len > before)
    return TRUE;
  link = sut_link_new (sut_links_get_source (links), sources, count, route, error);
  if (link)
    sut_linker_offer (linker, target, link);
  *any = TRUE;
  return link != NULL;
}

gboolean
sut_mapping_import_offer (const GPtrArray *rows, const char *path, SutLinker *linker, SutNotes *notes,
                          GError **error)
{
  g_autoptr (GPtrArray) absent = g_ptr_array_new ();
  g_autoptr (GString) operations = g_string_new (NULL);
  g_autofree char *list = NULL;
  gboolean any = FALSE;

  for (guint first = 0, count; first < rows->len; first += count)
    {
      char ***row = (char ***) &rows->pdata[first];
      SutRoute route;

      count =
          sut_route_parse (&route, row[0][ROUTE], operations, error) ? count_parts (rows, first, &route) : 0;
      if (count == 0 || !offer_rows (row, count, &route, linker, absent, &any, error))
        {
          g_prefix_error (error, "%s: ", path);
          return FALSE;
        }
    }
  list = sut_notes_list_names (absent);
  if (!any)
    return sut_fail (error, SUT_ERROR_NOT_FOUND,
                     _ ("No row of “%s” has a key of the model and then one of the template. Not found: %s."),
                     path, list);
  if (absent->len > 0)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   ngettext ("%u name in the file is not a key of its side: %s.",
                             "%u names in the file are not keys of their side: %s.", absent->len),
                   absent->len, list);
  return TRUE;
}
