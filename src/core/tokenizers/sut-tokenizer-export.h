/* Writing the tokenizer.json that goes with a SentencePiece model. */
#pragma once

#include "core/tokenizers/sut-tokenizer.h"

/* Puts @tokens, which are @tokenizer's pieces as a model's rows and have no gaps, into a copy of @pattern, an
 * earlier tokenizer.json. That keeps how it cuts words and which tokens it puts around a text. Its
 * vocabulary, normalisation rules and ids are replaced. Returns: (transfer full) */
GBytes *sut_tokenizer_export_json (SutTokenizer *tokenizer, const SutPieces *tokens, SutJsonDoc *pattern,
                                   GError **error);

/* Returns: (transfer full): a pattern for a model that had no tokenizer.json. It puts the token @first before
 * each text and @last after it; both may be NULL. */
SutJsonDoc *sut_tokenizer_export_new_pattern (const char *first, const char *last);
