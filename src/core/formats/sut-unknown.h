/* Telling the user what a file is, when it is no checkpoint. */
#pragma once

#include "core/formats/sut-format.h"

/* Sets @error for something that no format recognised. */
void sut_explain_unknown (const SutProbe *probe, GError **error);
