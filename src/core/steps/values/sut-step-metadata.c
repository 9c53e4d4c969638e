#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/steps/sut-step.h"

/* GGUF's values have types, which loaders insist on, so a new value is of the kind that the old one was. */
static SutValue *
parse_like (const SutValue *old, const char *text)
{
  SutValueKind kind = old ? old->kind : SUT_VALUE_STRING;
  gint64 integer;
  char *end;
  double real = g_ascii_strtod (text, &end);

  if (kind == SUT_VALUE_STRING && g_utf8_validate (text, -1, NULL))
    return sut_value_new_text (kind, text, -1);
  if ((kind == SUT_VALUE_INT || kind == SUT_VALUE_BIG_INT)
      && g_ascii_string_to_signed (text, 10, G_MININT64, G_MAXINT64, &integer, NULL))
    return sut_value_new_int (integer);
  if (kind == SUT_VALUE_FLOAT && end != text && !*end)
    return sut_value_new_float (real);
  if (kind == SUT_VALUE_BOOL
      && (g_ascii_strcasecmp (text, "true") == 0 || g_ascii_strcasecmp (text, "false") == 0))
    return sut_value_new_bool (g_ascii_tolower (*text) == 't');
  return NULL;
}

static SutState *
metadata_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  const char *key = sut_step_get (step, "key");
  SutCheckpoint *before = state->model->checkpoint;
  const SutEntry *old = sut_checkpoint_lookup_metadata (before, key);
  g_autoptr (SutValue) value = parse_like (old ? old->value : NULL, sut_step_get (step, "value"));
  g_autoptr (SutCheckpoint) after = sut_checkpoint_derive (before);
  g_autofree char *was = old ? sut_value_to_text (old->value) : NULL;
  SutState *result;

  if (!value)
    return sut_fail_null (error, SUT_ERROR_MISMATCH,
                          _ ("The metadata “%s” is of type %s, so it cannot be set to “%s”."), key,
                          old ? sut_value_get_type_name (old->value) : "str", sut_step_get (step, "value"));
  for (guint i = 0; i < before->entries->len; i++)
    sut_checkpoint_add (after, sut_checkpoint_get (before, i));
  sut_checkpoint_set_metadata (after, key, value);

  result = sut_state_derive_checkpoint (state, after);
  if (was)
    sut_notes_add (result->notes, SUT_NOTE_INFO, _ ("Set the metadata “%s”, which was %s."), key, was);
  else
    sut_notes_add (result->notes, SUT_NOTE_INFO, _ ("Added the metadata “%s”, as text."), key);
  return result;
}

static const SutOption options[] = {
  { "key", SUT_OPTION_TEXT, SUT_OPTION_OPERAND, "KEY", N_ ("The entry's name.") },
  { "value", SUT_OPTION_TEXT, SUT_OPTION_OPERAND, "VALUE",
    N_ ("Text, or a value of the type that the entry has.") },
  { NULL },
};

const SutStepType sut_step_metadata = {
  .name = "metadata",
  .summary = N_ ("Sets an entry of a safetensors or GGUF file's metadata."),
  .example = "metadata description 'Trimmed to German'",
  .options = options,
  .apply = metadata_apply,
};
