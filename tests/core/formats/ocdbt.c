/* Stores whose checksums are right and whose contents are not. */
#include "core/formats/orbax/sut-ocdbt.h"
#include "core/io/sut-codec.h"

/* Octal escapes, since hexadecimal ones would swallow the letters that follow. */
#define BYTES(text) text, sizeof text - 1
#define FILES(name) "\001\004\000" name
#define KEYS "\002\002\003\001a/xy"
/* The key a/x holds "hi", and a/y three bytes of a file. */
#define LEAF(file, number, offset) "\000" FILES (file) KEYS "\002\003\000\001" number offset "hi"

typedef struct
{
  const char *name, *node;
  gsize size;
  int code;
} Case;

static const Case cases[] = {
  { "good", BYTES (LEAF ("data", "\000", "\002")), -1 },
  { "range-past-the-end", BYTES (LEAF ("data", "\000", "\003")), SUT_ERROR_TRUNCATED },
  { "no-such-file-number", BYTES (LEAF ("data", "\001", "\002")), SUT_ERROR_DAMAGED },
  { "lost-file", BYTES (LEAF ("lost", "\000", "\002")), SUT_ERROR_NOT_FOUND },
  { "path-leads-out", BYTES (LEAF ("../x", "\000", "\002")), SUT_ERROR_DAMAGED },
  { "absolute-path", BYTES (LEAF ("/etc", "\000", "\002")), SUT_ERROR_DAMAGED },
  { "wrong-height", BYTES ("\001" FILES ("data") "\000"), SUT_ERROR_DAMAGED },
  { "huge-count", BYTES ("\000\377\377\377\377\017"), SUT_ERROR_DAMAGED },
  { "shares-too-much", BYTES ("\000\000\002\011\001\001ab\000\000\000\000"), SUT_ERROR_DAMAGED },
  { "inline-past-the-end", BYTES ("\000\000\001\001a\077\000hi"), SUT_ERROR_DAMAGED },
};

static void
save (const char *name, const void *data, gsize size)
{
  g_autofree char *path = g_build_filename (g_get_user_cache_dir (), name, NULL);

  g_mkdir_with_parents (g_get_user_cache_dir (), 0700);
  g_assert_true (g_file_set_contents_full (path, data, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static guint8
save_envelope (const char *name, const char *magic, const char *body, gsize size)
{
  g_autoptr (GString) out = g_string_new (magic);
  guint64 total = size + 18;

  g_string_append_len (out, (const char *) &total, sizeof total);
  g_string_append_len (g_string_append_len (out, "\0", 2), body, size);

  guint32 crc = sut_crc32c ((const guint8 *) out->str, out->len);

  g_string_append_len (out, (const char *) &crc, sizeof crc);
  save (name, out->str, out->len);
  return total;
}

static void
assert_value (SutStore *store, const char *name, const char *expected)
{
  SutSource *source = g_hash_table_lookup (store, name);
  char text[8] = "";

  g_assert_true (sut_source_read (source, 0, text, source->size, NULL));
  g_assert_cmpstr (text, ==, expected);
}

static void
test_reads (gconstpointer data)
{
  const Case *self = data;
  char manifest[] = "sixteen bytes ID\000\000\000\004\000" FILES ("node") "\001\001\000\000\000?";
  g_autoptr (GError) error = NULL;

  manifest[sizeof manifest - 2] = save_envelope ("node", "\x0c\xdb\x20\xde", self->node, self->size);
  save_envelope (SUT_OCDBT_MANIFEST, "\x0c\xdb\x3a\x2a", BYTES (manifest));
  save ("data", BYTES ("01234"));

  g_autoptr (GTree) keys = sut_ocdbt_read (g_get_user_cache_dir (), NULL, &error);

  if (self->code >= 0)
    {
      g_assert_null (keys);
      g_assert_error (error, SUT_ERROR, self->code);
      return;
    }
  g_assert_no_error (error);

  g_autoptr (SutStore) store = sut_ocdbt_list (keys, "a");

  assert_value (store, "x", "hi");
  assert_value (store, "y", "234");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *name = g_strconcat ("/ocdbt/", cases[i].name, NULL);

      g_test_add_data_func (name, &cases[i], test_reads);
    }
  return g_test_run ();
}
