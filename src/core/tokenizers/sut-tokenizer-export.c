#include "config.h"

#include "core/tokenizers/sut-tokenizer-export.h"

#include "core/io/sut-json-edit.h"
#include "core/io/sut-json-writer.h"
#include "core/tokenizers/sut-tokenizer-private.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define METASPACE_STEP                                                                                       \
  "{\"type\": \"Metaspace\", \"replacement\": \"" SUT_METASPACE                                              \
  "\", \"prepend_scheme\": \"always\", \"split\": true}"

typedef struct
{
  SutTokenizer *tokenizer;
  const SutPieces *tokens;
  SutJsonDoc *pattern;
  SutJsonEdit *edit;
  const char *missing; /* nullable: a token that the pattern uses and @tokens lack */
} Export;

typedef struct
{
  float score;
  gint64 left, right;
} Merge;

/* Added tokens stay out of the model, which would otherwise find them in the text as well; sentinels and the
 * like must be in it, since transformers counts on from its end. */
static gint64
count_model_tokens (const SutPieces *tokens)
{
  gint64 first_added = sut_pieces_find_type (tokens, SUT_PIECE_ADDED);

  return first_added != SUT_NO_ID ? first_added : sut_pieces_count (tokens);
}

static void
write_unigram (const Export *self, SutJsonWriter *writer)
{
  gint64 count = count_model_tokens (self->tokens);

  sut_json_write_string (writer, "type", "Unigram");
  sut_json_write_int (writer, "unk_id", sut_pieces_find_type (self->tokens, SUT_PIECE_UNKNOWN));
  sut_json_write_array (writer, "vocab");
  for (gint64 id = 0; id < count; id++)
    {
      const SutPiece *token = sut_pieces_get (self->tokens, id);

      sut_json_write_array (writer, NULL);
      sut_json_write_string (writer, NULL, token->text);
      sut_json_write_double (writer, NULL, token->score);
      sut_json_write_end (writer);
    }
  sut_json_write_end (writer);
}

static int
compare_merges (gconstpointer a, gconstpointer b)
{
  const Merge *first = a, *second = b;

  return (first->score < second->score) - (first->score > second->score);
}

/* SentencePiece has no list of merges: it joins any two neighbours, by the score of the result. */
static GArray *
list_merges (const SutPieces *tokens, gint64 count)
{
  GArray *merges = g_array_new (FALSE, FALSE, sizeof (Merge));
  g_autoptr (GString) left = g_string_new (NULL);

  for (gint64 id = 0; id < count; id++)
    {
      const SutPiece *token = sut_pieces_get (tokens, id);

      for (gsize cut = 1; token->type == SUT_PIECE_NORMAL && token->text[cut] != 0; cut++)
        {
          Merge merge = { token->score, SUT_NO_ID, sut_pieces_find (tokens, token->text + cut) };

          g_string_append_len (g_string_truncate (left, 0), token->text, (gssize) cut);
          merge.left = sut_pieces_find (tokens, left->str);
          if (MIN (merge.left, merge.right) != SUT_NO_ID && MAX (merge.left, merge.right) < count)
            g_array_append_val (merges, merge);
        }
    }
  g_array_sort (merges, compare_merges);
  return merges;
}

static void
write_bpe (const Export *self, SutJsonWriter *writer)
{
  gint64 count = count_model_tokens (self->tokens);
  gint64 unknown = sut_pieces_find_type (self->tokens, SUT_PIECE_UNKNOWN);
  g_autoptr (GArray) merges = list_merges (self->tokens, count);

  sut_json_write_string (writer, "type", "BPE");
  sut_json_write_string (writer, "unk_token", sut_pieces_get (self->tokens, unknown)->text);
  sut_json_write_bool (writer, "fuse_unk", TRUE);
  sut_json_write_object (writer, "vocab");
  for (gint64 id = 0; id < count; id++)
    sut_json_write_int (writer, sut_pieces_get (self->tokens, id)->text, id);
  sut_json_write_end (writer);

  sut_json_write_array (writer, "merges");
  for (guint i = 0; i < merges->len; i++)
    {
      sut_json_write_array (writer, NULL);
      sut_json_write_string (writer, NULL,
                             sut_pieces_get (self->tokens, g_array_index (merges, Merge, i).left)->text);
      sut_json_write_string (writer, NULL,
                             sut_pieces_get (self->tokens, g_array_index (merges, Merge, i).right)->text);
      sut_json_write_end (writer);
    }
  sut_json_write_end (writer);
}

static void
set_model (const Export *self, const SutJson *root)
{
  g_autoptr (SutJsonWriter) writer = sut_json_writer_new (2);

  sut_json_write_object (writer, NULL);
  (self->tokenizer->algorithm == SUT_ALGORITHM_BPE ? write_bpe : write_unigram) (self, writer);
  sut_json_write_bool (writer, "byte_fallback", self->tokenizer->byte_fallback);
  sut_json_write_end (writer);
  sut_json_edit_set (self->edit, root, "model", sut_json_writer_get_text (writer)->str);
}

static void
set_added_tokens (const Export *self, const SutJson *root)
{
  g_autoptr (SutJsonWriter) writer = sut_json_writer_new (1);

  sut_json_write_array (writer, NULL);
  for (gint64 id = 0; id < sut_pieces_count (self->tokens); id++)
    if (sut_pieces_get (self->tokens, id)->flags & SUT_PIECE_LISTED)
      {
        g_autofree char *json = sut_piece_to_json (sut_pieces_get (self->tokens, id), id);

        sut_json_write_raw (writer, NULL, json);
      }
  sut_json_write_end (writer);
  sut_json_edit_set (self->edit, root, "added_tokens", sut_json_writer_get_text (writer)->str);
}

static gboolean
has_type (const SutJson *step, const char *type)
{
  return g_strcmp0 (sut_json_string (sut_json_member (step, "type")), type) == 0;
}

/* Returns: (transfer full): the text of each step of @node, which is null, one step, or a Sequence that has
 * them under @key. @found is set to the place of a step of type @left_out, which is not listed, or to -1. */
static GPtrArray *
list_steps (const Export *self, const SutJson *node, const char *key, const char *left_out, int *found)
{
  const SutJson *sequence = has_type (node, "Sequence") ? sut_json_member (node, key) : NULL;
  guint count = sequence != NULL ? sut_json_count (sequence) : (guint) sut_json_is (node, SUT_JSON_OBJECT);
  GPtrArray *steps = g_ptr_array_new_with_free_func (g_free);

  *found = -1;
  for (guint i = 0; i < count; i++)
    {
      const SutJson *step = sequence != NULL ? sut_json_child (sequence, i) : node;

      if (has_type (step, left_out))
        *found = (int) steps->len;
      else
        g_ptr_array_add (steps, sut_json_doc_dup_spelling (self->pattern, step));
    }
  return steps;
}

static void
set_steps (const Export *self, const SutJson *root, const char *name, const char *key, GPtrArray *steps)
{
  g_autoptr (GString) json = g_string_new (NULL);

  g_string_printf (json, "{\"type\": \"Sequence\", \"%s\": [", key);
  for (guint i = 0; i < steps->len; i++)
    g_string_append_printf (json, "%s%s", i > 0 ? ", " : "", (const char *) steps->pdata[i]);
  g_string_append (json, "]}");
  sut_json_edit_set (self->edit, root, name, steps->len > 0 ? json->str : "null");
}

static void
set_normalizer (const Export *self, const SutJson *root)
{
  GBytes *charsmap = self->tokenizer->charsmap;
  int place;
  g_autoptr (GPtrArray) steps =
      list_steps (self, sut_json_member (root, "normalizer"), "normalizers", "Precompiled", &place);

  if (charsmap != NULL)
    {
      g_autofree char *base64 =
          g_base64_encode (g_bytes_get_data (charsmap, NULL), g_bytes_get_size (charsmap));

      g_ptr_array_insert (
          steps, MAX (place, 0),
          g_strdup_printf ("{\"type\": \"Precompiled\", \"precompiled_charsmap\": \"%s\"}", base64));
    }
  set_steps (self, root, "normalizer", "normalizers", steps);
}

/* Without this step, byte pieces would decode as their own names. */
static void
add_byte_decoder (const Export *self, const SutJson *root)
{
  int place;
  g_autoptr (GPtrArray) steps =
      list_steps (self, sut_json_member (root, "decoder"), "decoders", "ByteFallback", &place);

  if (place >= 0)
    return;
  g_ptr_array_insert (steps, 0, g_strdup ("{\"type\": \"ByteFallback\"}"));
  set_steps (self, root, "decoder", "decoders", steps);
}

static void
set_id (const SutJson *text, const SutJson *id, gpointer data)
{
  Export *self = data;
  gint64 row = sut_pieces_find (self->tokens, text->text);

  if (id != NULL && row != SUT_NO_ID)
    sut_json_edit_replace_int (self->edit, id, row);
  else if (id != NULL && self->missing == NULL)
    self->missing = text->text;
}

GBytes *
sut_tokenizer_export_json (SutTokenizer *tokenizer, const SutPieces *tokens, SutJsonDoc *pattern,
                           GError **error)
{
  g_autoptr (SutJsonEdit) edit = sut_json_edit_new (pattern);
  Export self = { tokenizer, tokens, pattern, edit };
  const SutJson *root = sut_json_doc_get_root (pattern);

  if (tokenizer->algorithm != SUT_ALGORITHM_UNIGRAM && tokenizer->algorithm != SUT_ALGORITHM_BPE)
    return sut_fail_null (error, SUT_ERROR_UNSUPPORTED,
                          _ ("%s is a word or character model, which transformers cannot load. Train it with "
                             "model_type=unigram."),
                          tokenizer->name);
  sut_tokenizer_json_foreach_use (root, set_id, &self);
  if (self.missing != NULL)
    return sut_fail_null (
        error, SUT_ERROR_MISMATCH,
        _ ("The model's tokenizer.json puts “%s” into every text, and %s has no such piece. "
           "Train it with that piece among its control_symbols."),
        self.missing, tokenizer->name);

  set_added_tokens (&self, root);
  set_normalizer (&self, root);
  if (tokenizer->byte_fallback)
    add_byte_decoder (&self, root);
  set_model (&self, root);
  return sut_json_edit_apply (edit);
}

static void
write_template_item (SutJsonWriter *writer, const char *kind, const char *id)
{
  if (id == NULL)
    return;
  sut_json_write_object (writer, NULL);
  sut_json_write_object (writer, kind);
  sut_json_write_string (writer, "id", id);
  sut_json_write_int (writer, "type_id", 0);
  sut_json_write_end (writer);
  sut_json_write_end (writer);
}

static void
write_template (SutJsonWriter *writer, const char *key, int n_texts, const char *first, const char *last)
{
  sut_json_write_array (writer, key);
  for (int i = 0; i < n_texts; i++)
    {
      /* Between two texts, models that have both tokens double the last one. */
      write_template_item (writer, "SpecialToken", i > 0 && first != NULL && last != NULL ? last : first);
      write_template_item (writer, "Sequence", i == 0 ? "A" : "B");
      write_template_item (writer, "SpecialToken", last);
    }
  sut_json_write_end (writer);
}

static void
write_special_token (SutJsonWriter *writer, const char *text)
{
  if (text == NULL)
    return;
  sut_json_write_object (writer, text);
  sut_json_write_string (writer, "id", text);
  sut_json_write_raw (writer, "ids", "[0]");
  sut_json_write_array (writer, "tokens");
  sut_json_write_string (writer, NULL, text);
  sut_json_write_end (writer);
  sut_json_write_end (writer);
}

SutJsonDoc *
sut_tokenizer_export_new_pattern (const char *first, const char *last)
{
  g_autoptr (SutJsonWriter) writer = sut_json_writer_new (2);
  g_autoptr (GBytes) bytes = NULL;
  GString *text;

  sut_json_write_object (writer, NULL);
  sut_json_write_string (writer, "version", "1.0");
  sut_json_write_raw (
      writer, "pre_tokenizer",
      "{\"type\": \"Sequence\", \"pretokenizers\": [{\"type\": \"WhitespaceSplit\"}, " METASPACE_STEP "]}");
  sut_json_write_raw (writer, "decoder", METASPACE_STEP);

  sut_json_write_object (writer, "post_processor");
  sut_json_write_string (writer, "type", "TemplateProcessing");
  write_template (writer, "single", 1, first, last);
  write_template (writer, "pair", 2, first, last);
  sut_json_write_object (writer, "special_tokens");
  write_special_token (writer, first);
  write_special_token (writer, last);
  sut_json_write_end (writer);
  sut_json_write_end (writer);
  sut_json_write_end (writer);

  text = sut_json_writer_get_text (writer);
  bytes = g_bytes_new (text->str, text->len);
  return sut_json_parse (bytes, "tokenizer.json", NULL);
}
