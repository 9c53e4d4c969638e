/* The difference between two checkpoints, A and B. Making a diff pairs the keys and reads nothing; the
 * figures are computed afterwards and can be watched from another thread as they arrive.
 *
 * Values are compared, not bytes: dtypes may differ, -0 equals 0, and NaN equals NaN. The figures do not
 * depend on the number of threads. */
#pragma once

#include "core/model/sut-links.h"

typedef struct _SutDiff SutDiff;

typedef enum
{
  SUT_DIFF_PENDING, /* not computed yet */
  SUT_DIFF_SAME,
  SUT_DIFF_CHANGED,
  SUT_DIFF_SHAPE, /* the shapes differ, or one side is a tensor and the other is not */
  SUT_DIFF_ONLY_A,
  SUT_DIFF_ONLY_B,
  SUT_DIFF_OPAQUE, /* a side has neither values nor bytes that could be compared */
  SUT_N_DIFF_STATUSES,
} SutDiffStatus;

/* An element has changed if |a - b| > @absolute + @relative * |b|, as numpy.isclose() has it. */
typedef struct
{
  double absolute;
  double relative;
} SutTolerance;

typedef struct
{
  const char *key;
  SutEntry *a, *b; /* one may be NULL; each holds a tensor or a plain value */
} SutDiffPair;

typedef struct
{
  SutDiffStatus status;
  gboolean has_figures; /* two tensors were compared element by element; else the rest is 0 or NaN */

  gint64 changed;       /* elements, @nonfinite among them */
  gint64 nonfinite;     /* places where a side is NaN or infinite and the other is not the same */
  double share_changed; /* from 0 to 1 */

  /* Over the places where both sides are finite. */
  double max_abs, mean_abs;
  double rel_l2; /* the norm of A - B over A's; infinite if only A's is 0 */
  double cosine; /* 1 if both sides are all zeros, NaN if just one is */
  double norm_a, norm_b;
} SutDiffResult;

/* Pairs by key: A's keys in A's order, then those only in B. Plain values and pairs that need no reading
 * have their status at once. @tolerance: (nullable): exact by default. Returns: (transfer full) */
SutDiff *sut_diff_new (SutCheckpoint *a, SutCheckpoint *b, const SutTolerance *tolerance);
SutDiff *sut_diff_ref (SutDiff *self);
void sut_diff_unref (SutDiff *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutDiff, sut_diff_unref)

/* The source of pending @links as side A of a diff: what is linked lies under the template's keys, joined,
 * split or transposed as the link says, and the rest under its own. Reads nothing. Returns: (transfer full)
 */
SutCheckpoint *sut_diff_follow_links (SutLinks *links);

SutTolerance sut_diff_get_tolerance (SutDiff *self);
guint sut_diff_get_length (SutDiff *self);
/* Returns: (transfer none) */
const SutDiffPair *sut_diff_get_pair (SutDiff *self, guint index);
/* Whether either side of @pair is a tensor. */
gboolean sut_diff_pair_has_tensor (const SutDiffPair *pair);

/* Any thread may call these two at any time; they never block. */

/* Returns: (transfer none): SUT_DIFF_PENDING until it is known, and constant from then on. */
const SutDiffResult *sut_diff_get_result (SutDiff *self, guint index);
/* The number of pairs that have @status now. Poll SUT_DIFF_PENDING's to learn of new results. */
guint sut_diff_count (SutDiff *self, SutDiffStatus status);

/* Computes every pending pair on all cores; keys that are tied on both sides are read once. Blocks.
 * Announces its own work to @job. What was finished before a failure or a cancellation is kept. */
gboolean sut_diff_run (SutDiff *self, SutJob *job, GError **error);
/* The same for one pair. It may be called while sut_diff_run() is under way, to jump the queue. */
gboolean sut_diff_run_pair (SutDiff *self, guint index, SutJob *job, GError **error);

/* For JSON: "same", "only_a", ... */
const char *sut_diff_status_name (SutDiffStatus status);
/* For people, translated: "same", "only in A", ... */
const char *sut_diff_status_title (SutDiffStatus status);

/* One side has its keys under a wrapper (`module.`, `distilbert.`, `state_dict/`) that the other lacks. */
typedef struct
{
  char *prefix;
  gboolean in_a;      /* A has the wrapper; else B has */
  char *other_prefix; /* what B has in the place of A's wrapper; mostly "" */
  guint gained;       /* how many more keys pair up after @step */
  char *step;         /* the text of a step that lines A's keys up with B's */
} SutDiffHint;

/* Reads no data. Returns: (transfer full) (nullable): NULL unless such a step would pair many more keys. */
SutDiffHint *sut_diff_find_hint (SutDiff *self);
void sut_diff_hint_free (SutDiffHint *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutDiffHint, sut_diff_hint_free)
