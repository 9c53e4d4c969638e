/* Which children each kind of Python object shows, and how to make it again with others. */
#include "core/formats/pytorch/sut-torch-place.h"
#include "core/formats/pytorch/sut-torch-tensor.h"

/* How far to look for a tensor among the arguments of an unknown object. */
#define SEARCH_DEPTH 8
#define SEARCH_NODES 1000

static gboolean
is_sequence (const SutNode *node)
{
  return sut_node_is (node, SUT_NODE_LIST) || sut_node_is (node, SUT_NODE_TUPLE);
}

static gboolean
is_from_package (const SutNode *node, const char *package)
{
  const char *module =
      sut_node_is_call (node) && sut_node_is (node->callable, SUT_NODE_GLOBAL) ? node->callable->module : "";

  return g_str_has_prefix (module, package) && strchr (".", module[strlen (package)]) != NULL;
}

/* The route ends at the first NULL. Returns: TRUE */
static gboolean
add_holder (SutContainer *self, SutContainerKind kind, gboolean has_keys, SutNode *node, SutNode *second,
            SutNode *third)
{
  self->kind = kind;
  self->holders[self->n_holders++] =
      (SutHolder){ { node, second, third }, 1 + (second != NULL) + (third != NULL), has_keys };
  return TRUE;
}

static gboolean
leads_to_tensor (SutNode *node, int depth, int *budget)
{
  if (node == NULL || depth > SEARCH_DEPTH || --*budget < 0)
    return FALSE;
  if (sut_torch_is_tensor (node) || sut_torch_is_array (node))
    return TRUE;
  for (guint i = 0; i < sut_node_count_children (node) && *budget > 0; i++)
    if (leads_to_tensor (*sut_node_get_child (node, i), depth + 1, budget))
      return TRUE;
  return FALSE;
}

static gboolean
holds_tensor (SutNode *node)
{
  int budget = SEARCH_NODES;

  return leads_to_tensor (node, 0, &budget);
}

static gboolean
describe_module (SutContainer *self, SutNode *node, SutNode *state)
{
  static const char *const names[] = { "_parameters", "_buffers", "_modules" };
  SutNode *tables[G_N_ELEMENTS (names)];

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    if (sut_node_get_pairs (tables[i] = sut_node_lookup (state, names[i])) == NULL)
      return FALSE;
  add_holder (self, SUT_CONTAINER_MODULE, TRUE, node, state, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    add_holder (self, SUT_CONTAINER_MODULE, TRUE, node, state, tables[i]);
  return TRUE;
}

static gboolean
describe_config (SutContainer *self, SutNode *node, SutNode *state)
{
  SutNode *content = sut_node_lookup (state, "_content");

  return (sut_node_is (content, SUT_NODE_DICT) || sut_node_is (content, SUT_NODE_LIST))
         && add_holder (self, SUT_CONTAINER_CONFIG, content->kind == SUT_NODE_DICT, node, state, content);
}

/* The state is the object's __dict__, or, with __slots__, a pair of that (or None) and the slots. */
static gboolean
describe_attributes (SutContainer *self, SutNode *node, SutNode *state)
{
  SutNode *attributes = sut_node_get_item (state, 0);
  SutNode *slots = sut_node_get_item (state, 1);

  if (sut_node_get_pairs (state) != NULL)
    return sut_node_get_pairs (state)->length > 0
           && add_holder (self, SUT_CONTAINER_OBJECT, TRUE, node, state, NULL);
  if (!sut_node_is (state, SUT_NODE_TUPLE) || state->items.length != 2 || !sut_node_is (slots, SUT_NODE_DICT)
      || !(sut_node_is (attributes, SUT_NODE_DICT) || sut_node_is (attributes, SUT_NODE_NONE)))
    return FALSE;
  if (attributes->kind == SUT_NODE_DICT)
    add_holder (self, SUT_CONTAINER_OBJECT, TRUE, node, state, attributes);
  return add_holder (self, SUT_CONTAINER_OBJECT, TRUE, node, state, slots);
}

static gboolean
describe_object (SutContainer *self, SutNode *node)
{
  SutNode *state = sut_node_get_state (node);
  gboolean is_named_tuple = node->kind == SUT_NODE_NEWOBJ && state == NULL && node->args->items.length > 1;

  if (is_from_package (node, "omegaconf"))
    return describe_config (self, node, state);
  if (is_from_package (node, "__torch__") && sut_node_is (state, SUT_NODE_DICT))
    return add_holder (self, SUT_CONTAINER_SCRIPT_MODULE, TRUE, node, state, NULL);
  if (sut_node_calls (node, "collections", "Counter")
      && sut_node_is (sut_node_get_arg (node, 0), SUT_NODE_DICT))
    return add_holder (self, SUT_CONTAINER_MAP, TRUE, node, node->args, sut_node_get_arg (node, 0));
  if (describe_module (self, node, state) || describe_attributes (self, node, state))
    return TRUE;
  if (is_sequence (state) && holds_tensor (state))
    return add_holder (self, SUT_CONTAINER_RECORD, FALSE, node, state, NULL);
  return (is_named_tuple || holds_tensor (node->args))
         && add_holder (self, SUT_CONTAINER_RECORD, FALSE, node, node->args, NULL);
}

gboolean
sut_container_describe (SutNode *node, SutContainer *container)
{
  container->n_holders = 0;
  if (sut_node_get_pairs (node) != NULL)
    return add_holder (container, SUT_CONTAINER_MAP, TRUE, node, NULL, NULL);
  if (is_sequence (node) || (sut_node_is_call (node) && node->parts != NULL && node->parts->items.length > 0))
    return add_holder (container, SUT_CONTAINER_SEQUENCE, FALSE, node, NULL, NULL);
  return sut_node_is_call (node) && describe_object (container, node);
}

const SutNodeList *
sut_holder_get_list (const SutHolder *self)
{
  SutNode *node = self->route[self->route_length - 1];

  if (self->has_keys)
    return sut_node_get_pairs (node);
  return sut_node_is_call (node) ? &node->parts->items : &node->items;
}

static void
repoint (SutNode *node, const SutNode *old, SutNode *new)
{
  for (guint i = 0; i < sut_node_count_children (node); i++)
    if (*sut_node_get_child (node, i) == old)
      *sut_node_get_child (node, i) = new;
}

SutNode *
sut_container_refill (const SutContainer *self, SutArena *arena, const SutNodeList *lists)
{
  /* The routes differ only in their last node, and one that is part of the others comes first. */
  SutNode *copies[SUT_MAX_ROUTE] = { NULL };

  for (int h = 0; h < self->n_holders; h++)
    {
      const SutHolder *holder = &self->holders[h];
      int last = holder->route_length - 1;

      for (int i = 0; i <= last; i++)
        if (copies[i] == NULL || i == last)
          {
            copies[i] = sut_node_copy (arena, holder->route[i]);
            if (i > 0)
              repoint (copies[i - 1], holder->route[i], copies[i]);
          }

      if (!sut_node_is_call (copies[last]))
        copies[last]->items = lists[h];
      else if (holder->has_keys)
        sut_node_ensure_parts (arena, copies[last])->pairs = lists[h];
      else
        sut_node_ensure_parts (arena, copies[last])->items = lists[h];
    }
  return copies[0];
}

SutNode *
sut_config_unwrap (SutNode *node)
{
  SutNode *value;

  if (!is_from_package (node, "omegaconf"))
    return node;
  value = sut_node_lookup (sut_node_get_state (node), "_val");
  if (value == NULL)
    value = sut_node_lookup (sut_node_get_state (node), "_content");
  return value != NULL ? value : node;
}
