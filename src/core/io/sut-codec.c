#include "config.h"

#include "core/io/sut-codec.h"

#include "core/io/sut-limits.h"
#include "core/io/sut-workers.h"

#include <glib/gi18n-lib.h>
#include <libdeflate.h>
#include <zlib.h>
#include <zstd.h>

#define PIECE_SIZE (256 * SUT_KIB)
#define STORED_BLOCK_SIZE 65535
#define STORED_HEADER_SIZE 5

typedef struct
{
  SutCodec codec;
  z_stream gzip;
  ZSTD_DStream *zstd;
  gboolean ended; /* the input so far is a whole stream */
} Decoder;

static void
decoder_clear (Decoder *self)
{
  if (self->codec == SUT_CODEC_GZIP)
    inflateEnd (&self->gzip);
  ZSTD_freeDStream (self->zstd);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Decoder, decoder_clear)

static void
decoder_init (Decoder *self, SutCodec codec)
{
  self->codec = codec;
  if ((codec == SUT_CODEC_GZIP && inflateInit2 (&self->gzip, MAX_WBITS + 16) != Z_OK)
      || (codec == SUT_CODEC_ZSTD && (self->zstd = ZSTD_createDStream ()) == NULL))
    g_error ("Out of memory");
}

/* Moves both positions on. Returns: FALSE if the input is not of the codec. */
static gboolean
decoder_step (Decoder *self, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
  if (self->codec == SUT_CODEC_ZSTD)
    {
      size_t status = ZSTD_decompressStream (self->zstd, out, in);

      self->ended = status == 0;
      return !ZSTD_isError (status);
    }

  if (self->codec == SUT_CODEC_GZIP)
    {
      if (self->ended)
        return FALSE;
      self->gzip.next_in = (Bytef *) in->src + in->pos;
      self->gzip.avail_in = in->size - in->pos;
      self->gzip.next_out = out->dst;
      self->gzip.avail_out = out->size;

      int status = inflate (&self->gzip, Z_NO_FLUSH);

      in->pos = in->size - self->gzip.avail_in;
      out->pos = out->size - self->gzip.avail_out;
      self->ended = status == Z_STREAM_END;
      return status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR;
    }

  memcpy (out->dst, in->src, in->size);
  out->pos = in->pos = in->size;
  self->ended = TRUE;
  return TRUE;
}

static gboolean
fail_damaged (const SutEncoded *encoded, GError **error)
{
  return sut_fail (error, SUT_ERROR_DAMAGED,
                   _ ("%s is damaged: it does not decompress to the data that it should hold. Copy or "
                      "download it again."),
                   encoded->label);
}

static gboolean
fail_short (const SutEncoded *encoded, GError **error)
{
  return sut_fail (error, SUT_ERROR_TRUNCATED, _ ("%s ends too early. Copy or download it again."),
                   encoded->label);
}

gint64
sut_codec_stream (const SutEncoded *encoded, gint64 limit, SutDecodedFunc func, gpointer user_data,
                  GError **error)
{
  g_autofree guint8 *input = g_malloc (2 * PIECE_SIZE);
  g_auto (Decoder) decoder = { 0 };
  gint64 total = 0;

  decoder_init (&decoder, encoded->codec);
  for (gint64 done = 0; done < encoded->size; done += PIECE_SIZE)
    {
      ZSTD_inBuffer in = { input, MIN (PIECE_SIZE, encoded->size - done), 0 };
      ZSTD_outBuffer out = { input + PIECE_SIZE, PIECE_SIZE, 0 };

      if (!sut_source_read (encoded->source, encoded->offset + done, input, in.size, error))
        return -1;
      do
        {
          out.pos = 0;
          if (!decoder_step (&decoder, &in, &out) || (gint64) out.pos > limit - total)
            {
              fail_damaged (encoded, error);
              return -1;
            }
          if (out.pos > 0 && !func (out.dst, out.pos, user_data, error))
            return -1;
          total += out.pos;
        }
      while (in.pos < in.size || (out.pos == out.size && !decoder.ended));
    }

  if (decoder.ended)
    return total;
  fail_short (encoded, error);
  return -1;
}

gboolean
sut_codec_stream_exact (const SutEncoded *encoded, gint64 size, SutDecodedFunc func, gpointer user_data,
                        GError **error)
{
  gint64 total = sut_codec_stream (encoded, size, func, user_data, error);

  return total == size || (total >= 0 && fail_short (encoded, error));
}

static gboolean
append_to_buffer (const void *data, gint64 size, gpointer user_data, GError **error)
{
  guint8 **cursor = user_data;

  memcpy (*cursor, data, size);
  *cursor += size;
  return TRUE;
}

gboolean
sut_codec_decode_at_once (const SutEncoded *encoded, void *scratch, void *out, gint64 size)
{
  if (!sut_source_read (encoded->source, encoded->offset, scratch, encoded->size, NULL))
    return FALSE;
  if (encoded->codec == SUT_CODEC_ZSTD)
    return ZSTD_decompress (out, size, scratch, encoded->size) == (size_t) size;

  struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor ();
  size_t used = 0;
  gboolean ok = inflater != NULL
                && libdeflate_gzip_decompress_ex (inflater, scratch, encoded->size, out, size, &used, NULL)
                       == LIBDEFLATE_SUCCESS;

  libdeflate_free_decompressor (inflater);
  return ok && used == (size_t) encoded->size;
}

gboolean
sut_codec_decode (const SutEncoded *encoded, void *out, gint64 size, GError **error)
{
  guint8 *cursor = out;

  if (encoded->codec != SUT_CODEC_RAW && sut_budget_claim (encoded->size))
    {
      void *scratch = g_malloc (encoded->size);
      gboolean ok = sut_codec_decode_at_once (encoded, scratch, out, size);

      g_free (scratch);
      sut_budget_release (encoded->size);
      if (ok)
        return TRUE;
    }
  /* After a failure too, because streaming can tell what is wrong. */
  return sut_codec_stream_exact (encoded, size, append_to_buffer, &cursor, error);
}

gboolean
sut_gzip_writer_begin (SutGzipWriter *self, SutSink *sink, gint64 size, GError **error)
{
  /* Magic, deflate, no flags, no time, no hint, unknown system. */
  static const guint8 header[] = { 0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff };

  *self = (SutGzipWriter){ .sink = sink, .size = size, .left = size };
  return sut_sink_write (sink, header, sizeof header, error);
}

/* Copies @size bytes to @out, with a header before each block. Returns: where they end. */
static guint8 *
frame (SutGzipWriter *self, const guint8 *data, gint64 size, guint8 *out)
{
  for (gint64 done = 0, count; done < size; done += count)
    {
      if (self->left_in_block == 0)
        {
          guint length = MIN (self->left, STORED_BLOCK_SIZE);
          guint8 header[STORED_HEADER_SIZE] = { length == self->left, length, length >> 8, ~length,
                                                ~length >> 8 };

          self->left_in_block = length;
          out = mempcpy (out, header, sizeof header);
        }
      count = MIN (size - done, self->left_in_block);
      out = mempcpy (out, data + done, count);
      self->left_in_block -= count;
      self->left -= count;
    }
  return out;
}

gboolean
sut_gzip_writer_add (SutGzipWriter *self, const void *data, gint64 size, GError **error)
{
  g_return_val_if_fail (size > 0 && size <= self->left, FALSE);

  /* The kernel takes a large write for much less than its blocks one by one. */
  gint64 most = MIN (size, SUT_BLOCK_SIZE);
  g_autofree guint8 *framed = g_malloc (most + (most / STORED_BLOCK_SIZE + 1) * STORED_HEADER_SIZE);

  self->crc = libdeflate_crc32 (self->crc, data, size);
  for (gint64 done = 0; done < size; done += most)
    {
      guint8 *end = frame (self, (const guint8 *) data + done, MIN (most, size - done), framed);

      if (!sut_sink_write (self->sink, framed, end - framed, error))
        return FALSE;
    }

  guint32 trailer[] = { self->crc, (guint32) self->size };

  return self->left > 0 || sut_sink_write (self->sink, trailer, sizeof trailer, error);
}

/* It covers only indexes, so a plain table is fast enough. */
guint32
sut_crc32c (const guint8 *data, gsize size)
{
  guint32 table[256];
  guint32 crc = G_MAXUINT32;

  for (guint32 i = 0; i < G_N_ELEMENTS (table); i++)
    {
      table[i] = i;
      for (int bit = 0; bit < 8; bit++)
        table[i] = (table[i] >> 1) ^ (table[i] & 1 ? 0x82f63b78 : 0);
    }
  for (gsize i = 0; i < size; i++)
    crc = table[(crc ^ data[i]) & 0xff] ^ (crc >> 8);
  return ~crc;
}

gboolean
sut_crc32c_check (const guint8 *data, gsize size)
{
  guint32 stored;

  if (size < sizeof stored)
    return FALSE;
  memcpy (&stored, data + size - sizeof stored, sizeof stored);
  return stored == sut_crc32c (data, size - sizeof stored);
}
