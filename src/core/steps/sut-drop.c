#include "core/steps/sut-drop.h"

#include "core/model/sut-keys.h"
#include "core/steps/sut-drop-fitting.h"
#include "core/steps/sut-drop-guard.h"
#include "core/steps/sut-drop-match.h"
#include "core/steps/sut-key-parts.h"
#include "core/steps/sut-suggestion-steps.h"

#include <string.h>

/* Each further number doubles the rules to try, and no real key has more. */
#define MAX_NUMBERS 4

/* How the keys of one side become patterns. */
typedef struct
{
  guint numbers;     /* a bit for each number that becomes a capture */
  gint64 offset;     /* added to the first of them */
  gboolean siblings; /* the last part becomes a capture too */
} Widening;

/* The search for the rule that links the most keys. */
typedef struct
{
  SutState *state;
  const SutDrop *drop;
  SutMapping *before;
  guint source, target; /* the first of each side, unless they are sub-trees */
  SutProposal *best;
} Search;

static void
search_clear (Search *self)
{
  g_clear_pointer (&self->best, sut_proposal_free);
  sut_mapping_unref (self->before);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Search, search_clear)

static SutCheckpoint *
get_template_table (SutState *state)
{
  return sut_links_get_template (state->links)->checkpoint;
}

/* Whether the last part of @key names one parameter among its siblings. */
static gboolean
has_siblings (const char *key)
{
  static const char *const parameters[] = { "weight", "bias", "kernel", "scale", "gamma", NULL };

  return sut_key_get_leaf (key) > key && g_strv_contains (parameters, sut_key_get_leaf (key));
}

/* Like sut_keys_next_number(), but it also finds the stage before a block's number, as in `layer1.0`. */
static gboolean
next_number (const char *key, SutCapture *number)
{
  const char *start = number->start + number->length;
  gboolean found = sut_keys_next_number (key, number);
  const char *end = found && number->start > start ? number->start - 1 : start, *digits = end;

  while (digits > start && g_ascii_isdigit (digits[-1]))
    digits--;
  if (digits < end && end - digits < 10 && sut_is_separator (*end))
    *number = (SutCapture){ digits, (gsize) (end - digits) };
  return found;
}

/* @values gets the numbers that are captured. Returns: (transfer full) */
static char *
dup_pattern (const char *key, Widening how, GString *values)
{
  static const char names[MAX_NUMBERS] = { 'n', 'm', 'i', 'j' };
  g_autofree char *text = sut_pattern_escape_node (key);
  GString *pattern = g_string_new (NULL);
  const char *copied = text;
  SutCapture number = { text, 0 };

  for (guint i = 0, used = 0; i < MAX_NUMBERS && next_number (text, &number); i++)
    if (how.numbers >> i & 1)
      {
        g_string_append_len (pattern, copied, number.start - copied);
        g_string_append_printf (pattern, how.offset ? "{%c%+lld}" : "{%c}", names[used++],
                                (long long) how.offset);
        g_string_append_printf (values, "%" G_GINT64_FORMAT " ",
                                g_ascii_strtoll (number.start, NULL, 10) - how.offset);
        copied = number.start + number.length;
        how.offset = 0;
      }
  if (how.siblings)
    g_string_append (g_string_append_len (pattern, copied, sut_key_get_leaf (text) - copied), "{p}");
  else
    g_string_append (pattern, copied);
  return g_string_free (pattern, FALSE);
}

/* Adds a pattern for each of @keys. Returns: (transfer full) (nullable): what they capture, if all agree. */
static char *
add_patterns (GPtrArray *words, SutCheckpoint *table, const char *const *keys, Widening how, gboolean nodes)
{
  g_autofree char *first = NULL;

  for (; *keys; keys++)
    {
      g_autoptr (GString) values = g_string_new (NULL);

      g_ptr_array_add (words, how.numbers || how.siblings || nodes ? dup_pattern (*keys, how, values)
                                                                   : sut_keys_dup_pattern (table, *keys));
      if (!first)
        first = g_strdup (values->str);
      else if (!g_str_equal (first, values->str))
        return NULL;
    }
  return g_steal_pointer (&first);
}

/* Whether @link takes the place of one from the same tensor, of a sibling of the dropped key. */
static gboolean
reroutes_sibling (const Search *search, const SutLink *link, guint target)
{
  const SutLink *old = sut_links_get (search->state->links, target);
  const char *key = sut_checkpoint_get (get_template_table (search->state), target)->path->key;

  return old && old->sources[0] == link->sources[0] && !sut_link_equal (old, link)
         && sut_links_is_filled (search->state->links, target) && has_siblings (key)
         && !g_str_equal (sut_key_get_leaf (key), sut_key_get_leaf (search->drop->to[0]));
}

/* A rule is too wide if it frees a key, meets a wrong shape, undoes a sibling's operations, or uses a tensor
 * twice where the dropped key does not. */
static gboolean
is_safe (const Search *search, SutLinks *after)
{
  SutLinks *before = search->state->links;
  SutCheckpoint *source = sut_links_get_source (before);
  gboolean may_share = search->before->sources[search->source].status >= SUT_KEY_TIED;
  const SutLink *dropped = sut_links_get (after, search->target);

  if (!dropped
      || sut_checkpoint_get (source, dropped->sources[0])->tensor
             != sut_checkpoint_get (source, search->source)->tensor)
    return FALSE;
  for (guint i = 0; i < get_template_table (search->state)->entries->len; i++)
    {
      const SutLink *link = sut_links_get (after, i);

      if (link == sut_links_get (before, i))
        continue;
      if (!sut_links_is_filled (after, i) || reroutes_sibling (search, link, i))
        return FALSE;
      if (sut_links_is_newly_filled (after, before, i) && !may_share
          && search->before->sources[link->sources[0]].status == SUT_KEY_LINKED)
        return FALSE;
    }
  return TRUE;
}

static gboolean
has_option (const SutDrop *drop, const char *name)
{
  return g_strv_contains (drop->options, name);
}

static gboolean
has_filled_target (const Search *search)
{
  SutLinks *links = search->state->links;
  guint target;

  for (const char *const *key = search->drop->to; !search->drop->sub_trees && *key; key++)
    if (sut_key_index_find (sut_links_get_template_index (links), *key, &target)
        && sut_links_is_filled (links, target))
      return TRUE;
  return FALSE;
}

/* The patterns of the template's side are the @words from @first_to on. */
static void
try_words (Search *search, GPtrArray *words, guint first_to)
{
  g_autoptr (SutProposal) proposal = sut_proposal_new ();
  g_autoptr (SutState) after = sut_state_ref (search->state);

  for (guint i = first_to; i < words->len && has_filled_target (search); i++)
    if (!sut_proposal_add_step (proposal, &after, (const char *[]){ "unlink", words->pdata[i], NULL }))
      return;
  for (const char *const *option = search->drop->options; *option; option++)
    g_ptr_array_add (words, g_strdup (*option));
  g_ptr_array_add (words, NULL);
  if (!sut_proposal_add_step (proposal, &after, (const char *const *) words->pdata)
      || (!search->drop->sub_trees && !is_safe (search, after->links)))
    return;
  proposal->count = sut_links_count_newly_filled (after->links, search->state->links);
  if (proposal->count <= search->best->count)
    return;
  sut_proposal_free (search->best);
  search->best = g_steal_pointer (&proposal);
}

static void
try_rule (Search *search, Widening from, Widening to)
{
  const SutDrop *drop = search->drop;
  g_autoptr (GPtrArray) words = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *from_values = NULL;
  g_autofree char *to_values = NULL;
  guint first_to;

  g_ptr_array_add (words, g_strdup ("link"));
  from_values = add_patterns (words, search->state->model->checkpoint, drop->from, from, drop->sub_trees);
  g_ptr_array_add (words, g_strdup ("--to"));
  first_to = words->len;
  to_values = add_patterns (words, get_template_table (search->state), drop->to, to, drop->sub_trees);
  if (from_values && to_values
      && (g_str_equal (from_values, to_values) || has_option (drop, "--stack")
          || has_option (drop, "--unstack")))
    try_words (search, words, first_to);
}

static guint
count_numbers (const char *key, gint64 *first)
{
  SutCapture number = { key, 0 };
  guint count = 0;

  while (count < MAX_NUMBERS && next_number (key, &number))
    if (count++ == 0)
      *first = g_ascii_strtoll (number.start, NULL, 10);
  return count;
}

/* The lowest that @key's number @index is in any key of the template that is otherwise the same. */
static gint64
find_first_layer (SutLinks *links, const char *key, guint index)
{
  g_autoptr (GString) values = g_string_new (NULL);
  g_autofree char *text = dup_pattern (key, (Widening){ 1U << index }, values);
  g_autoptr (SutPattern) pattern = sut_pattern_new (text, NULL);
  g_autoptr (GArray) matches = sut_key_index_match (sut_links_get_template_index (links), pattern);
  gint64 first = g_ascii_strtoll (values->str, NULL, 10), number;
  SutMatch match;

  for (guint i = 0; i < matches->len; i++)
    {
      const SutEntry *entry =
          sut_checkpoint_get (sut_links_get_template (links)->checkpoint, g_array_index (matches, guint, i));

      if (sut_pattern_match (pattern, entry->path->key, &match)
          && sut_match_get_number (&match, "n", &number))
        first = MIN (first, number);
    }
  return first;
}

/* In layer 0 several numbers are alike, so every way to pair them is tried. The outer ones come first, and
 * win a draw. Where the layers' numbers differ, so do those of all the others. */
static void
try_pairings (Search *search, gboolean siblings)
{
  gint64 from_first = 0, to_first = 0;
  guint from_count = count_numbers (search->drop->from[0], &from_first);
  guint to_count = count_numbers (search->drop->to[0], &to_first);

  for (guint from = 0; from < 1U << from_count; from++)
    for (guint to = 0; to < 1U << to_count; to++)
      try_rule (search, (Widening){ from, 0, siblings }, (Widening){ to, 0, siblings });
  for (guint from = 1; from < 1U << from_count && from_first != to_first; from += 2)
    for (guint to = 1; to < 1U << to_count; to += 2)
      try_rule (search, (Widening){ from, 0, siblings }, (Widening){ to, to_first - from_first, siblings });
  /* A stack counts from 0, which the template need not. */
  for (guint i = 0; i < to_count && has_option (search->drop, "--unstack"); i++)
    {
      gint64 first = find_first_layer (search->state->links, search->drop->to[0], i);

      if (first > 0)
        try_rule (search, (Widening){ 0, 0, siblings }, (Widening){ 1U << i, first, siblings });
    }
}

/* Adds the steps to @result, and moves @state on by them. */
static void
add_best (SutProposal *result, SutState **state, const SutDrop *drop, gboolean wide)
{
  SutLinks *links = (*state)->links;
  g_auto (Search) search = { *state, drop, sut_mapping_new (links), 0, 0, sut_proposal_new () };
  g_autoptr (SutProposal) guarded = NULL;

  if (!drop->sub_trees
      && !(sut_key_index_find (sut_links_get_source_index (links), drop->from[0], &search.source)
           && sut_key_index_find (sut_links_get_template_index (links), drop->to[0], &search.target)))
    return;
  if (wide)
    try_pairings (&search, FALSE);
  else
    try_rule (&search, (Widening){ 0 }, (Widening){ 0 });
  if (wide && !drop->sub_trees && has_siblings (drop->from[0]) && has_siblings (drop->to[0])
      && g_str_equal (sut_key_get_leaf (drop->from[0]), sut_key_get_leaf (drop->to[0])))
    try_pairings (&search, TRUE);
  guarded = sut_drop_guard (*state, search.best, drop->sub_trees ? NULL : sut_key_get_leaf (drop->to[0]));
  sut_proposal_extend (result, state, guarded);
}

/* Returns: (transfer full) (nullable): the `bias` beside each of @keys, if all have one that is not linked.
 * @tensors gets theirs. */
static GStrv
dup_biases (const char *const *keys, SutKeyIndex *index, SutCheckpoint *table, const SutKeyFate *fates,
            GPtrArray *tensors)
{
  g_autoptr (GStrvBuilder) biases = g_strv_builder_new ();

  for (; *keys; keys++)
    {
      int stem = (int) (sut_key_get_leaf (*keys) - *keys);
      g_autofree char *bias = g_strdup_printf ("%.*sbias", stem, *keys);
      g_autofree char *beta = g_strdup_printf ("%.*sbeta", stem, *keys);
      guint position;

      if (!has_siblings (*keys)
          || !(sut_key_index_find (index, bias, &position) || sut_key_index_find (index, beta, &position))
          || fates[position].status != SUT_KEY_FREE)
        return NULL;
      g_strv_builder_add (biases, sut_checkpoint_get (table, position)->path->key);
      g_ptr_array_add (tensors, sut_checkpoint_get (table, position)->tensor);
    }
  return g_strv_builder_end (biases);
}

/* A bias takes the layering of its weight, but none of the operations, which come last. Otherwise its shapes
 * must leave just one way. Returns: (transfer full) (nullable) */
static GStrv
dup_bias_options (const SutDrop *drop, const GPtrArray *sources, const GPtrArray *targets)
{
  g_autoptr (GPtrArray) fittings = NULL;

  if (has_option (drop, "--stack") || has_option (drop, "--unstack"))
    {
      g_autoptr (GStrvBuilder) layering = g_strv_builder_new ();

      for (const char *const *option = drop->options; *option && !g_str_has_prefix (*option, "--then");
           option++)
        g_strv_builder_add (layering, *option);
      return g_strv_builder_end (layering);
    }
  fittings = sut_fittings_list ((SutFittingSide){ sources, 1 }, (SutFittingSide){ targets, 1 }, FALSE);
  return fittings->len == 1 ? g_strdupv (((SutFitting *) fittings->pdata[0])->options) : NULL;
}

/* Where `kernel` became `weight`, or was reshaped, the bias needs a rule of its own. */
static void
add_bias (SutProposal *result, SutState **state, const SutDrop *drop)
{
  SutLinks *links = (*state)->links;
  g_autoptr (SutMapping) mapping = sut_mapping_new (links);
  g_autoptr (GPtrArray) sources = g_ptr_array_new ();
  g_autoptr (GPtrArray) targets = g_ptr_array_new ();
  g_auto (GStrv) from = dup_biases (drop->from, sut_links_get_source_index (links),
                                    sut_links_get_source (links), mapping->sources, sources);
  g_auto (GStrv) to = dup_biases (drop->to, sut_links_get_template_index (links), get_template_table (*state),
                                  mapping->targets, targets);
  g_auto (GStrv) bias_options = NULL;
  g_autofree char *options = g_strjoinv (" ", (char **) drop->options);

  /* Reordered rows would have to be reordered in the bias too. */
  if (!from || !to || strstr (options, "rotary="))
    return;
  bias_options = dup_bias_options (drop, sources, targets);
  if (bias_options)
    add_best (result, state,
              &(SutDrop){ (const char *const *) from, (const char *const *) to,
                          (const char *const *) bias_options },
              TRUE);
}

static GStrv
dup_keys (SutCheckpoint *table, const GArray *positions)
{
  GStrv keys = g_new0 (char *, positions->len + 1);

  for (guint i = 0; i < positions->len; i++)
    keys[i] = g_strdup (sut_checkpoint_get (table, g_array_index (positions, guint, i))->path->key);
  return keys;
}

/* As if the keys of @suggestion had been dropped on each other. */
static void
add_in_all_layers (SutProposal *result, SutState **state, const SutSuggestion *suggestion)
{
  g_auto (GStrv) from = dup_keys ((*state)->model->checkpoint, suggestion->sources);
  g_auto (GStrv) to = dup_keys (get_template_table (*state), suggestion->targets);
  g_autoptr (GPtrArray) options = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  if (suggestion->axis != SUT_NO_AXIS)
    g_ptr_array_add (options, g_strdup_printf ("--axis=%d", suggestion->axis));
  if (suggestion->groups > 0)
    g_ptr_array_add (options, g_strdup_printf ("--groups=%" G_GINT64_FORMAT, suggestion->groups));
  for (char **operation = suggestion->operations; *operation; operation++)
    g_ptr_array_add (options, g_strconcat ("--then=", *operation, NULL));
  add_best (result, state,
            &(SutDrop){ (const char *const *) from, (const char *const *) to,
                        (const char *const *) options->pdata },
            TRUE);
}

/* Keys below the two nodes go by their names, and the rest as the matcher pairs them. */
static void
add_sub_tree (SutProposal *result, SutState **state, const char *from, const char *to, gboolean wide)
{
  g_autoptr (GPtrArray) suggestions = NULL;
  g_autoptr (SutProposal) rest = NULL;
  gint64 first;
  gboolean in_layer = count_numbers (from, &first) > 0 && count_numbers (to, &first) > 0;

  add_best (result, state,
            &(SutDrop){ (const char *[]){ from, NULL }, (const char *[]){ to, NULL },
                        (const char *[]){ NULL }, TRUE },
            wide);
  suggestions = sut_drop_match (*state, from, to);
  for (guint i = 0; wide && in_layer && i < suggestions->len; i++)
    {
      const SutSuggestion *suggestion = suggestions->pdata[i];

      if (!sut_links_is_filled ((*state)->links, g_array_index (suggestion->targets, guint, 0)))
        add_in_all_layers (result, state, suggestion);
    }
  rest = sut_propose_suggestions (*state, suggestions);
  sut_proposal_extend (result, state, rest);
}

static SutProposal *
propose (SutState *state, const SutDrop *drop, gboolean wide)
{
  g_autoptr (SutState) after = sut_state_ref (state);
  SutProposal *result = sut_proposal_new ();

  for (guint i = 0; drop->sub_trees && drop->from[i]; i++)
    add_sub_tree (result, &after, drop->from[i], drop->to[i], wide);
  if (!drop->sub_trees)
    add_best (result, &after, drop, wide);
  if (!drop->sub_trees && wide && result->count > 0)
    add_bias (result, &after, drop);
  return result;
}

SutProposal *
sut_propose_pair (SutState *state, const SutDrop *drop)
{
  return propose (state, drop, FALSE);
}

SutProposal *
sut_propose_rule (SutState *state, const SutDrop *drop)
{
  return propose (state, drop, TRUE);
}

/* Returns: (transfer full): the widest pattern for @key that matches no key but the @doomed. */
static char *
dup_unlink_pattern (SutLinks *links, const char *key, const guint8 *doomed)
{
  gint64 first;

  for (guint numbers = (1U << count_numbers (key, &first)) - 1; numbers > 0; numbers--)
    {
      g_autoptr (GString) values = g_string_new (NULL);
      g_autofree char *text = dup_pattern (key, (Widening){ numbers }, values);
      g_autoptr (SutPattern) pattern = sut_pattern_new (text, NULL);
      g_autoptr (GArray) matches = sut_key_index_match (sut_links_get_template_index (links), pattern);
      gboolean exact = matches->len > 1;

      for (guint i = 0; exact && i < matches->len; i++)
        exact = doomed[g_array_index (matches, guint, i)];
      if (exact)
        return g_steal_pointer (&text);
    }
  return sut_keys_dup_pattern (sut_links_get_template (links)->checkpoint, key);
}

SutProposal *
sut_propose_unlink (SutState *state, const GArray *targets)
{
  SutCheckpoint *table = get_template_table (state);
  g_autofree guint8 *doomed = g_new0 (guint8, table->entries->len + 1);
  g_autoptr (SutState) after = sut_state_ref (state);
  SutProposal *self = sut_proposal_new ();

  for (guint i = 0; i < targets->len; i++)
    doomed[g_array_index (targets, guint, i)] = TRUE;
  for (guint i = 0; i < table->entries->len; i++)
    {
      g_autofree char *pattern = NULL;

      self->count += doomed[i] && sut_links_get (state->links, i);
      if (!doomed[i] || !sut_links_get (after->links, i))
        continue;
      pattern = dup_unlink_pattern (after->links, sut_checkpoint_get (table, i)->path->key, doomed);
      sut_proposal_add_step (self, &after, (const char *[]){ "unlink", pattern, NULL });
    }
  return self;
}
