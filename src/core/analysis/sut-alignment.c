#include "config.h"

#include "core/analysis/sut-alignment-private.h"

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

static SutAlignment *
alloc_alignment (SutVocabulary *old, SutVocabulary *new, gint64 n_rows, const SutAlignOptions *options,
                 GError **error)
{
  gint64 pad_to = options != NULL ? MAX (options->pad_to, 1) : 1;
  SutAlignment *self;

  if (pad_to > SUT_MAX_PIECES || n_rows > SUT_MAX_PIECES)
    return sut_fail_null (error, SUT_ERROR_LIMIT,
                          _ ("The new vocabulary would have more rows than Suture can hold."));

  self = g_atomic_rc_box_new0 (SutAlignment);
  self->old = sut_vocabulary_ref (old);
  self->new = sut_vocabulary_ref (new);
  self->n_rows = (n_rows + pad_to - 1) / pad_to * pad_to;
  self->sources = new_unset_rows (self->n_rows);
  return self;
}

static gboolean
finish (SutAlignment *self, const SutAlignOptions *options, GError **error)
{
  for (guint i = 0; options != NULL && options->maps != NULL && options->maps[i] != NULL; i++)
    if (!apply_map (self, options->maps[i], error))
      return FALSE;

  for (gint64 row = 0; row < self->n_rows; row++)
    self->counts[sut_alignment_get_status (self, row)]++;
  for (gint64 row = 0; row < sut_pieces_count (self->old->tokens); row++)
    self->counts[SUT_ROW_DROPPED] += sut_alignment_is_dropped (self, row);
  return options == NULL || !options->spell || self->counts[SUT_ROW_NEW] == 0
         || _sut_alignment_spell (self, error);
}

SutAlignment *
sut_alignment_new (SutVocabulary *old, SutVocabulary *new, const SutAlignOptions *options, GError **error)
{
  g_autoptr (SutAlignment) self = NULL;

  if (old->n_rows > SUT_MAX_PIECES)
    return sut_fail_null (error, SUT_ERROR_LIMIT,
                          _ ("The model's tables have more rows than Suture can hold."));
  if ((self = alloc_alignment (old, new, sut_vocabulary_get_extent (new), options, error)) == NULL)
    return NULL;
  self->targets = new_unset_rows (sut_vocabulary_get_extent (old));
  _sut_alignment_match (self);
  return finish (self, options, error) ? g_steal_pointer (&self) : NULL;
}

SutAlignment *
sut_alignment_new_for_change (SutVocabulary *old, SutTokenizerCopies *copies,
                              const SutTokenizerChange *change, const SutAlignOptions *options,
                              GError **error)
{
  g_autoptr (SutTokenizerCopies) own_copies = NULL;
  g_autofree gint64 *targets = NULL;
  g_autoptr (SutVocabulary) new = NULL;
  g_autoptr (SutAlignment) self = NULL;

  if ((copies == NULL && (copies = own_copies = sut_tokenizer_copies_new (old, error)) == NULL)
      || (new = sut_tokenizer_copies_change (copies, change, &targets, error)) == NULL
      || (self = alloc_alignment (old, new, new->n_rows, options, error)) == NULL)
    return NULL;

  self->targets = g_steal_pointer (&targets);
  for (gint64 row = 0; row < (old->n_rows > 0 ? old->n_rows : sut_pieces_count (old->tokens)); row++)
    if (self->targets[row] != SUT_NO_ID)
      self->sources[self->targets[row]] = row;
  return finish (self, options, error) ? g_steal_pointer (&self) : NULL;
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
  g_clear_pointer (&self->parts, g_array_unref);
  g_free (self->part_starts);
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

const gint64 *
sut_alignment_get_parts (SutAlignment *self, gint64 row, guint *count)
{
  *count = self->parts != NULL ? self->part_starts[row + 1] - self->part_starts[row] : 0;
  return *count > 0 ? &g_array_index (self->parts, gint64, self->part_starts[row]) : NULL;
}

gint64
sut_alignment_get_target (SutAlignment *self, gint64 row)
{
  return row >= 0 && row < sut_vocabulary_get_extent (self->old) ? self->targets[row] : SUT_NO_ID;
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

static void
write_source (SutAlignment *self, gint64 row, SutJsonWriter *writer)
{
  guint n_parts;
  const gint64 *parts = sut_alignment_get_parts (self, row, &n_parts);

  if (self->sources[row] != SUT_NO_ID)
    sut_json_write_int (writer, NULL, self->sources[row]);
  else if (parts == NULL)
    sut_json_write_null (writer, NULL);
  else
    {
      sut_json_write_array (writer, NULL);
      for (guint i = 0; i < n_parts; i++)
        sut_json_write_int (writer, NULL, parts[i]);
      sut_json_write_end (writer);
    }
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
    write_source (self, row, writer);
  sut_json_write_end (writer);
}
