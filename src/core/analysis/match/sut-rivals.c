#include "config.h"

#include "core/analysis/match/sut-rivals.h"

#include <glib/gi18n-lib.h>
#include <stdlib.h>
#include <string.h>

/* Bounds on the work. A real model stays far below them. */
#define MAX_RIVALS 64
#define MAX_WITNESSES 256
#define MAX_ROUNDS 3

/* What only its place in the model lends a word, so that the word alone says nothing. */
#define BY_PLACE                                                                                             \
  (SUT_QKV | SUT_OUT | SUT_UP | SUT_DOWN | SUT_GATE | SUT_ATTENTION | SUT_FEED_FORWARD | SUT_BEFORE          \
   | SUT_FINAL)
#define IDLE                                                                                                 \
  (SUT_FILLER | SUT_LAYER | SUT_LINEAR | SUT_FUSED | SUT_PAIRED | SUT_INTERLEAVED | SUT_GATE_LAST            \
   | SUT_CUSTOMARY)

/* On one side: the role of a pair, and another that might have been meant. */
typedef struct
{
  const SutRole *role;
  const SutRole *rival; /* NULL on the side where the other side's rival has no partner */
} Choice;

typedef struct
{
  const SutRole *roles[2]; /* of the source and the target */
} Witness;

typedef struct
{
  SutGroups *sizes[2];
  GHashTable *partners; /* for the roles of both sides */
  GArray *witnesses;    /* of Witness: pairs that are beyond doubt */
} Evidence;

static SutMeaning
get_telling_meaning (const SutRole *role)
{
  SutMeaning meaning = ((role->meaning & ~role->guessed) | (role->said & ~BY_PLACE)) & ~IDLE;

  /* The norm after the attention is mostly the one before the feed-forward. */
  return !sut_role_is_matrix (role) && meaning & SUT_AFTER && role->stack_length > 0
             ? meaning & ~SUT_ATTENTION
             : meaning;
}

static gboolean
says (const SutRole *role, const SutWord *word)
{
  for (guint i = 0; role && i < role->words->len && i < SUT_MAX_WORDS; i++)
    {
      const SutWord *own = &g_array_index (role->words, SutWord, i);

      if (own->hash == word->hash || sut_words_start_alike (own, word))
        return TRUE;
    }
  return FALSE;
}

/* Returns: 1 if only the role says @word, -1 if only its rival does, and else 0. */
static int
lean (Choice choice, const SutWord *word)
{
  return says (choice.role, word) - says (choice.rival, word);
}

static int
weigh_words_of (const SutRole *role, Choice own, Choice other)
{
  int weight = 0;

  for (guint i = 0; i < role->words->len && i < SUT_MAX_WORDS; i++)
    {
      const SutWord *word = &g_array_index (role->words, SutWord, i);

      weight += word->meaning ? 0 : lean (own, word) * lean (other, word);
    }
  return weight;
}

/* Returns: the meanings that only one of the two has. An `fc1` is the way up unless a gate may lie beside it.
 */
static SutMeaning
find_differences (Choice choice)
{
  SutMeaning a = get_telling_meaning (choice.role), b = choice.rival ? get_telling_meaning (choice.rival) : 0;
  gboolean is_open = a & b & SUT_FEED_FORWARD && !((a | b) & (SUT_GATE | SUT_DOWN))
                     && !((choice.role->said | choice.rival->said) & SUT_UP);

  return (a ^ b) & ~(is_open ? SUT_UP : 0);
}

/* Returns: how many more of the differences between the two are the same on the other side than reversed. */
static int
weigh_names (Choice own, Choice other)
{
  SutMeaning shared = find_differences (own) & find_differences (other);
  SutMeaning reversed = get_telling_meaning (own.role) ^ get_telling_meaning (other.role);

  return __builtin_popcountll (shared & ~reversed) - __builtin_popcountll (shared & reversed)
         + weigh_words_of (own.role, own, other) + weigh_words_of (own.rival, own, other);
}

static gboolean
says_more (const SutRole *role, const SutRole *other)
{
  for (guint i = 0; i < role->words->len && i < SUT_MAX_WORDS; i++)
    {
      const SutWord *word = &g_array_index (role->words, SutWord, i);

      if (!(word->meaning & SUT_FILLER) && !says (other, word))
        return TRUE;
    }
  return FALSE;
}

/* Whether the rival's name is the role's with further words. */
static gboolean
is_plainer (Choice choice)
{
  return says_more (choice.rival, choice.role) && !says_more (choice.role, choice.rival);
}

static int
get_sign (int value)
{
  return (value > 0) - (value < 0);
}

/* Returns: -1 if only numbers tell the two apart and the role's are lower, 1 if higher, and else 0. */
static int
order_by_numbers (Choice choice)
{
  SutNumbers a, b;
  g_autofree char *family = sut_name_dup_family (choice.role->name, &a);
  g_autofree char *other = choice.rival ? sut_name_dup_family (choice.rival->name, &b) : NULL;

  return g_strcmp0 (family, other) == 0 ? get_sign (sut_numbers_compare (&a, &b)) : 0;
}

/* Whether it is a norm that is before or after something unknown, and so claims the turn of another. */
static gboolean
is_adrift (const SutRole *role)
{
  return role->n_contested > 0 && !(role->meaning & (SUT_ATTENTION | SUT_FEED_FORWARD));
}

/* As order_by_numbers(), for two norms, by when they run in their layer. */
static int
order_by_turns (Choice choice)
{
  const SutRole *a = choice.role, *b = choice.rival;

  if (!b || is_adrift (a) || is_adrift (b))
    return 0;
  if (a->lateness == 0 || b->lateness == 0 || strncmp (a->name, b->name, a->stack_length) != 0)
    return a->meaning & SUT_NORM && a->n_places == 2 && a->n_numbered == 2 ? order_by_numbers (choice) : 0;
  if (a->n_places > 0 && a->n_places == b->n_places)
    return get_sign ((int) a->place - (int) b->place);
  return a->turn > 0 && b->turn > 0 ? get_sign (a->turn - b->turn) : 0;
}

/* Whether @role lies in the largest block that holds the role of @choice but not its rival. */
static gboolean
is_in_branch (const SutRole *role, Choice choice)
{
  const char *name = choice.role->name;
  gsize length = 0;

  if (!choice.rival)
    length = sut_role_measure_parent (choice.role);
  else
    {
      while (name[length] && name[length] == choice.rival->name[length])
        length++;
      length += strcspn (name + length, ".");
    }
  return length > 0 && strncmp (role->name, name, length) == 0
         && (!role->name[length] || role->name[length] == '.');
}

/* Whether @role has a word that only the role of @choice says, and none that only its rival does. */
static gboolean
shares_word (const SutRole *role, Choice choice)
{
  gboolean any = FALSE;

  for (guint i = 0; i < role->words->len && i < SUT_MAX_WORDS; i++)
    {
      const SutWord *word = &g_array_index (role->words, SutWord, i);
      int leaning = word->meaning & (IDLE | BY_PLACE) ? 0 : lean (choice, word);

      if (leaning < 0)
        return FALSE;
      any |= leaning > 0;
    }
  return any;
}

static gboolean
sides_with (const SutRole *role, Choice choice)
{
  return is_in_branch (role, choice) || (choice.rival && shares_word (role, choice));
}

/* Whether a pair that is beyond doubt makes the same choice on both sides. */
static gboolean
has_witness (const Evidence *self, int side, Choice own, Choice other)
{
  for (guint i = 0; i < self->witnesses->len; i++)
    {
      const Witness *witness = &g_array_index (self->witnesses, Witness, i);

      if (sides_with (witness->roles[side], own) && sides_with (witness->roles[!side], other))
        return TRUE;
    }
  return FALSE;
}

static gsize
measure_ending (const SutRole *a, const SutRole *b)
{
  return a && b ? sut_names_measure_ending (a->name, strlen (a->name), b->name, strlen (b->name)) : 0;
}

/* Whether the names of a pair end alike for longer than they would if the two were exchanged. */
static gboolean
ends_alike (Choice own, Choice other)
{
  return MAX (measure_ending (own.role, other.role), measure_ending (own.rival, other.rival))
         > MAX (measure_ending (own.role, other.rival), measure_ending (own.rival, other.role));
}

/* Whether the rival would fit @partner less well, names aside. */
static gboolean
is_built_otherwise (Choice own, const SutRole *partner)
{
  const SutRole *role = own.role, *rival = own.rival;

  return (role->parameters == partner->parameters && rival->parameters != partner->parameters)
         || (role->modules->len == partner->modules->len && rival->modules->len != partner->modules->len)
         || (!sut_sizes_equal (sut_role_get_weight (role), sut_role_get_weight (rival))
             && (sut_role_get_weight (role)->rank != 2
                 || sut_role_get_weight (role)->size[0] != sut_role_get_weight (rival)->size[1]
                 || (role->axes_known && partner->axes_known)));
}

/* The first kind of evidence that says anything decides. */
static gboolean
is_told_apart (const Evidence *self, int side, Choice own, Choice other)
{
  int verdict = order_by_turns (own) * order_by_turns (other);

  if (is_built_otherwise (own, other.role))
    return TRUE;
  if (verdict > 0 && own.role->turn_guessed != other.role->turn_guessed)
    return has_witness (self, side, own, other);
  if (verdict == 0)
    verdict = ends_alike (own, other);
  if (verdict == 0)
    verdict = weigh_names (own, other);
  if (verdict == 0)
    verdict = order_by_numbers (own) * order_by_numbers (other);
  if (verdict != 0)
    return verdict > 0;
  return (is_plainer (own) && (!other.rival || is_plainer (other))) || has_witness (self, side, own, other)
         || (other.rival
             && has_witness (self, side, (Choice){ own.rival, own.role },
                             (Choice){ other.rival, other.role }));
}

static char *
dup_size_name (const SutRole *role)
{
  return g_strdup_printf ("%" G_GINT64_FORMAT, sut_sizes_count (sut_role_get_weight (role)));
}

static int
compare_layers (const void *module, const void *element)
{
  return sut_numbers_compare (&((const SutModule *) module)->layers,
                              &(*(SutModule *const *) element)->layers);
}

/* A rival lies in the layer of the role's @module, or in a stack with the same layers. */
static gboolean
is_rival (const SutRole *role, const SutModule *module, const SutRole *rival)
{
  for (guint i = 0; i < role->n_members; i++)
    if (role->members[i] == rival)
      return FALSE;
  if (g_str_equal (role->name, rival->name))
    return FALSE;
  if (role->stack_length == 0 || strncmp (role->name, rival->name, role->stack_length) != 0)
    return sut_role_has_layers_of (role, rival);
  return bsearch (module, rival->modules->pdata, rival->modules->len, sizeof (gpointer), compare_layers)
         != NULL;
}

static gboolean
beats_rivals (const Evidence *self, const SutPair *pair, int side)
{
  const SutRole *role = side ? pair->target : pair->source, *partner = side ? pair->source : pair->target;
  g_autofree char *name = dup_size_name (role);
  const GPtrArray *rivals = sut_groups_find (self->sizes[side], name);

  for (guint i = 0; rivals && i < MIN (rivals->len, MAX_RIVALS); i++)
    {
      const SutRole *rival = rivals->pdata[i], *other = g_hash_table_lookup (self->partners, rival);
      gboolean may_share = !other && side == 1 && role->meaning & rival->meaning & SUT_TOKEN;

      if (other != partner && !may_share
          && is_rival (role, sut_pair_get_first_module (pair, side == 0), rival)
          && !is_told_apart (self, side, (Choice){ role, rival }, (Choice){ partner, other }))
        return FALSE;
    }
  return TRUE;
}

/* Namesakes need no more evidence, nor do the batch norms of matrices that have it. */
static gboolean
is_evident (const SutPairing *pairing, const SutPair *pair)
{
  return (g_str_equal (pair->source->name, pair->target->name)
          && pair->source->turn_guessed == pair->target->turn_guessed)
         || (pairing->neighbours && sut_role_has (pair->source, SUT_PARAMETER_MEAN)
             && sut_neighbours_compare (pairing->neighbours, sut_pair_get_first_key (pair, TRUE),
                                        sut_pair_get_first_key (pair, FALSE))
                        .owners
                    > 0);
}

static void
add_partners (Evidence *self, const SutRole *source, const SutRole *target)
{
  const SutRole *roles[] = { source, target };

  for (int side = 0; side < 2; side++)
    for (guint i = 0; i < roles[side]->n_members; i++)
      if (!g_hash_table_contains (self->partners, roles[side]->members[i]))
        g_hash_table_insert (self->partners, roles[side]->members[i], (gpointer) roles[!side]);
}

static void
add_witness (Evidence *self, Witness witness)
{
  if (self->witnesses->len < MAX_WITNESSES)
    g_array_append_val (self->witnesses, witness);
}

static void
evidence_init (Evidence *self, const SutPairing *pairing)
{
  const SutRoles *sides[] = { pairing->sources, pairing->targets };

  self->partners = g_hash_table_new (NULL, NULL);
  self->witnesses = g_array_new (FALSE, FALSE, sizeof (Witness));
  for (int side = 0; side < 2; side++)
    {
      self->sizes[side] = sut_groups_new ();
      for (guint i = 0; i < sides[side]->roles->len; i++)
        {
          SutRole *role = sides[side]->roles->pdata[i];

          if (role->n_members == 1)
            sut_groups_add (self->sizes[side], dup_size_name (role), role);
        }
    }
  for (guint i = 0; i < pairing->target_keys.table->entries->len; i++)
    if (sut_links_is_filled (pairing->links, i))
      {
        const SutModule *source = sides[0]->module_of[sut_links_get (pairing->links, i)->sources[0]];
        const SutModule *target = sides[1]->module_of[i];

        if (!source || !target || g_hash_table_contains (self->partners, target->role))
          continue;
        add_partners (self, source->role, target->role);
        add_witness (self, (Witness){ { source->role, target->role } });
      }
  for (guint i = 0; i < pairing->kept->len; i++)
    add_partners (self, g_array_index (pairing->kept, SutPair, i).source,
                  g_array_index (pairing->kept, SutPair, i).target);
}

static void
evidence_clear (Evidence *self)
{
  sut_groups_free (self->sizes[0]);
  sut_groups_free (self->sizes[1]);
  g_hash_table_unref (self->partners);
  g_array_unref (self->witnesses);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Evidence, evidence_clear)

void
sut_rivals_doubt (SutPairing *pairing)
{
  g_auto (Evidence) self = { 0 };
  g_autofree guint8 *cleared = g_new0 (guint8, pairing->kept->len + 1);

  evidence_init (&self, pairing);
  if (pairing->neighbours)
    sut_pairing_reset_neighbours (pairing);
  for (int round = 1; round <= MAX_ROUNDS; round++)
    for (guint i = 0; i < pairing->kept->len; i++)
      {
        SutPair *pair = &g_array_index (pairing->kept, SutPair, i);

        if (!pair->sure || cleared[i])
          continue;
        cleared[i] =
            is_evident (pairing, pair) || (beats_rivals (&self, pair, 0) && beats_rivals (&self, pair, 1));
        if (cleared[i] && pairing->neighbours)
          sut_pairing_learn_neighbours (pairing, pair);
        if (cleared[i])
          add_witness (&self, (Witness){ { pair->source, pair->target } });
        else if (round == MAX_ROUNDS)
          sut_pair_doubt (pair, _ ("Another key would fit about as well."));
      }
}
