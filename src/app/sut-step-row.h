/* One step in the panel: its text, what it did, and buttons to edit and remove it. */
#pragma once

#include "app/sut-document.h"

#define SUT_TYPE_STEP_ROW (sut_step_row_get_type ())
G_DECLARE_FINAL_TYPE (SutStepRow, sut_step_row, SUT, STEP_ROW, AdwBin)

GtkWidget *sut_step_row_new (SutDocument *document);
void sut_step_row_set_step (SutStepRow *self, SutHistory *history, guint index);
