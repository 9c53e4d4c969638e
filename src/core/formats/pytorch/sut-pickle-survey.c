#include "core/formats/pytorch/sut-pickle-survey.h"

#include "core/formats/pytorch/sut-pickle-opcodes.h"
#include "core/io/sut-tally.h"

#include <string.h>

#define WINDOW_SIZE (256 * SUT_KIB)
/* an opcode and a length */
#define LONGEST_HEAD 9

/* What follows each opcode: so many bytes, a length of so many bytes and then text, or so many lines. */
static const struct
{
  guint8 bytes, length, lines;
} operands[256] = {
  [OP_BININT1] = { 1 },
  [OP_BINGET] = { 1 },
  [OP_BINPUT] = { 1 },
  [OP_PROTO] = { 1 },
  [OP_BININT2] = { 2 },
  [OP_BININT] = { 4 },
  [OP_LONG_BINGET] = { 4 },
  [OP_LONG_BINPUT] = { 4 },
  [OP_BINFLOAT] = { 8 },
  [OP_FRAME] = { 8 },
  [OP_LONG1] = { .length = 1 },
  [OP_SHORT_BINUNICODE] = { .length = 1 },
  [OP_SHORT_BINSTRING] = { .length = 1 },
  [OP_SHORT_BINBYTES] = { .length = 1 },
  [OP_LONG4] = { .length = 4 },
  [OP_BINUNICODE] = { .length = 4 },
  [OP_BINSTRING] = { .length = 4 },
  [OP_BINBYTES] = { .length = 4 },
  [OP_BINUNICODE8] = { .length = 8 },
  [OP_BINBYTES8] = { .length = 8 },
  [OP_BYTEARRAY8] = { .length = 8 },
  [OP_INT] = { .lines = 1 },
  [OP_LONG] = { .lines = 1 },
  [OP_FLOAT] = { .lines = 1 },
  [OP_GET] = { .lines = 1 },
  [OP_PUT] = { .lines = 1 },
  [OP_GLOBAL] = { .lines = 2 },
  [OP_INST] = { .lines = 2 },
};

typedef struct
{
  gint64 opcodes;
  gint64 far_size;
  guint lines; /* that the last opcode still takes */
  gboolean ended;
} Survey;

/* Steps over the operations that start in the first @size bytes of @data. @left bytes remain in the source.
 * Returns: how far that leads. */
static gint64
step_over (Survey *self, const guint8 *data, gint64 size, gint64 left)
{
  gint64 at = 0;

  while (at < size && !self->ended)
    {
      guint8 byte = data[at++];
      guint64 length = 0;

      if (self->lines > 0)
        {
          self->lines -= byte == '\n';
          continue;
        }
      self->opcodes++;
      self->lines = operands[byte].lines;
      self->ended = byte == OP_STOP;
      if (operands[byte].length > 0)
        {
          memcpy (&length, data + at, operands[byte].length);
          length = MIN (length, (guint64) left);
          self->far_size += length > SUT_PICKLE_NEAR_TEXT ? (gint64) length : 0;
          at += operands[byte].length + (gint64) length;
        }
      else if (operands[byte].bytes > 0)
        at += operands[byte].bytes;
    }
  return at;
}

gboolean
sut_pickle_survey (const SutPickleInput *input, SutJob *job, GError **error)
{
  SutSource *source = input->source;
  const char *name = source->file != NULL ? sut_file_get_path (source->file) : "";
  g_autofree guint8 *window = NULL;
  Survey self = { 0 };

  if (source->size - input->offset <= SUT_MAX_OPCODES)
    return TRUE;
  window = g_malloc (WINDOW_SIZE);
  for (gint64 at = input->offset, kept = 0; !self.ended && source->size - at > LONGEST_HEAD;)
    {
      gint64 size = MIN (WINDOW_SIZE, source->size - at), used;

      if (!sut_job_check (job, error)
          || !sut_source_read (source, at + kept, window + kept, size - kept, error))
        return FALSE;
      used = step_over (&self, window, size - LONGEST_HEAD, source->size - at);
      at += used;
      /* Reading the rest again would rewind a deflated member. */
      kept = MAX (size - used, 0);
      memmove (window, window + size - kept, kept);
      if (!sut_check_limit (SUT_LIMIT_OPCODES, self.opcodes, name, error)
          || !sut_check_limit (SUT_LIMIT_INDEX_SIZE, at - input->offset - self.far_size, name, error))
        return FALSE;
    }
  return TRUE;
}
