/* The table is a little-endian size, that many bytes of a Darts double array, and then the replacements. */
#include "config.h"

#include "core/tokenizers/sut-charsmap.h"

#include "core/tokenizers/sut-characters.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define LABEL_MASK 0x800000FFU
#define VALUE_MASK 0x7FFFFFFFU
#define HAS_LEAF 0x100U
/* `Precompiled` looks a cluster up as a whole only if it is shorter than this. */
#define LONG_CLUSTER 6

gboolean
sut_charsmap_init (SutCharsmap *self, const guint8 *data, gsize size, const char *name, GError **error)
{
  guint32 trie_size = 0;

  if (size == 0)
    return TRUE;
  if (size > sizeof trie_size)
    memcpy (&trie_size, data, sizeof trie_size);
  if (trie_size < sizeof *self->units || trie_size > size - sizeof trie_size)
    return sut_fail (error, SUT_ERROR_DAMAGED,
                     _ ("The normalisation rules in %s are damaged. Copy or download it again."), name);

  self->units = g_memdup2 (data + sizeof trie_size, trie_size);
  self->n_units = trie_size / sizeof *self->units;
  self->replacements_size = size - sizeof trie_size - trie_size;
  self->replacements = g_malloc0 (self->replacements_size + 1);
  memcpy (self->replacements, data + sizeof trie_size + trie_size, self->replacements_size);
  return TRUE;
}

void
sut_charsmap_clear (SutCharsmap *self)
{
  g_clear_pointer (&self->units, g_free);
  g_clear_pointer (&self->replacements, g_free);
}

static inline guint32
get_offset (guint32 unit)
{
  return (unit >> 10) << ((unit & 0x200) >> 6);
}

/* Returns: (nullable): the replacement of the longest or the shortest rule that starts @text; @size is then
 * set to what it replaces. */
static inline const char *
find_rule (const SutCharsmap *self, const char *text, gsize length, gboolean shortest, gsize *size)
{
  const char *found = NULL;
  guint32 at = self->n_units > 0 ? get_offset (self->units[0]) : 0;

  for (gsize i = 0; i < length && text[i] != 0 && !(shortest && found != NULL); i++)
    {
      guint32 unit;

      at ^= (guchar) text[i];
      if (at >= self->n_units || ((unit = self->units[at]) & LABEL_MASK) != (guchar) text[i])
        break;
      at ^= get_offset (unit);
      if (unit & HAS_LEAF && at < self->n_units && (self->units[at] & VALUE_MASK) < self->replacements_size)
        {
          found = self->replacements + (self->units[at] & VALUE_MASK);
          *size = i + 1;
        }
    }
  return found;
}

/* The start of a text, and what it becomes. */
typedef struct
{
  gsize taken;
  const char *text;
  gsize length;
} Prefix;

static inline Prefix
normalize_prefix (const SutCharsmap *self, const SutTrie *whole, const char *text, gsize length)
{
  gint32 id;
  gsize size = whole != NULL ? sut_trie_match (whole, SUT_TRIE_ROOT, text, length, &id) : 0;
  const char *replacement = size == 0 ? find_rule (self, text, length, FALSE, &size) : NULL;

  if (replacement != NULL)
    return (Prefix){ size, replacement, strlen (replacement) };
  if (size == 0 && (size = sut_character_measure (text, length)) == 0)
    return (Prefix){ 1, SUT_REPLACEMENT_CHARACTER, strlen (SUT_REPLACEMENT_CHARACTER) };
  return (Prefix){ size, text, size };
}

static inline void
append_bytes (GString *out, const char *text)
{
  for (; *text != 0; text++)
    g_string_append_c (out, *text);
}

void
sut_charsmap_apply_like_sentencepiece (const SutCharsmap *self, SutTokenizer *tokenizer, const SutTrie *whole,
                                       const char *text, gsize length, GString *out)
{
  const char *space = tokenizer->escapes_spaces ? SUT_METASPACE : " ";
  gboolean skips_spaces = tokenizer->squeezes_spaces, has_begun = FALSE;

  for (gsize at = 0; at < length;)
    {
      Prefix prefix = normalize_prefix (self, whole, text + at, length - at);
      gsize i = 0;

      at += prefix.taken;
      if (!has_begun && skips_spaces && prefix.length == 1 && prefix.text[0] == ' ')
        continue;
      if (!has_begun && tokenizer->adds_space && !tokenizer->space_is_suffix)
        append_bytes (out, space);
      has_begun = TRUE;

      while (skips_spaces && i < prefix.length && prefix.text[i] == ' ')
        i++;
      if (i < prefix.length)
        skips_spaces = tokenizer->squeezes_spaces && prefix.text[prefix.length - 1] == ' ';
      for (; i < prefix.length; i++)
        if (prefix.text[i] == ' ')
          append_bytes (out, space);
        else
          g_string_append_c (out, prefix.text[i]);
    }

  while (tokenizer->squeezes_spaces && out->len >= strlen (space)
         && memcmp (out->str + out->len - strlen (space), space, strlen (space)) == 0)
    g_string_truncate (out, out->len - strlen (space));
  if (has_begun && tokenizer->adds_space && tokenizer->space_is_suffix)
    append_bytes (out, space);
}

static gboolean
extends_cluster (gunichar c)
{
  return g_unichar_ismark (c) || c == 0x200C || c == 0x200D || c == 0x0E33 || c == 0x0EB3 || c == 0xFF9E
         || c == 0xFF9F || (c >= 0x1F3FB && c <= 0x1F3FF) || (c >= 0xE0020 && c <= 0xE007F);
}

static gboolean
opens_cluster (gunichar c)
{
  return (c >= 0x0600 && c <= 0x0605) || c == 0x06DD || c == 0x070F || c == 0x08E2 || c == 0x0D4E;
}

static gboolean
is_control (gunichar c)
{
  GUnicodeType type = g_unichar_type (c);

  return (type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT || c == 0x2028 || c == 0x2029)
         && !extends_cluster (c) && !opens_cluster (c);
}

/* Unicode's rules for grapheme clusters, less those for Hangul, flags and conjuncts: these only make clusters
 * that are long, and whose characters are looked up one by one either way. */
static gboolean
stay_together (gunichar first, gunichar second)
{
  if (first < 0x300 && second < 0x300)
    return first == '\r' && second == '\n';
  return (extends_cluster (second) || opens_cluster (first)) && !is_control (first) && !is_control (second);
}

static const char *
find_cluster_end (const char *at, const char *end)
{
  const char *next = g_utf8_next_char (at);

  for (; next < end && stay_together (g_utf8_get_char (at), g_utf8_get_char (next));
       next = g_utf8_next_char (at))
    at = next;
  return next;
}

/* The shortest rule that starts a short cluster replaces all of it. That loses marks, but so does the
 * library. Its replacements are checked because all later steps rely on UTF-8. */
static gboolean
replace_whole (const SutCharsmap *self, const char *text, gsize length, GString *out)
{
  gsize size;
  const char *replacement = find_rule (self, text, length, TRUE, &size);

  if (replacement == NULL || !g_utf8_validate (replacement, -1, NULL))
    return FALSE;
  g_string_append (out, replacement);
  return TRUE;
}

void
sut_charsmap_apply_precompiled (const SutCharsmap *self, const char *text, gsize length, GString *out)
{
  for (const char *end = text + length, *stop; text < end; text = stop)
    {
      stop = find_cluster_end (text, end);
      if (stop - text < LONG_CLUSTER && stop != g_utf8_next_char (text)
          && replace_whole (self, text, stop - text, out))
        continue;
      for (const char *next; text < stop; text = next)
        {
          next = g_utf8_next_char (text);
          if (!replace_whole (self, text, next - text, out))
            g_string_append_len (out, text, next - text);
        }
    }
}
