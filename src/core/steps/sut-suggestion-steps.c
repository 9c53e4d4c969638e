/* For each suggestion that no rule has made yet, rules are tried from the widest to the narrowest: the whole
 * sub-tree in all layers first, and the one key last. One that makes an unwanted link is refused. */
#include "core/steps/sut-suggestion-steps.h"

#include "core/steps/sut-suggestion-stacks.h"

#include <string.h>

#define MAX_CAPTURES 4
#define MAX_DIGITS 9

/* The keys of a suggestion, sources first, as patterns cut at their numbers: text, number, text, ... text. */
typedef struct
{
  const SutSuggestion *suggestion;
  GPtrArray *keys; /* of GStrv */
  GPtrArray *numbers;
  char *family; /* equal for suggestions that differ only in their numbers */
} Cut;

/* Which numbers of a family's keys keep their distance from one of its first key, and which of those change.
 */
typedef struct
{
  const Cut *first;
  guint *follows; /* for each number, a bit for each of the first key's */
  guint changing;
} Family;

typedef struct
{
  SutLinks *links;
  SutCheckpoint *source, *template_table;
  const SutSuggestion **wanted; /* for each target */
  guint8 *filled;               /* likewise */
  GHashTable *refused;          /* rules, as text */
  SutProposal *proposal;
} Writer;

static const char *
get_key (SutCheckpoint *table, const GArray *positions, guint index)
{
  return sut_checkpoint_get (table, g_array_index (positions, guint, index))->path->key;
}

static void
cut_key (Cut *self, const char *key, GString *family)
{
  g_autofree char *text = sut_pattern_escape_node (key);
  GPtrArray *pieces = g_ptr_array_new ();
  const char *copied = text;

  for (const char *p = text; *p;)
    {
      gsize digits = strspn (p, "0123456789");

      if (digits > 0 && digits <= MAX_DIGITS && (!p[digits] || sut_is_separator (p[digits])))
        {
          g_ptr_array_add (pieces, g_strndup (copied, (gsize) (p - copied)));
          g_string_append_printf (family, "%s\001", (char *) pieces->pdata[pieces->len - 1]);
          g_ptr_array_add (pieces, g_strndup (p, digits));
          g_ptr_array_add (self->numbers, pieces->pdata[pieces->len - 1]);
          copied = p + digits;
        }
      p += MAX (digits, 1);
    }
  g_string_append_printf (family, "%s\002", copied);
  g_ptr_array_add (pieces, g_strdup (copied));
  g_ptr_array_add (pieces, NULL);
  g_ptr_array_add (self->keys, g_ptr_array_free (pieces, FALSE));
}

static Cut *
cut_new (Writer *writer, const SutSuggestion *suggestion)
{
  Cut *self = g_new (Cut, 1);
  GString *family = g_string_new (NULL);

  *self =
      (Cut){ suggestion, g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev), g_ptr_array_new () };
  for (guint i = 0; i < suggestion->sources->len; i++)
    cut_key (self, get_key (writer->source, suggestion->sources, i), family);
  for (guint i = 0; i < suggestion->targets->len; i++)
    cut_key (self, get_key (writer->template_table, suggestion->targets, i), family);
  for (char **operation = suggestion->operations; *operation; operation++)
    g_string_append (family, *operation);
  self->family = g_string_free (family, FALSE);
  return self;
}

static void
cut_free (Cut *self)
{
  g_ptr_array_unref (self->keys);
  g_ptr_array_unref (self->numbers);
  g_free (self->family);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Cut, cut_free)

static void
family_free (gpointer data)
{
  Family *family = data;

  cut_free ((Cut *) family->first);
  g_free (family->follows);
  g_free (family);
}

static guint
count_leading_numbers (const Cut *cut)
{
  return MIN (g_strv_length (cut->keys->pdata[0]) / 2, MAX_CAPTURES);
}

static int
get_offset (const Cut *cut, guint index, guint lead)
{
  return (int) (g_ascii_strtoll (cut->numbers->pdata[index], NULL, 10)
                - g_ascii_strtoll (cut->numbers->pdata[lead], NULL, 10));
}

/* Takes over @cut. */
static void
add_to_family (GHashTable *families, Cut *cut)
{
  Family *family = g_hash_table_lookup (families, cut->family);

  if (!family || family->first->numbers->len != cut->numbers->len)
    {
      family = g_new (Family, 1);
      *family = (Family){ cut, g_new (guint, cut->numbers->len + 1), 0 };
      memset (family->follows, 0xff, cut->numbers->len * sizeof (guint));
      g_hash_table_replace (families, cut->family, family);
    }
  for (guint lead = 0; lead < count_leading_numbers (cut); lead++)
    {
      if (!g_str_equal (cut->numbers->pdata[lead], family->first->numbers->pdata[lead]))
        family->changing |= 1U << lead;
      for (guint i = 0; i < cut->numbers->len; i++)
        if (get_offset (cut, i, lead) != get_offset (family->first, i, lead))
          family->follows[i] &= ~(1U << lead);
    }
  if (family->first != cut)
    cut_free (cut);
}

/* Returns: a bit for each number of the first key that changes, and that one of the last key follows. */
static guint
find_captures (const Cut *cut, const Family *family)
{
  guint total = cut->numbers->len, captured = 0;

  if (family->first->numbers->len != total)
    return 0;
  for (guint i = total - g_strv_length (cut->keys->pdata[cut->keys->len - 1]) / 2; i < total; i++)
    captured |= family->follows[i] & family->changing;
  return captured;
}

static void
append_number (GString *pattern, const Cut *cut, guint index, gboolean in_first_key, const Family *family,
               guint captured)
{
  guint leads = captured ? family->follows[index] & captured : 0;
  int lead, offset;

  if (in_first_key)
    leads &= index < MAX_CAPTURES ? 1U << index : 0;
  if (!leads)
    {
      g_string_append (pattern, cut->numbers->pdata[index]);
      return;
    }
  lead = g_bit_nth_lsf (leads, -1);
  offset = get_offset (cut, index, (guint) lead);
  g_string_append_printf (pattern, "{%c", "nmij"[__builtin_popcount (captured & ((1U << lead) - 1))]);
  if (offset != 0)
    g_string_append_printf (pattern, "%+d", offset);
  g_string_append_c (pattern, '}');
}

/* Returns: (transfer full): the keys, with captures for the numbers that have a bit in @captured. */
static GPtrArray *
list_patterns (const Cut *cut, const Family *family, guint captured)
{
  GPtrArray *patterns = g_ptr_array_new_with_free_func (g_free);
  guint index = 0;

  for (guint i = 0; i < cut->keys->len; i++)
    {
      char **pieces = cut->keys->pdata[i];
      GString *pattern = g_string_new (pieces[0]);

      for (pieces++; *pieces; pieces += 2)
        {
          append_number (pattern, cut, index++, i == 0, family, captured);
          g_string_append (pattern, pieces[1]);
        }
      g_ptr_array_add (patterns, g_string_free (pattern, FALSE));
    }
  return patterns;
}

/* Whether all @patterns end alike in their last @length bytes, which are whole levels. */
static gboolean
share_ending (const GPtrArray *patterns, gsize length)
{
  const char *first = (char *) patterns->pdata[0] + strlen (patterns->pdata[0]) - length;

  for (guint i = 0; i < patterns->len && length > 0; i++)
    {
      const char *text = patterns->pdata[i];
      gsize size = strlen (text);

      if (size < length || (size > length && !sut_is_separator (text[size - length - 1])))
        return FALSE;
      for (const char *a = first, *b = text + size - length; *a; a++, b++)
        if (*a != *b && !(sut_is_separator (*a) && sut_is_separator (*b)))
          return FALSE;
    }
  return TRUE;
}

/* Returns: (transfer full): @patterns without their last @length bytes, as inner nodes if none is then empty.
 */
static GPtrArray *
widen (const GPtrArray *patterns, gsize length)
{
  GPtrArray *wide = g_ptr_array_new_with_free_func (g_free);
  gboolean any_empty = FALSE;

  for (guint i = 0; i < patterns->len; i++)
    any_empty |= strlen (patterns->pdata[i]) == length;
  for (guint i = 0; i < patterns->len; i++)
    {
      const char *text = patterns->pdata[i];
      int kept = (int) (strlen (text) - length);

      g_ptr_array_add (wide, any_empty ? g_strdup_printf ("%.*s{key*}", kept, text)
                                       : g_strndup (text, (gsize) kept - (length > 0)));
    }
  return wide;
}

static gboolean
is_plain (const SutSuggestion *suggestion)
{
  return suggestion->sources->len == 1 && suggestion->targets->len == 1 && !suggestion->operations[0];
}

static gboolean
has_positions (const GArray *positions, const guint *expected, guint count)
{
  return positions->len == count && memcmp (positions->data, expected, count * sizeof (guint)) == 0;
}

/* Whether the rule, like @model and with these @patterns, does no harm where it matches @source. @made gets
 * the suggestion that it then makes. */
static gboolean
check_match (Writer *self, const SutSuggestion *model, const GPtrArray *patterns, guint source,
             GPtrArray *made)
{
  g_autofree guint *keys = g_new0 (guint, patterns->len);
  guint n_sources = model->sources->len, n_absent = 0;
  const SutSuggestion *wanted;
  SutMatch match;

  keys[0] = source;
  sut_pattern_match (patterns->pdata[0], sut_checkpoint_get (self->source, source)->path->key, &match);
  for (guint i = 1; i < patterns->len; i++)
    {
      g_autofree char *key = sut_pattern_substitute (patterns->pdata[i], &match);
      SutKeyIndex *index = i < n_sources ? sut_links_get_source_index (self->links)
                                         : sut_links_get_template_index (self->links);

      n_absent += !key || !sut_key_index_find (index, key, &keys[i]);
    }
  if (n_absent > 0)
    return patterns->len == 2;
  wanted = self->wanted[keys[n_sources]];
  if (!wanted || wanted->axis != model->axis || wanted->groups != model->groups
      || wanted->layering != SUT_LAYERS_NONE || !has_positions (wanted->sources, keys, n_sources)
      || !has_positions (wanted->targets, keys + n_sources, model->targets->len)
      || !g_strv_equal ((const char *const *) wanted->operations, (const char *const *) model->operations))
    return FALSE;
  g_ptr_array_add (made, (gpointer) wanted);
  return TRUE;
}

/* Returns: (transfer container) (nullable): the suggestions that the rule makes, unless it makes more. */
static GPtrArray *
check_rule (Writer *self, const SutSuggestion *model, const GPtrArray *texts)
{
  g_autoptr (GPtrArray) patterns = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_pattern_free);
  g_autoptr (GPtrArray) made = g_ptr_array_new ();
  g_autoptr (GArray) matches = NULL;

  for (guint i = 0; i < texts->len; i++)
    {
      SutPattern *pattern = (i == 0 ? sut_pattern_new : sut_pattern_new_substitution) (texts->pdata[i], NULL);

      if (!pattern)
        return NULL;
      g_ptr_array_add (patterns, pattern);
      if (!sut_pattern_check_substitution (pattern, patterns->pdata[0], NULL))
        return NULL;
    }
  matches = sut_key_index_match (sut_links_get_source_index (self->links), patterns->pdata[0]);
  for (guint i = 0; i < matches->len; i++)
    if (!check_match (self, model, patterns, g_array_index (matches, guint, i), made))
      return NULL;
  return g_ptr_array_find (made, model, NULL) ? g_steal_pointer (&made) : NULL;
}

static void
add_step (gpointer data, const char *const *words, const GPtrArray *made)
{
  Writer *self = data;
  SutStep *step = sut_step_new (words, NULL, NULL);

  if (!step)
    return;
  g_ptr_array_add (self->proposal->steps, step);
  for (guint i = 0; i < made->len; i++)
    {
      const GArray *targets = ((const SutSuggestion *) made->pdata[i])->targets;

      for (guint j = 0; j < targets->len; j++)
        {
          self->proposal->count += !self->filled[g_array_index (targets, guint, j)];
          self->filled[g_array_index (targets, guint, j)] = TRUE;
        }
    }
}

/* Takes the rule that makes the most links, and of several the narrowest. Returns: FALSE if all are refused.
 */
static gboolean
try_rules (Writer *self, const SutSuggestion *model, const GPtrArray *patterns)
{
  g_autoptr (GPtrArray) most = NULL;
  g_auto (GStrv) best = NULL;

  for (gsize length = strlen (patterns->pdata[0]) + 1; length-- > 0;)
    if (share_ending (patterns, length))
      {
        g_autoptr (GPtrArray) wide = widen (patterns, length);
        g_auto (GStrv) words = sut_suggestion_dup_words (model, wide);
        g_autofree char *text = g_strjoinv ("\n", words);
        g_autoptr (GPtrArray) made =
            g_hash_table_contains (self->refused, text) ? NULL : check_rule (self, model, wide);

        if (!made)
          g_hash_table_add (self->refused, g_steal_pointer (&text));
        else if (most && made->len < most->len)
          break;
        else
          {
            g_clear_pointer (&most, g_ptr_array_unref);
            g_clear_pointer (&best, g_strfreev);
            most = g_steal_pointer (&made);
            best = g_steal_pointer (&words);
          }
      }
  if (best)
    add_step (self, (const char *const *) best, most);
  return best != NULL;
}

static void
write_exactly (Writer *self, const SutSuggestion *suggestion)
{
  g_autoptr (GPtrArray) made = g_ptr_array_new ();
  g_auto (GStrv) words = NULL;
  g_autoptr (GPtrArray) patterns = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < suggestion->sources->len; i++)
    g_ptr_array_add (patterns, sut_pattern_escape (get_key (self->source, suggestion->sources, i)));
  for (guint i = 0; i < suggestion->targets->len; i++)
    g_ptr_array_add (patterns, sut_pattern_escape (get_key (self->template_table, suggestion->targets, i)));
  words = sut_suggestion_dup_words (suggestion, patterns);
  g_ptr_array_add (made, (gpointer) suggestion);
  add_step (self, (const char *const *) words, made);
}

/* It may also meet namesakes of another shape, which stay free. */
static void
try_same_names (Writer *self)
{
  g_autoptr (GPtrArray) made = g_ptr_array_new ();

  for (guint i = 0; i < self->source->entries->len; i++)
    {
      const SutEntry *entry = sut_checkpoint_get (self->source, i);
      const SutSuggestion *wanted;
      guint target;

      if (!entry->tensor
          || !sut_key_index_find (sut_links_get_template_index (self->links), entry->path->key, &target)
          || self->filled[target]
          || !sut_tensor_same_shape (entry->tensor,
                                     sut_checkpoint_get (self->template_table, target)->tensor))
        continue;
      wanted = self->wanted[target];
      if (!wanted || !is_plain (wanted) || !has_positions (wanted->sources, &i, 1))
        return;
      g_ptr_array_add (made, (gpointer) wanted);
    }
  if (made->len > 1)
    add_step (self, (const char *[]){ "link", "--same", NULL }, made);
}

static gboolean
needs_rule (Writer *self, const SutSuggestion *suggestion)
{
  for (guint i = 0; i < suggestion->targets->len; i++)
    if (!self->filled[g_array_index (suggestion->targets, guint, i)])
      return suggestion->layering == SUT_LAYERS_NONE;
  return FALSE;
}

/* Where a rule is too wide, the innermost capture is given up first. */
static void
write_one (Writer *self, const Cut *cut, const Family *family)
{
  for (guint captured = find_captures (cut, family);; captured &= ~(1U << g_bit_nth_msf (captured, -1)))
    {
      g_autoptr (GPtrArray) patterns = list_patterns (cut, family, captured);

      if (try_rules (self, cut->suggestion, patterns))
        return;
      if (!captured)
        break;
    }
  write_exactly (self, cut->suggestion);
}

static void
write_rules (Writer *self, const GPtrArray *suggestions)
{
  g_autoptr (GHashTable) families = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, family_free);

  for (guint i = 0; i < suggestions->len; i++)
    if (needs_rule (self, suggestions->pdata[i]))
      add_to_family (families, cut_new (self, suggestions->pdata[i]));
  for (guint i = 0; i < suggestions->len; i++)
    if (needs_rule (self, suggestions->pdata[i]))
      {
        g_autoptr (Cut) cut = cut_new (self, suggestions->pdata[i]);

        write_one (self, cut, g_hash_table_lookup (families, cut->family));
      }
}

SutProposal *
sut_propose_suggestions (SutState *state, const GPtrArray *suggestions)
{
  SutCheckpoint *table = sut_links_get_template (state->links)->checkpoint;
  g_autofree const SutSuggestion **wanted = g_new0 (const SutSuggestion *, table->entries->len + 1);
  g_autofree guint8 *filled = g_new0 (guint8, table->entries->len + 1);
  g_autoptr (GHashTable) refused = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Writer self = { state->links,           sut_links_get_source (state->links), table, wanted, filled, refused,
                  g_new0 (SutProposal, 1) };

  self.proposal->steps = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_step_unref);
  for (guint i = 0; i < table->entries->len; i++)
    filled[i] = sut_links_is_filled (state->links, i);
  for (guint i = 0; i < suggestions->len; i++)
    {
      const SutSuggestion *suggestion = suggestions->pdata[i];

      for (guint j = 0; j < suggestion->targets->len; j++)
        wanted[g_array_index (suggestion->targets, guint, j)] = suggestion;
    }
  try_same_names (&self);
  write_rules (&self, suggestions);
  sut_suggestions_write_stacks (state->links, suggestions, add_step, &self);
  return self.proposal;
}
