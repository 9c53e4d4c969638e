#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/io/sut-json-writer.h"
#include "core/steps/sut-config.h"
#include "core/steps/sut-step.h"

/* A value that is not JSON is text, but Python's spellings mean what they do there. */
static char *
to_json (const char *value)
{
  static const char *const spellings[][2] = { { "True", "true" }, { "False", "false" }, { "None", "null" } };
  g_autoptr (GBytes) bytes = g_bytes_new (value, strlen (value));
  g_autoptr (SutJsonDoc) parsed = sut_json_parse (bytes, "", NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (spellings); i++)
    if (g_str_equal (value, spellings[i][0]))
      return g_strdup (spellings[i][1]);
  return parsed ? g_strstrip (g_strdup (value)) : sut_json_quote (value);
}

static const SutJson *
find_child (const SutJson *node, const char *name)
{
  guint64 index;

  if (sut_json_is (node, SUT_JSON_ARRAY) && g_ascii_string_to_unsigned (name, 10, 0, G_MAXUINT, &index, NULL))
    return sut_json_child (node, (guint) index);
  return sut_json_member (node, name);
}

/* Returns: @json inside an object for each of @names. */
static char *
nest (const char *const *names, const char *json)
{
  g_autofree char *inner = *names ? nest (names + 1, json) : NULL;
  g_autofree char *quoted = *names ? sut_json_quote (*names) : NULL;

  return inner ? g_strdup_printf ("{%s: %s}", quoted, inner) : g_strdup (json);
}

static SutState *
config_apply (SutStep *step, SutState *state, gpointer config, GError **error)
{
  const char *key = sut_step_get (step, "key");
  const SutJson *node = sut_config_get_root (config);
  g_auto (GStrv) names = g_strsplit (key, sut_json_member (node, key) ? "\n" : ".", SUT_MAX_NESTING);
  g_autofree char *json = to_json (sut_step_get (step, "value"));
  g_autofree char *nested = NULL;
  g_autoptr (SutJsonEdit) edit = NULL;
  guint depth = 0;
  SutState *result;

  if (!sut_config_require (config, error))
    return NULL;
  for (; names[depth] && find_child (node, names[depth]); depth++)
    node = find_child (node, names[depth]);
  if (!*key || (names[depth] && node->type != SUT_JSON_OBJECT))
    return sut_fail_null (error, SUT_ERROR_MISMATCH, _ ("config.json has no place for “%s”."), key);

  result = sut_state_derive_checkpoint (state, state->model->checkpoint);
  edit = sut_config_begin (config, result->notes);
  if (names[depth])
    {
      nested = nest ((const char *const *) names + depth + 1, json);
      sut_json_edit_append (edit, node, names[depth], nested);
      sut_notes_add (result->notes, SUT_NOTE_INFO, _ ("config.json had no “%s” before."), key);
    }
  else
    sut_json_edit_replace (edit, node, json);
  if (!sut_config_commit (config, edit, result->model, result->notes))
    sut_notes_add (result->notes, SUT_NOTE_INFO, _ ("config.json has that value already."));
  return result;
}

static const SutOption options[] = {
  { "key", SUT_OPTION_TEXT, SUT_OPTION_OPERAND, "KEY",
    N_ ("The field, with dots between levels: text_config.vocab_size.") },
  { "value", SUT_OPTION_TEXT, SUT_OPTION_OPERAND, "VALUE",
    N_ ("JSON, such as 12, true or [1, 2]. Anything else is text.") },
  { NULL },
};

const SutStepType sut_step_config = {
  .name = "config",
  .summary = N_ ("Sets a field of config.json, and leaves the rest of the file as it is spelt."),
  .example = "config tie_word_embeddings false",
  .options = options,
  .prepare = sut_config_prepare,
  .free_prepared = (GDestroyNotify) sut_config_free,
  .apply = config_apply,
};
