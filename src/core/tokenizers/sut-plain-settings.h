/* What a vocab.json or vocab.txt leaves to the tokenizer's class in transformers. */
#pragma once

#include "core/tokenizers/sut-tokenizer.h"

/* Gives @tokenizer, whose pieces are read, its spelling, special tokens and pipeline, and says in its
 * `assumed` or `no_encoding` what was chosen. */
void sut_plain_settings_apply (SutTokenizer *tokenizer, const SutTokenizerContext *context);
