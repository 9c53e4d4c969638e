#include "core/steps/sut-suggestion-stacks.h"

#include <string.h>

#define DIGITS "0123456789"

static guint
count_per_layer (const SutSuggestion *self, gboolean of_targets)
{
  gboolean layered = self->layering == (of_targets ? SUT_LAYERS_UNSTACK : SUT_LAYERS_STACK);

  return (of_targets ? self->targets : self->sources)->len / (layered ? self->n_layers : 1);
}

GStrv
sut_suggestion_dup_words (const SutSuggestion *model, const GPtrArray *patterns)
{
  GPtrArray *words = g_ptr_array_new ();
  guint n_sources = count_per_layer (model, FALSE);

  g_ptr_array_add (words, g_strdup ("link"));
  for (guint i = n_sources; i < patterns->len; i++)
    g_ptr_array_add (words, g_strconcat ("--to=", patterns->pdata[i], NULL));
  if (model->axis != SUT_NO_AXIS)
    g_ptr_array_add (words, g_strdup_printf ("--axis=%d", model->axis));
  if (model->groups > 0)
    g_ptr_array_add (words, g_strdup_printf ("--groups=%" G_GINT64_FORMAT, model->groups));
  if (model->layering != SUT_LAYERS_NONE)
    g_ptr_array_add (words, g_strdup (model->layering == SUT_LAYERS_STACK ? "--stack=n" : "--unstack=n"));
  if (model->layer_axis > 0)
    g_ptr_array_add (words, g_strdup_printf ("--layer-axis=%d", model->layer_axis));
  for (char **operation = model->operations; *operation; operation++)
    g_ptr_array_add (words, g_strconcat ("--then=", *operation, NULL));
  g_ptr_array_add (words, g_strdup ("--"));
  for (guint i = 0; i < n_sources; i++)
    g_ptr_array_add (words, g_strdup (patterns->pdata[i]));
  g_ptr_array_add (words, NULL);
  return (GStrv) g_ptr_array_free (words, FALSE);
}

typedef char *(*EscapeFunc) (const char *key);

static char *
dup_escaped (SutCheckpoint *table, const GArray *positions, guint index, EscapeFunc escape)
{
  return escape (sut_checkpoint_get (table, g_array_index (positions, guint, index))->path->key);
}

static void
replace_number (GPtrArray *patterns, guint index, gsize place, const char *capture)
{
  g_autofree char *text = patterns->pdata[index];

  patterns->pdata[index] =
      g_strdup_printf ("%.*s%s%s", (int) place, text, capture, text + place + strspn (text + place, DIGITS));
}

/* Returns: (transfer full): the keys of one layer, sources first, with {n} for its number. */
static GPtrArray *
list_patterns (SutLinks *links, const SutSuggestion *self, EscapeFunc escape)
{
  GPtrArray *patterns = g_ptr_array_new_with_free_func (g_free);

  for (int of_targets = FALSE; of_targets <= TRUE; of_targets++)
    {
      SutCheckpoint *table =
          of_targets ? sut_links_get_template (links)->checkpoint : sut_links_get_source (links);
      const GArray *keys = of_targets ? self->targets : self->sources;
      guint count = count_per_layer (self, of_targets);

      for (guint i = 0; i < count; i++)
        {
          char *first = dup_escaped (table, keys, i, escape);
          g_autofree char *next = count < keys->len ? dup_escaped (table, keys, count + i, escape) : NULL;

          g_ptr_array_add (patterns, first);
          if (next)
            replace_number (patterns, patterns->len - 1, sut_suggestion_find_layer_number (first, next),
                            "{n}");
        }
    }
  return patterns;
}

/* Experts are stacked in every layer. Puts {m} for the first number, if all @patterns have the same. */
static void
capture_outer_number (GPtrArray *patterns)
{
  const char *first = (char *) patterns->pdata[0] + strcspn (patterns->pdata[0], DIGITS);
  gsize length = strspn (first, DIGITS);

  for (guint i = 0; i < patterns->len; i++)
    {
      const char *number = (char *) patterns->pdata[i] + strcspn (patterns->pdata[i], DIGITS);

      if (length == 0 || strspn (number, DIGITS) != length || strncmp (number, first, length) != 0)
        return;
    }
  for (guint i = 0; i < patterns->len; i++)
    replace_number (patterns, i, strcspn (patterns->pdata[i], DIGITS), "{m}");
}

/* Whether the pattern that the rule matches finds the layers of @count suggestions like @model, and no more.
 */
static gboolean
matches_just (SutLinks *links, const SutSuggestion *model, const GPtrArray *patterns, guint count)
{
  gboolean stacks = model->layering == SUT_LAYERS_STACK;
  g_autoptr (SutPattern) pattern =
      sut_pattern_new (patterns->pdata[stacks ? 0 : count_per_layer (model, FALSE)], NULL);
  g_autoptr (GArray) matches = NULL;

  if (!pattern)
    return FALSE;
  matches = sut_key_index_match (
      stacks ? sut_links_get_source_index (links) : sut_links_get_template_index (links), pattern);
  return matches->len == count * model->n_layers;
}

/* Returns: whether one rule makes all of @group. */
static gboolean
write_escaped (SutLinks *links, const GPtrArray *group, EscapeFunc escape, SutStackRuleFunc add,
               gpointer data)
{
  g_autoptr (GPtrArray) patterns = list_patterns (links, group->pdata[0], escape);
  g_auto (GStrv) words = NULL;

  if (group->len > 1)
    capture_outer_number (patterns);
  if (!matches_just (links, group->pdata[0], patterns, group->len))
    return FALSE;
  words = sut_suggestion_dup_words (group->pdata[0], patterns);
  add (data, (const char *const *) words, group);
  return TRUE;
}

/* The same, in the plainer spelling unless that matches further keys. */
static gboolean
write_group (SutLinks *links, const GPtrArray *group, SutStackRuleFunc add, gpointer data)
{
  return write_escaped (links, group, sut_pattern_escape_node, add, data)
         || write_escaped (links, group, sut_pattern_escape, add, data);
}

static char *
dup_wide_rule (SutLinks *links, const SutSuggestion *suggestion)
{
  g_autoptr (GPtrArray) patterns = list_patterns (links, suggestion, sut_pattern_escape);
  g_auto (GStrv) words = NULL;

  capture_outer_number (patterns);
  words = sut_suggestion_dup_words (suggestion, patterns);
  return g_strjoinv ("\n", words);
}

void
sut_suggestions_write_stacks (SutLinks *links, const GPtrArray *suggestions, SutStackRuleFunc add,
                              gpointer data)
{
  g_autoptr (GHashTable) by_rule = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) groups = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);

  for (guint i = 0; i < suggestions->len; i++)
    {
      SutSuggestion *suggestion = suggestions->pdata[i];
      g_autofree char *rule = suggestion->n_layers > 0 ? dup_wide_rule (links, suggestion) : NULL;
      GPtrArray *group = rule ? g_hash_table_lookup (by_rule, rule) : NULL;

      if (rule && !group)
        {
          group = g_ptr_array_new ();
          g_ptr_array_add (groups, group);
          g_hash_table_insert (by_rule, g_steal_pointer (&rule), group);
        }
      if (group)
        g_ptr_array_add (group, suggestion);
    }
  for (guint i = 0; i < groups->len; i++)
    {
      const GPtrArray *group = groups->pdata[i];

      if (!write_group (links, group, add, data))
        for (guint j = 0; j < group->len; j++)
          write_group (links, &(GPtrArray){ &group->pdata[j], 1 }, add, data);
    }
}
