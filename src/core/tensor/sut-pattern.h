/* Patterns of keys. A pattern matches a whole key, or an inner node and so everything below it.
 *
 *   . /    either separator         {n}    captures a run without separators
 *   *      any run of characters    {n*}   captures any run
 *   \x     exactly x                {$}    last: the key ends here, so no inner node matches
 *
 * Matching takes time linear in the key for each part of the pattern. Immutable; any thread may use one. */
#pragma once

#include "core/io/sut-error.h"

#define SUT_MAX_CAPTURES 32

typedef struct _SutPattern SutPattern;

typedef struct
{
  const char *start;
  gsize length;
} SutCapture;

/* It borrows from the key and the pattern. */
typedef struct
{
  const SutPattern *pattern;
  const char *rest; /* what follows the matched node in the key; "" if the whole key matched */
  SutCapture captures[SUT_MAX_CAPTURES];
} SutMatch;

static inline gboolean
sut_is_separator (char c)
{
  return c == '.' || c == '/';
}

/* Returns: (transfer full): NULL with SUT_ERROR_USAGE if @text is written wrongly. */
SutPattern *sut_pattern_new (const char *text, GError **error);
/* The same for a pattern that is only filled in, and so may compute: `{n+1}`, as in sut-formula.h. */
SutPattern *sut_pattern_new_substitution (const char *text, GError **error);
void sut_pattern_free (SutPattern *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutPattern, sut_pattern_free)

const char *sut_pattern_get_text (const SutPattern *self);
/* Returns: (transfer none): what every matching key starts with, give or take the kind of separator. */
const char *sut_pattern_get_prefix (const SutPattern *self);

/* @match: (nullable) (out). Wildcards take as much as they can. */
gboolean sut_pattern_match (const SutPattern *self, const char *key, SutMatch *match);

gboolean sut_pattern_captures (const SutPattern *self, const char *name);
/* Returns: FALSE unless the capture called @name is a number. */
gboolean sut_match_get_number (const SutMatch *self, const char *name, gint64 *number);
/* Makes the capture called @name stand for @text, which @self borrows. */
void sut_match_set (SutMatch *self, const char *name, const char *text);

/* Fails unless @source captures everything that @self uses. The nth `*` stands for @source's nth `*`. */
gboolean sut_pattern_check_substitution (const SutPattern *self, const SutPattern *source, GError **error);
/* Returns: (transfer full): @self with the captures of @match filled in, followed by its rest. NULL if
 * it computes, and that gives no number or a negative one. */
char *sut_pattern_substitute (const SutPattern *self, const SutMatch *match);

/* Returns: (transfer full): a readable pattern for the node @key, and so for all that is below it. */
char *sut_pattern_escape_node (const char *key);
/* Returns: (transfer full): a pattern that matches @key and no other. Where the table is at hand,
 * sut_keys_dup_pattern() finds a plainer one. */
char *sut_pattern_escape (const char *key);
