/* How a corpus uses a vocabulary, and how much longer it gets without some of the pieces. */
#pragma once

#include "core/model/sut-vocabulary.h"
#include "core/tokenizers/sut-corpus.h"

/* Counts @path by rows with @tokenizer, which is one of @vocabulary's. The last results are remembered for as
 * long as neither changes. Returns: (transfer full) */
SutCorpusCounts *sut_usage_count (SutVocabulary *vocabulary, SutTokenizer *tokenizer, const char *path,
                                  SutJob *job, GError **error);

static inline gint64
sut_usage_get (const SutCorpusCounts *counts, gint64 row)
{
  return counts != NULL && row >= 0 && row < counts->n_ids ? counts->counts[row] : 0;
}

/* The ways in which shorter pieces spell each piece that a corpus uses. Immutable. */
typedef struct _SutRespelling SutRespelling;

/* @among: for each token, whether any trim may keep it. Returns: (transfer full) */
SutRespelling *sut_respelling_new (SutVocabulary *vocabulary, const SutCorpusCounts *counts,
                                   const guint8 *among);
void sut_respelling_free (SutRespelling *self);
/* Returns: how many tokens the corpus gains if each piece that @keep leaves out is spelt with the fewest that
 * stay. A tokenizer may do a little worse, or better by joining parts of neighbours. */
gint64 sut_respelling_count_gain (const SutRespelling *self, const guint8 *keep);
