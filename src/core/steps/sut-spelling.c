#include "core/steps/sut-spelling.h"

#include "core/model/sut-keys.h"
#include "core/steps/sut-drop.h"
#include "core/steps/sut-link-auto.h"
#include "core/steps/sut-suggestion-steps.h"

typedef struct
{
  SutLinks *wanted;
  SutCheckpoint *source, *table;
  SutState *state; /* after the steps so far */
  SutProposal *proposal;
} Speller;

/* Takes @proposal. */
static void
add_steps (Speller *self, SutProposal *proposal)
{
  sut_proposal_extend (self->proposal, &self->state, proposal);
  sut_proposal_free (proposal);
}

/* Returns: (nullable): the link that @target should have, if the steps so far have not made it. */
static const SutLink *
get_lacking (Speller *self, guint target)
{
  const SutLink *wanted = sut_links_get (self->wanted, target);
  const SutLink *made = sut_links_get (self->state->links, target);

  return wanted && !(made && sut_link_equal (made, wanted)) ? wanted : NULL;
}

static SutSuggestion *
suggest (const SutLink *link)
{
  SutSuggestion *suggestion = sut_suggestion_new ();

  g_array_append_vals (suggestion->sources, link->sources, link->n_sources);
  g_strfreev (suggestion->operations);
  suggestion->operations = g_strsplit (link->route.operations, " ", -1);
  suggestion->axis = link->route.axis;
  return suggestion;
}

static int
compare_starts (gconstpointer a, gconstpointer b, gpointer links)
{
  gint64 first = sut_links_get (links, *(const guint *) a)->route.start;
  gint64 second = sut_links_get (links, *(const guint *) b)->route.start;

  return (first > second) - (first < second);
}

/* The length of the axis that @part is split from. */
static gint64
measure_whole (Speller *self, const SutLink *part)
{
  SutRoute route = part->route;
  g_autoptr (SutLink) whole = NULL;

  route.is_part = FALSE;
  whole = sut_link_new (self->source, part->sources, part->n_sources, &route, NULL);
  return whole ? whole->tensor->shape[route.axis] : 0;
}

/* Whether the targets of @suggestion, which it puts in order, need no sizes to be told. */
static gboolean
is_complete (Speller *self, SutSuggestion *suggestion)
{
  const SutLink *link = NULL;
  gint64 end = 0;

  g_array_sort_with_data (suggestion->targets, compare_starts, self->wanted);
  for (guint i = 0; i < suggestion->targets->len; i++)
    {
      link = sut_links_get (self->wanted, g_array_index (suggestion->targets, guint, i));
      if (link->route.start != end)
        return FALSE;
      end += link->route.length;
    }
  return link && suggestion->targets->len > 1 && end == measure_whole (self, link);
}

/* All but stacks and splits with gaps. */
static void
add_rules (Speller *self)
{
  g_autoptr (GPtrArray) owned = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_suggestion_unref);
  g_autoptr (GHashTable) splits = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) suggestions = g_ptr_array_new ();

  for (guint i = 0; i < self->table->entries->len; i++)
    {
      const SutLink *link = get_lacking (self, i);
      g_autofree char *split = NULL;
      SutSuggestion *suggestion = NULL;

      if (!link || link->route.layering != SUT_LAYERS_NONE)
        continue;
      if (link->route.is_part)
        {
          split = g_strdup_printf ("%u %d %s", link->sources[0], link->route.axis, link->route.operations);
          suggestion = g_hash_table_lookup (splits, split);
        }
      if (!suggestion)
        g_ptr_array_add (owned, suggestion = suggest (link));
      if (split)
        g_hash_table_insert (splits, g_steal_pointer (&split), suggestion);
      g_array_append_val (suggestion->targets, i);
    }
  for (guint i = 0; i < owned->len; i++)
    {
      SutSuggestion *suggestion = owned->pdata[i];

      if (!sut_links_get (self->wanted, g_array_index (suggestion->targets, guint, 0))->route.is_part
          || is_complete (self, suggestion))
        g_ptr_array_add (suggestions, suggestion);
    }
  add_steps (self, sut_propose_suggestions (self->state, suggestions));
}

static void
add_operations (GPtrArray *words, const SutRoute *route)
{
  g_auto (GStrv) operations = g_strsplit (route->operations, " ", -1);

  for (char **operation = operations; *operation; operation++)
    g_ptr_array_add (words, g_strconcat ("--then=", *operation, NULL));
}

/* What lies around the part goes to keys that the template lacks. */
static void
add_part (Speller *self, const SutLink *link, const char *key)
{
  const SutRoute *route = &link->route;
  g_autoptr (GPtrArray) words = g_ptr_array_new_null_terminated (0, g_free, TRUE);
  g_autofree char *target = sut_keys_dup_pattern (self->table, key);
  gint64 sizes[] = { route->start, route->length, measure_whole (self, link) - route->start - route->length };
  const char *names[] = { "unused.before", target, "unused.after" };
  g_autoptr (GString) list = g_string_new (NULL);

  g_ptr_array_add (words, g_strdup ("link"));
  g_ptr_array_add (words, sut_keys_dup_pattern (
                              self->source, sut_checkpoint_get (self->source, link->sources[0])->path->key));
  for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++)
    if (sizes[i] > 0)
      {
        g_ptr_array_add (words, g_strconcat ("--to=", names[i], NULL));
        g_string_append_printf (list, "%s%" G_GINT64_FORMAT, list->len > 0 ? "," : "", sizes[i]);
      }
  g_ptr_array_add (words, g_strconcat ("--sizes=", list->str, NULL));
  g_ptr_array_add (words, g_strdup_printf ("--axis=%d", route->axis));
  add_operations (words, route);
  sut_proposal_add_step (self->proposal, &self->state, (const char *const *) words->pdata);
}

static void
add_stack (Speller *self, const SutLink *link, const char *key)
{
  const char *from[] = { sut_checkpoint_get (self->source, link->sources[0])->path->key, NULL };
  g_autoptr (GPtrArray) options = g_ptr_array_new_null_terminated (0, g_free, TRUE);

  g_ptr_array_add (options, g_strdup (link->route.layering == SUT_LAYERS_STACK ? "--stack" : "--unstack"));
  g_ptr_array_add (options, g_strdup ("n"));
  g_ptr_array_add (options, g_strdup_printf ("--layer-axis=%d", link->route.layer_axis));
  add_operations (options, &link->route);
  add_steps (self, sut_propose_rule (self->state, &(SutDrop){ from, (const char *[]){ key, NULL },
                                                              (const char *const *) options->pdata }));
}

/* Returns: whether the rules make all the wanted links, and fill no other key. */
static gboolean
spell_links (Speller *self)
{
  add_rules (self);
  for (guint i = 0; i < self->table->entries->len; i++)
    {
      const SutLink *link = get_lacking (self, i);
      const char *key = sut_checkpoint_get (self->table, i)->path->key;

      if (link && link->route.layering != SUT_LAYERS_NONE)
        add_stack (self, link, key);
      else if (link && link->route.is_part)
        add_part (self, link, key);
      if (get_lacking (self, i))
        return FALSE;
    }
  return sut_links_count_newly_filled (self->state->links, self->wanted) == 0;
}

static SutProposal *
spell_map (SutState *before, SutLinks *wanted)
{
  g_autoptr (SutProposal) proposal = sut_proposal_new ();
  Speller self = { wanted, sut_links_get_source (wanted), sut_links_get_template (wanted)->checkpoint,
                   sut_state_ref (before), proposal };
  gboolean exact = spell_links (&self);

  sut_state_unref (self.state);
  return exact ? g_steal_pointer (&proposal) : NULL;
}

GPtrArray *
sut_step_spell_out (SutStep *step, SutState *before, SutState *after)
{
  gboolean has_linked =
      g_str_equal (sut_step_get_step_type (step)->name, "link") && after->links != before->links;
  g_autoptr (SutProposal) proposal = NULL;

  if (has_linked && sut_step_has (step, "auto"))
    proposal = sut_link_auto_propose (before);
  else if (has_linked && sut_step_has (step, "map"))
    proposal = spell_map (before, after->links);
  if (!proposal)
    {
      proposal = sut_proposal_new ();
      g_ptr_array_add (proposal->steps, sut_step_ref (step));
    }
  return g_ptr_array_ref (proposal->steps);
}
