/* The pieces that a trimmed tokenizer cannot do without. */
#include "core/tokenizers/sut-tokenizer-private.h"

#include <string.h>

#define NO_MERGE G_MAXUINT32

typedef struct
{
  SutTokenizer *tokenizer;
  guint8 *keep;
  GArray *pending; /* of guint32: kept ids whose halves have not been looked at */
} Search;

static void
require (Search *self, gint64 id)
{
  guint32 stored = id;

  if (id == SUT_NO_ID || self->keep[id])
    return;
  self->keep[id] = TRUE;
  g_array_append_val (self->pending, stored);
}

static gboolean
take_pending (Search *self, guint32 *id)
{
  if (self->pending->len == 0)
    return FALSE;
  *id = g_array_index (self->pending, guint32, self->pending->len - 1);
  g_array_set_size (self->pending, self->pending->len - 1);
  return TRUE;
}

/* Where there are no byte pieces to fall back on, BPE loses a character that it does not have. */
static gboolean
is_in_alphabet (SutTokenizer *self, const char *text)
{
  gsize length;

  if (!self->is_byte_level && (self->merges == NULL || self->byte_fallback))
    return FALSE;
  if (self->prefix != NULL && g_str_has_prefix (text, self->prefix))
    text += strlen (self->prefix);
  length = strlen (text);
  if (self->suffix != NULL && g_str_has_suffix (text, self->suffix))
    length -= strlen (self->suffix);
  return length == (gsize) g_utf8_skip[(guchar) text[0]];
}

static gboolean
is_required (SutTokenizer *self, const SutPiece *piece)
{
  return piece->type != SUT_PIECE_NORMAL || piece->flags != 0 || sut_piece_get_sentinel (piece) >= 0
         || (self->spelling == SUT_SPELLING_METASPACE && g_str_equal (piece->text, SUT_METASPACE))
         || is_in_alphabet (self, piece->text);
}

static void
require_use (const SutJson *text, const SutJson *id, gpointer data)
{
  Search *self = data;

  require (self, sut_pieces_find (self->tokenizer->pieces, text->text));
}

static void
follow_merges (Search *self)
{
  const GArray *merges = self->tokenizer->merges;
  gint64 count = sut_pieces_count (self->tokenizer->pieces);
  /* For each id, a chain of the merges that yield it. */
  g_autofree guint32 *first = g_new (guint32, count + 1);
  g_autofree guint32 *next = g_new (guint32, merges->len + 1);
  guint32 id;

  memset (first, 0xFF, count * sizeof *first);
  for (guint i = 0; i < merges->len; i++)
    {
      next[i] = first[g_array_index (merges, SutMerge, i).result];
      first[g_array_index (merges, SutMerge, i).result] = i;
    }
  while (take_pending (self, &id))
    for (guint32 i = first[id]; i != NO_MERGE; i = next[i])
      {
        require (self, g_array_index (merges, SutMerge, i).left);
        require (self, g_array_index (merges, SutMerge, i).right);
      }
}

/* SentencePiece joins any two neighbours that make a piece, and starts from characters, pieces or not. */
static void
follow_cuts (Search *self)
{
  const SutPieces *pieces = self->tokenizer->pieces;
  guint32 id;

  while (take_pending (self, &id))
    {
      const SutPiece *piece = sut_pieces_get (pieces, id);
      gsize length =
          piece->type == SUT_PIECE_NORMAL || piece->type == SUT_PIECE_UNUSED ? strlen (piece->text) : 0;

      for (gsize cut = 1; cut < length; cut++)
        {
          gint64 left = sut_pieces_find_bytes (pieces, piece->text, cut);
          gint64 right = sut_pieces_find (pieces, piece->text + cut);

          if ((left != SUT_NO_ID || cut == (gsize) g_utf8_skip[(guchar) piece->text[0]])
              && (right != SUT_NO_ID || length - cut == (gsize) g_utf8_skip[(guchar) piece->text[cut]]))
            {
              require (self, left);
              require (self, right);
            }
        }
    }
}

void
sut_tokenizer_keep_required (SutTokenizer *self, guint8 *keep)
{
  g_autoptr (GArray) pending = g_array_new (FALSE, FALSE, sizeof (guint32));
  Search search = { self, keep, pending };

  for (guint32 id = 0; id < sut_pieces_count (self->pieces); id++)
    {
      const SutPiece *piece = sut_pieces_get (self->pieces, id);

      if (piece != NULL && keep[id])
        g_array_append_val (pending, id);
      else if (piece != NULL && is_required (self, piece))
        require (&search, id);
    }
  sut_tokenizer_json_foreach_use (sut_json_doc_get_root (self->pipeline), require_use, &search);

  if (self->merges != NULL)
    follow_merges (&search);
  else if (self->algorithm == SUT_ALGORITHM_BPE)
    follow_cuts (&search);
}
