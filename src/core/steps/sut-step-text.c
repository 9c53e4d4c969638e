/* Steps from text and to text. */
#include "config.h"

#include "core/io/sut-spelling.h"
#include "core/steps/sut-step-private.h"
#include "core/steps/sut-words.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define OPTION_PREFIX "--"

typedef struct
{
  SutStep *step;
  const char *folder;
  const char *const *words; /* those not read yet */
} Parser;

static gboolean
looks_like_option (const char *word)
{
  return g_str_has_prefix (word, OPTION_PREFIX);
}

/* Fails with @problem, which it frees, followed by how the step is written. */
static gboolean
fail_with_usage (Parser *parser, char *problem, GError **error)
{
  g_autofree char *usage = sut_step_type_dup_usage (parser->step->type);

  /* Translators: the first %s is a sentence that says what is wrong. */
  sut_fail (error, SUT_ERROR_USAGE, _ ("%s Usage: %s"), problem, usage);
  g_free (problem);
  return FALSE;
}

static gboolean
add_value (Parser *parser, const SutOption *option, const char *text, GError **error)
{
  GPtrArray *values = sut_step_values_of (parser->step, option);
  char *value;

  if (values->len > 0 && !(option->flags & (SUT_OPTION_REPEATED | SUT_OPTION_GREEDY)))
    return fail_with_usage (parser, g_strdup_printf (_ ("--%s is given twice."), option->name), error);
  value = sut_option_parse_value (option, text, parser->folder, error);
  if (value)
    g_ptr_array_add (values, value);
  return value != NULL;
}

static gboolean
parse_positional (Parser *parser, const char *word, GError **error)
{
  for (const SutOption *option = parser->step->type->options; option->name; option++)
    if (option->flags & SUT_OPTION_POSITIONAL
        && (option->flags & SUT_OPTION_REPEATED || sut_step_values_of (parser->step, option)->len == 0))
      return add_value (parser, option, word, error);
  return fail_with_usage (parser, g_strdup_printf (_ ("“%s” is one word too many."), word), error);
}

static const SutOption *
find_option (Parser *parser, const char *name, GError **error)
{
  const SutStepType *type = parser->step->type;
  g_auto (SutSpelling) spelling;

  sut_spelling_init (&spelling, name);
  for (const SutOption *option = type->options; option->name; option++)
    {
      if (option->flags & SUT_OPTION_POSITIONAL)
        continue;
      if (g_str_equal (option->name, name))
        return option;
      sut_spelling_offer (&spelling, option->name, -1);
    }
  if (spelling.nearest)
    return sut_fail_null (error, SUT_ERROR_USAGE, _ ("“%s” has no option --%s. Did you mean --%s?"),
                          type->name, name, spelling.nearest);
  fail_with_usage (parser, g_strdup_printf (_ ("“%s” has no option --%s."), type->name, name), error);
  return NULL;
}

static gboolean
parse_option (Parser *parser, const char *word, GError **error)
{
  const char *attached = strchr (word, '=');
  g_autofree char *name = attached ? g_strndup (word, (gsize) (attached - word)) : g_strdup (word);
  const SutOption *option = find_option (parser, name, error);

  if (!option)
    return FALSE;
  if (option->type == SUT_OPTION_SWITCH && attached)
    return fail_with_usage (parser, g_strdup_printf (_ ("--%s takes no value."), name), error);
  if (option->type == SUT_OPTION_SWITCH || attached)
    return add_value (parser, option, attached ? attached + 1 : "", error);
  if (!*parser->words || looks_like_option (*parser->words))
    return fail_with_usage (parser, g_strdup_printf (_ ("--%s needs a value."), name), error);
  do
    if (!add_value (parser, option, *parser->words++, error))
      return FALSE;
  while (option->flags & SUT_OPTION_GREEDY && *parser->words && !looks_like_option (*parser->words));
  return TRUE;
}

static gboolean
parse_words (Parser *parser, GError **error)
{
  gboolean options_ended = FALSE;

  while (*parser->words)
    {
      const char *word = *parser->words++;

      if (options_ended || !looks_like_option (word))
        {
          if (!parse_positional (parser, word, error))
            return FALSE;
        }
      else if (g_str_equal (word, OPTION_PREFIX))
        options_ended = TRUE;
      else if (!parse_option (parser, word + strlen (OPTION_PREFIX), error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
check_required (Parser *parser, GError **error)
{
  for (const SutOption *option = parser->step->type->options; option->name; option++)
    if (option->flags & SUT_OPTION_REQUIRED && sut_step_values_of (parser->step, option)->len == 0)
      {
        g_autofree char *usage = sut_option_dup_usage (option);

        return fail_with_usage (parser, g_strdup_printf (_ ("%s is missing."), usage), error);
      }
  return TRUE;
}

SutStep *
sut_step_new (const char *const *words, const char *folder, GError **error)
{
  g_autoptr (SutStep) self = NULL;
  const SutStepType *type;
  Parser parser;

  if (!words[0])
    return sut_fail_null (error, SUT_ERROR_USAGE, _ ("The step is empty."));
  type = sut_step_type_find (words[0], error);
  if (!type)
    return NULL;

  self = sut_step_alloc (type);
  parser = (Parser){ self, folder, words + 1 };
  if (!parse_words (&parser, error) || !check_required (&parser, error)
      || (type->check && !type->check (self, error)))
    return NULL;
  return g_steal_pointer (&self);
}

SutStep *
sut_step_new_draft (const char *const *words)
{
  const SutStepType *type = words[0] ? sut_step_type_find (words[0], NULL) : NULL;
  Parser parser;

  if (!type)
    return NULL;
  parser = (Parser){ sut_step_alloc (type), NULL, words + 1 };
  parse_words (&parser, NULL);
  return parser.step;
}

void
sut_step_add_to_draft (SutStep *self, const SutOption *option, const char *value)
{
  g_ptr_array_add (sut_step_values_of (self, option), g_strdup (value));
}

SutStep *
sut_step_parse (const char *line, const char *folder, GError **error)
{
  g_auto (GStrv) words = sut_words_split (line, error);

  return words ? sut_step_new ((const char *const *) words, folder, error) : NULL;
}

/* Returns: whether a value would be taken for an option. */
static gboolean
print_positionals (SutStep *self, const char *folder, GString *line)
{
  gboolean ambiguous = FALSE;

  for (const SutOption *option = self->type->options; option->name; option++)
    {
      GPtrArray *values = sut_step_values_of (self, option);

      for (guint i = 0; option->flags & SUT_OPTION_POSITIONAL && i < values->len; i++)
        {
          g_autofree char *value = sut_option_print_value (option, values->pdata[i], folder);

          ambiguous |= looks_like_option (value);
          sut_words_append (g_string_append_c (line, ' '), value);
        }
    }
  return ambiguous;
}

static void
print_option (SutStep *self, const SutOption *option, const char *folder, GString *line)
{
  GPtrArray *values = sut_step_values_of (self, option);
  gboolean taking_words = FALSE;

  for (guint i = 0; i < values->len; i++)
    {
      g_autofree char *value = sut_option_print_value (option, values->pdata[i], folder);
      gboolean attached = looks_like_option (value);

      if (!taking_words || attached)
        g_string_append_printf (line, " " OPTION_PREFIX "%s", option->name);
      if (option->type != SUT_OPTION_SWITCH)
        sut_words_append (g_string_append_c (line, attached ? '=' : ' '), value);
      taking_words = option->flags & SUT_OPTION_GREEDY && !attached;
    }
}

char *
sut_step_to_text (SutStep *self, const char *folder)
{
  g_autoptr (GString) positionals = g_string_new (NULL);
  g_autoptr (GString) options = g_string_new (NULL);
  gboolean ambiguous = print_positionals (self, folder, positionals);

  for (const SutOption *option = self->type->options; option->name; option++)
    if (!(option->flags & SUT_OPTION_POSITIONAL))
      print_option (self, option, folder, options);
  if (ambiguous)
    return g_strconcat (self->type->name, options->str, " " OPTION_PREFIX, positionals->str, NULL);
  return g_strconcat (self->type->name, positionals->str, options->str, NULL);
}
