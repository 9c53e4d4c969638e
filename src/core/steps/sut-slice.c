#include "config.h"

#include "core/steps/sut-slice.h"

#include "core/tensor/sut-views.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define OMITTED G_MININT64

typedef struct
{
  gint64 start, stop, step; /* each may be OMITTED */
  gboolean is_index;
} Item;

struct _SutSlice
{
  int n_items;
  int ellipsis; /* the items from here on are for the last axes */
  Item items[SUT_MAX_RANK];
};

static gboolean
parse_item (const char *text, Item *item)
{
  g_auto (GStrv) parts = g_strsplit (text, ":", -1);
  gint64 numbers[] = { OMITTED, OMITTED, OMITTED };
  guint count = g_strv_length (parts);

  if (count == 0 || count > G_N_ELEMENTS (numbers))
    return FALSE;
  for (guint i = 0; i < count; i++)
    if (*g_strstrip (parts[i])
        && !g_ascii_string_to_signed (parts[i], 10, -G_MAXINT64, G_MAXINT64, &numbers[i], NULL))
      return FALSE;
  *item = (Item){ numbers[0], numbers[1], numbers[2] == OMITTED ? 1 : numbers[2], count == 1 };
  return item->step != 0;
}

SutSlice *
sut_slice_parse (const char *text, GError **error)
{
  g_autoptr (SutSlice) self = g_new0 (SutSlice, 1);
  gboolean bracketed = *text == '[' && g_str_has_suffix (text, "]");
  g_autofree char *inner = bracketed ? g_strndup (text + 1, strlen (text) - 2) : g_strdup (text);
  g_auto (GStrv) items = g_strsplit (inner, ",", -1);
  gboolean valid = items[0] != NULL;

  self->ellipsis = -1;
  for (char **item = items; valid && *item; item++)
    {
      if (g_str_equal (g_strstrip (*item), "...") && self->ellipsis < 0)
        self->ellipsis = self->n_items;
      else
        valid = self->n_items < SUT_MAX_RANK && parse_item (*item, &self->items[self->n_items++]);
    }
  if (!valid)
    return sut_fail_null (error, SUT_ERROR_USAGE,
                          _ ("“%s” is not a slice. Write an index or START:STOP:STEP for each axis, as in "
                             "NumPy: “:1000”, “:,0” or “...,::-1”. A step cannot be 0."),
                          text);
  if (self->ellipsis < 0)
    self->ellipsis = self->n_items;
  return g_steal_pointer (&self);
}

void
sut_slice_free (SutSlice *self)
{
  g_free (self);
}

static gint64
resolve_bound (gint64 bound, gint64 fallback, gint64 length, gboolean backwards)
{
  if (bound == OMITTED)
    return fallback;
  if (bound < 0)
    bound += length;
  return CLAMP (bound, -backwards, length - backwards);
}

static SutSliceRange
resolve_range (const Item *item, gint64 length)
{
  gboolean backwards = item->step < 0;
  gint64 start = resolve_bound (item->start, backwards ? length - 1 : 0, length, backwards);
  gint64 stop = resolve_bound (item->stop, backwards ? -1 : length, length, backwards);
  gint64 distance = backwards ? start - stop : stop - start;
  gint64 size = distance > 0 ? (distance - 1) / ABS (item->step) + 1 : 0;

  return (SutSliceRange){ size > 0 ? start : 0, size, size > 1 ? item->step : 1, FALSE };
}

gboolean
sut_slice_resolve (const SutSlice *self, SutTensor *tensor, const char *key, SutSliceRange *ranges,
                   GError **error)
{
  g_autofree char *shape = sut_tensor_dup_shape_text (tensor);

  if (self->n_items > tensor->rank)
    return sut_fail (error, SUT_ERROR_MISMATCH, _ ("The slice has more axes than “%s”, whose shape is %s."),
                     key, shape);
  for (int axis = 0; axis < tensor->rank; axis++)
    ranges[axis] = (SutSliceRange){ 0, tensor->shape[axis], 1, FALSE };
  for (int i = 0; i < self->n_items; i++)
    {
      const Item *item = &self->items[i];
      int axis = i < self->ellipsis ? i : i + tensor->rank - self->n_items;
      gint64 length = tensor->shape[axis];

      if (!item->is_index)
        ranges[axis] = resolve_range (item, length);
      else if (item->start >= -length && item->start < length)
        ranges[axis] = (SutSliceRange){ item->start < 0 ? item->start + length : item->start, 1, 1, TRUE };
      else
        return sut_fail (error, SUT_ERROR_MISMATCH,
                         _ ("Index %lld is outside axis %d of “%s”, whose shape is %s."),
                         (long long) item->start, axis, key, shape);
    }
  return TRUE;
}

static SutTensor *
take_along (SutTensor *tensor, int axis, const SutSliceRange *range)
{
  g_autofree gint64 *indices = NULL;

  if (range->step == 1 && range->size == tensor->shape[axis])
    return sut_tensor_ref (tensor);
  if (range->step > 0 || tensor->count == 0)
    return sut_tensor_slice (tensor, axis, range->step > 0 ? range->start : 0, range->size,
                             ABS (range->step));
  indices = g_new (gint64, range->size);
  for (gint64 i = 0; i < range->size; i++)
    indices[i] = range->start + i * range->step;
  return sut_tensor_gather (tensor, axis, indices, range->size);
}

SutTensor *
sut_slice_take (SutTensor *tensor, const SutSliceRange *ranges)
{
  g_autoptr (SutTensor) result = sut_tensor_ref (tensor);
  gint64 shape[SUT_MAX_RANK];
  int rank = 0;

  for (int axis = 0; axis < tensor->rank; axis++)
    {
      g_autoptr (SutTensor) input = g_steal_pointer (&result);

      result = take_along (input, axis, &ranges[axis]);
      if (!ranges[axis].is_index)
        shape[rank++] = ranges[axis].size;
    }
  return rank == tensor->rank ? g_steal_pointer (&result) : sut_tensor_reshape (result, rank, shape);
}
