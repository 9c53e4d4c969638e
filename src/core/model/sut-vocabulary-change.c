#include "config.h"

#include "core/model/sut-vocabulary-change.h"

#include <glib/gi18n-lib.h>
#include <string.h>

typedef struct
{
  const char *name;
  SutTokenizer *tokenizer; /* NULL for a file that cannot be rewritten, such as tiktoken's */
  gint64 *rows;            /* of each of its ids, or SUT_NO_ID */
} Copy;

struct _SutTokenizerCopies
{
  SutVocabulary *vocabulary;
  GArray *copies; /* of Copy; the vocabulary's own tokenizer comes first */
};

static void
clear_copy (gpointer data)
{
  Copy *self = data;

  g_clear_pointer (&self->tokenizer, sut_tokenizer_unref);
  g_free (self->rows);
}

void
sut_tokenizer_copies_free (SutTokenizerCopies *self)
{
  sut_vocabulary_unref (self->vocabulary);
  g_array_unref (self->copies);
  g_free (self);
}

/* Going by the text spares knowing how each family shifts its pieces. */
static gint64
find_row (const SutPieces *tokens, const SutPiece *piece, gint64 id, gint64 shift)
{
  const SutPiece *likely = sut_pieces_get (tokens, id + shift);

  if (piece == NULL)
    return likely == NULL ? id + shift : SUT_NO_ID;
  if (likely != NULL && g_str_equal (likely->text, piece->text))
    return id + shift;
  return sut_pieces_find (tokens, piece->text);
}

/* @tokenizer: (nullable) */
static void
add_copy (SutTokenizerCopies *self, const char *name, SutTokenizer *tokenizer)
{
  gint64 count = tokenizer != NULL ? sut_pieces_count (tokenizer->pieces) : 0, shift = 0;
  Copy copy = { name, tokenizer != NULL ? sut_tokenizer_ref (tokenizer) : NULL, g_new (gint64, count) };

  for (gint64 id = 0; id < count; id++)
    {
      copy.rows[id] = find_row (self->vocabulary->tokens, sut_pieces_get (tokenizer->pieces, id), id, shift);
      if (copy.rows[id] != SUT_NO_ID)
        shift = copy.rows[id] - id;
    }
  g_array_append_val (self->copies, copy);
}

static gboolean
is_plain_name (const char *name)
{
  return g_str_equal (name, "vocab.json") || g_str_equal (name, "vocab.txt");
}

/* Reads @file, which is one of @vocabulary's. Returns: (transfer full) */
static SutTokenizer *
read_copy (SutVocabulary *vocabulary, SutSideFile *file, gboolean is_plain, GError **error)
{
  SutSideFile *merges_file = sut_vocabulary_get_file (vocabulary, "merges.txt");
  SutSideFile *settings_file = sut_vocabulary_get_file (vocabulary, "tokenizer_config.json");
  g_autoptr (GBytes) bytes = sut_side_file_read (file, error);
  g_autoptr (GBytes) merges = NULL;
  g_autoptr (SutJsonDoc) settings = NULL;

  if (bytes == NULL)
    return NULL;
  if (!is_plain)
    return sut_tokenizer_read (bytes, sut_side_file_get_label (file), error);
  if ((merges_file != NULL && (merges = sut_side_file_read (merges_file, error)) == NULL)
      || (settings_file != NULL && (settings = sut_side_file_read_json (settings_file, error)) == NULL))
    return NULL;
  return sut_tokenizer_read_plain (
      bytes, sut_side_file_get_label (file),
      &(SutTokenizerContext){ merges, settings != NULL ? sut_json_doc_get_root (settings) : NULL,
                              vocabulary->model_type },
      error);
}

static gboolean
add_other_copy (SutTokenizerCopies *self, SutSideFile *file, GError **error)
{
  SutVocabulary *vocabulary = self->vocabulary;
  gboolean is_plain = is_plain_name (file->name);
  g_autoptr (SutTokenizer) tokenizer = NULL;
  g_autoptr (GError) failure = NULL;

  /* A second SentencePiece model is another vocabulary, such as the one that a T5X run is to move to. */
  if (!is_plain
      && (!sut_is_tokenizer_file (file->name) || !g_str_has_suffix (file->name, ".model")
          || vocabulary->tokenizer->kind == &sut_tokenizer_sentencepiece))
    return TRUE;
  tokenizer = read_copy (vocabulary, file, is_plain, &failure);
  if (failure != NULL && failure->code != SUT_ERROR_UNSUPPORTED)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  add_copy (self, file->name, tokenizer);
  return TRUE;
}

SutTokenizerCopies *
sut_tokenizer_copies_new (SutVocabulary *vocabulary, GError **error)
{
  g_autoptr (SutTokenizerCopies) self = NULL;

  if (!sut_vocabulary_check_editable (vocabulary, error))
    return NULL;
  if (vocabulary->n_rows > SUT_MAX_PIECES)
    return sut_fail_null (error, SUT_ERROR_LIMIT,
                          _ ("The model's tables have more rows than Suture can hold."));

  self = g_new (SutTokenizerCopies, 1);
  *self = (SutTokenizerCopies){ sut_vocabulary_ref (vocabulary), g_array_new (FALSE, FALSE, sizeof (Copy)) };
  g_array_set_clear_func (self->copies, clear_copy);
  add_copy (self, vocabulary->file->name, vocabulary->tokenizer);
  if (vocabulary->json != NULL)
    add_copy (self, "tokenizer.json", vocabulary->json);
  for (guint i = 0; i < vocabulary->files->len; i++)
    if (vocabulary->files->pdata[i] != vocabulary->file
        && !add_other_copy (self, vocabulary->files->pdata[i], error))
      return NULL;
  return g_steal_pointer (&self);
}

/* Returns: (transfer full): @keep by the ids of @copy. A piece that is no token of the model stays. */
static guint8 *
keep_by_id (const Copy *copy, const guint8 *keep)
{
  gint64 count = sut_pieces_count (copy->tokenizer->pieces);
  guint8 *by_id = g_malloc (count);

  for (gint64 id = 0; id < count; id++)
    by_id[id] = copy->rows[id] == SUT_NO_ID || keep[copy->rows[id]];
  return by_id;
}

/* Returns: whether that adds a row. */
static gboolean
keep_for_copy (const Copy *copy, guint8 *keep)
{
  g_autofree guint8 *by_id = keep_by_id (copy, keep);
  gint64 count = sut_pieces_count (copy->tokenizer->pieces);
  gboolean has_grown = FALSE;

  sut_tokenizer_keep_required (copy->tokenizer, by_id);
  for (gint64 id = 0; id < count; id++)
    if (by_id[id] && copy->rows[id] != SUT_NO_ID && !keep[copy->rows[id]])
      has_grown = keep[copy->rows[id]] = TRUE;
  return has_grown;
}

static void
keep_for_model (SutVocabulary *vocabulary, guint8 *keep)
{
  gint64 extent = sut_vocabulary_get_extent (vocabulary);

  for (gint64 row = 0; row < extent; row++)
    {
      const SutPiece *token = sut_pieces_get (vocabulary->tokens, row);

      keep[row] |= token == NULL || token->type != SUT_PIECE_NORMAL || token->flags != 0;
    }
  for (guint i = 0; i < vocabulary->named_rows->len; i++)
    keep[g_array_index (vocabulary->named_rows, gint64, i)] = TRUE;
  for (int role = 0; role < SUT_N_ROLES; role++)
    if (vocabulary->roles[role] != SUT_NO_ID)
      keep[vocabulary->roles[role]] = TRUE;
  memset (keep, TRUE, sut_vocabulary_get_fixed_row (vocabulary) + 1);
}

void
sut_tokenizer_copies_keep_required (SutTokenizerCopies *self, guint8 *keep)
{
  keep_for_model (self->vocabulary, keep);

  /* What one copy needs may need more in another, so this goes round until all are content. */
  for (guint i = 0, n_content = 0; n_content < self->copies->len; i = (i + 1) % self->copies->len)
    {
      const Copy *copy = &g_array_index (self->copies, Copy, i);

      n_content = copy->tokenizer != NULL && keep_for_copy (copy, keep) ? 1 : n_content + 1;
    }
}

/* Whether new tokens become pieces of the tokenizer itself, for want of a file that lists added ones. */
static gboolean
adds_pieces (SutVocabulary *vocabulary)
{
  return !sut_vocabulary_is_for_transformers (vocabulary);
}

/* It becomes an added token, if it was none, or its brackets would be split off before it is looked up. */
static SutPiece
rename_token (SutPiece token, const SutTokenizerChange *change)
{
  token.text = change->new_text;
  if (token.flags == 0)
    token.flags =
        SUT_PIECE_LISTED
        | (token.type == SUT_PIECE_CONTROL || token.type == SUT_PIECE_UNKNOWN ? SUT_PIECE_SPECIAL : 0);
  return token;
}

/* Returns: (nullable): the piece that @change renames in @tokenizer, if that lists added tokens. */
static const SutPiece *
find_renamed (SutTokenizer *tokenizer, const SutTokenizerChange *change)
{
  if (change->old_text == NULL || tokenizer->kind != &sut_tokenizer_json)
    return NULL;
  return sut_pieces_get (tokenizer->pieces, sut_pieces_find (tokenizer->pieces, change->old_text));
}

static gboolean
rewrite_copy (const Copy *copy, SutTokenizerChange change, gboolean takes_added, SutVocabulary *result,
              GError **error)
{
  g_autofree guint8 *keep = NULL;
  g_autoptr (GBytes) merges = NULL;
  g_autoptr (GBytes) bytes = NULL;
  SutPiece renamed;

  if (!takes_added && copy->tokenizer != NULL && copy->tokenizer->kind != &sut_tokenizer_json)
    change.n_added = 0;
  if (copy->tokenizer == NULL)
    {
      if (change.keep != NULL)
        sut_vocabulary_set_file (result, copy->name, NULL);
      return TRUE;
    }
  if (change.keep == NULL && change.n_added == 0 && change.old_text == NULL)
    return TRUE;

  if (find_renamed (copy->tokenizer, &change) != NULL)
    {
      renamed = rename_token (*find_renamed (copy->tokenizer, &change), &change);
      change.added = &renamed;
      change.n_added = 1;
    }
  if (change.keep != NULL)
    change.keep = keep = keep_by_id (copy, change.keep);
  if ((bytes = sut_tokenizer_rewrite (copy->tokenizer, &change, &merges, error)) == NULL)
    return FALSE;
  if (!g_bytes_equal (bytes, copy->tokenizer->bytes))
    sut_vocabulary_set_file (result, copy->name, bytes);
  if (merges != NULL && (change.keep != NULL || change.old_text != NULL))
    sut_vocabulary_set_file (result, "merges.txt", merges);
  return TRUE;
}

/* Sentinels that are appended on loading come after any new piece. */
static gint64
find_place_for_added (SutVocabulary *old)
{
  return sut_pieces_count (old->tokens)
         - (adds_pieces (old) ? sut_vocabulary_count_appended_sentinels (old) : 0);
}

static void
put_added (SutVocabulary *self, const SutTokenizerChange *change, gint64 first, gboolean as_pieces)
{
  for (guint i = 0; i < change->n_added; i++)
    {
      SutPiece token = change->added[i];

      token.type = as_pieces ? SUT_PIECE_USER_DEFINED : SUT_PIECE_ADDED;
      sut_pieces_put (self->tokens, first + i, &token, -1);
    }
}

static void
put_kept (SutVocabulary *self, gint64 row, SutPiece token, const SutTokenizerChange *change)
{
  if (change->old_text != NULL && g_str_equal (token.text, change->old_text))
    token = rename_token (token, change);
  sut_pieces_put (self->tokens, row, &token, -1);
}

/* Returns: (transfer full): the targets. */
static gint64 *
lay_out (SutVocabulary *self, SutVocabulary *old, const SutTokenizerChange *change)
{
  gint64 extent = sut_vocabulary_get_extent (old), n_tokens = sut_pieces_count (old->tokens);
  gint64 place = find_place_for_added (old), next = 0;
  gint64 *targets = g_new (gint64, extent);

  self->tokens = sut_pieces_new ();
  for (gint64 row = 0; row <= extent; row++)
    {
      const SutPiece *token = sut_pieces_get (old->tokens, row);
      gboolean is_taken = row >= n_tokens && row < n_tokens + change->n_added;

      if (row == place)
        {
          put_added (self, change, next, adds_pieces (old));
          next += change->n_added;
        }
      if (row == extent)
        break;
      targets[row] = is_taken || (change->keep != NULL && !change->keep[row]) ? SUT_NO_ID : next++;
      if (targets[row] != SUT_NO_ID && token != NULL)
        put_kept (self, targets[row], *token, change);
      if (row < old->n_rows)
        self->n_rows = next;
    }
  /* A token without a row stays without, unless one follows it. */
  if (change->n_added > 0 || old->n_rows == 0)
    self->n_rows = next;
  return targets;
}

static gboolean
rewrite_copies (SutTokenizerCopies *self, const SutTokenizerChange *change, SutVocabulary *result,
                GError **error)
{
  SutVocabulary *old = self->vocabulary;
  const SutTokenizerKind *kind = old->tokenizer->kind;
  SutSideFile *file;
  SutTokenizer *tokenizer;

  for (guint i = 0; i < old->files->len; i++)
    g_ptr_array_add (result->files, sut_side_file_ref (old->files->pdata[i]));
  for (guint i = 0; i < self->copies->len; i++)
    if (!rewrite_copy (&g_array_index (self->copies, Copy, i), *change, adds_pieces (old), result, error))
      return FALSE;

  file = sut_vocabulary_get_file (result, old->file->name);
  if (file == NULL || file == old->file)
    return TRUE;
  tokenizer =
      read_copy (result, file, kind == &sut_tokenizer_vocab_json || kind == &sut_tokenizer_vocab_txt, error);
  if (tokenizer == NULL)
    return FALSE;
  sut_tokenizer_unref (result->tokenizer);
  sut_side_file_unref (result->file);
  result->tokenizer = tokenizer;
  result->file = sut_side_file_ref (file);
  return TRUE;
}

SutVocabulary *
sut_tokenizer_copies_change (SutTokenizerCopies *self, const SutTokenizerChange *change, gint64 **targets,
                             GError **error)
{
  SutVocabulary *old = self->vocabulary;
  g_autoptr (SutVocabulary) result = sut_vocabulary_alloc (old->tokenizer, old->file, old->layout);

  if (sut_pieces_count (old->tokens) + change->n_added > SUT_MAX_PIECES)
    return sut_fail_null (error, SUT_ERROR_LIMIT,
                          _ ("The new vocabulary would have more rows than Suture can hold."));

  result->origin = SUT_VOCABULARY_CHANGED;
  result->model_type = g_strdup (old->model_type);
  if (!rewrite_copies (self, change, result, error))
    return NULL;
  *targets = lay_out (result, old, change);
  for (int role = 0; role < SUT_N_ROLES; role++)
    if (old->roles[role] != SUT_NO_ID)
      result->roles[role] = (*targets)[old->roles[role]];
  return g_steal_pointer (&result);
}
