#include "config.h"

#include "app/vocabulary/sut-piece-sheet.h"

#include "core/analysis/sut-script.h"
#include "core/tensor/sut-convert.h"

#include <glib/gi18n.h>
#include <math.h>
#include <string.h>

#define N_SAMPLE_ROWS 12
#define N_SAMPLE_VALUES 64
/* In standard deviations. */
#define RANGE 2.5

static const char *const kind_titles[SUT_N_KINDS] = {
  NC_ ("piece type", "Normal"),   NC_ ("piece type", "Special"), NC_ ("piece type", "Sentinel"),
  NC_ ("piece type", "Added"),    NC_ ("piece type", "Byte"),    NC_ ("piece type", "Unused"),
  NC_ ("piece type", "No token"),
};

const char *
sut_piece_kind_get_title (SutPieceKind kind)
{
  return g_dpgettext2 (NULL, "piece type", kind_titles[kind]);
}

static SutPieceKind
classify (const SutPiece *piece)
{
  if (piece == NULL)
    return SUT_KIND_SPARE;
  if (sut_piece_get_sentinel (piece) >= 0)
    return SUT_KIND_SENTINEL;
  if (piece->type == SUT_PIECE_UNKNOWN || piece->type == SUT_PIECE_CONTROL
      || (piece->flags & SUT_PIECE_SPECIAL))
    return SUT_KIND_SPECIAL;
  if (piece->type == SUT_PIECE_BYTE)
    return SUT_KIND_BYTE;
  if (piece->type == SUT_PIECE_UNUSED)
    return SUT_KIND_UNUSED;
  return piece->type == SUT_PIECE_NORMAL && piece->flags == 0 ? SUT_KIND_NORMAL : SUT_KIND_ADDED;
}

static void
set_fate (SutSheetRow *entry, SutAlignment *alignment, gboolean is_new, gint64 row)
{
  entry->partner = SUT_NO_ID;
  if (alignment == NULL)
    entry->status = SUT_NO_STATUS;
  else if (is_new && row >= alignment->n_rows)
    entry->status = SUT_ROW_PADDING;
  else if (is_new)
    {
      entry->partner = (gint32) alignment->sources[row];
      entry->status = sut_alignment_get_status (alignment, row);
    }
  else if ((entry->partner = (gint32) sut_alignment_get_target (alignment, row)) != SUT_NO_ID)
    entry->status = entry->partner == row ? SUT_ROW_KEPT : SUT_ROW_MOVED;
  else
    entry->status = sut_alignment_is_dropped (alignment, row) ? SUT_ROW_DROPPED : SUT_ROW_PADDING;
}

static double
measure_range (SutPieceSheet *self)
{
  gint64 n_rows = self->table->shape[self->axis];
  double squares = 0;
  guint count = 0;

  for (gint64 i = 0; n_rows > 0 && i < N_SAMPLE_ROWS; i++)
    {
      float values[N_SAMPLE_VALUES];

      for (guint j = sut_piece_sheet_read (self, n_rows * i / N_SAMPLE_ROWS, values, N_SAMPLE_VALUES);
           j-- > 0;)
        if (isfinite (values[j]))
          {
            squares += (double) values[j] * values[j];
            count++;
          }
    }
  return squares > 0 ? RANGE * sqrt (squares / count) : 1;
}

SutPieceSheet *
sut_piece_sheet_new (SutVocabulary *vocabulary, SutAlignment *alignment, gboolean is_new, SutTensor *table,
                     int axis)
{
  SutPieceSheet *self = g_atomic_rc_box_new0 (SutPieceSheet);

  g_mutex_init (&self->lock);
  self->vocabulary = sut_vocabulary_ref (vocabulary);
  self->is_new = is_new;
  self->n_rows = is_new ? MAX (alignment->n_rows, sut_pieces_count (vocabulary->tokens))
                        : sut_vocabulary_get_extent (vocabulary);
  self->n_bins = MIN (self->n_rows, SUT_N_SHEET_BINS);
  self->rows = g_new (SutSheetRow, self->n_rows);
  for (guint row = 0; row < self->n_rows; row++)
    {
      SutSheetRow *entry = &self->rows[row];

      set_fate (entry, alignment, is_new, row);
      entry->kind = classify (sut_piece_sheet_get_piece (self, row));
      entry->script = sut_script_of_row (vocabulary, row);
      self->kinds[entry->kind]++;
      self->scripts[entry->script]++;
      self->bins[(guint64) row * self->n_bins / self->n_rows][entry->status]++;
    }

  if (table != NULL && table->rank == 2 && table->count > 0 && !sut_tensor_is_opaque (table))
    {
      self->table = sut_tensor_ref (table);
      self->axis = axis;
      self->range = measure_range (self);
    }
  return self;
}

SutPieceSheet *
sut_piece_sheet_ref (SutPieceSheet *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_sheet (gpointer data)
{
  SutPieceSheet *self = data;

  sut_vocabulary_unref (self->vocabulary);
  g_free (self->rows);
  g_clear_pointer (&self->table, sut_tensor_unref);
  g_clear_pointer (&self->encoder, sut_encoder_unref);
  g_mutex_clear (&self->lock);
}

void
sut_piece_sheet_unref (SutPieceSheet *self)
{
  g_atomic_rc_box_release_full (self, clear_sheet);
}

const SutPiece *
sut_piece_sheet_get_piece (SutPieceSheet *self, gint64 row)
{
  return sut_pieces_get (self->vocabulary->tokens, row);
}

gboolean
sut_piece_sheet_has_values (SutPieceSheet *self, gint64 row)
{
  return self->table != NULL && row < self->table->shape[self->axis];
}

char *
sut_piece_sheet_dup_text (SutPieceSheet *self, gint64 row)
{
  const SutPiece *piece = sut_piece_sheet_get_piece (self, row);

  return piece != NULL ? sut_piece_dup_visible_text (piece) : g_strdup ("");
}

static gboolean
is_plain_ascii (const GString *bytes)
{
  for (gsize i = 0; i < bytes->len; i++)
    if (!g_ascii_isprint (bytes->str[i]))
      return FALSE;
  return TRUE;
}

char *
sut_piece_sheet_dup_gloss (SutPieceSheet *self, gint64 row)
{
  SutTokenizer *tokenizer = self->vocabulary->tokenizer;
  const SutPiece *piece = sut_piece_sheet_get_piece (self, row);
  g_autoptr (GString) bytes = g_string_new (NULL);

  if (piece == NULL || !tokenizer->is_byte_level || !sut_tokenizer_get_piece_bytes (tokenizer, piece, bytes)
      || is_plain_ascii (bytes))
    return NULL;
  for (gsize i = bytes->len; i-- > 0;)
    if (bytes->str[i] == 0)
      g_string_insert (g_string_erase (bytes, (gssize) i, 1), (gssize) i, "\\x00");
  return sut_piece_dup_visible_text (&(SutPiece){ .text = bytes->str });
}

char *
sut_piece_sheet_dup_score (SutPieceSheet *self, gint64 row)
{
  SutTokenizer *tokenizer = self->vocabulary->tokenizer;
  const SutPiece *piece = sut_piece_sheet_get_piece (self, row);

  if (piece == NULL
      || (tokenizer->algorithm != SUT_ALGORITHM_UNIGRAM && tokenizer->kind != &sut_tokenizer_sentencepiece))
    return NULL;
  return g_strdup_printf ("%.*f", fabsf (piece->score) < 1000 ? 2 : 0, piece->score);
}

static char *
fold (const char *text)
{
  g_autofree char *valid = NULL;

  if (g_str_is_ascii (text))
    return g_ascii_strdown (text, -1);
  valid = g_utf8_make_valid (text, -1);
  return g_utf8_casefold (valid, -1);
}

static gboolean
holds (const char *text, const char *folded_query)
{
  g_autofree char *folded = fold (text);

  return strstr (folded, folded_query) != NULL;
}

static gboolean
matches (SutPieceSheet *self, guint row, const char *folded_query, GString *bytes)
{
  const SutPiece *piece = sut_piece_sheet_get_piece (self, row);

  if (*folded_query == 0)
    return TRUE;
  return piece != NULL
         && (holds (piece->text, folded_query)
             || (sut_tokenizer_get_piece_bytes (self->vocabulary->tokenizer, piece, bytes)
                 && holds (bytes->str, folded_query)));
}

static guint
get_possible_statuses (SutPieceSheet *self)
{
  if (self->n_rows == 0 || self->rows[0].status == SUT_NO_STATUS)
    return 0;
  return 1U << SUT_ROW_KEPT | 1U << SUT_ROW_MOVED
         | (self->is_new ? 1U << SUT_ROW_NEW | 1U << SUT_ROW_PADDING : 1U << SUT_ROW_DROPPED);
}

GArray *
sut_piece_sheet_filter (SutPieceSheet *self, const SutPieceFilter *filter, const char *query, SutJob *job,
                        GError **error)
{
  g_autoptr (GArray) shown = g_array_new (FALSE, FALSE, sizeof (guint));
  g_autoptr (GString) bytes = g_string_new (NULL);
  g_autofree char *folded = fold (query);
  guint statuses = filter->statuses & get_possible_statuses (self);
  gboolean any_script = memchr (filter->scripts, TRUE, SUT_N_SCRIPTS) == NULL;
  gint64 id = SUT_NO_ID;

  g_ascii_string_to_signed (query, 10, 0, G_MAXINT32, &id, NULL);
  for (guint row = 0; row < self->n_rows; row++)
    {
      const SutSheetRow *entry = &self->rows[row];

      if (row % 4096 == 0 && !sut_job_check (job, error))
        return NULL;
      if ((statuses == 0 || (statuses & 1U << entry->status))
          && (filter->kinds == 0 || (filter->kinds & 1U << entry->kind))
          && (any_script || filter->scripts[entry->script])
          && (row == id || matches (self, row, folded, bytes)))
        g_array_append_val (shown, row);
    }
  return g_steal_pointer (&shown);
}

guint
sut_piece_sheet_read (SutPieceSheet *self, gint64 row, float *values, guint count)
{
  g_autofree void *elements = g_malloc_n (count, sut_dtype_size (self->table->dtype));
  SutBox box = { .rank = 2 };

  count = MIN (count, self->table->shape[1 - self->axis]);
  box.start[self->axis] = row;
  box.size[self->axis] = 1;
  box.size[1 - self->axis] = count;
  if (!sut_tensor_read (self->table, &box, elements, NULL))
    return 0;
  sut_convert_to_float (self->table->dtype, elements, values, count);
  return count;
}

static SutEncoder *
get_encoder (SutPieceSheet *self, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->encoder == NULL)
    self->encoder = sut_encoder_new (self->vocabulary->tokenizer, self->vocabulary->tokens, error);
  return self->encoder;
}

GArray *
sut_piece_sheet_encode (SutPieceSheet *self, const char *text, GError **error)
{
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (gint64));
  SutEncoder *encoder = get_encoder (self, error);

  return encoder != NULL && sut_encoder_encode (encoder, text, -1, rows, error) ? g_steal_pointer (&rows)
                                                                                : NULL;
}
