/* T5X: an index in Flax's msgpack, whose large arrays are TensorStore specs that name zarr folders. */
#pragma once

#include "core/formats/flax/sut-msgpack.h"

/* Whether the file at @path is the index of a step folder, and not the whole checkpoint. */
gboolean sut_t5x_is_index (const char *path);
/* Whether @checkpoint came from a T5X file that holds every array itself. It is written as one file again. */
gboolean sut_t5x_is_lone_file (SutCheckpoint *checkpoint);
/* Whether @root is a version and an optimizer, as in all but the oldest indexes. */
gboolean sut_t5x_read_envelope (const SutMsgpack *root, gint64 *version);
