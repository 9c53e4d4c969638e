#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/model/sut-keys.h"
#include "core/steps/sut-changes.h"
#include "core/steps/sut-mover.h"
#include "core/steps/sut-step.h"

typedef struct
{
  SutModel *source;
  GPtrArray *entries; /* of the source's SutEntry */
} Taking;

static void
taking_free (Taking *taking)
{
  g_clear_pointer (&taking->entries, g_ptr_array_unref);
  g_clear_pointer (&taking->source, sut_model_unref);
  g_free (taking);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Taking, taking_free)

static gpointer
take_prepare (SutStep *step, SutState *state, SutJob *job, GError **error)
{
  g_autoptr (Taking) taking = g_new0 (Taking, 1);

  taking->source = sut_model_open (sut_step_get (step, "from"), NULL, job, error);
  if (!taking->source)
    return NULL;
  taking->entries = sut_keys_match (taking->source->checkpoint, sut_step_get_all (step, "pattern"), error);
  if (!taking->entries)
    g_prefix_error (error, "%s: ", taking->source->location->path);
  return taking->entries ? g_steal_pointer (&taking) : NULL;
}

/* Returns: the set of the entries in the sub-trees that are named outright, and so replaced whole. A wildcard
 * says nothing about the keys that the source lacks. */
static GHashTable *
find_displaced (SutStep *step, SutCheckpoint *checkpoint)
{
  GHashTable *displaced = g_hash_table_new (NULL, NULL);

  for (const char *const *pattern = sut_step_get_all (step, "pattern"); *pattern; pattern++)
    {
      g_autoptr (GPtrArray) entries =
          strpbrk (*pattern, "*{") ? NULL
                                   : sut_keys_match (checkpoint, (const char *[]){ *pattern, NULL }, NULL);

      for (guint i = 0; entries && i < entries->len; i++)
        g_hash_table_add (displaced, entries->pdata[i]);
    }
  return displaced;
}

/* @newcomers: the taken entries by key. Each is removed once it has its place. */
static gboolean
replace_entries (SutMover *mover, SutCheckpoint *before, GHashTable *newcomers, GHashTable *displaced,
                 SutNotes *notes, GError **error)
{
  g_autoptr (GHashTable) successors = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) dropped = g_ptr_array_new ();
  g_autoptr (GPtrArray) followers = g_ptr_array_new ();
  g_autofree char *dropped_names = NULL;
  g_autofree char *follower_names = NULL;

  for (guint i = before->entries->len; i-- > 0;)
    {
      const SutEntry *entry = sut_checkpoint_get (before, i);
      const SutEntry *newcomer = g_hash_table_lookup (newcomers, entry->path->key);

      if (newcomer && entry->tensor)
        g_hash_table_insert (successors, entry->tensor, newcomer->tensor);
    }
  for (guint i = 0; i < before->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (before, i);
      SutEntry *newcomer = g_hash_table_lookup (newcomers, entry->path->key);
      SutTensor *successor = newcomer ? newcomer->tensor : g_hash_table_lookup (successors, entry->tensor);
      g_autoptr (SutEntry) next =
          successor ? sut_entry_derive (entry, NULL, successor) : sut_entry_ref (newcomer ? newcomer : entry);

      if (!newcomer && g_hash_table_contains (displaced, entry))
        {
          g_ptr_array_add (dropped, entry);
          continue;
        }
      if (!newcomer && successor)
        g_ptr_array_add (followers, entry);
      g_hash_table_remove (newcomers, entry->path->key);
      if (!sut_mover_add (mover, next, entry->path->key, error))
        return FALSE;
    }
  dropped_names = sut_keys_list_names (dropped);
  follower_names = sut_keys_list_names (followers);
  if (dropped->len > 0)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("Dropped, since the sub-tree that replaces them lacks them: %s."), dropped_names);
  if (followers->len > 0)
    sut_notes_add (notes, SUT_NOTE_INFO,
                   ngettext ("%u tied key changed too: %s.", "%u tied keys changed too: %s.", followers->len),
                   followers->len, follower_names);
  return TRUE;
}

static SutState *
take_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  const Taking *taking = prepared;
  SutCheckpoint *before = state->model->checkpoint;
  g_autoptr (SutMover) mover = sut_mover_new (before);
  g_autoptr (GHashTable) newcomers = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) displaced = find_displaced (step, before);
  g_autoptr (SutNotes) notes = sut_notes_new ();
  g_autoptr (SutCheckpoint) after = NULL;
  g_autofree char *list = sut_keys_list_names (taking->entries);
  SutState *result;

  for (guint i = 0; i < taking->entries->len; i++)
    g_hash_table_insert (newcomers, (gpointer) ((SutEntry *) taking->entries->pdata[i])->path->key,
                         taking->entries->pdata[i]);
  sut_notes_add (notes, SUT_NOTE_INFO,
                 ngettext ("Took %u key from %s: %s.", "Took %u keys from %s: %s.", taking->entries->len),
                 taking->entries->len, taking->source->location->name, list);
  if (!replace_entries (mover, before, newcomers, displaced, notes, error))
    return NULL;
  for (guint i = 0; i < taking->entries->len; i++)
    {
      SutEntry *entry = taking->entries->pdata[i];

      if (g_hash_table_remove (newcomers, entry->path->key)
          && !sut_mover_add (mover, entry, entry->path->key, error))
        return NULL;
    }
  after = sut_mover_finish (mover, error);
  if (!after)
    return NULL;
  result = sut_state_derive_checkpoint (state, after);
  sut_notes_extend (result->notes, notes);
  sut_changes_warn_of_shapes (state, result);
  return result;
}

static const SutOption options[] = {
  { "pattern", SUT_OPTION_PATTERN, SUT_OPTION_OPERAND | SUT_OPTION_REPEATED, "PATTERN",
    N_ ("The other model's keys or sub-trees.") },
  { "from", SUT_OPTION_PATH, SUT_OPTION_REQUIRED, "PATH", N_ ("The model to take them from.") },
  { NULL },
};

const SutStepType sut_step_take = {
  .name = "take",
  .summary = N_ ("Copies tensors, sub-trees and empty maps in from another model, replacing what is there."),
  .example = "take head prompt_pool --from init.msgpack",
  .options = options,
  .prepare = take_prepare,
  .free_prepared = (GDestroyNotify) taking_free,
  .apply = take_apply,
};
