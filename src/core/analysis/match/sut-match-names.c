/* Matching by names goes in rounds. Each solves an assignment among the open roles of every size, keeps the
 * pairs that are sure, and learns from them. When none is sure any more, the rest are kept as unsure.
 * Operations are settled last, when all the oblong matrices have shown their layout. */
#include "config.h"

#include "core/analysis/match/sut-assignment.h"
#include "core/analysis/match/sut-fitting.h"
#include "core/analysis/match/sut-likeness.h"
#include "core/analysis/match/sut-matcher-private.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define MAX_ROUNDS 12
/* Pairs of roles of one size. Names that fold so badly tell nothing anyway. */
#define MAX_PAIRS (1 << 20)
/* What a fitting shape alone is worth. */
#define SHAPE_GAIN 2
#define SURE_MARGIN 0.6F

/* Which pairs a round keeps. */
typedef enum
{
  STAGE_NAMESAKES,
  STAGE_SURE,
  STAGE_SAME_LAYERS,
  STAGE_COARSE, /* the sides disagree on what a layer is, so all numbers are folded and only their order
                   counts */
  STAGE_REST,
} Stage;

typedef struct
{
  SutRole *source, *target;
  float gain;
  gboolean by_numbers; /* layers go by their numbers, not by their order */
  gboolean same_layers;
  gboolean sure;
  const char *reason;
  GArray *links; /* of Link, once it is kept */
} Pair;

typedef struct
{
  guint source, target; /* indices into the roles' modules */
  SutParameter parameter;
} Link;

typedef struct
{
  SutLinks *links;
  SutRoles *sources, *targets;
  SutRoles *spare_sources, *spare_targets; /* nullable: in the other folding; kept pairs point into them */
  Stage stage;
  SutLessons *lessons;
  SutConventions conventions;
  GArray *kept; /* of Pair */
} Matcher;

static void
pair_clear (gpointer data)
{
  g_array_unref (((Pair *) data)->links);
}

static void
matcher_clear (Matcher *self)
{
  g_array_unref (self->kept);
  sut_lessons_free (self->lessons);
  sut_roles_free (self->sources);
  sut_roles_free (self->targets);
  g_clear_pointer (&self->spare_sources, sut_roles_free);
  g_clear_pointer (&self->spare_targets, sut_roles_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Matcher, matcher_clear)

static SutTensor *
get_tensor (const SutRoles *side, guint key)
{
  return sut_checkpoint_get (side->table, key)->tensor;
}

static void
learn (Matcher *self, const SutRole *source, const SutRole *target)
{
  sut_lessons_learn (self->lessons, source, target);
  sut_conventions_learn (&self->conventions, source, target);
}

static gboolean
find_namesake (Matcher *self, guint source, guint *target)
{
  return sut_key_index_find (sut_links_get_template_index (self->links),
                             sut_checkpoint_get (self->sources->table, source)->path->key, target);
}

static void
take_linked (Matcher *self, const SutMapping *mapping)
{
  for (guint i = 0; i < self->targets->table->entries->len; i++)
    {
      self->targets->taken[i] = mapping->targets[i].status >= SUT_KEY_TIED;
      if (mapping->targets[i].status == SUT_KEY_LINKED)
        learn (self, self->sources->module_of[sut_links_get (self->links, i)->sources[0]]->role,
               self->targets->module_of[i]->role);
    }
  for (guint i = 0; i < self->sources->table->entries->len; i++)
    self->sources->taken[i] =
        mapping->sources[i].status == SUT_KEY_LINKED || mapping->sources[i].status == SUT_KEY_VALUE;
}

/* One name with two sizes is a mismatch to report, not a reason to look for other partners. */
static void
take_mismatched (Matcher *self)
{
  for (guint i = 0; i < self->sources->table->entries->len; i++)
    {
      SutTensor *tensor = get_tensor (self->sources, i);
      guint target;

      if (tensor && !self->sources->taken[i] && find_namesake (self, i, &target)
          && !self->targets->taken[target] && tensor->count != get_tensor (self->targets, target)->count)
        self->sources->taken[i] = self->targets->taken[target] = TRUE;
    }
}

static SutParameter
get_first_open (const SutRole *role)
{
  return g_bit_nth_lsf (role->open_parameters, -1);
}

static const SutModule *
get_open (const SutRole *role, guint index)
{
  return sut_role_get_module (role, g_array_index (role->open, guint, index));
}

/* Only a copy can be made of a tensor without values, or of one whose shape a layout cannot hold. */
static gboolean
can_move (SutTensor *tensor)
{
  return !sut_tensor_is_opaque (tensor) && tensor->rank <= SUT_LAYOUT_MAX_RANK;
}

static gboolean
fits (Matcher *self, const Pair *pair, SutParameter parameter, SutFit *fit)
{
  SutTensor *from = get_tensor (self->sources, sut_role_get_module (pair->source, 0)->keys[parameter]);
  SutTensor *to = get_tensor (self->targets, sut_role_get_module (pair->target, 0)->keys[parameter]);

  if (!sut_fit_find (pair->source, pair->target, parameter, fit))
    return FALSE;
  return (can_move (from) && to->rank <= SUT_LAYOUT_MAX_RANK)
         || (sut_tensor_same_shape (from, to) && fit->layout.n_moves == 0 && fit->axis < 0);
}

static gboolean
can_bundle (const SutRole *bundle, const SutRole *fused)
{
  SutMeaning parts = SUT_QKV | SUT_GATE | SUT_UP;

  return bundle->n_members == 1
         || (fused->n_members == 1 && fused->meaning & SUT_FUSED
             && (bundle->meaning & parts) == (fused->meaning & parts));
}

/* A lone module may be the first of its name on one side and not on the other; then its number tells. */
static gboolean
has_same_layers (const SutRole *source, const SutRole *target)
{
  if (source->open->len != target->open->len)
    return FALSE;
  if (source->open_hash == target->open_hash)
    return TRUE;
  return source->modules->len == 1 && target->modules->len == 1
         && sut_numbers_compare (&get_open (source, 0)->layers, &get_open (target, 0)->layers) == 0;
}

static void
set_verdict (Pair *pair, const SutLikeness *likeness)
{
  const char *doubt = sut_likeness_find_doubt (pair->source, pair->target);

  if (doubt)
    pair->reason = doubt;
  else if (!pair->same_layers && !likeness->namesakes)
    pair->reason = _ ("The two sides do not have the same layers.");
  else if (likeness->lopsided && !likeness->namesakes)
    pair->reason = _ ("The shapes fit, but the names disagree.");
  else if (!likeness->named && !likeness->same_stack)
    pair->reason = _ ("Only the shapes speak for it.");
  else
    {
      pair->sure = TRUE;
      if (likeness->namesakes)
        pair->reason = _ ("The names agree.");
      else if (likeness->named)
        pair->reason = _ ("The names mean the same, and the shapes fit.");
      else
        pair->reason = _ ("Nothing else in these layers has this shape.");
    }
}

/* Returns: a pair whose gain is 0 if it is out of the question. */
static Pair
judge (Matcher *self, SutRole *source, SutRole *target)
{
  Pair pair = { source, target };
  gboolean same_count = source->open->len == target->open->len;
  gboolean same_layers = self->stage == STAGE_COARSE ? same_count : has_same_layers (source, target);
  gboolean may_differ = source->stack_length > 0 && target->stack_length > 0 && self->stage != STAGE_COARSE;
  SutParameter first = get_first_open (source);
  SutLikeness likeness;
  SutFit fit;

  if ((!same_count && !may_differ) || !can_bundle (source, target) || !can_bundle (target, source))
    return pair;
  likeness = sut_lessons_compare (self->lessons, source, target);
  if (g_str_equal (source->name, target->name))
    likeness = (SutLikeness){ .score = 10, .named = TRUE, .namesakes = TRUE };
  if (likeness.clashes || !fits (self, &pair, first, &fit))
    return pair;
  pair.gain = SHAPE_GAIN + likeness.score - (same_layers ? 0 : 1) - (same_count ? 0 : 1.5F);
  pair.gain -= first == SUT_PARAMETER_WEIGHT && sut_fit_is_odd (&fit, source, target) ? 1.5F : 0;
  pair.gain -= sut_fit_regroups (&fit, source, target, first) ? 3 : 0;
  for (int other = (int) first + 1; other < SUT_N_PARAMETERS; other++)
    if (source->open_parameters & target->open_parameters & 1U << other && !fits (self, &pair, other, &fit))
      pair.gain -= 3;
  pair.gain = MAX (pair.gain, 0);
  pair.by_numbers = self->stage != STAGE_COARSE
                    && (g_str_equal (source->name, target->name) || (likeness.namesakes && !same_layers));
  pair.same_layers = same_layers;
  set_verdict (&pair, &likeness);
  return pair;
}

static void
take_modules (Matcher *self, Pair *pair, guint source, guint target, guint parameters)
{
  for (int parameter = 0; parameter < SUT_N_PARAMETERS; parameter++)
    {
      Link link = { source, target, parameter };

      if (!(parameters & 1U << parameter)
          || !sut_roles_is_open (self->sources, pair->source, source, parameter)
          || !sut_roles_is_open (self->targets, pair->target, target, parameter))
        continue;
      for (guint i = 0; i < pair->source->n_members; i++)
        self->sources->taken[sut_role_get_module (pair->source->members[i], source)->keys[parameter]] = TRUE;
      for (guint i = 0; i < pair->target->n_members; i++)
        self->targets->taken[sut_role_get_module (pair->target->members[i], target)->keys[parameter]] = TRUE;
      g_array_append_val (pair->links, link);
    }
}

/* Returns: negative if the source's module @i has no partner, positive if the target's module @j has none. */
static int
compare_layers (const Pair *pair, guint i, guint j)
{
  const SutModule *source = get_open (pair->source, i), *target = get_open (pair->target, j);

  if (pair->by_numbers)
    return sut_numbers_compare (&source->layers, &target->layers);
  return pair->source->open->len == pair->target->open->len ? 0
                                                            : (int) source->ordinal - (int) target->ordinal;
}

/* Returns: whether that linked any key. */
static gboolean
keep (Matcher *self, Pair *pair)
{
  guint parameters = pair->source->open_parameters & pair->target->open_parameters;
  SutFit fit;

  for (int parameter = 0; parameter < SUT_N_PARAMETERS; parameter++)
    if (parameters & 1U << parameter && !fits (self, pair, parameter, &fit))
      parameters &= ~(1U << parameter);
  pair->links = g_array_new (FALSE, FALSE, sizeof (Link));
  for (guint i = 0, j = 0; i < pair->source->open->len && j < pair->target->open->len;)
    {
      int order = compare_layers (pair, i, j);

      if (order == 0)
        take_modules (self, pair, g_array_index (pair->source->open, guint, i),
                      g_array_index (pair->target->open, guint, j), parameters);
      i += order <= 0;
      j += order >= 0;
    }
  if (pair->links->len == 0)
    {
      pair_clear (pair);
      return FALSE;
    }
  g_array_append_val (self->kept, *pair);
  if (pair->sure)
    learn (self, pair->source, pair->target);
  return TRUE;
}

/* Roles can pair only within a class: by their first open parameter and its size, and perhaps their name. */
static GHashTable *
classify (SutRoles *side, gboolean by_name, GPtrArray *order)
{
  GHashTable *classes =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);

  sut_roles_refresh (side);
  for (guint i = 0; i < side->roles->len; i++)
    {
      SutRole *role = side->roles->pdata[i];
      g_autofree char *name = NULL;
      GPtrArray *roles;
      guint64 size = 0;

      if (role->open->len == 0 || (by_name && role->n_members > 1))
        continue;
      for (guint j = 0; j < role->n_members; j++)
        size += (guint64) sut_sizes_count (&role->members[j]->shapes[get_first_open (role)]);
      name = g_strdup_printf ("%d %" G_GUINT64_FORMAT " %s", get_first_open (role), size,
                              by_name ? role->name : "");
      roles = g_hash_table_lookup (classes, name);
      if (!roles)
        {
          roles = g_ptr_array_new ();
          if (order)
            g_ptr_array_add (order, name);
          g_hash_table_insert (classes, g_steal_pointer (&name), roles);
        }
      g_ptr_array_add (roles, role);
    }
  return classes;
}

/* Whether all of @sources that are token tables hold one tensor, so that it is the same which fills which. */
static gboolean
has_one_token_table (Matcher *self, const GPtrArray *sources)
{
  const SutTensor *table = NULL;

  for (guint i = 0; i < sources->len; i++)
    {
      const SutRole *role = sources->pdata[i];
      const SutTensor *tensor = get_tensor (self->sources, get_open (role, 0)->keys[get_first_open (role)]);

      if (role->meaning & SUT_TOKEN && table && tensor != table)
        return FALSE;
      table = role->meaning & SUT_TOKEN ? tensor : table;
    }
  return TRUE;
}

static guint
count_open (const GPtrArray *roles)
{
  guint count = 0;

  for (guint i = 0; i < roles->len; i++)
    count += ((const SutRole *) roles->pdata[i])->open->len;
  return count;
}

static void
assign (Matcher *self, const GPtrArray *sources, const GPtrArray *targets, GArray *pairs)
{
  g_autoptr (SutAssignment) assignment = sut_assignment_new (sources->len, targets->len);

  for (guint i = 0; i < sources->len; i++)
    for (guint j = 0; j < targets->len; j++)
      assignment->gains[(gsize) i * targets->len + j] =
          judge (self, sources->pdata[i], targets->pdata[j]).gain;
  sut_assignment_solve (assignment);
  for (guint i = 0; i < sources->len; i++)
    if (assignment->column_of[i] >= 0)
      {
        Pair pair = judge (self, sources->pdata[i], targets->pdata[assignment->column_of[i]]);

        if (pair.sure && sut_assignment_get_margin (assignment, i) < SURE_MARGIN
            && !(pair.source->meaning & pair.target->meaning & SUT_TOKEN
                 && has_one_token_table (self, sources)))
          {
            pair.sure = FALSE;
            pair.reason = _ ("Another key would fit about as well.");
          }
        g_array_append_val (pairs, pair);
      }
}

static int
compare_gains (gconstpointer a, gconstpointer b)
{
  float first = ((const Pair *) a)->gain, second = ((const Pair *) b)->gain;

  return (first < second) - (first > second);
}

/* Returns: whether this stage keeps @pair. What is left over only thanks to a guess is a guess too. */
static gboolean
admit (Matcher *self, Pair *pair)
{
  if (self->stage <= STAGE_SURE)
    return pair->sure;
  if (self->stage == STAGE_COARSE)
    pair->reason = _ ("The shapes fit, and the keys are paired in the order of their numbers.");
  else if (pair->sure)
    pair->reason = _ ("It depends on links that are unsure.");
  pair->sure = FALSE;
  return pair->same_layers || self->stage == STAGE_REST;
}

/* Returns: whether it linked any key. */
static gboolean
run_round (Matcher *self)
{
  gboolean by_name = self->stage == STAGE_NAMESAKES;
  g_autoptr (GPtrArray) order = g_ptr_array_new ();
  g_autoptr (GHashTable) source_classes = classify (self->sources, by_name, order);
  g_autoptr (GHashTable) target_classes = classify (self->targets, by_name, NULL);
  g_autoptr (GArray) pairs = g_array_new (FALSE, FALSE, sizeof (Pair));
  gboolean any = FALSE;

  for (guint i = 0; i < order->len; i++)
    {
      const GPtrArray *sources = g_hash_table_lookup (source_classes, order->pdata[i]);
      const GPtrArray *targets = g_hash_table_lookup (target_classes, order->pdata[i]);

      if (targets && (guint64) sources->len * targets->len <= MAX_PAIRS
          && (self->stage != STAGE_COARSE || count_open (sources) == count_open (targets)))
        assign (self, sources, targets, pairs);
    }
  /* A bundle and its members may both have found partners. The better pair takes the keys. */
  g_array_sort (pairs, compare_gains);
  for (guint i = 0; i < pairs->len; i++)
    if (admit (self, &g_array_index (pairs, Pair, i)))
      any |= keep (self, &g_array_index (pairs, Pair, i));
  return any;
}

static void
exchange_roles (SutRoles **current, SutRoles **other)
{
  SutRoles *next = *other ? *other : sut_roles_new ((*current)->table, TRUE);

  memcpy (next->taken, (*current)->taken, next->table->entries->len);
  *other = *current;
  *current = next;
}

static gboolean
has_open (const SutRoles *side)
{
  for (guint i = 0; i < side->table->entries->len; i++)
    if (side->module_of[i] && !side->taken[i])
      return TRUE;
  return FALSE;
}

static gboolean
run_stages (Matcher *self, SutJob *job, GError **error)
{
  for (; self->stage <= STAGE_REST && has_open (self->sources) && has_open (self->targets); self->stage++)
    {
      gboolean progress = TRUE;

      if (self->stage >= STAGE_COARSE)
        {
          exchange_roles (&self->sources, &self->spare_sources);
          exchange_roles (&self->targets, &self->spare_targets);
        }
      for (int round = 0; round < MAX_ROUNDS && progress; round++)
        {
          if (!sut_job_check (job, error))
            return FALSE;
          progress = run_round (self);
        }
    }
  return TRUE;
}

static void
add_keys (GArray *keys, const SutRole *role, guint index, SutParameter parameter)
{
  for (guint i = 0; i < role->n_members; i++)
    g_array_append_val (keys, sut_role_get_module (role->members[i], index)->keys[parameter]);
}

/* What `conform` would call a mismatch, or `link` would refuse, is never sure. */
static const char *
find_obstacle (Matcher *self, const SutSuggestion *suggestion)
{
  guint first = g_array_index (suggestion->sources, guint, 0), namesake;
  SutTensor *tensor = get_tensor (self->sources, first);

  if (find_namesake (self, first, &namesake) && namesake == g_array_index (suggestion->targets, guint, 0)
      && suggestion->axis == SUT_NO_AXIS
      && !sut_tensor_same_shape (tensor, get_tensor (self->targets, namesake)))
    return _ ("The name is the same but the shape is not; this operation would make it fit.");
  for (guint i = 0; i < suggestion->sources->len; i++)
    {
      SutTensor *part = get_tensor (self->sources, g_array_index (suggestion->sources, guint, i));

      if (sut_tensor_is_opaque (part) && (suggestion->operations[0] || suggestion->axis != SUT_NO_AXIS))
        return _ ("Its values must move, but they are of a type that Suture cannot read.");
      if (part->dtype != tensor->dtype)
        return _ ("The parts must be cast to one dtype before they can be joined.");
    }
  return NULL;
}

static void
suggest_pair (Matcher *self, const Pair *pair, SutParameter parameter, GPtrArray *suggestions)
{
  const char *doubt = NULL;
  gboolean settled = FALSE;
  SutFit fit;

  for (guint i = 0; i < pair->links->len; i++)
    {
      const Link *link = &g_array_index (pair->links, Link, i);
      SutSuggestion *suggestion;
      const char *obstacle;

      if (link->parameter != parameter)
        continue;
      if (!settled)
        doubt = sut_conventions_settle (&self->conventions, pair->source, pair->target, parameter, &fit);
      settled = TRUE;
      suggestion = sut_suggestion_new ();
      add_keys (suggestion->sources, pair->source, link->source, parameter);
      add_keys (suggestion->targets, pair->target, link->target, parameter);
      g_strfreev (suggestion->operations);
      suggestion->operations = sut_layout_dup_words (&fit.layout);
      suggestion->axis = fit.axis;
      obstacle = doubt ? doubt : find_obstacle (self, suggestion);
      suggestion->sure = pair->sure && !obstacle;
      suggestion->reason = pair->sure && obstacle ? obstacle : pair->reason;
      g_ptr_array_add (suggestions, suggestion);
    }
}

gboolean
sut_match_by_names (SutModel *model, SutMapping *mapping, GPtrArray *suggestions, SutJob *job, GError **error)
{
  SutModel *template_model = sut_links_get_template (mapping->links);
  g_auto (Matcher) self = { mapping->links, sut_roles_new (sut_links_get_source (mapping->links), FALSE),
                            sut_roles_new (template_model->checkpoint, FALSE),
                            .lessons = sut_lessons_new () };

  self.kept = g_array_new (FALSE, FALSE, sizeof (Pair));
  g_array_set_clear_func (self.kept, pair_clear);
  sut_conventions_init (&self.conventions, model, self.sources, template_model, self.targets);
  take_linked (&self, mapping);
  take_mismatched (&self);
  if (!run_stages (&self, job, error))
    return FALSE;
  for (guint i = 0; i < self.kept->len; i++)
    for (int parameter = 0; parameter < SUT_N_PARAMETERS; parameter++)
      suggest_pair (&self, &g_array_index (self.kept, Pair, i), parameter, suggestions);
  sut_match_shared (mapping, self.sources, self.targets, suggestions);
  return TRUE;
}
