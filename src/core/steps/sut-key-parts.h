/* Reading a key's parts, which `.` and `/` separate, as the frameworks name them. */
#pragma once

#include <glib.h>

/* Returns: (transfer none): the last part: `weight`. */
const char *sut_key_get_leaf (const char *key);
/* Whether @key is a Flax kernel, whose output axis is the last and not the first. */
gboolean sut_key_is_kernel (const char *key);
