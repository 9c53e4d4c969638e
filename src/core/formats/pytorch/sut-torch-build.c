#include "config.h"

#include "core/formats/pytorch/sut-torch-build.h"

#include "core/formats/numpy/sut-npy-type.h"
#include "core/formats/pytorch/sut-torch-tensor.h"

#include <glib/gi18n-lib.h>

/* The first call that was made for a tensor. */
typedef struct
{
  SutNode *like; /* nullable */
  SutNode *node;
} Made;

typedef struct
{
  SutArena *arena;
  SutNotes *notes;
  GHashTable *substitutes;
  GHashTable *kept;    /* old nodes that some key holds as they were */
  GHashTable *fresh;   /* the tensors that need a new storage, each to its Made or NULL */
  GHashTable *rebuilt; /* an old container to the first draft that changed it */
} Builder;

static void
substitute (Builder *self, SutNode *old, SutNode *new)
{
  if (!g_hash_table_contains (self->substitutes, old))
    g_hash_table_insert (self->substitutes, old, new);
}

static gboolean
is_stored (const SutEntry *entry)
{
  SutTorchArchive *archive = sut_draft_get_archive (entry);

  return archive != NULL && sut_entry_has_original_leaf (entry)
         && (!archive->script || (entry->tensor != NULL && sut_tensor_is_opaque (entry->tensor)));
}

/* Keys that held one object get one object again, and so do parameters that a step tied. */
static gboolean
is_alike (const SutNode *a, const SutNode *b)
{
  return a == b
         || (sut_node_calls (a, "torch._utils", "_rebuild_parameter")
             && sut_node_calls (b, "torch._utils", "_rebuild_parameter"));
}

static SutNode *
make_tensor (Builder *self, SutTensor *tensor, SutNode *like)
{
  Made *first = g_hash_table_lookup (self->fresh, tensor);
  Made *made;

  if (first != NULL && is_alike (first->like, like))
    return first->node;
  made = sut_arena_alloc (self->arena, sizeof *made);
  made->like = like;
  made->node = sut_torch_is_array (like) && sut_npy_type_get_descr (tensor->dtype) != NULL
                   ? sut_torch_new_array (self->arena, tensor, like)
                   : sut_torch_new_tensor (self->arena, tensor, like);
  if (first == NULL)
    g_hash_table_insert (self->fresh, tensor, made);
  return made->node;
}

static gboolean
holds_tensor (const SutPlace *place)
{
  return place != NULL && (sut_torch_is_tensor (place->node) || sut_torch_is_array (place->node));
}

static SutNode *
build_tensor (Builder *self, const SutDraft *draft)
{
  SutTorchArchive *archive = sut_draft_get_archive (draft->entry);
  SutPlace *like = archive != NULL && !archive->script ? draft->source : NULL;
  SutNode *node;

  if (!g_hash_table_contains (self->fresh, draft->entry->tensor))
    {
      g_hash_table_add (self->kept, draft->source->node);
      return draft->source->node;
    }
  if (!holds_tensor (like))
    like = holds_tensor (draft->namesake) ? draft->namesake : NULL;
  node = make_tensor (self, draft->entry->tensor, like != NULL ? like->node : NULL);
  if (like != NULL)
    substitute (self, like->node, node);
  return node;
}

static SutNode *
new_value (SutArena *arena, const SutValue *value)
{
  SutNode *node = NULL;

  switch (value->kind)
    {
    case SUT_VALUE_BOOL:
      return sut_node_new_bool (arena, value->integer != 0);
    case SUT_VALUE_INT:
      return sut_node_new_int (arena, value->integer);
    case SUT_VALUE_FLOAT:
      node = sut_node_new (arena, SUT_NODE_FLOAT);
      node->real = value->real;
      return node;
    case SUT_VALUE_BIG_INT:
      node = sut_node_new_decimal (arena, value->text);
      return node != NULL ? node : sut_node_new_string (arena, value->text);
    case SUT_VALUE_STRING:
      return sut_node_new_text (arena, SUT_NODE_STRING, value->text, (gssize) value->length);
    case SUT_VALUE_BYTES:
      return sut_torch_new_bytes (arena, value->text, value->length);
    case SUT_VALUE_EMPTY_MAP:
      return sut_node_new (arena, SUT_NODE_DICT);
    case SUT_VALUE_EMPTY_LIST:
      return sut_node_new (arena, SUT_NODE_LIST);
    default:
      return sut_node_new (arena, SUT_NODE_NONE);
    }
}

static SutNode *
build_leaf (Builder *self, const SutDraft *draft, gboolean in_config)
{
  if (draft->entry->tensor != NULL)
    return build_tensor (self, draft);
  if (!is_stored (draft->entry))
    return new_value (self->arena, draft->entry->value);
  if (!in_config && sut_place_is (draft->source->parent, SUT_CONTAINER_CONFIG))
    return sut_config_unwrap (draft->source->node);
  return draft->source->node;
}

/* Returns: (transfer container) (nullable): the children by position, if their names are 0, 1, 2, ... */
static SutDraft **
order_by_position (const SutDraft *draft)
{
  guint count = draft->children->len;
  g_autofree SutDraft **ordered = g_new0 (SutDraft *, count + 1);

  for (guint i = 0; i < count; i++)
    {
      SutDraft *child = sut_draft_get_child (draft, i);
      const char *name = child->level.name;
      guint64 position;

      if (!g_ascii_string_to_unsigned (name, 10, 0, count - 1, &position, NULL)
          || (name[0] == '0' && name[1] != '\0') || ordered[position] != NULL)
        return NULL;
      ordered[position] = child;
    }
  return g_steal_pointer (&ordered);
}

/* Whether the container that @draft came from can hold its children. */
static gboolean
fits (const SutDraft *draft)
{
  const SutContainer *container = draft->source != NULL ? draft->source->container : NULL;

  if (container == NULL)
    return FALSE;
  if (!container->holders[0].has_keys)
    {
      g_autofree SutDraft **ordered = order_by_position (draft);

      if (ordered == NULL
          || (container->kind == SUT_CONTAINER_RECORD
              && draft->children->len != sut_holder_get_list (&container->holders[0])->length))
        return FALSE;
    }
  for (guint i = 0; container->kind == SUT_CONTAINER_CONFIG && i < draft->children->len; i++)
    {
      const SutDraft *child = sut_draft_get_child (draft, i);

      if (child->source == NULL || !sut_place_is (child->source->parent, SUT_CONTAINER_CONFIG)
          || !(child->entry != NULL ? is_stored (child->entry) : fits (child)))
        return FALSE;
    }
  return TRUE;
}

static SutNode *
build_key (Builder *self, const SutDraft *child)
{
  const SutPlace *places[] = { child->source, child->namesake };
  SutNode *number = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (places); i++)
    if (places[i] != NULL && places[i]->key != NULL && sut_level_equal (&places[i]->level, &child->level))
      return places[i]->key;
  if (child->level.kind == SUT_LEVEL_INTEGER || child->level.kind == SUT_LEVEL_INDEX)
    number = sut_node_new_decimal (self->arena, child->level.name);
  return number != NULL ? number : sut_node_new_string (self->arena, child->level.name);
}

static SutNodeList
list_pairs (Builder *self, const SutDraft *draft, int holder)
{
  SutNodeList pairs = { NULL };

  for (guint i = 0; i < draft->children->len; i++)
    {
      const SutDraft *child = sut_draft_get_child (draft, i);

      if (holder >= 0 && holder != (child->namesake != NULL ? child->namesake->holder : 0))
        continue;
      sut_node_list_add (self->arena, &pairs, build_key (self, child));
      sut_node_list_add (self->arena, &pairs, child->node);
    }
  return pairs;
}

static SutNodeList
list_items (Builder *self, const SutDraft *draft)
{
  g_autofree SutDraft **ordered = order_by_position (draft);
  SutNodeList items = { NULL };

  for (guint i = 0; i < draft->children->len; i++)
    sut_node_list_add (self->arena, &items,
                       (ordered != NULL ? ordered[i] : sut_draft_get_child (draft, i))->node);
  return items;
}

static gboolean
is_unchanged (const SutDraft *draft)
{
  const SutPlace *place = draft->source->first_child;

  for (guint i = 0; i < draft->children->len; i++, place = place->next)
    if (place == NULL || place->node != sut_draft_get_child (draft, i)->node
        || !sut_level_equal (&place->level, &sut_draft_get_child (draft, i)->level))
      return FALSE;
  return place == NULL;
}

static gboolean
have_same_children (const SutDraft *a, const SutDraft *b)
{
  if (a->children->len != b->children->len)
    return FALSE;
  for (guint i = 0; i < a->children->len; i++)
    if (sut_draft_get_child (a, i)->node != sut_draft_get_child (b, i)->node
        || !sut_level_equal (&sut_draft_get_child (a, i)->level, &sut_draft_get_child (b, i)->level))
      return FALSE;
  return TRUE;
}

static SutNode *
rebuild (Builder *self, SutDraft *draft)
{
  const SutContainer *container = draft->source->container;
  SutNode *old = draft->source->node;
  SutDraft *earlier = g_hash_table_lookup (self->rebuilt, old);
  SutNodeList lists[SUT_MAX_HOLDERS];
  SutNode *node;

  if (is_unchanged (draft))
    {
      g_hash_table_add (self->kept, old);
      return old;
    }
  if (earlier != NULL && have_same_children (earlier, draft))
    return earlier->node;

  for (int h = 0; h < container->n_holders; h++)
    if (container->kind == SUT_CONTAINER_MODULE)
      lists[h] = sut_torch_module_merge (self->arena, draft, h);
    else
      lists[h] = container->holders[h].has_keys ? list_pairs (self, draft, h) : list_items (self, draft);
  node = sut_container_refill (container, self->arena, lists);
  if (container->kind == SUT_CONTAINER_MAP)
    sut_draft_rename_versions (draft, self->arena, node);

  if (earlier == NULL)
    g_hash_table_insert (self->rebuilt, old, draft);
  substitute (self, old, node);
  return node;
}

static SutNode *
build_module (Builder *self, SutDraft *draft)
{
  for (guint i = 0; i < draft->children->len; i++)
    {
      SutDraft *child = sut_draft_get_child (draft, i);
      gboolean stayed;

      child->node = child->entry != NULL ? build_tensor (self, child) : build_module (self, child);
      stayed = child->namesake != NULL && child->source == child->namesake;
      if (child->entry != NULL && !stayed && !sut_torch_is_parameter (child->node)
          && sut_torch_module_choose_holder (draft, child) == SUT_HOLDER_PARAMETERS)
        child->node = sut_torch_new_parameter (self->arena, child->node, child->entry->tensor->dtype);
    }
  return draft->node = rebuild (self, draft);
}

static gboolean
is_whole_module (const SutDraft *draft)
{
  return draft != NULL && sut_torch_module_fits (draft)
         && !sut_place_is (draft->source->parent, SUT_CONTAINER_MODULE);
}

static void
tell_of_lost_class (Builder *self, const SutDraft *draft)
{
  const SutPlace *place = draft->source;
  g_autofree char *class = NULL;

  if (place == NULL && draft->as_module != NULL)
    place = draft->as_module->source;
  if (place == NULL && sut_place_is (draft->namesake, SUT_CONTAINER_MODULE))
    place = draft->namesake;
  if (place == NULL || sut_place_is (place->parent, SUT_CONTAINER_MODULE))
    return;

  if (sut_node_is_call (place->node))
    class = sut_node_to_text (place->node->callable);
  else
    class = g_strdup (place->node->kind == SUT_NODE_LIST ? "list" : "tuple");
  if (draft->tree->depth == 0)
    sut_notes_add (self->notes, SUT_NOTE_WARNING,
                   _ ("The keys no longer fit the %s that the file held, so it is saved as a plain dict."),
                   class);
  else
    sut_notes_add (self->notes, SUT_NOTE_WARNING,
                   _ ("The keys of “%s” no longer fit a %s, so it is saved as a plain dict."),
                   draft->level.name, class);
}

/* Python has fewer kinds of key than paths have: an attribute and a name are both strings. */
static gboolean
check_distinct (Builder *self, const SutDraft *draft, GError **error)
{
  g_autoptr (GHashTable) strings = NULL;
  g_autoptr (GHashTable) numbers = NULL;
  gboolean mixed = FALSE;

  for (guint i = 1; i < draft->children->len; i++)
    mixed = mixed || sut_draft_get_child (draft, i)->level.kind != sut_draft_get_child (draft, 0)->level.kind;
  if (!mixed)
    return TRUE;

  strings = g_hash_table_new (g_str_hash, g_str_equal);
  numbers = g_hash_table_new (g_int64_hash, g_int64_equal);
  for (guint i = 0; i < draft->children->len; i++)
    {
      SutNode *key = build_key (self, sut_draft_get_child (draft, i));
      const char *string = sut_node_get_string (key);

      if (string != NULL ? !g_hash_table_add (strings, (gpointer) string)
                         : key->kind == SUT_NODE_INT && !g_hash_table_add (numbers, &key->integer))
        return sut_fail (error, SUT_ERROR_MISMATCH,
                         _ ("Two keys of one dict are both called “%s”. Rename or drop one of them."),
                         sut_draft_get_child (draft, i)->level.name);
    }
  return TRUE;
}

static SutNode *
build (Builder *self, SutDraft *draft, gboolean in_config, GError **error)
{
  gboolean left_config, reuse;
  SutNode *node;

  if (draft->entry != NULL)
    return build_leaf (self, draft, in_config);
  if (is_whole_module (draft->as_module))
    return build_module (self, draft->as_module);
  if (!check_distinct (self, draft, error))
    return NULL;

  left_config =
      !in_config && draft->source != NULL && sut_place_is (draft->source->parent, SUT_CONTAINER_CONFIG);
  reuse = !left_config && fits (draft);
  for (guint i = 0; i < draft->children->len; i++)
    {
      SutDraft *child = sut_draft_get_child (draft, i);

      child->node = build (self, child, reuse && sut_place_is (draft->source, SUT_CONTAINER_CONFIG), error);
      if (child->node == NULL)
        return NULL;
    }
  if (reuse)
    return rebuild (self, draft);

  if (!left_config)
    tell_of_lost_class (self, draft);
  node =
      sut_node_new (self->arena, draft->children->len > 0 && sut_tree_is_list (draft->tree) ? SUT_NODE_LIST
                                                                                            : SUT_NODE_DICT);
  node->items = node->kind == SUT_NODE_LIST ? list_items (self, draft) : list_pairs (self, draft, -1);
  return node;
}

SutNode *
sut_torch_build (SutArena *arena, SutCheckpoint *checkpoint, GHashTable *substitutes, SutNotes *notes,
                 GError **error)
{
  g_autoptr (GHashTable) kept = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) fresh = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) rebuilt = g_hash_table_new (NULL, NULL);
  Builder self = { arena, notes, substitutes, kept, fresh, rebuilt };
  SutDraft *draft = sut_draft_new (arena, checkpoint, error);
  GHashTableIter iter;
  gpointer node;
  SutNode *root;

  if (draft == NULL)
    return NULL;
  /* If one key of a tie needs a new storage, all do. */
  for (guint i = 0; i < checkpoint->entries->len; i++)
    if (sut_checkpoint_get (checkpoint, i)->tensor != NULL && !is_stored (sut_checkpoint_get (checkpoint, i)))
      g_hash_table_insert (fresh, sut_checkpoint_get (checkpoint, i)->tensor, NULL);

  root = build (&self, draft, FALSE, error);
  g_hash_table_iter_init (&iter, kept);
  while (g_hash_table_iter_next (&iter, &node, NULL))
    g_hash_table_remove (substitutes, node);
  return root;
}
