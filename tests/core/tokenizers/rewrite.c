#include "core/tokenizers/sut-encoder.h"

#include <string.h>

#define PIECE(letter, type) "\x0a\x05\x0a\x01" letter "\x18" type
#define CONTENT(text) text, sizeof text - 1
#define VOCAB "{\"a\": 0, \"b\":1, \"\\u0120\": 2, \"ab\": 3, \"ba\": 4, \"\\u0120ab\": 5, \"<e>\": 6}"

static SutTokenizer *
read_content (const char *content, gsize size)
{
  g_autoptr (GBytes) bytes = g_bytes_new (content, size);

  return sut_tokenizer_read (bytes, "the-file", NULL);
}

static SutTokenizer *
read_plain (const char *name, const char *content, const char *merges)
{
  g_autoptr (GBytes) bytes = g_bytes_new (content, strlen (content));
  g_autoptr (GBytes) merges_file = g_bytes_new (merges, strlen (merges));

  return sut_tokenizer_read_plain (bytes, name, &(SutTokenizerContext){ merges_file }, NULL);
}

static void
assert_content (GBytes *bytes, const char *content, gsize size)
{
  g_assert_nonnull (bytes);
  g_assert_cmpmem (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), content, size);
}

/* @wanted is ids with a space after each, or "" if the pieces cannot spell @bytes. */
static void
assert_spelt (SutTokenizer *tokenizer, const char *bytes, const char *wanted)
{
  g_autoptr (SutEncoder) encoder = sut_encoder_new_bare (tokenizer, NULL, NULL);
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_autoptr (GString) found = g_string_new (NULL);

  g_assert_cmpint (sut_encoder_encode_bytes (encoder, bytes, strlen (bytes), ids), ==, wanted[0] != 0);
  for (guint i = 0; i < ids->len; i++)
    g_string_append_printf (found, "%d ", (int) g_array_index (ids, gint64, i));
  g_assert_cmpstr (found->str, ==, wanted);
}

static void
assert_stands_for (SutTokenizer *tokenizer, gint64 id, const char *wanted)
{
  g_autoptr (GString) bytes = g_string_new (NULL);
  gboolean has_bytes =
      sut_tokenizer_get_piece_bytes (tokenizer, sut_pieces_get (tokenizer->pieces, id), bytes);

  g_assert_cmpstr (has_bytes ? bytes->str : NULL, ==, wanted);
}

/* The trainer has vocab_size and unk_id. After it come a self-test and the unknown field 200. */
static void
test_sentencepiece (void)
{
  g_autoptr (SutTokenizer) tokenizer =
      read_content (CONTENT (PIECE ("x", "\x01") PIECE ("y", "\x01") PIECE ("z", "\x01") PIECE ("w", "\x01")
                                 PIECE ("?", "\x02") "\x12\x05\x20\x05\xc0\x02\x04"
                                                     "\x22\x00"
                                                     "\xc0\x0c\x01"));
  guint8 keep[] = { 1, 1, 1, 0, 0 };
  SutTokenizerChange change = { keep, (SutPiece[]){ { "n" }, { "m" } }, 2, "y", "v" };
  g_autoptr (GBytes) bytes = NULL;

  sut_tokenizer_keep_required (tokenizer, keep);
  bytes = sut_tokenizer_rewrite (tokenizer, &change, NULL, NULL);
  assert_content (bytes,
                  CONTENT (PIECE ("x", "\x01") PIECE ("v", "\x01") PIECE ("z", "\x01") PIECE ("?", "\x02")
                               PIECE ("n", "\x04") PIECE ("m", "\x04") "\x12\x05\x20\x06\xc0\x02\x03"
                                                                       "\xc0\x0c\x01"));
}

static void
test_sentencepiece_closure (void)
{
  g_autoptr (SutTokenizer) tokenizer = read_content (CONTENT (
      PIECE ("?", "\x02") PIECE ("x", "\x01") PIECE ("y", "\x01") PIECE ("z", "\x01") "\x0a\x04\x0a\x02xy"
                                                                                      "\x0a\x04\x0a\x02zy"
                                                                                      "\x0a\x05\x0a\x03xyx"
                                                                                      "\x12\x02\x18\x02"));
  guint8 keep[] = { 0, 0, 0, 0, 0, 0, 1 };

  sut_tokenizer_keep_required (tokenizer, keep);
  g_assert_cmpmem (keep, sizeof keep, "\1\1\1\0\1\0\1", sizeof keep);
  assert_spelt (tokenizer, "xyxzy", "6 5 ");
  assert_spelt (tokenizer, "xq", "");
}

static void
test_json (void)
{
  g_autoptr (SutTokenizer) tokenizer = read_content (
      CONTENT ("{\"added_tokens\": [{\"id\": 7, \"content\": \"<p>\"}], \"padding\": {\"pad_id\": 7, "
               "\"pad_token\": \"<p>\"}, "
               "\"post_processor\": {\"processors\": [{\"sep\": [\"<e>\", 6]}]}, "
               "\"model\": {\"vocab\": " VOCAB ", \"merges\": [\"a b\", [\"b\", \"a\"], \"Ġ ab\"]}}"));
  guint8 keep[] = { 0, 0, 0, 0, 0, 1, 0, 0 };
  SutTokenizerChange change = { keep, &(SutPiece){ "<n>", .flags = SUT_PIECE_NORMALIZED }, 1, "<p>", "<q>" };
  g_autoptr (GBytes) bytes = NULL;
  g_autoptr (GError) error = NULL;

  sut_tokenizer_keep_required (tokenizer, keep);
  bytes = sut_tokenizer_rewrite (tokenizer, &change, NULL, NULL);
  assert_content (
      bytes, CONTENT ("{\"added_tokens\": [{\"id\": 6, \"content\": \"<q>\"}, {\"id\": 7, \"content\": "
                      "\"<n>\", \"single_word\": false, "
                      "\"lstrip\": false, \"rstrip\": false, \"normalized\": true, \"special\": false}], "
                      "\"padding\": {\"pad_id\": 6, \"pad_token\": \"<q>\"}, "
                      "\"post_processor\": {\"processors\": [{\"sep\": [\"<e>\", 5]}]}, "
                      "\"model\": {\"vocab\": {\"a\": 0, \"b\":1, \"\\u0120\": 2, \"ab\": 3, \"\\u0120ab\": "
                      "4, \"<e>\": 5}, "
                      "\"merges\": [\"a b\", \"Ġ ab\"]}}"));

  g_assert_null (sut_tokenizer_rewrite (tokenizer, &(SutTokenizerChange){ .old_text = "ab", .new_text = "c" },
                                        NULL, &error));
  g_assert_error (error, SUT_ERROR, SUT_ERROR_MISMATCH);
}

static void
test_vocab_json (void)
{
  g_autoptr (SutTokenizer) tokenizer = read_plain ("vocab.json", VOCAB, "a b\r\nb a\r\nĠ ab");
  guint8 keep[] = { 0, 0, 0, 0, 1, 0, 0 };
  g_autoptr (GBytes) bytes = NULL;
  g_autoptr (GBytes) merges = NULL;

  sut_tokenizer_keep_required (tokenizer, keep);
  bytes = sut_tokenizer_rewrite (tokenizer, &(SutTokenizerChange){ keep }, &merges, NULL);
  assert_content (bytes, CONTENT ("{\"a\": 0, \"b\":1, \"\\u0120\": 2, \"ba\": 3}"));
  assert_content (merges, CONTENT ("#version: 0.2\nb a\n"));
  assert_stands_for (tokenizer, 5, " ab");
  assert_spelt (tokenizer, " abba", "5 4 ");
  assert_spelt (tokenizer, "a\xff", "");
}

static void
test_vocab_txt (void)
{
  g_autoptr (SutTokenizer) tokenizer = read_plain ("vocab.txt", "[UNK]\n[unused0]\ncat\n##s\n,\ns", "");
  guint8 keep[] = { 0, 1, 0, 1, 0, 0 };
  g_autoptr (GBytes) bytes = NULL;

  sut_tokenizer_keep_required (tokenizer, keep);
  bytes = sut_tokenizer_rewrite (
      tokenizer, &(SutTokenizerChange){ keep, (SutPiece[]){ { "<e>" }, { "dog" } }, 2, "[unused0]", "<e>" },
      NULL, NULL);
  assert_content (bytes, CONTENT ("[UNK]\n<e>\n##s\ndog\n"));
  assert_stands_for (tokenizer, 0, NULL);
  assert_stands_for (tokenizer, 2, " cat");
  assert_stands_for (tokenizer, 3, "s");
  assert_stands_for (tokenizer, 4, ",");
  assert_spelt (tokenizer, " cats s", "2 3 5 ");
  assert_spelt (tokenizer, "ss", "3 3 ");
  assert_spelt (tokenizer, ",", "4 ");
  assert_spelt (tokenizer, " cow", "");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/rewrite/sentencepiece", test_sentencepiece);
  g_test_add_func ("/rewrite/sentencepiece-closure", test_sentencepiece_closure);
  g_test_add_func ("/rewrite/json", test_json);
  g_test_add_func ("/rewrite/vocab-json", test_vocab_json);
  g_test_add_func ("/rewrite/vocab-txt", test_vocab_txt);
  return g_test_run ();
}
