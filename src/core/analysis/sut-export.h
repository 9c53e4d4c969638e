/* A tensor's values for other programs; sut-figure.h makes the picture. For a region, pass a slice. Files
 * are streamed, and written whole or not at all. Everything here blocks. */
#pragma once

#include "core/analysis/sut-token-labels.h"
#include "core/io/sut-output.h"

/* A dtype that NumPy lacks, such as bfloat16, is widened without loss. */
gboolean sut_export_npy (SutTensor *tensor, const char *path, SutOutputFlags flags, SutJob *job,
                         GError **error);
/* A line for each row of @matrix. With @labels (nullable) it begins with the token of row @first_row and on.
 */
gboolean sut_export_csv (SutTensor *matrix, SutTokenLabels *labels, gint64 first_row, const char *path,
                         SutOutputFlags flags, SutJob *job, GError **error);
/* For the clipboard: lines of values between tabs. More than a million elements are SUT_ERROR_LIMIT.
 * Returns: (transfer full) */
char *sut_export_dup_text (SutTensor *matrix, SutJob *job, GError **error);
