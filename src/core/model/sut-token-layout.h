/* How a family of models lays a SentencePiece model's pieces out as rows. The file does not say: the
 * family's tokenizer class in transformers decides it. A new family is one row in sut-token-layout.c. */
#pragma once

#include "core/tokenizers/sut-tokenizer.h"

typedef struct
{
  const char *key; /* in tokenizer_config.json */
  const char *text;
} SutSpecialToken;

/* Lists end with NULL, and any pointer may be NULL. */
typedef struct
{
  const char *title; /* set for a family whose tokenizer class is known in full */
  const char *const *model_types;
  const char *const *classes; /* without "Tokenizer" */
  const char *file_name;      /* under which the class looks for the SentencePiece model */
  gboolean is_unknown;        /* rows are not the pieces' ids, and only a tokenizer.json says what they are */

  const char *const *first_tokens; /* what the class takes the first rows to be */
  guint n_replaced;                /* so many leading pieces give way to those */
  int n_sentinels;                 /* follow the pieces, unless `extra_ids` says otherwise */
  const char *last_token;          /* follows the pieces */

  const SutSpecialToken *special_tokens; /* the class's defaults */
  const char *before_text, *after_text;  /* the tokens that it puts around a text */
  const char *training;                  /* options of SentencePiece's trainer that suit it */
} SutTokenLayout;

/* All three may be NULL: `model_type`, `tokenizer_class`, and the name of the SentencePiece model.
 * Returns: (transfer none): without a match, the layout in which the rows are the pieces. */
const SutTokenLayout *sut_token_layout_find (const char *model_type, const char *tokenizer_class,
                                             const char *file_name);

/* Returns: (transfer full): the rows of the SentencePiece model @tokenizer. @n_sentinels are appended unless
 * it has sentinels of its own. */
SutPieces *sut_token_layout_apply (const SutTokenLayout *self, SutTokenizer *tokenizer, int n_sentinels);

/* Whether @tokenizer starts with the pieces that the family's class takes for granted. */
gboolean sut_token_layout_suits (const SutTokenLayout *self, SutTokenizer *tokenizer);

/* Returns: the highest sentinel's number plus one, or 0. */
int sut_token_layout_count_sentinels (const SutPieces *tokens);
