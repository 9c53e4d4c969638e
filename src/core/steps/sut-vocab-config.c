/* Keeping the sizes and token ids in config.json and generation_config.json true. */
#include "config.h"

#include "core/steps/sut-vocab-edit-private.h"

#include <glib/gi18n-lib.h>

static const char *const size_keys[] = { "vocab_size",
                                         "decoder_vocab_size",
                                         "src_vocab_size",
                                         "padded_vocab_size",
                                         "vocab_size_per_layer_input",
                                         "tgt_vocab_size",
                                         NULL };

/* Each holds an id, or a list or map of ids. So does every key that ends like one of @id_suffixes. */
static const char *const id_keys[] = { "begin_suppress_tokens", "lang_to_id", "suppress_tokens", "task_to_id",
                                       NULL };
static const char *const id_suffixes[] = { "_token_id", "_token_ids", "_token_index", NULL };

/* Lists of entries that make sense only whole. */
static const struct
{
  const char *key;
  int part; /* the element of an entry that has the ids, or -1 for all */
} entry_lists[] = {
  { "bad_words_ids", -1 },
  { "force_words_ids", -1 },
  { "forced_decoder_ids", 1 }, /* [position, id] */
  { "sequence_bias", 0 },      /* [ids, bias] */
};

typedef struct
{
  SutAlignment *alignment;
  SutNotes *notes;
  const char *file_name;
  SutJsonEdit *edit;
} Rewrite;

/* Renumbers every id in @node. Numbers outside the old table, such as -1, are not ids and stay.
 * Returns: FALSE if one of them has no new row. */
static gboolean
move_ids (Rewrite *self, const SutJson *node)
{
  gboolean complete = TRUE;
  gint64 id, target;
  double number;

  for (guint i = 0; i < sut_json_count (node); i++)
    complete &= move_ids (self, sut_json_child (node, i));
  /* Some programs write every number with a point. */
  if (!sut_json_double (node, &number)
      || !(number >= 0 && number < (double) sut_vocabulary_get_extent (self->alignment->old))
      || number != (double) (gint64) number)
    return complete;

  id = (gint64) number;
  target = sut_alignment_get_target (self->alignment, id);
  if (target != SUT_NO_ID && target != id)
    sut_json_edit_replace_int (self->edit, node, target);
  return target != SUT_NO_ID;
}

static void
rewrite_list (Rewrite *self, const SutJson *list, int part)
{
  guint n_removed = 0;

  for (guint i = 0; i < sut_json_count (list); i++)
    {
      const SutJson *entry = sut_json_child (list, i);

      if (!move_ids (self, part < 0 ? entry : sut_json_child (entry, part)))
        {
          sut_json_edit_remove (self->edit, entry);
          n_removed++;
        }
    }
  if (n_removed == 0)
    return;

  /* transformers refuses some of these lists when they are empty. */
  if (n_removed == list->length)
    sut_json_edit_replace (self->edit, list, "null");
  sut_notes_add (self->notes, SUT_NOTE_WARNING,
                 ngettext ("In %s, %s loses %u entry, whose token is not in the new vocabulary.",
                           "In %s, %s loses %u entries, whose tokens are not in the new vocabulary.",
                           n_removed),
                 self->file_name, list->key, n_removed);
}

/* GPT-2's one special token becomes the begin token under one key and the end token under another. */
static gboolean
follow_role (Rewrite *self, const SutJson *member)
{
  SutVocabulary *old = self->alignment->old, *new = self->alignment->new;
  SutTokenRole role;
  gint64 id;

  if (new->origin != SUT_VOCABULARY_ADOPTED || !sut_token_role_from_id_key (member->key, &role)
      || new->roles[role] == SUT_NO_ID || !sut_json_int (member, &id) || id < 0
      || (id != old->roles[role] && (old->roles[role] != SUT_NO_ID || role != SUT_ROLE_PADDING)))
    return FALSE;
  sut_json_edit_replace_int (self->edit, member, new->roles[role]);
  return TRUE;
}

/* In CLIP, an end id of 2 is no id: it means to pool at the highest id of the prompt.
 * Returns: whether @member is that. */
static gboolean
rewrite_clip_end (Rewrite *self, const SutJson *member)
{
  SutVocabulary *old = self->alignment->old, *new = self->alignment->new;
  gint64 id, end = new->roles[SUT_ROLE_END];

  if (old->model_type == NULL || !g_str_has_prefix (old->model_type, "clip")
      || !g_str_equal (member->key, "eos_token_id") || !sut_json_int (member, &id) || id != 2
      || old->roles[SUT_ROLE_END] == 2)
    return FALSE;
  if (end == SUT_NO_ID || end == sut_pieces_count (new->tokens) - 1)
    return TRUE;

  sut_json_edit_replace_int (self->edit, member, end);
  sut_notes_add (
      self->notes, SUT_NOTE_WARNING,
      _ ("In %s, eos_token_id goes from 2 to %lld. With 2, transformers pools at the highest id in the "
         "prompt, which is no longer the end token."),
      self->file_name, (long long) end);
  return TRUE;
}

static void
rewrite_ids (Rewrite *self, const SutJson *member)
{
  if (rewrite_clip_end (self, member) || follow_role (self, member))
    return;
  if (sut_json_count (member) > 0)
    rewrite_list (self, member, -1);
  else if (!move_ids (self, member))
    {
      sut_json_edit_replace (self->edit, member, "null");
      sut_notes_add (self->notes, SUT_NOTE_WARNING,
                     _ ("In %s, %s becomes null, since its token is not in the new vocabulary. Choose its "
                        "successor with --map."),
                     self->file_name, member->key);
    }
}

static gboolean
is_id_key (const char *key)
{
  for (guint i = 0; id_suffixes[i] != NULL; i++)
    if (g_str_has_suffix (key, id_suffixes[i]))
      return TRUE;
  return g_strv_contains (id_keys, key);
}

static gboolean
is_old_size (Rewrite *self, const SutJson *node)
{
  gint64 size;

  return sut_json_int (node, &size) && size > 0
         && (size == self->alignment->old->n_rows || size == self->alignment->old->declared_size);
}

/* Returns: FALSE if @member is neither a size nor ids. */
static gboolean
rewrite_member (Rewrite *self, const SutJson *member)
{
  for (gsize i = 0; i < G_N_ELEMENTS (entry_lists); i++)
    if (g_str_equal (member->key, entry_lists[i].key))
      {
        rewrite_list (self, member, entry_lists[i].part);
        return TRUE;
      }

  if (is_id_key (member->key))
    rewrite_ids (self, member);
  else if (g_strv_contains (size_keys, member->key) && is_old_size (self, member))
    sut_json_edit_replace_int (self->edit, member, self->alignment->n_rows);
  else
    return FALSE;
  return TRUE;
}

static void
rewrite_node (Rewrite *self, const SutJson *node)
{
  const SutJson *size = sut_json_member (node, "vocab_size");

  /* A part for sound or images may have a vocabulary of its own. */
  if (sut_json_is (size, SUT_JSON_NUMBER) && !is_old_size (self, size))
    return;
  for (guint i = 0; i < sut_json_count (node); i++)
    if (node->type != SUT_JSON_OBJECT || !rewrite_member (self, &node->children[i]))
      rewrite_node (self, &node->children[i]);
}

static void
set_int (Rewrite *self, const SutJson *object, const char *key, gint64 value)
{
  g_autofree char *json = g_strdup_printf ("%" G_GINT64_FORMAT, value);

  sut_json_edit_set (self->edit, object, key, json);
}

/* The new tokenizer's own settings name its class, and its padding token may be the model's first. */
static void
adopt_tokenizer (Rewrite *self, const SutJson *root)
{
  const SutJson *class = sut_json_member (root, "tokenizer_class"),
                *pad = sut_json_member (root, "pad_token_id");
  gint64 row = self->alignment->new->roles[SUT_ROLE_PADDING];

  if (sut_json_string (class) != NULL)
    sut_json_edit_remove (self->edit, class);
  if (row != SUT_NO_ID && (pad == NULL || pad->type == SUT_JSON_NULL))
    set_int (self, root, "pad_token_id", row);
}

/* Whether a class's default may be the old id of @role. BERT's kin have no begin or end id, and no class pads
 * with the end token unasked, which would stop that row from learning. */
static gboolean
may_be_default (SutVocabulary *old, SutTokenRole role)
{
  if (role == SUT_ROLE_PADDING)
    return old->roles[role] != old->roles[SUT_ROLE_END];
  return (role == SUT_ROLE_BEGIN || role == SUT_ROLE_END)
         && old->tokenizer->algorithm != SUT_ALGORITHM_WORDPIECE;
}

/* What a file leaves out is the class's default, which fitted only the old vocabulary. */
static void
write_defaults (Rewrite *self, const SutJson *root)
{
  SutVocabulary *old = self->alignment->old, *new = self->alignment->new;
  const SutJson *text = sut_json_member (root, "text_config");
  const SutJson *part = sut_json_is (text, SUT_JSON_OBJECT) ? text : root;

  if (old->declared_size == 0)
    set_int (self, part, "vocab_size", self->alignment->n_rows);
  for (int role = 0; role < SUT_N_ROLES; role++)
    {
      g_autofree char *key = g_strconcat (sut_token_role_get_key (role), "_id", NULL);
      gboolean is_written = role == SUT_ROLE_PADDING && part == root && new->origin == SUT_VOCABULARY_ADOPTED;

      if (old->roles[role] != SUT_NO_ID
          && new->roles[role] != SUT_NO_ID &&new->roles[role] != old->roles[role] && !is_written
          && may_be_default (old, role) && sut_json_member (part, key) == NULL)
        set_int (self, part, key, new->roles[role]);
    }
}

static void
rewrite_file (SutJsonEdit *edit, const SutJson *root, gpointer data)
{
  Rewrite *self = data;

  self->edit = edit;
  rewrite_node (self, root);
  if (self->alignment->new->origin == SUT_VOCABULARY_ADOPTED)
    adopt_tokenizer (self, root);
  if (sut_json_member (root, "model_type") != NULL && g_str_equal (self->file_name, "config.json"))
    write_defaults (self, root);
}

gboolean
sut_vocab_edit_configuration (SutModel *model, SutAlignment *alignment, SutNotes *notes, GError **error)
{
  static const char *const names[] = { "config.json", "generation_config.json" };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    if (!sut_vocab_edit_json (model, names[i], rewrite_file, &(Rewrite){ alignment, notes, names[i] }, error))
      return FALSE;
  return TRUE;
}
