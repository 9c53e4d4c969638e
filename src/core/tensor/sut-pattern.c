#include "config.h"

#include "core/tensor/sut-pattern.h"

#include "core/tensor/sut-formula.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define KEY_END "{$}"

/* Plain text, in which some characters stand for either separator. */
typedef struct
{
  GString *text;
  GString *loose; /* a flag for each byte of @text */
} Literal;

typedef struct
{
  char *name; /* a `*` is called "*0", "*1", ... */
  gboolean crosses_separators;
  gboolean is_formula; /* then the name is its text */
} Wildcard;

/* literals[0] wildcards[0] literals[1] ... literals[n_wildcards] */
struct _SutPattern
{
  char *text;
  guint n_wildcards;
  Literal literals[SUT_MAX_CAPTURES + 1];
  Wildcard wildcards[SUT_MAX_CAPTURES];
  gboolean whole_key;
  gboolean may_compute;
};

static void
literal_init (Literal *self)
{
  self->text = g_string_new (NULL);
  self->loose = g_string_new (NULL);
}

static void
append_char (SutPattern *self, char c, gboolean loose)
{
  Literal *literal = &self->literals[self->n_wildcards];

  g_string_append_c (literal->text, c);
  g_string_append_c (literal->loose, (char) loose);
}

static gboolean
append_wildcard (SutPattern *self, const char *name, gboolean crosses_separators, GError **error)
{
  if (self->n_wildcards == SUT_MAX_CAPTURES)
    return sut_fail (error, SUT_ERROR_USAGE, _ ("The pattern “%s” has more than %d wildcards."), self->text,
                     SUT_MAX_CAPTURES);
  self->wildcards[self->n_wildcards++] = (Wildcard){ g_strdup (name), crosses_separators, FALSE };
  literal_init (&self->literals[self->n_wildcards]);
  return TRUE;
}

static gboolean
lookup_nothing (const char *name, gint64 *value, gpointer data)
{
  return FALSE;
}

/* Reads `{n+1}`, and leaves @cursor on its closing brace. */
static gboolean
parse_formula (SutPattern *self, const char **cursor, GError **error)
{
  const char *end = strchr (*cursor, '}');
  g_autofree char *text = end ? g_strndup (*cursor + 1, (gsize) (end - *cursor - 1)) : NULL;
  gint64 value;

  if (!text || sut_formula_evaluate (text, lookup_nothing, NULL, &value) == SUT_FORMULA_MALFORMED)
    return sut_fail (
        error, SUT_ERROR_USAGE,
        _ ("In the pattern “%s”, a brace must start a capture such as {n} or {n*}. Write \\{ for "
           "the character itself."),
        self->text);
  if (!self->may_compute)
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("“%s” is matched against keys, so it cannot compute {%s}. Capture a plain number "
                        "there, and compute on the other side."),
                     self->text, text);
  if (!append_wildcard (self, text, FALSE, error))
    return FALSE;
  self->wildcards[self->n_wildcards - 1].is_formula = TRUE;
  *cursor = end;
  return TRUE;
}

/* Reads `{name}` or `{name*}`, and leaves @cursor on its closing brace. */
static gboolean
parse_capture (SutPattern *self, const char **cursor, GError **error)
{
  const char *start = *cursor + 1;
  const char *end = start;
  g_autofree char *name = NULL;
  gboolean crosses;

  while (g_ascii_isalnum (*end) || *end == '_')
    end++;
  crosses = *end == '*';
  if (end == start || end[crosses] != '}')
    return parse_formula (self, cursor, error);
  name = g_strndup (start, (gsize) (end - start));
  *cursor = end + crosses;
  return append_wildcard (self, name, crosses, error);
}

static gboolean
parse (SutPattern *self, GError **error)
{
  guint stars = 0;

  for (const char *p = self->text; *p; p++)
    {
      if (g_str_equal (p, KEY_END))
        {
          self->whole_key = TRUE;
          break;
        }
      if (*p == '\\')
        {
          if (!*++p)
            return sut_fail (error, SUT_ERROR_USAGE,
                             _ ("The pattern “%s” ends in a backslash. Write two for the character itself."),
                             self->text);
          append_char (self, *p, FALSE);
        }
      else if (*p == '*')
        {
          g_autofree char *name = g_strdup_printf ("*%u", stars++);

          if (!append_wildcard (self, name, TRUE, error))
            return FALSE;
        }
      else if (*p != '{')
        append_char (self, *p, sut_is_separator (*p));
      else if (!parse_capture (self, &p, error))
        return FALSE;
    }
  return TRUE;
}

static SutPattern *
pattern_new (const char *text, gboolean may_compute, GError **error)
{
  g_autoptr (SutPattern) self = g_new0 (SutPattern, 1);

  self->text = g_strdup (text);
  self->may_compute = may_compute;
  self->whole_key = *text == '\0';
  literal_init (&self->literals[0]);
  return parse (self, error) ? g_steal_pointer (&self) : NULL;
}

SutPattern *
sut_pattern_new (const char *text, GError **error)
{
  return pattern_new (text, FALSE, error);
}

SutPattern *
sut_pattern_new_substitution (const char *text, GError **error)
{
  return pattern_new (text, TRUE, error);
}

void
sut_pattern_free (SutPattern *self)
{
  for (guint i = 0; i <= self->n_wildcards; i++)
    {
      g_string_free (self->literals[i].text, TRUE);
      g_string_free (self->literals[i].loose, TRUE);
    }
  for (guint i = 0; i < self->n_wildcards; i++)
    g_free (self->wildcards[i].name);
  g_free (self->text);
  g_free (self);
}

const char *
sut_pattern_get_text (const SutPattern *self)
{
  return self->text;
}

const char *
sut_pattern_get_prefix (const SutPattern *self)
{
  return self->literals[0].text->str;
}

/* Returns: where @self ends if it stands at @at; else NULL. */
static const char *
literal_match (const Literal *self, const char *at)
{
  for (gsize i = 0; i < self->text->len; i++)
    if (at[i] != self->text->str[i] && !(self->loose->str[i] && sut_is_separator (at[i])))
      return NULL;
  return at + self->text->len;
}

static gboolean
may_end_at (const SutPattern *self, const char *at)
{
  const GString *loose = self->literals[self->n_wildcards].loose;

  if (*at == '\0')
    return TRUE;
  /* `model/` names the node as well as `model` does. */
  return !self->whole_key && (sut_is_separator (*at) || (loose->len > 0 && loose->str[loose->len - 1]));
}

/* Each wildcard is reached at ever earlier places, and tries its ends from the last to the first. So the ends
 * from @failed_from[index] on have failed before, and no end is tried twice. */
static gboolean
match_from (const SutPattern *self, guint index, const char *at, const char **failed_from, SutMatch *match)
{
  const char *start = literal_match (&self->literals[index], at);
  const char *end = start;
  gboolean crosses;

  if (!start)
    return FALSE;
  if (index == self->n_wildcards)
    {
      match->rest = start;
      return may_end_at (self, start);
    }

  crosses = self->wildcards[index].crosses_separators;
  while (*end && end != failed_from[index] && (crosses || !sut_is_separator (*end)))
    end++;
  for (gssize length = end - start - (end == failed_from[index]); length >= !crosses; length--)
    {
      match->captures[index] = (SutCapture){ start, (gsize) length };
      if (match_from (self, index + 1, start + length, failed_from, match))
        return TRUE;
      failed_from[index] = start + length;
    }
  return FALSE;
}

static int
find_wildcard (const SutPattern *self, const char *name)
{
  for (guint i = 0; i < self->n_wildcards; i++)
    if (g_str_equal (self->wildcards[i].name, name))
      return (int) i;
  return -1;
}

static gboolean
repeated_captures_agree (const SutPattern *self, const SutMatch *match)
{
  for (guint i = 1; i < self->n_wildcards; i++)
    {
      const SutCapture *first = &match->captures[find_wildcard (self, self->wildcards[i].name)];
      const SutCapture *again = &match->captures[i];

      if (first->length != again->length || strncmp (first->start, again->start, first->length) != 0)
        return FALSE;
    }
  return TRUE;
}

gboolean
sut_pattern_match (const SutPattern *self, const char *key, SutMatch *match)
{
  const char *failed_from[SUT_MAX_CAPTURES];
  SutMatch unused;

  if (!match)
    match = &unused;
  for (guint i = 0; i < self->n_wildcards; i++)
    failed_from[i] = NULL;
  match->pattern = self;
  return match_from (self, 0, key, failed_from, match) && repeated_captures_agree (self, match);
}

gboolean
sut_pattern_captures (const SutPattern *self, const char *name)
{
  return find_wildcard (self, name) >= 0;
}

gboolean
sut_match_get_number (const SutMatch *self, const char *name, gint64 *number)
{
  int index = find_wildcard (self->pattern, name);
  g_autofree char *text =
      index < 0 ? NULL : g_strndup (self->captures[index].start, self->captures[index].length);

  return text && g_ascii_isdigit (*text) && g_ascii_string_to_signed (text, 10, 0, G_MAXINT32, number, NULL);
}

void
sut_match_set (SutMatch *self, const char *name, const char *text)
{
  int index = find_wildcard (self->pattern, name);

  g_return_if_fail (index >= 0);
  self->captures[index] = (SutCapture){ text, strlen (text) };
}

static gboolean
lookup_number (const char *name, gint64 *value, gpointer match)
{
  return sut_match_get_number (match, name, value);
}

/* The search for a name in a formula that a pattern does not capture. */
typedef struct
{
  const SutPattern *source;
  char *unknown;
} NameCheck;

static gboolean
check_name (const char *name, gint64 *value, gpointer data)
{
  NameCheck *check = data;

  if (!check->unknown && !sut_pattern_captures (check->source, name))
    check->unknown = g_strdup (name);
  return FALSE;
}

/* Returns: (transfer full) (nullable): a name that @self needs and @source does not capture. */
static char *
dup_unknown_name (const Wildcard *self, const SutPattern *source)
{
  NameCheck check = { source, NULL };
  gint64 value;

  if (self->is_formula)
    sut_formula_evaluate (self->name, check_name, &check, &value);
  else
    check_name (self->name, &value, &check);
  return check.unknown;
}

gboolean
sut_pattern_check_substitution (const SutPattern *self, const SutPattern *source, GError **error)
{
  for (guint i = 0; i < self->n_wildcards; i++)
    {
      g_autofree char *name = dup_unknown_name (&self->wildcards[i], source);

      if (!name)
        continue;
      if (*name == '*')
        return sut_fail (error, SUT_ERROR_USAGE,
                         _ ("“%s” has more * than “%s”, so there is nothing to fill in."), self->text,
                         source->text);
      return sut_fail (error, SUT_ERROR_USAGE, _ ("“%s” uses {%s}, which “%s” does not capture."), self->text,
                       name, source->text);
    }
  return TRUE;
}

char *
sut_pattern_substitute (const SutPattern *self, const SutMatch *match)
{
  GString *key = g_string_new (self->literals[0].text->str);
  const char *rest = match->rest;
  gboolean at_separator;

  for (guint i = 0; i < self->n_wildcards; i++)
    {
      const Wildcard *wildcard = &self->wildcards[i];
      int source = find_wildcard (match->pattern, wildcard->name);
      gint64 number;

      if (wildcard->is_formula)
        {
          if (sut_formula_evaluate (wildcard->name, lookup_number, (gpointer) match, &number)
                  != SUT_FORMULA_OK
              || number < 0)
            return g_string_free (key, TRUE);
          g_string_append_printf (key, "%" G_GINT64_FORMAT, number);
        }
      else if (source >= 0)
        g_string_append_len (key, match->captures[source].start, (gssize) match->captures[source].length);
      g_string_append (key, self->literals[i + 1].text->str);
    }

  /* One separator joins the new node to the rest, whichever of the two patterns spelt it out. */
  at_separator = key->len == 0 || sut_is_separator (key->str[key->len - 1]);
  if (at_separator && sut_is_separator (*rest))
    rest++;
  else if (!at_separator && *rest && !sut_is_separator (*rest))
    rest--;
  return g_string_free (g_string_append (key, rest), FALSE);
}

static GString *
escape (const char *key, gboolean exact)
{
  GString *pattern = g_string_new (NULL);

  for (const char *p = key; *p; p++)
    {
      gboolean looks_like_option = p == key && g_str_has_prefix (key, "--");

      if (strchr ("*{}\\", *p) || looks_like_option || (sut_is_separator (*p) && (exact || !p[1])))
        g_string_append_c (pattern, '\\');
      g_string_append_c (pattern, *p);
    }
  return pattern;
}

char *
sut_pattern_escape_node (const char *key)
{
  return g_string_free (escape (key, FALSE), FALSE);
}

char *
sut_pattern_escape (const char *key)
{
  return g_string_free (g_string_append (escape (key, TRUE), KEY_END), FALSE);
}
