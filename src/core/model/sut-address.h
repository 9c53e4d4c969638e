/* From what a user calls a model to a local path, and back to a short name. */
#pragma once

#include "core/io/sut-error.h"

/* Takes a path, a download cache's `models--ORG--NAME` folder, or `hf:ORG/NAME[@REVISION]`. Finishes or
 * undoes a save that was killed there. Returns: (transfer full): an absolute path that exists. */
char *sut_address_resolve (const char *address, GError **error);

/* Returns: (transfer full): ORG/NAME for a snapshot in the download cache, else the last part of @path. */
char *sut_address_get_name (const char *path);
/* Whether @path is a snapshot of the download cache, or lies in one. */
gboolean sut_address_is_cached (const char *path);
