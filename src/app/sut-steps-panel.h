/* The steps so far, which are the recipe. */
#pragma once

#include "app/sut-document.h"

#define SUT_TYPE_STEPS_PANEL (sut_steps_panel_get_type ())
G_DECLARE_FINAL_TYPE (SutStepsPanel, sut_steps_panel, SUT, STEPS_PANEL, AdwBin)

/* Call it once. */
void sut_steps_panel_set_document (SutStepsPanel *self, SutDocument *document);
