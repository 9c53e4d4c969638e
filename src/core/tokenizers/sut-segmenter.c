#include "core/tokenizers/sut-segmenter.h"

#include <float.h>
#include <string.h>

#define UNKNOWN_PENALTY 10
#define USER_DEFINED_SCORE (-0.1)
#define DEFAULT_LONGEST_WORD 100

static gboolean
is_found_in_text (const SutSegmenter *self, const SutPiece *piece)
{
  if (!self->is_sentencepiece)
    return piece->type != SUT_PIECE_ADDED;
  return piece->type == SUT_PIECE_NORMAL || piece->type == SUT_PIECE_USER_DEFINED
         || (piece->type == SUT_PIECE_UNUSED && self->tokenizer->algorithm == SUT_ALGORITHM_BPE);
}

/* The key's text may be a copy, which @copies then owns. */
static SutTrieKey
make_key (const char *text, gint64 id, GStringChunk *copies)
{
  g_autoptr (GString) plain = NULL;

  if (strstr (text, SUT_SPELT_NUL) == NULL)
    return (SutTrieKey){ text, strlen (text), (gint32) id };

  plain = g_string_new (NULL);
  for (const char *at = text; *at != 0; at++)
    if (g_str_has_prefix (at, SUT_SPELT_NUL))
      {
        g_string_append_c (plain, 0);
        at++;
      }
    else
      g_string_append_c (plain, *at);
  return (SutTrieKey){ g_string_chunk_insert_len (copies, plain->str, (gssize) plain->len), plain->len,
                       (gint32) id };
}

static void
index_pieces (SutSegmenter *self)
{
  const SutPieces *pieces = self->tokenizer->pieces;
  g_autoptr (GArray) keys = g_array_sized_new (FALSE, FALSE, sizeof (SutTrieKey), sut_pieces_count (pieces));
  g_autoptr (GArray) user_defined = g_array_new (FALSE, FALSE, sizeof (SutTrieKey));
  g_autoptr (GStringChunk) copies = g_string_chunk_new (64);

  for (gsize byte = 0; byte < G_N_ELEMENTS (self->byte_ids); byte++)
    self->byte_ids[byte] = SUT_NO_ID;
  for (gint64 id = 0; id < sut_pieces_count (pieces); id++)
    {
      const SutPiece *piece = sut_pieces_get (pieces, id);
      SutTrieKey key;

      if (piece != NULL && piece->type == SUT_PIECE_BYTE && sut_piece_get_byte (piece) >= 0)
        self->byte_ids[sut_piece_get_byte (piece)] = id;
      if (piece == NULL || !is_found_in_text (self, piece))
        continue;
      key = make_key (piece->text, id, copies);
      g_array_append_val (keys, key);
      if (piece->type == SUT_PIECE_USER_DEFINED)
        g_array_append_val (user_defined, key);
    }
  sut_trie_init (&self->pieces, keys);
  sut_trie_init (&self->user_defined, user_defined);
  self->has_user_defined = user_defined->len > 0;
}

static void
gather_scores (SutSegmenter *self)
{
  SutTokenizer *tokenizer = self->tokenizer;
  double lowest = FLT_MAX;

  self->scores = g_new0 (double, sut_pieces_count (tokenizer->pieces));
  for (gint64 id = 0; id < sut_pieces_count (tokenizer->pieces); id++)
    {
      const SutPiece *piece = sut_pieces_get (tokenizer->pieces, id);

      if (piece == NULL || !is_found_in_text (self, piece))
        continue;
      self->scores[id] = tokenizer->scores != NULL ? tokenizer->scores[id] : piece->score;
      if (piece->type == SUT_PIECE_USER_DEFINED)
        self->scores[id] = USER_DEFINED_SCORE;
      else
        lowest = MIN (lowest, self->scores[id]);
    }
  self->unknown_score = self->is_sentencepiece ? (float) lowest - UNKNOWN_PENALTY : lowest - UNKNOWN_PENALTY;
}

void
sut_segmenter_init (SutSegmenter *self, SutTokenizer *tokenizer)
{
  const SutJson *settings = sut_json_member (sut_json_doc_get_root (tokenizer->pipeline), "model");

  self->tokenizer = sut_tokenizer_ref (tokenizer);
  self->is_sentencepiece = tokenizer->kind == &sut_tokenizer_sentencepiece
                           || (tokenizer->kind == &sut_tokenizer_gguf && tokenizer->merges == NULL);
  self->unknown = sut_pieces_find_type (tokenizer->pieces, SUT_PIECE_UNKNOWN);
  self->fuses_unknown =
      tokenizer->merges == NULL || sut_json_bool (sut_json_member (settings, "fuse_unk"), FALSE);
  self->ignores_merges = sut_json_bool (sut_json_member (settings, "ignore_merges"), FALSE);
  self->longest_word = DEFAULT_LONGEST_WORD;
  sut_json_int (sut_json_member (settings, "max_input_chars_per_word"), &self->longest_word);

  index_pieces (self);
  gather_scores (self);
  if (tokenizer->merges != NULL)
    self->merges = sut_segmenter_index_merges (tokenizer->merges);
}

void
sut_segmenter_clear (SutSegmenter *self)
{
  g_clear_pointer (&self->tokenizer, sut_tokenizer_unref);
  sut_trie_clear (&self->pieces);
  sut_trie_clear (&self->user_defined);
  g_clear_pointer (&self->scores, g_free);
  g_clear_pointer (&self->merges, g_hash_table_unref);
}

void
sut_segmentation_clear (SutSegmentation *self)
{
  for (gsize i = 0; i < G_N_ELEMENTS (self->memory); i++)
    g_clear_pointer (&self->memory[i], g_free);
}

gpointer
sut_segmentation_borrow (SutSegmentation *self, int block, gsize size)
{
  if (size > self->sizes[block])
    {
      self->sizes[block] = MAX (size, 2 * self->sizes[block]);
      self->memory[block] = g_realloc (self->memory[block], self->sizes[block]);
    }
  return self->memory[block];
}

void
sut_segmentation_add (SutSegmentation *self, gint64 id)
{
  g_array_append_val (self->ids, id);
  self->after_unknown = FALSE;
}

void
sut_segmenter_add_unknown (const SutSegmenter *self, const char *text, gsize length, SutSegmentation *out)
{
  gboolean has_bytes = self->tokenizer->byte_fallback;

  for (gsize i = 0; has_bytes && i < length; i++)
    has_bytes = self->byte_ids[(guchar) text[i]] != SUT_NO_ID;
  for (gsize i = 0; has_bytes && i < length; i++)
    sut_segmentation_add (out, self->byte_ids[(guchar) text[i]]);
  if (has_bytes)
    return;

  if (self->unknown != SUT_NO_ID && !(out->after_unknown && self->fuses_unknown))
    sut_segmentation_add (out, self->unknown);
  out->lost = out->after_unknown = TRUE;
}

static gboolean
is_too_long (const SutSegmenter *self, const char *word, gsize length)
{
  gint64 n_characters = 0;

  for (gsize i = 0; i < length; i++)
    n_characters += (word[i] & 0xC0) != 0x80;
  return n_characters > self->longest_word;
}

/* The longest piece from the left. If any part has none, the whole word is unknown. */
static void
segment_wordpiece (const SutSegmenter *self, const char *word, gsize length, SutSegmentation *out)
{
  const char *prefix = self->tokenizer->prefix != NULL ? self->tokenizer->prefix : "";
  guint32 later = sut_trie_walk (&self->pieces, SUT_TRIE_ROOT, prefix, strlen (prefix));
  guint n_before = out->ids->len;
  gsize at = 0, size = !is_too_long (self, word, length);
  gint32 id = 0;

  for (; size > 0 && at < length; at += size)
    {
      size = sut_trie_match (&self->pieces, at > 0 || out->is_later_part ? later : SUT_TRIE_ROOT, word + at,
                             length - at, &id);
      sut_segmentation_add (out, id);
    }
  if (at == length)
    return;
  g_array_set_size (out->ids, n_before);
  sut_segmenter_add_unknown (self, word, length, out);
}

static void
look_up (const SutSegmenter *self, const char *word, gsize length, SutSegmentation *out)
{
  gint32 id = self->pieces.nodes[sut_trie_walk (&self->pieces, SUT_TRIE_ROOT, word, length)].value;

  if (id >= 0)
    sut_segmentation_add (out, id);
  else
    sut_segmenter_add_unknown (self, word, length, out);
}

void
sut_segmenter_run (const SutSegmenter *self, const char *word, gsize length, SutSegmentation *out)
{
  static void (*const algorithms[]) (const SutSegmenter *, const char *, gsize, SutSegmentation *) = {
    [SUT_ALGORITHM_UNIGRAM] = sut_segment_unigram,
    [SUT_ALGORITHM_BPE] = sut_segment_bpe,
    [SUT_ALGORITHM_WORDPIECE] = segment_wordpiece,
    [SUT_ALGORITHM_LOOKUP] = look_up,
  };

  out->after_unknown = FALSE;
  if (length > 0)
    algorithms[self->tokenizer->algorithm](self, word, length, out);
}
