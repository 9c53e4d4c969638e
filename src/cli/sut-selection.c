#include "config.h"

#include "cli/sut-selection.h"

#include "core/model/sut-keys.h"
#include "core/steps/sut-slice.h"

#include <glib/gi18n-lib.h>

static SutEntry *
find_entry (SutModel *model, const char *key, GError **error)
{
  SutEntry *entry = sut_checkpoint_lookup (model->checkpoint, key);
  g_autoptr (GPtrArray) matched = NULL;
  g_autofree char *names = NULL;

  if (entry != NULL && entry->tensor != NULL)
    return entry;
  matched = sut_keys_match_tensors (model->checkpoint, key, error);
  if (matched == NULL)
    return NULL;
  if (matched->len == 1)
    return matched->pdata[0];

  names = sut_keys_list_names (matched);
  return sut_fail_null (error, SUT_ERROR_USAGE,
                        _ ("“%s” matches more than one tensor: %s. Name one of them."), key, names);
}

SutEntry *
sut_selection_find_entry (SutModel *model, const char *key, GError **error)
{
  SutEntry *entry = find_entry (model, key, error);

  if (entry != NULL && sut_tensor_is_opaque (entry->tensor))
    sut_fail (error, SUT_ERROR_UNSUPPORTED, _ ("“%s” is of type %s, whose values Suture cannot read."),
              entry->path->key, sut_tensor_get_type_name (entry->tensor));
  else if (entry != NULL && entry->tensor->count == 0)
    sut_fail (error, SUT_ERROR_MISMATCH, _ ("“%s” has no elements."), entry->path->key);
  else if (entry != NULL)
    return entry;
  g_prefix_error (error, "%s: ", model->location->path);
  return NULL;
}

gboolean
sut_selection_is_given (SutCall *call)
{
  return sut_call_has (call, "axes") || sut_call_has (call, "at") || sut_call_has (call, "kernels")
         || sut_call_has (call, "region");
}

/* Reads @count numbers, each below its limit; a negative one counts from the end. */
static gboolean
parse_positions (const char *text, int count, const gint64 *limits, gint64 *positions)
{
  g_auto (GStrv) parts = g_strsplit (text, ",", -1);

  if (g_strv_length (parts) != (guint) count)
    return FALSE;
  for (int i = 0; i < count; i++)
    {
      if (!g_ascii_string_to_signed (g_strstrip (parts[i]), 10, -limits[i], limits[i] - 1, &positions[i],
                                     NULL))
        return FALSE;
      positions[i] += positions[i] < 0 ? limits[i] : 0;
    }
  return TRUE;
}

static gboolean
read_plane (SutPlane *plane, SutCall *call, const SutEntry *entry, GError **error)
{
  const char *axes = sut_call_get (call, "axes"), *at = sut_call_get (call, "at"), *key = entry->path->key;
  SutTensor *tensor = entry->tensor;
  g_autofree char *shape = sut_tensor_dup_shape_text (tensor);
  gint64 chosen[2] = { tensor->rank - 2, tensor->rank - 1 }, limits[SUT_MAX_RANK] = { 0 },
         index[SUT_MAX_RANK] = { 0 };

  sut_plane_init_folded (plane, tensor);
  if (sut_call_has (call, "kernels") && (axes != NULL || at != NULL))
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("--kernels shows all axes, so it goes without --axes and --at."));
  if (sut_call_has (call, "kernels") && !sut_plane_init_kernels (plane, tensor))
    return sut_fail (error, SUT_ERROR_MISMATCH, _ ("--kernels needs four axes, but “%s” is %s."), key, shape);
  if (axes == NULL && at == NULL)
    return TRUE;

  if (tensor->rank < 2
      || (axes != NULL && !parse_positions (axes, 2, (gint64[]){ tensor->rank, tensor->rank }, chosen))
      || chosen[0] == chosen[1])
    return sut_fail (error, SUT_ERROR_USAGE, _ ("--axes takes two different axes of “%s”, which is %s."), key,
                     shape);
  sut_plane_init_axes (plane, tensor, chosen[0], chosen[1]);
  for (int i = 2; i < tensor->rank; i++)
    limits[i - 2] = tensor->shape[plane->axes[i]];
  if (at != NULL && !parse_positions (at, tensor->rank - 2, limits, index))
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("--at takes one position for each axis that is not shown of “%s”, which is %s."), key,
                     shape);
  for (int i = 2; i < tensor->rank; i++)
    plane->index[plane->axes[i]] = index[i - 2];
  return TRUE;
}

gboolean
sut_selection_read (SutSelection *self, SutCall *call, const SutEntry *entry, GError **error)
{
  const char *text = sut_call_has (call, "region") ? sut_call_get (call, "region") : ":";
  g_autoptr (SutSlice) slice = sut_slice_parse (text, error);
  g_autoptr (SutTensor) matrix = NULL;
  SutSliceRange ranges[2];

  if (slice == NULL || !read_plane (&self->plane, call, entry, error))
    return FALSE;
  matrix = sut_plane_new_matrix (&self->plane, entry->tensor);
  if (!sut_slice_resolve (slice, matrix, entry->path->key, ranges, error))
    return FALSE;
  if (ranges[0].step != 1 || ranges[1].step != 1 || ranges[0].size == 0 || ranges[1].size == 0)
    return sut_fail (error, SUT_ERROR_USAGE, _ ("The region “%s” of “%s” is empty, or skips elements."), text,
                     entry->path->key);
  self->region = (SutRegion){ ranges[0].start, ranges[1].start, ranges[0].size, ranges[1].size };
  return TRUE;
}

SutTensor *
sut_selection_take (const SutSelection *self, SutTensor *tensor)
{
  g_autoptr (SutTensor) matrix = sut_plane_new_matrix (&self->plane, tensor);

  return sut_matrix_new_region (matrix, &self->region);
}
