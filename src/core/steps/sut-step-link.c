#include "config.h"

#include "core/steps/sut-link-rule.h"
#include "core/steps/sut-step.h"

#include <glib/gi18n-lib.h>
#include <string.h>

static SutLinkRule *
make_rule (SutStep *step, GError **error)
{
  return sut_link_rule_new (sut_step_get_all (step, "from"), sut_step_get_all (step, "to"),
                            sut_step_get (step, "axis"), error);
}

static gboolean
link_check (SutStep *step, GError **error)
{
  gboolean has_rule = sut_step_has (step, "from") || sut_step_has (step, "to") || sut_step_has (step, "axis");
  g_autoptr (SutLinkRule) rule = NULL;

  if (has_rule + sut_step_has (step, "same") + sut_step_has (step, "replace") != 1
      || (has_rule && !(sut_step_has (step, "from") && sut_step_has (step, "to"))))
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("Write one of “link --same”, “link --replace OLD=NEW” and “link FROM --to TO”."));
  for (const char *const *pair = sut_step_get_all (step, "replace"); *pair; pair++)
    if (**pair == '=' || !strchr (*pair, '='))
      return sut_fail (error, SUT_ERROR_USAGE, _ ("--replace takes OLD=NEW, not “%s”."), *pair);
  if (!has_rule)
    return TRUE;
  rule = make_rule (step, error);
  return rule != NULL;
}

/* Offers each tensor under its name, after replacing each of @pairs ("OLD=NEW") in turn. */
static void
offer_by_names (SutLinker *linker, const char *const *pairs, SutNotes *notes)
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
      sut_linker_offer_by_name (linker, i, key->str);
    }
  for (guint j = 0; j < olds->len; j++)
    if (uses[j] == 0)
      sut_notes_add (notes, SUT_NOTE_WARNING, _ ("No key contains “%s”."), (const char *) olds->pdata[j]);
}

static SutState *
link_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  g_autoptr (SutLinker) linker = sut_linker_new (state);
  g_autoptr (SutNotes) notes = sut_notes_new ();
  g_autoptr (SutLinkRule) rule = sut_step_has (step, "from") ? make_rule (step, NULL) : NULL;
  SutState *result;

  if (!rule)
    offer_by_names (linker, sut_step_get_all (step, "replace"), notes);
  else if (!sut_link_rule_offer (rule, linker, notes, error))
    return NULL;
  result = sut_linker_finish (linker, rule != NULL, error);
  if (result)
    sut_notes_extend (result->notes, notes);
  return result;
}

static const SutOption options[] = {
  { "from", SUT_OPTION_PATTERN, SUT_OPTION_POSITIONAL | SUT_OPTION_REPEATED, "FROM",
    N_ ("Keys of the model. Several are joined, and use what the first one captures.") },
  { "to", SUT_OPTION_PATTERN, SUT_OPTION_REPEATED | SUT_OPTION_GREEDY, "TO",
    N_ ("Keys of the template. Several share the tensor, or split it with --axis.") },
  { "axis", SUT_OPTION_TEXT, 0, "N",
    N_ ("The axis to join or split along; -1 is the last. Without it, axis 0 is joined.") },
  { "same", SUT_OPTION_SWITCH, 0, NULL, N_ ("Links the keys that have the same name.") },
  { "replace", SUT_OPTION_TEXT, SUT_OPTION_REPEATED | SUT_OPTION_GREEDY, "OLD=NEW",
    N_ ("Links the keys that have the same name once each OLD in the model’s keys is replaced, in this "
        "order.") },
  { NULL },
};

const SutStepType sut_step_link = {
  .name = "link",
  .summary = N_ ("Fills free keys of the template with tensors of the model."),
  .example = "link 'blocks.{n}.norm1' --to 'encoder.layer.{n}.layernorm_before'",
  .options = options,
  .while_mapping = TRUE,
  .check = link_check,
  .apply = link_apply,
};
