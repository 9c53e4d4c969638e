#include "config.h"

#include "core/analysis/sut-alignment.h"

#include <glib/gi18n-lib.h>
#include <string.h>

static const struct
{
  const char *id, *title;
} statuses[SUT_N_ROW_STATUSES] = {
  [SUT_ROW_KEPT] = { "kept", NC_ ("vocabulary row", "Kept") },
  [SUT_ROW_MOVED] = { "moved", NC_ ("vocabulary row", "Moved") },
  [SUT_ROW_NEW] = { "new", NC_ ("vocabulary row", "New") },
  [SUT_ROW_DROPPED] = { "dropped", NC_ ("vocabulary row", "Dropped") },
  [SUT_ROW_PADDING] = { "padding", NC_ ("vocabulary row", "Padding") },
};

const char *
sut_row_status_get_id (SutRowStatus status)
{
  return statuses[status].id;
}

const char *
sut_row_status_get_title (SutRowStatus status)
{
  return g_dpgettext2 (GETTEXT_PACKAGE, "vocabulary row", statuses[status].title);
}

static gint64 *
new_unset_rows (gint64 count)
{
  gint64 *rows = g_new0 (gint64, count);

  for (gint64 i = 0; i < count; i++)
    rows[i] = SUT_NO_ID;
  return rows;
}

static void
match_texts (SutAlignment *self)
{
  for (gint64 row = 0; row < sut_pieces_count (self->new->tokens); row++)
    {
      const SutPiece *token = sut_pieces_get (self->new->tokens, row);
      gint64 source = token != NULL ? sut_vocabulary_find_like (self->old, token) : SUT_NO_ID;

      if (sut_vocabulary_has_row (self->old, source))
        self->sources[row] = source;
      if (source != SUT_NO_ID)
        self->targets[source] = row;
    }
}

/* A piece may hold `=` itself, so every one is tried as the separator. */
static gboolean
apply_map (SutAlignment *self, const char *map, GError **error)
{
  gint64 row = SUT_NO_ID, source = SUT_NO_ID;

  for (const char *equals = strchr (map, '='); equals != NULL; equals = strchr (equals + 1, '='))
    {
      g_autofree char *text = g_strndup (map, equals - map);
      gint64 left = sut_pieces_find (self->new->tokens, text);
      gint64 right = sut_pieces_find (self->old->tokens, equals + 1);

      if (left == SUT_NO_ID || !sut_vocabulary_has_row (self->old, right))
        continue;
      if (row != SUT_NO_ID)
        return sut_fail (error, SUT_ERROR_USAGE,
                         _ ("--map “%s” can be read as more than one pair of pieces."), map);
      row = left;
      source = right;
    }
  if (row == SUT_NO_ID)
    return sut_fail (error, SUT_ERROR_NOT_FOUND,
                     _ ("--map “%s” is not a piece of %s, then “=”, then a piece of %s. Spell both as the "
                        "files do, with “▁” for a space."),
                     map, self->new->tokenizer->name, self->old->tokenizer->name);

  self->sources[row] = source;
  if (self->targets[source] == SUT_NO_ID)
    self->targets[source] = row;
  return TRUE;
}

SutAlignment *
sut_alignment_new (SutVocabulary *old, SutVocabulary *new, const SutAlignOptions *options, GError **error)
{
  g_autoptr (SutAlignment) self = NULL;
  gint64 n_rows = MAX (sut_pieces_count (new->tokens), new->n_rows);
  gint64 pad_to = options != NULL ? MAX (options->pad_to, 1) : 1;

  /* `é` is one byte in a byte-level vocabulary and two in any other. */
  if (old->tokenizer->spelling != new->tokenizer->spelling)
    return sut_fail_null (error, SUT_ERROR_UNSUPPORTED,
                          _ ("%s and %s spell their pieces in different ways, so equal texts would not mean "
                             "equal pieces. Choose two tokenizers of one family."),
                          old->tokenizer->name, new->tokenizer->name);
  if (pad_to > SUT_MAX_PIECES || n_rows > SUT_MAX_PIECES)
    return sut_fail_null (error, SUT_ERROR_LIMIT,
                          _ ("The new vocabulary would have more rows than Suture can hold."));

  self = g_atomic_rc_box_new0 (SutAlignment);
  self->old = sut_vocabulary_ref (old);
  self->new = sut_vocabulary_ref (new);
  self->n_rows = (n_rows + pad_to - 1) / pad_to * pad_to;
  self->sources = new_unset_rows (self->n_rows);
  self->targets = new_unset_rows (sut_pieces_count (old->tokens));

  match_texts (self);
  for (guint i = 0; options != NULL && options->maps != NULL && options->maps[i] != NULL; i++)
    if (!apply_map (self, options->maps[i], error))
      return NULL;

  for (gint64 row = 0; row < self->n_rows; row++)
    self->counts[sut_alignment_get_status (self, row)]++;
  for (gint64 row = 0; row < sut_pieces_count (old->tokens); row++)
    self->counts[SUT_ROW_DROPPED] += sut_alignment_is_dropped (self, row);
  return g_steal_pointer (&self);
}

SutAlignment *
sut_alignment_ref (SutAlignment *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_alignment (gpointer data)
{
  SutAlignment *self = data;

  sut_vocabulary_unref (self->old);
  sut_vocabulary_unref (self->new);
  g_free (self->sources);
  g_free (self->targets);
}

void
sut_alignment_unref (SutAlignment *self)
{
  g_atomic_rc_box_release_full (self, clear_alignment);
}

SutRowStatus
sut_alignment_get_status (SutAlignment *self, gint64 row)
{
  if (self->sources[row] != SUT_NO_ID)
    return self->sources[row] == row ? SUT_ROW_KEPT : SUT_ROW_MOVED;
  return sut_pieces_get (self->new->tokens, row) != NULL ? SUT_ROW_NEW : SUT_ROW_PADDING;
}

gint64
sut_alignment_get_target (SutAlignment *self, gint64 row)
{
  return sut_pieces_get (self->old->tokens, row) != NULL ? self->targets[row] : SUT_NO_ID;
}

gboolean
sut_alignment_is_dropped (SutAlignment *self, gint64 row)
{
  return sut_pieces_get (self->old->tokens, row) != NULL && self->targets[row] == SUT_NO_ID;
}

static void
write_count (SutJsonWriter *writer, const char *key, gint64 count)
{
  if (count > 0)
    sut_json_write_int (writer, key, count);
  else
    sut_json_write_null (writer, key);
}

static void
write_vocabulary (SutJsonWriter *writer, const char *key, SutVocabulary *vocabulary, gint64 n_rows)
{
  sut_json_write_object (writer, key);
  sut_json_write_string (writer, "tokenizer", vocabulary->tokenizer->name);
  sut_json_write_string (writer, "kind", vocabulary->tokenizer->kind->id);
  write_count (writer, "pieces", sut_pieces_count (vocabulary->tokenizer->pieces));
  write_count (writer, "tokens", sut_pieces_count (vocabulary->tokens));
  write_count (writer, "rows", n_rows);
  write_count (writer, "vocab_size", vocabulary->declared_size);
  sut_json_write_end (writer);
}

void
sut_alignment_write_json (SutAlignment *self, SutJsonWriter *writer)
{
  write_vocabulary (writer, "old", self->old, self->old->n_rows);
  write_vocabulary (writer, "new", self->new, self->n_rows);

  sut_json_write_object (writer, "counts");
  for (int status = 0; status < SUT_N_ROW_STATUSES; status++)
    sut_json_write_int (writer, statuses[status].id, self->counts[status]);
  sut_json_write_end (writer);

  sut_json_write_array (writer, "rows");
  for (gint64 row = 0; row < self->n_rows; row++)
    if (self->sources[row] != SUT_NO_ID)
      sut_json_write_int (writer, NULL, self->sources[row]);
    else
      sut_json_write_null (writer, NULL);
  sut_json_write_end (writer);
}
