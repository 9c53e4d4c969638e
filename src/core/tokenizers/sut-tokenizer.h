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
  SUT_SPELLING_OTHER,      /* CLIP's `the</w>` too */
} SutPieceSpelling;

/* One rule of a BPE model, as ids. */
typedef struct
{
  guint32 left, right, result;
} SutMerge;

/* What a step does to one tokenizer file. Ids are that file's own, and a zeroed struct changes nothing. */
typedef struct
{
  /* Nullable: for each id below sut_pieces_count(), whether it stays. What stays keeps its order and is
   * numbered from 0. Pass it through sut_tokenizer_keep_required() first. */
  const guint8 *keep;
  /* New tokens, which get the next ids. A tokenizer.json lists them among its added tokens, with their
   * flags. The other kinds make them pieces (user-defined, in SentencePiece), so leave them out there
   * wherever an added_tokens.json or tokenizer_config.json will hold them. A text that the file has, or
   * @new_text, keeps its id and is only made a token that is found whole in any text. */
  const SutPiece *added;
  guint n_added;
  /* Nullable: the piece @old_text is called @new_text from now on. A file without it is left as it is. */
  const char *old_text, *new_text;
} SutTokenizerChange;

typedef struct
{
  const char *id; /* for JSON */
  /* Nullable. Decides by the first bytes. It cannot fail: a damaged file of this kind is still of this
   * kind. */
  gboolean (*probe) (const guint8 *head, gsize size);
  /* Nullable. Fills @self from @self->bytes. */
  gboolean (*read) (SutTokenizer *self, GError **error);
  /* Nullable. See sut_tokenizer_rewrite(); @new_ids has each id's new one, or SUT_NO_ID. */
  GBytes *(*rewrite) (SutTokenizer *self, const SutTokenizerChange *change, const gint64 *new_ids,
                      GError **error);
} SutTokenizerKind;

extern const SutTokenizerKind sut_tokenizer_sentencepiece;
extern const SutTokenizerKind sut_tokenizer_json;
extern const SutTokenizerKind sut_tokenizer_vocab_json; /* with its merges.txt */
extern const SutTokenizerKind sut_tokenizer_vocab_txt;
extern const SutTokenizerKind sut_tokenizer_gguf;

/* Read these fields freely; only a kind's read() sets them. */
struct _SutTokenizer
{
  const SutTokenizerKind *kind;
  char *name;          /* what to call it in a message */
  GBytes *bytes;       /* the whole file; NULL for GGUF */
  GBytes *merges_file; /* nullable: the merges.txt of a vocab.json */
  SutPieces *pieces;
  SutAlgorithm algorithm;
  SutPieceSpelling spelling;
  gboolean byte_fallback;
  gboolean is_byte_level; /* a character of a piece stands for one byte */
  char *prefix;           /* nullable: marks the later parts of a word, as `##` does */
  char *suffix;           /* nullable: marks the last part of a word, as `</w>` does */
  double *scores;         /* nullable: by id, where the file has more digits than a piece holds */
  GArray *merges;         /* nullable, of SutMerge: earliest first. SentencePiece has no such list. */

  /* Nullable: how text is prepared, as a tokenizer.json would say it, less the vocabulary and the merges.
   * Without it, the four fields below say so in SentencePiece's way. */
  SutJsonDoc *pipeline;
  GBytes *charsmap; /* nullable: SentencePiece's normalisation rules */
  gboolean adds_space, squeezes_spaces, escapes_spaces, space_is_suffix;

  char *assumed;             /* nullable: whole sentences on the settings that the file does not hold */
  const char *assumed_class; /* nullable: the class of transformers that has those settings */
  char *no_encoding;         /* nullable: whole sentences on why text cannot be encoded with it */
};

/* What the files around a vocab.json or vocab.txt say of it. All may be NULL. */
typedef struct
{
  GBytes *merges;          /* merges.txt */
  const SutJson *settings; /* tokenizer_config.json */
  const char *model_type;  /* of config.json */
} SutTokenizerContext;

/* Returns: (nullable): the kind of a file that starts with @head. A vocab.json passes for a tokenizer.json,
 * and a vocab.txt for nothing. */
const SutTokenizerKind *sut_tokenizer_probe (const guint8 *head, gsize size);

/* Reads a SentencePiece model or a tokenizer.json. @name is the file to blame in errors.
 * Returns: (transfer full) */
SutTokenizer *sut_tokenizer_read (GBytes *bytes, const char *name, GError **error);
/* Reads a vocab.json if @name ends in `.json`, and else a vocab.txt. Returns: (transfer full) */
SutTokenizer *sut_tokenizer_read_plain (GBytes *bytes, const char *name, const SutTokenizerContext *context,
                                        GError **error);
SutTokenizer *sut_tokenizer_ref (SutTokenizer *self);
void sut_tokenizer_unref (SutTokenizer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutTokenizer, sut_tokenizer_unref)

/* Sets @bytes to the text that @piece stands for: `▁the`, `Ġthe`, WordPiece's `the` and CLIP's `the</w>` all
 * give " the". @piece is spelt as @self spells, but may come from a model's rows.
 * Returns: FALSE for a special token or a sentinel, which stands for no text. */
gboolean sut_tokenizer_get_piece_bytes (SutTokenizer *self, const SutPiece *piece, GString *bytes);

/* Adds to @keep, which has an entry for each id below sut_pieces_count(), what a trimmed file cannot do
 * without: every piece that is not NORMAL, added tokens, sentinels, what the file puts around a text, the
 * lone `▁`, the base alphabet, and all that BPE needs to build a kept piece. */
void sut_tokenizer_keep_required (SutTokenizer *self, guint8 *keep);

/* Returns: (transfer full): the file after @change, with everything else spelt as it was and every id in it
 * true. @merges_file: (out) (optional) (nullable): the new merges.txt of a vocab.json. */
GBytes *sut_tokenizer_rewrite (SutTokenizer *self, const SutTokenizerChange *change, GBytes **merges_file,
                               GError **error);
