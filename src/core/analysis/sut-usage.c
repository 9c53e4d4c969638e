#include "core/analysis/sut-usage.h"
#include "core/analysis/sut-byte-index.h"

/* Of a longer piece, only the start is respelt. */
#define MAX_PIECE_BYTES 64

/* What was counted last, and with what. */
typedef struct
{
  SutFile *corpus;
  GBytes *tokenizer;
  guint64 tokens; /* a hash */
  SutCorpusCounts *counts;
} Memory;

/* One for a vocabulary's own tokenizer, and one for its tokenizer.json. */
static Memory memories[2];
G_LOCK_DEFINE_STATIC (memories);

static guint64
hash_tokens (const SutPieces *tokens)
{
  guint64 hash = 0;

  for (gint64 row = 0; row < sut_pieces_count (tokens); row++)
    {
      const SutPiece *token = sut_pieces_get (tokens, row);

      hash = hash * 1000003 + (token != NULL ? (guint64) g_str_hash (token->text) << 8 | token->flags : 1);
    }
  return hash;
}

static SutCorpusCounts *
recall (const Memory *memory, const Memory *wanted)
{
  SutCorpusCounts *counts = NULL;

  G_LOCK (memories);
  if (memory->counts != NULL && memory->tokens == wanted->tokens
      && g_str_equal (sut_file_get_path (memory->corpus), sut_file_get_path (wanted->corpus))
      && g_bytes_equal (memory->tokenizer, wanted->tokenizer) && sut_file_check (memory->corpus, NULL))
    counts = sut_corpus_counts_ref (memory->counts);
  G_UNLOCK (memories);
  return counts;
}

static void
remember (Memory *memory, const Memory *fresh)
{
  G_LOCK (memories);
  g_clear_pointer (&memory->corpus, sut_file_unref);
  g_clear_pointer (&memory->tokenizer, g_bytes_unref);
  g_clear_pointer (&memory->counts, sut_corpus_counts_unref);
  *memory = (Memory){ sut_file_ref (fresh->corpus), g_bytes_ref (fresh->tokenizer), fresh->tokens,
                      sut_corpus_counts_ref (fresh->counts) };
  G_UNLOCK (memories);
}

SutCorpusCounts *
sut_usage_count (SutVocabulary *vocabulary, SutTokenizer *tokenizer, const char *path, SutJob *job,
                 GError **error)
{
  g_autoptr (SutFile) corpus = sut_file_open_lazily (path, NULL);
  Memory *memory = &memories[tokenizer != vocabulary->tokenizer];
  Memory fresh = { corpus, tokenizer->bytes, hash_tokens (vocabulary->tokens) };
  gboolean is_memorable = corpus != NULL && tokenizer->bytes != NULL;
  g_autoptr (SutEncoder) encoder = NULL;

  if (is_memorable && (fresh.counts = recall (memory, &fresh)) != NULL)
    return fresh.counts;
  if ((encoder = sut_encoder_new (tokenizer, vocabulary->tokens, error)) == NULL)
    return NULL;
  fresh.counts = sut_corpus_count (path, encoder, job, error);
  if (is_memorable && fresh.counts != NULL)
    remember (memory, &fresh);
  return fresh.counts;
}

/* The bytes of a piece from @start up to @end are the token of @row. Without one, they are an unknown. */
typedef struct
{
  gint32 row;
  guint8 start, end;
} Part;

typedef struct
{
  gint64 row, count;
  guint first_part, n_parts; /* by their starts */
  guint8 length;
} Used;

struct _SutRespelling
{
  GArray *used, *parts;
};

static void
add_parts (SutRespelling *self, const SutByteIndex *index, const GString *bytes, guint8 length,
           gboolean has_bytes)
{
  for (guint8 start = 0; start < length; start++)
    {
      guint8 width = has_bytes ? 1 : g_utf8_skip[(guint8) bytes->str[start]];
      Part part = { SUT_NO_ID, start, MIN (start + width, length) };

      g_array_append_val (self->parts, part);
      for (part.end = start + 1; part.end <= length; part.end++)
        if ((part.row = (gint32) sut_byte_index_find (index, bytes->str + start, part.end - start))
            != SUT_NO_ID)
          g_array_append_val (self->parts, part);
    }
}

SutRespelling *
sut_respelling_new (SutVocabulary *vocabulary, const SutCorpusCounts *counts, const guint8 *among)
{
  g_autoptr (SutByteIndex) index = sut_byte_index_new (vocabulary, among);
  g_autoptr (GString) bytes = g_string_new (NULL);
  gboolean has_bytes = vocabulary->tokenizer->byte_fallback || vocabulary->tokenizer->is_byte_level;
  SutRespelling *self = g_new (SutRespelling, 1);

  *self =
      (SutRespelling){ g_array_new (FALSE, FALSE, sizeof (Used)), g_array_new (FALSE, FALSE, sizeof (Part)) };
  for (gint64 row = 0; row < counts->n_ids; row++)
    if (counts->counts[row] > 0 && sut_vocabulary_get_bytes (vocabulary, row, bytes) && bytes->len > 0)
      {
        Used used = { row, counts->counts[row], self->parts->len, 0, MIN (bytes->len, MAX_PIECE_BYTES) };

        add_parts (self, index, bytes, used.length, has_bytes);
        used.n_parts = self->parts->len - used.first_part;
        g_array_append_val (self->used, used);
      }
  return self;
}

void
sut_respelling_free (SutRespelling *self)
{
  g_array_unref (self->used);
  g_array_unref (self->parts);
  g_free (self);
}

static int
count_fewest (const Part *parts, const Used *used, const guint8 *keep)
{
  int fewest[MAX_PIECE_BYTES + 1] = { 0 };

  for (int end = 1; end <= used->length; end++)
    fewest[end] = MAX_PIECE_BYTES;
  for (const Part *part = parts; part < parts + used->n_parts; part++)
    if (part->row == SUT_NO_ID || keep[part->row])
      fewest[part->end] = MIN (fewest[part->end], fewest[part->start] + 1);
  return fewest[used->length];
}

gint64
sut_respelling_count_gain (const SutRespelling *self, const guint8 *keep)
{
  gint64 gain = 0;

  for (guint i = 0; i < self->used->len; i++)
    {
      const Used *used = &g_array_index (self->used, Used, i);

      if (!keep[used->row])
        gain += used->count
                * (count_fewest (&g_array_index (self->parts, Part, used->first_part), used, keep) - 1);
    }
  return gain;
}
