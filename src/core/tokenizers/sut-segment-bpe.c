/* Byte-pair encoding: start from characters, and keep joining the best pair of neighbours, the leftmost of
 * equals. In a list of merges the earliest is best; SentencePiece takes the pair that makes the piece with
 * the highest score. */
#include "core/tokenizers/sut-segmenter.h"

#include <string.h>

#define NONE (-1)

typedef struct
{
  gint32 previous, next;
  gint32 id;          /* NONE if it is no piece */
  guint32 start, end; /* in the word; @end is 0 once it has joined its left neighbour */
  guint32 node;       /* SentencePiece: where its text leads in the trie */
  gboolean is_frozen; /* a user-defined piece */
} Symbol;

typedef struct
{
  double cost;
  gint32 left, right;
  guint32 end;    /* of @right at the time; the pair is stale if that has changed */
  guint32 result; /* an id, or for SentencePiece a node */
} Pair;

typedef struct
{
  const SutSegmenter *segmenter;
  const char *word;
  SutSegmentation *out;
  Symbol *symbols;
  gint32 n_symbols;
  Pair *heap;
  gsize n_pairs;
  GHashTable *cuts; /* nullable: for an unused piece's id, the size of the left half that made it */
} Joiner;

static guint
hash_merge (gconstpointer data)
{
  const SutMerge *merge = data;

  return merge->left * 0x9E3779B1U + merge->right;
}

static gboolean
have_same_halves (gconstpointer a, gconstpointer b)
{
  const SutMerge *first = a, *second = b;

  return first->left == second->left && first->right == second->right;
}

GHashTable *
sut_segmenter_index_merges (GArray *merges)
{
  GHashTable *index = g_hash_table_new (hash_merge, have_same_halves);

  for (guint i = 0; i < merges->len; i++)
    g_hash_table_add (index, &g_array_index (merges, SutMerge, i));
  return index;
}

static inline gboolean
comes_first (const Pair *a, const Pair *b)
{
  return a->cost < b->cost || (a->cost == b->cost && a->left < b->left);
}

static void
push_pair (Joiner *self, Pair pair)
{
  gsize at = self->n_pairs++;

  for (; at > 0 && comes_first (&pair, &self->heap[(at - 1) / 2]); at = (at - 1) / 2)
    self->heap[at] = self->heap[(at - 1) / 2];
  self->heap[at] = pair;
}

static Pair
pop_pair (Joiner *self)
{
  Pair best = self->heap[0], last = self->heap[--self->n_pairs];
  gsize at = 0;

  for (gsize child = 1; child < self->n_pairs; child = 2 * at + 1)
    {
      child += child + 1 < self->n_pairs && comes_first (&self->heap[child + 1], &self->heap[child]);
      if (!comes_first (&self->heap[child], &last))
        break;
      self->heap[at] = self->heap[child];
      at = child;
    }
  self->heap[at] = last;
  return best;
}

static gboolean
rate_by_list (Joiner *self, const Symbol *left, const Symbol *right, Pair *pair)
{
  const SutMerge *merge = g_hash_table_lookup (self->segmenter->merges, &(SutMerge){ left->id, right->id });

  if (merge == NULL)
    return FALSE;
  pair->cost = (double) (merge - (const SutMerge *) self->segmenter->tokenizer->merges->data);
  pair->result = merge->result;
  return TRUE;
}

static gboolean
rate_by_score (Joiner *self, const Symbol *left, const Symbol *right, Pair *pair)
{
  const SutTrie *trie = &self->segmenter->pieces;
  gint32 id;

  pair->result = sut_trie_walk (trie, left->node, self->word + right->start, right->end - right->start);
  id = trie->nodes[pair->result].value;
  if (id < 0 || left->is_frozen || right->is_frozen)
    return FALSE;

  pair->cost = -self->segmenter->scores[id];
  if (sut_pieces_get (self->segmenter->tokenizer->pieces, id)->type == SUT_PIECE_UNUSED)
    {
      if (self->cuts == NULL)
        self->cuts = g_hash_table_new (NULL, NULL);
      g_hash_table_insert (self->cuts, GINT_TO_POINTER (id), GUINT_TO_POINTER (left->end - left->start));
    }
  return TRUE;
}

static void
consider (Joiner *self, gint32 left)
{
  Pair pair = { .left = left, .right = left != NONE ? self->symbols[left].next : NONE };

  if (pair.right == NONE)
    return;
  pair.end = self->symbols[pair.right].end;
  if ((self->segmenter->merges != NULL ? rate_by_list : rate_by_score) (self, &self->symbols[left],
                                                                        &self->symbols[pair.right], &pair))
    push_pair (self, pair);
}

static void
join_symbols (Joiner *self)
{
  /* Each join takes one pair and adds at most two. */
  self->heap = sut_segmentation_borrow (self->out, 1, (gsize) 2 * self->n_symbols * sizeof (Pair));
  self->symbols[self->n_symbols - 1].next = NONE;
  for (gint32 i = 0; i < self->n_symbols; i++)
    consider (self, i);

  while (self->n_pairs > 0)
    {
      Pair pair = pop_pair (self);
      Symbol *left = &self->symbols[pair.left], *right = &self->symbols[pair.right];

      if (left->end == 0 || right->end != pair.end)
        continue;
      left->end = right->end;
      left->next = right->next;
      left->node = pair.result;
      left->id = self->segmenter->merges != NULL ? (gint32) pair.result
                                                 : self->segmenter->pieces.nodes[pair.result].value;
      right->end = 0;
      if (left->next != NONE)
        self->symbols[left->next].previous = pair.left;
      consider (self, left->previous);
      consider (self, pair.left);
    }
}

static Symbol *
add_symbol (Joiner *self, gint32 id, gsize start, gsize end)
{
  gint32 at = self->n_symbols++;

  self->symbols = sut_segmentation_borrow (self->out, 0, self->n_symbols * sizeof (Symbol));
  self->symbols[at] = (Symbol){ at - 1, at + 1, id, start, end };
  return &self->symbols[at];
}

static void
start_by_score (Joiner *self, gsize length)
{
  const SutSegmenter *segmenter = self->segmenter;

  for (gsize at = 0, size; at < length; at += size)
    {
      gint32 id;
      gsize whole =
          sut_trie_match (&segmenter->user_defined, SUT_TRIE_ROOT, self->word + at, length - at, &id);
      Symbol *symbol;
      guint32 node;

      size = whole > 0 ? whole : sut_segmenter_measure (self->word + at, length - at);
      node = sut_trie_walk (&segmenter->pieces, SUT_TRIE_ROOT, self->word + at, size);
      symbol = add_symbol (self, segmenter->pieces.nodes[node].value, at, at + size);
      symbol->node = node;
      symbol->is_frozen = whole > 0;
    }
}

/* Returns: the id of the character at @at, with the marks that its place in the word gives it, or NONE. */
static gint32
find_character (Joiner *self, gsize at, gsize size, gsize length)
{
  const SutTrie *trie = &self->segmenter->pieces;
  const char *prefix = self->segmenter->tokenizer->prefix, *suffix = self->segmenter->tokenizer->suffix;
  guint32 node = SUT_TRIE_ROOT;

  if (prefix != NULL && (at > 0 || self->out->is_later_part))
    node = sut_trie_walk (trie, node, prefix, strlen (prefix));
  node = sut_trie_walk (trie, node, self->word + at, size);
  if (suffix != NULL && at + size == length && !self->out->is_earlier_part)
    node = sut_trie_walk (trie, node, suffix, strlen (suffix));
  return trie->nodes[node].value;
}

/* With a list of merges, unknown characters are dealt with first, and what stands for them may merge. */
static void
start_by_list (Joiner *self, gsize length)
{
  GArray *ids = self->out->ids;
  guint first = ids->len;

  for (gsize at = 0, size; at < length; at += size)
    {
      gint32 id;

      size = sut_segmenter_measure (self->word + at, length - at);
      id = find_character (self, at, size, length);
      if (id >= 0)
        sut_segmentation_add (self->out, id);
      else
        sut_segmenter_add_unknown (self->segmenter, self->word + at, size, self->out);
    }
  for (guint i = first; i < ids->len; i++)
    add_symbol (self, (gint32) g_array_index (ids, gint64, i), i - first, i - first + 1);
  g_array_set_size (ids, first);
}

/* An unused piece is a stepping stone: it is cut again where it was joined. */
static void
add_by_text (Joiner *self, const char *text, gsize size)
{
  const SutTrie *trie = &self->segmenter->pieces;
  gint32 id = trie->nodes[sut_trie_walk (trie, SUT_TRIE_ROOT, text, size)].value;
  gsize cut =
      self->cuts != NULL ? GPOINTER_TO_UINT (g_hash_table_lookup (self->cuts, GINT_TO_POINTER (id))) : 0;

  if (id < 0)
    sut_segmenter_add_unknown (self->segmenter, text, size, self->out);
  else if (cut == 0)
    sut_segmentation_add (self->out, id);
  else
    {
      add_by_text (self, text, cut);
      add_by_text (self, text + cut, size - cut);
    }
}

void
sut_segment_bpe (const SutSegmenter *self, const char *word, gsize length, SutSegmentation *out)
{
  Joiner joiner = { self, word, out };
  guint32 whole =
      self->ignores_merges ? sut_trie_walk (&self->pieces, SUT_TRIE_ROOT, word, length) : SUT_TRIE_NOWHERE;

  if (self->pieces.nodes[whole].value >= 0)
    {
      sut_segmentation_add (out, self->pieces.nodes[whole].value);
      return;
    }

  (self->merges != NULL ? start_by_list : start_by_score) (&joiner, length);
  if (joiner.n_symbols == 0)
    return;
  join_symbols (&joiner);
  for (gint32 at = 0; at != NONE; at = joiner.symbols[at].next)
    {
      const Symbol *symbol = &joiner.symbols[at];

      if (symbol->id != NONE && joiner.cuts == NULL)
        sut_segmentation_add (out, symbol->id);
      else
        add_by_text (&joiner, word + symbol->start, symbol->end - symbol->start);
    }
  g_clear_pointer (&joiner.cuts, g_hash_table_unref);
}
