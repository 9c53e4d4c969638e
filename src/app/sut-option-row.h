/* The control for one option of a step, made from its declaration. It emits "changed". */
#pragma once

#include <adwaita.h>

#include "core/steps/sut-step.h"

#define SUT_TYPE_OPTION_ROW (sut_option_row_get_type ())
G_DECLARE_FINAL_TYPE (SutOptionRow, sut_option_row, SUT, OPTION_ROW, GtkListBoxRow)

/* Shows the values that @draft has for @option. */
GtkWidget *sut_option_row_new (const SutOption *option, SutStep *draft);
void sut_option_row_add_to_draft (SutOptionRow *self, SutStep *draft);
