/* Comparing through links; declared in sut-diff.h. */
#include "config.h"

#include "core/analysis/sut-diff.h"

SutCheckpoint *
sut_diff_follow_links (SutLinks *links)
{
  g_autoptr (SutMapping) mapping = sut_mapping_new (links);
  g_autoptr (GHashTable) taken = g_hash_table_new (g_str_hash, g_str_equal);
  SutCheckpoint *source = sut_links_get_source (links), *table = sut_links_get_template (links)->checkpoint;
  SutCheckpoint *result = sut_checkpoint_derive (source);

  for (guint i = 0; i < table->entries->len; i++)
    {
      const SutLink *link = sut_links_get (links, mapping->targets[i].leader);
      SutPath *path = sut_checkpoint_get (table, i)->path;
      g_autoptr (SutEntry) entry = NULL;

      if (link == NULL)
        continue;
      entry = sut_entry_derive (sut_checkpoint_get (source, link->sources[0]), path, link->tensor);
      sut_checkpoint_add (result, entry);
      g_hash_table_add (taken, (gpointer) path->key);
    }

  for (guint i = 0; i < source->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (source, i);
      g_autofree char *name = NULL;
      g_autoptr (SutPath) path = NULL;
      g_autoptr (SutEntry) moved = NULL;

      if (mapping->sources[i].status > SUT_KEY_FREE)
        continue;
      /* Where a link has taken its name, it must still show as left over. */
      name = g_strconcat (entry->path->key, "′", NULL);
      path = sut_path_new_flat (name);
      moved = g_hash_table_contains (taken, entry->path->key) ? sut_entry_derive (entry, path, NULL) : NULL;
      sut_checkpoint_add (result, moved != NULL ? moved : entry);
    }
  return result;
}
