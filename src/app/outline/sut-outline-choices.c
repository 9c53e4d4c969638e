/* Which groups are open and which node is wanted. These choices go by key, and so outlive an outline. */
#include "app/outline/sut-outline-model-private.h"

/* A new outline opens level by level for as long as it stays within this many rows. */
#define OPENING_ROWS 24

void
sut_outline_choices_unfold (SutOutlineModel *self, guint group)
{
  self->flags[group] |= NODE_UNFOLDED;
  g_hash_table_add (self->unfolded, g_strdup (node_at (self, group)->key));
}

static guint
count_child_rows (SutOutlineModel *self, guint group)
{
  guint count = 0;

  for (guint i = group + 1; i < node_at (self, group)->end; i = node_at (self, i)->end)
    count += get_repeats (self, i) != SUT_REPEAT;
  return count;
}

void
sut_outline_choices_decide (SutOutlineModel *self, guint node, gboolean open)
{
  self->flags[node] = (self->flags[node] & ~NODE_OPEN) | NODE_DECIDED | (open ? NODE_OPEN : 0);
  g_hash_table_insert (self->choices, g_strdup (node_at (self, node)->key), GINT_TO_POINTER (open));
}

static void
recall_choices (SutOutlineModel *self)
{
  for (guint i = 1; i < sut_outline_get_n_nodes (self->outline); i++)
    {
      gpointer open;

      if (node_at (self, i)->entry == NULL
          && g_hash_table_lookup_extended (self->choices, node_at (self, i)->key, NULL, &open))
        self->flags[i] = NODE_DECIDED | (open != NULL ? NODE_OPEN : 0);
    }
  for (guint i = 0; i < sut_outline_get_n_nodes (self->outline); i++)
    if (node_at (self, i)->entry == NULL && g_hash_table_contains (self->unfolded, node_at (self, i)->key))
      self->flags[i] |= NODE_UNFOLDED;
}

/* Decides on the groups of @least_tensors or more that show and have no choice yet, alike for all of them.
 * Returns: whether that opened any. */
static gboolean
open_next_level (SutOutlineModel *self, guint least_tensors)
{
  g_autoptr (GArray) groups = g_array_new (FALSE, FALSE, sizeof (guint));
  guint n_rows = 0;

  for (guint i = 1; i < sut_outline_get_n_nodes (self->outline);)
    {
      const SutOutlineNode *node = node_at (self, i);

      if (get_repeats (self, i) == SUT_REPEAT)
        {
          i = node->end;
          continue;
        }
      n_rows++;

      if (node->entry == NULL && node->totals.tensors >= least_tensors
          && (self->flags[i] & NODE_DECIDED) == 0)
        {
          g_array_append_val (groups, i);
          n_rows += count_child_rows (self, i);
        }
      i = (self->flags[i] & NODE_OPEN) != 0 ? i + 1 : node->end;
    }

  for (guint i = 0; i < groups->len; i++)
    sut_outline_choices_decide (self, g_array_index (groups, guint, i), n_rows <= OPENING_ROWS);
  return groups->len > 0 && n_rows <= OPENING_ROWS;
}

void
sut_outline_choices_open_ancestors (SutOutlineModel *self, guint node)
{
  for (guint up = node; self->repeats != NULL && up != SUT_OUTLINE_ROOT; up = node_at (self, up)->parent)
    if (self->repeats[up] == SUT_REPEAT)
      sut_outline_choices_unfold (self, node_at (self, up)->parent);
  for (guint up = node_at (self, node)->parent; up != SUT_OUTLINE_NONE && up != SUT_OUTLINE_ROOT;
       up = node_at (self, up)->parent)
    {
      sut_outline_choices_decide (self, up, TRUE);
      self->flags[up] &= ~NODE_SHUT_IN_RESULTS;
    }
}

/* A renamed leaf is known by its origin. */
static guint
find_wanted (SutOutlineModel *self)
{
  SutEntry *origin = self->wanted_entry != NULL ? self->wanted_entry->origin : NULL;
  guint found;

  if (self->wanted_key == NULL)
    return SUT_OUTLINE_ROOT;

  found = sut_outline_find (self->outline, self->wanted_key, self->wanted_entry == NULL);
  if (found != SUT_OUTLINE_NONE)
    return found;
  for (guint i = 0; origin != NULL && i < sut_outline_get_n_nodes (self->outline); i++)
    if (node_at (self, i)->entry != NULL && node_at (self, i)->entry->origin == origin)
      return i;
  return sut_outline_find_nearest (self->outline, self->wanted_key);
}

void
sut_outline_choices_set_wanted (SutOutlineModel *self, const SutOutlineNode *node)
{
  g_clear_pointer (&self->wanted_key, g_free);
  g_clear_pointer (&self->wanted_entry, sut_entry_unref);
  if (node == NULL)
    return;
  self->wanted_key = g_strdup (node->key);
  self->wanted_entry = node->entry != NULL ? sut_entry_ref (node->entry) : NULL;
}

void
sut_outline_choices_recall (SutOutlineModel *self)
{
  guint n_tensors = node_at (self, SUT_OUTLINE_ROOT)->totals.tensors;
  /* Beside weights, groups of plain values stay shut. */
  guint least = MIN (n_tensors, 1);

  recall_choices (self);
  /* The trunk first, so that a few small heads do not use up the rows. */
  while (open_next_level (self, MAX (n_tensors / 3, least)))
    ;
  while (open_next_level (self, least))
    ;
  self->selected = find_wanted (self);
  sut_outline_choices_open_ancestors (self, self->selected);
}
