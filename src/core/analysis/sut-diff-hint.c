/* Noticing that two checkpoints would pair up but for how their keys begin. Each key that only A has looks
 * for the key that only B has with the longest ending in common, and votes for the two beginnings. */
#include "config.h"

#include "core/analysis/sut-diff.h"

#include "core/tensor/sut-pattern.h"

#include <string.h>

/* Levels of a wrapper such as `state_dict/model.module.` */
#define MAX_WRAPPER_DEPTH 5

/* The first @length_a bytes of @key_a stand where the first @length_b of @key_b do. */
typedef struct
{
  const char *key_a, *key_b;
  gsize length_a, length_b;
  guint votes;
} Candidate;

/* Returns: (nullable): what follows the next separator. */
static const char *
skip_level (const char *text)
{
  const char *separator = strpbrk (text, "./");

  return separator != NULL && separator[1] != '\0' ? separator + 1 : NULL;
}

/* Returns: (transfer full): from each ending to the key that has it. An ending that several have leads to
 * the key that is nothing but that ending, or else to NULL. */
static GHashTable *
index_endings (const GPtrArray *keys)
{
  GHashTable *endings = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < keys->len; i++)
    {
      const char *ending = skip_level (keys->pdata[i]);

      for (int depth = 0; ending != NULL && depth < MAX_WRAPPER_DEPTH; depth++, ending = skip_level (ending))
        g_hash_table_insert (endings, (gpointer) ending,
                             g_hash_table_contains (endings, ending) ? NULL : keys->pdata[i]);
    }
  for (guint i = 0; i < keys->len; i++)
    g_hash_table_insert (endings, keys->pdata[i], keys->pdata[i]);
  return endings;
}

static gboolean
find_candidate (const char *key, GHashTable *endings, Candidate *candidate)
{
  const char *ending = key;

  for (int depth = 0; ending != NULL && depth <= MAX_WRAPPER_DEPTH; depth++, ending = skip_level (ending))
    {
      const char *other = g_hash_table_lookup (endings, ending);

      if (other != NULL)
        {
          *candidate = (Candidate){ key, other, ending - key, strlen (other) - strlen (ending), 0 };
          return TRUE;
        }
    }
  return FALSE;
}

static Candidate
elect (const GPtrArray *only_a, const GPtrArray *only_b)
{
  g_autoptr (GHashTable) endings = index_endings (only_b);
  g_autoptr (GHashTable) votes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Candidate best = { 0 }, candidate;

  for (guint i = 0; i < only_a->len; i++)
    if (find_candidate (only_a->pdata[i], endings, &candidate))
      {
        char *ballot = g_strdup_printf ("%zu %.*s%.*s", candidate.length_a, (int) candidate.length_a,
                                        candidate.key_a, (int) candidate.length_b, candidate.key_b);

        candidate.votes = GPOINTER_TO_UINT (g_hash_table_lookup (votes, ballot)) + 1;
        g_hash_table_insert (votes, ballot, GUINT_TO_POINTER (candidate.votes));
        if (candidate.votes > best.votes)
          best = candidate;
      }
  return best;
}

/* Returns: (transfer full): a quoted pattern: @prefix, which is empty or ends in a separator, and @capture.
 */
static char *
write_pattern (const char *prefix, const char *capture)
{
  gsize length = *prefix != '\0' ? strlen (prefix) - 1 : 0;
  g_autofree char *node = g_strndup (prefix, length);
  g_autofree char *escaped = length > 0 ? sut_pattern_escape_node (node) : g_strdup ("");
  g_autofree char *pattern = g_strconcat (escaped, prefix + length, capture, NULL);

  return g_shell_quote (pattern);
}

/* @paired: the keys that both sides have; the step breaks up those that it renames. */
static SutDiffHint *
make_hint (const Candidate *best, const GPtrArray *paired)
{
  SutDiffHint *hint = g_new (SutDiffHint, 1);
  char *prefix_a = g_strndup (best->key_a, best->length_a),
       *prefix_b = g_strndup (best->key_b, best->length_b);
  g_autofree char *from = write_pattern (prefix_a, "{k*}");
  g_autofree char *to = write_pattern (prefix_b, "{k}");

  hint->in_a = best->length_a > 0;
  hint->prefix = hint->in_a ? prefix_a : prefix_b;
  hint->other_prefix = hint->in_a ? prefix_b : prefix_a;
  hint->step = g_strdup_printf ("rename %s %s", from, to);
  hint->gained = best->votes;
  for (guint i = 0; i < paired->len; i++)
    hint->gained -= g_str_has_prefix (paired->pdata[i], prefix_a);
  return hint;
}

SutDiffHint *
sut_diff_find_hint (SutDiff *self)
{
  g_autoptr (GPtrArray) paired = g_ptr_array_new ();
  g_autoptr (GPtrArray) only_a = g_ptr_array_new ();
  g_autoptr (GPtrArray) only_b = g_ptr_array_new ();
  Candidate best;

  for (guint i = 0; i < sut_diff_get_length (self); i++)
    {
      const SutDiffPair *pair = sut_diff_get_pair (self, i);

      if (sut_diff_pair_has_tensor (pair))
        g_ptr_array_add (pair->b == NULL ? only_a : pair->a == NULL ? only_b : paired, (gpointer) pair->key);
    }

  /* A wrapper is around most of a model; a few keys that happen to end alike are chance. */
  best = elect (only_a, only_b);
  if (best.votes <= paired->len || 2 * best.votes <= MIN (only_a->len, only_b->len))
    return NULL;
  return make_hint (&best, paired);
}

void
sut_diff_hint_free (SutDiffHint *self)
{
  g_free (self->prefix);
  g_free (self->other_prefix);
  g_free (self->step);
  g_free (self);
}
