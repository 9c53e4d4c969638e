/* A step type's usage and help, from its declaration. */
#include "config.h"

#include "core/steps/sut-step.h"

#include <glib/gi18n-lib.h>

char *
sut_step_type_dup_usage (const SutStepType *type)
{
  GString *usage = g_string_new (type->name);

  for (const SutOption *option = type->options; option->name; option++)
    {
      g_autofree char *text = sut_option_dup_usage (option);
      gboolean comes_again = option->flags & SUT_OPTION_REPEATED
                             && !(option->flags & (SUT_OPTION_POSITIONAL | SUT_OPTION_GREEDY));

      if (option->flags & SUT_OPTION_REQUIRED)
        g_string_append_printf (usage, " %s", text);
      else
        g_string_append_printf (usage, " [%s]", text);
      if (comes_again)
        g_string_append (usage, "...");
    }
  return g_string_free (usage, FALSE);
}

char *
sut_step_type_dup_help (const SutStepType *type)
{
  g_autofree char *usage = sut_step_type_dup_usage (type);
  GString *help = g_string_new (NULL);

  g_string_append_printf (help, "%s\n\n%s\n\n", usage, _ (type->summary));
  for (const SutOption *option = type->options; option->name; option++)
    {
      g_autofree char *text = sut_option_dup_usage (option);

      g_string_append_printf (help, "  %s\n", text);
      if (option->help)
        g_string_append_printf (help, "      %s\n", _ (option->help));
      if (option->fallback)
        g_string_append_printf (help, "      %s %s\n", _ ("Default:"), option->fallback);
    }
  g_string_append_printf (help, "\n%s %s\n", _ ("Example:"), type->example);
  return g_string_free (help, FALSE);
}
