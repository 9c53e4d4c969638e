#include "config.h"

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
