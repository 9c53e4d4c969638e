#include "core/io/sut-inflate.h"
#include "core/io/sut-limits.h"
#include "core/io/sut-zip-records.h"
#include "core/io/sut-zip-writer.h"

#include <glib/gstdio.h>
#include <libdeflate.h>

#define CONTENT "0123456789"

static char *path;

/* Returns: (transfer full): an archive of @count members called 0, 1, ... that each hold CONTENT. */
static SutSource *
make_archive (guint count)
{
  SutSink *sink = sut_sink_new_scratch (NULL);
  g_autoptr (SutZipWriter) writer = sut_zip_writer_new (sink);

  for (guint i = 0; i < count; i++)
    {
      g_autofree char *name = g_strdup_printf ("%u", i);

      g_assert_true (sut_zip_writer_add_bytes (writer, name, CONTENT, strlen (CONTENT), NULL));
    }
  g_assert_true (sut_zip_writer_finish (writer, NULL));
  return sut_sink_finish_scratch (sink, NULL);
}

/* Opens the archive and reads its last member, after flipping @bits of the byte at @offset, which counts
 * from the end if it is negative, and cutting @cut bytes off. */
static gboolean
read_back (guint count, gint64 offset, guint8 bits, gint64 cut, GError **error)
{
  g_autoptr (SutSource) archive = make_archive (count);
  g_autofree char *last = g_strdup_printf ("%u", count - 1);
  g_autofree guint8 *bytes = g_malloc (archive->size);
  g_autoptr (SutFile) file = NULL;
  g_autoptr (SutZip) zip = NULL;
  g_autoptr (SutSource) member = NULL;
  char content[sizeof CONTENT] = "";

  g_assert_true (sut_source_read (archive, 0, bytes, archive->size, NULL));
  bytes[offset < 0 ? archive->size + offset : offset] ^= bits;
  g_assert_true (g_file_set_contents (path, (char *) bytes, archive->size - cut, NULL));

  file = sut_file_open (path, NULL);
  zip = sut_zip_open (file, error);
  if (zip == NULL)
    return FALSE;
  g_assert_cmpuint (zip->n_members, ==, count);
  member = sut_zip_open_member (zip, sut_zip_lookup (zip, last), last);
  if (!sut_source_read (member, 0, content, member->size, error))
    return FALSE;
  g_assert_cmpstr (content, ==, CONTENT);
  return TRUE;
}

static void
test_member_counts (void)
{
  static const guint counts[] = { 1, G_MAXUINT16 - 1, G_MAXUINT16, G_MAXUINT16 + 2 };

  for (gsize i = 0; i < G_N_ELEMENTS (counts); i++)
    g_assert_true (read_back (counts[i], 0, 0, 0, NULL));
}

typedef struct
{
  const char *name;
  gint64 offset;
  guint8 bits;
  gint64 cut;
  SutError code;
} Fault;

#define END(field) ((gint64) offsetof (SutZipEnd, field) - (gint64) sizeof (SutZipEnd))
#define CENTRAL(field)                                                                                       \
  ((gint64) offsetof (SutZipCentral, field) - (gint64) sizeof (SutZipCentral) - 1 + END (magic))

static const Fault faults[] = {
  { "cut-short", 0, 0, 1, SUT_ERROR_TRUNCATED },
  { "too-many-members", END (count), 0x40, 0, SUT_ERROR_DAMAGED },
  { "directory-past-end", END (directory_offset) + 3, 0x80, 0, SUT_ERROR_DAMAGED },
  { "no-directory", CENTRAL (magic), 1, 0, SUT_ERROR_DAMAGED },
  { "name-past-end", CENTRAL (fields.name_length), 0x80, 0, SUT_ERROR_DAMAGED },
  { "member-past-end", CENTRAL (header_offset) + 1, 1, 0, SUT_ERROR_DAMAGED },
  { "sizes-differ", CENTRAL (fields.size), 1, 0, SUT_ERROR_DAMAGED },
  { "encrypted", CENTRAL (fields.flags), 1, 0, SUT_ERROR_UNSUPPORTED },
  { "bzip2", CENTRAL (fields.method), 12, 0, SUT_ERROR_UNSUPPORTED },
  { "not-deflate", CENTRAL (fields.method), 8, 0, SUT_ERROR_DAMAGED },
  { "no-local-header", 0, 1, 0, SUT_ERROR_DAMAGED },
  { "flipped-bit", 64, 1, 0, SUT_ERROR_DAMAGED },
};

static void
test_fault (gconstpointer data)
{
  const Fault *fault = data;
  g_autoptr (GError) error = NULL;

  g_assert_false (read_back (1, fault->offset, fault->bits, fault->cut, &error));
  g_assert_error (error, SUT_ERROR, (int) fault->code);
  g_assert_nonnull (strstr (error->message, "test.zip"));
}

static SutSource *
deflate_bytes (const guint8 *data, gsize size)
{
  struct libdeflate_compressor *compressor = libdeflate_alloc_compressor (1);
  gsize capacity = libdeflate_deflate_compress_bound (compressor, size);
  guint8 *packed = g_malloc (capacity);
  g_autoptr (GBytes) bytes =
      g_bytes_new_take (packed, libdeflate_deflate_compress (compressor, data, size, packed, capacity));

  libdeflate_free_compressor (compressor);
  return sut_source_new_for_bytes (bytes);
}

/* More sources than may keep a cursor, read in turn at random places. */
static void
test_inflate_anywhere (void)
{
  const gint32 size = 3 * SUT_MIB + 17;
  g_autofree guint8 *data = g_malloc (size);
  g_autofree guint8 *read = g_malloc (size + 1);
  g_autoptr (GPtrArray) sources = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_source_unref);
  g_autoptr (SutSource) stream = NULL;
  g_autoptr (SutSource) too_long = NULL;
  g_autoptr (GError) error = NULL;

  for (gint32 i = 0; i < size; i++)
    data[i] = (guint8) ((guint) i * i >> 13);
  stream = deflate_bytes (data, size);
  for (int i = 0; i < 24; i++)
    g_ptr_array_add (sources, sut_source_new_inflated (stream, size, "data"));

  for (guint i = 0; i < 100; i++)
    {
      gint32 offset = g_test_rand_int_range (0, size);
      gint32 length = g_test_rand_int_range (0, i % 3 == 0 ? size - offset + 1 : MIN (size - offset, 100));

      g_assert_true (sut_source_read (sources->pdata[i % 2 == 0 ? 0 : i / 2 % sources->len], offset, read,
                                      length, NULL));
      g_assert_cmpmem (read, length, data + offset, length);
    }

  too_long = sut_source_new_inflated (stream, size + 1, "data");
  g_assert_false (sut_source_read (too_long, 0, read, size + 1, &error));
  g_assert_error (error, SUT_ERROR, SUT_ERROR_DAMAGED);
}

int
main (int argc, char **argv)
{
  int status;

  g_test_init (&argc, &argv, NULL);
  g_close (g_file_open_tmp ("XXXXXX-test.zip", &path, NULL), NULL);
  g_test_add_func ("/zip/member-counts", test_member_counts);
  g_test_add_func ("/zip/inflate-anywhere", test_inflate_anywhere);
  for (gsize i = 0; i < G_N_ELEMENTS (faults); i++)
    {
      g_autofree char *name = g_strconcat ("/zip/fault/", faults[i].name, NULL);

      g_test_add_data_func (name, &faults[i], test_fault);
    }
  status = g_test_run ();
  g_remove (path);
  g_free (path);
  return status;
}
