#include "config.h"

#include "core/steps/sut-option.h"

#include "core/tensor/sut-dtype.h"
#include "core/tensor/sut-pattern.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

/* Returns: (transfer full): what messages call the option. */
static char *
dup_label (const SutOption *self)
{
  if (self->flags & SUT_OPTION_POSITIONAL)
    return g_strdup (self->placeholder ? self->placeholder : self->name);
  return g_strconcat ("--", self->name, NULL);
}

char *
sut_option_dup_usage (const SutOption *self)
{
  g_autofree char *choices = self->choices ? g_strjoinv ("|", (char **) self->choices) : NULL;
  const char *value = choices ? choices : self->placeholder;

  if (self->flags & SUT_OPTION_POSITIONAL)
    return g_strconcat (value, self->flags & SUT_OPTION_REPEATED ? "..." : "", NULL);
  if (self->type == SUT_OPTION_SWITCH)
    return dup_label (self);
  return g_strconcat ("--", self->name, " ", value, self->flags & SUT_OPTION_GREEDY ? "..." : "", NULL);
}

/* Whether @path is not a path at all: `hf:ORG/NAME`, or an address that opening will explain. */
static gboolean
is_address (const char *path)
{
  const char *scheme = g_uri_peek_scheme (path);

  return g_str_has_prefix (path, "hf:") || (scheme && g_str_has_prefix (path + strlen (scheme), "://"));
}

static char *
parse_path (const char *text, const char *folder)
{
  g_autofree char *base = NULL;

  if (is_address (text))
    return g_strdup (text);
  if (g_str_has_prefix (text, "~/"))
    return g_canonicalize_filename (text + 2, g_get_home_dir ());
  base = g_canonicalize_filename (folder ? folder : ".", NULL);
  return g_canonicalize_filename (text, base);
}

static char *
parse_dtype (const char *text, GError **error)
{
  g_autoptr (GString) names = NULL;
  SutDtype dtype;

  if (sut_dtype_parse (text, &dtype))
    return g_strdup (sut_dtype_name (dtype));
  names = g_string_new (NULL);
  for (int i = 0; i < SUT_N_DTYPES; i++)
    g_string_append_printf (names, "%s%s", i ? ", " : "", sut_dtype_name ((SutDtype) i));
  return sut_fail_null (error, SUT_ERROR_USAGE, _ ("“%s” is not a dtype. The dtypes are: %s."), text,
                        names->str);
}

static gboolean
is_number (const char *text)
{
  char *end = NULL;
  double value = g_ascii_strtod (text, &end);

  return end != text && *end == '\0' && isfinite (value);
}

char *
sut_option_parse_value (const SutOption *self, const char *text, const char *folder, GError **error)
{
  g_autofree char *label = dup_label (self);
  g_autofree char *choices = NULL;
  g_autoptr (SutPattern) pattern = NULL;

  switch (self->type)
    {
    case SUT_OPTION_PATTERN:
      pattern = sut_pattern_new (text, error);
      return pattern ? g_strdup (text) : NULL;
    case SUT_OPTION_PATH:
      if (!*text)
        return sut_fail_null (error, SUT_ERROR_USAGE, _ ("%s must be a path, but it is empty."), label);
      return parse_path (text, folder);
    case SUT_OPTION_INT:
      if (!g_ascii_string_to_signed (text, 10, 0, G_MAXINT64, NULL, NULL))
        return sut_fail_null (error, SUT_ERROR_USAGE, _ ("%s must be a whole number from 0 up, not “%s”."),
                              label, text);
      break;
    case SUT_OPTION_NUMBER:
      if (!is_number (text))
        return sut_fail_null (error, SUT_ERROR_USAGE, _ ("%s must be a number such as 0.5, not “%s”."), label,
                              text);
      break;
    case SUT_OPTION_DTYPE:
      return parse_dtype (text, error);
    case SUT_OPTION_CHOICE:
      if (g_strv_contains (self->choices, text))
        break;
      choices = g_strjoinv (", ", (char **) self->choices);
      return sut_fail_null (error, SUT_ERROR_USAGE, _ ("%s cannot be “%s”. The choices are: %s."), label,
                            text, choices);
    case SUT_OPTION_SWITCH:
    case SUT_OPTION_TEXT:
      break;
    }
  return g_strdup (text);
}

char *
sut_option_print_value (const SutOption *self, const char *value, const char *folder)
{
  g_autofree char *base = NULL;
  const char *below;

  if (self->type != SUT_OPTION_PATH || !folder)
    return g_strdup (value);
  base = g_canonicalize_filename (folder, NULL);
  if (!g_str_has_prefix (value, base))
    return g_strdup (value);
  below = value + strlen (base);
  if (*below != '/')
    return g_strdup (*below ? value : ".");
  below++;
  return g_strconcat (is_address (below) || *below == '~' ? "./" : "", below, NULL);
}
