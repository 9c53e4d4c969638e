#include "core/tokenizers/sut-trie.h"

#include <string.h>

#define N_BYTES 256
#define FREE G_MAXUINT32
/* Room for several children is sought only this far from the end, which keeps building linear. */
#define SEARCH_WINDOW 1024

/* A node whose children are still to be placed, and the keys below it. */
typedef struct
{
  guint32 node, depth, first, end;
} Branch;

typedef struct
{
  const SutTrieKey *keys;
  SutTrieNode *nodes;
  gsize room, used, first_free;
  GArray *pending; /* of Branch */
} Builder;

static int
compare_keys (gconstpointer a, gconstpointer b)
{
  const SutTrieKey *first = a, *second = b;
  int order = memcmp (first->text, second->text, MIN (first->length, second->length));

  if (order != 0)
    return order;
  return first->length != second->length ? (first->length > second->length) - (first->length < second->length)
                                         : (first->value > second->value) - (first->value < second->value);
}

/* Any byte may be tried from any base, so a whole row of free nodes follows the used ones. */
static void
make_room (Builder *self)
{
  gsize needed = self->used + (gsize) 2 * N_BYTES;

  if (needed <= self->room)
    return;
  self->nodes = g_renew (SutTrieNode, self->nodes, needed + needed / 4);
  for (; self->room < needed + needed / 4; self->room++)
    self->nodes[self->room] = (SutTrieNode){ 0, FREE, -1 };
}

static gboolean
fits (const Builder *self, gsize base, const guint8 *bytes, guint count)
{
  for (guint i = 0; i < count; i++)
    if (self->nodes[base + bytes[i]].parent != FREE)
      return FALSE;
  return TRUE;
}

/* @bytes ascend. */
static gsize
find_base (Builder *self, const guint8 *bytes, guint count)
{
  gsize at;

  while (self->nodes[self->first_free].parent != FREE)
    self->first_free++;
  at = self->first_free;
  if (count > 1 && at + SEARCH_WINDOW < self->used)
    at = self->used - SEARCH_WINDOW;
  while (!fits (self, at - bytes[0], bytes, count))
    at++;
  return at - bytes[0];
}

static void
place_children (Builder *self, Branch branch)
{
  guint8 bytes[N_BYTES];
  guint32 starts[N_BYTES + 1];
  guint count = 0;
  gsize base;

  for (guint32 i = branch.first; i < branch.end; i++)
    if (self->keys[i].length == branch.depth)
      self->nodes[branch.node].value = branch.depth > 0 ? self->keys[i].value : -1;
    else if (count == 0 || bytes[count - 1] != (guint8) self->keys[i].text[branch.depth])
      {
        bytes[count] = self->keys[i].text[branch.depth];
        starts[count++] = i;
      }
  if (count == 0)
    return;

  starts[count] = branch.end;
  base = find_base (self, bytes, count);
  self->nodes[branch.node].base = base;
  for (guint i = count; i-- > 0;)
    {
      Branch child = { base + bytes[i], branch.depth + 1, starts[i], starts[i + 1] };

      self->nodes[child.node].parent = branch.node;
      g_array_append_val (self->pending, child);
    }
  self->used = MAX (self->used, base + bytes[count - 1] + 1);
  make_room (self);
}

void
sut_trie_init (SutTrie *self, GArray *keys)
{
  g_autoptr (GArray) pending = g_array_new (FALSE, FALSE, sizeof (Branch));
  /* The first row holds no child, so that no base is negative. */
  Builder builder = { (SutTrieKey *) keys->data, .used = N_BYTES, .first_free = N_BYTES, .pending = pending };

  g_array_sort (keys, compare_keys);
  make_room (&builder);
  place_children (&builder, (Branch){ SUT_TRIE_ROOT, 0, 0, keys->len });
  while (pending->len > 0)
    {
      Branch branch = g_array_index (pending, Branch, pending->len - 1);

      g_array_set_size (pending, pending->len - 1);
      place_children (&builder, branch);
    }
  self->nodes = builder.nodes;
}

void
sut_trie_clear (SutTrie *self)
{
  g_clear_pointer (&self->nodes, g_free);
}
