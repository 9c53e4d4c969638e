#include "config.h"

#include "core/steps/sut-layer-number.h"

#include "core/tensor/sut-formula.h"

#include <glib/gi18n-lib.h>
#include <string.h>

/* A formula is taken for a straight line if it is one for so many layers. */
#define N_PROBES 1024

typedef struct
{
  const char *name;
  gint64 layer;
  gboolean used;
} Probe;

static gboolean
lookup_layer (const char *name, gint64 *value, gpointer data)
{
  Probe *probe = data;

  *value = probe->layer;
  probe->used |= g_str_equal (name, probe->name);
  return g_str_equal (name, probe->name);
}

static gboolean
uses_name (const char *formula, const char *name)
{
  Probe probe = { name };
  gint64 value;

  return sut_formula_evaluate (formula, lookup_layer, &probe, &value) != SUT_FORMULA_MALFORMED && probe.used;
}

static gboolean
fit_line (SutLayerNumber *self, const char *formula, const char *name)
{
  for (Probe probe = { name }; probe.layer < N_PROBES; probe.layer++)
    {
      gint64 value;

      if (sut_formula_evaluate (formula, lookup_layer, &probe, &value) != SUT_FORMULA_OK || value < G_MININT32
          || value > G_MAXINT32)
        return FALSE;
      if (probe.layer == 0)
        self->first = value;
      else if (probe.layer == 1)
        self->step = value - self->first;
      else if (value != self->first + self->step * probe.layer)
        return FALSE;
    }
  return self->step != 0;
}

char *
sut_layer_number_parse (SutLayerNumber *self, const char *pattern, const char *name, GError **error)
{
  g_autoptr (GString) plain = g_string_new (NULL);
  gboolean found = FALSE;

  *self = (SutLayerNumber){ 0, 1 };
  for (const char *p = pattern; *p; p++)
    {
      const char *end = *p == '{' ? strchr (p, '}') : NULL;
      g_autofree char *formula = end ? g_strndup (p + 1, (gsize) (end - p - 1)) : NULL;
      SutLayerNumber line = { 0, 1 };

      if (!formula || !uses_name (formula, name))
        {
          if (*p == '\\' && p[1])
            g_string_append_c (plain, *p++);
          g_string_append_c (plain, *p);
          continue;
        }
      if (!fit_line (&line, formula, name)
          || (found && (line.first != self->first || line.step != self->step)))
        return sut_fail_null (error, SUT_ERROR_USAGE,
                              _ ("In “%s”, the layer cannot be worked out from {%s}. Use one formula that "
                                 "counts in even steps, such as {n+1}, {2*n} or {11-n}."),
                              pattern, formula);
      *self = line;
      found = TRUE;
      g_string_append_printf (plain, "{%s}", name);
      p = end;
    }
  return g_strdup (plain->str);
}

gboolean
sut_layer_number_solve (const SutLayerNumber *self, gint64 number, gint64 *layer)
{
  *layer = (number - self->first) / self->step;
  return *layer >= 0 && (number - self->first) % self->step == 0;
}
