#include "fuzz.h"

#include "core/model/sut-vocabulary.h"
#include "core/tokenizers/sut-charsmap.h"
#include "core/tokenizers/sut-corpus.h"
#include "core/tokenizers/sut-tokenizer-export.h"

#define SAMPLE_TEXT                                                                                          \
  " The fox's 12 caf\xc3\xa9s,  e\xcc\x81 \xef\xac\x81\t\xe4\xb8\xad\xf0\x9f\x98\x80</s>[UNK] ab\n"
#define MAX_READ_PIECES 64
#define MAX_TEXT_SIZE 512

static void
encode (SutEncoder *encoder, const char *text, gsize length)
{
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (gint64));

  sut_encoder_encode (encoder, text, MIN (length, MAX_TEXT_SIZE), ids, NULL);
  sut_encoder_encode_bytes (encoder, text, MIN (length, MAX_TEXT_SIZE), ids);
  for (guint i = 0; i < ids->len; i++)
    g_assert_cmpuint (g_array_index (ids, gint64, i), <, sut_encoder_count_ids (encoder));
}

static void
read_pieces (SutTokenizer *tokenizer)
{
  g_autoptr (GString) bytes = g_string_new (NULL);

  for (gint64 id = 0; id < MIN (sut_pieces_count (tokenizer->pieces), MAX_READ_PIECES); id++)
    {
      const SutPiece *piece = sut_pieces_get (tokenizer->pieces, id);

      if (piece == NULL)
        continue;
      sut_tokenizer_get_piece_bytes (tokenizer, piece, bytes);
      g_free (sut_piece_dup_visible_text (piece));
      g_free (sut_piece_to_json (piece, id));
    }
}

static void
rewrite (SutTokenizer *tokenizer, guint choice)
{
  static const SutPiece added = { "<new>", 0, SUT_PIECE_ADDED, SUT_PIECE_LISTED };
  gint64 count = sut_pieces_count (tokenizer->pieces);
  g_autofree guint8 *keep = g_malloc0 (count + 1);
  const SutPiece *renamed = sut_pieces_get (tokenizer->pieces, choice % (count + 1));
  SutTokenizerChange change = { 0 };
  g_autoptr (GBytes) merges = NULL;

  for (gint64 id = 0; id < count; id += 3)
    keep[id] = TRUE;
  sut_tokenizer_keep_required (tokenizer, keep);
  if (choice % 3 == 0)
    change.keep = keep;
  else if (choice % 3 == 1 || renamed == NULL)
    change = (SutTokenizerChange){ .added = &added, .n_added = 1 };
  else
    change = (SutTokenizerChange){ .old_text = renamed->text, .new_text = added.text };
  if (tokenizer->kind->rewrite)
    g_bytes_unref (sut_tokenizer_rewrite (tokenizer, &change, &merges, NULL));
}

void
fuzz_use_tokenizer (SutTokenizer *tokenizer, GBytes *text, guint choice)
{
  g_autoptr (SutEncoder) encoder = sut_encoder_new (tokenizer, NULL, NULL);

  if (encoder)
    encode (encoder, SAMPLE_TEXT, strlen (SAMPLE_TEXT));
  if (encoder && text && g_bytes_get_size (text) > 0)
    encode (encoder, g_bytes_get_data (text, NULL), g_bytes_get_size (text));
  read_pieces (tokenizer);
  rewrite (tokenizer, choice);
  if (tokenizer->kind == &sut_tokenizer_sentencepiece)
    {
      g_autoptr (SutJsonDoc) pattern = sut_tokenizer_export_new_pattern (NULL, "</s>");

      g_bytes_unref (sut_tokenizer_export_json (tokenizer, tokenizer->pieces, pattern, NULL));
    }
}

/* A tokenizer among the files that add to it, and a corpus. */
static void
open_vocabulary (FuzzInput *input)
{
  g_autofree char *folder = fuzz_path ("");
  g_autofree char *corpus = fuzz_path ("corpus");
  g_autoptr (SutVocabulary) vocabulary = NULL;
  g_autoptr (SutEncoder) encoder = NULL;
  g_autoptr (SutCorpusCounts) counts = NULL;

  g_free (fuzz_input_write (input));
  vocabulary = sut_vocabulary_open (folder, NULL, NULL);
  if (vocabulary == NULL)
    return;
  rewrite (vocabulary->tokenizer, input->choice);
  encoder = sut_encoder_new (vocabulary->tokenizer, vocabulary->tokens, NULL);
  if (encoder == NULL)
    return;
  encode (encoder, SAMPLE_TEXT, strlen (SAMPLE_TEXT));
  if (fuzz_input_find (input, "corpus"))
    counts = sut_corpus_count (corpus, encoder, NULL, NULL);
}

/* A part called `text` is encoded. */
void
fuzz_tokenizer (FuzzInput *input)
{
  const FuzzPart *first = &input->parts[0];
  const SutTokenizerContext context = { .merges = fuzz_input_find (input, "merges.txt") };
  g_autoptr (SutTokenizer) tokenizer = NULL;

  if (fuzz_input_find (input, "tokenizer_config.json"))
    open_vocabulary (input);
  else if (g_str_has_prefix (first->name, "vocab."))
    tokenizer = sut_tokenizer_read_plain (first->bytes, first->name, &context, NULL);
  else
    tokenizer = sut_tokenizer_read (first->bytes, first->name, NULL);
  if (tokenizer)
    fuzz_use_tokenizer (tokenizer, fuzz_input_find (input, "text"), input->choice);
}

static void
apply_charsmap (const SutCharsmap *charsmap, const char *text, gsize length, guint choice)
{
  SutTokenizer settings = { .adds_space = choice & 1,
                            .squeezes_spaces = (choice >> 1) & 1,
                            .escapes_spaces = (choice >> 2) & 1,
                            .space_is_suffix = (choice >> 3) & 1 };
  g_autoptr (GString) out = g_string_new (NULL);

  sut_charsmap_apply_like_sentencepiece (charsmap, &settings, NULL, text, length, out);
  if (g_utf8_validate_len (text, length, NULL))
    sut_charsmap_apply_precompiled (charsmap, text, length, out);
}

/* The table, and then texts. */
void
fuzz_charsmap (FuzzInput *input)
{
  SutCharsmap charsmap = { 0 };
  gsize size;
  const guint8 *table = g_bytes_get_data (input->parts[0].bytes, &size);

  if (!sut_charsmap_init (&charsmap, table, size, "charsmap", NULL))
    return;
  apply_charsmap (&charsmap, SAMPLE_TEXT, strlen (SAMPLE_TEXT), input->choice);
  for (guint i = 1; i < input->n_parts; i++)
    {
      const char *text = g_bytes_get_data (input->parts[i].bytes, &size);

      if (size > 0)
        apply_charsmap (&charsmap, text, size, input->choice);
    }
  sut_charsmap_clear (&charsmap);
}
