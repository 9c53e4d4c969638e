#include "config.h"

#include "core/analysis/sut-side-diff.h"

#include "core/model/sut-vocabulary.h"

#include <glib/gi18n-lib.h>
#include <langinfo.h>

#define MAX_VALUE_LENGTH 120
#define MAX_EXAMPLES 5

typedef struct
{
  GPtrArray *changes;
  SutPart part;
  gboolean is_minor;
} Listing;

static void
change_free (gpointer data)
{
  SutSideChange *self = data;

  g_free (self->name);
  g_free (self->a);
  g_free (self->b);
  g_free (self);
}

/* Takes over @a and @b, one of which may be NULL. */
static void
add_change (Listing listing, const char *name, char *a, char *b)
{
  SutSideChange *change = g_new (SutSideChange, 1);
  SutDiffStatus status = a == NULL ? SUT_DIFF_ONLY_B : b == NULL ? SUT_DIFF_ONLY_A : SUT_DIFF_CHANGED;

  *change = (SutSideChange){ listing.part, g_strdup (name), status, a, b, listing.is_minor };
  g_ptr_array_add (listing.changes, change);
}

/* Returns: (transfer full): from each key of @object to its member. */
static GHashTable *
index_members (const SutJson *object)
{
  GHashTable *members = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < object->length; i++)
    g_hash_table_insert (members, (gpointer) object->children[i].key, (gpointer) &object->children[i]);
  return members;
}

static gboolean
is_container (const SutJson *node)
{
  return node->type == SUT_JSON_ARRAY || node->type == SUT_JSON_OBJECT;
}

/* One spelling for each value, so that `1e-5` equals `0.00001`. */
static void
write_value (SutJsonWriter *writer, const SutJson *node, const char *key)
{
  gint64 integer;
  double real;

  if (is_container (node))
    {
      (node->type == SUT_JSON_ARRAY ? sut_json_write_array : sut_json_write_object) (writer, key);
      for (guint i = 0; i < node->length; i++)
        write_value (writer, &node->children[i], node->children[i].key);
      sut_json_write_end (writer);
    }
  else if (node->type == SUT_JSON_STRING)
    sut_json_write_string (writer, key, node->text);
  else if (sut_json_int (node, &integer) || !sut_json_double (node, &real))
    sut_json_write_raw (writer, key, node->text);
  else if (ABS (real) < 1e15 && real == (gint64) real)
    sut_json_write_int (writer, key, (gint64) real);
  else
    sut_json_write_double (writer, key, real);
}

/* Returns: (transfer full) (nullable) */
static char *
spell (const SutJson *node)
{
  g_autoptr (SutJsonWriter) writer = sut_json_writer_new (0);

  if (node == NULL)
    return NULL;
  write_value (writer, node, NULL);
  return g_strdup (sut_json_writer_get_text (writer)->str);
}

static char *
shorten (const char *text)
{
  if (text == NULL || g_utf8_strlen (text, -1) <= MAX_VALUE_LENGTH)
    return g_strdup (text);
  return g_strdup_printf ("%.*s…", (int) (g_utf8_offset_to_pointer (text, MAX_VALUE_LENGTH) - text), text);
}

static void compare_objects (Listing listing, const char *prefix, const SutJson *a, const SutJson *b);

static void
compare_member (Listing listing, const char *prefix, const char *key, const SutJson *a, const SutJson *b)
{
  static const char *const bookkeeping[] = { "dtype", "torch_dtype", "transformers_version", NULL };
  g_autofree char *name = g_strconcat (prefix, key, NULL);
  g_autofree char *inner = g_strconcat (name, ".", NULL);
  g_autofree char *x = NULL;
  g_autofree char *y = NULL;

  listing.is_minor |= key[0] == '_' || g_strv_contains (bookkeeping, key);
  if (a != NULL && b != NULL && a->type == SUT_JSON_OBJECT && b->type == SUT_JSON_OBJECT)
    {
      compare_objects (listing, inner, a, b);
      return;
    }
  x = spell (a);
  y = spell (b);
  if (g_strcmp0 (x, y) != 0)
    add_change (listing, name, shorten (x), shorten (y));
}

static void
compare_objects (Listing listing, const char *prefix, const SutJson *a, const SutJson *b)
{
  g_autoptr (GHashTable) in_a = index_members (a);
  g_autoptr (GHashTable) in_b = index_members (b);

  for (const SutJson *member = a->children; member < a->children + a->length; member++)
    if (g_hash_table_lookup (in_a, member->key) == member)
      compare_member (listing, prefix, member->key, member, g_hash_table_lookup (in_b, member->key));
  for (const SutJson *member = b->children; member < b->children + b->length; member++)
    if (!g_hash_table_contains (in_a, member->key))
      compare_member (listing, prefix, member->key, NULL, member);
}

/* @a, @b: (nullable) */
static gboolean
have_same_bytes (SutSideFile *a, SutSideFile *b)
{
  g_autoptr (GBytes) x = NULL;
  g_autoptr (GBytes) y = NULL;

  if (a == b || a == NULL || b == NULL || sut_side_file_get_size (a) != sut_side_file_get_size (b))
    return a == b;
  x = sut_side_file_read (a, NULL);
  y = sut_side_file_read (b, NULL);
  return x != NULL && y != NULL && g_bytes_equal (x, y);
}

/* It goes into reports and JSON, so its decimal point is not the locale's. */
static char *
describe_file (SutSideFile *file)
{
  g_autofree char *size = file != NULL ? g_format_size (sut_side_file_get_size (file)) : NULL;
  g_auto (GStrv) parts = size != NULL ? g_strsplit (size, nl_langinfo (RADIXCHAR), 2) : NULL;

  return parts != NULL ? g_strjoinv (".", parts) : NULL;
}

static const SutJson *
get_object (SutJsonDoc *doc)
{
  return doc != NULL && sut_json_doc_get_root (doc)->type == SUT_JSON_OBJECT ? sut_json_doc_get_root (doc)
                                                                             : NULL;
}

/* Setting by setting if @has_settings and both sides are JSON; else as a whole. */
static gboolean
compare_files (Listing listing, const char *name, gboolean has_settings, SutModel *model_a, SutModel *model_b,
               GError **error)
{
  SutSideFile *a = sut_model_get_side_file (model_a, name), *b = sut_model_get_side_file (model_b, name);
  g_autofree char *prefix = g_strconcat (name, ": ", NULL);
  g_autoptr (SutJsonDoc) x = NULL;
  g_autoptr (SutJsonDoc) y = NULL;
  const SutJson *object_a, *object_b;

  if (have_same_bytes (a, b))
    return TRUE;
  listing.is_minor |= a == NULL || b == NULL;
  if (has_settings && a != NULL && b != NULL)
    {
      g_autoptr (GBytes) bytes_a = sut_side_file_read (a, error);
      g_autoptr (GBytes) bytes_b = bytes_a != NULL ? sut_side_file_read (b, error) : NULL;

      if (bytes_b == NULL)
        return FALSE;
      x = sut_json_parse_file_bytes (bytes_a, name, NULL);
      y = sut_json_parse_file_bytes (bytes_b, name, NULL);
    }
  object_a = get_object (x);
  object_b = get_object (y);
  if (object_a != NULL && object_b != NULL)
    compare_objects (listing, prefix, object_a, object_b);
  else
    add_change (listing, name, describe_file (a), describe_file (b));
  return TRUE;
}

static void
compare_metadata (Listing listing, SutCheckpoint *a, SutCheckpoint *b)
{
  g_autoptr (GHashTable) in_b = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < b->metadata->len; i++)
    g_hash_table_insert (in_b, (gpointer) ((SutEntry *) b->metadata->pdata[i])->path->key,
                         b->metadata->pdata[i]);
  for (guint i = 0; i < a->metadata->len; i++)
    {
      const SutEntry *entry = a->metadata->pdata[i], *other = g_hash_table_lookup (in_b, entry->path->key);

      if (other == NULL || !sut_value_equal (entry->value, other->value))
        add_change (listing, entry->path->key, sut_value_to_text (entry->value),
                    other != NULL ? sut_value_to_text (other->value) : NULL);
      g_hash_table_remove (in_b, entry->path->key);
    }
  for (guint i = 0; i < b->metadata->len; i++)
    {
      const SutEntry *entry = b->metadata->pdata[i];

      if (g_hash_table_contains (in_b, entry->path->key))
        add_change (listing, entry->path->key, NULL, sut_value_to_text (entry->value));
    }
}

typedef struct
{
  gint64 count;
  GString *examples;
} Tally;

static void
tally_add (Tally *self, const SutPiece *token, gint64 row)
{
  g_autofree char *text = NULL;

  if (self->count++ >= MAX_EXAMPLES)
    return;
  if (self->examples == NULL)
    self->examples = g_string_new (NULL);
  text = sut_piece_dup_visible_text (token);
  g_string_append_printf (self->examples, "%s%s (%" G_GINT64_FORMAT ")", self->count > 1 ? ", " : "", text,
                          row);
}

/* Returns: (transfer full) (nullable) */
static char *
tally_finish (Tally *self)
{
  g_autoptr (GString) examples = g_steal_pointer (&self->examples);
  long long more = self->count - MAX_EXAMPLES;

  if (more > 0)
    return g_strdup_printf (g_dngettext (GETTEXT_PACKAGE, "%s and %lld more", "%s and %lld more", more),
                            examples->str, more);
  return examples != NULL ? g_strdup (examples->str) : NULL;
}

static void
compare_tokens (Listing listing, SutVocabulary *a, SutVocabulary *b)
{
  SutVocabulary *sides[] = { a, b };
  Tally own[2] = { 0 }, moved[2] = { 0 };

  for (int side = 0; side < 2; side++)
    for (gint64 row = 0; row < sut_pieces_count (sides[side]->tokens); row++)
      {
        const SutPiece *token = sut_pieces_get (sides[side]->tokens, row);
        gint64 other = token != NULL ? sut_vocabulary_find_like (sides[!side], token) : row;

        if (other == SUT_NO_ID)
          tally_add (&own[side], token, row);
        else if (other != row && side == 0)
          {
            tally_add (&moved[0], token, row);
            tally_add (&moved[1], token, other);
          }
      }

  if (sut_pieces_count (a->tokens) != sut_pieces_count (b->tokens))
    add_change (listing, N_ ("number of tokens"),
                g_strdup_printf ("%" G_GINT64_FORMAT, sut_pieces_count (a->tokens)),
                g_strdup_printf ("%" G_GINT64_FORMAT, sut_pieces_count (b->tokens)));
  if (own[0].count + own[1].count > 0)
    add_change (listing, N_ ("tokens of one side alone"), tally_finish (&own[0]), tally_finish (&own[1]));
  if (moved[0].count > 0)
    add_change (listing, N_ ("tokens with another id"), tally_finish (&moved[0]), tally_finish (&moved[1]));
}

/* Returns: (transfer full): the names of the tokenizer's files on either side. */
static GPtrArray *
list_tokenizer_files (SutModel *a, SutModel *b)
{
  SutModel *sides[] = { a, b };
  GPtrArray *names = g_ptr_array_new ();

  for (int side = 0; side < 2; side++)
    for (guint i = 0; i < sides[side]->side_files->len; i++)
      {
        char *name = ((SutSideFile *) sides[side]->side_files->pdata[i])->name;

        if (sut_is_tokenizer_file (name) && (side == 0 || sut_model_get_side_file (a, name) == NULL))
          g_ptr_array_add (names, name);
      }
  return names;
}

gboolean
sut_side_diff_has_two_vocabularies (SutModel *a, SutModel *b)
{
  g_autoptr (GPtrArray) names = list_tokenizer_files (a, b);

  if (!sut_model_has_vocabulary (a) || !sut_model_has_vocabulary (b))
    return FALSE;
  for (guint i = 0; i < names->len; i++)
    if (!have_same_bytes (sut_model_get_side_file (a, names->pdata[i]),
                          sut_model_get_side_file (b, names->pdata[i])))
      return TRUE;
  return names->len == 0 && a != b;
}

static gboolean
compare_tokenizers (Listing listing, SutModel *a, SutModel *b, GError **error)
{
  g_autoptr (GPtrArray) names = list_tokenizer_files (a, b);

  if (sut_side_diff_has_two_vocabularies (a, b))
    {
      g_autoptr (SutVocabulary) x = sut_vocabulary_new_for_model (a, NULL);
      g_autoptr (SutVocabulary) y = sut_vocabulary_new_for_model (b, NULL);

      if (x != NULL && y != NULL)
        compare_tokens (listing, x, y);
      /* Every release of the libraries spells these files anew, so it is the tokens that count. */
      listing.is_minor = x != NULL && y != NULL;
    }
  for (guint i = 0; i < names->len; i++)
    if (!compare_files (listing, names->pdata[i], sut_is_tokenizer_settings (names->pdata[i]), a, b, error))
      return FALSE;
  return TRUE;
}

GPtrArray *
sut_side_diff (SutModel *a, SutModel *b, GError **error)
{
  static const char *const configurations[] = { "config.json", "generation_config.json",
                                                "adapter_config.json", "preprocessor_config.json",
                                                "config.gin" };
  g_autoptr (GPtrArray) changes = g_ptr_array_new_with_free_func (change_free);

  for (gsize i = 0; i < G_N_ELEMENTS (configurations); i++)
    if (!compare_files ((Listing){ changes, SUT_PART_CONFIG }, configurations[i], TRUE, a, b, error))
      return NULL;
  compare_metadata ((Listing){ changes, SUT_PART_METADATA, TRUE }, a->checkpoint, b->checkpoint);
  return compare_tokenizers ((Listing){ changes, SUT_PART_TOKENIZER }, a, b, error)
             ? g_steal_pointer (&changes)
             : NULL;
}

static const struct
{
  const char *name, *title;
} parts[SUT_N_PARTS] = {
  [SUT_PART_CONFIG] = { "config", N_ ("Configuration") },
  [SUT_PART_METADATA] = { "metadata", N_ ("Metadata") },
  [SUT_PART_TOKENIZER] = { "tokenizer", N_ ("Tokenizer") },
};

const char *
sut_part_name (SutPart part)
{
  return parts[part].name;
}

const char *
sut_part_title (SutPart part)
{
  return _ (parts[part].title);
}

const char *
sut_side_change_get_title (const SutSideChange *self)
{
  /* The other parts' names come from files. */
  return self->part == SUT_PART_TOKENIZER ? _ (self->name) : self->name;
}
