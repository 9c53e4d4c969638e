/* The best-scoring way to spell a word. Runs of one character tie all the time, so the order of the
 * comparisons and the precision of each sum are the libraries' own: SentencePiece stores its sums as float.
 */
#include "core/tokenizers/sut-segmenter.h"

#include <string.h>

#define UNKNOWN (-1)

/* The best path that ends at a byte, by its last piece. */
typedef struct
{
  double score;
  guint32 size; /* 0 while there is none */
  gint32 id;
} Path;

static inline void
offer (const SutSegmenter *self, Path *best, double score, gsize size, gint32 id)
{
  if (best->size == 0 || score > best->score)
    *best = (Path){ self->is_sentencepiece ? (float) score : score, size, id };
}

static void
find_paths (const SutSegmenter *self, const char *word, gsize length, Path *paths)
{
  for (gsize start = 0, size; start < length; start += size)
    {
      double so_far = paths[start].score, unknown = so_far + self->unknown_score;
      guint32 node = SUT_TRIE_ROOT;
      gboolean has_own_piece = FALSE;

      size = sut_segmenter_measure (word + start, length - start);
      for (gsize end = start;
           end < length && (node = sut_trie_step (&self->pieces, node, word[end])) != SUT_TRIE_NOWHERE; end++)
        {
          gint32 id = self->pieces.nodes[node].value;

          if (id < 0)
            continue;
          offer (self, &paths[end + 1], so_far + self->scores[id], end + 1 - start, id);
          has_own_piece |= end + 1 - start == size;
        }
      if (!has_own_piece)
        offer (self, &paths[start + size], self->is_sentencepiece ? (float) unknown : unknown, size, UNKNOWN);
    }
}

/* Stores each piece of the best path where it starts, instead of where it ends. */
static void
reverse_path (Path *paths, gsize length)
{
  Path last = paths[length];

  for (gsize at = length; at > 0;)
    {
      Path earlier = paths[at -= last.size];

      paths[at] = last;
      last = earlier;
    }
}

void
sut_segment_unigram (const SutSegmenter *self, const char *word, gsize length, SutSegmentation *out)
{
  Path *paths = sut_segmentation_borrow (out, 0, (length + 1) * sizeof (Path));

  memset (paths, 0, (length + 1) * sizeof (Path));
  find_paths (self, word, length, paths);
  reverse_path (paths, length);

  for (gsize at = 0; at < length; at += paths[at].size)
    if (paths[at].id == UNKNOWN || (paths[at].id == self->unknown && !self->tokenizer->byte_fallback))
      sut_segmenter_add_unknown (self, word + at, paths[at].size, out);
    else
      sut_segmentation_add (out, paths[at].id);
}
