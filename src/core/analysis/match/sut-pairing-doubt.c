/* What only the finished pairing shows: a pair that was sure on its own may not fit with the others. */
#include "config.h"

#include "core/analysis/match/sut-rivals.h"

#include <glib/gi18n-lib.h>
#include <string.h>

/* The order of more equal modules than this is not checked. */
#define MAX_RIVALS 256
/* Nor are blocks further around a module than this. */
#define MAX_LEVELS 12

/* A module that only one layer has was paired without knowing which layer is which. */
static void
doubt_stray (SutPairing *self, SutPair *pair)
{
  if (!self->neighbours || !pair->sure || pair->source->stack_length + pair->target->stack_length == 0
      || MIN (pair->source->modules->len, pair->target->modules->len) > 1
      || g_str_equal (pair->source->name, pair->target->name)
      || pair->source->meaning & pair->target->meaning & (SUT_RELATIVE | SUT_PATCH)
      || !sut_neighbours_object (self->neighbours, sut_pair_get_first_key (pair, TRUE),
                                 sut_pair_get_first_key (pair, FALSE)))
    return;
  sut_pair_doubt (pair, _ ("The keys beside it are linked to another part of the model."));
}

/* Marks the keys of @pair's source or target, if the other of the two lies outside the layers. */
static void
mark_unnumbered (const SutPair *pair, guint8 *sources, guint8 *targets)
{
  for (guint i = 0; i < pair->links->len; i++)
    {
      const SutPairLink *link = &g_array_index (pair->links, SutPairLink, i);

      sources[sut_role_get_module (pair->source, link->source)->keys[link->parameter]] =
          pair->target->stack_length == 0;
      targets[sut_role_get_module (pair->target, link->target)->keys[link->parameter]] =
          pair->source->stack_length == 0;
    }
}

static gboolean
has_marked_weight (const SutRole *role, const guint8 *marks)
{
  for (guint i = 0; i < role->modules->len && sut_role_has (role, SUT_PARAMETER_WEIGHT); i++)
    if (marks[sut_role_get_module (role, i)->keys[SUT_PARAMETER_WEIGHT]])
      return TRUE;
  return FALSE;
}

/* Where one side gives a layer a name instead of a number, equal numbers may be different layers. */
static void
doubt_shifted (SutPairing *self)
{
  g_autofree guint8 *sources = g_new0 (guint8, self->source_keys.keys->len + 1);
  g_autofree guint8 *targets = g_new0 (guint8, self->target_keys.keys->len + 1);

  for (guint i = 0; i < self->kept->len; i++)
    mark_unnumbered (&g_array_index (self->kept, SutPair, i), sources, targets);
  for (guint i = 0; i < self->kept->len; i++)
    {
      SutPair *pair = &g_array_index (self->kept, SutPair, i);

      if (pair->sure && pair->by_numbers && pair->source->modules->len != pair->target->modules->len
          && (has_marked_weight (pair->source, sources) || has_marked_weight (pair->target, targets)))
        sut_pair_doubt (pair, _ ("The two sides do not have the same layers."));
    }
}

/* Returns: negative if @a comes before @b, positive if after, and 0 unless one stack holds them both. */
static int
compare_depths (const SutModule *a, const SutModule *b)
{
  const char *mark = strchr (a->role->name, SUT_LAYER_MARK);

  if (!mark || strncmp (a->role->name, b->role->name, (gsize) (mark - a->role->name) + 1) != 0)
    return 0;
  return sut_numbers_compare (&a->layers, &b->layers);
}

static gboolean
are_crossed (const SutPair *a, const SutPair *b, gboolean by_source)
{
  SutNumbers first = sut_name_read_numbers (sut_pair_get_first_module (a, by_source)->name);
  SutNumbers second = sut_name_read_numbers (sut_pair_get_first_module (b, by_source)->name);
  int own = sut_numbers_compare (&first, &second);
  int partners =
      compare_depths (sut_pair_get_first_module (a, !by_source), sut_pair_get_first_module (b, !by_source));

  return own != 0 && partners != 0 && (own < 0) != (partners < 0);
}

/* Returns: (transfer full): a name for all the modules that differ from @module only in their numbers. */
static char *
dup_rivalry (const SutModule *module)
{
  SutNumbers numbers;
  g_autofree char *family = sut_name_dup_family (module->name, &numbers);

  return g_strdup_printf ("%s %u", family, sut_sizes_hash (sut_role_get_weight (module->role)));
}

/* Where only numbers tell two modules apart and their partners come in the other order, the two may have been
 * exchanged. */
static void
doubt_crossed (SutPairing *self, gboolean by_source)
{
  g_autoptr (SutGroups) rivalries = sut_groups_new ();

  for (guint i = 0; i < self->kept->len; i++)
    {
      SutPair *pair = &g_array_index (self->kept, SutPair, i);

      sut_groups_add (rivalries, dup_rivalry (sut_pair_get_first_module (pair, by_source)), pair);
    }
  for (guint i = 0; i < rivalries->list->len; i++)
    {
      const GPtrArray *rivals = sut_groups_get (rivalries, i)->items;
      guint count = MIN (rivals->len, MAX_RIVALS);

      for (guint j = 0; j < count; j++)
        for (guint k = 0; k < count; k++)
          if (are_crossed (rivals->pdata[j], rivals->pdata[k], by_source))
            sut_pair_doubt (rivals->pdata[j], _ ("Another key would fit about as well."));
    }
}

static gboolean
is_linked_matrix (const SutRoles *side, const SutModule *module)
{
  return sut_role_is_matrix (module->role) && side->taken[module->keys[SUT_PARAMETER_WEIGHT]];
}

static gboolean
is_loose_amendment (const SutRoles *side, const SutModule *module)
{
  return sut_role_has (module->role, SUT_PARAMETER_WEIGHT) && !side->taken[module->keys[SUT_PARAMETER_WEIGHT]]
         && (module->role->said & SUT_AMENDS || sut_role_has (module->role, SUT_PARAMETER_MEAN));
}

static void
cut_level (char *name)
{
  char *dot = strrchr (name, '.');

  *(dot ? dot : name) = '\0';
}

/* Returns: (transfer full): for each block, by its name, the linked matrices in it. */
static SutGroups *
list_blocks (const SutRoles *side)
{
  SutGroups *blocks = sut_groups_new ();

  for (guint i = 0; i < side->modules->len; i++)
    {
      SutModule *module = side->modules->pdata[i];
      g_autofree char *name = is_linked_matrix (side, module) ? g_strdup (module->name) : NULL;

      for (int level = 0; name && *name && level < MAX_LEVELS; level++, cut_level (name))
        sut_groups_add (blocks, g_strdup (name), module);
    }
  return blocks;
}

/* Adds to @amended the role of each matrix that is alone in its block with such a tensor. */
static void
find_amended (const SutRoles *side, GHashTable *amended)
{
  g_autoptr (SutGroups) blocks = NULL;

  for (guint i = 0; i < side->modules->len; i++)
    {
      const SutModule *module = side->modules->pdata[i];
      g_autofree char *name = is_loose_amendment (side, module) ? g_strdup (module->name) : NULL;
      const GPtrArray *matrices = NULL;

      if (name && !blocks)
        blocks = list_blocks (side);
      for (int level = 0; name && *name && !matrices && level < MAX_LEVELS; level++, cut_level (name))
        matrices = sut_groups_find (blocks, name);
      if (matrices && matrices->len == 1)
        g_hash_table_add (amended, ((SutModule *) matrices->pdata[0])->role);
    }
}

/* A scale, an adapter or a batch norm that only one side has is, on the other, folded into its matrix. */
static void
doubt_amended (SutPairing *self)
{
  g_autoptr (GHashTable) amended = g_hash_table_new (NULL, NULL);

  find_amended (self->sources, amended);
  find_amended (self->targets, amended);
  for (guint i = 0; i < self->kept->len; i++)
    {
      SutPair *pair = &g_array_index (self->kept, SutPair, i);

      if (g_hash_table_contains (amended, pair->source->members[0])
          || g_hash_table_contains (amended, pair->target->members[0]))
        sut_pair_doubt (pair, _ ("A tensor that belongs to it has no partner, so one side may have folded "
                                 "that into its values."));
    }
}

void
sut_pairing_doubt (SutPairing *self)
{
  doubt_amended (self);
  doubt_shifted (self);
  doubt_crossed (self, TRUE);
  doubt_crossed (self, FALSE);
  for (guint i = 0; i < self->kept->len; i++)
    doubt_stray (self, &g_array_index (self->kept, SutPair, i));
  sut_rivals_doubt (self);
}
