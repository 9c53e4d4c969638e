#include "config.h"

#include "core/steps/sut-mapping-export.h"

#include "core/io/sut-csv.h"
#include "core/steps/sut-mapping-account.h"
#include "core/steps/sut-mapping-python.h"

#include <glib/gi18n-lib.h>

static const char *
get_source_key (SutMapping *mapping, guint position)
{
  return sut_checkpoint_get (sut_links_get_source (mapping->links), position)->path->key;
}

static char *
write_json (SutMapping *mapping, SutCheckpoint *table)
{
  g_autoptr (SutJsonWriter) writer = sut_json_writer_new (2);

  sut_json_write_object (writer, NULL);
  sut_json_write_array (writer, "links");
  for (guint i = 0; i < table->entries->len; i++)
    if (mapping->targets[i].status == SUT_KEY_LINKED)
      {
        const SutLink *link = sut_links_get (mapping->links, i);
        g_autofree char *route = sut_route_to_text (&link->route);

        sut_json_write_object (writer, NULL);
        sut_json_write_array (writer, "from");
        for (guint j = 0; j < link->n_sources; j++)
          sut_json_write_string (writer, NULL, get_source_key (mapping, link->sources[j]));
        sut_json_write_end (writer);
        sut_json_write_string (writer, "to", sut_checkpoint_get (table, i)->path->key);
        sut_json_write_string (writer, "operations", route);
        sut_json_write_end (writer);
      }
  sut_json_write_end (writer);
  sut_mapping_write_json (mapping, writer);
  sut_json_write_end (writer);
  return g_strconcat (sut_json_writer_get_text (writer)->str, "\n", NULL);
}

static gboolean
has_joins (SutMapping *mapping, SutCheckpoint *table)
{
  for (guint i = 0; i < table->entries->len; i++)
    if (mapping->targets[i].status == SUT_KEY_LINKED && sut_links_get (mapping->links, i)->n_sources > 1)
      return TRUE;
  return FALSE;
}

/* A key without a partner has a row too, to be filled in by hand. The parts of a join or a stack are
 * numbered, so that the rows may be sorted. */
static char *
write_csv (SutMapping *mapping, SutCheckpoint *table)
{
  /* Without joins it is NULL, and so ends each row after three cells. */
  const char *no_position = has_joins (mapping, table) ? "" : NULL;
  GString *text = g_string_new (no_position ? "from,to,operations,position\n" : "from,to,operations\n");

  for (guint i = 0; i < table->entries->len; i++)
    {
      const char *key = sut_checkpoint_get (table, i)->path->key;
      const SutLink *link = sut_links_get (mapping->links, i);
      SutKeyStatus status = mapping->targets[i].status;
      g_autofree char *route = link ? sut_route_to_text (&link->route) : NULL;

      if (status == SUT_KEY_FREE || status == SUT_KEY_MISMATCHED)
        sut_csv_append_row (text, (const char *[]){ "", key, "", no_position, NULL });
      for (guint j = 0; link && status == SUT_KEY_LINKED && j < link->n_sources; j++)
        {
          g_autofree char *position =
              link->n_sources > 1 ? g_strdup_printf ("%u", j + 1) : g_strdup (no_position);

          sut_csv_append_row (text, (const char *[]){ get_source_key (mapping, link->sources[j]), key, route,
                                                      position, NULL });
        }
    }
  for (guint i = 0; i < sut_links_get_source (mapping->links)->entries->len; i++)
    if (mapping->sources[i].status == SUT_KEY_FREE || mapping->sources[i].status == SUT_KEY_MISMATCHED)
      sut_csv_append_row (text, (const char *[]){ get_source_key (mapping, i), "", "", no_position, NULL });
  return g_string_free (text, FALSE);
}

static void
note_other_steps (SutHistory *history, SutNotes *notes)
{
  g_autoptr (GPtrArray) others = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *list = NULL;

  for (guint i = 0; i < sut_history_get_cursor (history); i++)
    if (!sut_history_get_state (history, i)->links && !sut_history_get_state (history, i + 1)->links)
      g_ptr_array_add (others, sut_step_to_text (sut_history_get_step (history, i), NULL));
  list = sut_notes_list_names (others);
  if (others->len > 0)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   ngettext ("The file holds the links alone, without %u other step: %s.",
                             "The file holds the links alone, without %u other steps: %s.", others->len),
                   others->len, list);
}

static void
note_stray_bytes (SutCheckpoint *checkpoint, SutNotes *notes)
{
  for (guint i = 0; i < checkpoint->entries->len; i++)
    if (!g_utf8_validate (sut_checkpoint_get (checkpoint, i)->path->key, -1, NULL))
      {
        sut_notes_add (notes, SUT_NOTE_WARNING,
                       _ ("Keys such as “%s” are not valid UTF-8, and cannot be read back from a table. A "
                          "recipe or Python keeps them."),
                       sut_checkpoint_get (checkpoint, i)->path->key);
        return;
      }
}

gboolean
sut_mapping_export_check (SutHistory *history, GError **error)
{
  SutState *state = sut_history_get_current (history);

  return state->links || state->mapping
         || sut_fail (error, SUT_ERROR_USAGE,
                      _ ("There is no mapping to export. It begins with a “template” step."));
}

char *
sut_mapping_export (SutHistory *history, SutExportKind kind, SutNotes *notes, GError **error)
{
  SutState *state = sut_history_get_current (history);
  g_autoptr (SutMapping) mapping = NULL;
  SutCheckpoint *table;

  if (!sut_mapping_export_check (history, error))
    return NULL;
  mapping = state->links ? sut_mapping_new_settled (state->links) : sut_mapping_ref (state->mapping);
  table = sut_links_get_template (mapping->links)->checkpoint;
  note_other_steps (history, notes);
  if (kind == SUT_EXPORT_PYTHON)
    return sut_mapping_to_python (mapping);
  note_stray_bytes (sut_links_get_source (mapping->links), notes);
  note_stray_bytes (table, notes);
  return kind == SUT_EXPORT_JSON ? write_json (mapping, table) : write_csv (mapping, table);
}
