/* `link --map FILE`: links listed in a CSV table or in JSON. docs/map-keys.md shows the forms. */
#pragma once

#include "core/steps/sut-linker.h"

/* Returns: (transfer full): rows (GStrv) of a source key, a template key and a route's text. */
GPtrArray *sut_mapping_import_load (const char *path, GError **error);
/* Offers the links of @rows, and tells @notes of keys that do not exist. Fails if no row has a link. */
gboolean sut_mapping_import_offer (const GPtrArray *rows, const char *path, SutLinker *linker,
                                   SutNotes *notes, GError **error);
