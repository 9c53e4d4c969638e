#include "core/analysis/match/sut-matcher-private.h"

SutSuggestion *
sut_suggestion_new (void)
{
  SutSuggestion *self = g_atomic_rc_box_new0 (SutSuggestion);

  self->sources = g_array_new (FALSE, FALSE, sizeof (guint));
  self->targets = g_array_new (FALSE, FALSE, sizeof (guint));
  self->axis = SUT_NO_AXIS;
  self->operations = g_new0 (char *, 1);
  return self;
}

SutSuggestion *
sut_suggestion_ref (SutSuggestion *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
suggestion_clear (gpointer data)
{
  SutSuggestion *self = data;

  g_array_unref (self->sources);
  g_array_unref (self->targets);
  g_strfreev (self->operations);
}

void
sut_suggestion_unref (SutSuggestion *self)
{
  g_atomic_rc_box_release_full (self, suggestion_clear);
}

gsize
sut_suggestion_find_layer_number (const char *first, const char *next)
{
  gsize place = 0;

  while (first[place] && first[place] == next[place])
    place++;
  while (place > 0 && g_ascii_isdigit (first[place - 1]))
    place--;
  return place;
}

static int
compare_targets (gconstpointer a, gconstpointer b)
{
  guint first = g_array_index ((*(SutSuggestion *const *) a)->targets, guint, 0);
  guint second = g_array_index ((*(SutSuggestion *const *) b)->targets, guint, 0);

  return (first > second) - (first < second);
}

GPtrArray *
sut_matcher_suggest (SutModel *model, SutLinks *links, SutMatchMethod method, SutJob *job, GError **error)
{
  g_autoptr (GPtrArray) suggestions = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_suggestion_unref);
  g_autoptr (SutMapping) mapping = sut_mapping_new (links);

  if (method == SUT_MATCH_BY_VALUES ? !sut_match_by_values (mapping, suggestions, job, error)
                                    : !sut_match_by_names (model, mapping, suggestions, job, error))
    return NULL;
  g_ptr_array_sort (suggestions, compare_targets);
  return g_steal_pointer (&suggestions);
}
