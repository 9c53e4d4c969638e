/* Keeping tokenizer_config.json, special_tokens_map.json and added_tokens.json true. */
#include "core/steps/sut-vocab-edit-private.h"

/* The class that loads a tokenizer.json as it is. Every other one rebuilds it to its own taste. */
#define GENERIC_CLASS "\"PreTrainedTokenizerFast\""

typedef struct
{
  SutAlignment *alignment;
  gboolean generic; /* the model's tokenizer class would misread the new vocabulary */
} Install;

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
      const SutJson *entry = &root->children[i];
      const SutPiece *token = find_successor (alignment, entry->key);

      if (token == NULL)
        {
          sut_json_edit_remove (edit, entry);
          continue;
        }
      if (!g_str_equal (token->text, entry->key))
        sut_json_edit_rename (edit, entry, token->text);
      sut_json_edit_replace_int (edit, entry, sut_pieces_find (alignment->new->tokens, token->text));
    }
}

/* Whether @row is a token that the step made, or made an added one, and so no file lists yet. */
static gboolean
is_newly_listed (SutAlignment *alignment, gint64 row)
{
  const SutPiece *token = sut_pieces_get (alignment->new->tokens, row);
  const SutPiece *before =
      row < alignment->n_rows ? sut_pieces_get (alignment->old->tokens, alignment->sources[row]) : token;

  if (token == NULL || token->flags == 0)
    return FALSE;
  if (alignment->new->origin == SUT_VOCABULARY_ADOPTED)
    return row >= alignment->new->n_adopted;
  if (before == NULL)
    return sut_pieces_find (alignment->old->tokens, token->text) == SUT_NO_ID;
  return before->flags == 0;
}

static void
append_to_decoder (SutJsonEdit *edit, const SutJson *decoder, SutAlignment *alignment)
{
  for (gint64 row = 0;
       sut_json_is (decoder, SUT_JSON_OBJECT) && row < sut_pieces_count (alignment->new->tokens); row++)
    if (is_newly_listed (alignment, row))
      {
        g_autofree char *key = g_strdup_printf ("%" G_GINT64_FORMAT, row);
        g_autofree char *token = sut_piece_to_json (sut_pieces_get (alignment->new->tokens, row), SUT_NO_ID);

        sut_json_edit_append (edit, decoder, key, token);
      }
}

static void
renumber_decoder (SutJsonEdit *edit, const SutJson *decoder, SutAlignment *alignment)
{
  for (guint i = 0; sut_json_is (decoder, SUT_JSON_OBJECT) && i < decoder->length; i++)
    {
      const SutJson *entry = &decoder->children[i];
      gint64 row = sut_alignment_get_target (alignment, g_ascii_strtoll (entry->key, NULL, 10));
      g_autofree char *key = g_strdup_printf ("%" G_GINT64_FORMAT, row);

      if (row == SUT_NO_ID || !rename_token (edit, alignment, entry))
        sut_json_edit_remove (edit, entry);
      else if (!g_str_equal (key, entry->key))
        sut_json_edit_rename (edit, entry, key);
    }
}

/* Whether the tokenizer's class is left to choose the token of @role by its usual name. */
static gboolean
is_left_to_class (const SutJson *root, SutTokenRole role)
{
  for (const char *const *key = sut_token_role_get_keys (role); *key != NULL; key++)
    if (sut_json_member (root, *key) != NULL)
      return FALSE;
  return TRUE;
}

/* Returns: (nullable): the new token, if that of the old @row has changed its name. */
static const SutPiece *
find_renamed (SutAlignment *alignment, gint64 row)
{
  const SutPiece *before = sut_pieces_get (alignment->old->tokens, row);
  const SutPiece *after = before != NULL ? find_successor (alignment, before->text) : NULL;

  return after != NULL && !g_str_equal (after->text, before->text) ? after : NULL;
}

/* The classes of GPT-2 and CLIP use the end token as the unknown one, and CLIP's as padding too. */
static gint64
get_role_row (SutVocabulary *vocabulary, SutTokenRole role)
{
  gint64 end = vocabulary->roles[SUT_ROLE_END];

  if (vocabulary->roles[role] == SUT_NO_ID && end == sut_pieces_find (vocabulary->tokens, "<|endoftext|>")
      && (role == SUT_ROLE_UNKNOWN || (role == SUT_ROLE_PADDING && vocabulary->tokenizer->suffix != NULL)))
    return end;
  return vocabulary->roles[role];
}

static gboolean
renames_a_role (SutAlignment *alignment)
{
  for (int role = 0; role < SUT_N_ROLES; role++)
    if (find_renamed (alignment, alignment->old->roles[role]) != NULL)
      return TRUE;
  return FALSE;
}

/* Untold, the class would add the usual name again, as a token without a row. */
static void
name_renamed_roles (SutJsonEdit *edit, const SutJson *root, SutAlignment *alignment)
{
  for (int role = 0; role < SUT_N_ROLES; role++)
    {
      const SutPiece *token = find_renamed (alignment, get_role_row (alignment->old, role));
      g_autofree char *quoted = NULL;

      if (token == NULL || !is_left_to_class (root, role))
        continue;
      quoted = sut_json_quote (token->text);
      for (const char *const *key = sut_token_role_get_keys (role); *key != NULL; key++)
        sut_json_edit_append (edit, root, *key, quoted);
    }
}

static void
change_settings (SutJsonEdit *edit, const SutJson *root, gpointer data)
{
  SutAlignment *alignment = ((Install *) data)->alignment;
  const SutJson *decoder = sut_json_member (root, "added_tokens_decoder");

  rewrite_special_tokens (edit, root, data);
  name_renamed_roles (edit, root, alignment);
  renumber_decoder (edit, decoder, alignment);
  append_to_decoder (edit, decoder, alignment);
}

/* Has transformers prepare text as Suture assumed for @plain. @plain: (nullable): for the generic class. */
static void
fill_in_class (SutJsonEdit *edit, const SutJson *root, SutTokenizer *plain)
{
  g_autofree char *quoted = NULL;
  const SutJson *normalizer;

  if (plain == NULL || plain->assumed_class == NULL)
    {
      sut_json_edit_set (edit, root, "tokenizer_class", plain == NULL ? GENERIC_CLASS : "\"GPT2Tokenizer\"");
      return;
    }
  quoted = sut_json_quote (plain->assumed_class);
  sut_json_edit_set (edit, root, "tokenizer_class", quoted);
  normalizer = sut_json_member (sut_json_doc_get_root (plain->pipeline), "normalizer");
  if (!sut_json_bool (sut_json_member (normalizer, "lowercase"), TRUE))
    sut_json_edit_set (edit, root, "do_lower_case", "false");
}

/* Left out, the class would be that of the model's own family. */
static void
adopt_settings (SutJsonEdit *edit, const SutJson *root, gpointer data)
{
  Install *self = data;
  SutVocabulary *new = self->alignment->new;
  gboolean has_class = sut_json_string (sut_json_member (root, "tokenizer_class")) != NULL;

  append_to_decoder (edit, sut_json_member (root, "added_tokens_decoder"), self->alignment);
  if (!has_class)
    fill_in_class (edit, root, self->generic ? NULL : new->tokenizer);
  for (int role = 0; role < SUT_N_ROLES; role++)
    if (new->roles[role] != SUT_NO_ID
        && sut_json_string (sut_json_member (root, sut_token_role_get_key (role))) == NULL
        && ((!has_class && self->generic) || new->roles[role] >= new->n_adopted)
        && !sut_json_is (sut_json_member (root, sut_token_role_get_key (role)), SUT_JSON_OBJECT))
      {
        g_autofree char *quoted = sut_json_quote (sut_pieces_get (new->tokens, new->roles[role])->text);

        sut_json_edit_set (edit, root, sut_token_role_get_key (role), quoted);
      }
}

static void
append_added_tokens (SutJsonEdit *edit, const SutJson *root, gpointer data)
{
  SutAlignment *alignment = ((Install *) data)->alignment;

  for (gint64 row = 0; row < sut_pieces_count (alignment->new->tokens); row++)
    if (is_newly_listed (alignment, row))
      {
        g_autofree char *id = g_strdup_printf ("%" G_GINT64_FORMAT, row);

        sut_json_edit_set (edit, root, sut_pieces_get (alignment->new->tokens, row)->text, id);
      }
}

/* Whoever reads another file than the tokenizer.json learns of added tokens from added_tokens.json. */
static gboolean
needs_added_tokens (SutModel *model, SutAlignment *alignment)
{
  SutVocabulary *new = alignment->new;
  gboolean has_other = new->tokenizer->kind != &sut_tokenizer_json
                       || sut_model_get_side_file (model, "vocab.json") != NULL
                       || sut_model_get_side_file (model, "vocab.txt") != NULL;

  for (gint64 row = 0;
       has_other && sut_vocabulary_is_for_transformers (new) && row < sut_pieces_count (new->tokens); row++)
    if (is_newly_listed (alignment, row))
      return TRUE;
  return FALSE;
}

gboolean
sut_vocab_edit_settings (SutModel *model, SutAlignment *alignment, gboolean generic, GError **error)
{
  static const SutJsonEditFunc by_origin[] = {
    [SUT_VOCABULARY_READ] = rewrite_settings,
    [SUT_VOCABULARY_LAID_OUT] = rewrite_settings,
    [SUT_VOCABULARY_ADOPTED] = adopt_settings,
    [SUT_VOCABULARY_CHANGED] = change_settings,
  };
  SutVocabularyOrigin origin = alignment->new->origin;
  Install self = { alignment, generic };

  if (origin == SUT_VOCABULARY_CHANGED && sut_vocabulary_is_for_transformers (alignment->old)
      && renames_a_role (alignment))
    sut_vocab_edit_ensure_json (model, "tokenizer_config.json");
  if (!sut_vocab_edit_json (model, "tokenizer_config.json", by_origin[origin], &self, error))
    return FALSE;
  if (origin != SUT_VOCABULARY_ADOPTED
      && (!sut_vocab_edit_json (model, "special_tokens_map.json", rewrite_special_tokens, &self, error)
          || !sut_vocab_edit_json (model, "added_tokens.json", rewrite_added_tokens, &self, error)))
    return FALSE;
  if (origin == SUT_VOCABULARY_LAID_OUT)
    return TRUE;
  if (needs_added_tokens (model, alignment))
    sut_vocab_edit_ensure_json (model, "added_tokens.json");
  return sut_vocab_edit_json (model, "added_tokens.json", append_added_tokens, &self, error);
}
