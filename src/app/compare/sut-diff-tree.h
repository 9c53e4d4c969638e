/* A diff laid over an outline, with a tally for every node. Made on a worker, then used on the main thread.
 */
#pragma once

#include "app/compare/sut-diff-account.h"
#include "core/analysis/sut-model-map.h"
#include "core/analysis/sut-outline.h"
#include "core/model/sut-model.h"

typedef struct
{
  guint counts[SUT_N_DIFF_STATUSES]; /* of the leaves at or below the node */
  double largest;                    /* their greatest relative L2; 0 if none has one */
} SutTally;

/* What is compared, and how. */
typedef struct
{
  SutModel *a, *b;
  SutLinks *links; /* nullable: A is seen through them */
  SutTolerance tolerance;
} SutDiffSides;

/* Read these fields freely. */
typedef struct
{
  SutModel *a, *b;
  SutLinks *links;
  GPtrArray *map;          /* of SutMapSection */
  SutDiffAccount *account; /* NULL until the owner sets it, once the diff has run */
  SutDiff *diff;
  SutOutline *outline; /* a leaf's item is its pair */
  SutDiffHint *hint;   /* nullable */
  SutTally *tallies;   /* for each node, as of the last sut_diff_tree_count() */
  double full_bar;     /* the greatest finite relative L2 */
} SutDiffTree;

/* Reads no data. Returns: (transfer full) */
SutDiffTree *sut_diff_tree_new (const SutDiffSides *sides);
/* Whether comparing @sides would give the same. */
gboolean sut_diff_tree_compares (const SutDiffTree *self, const SutDiffSides *sides);
/* Returns: (transfer none) (nullable): why the pair @item differs. */
const SutExplanation *sut_diff_tree_explain (const SutDiffTree *self, guint item);
/* Whether B is A as it was opened. */
gboolean sut_diff_tree_has_original (const SutDiffTree *self);
void sut_diff_tree_free (SutDiffTree *self);

/* Takes in the results that have arrived. Returns: whether there were any. */
gboolean sut_diff_tree_count (SutDiffTree *self);

/* Whether a pair of @status is known to differ. */
gboolean sut_status_differs (SutDiffStatus status);
/* The greater, the more there is to tell of @result. */
double sut_result_get_weight (const SutDiffResult *result);
guint sut_tally_count_differences (const SutTally *self);
/* Returns: (transfer full): "3 only in A" */
char *sut_status_dup_count_text (SutDiffStatus status, guint count);
/* Returns: (transfer full): a relative L2 in three digits. */
char *sut_word_change (double rel_l2);
/* Returns: (transfer full): printable: what renaming A by @hint would gain. */
char *sut_word_hint (const SutDiffHint *hint);
