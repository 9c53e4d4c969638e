/* Classes of characters as the tokenizer libraries draw them, and the spelling of bytes as characters. */
#pragma once

#include <glib.h>

#define SUT_REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* Unicode's White_Space. */
gboolean sut_character_is_space (gunichar c);
/* What `\w` matches: letters, marks, digits and connectors. */
gboolean sut_character_is_word (gunichar c);
gboolean sut_character_is_number (gunichar c);
/* Unicode's punctuation, and every ASCII sign. */
gboolean sut_character_is_punctuation (gunichar c);
/* The CJK ideographs that BERT sets apart. */
gboolean sut_character_is_ideograph (gunichar c);
/* Whether @text, of @length bytes, is one character that BERT makes a word of wherever it stands. */
gboolean sut_character_stands_alone (const char *text, gsize length);

/* Returns: the size of the character that starts @text, or 0 if that is not UTF-8. @length is not 0. */
static inline gsize
sut_character_measure (const char *text, gsize length)
{
  if ((guchar) text[0] < 0x80)
    return 1;
  return g_utf8_get_char_validated (text, (gssize) length) <= 0x10FFFF ? (gsize) g_utf8_skip[(guchar) text[0]]
                                                                       : 0;
}

/* Appends a character for each byte, as GPT-2 spells them: a space is `Ġ`. */
void sut_byte_level_spell (GString *out, const char *bytes, gsize length);
/* Returns: the byte that @c stands for, or -1. */
int sut_byte_level_read (gunichar c);
