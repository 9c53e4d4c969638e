/* Run by the build: prints the template of suture-cli's man page, with the lines @OPTIONS@, @COMMANDS@,
 * @STEPS@ and @FORMATS@ filled in from the tables. */
#include "cli/sut-command.h"
#include "core/formats/sut-format.h"

#include <stdio.h>

/* Prints @text so that roff shows it as it is, and lets it be copied into a shell. */
static void
print_text (const char *text)
{
  fputs ("\\&", stdout);
  for (; *text != '\0'; text = g_utf8_next_char (text))
    switch (*text)
      {
      case '\\':
        fputs ("\\e", stdout);
        break;
      case '-':
        fputs ("\\-", stdout);
        break;
      case '\'':
        fputs ("\\(aq", stdout);
        break;
      case '\n':
        fputs ("\n\\&", stdout);
        break;
      default:
        if (g_utf8_get_char (text) < 0x80)
          putchar (*text);
        else
          printf ("\\[u%04X]", g_utf8_get_char (text));
      }
}

/* @before, @after: roff. */
static void
print_between (const char *before, const char *text, const char *after)
{
  fputs (before, stdout);
  print_text (text);
  puts (after);
}

static void
print_item (const char *term, const char *meaning)
{
  print_between (".TP\n\\fB", term, "\\fR");
  print_between ("", meaning, "");
}

static void
print_introduction (const char *name, const char *usage, const char *summary)
{
  print_between (".SS ", name, "");
  print_between ("\\fB", usage, "\\fR");
  print_between (".PP\n", summary, g_str_has_suffix (summary, ".") ? "" : ".");
}

static void
print_examples (const char *examples)
{
  print_between (".PP\nFor example:\n.PP\n.RS 4\n.EX\n", examples, "\n.EE\n.RE");
}

static void
print_option (const SutCommandOption *option)
{
  char letter[] = { '-', option->letter, ',', ' ', '\0' };
  g_autofree char *term =
      g_strconcat (option->letter != 0 ? letter : "", "--", option->name, " ", option->placeholder, NULL);

  print_item (g_strchomp (term), option->help);
}

static void
print_command (const SutCommand *command)
{
  g_autofree char *usage = g_strjoin (" ", "suture-cli", command->name, command->synopsis, NULL);
  g_auto (GStrv) paragraphs = g_strsplit (command->details != NULL ? command->details : "", "\n", -1);

  print_introduction (command->name, usage, command->summary);
  for (char **paragraph = paragraphs; *paragraph != NULL; paragraph++)
    print_between (".PP\n", *paragraph, "");
  for (const SutCommandOption *option = command->options; option != NULL && option->name != NULL; option++)
    print_option (option);
  print_examples (command->examples);
}

static void
print_step (const SutStepType *type)
{
  g_autofree char *usage = sut_step_type_dup_usage (type);

  print_introduction (type->name, usage, type->summary);
  for (const SutOption *option = type->options; option->name != NULL; option++)
    {
      g_autofree char *term = sut_option_dup_usage (option);

      print_item (term, option->help);
      if (option->fallback != NULL)
        print_between ("Default: ", option->fallback, ".");
    }
  print_examples (type->example);
}

static void
print_format (const SutFormat *format)
{
  g_autofree char *suffixes = g_strjoinv (" ", (char **) format->suffixes);

  print_item (format->id, format->title);
  if (*suffixes != '\0')
    print_between ("(", suffixes, ")");
}

static void
print_line (const char *line)
{
  if (g_str_equal (line, "@OPTIONS@"))
    {
      g_autoptr (GPtrArray) shared = sut_command_list_options (&(SutCommand){ .opens_model = TRUE });

      for (guint i = 0; i < shared->len; i++)
        print_option (shared->pdata[i]);
    }
  else if (g_str_equal (line, "@COMMANDS@"))
    for (const SutCommand *const *command = sut_commands (); *command != NULL; command++)
      print_command (*command);
  else if (g_str_equal (line, "@STEPS@"))
    for (const SutStepType *const *type = sut_step_types (); *type != NULL; type++)
      print_step (*type);
  else if (g_str_equal (line, "@FORMATS@"))
    for (const SutFormat *const *format = sut_formats (); *format != NULL; format++)
      print_format (*format);
  else
    puts (line);
}

int
main (int argc, char **argv)
{
  g_autofree char *template = NULL;
  g_auto (GStrv) lines = NULL;

  if (argc != 2 || !g_file_get_contents (argv[1], &template, NULL, NULL))
    {
      g_printerr ("Usage: write-man-page TEMPLATE\n");
      return EXIT_FAILURE;
    }
  lines = g_strsplit (g_strchomp (template), "\n", -1);
  for (char **line = lines; *line != NULL; line++)
    print_line (*line);
  return fflush (stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
