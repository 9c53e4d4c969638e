#include "config.h"

#include "core/steps/sut-account.h"

#include "core/steps/sut-mapping-account.h"

#include <glib/gi18n-lib.h>

static void
section_free (gpointer data)
{
  SutAccountSection *section = data;

  g_free (section->title);
  g_ptr_array_unref (section->notes);
  g_free (section);
}

/* Takes over @title. Returns: (transfer none): the section's notes, still empty. */
static SutNotes *
add_section (GPtrArray *sections, char *title)
{
  SutAccountSection *section = g_new (SutAccountSection, 1);

  *section = (SutAccountSection){ title, sut_notes_new () };
  g_ptr_array_add (sections, section);
  return section->notes;
}

static void
describe_files (SutSavePlan *plan, SutFileAction action, const char *heading, SutNotes *notes)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_autofree char *list = NULL;

  for (guint i = 0; i < plan->files->len; i++)
    if (g_array_index (plan->files, SutPlannedFile, i).action == action)
      g_ptr_array_add (names, g_array_index (plan->files, SutPlannedFile, i).name);
  if (names->len == 0)
    return;
  list = sut_notes_list_names (names);
  sut_notes_add (notes, SUT_NOTE_INFO, "%s %s", heading, list);
}

static void
describe_output (SutSavePlan *plan, SutNotes *notes)
{
  g_autofree char *size = g_format_size ((guint64) plan->size);

  /* Translators: a path, a format, a count and a size. */
  sut_notes_add (notes, SUT_NOTE_INFO,
                 ngettext ("%s: %s, %lld tensor, about %s.", "%s: %s, %lld tensors, about %s.",
                           (gulong) plan->totals.tensors),
                 plan->path, plan->format->title, (long long) plan->totals.tensors, size);
  if (plan->replaces && !plan->joins)
    sut_notes_add (notes, SUT_NOTE_WARNING, _ ("This replaces the model that is there now."));
  if (plan->is_folder)
    {
      describe_files (plan, SUT_FILE_WRITTEN, _ ("Written anew:"), notes);
      describe_files (plan, SUT_FILE_COPIED, _ ("Copied unchanged:"), notes);
    }
  describe_files (plan, SUT_FILE_REMOVED, _ ("Not in the result:"), notes);
  if (plan->verifies)
    sut_notes_add (notes, SUT_NOTE_INFO,
                   _ ("The result is read back and verified before it takes its place."));
  sut_notes_extend (notes, plan->notes);
}

GPtrArray *
sut_account_list_sections (SutHistory *history, SutSavePlan *plan)
{
  GPtrArray *sections = g_ptr_array_new_with_free_func (section_free);

  for (guint i = 0; i < sut_history_get_cursor (history); i++)
    {
      SutNotes *notes = add_section (sections, sut_step_to_text (sut_history_get_step (history, i), NULL));
      const GError *error = sut_history_get_error (history, i);

      if (error)
        sut_notes_add (notes, SUT_NOTE_WARNING, "%s", error->message);
      sut_notes_extend (notes, sut_history_get_state (history, i + 1)->notes);
    }
  if (plan)
    describe_output (plan, add_section (sections, g_strdup (_ ("Output"))));
  return sections;
}

static void
write_notes (const SutNotes *notes, SutJsonWriter *writer)
{
  sut_json_write_array (writer, "notes");
  for (guint i = 0; i < notes->len; i++)
    {
      const SutNote *note = g_ptr_array_index (notes, i);

      sut_json_write_object (writer, NULL);
      sut_json_write_string (writer, "level", note->level == SUT_NOTE_WARNING ? "warning" : "info");
      sut_json_write_string (writer, "text", note->text);
      sut_json_write_end (writer);
    }
  sut_json_write_end (writer);
}

static void
write_steps (SutHistory *history, SutJsonWriter *writer)
{
  sut_json_write_array (writer, "steps");
  for (guint i = 0; i < sut_history_get_cursor (history); i++)
    {
      g_autofree char *text = sut_step_to_text (sut_history_get_step (history, i), NULL);
      const GError *error = sut_history_get_error (history, i);

      sut_json_write_object (writer, NULL);
      sut_json_write_string (writer, "step", text);
      if (error)
        sut_json_write_string (writer, "error", error->message);
      write_notes (sut_history_get_state (history, i + 1)->notes, writer);
      sut_json_write_end (writer);
    }
  sut_json_write_end (writer);
}

static void
write_output (SutSavePlan *plan, SutJsonWriter *writer)
{
  static const char *const actions[] = {
    [SUT_FILE_WRITTEN] = "written",
    [SUT_FILE_COPIED] = "copied",
    [SUT_FILE_REMOVED] = "removed",
  };

  sut_json_write_object (writer, "output");
  sut_json_write_string (writer, "path", plan->path);
  sut_json_write_string (writer, "format", plan->format->id);
  sut_json_write_bool (writer, "is_folder", plan->is_folder);
  sut_json_write_bool (writer, "replaces", plan->replaces);
  sut_json_write_bool (writer, "verifies", plan->verifies);
  sut_json_write_int (writer, "tensors", plan->totals.tensors);
  sut_json_write_int (writer, "parameters", plan->totals.parameters);
  sut_json_write_int (writer, "size", plan->size);
  sut_json_write_array (writer, "files");
  for (guint i = 0; i < plan->files->len; i++)
    {
      const SutPlannedFile *file = &g_array_index (plan->files, SutPlannedFile, i);

      sut_json_write_object (writer, NULL);
      sut_json_write_string (writer, "name", file->name);
      sut_json_write_string (writer, "action", actions[file->action]);
      sut_json_write_int (writer, "size", file->size);
      sut_json_write_end (writer);
    }
  sut_json_write_end (writer);
  write_notes (plan->notes, writer);
  sut_json_write_end (writer);
}

void
sut_account_write_json (SutHistory *history, SutSavePlan *plan, SutJsonWriter *writer)
{
  SutMapping *mapping = sut_history_get_current (history)->mapping;

  write_steps (history, writer);
  if (mapping)
    sut_mapping_write_json (mapping, writer);
  if (plan)
    write_output (plan, writer);
}

gboolean
sut_history_check_finished (SutHistory *history, GError **error)
{
  for (guint i = 0; i < sut_history_get_cursor (history); i++)
    if (sut_history_get_error (history, i))
      {
        g_autofree char *text = sut_step_to_text (sut_history_get_step (history, i), NULL);

        return sut_fail (error, SUT_ERROR_MISMATCH,
                         _ ("The step “%s” no longer applies; change or remove it. %s"), text,
                         sut_history_get_error (history, i)->message);
      }
  if (sut_history_get_current (history)->links)
    return sut_fail (
        error, SUT_ERROR_USAGE,
        _ ("The keys are still being mapped onto a template. Add the step “conform” to finish."));
  return TRUE;
}
