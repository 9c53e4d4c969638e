#include "config.h"

#include "core/tokenizers/sut-tokenizer-gguf.h"

#include "core/io/sut-tally.h"
#include "core/tokenizers/sut-tokenizer-private.h"

#include <glib/gi18n-lib.h>

const SutTokenizerKind sut_tokenizer_gguf = { .id = "gguf" };

static const SutValue *
find_value (SutCheckpoint *checkpoint, const char *name, SutValueKind kind)
{
  g_autofree char *key = g_strconcat ("tokenizer.ggml.", name, NULL);
  SutEntry *entry = sut_checkpoint_lookup_metadata (checkpoint, key);

  return entry != NULL && entry->value != NULL && entry->value->kind == kind ? entry->value : NULL;
}

gboolean
sut_checkpoint_has_vocabulary (SutCheckpoint *checkpoint)
{
  return find_value (checkpoint, "tokens", SUT_VALUE_LIST) != NULL;
}

/* Returns: (transfer full) (nullable): valid as long as @checkpoint is. */
static SutJsonDoc *
read_list (SutCheckpoint *checkpoint, const char *name)
{
  const SutValue *value = find_value (checkpoint, name, SUT_VALUE_LIST);
  g_autoptr (GBytes) text = value != NULL ? g_bytes_new_static (value->text, value->length) : NULL;

  return text != NULL ? sut_json_parse (text, name, NULL) : NULL;
}

/* llama.cpp respells WordPiece's pieces with `▁`, and numbers the types as SentencePiece does. */
static void
set_family (SutTokenizer *self, const char *model)
{
  self->is_byte_level = g_str_equal (model, "gpt2");
  self->escapes_spaces = TRUE;
  if (self->is_byte_level || g_str_equal (model, "llama"))
    self->algorithm = SUT_ALGORITHM_BPE;
  else
    self->algorithm = g_str_equal (model, "t5") ? SUT_ALGORITHM_UNIGRAM : SUT_ALGORITHM_LOOKUP;
  if (self->is_byte_level)
    self->spelling = SUT_SPELLING_BYTE_LEVEL;
  else if (self->algorithm != SUT_ALGORITHM_LOOKUP || g_str_equal (model, "bert"))
    self->spelling = SUT_SPELLING_METASPACE;
  else
    self->spelling = SUT_SPELLING_OTHER;
}

static gboolean
read_pieces (SutTokenizer *self, SutCheckpoint *checkpoint, GError **error)
{
  g_autoptr (SutJsonDoc) texts = read_list (checkpoint, "tokens");
  g_autoptr (SutJsonDoc) scores = read_list (checkpoint, "scores");
  g_autoptr (SutJsonDoc) types = read_list (checkpoint, "token_type");
  guint count = sut_json_count (sut_json_doc_get_root (texts));

  if (count > SUT_MAX_PIECES)
    return sut_fail_limit (error, SUT_LIMIT_PIECES, self->name);
  sut_pieces_reserve (self->pieces, count);
  for (guint id = 0; id < MAX (count, 1); id++)
    {
      const SutJson *text = sut_json_child (sut_json_doc_get_root (texts), id);
      double score = 0;
      gint64 type = SUT_PIECE_NORMAL;

      if (!sut_json_is (text, SUT_JSON_STRING))
        return sut_fail (error, SUT_ERROR_DAMAGED,
                         _ ("tokenizer.ggml.tokens in %s is not a list of texts. Convert the model again."),
                         self->name);
      sut_json_double (sut_json_child (sut_json_doc_get_root (scores), id), &score);
      sut_json_int (sut_json_child (sut_json_doc_get_root (types), id), &type);
      if (type < SUT_PIECE_NORMAL || type > SUT_PIECE_BYTE)
        type = SUT_PIECE_NORMAL;
      self->byte_fallback |= type == SUT_PIECE_BYTE;
      sut_pieces_append (self->pieces, &(SutPiece){ text->text, (float) score, type }, text->length);
    }
  return TRUE;
}

SutTokenizer *
sut_tokenizer_read_gguf (SutCheckpoint *checkpoint, const char *name, GError **error)
{
  g_autoptr (SutTokenizer) self = sut_tokenizer_alloc (&sut_tokenizer_gguf, NULL, name);
  const SutValue *model = find_value (checkpoint, "model", SUT_VALUE_STRING);
  g_autoptr (SutJsonDoc) merges = NULL;

  set_family (self, model != NULL ? model->text : "");
  self->no_encoding = g_strdup_printf (_ ("%s holds the pieces, but leaves the rules for splitting text to "
                                          "llama.cpp. Name the original tokenizer with --tokenizer."),
                                       name);
  if (!read_pieces (self, checkpoint, error))
    return NULL;
  if (self->is_byte_level)
    {
      merges = read_list (checkpoint, "merges");
      sut_tokenizer_read_merges (self, sut_json_doc_get_root (merges));
    }
  return g_steal_pointer (&self);
}
