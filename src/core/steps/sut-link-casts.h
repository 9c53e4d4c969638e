#pragma once

#include "core/model/sut-links.h"

/* Warns in @notes of what the `cast=` operations of the filled keys lose. Reads the tensors that they cast.
 */
gboolean sut_link_casts_check (SutLinks *links, SutNotes *notes, SutJob *job, GError **error);
