/* A run of bytes that can be read at any offset, from any thread: part of a file, memory, or a decoder
 * over another source. Stored tensors are views of one. */
#pragma once

#include "core/io/sut-file.h"
#include "core/io/sut-job.h"

typedef struct _SutSource SutSource;

typedef struct
{
  /* The range is already known to lie inside the source. */
  gboolean (*read) (SutSource *self, gint64 offset, void *buffer, gint64 size, GError **error);
  /* Optional: see sut_source_verify(). */
  gboolean (*verify) (SutSource *self, SutJob *job, GError **error);
  /* Optional: frees the subclass's fields. */
  void (*finalize) (SutSource *self);
} SutSourceClass;

struct _SutSource
{
  const SutSourceClass *klass;
  gint64 size;
  SutFile *file; /* where the bytes come from in the end; NULL for memory */
};

/* For subclasses: a zeroed struct of @struct_size that starts with a SutSource. @file: (nullable) */
gpointer sut_source_alloc (const SutSourceClass *klass, gsize struct_size, gint64 size, SutFile *file);

/* Each returns: (transfer full). The caller has checked that the range lies inside. */
SutSource *sut_source_new_for_file (SutFile *file, gint64 offset, gint64 size);
SutSource *sut_source_new_for_bytes (GBytes *bytes);
/* @inner with a CRC-32, which is summed as the bytes are read in order and fails the read that completes
 * it. @label names the bytes in that error. */
SutSource *sut_source_new_checked (SutSource *inner, guint32 crc, const char *label);

SutSource *sut_source_ref (SutSource *self);
void sut_source_unref (SutSource *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutSource, sut_source_unref)

gboolean sut_source_read (SutSource *self, gint64 offset, void *buffer, gint64 size, GError **error);
/* Completes the source's checksum, if it has one, by reading whatever has not been summed yet. */
gboolean sut_source_verify (SutSource *self, SutJob *job, GError **error);
