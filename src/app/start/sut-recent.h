/* The models that were opened last, by their addresses. Main thread only. */
#pragma once

#include <glib.h>

/* Does nothing if the user has switched the desktop's file history off. */
void sut_recent_add (const char *address);
/* Returns: (transfer full): the latest first. */
GStrv sut_recent_list (void);
void sut_recent_clear (void);
