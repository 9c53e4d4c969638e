#include "config.h"

#include "core/steps/sut-mover.h"
#include "core/steps/sut-rewrite.h"
#include "core/steps/sut-step.h"

#include <glib/gi18n-lib.h>

static SutRewrite *
make_rewrite (SutStep *step, GError **error)
{
  g_autoptr (SutRewrite) rewrite =
      sut_rewrite_new (sut_step_get (step, "from"), sut_step_has (step, "regex"), error);

  return rewrite && sut_rewrite_add (rewrite, sut_step_get (step, "to"), error) ? g_steal_pointer (&rewrite)
                                                                                : NULL;
}

static gboolean
rename_check (SutStep *step, GError **error)
{
  g_autoptr (SutRewrite) rewrite = make_rewrite (step, error);

  return rewrite != NULL;
}

/* Returns: (transfer full): the new table. @matched: (out). @changes gets "OLD → NEW" for each. */
static SutCheckpoint *
rename_entries (SutCheckpoint *before, SutRewrite *rewrite, gboolean *matched, GPtrArray *changes,
                GError **error)
{
  g_autoptr (SutMover) mover = sut_mover_new (before);

  for (guint i = 0; i < before->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (before, i);
      const char *key = entry->path->key;
      g_auto (GStrv) keys = NULL;
      const char *renamed;

      if (!sut_rewrite_apply (rewrite, key, &keys, error))
        return NULL;
      renamed = keys ? keys[0] : NULL;
      if (renamed && !*renamed && *key)
        return sut_fail_null (error, SUT_ERROR_MISMATCH, _ ("“%s” would be left without a name."), key);
      if (!sut_mover_add (mover, entry, renamed ? renamed : key, error))
        return NULL;
      *matched |= renamed != NULL;
      if (renamed && !g_str_equal (renamed, key))
        g_ptr_array_add (changes, g_strconcat (key, " → ", renamed, NULL));
    }
  return sut_mover_finish (mover, error);
}

static SutState *
rename_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  g_autoptr (GPtrArray) changes = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (SutCheckpoint) after = NULL;
  g_autofree char *list = NULL;
  g_autoptr (SutRewrite) rewrite = make_rewrite (step, error);
  gboolean matched = FALSE;
  SutState *result;

  if (!rewrite)
    return NULL;
  after = rename_entries (state->model->checkpoint, rewrite, &matched, changes, error);
  if (after && !matched)
    sut_rewrite_fail_unmatched (rewrite, state->model->checkpoint, error);
  if (!after || !matched)
    return NULL;

  result = sut_state_derive_checkpoint (state, after);
  list = sut_notes_list_names (changes);
  if (changes->len == 0)
    sut_notes_add (result->notes, SUT_NOTE_WARNING, _ ("The keys that match have that name already."));
  else
    sut_notes_add (result->notes, SUT_NOTE_INFO,
                   ngettext ("Renamed %u key: %s.", "Renamed %u keys: %s.", changes->len), changes->len,
                   list);
  return result;
}

static const SutOption options[] = {
  { "from", SUT_OPTION_TEXT, SUT_OPTION_OPERAND, "FROM",
    N_ ("A pattern. Where it matches an inner node, the rest of each key is kept.") },
  { "to", SUT_OPTION_TEXT, SUT_OPTION_OPERAND, "TO", N_ ("The new name, which may use what FROM captures.") },
  { "regex", SUT_OPTION_SWITCH, 0, NULL,
    N_ ("FROM is a regular expression, replaced wherever it occurs in a key. TO may use \\1 and "
        "\\g<name>.") },
  { NULL },
};

const SutStepType sut_step_rename = {
  .name = "rename",
  .summary = N_ ("Gives keys new names. Two keys never get the same one."),
  .example = "rename 'module.{k*}' '{k}'",
  .options = options,
  .check = rename_check,
  .apply = rename_apply,
};
