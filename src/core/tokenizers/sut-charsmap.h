/* SentencePiece's table of normalisation rules, and the two ways in which it is applied. Immutable. */
#pragma once

#include "core/tokenizers/sut-tokenizer.h"
#include "core/tokenizers/sut-trie.h"

/* Zeroed, it has no rules. */
typedef struct
{
  guint32 *units;
  gsize n_units;
  char *replacements; /* each ends with a NUL */
  gsize replacements_size;
} SutCharsmap;

/* @name is the file to blame in errors. */
gboolean sut_charsmap_init (SutCharsmap *self, const guint8 *data, gsize size, const char *name,
                            GError **error);
void sut_charsmap_clear (SutCharsmap *self);

/* Appends @text, which need not be UTF-8, to the empty @out as SentencePiece normalises it for @tokenizer.
 * @whole: (nullable): texts that pass unchanged. */
void sut_charsmap_apply_like_sentencepiece (const SutCharsmap *self, SutTokenizer *tokenizer,
                                            const SutTrie *whole, const char *text, gsize length,
                                            GString *out);
/* Appends @text, which is UTF-8, as tokenizer.json's `Precompiled` does. */
void sut_charsmap_apply_precompiled (const SutCharsmap *self, const char *text, gsize length, GString *out);
