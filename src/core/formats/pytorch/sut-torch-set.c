#include "core/formats/pytorch/sut-torch-set.h"
#include "core/formats/pytorch/sut-torch-place.h"

/* Before protocol 4, a set is a call with a list. */
static const SutNodeList *
find_members (const SutNode *node)
{
  if (sut_node_is (node, SUT_NODE_SET) || sut_node_is (node, SUT_NODE_FROZENSET))
    return &node->items;
  if ((sut_node_calls (node, "__builtin__", "set") || sut_node_calls (node, "builtins", "set"))
      && sut_node_has_items (node->args) && node->args->items.length == 1
      && sut_node_has_items (node->args->items.nodes[0]))
    return &node->args->items.nodes[0]->items;
  return NULL;
}

GArray *
sut_torch_set_list_integers (const SutEntry *entry)
{
  gboolean is_pickled = sut_torch_archive_from_structure (entry->structure) != NULL;
  const SutNodeList *members =
      is_pickled && entry->slot != NULL ? find_members (((SutPlace *) entry->slot)->node) : NULL;
  g_autoptr (GArray) integers = members != NULL ? g_array_new (FALSE, FALSE, sizeof (gint64)) : NULL;

  for (guint i = 0; members != NULL && i < members->length; i++)
    {
      gint64 integer;

      if (!sut_node_get_int (members->nodes[i], &integer))
        return NULL;
      g_array_append_val (integers, integer);
    }
  return g_steal_pointer (&integers);
}
