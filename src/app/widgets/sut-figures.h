/* Figures under their captions, wrapping to the width at hand. To assistive technology each is a cell that
 * is named by its caption. */
#pragma once

#include <adwaita.h>

#define SUT_TYPE_FIGURES (sut_figures_get_type ())
G_DECLARE_FINAL_TYPE (SutFigures, sut_figures, SUT, FIGURES, AdwBin)

void sut_figures_set_max_columns (SutFigures *self, guint columns);
void sut_figures_clear (SutFigures *self);
/* Takes over @value. NULL keeps the place of a figure that is still to come. */
void sut_figures_add (SutFigures *self, const char *caption, char *value);
