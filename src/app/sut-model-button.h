/* The name of A or B in the header. It opens a menu that starts with what is known of the model. Its
 * properties are "letter", "label" (for assistive technology) and "menu", which has a custom item "facts". */
#pragma once

#include "app/sut-document.h"

#define SUT_TYPE_MODEL_BUTTON (sut_model_button_get_type ())
G_DECLARE_FINAL_TYPE (SutModelButton, sut_model_button, SUT, MODEL_BUTTON, AdwBin)

/* @model: (nullable) */
void sut_model_button_set_model (SutModelButton *self, SutModel *model);
void sut_model_button_popup (SutModelButton *self);
/* In a narrow window the name is abridged. */
void sut_model_button_set_narrow (SutModelButton *self, gboolean is_narrow);
