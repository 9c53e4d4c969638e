/* A deflate stream as a source. Reading forwards costs one pass; the first jump backwards starts an index
 * of access points, after which a read inflates a few megabytes at most. */
#pragma once

#include "core/io/sut-source.h"

/* @stream is raw deflate that gives @size bytes. @label names them in errors. Returns: (transfer full) */
SutSource *sut_source_new_inflated (SutSource *stream, gint64 size, const char *label);
