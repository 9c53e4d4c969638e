/* The figures of one pair of tensors. Private to this folder; sut-diff.h pairs them up. */
#pragma once

#include "core/analysis/sut-diff.h"

/* A result that has only a status. */
SutDiffResult sut_diff_result_from_status (SutDiffStatus status);

/* What comparing two tensors of one shape advances its job by. */
gint64 sut_compare_measure (SutTensor *a, SutTensor *b);
/* Opaque tensors are compared by their stored bytes, where they have any. */
gboolean sut_compare (SutTensor *a, SutTensor *b, SutTolerance tolerance, SutDiffResult *result, SutJob *job,
                      GError **error);
