/* Finding which of many texts start at a place: a double-array trie over bytes. Immutable. */
#pragma once

#include <glib.h>

#define SUT_TRIE_ROOT 1
/* Leads nowhere and has no value, so a walk may carry on from it. */
#define SUT_TRIE_NOWHERE 0

typedef struct
{
  const char *text;
  guint32 length;
  gint32 value; /* not negative */
} SutTrieKey;

typedef struct
{
  guint32 base; /* the child for a byte lies at this plus the byte */
  guint32 parent;
  gint32 value; /* -1 if no key ends here */
} SutTrieNode;

typedef struct
{
  SutTrieNode *nodes;
} SutTrie;

/* Sorts @keys, an array of SutTrieKey. Empty texts are left out, and of equal ones the highest value wins. */
void sut_trie_init (SutTrie *self, GArray *keys);
void sut_trie_clear (SutTrie *self);

static inline guint32
sut_trie_step (const SutTrie *self, guint32 node, char byte)
{
  guint32 child = self->nodes[node].base + (guchar) byte;

  return self->nodes[child].parent == node ? child : SUT_TRIE_NOWHERE;
}

static inline guint32
sut_trie_walk (const SutTrie *self, guint32 node, const char *text, gsize length)
{
  for (gsize i = 0; i < length && node != SUT_TRIE_NOWHERE; i++)
    node = sut_trie_step (self, node, text[i]);
  return node;
}

/* Returns: the length of the longest start of @text that leads from @node to a key, or 0. Only then is
 * @value left as it is. */
static inline gsize
sut_trie_match (const SutTrie *self, guint32 node, const char *text, gsize length, gint32 *value)
{
  gsize longest = 0;

  for (gsize i = 0; i < length && (node = sut_trie_step (self, node, text[i])) != SUT_TRIE_NOWHERE; i++)
    if (self->nodes[node].value >= 0)
      {
        longest = i + 1;
        *value = self->nodes[node].value;
      }
  return longest;
}
