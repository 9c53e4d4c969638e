#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/formats/sut-tree.h"

static guint
level_hash (gconstpointer level)
{
  return g_str_hash (((const SutLevel *) level)->name);
}

static gboolean
level_equal (gconstpointer a, gconstpointer b)
{
  return sut_level_equal (a, b);
}

GHashTable *
sut_level_table_new (void)
{
  return g_hash_table_new (level_hash, level_equal);
}

static gboolean
is_empty_container (const SutEntry *entry)
{
  return entry->value
         && (entry->value->kind == SUT_VALUE_EMPTY_MAP || entry->value->kind == SUT_VALUE_EMPTY_LIST);
}

static void
make_container (SutTree *self)
{
  if (self->children)
    return;
  self->entry = NULL;
  self->children = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_tree_free);
  self->by_level = sut_level_table_new ();
}

static gboolean
fail_clash (const SutEntry *leaf, GError **error)
{
  return sut_fail (
      error, SUT_ERROR_MISMATCH,
      _ ("“%s” would be both a value and the parent of other keys, which a nested format cannot hold. "
         "Rename or drop one of them."),
      leaf->path->key);
}

static gboolean
insert (SutTree *node, SutEntry *entry, GError **error)
{
  if (entry->path->depth > SUT_MAX_NESTING)
    return sut_fail (error, SUT_ERROR_LIMIT, _ ("“%s” nests deeper than %d levels. Rename it."),
                     entry->path->key, SUT_MAX_NESTING);
  for (guint depth = 0; depth < entry->path->depth; depth++)
    {
      SutTree *child;

      if (node->entry && !is_empty_container (node->entry))
        return fail_clash (node->entry, error);
      make_container (node);
      child = sut_tree_find (node, &entry->path->levels[depth]);
      if (!child)
        {
          child = g_new0 (SutTree, 1);
          child->level = entry->path->levels[depth];
          child->depth = depth + 1;
          g_ptr_array_add (node->children, child);
          g_hash_table_insert (node->by_level, &child->level, child);
        }
      node = child;
    }
  if (node->children || node->entry)
    return (node->children && is_empty_container (entry)) || fail_clash (entry, error);
  node->entry = entry;
  return TRUE;
}

SutTree *
sut_tree_new (SutCheckpoint *checkpoint, GError **error)
{
  g_autoptr (SutTree) root = g_new0 (SutTree, 1);

  for (guint i = 0; i < checkpoint->entries->len; i++)
    if (!insert (root, sut_checkpoint_get (checkpoint, i), error))
      return NULL;
  if (!root->entry)
    make_container (root);
  return g_steal_pointer (&root);
}

void
sut_tree_free (SutTree *self)
{
  g_clear_pointer (&self->by_level, g_hash_table_unref);
  g_clear_pointer (&self->children, g_ptr_array_unref);
  g_free (self);
}

SutTree *
sut_tree_find (const SutTree *self, const SutLevel *level)
{
  return self && self->by_level ? g_hash_table_lookup (self->by_level, level) : NULL;
}

gboolean
sut_tree_is_list (const SutTree *self)
{
  if (!self->children || self->children->len == 0)
    return FALSE;
  for (guint i = 0; i < self->children->len; i++)
    {
      const SutTree *child = g_ptr_array_index (self->children, i);

      if (child->level.kind != SUT_LEVEL_INDEX || g_ascii_strtoull (child->level.name, NULL, 10) != i)
        return FALSE;
    }
  return TRUE;
}
