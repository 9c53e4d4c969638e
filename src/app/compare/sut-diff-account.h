/* What is worked out once a diff has run: explanations, and the differences outside the weights. Immutable.
 */

#pragma once

#include "core/analysis/sut-report.h"

typedef struct
{
  SutModel *a, *b;
  SutDiff *diff;
  SutExplanations *explanations;
  GPtrArray *side_changes; /* of SutSideChange */
} SutDiffAccount;

/* An account to be filled. Returns: (transfer full) */
SutDiffAccount *sut_diff_account_new (SutModel *a, SutModel *b, SutDiff *diff);
SutDiffAccount *sut_diff_account_ref (SutDiffAccount *self);
void sut_diff_account_unref (SutDiffAccount *self);
/* Runs what is left of the diff, then the rest. Blocks. */
gboolean sut_diff_account_fill (SutDiffAccount *self, SutJob *job, GError **error);
/* Writes the HTML report. Blocks. */
gboolean sut_diff_account_save (SutDiffAccount *self, const char *path, GError **error);
