#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/steps/sut-numbers.h"

gboolean
sut_shape_parse (const char *text, SutShape *shape, GError **error)
{
  g_auto (GStrv) words = g_strsplit_set (text, ",x[]() ", -1);

  shape->rank = 0;
  for (guint i = 0; words[i]; i++)
    if (*words[i]
        && (shape->rank == SUT_MAX_RANK
            || !g_ascii_string_to_signed (words[i], 10, -1, SUT_MAX_ELEMENTS, &shape->sizes[shape->rank++],
                                          NULL)))
      return sut_fail (error, SUT_ERROR_USAGE, _ ("“%s” is not a shape. Write it like 768,3072."), text);
  return TRUE;
}

gboolean
sut_shape_resolve (SutShape *shape, SutTensor *tensor, const char *key, GError **error)
{
  g_autofree char *wanted = sut_shape_to_text (shape->rank, shape->sizes);
  g_autofree char *found = sut_tensor_dup_shape_text (tensor);
  gint64 count;

  for (int axis = 0; shape->rank == tensor->rank && axis < shape->rank; axis++)
    if (shape->sizes[axis] < 0)
      shape->sizes[axis] = tensor->shape[axis];
  return sut_shape_count (shape->rank, shape->sizes, &count)
         || sut_fail (error, SUT_ERROR_MISMATCH, _ ("“%s”, which is %s, cannot take the shape %s."), key,
                      found, wanted);
}

static gboolean
add_range (const char *word, gint64 count, GArray *indices)
{
  g_auto (GStrv) ends = g_strsplit_set (word, "-:", 2);
  gboolean is_slice = strchr (word, ':') != NULL;
  gint64 first = 0, last = count;

  if ((*ends[0] || !is_slice) && !g_ascii_string_to_signed (ends[0], 10, 0, count - 1, &first, NULL))
    return FALSE;
  if (!ends[1])
    last = first;
  else if ((*ends[1] || !is_slice)
           && !g_ascii_string_to_signed (ends[1], 10, is_slice ? first + 1 : 0, count - !is_slice, &last,
                                         NULL))
    return FALSE;
  last -= is_slice;
  for (gint64 i = 0; i <= ABS (last - first); i++)
    {
      gint64 index = last < first ? first - i : first + i;

      g_array_append_val (indices, index);
    }
  return TRUE;
}

GArray *
sut_indices_parse (const char *text, gint64 count, GError **error)
{
  g_auto (GStrv) words = g_strsplit_set (text, ", []", -1);
  g_autoptr (GArray) indices = g_array_new (FALSE, FALSE, sizeof (gint64));
  gboolean is_valid = count > 0;

  for (guint i = 0; is_valid && words[i]; i++)
    is_valid = !*words[i] || add_range (words[i], count, indices);
  if (is_valid && indices->len > 0)
    return g_steal_pointer (&indices);
  return sut_fail_null (error, SUT_ERROR_MISMATCH,
                        _ ("“%s” is not a list of numbers from 0 to %lld. Write it like 0,2,4 or 0-5."), text,
                        (long long) count - 1);
}
