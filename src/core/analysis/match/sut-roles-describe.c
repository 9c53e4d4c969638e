/* What a role does in its model, from its words, its place among its siblings and its shape. */
#include "core/analysis/match/sut-roles.h"

#include <string.h>

#define TOWERS (SUT_ENCODER | SUT_DECODER | SUT_TEXT | SUT_VISION | SUT_AUDIO)
#define TABLES (SUT_TOKEN | SUT_POSITION | SUT_SEGMENT | SUT_PATCH | SUT_CLASS | SUT_RELATIVE | SUT_MASK)
/* More siblings than this are not put in order. */
#define MAX_SIBLINGS 256

/* Where in a layer a norm comes. */
enum
{
  TURN_UNKNOWN = 0,
  TURN_ATTENTION = 10,
  TURN_CROSS = 20,
  TURN_FEED_FORWARD = 30,
};

static const SutSizes *
get_weight (const SutRole *role)
{
  return &role->shapes[SUT_PARAMETER_WEIGHT];
}

static gboolean
is_matrix (const SutRole *role)
{
  return sut_sizes_count_long_axes (get_weight (role)) >= 2;
}

/* Of `position_embeddings` under `patch_embed`, say, the narrower word counts. */
static SutMeaning
pick_table (SutMeaning said)
{
  static const SutMeaning by_rank[] = { SUT_RELATIVE, SUT_SEGMENT, SUT_MASK, SUT_POSITION,
                                        SUT_CLASS,    SUT_PATCH,   SUT_TOKEN };

  for (gsize i = 0; i < G_N_ELEMENTS (by_rank); i++)
    if (said & by_rank[i])
      return by_rank[i];
  return 0;
}

static SutMeaning
interpret_in_layer (const SutRole *role, SutMeaning said)
{
  SutMeaning meaning = said & ~(TOWERS | TABLES | SUT_HEAD);

  if (said & SUT_RELATIVE)
    return SUT_RELATIVE;
  if (said & SUT_NORM || (!is_matrix (role) && !(said & SUT_QKV)))
    return meaning;
  if (said & (SUT_ATTENTION | SUT_QKV))
    {
      meaning = (meaning & ~(SUT_FEED_FORWARD | SUT_OUT)) | SUT_ATTENTION;
      return !(said & (SUT_QKV | SUT_POSITION | SUT_GATE)) && said & (SUT_OUT | SUT_LINEAR)
                 ? meaning | SUT_OUT
                 : meaning;
    }
  if (sut_sizes_count_long_axes (get_weight (role)) > 2 || said & (SUT_CONVOLUTION | SUT_SHORTCUT))
    return meaning;
  if (said & SUT_OUT)
    meaning = (meaning & ~SUT_OUT) | SUT_DOWN;
  return meaning | SUT_FEED_FORWARD;
}

static SutMeaning
interpret_outside (const SutRole *role, SutMeaning said)
{
  SutMeaning meaning = said & ~TABLES;

  if (said & SUT_POOLER)
    return meaning & ~SUT_HEAD;
  if (said & SUT_HEAD)
    return meaning & ~(SUT_ENCODER | SUT_DECODER | SUT_OUT | SUT_EMBEDDING | SUT_BEFORE | SUT_FINAL);
  if (said & SUT_NORM)
    {
      meaning &= ~(SUT_BEFORE | SUT_FINAL | SUT_OUT);
      if (said & (SUT_EMBEDDING | SUT_BEFORE))
        return meaning | SUT_BEFORE;
      return said & (SUT_AFTER | SUT_FINAL | SUT_OUT) ? meaning | SUT_FINAL : meaning;
    }
  meaning &= ~(SUT_BEFORE | SUT_FINAL);
  if (pick_table (said))
    return meaning | pick_table (said);
  if (said & (SUT_ATTENTION | SUT_FEED_FORWARD))
    return interpret_in_layer (role, said) | (said & TOWERS);
  if (said & SUT_OUT || g_str_equal (role->name, "fc") || g_str_has_suffix (role->name, ".fc"))
    return (meaning & ~(SUT_OUT | SUT_ENCODER | SUT_DECODER)) | SUT_HEAD;
  if (said & (SUT_EMBEDDING | SUT_SHARED) && get_weight (role)->rank == 2 && !(said & SUT_LINEAR))
    return (meaning & ~SUT_SHARED) | SUT_TOKEN;
  return meaning;
}

/* A convolution over three colours takes the image in, whatever it is called. */
static gboolean
reads_pixels (const SutRole *role)
{
  const SutSizes *weight = get_weight (role);

  return weight->rank == 4 && weight->size[role->style == SUT_STYLE_KERNEL ? 2 : 1] == 3;
}

static void
interpret (SutRole *role)
{
  const char *first_mark = strchr (role->name, SUT_LAYER_MARK);
  gsize length = strlen (role->name);

  role->said = sut_lexicon_read (role->name, length, role->words);
  if (role->style == SUT_STYLE_TABLE)
    role->said |= SUT_EMBEDDING;
  if (role->parameters & 1U << SUT_PARAMETER_MEAN
      || (get_weight (role)->rank == 1 && role->parameters & 1U << SUT_PARAMETER_BIAS))
    role->said |= SUT_NORM;
  if (!first_mark)
    role->meaning = interpret_outside (role, role->said);
  else
    {
      SutMeaning inner = sut_lexicon_read (first_mark, strlen (first_mark), NULL) | (role->said & SUT_NORM);

      if (!(inner & (SUT_ATTENTION | SUT_FEED_FORWARD)))
        inner |= role->said & (SUT_ATTENTION | SUT_FEED_FORWARD);
      role->stack_length = (gsize) (strrchr (role->name, SUT_LAYER_MARK) - role->name) + 1;
      role->meaning = interpret_in_layer (role, inner) | (role->said & (TOWERS | SUT_SHADOW | SUT_SHORTCUT));
    }
  if (reads_pixels (role))
    role->meaning = (role->meaning & (TOWERS | SUT_SHADOW)) | SUT_PATCH;
  if (role->meaning & TABLES & ~SUT_PATCH && role->style != SUT_STYLE_KERNEL && !(role->said & SUT_LINEAR))
    role->style = SUT_STYLE_TABLE;
}

typedef char *(*GroupFunc) (const SutRole *role);

/* Calls @visit for each set of at least @min_size @roles to which @dup_group gives one name. */
static void
for_each_group (GPtrArray *roles, GroupFunc dup_group, guint min_size, void (*visit) (GPtrArray *group))
{
  g_autoptr (GHashTable) groups =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
  GHashTableIter iter;
  GPtrArray *group;

  for (guint i = 0; i < roles->len; i++)
    {
      g_autofree char *name = dup_group (roles->pdata[i]);

      if (!name)
        continue;
      group = g_hash_table_lookup (groups, name);
      if (!group)
        {
          group = g_ptr_array_new ();
          g_hash_table_insert (groups, g_steal_pointer (&name), group);
        }
      g_ptr_array_add (group, roles->pdata[i]);
    }
  g_hash_table_iter_init (&iter, groups);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &group))
    if (group->len >= min_size && group->len <= MAX_SIBLINGS)
      visit (group);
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
  return g_strdup_printf ("%s %" G_GINT64_FORMAT " %d", family, sut_sizes_count (get_weight (role)),
                          is_matrix (role));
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
dup_feed_forward_group (const SutRole *role)
{
  gboolean is_open = !(role->meaning & (SUT_DOWN | SUT_GATE | SUT_NORM));

  return role->meaning & SUT_FEED_FORWARD && is_matrix (role) && is_open ? dup_numbered_group (role) : NULL;
}

/* `fc1` leads up and `fc2` down. Where two lead up, as `w1` and `w3` do, the first is the gate.
 * That is settled usage with the way down between them, and for `wi_0` and `wi_1`; otherwise a guess. */
static void
name_feed_forward (GPtrArray *group)
{
  SutRole *first, *second_up = NULL;

  if (group->len > 3)
    return;
  g_ptr_array_sort (group, compare_by_numbers);
  first = group->pdata[0];
  for (guint i = 1; i < group->len; i++)
    {
      SutRole *role = group->pdata[i];
      gboolean is_square = get_weight (role)->size[0] == get_weight (role)->size[1];
      gboolean is_up =
          role->meaning & SUT_UP || (!is_square && sut_sizes_equal (get_weight (role), get_weight (first)));

      role->meaning |= is_up ? SUT_UP : SUT_DOWN;
      role->n_places = 0;
      second_up = is_up ? role : second_up;
    }
  first->meaning = (first->meaning & ~SUT_UP) | (second_up ? SUT_GATE : SUT_UP);
  first->n_places = 0;
  if (second_up && second_up == group->pdata[1] && !(first->said & SUT_UP))
    first->gate_guessed = second_up->gate_guessed = TRUE;
}

static char *
dup_norm_group (const SutRole *role)
{
  if (!(role->meaning & SUT_NORM) || role->meaning & (SUT_QKV | SUT_SHORTCUT) || role->stack_length == 0)
    return NULL;
  return g_strdup_printf ("%.*s %" G_GINT64_FORMAT, (int) role->stack_length, role->name,
                          sut_sizes_count (get_weight (role)));
}

static int
get_norm_turn (const SutRole *role)
{
  SutMeaning meaning = role->meaning;
  int shift = meaning & SUT_BEFORE ? -1 : (meaning & SUT_AFTER) != 0;

  if (meaning & SUT_ATTENTION)
    return (meaning & SUT_CROSS ? TURN_CROSS : TURN_ATTENTION) + shift;
  if (meaning & (SUT_FEED_FORWARD | SUT_FINAL | SUT_OUT))
    return TURN_FEED_FORWARD + shift;
  if (shift != 0)
    return shift < 0 ? TURN_ATTENTION - 1 : TURN_FEED_FORWARD;
  if (role->n_places == 0 || role->n_places > 3)
    return TURN_UNKNOWN;
  if (role->place == 0)
    return TURN_ATTENTION;
  return role->place + 1 == role->n_places ? TURN_FEED_FORWARD : TURN_CROSS;
}

/* One code base names a layer's norms by what follows them, another by what precedes them, a third numbers
 * them. They all agree on the order. */
static void
place_norms (GPtrArray *group)
{
  int turns[MAX_SIBLINGS];

  for (guint i = 0; i < group->len; i++)
    if ((turns[i] = get_norm_turn (group->pdata[i])) == TURN_UNKNOWN)
      return;
  for (guint i = 0; i < group->len; i++)
    {
      SutRole *role = group->pdata[i];
      guint earlier = 0, level = 0;

      for (guint j = 0; j < group->len; j++)
        {
          earlier += turns[j] < turns[i];
          level += turns[j] == turns[i];
        }
      role->place = earlier;
      role->n_places = level == 1 ? group->len : 0;
      role->n_contested = level > 1 ? group->len : 0;
    }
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
    convolves |= sut_sizes_count_long_axes (get_weight (group->pdata[i])) > 3;
  for (guint i = 0; i < group->len; i++)
    ((SutRole *) group->pdata[i])->may_count_down = said & SUT_UP || (said & SUT_DECODER && convolves);
}

/* Returns: whether the role's own shapes show which axis of its matrix is the input. */
static gboolean
read_axes (const SutRole *role, gboolean *inputs_first)
{
  const SutSizes *weight = get_weight (role);
  gint64 bias =
      role->parameters & 1U << SUT_PARAMETER_BIAS ? sut_sizes_count (&role->shapes[SUT_PARAMETER_BIAS]) : -1;
  /* An expert may be narrower than the model, and a kernel's name is the better witness. */
  gboolean widens = !(role->meaning & SUT_EXPERT) && role->style != SUT_STYLE_KERNEL;

  if (weight->rank != 2 || weight->size[0] == weight->size[1] || role->style == SUT_STYLE_TABLE)
    return FALSE;
  if (bias == weight->size[0] || bias == weight->size[1])
    *inputs_first = bias == weight->size[1];
  else if (widens && (role->meaning & SUT_QKV) == SUT_QKV)
    *inputs_first = weight->size[0] < weight->size[1];
  else if (widens && role->said & SUT_FEED_FORWARD && role->meaning & (SUT_UP | SUT_DOWN)
           && !(role->meaning & SUT_SHARED))
    *inputs_first = (weight->size[0] < weight->size[1]) == ((role->meaning & SUT_UP) != 0);
  else
    return FALSE;
  return TRUE;
}

/* A square matrix has its axes as the oblong ones of its style do, inside the layers or outside. */
static void
find_axes (GPtrArray *roles)
{
  guint votes[SUT_N_STYLES][2][2] = { 0 };

  for (guint i = 0; i < roles->len; i++)
    {
      SutRole *role = roles->pdata[i];

      role->axes_known = read_axes (role, &role->inputs_first);
      votes[role->style][role->stack_length > 0][role->inputs_first] += role->axes_known;
    }
  for (guint i = 0; i < roles->len; i++)
    {
      SutRole *role = roles->pdata[i];
      const guint *near = votes[role->style][role->stack_length > 0];
      const guint *far = votes[role->style][role->stack_length == 0];
      gboolean usual = role->style == SUT_STYLE_KERNEL || role->style == SUT_STYLE_BARE;

      if (role->axes_known)
        continue;
      if (get_weight (role)->rank == 2 && near[0] != near[1])
        {
          role->inputs_first = near[1] > near[0];
          role->axes_known = near[!role->inputs_first] == 0;
        }
      else
        {
          role->inputs_first = usual;
          role->axes_known = role->style != SUT_STYLE_BARE
                             && (get_weight (role)->rank != 2 || near[!usual] + far[!usual] == 0);
        }
    }
}

/* A word in nearly every name, such as the model's own, tells no role from another. */
static void
mark_fillers (GPtrArray *roles)
{
  g_autoptr (GHashTable) counts = g_hash_table_new (NULL, NULL);

  for (int marking = FALSE; marking <= TRUE; marking++)
    for (guint i = 0; i < roles->len; i++)
      {
        GArray *words = ((SutRole *) roles->pdata[i])->words;

        for (guint j = 0; j < words->len; j++)
          {
            SutWord *word = &g_array_index (words, SutWord, j);
            guint count = GPOINTER_TO_UINT (g_hash_table_lookup (counts, GUINT_TO_POINTER (word->hash)));

            if (!marking)
              g_hash_table_insert (counts, GUINT_TO_POINTER (word->hash), GUINT_TO_POINTER (count + 1));
            else if (!word->meaning && count > 2 && 4 * count >= 3 * roles->len)
              word->meaning = SUT_FILLER;
          }
      }
}

void
sut_roles_describe (GPtrArray *roles)
{
  for (guint i = 0; i < roles->len; i++)
    interpret (roles->pdata[i]);
  mark_fillers (roles);
  for_each_group (roles, dup_numbered_group, 2, place_by_numbers);
  for_each_group (roles, dup_feed_forward_group, 2, name_feed_forward);
  for_each_group (roles, dup_norm_group, 2, place_norms);
  for_each_group (roles, dup_outer_stack, 1, mark_way_up);
  find_axes (roles);
}
