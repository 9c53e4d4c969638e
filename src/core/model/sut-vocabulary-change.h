/* A vocabulary with tokens dropped, added or renamed. A folder holds up to three copies of its tokenizer,
 * each with ids of its own, and nothing in transformers compares them: so all are changed alike. */
#pragma once

#include "core/model/sut-vocabulary.h"

typedef struct _SutTokenizerCopies SutTokenizerCopies;

/* Reads the copies that @vocabulary has not read already. Immutable. Returns: (transfer full) */
SutTokenizerCopies *sut_tokenizer_copies_new (SutVocabulary *vocabulary, GError **error);
void sut_tokenizer_copies_free (SutTokenizerCopies *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutTokenizerCopies, sut_tokenizer_copies_free)

/* Adds to @keep, which has an entry for each row below sut_vocabulary_get_extent(), what any copy or side
 * file cannot do without, and the rows without a token. */
void sut_tokenizer_copies_keep_required (SutTokenizerCopies *self, guint8 *keep);

/* Carries out @change, whose `keep` goes by rows as above, and which either adds or renames. New tokens take
 * the spare rows first.
 * @targets: (out) (transfer full): the new row of each old one, or SUT_NO_ID.
 * Returns: (transfer full): the new vocabulary, with the rewritten tokenizers among its files. */
SutVocabulary *sut_tokenizer_copies_change (SutTokenizerCopies *self, const SutTokenizerChange *change,
                                            gint64 **targets, GError **error);
