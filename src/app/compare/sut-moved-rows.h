/* The rows that differ most between two tensors, as a line of buttons, found only while it is mapped.
 *
 * Signal: "chosen" (int axis, gint64 row). */

#pragma once

#include "app/heatmap/sut-token-axis.h"

#include <adwaita.h>

#define SUT_TYPE_MOVED_ROWS (sut_moved_rows_get_type ())
G_DECLARE_FINAL_TYPE (SutMovedRows, sut_moved_rows, SUT, MOVED_ROWS, AdwBin)

/* @a and @b agree in shape; with NULL it hides. Rows run along the axis of @tokens, which is borrowed. */
void sut_moved_rows_show (SutMovedRows *self, SutTensor *a, SutTensor *b, SutTokenAxis tokens);
