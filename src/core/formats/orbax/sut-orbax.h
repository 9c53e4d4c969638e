/* Orbax: a tree is a folder with `_METADATA` and zarr arrays; a step holds items, of which some are trees. */
#pragma once

#include <glib.h>

/* Whether the file at @path describes the tree in its folder. */
gboolean sut_orbax_is_index (const char *path);

/* Reads the number in the name of a run's step: `10`, `checkpoint_10`, `step_000010`. Unfinished steps, which
 * have a suffix, are none. T5X and Flax name theirs alike. */
gboolean sut_parse_step_name (const char *name, guint64 *number);
