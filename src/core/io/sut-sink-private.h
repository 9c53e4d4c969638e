#pragma once

#include "core/io/sut-output.h"

typedef void (*SutSinkGoneFunc) (SutSink *sink, gpointer owner);

/* Takes over @fd. @label is the path to blame; @gone (nullable) is told when the sink is freed. */
SutSink *_sut_sink_new (int fd, const char *label, SutSinkGoneFunc gone, gpointer owner);
/* Fills an empty sink with @file, by reflink where that works. */
gboolean _sut_sink_copy_file (SutSink *self, SutFile *file, SutJob *job, GError **error);
/* Sets @error for the errno @cause. Returns: FALSE */
gboolean _sut_fail_writing (const char *path, int cause, GError **error);
