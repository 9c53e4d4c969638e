#include "core/io/sut-codec.h"
#include "core/io/sut-workers.h"

#include <libdeflate.h>
#include <zstd.h>

#define SIZE 700000

static guint8 plain[SIZE];

static GBytes *
encode (SutCodec codec)
{
  guint8 *out = g_malloc0 (2 * SIZE);
  struct libdeflate_compressor *deflater = libdeflate_alloc_compressor (1);
  gsize size = codec == SUT_CODEC_GZIP ? libdeflate_gzip_compress (deflater, plain, SIZE, out, 2 * SIZE)
                                       : ZSTD_compress (out, 2 * SIZE, plain, SIZE, 1);

  libdeflate_free_compressor (deflater);
  return g_bytes_new_take (out, size);
}

/* Returns: the error's code, or -1 after checking the result. */
static int
decode (SutCodec codec, GBytes *bytes, gint64 cut, gint64 size)
{
  g_autoptr (SutSource) source = sut_source_new_for_bytes (bytes);
  const SutEncoded encoded = { codec, source, 0, source->size - cut, "chunk" };
  g_autofree guint8 *out = g_malloc (size);
  g_autoptr (GError) error = NULL;

  if (!sut_codec_decode (&encoded, out, size, &error))
    return error->code;
  g_assert_cmpmem (out, size, plain, SIZE);
  return -1;
}

static void
test_decode (gconstpointer data)
{
  SutCodec codec = GPOINTER_TO_INT (data);
  g_autoptr (GBytes) bytes = encode (codec);
  g_autoptr (GBytes) other = g_bytes_new_static (plain, 1000);
  gint64 claimed = 0;

  g_assert_cmpint (decode (codec, bytes, 0, SIZE), ==, -1);
  g_assert_cmpint (decode (codec, bytes, 1, SIZE), ==, SUT_ERROR_TRUNCATED);
  g_assert_cmpint (decode (codec, bytes, g_bytes_get_size (bytes), SIZE), ==, SUT_ERROR_TRUNCATED);
  g_assert_cmpint (decode (codec, bytes, 0, SIZE + 1), ==, SUT_ERROR_TRUNCATED);
  g_assert_cmpint (decode (codec, bytes, 0, SIZE - 1), ==, SUT_ERROR_DAMAGED);
  g_assert_cmpint (decode (codec, other, 0, SIZE), ==, SUT_ERROR_DAMAGED);

  /* Without memory for the input, it streams. */
  while (sut_budget_claim (1024))
    claimed += 1024;
  g_assert_cmpint (decode (codec, bytes, 0, SIZE), ==, -1);
  sut_budget_release (claimed);
}

static void
test_gzip_writer (void)
{
  SutSink *sink = sut_sink_new_scratch (NULL);
  SutGzipWriter writer;

  g_assert_true (sut_gzip_writer_begin (&writer, sink, SIZE, NULL));
  for (int done = 0; done < SIZE; done += 100000)
    g_assert_true (sut_gzip_writer_add (&writer, plain + done, 100000, NULL));

  g_autoptr (SutSource) source = sut_sink_finish_scratch (sink, NULL);
  void *data = g_malloc (source->size);
  g_autoptr (GBytes) bytes = g_bytes_new_take (data, source->size);

  g_assert_true (sut_source_read (source, 0, data, source->size, NULL));
  g_assert_cmpint (decode (SUT_CODEC_GZIP, bytes, 0, SIZE), ==, -1);
  ((guint8 *) data)[5000] ^= 1;
  g_assert_cmpint (decode (SUT_CODEC_GZIP, bytes, 0, SIZE), ==, SUT_ERROR_DAMAGED);
}

static void
test_crc32c (void)
{
  g_assert_true (sut_crc32c_check ((const guint8 *) "123456789\x83\x92\x06\xe3", 13));
  g_assert_false (sut_crc32c_check ((const guint8 *) "123456780\x83\x92\x06\xe3", 13));
  g_assert_false (sut_crc32c_check ((const guint8 *) "", 0));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (int i = 0; i < SIZE; i++)
    plain[i] = g_test_rand_int_range (0, 64);

  g_test_add_data_func ("/codec/gzip", GINT_TO_POINTER (SUT_CODEC_GZIP), test_decode);
  g_test_add_data_func ("/codec/zstd", GINT_TO_POINTER (SUT_CODEC_ZSTD), test_decode);
  g_test_add_func ("/codec/gzip-writer", test_gzip_writer);
  g_test_add_func ("/codec/crc32c", test_crc32c);
  return g_test_run ();
}
