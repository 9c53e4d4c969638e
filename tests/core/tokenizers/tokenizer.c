#include "core/tokenizers/sut-tokenizer.h"

#include <string.h>

/* A piece of one letter: its text, then its type. */
#define PIECE(letter, type) "\x0a\x05\x0a\x01" letter "\x18" type
#define UNKNOWN PIECE ("?", "\x02")
#define BPE "\x12\x02\x18\x02"
#define BYTE_FALLBACK "\x12\x03\x98\x02\x01"
#define CONTENT(text) text, sizeof text - 1

static SutTokenizer *
read_content (const char *content, gsize size, GError **error)
{
  g_autoptr (GBytes) bytes = g_bytes_new (content, size);

  return sut_tokenizer_read (bytes, "the-file", error);
}

static void
test_sentencepiece (void)
{
  g_autoptr (SutTokenizer) tokenizer =
      read_content (CONTENT (UNKNOWN "\x0a\x09\x0a\x02xy\x15\x00\x00\x20\xc0" BPE "\xc0\x0c\x01"), NULL);

  g_assert_true (tokenizer->kind == &sut_tokenizer_sentencepiece);
  g_assert_cmpint (tokenizer->algorithm, ==, SUT_ALGORITHM_BPE);
  g_assert_cmpint (sut_pieces_count (tokenizer->pieces), ==, 2);
  g_assert_cmpint (sut_pieces_find (tokenizer->pieces, "xy"), ==, 1);
  g_assert_cmpint (sut_pieces_find (tokenizer->pieces, "x"), ==, SUT_NO_ID);
  g_assert_cmpint (sut_pieces_get (tokenizer->pieces, 1)->type, ==, SUT_PIECE_NORMAL);
  g_assert_cmpfloat (sut_pieces_get (tokenizer->pieces, 1)->score, ==, -2.5);
}

static void
test_json (void)
{
  g_autoptr (SutTokenizer) tokenizer =
      read_content (CONTENT ("{\"added_tokens\": [{\"id\": 9, \"content\": \"<x>\", \"lstrip\": true}],"
                             " \"decoder\": {\"type\": \"ByteLevel\"}, \"model\": {\"vocab\": {\"b\": 2, "
                             "\"a\\u0000\": 0}, \"merges\": []}}"),
                    NULL);

  g_assert_cmpint (tokenizer->spelling, ==, SUT_SPELLING_BYTE_LEVEL);
  g_assert_null (sut_pieces_get (tokenizer->pieces, 1));
  g_assert_cmpint (sut_pieces_find (tokenizer->pieces, "a"), ==, SUT_NO_ID);
  g_assert_cmpint (sut_pieces_find (tokenizer->pieces, "<x>"), ==, 3);
  g_assert_cmpint (sut_pieces_get (tokenizer->pieces, 3)->flags, ==, SUT_PIECE_LISTED | SUT_PIECE_LSTRIP);
}

static void
test_piece_texts (void)
{
  g_autofree char *visible = sut_piece_dup_visible_text (&(SutPiece){ "a b\n\u00a0\u200b" });

  g_assert_cmpstr (visible, ==, "a␣b\\n\\u00a0\\u200b");
  g_assert_cmpint (sut_piece_get_sentinel (&(SutPiece){ "▁<extra_id_42>" }), ==, 42);
  g_assert_cmpint (sut_piece_get_sentinel (&(SutPiece){ "<extra_id_0>" }), ==, 0);
  g_assert_cmpint (sut_piece_get_sentinel (&(SutPiece){ "<extra_id_>" }), ==, -1);
  g_assert_cmpint (sut_piece_get_sentinel (&(SutPiece){ "<extra_id_99999999999>" }), ==, -1);
}

typedef struct
{
  const char *name, *content;
  gsize size;
  SutError code;
} BadFile;

static const BadFile bad_files[] = {
  { "empty", CONTENT (""), SUT_ERROR_UNSUPPORTED },
  { "tiktoken", CONTENT ("IQ== 0\nIg== 1\n"), SUT_ERROR_UNSUPPORTED },
  { "blank-lines", CONTENT ("\n\n\n\ntext"), SUT_ERROR_UNSUPPORTED },
  { "cut-in-a-piece", CONTENT (UNKNOWN "\x0a\x05\x0a"), SUT_ERROR_DAMAGED },
  { "cut-between-pieces", CONTENT (UNKNOWN PIECE ("x", "\x01")), SUT_ERROR_DAMAGED },
  { "no-unknown", CONTENT (PIECE ("x", "\x01") BPE), SUT_ERROR_DAMAGED },
  { "repeated-piece", CONTENT (UNKNOWN PIECE ("?", "\x01") BPE), SUT_ERROR_DAMAGED },
  { "empty-piece", CONTENT (UNKNOWN "\x0a\x00" BPE), SUT_ERROR_DAMAGED },
  { "impossible-type", CONTENT (UNKNOWN PIECE ("x", "\x07") BPE), SUT_ERROR_DAMAGED },
  { "missing-bytes", CONTENT (UNKNOWN BYTE_FALLBACK), SUT_ERROR_DAMAGED },
  { "other-json", CONTENT ("{\"vocab_size\": 3}"), SUT_ERROR_UNSUPPORTED },
  { "id-twice", CONTENT ("{\"model\": {\"vocab\": {\"a\": 0, \"b\": 0}}}"), SUT_ERROR_DAMAGED },
  { "huge-id", CONTENT ("{\"model\": {\"vocab\": {\"a\": 4000000000}}}"), SUT_ERROR_DAMAGED },
  { "no-text", CONTENT ("{\"model\": {\"vocab\": [[1, 2]]}}"), SUT_ERROR_DAMAGED },
};

static void
test_rejects (gconstpointer data)
{
  const BadFile *bad = data;
  g_autoptr (GError) error = NULL;

  g_assert_null (read_content (bad->content, bad->size, &error));
  g_assert_error (error, SUT_ERROR, (int) bad->code);
  g_assert_nonnull (strstr (error->message, "the-file"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/tokenizer/sentencepiece", test_sentencepiece);
  g_test_add_func ("/tokenizer/json", test_json);
  g_test_add_func ("/tokenizer/piece-texts", test_piece_texts);
  for (gsize i = 0; i < G_N_ELEMENTS (bad_files); i++)
    {
      g_autofree char *path = g_strconcat ("/tokenizer/rejects/", bad_files[i].name, NULL);

      g_test_add_data_func (path, &bad_files[i], test_rejects);
    }
  return g_test_run ();
}
