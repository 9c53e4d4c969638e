/* What a window shows while no model is open: the ways to open one, steps that a crash has left, recent
 * models, the sample and the Hugging Face cache. It lists them on workers each time that it is shown.
 *
 * Signals: "open" (const char *address) and "review" (SutUnsaved *). */
#pragma once

#include "app/sut-document.h"

#define SUT_TYPE_START_PAGE (sut_start_page_get_type ())
G_DECLARE_FINAL_TYPE (SutStartPage, sut_start_page, SUT, START_PAGE, AdwBin)

void sut_start_page_refresh (SutStartPage *self);
/* Shows the recent and the cached models in a dialog, and opens the chosen one as @document's B. */
void sut_start_page_choose_b (GtkWindow *parent, SutDocument *document);
