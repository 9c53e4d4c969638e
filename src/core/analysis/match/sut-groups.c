#include "core/analysis/match/sut-groups.h"

static void
group_free (gpointer data)
{
  SutGroup *group = data;

  g_free (group->name);
  g_ptr_array_unref (group->items);
  g_free (group);
}

SutGroups *
sut_groups_new (void)
{
  SutGroups *self = g_new (SutGroups, 1);

  *self =
      (SutGroups){ g_ptr_array_new_with_free_func (group_free), g_hash_table_new (g_str_hash, g_str_equal) };
  return self;
}

void
sut_groups_free (SutGroups *self)
{
  g_hash_table_unref (self->by_name);
  g_ptr_array_unref (self->list);
  g_free (self);
}

void
sut_groups_add (SutGroups *self, char *name, gpointer item)
{
  GPtrArray *items = sut_groups_find (self, name);

  if (items)
    g_free (name);
  else
    {
      SutGroup *group = g_new (SutGroup, 1);

      items = g_ptr_array_new ();
      *group = (SutGroup){ name, items };
      g_ptr_array_add (self->list, group);
      g_hash_table_insert (self->by_name, name, items);
    }
  g_ptr_array_add (items, item);
}

GPtrArray *
sut_groups_find (const SutGroups *self, const char *name)
{
  return g_hash_table_lookup (self->by_name, name);
}
