#include "config.h"

#include "core/tokenizers/sut-plain-settings.h"

#include "core/io/sut-json-writer.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define SPECIAL (SUT_PIECE_LISTED | SUT_PIECE_SPECIAL)
#define END_OF_TEXT "<|endoftext|>"

/* A split by @pattern, which is JSON text, and then the spelling in bytes. */
#define SPLIT_BYTES(pattern, behavior, invert)                                                               \
  "{\"type\": \"Sequence\", \"pretokenizers\": [{\"type\": \"Split\", \"pattern\": {\"Regex\": \"" pattern   \
  "\"}, \"behavior\": \"" behavior "\", \"invert\": " invert                                                 \
  "}, {\"type\": \"ByteLevel\", \"add_prefix_space\": false, \"use_regex\": false}]}"

typedef struct
{
  const char *title;
  const char *class_name;
  SutAlgorithm algorithm;
  const char *const
      *names; /* model types, and classes without "Tokenizer", in lower case and without marks */
  const char *const *special_tokens;
  const char *unknown;                    /* nullable */
  const char *suffix;                     /* nullable */
  const char *normalizer, *pre_tokenizer; /* JSON; NULL where the settings decide */
} Family;

enum
{
  GPT2,
  ROBERTA,
  CLIP,
  QWEN,
  BERT,
};

static const Family families[] = {
  [GPT2] = {
    .title = "GPT-2",
    .class_name = "GPT2Tokenizer",
    .algorithm = SUT_ALGORITHM_BPE,
    .names = LIST ("gpt2", "gptj", "gptneo", "gptbigcode", "opt", "codegen", "phi", "whisper", "starcoder2"),
    .special_tokens = LIST (END_OF_TEXT),
  },
  [ROBERTA] = {
    .title = "RoBERTa",
    .class_name = "RobertaTokenizer",
    .algorithm = SUT_ALGORITHM_BPE,
    .names = LIST ("roberta", "bart", "longformer", "led", "mvp", "data2vectext", "layoutlmv3", "trocr"),
    .special_tokens = LIST ("<s>", "</s>", "<unk>", "<pad>", "<mask>"),
  },
  [CLIP] = {
    .title = "CLIP",
    .class_name = "CLIPTokenizer",
    .algorithm = SUT_ALGORITHM_BPE,
    .names = LIST ("clip", "cliptextmodel", "clipseg", "owlvit", "owlv2", "xclip"),
    .special_tokens = LIST ("<|startoftext|>", END_OF_TEXT),
    .unknown = END_OF_TEXT,
    .suffix = "</w>",
    .normalizer = "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"NFC\"}, {\"type\": \"Lowercase\"}]}",
    .pre_tokenizer = SPLIT_BYTES ("'s|'t|'re|'ve|'m|'ll|'d|\\\\p{L}+|\\\\p{N}|[^\\\\s\\\\p{L}\\\\p{N}]+",
                                  "Removed", "true"),
  },
  [QWEN] = {
    .title = "Qwen2",
    .class_name = "Qwen2Tokenizer",
    .algorithm = SUT_ALGORITHM_BPE,
    .names = LIST ("qwen2", "qwen2moe", "qwen3", "qwen3moe"),
    .special_tokens = LIST (END_OF_TEXT),
    .normalizer = "{\"type\": \"NFC\"}",
    .pre_tokenizer = SPLIT_BYTES ("(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\\\r\\\\n\\\\p{L}\\\\p{N}]?\\\\p{L}+|\\\\p{N}|"
                                  " ?[^\\\\s\\\\p{L}\\\\p{N}]+[\\\\r\\\\n]*|\\\\s*[\\\\r\\\\n]+|\\\\s+(?!\\\\S)|\\\\s+",
                                  "Isolated", "false"),
  },
  [BERT] = {
    .title = "BERT",
    .class_name = "BertTokenizer",
    .algorithm = SUT_ALGORITHM_WORDPIECE,
    .names = LIST ("bert", "distilbert", "electra", "mobilebert", "convbert", "squeezebert", "mpnet", "layoutlm",
                   "ernie", "megatronbert", "dpr", "lxmert"),
    .special_tokens = LIST ("[UNK]", "[SEP]", "[PAD]", "[CLS]", "[MASK]"),
    .unknown = "[UNK]",
    .pre_tokenizer = "{\"type\": \"BertPreTokenizer\"}",
  },
};

static const Family *
find_family (SutTokenizer *tokenizer, const char *name)
{
  g_autoptr (GString) bare = g_string_new (NULL);

  for (const char *at = name; *at != 0 && !g_str_has_prefix (at, "Tokenizer"); at++)
    if (g_ascii_isalnum (*at))
      g_string_append_c (bare, g_ascii_tolower (*at));
  for (gsize i = 0; i < G_N_ELEMENTS (families); i++)
    if (families[i].algorithm == tokenizer->algorithm && g_strv_contains (families[i].names, bare->str))
      return &families[i];
  return NULL;
}

/* Returns: (nullable): the family that the pieces look like. */
static const Family *
guess_family (SutTokenizer *tokenizer)
{
  const SutPieces *pieces = tokenizer->pieces;

  if (tokenizer->algorithm == SUT_ALGORITHM_WORDPIECE)
    return &families[BERT];
  if (tokenizer->algorithm != SUT_ALGORITHM_BPE || sut_pieces_find (pieces, "Ġ") == SUT_NO_ID)
    return NULL;
  if (sut_pieces_find (pieces, "Ġ</w>") != SUT_NO_ID)
    return &families[CLIP];
  return &families[sut_pieces_find (pieces, "<mask>") != SUT_NO_ID ? ROBERTA : GPT2];
}

/* The first to speak of a token decides its flags. */
static void
mark (SutTokenizer *tokenizer, const char *text, SutPieceFlags flags)
{
  gint64 id = text != NULL ? sut_pieces_find (tokenizer->pieces, text) : SUT_NO_ID;

  if (id != SUT_NO_ID && sut_pieces_get (tokenizer->pieces, id)->flags == 0)
    sut_pieces_set_flags (tokenizer->pieces, id, flags);
}

/* @node is a text, an added token's object, or a container of those. */
static void
mark_node (SutTokenizer *tokenizer, const SutJson *node, SutPieceFlags flags)
{
  const char *content = sut_json_string (sut_json_member (node, "content"));

  mark (tokenizer, sut_json_string (node), flags);
  mark (tokenizer, content, flags | sut_piece_flags_from_json (node));
  for (guint i = 0; content == NULL && i < sut_json_count (node); i++)
    mark_node (tokenizer, sut_json_child (node, i), flags);
}

static void
mark_special_tokens (SutTokenizer *tokenizer, const Family *family, const SutJson *settings)
{
  mark_node (tokenizer, sut_json_member (settings, "added_tokens_decoder"), SUT_PIECE_LISTED);
  for (guint i = 0; sut_json_is (settings, SUT_JSON_OBJECT) && i < settings->length; i++)
    if (g_str_has_suffix (settings->children[i].key, "_token")
        || g_str_has_suffix (settings->children[i].key, "_special_tokens"))
      mark_node (tokenizer, &settings->children[i], SPECIAL);
  for (gsize i = 0; family != NULL && family->special_tokens[i] != NULL; i++)
    mark (tokenizer, family->special_tokens[i],
          g_str_equal (family->special_tokens[i], "<mask>") ? SPECIAL | SUT_PIECE_LSTRIP : SPECIAL);
}

/* Returns: (nullable): the class, unless it is the general one, which says nothing. */
static const char *
get_class (const SutJson *settings)
{
  const char *name = sut_json_string (sut_json_member (settings, "tokenizer_class"));

  return name != NULL && !g_str_has_prefix (name, "PreTrained") && !g_str_equal (name, "TokenizersBackend")
             ? name
             : NULL;
}

static gboolean
has_capitals (const SutPieces *pieces)
{
  for (gint64 id = 0; id < sut_pieces_count (pieces); id++)
    if (g_ascii_isupper (sut_pieces_get (pieces, id)->text[0]))
      return TRUE;
  return FALSE;
}

/* Returns: whether text is lowercased. BERT's classes do so unless told not to; without one, the pieces say.
 */
static gboolean
write_bert_normalizer (SutJsonWriter *writer, const SutPieces *pieces, const SutJson *settings)
{
  gboolean lowercases = sut_json_bool (sut_json_member (settings, "do_lower_case"),
                                       get_class (settings) != NULL || !has_capitals (pieces));

  sut_json_write_object (writer, "normalizer");
  sut_json_write_string (writer, "type", "BertNormalizer");
  sut_json_write_bool (writer, "lowercase", lowercases);
  sut_json_write_bool (writer, "strip_accents",
                       sut_json_bool (sut_json_member (settings, "strip_accents"), lowercases));
  sut_json_write_bool (writer, "handle_chinese_chars",
                       sut_json_bool (sut_json_member (settings, "tokenize_chinese_chars"), TRUE));
  sut_json_write_end (writer);
  return lowercases;
}

/* Returns: whether a space is put in front of a text. */
static gboolean
write_byte_level (SutJsonWriter *writer, const SutJson *settings)
{
  gboolean adds_space = sut_json_bool (sut_json_member (settings, "add_prefix_space"), FALSE);

  sut_json_write_object (writer, "pre_tokenizer");
  sut_json_write_string (writer, "type", "ByteLevel");
  sut_json_write_bool (writer, "add_prefix_space", adds_space);
  sut_json_write_end (writer);
  return adds_space;
}

static void
set_pipeline (SutTokenizer *tokenizer, const Family *family, const SutJson *settings)
{
  g_autoptr (SutJsonWriter) writer = sut_json_writer_new (0);
  g_autoptr (GBytes) json = NULL;
  const char *setting = "tokenizer_class";
  const char *value = family->title;

  sut_json_write_object (writer, NULL);
  if (family->normalizer != NULL)
    sut_json_write_raw (writer, "normalizer", family->normalizer);
  if (family->pre_tokenizer != NULL)
    sut_json_write_raw (writer, "pre_tokenizer", family->pre_tokenizer);
  else
    {
      setting = "add_prefix_space";
      value = write_byte_level (writer, settings) ? "true" : "false";
    }
  if (family == &families[BERT])
    {
      setting = "do_lower_case";
      value = write_bert_normalizer (writer, tokenizer->pieces, settings) ? "true" : "false";
    }
  sut_json_write_end (writer);

  json = g_bytes_new (sut_json_writer_get_text (writer)->str, sut_json_writer_get_text (writer)->len);
  tokenizer->pipeline = sut_json_parse (json, tokenizer->name, NULL);
  tokenizer->assumed_class = family->class_name;
  tokenizer->assumed = g_strdup_printf (
      _ ("%s holds only the pieces, so text is prepared as %s's tokenizer does it (%s: %s). A "
         "tokenizer_config.json beside it can say otherwise."),
      tokenizer->name, family->title, setting, value);
}

static void
set_spelling (SutTokenizer *tokenizer, const Family *family, const SutJson *settings)
{
  const SutJson *named = sut_json_member (settings, "unk_token");
  const char *unknown =
      sut_json_string (sut_json_is (named, SUT_JSON_OBJECT) ? sut_json_member (named, "content") : named);
  gint64 id = SUT_NO_ID;

  tokenizer->is_byte_level = family->algorithm == SUT_ALGORITHM_BPE;
  tokenizer->suffix = g_strdup (family->suffix);
  if (!tokenizer->is_byte_level)
    {
      tokenizer->spelling = SUT_SPELLING_WORDPIECE;
      tokenizer->prefix = g_strdup ("##");
    }
  else if (family->suffix == NULL)
    tokenizer->spelling = SUT_SPELLING_BYTE_LEVEL;

  if (family->unknown != NULL)
    id = sut_pieces_find (tokenizer->pieces, unknown != NULL ? unknown : family->unknown);
  if (id != SUT_NO_ID)
    sut_pieces_set_type (tokenizer->pieces, id, SUT_PIECE_UNKNOWN);
}

void
sut_plain_settings_apply (SutTokenizer *tokenizer, const SutTokenizerContext *context)
{
  const char *name = get_class (context->settings);
  const Family *family;
  gboolean is_foreign;

  /* A class is what transformers goes by, so one that Suture does not know is not guessed at. */
  family = name != NULL ? find_family (tokenizer, name) : NULL;
  is_foreign = name != NULL && family == NULL;
  if (name == NULL && context->model_type != NULL)
    family = find_family (tokenizer, context->model_type);
  if (family == NULL)
    family = guess_family (tokenizer);

  tokenizer->spelling = SUT_SPELLING_OTHER;
  mark_special_tokens (tokenizer, family, context->settings);
  if (family != NULL)
    set_spelling (tokenizer, family, context->settings);
  if (family != NULL && !is_foreign)
    set_pipeline (tokenizer, family, context->settings);
  else if (tokenizer->no_encoding == NULL)
    tokenizer->no_encoding = g_strdup_printf (
        tokenizer->algorithm == SUT_ALGORITHM_LOOKUP
            ? _ ("%s has no merges.txt beside it, so Suture cannot split text with it. Put one there, or "
                 "name a tokenizer.json.")
            : _ ("Suture does not know how the tokenizer class of %s prepares text. Save the tokenizer as a "
                 "tokenizer.json, and name that."),
        tokenizer->name);
}
