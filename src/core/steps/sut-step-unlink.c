#include "config.h"

#include "core/model/sut-keys.h"
#include "core/steps/sut-step.h"

#include <glib/gi18n-lib.h>

static SutState *
unlink_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  const char *text = sut_step_get (step, "pattern");
  g_autoptr (SutPattern) pattern = sut_pattern_new (text, NULL);
  g_autoptr (GArray) targets = sut_key_index_match (sut_links_get_template_index (state->links), pattern);
  SutState *result;
  guint count = 0;

  if (targets->len == 0)
    {
      sut_keys_fail_unmatched (sut_links_get_template (state->links)->checkpoint, text, error);
      return NULL;
    }
  result = sut_state_derive_links (state);
  for (guint i = 0; i < targets->len; i++)
    {
      guint target = g_array_index (targets, guint, i);

      count += sut_links_get (result->links, target) != NULL;
      sut_links_set (result->links, target, NULL);
    }
  if (count == 0)
    sut_notes_add (result->notes, SUT_NOTE_WARNING, _ ("None of the keys that match was linked."));
  else
    sut_notes_add (result->notes, SUT_NOTE_INFO, ngettext ("Freed %u key.", "Freed %u keys.", count), count);
  return result;
}

static const SutOption options[] = {
  { "pattern", SUT_OPTION_PATTERN, SUT_OPTION_OPERAND, "PATTERN", N_ ("Keys of the template.") },
  { NULL },
};

const SutStepType sut_step_unlink = {
  .name = "unlink",
  .summary = N_ ("Frees keys of the template, so that later links can fill them."),
  .example = "unlink classifier",
  .options = options,
  .while_mapping = TRUE,
  .apply = unlink_apply,
};
