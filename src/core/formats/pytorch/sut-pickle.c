#include "core/formats/pytorch/sut-pickle.h"

#define BLOCK_SIZE (64 * SUT_KIB)
/* A model's tensors have few different sizes. A prime, since those tend to be powers of two. */
#define N_RECENT_INTS 509

typedef struct
{
  gpointer data;
  GDestroyNotify destroy;
} Kept;

struct _SutArena
{
  GArray *kept;
  guint8 *unused;
  gsize unused_size;
  GHashTable *globals; /* "module\nname" to its node */
  SutNode *recent_ints[N_RECENT_INTS];
};

SutArena *
sut_arena_new (void)
{
  SutArena *self = g_new0 (SutArena, 1);

  self->kept = g_array_new (FALSE, FALSE, sizeof (Kept));
  self->globals = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return self;
}

void
sut_arena_free (SutArena *self)
{
  for (guint i = self->kept->len; i-- > 0;)
    g_array_index (self->kept, Kept, i).destroy (g_array_index (self->kept, Kept, i).data);
  g_array_unref (self->kept);
  g_hash_table_unref (self->globals);
  g_free (self);
}

gpointer
sut_arena_keep (SutArena *self, gpointer data, GDestroyNotify destroy)
{
  Kept kept = { data, destroy };

  g_array_append_val (self->kept, kept);
  return data;
}

gpointer
sut_arena_alloc (SutArena *self, gsize size)
{
  size = (MAX (size, 1) + 7) & ~(gsize) 7;

  if (size > BLOCK_SIZE / 8)
    return sut_arena_keep (self, g_malloc0 (size), g_free);
  if (size > self->unused_size)
    {
      self->unused = sut_arena_keep (self, g_malloc0 (BLOCK_SIZE), g_free);
      self->unused_size = BLOCK_SIZE;
    }
  self->unused += size;
  self->unused_size -= size;
  return self->unused - size;
}

char *
sut_arena_copy (SutArena *self, const char *text, gssize length)
{
  gsize size = length < 0 ? strlen (text) : (gsize) length;
  char *copy = sut_arena_alloc (self, size + 1);

  if (size > 0)
    memcpy (copy, text, size);
  copy[size] = '\0';
  return copy;
}

SutNode *
sut_node_new (SutArena *arena, SutNodeKind kind)
{
  SutNode *self = sut_arena_alloc (arena, sizeof *self);

  self->kind = kind;
  return self;
}

SutNode *
sut_node_new_bool (SutArena *arena, gboolean value)
{
  SutNode *self = sut_node_new (arena, SUT_NODE_BOOL);

  self->integer = value != FALSE;
  return self;
}

SutNode *
sut_node_new_int (SutArena *arena, gint64 value)
{
  SutNode **recent = &arena->recent_ints[(guint64) value % N_RECENT_INTS];

  if (*recent == NULL || (*recent)->integer != value)
    {
      *recent = sut_node_new (arena, SUT_NODE_INT);
      (*recent)->integer = value;
    }
  return *recent;
}

SutNode *
sut_node_new_text (SutArena *arena, SutNodeKind kind, const char *text, gssize length)
{
  SutNode *self = sut_node_new (arena, kind);

  self->length = length < 0 ? (gint64) strlen (text) : length;
  self->text = sut_arena_copy (arena, text, self->length);
  return self;
}

SutNode *
sut_node_new_string (SutArena *arena, const char *text)
{
  return sut_node_new_text (arena, SUT_NODE_STRING, text, -1);
}

/* A list that grows has room up to the next power of two, so it need not remember its capacity. */
static SutNodeList
copy_list (SutArena *arena, SutNode *const *nodes, guint length, gboolean grows)
{
  SutNodeList list = { NULL, length };

  if (length > 0)
    {
      gsize capacity = grows ? (gsize) 1 << g_bit_storage (length) : length;

      list.nodes = sut_arena_alloc (arena, capacity * sizeof (SutNode *));
      memcpy (list.nodes, nodes, length * sizeof (SutNode *));
    }
  return list;
}

void
sut_node_list_add (SutArena *arena, SutNodeList *list, SutNode *node)
{
  if (list->length == 0)
    list->nodes = sut_arena_alloc (arena, sizeof (SutNode *));
  else if ((list->length & (list->length - 1)) == 0)
    *list = copy_list (arena, list->nodes, list->length, TRUE);
  list->nodes[list->length++] = node;
}

SutNode *
sut_node_new_items (SutArena *arena, SutNodeKind kind, SutNode *const *items, guint count)
{
  SutNode *self = sut_node_new (arena, kind);

  self->items = copy_list (arena, items, count, kind != SUT_NODE_TUPLE);
  return self;
}

SutNode *
sut_node_new_int_tuple (SutArena *arena, const gint64 *values, int count)
{
  SutNode *self = sut_node_new (arena, SUT_NODE_TUPLE);

  for (int i = 0; i < count; i++)
    sut_node_list_add (arena, &self->items, sut_node_new_int (arena, values[i]));
  return self;
}

SutNode *
sut_node_new_global (SutArena *arena, const char *module, const char *name)
{
  g_autofree char *key = g_strconcat (module, "\n", name, NULL);
  SutNode *self = g_hash_table_lookup (arena->globals, key);

  if (self == NULL)
    {
      self = sut_node_new (arena, SUT_NODE_GLOBAL);
      self->module = sut_arena_copy (arena, module, -1);
      self->name = sut_arena_copy (arena, name, -1);
      g_hash_table_insert (arena->globals, g_steal_pointer (&key), self);
    }
  return self;
}

SutNode *
sut_node_new_call (SutArena *arena, const char *module, const char *name, SutNode *args)
{
  SutNode *self = sut_node_new (arena, SUT_NODE_REDUCE);

  self->callable = sut_node_new_global (arena, module, name);
  self->args = args != NULL ? args : sut_node_new (arena, SUT_NODE_TUPLE);
  return self;
}

SutNodeParts *
sut_node_ensure_parts (SutArena *arena, SutNode *node)
{
  if (node->parts == NULL)
    node->parts = sut_arena_alloc (arena, sizeof *node->parts);
  return node->parts;
}

SutNode *
sut_node_copy (SutArena *arena, const SutNode *node)
{
  SutNode *self = sut_node_new (arena, node->kind);

  *self = *node;
  if (sut_node_has_items (node))
    self->items = copy_list (arena, node->items.nodes, node->items.length, TRUE);
  else if (sut_node_is_call (node) && node->parts != NULL)
    {
      self->parts = sut_arena_alloc (arena, sizeof *self->parts);
      self->parts->items = copy_list (arena, node->parts->items.nodes, node->parts->items.length, TRUE);
      self->parts->pairs = copy_list (arena, node->parts->pairs.nodes, node->parts->pairs.length, TRUE);
      self->parts->state = node->parts->state;
    }
  return self;
}

gboolean
sut_node_has_text (const SutNode *self)
{
  return self != NULL && self->kind >= SUT_NODE_BIG_INT && self->kind <= SUT_NODE_BYTEARRAY;
}

gboolean
sut_node_has_items (const SutNode *self)
{
  return self != NULL && self->kind >= SUT_NODE_TUPLE && self->kind <= SUT_NODE_FROZENSET;
}

gboolean
sut_node_is_call (const SutNode *self)
{
  return self != NULL && self->kind >= SUT_NODE_REDUCE && self->kind <= SUT_NODE_NEWOBJ_EX;
}

gboolean
sut_node_calls (const SutNode *self, const char *module, const char *name)
{
  return sut_node_is_call (self) && sut_node_is (self->callable, SUT_NODE_GLOBAL)
         && g_str_equal (self->callable->name, name) && g_str_equal (self->callable->module, module);
}

const char *
sut_node_get_string (const SutNode *self)
{
  if (!sut_node_is (self, SUT_NODE_STRING) && !sut_node_is (self, SUT_NODE_OLD_STRING))
    return NULL;
  return self->text != NULL && (gint64) strlen (self->text) == self->length ? self->text : NULL;
}

gboolean
sut_node_get_int (const SutNode *self, gint64 *value)
{
  if (!sut_node_is (self, SUT_NODE_INT) && !sut_node_is (self, SUT_NODE_BOOL))
    return FALSE;
  *value = self->integer;
  return TRUE;
}

int
sut_node_get_sizes (const SutNode *self, gint64 *sizes)
{
  if (sut_node_calls (self, "torch", "Size"))
    self = sut_node_get_arg (self, 0);
  if ((!sut_node_is (self, SUT_NODE_TUPLE) && !sut_node_is (self, SUT_NODE_LIST))
      || self->items.length > SUT_MAX_RANK)
    return -1;
  for (guint i = 0; i < self->items.length; i++)
    if (!sut_node_get_int (self->items.nodes[i], &sizes[i]) || sizes[i] < 0)
      return -1;
  return (int) self->items.length;
}

SutNode *
sut_node_get_item (const SutNode *self, guint index)
{
  return sut_node_has_items (self) && index < self->items.length ? self->items.nodes[index] : NULL;
}

SutNode *
sut_node_get_arg (const SutNode *self, guint index)
{
  return sut_node_is_call (self) ? sut_node_get_item (self->args, index) : NULL;
}

SutNode *
sut_node_get_state (const SutNode *self)
{
  return sut_node_is_call (self) && self->parts != NULL ? self->parts->state : NULL;
}

const SutNodeList *
sut_node_get_pairs (const SutNode *self)
{
  static const SutNodeList none;

  if (sut_node_is (self, SUT_NODE_DICT))
    return &self->items;
  if (sut_node_is_call (self) && self->parts != NULL && self->parts->pairs.length > 0)
    return &self->parts->pairs;
  if (sut_node_calls (self, "collections", "OrderedDict")
      || sut_node_calls (self, "collections", "defaultdict"))
    return &none;
  return NULL;
}

SutNode *
sut_node_lookup (const SutNode *self, const char *key)
{
  const SutNodeList *pairs = sut_node_get_pairs (self);

  for (guint i = 0; pairs != NULL && i < pairs->length; i += 2)
    if (g_strcmp0 (sut_node_get_string (pairs->nodes[i]), key) == 0)
      return pairs->nodes[i + 1];
  return NULL;
}

guint
sut_node_count_children (const SutNode *self)
{
  if (sut_node_has_items (self))
    return self->items.length;
  if (!sut_node_is_call (self))
    return 0;
  return self->parts != NULL ? 3 + self->parts->items.length + self->parts->pairs.length : 2;
}

SutNode **
sut_node_get_child (SutNode *self, guint index)
{
  if (sut_node_has_items (self))
    return &self->items.nodes[index];
  if (index < 2)
    return index == 0 ? &self->callable : &self->args;
  index -= 2;
  if (index < self->parts->items.length)
    return &self->parts->items.nodes[index];
  index -= self->parts->items.length;
  return index < self->parts->pairs.length ? &self->parts->pairs.nodes[index] : &self->parts->state;
}

GPtrArray *
sut_node_find_persistent (SutNode *root, GHashTable *substitutes)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) pending = g_ptr_array_new ();
  GPtrArray *found = g_ptr_array_new ();

  g_ptr_array_add (pending, root);
  while (pending->len > 0)
    {
      SutNode *node = g_ptr_array_remove_index_fast (pending, pending->len - 1);
      SutNode *substitute = substitutes != NULL ? g_hash_table_lookup (substitutes, node) : NULL;

      if (substitute != NULL)
        node = substitute;
      if (!g_hash_table_add (seen, node))
        continue;
      if (node->kind == SUT_NODE_PERSISTENT)
        g_ptr_array_add (found, node);
      for (guint i = sut_node_count_children (node); i-- > 0;)
        {
          SutNode *child = *sut_node_get_child (node, i);

          if (child != NULL && child->kind >= SUT_NODE_TUPLE && child->kind != SUT_NODE_GLOBAL)
            g_ptr_array_add (pending, child);
        }
    }
  return found;
}
