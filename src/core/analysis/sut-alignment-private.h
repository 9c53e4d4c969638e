/* The parts of sut-alignment.c. */
#pragma once

#include "core/analysis/sut-alignment.h"

/* Fills in the sources and the targets. */
void _sut_alignment_match (SutAlignment *self);
/* Fills in the parts of the new tokens that have no source. */
gboolean _sut_alignment_spell (SutAlignment *self, GError **error);
