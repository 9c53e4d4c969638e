#include "app/outline/sut-key-query.h"

#include "core/tensor/sut-pattern.h"

#include <string.h>

struct _SutKeyQuery
{
  GStrv words;
  SutPattern *pattern; /* nullable */
};

SutKeyQuery *
sut_key_query_new (const char *text)
{
  g_autofree char *trimmed = g_strstrip (g_strdup (text));
  SutKeyQuery *self;

  if (*trimmed == '\0')
    return NULL;

  self = g_new0 (SutKeyQuery, 1);
  self->words = g_strsplit (trimmed, " ", -1);
  /* A pattern that is only half typed is no error here: it is sought as text. */
  if (strpbrk (trimmed, "*{") != NULL)
    self->pattern = sut_pattern_new (trimmed, NULL);
  return self;
}

void
sut_key_query_free (SutKeyQuery *self)
{
  g_strfreev (self->words);
  g_clear_pointer (&self->pattern, sut_pattern_free);
  g_free (self);
}

static char
fold (char c)
{
  if (sut_is_separator (c))
    return '.';
  return g_ascii_isupper (c) ? (char) (c - 'A' + 'a') : c;
}

static gboolean
holds_word (const char *key, const char *word)
{
  for (;; key++)
    {
      gsize i = 0;

      while (word[i] != '\0' && fold (key[i]) == fold (word[i]))
        i++;
      if (word[i] == '\0' || *key == '\0')
        return word[i] == '\0';
    }
}

gboolean
sut_key_query_matches (const SutKeyQuery *self, const char *key)
{
  if (self->pattern != NULL)
    return sut_pattern_match (self->pattern, key, NULL);

  for (char **word = self->words; *word != NULL; word++)
    if (!holds_word (key, *word))
      return FALSE;
  return TRUE;
}
