/* What a role does in its model, from its place among its siblings. */
#include "core/analysis/match/sut-roles-private.h"

#include <string.h>

/* More siblings than this are not put in order. */
#define MAX_SIBLINGS 256

void
sut_roles_visit_groups (GPtrArray *roles, SutRoleGroupFunc dup_group, guint min_size,
                        void (*visit) (GPtrArray *group))
{
  g_autoptr (SutGroups) groups = sut_groups_new ();

  for (guint i = 0; i < roles->len; i++)
    {
      char *name = dup_group (roles->pdata[i]);

      if (name)
        sut_groups_add (groups, name, roles->pdata[i]);
    }
  for (guint i = 0; i < groups->list->len; i++)
    {
      GPtrArray *group = sut_groups_get (groups, i)->items;

      if (group->len >= min_size && group->len <= MAX_SIBLINGS)
        visit (group);
    }
}

static int
compare_by_numbers (gconstpointer a, gconstpointer b)
{
  SutNumbers first, second;

  g_free (sut_name_dup_family ((*(SutRole *const *) a)->name, &first));
  g_free (sut_name_dup_family ((*(SutRole *const *) b)->name, &second));
  return sut_numbers_compare (&first, &second);
}

/* The roles that differ only in a number, and have one size and kind. */
static char *
dup_numbered_group (const SutRole *role)
{
  SutNumbers numbers;
  g_autofree char *family = sut_name_dup_family (role->name, &numbers);

  if (numbers.count == 0)
    return NULL;
  return g_strdup_printf ("%s %" G_GINT64_FORMAT " %d", family, sut_sizes_count (sut_role_get_weight (role)),
                          sut_role_is_matrix (role));
}

static void
place_by_numbers (GPtrArray *group)
{
  g_ptr_array_sort (group, compare_by_numbers);
  for (guint i = 0; i < group->len; i++)
    {
      SutRole *role = group->pdata[i];

      role->place = i;
      role->n_places = group->len;
    }
}

static char *
dup_family (const SutRole *role)
{
  SutNumbers numbers;
  g_autofree char *family = sut_name_dup_family (role->name, &numbers);

  return numbers.count > 0 ? g_strdup_printf ("%s %d", family, sut_role_is_matrix (role)) : NULL;
}

static void
count_by_numbers (GPtrArray *group)
{
  guint count = 0;

  g_ptr_array_sort (group, compare_by_numbers);
  for (guint i = 0; i < group->len; i++)
    {
      count += i == 0 || compare_by_numbers (&group->pdata[i - 1], &group->pdata[i]) != 0;
      ((SutRole *) group->pdata[i])->number = count - 1;
    }
  for (guint i = 0; i < group->len; i++)
    ((SutRole *) group->pdata[i])->n_numbered = count;
}

static char *
dup_feed_forward_group (const SutRole *role)
{
  gboolean is_open = !(role->meaning & (SUT_DOWN | SUT_GATE | SUT_NORM));

  return role->meaning & SUT_FEED_FORWARD && sut_role_is_matrix (role) && is_open ? dup_numbered_group (role)
                                                                                  : NULL;
}

/* `fc11` and `fc12` are the halves of `fc1`, and come before `fc2`. */
static int
compare_by_digits (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(SutRole *const *) a)->name, (*(SutRole *const *) b)->name);
}

/* `fc1` leads up and `fc2` down. Where two lead up, as `w1` and `w3` do, the first is the gate.
 * That is settled usage with the way down between them, and for `wi_0` and `wi_1`; otherwise a guess.
 * A `w1` and `w2` without a `w3`, and the halves of `fc1`, are mostly the other way round. */
static void
name_feed_forward (GPtrArray *group)
{
  SutRole *first, *second_up = NULL;

  if (group->len > 3)
    return;
  g_ptr_array_sort (group, compare_by_digits);
  first = group->pdata[0];
  for (guint i = 1; i < group->len; i++)
    {
      SutRole *role = group->pdata[i];
      gboolean is_square = sut_role_get_weight (role)->size[0] == sut_role_get_weight (role)->size[1];
      gboolean is_up = role->meaning & SUT_UP
                       || ((!is_square || i == 2)
                           && sut_sizes_equal (sut_role_get_weight (role), sut_role_get_weight (first)));

      role->meaning |= is_up ? SUT_UP : SUT_DOWN;
      role->n_places = 0;
      second_up = is_up ? role : second_up;
    }
  first->meaning = (first->meaning & ~SUT_UP) | (second_up ? SUT_GATE : SUT_UP);
  first->n_places = 0;
  if (second_up && second_up == group->pdata[1] && !(first->said & SUT_UP))
    first->gate_guessed = second_up->gate_guessed = TRUE;
  if (second_up && first->gate_guessed
      && ((group->len == 2 && g_str_has_suffix (first->name, ".w1")) || g_str_has_suffix (first->name, "11")))
    {
      first->meaning ^= SUT_GATE | SUT_UP;
      second_up->meaning ^= SUT_GATE | SUT_UP;
    }
}

static char *
dup_feed_forward_shape (const SutRole *role)
{
  if (!(role->meaning & SUT_FEED_FORWARD) || !sut_role_is_matrix (role))
    return NULL;
  return g_strdup_printf ("%.*s %u", (int) sut_role_measure_parent (role), role->name,
                          sut_sizes_hash (sut_role_get_weight (role)));
}

/* Beside a `v1` that leads up, `w1` is the gate, and a `w2` of the same shape leads down. */
static void
name_gated_unit (GPtrArray *group)
{
  SutMeaning said = 0, next = SUT_GATE;

  for (guint i = 0; i < group->len; i++)
    said |= ((SutRole *) group->pdata[i])->said;
  g_ptr_array_sort (group, compare_by_digits);
  for (guint i = 0; i < group->len && (said & (SUT_VALUE | SUT_UP | SUT_GATE)) == SUT_VALUE; i++)
    {
      SutRole *role = group->pdata[i];

      if (role->said & SUT_VALUE)
        continue;
      role->meaning = (role->meaning & ~(SUT_UP | SUT_GATE | SUT_DOWN)) | next;
      next = SUT_DOWN;
    }
}

static char *
dup_unnamed_attention_group (const SutRole *role)
{
  return role->meaning & SUT_ATTENTION && !(role->said & (SUT_QKV | SUT_OUT)) && sut_role_is_matrix (role)
             ? dup_numbered_group (role)
             : NULL;
}

/* Four matrices that are just numbered were made in this order, as a rule. */
static void
name_attention (GPtrArray *group)
{
  static const SutMeaning parts[] = { SUT_QUERY, SUT_KEY, SUT_VALUE, SUT_OUT };

  for (guint i = 0; i < group->len && group->len == G_N_ELEMENTS (parts); i++)
    {
      SutRole *role = group->pdata[i];

      role->meaning = (role->meaning & ~SUT_OUT) | parts[role->place];
      role->guessed |= parts[role->place];
    }
}

static char *
dup_layer_group (const SutRole *role)
{
  return sut_role_is_matrix (role) ? sut_role_dup_layer (role) : NULL;
}

/* A fused tensor that does not say so: the oblong matrix of an attention without queries, or a way up that is
 * twice the way down. Where that is just called a projection, as in GEGLU, the gate comes last. */
static void
find_fused (GPtrArray *group)
{
  SutMeaning all = 0;

  for (guint i = 0; i < group->len; i++)
    all |= ((SutRole *) group->pdata[i])->meaning;
  for (guint i = 0; i < group->len; i++)
    {
      SutRole *role = group->pdata[i];

      for (guint j = 0;
           j < group->len && !(role->meaning & SUT_FUSED) && !(role->said & (SUT_OUT | SUT_DOWN)); j++)
        {
          const SutRole *other = group->pdata[j];
          gint64 size = sut_sizes_count (sut_role_get_weight (role)),
                 other_size = sut_sizes_count (sut_role_get_weight (other));

          if (role->modules->len != other->modules->len || size <= other_size
              || sut_numbers_compare (&sut_role_get_module (role, 0)->layers,
                                      &sut_role_get_module (other, 0)->layers)
                     != 0)
            continue;
          if (role->meaning & other->meaning & SUT_ATTENTION && !(all & SUT_QKV) && other->meaning & SUT_OUT)
            role->meaning = (role->meaning & ~SUT_OUT) | SUT_QKV | SUT_FUSED;
          else if (role->meaning & other->meaning & SUT_FEED_FORWARD && other->meaning & SUT_DOWN
                   && size - other_size == other_size)
            role->meaning |=
                SUT_GATE | SUT_UP | SUT_FUSED
                | (g_str_has_suffix (role->name, "proj") && !(role->said & (SUT_UP | SUT_GATE | SUT_IN))
                       ? SUT_GATE_LAST
                       : 0);
        }
    }
}

static gboolean
is_twice_as_wide (const SutRole *up, const SutRole *down)
{
  const SutSizes *a = sut_role_get_weight (up), *b = sut_role_get_weight (down);

  if (!(up->meaning & down->meaning & ~up->guessed & SUT_FEED_FORWARD) || a->rank != 2 || b->rank != 2)
    return FALSE;
  for (int axis = 0; axis < 2; axis++)
    if (a->size[!axis] == b->size[axis] && a->size[axis] - b->size[!axis] == b->size[!axis]
        && b->size[!axis] > b->size[axis])
      return TRUE;
  return FALSE;
}

static void
mark_held_gates (GPtrArray *group)
{
  for (guint i = 0; i < group->len; i++)
    for (guint j = 0; j < group->len; j++)
      ((SutRole *) group->pdata[i])->holds_gate |= is_twice_as_wide (group->pdata[i], group->pdata[j]);
}

static char *
dup_outer_stack (const SutRole *role)
{
  const char *mark = strchr (role->name, SUT_LAYER_MARK);

  return mark ? g_strndup (role->name, (gsize) (mark - role->name)) : NULL;
}

/* The way up of a U-Net or an autoencoder is numbered as it runs, or by the stages that it mirrors. */
static void
mark_way_up (GPtrArray *group)
{
  g_autofree char *stack = dup_outer_stack (group->pdata[0]);
  SutMeaning said = sut_lexicon_read (stack, strlen (stack), NULL);
  gboolean convolves = FALSE;

  for (guint i = 0; i < group->len; i++)
    convolves |= sut_sizes_count_long_axes (sut_role_get_weight (group->pdata[i])) > 3;
  for (guint i = 0; i < group->len; i++)
    ((SutRole *) group->pdata[i])->may_count_down = said & SUT_UP || (said & SUT_DECODER && convolves);
}

char *
sut_role_dup_layer (const SutRole *role)
{
  return role->stack_length > 0 ? g_strndup (role->name, role->stack_length) : NULL;
}

/* Returns: (transfer full): the first word of the role's name within its layer, between its separators. */
static char *
dup_first_word (const SutRole *role)
{
  const char *start = role->name + role->stack_length;

  return g_strndup (start, *start ? strcspn (start + 1, "._") + 2 : 0);
}

static void
imply (GPtrArray *group, const char *first_word, SutMeaning meaning)
{
  for (guint i = 0; i < group->len; i++)
    {
      SutRole *role = group->pdata[i];

      if (!g_str_has_prefix (role->name + role->stack_length, first_word))
        continue;
      role->implied = meaning;
      /* Here a `context` is what is attended to, and no stream of text. */
      if (sut_lexicon_read (first_word, strlen (first_word), NULL) & SUT_TEXT)
        role->said &= ~SUT_TEXT;
    }
}

/* What starts with `self` and has a query is an attention. A decoder's one other attention is its cross
 * attention, whatever it is called. */
static void
find_attentions (GPtrArray *group)
{
  g_autofree char *own = NULL;
  g_autofree char *other = NULL;
  guint n_others = 0;
  SutMeaning all = 0;

  for (guint i = 0; i < group->len; i++)
    {
      const SutRole *role = group->pdata[i];
      g_autofree char *word =
          role->said & SUT_QUERY && sut_role_is_matrix (role) ? dup_first_word (role) : NULL;
      char **slot = word && strstr (word, "self") ? &own : &other;

      all |= role->said;
      if (!word)
        continue;
      n_others += slot == &other;
      g_free (*slot);
      *slot = g_steal_pointer (&word);
    }
  if (own)
    imply (group, own, SUT_ATTENTION);
  if (own && n_others == 1 && *other && (all & (SUT_DECODER | SUT_CROSS)) == SUT_DECODER)
    imply (group, other, SUT_ATTENTION | SUT_CROSS);
}

void
sut_roles_find_attentions (GPtrArray *roles)
{
  sut_roles_visit_groups (roles, sut_role_dup_layer, 2, find_attentions);
}

void
sut_roles_compare_siblings (GPtrArray *roles)
{
  sut_roles_visit_groups (roles, dup_numbered_group, 2, place_by_numbers);
  sut_roles_visit_groups (roles, dup_family, 2, count_by_numbers);
  sut_roles_visit_groups (roles, dup_feed_forward_group, 2, name_feed_forward);
  sut_roles_visit_groups (roles, dup_feed_forward_shape, 2, name_gated_unit);
  sut_roles_visit_groups (roles, dup_unnamed_attention_group, 4, name_attention);
  sut_roles_visit_groups (roles, dup_layer_group, 2, find_fused);
  sut_roles_visit_groups (roles, dup_layer_group, 2, mark_held_gates);
  sut_roles_order_norms (roles);
  sut_roles_visit_groups (roles, dup_outer_stack, 1, mark_way_up);
}
