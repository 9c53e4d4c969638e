/* A second opinion on sure pairs. A score adds up many weak hints, so it can favour one of two modules of
 * equal shape for no good reason, and their exchange would load without complaint. A pair stays sure only if,
 * for each such rival, one and the same thing tells the two apart on both sides. */
#pragma once

#include "core/analysis/match/sut-pairing.h"

/* Makes those of the kept pairs unsure that lack this evidence. The neighbours then know only the rest. */
void sut_rivals_doubt (SutPairing *pairing);
