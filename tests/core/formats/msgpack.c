#include "core/formats/flax/sut-msgpack.h"
#include "core/tensor/sut-walk.h"

/* Octal escapes, since hexadecimal ones would swallow the letters that follow. */
#define BYTES(text) text, sizeof text - 1
#define MAP_W "\201\241w"
#define INT8_PAIR(a, b) "\307\014\001\223\221\002\244int8\304\002" a b
#define SPLIT(size)                                                                                          \
  MAP_W "\203\271" SUT_MSGPACK_CHUNKED_KEY "\303\245shape\202\2410\002\2411" size                            \
        "\246chunks\202\2411" INT8_PAIR ("c", "d") "\2410" INT8_PAIR ("a", "b")

static SutMsgpack *
read_bytes (const char *data, gsize size, GError **error)
{
  g_autofree char *path = g_build_filename (g_get_user_cache_dir (), "tree.msgpack", NULL);
  g_autoptr (SutFile) file = NULL;

  g_mkdir_with_parents (g_get_user_cache_dir (), 0700);
  g_assert_true (g_file_set_contents_full (path, data, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  file = sut_file_open (path, NULL);
  return sut_msgpack_read (file, NULL, error);
}

typedef struct
{
  const char *name, *data;
  gsize size;
  SutError code;
} BadFile;

static const BadFile bad_files[] = {
  { "trailing-bytes", BYTES (MAP_W "\001\001"), SUT_ERROR_DAMAGED },
  { "reserved-byte", BYTES (MAP_W "\301"), SUT_ERROR_DAMAGED },
  { "same-key-twice", BYTES ("\202\241w\001\241w\002"), SUT_ERROR_DAMAGED },
  { "map-as-key", BYTES ("\201\200\001"), SUT_ERROR_DAMAGED },
  { "nul-in-key", BYTES ("\201\242w\000\001"), SUT_ERROR_DAMAGED },
  { "huge-count", BYTES (MAP_W "\335\377\377\377\377"), SUT_ERROR_TRUNCATED },
  { "huge-string", BYTES (MAP_W "\333\377\377\377\377"), SUT_ERROR_TRUNCATED },
  { "too-few-bytes", BYTES (MAP_W "\307\014\001\223\221\003\244int8\304\002ab"), SUT_ERROR_DAMAGED },
  { "negative-size", BYTES (MAP_W "\307\014\001\223\221\376\244int8\304\002ab"), SUT_ERROR_DAMAGED },
  { "payload-overruns", BYTES (MAP_W "\307\013\001\223\221\002\244int8\304\002ab"), SUT_ERROR_DAMAGED },
  { "split-too-short", BYTES (SPLIT ("\003")), SUT_ERROR_DAMAGED },
};

static void
test_rejects (gconstpointer data)
{
  const BadFile *bad = data;
  g_autoptr (GError) error = NULL;

  g_assert_null (read_bytes (bad->data, bad->size, &error));
  g_assert_error (error, SUT_ERROR, (int) bad->code);
  g_assert_nonnull (strstr (error->message, "tree.msgpack"));
}

static void
test_joins_runs_by_number (void)
{
  g_autoptr (SutMsgpack) root = read_bytes (BYTES (SPLIT ("\002")), NULL);
  SutTensor *tensor = sut_msgpack_member (root, "w")->tensor;
  g_autoptr (GBytes) values = sut_tensor_read_all (tensor, NULL);

  g_assert_cmpint (tensor->rank, ==, 2);
  g_assert_cmpmem (g_bytes_get_data (values, NULL), g_bytes_get_size (values), "abcd", 4);
}

static void
test_every_cut_is_truncation (void)
{
  for (gsize size = 0; size < sizeof SPLIT ("\002") - 1; size++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (read_bytes (SPLIT ("\002"), size, &error));
      g_assert_error (error, SUT_ERROR, SUT_ERROR_TRUNCATED);
    }
}

static void
test_endless_nesting (void)
{
  g_autofree char *lists = g_strnfill (100000, '\221');
  g_autoptr (GError) error = NULL;

  g_assert_null (read_bytes (lists, 100000, &error));
  g_assert_error (error, SUT_ERROR, SUT_ERROR_LIMIT);
}

static void
test_probe (void)
{
  g_assert_true (sut_msgpack_probe ((const guint8 *) BYTES (MAP_W)));
  g_assert_true (sut_msgpack_probe ((const guint8 *) BYTES ("\200")));
  g_assert_true (sut_msgpack_probe ((const guint8 *) BYTES (INT8_PAIR ("a", "b"))));
  g_assert_false (sut_msgpack_probe ((const guint8 *) BYTES ("\200\002}q")));
  g_assert_false (sut_msgpack_probe ((const guint8 *) BYTES ("\223NUMPY")));
  g_assert_false (sut_msgpack_probe ((const guint8 *) BYTES ("\210\241\000\000\000\000\000\000{")));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (bad_files); i++)
    {
      g_autofree char *name = g_strconcat ("/msgpack/rejects/", bad_files[i].name, NULL);

      g_test_add_data_func (name, &bad_files[i], test_rejects);
    }
  g_test_add_func ("/msgpack/joins-runs-by-number", test_joins_runs_by_number);
  g_test_add_func ("/msgpack/every-cut-is-truncation", test_every_cut_is_truncation);
  g_test_add_func ("/msgpack/endless-nesting", test_endless_nesting);
  g_test_add_func ("/msgpack/probe", test_probe);
  return g_test_run ();
}
