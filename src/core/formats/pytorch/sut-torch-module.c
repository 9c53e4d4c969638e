/* Putting tensors back into a pickled nn.Module, most of which the table does not show. */
#include "core/formats/pytorch/sut-torch-build.h"

gboolean
sut_torch_module_fits (const SutDraft *draft)
{
  for (guint i = 0; i < draft->children->len; i++)
    if (sut_draft_get_child (draft, i)->entry == NULL
        && !sut_torch_module_fits (sut_draft_get_child (draft, i)))
      return FALSE;
  return draft->source != NULL;
}

static gboolean
is_module_tensor (const SutPlace *place)
{
  return place != NULL && sut_place_is (place->parent, SUT_CONTAINER_MODULE)
         && place->holder != SUT_HOLDER_MODULES;
}

int
sut_torch_module_choose_holder (const SutDraft *draft, const SutDraft *child)
{
  const SutHolder *buffers = &draft->source->container->holders[SUT_HOLDER_BUFFERS];

  if (child->entry == NULL)
    return SUT_HOLDER_MODULES;
  if (is_module_tensor (child->namesake))
    return child->namesake->holder;
  if (sut_node_lookup (buffers->route[buffers->route_length - 1], child->level.name) != NULL)
    return SUT_HOLDER_BUFFERS;
  return is_module_tensor (child->source) ? child->source->holder : SUT_HOLDER_PARAMETERS;
}

static void
add_pair (SutArena *arena, SutNodeList *pairs, SutNode *key, SutNode *value)
{
  sut_node_list_add (arena, pairs, key);
  sut_node_list_add (arena, pairs, value);
}

typedef struct
{
  GHashTable *listed;   /* the old names that the table had */
  GHashTable *by_name;  /* the children */
  GHashTable *renamed;  /* old names to those children of this holder that have a name of their own */
  GHashTable *unplaced; /* the children of this holder that are not in the pairs yet */
} Names;

static void
index_names (Names *names, const SutDraft *draft, int holder)
{
  for (const SutPlace *place = draft->source->first_child; place != NULL; place = place->next)
    if (place->holder == holder)
      g_hash_table_add (names->listed, (gpointer) place->level.name);

  for (guint i = 0; i < draft->children->len; i++)
    {
      SutDraft *child = sut_draft_get_child (draft, i);

      g_hash_table_insert (names->by_name, (gpointer) child->level.name, child);
      if (sut_torch_module_choose_holder (draft, child) != holder)
        continue;
      g_hash_table_add (names->unplaced, child);
      if (child->namesake == NULL && child->source != NULL && child->source->parent == draft->source)
        g_hash_table_insert (names->renamed, (gpointer) child->source->level.name, child);
    }
}

SutNodeList
sut_torch_module_merge (SutArena *arena, const SutDraft *draft, int holder)
{
  const SutNodeList *old = sut_holder_get_list (&draft->source->container->holders[holder]);
  g_autoptr (GHashTable) listed = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) by_name = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) renamed = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) unplaced = g_hash_table_new (NULL, NULL);
  Names names = { listed, by_name, renamed, unplaced };
  SutNodeList pairs = { NULL };

  index_names (&names, draft, holder);
  for (guint i = 0; i < old->length; i += 2)
    {
      const char *name = sut_node_get_string (old->nodes[i]);
      SutDraft *child = name != NULL ? g_hash_table_lookup (by_name, name) : NULL;

      if (name == NULL || (child == NULL && !g_hash_table_contains (listed, name)))
        {
          add_pair (arena, &pairs, old->nodes[i], old->nodes[i + 1]);
          continue;
        }
      if (child == NULL)
        child = g_hash_table_lookup (renamed, name);
      if (g_hash_table_remove (unplaced, child))
        add_pair (arena, &pairs, sut_node_new_string (arena, child->level.name), child->node);
      /* As torch has it for a layer without a bias. */
      else if (child == NULL && (holder == SUT_HOLDER_PARAMETERS || holder == SUT_HOLDER_BUFFERS))
        add_pair (arena, &pairs, old->nodes[i], sut_node_new (arena, SUT_NODE_NONE));
    }

  for (guint i = 0; i < draft->children->len; i++)
    {
      SutDraft *child = sut_draft_get_child (draft, i);

      if (g_hash_table_contains (unplaced, child))
        add_pair (arena, &pairs, sut_node_new_string (arena, child->level.name), child->node);
    }
  return pairs;
}
