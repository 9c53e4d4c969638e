#include "config.h"

#include "core/model/sut-keys.h"
#include "core/steps/sut-mover.h"
#include "core/steps/sut-step.h"

#include <glib/gi18n-lib.h>

/* Either two patterns, or a regular expression and its replacement. */
typedef struct
{
  SutPattern *from, *to;
  GRegex *regex;
  GRegex *byte_regex; /* for keys that are not UTF-8 */
  const char *replacement;
} Rule;

static void
rule_clear (Rule *rule)
{
  g_clear_pointer (&rule->from, sut_pattern_free);
  g_clear_pointer (&rule->to, sut_pattern_free);
  g_clear_pointer (&rule->regex, g_regex_unref);
  g_clear_pointer (&rule->byte_regex, g_regex_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Rule, rule_clear)

/* GLib fills in nothing for a group that does not exist, which would quietly lose a part of each key. */
static gboolean
check_groups (const Rule *rule, GError **error)
{
  for (const char *p = rule->replacement; *p; p++)
    if (*p == '\\' && *++p && g_ascii_digit_value (*p) > g_regex_get_capture_count (rule->regex))
      return sut_fail (error, SUT_ERROR_USAGE, _ ("“%s” uses group %c, which “%s” does not have."),
                       rule->replacement, *p, g_regex_get_pattern (rule->regex));
  return TRUE;
}

static gboolean
rule_init_regex (Rule *rule, const char *from, const char *to, GError **error)
{
  g_autoptr (GError) failure = NULL;

  rule->replacement = to;
  if (!g_utf8_validate (from, -1, NULL) || !g_utf8_validate (to, -1, NULL))
    return sut_fail (error, SUT_ERROR_USAGE, _ ("A regular expression and its replacement must be UTF-8."));
  rule->regex = g_regex_new (from, G_REGEX_DEFAULT, G_REGEX_MATCH_DEFAULT, &failure);
  if (!rule->regex || !g_regex_check_replacement (to, NULL, &failure))
    return sut_fail (error, SUT_ERROR_USAGE, "%s.", failure->message);
  rule->byte_regex = g_regex_new (from, G_REGEX_RAW, G_REGEX_MATCH_DEFAULT, NULL);
  return check_groups (rule, error);
}

static gboolean
rule_init (Rule *rule, SutStep *step, GError **error)
{
  const char *from = sut_step_get (step, "from");
  const char *to = sut_step_get (step, "to");

  if (sut_step_has (step, "regex"))
    return rule_init_regex (rule, from, to, error);
  rule->from = sut_pattern_new (from, error);
  rule->to = rule->from ? sut_pattern_new (to, error) : NULL;
  return rule->to && sut_pattern_check_substitution (rule->to, rule->from, error);
}

/* @renamed: (out): NULL if the rule does not match @key. */
static gboolean
rule_apply (const Rule *rule, const char *key, char **renamed, GError **error)
{
  g_autoptr (GError) failure = NULL;
  GRegex *regex;
  SutMatch match;

  if (rule->from)
    {
      *renamed =
          sut_pattern_match (rule->from, key, &match) ? sut_pattern_substitute (rule->to, &match) : NULL;
      return TRUE;
    }
  regex = g_utf8_validate (key, -1, NULL) ? rule->regex : rule->byte_regex;
  if (regex && g_regex_match_full (regex, key, -1, 0, G_REGEX_MATCH_DEFAULT, NULL, &failure))
    *renamed = g_regex_replace (regex, key, -1, 0, rule->replacement, G_REGEX_MATCH_DEFAULT, &failure);
  return !failure || sut_fail (error, SUT_ERROR_USAGE, "%s.", failure->message);
}

static gboolean
rename_check (SutStep *step, GError **error)
{
  g_auto (Rule) rule = { NULL };

  return rule_init (&rule, step, error);
}

/* Returns: (transfer full): the new table. @matched: (out). @changes gets "OLD → NEW" for each. */
static SutCheckpoint *
rename_entries (SutCheckpoint *before, const Rule *rule, gboolean *matched, GPtrArray *changes,
                GError **error)
{
  g_autoptr (SutMover) mover = sut_mover_new (before);

  for (guint i = 0; i < before->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (before, i);
      const char *key = entry->path->key;
      g_autofree char *renamed = NULL;

      if (!rule_apply (rule, key, &renamed, error))
        return NULL;
      if (renamed && !*renamed && *key)
        return sut_fail_null (error, SUT_ERROR_MISMATCH, _ ("“%s” would be left without a name."), key);
      if (!sut_mover_add (mover, entry, renamed ? renamed : key, error))
        return NULL;
      *matched |= renamed != NULL;
      if (renamed && !g_str_equal (renamed, key))
        g_ptr_array_add (changes, g_strconcat (key, " → ", renamed, NULL));
    }
  return sut_mover_finish (mover, error);
}

static SutState *
rename_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  const char *from = sut_step_get (step, "from");
  g_autoptr (GPtrArray) changes = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (SutCheckpoint) after = NULL;
  g_autofree char *list = NULL;
  g_auto (Rule) rule = { NULL };
  gboolean matched = FALSE;
  SutState *result;

  if (!rule_init (&rule, step, error))
    return NULL;
  after = rename_entries (state->model->checkpoint, &rule, &matched, changes, error);
  if (after && !matched && rule.regex)
    return sut_fail_null (error, SUT_ERROR_NOT_FOUND, _ ("No key matches the regular expression “%s”."),
                          from);
  if (after && !matched)
    sut_keys_fail_unmatched (state->model->checkpoint, from, error);
  if (!after || !matched)
    return NULL;

  result = sut_state_derive_checkpoint (state, after);
  list = sut_notes_list_names (changes);
  if (changes->len == 0)
    sut_notes_add (result->notes, SUT_NOTE_WARNING, _ ("The keys that match have that name already."));
  else
    sut_notes_add (result->notes, SUT_NOTE_INFO,
                   ngettext ("Renamed %u key: %s.", "Renamed %u keys: %s.", changes->len), changes->len,
                   list);
  return result;
}

static const SutOption options[] = {
  { "from", SUT_OPTION_TEXT, SUT_OPTION_POSITIONAL | SUT_OPTION_REQUIRED, "FROM",
    N_ ("A pattern. Where it matches an inner node, the rest of each key is kept.") },
  { "to", SUT_OPTION_TEXT, SUT_OPTION_POSITIONAL | SUT_OPTION_REQUIRED, "TO",
    N_ ("The new name, which may use what FROM captures.") },
  { "regex", SUT_OPTION_SWITCH, 0, NULL,
    N_ ("FROM is a regular expression, replaced wherever it occurs in a key. TO may use \\1 and "
        "\\g<name>.") },
  { NULL },
};

const SutStepType sut_step_rename = {
  .name = "rename",
  .summary = N_ ("Gives keys new names. Two keys never get the same one."),
  .example = "rename 'module.{k*}' '{k}'",
  .options = options,
  .check = rename_check,
  .apply = rename_apply,
};
