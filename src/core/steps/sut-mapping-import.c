#include "config.h"

#include "core/steps/sut-mapping-import.h"

#include "core/steps/sut-link-group.h"
#include "core/steps/sut-map-file.h"

#include <glib/gi18n-lib.h>

typedef struct
{
  const char *path;
  SutLinker *linker;
  GPtrArray *absent; /* the names that are no keys, each with its line */
  guint n_offered;
  guint n_swapped;  /* links that would exist if the sides changed places */
  guint n_by_order; /* joins and stacks of a table that go by the order of its rows */
} Import;

static gboolean
is_fused (const SutMapRow *row)
{
  g_autoptr (GString) operations = g_string_new (NULL);
  SutRoute route;

  return sut_route_parse (&route, row->route, operations, NULL)
         && (route.axis != SUT_NO_AXIS || route.layering == SUT_LAYERS_STACK);
}

static guint
hash_target (gconstpointer row)
{
  return g_str_hash (((const SutMapRow *) row)->to) ^ g_str_hash (((const SutMapRow *) row)->route);
}

static gboolean
same_target (gconstpointer a, gconstpointer b)
{
  const SutMapRow *first = a, *second = b;

  return g_str_equal (first->to, second->to) && g_str_equal (first->route, second->route);
}

/* Rows that are joined or stacked into one key have positions, or else follow each other.
 * Returns: (transfer full): for each link, an array of its rows. */
static GPtrArray *
group_rows (const GPtrArray *rows)
{
  GPtrArray *groups = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GHashTable) positioned = g_hash_table_new (hash_target, same_target);
  GPtrArray *group = NULL;

  for (guint i = 0; i < rows->len; i++)
    {
      SutMapRow *row = rows->pdata[i];

      if (row->position != SUT_NO_POSITION && !g_hash_table_contains (positioned, row))
        {
          g_ptr_array_add (groups, g_ptr_array_new ());
          g_hash_table_insert (positioned, row, groups->pdata[groups->len - 1]);
        }
    }
  for (guint i = 0; i < rows->len; i++)
    {
      SutMapRow *row = rows->pdata[i];

      if (g_hash_table_contains (positioned, row))
        group = g_hash_table_lookup (positioned, row);
      else if (!group || !same_target (row, group->pdata[0]) || !is_fused (row))
        g_ptr_array_add (groups, group = g_ptr_array_new ());
      g_ptr_array_add (group, row);
    }
  return groups;
}

static int
compare_positions (gconstpointer a, gconstpointer b)
{
  const SutMapRow *first = *(SutMapRow *const *) a, *second = *(SutMapRow *const *) b;

  return (first->position > second->position) - (first->position < second->position);
}

static gboolean
sort_group (Import *self, GPtrArray *group, GError **error)
{
  const SutMapRow *const *rows = (const SutMapRow *const *) group->pdata;

  g_ptr_array_sort (group, compare_positions);
  if (rows[group->len - 1]->position == SUT_NO_POSITION)
    {
      self->n_by_order += group->len > 1 && rows[0]->line > 0;
      return TRUE;
    }
  for (guint i = 0; i < group->len; i++)
    if (rows[i]->position == SUT_NO_POSITION || (i > 0 && rows[i]->position == rows[i - 1]->position))
      {
        sut_fail (error, SUT_ERROR_USAGE, _ ("“%s” needs a position of its own among the parts of “%s”."),
                  rows[i]->from, rows[i]->to);
        return sut_map_file_blame (self->path, rows[i]->line, error);
      }
  return TRUE;
}

static void
find_key (Import *self, SutKeyIndex *index, const char *key, guint line, GArray *positions)
{
  guint position;

  if (sut_key_index_find (index, key, &position))
    g_array_append_val (positions, position);
  else
    g_ptr_array_add (self->absent, sut_map_dup_place (key, line));
}

static gboolean
offer_group (Import *self, const GPtrArray *group, GError **error)
{
  const SutMapRow *const *rows = (const SutMapRow *const *) group->pdata;
  SutLinks *links = sut_linker_get_links (self->linker);
  SutKeyIndex *from = sut_links_get_source_index (links), *to = sut_links_get_template_index (links);
  g_autoptr (GArray) sources = g_array_new (FALSE, FALSE, sizeof (guint));
  g_autoptr (GArray) targets = g_array_new (FALSE, FALSE, sizeof (guint));
  g_autoptr (GString) operations = g_string_new (NULL);
  g_autoptr (SutLink) link = NULL;
  guint before = self->absent->len, position;
  SutRoute route;

  if (!sut_route_parse (&route, rows[0]->route, operations, error))
    return FALSE;
  for (guint i = 0; i < group->len; i++)
    find_key (self, from, rows[i]->from, rows[i]->line, sources);
  find_key (self, to, rows[0]->to, rows[0]->line, targets);
  for (guint i = 1; rows[0]->parts && rows[0]->parts[i]; i++)
    find_key (self, to, rows[0]->parts[i], rows[0]->line, targets);
  if (self->absent->len > before)
    {
      self->n_swapped += sut_key_index_find (to, rows[0]->from, &position)
                         && sut_key_index_find (from, rows[0]->to, &position);
      return TRUE;
    }

  self->n_offered++;
  if (rows[0]->parts)
    return sut_link_group_offer (&(SutLinkGroup){ sources, targets, route, route.axis, TRUE }, self->linker,
                                 error);
  link = sut_link_new (sut_links_get_source (links), (guint *) sources->data, sources->len, &route, error);
  if (link)
    sut_linker_offer (self->linker, g_array_index (targets, guint, 0), link);
  return link != NULL;
}

static gboolean
report (const Import *self, SutNotes *notes, GError **error)
{
  g_autofree char *list = sut_notes_list_names (self->absent);

  if (self->n_offered == 0 && self->n_swapped > 0)
    return sut_fail (error, SUT_ERROR_NOT_FOUND,
                     _ ("“%s” has the two sides the other way round. The model’s keys go first, or under the "
                        "heading “from”, and the template’s under “to”."),
                     self->path);
  if (self->n_offered == 0)
    return sut_fail (error, SUT_ERROR_NOT_FOUND,
                     _ ("No row of “%s” has a key of the model and then one of the template. Not found: %s."),
                     self->path, list);
  if (self->absent->len > 0)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   ngettext ("%u name in the file is not a key of its side: %s.",
                             "%u names in the file are not keys of their side: %s.", self->absent->len),
                   self->absent->len, list);
  if (self->n_by_order > 0)
    sut_notes_add (
        notes, SUT_NOTE_INFO,
        ngettext ("%u key is joined or stacked in the order of its rows, which have no position.",
                  "%u keys are joined or stacked in the order of their rows, which have no position.",
                  self->n_by_order),
        self->n_by_order);
  return TRUE;
}

gboolean
sut_mapping_import (const char *path, SutLinker *linker, SutNotes *notes, GError **error)
{
  g_autoptr (GPtrArray) rows = sut_map_file_load (path, sut_linker_get_links (linker), notes, error);
  g_autoptr (GPtrArray) groups = rows ? group_rows (rows) : NULL;
  g_autoptr (GPtrArray) absent = g_ptr_array_new_with_free_func (g_free);
  Import self = { path, linker, absent };

  if (!rows)
    return FALSE;
  for (guint i = 0; i < groups->len; i++)
    {
      GPtrArray *group = groups->pdata[i];

      if (!sort_group (&self, group, error))
        return FALSE;
      if (!offer_group (&self, group, error))
        return sut_map_file_blame (path, ((SutMapRow *) group->pdata[0])->line, error);
    }
  return report (&self, notes, error);
}
