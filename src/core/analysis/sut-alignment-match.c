/* Finding the old token, or the old pieces, behind each token of another vocabulary. */
#include "core/analysis/sut-alignment-private.h"
#include "core/analysis/sut-byte-index.h"
#include "core/tokenizers/sut-encoder.h"

gboolean
sut_alignment_goes_by_text (SutVocabulary *old, SutVocabulary *new)
{
  return old->tokenizer->spelling == SUT_SPELLING_METASPACE
         && new->tokenizer->spelling == SUT_SPELLING_METASPACE;
}

/* Where two new tokens take one row, ids in side files follow the ordinary piece, not the byte piece. */
static void
pair (SutAlignment *self, gint64 row, gint64 source)
{
  const SutPiece *earlier = sut_pieces_get (self->new->tokens, self->targets[source]);

  if (sut_vocabulary_has_row (self->old, source))
    self->sources[row] = source;
  if (earlier == NULL || earlier->type == SUT_PIECE_BYTE)
    self->targets[source] = row;
}

/* Across spellings only the names of special tokens compare: `é` is one byte in a byte-level vocabulary and
 * two in any other. */
static void
match_texts (SutAlignment *self)
{
  SutTokenizer *old = self->old->tokenizer, *new = self->new->tokenizer;
  gboolean is_alike = old->spelling == new->spelling && old->is_byte_level == new->is_byte_level;
  g_autofree gint64 *same = sut_pieces_find_all (self->old->tokens, self->new->tokens);

  for (gint64 row = 0; row < sut_pieces_count (self->new->tokens); row++)
    {
      const SutPiece *token = sut_pieces_get (self->new->tokens, row);
      gint64 source = same[row];

      if (token == NULL || !(is_alike || sut_vocabulary_is_special (self->new, row)))
        continue;
      if (source == SUT_NO_ID && sut_piece_get_sentinel (token) >= 0)
        source = sut_vocabulary_find_like (self->old, token);
      if (source != SUT_NO_ID && (is_alike || sut_vocabulary_is_special (self->old, source)))
        pair (self, row, source);
    }
}

static void
match_roles (SutAlignment *self)
{
  const gint64 *old_roles = self->old->roles;
  gboolean by_text = sut_alignment_goes_by_text (self->old, self->new);

  for (int role = 0; role < SUT_N_ROLES; role++)
    {
      gint64 row = self->new->roles[role], source = old_roles[role];

      if (row == SUT_NO_ID || source == SUT_NO_ID || self->sources[row] != SUT_NO_ID
          || (by_text && self->targets[source] != SUT_NO_ID))
        continue;
      /* GPT-2 calls its end token the unknown one only because it must name one. */
      if (role != SUT_ROLE_UNKNOWN || source != old_roles[SUT_ROLE_END])
        pair (self, row, source);
    }
}

static void
match_bytes (SutAlignment *self)
{
  g_autoptr (SutByteIndex) index = sut_byte_index_new (self->old, NULL);
  g_autoptr (GString) bytes = g_string_new (NULL);

  for (gint64 row = 0; row < sut_pieces_count (self->new->tokens); row++)
    if (self->sources[row] == SUT_NO_ID && sut_vocabulary_get_bytes (self->new, row, bytes))
      {
        gint64 source = sut_byte_index_find (index, bytes->str, bytes->len);

        if (source != SUT_NO_ID)
          pair (self, row, source);
      }
}

void
_sut_alignment_match (SutAlignment *self)
{
  match_texts (self);
  if (self->old->tokenizer->kind != &sut_tokenizer_sentencepiece
      || self->new->tokenizer->kind != &sut_tokenizer_sentencepiece)
    match_roles (self);
  if (!sut_alignment_goes_by_text (self->old, self->new))
    match_bytes (self);
}

static gboolean
have_rows (SutVocabulary *vocabulary, const GArray *rows, guint first)
{
  for (guint i = first; i < rows->len; i++)
    if (!sut_vocabulary_has_row (vocabulary, g_array_index (rows, gint64, i)))
      return FALSE;
  return TRUE;
}

gboolean
_sut_alignment_spell (SutAlignment *self, GError **error)
{
  g_autoptr (SutEncoder) encoder = sut_encoder_new_bare (self->old->tokenizer, self->old->tokens, error);
  g_autoptr (GString) bytes = g_string_new (NULL);

  if (encoder == NULL)
    return FALSE;
  self->parts = g_array_new (FALSE, FALSE, sizeof (gint64));
  self->part_starts = g_new0 (guint, self->n_rows + 1);
  for (gint64 row = 0; row < self->n_rows; row++)
    {
      if (self->sources[row] == SUT_NO_ID && sut_vocabulary_get_bytes (self->new, row, bytes)
          && sut_encoder_encode_bytes (encoder, bytes->str, bytes->len, self->parts)
          && !have_rows (self->old, self->parts, self->part_starts[row]))
        g_array_set_size (self->parts, self->part_starts[row]);
      self->part_starts[row + 1] = self->parts->len;
    }
  return TRUE;
}
