#include "config.h"

#include "cli/sut-command.h"
#include "cli/sut-console.h"
#include "cli/sut-table.h"

#include <glib/gi18n-lib.h>

#define INDENT 2
#define LINE_WIDTH 80

static void
print_heading (const char *heading)
{
  sut_console_write ("\n");
  sut_console_line ("%s", heading);
}

/* Chinese has no spaces: a line may end before an ideograph, unless a quote or a bracket has just opened. */
static const char *
find_word_end (const char *text)
{
  gboolean may_break = FALSE;

  for (; *text != '\0' && *text != ' '; text = g_utf8_next_char (text))
    {
      gunichar character = g_utf8_get_char (text);
      GUnicodeType type = g_unichar_type (character);

      if (may_break && g_unichar_break_type (character) == G_UNICODE_BREAK_IDEOGRAPHIC)
        break;
      may_break = type != G_UNICODE_OPEN_PUNCTUATION && type != G_UNICODE_INITIAL_PUNCTUATION;
    }
  return text;
}

/* A paragraph is translated whole, so its lines are broken here. */
static void
print_paragraph (const char *text)
{
  int column = 0;

  while (*text != '\0')
    {
      int space = *text == ' ' ? 1 : 0;
      const char *end = find_word_end (text + space);
      g_autofree char *word = g_strndup (text + space, end - text - space);
      int width = sut_console_measure (word);
      gboolean fits = column > 0 && column + space + width < LINE_WIDTH;

      if (!fits || space > 0)
        sut_console_write (fits ? " " : "\n");
      sut_console_write (word);
      column = fits ? column + space + width : width;
      text = end;
    }
  sut_console_write ("\n");
}

static void
print_paragraphs (const char *text)
{
  g_auto (GStrv) paragraphs = g_strsplit (text, "\n", -1);

  for (char **paragraph = paragraphs; *paragraph != NULL; paragraph++)
    print_paragraph (*paragraph);
}

static void
print_examples (const char *examples)
{
  g_auto (GStrv) lines = g_strsplit (examples, "\n", -1);

  print_heading (_ ("Examples:"));
  for (char **line = lines; *line != NULL; line++)
    sut_console_line ("%*s%s", INDENT, "", *line);
}

static void
print_options (const SutCommand *command)
{
  g_autoptr (GPtrArray) options = sut_command_list_options (command);
  g_autoptr (SutTable) table = sut_table_new ("ll");

  for (guint i = 0; i < options->len; i++)
    {
      const SutCommandOption *option = options->pdata[i];
      char letter[] = { '-', option->letter, ',', '\0' };

      sut_table_take (table, g_strdup_printf ("%3s --%s %s", option->letter != 0 ? letter : "", option->name,
                                              option->placeholder != NULL ? option->placeholder : ""));
      sut_table_add (table, _ (option->help));
    }
  print_heading (_ ("Options:"));
  sut_table_print (table, INDENT);
}

void
sut_command_print_help (const SutCommand *self)
{
  sut_console_line (_ ("Usage: suture-cli %s %s"), self->name, self->synopsis);
  print_paragraph (_ (self->summary));
  if (self->details != NULL)
    print_paragraphs (_ (self->details));
  print_options (self);
  print_examples (self->examples);
}

void
sut_commands_print_overview (void)
{
  g_autoptr (SutTable) table = sut_table_new ("ll");

  sut_console_line (_ ("Usage: suture-cli %s %s"), "COMMAND", "[ARGUMENT]... [OPTION]...");
  print_paragraph (_ ("Look into, compare and edit machine-learning checkpoints. A model is a weights file, "
                      "a shard index or a model folder."));
  for (const SutCommand *const *command = sut_commands (); *command != NULL; command++)
    {
      sut_table_add (table, (*command)->name);
      sut_table_add (table, _ ((*command)->summary));
    }
  print_heading (_ ("Commands:"));
  sut_table_print (table, INDENT);
  print_examples ("suture-cli ls model.safetensors\n"
                  "suture-cli diff base/ finetuned/\n"
                  "suture-cli edit last.ckpt -e 'select state_dict' -o model.safetensors");
  print_paragraph (_ ("“suture-cli help COMMAND” explains a command, and “suture-cli help steps” lists the "
                      "steps. The exit code is 0 if all is well or the same, 1 for differences or findings, "
                      "and 2 for an error."));
}

static void
print_steps (void)
{
  g_autoptr (SutTable) table = sut_table_new ("ll");

  for (const SutStepType *const *type = sut_step_types (); *type != NULL; type++)
    {
      sut_table_add (table, (*type)->name);
      sut_table_add (table, _ ((*type)->summary));
    }
  sut_console_line ("%s", _ ("Steps:"));
  sut_table_print (table, INDENT);
  print_paragraphs (_ (
      "Give a step with -e, or a recipe file of steps, one a line, with -f. “suture-cli help STEP” explains "
      "a step.\n"
      "A PATTERN matches a whole key, or an inner node and so everything below it. Both “.” and “/” "
      "separate. “*” matches any run of characters, “{n}” captures a run without separators and “{n*}” one "
      "with them; a backslash escapes."));
}

static void
print_step (const SutStepType *type)
{
  g_autofree char *help = sut_step_type_dup_help (type);

  sut_console_write (g_strchomp (help));
  sut_console_write ("\n");
}

static void
write_topic (SutJsonWriter *json, const char *name, const char *usage, const char *summary)
{
  sut_json_write_object (json, NULL);
  sut_json_write_string (json, "name", name);
  sut_json_write_string (json, "usage", usage);
  sut_json_write_string (json, "summary", _ (summary));
  sut_json_write_end (json);
}

/* @topic: (nullable): NULL writes them all. */
static void
write_json (SutJsonWriter *json, const char *topic)
{
  sut_json_write_object (json, NULL);
  sut_json_write_array (json, "commands");
  for (const SutCommand *const *command = sut_commands (); *command != NULL; command++)
    if (topic == NULL || g_str_equal (topic, (*command)->name))
      {
        g_autofree char *usage = g_strconcat ((*command)->name, " ", (*command)->synopsis, NULL);

        write_topic (json, (*command)->name, usage, (*command)->summary);
      }
  sut_json_write_end (json);

  sut_json_write_array (json, "steps");
  for (const SutStepType *const *type = sut_step_types (); *type != NULL; type++)
    if (topic == NULL || g_str_equal (topic, "steps") || g_str_equal (topic, (*type)->name))
      {
        g_autofree char *usage = sut_step_type_dup_usage (*type);

        write_topic (json, (*type)->name, usage, (*type)->summary);
      }
  sut_json_write_end (json);
  sut_json_write_end (json);
}

static SutExit
run (SutCall *call, GError **error)
{
  const char *topic = sut_call_get_operand (call, 0);
  const SutCommand *command = topic != NULL ? sut_command_find (topic, NULL) : NULL;
  const SutStepType *step = topic != NULL ? sut_step_type_find (topic, NULL) : NULL;

  if (topic != NULL && command == NULL && step == NULL && !g_str_equal (topic, "steps"))
    {
      sut_fail (
          error, SUT_ERROR_USAGE,
          _ ("“%s” is neither a command nor a step. See “suture-cli help” and “suture-cli help steps”."),
          topic);
      return SUT_EXIT_ERROR;
    }

  if (call->json != NULL)
    write_json (call->json, topic);
  else if (topic == NULL)
    sut_commands_print_overview ();
  else if (command != NULL)
    sut_command_print_help (command);
  else if (step != NULL)
    print_step (step);
  else
    print_steps ();
  return SUT_EXIT_FINE;
}

const SutCommand sut_command_help = {
  .name = "help",
  .synopsis = "[COMMAND | steps | STEP]",
  .summary = N_ ("Explain a command or a step"),
  .examples = "suture-cli help edit\n"
              "suture-cli help steps\n"
              "suture-cli help rename",
  .max_operands = 1,
  .run = run,
};
