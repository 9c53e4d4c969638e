/* `link --map FILE`: makes the links that sut-map-file.h reads. */
#pragma once

#include "core/steps/sut-linker.h"

/* Offers the links of the file @path, and tells @notes of what it passes over. Fails if there is no link. */
gboolean sut_mapping_import (const char *path, SutLinker *linker, SutNotes *notes, GError **error);
