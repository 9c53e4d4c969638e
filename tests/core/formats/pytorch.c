/* Pickles that today's torch does not write: Python 2's, and damaged ones. */
#include "core/formats/sut-format.h"
#include "core/io/sut-zip-writer.h"

#include <glib/gstdio.h>

static char *path;

#define PICKLE(text) "\x80\x02" text ".", sizeof ("\x80\x02" text ".") - 1

/* A tensor over data/0, which has four floats. */
#define STORAGE(key, count) "(U\7storagectorch\nFloatStorage\nU\1" key "U\3cpuK" count "tQ"
#define TENSOR(storage, view) "ctorch._utils\n_rebuild_tensor\n(" storage view "tR"
#define FOUR_FLOATS TENSOR (STORAGE ("0", "\4"), "K\0K\4\x85K\1\x85")

typedef struct
{
  const char *name;
  const char *pickle;
  gsize size;
  const char *table; /* NULL if it is refused */
  SutError code;
} Case;

static const Case cases[] = {
  { "python2-ordered-dict", PICKLE ("ccollections\nOrderedDict\n]](U\1w" FOUR_FLOATS "ea\x85R"), "w=[4] " },
  { "python2-parameter", PICKLE ("ctorch.nn.parameter\nParameter\n)\x81(" FOUR_FLOATS "NN\x88\x89tb"),
    "=[4] " },
  { "python2-instance", PICKLE ("(cold\nStyle\no}U\1nL12L\nsb"), "n=12 " },
  { "protocol0-numbers", PICKLE ("(I-3\np0\nF0.5\ng0\nL-18446744073709551617L\nl"),
    "0=-3 1=0.5 2=-3 3=-18446744073709551617 " },
  { "short-long", PICKLE ("\x8a\x09\xfe\xff\xff\xff\xff\xff\xff\xff\xff"), "=-2 " },
  { "same-key-twice", PICKLE ("}(U\1aK\1U\1aK\2u"), "a=1 a #1=2 " },
  { "cycle", PICKLE ("]q\0h\0a"), "0=[…] " },

  { "no-stop", "\x80\x02N", 3, NULL, SUT_ERROR_TRUNCATED },
  { "string-past-end", PICKLE ("\x8d\xff\xff\xff\xff\xff\xff\xff\xff"), NULL, SUT_ERROR_TRUNCATED },
  { "future-protocol", PICKLE ("\x80\x06N"), NULL, SUT_ERROR_UNSUPPORTED },
  { "unknown-opcode", PICKLE ("\xff"), NULL, SUT_ERROR_DAMAGED },
  { "empty-stack", PICKLE (""), NULL, SUT_ERROR_DAMAGED },
  { "pop-below-mark", PICKLE ("N(\x85"), NULL, SUT_ERROR_DAMAGED },
  { "no-mark", PICKLE ("Nt"), NULL, SUT_ERROR_DAMAGED },
  { "unknown-memo", PICKLE ("h\1"), NULL, SUT_ERROR_DAMAGED },
  { "huge-memo", PICKLE ("Nr\xff\xff\xff\x7f"), NULL, SUT_ERROR_DAMAGED },
  { "key-without-value", PICKLE ("}(Nu"), NULL, SUT_ERROR_DAMAGED },
  { "append-to-tuple", PICKLE (")Na"), NULL, SUT_ERROR_DAMAGED },
  { "arguments-no-tuple", PICKLE ("ca\nb\nNR"), NULL, SUT_ERROR_DAMAGED },
  { "foreign-id", PICKLE ("U\1xQ"), NULL, SUT_ERROR_DAMAGED },
  { "missing-storage", PICKLE (STORAGE ("1", "\4")), NULL, SUT_ERROR_DAMAGED },
  { "short-storage", PICKLE (STORAGE ("0", "\5")), NULL, SUT_ERROR_TRUNCATED },
  { "offset-past-end", PICKLE (TENSOR (STORAGE ("0", "\4"), "K\1K\4\x85K\1\x85")), NULL, SUT_ERROR_DAMAGED },
  { "view-past-count", PICKLE (TENSOR (STORAGE ("0", "\3"), "K\0K\4\x85K\1\x85")), NULL, SUT_ERROR_DAMAGED },
  { "stride-overflow", PICKLE (TENSOR (STORAGE ("0", "\4"), "K\0K\5\x85\x8a\x08\0\0\0\0\0\0\0\x40\x85")),
    NULL, SUT_ERROR_DAMAGED },
  { "negative-stride", PICKLE (TENSOR (STORAGE ("0", "\4"), "K\3K\4\x85J\xff\xff\xff\xff\x85")), NULL,
    SUT_ERROR_DAMAGED },
  { "ranks-differ", PICKLE (TENSOR (STORAGE ("0", "\4"), "K\0K\4\x85)")), NULL, SUT_ERROR_DAMAGED },
};

static SutCheckpoint *
open_pickle (const char *pickle, gsize size, GError **error)
{
  static const float floats[4];
  g_autoptr (SutOutput) output = NULL;
  g_autoptr (SutZipWriter) zip = NULL;
  SutSink *sink;

  output = sut_output_begin (path, SUT_OUTPUT_REPLACE, 0, NULL);
  sink = sut_output_create (output, "", NULL);
  zip = sut_zip_writer_new (sink);
  g_assert_true (sut_zip_writer_add_bytes (zip, "x/data/0", floats, sizeof floats, NULL));
  g_assert_true (sut_zip_writer_add_bytes (zip, "x/data.pkl", pickle, (gint64) size, NULL));
  g_assert_true (sut_zip_writer_finish (zip, NULL) && sut_sink_close (sink, NULL));
  g_assert_true (sut_output_commit (output, NULL, NULL, NULL));
  return sut_checkpoint_open (path, NULL, error);
}

static void
test_case (gconstpointer data)
{
  const Case *expected = data;
  g_autoptr (GError) error = NULL;
  g_autoptr (SutCheckpoint) checkpoint = open_pickle (expected->pickle, expected->size, &error);
  g_autoptr (GString) table = g_string_new (NULL);

  if (expected->table == NULL)
    {
      g_assert_error (error, SUT_ERROR, (int) expected->code);
      g_assert_nonnull (strstr (error->message, "test.pt"));
      return;
    }
  g_assert_no_error (error);
  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (checkpoint, i);
      g_autofree char *text = entry->tensor != NULL ? sut_tensor_dup_shape_text (entry->tensor)
                                                    : sut_value_to_text (entry->value);

      g_string_append_printf (table, "%s=%s ", entry->path->key, text);
    }
  g_assert_cmpstr (table->str, ==, expected->table);
}

static void
test_deep_nesting (void)
{
  g_autofree char *wrappers = g_strnfill (1000000, '\x85');
  g_autofree char *pickle = g_strconcat ("\x80\x02N", wrappers, ".", NULL);
  g_autoptr (GError) error = NULL;

  g_assert_null (open_pickle (pickle, strlen (pickle), &error));
  g_assert_error (error, SUT_ERROR, SUT_ERROR_LIMIT);
}

int
main (int argc, char **argv)
{
  int status;

  g_test_init (&argc, &argv, NULL);
  g_close (g_file_open_tmp ("XXXXXX-test.pt", &path, NULL), NULL);
  g_test_add_func ("/pytorch/deep-nesting", test_deep_nesting);
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *name = g_strconcat ("/pytorch/", cases[i].name, NULL);

      g_test_add_data_func (name, &cases[i], test_case);
    }
  status = g_test_run ();
  g_remove (path);
  g_free (path);
  return status;
}
