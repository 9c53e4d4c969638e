/* A button that lists the tensors that a draft changes. Each can be left out, and another that has an axis of
 * the same length can be added. Its signal is "toggled",
 * `void (SutTensorMenu *, const char *option, const char *value, gboolean present, gpointer data)`. */
#pragma once

#include "app/vocabulary/sut-comparison.h"

#include <adwaita.h>

#define SUT_TYPE_TENSOR_MENU (sut_tensor_menu_get_type ())
G_DECLARE_FINAL_TYPE (SutTensorMenu, sut_tensor_menu, SUT, TENSOR_MENU, AdwBin)

/* @comparison has a draft and an old side. */
void sut_tensor_menu_set_comparison (SutTensorMenu *self, SutComparison *comparison);
