#include "core/tokenizers/sut-characters.h"

/* Bytes that print stand for themselves. The other 68 (00-20, 7F-A0 and AD) take the code points from here.
 */
#define FIRST_STAND_IN 0x100
#define FIRST_HIGH_STAND_IN (FIRST_STAND_IN + 0x21)
#define LAST_STAND_IN (FIRST_STAND_IN + 67)
#define SOFT_HYPHEN 0xAD

gboolean
sut_character_is_space (gunichar c)
{
  if (c < 0x80)
    return c == ' ' || (c >= '\t' && c <= '\r');
  return c == 0x85 || g_unichar_isspace (c);
}

gboolean
sut_character_is_word (gunichar c)
{
  GUnicodeType type = g_unichar_type (c);

  return g_unichar_isalpha (c) || g_unichar_ismark (c) || type == G_UNICODE_DECIMAL_NUMBER
         || type == G_UNICODE_LETTER_NUMBER || type == G_UNICODE_CONNECT_PUNCTUATION || c == 0x200C
         || c == 0x200D || (c >= 0x24B6 && c <= 0x24E9);
}

gboolean
sut_character_is_number (gunichar c)
{
  GUnicodeType type = g_unichar_type (c);

  return type >= G_UNICODE_DECIMAL_NUMBER && type <= G_UNICODE_OTHER_NUMBER;
}

gboolean
sut_character_is_punctuation (gunichar c)
{
  GUnicodeType type;

  if (c < 0x80)
    return g_ascii_ispunct (c);
  type = g_unichar_type (c);
  return type >= G_UNICODE_CONNECT_PUNCTUATION && type <= G_UNICODE_OPEN_PUNCTUATION;
}

gboolean
sut_character_is_ideograph (gunichar c)
{
  static const gunichar ranges[][2] = {
    { 0x3400, 0x4DBF },   { 0x4E00, 0x9FFF },   { 0xF900, 0xFAFF },   { 0x20000, 0x2A6DF },
    { 0x2A700, 0x2B81F }, { 0x2B920, 0x2CEAF }, { 0x2F800, 0x2FA1F },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (ranges) && c >= ranges[i][0]; i++)
    if (c <= ranges[i][1])
      return TRUE;
  return FALSE;
}

gboolean
sut_character_stands_alone (const char *text, gsize length)
{
  return length > 0 && sut_character_measure (text, length) == length
         && (sut_character_is_punctuation (g_utf8_get_char (text))
             || sut_character_is_ideograph (g_utf8_get_char (text)));
}

void
sut_byte_level_spell (GString *out, const char *bytes, gsize length)
{
  for (gsize i = 0; i < length; i++)
    {
      gunichar c = (guchar) bytes[i];

      if (c <= ' ')
        c += FIRST_STAND_IN;
      else if (c >= 0x7F && c <= 0xA0)
        c += FIRST_HIGH_STAND_IN - 0x7F;
      else if (c == SOFT_HYPHEN)
        c = LAST_STAND_IN;

      if (c >= 0x80)
        g_string_append_c (out, (char) (0xC0 | c >> 6));
      g_string_append_c (out, (char) (c >= 0x80 ? 0x80 | (c & 0x3F) : c));
    }
}

int
sut_byte_level_read (gunichar c)
{
  if (c < FIRST_STAND_IN)
    return c <= ' ' || (c >= 0x7F && c <= 0xA0) || c == SOFT_HYPHEN ? -1 : (int) c;
  if (c < FIRST_HIGH_STAND_IN)
    return (int) c - FIRST_STAND_IN;
  if (c < LAST_STAND_IN)
    return (int) c - FIRST_HIGH_STAND_IN + 0x7F;
  return c == LAST_STAND_IN ? SOFT_HYPHEN : -1;
}
