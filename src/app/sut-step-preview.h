/* A step's effect as two pictures on one colour scale: the first tensor that it changes, before and after. */
#pragma once

#include <adwaita.h>

#include "core/steps/sut-state.h"

#define SUT_TYPE_STEP_PREVIEW (sut_step_preview_get_type ())
G_DECLARE_FINAL_TYPE (SutStepPreview, sut_step_preview, SUT, STEP_PREVIEW, GtkBox)

/* It hides while @after is NULL, and where no tensor differs. */
void sut_step_preview_show (SutStepPreview *self, SutState *before, SutState *after);
