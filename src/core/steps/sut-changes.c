#include "config.h"

#include "core/model/sut-keys.h"
#include "core/steps/sut-changes.h"

#include <glib/gi18n-lib.h>

SutChanges *
sut_changes_new (void)
{
  return g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) sut_tensor_unref);
}

SutCheckpoint *
sut_changes_apply (SutChanges *self, SutCheckpoint *base, const GPtrArray *named, SutNotes *notes)
{
  g_autoptr (GHashTable) named_set = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) followers = g_ptr_array_new ();

  for (guint i = 0; i < named->len; i++)
    g_hash_table_add (named_set, named->pdata[i]);
  for (guint i = 0; i < base->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (base, i);

      if (g_hash_table_contains (self, entry->tensor) && !g_hash_table_contains (named_set, entry))
        g_ptr_array_add (followers, (gpointer) entry->path->key);
    }
  if (followers->len > 0)
    {
      g_autofree char *list = sut_notes_list_names (followers);

      sut_notes_add (
          notes, SUT_NOTE_INFO,
          ngettext ("%u tied key changed too: %s.", "%u tied keys changed too: %s.", followers->len),
          followers->len, list);
    }
  return sut_checkpoint_replace_tensors (base, self);
}

static char *
describe_change (const SutEntry *entry, SutTensor *tensor)
{
  g_autofree char *before = sut_tensor_dup_shape_text (entry->tensor);
  g_autofree char *after = sut_tensor_dup_shape_text (tensor);

  return g_str_equal (before, after) ? g_strdup (entry->path->key)
                                     : g_strdup_printf ("%s %s → %s", entry->path->key, before, after);
}

SutState *
sut_changes_map (SutStep *step, SutState *state, const GPtrArray *entries, SutChangeFunc func, gpointer data,
                 GError **error)
{
  g_autoptr (SutChanges) changes = sut_changes_new ();
  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (SutNotes) notes = sut_notes_new ();
  g_autoptr (SutCheckpoint) after = NULL;
  g_autofree char *list = NULL;
  SutState *result;

  if (!sut_keys_check_readable (entries, error))
    return NULL;
  for (guint i = 0; i < entries->len; i++)
    {
      const SutEntry *entry = entries->pdata[i];
      SutTensor *tensor;

      if (g_hash_table_contains (changes, entry->tensor))
        continue;
      tensor = func (entry, step, data, error);
      if (!tensor)
        return NULL;
      g_hash_table_insert (changes, entry->tensor, tensor);
      g_ptr_array_add (lines, describe_change (entry, tensor));
    }
  list = sut_notes_list_names (lines);
  sut_notes_add (notes, SUT_NOTE_INFO,
                 ngettext ("Changed %u tensor: %s.", "Changed %u tensors: %s.", lines->len), lines->len,
                 list);
  after = sut_changes_apply (changes, state->model->checkpoint, entries, notes);
  result = sut_state_derive_checkpoint (state, after);
  sut_notes_extend (result->notes, notes);
  return result;
}

void
sut_changes_warn_of_shapes (SutState *before, SutState *after)
{
  SutCheckpoint *checkpoint = after->model->checkpoint;

  for (guint i = 0; sut_model_get_side_file (after->model, "config.json") && i < checkpoint->entries->len;
       i++)
    {
      const SutEntry *entry = sut_checkpoint_get (checkpoint, i);
      const SutEntry *old = sut_checkpoint_lookup (before->model->checkpoint, entry->path->key);

      if (old && old->tensor && entry->tensor && !sut_tensor_same_shape (old->tensor, entry->tensor))
        {
          sut_notes_add (
              after->notes, SUT_NOTE_WARNING,
              _ ("config.json is unchanged. If it states the shape of “%s”, correct it with “config”."),
              entry->path->key);
          return;
        }
    }
}

SutState *
sut_changes_map_pattern (SutStep *step, SutState *state, SutChangeFunc func, gpointer data, GError **error)
{
  g_autoptr (GPtrArray) entries =
      sut_keys_match_tensors (state->model->checkpoint, sut_step_get (step, "pattern"), error);
  SutState *result = entries ? sut_changes_map (step, state, entries, func, data, error) : NULL;

  if (result)
    sut_changes_warn_of_shapes (state, result);
  return result;
}
