#include "core/io/sut-json-edit.h"
#include "core/io/sut-json-writer.h"
#include "core/io/sut-text.h"

static SutJsonDoc *
parse (const char *text, GError **error)
{
  g_autoptr (GBytes) bytes = g_bytes_new (text, strlen (text));

  return sut_json_parse_file_bytes (bytes, "test.json", error);
}

static void
assert_gives (SutJsonEdit *edit, const char *wanted)
{
  g_autoptr (GBytes) bytes = sut_json_edit_apply (edit);
  g_autofree char *text = g_strndup (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));

  g_assert_cmpstr (text, ==, wanted);
}

static void
test_values (void)
{
  g_autoptr (SutJsonDoc) doc =
      parse ("\xEF\xBB\xBF{\"a\": 1, \"a\": 9007199254740993, \"s\": \"\\ud83d\\ude42\\u0000\\n\","
             "\"big\": 1000000000000000019884624838656, \"inf\": -Infinity}",
             NULL);
  const SutJson *root = sut_json_doc_get_root (doc);
  const SutJson *string = sut_json_member (root, "s");
  gint64 integer;
  double real;

  g_assert_true (sut_json_int (sut_json_member (root, "a"), &integer));
  g_assert_cmpint (integer, ==, 9007199254740993);
  g_assert_cmpmem (string->text, string->length, "🙂\0\n", 6);
  g_assert_false (sut_json_int (sut_json_member (root, "big"), &integer));
  g_assert_true (sut_json_double (sut_json_member (root, "inf"), &real));
  g_assert_cmpfloat (real, <, -1e308);
}

static void
test_refusals (void)
{
  static const char *const damaged[] = { "{\"a\": 1,}", "[01]",  "[1.]",     "{a: 1}",
                                         "[\"\\x\"]",   "[1] 2", "[\"\t\"]", "\"\xFF\"" };
  g_autofree char *deep = g_strnfill (100000, '[');
  g_autoptr (GError) error = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (damaged); i++)
    {
      g_assert_null (parse (damaged[i], &error));
      g_assert_error (error, SUT_ERROR, SUT_ERROR_DAMAGED);
      g_clear_error (&error);
    }
  g_assert_null (parse ("{\"a\": [1, ", &error));
  g_assert_error (error, SUT_ERROR, SUT_ERROR_TRUNCATED);
  g_clear_error (&error);
  g_assert_null (parse (deep, &error));
  g_assert_error (error, SUT_ERROR, SUT_ERROR_LIMIT);
}

static void
test_edit_keeps_spelling (void)
{
  static const char text[] =
      "{\r\n\t\"a\" : 1e-06,\r\n\t\"b\": [1,2 , 3],\r\n\t\"c\": {},\r\n\t\"d\": \"\\u00e9\"\r\n}\r\n";
  g_autoptr (SutJsonDoc) doc = parse (text, NULL);
  g_autoptr (SutJsonEdit) edit = sut_json_edit_new (doc);
  const SutJson *root = sut_json_doc_get_root (doc);

  assert_gives (edit, text);
  sut_json_edit_rename (edit, sut_json_member (root, "a"), "q\"");
  sut_json_edit_remove (edit, sut_json_child (sut_json_member (root, "b"), 0));
  sut_json_edit_replace_int (edit, sut_json_child (sut_json_member (root, "b"), 2), -7);
  sut_json_edit_set (edit, sut_json_member (root, "c"), "x", "null");
  sut_json_edit_set (edit, sut_json_member (root, "c"), "y", "2");
  sut_json_edit_set (edit, root, "e", "true");
  assert_gives (edit,
                "{\r\n\t\"q\\\"\" : 1e-06,\r\n\t\"b\": [2 , -7],\r\n\t\"c\": {\"x\": null, \"y\": 2},\r\n"
                "\t\"d\": \"\\u00e9\",\r\n\t\"e\": true\r\n}\r\n");
  for (guint i = 0; i < root->length; i++)
    sut_json_edit_remove (edit, sut_json_child (root, i));
  assert_gives (edit, "{\r\n\t\"e\": true\r\n}\r\n");
}

static void
test_writer (void)
{
  g_autoptr (SutJsonWriter) writer = sut_json_writer_new (1);

  sut_json_write_object (writer, NULL);
  sut_json_write_string (writer, "k\x1b", "é\xFF\"");
  sut_json_write_array (writer, "n");
  sut_json_write_double (writer, NULL, 0.1);
  sut_json_write_double (writer, NULL, g_ascii_strtod ("nan", NULL));
  sut_json_write_end (writer);
  sut_json_write_end (writer);
  g_assert_cmpstr (sut_json_writer_get_text (writer)->str, ==,
                   "{\n  \"k\\u001b\": \"é\xEF\xBF\xBD\\\"\",\n  \"n\": [0.1, null]\n}");
}

static void
test_text (void)
{
  g_autoptr (GBytes) wide = g_bytes_new_static ("\xFF\xFE[\0\xE9\0]\0", 8);
  g_autoptr (GBytes) decoded = sut_text_decode (wide, "wide.txt", NULL);
  g_autofree char *printable = sut_text_printable ("a\n\x1b[0m\xFF\xE2\x80\xA8é");

  g_assert_cmpmem (g_bytes_get_data (decoded, NULL), g_bytes_get_size (decoded), "[é]", 4);
  g_assert_cmpstr (printable, ==, "a\\n\\x1b[0m\\xff\\u2028é");
  g_assert_cmpint (sut_text_compare_natural ("layer.2.w", "layer.10.w"), <, 0);
  g_assert_cmpint (sut_text_compare_natural ("a.02", "a.2"), !=, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/json/values", test_values);
  g_test_add_func ("/json/refusals", test_refusals);
  g_test_add_func ("/json/edit-keeps-spelling", test_edit_keeps_spelling);
  g_test_add_func ("/json/writer", test_writer);
  g_test_add_func ("/json/text", test_text);
  return g_test_run ();
}
