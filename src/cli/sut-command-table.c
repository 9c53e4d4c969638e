#include "config.h"

#include "cli/sut-command.h"

#include <glib/gi18n-lib.h>

extern const SutCommand sut_command_ls;
extern const SutCommand sut_command_stats;
extern const SutCommand sut_command_diff;
extern const SutCommand sut_command_heatmap;
extern const SutCommand sut_command_export;
extern const SutCommand sut_command_check;
extern const SutCommand sut_command_align;
extern const SutCommand sut_command_match;
extern const SutCommand sut_command_mapping;
extern const SutCommand sut_command_encode;
extern const SutCommand sut_command_fit;
extern const SutCommand sut_command_edit;
extern const SutCommand sut_command_help;

/* clang-format off */
static const SutCommand *const commands[] = {
  &sut_command_ls,
  &sut_command_stats,
  &sut_command_diff,
  &sut_command_heatmap,
  &sut_command_export,
  &sut_command_check,
  &sut_command_align,
  &sut_command_match,
  &sut_command_mapping,
  &sut_command_encode,
  &sut_command_fit,
  &sut_command_edit,
  &sut_command_help,
  NULL,
};
/* clang-format on */

static const SutCommandOption model_options[] = {
  { "step", 'e', "STEP", N_ ("Apply a step to the first model; may be repeated") },
  { "recipe", 'f', "RECIPE", N_ ("Apply the steps of a recipe file; may be repeated") },
  { "tokenizer", 0, "PATH", N_ ("The first model's tokenizer, if it does not lie beside it") },
  { "config", 0, "PATH", N_ ("The first model's configuration, likewise") },
  { NULL },
};

static const SutCommandOption common_options[] = {
  { "json", 0, NULL, N_ ("Print the result, or the error, as JSON") },
  { "help", 'h', NULL, N_ ("Show this help") },
  { NULL },
};

const SutCommand *const *
sut_commands (void)
{
  return commands;
}

const SutCommand *
sut_command_find (const char *name, GError **error)
{
  g_autoptr (GString) names = g_string_new (NULL);

  for (const SutCommand *const *command = commands; *command != NULL; command++)
    {
      if (g_str_equal ((*command)->name, name))
        return *command;
      g_string_append_printf (names, "%s%s", names->len > 0 ? ", " : "", (*command)->name);
    }
  return sut_fail_null (error, SUT_ERROR_USAGE, _ ("There is no command “%s”. The commands are: %s."), name,
                        names->str);
}

static void
add_options (GPtrArray *all, const SutCommandOption *options)
{
  for (; options != NULL && options->name != NULL; options++)
    g_ptr_array_add (all, (gpointer) options);
}

GPtrArray *
sut_command_list_options (const SutCommand *self)
{
  GPtrArray *all = g_ptr_array_new ();

  add_options (all, self->options);
  if (self->opens_model)
    add_options (all, model_options);
  add_options (all, common_options);
  return all;
}
