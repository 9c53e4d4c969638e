/* When each norm of a layer runs, however the norms are named. */
#include "core/analysis/match/sut-roles-private.h"

#include <string.h>

/* Where in a layer a norm comes. */
enum
{
  TURN_UNKNOWN = 0,
  TURN_ATTENTION = 10,
  TURN_CROSS = 20,
  TURN_FEED_FORWARD = 30,
};

/* The layer scales of a layer take turns as its norms do. */
static char *
dup_norm_group (const SutRole *role)
{
  if (!(role->meaning & (SUT_NORM | SUT_LAYER_SCALE)) || role->meaning & (SUT_QKV | SUT_SHORTCUT)
      || role->stack_length == 0)
    return NULL;
  return g_strdup_printf ("%.*s %d %" G_GINT64_FORMAT, (int) role->stack_length, role->name,
                          !(role->meaning & SUT_NORM), sut_sizes_count (sut_role_get_weight (role)));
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

/* A norm that is just called so takes the place that the others leave. */
static float
guess_lateness (SutRole *role, SutMeaning in_layer)
{
  int turn = get_norm_turn (role);
  gboolean is_left_over = in_layer & (SUT_ATTENTION | SUT_BEFORE)
                          && !(in_layer & (SUT_FEED_FORWARD | SUT_FINAL | SUT_OUT | SUT_AFTER));

  if (role->n_places > 0)
    return ((float) role->place + 0.5F) / (float) role->n_places;
  if (turn == TURN_UNKNOWN && is_left_over)
    turn = role->turn = TURN_FEED_FORWARD;
  if (turn == TURN_UNKNOWN)
    turn = TURN_ATTENTION + 2;
  return (float) turn / (TURN_FEED_FORWARD + TURN_ATTENTION);
}

static void
guess_all_lateness (GPtrArray *group)
{
  SutMeaning all = 0;

  for (guint i = 0; i < group->len; i++)
    all |= ((SutRole *) group->pdata[i])->meaning;
  for (guint i = 0; i < group->len; i++)
    ((SutRole *) group->pdata[i])->lateness = guess_lateness (group->pdata[i], all);
}

static gboolean
says_self (const SutRole *role)
{
  return role->meaning & SUT_AFTER && strstr (role->name + role->stack_length, "self");
}

/* Whether @inner lies in a module beside @outer, or deeper. */
static gboolean
lies_within (const SutRole *inner, const SutRole *outer)
{
  gsize length = sut_role_measure_parent (outer);

  return sut_role_measure_parent (inner) > length && strncmp (inner->name, outer->name, length + 1) == 0;
}

/* Returns: negative if the norm @a runs before @b, positive if after. */
static int
compare_turns (const SutRole *a, const SutRole *b)
{
  /* The norm before a sublayer precedes any within it, whatever that one is before. */
  if (ABS (a->turn - b->turn) == 1 && !((a->meaning | b->meaning) & SUT_AFTER)
      && lies_within (a, b) != lies_within (b, a))
    return lies_within (a, b) ? 1 : -1;
  /* Beside `post_self_attn`, `post_attention` has its usual sense: before the feed-forward. */
  return a->turn != b->turn ? a->turn - b->turn : says_self (b) - says_self (a);
}

/* One code base names a layer's norms by what follows them, another by what precedes them, a third numbers
 * them. They all agree on the order. */
static void
place_norms (GPtrArray *group)
{
  gboolean all_known = TRUE;

  for (guint i = 0; i < group->len; i++)
    {
      SutRole *role = group->pdata[i];

      role->turn = get_norm_turn (role);
      all_known &= role->turn != TURN_UNKNOWN;
    }
  for (guint i = 0; i < group->len && all_known; i++)
    {
      SutRole *role = group->pdata[i];
      guint earlier = 0, level = 0, equals = 0;

      for (guint j = 0; j < group->len; j++)
        {
          const SutRole *other = group->pdata[j];
          int order = compare_turns (other, role);

          earlier += order < 0;
          equals += order == 0;
          level += other->turn == role->turn;
        }
      role->place = earlier;
      role->n_places = equals == 1 ? group->len : 0;
      role->n_contested = level > 1 ? group->len : 0;
    }
}

/* Whether both are norms, or both layer scales, that only a number places among equally many. */
static gboolean
are_numbered_alike (const SutRole *a, const SutRole *b)
{
  return a->meaning & b->meaning & (SUT_NORM | SUT_LAYER_SCALE) && !((a->meaning | b->meaning) & SUT_PLACES)
         && a->n_places == b->n_places && sut_role_has_layers_of (a, b);
}

/* Two numbered norms run in that order, and so do the three of a decoder with a plain cross attention. A
 * sublayer that was added to a block later has the last number, wherever it runs. */
static void
mark_guessed_turns (GPtrArray *layer)
{
  const SutMeaning cross_key = SUT_DECODER | SUT_CROSS | SUT_KEY;
  gboolean is_plain_decoder = FALSE;

  for (guint i = 0; i < layer->len; i++)
    is_plain_decoder |= (((SutRole *) layer->pdata[i])->meaning & cross_key) == cross_key;
  for (guint i = 0; i < layer->len; i++)
    {
      SutRole *role = layer->pdata[i];
      guint count = 0;

      for (guint j = 0; j < layer->len; j++)
        count += are_numbered_alike (role, layer->pdata[j]);
      role->turn_guessed = MIN (count, role->n_places) > (is_plain_decoder ? 3U : 2U);
    }
}

static char *
dup_twin_group (const SutRole *role)
{
  if (!(role->meaning & SUT_NORM))
    return NULL;
  return g_strdelimit (
      g_strdup_printf ("%s %" G_GINT64_FORMAT, role->name, sut_sizes_count (sut_role_get_weight (role))), ".",
      '_');
}

static void
mark_twins (GPtrArray *group)
{
  for (guint i = 0; i < group->len; i++)
    for (guint j = 0; j < group->len; j++)
      {
        SutRole *inner = group->pdata[i], *outer = group->pdata[j];

        /* The dot sorts before the underscore. */
        if (strcmp (inner->name, outer->name) < 0)
          {
            inner->twin = SUT_TWIN_INNER;
            outer->twin = SUT_TWIN_OUTER;
          }
      }
}

void
sut_roles_order_norms (GPtrArray *roles)
{
  sut_roles_visit_groups (roles, sut_role_dup_layer, 3, mark_guessed_turns);
  sut_roles_visit_groups (roles, dup_norm_group, 2, place_norms);
  sut_roles_visit_groups (roles, dup_norm_group, 1, guess_all_lateness);
  sut_roles_visit_groups (roles, dup_twin_group, 2, mark_twins);
}
