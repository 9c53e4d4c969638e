/* Text to ids, as the tokenizer's own library gives them, with no special tokens put around it. Immutable,
 * so any number of threads may use one. Making one takes up to half a second: keep it. */
#pragma once

#include "core/tokenizers/sut-tokenizer.h"

typedef struct _SutEncoder SutEncoder;

/* @rows: (nullable): a model's tokens by row (SutVocabulary's `tokens`). With them, ids are rows and the
 * tokens that side files add are found too; without, ids are the file's own. Neither argument need outlive
 * the call. Fails, naming it, at a step of the tokenizer that Suture does not know.
 * Returns: (transfer full) */
SutEncoder *sut_encoder_new (SutTokenizer *tokenizer, const SutPieces *rows, GError **error);
/* The same for sut_encoder_encode_bytes() alone, which needs no step but the model. */
SutEncoder *sut_encoder_new_bare (SutTokenizer *tokenizer, const SutPieces *rows, GError **error);
void sut_encoder_unref (SutEncoder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutEncoder, sut_encoder_unref)

/* Every id that it gives is below this. */
gint64 sut_encoder_count_ids (SutEncoder *self);

/* Appends the ids of @text (@length bytes, or -1) to @ids, an array of gint64. A byte that is not UTF-8
 * counts as U+FFFD. */
gboolean sut_encoder_encode (SutEncoder *self, const char *text, gssize length, GArray *ids, GError **error);

/* Appends the ids that the model alone makes of @bytes, which are what sut_tokenizer_get_piece_bytes() gives
 * and need not be UTF-8: nothing is normalised, split or cut out, and no space is put in front.
 * Returns: FALSE, with nothing appended, if the pieces cannot spell all of them. */
gboolean sut_encoder_encode_bytes (SutEncoder *self, const char *bytes, gsize length, GArray *ids);
