/* A SentencePiece model: one protobuf message, without a magic number. What its own library would refuse to
 * load is refused here too. */
#include "config.h"

#include "core/io/sut-limits.h"
#include "core/tokenizers/sentencepiece.pb-c.h"
#include "core/tokenizers/sut-tokenizer.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

/* Field 1, length-delimited: a piece in the model, and the text in a piece. */
#define FIRST_FIELD 0x0A
#define N_BYTE_PIECES 256
#define MAX_PIECE_LENGTH (8 * SUT_KIB)
/* Two bytes of a file can ask for a whole struct. The largest real models need about 25 MiB. */
#define MAX_PARSED_SIZE (512 * SUT_MIB)

static gboolean
sentencepiece_probe (const guint8 *head, gsize size)
{
  if (size < 4 || head[0] != FIRST_FIELD)
    return FALSE;
  /* The text's length must fit the piece's, which a text file that starts with blank lines fails. */
  return head[1] & 0x80 ? head[3] == FIRST_FIELD : head[2] == FIRST_FIELD && head[3] + 2 <= head[1];
}

static void *
bounded_alloc (void *data, size_t size)
{
  gint64 *left = data;

  *left -= (gint64) MAX (size, 32);
  return *left >= 0 ? g_try_malloc (MAX (size, 1)) : NULL;
}

static void
bounded_free (void *data, void *memory)
{
  g_free (memory);
}

static gboolean
fail_damaged (SutTokenizer *self, const char *cause, GError **error)
{
  /* Translators: the second %s is a whole sentence. */
  return sut_fail (error, SUT_ERROR_DAMAGED,
                   _ ("%s is not a valid SentencePiece model. %s Copy or train it again."), self->name,
                   cause);
}

static gboolean
read_piece (SutTokenizer *self, const SutSpm__Piece *stored, GError **error)
{
  SutPiece piece = { (const char *) stored->text.data, stored->score, stored->type };

  if (stored->text.len == 0 || stored->text.len > MAX_PIECE_LENGTH
      || memchr (stored->text.data, 0, stored->text.len) != NULL)
    return fail_damaged (self, _ ("A piece is empty, too long, or holds a NUL."), error);
  if (stored->type < SUT_PIECE_NORMAL || stored->type > SUT_PIECE_BYTE || !isfinite (stored->score))
    return fail_damaged (self, _ ("A piece has an impossible type or score."), error);
  if (!sut_pieces_append (self->pieces, &piece, (gssize) stored->text.len))
    return fail_damaged (self, _ ("Two pieces have the same text."), error);
  return TRUE;
}

static gboolean
read_model (SutTokenizer *self, const SutSpm__Model *model, GError **error)
{
  gsize counts[SUT_PIECE_BYTE + 1] = { 0 };

  /* Both come after the pieces, so a file that is cut between two pieces lacks them. */
  if (model->trainer == NULL && model->normalizer == NULL)
    return fail_damaged (self, _ ("It ends before its settings."), error);

  if (model->trainer != NULL && model->trainer->model_type != 1)
    self->algorithm = model->trainer->model_type == 2 ? SUT_ALGORITHM_BPE : SUT_ALGORITHM_LOOKUP;
  self->spelling = SUT_SPELLING_METASPACE;
  self->byte_fallback = model->trainer != NULL && model->trainer->byte_fallback;
  if (model->normalizer != NULL && model->normalizer->charsmap.len > 0)
    self->charsmap = g_bytes_new (model->normalizer->charsmap.data, model->normalizer->charsmap.len);

  for (gsize i = 0; i < model->n_pieces; i++)
    {
      if (!read_piece (self, model->pieces[i], error))
        return FALSE;
      counts[model->pieces[i]->type]++;
    }

  if (counts[SUT_PIECE_UNKNOWN] != 1)
    return fail_damaged (self, _ ("It does not have exactly one piece for unknown text."), error);
  if (counts[SUT_PIECE_BYTE] != (self->byte_fallback ? N_BYTE_PIECES : 0))
    return fail_damaged (self, _ ("Its byte pieces do not agree with its byte_fallback setting."), error);
  return TRUE;
}

static gboolean
sentencepiece_read (SutTokenizer *self, GError **error)
{
  gint64 left = MAX_PARSED_SIZE;
  ProtobufCAllocator allocator = { bounded_alloc, bounded_free, &left };
  SutSpm__Model *model = sut_spm__model__unpack (&allocator, g_bytes_get_size (self->bytes),
                                                 g_bytes_get_data (self->bytes, NULL));
  gboolean ok;

  if (model == NULL && left < 0)
    return sut_fail (error, SUT_ERROR_LIMIT, _ ("%s has more pieces than Suture can hold."), self->name);
  if (model == NULL)
    return fail_damaged (self, _ ("It is cut short or damaged."), error);

  ok = read_model (self, model, error);
  sut_spm__model__free_unpacked (model, &allocator);
  return ok;
}

const SutTokenizerKind sut_tokenizer_sentencepiece = {
  .id = "sentencepiece",
  .probe = sentencepiece_probe,
  .read = sentencepiece_read,
};
