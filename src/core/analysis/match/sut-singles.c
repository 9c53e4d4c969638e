#include "core/analysis/match/sut-singles.h"

/* Returns: 0 for what comes before the layers, 1 for those, and 2 for what follows them. */
static int
get_phase (const SutRole *role)
{
  if (role->stack_length > 0)
    return 1;
  if (role->said & (SUT_BEFORE | SUT_EMBEDDING) || role->meaning & SUT_PATCH)
    return 0;
  return role->said & (SUT_FINAL | SUT_HEAD | SUT_OUT | SUT_AFTER) ? 2 : 1;
}

/* As a network would run them: by their numbers, and else as the file has them. */
static int
compare_keys (const SutRoles *side, guint a, guint b)
{
  SutNumbers first = sut_name_read_numbers (side->module_of[a]->name),
             second = sut_name_read_numbers (side->module_of[b]->name);
  int order = get_phase (side->module_of[a]->role) - get_phase (side->module_of[b]->role);

  order = order != 0 ? order : sut_numbers_compare (&first, &second);
  return order != 0 ? order : (a > b) - (a < b);
}

void
sut_single_free (gpointer data)
{
  g_array_unref (((SutRole *) data)->open);
  g_free (data);
}

static int
compare_singles (gconstpointer a, gconstpointer b, gpointer side)
{
  return compare_keys (side, sut_role_get_open_key (*(SutRole *const *) a),
                       sut_role_get_open_key (*(SutRole *const *) b));
}

GPtrArray *
sut_singles_list (SutRoles *side, const GPtrArray *roles, GPtrArray *owner)
{
  GPtrArray *singles = g_ptr_array_new ();

  for (guint i = 0; i < roles->len; i++)
    {
      SutRole *role = roles->pdata[i];

      for (guint j = 0; j < role->open->len; j++)
        {
          SutRole *single = g_memdup2 (role, sizeof (SutRole));

          single->whole = role;
          single->open = g_array_new (FALSE, FALSE, sizeof (guint));
          g_array_append_val (single->open, g_array_index (role->open, guint, j));
          g_ptr_array_add (singles, single);
          g_ptr_array_add (owner, single);
        }
    }
  g_ptr_array_sort_with_data (singles, compare_singles, side);
  for (guint i = 0; i < singles->len; i++)
    ((SutRole *) singles->pdata[i])->rank = ((float) i + 0.5F) / (float) singles->len;
  return singles;
}
