#include "config.h"

#include "core/analysis/match/sut-likeness.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define FILLER_WEIGHT 0.15F
#define SYNONYM_CREDIT 0.85F
/* Where more words differ at once, it is not clear which stands for which. */
#define MAX_WORD_PAIRS 6

typedef enum
{
  LESSON_WORDS,
  LESSON_BEGINNINGS,
  LESSON_PARENTS,
  LESSON_STACKS,
  LESSON_SOURCE_STACK, /* it has some partner */
  LESSON_TARGET_STACK,
  LESSON_RENUMBERED, /* the two stacks give one layer different numbers */
  N_LESSONS,
} Lesson;

/* Names are kept as hashes: a collision can only nudge a score. */
struct _SutLessons
{
  GHashTable *pairs[N_LESSONS];
};

/* Each facet's meanings exclude each other. */
static const struct
{
  SutMeaning meanings;
  float worth;
  gboolean names; /* agreeing on it is enough to name a role */
} facets[] = {
  { SUT_QKV | SUT_OUT | SUT_UP | SUT_DOWN | SUT_GATE, 2, TRUE },
  { SUT_TOKEN | SUT_POSITION | SUT_SEGMENT | SUT_PATCH | SUT_CLASS | SUT_RELATIVE | SUT_MASK, 2, TRUE },
  { SUT_HEAD | SUT_POOLER | SUT_BEFORE | SUT_FINAL, 1.5F, TRUE },
  { SUT_ATTENTION | SUT_FEED_FORWARD, 0.5F, FALSE },
  { SUT_ENCODER | SUT_DECODER, 1, FALSE },
  { SUT_MIDDLE, 1, FALSE },
  { SUT_TEXT | SUT_VISION | SUT_AUDIO, 1, FALSE },
};

/* No code base says one of these for another. */
#define FIRM (SUT_QKV | SUT_ENCODER | SUT_DECODER | SUT_TEXT | SUT_VISION | SUT_AUDIO)

/* What a name would hardly keep quiet about. */
#define SPECIAL                                                                                              \
  (SUT_QKV | SUT_CROSS | SUT_SHADOW | SUT_HEAD | SUT_POOLER | SUT_RELATIVE | SUT_SEGMENT | SUT_MASK          \
   | SUT_SHORTCUT | SUT_SHARED | SUT_TIME | SUT_MIDDLE)

SutLessons *
sut_lessons_new (void)
{
  SutLessons *self = g_new0 (SutLessons, 1);

  for (int i = 0; i < N_LESSONS; i++)
    self->pairs[i] = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  return self;
}

void
sut_lessons_free (SutLessons *self)
{
  for (int i = 0; i < N_LESSONS; i++)
    g_hash_table_unref (self->pairs[i]);
  g_free (self);
}

static guint64
join_hashes (guint source, guint target)
{
  return (guint64) source << 32 | (target + source * 31U);
}

static void
teach (SutLessons *self, Lesson lesson, guint64 pair)
{
  if (!g_hash_table_contains (self->pairs[lesson], &pair))
    g_hash_table_add (self->pairs[lesson], g_memdup2 (&pair, sizeof pair));
}

static gboolean
knows (const SutLessons *self, Lesson lesson, guint64 pair)
{
  return g_hash_table_contains (self->pairs[lesson], &pair);
}

static guint
hash_start (const SutRole *role, gsize length)
{
  guint hash = 5381;

  for (gsize i = 0; i < length; i++)
    hash = hash * 33 + (guchar) role->name[i];
  return hash;
}

static guint
hash_parent (const SutRole *role)
{
  return hash_start (role, sut_role_measure_parent (role));
}

static guint
hash_stack (const SutRole *role)
{
  return hash_start (role, role->stack_length);
}

/* Returns: the length of the last whole levels that the two names share. @beginnings: (out): what is before.
 */
static gsize
split_ending (const SutRole *source, const SutRole *target, guint64 *beginnings)
{
  gsize a = strlen (source->name), b = strlen (target->name),
        shared = sut_names_measure_ending (source->name, a, target->name, b);

  *beginnings = join_hashes (hash_start (source, a - shared), hash_start (target, b - shared));
  return shared;
}

static gboolean
has_word (const SutRole *role, guint hash)
{
  for (guint i = 0; i < role->words->len && i < SUT_MAX_WORDS; i++)
    if (g_array_index (role->words, SutWord, i).hash == hash)
      return TRUE;
  return FALSE;
}

/* The words of a role that the other one lacks, fillers aside. */
typedef struct
{
  SutWord words[SUT_MAX_WORDS];
  guint count;
  float weight, shared; /* of all its words, and of those that it does not lack */
} Difference;

static void
difference_init (Difference *self, const SutRole *role, const SutRole *other)
{
  self->count = 0;
  self->weight = self->shared = 0;
  for (guint i = 0; i < role->words->len && i < SUT_MAX_WORDS; i++)
    {
      const SutWord *word = &g_array_index (role->words, SutWord, i);
      float weight = word->meaning & SUT_FILLER ? FILLER_WEIGHT : 1;

      self->weight += weight;
      if (has_word (other, word->hash))
        self->shared += weight;
      else if (!(word->meaning & SUT_FILLER))
        self->words[self->count++] = *word;
    }
}

/* What is learnt of a word holds for its synonyms. */
static guint
hash_sense (const SutWord *word)
{
  return word->meaning & ~SUT_LINEAR ? (guint) (word->meaning % 1000000007U) : word->hash;
}

static guint64
join_words (const SutWord *source, const SutWord *target)
{
  return join_hashes (hash_sense (source), hash_sense (target));
}

void
sut_lessons_learn (SutLessons *self, const SutRole *source, const SutRole *target)
{
  Difference from, to;
  guint64 beginnings;

  difference_init (&from, source, target);
  difference_init (&to, target, source);
  for (guint i = 0; i < from.count && from.count * to.count <= MAX_WORD_PAIRS; i++)
    for (guint j = 0; j < to.count; j++)
      teach (self, LESSON_WORDS, join_words (&from.words[i], &to.words[j]));
  if (split_ending (source, target, &beginnings) > 0)
    teach (self, LESSON_BEGINNINGS, beginnings);
  teach (self, LESSON_PARENTS, join_hashes (hash_parent (source), hash_parent (target)));
  if (source->stack_length > 0 && target->stack_length > 0)
    {
      teach (self, LESSON_STACKS, join_hashes (hash_stack (source), hash_stack (target)));
      if (source->modules->len == target->modules->len
          && sut_numbers_compare (&sut_role_get_module (source, 0)->layers,
                                  &sut_role_get_module (target, 0)->layers)
                 != 0)
        teach (self, LESSON_RENUMBERED, join_hashes (hash_stack (source), hash_stack (target)));
      teach (self, LESSON_SOURCE_STACK, hash_stack (source));
      teach (self, LESSON_TARGET_STACK, hash_stack (target));
    }
}

/* Returns: how many words of @own have a synonym in @other_role, or a partner that was learnt. */
static guint
count_explained (const SutLessons *self, const Difference *own, const Difference *other,
                 const SutRole *other_role, gboolean own_is_source)
{
  guint count = 0;

  for (guint i = 0; i < own->count; i++)
    {
      const SutWord *word = &own->words[i];
      gboolean explained = (word->meaning & (other_role->said | other_role->meaning)) != 0;

      for (guint j = 0; j < other->count && !explained; j++)
        explained = sut_words_start_alike (word, &other->words[j])
                    || knows (self, LESSON_WORDS,
                              own_is_source ? join_words (word, &other->words[j])
                                            : join_words (&other->words[j], word));
      count += explained;
    }
  return count;
}

static void
compare_words (const SutLessons *self, const SutRole *source, const SutRole *target, SutLikeness *likeness)
{
  Difference from, to;
  guint explained;
  float share;

  difference_init (&from, source, target);
  difference_init (&to, target, source);
  explained =
      count_explained (self, &from, &to, target, TRUE) + count_explained (self, &to, &from, source, FALSE);
  share = (from.shared + to.shared + SYNONYM_CREDIT * (float) explained) / MAX (from.weight + to.weight, 1);
  likeness->score += 3 * share + (explained == from.count + to.count ? 0.75F : 0);
  likeness->named |= share >= 0.55F;
}

/* Of a norm in a layer, `attention` or `output` only tells the place, which is compared apart. */
static SutMeaning
get_firm_meaning (const SutRole *role)
{
  SutMeaning loose = SUT_ATTENTION | SUT_FEED_FORWARD | SUT_OUT | SUT_BEFORE | SUT_FINAL;

  return role->meaning & SUT_NORM && role->stack_length > 0 ? role->meaning & ~loose : role->meaning;
}

static void
compare_meanings (const SutRole *source, const SutRole *target, SutLikeness *likeness)
{
  SutMeaning a = get_firm_meaning (source), b = get_firm_meaning (target), special = SPECIAL;
  SutMeaning undecided = source->gate_guessed || target->gate_guessed ? SUT_GATE | SUT_UP : 0;

  for (gsize i = 0; i < G_N_ELEMENTS (facets); i++)
    {
      SutMeaning first = a & facets[i].meanings, second = b & facets[i].meanings;

      if (first && first == second)
        {
          likeness->score += facets[i].worth;
          likeness->named |= facets[i].names;
        }
      if (!first || !second || first & second || (first | second) == undecided)
        continue;
      likeness->lopsided = TRUE;
      likeness->score -= 0.5F;
      likeness->at_odds |= first & ~source->guessed && second & ~target->guessed;
      likeness->clashes |= (first & FIRM && second & FIRM) || (first | second) == (SUT_HEAD | SUT_POOLER);
    }
  if (source->n_places > 0 && source->n_places == target->n_places)
    {
      likeness->score += source->place == target->place ? 2 : -2;
      likeness->named |= source->place == target->place;
      likeness->lopsided |= source->place != target->place;
      special &= ~SUT_CROSS;
    }
  else if (source->n_numbered > 1 && source->n_numbered == target->n_numbered)
    likeness->score += source->number == target->number ? 0.75F : -0.5F;
  else if (source->stack_length + target->stack_length == 0)
    likeness->lopsided |=
        MIN (source->n_numbered, target->n_numbered) == 0 && source->n_numbered + target->n_numbered > 3;
  if (source->lateness > 0 && target->lateness > 0
      && (source->n_places == 0 || source->n_places != target->n_places))
    likeness->score -= 3 * (source->lateness - target->lateness) * (source->lateness - target->lateness);
  likeness->lopsided |= ((a ^ b) & special) != 0;
  likeness->score +=
      (a & b & special ? 0.5F : 0) - ((a ^ b) & special ? 2 : 0) - ((a ^ b) & SUT_NORM ? 1 : 0);
}

/* A side that has no norm before a block keeps that norm within it, under the plainest name. */
static gboolean
is_lone_twin (const SutRole *source, const SutRole *target)
{
  return (source->twin == SUT_TWIN_INNER) != (target->twin == SUT_TWIN_INNER);
}

/* Whether one name is given to norms that have different turns in layers with equally many. */
static gboolean
is_displaced (const SutRole *source, const SutRole *target)
{
  return is_lone_twin (source, target)
         || (source->n_contested != target->n_contested && source->n_places > 0
             && source->n_places == target->n_places && source->place != target->place);
}

static void
compare_surroundings (const SutLessons *self, const SutRole *source, const SutRole *target,
                      SutLikeness *likeness)
{
  guint64 beginnings;
  gsize ending = split_ending (source, target, &beginnings);

  likeness->namesakes =
      ending > 0 && knows (self, LESSON_BEGINNINGS, beginnings) && !is_displaced (source, target);
  likeness->same_numbering =
      ending + 1 >= strlen (source->name + source->stack_length)
      && ending + 1 >= strlen (target->name + target->stack_length)
      && !knows (self, LESSON_RENUMBERED, join_hashes (hash_stack (source), hash_stack (target)));
  likeness->score += likeness->namesakes ? 2 : 0;
  /* The longer the shared ending, the better, but it never outweighs a meaning. */
  likeness->score += (is_lone_twin (source, target) ? -1.0F : 1.0F) * (float) ending / (float) (ending + 8);
  if (knows (self, LESSON_PARENTS, join_hashes (hash_parent (source), hash_parent (target))))
    likeness->score += 0.75F;
  if (source->stack_length == 0 || target->stack_length == 0)
    {
      likeness->score -= source->stack_length + target->stack_length > 0 ? 1 : 0;
      return;
    }
  likeness->same_stack = knows (self, LESSON_STACKS, join_hashes (hash_stack (source), hash_stack (target)));
  if (likeness->same_stack)
    likeness->score += 1;
  else if (knows (self, LESSON_SOURCE_STACK, hash_stack (source))
           && knows (self, LESSON_TARGET_STACK, hash_stack (target)))
    likeness->lopsided = TRUE;
}

/* The levels of a feature pyramid are numbered by their stride, from 2 or so, whichever way they run. */
static gboolean
counts_strides (const SutRole *role)
{
  const SutModule *first = sut_role_get_module (role, 0);
  const char *digit = strpbrk (first->name, "0123456789");
  SutNumbers numbers = sut_name_read_numbers (first->name);

  return sut_role_get_weight (role)->rank == 4 && numbers.count == 1 && digit > first->name
         && digit[-1] != '.' && MAX (role->modules->len, role->n_places) > 1
         && numbers.values[0] > first->ordinal + role->number + 1;
}

/* Stacks that share the word that makes them a way up come from one code base, and count alike. */
static gboolean
may_be_reversed (const SutRole *source, const SutRole *target)
{
  static const char mark[] = { SUT_LAYER_MARK, '\0' };
  gsize length = strcspn (source->name, mark);
  gsize shared = sut_names_measure_ending (source->name, length, target->name, strcspn (target->name, mark));

  if (counts_strides (source) != counts_strides (target))
    return TRUE;
  return (source->may_count_down || target->may_count_down) && source->modules->len > 1
         && !(source->direction_known && target->direction_known)
         && !(sut_lexicon_read (source->name + length - shared, shared, NULL) & (SUT_UP | SUT_DECODER));
}

/* `gate_up` gives an order, and so does a `gating` with a first axis for the two; `up_gate` is used for both.
 */
static gboolean
names_its_parts (const SutRole *fused)
{
  return fused->said & SUT_QKV
         || (fused->said & SUT_GATE && (fused->said & SUT_FUSED || sut_role_get_weight (fused)->rank == 3));
}

/* An adaptive norm without gates ends a model, or one of its streams. */
static gboolean
is_shift_and_scale (const SutRole *role)
{
  const SutSizes *weight = sut_role_get_weight (role);

  return weight->rank == 2 && weight->size[role->inputs_first] / 2 == weight->size[!role->inputs_first]
         && role->modules->len == 1;
}

const char *
sut_likeness_find_doubt (const SutRole *source, const SutRole *target)
{
  const SutRole *a = source->members[0], *b = target->members[0];

  if ((a->gate_guessed || b->gate_guessed)
      && !(a->gate_guessed && b->gate_guessed
           && sut_names_measure_ending (a->name, strlen (a->name), b->name, strlen (b->name)) > 0))
    return _ (
        "Only a number tells the gate from the projection beside it, and code bases number them both ways.");
  if ((a->said ^ b->said) & SUT_LOGARITHM)
    return _ ("Only one of the names says that it holds a logarithm.");
  if (may_be_reversed (a, b))
    return _ ("One side may number these stages from the other end.");
  if ((a->meaning | b->meaning) & SUT_MODULATION
      && (a->stack_length + b->stack_length == 0 || is_shift_and_scale (a))
      && sut_lexicon_read (a->name, strlen (a->name), NULL)
             != sut_lexicon_read (b->name, strlen (b->name), NULL))
    return _ ("Code bases put the shift and the scale of a final adaptive norm in either order.");
  if (source->n_members + target->n_members > 2
      && (source->n_members + target->n_members > SUT_MAX_MEMBERS
          || !names_its_parts (source->n_members > 1 ? target : source)))
    return _ ("The sizes add up, but the name of the fused tensor does not give the order of its parts.");
  if (a->lateness > 0 && b->lateness > 0 && a->n_places != b->n_places
      && !((a->parameters | b->parameters) & 1U << SUT_PARAMETER_MEAN)
      && !(a->meaning & SUT_PLACES) != !(b->meaning & SUT_PLACES))
    return _ ("The name of one norm does not say where in the layer it comes.");
  if (a->twin != b->twin
      || (a->n_contested != b->n_contested
          && MAX (a->n_contested, a->n_places) == MAX (b->n_contested, b->n_places)))
    return _ (
        "Two norms of this layer have names that mean the same, so one of them stands for something else.");
  return NULL;
}

SutLikeness
sut_lessons_compare (const SutLessons *self, const SutRole *source, const SutRole *target)
{
  SutLikeness likeness = { 0 };

  if (g_str_equal (source->name, target->name) && !is_displaced (source, target))
    return (SutLikeness){ .score = 10, .named = TRUE, .namesakes = TRUE, .same_numbering = TRUE };
  compare_meanings (source, target, &likeness);
  if (likeness.clashes)
    return likeness;
  compare_words (self, source, target, &likeness);
  compare_surroundings (self, source, target, &likeness);
  /* Outside the layers a model has few batch norms, and hardly two of one width. */
  likeness.named |= likeness.namesakes
                    || (source->parameters & target->parameters & 1U << SUT_PARAMETER_MEAN
                        && source->stack_length + target->stack_length == 0);
  likeness.score += source->parameters == target->parameters ? 0.5F : 0;
  return likeness;
}
