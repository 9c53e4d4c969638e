#include "config.h"

#include "core/analysis/sut-script.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define CODE_LENGTH 4

static const struct
{
  GUnicodeScript script;
  const char *name;
} names[] = {
  { G_UNICODE_SCRIPT_COMMON, NC_ ("script", "Common") },
  { G_UNICODE_SCRIPT_ARABIC, NC_ ("script", "Arabic") },
  { G_UNICODE_SCRIPT_ARMENIAN, NC_ ("script", "Armenian") },
  { G_UNICODE_SCRIPT_BENGALI, NC_ ("script", "Bengali") },
  { G_UNICODE_SCRIPT_CYRILLIC, NC_ ("script", "Cyrillic") },
  { G_UNICODE_SCRIPT_DEVANAGARI, NC_ ("script", "Devanagari") },
  { G_UNICODE_SCRIPT_ETHIOPIC, NC_ ("script", "Ethiopic") },
  { G_UNICODE_SCRIPT_GEORGIAN, NC_ ("script", "Georgian") },
  { G_UNICODE_SCRIPT_GREEK, NC_ ("script", "Greek") },
  { G_UNICODE_SCRIPT_GUJARATI, NC_ ("script", "Gujarati") },
  { G_UNICODE_SCRIPT_GURMUKHI, NC_ ("script", "Gurmukhi") },
  { G_UNICODE_SCRIPT_HAN, NC_ ("script", "Han") },
  { G_UNICODE_SCRIPT_HANGUL, NC_ ("script", "Hangul") },
  { G_UNICODE_SCRIPT_HEBREW, NC_ ("script", "Hebrew") },
  { G_UNICODE_SCRIPT_HIRAGANA, NC_ ("script", "Hiragana") },
  { G_UNICODE_SCRIPT_KANNADA, NC_ ("script", "Kannada") },
  { G_UNICODE_SCRIPT_KATAKANA, NC_ ("script", "Katakana") },
  { G_UNICODE_SCRIPT_KHMER, NC_ ("script", "Khmer") },
  { G_UNICODE_SCRIPT_LAO, NC_ ("script", "Lao") },
  { G_UNICODE_SCRIPT_LATIN, NC_ ("script", "Latin") },
  { G_UNICODE_SCRIPT_MALAYALAM, NC_ ("script", "Malayalam") },
  { G_UNICODE_SCRIPT_MONGOLIAN, NC_ ("script", "Mongolian") },
  { G_UNICODE_SCRIPT_MYANMAR, NC_ ("script", "Myanmar") },
  { G_UNICODE_SCRIPT_ORIYA, NC_ ("script", "Oriya") },
  { G_UNICODE_SCRIPT_SINHALA, NC_ ("script", "Sinhala") },
  { G_UNICODE_SCRIPT_TAMIL, NC_ ("script", "Tamil") },
  { G_UNICODE_SCRIPT_TELUGU, NC_ ("script", "Telugu") },
  { G_UNICODE_SCRIPT_THAI, NC_ ("script", "Thai") },
  { G_UNICODE_SCRIPT_TIBETAN, NC_ ("script", "Tibetan") },
};

GUnicodeScript
sut_script_of_row (SutVocabulary *vocabulary, gint64 row)
{
  g_autoptr (GString) bytes = g_string_new (NULL);

  if (!sut_vocabulary_get_bytes (vocabulary, row, bytes))
    return G_UNICODE_SCRIPT_COMMON;
  for (gsize at = 0; at < bytes->len; at++)
    {
      gunichar character = g_utf8_get_char_validated (bytes->str + at, (gssize) (bytes->len - at));
      GUnicodeScript script =
          g_unichar_validate (character) ? g_unichar_get_script (character) : G_UNICODE_SCRIPT_COMMON;

      if (script != G_UNICODE_SCRIPT_COMMON && script != G_UNICODE_SCRIPT_INHERITED
          && script != G_UNICODE_SCRIPT_UNKNOWN)
        return script;
    }
  return G_UNICODE_SCRIPT_COMMON;
}

char *
sut_script_dup_id (GUnicodeScript script)
{
  guint32 code = GUINT32_TO_BE (g_unicode_script_to_iso15924 (script));

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    if (names[i].script == script)
      return g_strdup (names[i].name);
  return g_strndup ((const char *) &code, CODE_LENGTH);
}

char *
sut_script_dup_title (GUnicodeScript script)
{
  g_autofree char *id = sut_script_dup_id (script);

  return g_strdup (g_dpgettext2 (GETTEXT_PACKAGE, "script", id));
}

gboolean
sut_script_parse (const char *text, GUnicodeScript *script, GError **error)
{
  guint32 code = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    if (g_ascii_strcasecmp (text, names[i].name) == 0)
      {
        *script = names[i].script;
        return TRUE;
      }

  for (gsize i = 0; i < CODE_LENGTH && strlen (text) == CODE_LENGTH; i++)
    code = code << 8 | (guint8) (i == 0 ? g_ascii_toupper (text[i]) : g_ascii_tolower (text[i]));
  *script = g_unicode_script_from_iso15924 (code);
  if (*script == G_UNICODE_SCRIPT_INVALID_CODE || *script == G_UNICODE_SCRIPT_UNKNOWN)
    return sut_fail (
        error, SUT_ERROR_USAGE,
        _ ("There is no script “%s”. Give a name such as Latin, Cyrillic or Han, or an ISO 15924 "
           "code."),
        text);
  return TRUE;
}
