/* A row of the Keys view: whether the node is linked, its key, how many keys it stands for, and their shape.
 *
 * Signal: "toggled", when its arrow is clicked. */
#pragma once

#include <gtk/gtk.h>

#include "app/keys/sut-key-tree.h"

#define SUT_TYPE_KEY_ROW (sut_key_row_get_type ())
G_DECLARE_FINAL_TYPE (SutKeyRow, sut_key_row, SUT, KEY_ROW, GtkBox)

/* How what is being dragged would fit a row. */
typedef enum
{
  SUT_FIT_NO_DRAG,
  SUT_FIT_NEVER,
  SUT_FIT_SOMEHOW,
  SUT_FIT_AS_IT_IS,
} SutFit;

/* A @brief row leaves out the shape, and the part of the key that the row above it has. */
void sut_key_row_show (SutKeyRow *self, const SutKeyTree *tree, guint rank, gboolean open, gboolean brief);
/* After the above. */
void sut_key_row_show_drag (SutKeyRow *self, SutFit fit, gboolean hovered);
