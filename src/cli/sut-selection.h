/* The tensor that a command line names, and the part of it that --axes, --at, --kernels and --region pick. */
#pragma once

#include "cli/sut-command.h"
#include "core/analysis/sut-plane.h"

/* For a command's table of options. */
/* clang-format off */
#define SUT_SELECTION_OPTIONS \
  { "axes", 0, "ROW,COLUMN", N_ ("Show these two axes, with the others fixed") }, \
  { "at", 0, "I,J,...", N_ ("Where the other axes are fixed, in their order; 0 by default") }, \
  { "kernels", 0, NULL, N_ ("Lay a convolution's kernels out as a grid") }, \
  { "region", 0, "ROWS,COLUMNS", N_ ("Only this part of the matrix, such as 0:100,512:") }
/* clang-format on */

typedef struct
{
  SutPlane plane;
  SutRegion region;
} SutSelection;

/* @key is a key, or a pattern that matches one tensor. Fails unless that has values.
 * Returns: (transfer none) */
SutEntry *sut_selection_find_entry (SutModel *model, const char *key, GError **error);

gboolean sut_selection_is_given (SutCall *call);
/* @entry holds a tensor with at least one value. */
gboolean sut_selection_read (SutSelection *self, SutCall *call, const SutEntry *entry, GError **error);
/* Returns: (transfer full): the region of @tensor, as a matrix. */
SutTensor *sut_selection_take (const SutSelection *self, SutTensor *tensor);
