#include "config.h"

#include "core/steps/sut-link-auto.h"
#include "core/steps/sut-link-rule.h"
#include "core/steps/sut-mapping-import.h"

#include <glib/gi18n-lib.h>
#include <string.h>

static gboolean
has_rule_option (SutStep *step)
{
  static const char *const names[] = { "from",  "to",      "axis",       "sizes", "regex",
                                       "stack", "unstack", "layer-axis", "groups" };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    if (sut_step_has (step, names[i]))
      return TRUE;
  return FALSE;
}

static gboolean
link_check (SutStep *step, GError **error)
{
  gboolean has_rule = has_rule_option (step);
  g_autofree char *operations = NULL;
  g_autoptr (SutLinkRule) rule = NULL;

  if (has_rule + sut_step_has (step, "same") + sut_step_has (step, "replace") + sut_step_has (step, "auto")
              + sut_step_has (step, "map")
          != 1
      || (has_rule && !(sut_step_has (step, "from") && sut_step_has (step, "to"))))
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("Write one of “link --same”, “link --auto”, “link --replace OLD=NEW”, “link --map "
                        "FILE” and “link FROM --to TO”."));
  if (sut_step_has (step, "auto") && sut_step_has (step, "then"))
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("“link --auto” finds its own operations, and takes no --then."));
  for (const char *const *pair = sut_step_get_all (step, "replace"); *pair; pair++)
    if (**pair == '=' || !strchr (*pair, '='))
      return sut_fail (error, SUT_ERROR_USAGE, _ ("--replace takes OLD=NEW, not “%s”."), *pair);
  if (sut_step_has (step, "map") && sut_step_has (step, "then"))
    return sut_fail (error, SUT_ERROR_USAGE, _ ("With --map, operations go in the file’s third column."));
  if (has_rule)
    rule = sut_link_rule_new (step, error);
  else
    operations = sut_link_step_dup_operations (step, error);
  return rule || operations;
}

/* Offers each tensor under its name, after replacing each of @pairs ("OLD=NEW") in turn. Where there are
 * pairs, @operations are for the keys that they change. */
static void
offer_by_names (SutLinker *linker, const char *const *pairs, const char *operations, SutNotes *notes)
{
  SutCheckpoint *source = sut_links_get_source (sut_linker_get_links (linker));
  g_autoptr (GPtrArray) olds = g_ptr_array_new_with_free_func (g_free);
  g_autofree guint *uses = g_new0 (guint, g_strv_length ((char **) pairs) + 1);
  g_autoptr (GString) key = g_string_new (NULL);

  for (const char *const *pair = pairs; *pair; pair++)
    g_ptr_array_add (olds, g_strndup (*pair, strcspn (*pair, "=")));
  for (guint i = 0; i < source->entries->len; i++)
    {
      const SutEntry *entry = sut_checkpoint_get (source, i);

      if (!entry->tensor)
        continue;
      g_string_assign (key, entry->path->key);
      for (guint j = 0; j < olds->len && key->len <= SUT_MAX_KEY_LENGTH; j++)
        uses[j] += g_string_replace (key, olds->pdata[j], pairs[j] + strlen (olds->pdata[j]) + 1, 0);
      sut_linker_offer_by_name (linker, i, key->str,
                                *pairs && g_str_equal (key->str, entry->path->key) ? "" : operations);
    }
  for (guint j = 0; j < olds->len; j++)
    if (uses[j] == 0)
      sut_notes_add (notes, SUT_NOTE_WARNING, _ ("No key contains “%s”."), (const char *) olds->pdata[j]);
}

static SutState *
link_by_map (SutState *state, const char *path, GError **error)
{
  g_autoptr (SutLinker) linker = sut_linker_new (state);
  g_autoptr (SutNotes) notes = sut_notes_new ();
  SutState *result;

  if (!sut_mapping_import (path, linker, notes, error))
    return NULL;
  result = sut_linker_finish (linker, TRUE, error);
  if (result)
    sut_notes_extend (result->notes, notes);
  return result;
}

/* Only --map and --auto read files. What is prepared is the state that they leave, or else the one before. */
static gpointer
link_prepare (SutStep *step, SutState *state, SutJob *job, GError **error)
{
  if (sut_step_has (step, "map"))
    return link_by_map (state, sut_step_get (step, "map"), error);
  return sut_step_has (step, "auto") ? sut_link_auto (state, job, error) : sut_state_ref (state);
}

static SutState *
link_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  g_autoptr (SutLinker) linker = sut_linker_new (state);
  g_autoptr (SutNotes) notes = sut_notes_new ();
  g_autoptr (SutLinkRule) rule = sut_step_has (step, "from") ? sut_link_rule_new (step, NULL) : NULL;
  g_autofree char *operations = sut_link_step_dup_operations (step, NULL);
  SutState *result;

  if (sut_step_has (step, "auto") || sut_step_has (step, "map"))
    return sut_state_ref (prepared);
  if (!rule)
    offer_by_names (linker, sut_step_get_all (step, "replace"), operations, notes);
  else if (!sut_link_rule_offer (rule, linker, notes, error))
    return NULL;
  result = sut_linker_finish (linker, rule != NULL, error);
  if (result)
    sut_notes_extend (result->notes, notes);
  return result;
}

static const SutOption options[] = {
  { "from", SUT_OPTION_TEXT, SUT_OPTION_POSITIONAL | SUT_OPTION_REPEATED, "FROM",
    N_ ("Keys of the model. Several are joined, and use what the first one captures.") },
  { "to", SUT_OPTION_TEXT, SUT_OPTION_REPEATED | SUT_OPTION_GREEDY, "TO",
    N_ ("Keys of the template. Several share the tensor, or split it with --axis. A capture may be computed, "
        "as in {n+1}.") },
  { "then", SUT_OPTION_TEXT, SUT_OPTION_REPEATED | SUT_OPTION_GREEDY, "OP",
    N_ ("Done to each tensor in turn, before any joining or splitting: transpose, permute=1,0, "
        "reshape=768,-1, cast=float16, rotary=HEADS or unrotary=HEADS.") },
  { "axis", SUT_OPTION_TEXT, 0, "N",
    N_ ("The axis to join or split along; -1 is the last. Without it, axis 0 is joined.") },
  { "sizes", SUT_OPTION_TEXT, 0, "N,N",
    N_ ("The lengths of the parts of a split. Without it, the template’s shapes give them.") },
  { "groups", SUT_OPTION_INT, 0, "N",
    N_ ("The fused tensor holds N groups, such as heads, each with its share of every part.") },
  { "regex", SUT_OPTION_SWITCH, 0, NULL,
    N_ ("The first FROM is a regular expression, replaced wherever it occurs in a key. The others may use "
        "\\1 and \\g<name>.") },
  { "stack", SUT_OPTION_TEXT, 0, "NAME",
    N_ ("Stacks the layers that FROM captures as {NAME} into one tensor.") },
  { "unstack", SUT_OPTION_TEXT, 0, "NAME",
    N_ ("FROM holds all layers; each goes to the key whose number TO captures as {NAME}, or as {NAME+1} if "
        "the keys count from 1.") },
  { "layer-axis", SUT_OPTION_TEXT, 0, "N",
    N_ ("The axis of the layers in a stack; -1 is the last. Without it, axis 0.") },
  { "same", SUT_OPTION_SWITCH, 0, NULL, N_ ("Links the keys that have the same name.") },
  { "auto", SUT_OPTION_SWITCH, 0, NULL, N_ ("Makes the links that the matcher is sure of.") },
  { "replace", SUT_OPTION_TEXT, SUT_OPTION_REPEATED | SUT_OPTION_GREEDY, "OLD=NEW",
    N_ ("Links the keys that have the same name once each OLD in the model’s keys is replaced, in this "
        "order.") },
  { "map", SUT_OPTION_PATH, 0, "FILE",
    N_ ("Links the keys that a two-column CSV table or a JSON map lists.") },
  { NULL },
};

const SutStepType sut_step_link = {
  .name = "link",
  .summary = N_ ("Fills free keys of the template with tensors of the model."),
  .example = "link 'blocks.{n}.norm1' --to 'encoder.layer.{n}.layernorm_before'",
  .options = options,
  .while_mapping = TRUE,
  .check = link_check,
  .prepare = link_prepare,
  .free_prepared = (GDestroyNotify) sut_state_unref,
  .apply = link_apply,
};
