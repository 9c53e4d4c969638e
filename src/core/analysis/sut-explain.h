/* Why two models differ, where there is a simple reason. A reason is guessed from a few elements and then
 * proved on all of them, so an ordinary fine-tune costs next to nothing. Immutable once made. */
#pragma once

#include "core/analysis/sut-diff.h"
#include "core/model/sut-model.h"

/* Each says how B comes from A. */
typedef enum
{
  SUT_REASON_CAST,
  SUT_REASON_TRANSPOSE,
  SUT_REASON_SCALE,
  SUT_REASON_REORDER, /* of rows */
  SUT_REASON_RENAME,
  SUT_REASON_RESIZE, /* grown or cut along one axis */
  SUT_REASON_TIE,    /* one side leaves the key out because it is tied */
  SUT_REASON_PIECES, /* the vocabularies differ, so rows were paired by their tokens */
  SUT_N_REASONS,
} SutReason;

/* Read these fields freely. */
typedef struct
{
  SutReason reason;
  char *text;            /* a translated phrase for a table's cell; escape before showing */
  const char *other_key; /* RENAME: its name on the other side. TIE: what it is tied to. */
  double factor;         /* SCALE: B is A times this */
  int axis;              /* REORDER, RESIZE, PIECES */
  gint64 count;          /* REORDER: rows that moved. RESIZE: B's less A's. PIECES: the shared tokens. */

  /* Nullable: the two sides lined up in one shape, which are what to draw, and their figures. Set for
   * TRANSPOSE, RESIZE (the part that both have), PIECES (the shared tokens) and TIE. */
  SutTensor *a, *b;
  SutDiffResult result;
  const gint64 *rows_a; /* PIECES: for each of the @count positions along @axis, A's own row */
} SutExplanation;

typedef struct _SutExplanations SutExplanations;

/* @diff has been run to its end. @a and @b give the tokenizers and configurations of its two sides. Blocks.
 * Returns: (transfer full) */
SutExplanations *sut_explanations_new (SutDiff *diff, SutModel *a, SutModel *b, SutJob *job, GError **error);
void sut_explanations_unref (SutExplanations *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutExplanations, sut_explanations_unref)

/* @index is the diff's. Returns: (transfer none) (nullable) */
const SutExplanation *sut_explanations_get (SutExplanations *self, guint index);

/* For a row of a table. @self: (nullable): the explanation of @pair, whose own figures are @result. */

/* Returns: (transfer none): the figures of the lined-up sides if there are any, else @result. */
const SutDiffResult *sut_explanation_get_figures (const SutExplanation *self, const SutDiffResult *result);
/* Returns: (transfer full) (nullable): what status and figures do not say. */
char *sut_explanation_dup_remark (const SutExplanation *self, const SutDiffPair *pair,
                                  const SutDiffResult *result);

/* For JSON: "cast", "transpose", ... */
const char *sut_reason_name (SutReason reason);
