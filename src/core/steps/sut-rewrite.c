#include "config.h"

#include "core/steps/sut-rewrite.h"

#include <glib/gi18n-lib.h>

struct _SutRewrite
{
  SutPattern *pattern;
  GRegex *regex;
  GRegex *byte_regex; /* for keys that are not UTF-8 */
  GPtrArray *outputs; /* patterns, or replacements */
};

static gboolean
check_utf8 (const char *text, GError **error)
{
  return g_utf8_validate (text, -1, NULL)
         || sut_fail (error, SUT_ERROR_USAGE, _ ("A regular expression and its replacement must be UTF-8."));
}

SutRewrite *
sut_rewrite_new (const char *from, gboolean is_regex, GError **error)
{
  g_autoptr (SutRewrite) self = g_new0 (SutRewrite, 1);
  g_autoptr (GError) failure = NULL;

  self->outputs = g_ptr_array_new_with_free_func (is_regex ? g_free : (GDestroyNotify) sut_pattern_free);
  if (!is_regex)
    {
      self->pattern = sut_pattern_new (from, error);
      return self->pattern ? g_steal_pointer (&self) : NULL;
    }
  if (!check_utf8 (from, error))
    return NULL;
  self->regex = g_regex_new (from, G_REGEX_DEFAULT, G_REGEX_MATCH_DEFAULT, &failure);
  if (!self->regex)
    return sut_fail_null (error, SUT_ERROR_USAGE, "%s.", failure->message);
  self->byte_regex = g_regex_new (from, G_REGEX_RAW, G_REGEX_MATCH_DEFAULT, NULL);
  return g_steal_pointer (&self);
}

void
sut_rewrite_free (SutRewrite *self)
{
  g_clear_pointer (&self->pattern, sut_pattern_free);
  g_clear_pointer (&self->regex, g_regex_unref);
  g_clear_pointer (&self->byte_regex, g_regex_unref);
  g_ptr_array_unref (self->outputs);
  g_free (self);
}

/* @escape follows a backslash in a replacement.
 * Returns: (transfer full) (nullable): the number or name of the group that it refers to. */
static char *
dup_group (const char *escape)
{
  if (g_str_has_prefix (escape, "g<"))
    return g_strndup (escape + 2, strcspn (escape + 2, ">"));
  /* A leading zero, or three octal digits, spell a character. */
  if (!g_ascii_isdigit (*escape) || *escape == '0' || strspn (escape, "01234567") >= 3)
    return NULL;
  return g_strndup (escape, g_ascii_isdigit (escape[1]) ? 2 : 1);
}

static gboolean
has_group (const GRegex *regex, const char *group)
{
  if (g_ascii_isdigit (*group))
    return g_ascii_strtoll (group, NULL, 10) <= g_regex_get_capture_count (regex);
  return g_regex_get_string_number (regex, group) >= 0;
}

static gboolean
add_replacement (SutRewrite *self, const char *to, GError **error)
{
  g_autoptr (GError) failure = NULL;

  if (!check_utf8 (to, error))
    return FALSE;
  if (!g_regex_check_replacement (to, NULL, &failure))
    return sut_fail (error, SUT_ERROR_USAGE, "%s.", failure->message);
  /* GLib fills in nothing for a group that does not exist, which would quietly lose a part of each key. */
  for (const char *p = to; *p; p++)
    {
      g_autofree char *group = *p == '\\' && p[1] ? dup_group (++p) : NULL;

      if (group && !has_group (self->regex, group))
        return sut_fail (error, SUT_ERROR_USAGE, _ ("“%s” uses group %s, which “%s” does not have."), to,
                         group, g_regex_get_pattern (self->regex));
    }
  g_ptr_array_add (self->outputs, g_strdup (to));
  return TRUE;
}

gboolean
sut_rewrite_add (SutRewrite *self, const char *to, GError **error)
{
  SutPattern *output;

  if (self->regex)
    return add_replacement (self, to, error);
  output = sut_pattern_new_substitution (to, error);
  if (!output)
    return FALSE;
  g_ptr_array_add (self->outputs, output);
  return sut_pattern_check_substitution (output, self->pattern, error);
}

const SutPattern *
sut_rewrite_get_pattern (SutRewrite *self)
{
  return self->pattern;
}

GStrv
sut_rewrite_fill (SutRewrite *self, const SutMatch *match)
{
  g_auto (GStrv) keys = g_new0 (char *, self->outputs->len + 1);

  for (guint i = 0; i < self->outputs->len; i++)
    {
      keys[i] = sut_pattern_substitute (self->outputs->pdata[i], match);
      if (!keys[i])
        return NULL;
    }
  return g_steal_pointer (&keys);
}

gboolean
sut_rewrite_apply (SutRewrite *self, const char *key, GStrv *keys, GError **error)
{
  GRegex *regex = self->regex && !g_utf8_validate (key, -1, NULL) ? self->byte_regex : self->regex;
  g_autoptr (GError) failure = NULL;
  gboolean matches;
  SutMatch match;

  if (self->pattern)
    {
      *keys = sut_pattern_match (self->pattern, key, &match) ? sut_rewrite_fill (self, &match) : NULL;
      return TRUE;
    }
  matches = regex && g_regex_match_full (regex, key, -1, 0, G_REGEX_MATCH_DEFAULT, NULL, &failure);
  *keys = matches ? g_new0 (char *, self->outputs->len + 1) : NULL;
  for (guint i = 0; *keys && i < self->outputs->len; i++)
    {
      (*keys)[i] =
          g_regex_replace (regex, key, -1, 0, self->outputs->pdata[i], G_REGEX_MATCH_DEFAULT, &failure);
      if (!(*keys)[i])
        g_clear_pointer (keys, g_strfreev);
    }
  return !failure || sut_fail (error, SUT_ERROR_USAGE, "%s.", failure->message);
}

gboolean
sut_rewrite_fail_unmatched (SutRewrite *self, SutCheckpoint *checkpoint, GError **error)
{
  if (self->regex)
    return sut_fail (error, SUT_ERROR_NOT_FOUND, _ ("No key matches the regular expression “%s”."),
                     g_regex_get_pattern (self->regex));
  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      const SutEntry *entry = sut_checkpoint_get (checkpoint, i);

      if (entry->tensor && sut_pattern_match (self->pattern, entry->path->key, NULL))
        return sut_fail (error, SUT_ERROR_NOT_FOUND,
                         _ ("The arithmetic gives no whole number for any key that matches, such as “%s”."),
                         entry->path->key);
    }
  return sut_keys_fail_unmatched (checkpoint, sut_pattern_get_text (self->pattern), error);
}
