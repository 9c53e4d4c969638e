/* What a window shows while no model is open: the ways to open one, steps that a crash has left, recent
 * models, the sample and the Hugging Face cache. It lists them on workers each time that it is shown.
 *
 * Signals: "open" (const char *address) and "review" (SutUnsaved *). */
#pragma once

#include <adwaita.h>

#define SUT_TYPE_START_PAGE (sut_start_page_get_type ())
G_DECLARE_FINAL_TYPE (SutStartPage, sut_start_page, SUT, START_PAGE, AdwBin)

void sut_start_page_refresh (SutStartPage *self);
