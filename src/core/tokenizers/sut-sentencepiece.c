/* A SentencePiece model: one protobuf message, without a magic number. What its own library would refuse to
 * load is refused here too. protobuf-c reads it. A rewrite copies records as they are, so fields that Suture
 * does not know stay.
 */
#include "config.h"

#include "core/io/sut-tally.h"
#include "core/tokenizers/sentencepiece.pb-c.h"
#include "core/tokenizers/sut-protobuf.h"
#include "core/tokenizers/sut-tokenizer-private.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

#define N_BYTE_PIECES 256
#define MAX_PIECE_LENGTH (8 * SUT_KIB)

enum
{
  MODEL_PIECE = SUT_PROTO_TAG (1, BYTES),
  MODEL_TRAINER = SUT_PROTO_TAG (2, BYTES),
  MODEL_SELF_TEST = SUT_PROTO_TAG (4, BYTES),

  PIECE_TEXT = SUT_PROTO_TAG (1, BYTES),
  PIECE_TYPE = SUT_PROTO_TAG (3, VARINT),

  TRAINER_VOCAB_SIZE = SUT_PROTO_TAG (4, VARINT),
  TRAINER_CONTROL_SYMBOL = SUT_PROTO_TAG (30, BYTES),
  TRAINER_USER_SYMBOL = SUT_PROTO_TAG (31, BYTES),
};

/* The trainer's fields for special pieces, and their values when absent. */
static const struct
{
  guint64 id_tag, text_tag;
  gint32 id;
  const char *text;
} roles[] = {
  { SUT_PROTO_TAG (40, VARINT), SUT_PROTO_TAG (45, BYTES), 0, "<unk>" },
  { SUT_PROTO_TAG (41, VARINT), SUT_PROTO_TAG (46, BYTES), 1, "<s>" },
  { SUT_PROTO_TAG (42, VARINT), SUT_PROTO_TAG (47, BYTES), 2, "</s>" },
  { SUT_PROTO_TAG (43, VARINT), SUT_PROTO_TAG (48, BYTES), -1, "<pad>" },
};

static gboolean
sentencepiece_probe (const guint8 *head, gsize size)
{
  if (size < 4 || head[0] != MODEL_PIECE)
    return FALSE;
  /* The text's length must fit the piece's, which a text file that starts with blank lines fails. */
  return head[1] & 0x80 ? head[3] == PIECE_TEXT : head[2] == PIECE_TEXT && head[3] + 2 <= head[1];
}

static SutProtoSpan
get_message (SutTokenizer *self)
{
  const guint8 *data = g_bytes_get_data (self->bytes, NULL);

  return (SutProtoSpan){ data, data + g_bytes_get_size (self->bytes) };
}

static gboolean
fail_damaged (SutTokenizer *self, const char *cause, GError **error)
{
  /* Translators: the second %s is a whole sentence. */
  return sut_fail (error, SUT_ERROR_DAMAGED,
                   _ ("%s is not a valid SentencePiece model. %s Copy or train it again."), self->name,
                   cause);
}

/* protobuf-c allocates twice for each piece. Blocks that are freed together make that cheap. */
typedef struct
{
  GPtrArray *blocks;
  guint8 *next;
  gsize left;
} Arena;

static void *
arena_alloc (void *data, size_t size)
{
  Arena *arena = data;

  size = (size + 7) & ~(gsize) 7;
  if (size > arena->left)
    {
      arena->left = MAX (size, SUT_MIB);
      arena->next = g_malloc (arena->left);
      g_ptr_array_add (arena->blocks, arena->next);
    }
  arena->left -= size;
  arena->next += size;
  return arena->next - size;
}

static void
arena_free (void *data, void *pointer)
{
}

/* @counts has the number of pieces of each type. */
static gboolean
read_piece (SutTokenizer *self, const SutSpm__Piece *stored, gsize *counts, GError **error)
{
  SutPiece piece = { .text = (const char *) stored->text.data,
                     .score = stored->score,
                     .type = CLAMP (stored->type, 0, G_MAXUINT8) };
  gsize length = stored->text.len;

  if (length == 0 || length > MAX_PIECE_LENGTH || memchr (piece.text, 0, length) != NULL)
    return fail_damaged (self, _ ("A piece is empty, too long, or holds a NUL."), error);
  if (piece.type < SUT_PIECE_NORMAL || piece.type > SUT_PIECE_BYTE || !isfinite (piece.score))
    return fail_damaged (self, _ ("A piece has an impossible type or score."), error);
  sut_pieces_stage (self->pieces, &piece, length);
  counts[piece.type]++;
  return TRUE;
}

static void
read_settings (SutTokenizer *self, const SutSpm__Model *model)
{
  static const SutSpm__Trainer default_trainer = SUT_SPM__TRAINER__INIT;
  static const SutSpm__Normalizer default_normalizer = SUT_SPM__NORMALIZER__INIT;
  const SutSpm__Trainer *trainer = model->trainer != NULL ? model->trainer : &default_trainer;
  const SutSpm__Normalizer *normalizer = model->normalizer != NULL ? model->normalizer : &default_normalizer;

  self->spelling = SUT_SPELLING_METASPACE;
  if (trainer->model_type != 1)
    self->algorithm = trainer->model_type == 2 ? SUT_ALGORITHM_BPE : SUT_ALGORITHM_LOOKUP;
  self->space_is_suffix = trainer->space_is_suffix;
  self->byte_fallback = trainer->byte_fallback;
  self->adds_space = normalizer->adds_space;
  self->squeezes_spaces = normalizer->squeezes_spaces;
  self->escapes_spaces = normalizer->escapes_spaces;
  if (normalizer->charsmap.len > 0)
    self->charsmap = g_bytes_new (normalizer->charsmap.data, normalizer->charsmap.len);
}

/* protobuf-c takes memory for every field, known or not. A few hold settings, and the rest are pieces. */
static gboolean
has_too_many_fields (SutProtoSpan message)
{
  SutProtoField field;
  gint64 counts[2] = { 0 };

  while (sut_proto_next (&message, &field))
    if (++counts[field.tag == MODEL_PIECE] > SUT_MAX_PIECES)
      return TRUE;
  return FALSE;
}

static gboolean
sentencepiece_read (SutTokenizer *self, GError **error)
{
  g_autoptr (GPtrArray) blocks = g_ptr_array_new_with_free_func (g_free);
  ProtobufCAllocator allocator = { arena_alloc, arena_free, &(Arena){ blocks } };
  SutProtoSpan message = get_message (self);
  const SutSpm__Model *model;
  gsize counts[SUT_PIECE_BYTE + 1] = { 0 };

  if (has_too_many_fields (message))
    return sut_fail_limit (error, SUT_LIMIT_PIECES, self->name);
  model = sut_spm__model__unpack (&allocator, sut_proto_size (message), message.at);
  if (model == NULL)
    return fail_damaged (self, _ ("It is cut short or damaged."), error);
  /* They come after the pieces, so a file that is cut between two pieces lacks them. */
  if (model->trainer == NULL && model->normalizer == NULL)
    return fail_damaged (self, _ ("It ends before its settings."), error);

  read_settings (self, model);
  sut_pieces_reserve (self->pieces, (gint64) model->n_pieces);
  for (gsize i = 0; i < model->n_pieces; i++)
    if (!read_piece (self, model->pieces[i], counts, error))
      return FALSE;

  if (!sut_pieces_index_staged (self->pieces))
    return fail_damaged (self, _ ("Two pieces have the same text."), error);
  if (counts[SUT_PIECE_UNKNOWN] != 1)
    return fail_damaged (self, _ ("It does not have exactly one piece for unknown text."), error);
  if (counts[SUT_PIECE_BYTE] != (self->byte_fallback ? N_BYTE_PIECES : 0))
    return fail_damaged (self, _ ("Its byte pieces do not agree with its byte_fallback setting."), error);
  return TRUE;
}

typedef struct
{
  SutTokenizer *tokenizer;
  const SutTokenizerChange *change;
  const gint64 *new_ids;
  gint64 n_pieces; /* written so far */
  GString *out;
} Rewrite;

static gboolean
is_added (const SutTokenizerChange *change, const char *text)
{
  for (guint i = 0; i < change->n_added; i++)
    if (g_str_equal (change->added[i].text, text))
      return TRUE;
  return FALSE;
}

/* Writes a piece called @text that has the other fields of @old, which may be empty. */
static void
write_piece (Rewrite *self, const char *text, SutProtoSpan old, gboolean is_user_defined)
{
  g_autoptr (GString) piece = g_string_new (NULL);
  SutProtoField field;

  sut_proto_append_bytes (piece, PIECE_TEXT, text, strlen (text));
  while (sut_proto_next (&old, &field))
    if (field.tag != PIECE_TEXT && !(is_user_defined && field.tag == PIECE_TYPE))
      sut_proto_append_field (piece, &field);
  if (is_user_defined)
    sut_proto_append_int (piece, PIECE_TYPE, SUT_PIECE_USER_DEFINED);
  sut_proto_append_bytes (self->out, MODEL_PIECE, piece->str, piece->len);
}

static void
write_pieces (Rewrite *self)
{
  const SutTokenizerChange *change = self->change;
  SutProtoSpan message = get_message (self->tokenizer);
  SutProtoField field;
  gint64 id = 0;

  while (sut_proto_next (&message, &field))
    {
      const SutPiece *piece = sut_pieces_get (self->tokenizer->pieces, id);
      const char *text;

      if (field.tag != MODEL_PIECE || self->new_ids[id++] == SUT_NO_ID)
        continue;
      self->n_pieces++;
      text = sut_change_rename (change, piece->text);
      if (text != piece->text)
        write_piece (self, text, field.content, piece->type != SUT_PIECE_UNKNOWN && is_added (change, text));
      else
        sut_proto_append_field (self->out, &field);
    }

  for (guint i = 0; i < change->n_added; i++)
    if (sut_change_find (change, self->tokenizer, self->new_ids, change->added[i].text) == SUT_NO_ID)
      {
        write_piece (self, change->added[i].text, (SutProtoSpan){ 0 }, TRUE);
        self->n_pieces++;
      }
}

static gint64
move_id (const Rewrite *self, gint32 id)
{
  return id >= 0 && id < sut_pieces_count (self->tokenizer->pieces) ? self->new_ids[id] : id;
}

static gboolean
has_field (SutProtoSpan message, guint64 tag)
{
  SutProtoField field;

  while (sut_proto_next (&message, &field))
    if (field.tag == tag)
      return TRUE;
  return FALSE;
}

static void
write_trainer_field (const Rewrite *self, const SutProtoField *field, GString *out)
{
  const char *old_text = self->change->old_text, *new_text = self->change->new_text;
  gboolean holds_id = FALSE;
  gboolean holds_text = field->tag == TRAINER_CONTROL_SYMBOL || field->tag == TRAINER_USER_SYMBOL;

  for (gsize i = 0; i < G_N_ELEMENTS (roles); i++)
    {
      holds_id |= field->tag == roles[i].id_tag;
      holds_text |= field->tag == roles[i].text_tag;
    }

  if (field->tag == TRAINER_VOCAB_SIZE)
    sut_proto_append_int (out, field->tag, self->n_pieces);
  else if (holds_id)
    sut_proto_append_int (out, field->tag, move_id (self, (gint32) field->value));
  else if (holds_text && old_text != NULL && sut_proto_size (field->content) == strlen (old_text)
           && memcmp (field->content.at, old_text, strlen (old_text)) == 0)
    sut_proto_append_bytes (out, field->tag, new_text, strlen (new_text));
  else
    sut_proto_append_field (out, field);
}

static void
write_trainer (Rewrite *self, SutProtoSpan old)
{
  g_autoptr (GString) trainer = g_string_new (NULL);
  SutProtoField field;

  for (SutProtoSpan rest = old; sut_proto_next (&rest, &field);)
    write_trainer_field (self, &field, trainer);

  if (!has_field (old, TRAINER_VOCAB_SIZE))
    sut_proto_append_int (trainer, TRAINER_VOCAB_SIZE, self->n_pieces);
  for (gsize i = 0; i < G_N_ELEMENTS (roles); i++)
    {
      const char *text = sut_change_rename (self->change, roles[i].text);

      if (move_id (self, roles[i].id) != roles[i].id && !has_field (old, roles[i].id_tag))
        sut_proto_append_int (trainer, roles[i].id_tag, move_id (self, roles[i].id));
      if (text != roles[i].text && !has_field (old, roles[i].text_tag))
        sut_proto_append_bytes (trainer, roles[i].text_tag, text, strlen (text));
    }
  sut_proto_append_bytes (self->out, MODEL_TRAINER, trainer->str, trainer->len);
}

/* The self-test goes, because the library refuses a model whose samples no longer encode as they did. */
static GBytes *
sentencepiece_rewrite (SutTokenizer *self, const SutTokenizerChange *change, const gint64 *new_ids,
                       GError **error)
{
  Rewrite rewrite = { self, change, new_ids, 0, g_string_new (NULL) };
  SutProtoSpan message = get_message (self);
  SutProtoField field;

  write_pieces (&rewrite);
  while (sut_proto_next (&message, &field))
    if (field.tag == MODEL_TRAINER)
      write_trainer (&rewrite, field.content);
    else if (field.tag != MODEL_PIECE && field.tag != MODEL_SELF_TEST)
      sut_proto_append_field (rewrite.out, &field);
  return g_string_free_to_bytes (rewrite.out);
}

const SutTokenizerKind sut_tokenizer_sentencepiece = {
  .id = "sentencepiece",
  .probe = sentencepiece_probe,
  .read = sentencepiece_read,
  .rewrite = sentencepiece_rewrite,
};
