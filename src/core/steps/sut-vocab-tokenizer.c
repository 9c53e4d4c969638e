/* Installing a new tokenizer in a model, and keeping the files around it true. transformers prefers a
 * tokenizer.json to the model file and never compares the two, so every copy is rewritten or removed. */
#include "config.h"

#include "core/model/sut-gin.h"
#include "core/steps/sut-vocab-edit-private.h"
#include "core/tokenizers/sut-tokenizer-export.h"

#include <glib/gi18n-lib.h>
#include <string.h>

/* The class that loads a tokenizer.json as it is. Every other one rebuilds it to its own taste. */
#define GENERIC_CLASS "\"PreTrainedTokenizerFast\""

typedef struct
{
  SutAlignment *alignment;
  gboolean generic; /* the model's tokenizer class would misread the new vocabulary */
} Install;

static void
set_file (SutModel *model, const char *name, GBytes *bytes)
{
  g_autoptr (SutSideFile) file = sut_side_file_new_for_bytes (name, bytes);

  sut_model_set_side_file (model, file);
}

const char *
sut_vocab_edit_get_file_name (SutModel *model, SutAlignment *alignment)
{
  SutVocabulary *old = alignment->old;
  const char *own_name = alignment->new->file->name;

  if (old->layout->file_name != NULL)
    return old->layout->file_name;
  /* Gin names the file itself, so any name will do, and the old one would mislead. */
  if (sut_model_get_side_file (model, SUT_GIN_FILE_NAME) != NULL && g_str_has_suffix (own_name, ".model"))
    return own_name;
  if (old->tokenizer->kind == &sut_tokenizer_sentencepiece)
    return old->file->name;
  return "tokenizer.model";
}

static void
remove_old_files (SutModel *model, SutVocabulary *old)
{
  static const char *const names[] = { "tokenizer.json", "vocab.json", "merges.txt", "vocab.txt" };
  const char *dot = strrchr (old->file->name, '.');
  /* SentencePiece's trainer writes this listing beside its model. */
  g_autofree char *listing =
      g_strdup_printf ("%.*s.vocab", dot != NULL ? (int) (dot - old->file->name) : 0, old->file->name);

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    sut_model_remove_side_file (model, names[i]);
  sut_model_remove_side_file (model, listing);
  sut_model_remove_side_file (model, old->file->name);
}

/* Returns: whether the model's class would split texts wrongly or give them wrong ids, and says why. */
static gboolean
check_class (SutAlignment *alignment, SutNotes *notes)
{
  SutVocabulary *old = alignment->old, *new = alignment->new;
  const SutTokenLayout *layout = old->layout;
  gboolean is_unigram = layout->title != NULL || old->tokenizer->algorithm == SUT_ALGORITHM_UNIGRAM;
  const char *name = new->tokenizer->name;

  if (!sut_token_layout_suits (layout, new->tokenizer))
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("transformers' %s tokenizer assumes that %s is 0, %s is 1 and %s is 2, and %s differs. "
                      "For a vocabulary that fits, train it with %s."),
                   layout->title, layout->first_tokens[0], layout->first_tokens[1], layout->first_tokens[2],
                   name, layout->training);
  else if (is_unigram != (new->tokenizer->algorithm == SUT_ALGORITHM_UNIGRAM))
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("The model's tokenizer class would not split texts as %s does. For a vocabulary that "
                      "fits, train it with --model_type=%s."),
                   name, is_unigram ? "unigram" : "bpe");
  else if (new->tokenizer->byte_fallback && !old->tokenizer->byte_fallback && is_unigram)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("The model's tokenizer class would ignore the byte fallback of %s."), name);
  else if (layout->title == NULL && is_unigram
           && sut_pieces_find_type (old->tokens, SUT_PIECE_UNKNOWN)
                  != sut_pieces_find_type (new->tokens, SUT_PIECE_UNKNOWN))
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("The model's tokenizer class may take the old id of the unknown piece for granted, and "
                      "%s has another."),
                   name);
  else
    return FALSE;
  return TRUE;
}

/* Returns: (nullable): the token that takes the place of the one that was spelt @text. */
static const SutPiece *
find_successor (SutAlignment *alignment, const char *text)
{
  gint64 row = sut_alignment_get_target (alignment, sut_pieces_find (alignment->old->tokens, text));

  return sut_pieces_get (alignment->new->tokens, row);
}

/* @node names a token, as a text or as an object with `content`. Returns: FALSE if that token is dropped. */
static gboolean
rename_token (SutJsonEdit *edit, SutAlignment *alignment, const SutJson *node)
{
  const SutJson *text = sut_json_is (node, SUT_JSON_OBJECT) ? sut_json_member (node, "content") : node;
  const SutPiece *token;

  if (sut_json_string (text) == NULL || sut_pieces_find (alignment->old->tokens, text->text) == SUT_NO_ID)
    return TRUE;
  token = find_successor (alignment, text->text);
  if (token != NULL && !g_str_equal (token->text, text->text))
    {
      g_autofree char *quoted = sut_json_quote (token->text);

      sut_json_edit_replace (edit, text, quoted);
    }
  return token != NULL;
}

static void
rewrite_special_tokens (SutJsonEdit *edit, const SutJson *root, gpointer data)
{
  SutAlignment *alignment = ((Install *) data)->alignment;

  for (guint i = 0; i < root->length; i++)
    {
      const SutJson *member = &root->children[i];

      if (g_str_has_suffix (member->key, "_token") && !rename_token (edit, alignment, member))
        sut_json_edit_replace (edit, member, "null");
      for (guint j = 0; g_str_has_suffix (member->key, "_special_tokens") && j < sut_json_count (member); j++)
        if (!rename_token (edit, alignment, &member->children[j]))
          sut_json_edit_remove (edit, &member->children[j]);
    }
}

/* A dropped token that stayed here would come back under a new id. */
static void
rewrite_decoder (SutJsonEdit *edit, const SutJson *root, const SutPieces *tokens)
{
  const SutJson *decoder = sut_json_member (root, "added_tokens_decoder");
  g_autoptr (GString) json = g_string_new ("{");

  if (decoder == NULL && sut_pieces_find_type (tokens, SUT_PIECE_ADDED) == SUT_NO_ID)
    return;
  for (gint64 row = 0; row < sut_pieces_count (tokens); row++)
    if (sut_pieces_get (tokens, row)->flags & SUT_PIECE_LISTED)
      {
        g_autofree char *token = sut_piece_to_json (sut_pieces_get (tokens, row), SUT_NO_ID);

        g_string_append_printf (json, "%s\n    \"%" G_GINT64_FORMAT "\": %s", json->len > 1 ? "," : "", row,
                                token);
      }
  g_string_append (json, "\n  }");
  sut_json_edit_set (edit, root, "added_tokens_decoder", json->str);
}

static void
rewrite_extra_ids (SutJsonEdit *edit, const SutJson *root, SutVocabulary *new)
{
  int count = sut_vocabulary_count_appended_sentinels (new);
  g_autofree char *json = g_strdup_printf ("%d", count);

  if (sut_json_member (root, "extra_ids") != NULL || count != new->layout->n_sentinels)
    sut_json_edit_set (edit, root, "extra_ids", json);
}

/* The generic class has no defaults of its own. */
static void
make_class_generic (SutJsonEdit *edit, const SutJson *root, const SutTokenLayout *layout)
{
  sut_json_edit_set (edit, root, "tokenizer_class", GENERIC_CLASS);
  if (layout->title != NULL)
    sut_json_edit_set (edit, root, "model_input_names", "[\"input_ids\", \"attention_mask\"]");
  for (const SutSpecialToken *token = layout->special_tokens; token != NULL && token->key != NULL; token++)
    if (sut_json_member (root, token->key) == NULL)
      {
        g_autofree char *quoted = sut_json_quote (token->text);

        sut_json_edit_append (edit, root, token->key, quoted);
      }
}

static void
rewrite_settings (SutJsonEdit *edit, const SutJson *root, gpointer data)
{
  Install *self = data;
  SutVocabulary *new = self->alignment->new;

  rewrite_special_tokens (edit, root, self);
  rewrite_decoder (edit, root, new->tokens);
  if (new->layout->n_sentinels > 0)
    rewrite_extra_ids (edit, root, new);
  if (self->generic)
    make_class_generic (edit, root, new->layout);
}

static void
rewrite_added_tokens (SutJsonEdit *edit, const SutJson *root, gpointer data)
{
  SutAlignment *alignment = ((Install *) data)->alignment;

  for (guint i = 0; i < root->length; i++)
    {
      gint64 row = sut_pieces_find (alignment->new->tokens, root->children[i].key);

      if (row != SUT_NO_ID)
        sut_json_edit_replace_int (edit, &root->children[i], row);
      else
        sut_json_edit_remove (edit, &root->children[i]);
    }
}

/* Returns: (transfer full): the new tokenizer.json. @old_json: (nullable) */
static GBytes *
export_json (SutVocabulary *new, SutSideFile *old_json, GError **error)
{
  g_autoptr (SutJsonDoc) pattern =
      old_json != NULL ? sut_side_file_read_json (old_json, error)
                       : sut_tokenizer_export_new_pattern (new->layout->before_text, new->layout->after_text);

  return pattern != NULL ? sut_tokenizer_export_json (new->tokenizer, new->tokens, pattern, error) : NULL;
}

gboolean
sut_vocab_edit_tokenizer (SutModel *model, SutAlignment *alignment, SutNotes *notes, GError **error)
{
  SutSideFile *old_json = sut_model_get_side_file (model, "tokenizer.json");
  gboolean has_settings = sut_model_get_side_file (model, "tokenizer_config.json") != NULL;
  gboolean is_for_transformers =
      old_json != NULL || has_settings || sut_model_get_side_file (model, "config.json") != NULL;
  /* Without one, transformers needs two more packages, and fails on a model that does not normalise. */
  gboolean gets_json = old_json != NULL || alignment->old->layout->title != NULL;
  Install self = { alignment, is_for_transformers && check_class (alignment, notes) && gets_json };
  g_autoptr (GBytes) json = NULL;

  if (gets_json && (json = export_json (alignment->new, old_json, error)) == NULL)
    return FALSE;

  remove_old_files (model, alignment->old);
  set_file (model, sut_vocab_edit_get_file_name (model, alignment), alignment->new->tokenizer->bytes);
  if (json != NULL)
    set_file (model, "tokenizer.json", json);
  if (is_for_transformers && !has_settings)
    {
      g_autoptr (GBytes) empty = g_bytes_new_static ("{}\n", 3);

      set_file (model, "tokenizer_config.json", empty);
    }
  if (self.generic)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("The tokenizer class becomes PreTrainedTokenizerFast, which reads the new "
                      "tokenizer.json as it is. Load it with AutoTokenizer."));

  return sut_vocab_edit_json (model, "tokenizer_config.json", rewrite_settings, &self, error)
         && sut_vocab_edit_json (model, "special_tokens_map.json", rewrite_special_tokens, &self, error)
         && sut_vocab_edit_json (model, "added_tokens.json", rewrite_added_tokens, &self, error);
}
