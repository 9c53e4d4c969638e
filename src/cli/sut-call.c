/* Parsing a command line. GOption would convert arguments from the locale, which refuses a UTF-8 key under
 * the C locale of a batch job; getopt leaves the bytes alone. */
#include "config.h"

#include "cli/sut-command.h"

#include <getopt.h>
#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

/* What getopt_long() returns for an operand, and for the first long option. */
#define OPERAND 1
#define FIRST_LONG_OPTION 256

static struct option *
describe_options (const GPtrArray *options, GString *letters)
{
  struct option *described = g_new0 (struct option, options->len + 1);

  for (guint i = 0; i < options->len; i++)
    {
      const SutCommandOption *option = options->pdata[i];
      gboolean takes_value = option->placeholder != NULL;

      described[i] = (struct option){ option->name, takes_value ? required_argument : no_argument, NULL,
                                      FIRST_LONG_OPTION + i };
      if (option->letter != 0)
        g_string_append_printf (letters, "%c%s", option->letter, takes_value ? ":" : "");
    }
  return described;
}

static const SutCommandOption *
find_option (const GPtrArray *options, int code)
{
  for (guint i = 0; i < options->len; i++)
    {
      const SutCommandOption *option = options->pdata[i];

      if (code == FIRST_LONG_OPTION + (int) i || (code != 0 && code == option->letter))
        return option;
    }
  return NULL;
}

static gboolean
follows_step_with_option (SutCall *self, const char *word)
{
  const char *step = sut_call_get (self, "step");
  g_autofree char *step_name = step != NULL ? g_strndup (step, strcspn (step, " ")) : NULL;
  const SutStepType *type = step != NULL ? sut_step_type_find (step_name, NULL) : NULL;
  g_autofree char *name = g_strndup (word, strcspn (word, "="));

  if (type == NULL || !g_str_has_prefix (name, "--"))
    return FALSE;
  for (const SutOption *option = type->options; option != NULL && option->name != NULL; option++)
    if (!(option->flags & SUT_OPTION_POSITIONAL) && g_str_equal (option->name, name + 2))
      return TRUE;
  return FALSE;
}

/* @option: (nullable): the one that getopt recognised in @word. */
static gboolean
refuse_option (SutCall *self, const SutCommandOption *option, const char *word, GError **error)
{
  char letter[] = { '-', optopt, '\0' };

  if (option == NULL && optopt == 0 && follows_step_with_option (self, word))
    return sut_fail (
        error, SUT_ERROR_USAGE,
        _ ("“%s” is an option of the step before it. Put the step and its options in one pair of quotes."),
        word);
  if (option == NULL)
    return sut_fail (error, SUT_ERROR_USAGE, _ ("“%s” has no option “%s”. See “suture-cli help %s”."),
                     self->command->name, optopt != 0 ? letter : word, self->command->name);
  if (option->placeholder == NULL)
    return sut_fail (error, SUT_ERROR_USAGE, _ ("The option --%s takes no value."), option->name);
  return sut_fail (error, SUT_ERROR_USAGE, _ ("The option %s must be followed by %s."), word,
                   option->placeholder);
}

static gboolean
check_operands (SutCall *self, GError **error)
{
  const SutCommand *command = self->command;

  if (self->operands->len < command->min_operands)
    return sut_fail (error, SUT_ERROR_USAGE, _ ("An argument is missing. Write: suture-cli %s %s"),
                     command->name, command->synopsis);
  if (self->operands->len > command->max_operands)
    return sut_fail (
        error, SUT_ERROR_USAGE,
        _ ("“%s” is one argument too many; put steps and patterns in quotes. Write: suture-cli %s %s"),
        sut_call_get_operand (self, command->max_operands), command->name, command->synopsis);
  return TRUE;
}

gboolean
sut_call_parse (SutCall *self, const SutCommand *command, int argc, char **argv, GError **error)
{
  g_autoptr (GPtrArray) options = sut_command_list_options (command);
  /* Operands come back in order, and getopt prints nothing itself. */
  g_autoptr (GString) letters = g_string_new ("-:");
  g_autofree struct option *described = describe_options (options, letters);
  int code;

  self->command = command;
  self->operands = g_ptr_array_new ();
  self->given = g_array_new (FALSE, FALSE, sizeof (SutGivenOption));

  while ((code = getopt_long (argc, argv, letters->str, described, NULL)) != -1)
    {
      SutGivenOption given = { find_option (options, code), optarg != NULL ? optarg : "" };

      if (code == OPERAND)
        g_ptr_array_add (self->operands, optarg);
      else if (given.option != NULL)
        g_array_append_val (self->given, given);
      else
        return refuse_option (self, find_option (options, optopt), argv[optind - 1], error);
    }
  for (int i = optind; i < argc; i++)
    g_ptr_array_add (self->operands, argv[i]);

  if (sut_call_has (self, "json"))
    self->json = sut_json_writer_new (2);
  return sut_call_has (self, "help") || check_operands (self, error);
}

void
sut_call_clear (SutCall *self)
{
  g_clear_pointer (&self->operands, g_ptr_array_unref);
  g_clear_pointer (&self->given, g_array_unref);
  g_clear_pointer (&self->json, sut_json_writer_free);
}

const char *
sut_call_get_operand (SutCall *self, guint index)
{
  return index < self->operands->len ? self->operands->pdata[index] : NULL;
}

static const SutGivenOption *
find_last (SutCall *self, const char *name)
{
  for (guint i = self->given->len; i-- > 0;)
    {
      const SutGivenOption *given = &g_array_index (self->given, SutGivenOption, i);

      if (g_str_equal (given->option->name, name))
        return given;
    }
  return NULL;
}

const char *
sut_call_get (SutCall *self, const char *name)
{
  const SutGivenOption *given = find_last (self, name);

  return given != NULL ? given->value : NULL;
}

gboolean
sut_call_has (SutCall *self, const char *name)
{
  return sut_call_get (self, name) != NULL;
}

SutOutputFlags
sut_call_get_output_flags (SutCall *self)
{
  return sut_call_has (self, "force") ? SUT_OUTPUT_REPLACE : SUT_OUTPUT_FILE;
}

gboolean
sut_call_get_choice (SutCall *self, const char *name, int *index, GError **error)
{
  const SutGivenOption *given = find_last (self, name);
  g_autofree char *listed = NULL;

  if (given == NULL)
    return TRUE;
  for (int i = 0; given->option->choices[i] != NULL; i++)
    if (g_str_equal (given->option->choices[i], given->value))
      {
        *index = i;
        return TRUE;
      }
  listed = g_strjoinv (", ", (char **) given->option->choices);
  return sut_fail (error, SUT_ERROR_USAGE, _ ("--%s cannot be “%s”. It is one of: %s."), name, given->value,
                   listed);
}

gboolean
sut_call_get_number (SutCall *self, const char *name, double *number, GError **error)
{
  const char *value = sut_call_get (self, name);
  char *end;

  if (value == NULL)
    return TRUE;
  *number = g_ascii_strtod (value, &end);
  if (end == value || *end != '\0' || !isfinite (*number) || *number < 0)
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("--%s cannot be “%s”. It is a number that is not negative, such as 1e-6."), name,
                     value);
  return TRUE;
}
