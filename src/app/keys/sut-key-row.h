/* A row of the Keys view: whether the key is linked, the key, and its shape. */
#pragma once

#include <gtk/gtk.h>

#include "app/keys/sut-key-sheet.h"

#define SUT_TYPE_KEY_ROW (sut_key_row_get_type ())
G_DECLARE_FINAL_TYPE (SutKeyRow, sut_key_row, SUT, KEY_ROW, GtkBox)

/* @dragged: (nullable): the tensor that is being dragged from the other list. */
void sut_key_row_show (SutKeyRow *self, const SutKeyColumn *column, guint rank, SutTensor *dragged,
                       gboolean hovered);
