/* The compression and checksums of array stores: gzip, zstd and CRC-32C. */
#pragma once

#include "core/io/sut-output.h"

typedef enum
{
  SUT_CODEC_RAW,
  SUT_CODEC_GZIP,
  SUT_CODEC_ZSTD,
} SutCodec;

/* One encoded stream: a range that lies inside @source. It owns nothing. */
typedef struct
{
  SutCodec codec;
  SutSource *source;
  gint64 offset, size;
  const char *label; /* names it in errors */
} SutEncoded;

typedef gboolean (*SutDecodedFunc) (const void *data, gint64 size, gpointer user_data, GError **error);

/* Gives @func the decoded bytes piece by piece, in little memory. More than @limit of them is damage.
 * Returns: their number, or -1. */
gint64 sut_codec_stream (const SutEncoded *encoded, gint64 limit, SutDecodedFunc func, gpointer user_data,
                         GError **error);
/* The same for a stream that must give exactly @size bytes. */
gboolean sut_codec_stream_exact (const SutEncoded *encoded, gint64 size, SutDecodedFunc func,
                                 gpointer user_data, GError **error);
/* Fills @out, which the stream must do exactly. Faster where the memory budget has room for the input. */
gboolean sut_codec_decode (const SutEncoded *encoded, void *out, gint64 size, GError **error);
/* The fast way alone, for a caller that has room for the input in @scratch. Returns: FALSE for any failure,
 * which streaming can explain. */
gboolean sut_codec_decode_at_once (const SutEncoded *encoded, void *scratch, void *out, gint64 size);

/* Writes one gzip member of a known size at level 0. Weights barely compress, and trying takes sixty times
 * as long. The sink stays the caller's. */
typedef struct
{
  SutSink *sink;
  gint64 size, left, left_in_block;
  guint32 crc;
} SutGzipWriter;

/* @size is not 0. The member ends by itself with the last of its bytes. */
gboolean sut_gzip_writer_begin (SutGzipWriter *self, SutSink *sink, gint64 size, GError **error);
gboolean sut_gzip_writer_add (SutGzipWriter *self, const void *data, gint64 size, GError **error);

/* Whether the last four of these bytes are the CRC-32C of the others. */
gboolean sut_crc32c_check (const guint8 *data, gsize size);
guint32 sut_crc32c (const guint8 *data, gsize size);
