/* Everything that `diff` finds out, for its text and its JSON. */
#pragma once

#include "cli/sut-command.h"
#include "core/analysis/sut-explain.h"
#include "core/analysis/sut-side-diff.h"

/* One of the rows that moved most. */
typedef struct
{
  guint pair;
  gint64 row;  /* A's */
  char *token; /* nullable */
  double distance, relative;
} SutComparedRow;

typedef struct
{
  SutModel *a, *b;
  SutDiff *diff;
  SutExplanations *explanations;
  GPtrArray *side_changes; /* of SutSideChange */
  SutDiffHint *hint;       /* nullable */
  GArray *rows;            /* of SutComparedRow, by pair */
} SutDiffOutcome;

/* Fills in the rest of @self, which has its two models. @n_rows are sought in each changed matrix. */
gboolean sut_diff_outcome_run (SutDiffOutcome *self, const SutTolerance *tolerance, guint n_rows, SutJob *job,
                               GError **error);
void sut_diff_outcome_clear (SutDiffOutcome *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SutDiffOutcome, sut_diff_outcome_clear)

void sut_diff_outcome_write_json (const SutDiffOutcome *self, SutJsonWriter *json);
