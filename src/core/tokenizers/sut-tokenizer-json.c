/* The vocabulary of a Hugging Face tokenizer.json. Its ids are the model's rows already. */
#include "config.h"

#include "core/io/sut-json-writer.h"
#include "core/io/sut-limits.h"
#include "core/io/sut-text.h"
#include "core/tokenizers/sut-tokenizer-private.h"

#include <glib/gi18n-lib.h>
#include <string.h>

/* The JSON parser refuses a longer vocabulary. */
G_STATIC_ASSERT (SUT_MAX_ENTRIES <= SUT_MAX_PIECES);

static gsize
skip_space (const guint8 *head, gsize size, gsize at)
{
  while (at < size && g_ascii_isspace (head[at]))
    at++;
  return at;
}

static gboolean
json_probe (const guint8 *head, gsize size)
{
  gsize at = skip_space (head, size, size >= 3 && memcmp (head, SUT_UTF8_MARK, 3) == 0 ? 3 : 0);

  if (sut_text_find_wide_encoding ((const char *) head, size) != NULL)
    {
      while (at < size && (head[at] == 0 || head[at] >= 0xFE || g_ascii_isspace (head[at])))
        at++;
      return at < size && head[at] == '{';
    }
  /* The length that starts a safetensors file may look like a brace, but has zeros. */
  return at < size && head[at] == '{' && memchr (head, 0, size) == NULL;
}

static gboolean
fail_entry (SutTokenizer *self, guint index, GError **error)
{
  return sut_fail (error, SUT_ERROR_DAMAGED,
                   _ ("Entry %u of the vocabulary in %s has no text, or an id that is taken or out of range. "
                      "Copy the file again."),
                   index, self->name);
}

static SutPieceType
guess_type (SutTokenizer *self, const char *text, gboolean is_unknown)
{
  if (is_unknown)
    return SUT_PIECE_UNKNOWN;
  if (self->byte_fallback && sut_piece_get_byte (&(SutPiece){ text }) >= 0)
    return SUT_PIECE_BYTE;
  return SUT_PIECE_NORMAL;
}

/* The library rounds a number's digits to a double, and then again as it divides by a power of ten. That last
 * bit decides between equally good ways to spell a run such as `-----`. */
static double
read_score (const SutJson *node)
{
  const char *text = sut_json_is (node, SUT_JSON_NUMBER) ? node->text : "0";
  const char *at = text + (text[0] == '-');
  gboolean in_fraction = FALSE;
  guint64 digits = 0;
  double power = 1;

  for (; *at == '.' || (g_ascii_isdigit (*at) && digits < G_MAXUINT64 / 10); at++)
    if (*at == '.')
      in_fraction = TRUE;
    else
      {
        digits = digits * 10 + (*at - '0');
        power *= in_fraction ? 10 : 1;
      }
  return *at != 0 ? g_ascii_strtod (text, NULL) : (text[0] == '-' ? -1 : 1) * ((double) digits / power);
}

/* [[text, score], ...] */
static gboolean
read_list (SutTokenizer *self, const SutJson *model, const SutJson *vocab, GError **error)
{
  const SutJson *unknown_id = sut_json_member (model, "unk_id");
  gint64 unknown = SUT_NO_ID;

  if (unknown_id != NULL && unknown_id->type != SUT_JSON_NULL && !sut_json_int (unknown_id, &unknown))
    return sut_fail (error, SUT_ERROR_DAMAGED,
                     _ ("In %s, unk_id is not a whole number. Write it without quotes or a decimal point."),
                     self->name);
  self->scores = g_new0 (double, vocab->length);
  sut_pieces_reserve (self->pieces, vocab->length);
  for (guint i = 0; i < vocab->length; i++)
    {
      const SutJson *text = sut_json_child (&vocab->children[i], 0);
      double score = read_score (sut_json_child (&vocab->children[i], 1));

      if (!sut_json_is (text, SUT_JSON_STRING))
        return fail_entry (self, i, error);
      self->scores[i] = score;
      sut_pieces_append (
          self->pieces, &(SutPiece){ text->text, (float) score, guess_type (self, text->text, i == unknown) },
          text->length);
    }
  return TRUE;
}

gboolean
sut_tokenizer_read_map (SutTokenizer *self, const SutJson *vocab, const char *unknown, GError **error)
{
  sut_pieces_reserve (self->pieces, vocab->length);
  for (guint i = 0; i < vocab->length; i++)
    {
      const SutJson *entry = &vocab->children[i];
      SutPiece piece = { entry->key, 0, guess_type (self, entry->key, g_strcmp0 (entry->key, unknown) == 0) };
      gint64 id;

      if (!sut_json_int (entry, &id) || id < 0 || id >= SUT_MAX_PIECES
          || sut_pieces_get (self->pieces, id) != NULL)
        return fail_entry (self, i, error);
      sut_pieces_put (self->pieces, id, &piece, entry->key_length);
    }
  return TRUE;
}

/* Like the library, this ignores the ids that they claim: a new text gets the next free one. */
static void
read_added_tokens (SutTokenizer *self, const SutJson *tokens)
{
  for (guint i = 0; i < sut_json_count (tokens); i++)
    {
      const SutJson *token = sut_json_child (tokens, i);
      const char *text = sut_json_string (sut_json_member (token, "content"));

      if (text == NULL)
        continue;
      if (sut_pieces_find (self->pieces, text) == SUT_NO_ID)
        sut_pieces_append (self->pieces, &(SutPiece){ text, 0, SUT_PIECE_ADDED }, -1);
      sut_pieces_set_flags (self->pieces, sut_pieces_find (self->pieces, text),
                            sut_piece_flags_from_json (token));
    }
}

static gboolean
mentions (const SutJson *node, const char *text)
{
  for (guint i = 0; i < sut_json_count (node); i++)
    if (mentions (sut_json_child (node, i), text))
      return TRUE;
  return g_strcmp0 (sut_json_string (node), text) == 0;
}

static gboolean
pipeline_mentions (const SutJson *root, const char *text)
{
  return mentions (sut_json_member (root, "normalizer"), text)
         || mentions (sut_json_member (root, "pre_tokenizer"), text)
         || mentions (sut_json_member (root, "decoder"), text);
}

/* Old files do not name the model's type. */
static SutAlgorithm
find_algorithm (const SutJson *model)
{
  if (sut_json_is (sut_json_member (model, "vocab"), SUT_JSON_ARRAY))
    return SUT_ALGORITHM_UNIGRAM;
  if (sut_json_member (model, "merges") != NULL)
    return SUT_ALGORITHM_BPE;
  return sut_json_member (model, "continuing_subword_prefix") != NULL ? SUT_ALGORITHM_WORDPIECE
                                                                      : SUT_ALGORITHM_LOOKUP;
}

/* Returns: (transfer full) (nullable): NULL for an empty text too. */
static char *
dup_mark (const SutJson *model, const char *key)
{
  const char *text = sut_json_string (sut_json_member (model, key));

  return text != NULL && text[0] != 0 ? g_strdup (text) : NULL;
}

static void
read_spelling (SutTokenizer *self, const SutJson *root, const SutJson *model)
{
  self->prefix = dup_mark (model, "continuing_subword_prefix");
  self->suffix = dup_mark (model, "end_of_word_suffix");
  self->is_byte_level = pipeline_mentions (root, "ByteLevel");
  if (self->algorithm == SUT_ALGORITHM_WORDPIECE)
    self->spelling = SUT_SPELLING_WORDPIECE;
  else if (self->suffix == NULL && self->is_byte_level)
    self->spelling = SUT_SPELLING_BYTE_LEVEL;
  else if (self->suffix == NULL && pipeline_mentions (root, SUT_METASPACE))
    self->spelling = SUT_SPELLING_METASPACE;
  else
    self->spelling = SUT_SPELLING_OTHER;
}

static void
copy_members (SutJsonWriter *writer, SutJsonDoc *doc, const SutJson *object, const char *const *keys)
{
  for (; *keys != NULL; keys++)
    {
      g_autofree char *json = sut_json_doc_dup_spelling (doc, sut_json_member (object, *keys));

      if (json != NULL)
        sut_json_write_raw (writer, *keys, json);
    }
}

/* The whole document takes many times the file's size, so only these parts stay in memory. */
static SutJsonDoc *
extract_pipeline (SutJsonDoc *doc, const char *name, GError **error)
{
  static const char *const steps[] = { "normalizer", "pre_tokenizer", "post_processor", "padding", NULL };
  static const char *const settings[] = { "type", "fuse_unk", "ignore_merges", "max_input_chars_per_word",
                                          NULL };
  g_autoptr (SutJsonWriter) writer = sut_json_writer_new (0);
  g_autoptr (GBytes) json = NULL;

  sut_json_write_object (writer, NULL);
  copy_members (writer, doc, sut_json_doc_get_root (doc), steps);
  sut_json_write_object (writer, "model");
  copy_members (writer, doc, sut_json_member (sut_json_doc_get_root (doc), "model"), settings);
  sut_json_write_end (writer);
  sut_json_write_end (writer);
  json = g_bytes_new (sut_json_writer_get_text (writer)->str, sut_json_writer_get_text (writer)->len);
  return sut_json_parse (json, name, error);
}

static gboolean
json_read (SutTokenizer *self, GError **error)
{
  g_autoptr (SutJsonDoc) doc = sut_json_parse_file_bytes (self->bytes, self->name, error);
  const SutJson *root, *model, *vocab;

  if (doc == NULL)
    return FALSE;

  root = sut_json_doc_get_root (doc);
  model = sut_json_member (root, "model");
  vocab = sut_json_member (model, "vocab");
  if (sut_json_count (vocab) == 0)
    return sut_fail (
        error, SUT_ERROR_UNSUPPORTED,
        _ ("%s is JSON, but has no model.vocab. Choose a tokenizer.json or a SentencePiece model."),
        self->name);

  self->algorithm = find_algorithm (model);
  read_spelling (self, root, model);
  self->byte_fallback = sut_json_bool (sut_json_member (model, "byte_fallback"), FALSE);
  if (!(vocab->type == SUT_JSON_ARRAY
            ? read_list (self, model, vocab, error)
            : sut_tokenizer_read_map (self, vocab, sut_json_string (sut_json_member (model, "unk_token")),
                                      error)))
    return FALSE;
  if (self->algorithm == SUT_ALGORITHM_BPE)
    sut_tokenizer_read_merges (self, sut_json_member (model, "merges"));
  read_added_tokens (self, sut_json_member (root, "added_tokens"));
  self->pipeline = extract_pipeline (doc, self->name, error);
  return self->pipeline != NULL;
}

const SutTokenizerKind sut_tokenizer_json = {
  .id = "tokenizer.json",
  .probe = json_probe,
  .read = json_read,
  .rewrite = sut_tokenizer_json_rewrite,
};
