/* Links whose shapes fit, so that the result loads, but whose values may well be wrong. */
#pragma once

#include "core/io/sut-notes.h"
#include "core/model/sut-links.h"

void sut_link_traps_note (SutLinks *links, SutNotes *notes);
