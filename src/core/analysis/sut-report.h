/* A finished comparison as one HTML page that loads nothing and runs nothing. */
#pragma once

#include "core/analysis/sut-explain.h"
#include "core/analysis/sut-side-diff.h"

typedef struct
{
  const char *name_a, *name_b;
  SutDiff *diff;
  SutExplanations *explanations;
  const GPtrArray *side_changes; /* of SutSideChange */
} SutReport;

/* Reads nothing. Returns: (transfer full) */
GBytes *sut_report_render_html (const SutReport *self);
