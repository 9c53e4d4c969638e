#include "config.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/widgets/sut-wording.h"
#include "core/io/sut-text.h"

char *
sut_word_count (gint64 count)
{
  return g_strdup_printf ("%'" G_GINT64_FORMAT, count);
}

char *
sut_word_rough_count (gint64 count)
{
  if (count >= 999500000)
    /* Translators: billions (10^9) of parameters. */
    return g_strdup_printf (_ ("%.2f B"), count / 1e9);
  if (count >= 999500)
    /* Translators: millions of parameters. */
    return g_strdup_printf (_ ("%.3g M"), count / 1e6);
  if (count >= 10000)
    /* Translators: thousands of parameters. */
    return g_strdup_printf (_ ("%.3g K"), count / 1e3);
  return sut_word_count (count);
}

char *
sut_word_number (double value)
{
  if (isnan (value))
    return g_strdup ("—");
  if (isinf (value))
    return g_strdup (value > 0 ? "∞" : "-∞");
  return g_strdup_printf ("%.6g", value);
}

char *
sut_word_share (double share)
{
  if (share > 0.999 && share < 1)
    return g_strdup_printf (_ ("> %.3g%%"), 99.9);
  if (share > 0 && share < 0.0001)
    return g_strdup_printf (_ ("< %.3g%%"), 0.01);
  return g_strdup_printf (_ ("%.3g%%"), share * 100);
}

char *
sut_word_shape (SutTensor *tensor)
{
  GString *text = g_string_new (tensor->rank == 0 ? _ ("scalar") : NULL);

  for (int axis = 0; axis < tensor->rank; axis++)
    g_string_append_printf (text, "%s%" G_GINT64_FORMAT, axis > 0 ? " × " : "", tensor->shape[axis]);
  return g_string_free (text, FALSE);
}

char *
sut_word_contents (SutEntry *entry)
{
  return entry->tensor != NULL ? sut_word_shape (entry->tensor) : sut_value_to_text (entry->value);
}

char *
sut_word_type (SutEntry *entry)
{
  return sut_text_printable (entry->tensor != NULL ? sut_tensor_get_type_name (entry->tensor)
                                                   : sut_value_get_type_name (entry->value));
}

char *
sut_word_entry (SutEntry *entry)
{
  g_autofree char *type = sut_word_type (entry);
  g_autofree char *shape = NULL;
  g_autofree char *count = NULL;
  g_autofree char *size = NULL;

  if (entry->tensor == NULL)
    return g_steal_pointer (&type);

  shape = sut_word_shape (entry->tensor);
  count = sut_word_rough_count (entry->tensor->count);
  size = g_format_size (sut_tensor_get_size (entry->tensor));
  /* Translators: a tensor's shape, type, number of elements and size. */
  return g_strdup_printf (
      ngettext ("%s · %s · %s parameter · %s", "%s · %s · %s parameters · %s", entry->tensor->count), shape,
      type, count, size);
}

const char *
sut_word_value_kind (const SutValue *value)
{
  if (value->kind == SUT_VALUE_EMPTY_MAP || value->kind == SUT_VALUE_EMPTY_LIST)
    return _ ("An empty container");
  if (value->kind == SUT_VALUE_OBJECT)
    return _ ("An object, which is carried along and never run");
  return _ ("A plain value");
}

char *
sut_word_file_name (const char *key, const char *suffix)
{
  g_autofree char *stem =
      g_strcanon (g_strndup (key, 200), G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-.", '_');

  return g_strdup_printf ("%s.%s", *stem != '\0' && *stem != '.' ? stem : "tensor", suffix);
}
