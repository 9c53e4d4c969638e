/* A Flatpak without permission for a user's files is lent those that the user picks, by the document portal,
 * each as `RUNTIME/doc/ID/NAME`. Paths here are absolute. */
#pragma once

#include <glib.h>

/* Whether @path is a file or folder that was lent, or lies in one. */
gboolean sut_sandbox_is_lent (const char *path);
/* Whether @path is the very thing that was lent, so that nothing beside it can be read or written. */
gboolean sut_sandbox_is_lent_alone (const char *path);
/* Whether @folder exists only inside the sandbox, as the home folder then does, and vanishes with it. */
gboolean sut_sandbox_is_volatile (const char *folder);
