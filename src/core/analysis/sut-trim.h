/* Which rows a trim keeps, and what that costs. Counting a corpus is the slow part and is done once; what
 * follows from the counts is quick. Everything here is immutable once made, so any thread may use it. */
#pragma once

#include "core/analysis/sut-alignment.h"

typedef struct _SutTrim SutTrim;

/* For a @top: every piece that the corpus uses. */
#define SUT_TRIM_ALL ((gint64) -1)

/* Any pointer may be NULL. With neither @ids nor @corpus, every token is kept but those that are dropped, or,
 * if scripts are only kept, those of other scripts.
 * Lists end with NULL. Scripts are named as sut-script.h parses them. */
typedef struct
{
  const char *ids;                       /* a file of rows to keep */
  const char *corpus;                    /* a file of text */
  const char *const *keep, *const *drop; /* pieces, as the tokenizer spells them; they overrule scripts */
  const char *const *keep_scripts, *const *drop_scripts;
  gboolean
      has_top; /* SUT_TRIM_ALL will not be asked for, so a tokenizer.json need not count the corpus too */
} SutTrimOptions;

typedef struct
{
  gint64 n_rows;   /* that are left, before any padding */
  double coverage; /* the share of the corpus's tokens whose piece is kept, from 0 to 1 */
  double growth;   /* the corpus's tokens after the trim over those before, from 1 up; an estimate */
} SutTrimEstimate;

/* Reads the files that @options names. The counts of the last corpus are remembered for as long as neither it
 * nor the tokenizer changes, so trying other options is quick. Returns: (transfer full) */
SutTrim *sut_trim_new (SutVocabulary *vocabulary, const SutTrimOptions *options, SutJob *job, GError **error);
SutTrim *sut_trim_ref (SutTrim *self);
void sut_trim_unref (SutTrim *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutTrim, sut_trim_unref)

/* The ordinary pieces that the corpus uses: the highest @top that makes a difference. */
gint64 sut_trim_count_used (SutTrim *self);
/* What keeping the @top most frequent ordinary pieces gives. Takes milliseconds, so a slider may call it. For
 * the bytes saved, multiply the rows that go by sut_vocab_axes_get_row_size(). */
SutTrimEstimate sut_trim_estimate (SutTrim *self, gint64 top);
/* The plan itself; not for the main thread. @notes: (nullable). Returns: (transfer full) */
SutAlignment *sut_trim_align (SutTrim *self, gint64 top, gint64 pad_to, SutNotes *notes, GError **error);
