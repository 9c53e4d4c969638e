/* Everything that the Vocabulary view shows, worked out on a thread. Immutable once made. */
#pragma once

#include "core/analysis/sut-alignment.h"
#include "core/steps/sut-history.h"

/* One line of the list. */
typedef struct
{
  gint32 old_row, new_row; /* either may be SUT_NO_ID */
  SutRowStatus status;
  const char *folded; /* both texts, for searching */
} SutPair;

/* Read these fields freely. */
typedef struct
{
  SutModel *model;    /* whose vocabulary is the old one */
  SutVocabulary *old; /* NULL if that cannot be read */
  GError *error;      /* why @old or @alignment is NULL; unset if there is just nothing to read */

  SutAlignment *alignment; /* NULL if there is nothing to compare with; then so is the rest */
  char *path;              /* of the new tokenizer */
  char *owner;             /* nullable: the name of B, if the tokenizer is B's */
  SutStep *applied;        /* nullable: the step in force that has made this move */
  GError *obstacle;        /* nullable: why no step can make it */
  GArray *axes;            /* of SutVocabAxis; NULL with an @obstacle */
  GArray *pairs;           /* of SutPair: the new rows, then the dropped ones */
  GStringChunk *texts;
} SutComparison;

typedef struct _SutComparisonRequest SutComparisonRequest;

/* Compares the model of @history with the tokenizer at @path, else with that of @b, else with the one that
 * its latest `vocab-align` took. Both may be NULL. Returns: (transfer full) */
SutComparisonRequest *sut_comparison_request_new (SutHistory *history, SutModel *b, const char *path,
                                                  gint64 pad_to);
void sut_comparison_request_free (SutComparisonRequest *self);

/* Blocks. Returns: (transfer full): never NULL. */
SutComparison *sut_comparison_new (const SutComparisonRequest *request, SutJob *job);
SutComparison *sut_comparison_ref (SutComparison *self);
void sut_comparison_unref (SutComparison *self);

/* Returns: (transfer full): @text as it is searched for, and in. */
char *sut_comparison_fold (const char *text);
