/* Working a vocabulary out from side files. Nothing in transformers compares them, so wherever two of them
 * give one row different tokens this refuses: a guess would move the wrong rows. */
#include "config.h"

#include "core/model/sut-gin.h"
#include "core/model/sut-vocab-axes.h"
#include "core/model/sut-vocabulary-private.h"
#include "core/tokenizers/sut-tokenizer-gguf.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define MAX_SENTINELS 100000

typedef struct
{
  const GPtrArray *files; /* of SutSideFile */
  SutJsonDoc *config, *generation, *settings, *special_tokens, *added_tokens;
  GString *gin; /* empty without one */
} Sources;

static void
clear_sources (Sources *self)
{
  SutJsonDoc *docs[] = { self->config, self->generation, self->settings, self->special_tokens,
                         self->added_tokens };

  for (gsize i = 0; i < G_N_ELEMENTS (docs); i++)
    g_clear_pointer (&docs[i], sut_json_doc_unref);
  if (self->gin != NULL)
    g_string_free (self->gin, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Sources, clear_sources)

static SutSideFile *
find_file (const GPtrArray *files, const char *name)
{
  for (guint i = 0; i < files->len; i++)
    if (g_str_equal (((SutSideFile *) files->pdata[i])->name, name))
      return files->pdata[i];
  return NULL;
}

static gboolean
is_model_file_name (const char *name)
{
  return strchr (name, '/') == NULL && (g_str_has_suffix (name, ".model") || g_str_has_suffix (name, ".spm"));
}

static SutSideFile *
find_plain_file (const GPtrArray *files)
{
  SutSideFile *file = find_file (files, "vocab.json");

  return file != NULL ? file : find_file (files, "vocab.txt");
}

gboolean
_sut_vocabulary_is_among (const GPtrArray *files)
{
  for (guint i = 0; i < files->len; i++)
    if (is_model_file_name (((SutSideFile *) files->pdata[i])->name))
      return TRUE;
  return find_file (files, "tokenizer.json") != NULL || find_plain_file (files) != NULL;
}

gboolean
sut_model_has_vocabulary (SutModel *model)
{
  return _sut_vocabulary_is_among (model->side_files) || sut_checkpoint_has_vocabulary (model->checkpoint);
}

static gboolean
load_json (const Sources *self, const char *name, SutJsonDoc **doc, GError **error)
{
  SutSideFile *file = find_file (self->files, name);

  return file == NULL || (*doc = sut_side_file_read_json (file, error)) != NULL;
}

static gboolean
load_gin (Sources *self, GError **error)
{
  SutSideFile *file = find_file (self->files, SUT_GIN_FILE_NAME);

  self->gin = file != NULL ? sut_gin_load (file, error) : g_string_new (NULL);
  return self->gin != NULL;
}

static const SutJson *
get_root (SutJsonDoc *doc)
{
  return doc != NULL ? sut_json_doc_get_root (doc) : NULL;
}

static const SutJson *
get_member (SutJsonDoc *doc, const char *key)
{
  return sut_json_member (get_root (doc), key);
}

SutTokenizer *
_sut_vocabulary_read_tokenizer (SutSideFile *file, GError **error)
{
  g_autoptr (GBytes) bytes = sut_side_file_read (file, error);

  return bytes != NULL ? sut_tokenizer_read (bytes, sut_side_file_get_label (file), error) : NULL;
}

/* @file is a vocab.json or a vocab.txt. */
static SutTokenizer *
read_plain_tokenizer (const Sources *sources, SutSideFile *file, GError **error)
{
  SutSideFile *merges_file = find_file (sources->files, "merges.txt");
  g_autoptr (GBytes) bytes = sut_side_file_read (file, error);
  g_autoptr (GBytes) merges =
      bytes != NULL && merges_file != NULL ? sut_side_file_read (merges_file, error) : NULL;
  SutTokenizerContext context = { merges, get_root (sources->settings),
                                  sut_json_string (get_member (sources->config, "model_type")) };

  if (bytes == NULL || (merges_file != NULL && merges == NULL))
    return NULL;
  return sut_tokenizer_read_plain (bytes, sut_side_file_get_label (file), &context, error);
}

static const SutTokenLayout *
find_layout (const Sources *self, const char *file_name)
{
  const char *tokenizer_class = sut_json_string (get_member (self->settings, "tokenizer_class"));

  if (tokenizer_class == NULL)
    tokenizer_class = sut_json_string (get_member (self->config, "tokenizer_class"));
  return sut_token_layout_find (sut_json_string (get_member (self->config, "model_type")), tokenizer_class,
                                file_name);
}

/* Sets @found to the SentencePiece model, if there is one. */
static gboolean
find_model_file (const Sources *self, SutSideFile **found, GError **error)
{
  g_autofree char *bound = sut_gin_dup_string (self->gin, SUT_GIN_TOKENIZER);
  g_autofree char *bound_name = bound != NULL ? g_path_get_basename (bound) : NULL;
  const char *expected = bound_name != NULL ? bound_name : find_layout (self, NULL)->file_name;

  *found = find_file (self->files, expected != NULL ? expected : "tokenizer.model");
  if (*found != NULL)
    return TRUE;

  for (guint i = 0; i < self->files->len; i++)
    {
      SutSideFile *file = self->files->pdata[i];

      if (!is_model_file_name (file->name))
        continue;
      if (*found != NULL)
        return sut_fail (
            error, SUT_ERROR_MISMATCH,
            _ ("Both %s and %s could be the model's tokenizer. Name the right one with --tokenizer."),
            sut_side_file_get_label (*found), sut_side_file_get_label (file));
      *found = file;
    }
  return TRUE;
}

static gint64
find_declared_size (const Sources *self)
{
  static const char *const parts[] = { "text_config", "decoder", "encoder" };
  gint64 size = 0;

  sut_gin_get_int (self->gin, SUT_GIN_SIZE, &size);
  sut_json_int (get_member (self->config, "vocab_size"), &size);
  for (gsize i = 0; size <= 0 && i < G_N_ELEMENTS (parts); i++)
    sut_json_int (sut_json_member (get_member (self->config, parts[i]), "vocab_size"), &size);
  return MAX (size, 0);
}

static int
count_sentinels (SutVocabulary *self, const Sources *sources, SutTokenizer *json)
{
  gint64 count = self->layout->n_sentinels;
  gint64 size = self->n_rows > 0 ? self->n_rows : self->declared_size;

  if (sut_gin_get_int (sources->gin, SUT_GIN_EXTRA_IDS, &count))
    return (int) CLAMP (count, 0, MAX_SENTINELS);
  if (count == 0)
    return 0;
  if (sut_json_int (get_member (sources->settings, "extra_ids"), &count))
    return (int) CLAMP (count, 0, MAX_SENTINELS);
  if (json != NULL)
    return sut_token_layout_count_sentinels (json->pieces);
  return size > 0 && sut_pieces_count (self->tokenizer->pieces) + count > size ? 0 : (int) count;
}

static gboolean
fail_contradiction (SutVocabulary *self, const char *other, gint64 row, const char *text, GError **error)
{
  const SutPiece *own = sut_pieces_get (self->tokens, row);
  g_autofree char *number = g_strdup_printf ("%" G_GINT64_FORMAT, row);

  return sut_fail (error, SUT_ERROR_MISMATCH,
                   _ ("%s and %s disagree about row %s: the first makes it “%s”, the second “%s”. Suture "
                      "cannot tell which the weights follow. Remove the file that is out of date, or name "
                      "the right one with --tokenizer."),
                   self->tokenizer->name, other, number, own != NULL ? own->text : "",
                   text != NULL ? text : "");
}

/* Takes what the file @other says: that @row is @token. */
static gboolean
merge_token (SutVocabulary *self, const char *other, gint64 row, const SutPiece *token, GError **error)
{
  const SutPiece *own = sut_pieces_get (self->tokens, row);

  if (row < 0 || row >= SUT_MAX_PIECES || token->text == NULL)
    return sut_fail (error, SUT_ERROR_DAMAGED,
                     _ ("An added token in %s has no text or an impossible id. Correct or remove it."),
                     other);
  if (own != NULL && !g_str_equal (own->text, token->text))
    return fail_contradiction (self, other, row, token->text, error);

  if (own == NULL)
    sut_pieces_put (self->tokens, row, &(SutPiece){ token->text, 0, SUT_PIECE_ADDED, token->flags }, -1);
  else if (own->flags == 0)
    sut_pieces_set_flags (self->tokens, row, token->flags);
  return TRUE;
}

static gboolean
merge_tokenizer_json (SutVocabulary *self, SutTokenizer *json, GError **error)
{
  gint64 count = MAX (sut_pieces_count (self->tokens), sut_pieces_count (json->pieces));

  for (gint64 row = 0; row < count; row++)
    {
      const SutPiece *token = sut_pieces_get (json->pieces, row);

      if (token == NULL && sut_pieces_get (self->tokens, row) != NULL)
        return fail_contradiction (self, json->name, row, NULL, error);
      if (token != NULL && !merge_token (self, json->name, row, token, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
merge_added_tokens (SutVocabulary *self, const Sources *sources, GError **error)
{
  const SutJson *by_id = get_member (sources->settings, "added_tokens_decoder");
  const SutJson *by_text = get_root (sources->added_tokens);

  for (guint i = 0; sut_json_is (by_id, SUT_JSON_OBJECT) && i < by_id->length; i++)
    {
      const SutJson *entry = &by_id->children[i];
      SutPiece token = { .text = sut_json_string (sut_json_member (entry, "content")),
                         .flags = sut_piece_flags_from_json (entry) };
      gint64 row = SUT_NO_ID;

      g_ascii_string_to_signed (entry->key, 10, 0, G_MAXINT64, &row, NULL);
      if (!merge_token (self, "tokenizer_config.json", row, &token, error))
        return FALSE;
    }

  for (guint i = 0; sut_json_is (by_text, SUT_JSON_OBJECT) && i < by_text->length; i++)
    {
      SutPiece token = { .text = by_text->children[i].key, .flags = SUT_PIECE_LISTED | SUT_PIECE_NORMALIZED };
      gint64 row = SUT_NO_ID;

      sut_json_int (&by_text->children[i], &row);
      if (!merge_token (self, "added_tokens.json", row, &token, error))
        return FALSE;
    }
  return TRUE;
}

static void
name_row (SutVocabulary *self, gint64 row)
{
  if (sut_pieces_get (self->tokens, row) != NULL)
    g_array_append_val (self->named_rows, row);
}

/* @node is an id, a text, an added token's object, or a container of those. */
static void
name_tokens (SutVocabulary *self, const SutJson *node)
{
  gint64 row;

  if (sut_json_int (node, &row) && sut_pieces_get (self->tokens, row) != NULL)
    {
      name_row (self, row);
      g_array_append_val (self->id_rows, row);
    }
  else if (sut_json_string (node) != NULL)
    name_row (self, sut_pieces_find (self->tokens, node->text));
  for (guint i = 0; i < sut_json_count (node); i++)
    name_tokens (self, sut_json_child (node, i));
}

static void
find_named_tokens (SutVocabulary *self, const SutJson *object)
{
  for (guint i = 0; sut_json_is (object, SUT_JSON_OBJECT) && i < object->length; i++)
    {
      const char *key = object->children[i].key;

      if (g_str_has_suffix (key, "_token") || g_str_has_suffix (key, "_token_id")
          || g_str_has_suffix (key, "_token_index") || g_str_has_suffix (key, "_to_id")
          || g_str_has_suffix (key, "_special_tokens"))
        name_tokens (self, &object->children[i]);
      else if (g_str_equal (key, "text_config") || g_str_equal (key, "decoder"))
        find_named_tokens (self, &object->children[i]);
    }
}

static void
list_named_rows (SutVocabulary *self, const Sources *sources)
{
  SutJsonDoc *docs[] = { sources->config, sources->generation, sources->settings, sources->special_tokens };

  for (const SutSpecialToken *token = self->layout->special_tokens; token != NULL && token->key != NULL;
       token++)
    name_row (self, sut_pieces_find (self->tokens, token->text));
  for (gsize i = 0; i < G_N_ELEMENTS (docs); i++)
    find_named_tokens (self, get_root (docs[i]));
  sut_token_roles_find (self->tokens, get_root (sources->settings), get_root (sources->special_tokens),
                        self->roles);
}

static void
remember_sources (SutVocabulary *self, const Sources *sources, SutTokenizer *json)
{
  for (guint i = 0; i < sources->files->len; i++)
    g_ptr_array_add (self->files, sut_side_file_ref (sources->files->pdata[i]));
  if (json != NULL && json != self->tokenizer)
    self->json = sut_tokenizer_ref (json);
  self->model_type = g_strdup (sut_json_string (get_member (sources->config, "model_type")));
}

SutPieces *
_sut_vocabulary_copy_pieces (const SutPieces *pieces)
{
  SutPieces *copy = sut_pieces_new ();

  sut_pieces_reserve (copy, sut_pieces_count (pieces));
  for (gint64 id = 0; id < sut_pieces_count (pieces); id++)
    if (sut_pieces_get (pieces, id) != NULL)
      sut_pieces_put (copy, id, sut_pieces_get (pieces, id), -1);
  return copy;
}

/* Returns: (transfer full): a vocabulary without tokens yet, for the file that says best what the rows are.
 * @json: (nullable): the tokenizer.json, read already. */
static SutVocabulary *
choose_tokenizer (const Sources *sources, SutTokenizer *json, GError **error)
{
  g_autoptr (SutTokenizer) tokenizer = NULL;
  g_autoptr (GError) failure = NULL;
  const SutTokenLayout *layout;
  SutSideFile *file;

  if (!find_model_file (sources, &file, error))
    return NULL;
  layout = find_layout (sources, file != NULL ? file->name : NULL);
  if (file == NULL && json == NULL)
    tokenizer = read_plain_tokenizer (sources, file = find_plain_file (sources->files), &failure);
  else if (file != NULL && !layout->is_unknown)
    tokenizer = _sut_vocabulary_read_tokenizer (file, &failure);
  if (tokenizer != NULL)
    return sut_vocabulary_alloc (tokenizer, file, layout);

  /* A tokenizer.model may be tiktoken's text, with a tokenizer.json that says the same. */
  if (failure != NULL && (json == NULL || failure->code != SUT_ERROR_UNSUPPORTED))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return NULL;
    }
  if (json != NULL)
    return sut_vocabulary_alloc (json, find_file (sources->files, "tokenizer.json"), layout);
  return sut_fail_null (error, SUT_ERROR_UNSUPPORTED,
                        _ ("The rows of this model are not the ids of %s, and Suture cannot tell how they "
                           "are shifted. Put the model's config.json and tokenizer.json beside it."),
                        sut_side_file_get_label (file));
}

SutVocabulary *
_sut_vocabulary_read_files (const GPtrArray *files, SutCheckpoint *checkpoint, GError **error)
{
  g_auto (Sources) sources = { files };
  SutSideFile *json_file = find_file (files, "tokenizer.json");
  g_autoptr (SutTokenizer) json = NULL;
  g_autoptr (SutVocabulary) self = NULL;

  if (!load_gin (&sources, error) || !load_json (&sources, "config.json", &sources.config, error)
      || !load_json (&sources, "generation_config.json", &sources.generation, error)
      || !load_json (&sources, "tokenizer_config.json", &sources.settings, error)
      || !load_json (&sources, "special_tokens_map.json", &sources.special_tokens, error)
      || !load_json (&sources, "added_tokens.json", &sources.added_tokens, error))
    return NULL;
  if (json_file != NULL && (json = _sut_vocabulary_read_tokenizer (json_file, error)) == NULL)
    return NULL;
  if ((self = choose_tokenizer (&sources, json, error)) == NULL)
    return NULL;

  self->declared_size = find_declared_size (&sources);
  if (checkpoint != NULL)
    self->n_rows = sut_vocab_axes_count_rows (checkpoint, sut_pieces_count (self->tokenizer->pieces),
                                              self->declared_size);

  if (self->tokenizer->kind == &sut_tokenizer_sentencepiece)
    self->tokens =
        sut_token_layout_apply (self->layout, self->tokenizer, count_sentinels (self, &sources, json));
  else
    self->tokens = _sut_vocabulary_copy_pieces (self->tokenizer->pieces);
  if (json != NULL && json != self->tokenizer && !merge_tokenizer_json (self, json, error))
    return NULL;
  if (!merge_added_tokens (self, &sources, error))
    return NULL;

  list_named_rows (self, &sources);
  remember_sources (self, &sources, json);
  return g_steal_pointer (&self);
}

/* The vocabulary in the weights' own metadata. Its `file` is an empty stand-in under their name. */
static SutVocabulary *
read_metadata (SutModel *model, GError **error)
{
  const char *path = model->location->weights_path;
  g_autoptr (SutTokenizer) tokenizer = sut_tokenizer_read_gguf (model->checkpoint, path, error);
  g_autofree char *name = g_path_get_basename (path);
  g_autoptr (GBytes) nothing = g_bytes_new (NULL, 0);
  g_autoptr (SutSideFile) file = sut_side_file_new_for_bytes (name, nothing);
  SutVocabulary *self;

  if (tokenizer == NULL)
    return NULL;
  self = sut_vocabulary_alloc (tokenizer, file, sut_token_layout_find (NULL, NULL, NULL));
  self->tokens = sut_pieces_ref (tokenizer->pieces);
  self->n_rows = sut_vocab_axes_count_rows (model->checkpoint, sut_pieces_count (self->tokens), 0);
  return self;
}

SutVocabulary *
sut_vocabulary_new_for_model (SutModel *model, GError **error)
{
  if (!sut_model_has_vocabulary (model))
    return sut_fail_null (error, SUT_ERROR_NOT_FOUND,
                          _ ("%s has no tokenizer beside its weights. Name one with --tokenizer."),
                          model->location->path);
  if (!_sut_vocabulary_is_among (model->side_files))
    return read_metadata (model, error);
  return _sut_vocabulary_read_files (model->side_files, model->checkpoint, error);
}
