/* The matcher sees both sub-trees under one name, and all other keys as settled. It still sees the whole of
 * both models, which alone tells how square matrices and attention heads are laid out. */
#include "core/steps/sut-drop-match.h"

#include "core/analysis/match/sut-matcher-private.h"

#include <string.h>

static gboolean
is_below (SutCheckpoint *table, guint position, const char *node)
{
  const char *key = sut_checkpoint_get (table, position)->path->key;

  return g_str_has_prefix (key, node) && sut_is_separator (key[strlen (node)]);
}

static guint
count_below (SutCheckpoint *table, const GArray *positions, const char *node)
{
  guint count = 0;

  for (guint i = 0; i < positions->len; i++)
    count += is_below (table, g_array_index (positions, guint, i), node);
  return count;
}

/* Returns: (transfer full): @model with its keys in the same order, and @node called @name. */
static SutModel *
rename_node (SutModel *model, const char *node, const char *name)
{
  g_autoptr (SutCheckpoint) table = sut_checkpoint_derive (model->checkpoint);

  for (guint i = 0; i < model->checkpoint->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (model->checkpoint, i);
      g_autofree char *key = is_below (model->checkpoint, i, node)
                                 ? g_strconcat (name, entry->path->key + strlen (node), NULL)
                                 : NULL;
      g_autoptr (SutPath) path = key ? sut_path_new_flat (key) : NULL;
      g_autoptr (SutEntry) renamed = sut_entry_derive (entry, path, NULL);

      sut_checkpoint_add (table, renamed);
    }
  return sut_model_derive (model, table);
}

/* Gives @links those of @state, and those that the matcher is sure of elsewhere, for it to learn from. */
static void
add_context (SutLinks *links, SutState *state, const char *from, const char *to)
{
  SutCheckpoint *source = state->model->checkpoint,
                *table = sut_links_get_template (state->links)->checkpoint;
  g_autoptr (GPtrArray) suggestions =
      sut_matcher_suggest (state->model, state->links, SUT_MATCH_BY_NAMES, NULL, NULL);

  for (guint i = 0; i < table->entries->len; i++)
    if (sut_links_is_filled (state->links, i))
      sut_links_set (links, i, (SutLink *) sut_links_get (state->links, i));
  for (guint i = 0; suggestions && i < suggestions->len; i++)
    {
      const SutSuggestion *suggestion = suggestions->pdata[i];
      g_autofree char *operations = g_strjoinv (" ", suggestion->operations);
      SutRoute route = { .operations = operations, .axis = SUT_NO_AXIS };
      g_autoptr (SutLink) link = NULL;

      if (!suggestion->sure || count_below (source, suggestion->sources, from) > 0
          || count_below (table, suggestion->targets, to) > 0)
        continue;
      link = sut_link_new (source, (guint *) suggestion->sources->data, 1, &route, NULL);
      sut_links_set (links, g_array_index (suggestion->targets, guint, 0), link);
    }
}

/* The matcher passes over plain values, and over keys that are tied to linked ones. */
static void
hide_outside (SutKeyFate *fates, SutCheckpoint *table, const char *node, SutKeyStatus hidden)
{
  for (guint i = 0; i < table->entries->len; i++)
    if (fates[i].status != SUT_KEY_LINKED && !is_below (table, i, node))
      fates[i].status = hidden;
}

static gboolean
has_open_key (SutLinks *links, const char *node)
{
  SutCheckpoint *table = sut_links_get_template (links)->checkpoint;

  for (guint i = 0; i < table->entries->len; i++)
    if (is_below (table, i, node) && !sut_links_is_filled (links, i))
      return TRUE;
  return FALSE;
}

static GPtrArray *
suggest_within (SutState *state, const char *from, const char *to)
{
  /* The prefix keeps the sub-trees apart from their like in other layers. */
  g_autofree char *name = g_strconcat ("dropped.", to, NULL);
  g_autoptr (SutModel) model = rename_node (state->model, from, name);
  g_autoptr (SutModel) template_model = rename_node (sut_links_get_template (state->links), to, name);
  g_autoptr (SutLinks) links = sut_links_new (model->checkpoint, template_model);
  g_autoptr (SutMapping) mapping = NULL;
  GPtrArray *suggestions = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_suggestion_unref);

  add_context (links, state, from, to);
  mapping = sut_mapping_new (links);
  hide_outside (mapping->sources, model->checkpoint, name, SUT_KEY_VALUE);
  hide_outside (mapping->targets, template_model->checkpoint, name, SUT_KEY_TIED);
  sut_match_by_names (model, mapping, suggestions, NULL, NULL);
  return suggestions;
}

GPtrArray *
sut_drop_match (SutState *state, const char *from, const char *to)
{
  SutCheckpoint *table = sut_links_get_template (state->links)->checkpoint;
  g_autoptr (GPtrArray) all = has_open_key (state->links, to) ? suggest_within (state, from, to) : NULL;
  GPtrArray *sure = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_suggestion_unref);

  for (guint i = 0; all && i < all->len; i++)
    {
      SutSuggestion *one = all->pdata[i];

      if (one->sure && count_below (state->model->checkpoint, one->sources, from) == one->sources->len
          && count_below (table, one->targets, to) == one->targets->len)
        g_ptr_array_add (sure, sut_suggestion_ref (one));
    }
  return sure;
}
