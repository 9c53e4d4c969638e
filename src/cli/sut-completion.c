#include "config.h"

#include "cli/sut-completion.h"

#include "cli/sut-command.h"
#include "cli/sut-console.h"
#include "core/formats/sut-format.h"

#include <glib/gi18n-lib.h>
#include <string.h>

/* A key lands on a command line, so it is offered only if no shell would act on any of it. */
#define PLAIN_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._/:+-"

typedef struct
{
  const char *word; /* as typed so far */
  const char *part; /* the end of it that is being completed: what follows "--format=", say */
} Typed;

static void
offer (const Typed *typed, const char *candidate, const char *description)
{
  g_autofree char *line = NULL;

  if (!g_str_has_prefix (candidate, typed->part))
    return;
  line = g_strconcat (typed->word, candidate + strlen (typed->part), "\t", description, "\n", NULL);
  sut_console_write (line);
}

static void
offer_flag (const Typed *typed, const char *name, const char *help)
{
  g_autofree char *flag = g_strconcat ("--", name, NULL);

  offer (typed, flag, _ (help));
}

static void
offer_choices (const Typed *typed, const char *const *choices)
{
  for (; *choices != NULL; choices++)
    offer (typed, *choices, "");
}

static void
offer_commands (const Typed *typed)
{
  for (const SutCommand *const *command = sut_commands (); *command != NULL; command++)
    offer (typed, (*command)->name, _ ((*command)->summary));
}

static void
offer_step_names (const Typed *typed)
{
  for (const SutStepType *const *type = sut_step_types (); *type != NULL; type++)
    offer (typed, (*type)->name, _ ((*type)->summary));
}

static void
offer_formats (const Typed *typed)
{
  for (const SutFormat *const *format = sut_formats (); *format != NULL; format++)
    if ((*format)->write != NULL)
      offer (typed, (*format)->id, (*format)->title);
}

static void
offer_keys (const Typed *typed, const char *path)
{
  g_autoptr (SutModel) model = sut_model_open (path, NULL, NULL, NULL);

  for (guint i = 0; model != NULL && i < model->checkpoint->entries->len; i++)
    {
      const SutEntry *entry = model->checkpoint->entries->pdata[i];
      const char *key = entry->path->key;

      if (entry->tensor != NULL && g_ascii_isalnum (key[0]) && key[strspn (key, PLAIN_CHARACTERS)] == '\0')
        offer (typed, key, "");
    }
}

static void
offer_step_values (const Typed *typed, const SutOption *option)
{
  if (option->type == SUT_OPTION_CHOICE)
    offer_choices (typed, option->choices);
  for (int dtype = 0; option->type == SUT_OPTION_DTYPE && dtype < SUT_N_DTYPES; dtype++)
    offer (typed, sut_dtype_name (dtype), "");
}

/* A step is one word to the shell. This completes the last word within it. */
static void
offer_step (const Typed *whole)
{
  g_auto (GStrv) words = g_strsplit (whole->part, " ", -1);
  guint last = MAX (g_strv_length (words), 1) - 1;
  const SutStepType *type = last > 0 ? sut_step_type_find (words[0], NULL) : NULL;
  const Typed typed = { whole->word, last > 0 ? words[last] : whole->part };
  guint position = 0;

  if (last == 0)
    offer_step_names (&typed);
  if (type == NULL)
    return;
  for (const SutOption *option = type->options; option->name != NULL; option++)
    if (option->flags & SUT_OPTION_POSITIONAL)
      {
        if (++position == last)
          offer_step_values (&typed, option);
      }
    else if (typed.part[0] == '-')
      offer_flag (&typed, option->name, option->help);
    else if (g_str_has_prefix (words[last - 1], "--") && g_str_equal (words[last - 1] + 2, option->name))
      offer_step_values (&typed, option);
}

static gboolean
complete_value (const Typed *typed, const SutCommandOption *option)
{
  static const char *const figures[] = { "N", "NUMBER", "SIZE", "WxH", NULL };

  if (option->choices != NULL)
    offer_choices (typed, option->choices);
  else if (g_str_equal (option->name, "step"))
    offer_step (typed);
  else if (g_str_equal (option->name, "format"))
    offer_formats (typed);
  else
    return g_strv_contains (figures, option->placeholder) || strchr (option->placeholder, ',') != NULL;
  return TRUE;
}

/* @before: the operands that come before the one being typed. The synopsis says what that one is. */
static gboolean
complete_operand (const Typed *typed, const SutCommand *command, const GPtrArray *before)
{
  g_auto (GStrv) names = g_strsplit (command->synopsis, " ", -1);

  if (before->len >= command->max_operands)
    return TRUE;
  if (g_str_equal (command->name, "help"))
    {
      offer_commands (typed);
      offer (typed, "steps", "");
      offer_step_names (typed);
    }
  else if (before->len > 0
           && (g_str_equal (names[before->len], "KEY") || g_str_equal (names[before->len], "[PATTERN]")))
    offer_keys (typed, before->pdata[0]);
  else
    return FALSE;
  return TRUE;
}

/* Returns: (nullable): the option that the first @length bytes of @word name, if it takes a value. */
static const SutCommandOption *
find_valued_option (const GPtrArray *options, const char *word, gsize length)
{
  g_autofree char *flag = g_strndup (word, length);

  for (guint i = 0; i < options->len; i++)
    {
      const SutCommandOption *option = options->pdata[i];
      gboolean is_short = length == 2 && flag[0] == '-' && flag[1] == option->letter;
      gboolean is_long = g_str_has_prefix (flag, "--") && g_str_equal (flag + 2, option->name);

      if (option->placeholder != NULL && (is_short || is_long))
        return option;
    }
  return NULL;
}

static gboolean
complete_flag (const char *word, const GPtrArray *options)
{
  const char *equals = strchr (word, '=');
  const SutCommandOption *valued = equals != NULL ? find_valued_option (options, word, equals - word) : NULL;

  if (valued != NULL)
    return complete_value (&(Typed){ word, equals + 1 }, valued);
  for (guint i = 0; i < options->len; i++)
    {
      const SutCommandOption *option = options->pdata[i];

      offer_flag (&(Typed){ word, word }, option->name, option->help);
    }
  return TRUE;
}

static gboolean
complete_argument (const SutCommand *command, char **words)
{
  g_autoptr (GPtrArray) options = sut_command_list_options (command);
  g_autoptr (GPtrArray) operands = g_ptr_array_new ();
  const SutCommandOption *awaiting = NULL;
  gboolean takes_options = TRUE;

  for (; words[1] != NULL; words++)
    if (awaiting != NULL)
      awaiting = NULL;
    else if (!takes_options || words[0][0] != '-' || words[0][1] == '\0')
      g_ptr_array_add (operands, words[0]);
    else if (g_str_equal (words[0], "--"))
      takes_options = FALSE;
    else
      awaiting = find_valued_option (options, words[0], strlen (words[0]));

  if (awaiting != NULL)
    return complete_value (&(Typed){ words[0], words[0] }, awaiting);
  if (takes_options && words[0][0] == '-')
    return complete_flag (words[0], options);
  return complete_operand (&(Typed){ words[0], words[0] }, command, operands);
}

gboolean
sut_complete (char **words)
{
  const char *first = words[0] != NULL ? words[0] : "";
  const Typed typed = { first, first };

  if (words[0] != NULL && words[1] != NULL)
    {
      const SutCommand *command = sut_command_find (first, NULL);

      return command == NULL || complete_argument (command, words + 1);
    }
  if (first[0] == '-')
    offer_choices (&typed, (const char *const[]){ "--help", "--version", NULL });
  else
    offer_commands (&typed);
  return TRUE;
}
