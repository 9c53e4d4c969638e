#include "config.h"

#include "core/steps/sut-link-rule.h"

#include "core/steps/sut-layer-number.h"
#include "core/steps/sut-link-group.h"
#include "core/steps/sut-rewrite.h"
#include "core/tensor/sut-operation.h"

#include <glib/gi18n-lib.h>

struct _SutLinkRule
{
  SutRewrite *rewrite; /* makes every FROM and then every TO, but for the one that is matched */
  guint n_from, n_to;
  char *operations;
  int axis; /* negative counts from the last */
  gint64 groups;
  gboolean splits;
  GArray *sizes; /* nullable */
  SutLayering layering;
  char *layer_name; /* the capture that numbers the layers */
  SutLayerNumber layer_number;
  int layer_axis; /* negative counts from the last */
};

/* One match. */
typedef struct
{
  GArray *sources, *targets; /* of positions */
  gint64 layer;
} Member;

/* One application of a rule. */
typedef struct
{
  SutLinkRule *rule;
  SutLinks *links;
  GArray *members;
  GPtrArray *absent_sources, *absent_targets; /* keys that it names in vain */
  gboolean matched;
} Run;

char *
sut_link_step_dup_operations (SutStep *step, GError **error)
{
  g_autoptr (GString) words = g_string_new (NULL);

  for (const char *const *word = sut_step_get_all (step, "then"); *word; word++)
    {
      g_autofree char *text = NULL;
      SutOperation operation;

      if (!sut_operation_parse (&operation, *word, error))
        return NULL;
      text = sut_operation_to_text (&operation);
      g_string_append_printf (words, "%s%s", words->len > 0 ? " " : "", text);
    }
  return g_strdup (words->str);
}

static gboolean
parse_patterns (SutLinkRule *self, SutStep *step, GError **error)
{
  const char *const *sides[] = { sut_step_get_all (step, "from"), sut_step_get_all (step, "to") };
  const char *const *matched = sides[self->layering == SUT_LAYERS_UNSTACK];
  g_autofree char *plain =
      self->layer_name ? sut_layer_number_parse (&self->layer_number, *matched, self->layer_name, error)
                       : g_strdup (*matched);

  if (!plain)
    return FALSE;
  self->n_from = g_strv_length ((char **) sides[0]);
  self->n_to = g_strv_length ((char **) sides[1]);
  self->rewrite = sut_rewrite_new (plain, sut_step_has (step, "regex"), error);
  if (!self->rewrite)
    return FALSE;
  for (guint i = 0; i < G_N_ELEMENTS (sides); i++)
    for (const char *const *text = sides[i]; *text; text++)
      if (text != matched && !sut_rewrite_add (self->rewrite, *text, error))
        return FALSE;
  if (self->layer_name && !sut_pattern_captures (sut_rewrite_get_pattern (self->rewrite), self->layer_name))
    return sut_fail (error, SUT_ERROR_USAGE, _ ("“%s” must capture the layer’s number as {%s}."), *matched,
                     self->layer_name);
  return TRUE;
}

/* @axis stays as it is without the option @name. */
static gboolean
parse_axis_option (SutStep *step, const char *name, int *axis, GError **error)
{
  const char *text = sut_step_get (step, name);
  gint64 number = *axis;

  if (text && !g_ascii_string_to_signed (text, 10, -SUT_MAX_RANK, SUT_MAX_RANK - 1, &number, NULL))
    return sut_fail (error, SUT_ERROR_USAGE, _ ("--%s must be the number of an axis, not “%s”."), name, text);
  *axis = (int) number;
  return TRUE;
}

static gboolean
parse_layering (SutLinkRule *self, SutStep *step, GError **error)
{
  gboolean stacks = sut_step_has (step, "stack"), unstacks = sut_step_has (step, "unstack");

  if (stacks + unstacks + sut_step_has (step, "regex") > 1)
    return sut_fail (error, SUT_ERROR_USAGE, _ ("Give only one of --stack, --unstack and --regex."));
  if (!stacks && !unstacks)
    return !sut_step_has (step, "layer-axis")
           || sut_fail (error, SUT_ERROR_USAGE, _ ("--layer-axis needs --stack or --unstack."));
  self->layering = stacks ? SUT_LAYERS_STACK : SUT_LAYERS_UNSTACK;
  self->layer_name = g_strdup (sut_step_get (step, stacks ? "stack" : "unstack"));
  return parse_axis_option (step, "layer-axis", &self->layer_axis, error);
}

static gboolean
parse_sizes (SutLinkRule *self, const char *text, GError **error)
{
  g_auto (GStrv) parts = g_strsplit (text, ",", -1);
  gint64 size;

  self->sizes = g_array_new (FALSE, FALSE, sizeof (gint64));
  for (char **part = parts;
       *part && g_ascii_string_to_signed (g_strstrip (*part), 10, 0, SUT_MAX_ELEMENTS, &size, NULL); part++)
    g_array_append_val (self->sizes, size);
  if (self->n_to < 2 || self->sizes->len != self->n_to || parts[self->n_to])
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("--sizes takes a length for each of several TO, as in 4096,1024,1024, not “%s”."),
                     text);
  return TRUE;
}

static gboolean
parse_axis (SutLinkRule *self, SutStep *step, GError **error)
{
  const char *axis = sut_step_get (step, "axis"), *sizes = sut_step_get (step, "sizes");

  if (!parse_axis_option (step, "axis", &self->axis, error))
    return FALSE;
  if (axis && self->n_from == 1 && self->n_to == 1)
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("--axis needs several FROM to join, or several TO to split."));
  self->splits = self->n_to > 1 && (axis || sizes);
  return !sizes || parse_sizes (self, sizes, error);
}

static gboolean
parse_groups (SutLinkRule *self, SutStep *step, GError **error)
{
  if (!sut_step_has (step, "groups"))
    return TRUE;
  self->groups = sut_step_get_int (step, "groups");
  if (self->groups < 1 || self->groups > SUT_MAX_ELEMENTS || (self->n_from == 1 && !self->splits))
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("--groups takes a number from 1 up, and needs tensors to join or to split."));
  return TRUE;
}

SutLinkRule *
sut_link_rule_new (SutStep *step, GError **error)
{
  g_autoptr (SutLinkRule) self = g_new0 (SutLinkRule, 1);

  self->operations = sut_link_step_dup_operations (step, error);
  if (!self->operations || !parse_layering (self, step, error) || !parse_patterns (self, step, error)
      || !parse_axis (self, step, error) || !parse_groups (self, step, error))
    return NULL;
  return g_steal_pointer (&self);
}

void
sut_link_rule_free (SutLinkRule *self)
{
  g_clear_pointer (&self->rewrite, sut_rewrite_free);
  g_clear_pointer (&self->sizes, g_array_unref);
  g_free (self->operations);
  g_free (self->layer_name);
  g_free (self);
}

static void
member_clear (gpointer data)
{
  Member *self = data;

  g_array_unref (self->sources);
  g_array_unref (self->targets);
}

static SutCheckpoint *
get_matched_table (const Run *run)
{
  return run->rule->layering == SUT_LAYERS_UNSTACK ? sut_links_get_template (run->links)->checkpoint
                                                   : sut_links_get_source (run->links);
}

/* Fills @positions up to @count from @keys, which it moves on. @absent gets the keys that do not exist.
 * Returns: how many of the positions exist. */
static guint
find_keys (char ***keys, guint count, SutKeyIndex *index, GArray *positions, GPtrArray *absent)
{
  guint found = positions->len;

  for (; positions->len < count; ++*keys)
    {
      guint position;

      if (sut_key_index_find (index, **keys, &position))
        found++;
      else
        {
          position = SUT_NO_KEY;
          g_ptr_array_add (absent, g_strdup (**keys));
        }
      g_array_append_val (positions, position);
    }
  return found;
}

/* Returns: (transfer full) (nullable): the other keys of the rule, if @key is that of a @layer. */
static GStrv
rewrite_layer (SutLinkRule *rule, const char *key, gint64 *layer)
{
  g_autofree char *text = NULL;
  SutMatch match;
  gint64 number;

  if (!sut_pattern_match (sut_rewrite_get_pattern (rule->rewrite), key, &match)
      || !sut_match_get_number (&match, rule->layer_name, &number)
      || !sut_layer_number_solve (&rule->layer_number, number, layer))
    return NULL;
  /* Else the capture keeps its leading zeros. */
  if (*layer != number)
    {
      text = g_strdup_printf ("%" G_GINT64_FORMAT, *layer);
      sut_match_set (&match, rule->layer_name, text);
    }
  return sut_rewrite_fill (rule->rewrite, &match);
}

static gboolean
add_member (Run *run, guint position, GError **error)
{
  SutLinkRule *rule = run->rule;
  const char *key = sut_checkpoint_get (get_matched_table (run), position)->path->key;
  g_auto (GStrv) keys = NULL;
  Member member = { NULL };
  guint n_sources, n_targets;
  char **next;

  if (rule->layer_name)
    keys = rewrite_layer (rule, key, &member.layer);
  else if (!sut_rewrite_apply (rule->rewrite, key, &keys, error))
    return FALSE;
  if (!keys)
    return TRUE;

  run->matched = TRUE;
  member.sources = g_array_new (FALSE, FALSE, sizeof (guint));
  member.targets = g_array_new (FALSE, FALSE, sizeof (guint));
  g_array_append_val (rule->layering == SUT_LAYERS_UNSTACK ? member.targets : member.sources, position);
  next = keys;
  n_sources = find_keys (&next, rule->n_from, sut_links_get_source_index (run->links), member.sources,
                         run->absent_sources);
  n_targets = find_keys (&next, rule->n_to, sut_links_get_template_index (run->links), member.targets,
                         run->absent_targets);
  if (n_sources == rule->n_from && n_targets >= (rule->splits && !rule->sizes ? rule->n_to : 1))
    g_array_append_val (run->members, member);
  else
    member_clear (&member);
  return TRUE;
}

static gboolean
find_members (Run *run, GError **error)
{
  const SutPattern *pattern = sut_rewrite_get_pattern (run->rule->rewrite);
  g_autoptr (SutPattern) anything = pattern ? NULL : sut_pattern_new ("*", NULL);
  g_autoptr (GArray) candidates = sut_key_index_match (run->rule->layering == SUT_LAYERS_UNSTACK
                                                           ? sut_links_get_template_index (run->links)
                                                           : sut_links_get_source_index (run->links),
                                                       pattern ? pattern : anything);

  for (guint i = 0; i < candidates->len; i++)
    if (!add_member (run, g_array_index (candidates, guint, i), error))
      return FALSE;
  return run->matched || sut_rewrite_fail_unmatched (run->rule->rewrite, get_matched_table (run), error);
}

/* The key that holds all layers. */
static guint
get_stack (const Member *member, SutLayering layering)
{
  return g_array_index (layering == SUT_LAYERS_STACK ? member->targets : member->sources, guint, 0);
}

static int
compare_members (gconstpointer a, gconstpointer b, gpointer data)
{
  const Member *first = a, *second = b;
  guint stack_a = get_stack (first, *(SutLayering *) data),
        stack_b = get_stack (second, *(SutLayering *) data);

  if (stack_a != stack_b)
    return stack_a < stack_b ? -1 : 1;
  return (first->layer > second->layer) - (first->layer < second->layer);
}

/* How many members from @first on are layers of one stack. */
static guint
count_layers (const Run *run, guint first)
{
  const Member *members = &g_array_index (run->members, Member, first);
  SutLayering layering = run->rule->layering;
  guint count = 1;

  while (layering != SUT_LAYERS_NONE && first + count < run->members->len
         && get_stack (&members[count], layering) == get_stack (members, layering))
    count++;
  return count;
}

/* The axis counts in the stack, which has one more than a layer after its operations. The result is negative
 * if there is no such axis. */
static int
resolve_layer_axis (const Run *run, const Member *member)
{
  SutCheckpoint *source = sut_links_get_source (run->links);
  SutRoute route = { .operations = run->rule->operations, .axis = SUT_NO_AXIS };
  guint first = g_array_index (member->sources, guint, 0);
  g_autoptr (SutLink) layer = NULL;
  int axis = run->rule->layer_axis;

  if (axis >= 0)
    return axis;
  if (run->rule->layering == SUT_LAYERS_UNSTACK)
    return axis + sut_checkpoint_get (source, first)->tensor->rank;
  layer = sut_link_new (source, &first, 1, &route, NULL);
  return layer ? axis + layer->tensor->rank + 1 : axis;
}

/* Offers one member, or the stack of @count. */
static gboolean
offer_members (const Run *run, const Member *members, guint count, SutLinker *linker, GError **error)
{
  const SutLinkRule *rule = run->rule;
  g_autoptr (GArray) sources = g_array_new (FALSE, FALSE, sizeof (guint));
  SutLinkGroup group = { sources, members->targets, SUT_ROUTE_DIRECT, rule->axis, rule->splits, rule->sizes };

  group.route.operations = rule->operations;
  group.route.groups = rule->groups;
  group.route.layering = rule->layering;
  group.route.layer_axis = resolve_layer_axis (run, members);
  group.route.layer = rule->layering == SUT_LAYERS_STACK ? count : members->layer;
  for (guint i = 0; i < count; i++)
    {
      if (i > 0 && members[i].layer == members[i - 1].layer)
        return sut_fail (
            error, SUT_ERROR_MISMATCH, _ ("“%s” and another key would both be layer %lld of one stack."),
            sut_checkpoint_get (get_matched_table (run), g_array_index (members[i].sources, guint, 0))
                ->path->key,
            (long long) members[i].layer);
      g_array_append_vals (sources, members[i].sources->data, members[i].sources->len);
    }
  return sut_link_group_offer (&group, linker, error);
}

/* Says that @stack, of @length layers, has none for @member, one of the @count @members. */
static gboolean
fail_past_stack (const Run *run, const Member *members, guint count, const Member *member, gint64 length,
                 GError **error)
{
  const char *stack =
      sut_checkpoint_get (sut_links_get_source (run->links), get_stack (member, SUT_LAYERS_UNSTACK))
          ->path->key;
  const char *key =
      sut_checkpoint_get (get_matched_table (run), g_array_index (member->targets, guint, 0))->path->key;
  const SutLayerNumber *numbering = &run->rule->layer_number;
  gint64 first = numbering->first + members->layer;
  g_autofree char *formula =
      g_strdup_printf (first != 0 ? "{%s%+lld}" : "{%s}", run->rule->layer_name, (long long) first);

  if (numbering->step == 1 && members[count - 1].layer - members->layer < length)
    return sut_fail (error, SUT_ERROR_MISMATCH,
                     _ ("“%s” has no layer for “%s”: its layers count from 0, and the template’s from %lld. "
                        "Write the template’s number as %s."),
                     stack, key, (long long) first, formula);
  return sut_fail (error, SUT_ERROR_MISMATCH,
                   _ ("“%s” is too short for “%s”, which would be layer %lld, counted from 0: axis %d has a "
                      "length of %lld."),
                   stack, key, (long long) member->layer, resolve_layer_axis (run, member),
                   (long long) length);
}

static gboolean
offer_layers (const Run *run, const Member *members, guint count, SutLinker *linker, SutNotes *notes,
              GError **error)
{
  const SutEntry *stack =
      sut_checkpoint_get (sut_links_get_source (run->links), get_stack (members, SUT_LAYERS_UNSTACK));
  gint64 length;
  int axis;

  if (run->rule->layering != SUT_LAYERS_UNSTACK)
    return offer_members (run, members, count, linker, error);
  axis = resolve_layer_axis (run, members);
  length = axis >= 0 && axis < stack->tensor->rank ? stack->tensor->shape[axis] : -1;
  for (guint i = 0; i < count; i++)
    {
      gboolean is_past = length >= 0 && members[i].layer >= length;

      if (!offer_members (run, &members[i], 1, linker, is_past ? NULL : error))
        return is_past && fail_past_stack (run, members, count, &members[i], length, error);
    }
  if (count < length)
    sut_notes_add (notes, SUT_NOTE_WARNING, _ ("The template takes only %u of the %lld layers of “%s”."),
                   count, (long long) length, stack->path->key);
  return TRUE;
}

/* Fails with @problem, which it frees, and the key of @checkpoint that is nearest to @key. */
static gboolean
fail_absent (char *problem, SutCheckpoint *checkpoint, const char *key, GError **error)
{
  g_autofree char *nearest = sut_keys_dup_nearest (checkpoint, key);
  g_autofree char *sentence = problem;

  if (!nearest || g_str_equal (nearest, key))
    return sut_fail (error, SUT_ERROR_NOT_FOUND, "%s", sentence);
  /* Translators: the first %s is a sentence that says what is wrong. */
  return sut_fail (error, SUT_ERROR_NOT_FOUND, _ ("%s Did you mean “%s”?"), sentence, nearest);
}

static void
note_absent (const GPtrArray *sources, const GPtrArray *targets, SutNotes *notes)
{
  g_autofree char *source_list = sut_notes_list_names (sources);

  if (sources->len > 0)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   ngettext ("%u key of the rule is not in the model: %s.",
                             "%u keys of the rule are not in the model: %s.", sources->len),
                   sources->len, source_list);
  if (targets->len > 0)
    sut_notes_add (notes, SUT_NOTE_INFO,
                   ngettext ("%u name is not in the template: %s.",
                             "%u names are not in the template, such as %s.", targets->len),
                   targets->len, (const char *) targets->pdata[0]);
}

gboolean
sut_link_rule_offer (SutLinkRule *self, SutLinker *linker, SutNotes *notes, GError **error)
{
  g_autoptr (GArray) members = g_array_new (FALSE, FALSE, sizeof (Member));
  g_autoptr (GPtrArray) absent_sources = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) absent_targets = g_ptr_array_new_with_free_func (g_free);
  Run run = { self, sut_linker_get_links (linker), members, absent_sources, absent_targets, FALSE };

  g_array_set_clear_func (members, member_clear);
  if (!find_members (&run, error))
    return FALSE;
  if (members->len == 0 && absent_sources->len > 0)
    return fail_absent (
        g_strdup_printf (_ ("The model has no tensor “%s”."), (char *) absent_sources->pdata[0]),
        sut_links_get_source (run.links), absent_sources->pdata[0], error);
  if (members->len == 0)
    return fail_absent (
        g_strdup_printf (_ ("The template has no tensor “%s”."), (char *) absent_targets->pdata[0]),
        sut_links_get_template (run.links)->checkpoint, absent_targets->pdata[0], error);

  if (self->layering != SUT_LAYERS_NONE)
    g_array_sort_with_data (members, compare_members, &self->layering);
  for (guint first = 0, count; first < members->len; first += count)
    {
      count = count_layers (&run, first);
      if (!offer_layers (&run, &g_array_index (members, Member, first), count, linker, notes, error))
        return FALSE;
    }
  note_absent (absent_sources, absent_targets, notes);
  return TRUE;
}
