#include "core/analysis/sut-outline.h"

#include "core/io/sut-text.h"
#include "core/tensor/sut-pattern.h"

#include <string.h>

/* Below this, keys stay whole: it bounds the recursion, and nobody could read the indentation. */
#define MAX_DEPTH 32

struct _SutOutline
{
  GArray *nodes;
  GStringChunk *group_keys;
};

typedef struct
{
  SutEntry *entry;
  guint item;
  gsize length;
  char *parts; /* the key with a NUL wherever it folds */
} Leaf;

/* No part is empty, so that a token used as a key (`...`) keeps a name. */
static void
split_parts (char *key, gsize length)
{
  for (gsize i = 1; i + 1 < length; i++)
    if (sut_is_separator (key[i]) && key[i - 1] != '\0' && !sut_is_separator (key[i - 1]))
      key[i] = '\0';
}

static gboolean
is_last_part (const Leaf *leaf, gsize offset)
{
  return offset + strlen (leaf->parts + offset) == leaf->length;
}

static int
compare_leaves (gconstpointer left, gconstpointer right)
{
  const Leaf *a = left;
  const Leaf *b = right;

  for (gsize offset = 0; offset <= a->length && offset <= b->length; offset += strlen (a->parts + offset) + 1)
    {
      int exact = strcmp (a->parts + offset, b->parts + offset);

      if (exact != 0)
        {
          int natural = sut_text_compare_natural (a->parts + offset, b->parts + offset);

          return natural != 0 ? natural : exact;
        }
    }
  return (a->length > b->length) - (a->length < b->length);
}

/* Whether both go on below the same part at @offset. */
static gboolean
share_group (const Leaf *a, const Leaf *b, gsize offset)
{
  return !is_last_part (a, offset) && !is_last_part (b, offset)
         && strcmp (a->parts + offset, b->parts + offset) == 0;
}

static SutOutlineNode *
node_at (SutOutline *self, guint index)
{
  return &g_array_index (self->nodes, SutOutlineNode, index);
}

static guint
append_node (SutOutline *self, guint parent, const char *key, gsize name_offset)
{
  guint index = self->nodes->len;
  SutOutlineNode node = {
    .key = key,
    .name = key + name_offset,
    .parent = parent,
    .end = index + 1,
    .depth = parent == SUT_OUTLINE_NONE ? 0 : node_at (self, parent)->depth + 1,
  };

  if (parent != SUT_OUTLINE_NONE)
    node_at (self, parent)->n_children++;
  g_array_append_val (self->nodes, node);
  return index;
}

/* @leaves are sorted and agree in their first @offset bytes. */
static void
add_children (SutOutline *self, guint parent, const Leaf *leaves, guint count, gsize offset)
{
  gboolean may_fold = node_at (self, parent)->depth < MAX_DEPTH;

  for (guint first = 0, last = 0; first < count; first = ++last)
    {
      const char *key = leaves[first].entry->path->key;
      gsize below = offset;
      guint index;

      while (may_fold && last + 1 < count && share_group (&leaves[first], &leaves[last + 1], offset))
        last++;

      if (last == first)
        {
          index = append_node (self, parent, key, offset);
          node_at (self, index)->entry = sut_entry_ref (leaves[first].entry);
          node_at (self, index)->item = leaves[first].item;
          node_at (self, index)->n_leaves = 1;
          continue;
        }

      while (share_group (&leaves[first], &leaves[last], below))
        below += strlen (leaves[first].parts + below) + 1;
      key = g_string_chunk_insert_len (self->group_keys, key, (gssize) below - 1);
      index = append_node (self, parent, key, offset);
      add_children (self, index, leaves + first, last - first + 1, below);
    }

  node_at (self, parent)->end = self->nodes->len;
  node_at (self, parent)->n_leaves = count;
}

static gint64
add_saturating (gint64 a, gint64 b)
{
  return a > G_MAXINT64 - b ? G_MAXINT64 : a + b;
}

static void
sum_totals (SutOutline *self)
{
  g_autoptr (GHashTable) last_seen = g_hash_table_new (NULL, NULL);

  for (guint leaf = 1; leaf < self->nodes->len; leaf++)
    {
      SutEntry *entry = node_at (self, leaf)->entry;
      guint previous;

      if (entry == NULL || entry->tensor == NULL)
        continue;

      previous = GPOINTER_TO_UINT (g_hash_table_lookup (last_seen, entry->tensor));
      g_hash_table_insert (last_seen, entry->tensor, GUINT_TO_POINTER (leaf));

      for (guint i = leaf; i != SUT_OUTLINE_NONE; i = node_at (self, i)->parent)
        {
          SutTotals *totals = &node_at (self, i)->totals;

          totals->tensors++;
          /* An ancestor that starts before the previous holder contains it, and has counted it. */
          if (previous == 0 || i > previous)
            {
              totals->parameters = add_saturating (totals->parameters, entry->tensor->count);
              totals->size = add_saturating (totals->size, sut_tensor_get_size (entry->tensor));
            }
        }
    }
}

SutOutline *
sut_outline_new (const GPtrArray *entries)
{
  SutOutline *self = g_atomic_rc_box_new0 (SutOutline);
  g_autoptr (GStringChunk) parts = g_string_chunk_new (65536);
  g_autoptr (GArray) leaves = g_array_sized_new (FALSE, FALSE, sizeof (Leaf), entries->len);

  for (guint i = 0; i < entries->len; i++)
    {
      Leaf leaf = { .entry = g_ptr_array_index (entries, i), .item = i };

      leaf.length = strlen (leaf.entry->path->key);
      leaf.parts = g_string_chunk_insert (parts, leaf.entry->path->key);
      split_parts (leaf.parts, leaf.length);
      g_array_append_val (leaves, leaf);
    }
  g_array_sort (leaves, compare_leaves);

  self->nodes = g_array_sized_new (FALSE, FALSE, sizeof (SutOutlineNode), entries->len + 1);
  self->group_keys = g_string_chunk_new (4096);
  append_node (self, SUT_OUTLINE_NONE, "", 0);
  add_children (self, SUT_OUTLINE_ROOT, (const Leaf *) leaves->data, leaves->len, 0);
  sum_totals (self);
  return self;
}

SutOutline *
sut_outline_ref (SutOutline *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
outline_clear (gpointer data)
{
  SutOutline *self = data;

  for (guint i = 0; i < self->nodes->len; i++)
    g_clear_pointer (&node_at (self, i)->entry, sut_entry_unref);
  g_array_unref (self->nodes);
  g_string_chunk_free (self->group_keys);
}

void
sut_outline_unref (SutOutline *self)
{
  g_atomic_rc_box_release_full (self, outline_clear);
}

guint
sut_outline_get_n_nodes (SutOutline *self)
{
  return self->nodes->len;
}

const SutOutlineNode *
sut_outline_get (SutOutline *self, guint index)
{
  return node_at (self, index);
}

/* Whether @key is the node's or lies below it. */
static gboolean
contains_key (const SutOutlineNode *node, const char *key)
{
  gsize i = 0;

  for (; node->key[i] != '\0'; i++)
    if (node->key[i] != key[i] && !(sut_is_separator (node->key[i]) && sut_is_separator (key[i])))
      return FALSE;
  return key[i] == '\0' || sut_is_separator (key[i]);
}

guint
sut_outline_find_nearest (SutOutline *self, const char *key)
{
  guint group = SUT_OUTLINE_ROOT;

  for (guint i = 1; i < node_at (self, group)->end;)
    {
      const SutOutlineNode *node = node_at (self, i);

      if (node->entry == NULL && contains_key (node, key))
        group = i++;
      else
        i = node->end;
    }
  return group;
}

guint
sut_outline_find (SutOutline *self, const char *key, gboolean group)
{
  for (guint i = 0; i < self->nodes->len;)
    {
      const SutOutlineNode *node = node_at (self, i);

      if ((node->entry == NULL) == !!group && strcmp (node->key, key) == 0)
        return i;
      i = i == SUT_OUTLINE_ROOT || contains_key (node, key) ? i + 1 : node->end;
    }
  return SUT_OUTLINE_NONE;
}

const char *
sut_outline_get_name_in (SutOutline *self, guint node, guint ancestor)
{
  return node_at (self, node)->key
         + (ancestor == SUT_OUTLINE_ROOT ? 0 : strlen (node_at (self, ancestor)->key) + 1);
}
