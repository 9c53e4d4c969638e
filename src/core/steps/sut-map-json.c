/* Maps in JSON: as people write them, as `mapping` exports them, and as `match --json` prints them. */
#include "config.h"

#include "core/io/sut-json.h"
#include "core/steps/sut-map-file-private.h"

#include <glib/gi18n-lib.h>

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
add_rows (SutMapReader *self, const char *from, const SutJson *to, const char *route)
{
  for (guint i = 0; i < count_names (to); i++)
    if (from && get_name (to, i))
      sut_map_reader_add (self, from, get_name (to, i), route);
    else
      return FALSE;
  return TRUE;
}

static gboolean
is_list_of_names (const SutJson *names)
{
  for (guint i = 0; i < sut_json_count (names); i++)
    if (!get_name (names, i))
      return FALSE;
  return sut_json_is (names, SUT_JSON_ARRAY);
}

/* Whether @item is an object as `match --json` prints it. */
static gboolean
is_suggestion (const SutJson *item)
{
  return !item->key && sut_json_is (sut_json_member (item, "sure"), SUT_JSON_BOOL)
         && is_list_of_names (sut_json_member (item, "then"));
}

/* @value stays as it is if the member is absent or null. */
static gboolean
read_number (const SutJson *object, const char *name, gint64 most, gint64 *value)
{
  const SutJson *member = sut_json_member (object, name);

  return !member || member->type == SUT_JSON_NULL
         || (sut_json_int (member, value) && *value >= 0 && *value <= most);
}

/* Fills @count keys of @to from @first on, with all of @from. */
static void
add_layer (SutMapReader *self, const SutJson *from, const SutJson *to, guint first, guint count,
           const SutRoute *route)
{
  g_autofree char *text = sut_route_to_text (route);
  gboolean splits = count > 1 && route->axis != SUT_NO_AXIS;

  for (guint target = first; target < first + (splits ? 1 : count); target++)
    for (guint i = 0; i < from->length; i++)
      {
        SutMapRow *row = sut_map_reader_add (self, get_name (from, i), get_name (to, target), text);

        if (!splits || i > 0)
          continue;
        row->parts = g_new0 (char *, count + 1);
        for (guint j = 0; j < count; j++)
          row->parts[j] = g_strdup (get_name (to, first + j));
      }
}

static gboolean
add_suggestion (SutMapReader *self, const SutJson *item)
{
  const SutJson *from = sut_json_member (item, "from"), *to = sut_json_member (item, "to");
  const SutJson *then = sut_json_member (item, "then"), *unstack = sut_json_member (item, "unstack");
  const SutJson *layering = unstack ? unstack : sut_json_member (item, "stack");
  g_autoptr (GString) operations = g_string_new (NULL);
  gint64 axis = SUT_NO_AXIS, layer_axis = 0, layers = 1;
  SutRoute route = SUT_ROUTE_DIRECT;
  guint count;

  if (!is_list_of_names (from) || !is_list_of_names (to) || from->length == 0 || to->length == 0
      || !read_number (item, "axis", SUT_MAX_RANK, &axis)
      || !read_number (item, "groups", SUT_MAX_ELEMENTS, &route.groups)
      || !read_number (layering, "axis", SUT_MAX_RANK, &layer_axis)
      || !read_number (layering, "layers", (unstack ? to : from)->length, &layers) || layers == 0
      || (unstack && to->length % layers != 0))
    return FALSE;
  for (guint i = 0; i < then->length; i++)
    g_string_append_printf (operations, "%s%s", i > 0 ? " " : "", get_name (then, i));
  route.operations = operations->str;
  route.axis = (int) axis;
  route.layer_axis = (int) layer_axis;
  if (layering)
    route.layering = unstack ? SUT_LAYERS_UNSTACK : SUT_LAYERS_STACK;
  count = unstack ? to->length / (guint) layers : to->length;
  for (guint first = 0; first < to->length; first += count)
    {
      route.layer = unstack ? first / count : layers;
      add_layer (self, from, to, first, count, &route);
    }
  return TRUE;
}

/* A member "FROM": TO, a pair [FROM, TO], or an object as the export writes it. */
static gboolean
add_item (SutMapReader *self, const SutJson *item)
{
  const SutJson *from = sut_json_member (item, "from");
  const char *route = sut_json_string (sut_json_member (item, "operations"));

  if (item->key)
    return add_rows (self, item->key, item, NULL);
  if (item->type == SUT_JSON_ARRAY)
    return item->length == 2 && add_rows (self, get_name (item, 0), sut_json_child (item, 1), NULL);
  /* Operations in another notation must not be passed over. */
  if (!route && (sut_json_member (item, "steps") || sut_json_member (item, "operations")))
    return FALSE;
  for (guint i = 0; i < count_names (from); i++)
    if (!add_rows (self, get_name (from, i), sut_json_member (item, "to"), route))
      return FALSE;
  return TRUE;
}

static gboolean
ignore_members (SutMapReader *self, const SutJson *item, GError **error)
{
  static const char *const read[] = { "from", "to", "operations", NULL };
  const char *route = sut_json_string (sut_json_member (item, "operations"));

  for (guint i = 0; item->type == SUT_JSON_OBJECT && i < item->length; i++)
    {
      const SutJson *member = &item->children[i];
      gboolean is_container = member->type == SUT_JSON_ARRAY || member->type == SUT_JSON_OBJECT;

      if (member->type != SUT_JSON_NULL && member->length > 0 && !g_strv_contains (read, member->key)
          && !sut_map_reader_ignore (self, member->key, is_container ? "…" : member->text, route, error))
        return sut_map_file_blame (self->path, 0, error);
    }
  return TRUE;
}

static gboolean
report_unsure (SutMapReader *self, guint count, GError **error)
{
  if (count > 0 && self->rows->len == 0)
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("All links of “%s” are unsure. Set “sure” to true for those that are right."),
                     self->path);
  if (count > 0)
    sut_notes_add (self->notes, SUT_NOTE_WARNING,
                   ngettext ("%u unsure link of the file is left out. Set “sure” to true if it is right.",
                             "%u unsure links of the file are left out. Set “sure” to true for those that "
                             "are right.",
                             count),
                   count);
  return TRUE;
}

gboolean
sut_map_read_json (SutMapReader *self, GBytes *text, GError **error)
{
  g_autoptr (SutJsonDoc) document = sut_json_parse (text, self->path, error);
  const SutJson *items = document ? sut_json_doc_get_root (document) : NULL;
  guint unsure = 0;

  if (sut_json_is (sut_json_member (items, "links"), SUT_JSON_ARRAY))
    items = sut_json_member (items, "links");
  else if (sut_json_is (sut_json_member (items, "mapping"), SUT_JSON_OBJECT))
    items = sut_json_member (items, "mapping");
  for (guint i = 0; i < sut_json_count (items); i++)
    {
      const SutJson *item = sut_json_child (items, i);
      gboolean suggested = is_suggestion (item);

      if (suggested && !sut_json_bool (sut_json_member (item, "sure"), FALSE))
        unsure++;
      else if (suggested ? !add_suggestion (self, item) : !add_item (self, item))
        return sut_fail (
            error, SUT_ERROR_USAGE,
            _ ("Item %u of “%s” is not a link. Write {\"key of the model\": \"key of the template\"}."),
            i + 1, self->path);
      else if (!suggested && !ignore_members (self, item, error))
        return FALSE;
    }
  return document && report_unsure (self, unsure, error);
}
