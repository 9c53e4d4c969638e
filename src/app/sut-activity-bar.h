/* What the document is busy with, its progress, and Cancel. It stays away for work that is soon done. */
#pragma once

#include "app/sut-document.h"

#define SUT_TYPE_ACTIVITY_BAR (sut_activity_bar_get_type ())
G_DECLARE_FINAL_TYPE (SutActivityBar, sut_activity_bar, SUT, ACTIVITY_BAR, AdwBin)

/* Call it once. */
void sut_activity_bar_set_document (SutActivityBar *self, SutDocument *document);
