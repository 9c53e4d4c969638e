/* What links leave behind of the tensors that they use. */
#pragma once

#include "core/io/sut-notes.h"
#include "core/model/sut-links.h"

/* Warns of tensors that are split or unstacked, and of which no link takes some part or layer. */
void sut_link_losses_note (SutLinks *links, SutNotes *notes);
