#include "config.h"

#include "core/model/sut-keys.h"
#include "core/steps/sut-mover.h"
#include "core/steps/sut-step.h"

#include <glib/gi18n-lib.h>

/* Fails if @entries lie under several nodes that @pattern matches, or are a leaf and what lies below it. */
static gboolean
move_to_root (SutMover *mover, const GPtrArray *entries, const SutPattern *pattern, GError **error)
{
  g_autofree char *first_node = NULL;

  for (guint i = 0; i < entries->len; i++)
    {
      SutEntry *entry = g_ptr_array_index (entries, i);
      g_autofree char *node = NULL;
      SutMatch match;

      sut_pattern_match (pattern, entry->path->key, &match);
      node = g_strndup (entry->path->key, (gsize) (match.rest - entry->path->key));
      if (first_node && !g_str_equal (node, first_node))
        return sut_fail (error, SUT_ERROR_MISMATCH,
                         _ ("Both “%s” and “%s” match, but only one sub-tree can be selected. “keep” takes "
                            "several."),
                         first_node, node);
      if (!*match.rest && entries->len > 1)
        return sut_fail (error, SUT_ERROR_MISMATCH,
                         _ ("“%s” is a key and has keys below it too. “keep” takes them all."), node);
      if (!sut_mover_add (mover, entry, match.rest + sut_is_separator (*match.rest), error))
        return FALSE;
      if (!first_node)
        first_node = g_steal_pointer (&node);
    }
  return TRUE;
}

static SutState *
select_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  SutCheckpoint *before = state->model->checkpoint;
  g_autoptr (GPtrArray) entries = sut_keys_match (before, sut_step_get_all (step, "key"), error);
  g_autoptr (SutPattern) pattern = sut_pattern_new (sut_step_get (step, "key"), NULL);
  g_autoptr (SutMover) mover = sut_mover_new (before);
  g_autoptr (SutCheckpoint) after = NULL;
  SutState *result;

  if (!entries || !move_to_root (mover, entries, pattern, error))
    return NULL;
  after = sut_mover_finish (mover, error);
  if (!after)
    return NULL;
  after->plain = TRUE;

  result = sut_state_derive_checkpoint (state, after);
  sut_notes_add (result->notes, SUT_NOTE_INFO,
                 ngettext ("Selected %u key of %u.", "Selected %u keys of %u.", entries->len), entries->len,
                 before->entries->len);
  return result;
}

static const SutOption options[] = {
  { "key", SUT_OPTION_PATTERN, SUT_OPTION_OPERAND, "KEY",
    N_ ("The sub-tree. An object becomes a plain map, and a single tensor a bare one.") },
  { NULL },
};

const SutStepType sut_step_select = {
  .name = "select",
  .summary = N_ ("Makes a sub-tree the whole checkpoint, without its prefix."),
  .example = "select model",
  .options = options,
  .apply = select_apply,
};
