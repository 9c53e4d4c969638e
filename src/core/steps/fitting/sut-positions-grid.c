#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/steps/fitting/sut-positions.h"
#include "core/steps/sut-changes.h"
#include "core/steps/sut-numbers.h"
#include "core/steps/sut-step.h"
#include "core/tensor/sut-resample.h"
#include "core/tensor/sut-views.h"

typedef struct
{
  SutGrid from, to;
  gint64 prefix, new_prefix;
  SutResampleMethod method;
} Resize;

static gboolean
parse_grid (const char *text, SutGrid *grid, GError **error)
{
  SutShape shape;

  if (sut_shape_parse (text, &shape, NULL) && shape.rank >= 1 && shape.rank <= 2)
    {
      *grid = (SutGrid){ shape.sizes[0], shape.sizes[shape.rank - 1] };
      if (grid->height > 0 && grid->width > 0 && grid->height <= SUT_MAX_POSITIONS / 16 / grid->width)
        return TRUE;
    }
  return sut_fail (error, SUT_ERROR_USAGE,
                   _ ("“%s” is not a grid of at most 65,536 patches. Write it like 24x24."), text);
}

static gboolean
find_square (gint64 count, SutGrid *grid)
{
  gint64 side = MAX (sut_positions_floor_root (count), 1);

  *grid = (SutGrid){ side, side };
  return side * side == count;
}

static gboolean
find_old_grid (SutStep *step, const SutEntry *entry, Resize *resize, GError **error)
{
  SutTensor *table = entry->tensor;
  gint64 rows = table->count / table->shape[table->rank - 1];
  gboolean has_prefix = sut_step_has (step, "prefix");
  gboolean fits = FALSE;

  resize->prefix = has_prefix ? sut_step_get_int (step, "prefix") : 0;
  if (table->rank == 4 && table->shape[1] > 1)
    {
      resize->from = (SutGrid){ table->shape[1], table->shape[2] };
      fits = resize->prefix == 0;
    }
  else if (sut_step_has (step, "old-grid"))
    {
      if (!parse_grid (sut_step_get (step, "old-grid"), &resize->from, error))
        return FALSE;
      resize->prefix = has_prefix ? resize->prefix : MAX (rows - resize->from.height * resize->from.width, 0);
      fits = rows - resize->prefix == resize->from.height * resize->from.width;
    }
  else
    while (!(fits = find_square (rows - resize->prefix, &resize->from)) && !has_prefix
           && resize->prefix < SUT_MAX_FOUND_PREFIX)
      resize->prefix++;
  return fits
         || sut_fail (error, SUT_ERROR_MISMATCH,
                      _ ("The %lld rows of “%s” are not a prefix and a grid as assumed. State them with "
                         "--old-grid and --prefix."),
                      (long long) rows, entry->path->key);
}

static SutTensor *
join_prefix (SutTensor *table, SutTensor *grid, const Resize *resize)
{
  g_autofree gint64 *rows = g_new (gint64, (gsize) resize->new_prefix);
  g_autoptr (SutTensor) prefix = NULL;

  for (gint64 i = 0; i < resize->new_prefix; i++)
    rows[i] = MAX (i - MAX (resize->new_prefix - resize->prefix, 0), 0);
  prefix = sut_tensor_gather (table, 0, rows, resize->new_prefix);
  return sut_tensor_concat ((SutTensor *[]){ prefix, grid }, 2, 0);
}

static SutTensor *
resize_one (const SutEntry *entry, SutStep *step, gpointer data, GError **error)
{
  const Resize *resize = data;
  SutTensor *old = entry->tensor;
  gint64 width = old->shape[old->rank - 1];
  g_autoptr (SutTensor) table = sut_tensor_reshape (old, 2, (gint64[]){ old->count / width, width });
  g_autoptr (SutTensor) grid =
      sut_tensor_slice (table, 0, resize->prefix, table->shape[0] - resize->prefix, 1);
  g_autoptr (SutTensor) resized = sut_tensor_resample (grid, 0, resize->from, resize->to, resize->method);
  g_autoptr (SutTensor) joined = join_prefix (table, resized, resize);
  gint64 shape[SUT_MAX_RANK];

  if (old->rank == 4 && old->shape[1] > 1)
    return sut_tensor_reshape (resized, 4, (gint64[]){ 1, resize->to.height, resize->to.width, width });
  memcpy (shape, old->shape, (gsize) old->rank * sizeof *shape);
  shape[old->rank - 2] = joined->shape[0];
  return sut_tensor_reshape (joined, old->rank, shape);
}

/* Scales a size in pixels as the grid is scaled, however it is written: 224, [224, 224], [3, 224, 224] or
 * {"height": 224, "width": 224}. A single number that turns oblong becomes one of the latter. */
static void
scale_size (SutJsonEdit *edit, const SutJson *size, const Resize *resize, gboolean oblong_is_object)
{
  guint count = sut_json_is (size, SUT_JSON_ARRAY) ? size->length : 0;
  const SutJson *edge =
      sut_json_member (size, "shortest_edge") ? sut_json_member (size, "shortest_edge") : size;
  const SutJson *down = count >= 2 ? sut_json_child (size, count - 2) : sut_json_member (size, "height");
  const SutJson *across = count >= 2 ? sut_json_child (size, count - 1) : sut_json_member (size, "width");
  g_autofree char *json = NULL;
  gint64 height, width;

  if (!sut_json_int (down ? down : edge, &height) || !sut_json_int (across ? across : edge, &width)
      || height < 1 || width < 1 || MAX (height, width) > SUT_MAX_POSITIONS)
    return;
  height = height * resize->to.height / resize->from.height;
  width = width * resize->to.width / resize->from.width;
  if (down && across)
    {
      sut_json_edit_replace_int (edit, down, height);
      sut_json_edit_replace_int (edit, across, width);
      return;
    }
  json = oblong_is_object
             ? g_strdup_printf ("{\"height\": %lld, \"width\": %lld}", (long long) height, (long long) width)
             : g_strdup_printf ("[%lld, %lld]", (long long) height, (long long) width);
  if (height == width)
    sut_json_edit_replace_int (edit, edge, height);
  else
    sut_json_edit_replace (edit, size, json);
}

static void
update_sizes (SutConfig *file, const char *const *names, const char *key, const Resize *resize,
              gboolean oblong_is_object, SutState *state)
{
  g_autoptr (SutJsonEdit) edit = sut_config_begin (file, state->notes);
  g_autoptr (GPtrArray) sizes = sut_config_find (file, names, key);

  for (guint i = 0; edit && i < sizes->len; i++)
    scale_size (edit, sizes->pdata[i], resize, oblong_is_object);
  if (edit)
    sut_config_commit (file, edit, state->model, state->notes);
}

SutState *
sut_positions_resize_grid (SutStep *step, SutState *state, const GPtrArray *tables, SutPositionFiles *files,
                           GError **error)
{
  const SutEntry *first = tables->pdata[0];
  const char *method = sut_step_has (step, "method") ? sut_step_get (step, "method") : "bicubic";
  Resize resize = { .method = sut_positions_get_resampling (method) };
  SutState *result;

  if (!parse_grid (sut_step_get (step, "grid"), &resize.to, error)
      || !find_old_grid (step, first, &resize, error))
    return NULL;
  resize.new_prefix =
      sut_step_has (step, "new-prefix") ? sut_step_get_int (step, "new-prefix") : resize.prefix;
  if (resize.new_prefix > (resize.prefix > 0 ? SUT_MAX_POSITIONS : 0))
    return sut_fail_null (error, SUT_ERROR_MISMATCH, _ ("“%s” has no class token to repeat that often."),
                          first->path->key);
  result = sut_changes_map (step, state, tables, resize_one, &resize, error);
  if (!result)
    return NULL;

  sut_notes_add (result->notes, SUT_NOTE_INFO,
                 ngettext ("The table had %lld prefix row and a grid of %lldx%lld, which was resized by %s.",
                           "The table had %lld prefix rows and a grid of %lldx%lld, which was resized by %s.",
                           (gulong) resize.prefix),
                 (long long) resize.prefix, (long long) resize.from.height, (long long) resize.from.width,
                 method);
  update_sizes (files->config,
                (const char *[]){ "image_size", "img_size", "input_size", "test_input_size", NULL },
                first->path->key, &resize, FALSE, result);
  update_sizes (files->preprocessor, (const char *[]){ "size", "crop_size", NULL }, "", &resize, TRUE,
                result);
  return result;
}

gint64
sut_positions_floor_root (gint64 count)
{
  gint64 side = 0;

  while ((side + 1) * (side + 1) <= count)
    side++;
  return side;
}

SutResampleMethod
sut_positions_get_resampling (const char *method)
{
  if (g_str_equal (method, "bicubic"))
    return SUT_RESAMPLE_BICUBIC;
  return g_str_equal (method, "bilinear") ? SUT_RESAMPLE_BILINEAR : SUT_RESAMPLE_ZOOM;
}
