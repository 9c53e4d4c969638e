/* `keep` and `drop`, each the other's complement. */
#include "config.h"

#include "core/model/sut-keys.h"
#include "core/steps/sut-step.h"

#include <glib/gi18n-lib.h>

/* A tied tensor outlives the keys that are dropped, which surprises whoever drops one to save space. */
static void
note_surviving_ties (SutCheckpoint *before, SutCheckpoint *after, SutNotes *notes)
{
  const GPtrArray *ties = sut_checkpoint_get_ties (before);
  g_autoptr (GPtrArray) survivors = g_ptr_array_new ();
  g_autofree char *list = NULL;

  for (guint i = 0; i < ties->len; i++)
    {
      const GPtrArray *tie = g_ptr_array_index (ties, i);
      const SutEntry *survivor = NULL;
      gboolean any_dropped = FALSE;

      for (guint j = tie->len; j-- > 0;)
        {
          const SutEntry *entry = g_ptr_array_index (tie, j);

          if (sut_checkpoint_lookup (after, entry->path->key))
            survivor = entry;
          else
            any_dropped = TRUE;
        }
      if (survivor && any_dropped)
        g_ptr_array_add (survivors, (gpointer) survivor->path->key);
    }
  if (survivors->len == 0)
    return;
  list = sut_notes_list_names (survivors);
  sut_notes_add (notes, SUT_NOTE_INFO, _ ("Dropped keys were tied to others, which keep their values: %s."),
                 list);
}

static SutState *
filter (SutStep *step, SutState *state, gboolean keep_matches, GError **error)
{
  SutCheckpoint *before = state->model->checkpoint;
  g_autoptr (GPtrArray) matches = sut_keys_match (before, sut_step_get_all (step, "pattern"), error);
  g_autoptr (SutCheckpoint) after = sut_checkpoint_derive (before);
  g_autoptr (GPtrArray) dropped = g_ptr_array_new ();
  g_autofree char *list = NULL;
  SutState *result;

  if (!matches)
    return NULL;
  for (guint i = 0, next = 0; i < before->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (before, i);
      gboolean matched = next < matches->len && matches->pdata[next] == entry;

      next += matched;
      if (matched == keep_matches)
        sut_checkpoint_add (after, entry);
      else
        g_ptr_array_add (dropped, (gpointer) entry->path->key);
    }
  if (after->entries->len == 0)
    return sut_fail_null (error, SUT_ERROR_MISMATCH, _ ("That would drop every key of the model."));

  result = sut_state_derive_checkpoint (state, after);
  list = sut_notes_list_names (dropped);
  if (dropped->len == 0)
    sut_notes_add (result->notes, SUT_NOTE_INFO, _ ("Every key matches, so none is dropped."));
  else
    sut_notes_add (result->notes, SUT_NOTE_INFO,
                   ngettext ("Dropped %u key: %s.", "Dropped %u keys: %s.", dropped->len), dropped->len,
                   list);
  note_surviving_ties (before, after, result->notes);
  return result;
}

static SutState *
keep_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  return filter (step, state, TRUE, error);
}

static SutState *
drop_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  return filter (step, state, FALSE, error);
}

#define PATTERNS (SUT_OPTION_OPERAND | SUT_OPTION_REPEATED)

static const SutOption keep_options[] = {
  { "pattern", SUT_OPTION_PATTERN, PATTERNS, "PATTERN", N_ ("The keys or sub-trees to keep.") },
  { NULL },
};

const SutStepType sut_step_keep = {
  .name = "keep",
  .summary = N_ ("Keeps the keys that match, and drops all others."),
  .example = "keep encoder shared",
  .options = keep_options,
  .apply = keep_apply,
};

static const SutOption drop_options[] = {
  { "pattern", SUT_OPTION_PATTERN, PATTERNS, "PATTERN", N_ ("The keys or sub-trees to drop.") },
  { NULL },
};

const SutStepType sut_step_drop = {
  .name = "drop",
  .summary = N_ ("Drops the keys that match."),
  .example = "drop optimizer '*.num_batches_tracked'",
  .options = drop_options,
  .apply = drop_apply,
};
