/* A query, a key and a value, or the like, taken together as the counterpart of one fused tensor. */
#include "core/analysis/match/sut-roles-private.h"

#include <string.h>

#define PARTS (SUT_QKV | SUT_GATE | SUT_UP)
/* A layer with more matrices than this is not searched. */
#define MAX_SIBLINGS 256

/* Returns: how many bytes the two names share at their starts and at their ends. */
static gsize
measure_likeness (const SutRole *a, const SutRole *b)
{
  gsize x = strlen (a->name), y = strlen (b->name), start = 0, end = 0;

  while (start < MIN (x, y) && a->name[start] == b->name[start])
    start++;
  while (start + end < MIN (x, y) && a->name[x - end - 1] == b->name[y - end - 1])
    end++;
  return start + end;
}

/* Whether the names differ in one level only, as `attn.q.linear` and `attn.k.linear` do. */
static gboolean
are_siblings (const SutRole *a, const SutRole *b)
{
  g_auto (GStrv) first = g_strsplit (a->name, ".", -1);
  g_auto (GStrv) second = g_strsplit (b->name, ".", -1);
  guint i = 0, differences = 0;

  for (; first[i] && second[i]; i++)
    differences += !g_str_equal (first[i], second[i]);
  return differences == 1 && !first[i] && !second[i];
}

/* Returns: (nullable): the one of @roles that is @part, in the layers of @first and named most like it. */
static SutRole *
find_member (const GPtrArray *roles, const SutRole *first, SutMeaning part)
{
  SutRole *best = NULL;

  for (guint i = 0; i < roles->len; i++)
    {
      SutRole *role = roles->pdata[i];

      if ((role->meaning & PARTS) == part && sut_role_has_layers_of (role, first)
          && are_siblings (role, first)
          && (!best || measure_likeness (role, first) > measure_likeness (best, first)))
        best = role;
    }
  return best;
}

static void
add_bundle (GPtrArray *roles, SutRole *const *members, guint count)
{
  SutRole *bundle = g_memdup2 (members[0], sizeof (SutRole));

  bundle->name = g_strdup (bundle->name);
  bundle->modules = g_ptr_array_ref (bundle->modules);
  bundle->words = g_array_ref (bundle->words);
  bundle->open = g_array_new (FALSE, FALSE, sizeof (guint));
  bundle->n_members = count;
  bundle->n_places = 0;
  for (guint i = 0; i < count; i++)
    {
      bundle->members[i] = members[i];
      bundle->parameters &= members[i]->parameters;
      bundle->meaning |= members[i]->meaning;
      bundle->said |= members[i]->said;
    }
  g_ptr_array_add (roles, bundle);
}

/* A block that runs attention and its feed-forward side by side may fuse all that reads its input. */
static void
add_parallel_bundles (GPtrArray *roles, const GPtrArray *group, SutRole **members)
{
  for (guint i = 0; i < group->len; i++)
    {
      members[3] = group->pdata[i];
      if (members[3]->said & SUT_FEED_FORWARD && !(members[3]->meaning & (SUT_DOWN | SUT_GATE))
          && sut_role_has_layers_of (members[3], members[0]))
        add_bundle (roles, members, 4);
    }
}

static void
add_bundles_of (GPtrArray *roles, const GPtrArray *group, SutRole *first)
{
  static const SutMeaning kinds[][SUT_MAX_MEMBERS] = {
    { SUT_QUERY, SUT_KEY, SUT_VALUE },
    { SUT_KEY, SUT_VALUE },
    { SUT_GATE, SUT_UP },
    { SUT_UP, SUT_GATE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    {
      SutRole *members[SUT_MAX_MEMBERS] = { first };
      guint count = 1;

      if ((first->meaning & PARTS) != kinds[i][0])
        continue;
      while (kinds[i][count] && (members[count] = find_member (group, first, kinds[i][count])))
        count++;
      if (kinds[i][count])
        continue;
      add_bundle (roles, members, count);
      if (count == 3 && first->stack_length > 0)
        add_parallel_bundles (roles, group, members);
    }
}

void
sut_roles_add_bundles (GPtrArray *roles)
{
  g_autoptr (SutGroups) layers = sut_groups_new ();

  for (guint i = 0; i < roles->len; i++)
    {
      SutRole *role = roles->pdata[i];
      gsize length = role->stack_length > 0 ? role->stack_length : sut_role_measure_parent (role);

      if (role->meaning & (PARTS | SUT_FEED_FORWARD) && !(role->meaning & SUT_NORM)
          && sut_role_get_weight (role)->rank >= 2)
        sut_groups_add (layers, g_strndup (role->name, length), role);
    }
  for (guint i = 0; i < layers->list->len; i++)
    {
      const GPtrArray *group = sut_groups_get (layers, i)->items;

      for (guint j = 0; j < group->len && group->len <= MAX_SIBLINGS; j++)
        add_bundles_of (roles, group, group->pdata[j]);
    }
}
