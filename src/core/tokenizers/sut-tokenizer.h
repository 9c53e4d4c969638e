/* A tokenizer file: its pieces by id, and what says how they are spelt. Immutable once read, so any thread
 * may use it. A new kind of file is one source file and one row in sut-tokenizer.c. */
#pragma once

#include "core/tokenizers/sut-pieces.h"

#define SUT_TOKENIZER_PROBE_SIZE 64

typedef struct _SutTokenizer SutTokenizer;

typedef enum
{
  SUT_ALGORITHM_UNIGRAM,
  SUT_ALGORITHM_BPE,
  SUT_ALGORITHM_WORDPIECE,
  SUT_ALGORITHM_LOOKUP, /* whole words, or single characters */
} SutAlgorithm;

/* How a piece's text stands for bytes. Texts can be compared only within one spelling. */
typedef enum
{
  SUT_SPELLING_METASPACE,  /* `▁the` */
  SUT_SPELLING_BYTE_LEVEL, /* `Ġthe` */
  SUT_SPELLING_WORDPIECE,  /* `the`, `##ing` */
  SUT_SPELLING_OTHER,
} SutSpelling;

typedef struct
{
  const char *id; /* for JSON */
  /* Decides by the first bytes. It cannot fail: a damaged file of this kind is still of this kind. */
  gboolean (*probe) (const guint8 *head, gsize size);
  /* Fills @self from @self->bytes. */
  gboolean (*read) (SutTokenizer *self, GError **error);
} SutTokenizerKind;

extern const SutTokenizerKind sut_tokenizer_sentencepiece;
extern const SutTokenizerKind sut_tokenizer_json;

/* Read these fields freely; only a kind's read() sets them. */
struct _SutTokenizer
{
  const SutTokenizerKind *kind;
  char *name;    /* what to call it in a message */
  GBytes *bytes; /* the whole file */
  SutPieces *pieces;
  SutAlgorithm algorithm;
  SutSpelling spelling;
  gboolean byte_fallback;
  GBytes *charsmap; /* nullable: SentencePiece's normalisation rules */
};

/* Returns: (nullable): the kind of a file that starts with @head. */
const SutTokenizerKind *sut_tokenizer_probe (const guint8 *head, gsize size);

/* @name is the file to blame in errors. Returns: (transfer full) */
SutTokenizer *sut_tokenizer_read (GBytes *bytes, const char *name, GError **error);
SutTokenizer *sut_tokenizer_ref (SutTokenizer *self);
void sut_tokenizer_unref (SutTokenizer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutTokenizer, sut_tokenizer_unref)
