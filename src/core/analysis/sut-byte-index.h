/* A vocabulary's tokens by the bytes that they stand for, which is how tokens of two families compare. */
#pragma once

#include "core/model/sut-vocabulary.h"

typedef struct _SutByteIndex SutByteIndex;

/* @among: (nullable): for each token, whether to list it. Special tokens and those without a row never are.
 * Returns: (transfer full) */
SutByteIndex *sut_byte_index_new (SutVocabulary *vocabulary, const guint8 *among);
void sut_byte_index_free (SutByteIndex *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutByteIndex, sut_byte_index_free)

/* Returns: the row, or SUT_NO_ID. An ordinary piece wins over a byte piece, and else the first. */
gint64 sut_byte_index_find (const SutByteIndex *self, const char *bytes, gsize length);
