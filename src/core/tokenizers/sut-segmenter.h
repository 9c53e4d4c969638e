/* A tokenizer's model proper, which cuts one prepared word into pieces: unigram, BPE, WordPiece, or a plain
 * look-up. For SentencePiece the word is the whole line. Immutable. */
#pragma once

#include "core/tokenizers/sut-tokenizer.h"
#include "core/tokenizers/sut-trie.h"

typedef struct
{
  SutTokenizer *tokenizer;
  SutTrie pieces;       /* those that text can turn into, to their ids */
  SutTrie user_defined; /* SentencePiece's, which stay whole */
  gboolean has_user_defined;
  gboolean is_sentencepiece; /* it follows that library, and not Hugging Face's */
  gint64 unknown;            /* or SUT_NO_ID */
  gint64 byte_ids[256];      /* likewise */
  gboolean fuses_unknown, ignores_merges;
  gint64 longest_word; /* in characters, for WordPiece */
  double *scores;      /* by id */
  double unknown_score;
  GHashTable *merges; /* nullable: a set of the tokenizer's SutMerge, by their halves */
} SutSegmenter;

/* Where the ids of one text go, and the memory that its words share. */
typedef struct
{
  GArray *ids; /* of gint64, not owned */
  /* For a part of a word: it does not take the form that starts one, or that ends one. */
  gboolean is_later_part, is_earlier_part;
  gboolean lost;          /* some text became the unknown piece, or vanished */
  gboolean after_unknown; /* within this word */
  gpointer memory[2];
  gsize sizes[2];
} SutSegmentation;

void sut_segmenter_init (SutSegmenter *self, SutTokenizer *tokenizer);
void sut_segmenter_clear (SutSegmenter *self);
void sut_segmentation_clear (SutSegmentation *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SutSegmentation, sut_segmentation_clear)

/* @word is shorter than 2 GiB. A byte of it that is not UTF-8 counts as a character. */
void sut_segmenter_run (const SutSegmenter *self, const char *word, gsize length, SutSegmentation *out);

/* For the algorithms: */
void sut_segment_unigram (const SutSegmenter *self, const char *word, gsize length, SutSegmentation *out);
void sut_segment_bpe (const SutSegmenter *self, const char *word, gsize length, SutSegmentation *out);
GHashTable *sut_segmenter_index_merges (GArray *merges);
/* Returns: (transfer none): one of two blocks, grown to @size with its content kept. */
gpointer sut_segmentation_borrow (SutSegmentation *self, int block, gsize size);
void sut_segmentation_add (SutSegmentation *self, gint64 id);
/* Adds what stands for @text, which no piece spells: its bytes, the unknown piece, or nothing. */
void sut_segmenter_add_unknown (const SutSegmenter *self, const char *text, gsize length,
                                SutSegmentation *out);

/* Returns: the size of the first character. A stray byte takes no valid character with it. */
static inline gsize
sut_segmenter_measure (const char *text, gsize length)
{
  gsize size = 1, most = MIN ((gsize) g_utf8_skip[(guchar) text[0]], length);

  while (size < most && (text[size] & 0xC0) == 0x80)
    size++;
  return size;
}
