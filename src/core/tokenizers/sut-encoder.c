/* Added tokens are cut out first: those that are not `normalized` from the text as it is, the others after
 * the normalizer. What lies between them is split into words, and each goes to the segmenter. */
#include "config.h"

#include "core/tokenizers/sut-encoder.h"

#include "core/tokenizers/sut-characters.h"
#include "core/tokenizers/sut-charsmap.h"
#include "core/tokenizers/sut-segmenter.h"
#include "core/tokenizers/sut-text-steps.h"

#include <glib/gi18n-lib.h>
#include <string.h>

typedef struct
{
  gint64 id; /* as it is given out */
  SutPieceFlags flags;
} AddedToken;

typedef enum
{
  STAGE_RAW,
  STAGE_NORMALIZED,
  N_STAGES,
} Stage;

struct _SutEncoder
{
  SutSegmenter segmenter;
  gint64 n_ids;
  gint64 *rows; /* nullable: for each of the tokenizer's ids, its row or SUT_NO_ID */

  GArray *added;             /* of AddedToken */
  SutTrie finders[N_STAGES]; /* into @added; zeroed where there is nothing to find */
  SutNormalizer *normalizer; /* NULL for SentencePiece, as is the next */
  SutSplitter *splitter;
  SutCharsmap charsmap;
};

/* One text on its way. */
typedef struct
{
  SutEncoder *encoder;
  SutSegmentation *out;
} Encoding;

static void
map_rows (SutEncoder *self, const SutPieces *rows)
{
  const SutPieces *pieces = self->segmenter.tokenizer->pieces;

  self->n_ids = sut_pieces_count (rows);
  self->rows = g_new (gint64, sut_pieces_count (pieces));
  for (gint64 id = 0; id < sut_pieces_count (pieces); id++)
    {
      const SutPiece *piece = sut_pieces_get (pieces, id), *same = sut_pieces_get (rows, id);

      if (piece == NULL)
        self->rows[id] = SUT_NO_ID;
      else
        self->rows[id] =
            same != NULL && g_str_equal (same->text, piece->text) ? id : sut_pieces_find (rows, piece->text);
    }
}

SutEncoder *
sut_encoder_new_bare (SutTokenizer *tokenizer, const SutPieces *rows, GError **error)
{
  SutEncoder *self;

  if (tokenizer->algorithm == SUT_ALGORITHM_LOOKUP && tokenizer->kind == &sut_tokenizer_sentencepiece)
    return sut_fail_null (
        error, SUT_ERROR_UNSUPPORTED,
        _ ("%s is a word or character model. Suture encodes only with unigram and BPE models."),
        tokenizer->name);

  self = g_atomic_rc_box_new0 (SutEncoder);
  sut_segmenter_init (&self->segmenter, tokenizer);
  self->added = g_array_new (FALSE, FALSE, sizeof (AddedToken));
  self->n_ids = sut_pieces_count (tokenizer->pieces);
  if (rows != NULL && rows != tokenizer->pieces)
    map_rows (self, rows);
  return self;
}

/* Returns: the flags with which @token, one of the ids given out, is cut out of a text, or 0. SentencePiece
 * cuts nothing out, so with it only the tokens that side files put after its pieces are. */
static SutPieceFlags
get_listing (SutEncoder *self, const SutPiece *token)
{
  const SutPieces *pieces = self->segmenter.tokenizer->pieces;
  const SutPiece *own;

  if (token == NULL || token->flags == 0
      || (self->segmenter.is_sentencepiece && token->type != SUT_PIECE_ADDED))
    return 0;
  own = sut_pieces_get (pieces, sut_pieces_find (pieces, token->text));
  return own != NULL && own->flags != 0 ? own->flags : token->flags;
}

static gboolean
index_added_tokens (SutEncoder *self, const SutPieces *tokens, Stage stage, GError **error)
{
  g_autoptr (GArray) keys = g_array_new (FALSE, FALSE, sizeof (SutTrieKey));
  g_autoptr (GStringChunk) texts = g_string_chunk_new (4096);
  g_autoptr (GString) text = g_string_new (NULL);

  for (gint64 id = 0; id < sut_pieces_count (tokens); id++)
    {
      AddedToken token = { id, get_listing (self, sut_pieces_get (tokens, id)) };
      gboolean is_normalized = token.flags & SUT_PIECE_NORMALIZED && self->normalizer != NULL;
      SutTrieKey key = { .value = (gint32) self->added->len };

      if (token.flags == 0 || is_normalized != (stage == STAGE_NORMALIZED)
          || !g_utf8_validate (g_string_assign (text, sut_pieces_get (tokens, id)->text)->str, -1, NULL))
        continue;
      if (is_normalized && !sut_normalizer_apply (self->normalizer, text, error))
        return FALSE;
      key.text = g_string_chunk_insert_len (texts, text->str, (gssize) text->len);
      key.length = text->len;
      g_array_append_val (keys, key);
      g_array_append_val (self->added, token);
    }
  if (keys->len > 0)
    sut_trie_init (&self->finders[stage], keys);
  return TRUE;
}

static gboolean
read_steps (SutEncoder *self, SutTokenizer *tokenizer, GError **error)
{
  static const char *const models[] = { "", "Unigram", "BPE", "WordPiece", "WordLevel", NULL };
  const SutJson *pipeline = sut_json_doc_get_root (tokenizer->pipeline);
  const SutJson *model = sut_json_member (pipeline, "model");

  if (pipeline == NULL)
    return tokenizer->charsmap == NULL
           || sut_charsmap_init (&self->charsmap, g_bytes_get_data (tokenizer->charsmap, NULL),
                                 g_bytes_get_size (tokenizer->charsmap), tokenizer->name, error);
  if (!g_strv_contains (models, sut_text_step_get_type (model)))
    return sut_text_step_fail_unknown (model, tokenizer->name, error);

  self->normalizer = sut_normalizer_new (sut_json_member (pipeline, "normalizer"), tokenizer->name, error);
  if (self->normalizer != NULL)
    self->splitter = sut_splitter_new (sut_json_member (pipeline, "pre_tokenizer"), tokenizer->name, error);
  return self->splitter != NULL;
}

SutEncoder *
sut_encoder_new (SutTokenizer *tokenizer, const SutPieces *rows, GError **error)
{
  const SutPieces *tokens = rows != NULL ? rows : tokenizer->pieces;
  g_autoptr (SutEncoder) self = NULL;

  if (tokenizer->no_encoding != NULL)
    return sut_fail_null (error, SUT_ERROR_UNSUPPORTED, "%s", tokenizer->no_encoding);
  if ((self = sut_encoder_new_bare (tokenizer, rows, error)) == NULL || !read_steps (self, tokenizer, error)
      || !index_added_tokens (self, tokens, STAGE_RAW, error)
      || !index_added_tokens (self, tokens, STAGE_NORMALIZED, error))
    return NULL;
  return g_steal_pointer (&self);
}

static void
clear_encoder (gpointer data)
{
  SutEncoder *self = data;

  g_clear_pointer (&self->normalizer, sut_normalizer_free);
  g_clear_pointer (&self->splitter, sut_splitter_free);
  sut_charsmap_clear (&self->charsmap);
  for (int stage = 0; stage < N_STAGES; stage++)
    sut_trie_clear (&self->finders[stage]);
  g_array_unref (self->added);
  g_free (self->rows);
  sut_segmenter_clear (&self->segmenter);
}

void
sut_encoder_unref (SutEncoder *self)
{
  g_atomic_rc_box_release_full (self, clear_encoder);
}

gint64
sut_encoder_count_ids (SutEncoder *self)
{
  return self->n_ids;
}

static void
encode_word (const char *word, gsize length, gpointer data)
{
  Encoding *self = data;
  const gint64 *rows = self->encoder->rows;
  GArray *ids = self->out->ids;
  guint first = ids->len, n_kept = first;

  sut_segmenter_run (&self->encoder->segmenter, word, length, self->out);
  if (rows == NULL)
    return;
  for (guint i = first; i < ids->len; i++)
    if (rows[g_array_index (ids, gint64, i)] != SUT_NO_ID)
      g_array_index (ids, gint64, n_kept++) = rows[g_array_index (ids, gint64, i)];
  self->out->lost |= n_kept < ids->len;
  g_array_set_size (ids, n_kept);
}

static gboolean encode_stage (Encoding *self, Stage stage, const char *text, gsize length, gboolean is_first,
                              GError **error);

/* @text holds no added token of @stage. */
static gboolean
encode_between (Encoding *self, Stage stage, const char *text, gsize length, gboolean is_first,
                GError **error)
{
  SutEncoder *encoder = self->encoder;
  const SutSegmenter *segmenter = &encoder->segmenter;
  g_autoptr (GString) normal = NULL;

  if (length == 0)
    return TRUE;
  if (stage == STAGE_NORMALIZED)
    return sut_splitter_apply (encoder->splitter, text, length, is_first, encode_word, self, error);

  normal = g_string_sized_new (2 * length);
  if (encoder->normalizer != NULL)
    return sut_normalizer_apply (encoder->normalizer, g_string_append_len (normal, text, (gssize) length),
                                 error)
           && encode_stage (self, STAGE_NORMALIZED, normal->str, normal->len, is_first, error);

  sut_charsmap_apply_like_sentencepiece (&encoder->charsmap, segmenter->tokenizer,
                                         segmenter->has_user_defined ? &segmenter->user_defined : NULL, text,
                                         length, normal);
  if (sut_text_step_is_runaway (normal))
    return sut_text_step_fail_too_long (error);
  encode_word (normal->str, normal->len, self);
  return TRUE;
}

static gboolean
touches_word (const char *text, const char *start, const char *stop, const char *end)
{
  return (start > text && sut_character_is_word (g_utf8_get_char (g_utf8_prev_char (start))))
         || (stop < end && sut_character_is_word (g_utf8_get_char (stop)));
}

/* Lets a token between @start and @stop take the white space beside it, as far as @first and @end. */
static void
take_spaces (SutPieceFlags flags, const char *first, const char **start, const char **stop, const char *end)
{
  while (flags & SUT_PIECE_LSTRIP && *start > first
         && sut_character_is_space (g_utf8_get_char (g_utf8_prev_char (*start))))
    *start = g_utf8_prev_char (*start);
  while (flags & SUT_PIECE_RSTRIP && *stop < end && sut_character_is_space (g_utf8_get_char (*stop)))
    *stop = g_utf8_next_char (*stop);
}

static gboolean
encode_stage (Encoding *self, Stage stage, const char *text, gsize length, gboolean is_first, GError **error)
{
  const SutTrie *finder = &self->encoder->finders[stage];
  const char *done = text, *end = text + length;

  for (const char *at = text; finder->nodes != NULL && at < end;)
    {
      gint32 index = 0;
      const char *start = at, *stop = at + sut_trie_match (finder, SUT_TRIE_ROOT, at, end - at, &index);
      const AddedToken *token = &g_array_index (self->encoder->added, AddedToken, index);

      at = MAX (stop, at + 1);
      if (stop == start || (token->flags & SUT_PIECE_SINGLE_WORD && touches_word (text, start, stop, end)))
        continue;
      take_spaces (token->flags, done, &start, &stop, end);
      if (!encode_between (self, stage, done, MAX (start, done) - done, is_first && done == text, error))
        return FALSE;
      sut_segmentation_add (self->out, token->id);
      done = stop;
    }
  return encode_between (self, stage, done, end - done, is_first && done == text, error);
}

/* Returns: (transfer full) (nullable): @text with U+FFFD for each stray byte, if it has any. */
static GString *
repair (const char *text, gsize length)
{
  GString *valid = g_utf8_validate_len (text, length, NULL) ? NULL : g_string_sized_new (length);

  for (gsize at = 0, size; valid != NULL && at < length; at += MAX (size, 1))
    if ((size = sut_character_measure (text + at, length - at)) > 0)
      g_string_append_len (valid, text + at, (gssize) size);
    else
      g_string_append (valid, SUT_REPLACEMENT_CHARACTER);
  return valid;
}

gboolean
sut_encoder_encode (SutEncoder *self, const char *text, gssize length, GArray *ids, GError **error)
{
  gsize size = length >= 0 ? (gsize) length : strlen (text);
  /* SentencePiece repairs as it goes, and its rules do not see those replacements. */
  g_autoptr (GString) valid = self->normalizer != NULL || self->added->len > 0 ? repair (text, size) : NULL;
  g_auto (SutSegmentation) out = { ids };

  if (size > SUT_MAX_TEXT_SIZE)
    return sut_text_step_fail_too_long (error);
  return encode_stage (&(Encoding){ self, &out }, STAGE_RAW, valid != NULL ? valid->str : text,
                       valid != NULL ? valid->len : size, TRUE, error);
}

static void
encode_spelt (Encoding *self, const char *bytes, gsize length)
{
  SutTokenizer *tokenizer = self->encoder->segmenter.tokenizer;
  g_autoptr (GString) word = g_string_new (NULL);

  for (gsize i = 0; i < length; i++)
    if (tokenizer->is_byte_level)
      sut_byte_level_spell (word, bytes + i, 1);
    else if (bytes[i] == ' ' && tokenizer->spelling == SUT_SPELLING_METASPACE)
      g_string_append (word, SUT_METASPACE);
    else
      g_string_append_c (word, bytes[i]);
  encode_word (word->str, word->len, self);
}

/* Where pieces have marks instead of spaces, a space in front makes a whole word of what follows. */
static void
encode_marked (Encoding *self, const char *bytes, gsize length)
{
  for (gsize start = 0, stop; start < length; start = stop + 1)
    {
      const char *space = memchr (bytes + start, ' ', length - start);

      stop = space != NULL ? (gsize) (space - bytes) : length;
      self->out->is_earlier_part = start == 0 && space == NULL;
      self->out->is_later_part = start == 0 && !sut_character_stands_alone (bytes, stop);
      encode_spelt (self, bytes + start, stop - start);
    }
}

gboolean
sut_encoder_encode_bytes (SutEncoder *self, const char *bytes, gsize length, GArray *ids)
{
  SutTokenizer *tokenizer = self->segmenter.tokenizer;
  g_auto (SutSegmentation) out = { ids };
  guint first = ids->len;

  if (length > SUT_MAX_TEXT_SIZE)
    return FALSE;
  (tokenizer->prefix != NULL || tokenizer->suffix != NULL ? encode_marked : encode_spelt) (
      &(Encoding){ self, &out }, bytes, length);
  if (out.lost)
    g_array_set_size (ids, first);
  return ids->len > first;
}
