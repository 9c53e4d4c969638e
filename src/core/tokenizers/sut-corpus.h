/* How often a corpus uses each token. A corpus is text, one line at a time, or JSON Lines; it may be gzipped
 * or UTF-16, and of any size. */
#pragma once

#include "core/io/sut-job.h"
#include "core/io/sut-notes.h"
#include "core/tokenizers/sut-encoder.h"

/* Read these fields freely. */
typedef struct
{
  gint64 n_texts, n_tokens;
  gint64 n_ids;      /* sut_encoder_count_ids() */
  gint64 *counts;    /* by id */
  GPtrArray *sample; /* of strings: at most some thousand texts, spread evenly over the corpus */
  SutNotes *notes;   /* how it was read */
} SutCorpusCounts;

/* Streams @path through @encoder on all cores. Announces the file's size to @job. A corpus without any text
 * is an error. Returns: (transfer full) */
SutCorpusCounts *sut_corpus_count (const char *path, SutEncoder *encoder, SutJob *job, GError **error);
SutCorpusCounts *sut_corpus_counts_ref (SutCorpusCounts *self);
void sut_corpus_counts_unref (SutCorpusCounts *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutCorpusCounts, sut_corpus_counts_unref)
