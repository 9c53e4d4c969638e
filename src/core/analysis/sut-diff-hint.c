/* Noticing that two checkpoints would pair up but for a wrapper around one side's keys. */
#include "config.h"

#include "core/analysis/sut-diff.h"

#include "core/tensor/sut-pattern.h"

#include <string.h>

/* Levels of a wrapper such as `state_dict/model.module.` */
#define MAX_WRAPPER_DEPTH 6

typedef struct
{
  GPtrArray *paired;   /* the keys that both sides have */
  GHashTable *only[2]; /* the keys of tensors that only A has, and only B */
} Keys;

/* Returns: (transfer full): for each wrapper, how many of @wrapped are one of @bare without it. */
static GHashTable *
count_wrappers (GHashTable *wrapped, GHashTable *bare)
{
  GHashTable *votes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GHashTableIter iter;
  gpointer key;

  g_hash_table_iter_init (&iter, wrapped);
  while (g_hash_table_iter_next (&iter, &key, NULL))
    {
      const char *start = key;
      int depth = 0;

      for (const char *c = start; *c != '\0' && depth < MAX_WRAPPER_DEPTH; c++)
        {
          depth += sut_is_separator (*c);
          if (sut_is_separator (*c) && c > start && g_hash_table_contains (bare, c + 1))
            {
              char *prefix = g_strndup (start, c + 1 - start);
              guint count = GPOINTER_TO_UINT (g_hash_table_lookup (votes, prefix));

              g_hash_table_insert (votes, prefix, GUINT_TO_POINTER (count + 1));
            }
        }
    }
  return votes;
}

/* Improves @best with the commonest wrapper of one side; among equals, with the first in byte order. */
static void
consider_side (const Keys *keys, gboolean in_a, SutDiffHint *best)
{
  g_autoptr (GHashTable) votes = count_wrappers (keys->only[!in_a], keys->only[in_a]);
  GHashTableIter iter;
  gpointer prefix, count;

  g_hash_table_iter_init (&iter, votes);
  while (g_hash_table_iter_next (&iter, &prefix, &count))
    if (GPOINTER_TO_UINT (count) > best->gained
        || (GPOINTER_TO_UINT (count) == best->gained && g_strcmp0 (prefix, best->prefix) < 0))
      {
        g_free (best->prefix);
        *best = (SutDiffHint){ g_strdup (prefix), in_a, GPOINTER_TO_UINT (count) };
      }
}

/* The pairs that the step would break up. */
static guint
count_lost (const Keys *keys, const SutDiffHint *hint)
{
  guint lost = 0;

  for (guint i = 0; i < keys->paired->len; i++)
    lost += !hint->in_a || g_str_has_prefix (keys->paired->pdata[i], hint->prefix);
  return lost;
}

static char *
write_step (const SutDiffHint *hint)
{
  gsize length = strlen (hint->prefix) - 1;
  g_autofree char *node = g_strndup (hint->prefix, length);
  g_autofree char *escaped = sut_pattern_escape_node (node);
  g_autofree char *wrapped =
      g_strdup_printf ("%s%c%s", escaped, hint->prefix[length], hint->in_a ? "{k*}" : "{k}");
  g_autofree char *quoted = g_shell_quote (wrapped);

  return hint->in_a ? g_strdup_printf ("rename %s '{k}'", quoted)
                    : g_strdup_printf ("rename '{k*}' %s", quoted);
}

SutDiffHint *
sut_diff_find_hint (SutDiff *self)
{
  g_autoptr (GPtrArray) paired = g_ptr_array_new ();
  g_autoptr (GHashTable) only_a = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) only_b = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (SutDiffHint) hint = g_new0 (SutDiffHint, 1);
  Keys keys = { paired, { only_a, only_b } };
  guint lost, lonely;

  for (guint i = 0; i < sut_diff_get_length (self); i++)
    {
      const SutDiffPair *pair = sut_diff_get_pair (self, i);

      if (!sut_diff_pair_has_tensor (pair))
        continue;
      if (pair->a != NULL && pair->b != NULL)
        g_ptr_array_add (paired, (gpointer) pair->key);
      else
        g_hash_table_add (pair->a != NULL ? only_a : only_b, (gpointer) pair->key);
    }

  consider_side (&keys, TRUE, hint);
  consider_side (&keys, FALSE, hint);
  if (hint->prefix == NULL)
    return NULL;

  /* A wrapper is around most of a model; a few keys that happen to end alike are chance. */
  lost = count_lost (&keys, hint);
  lonely = MIN (g_hash_table_size (only_a), g_hash_table_size (only_b));
  if (hint->gained <= paired->len || 2 * hint->gained < lonely)
    return NULL;
  hint->gained -= lost;
  hint->step = write_step (hint);
  return g_steal_pointer (&hint);
}

void
sut_diff_hint_free (SutDiffHint *self)
{
  g_free (self->prefix);
  g_free (self->step);
  g_free (self);
}
