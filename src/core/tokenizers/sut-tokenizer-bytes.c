/* The bytes that a piece stands for, by which vocabularies of different spellings are compared. */
#include "core/tokenizers/sut-characters.h"
#include "core/tokenizers/sut-tokenizer.h"

#include <string.h>

static void
append_unspelt (SutTokenizer *self, const char *text, const char *end, GString *bytes)
{
  while (text < end)
    {
      gsize size = sut_character_measure (text, end - text);
      gunichar c = size > 0 ? g_utf8_get_char (text) : 0;

      if (size == 0 && g_str_has_prefix (text, SUT_SPELT_NUL))
        {
          g_string_append_c (bytes, 0);
          size = strlen (SUT_SPELT_NUL);
        }
      else if (self->is_byte_level && sut_byte_level_read (c) >= 0)
        g_string_append_c (bytes, (char) sut_byte_level_read (c));
      else if (self->spelling == SUT_SPELLING_METASPACE && c == 0x2581)
        g_string_append_c (bytes, ' ');
      else
        g_string_append_len (bytes, text, (gssize) MAX (size, 1));
      text += MAX (size, 1);
    }
}

gboolean
sut_tokenizer_get_piece_bytes (SutTokenizer *self, const SutPiece *piece, GString *bytes)
{
  const char *text = piece->text, *end = text + strlen (text);
  gboolean starts_word = FALSE;

  g_string_truncate (bytes, 0);
  if (piece->type == SUT_PIECE_UNKNOWN || piece->type == SUT_PIECE_CONTROL || piece->flags & SUT_PIECE_SPECIAL
      || sut_piece_get_sentinel (piece) >= 0)
    return FALSE;
  if (piece->type == SUT_PIECE_BYTE && sut_piece_get_byte (piece) >= 0)
    {
      g_string_append_c (bytes, (char) sut_piece_get_byte (piece));
      return TRUE;
    }
  if (piece->type == SUT_PIECE_ADDED && self->spelling != SUT_SPELLING_METASPACE)
    {
      g_string_append (bytes, text);
      return TRUE;
    }

  if (self->prefix != NULL && g_str_has_prefix (text, self->prefix) && text[strlen (self->prefix)] != 0)
    text += strlen (self->prefix);
  else if (self->prefix != NULL)
    starts_word = TRUE;
  if (self->suffix != NULL && g_str_has_suffix (text, self->suffix))
    {
      end -= strlen (self->suffix);
      starts_word |= self->prefix == NULL;
    }

  append_unspelt (self, text, end, bytes);
  if (starts_word && !(self->prefix != NULL && sut_character_stands_alone (bytes->str, bytes->len)))
    g_string_prepend_c (bytes, ' ');
  return TRUE;
}
