/* The matcher pairs the layers of a stacked tensor one by one. Here they become one suggestion again. */
#include "core/analysis/match/sut-matcher-private.h"

#include <string.h>

static const SutKey *
get_key (const SutKeyList *side, const GArray *keys, guint index)
{
  return sut_key_list_get (side, g_array_index (keys, guint, index));
}

/* Of the suggestions for the layers of one tensor: which of their keys are layers, and which are whole. */
typedef struct
{
  const SutKeyList *stacked, *whole;
  SutLayering layering;
} Sides;

static GArray *
get_stacked (const Sides *sides, const SutSuggestion *suggestion)
{
  return sides->layering == SUT_LAYERS_STACK ? suggestion->targets : suggestion->sources;
}

static GArray *
get_whole (const Sides *sides, const SutSuggestion *suggestion)
{
  return sides->layering == SUT_LAYERS_STACK ? suggestion->sources : suggestion->targets;
}

/* Whether @key is @first with @layer added to the number at @place. `--unstack` can only count from 0. */
static gboolean
is_in_layer (const Sides *sides, const char *first, const char *key, gsize place, guint layer)
{
  char *first_rest, *rest;
  guint64 start = g_ascii_strtoull (first + place, &first_rest, 10);

  return strncmp (first, key, place) == 0 && g_ascii_isdigit (key[place])
         && g_ascii_strtoull (key + place, &rest, 10) == start + layer && g_str_equal (rest, first_rest)
         && (start == 0 || sides->layering == SUT_LAYERS_STACK);
}

static const char *
get_whole_key (const Sides *sides, const SutSuggestion *suggestion, guint index)
{
  guint position = get_key (sides->whole, get_whole (sides, suggestion), index)->position;

  return sut_checkpoint_get (sides->whole->table, position)->path->key;
}

/* Whether the rule that makes the first of @layers makes number @layer too. */
static gboolean
follows_rule (const Sides *sides, SutSuggestion *const *layers, guint layer)
{
  const SutSuggestion *first = layers[0], *one = layers[layer];

  if (one->axis != first->axis || one->groups != first->groups || one->sources->len != first->sources->len
      || one->targets->len != first->targets->len
      || !g_strv_equal ((const char *const *) one->operations, (const char *const *) first->operations))
    return FALSE;
  for (guint i = 0; i < get_stacked (sides, one)->len; i++)
    {
      const SutKey *key = get_key (sides->stacked, get_stacked (sides, one), i);
      const SutKey *leader = get_key (sides->stacked, get_stacked (sides, first), 0);

      if (key->layer != layer || key->n_layers != leader->n_layers || key->layer_axis != leader->layer_axis
          || key->position != get_key (sides->stacked, get_stacked (sides, first), i)->position)
        return FALSE;
    }
  for (guint i = 0; i < get_whole (sides, one)->len; i++)
    {
      const char *start = get_whole_key (sides, first, i);
      gsize place = sut_suggestion_find_layer_number (start, get_whole_key (sides, layers[1], i));

      if (get_key (sides->whole, get_whole (sides, one), i)->n_layers > 0
          || !is_in_layer (sides, start, get_whole_key (sides, one, i), place, layer))
        return FALSE;
    }
  return TRUE;
}

/* Returns: (transfer full) (nullable) */
static SutSuggestion *
join_layers (const Sides *sides, const GPtrArray *group)
{
  SutSuggestion *const *layers = (SutSuggestion *const *) group->pdata;
  SutSuggestion *joined;

  if (g_ptr_array_find ((GPtrArray *) group, NULL, NULL))
    return NULL;
  for (guint i = 0; i < group->len; i++)
    if (!follows_rule (sides, layers, i))
      return NULL;
  joined = sut_suggestion_new ();
  g_strfreev (joined->operations);
  joined->operations = g_strdupv (layers[0]->operations);
  joined->axis = layers[0]->axis;
  joined->groups = layers[0]->groups;
  joined->layering = sides->layering;
  joined->n_layers = group->len;
  joined->layer_axis = get_key (sides->stacked, get_stacked (sides, layers[0]), 0)->layer_axis;
  joined->sure = TRUE;
  for (guint i = 0; i < get_stacked (sides, layers[0])->len; i++)
    g_array_append_vals (get_stacked (sides, joined),
                         &get_key (sides->stacked, get_stacked (sides, layers[0]), i)->position, 1);
  for (guint i = 0; i < group->len; i++)
    {
      const GArray *keys = get_whole (sides, layers[i]);

      g_array_append_vals (get_whole (sides, joined), keys->data, keys->len);
      joined->reason = joined->sure ? layers[i]->reason : joined->reason;
      joined->sure &= layers[i]->sure;
    }
  return joined;
}

static void
add_stacks (const Sides *sides, const GPtrArray *singles, GPtrArray *suggestions)
{
  g_autoptr (GHashTable) groups =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref);
  GHashTableIter iter;
  GPtrArray *group;

  for (guint i = 0; i < singles->len; i++)
    {
      const SutKey *key = get_key (sides->stacked, get_stacked (sides, singles->pdata[i]), 0);

      if (key->n_layers == 0)
        continue;
      group = g_hash_table_lookup (groups, GUINT_TO_POINTER (key->position));
      if (!group)
        {
          group = g_ptr_array_new ();
          g_ptr_array_set_size (group, (int) key->n_layers);
          g_hash_table_insert (groups, GUINT_TO_POINTER (key->position), group);
        }
      group->pdata[key->layer] = singles->pdata[i];
    }
  g_hash_table_iter_init (&iter, groups);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &group))
    {
      SutSuggestion *joined = join_layers (sides, group);

      if (joined)
        g_ptr_array_add (suggestions, joined);
    }
}

static gboolean
has_layer (const SutKeyList *side, const GArray *keys)
{
  for (guint i = 0; i < keys->len; i++)
    if (get_key (side, keys, i)->n_layers > 0)
      return TRUE;
  return FALSE;
}

void
sut_match_stacks (const SutKeyList *sources, const SutKeyList *targets, GPtrArray *suggestions)
{
  g_autoptr (GPtrArray) singles = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_suggestion_unref);

  for (guint i = suggestions->len; i-- > 0;)
    {
      const SutSuggestion *suggestion = suggestions->pdata[i];

      if (has_layer (sources, suggestion->sources) || has_layer (targets, suggestion->targets))
        g_ptr_array_add (singles, g_ptr_array_steal_index_fast (suggestions, i));
    }
  add_stacks (&(Sides){ sources, targets, SUT_LAYERS_UNSTACK }, singles, suggestions);
  add_stacks (&(Sides){ targets, sources, SUT_LAYERS_STACK }, singles, suggestions);
}
