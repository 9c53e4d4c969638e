#include "app/keys/sut-link-suggestions.h"

static int
compare_pieces (gconstpointer a, gconstpointer b, gpointer links)
{
  const SutRoute *first = &sut_links_get (links, *(const guint *) a)->route;
  const SutRoute *second = &sut_links_get (links, *(const guint *) b)->route;

  if (first->layer != second->layer)
    return first->layer < second->layer ? -1 : 1;
  return (first->start > second->start) - (first->start < second->start);
}

/* Returns: (transfer full): without targets yet. */
static SutSuggestion *
suggestion_new (const SutLink *link)
{
  SutSuggestion *self = sut_suggestion_new ();
  const SutRoute *route = &link->route;

  g_array_append_vals (self->sources, link->sources, link->n_sources);
  g_strfreev (self->operations);
  self->operations = g_strsplit (route->operations, " ", -1);
  self->axis = route->axis;
  self->groups = route->groups > 1 ? route->groups : 0;
  self->layering = route->layering;
  self->layer_axis = route->layer_axis;
  self->n_layers = route->layering == SUT_LAYERS_STACK ? (guint) route->layer : 0;
  return self;
}

/* Returns: FALSE if some layers have lost their links, so that no rule for all of them is meant. */
static gboolean
settle_layers (SutSuggestion *self, SutLinks *links)
{
  const SutEntry *source =
      sut_checkpoint_get (sut_links_get_source (links), g_array_index (self->sources, guint, 0));

  if (self->layering != SUT_LAYERS_UNSTACK)
    return TRUE;
  self->n_layers = (guint) source->tensor->shape[self->layer_axis];
  return self->n_layers > 0 && self->targets->len % self->n_layers == 0;
}

GPtrArray *
sut_links_list_as_suggestions (SutLinks *links, const GArray *targets)
{
  GPtrArray *suggestions = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_suggestion_unref);
  /* By their first source, those that have a target for each piece of it. */
  g_autoptr (GHashTable) wholes = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < targets->len; i++)
    {
      guint target = g_array_index (targets, guint, i);
      const SutLink *link = sut_links_get (links, target);
      SutSuggestion *suggestion;

      if (sut_link_is_piece (link) && g_hash_table_contains (wholes, GUINT_TO_POINTER (link->sources[0])))
        continue;
      suggestion = suggestion_new (link);
      g_ptr_array_add (suggestions, suggestion);
      if (sut_link_is_piece (link))
        g_hash_table_insert (wholes, GUINT_TO_POINTER (link->sources[0]), suggestion);
      else
        g_array_append_val (suggestion->targets, target);
    }
  for (guint target = 0; target < sut_links_get_template (links)->checkpoint->entries->len; target++)
    {
      const SutLink *link = sut_links_get (links, target);
      SutSuggestion *whole = link != NULL && sut_link_is_piece (link)
                                 ? g_hash_table_lookup (wholes, GUINT_TO_POINTER (link->sources[0]))
                                 : NULL;

      if (whole != NULL && whole->layering == link->route.layering)
        g_array_append_val (whole->targets, target);
    }
  for (guint i = suggestions->len; i-- > 0;)
    {
      SutSuggestion *suggestion = suggestions->pdata[i];

      g_array_sort_with_data (suggestion->targets, compare_pieces, links);
      if (!settle_layers (suggestion, links))
        g_ptr_array_remove_index (suggestions, i);
    }
  return suggestions;
}
