/* Writing a zip archive in one pass: stored members whose data starts at a multiple of 64, true CRCs, zip64
 * where it is needed, and no clock, so that the same members give the same bytes. */
#pragma once

#include "core/io/sut-output.h"
#include "core/io/sut-zip.h"

#define SUT_ZIP_MAX_NAME_LENGTH G_MAXUINT16

typedef struct _SutZipWriter SutZipWriter;

/* Borrows @sink, which is empty. Returns: (transfer full) */
SutZipWriter *sut_zip_writer_new (SutSink *sink);
void sut_zip_writer_free (SutZipWriter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutZipWriter, sut_zip_writer_free)

/* Starts a member. The caller appends its @size bytes to the sink and then gives their CRC-32. */
gboolean sut_zip_writer_begin (SutZipWriter *self, const char *name, gint64 size, GError **error);
gboolean sut_zip_writer_end (SutZipWriter *self, guint32 crc, GError **error);

gboolean sut_zip_writer_add_bytes (SutZipWriter *self, const char *name, const void *data, gint64 size,
                                   GError **error);
/* Stores all of @source and advances @job by its size. @crc: that of @source, or 0 to have it summed. */
gboolean sut_zip_writer_add_source (SutZipWriter *self, const char *name, SutSource *source, guint32 crc,
                                    SutJob *job, GError **error);
/* Copies a deflated @member of @zip without unpacking it. Advances @job by its stored size. */
gboolean sut_zip_writer_add_deflated (SutZipWriter *self, const char *name, const SutZip *zip,
                                      const SutZipMember *member, SutJob *job, GError **error);

/* Writes the directory. The sink is still the caller's to close. */
gboolean sut_zip_writer_finish (SutZipWriter *self, GError **error);

/* Appends a range of @source to @sink, adds it to the running @crc and advances @job by @size. */
gboolean sut_zip_write_summed (SutSink *sink, SutSource *source, gint64 offset, gint64 size, guint32 *crc,
                               SutJob *job, GError **error);
