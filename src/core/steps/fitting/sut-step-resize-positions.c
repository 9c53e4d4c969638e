#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/model/sut-keys.h"
#include "core/steps/fitting/sut-positions.h"
#include "core/steps/sut-step.h"

static gboolean
resize_check (SutStep *step, GError **error)
{
  const char *method = sut_step_get (step, "method");
  gboolean is_for_text = g_strcmp0 (method, "repeat") == 0 || g_strcmp0 (method, "interpolate") == 0;

  if (sut_step_has (step, "grid") == sut_step_has (step, "length"))
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("Give either --grid, for an image model, or --length, for a text model."));
  if (sut_step_has (step, "length") && (sut_step_has (step, "old-grid") || sut_step_has (step, "new-prefix")))
    return sut_fail (error, SUT_ERROR_USAGE, _ ("--old-grid and --new-prefix go with --grid."));
  if (sut_step_has (step, "grid") && is_for_text)
    return sut_fail (error, SUT_ERROR_USAGE, _ ("A grid is resized by bicubic, bilinear or zoom."));
  return TRUE;
}

static gpointer
resize_prepare (SutStep *step, SutState *state, SutJob *job, GError **error)
{
  SutPositionFiles *files = g_new (SutPositionFiles, 1);

  files->config = sut_config_read (state->model);
  files->preprocessor = sut_config_read_named (state->model, "preprocessor_config.json");
  files->tokenizer = sut_config_read_named (state->model, "tokenizer_config.json");
  return files;
}

static void
files_free (SutPositionFiles *files)
{
  sut_config_free (files->config);
  sut_config_free (files->preprocessor);
  sut_config_free (files->tokenizer);
  g_free (files);
}

static gboolean
is_table (SutTensor *tensor, gboolean may_be_map)
{
  if (tensor->rank < 2 || tensor->count == 0 || sut_dtype_kind (tensor->dtype) != SUT_KIND_FLOAT)
    return FALSE;
  if (may_be_map && tensor->rank == 4)
    return tensor->shape[0] == 1;
  return tensor->count == tensor->shape[tensor->rank - 2] * tensor->shape[tensor->rank - 1];
}

static SutState *
resize_apply (SutStep *step, SutState *state, gpointer files, GError **error)
{
  g_autoptr (GPtrArray) tables =
      sut_keys_match_tensors (state->model->checkpoint, sut_step_get (step, "key"), error);
  gboolean is_grid = sut_step_has (step, "grid");

  if (!tables)
    return NULL;
  for (guint i = 0; i < tables->len; i++)
    {
      const SutEntry *entry = tables->pdata[i], *first = tables->pdata[0];
      g_autofree char *shape = sut_tensor_dup_shape_text (entry->tensor);

      if (!is_table (entry->tensor, is_grid))
        return sut_fail_null (
            error, SUT_ERROR_MISMATCH,
            _ ("“%s” is %s %s, and a table of positions is floating-point, with a row for each."),
            entry->path->key, sut_tensor_get_type_name (entry->tensor), shape);
      if (!sut_tensor_same_shape (entry->tensor, first->tensor))
        return sut_fail_null (error, SUT_ERROR_MISMATCH,
                              _ ("“%s” and “%s” differ in shape. Resize them one at a time."),
                              first->path->key, entry->path->key);
    }
  return (is_grid ? sut_positions_resize_grid : sut_positions_resize_line) (step, state, tables, files,
                                                                            error);
}

static const char *const methods[] = { "bicubic", "bilinear", "zoom", "repeat", "interpolate", NULL };

static const SutOption options[] = {
  { "key", SUT_OPTION_PATTERN, SUT_OPTION_OPERAND, "KEY", N_ ("The table of position embeddings.") },
  { "grid", SUT_OPTION_TEXT, 0, "HxW",
    N_ ("For an image model: the new grid, in patches. 384 pixels in patches of 16 are 24x24.") },
  { "length", SUT_OPTION_INT, 0, "N", N_ ("For a text model: the new number of usable positions.") },
  { "method", SUT_OPTION_CHOICE, 0, "METHOD",
    N_ ("For a grid: bicubic (the default) and bilinear are timm's, and zoom is scipy's. For a length: "
        "repeat (the default) leaves short "
        "texts as they were, and interpolate stretches the table."),
    NULL, methods },
  { "old-grid", SUT_OPTION_TEXT, 0, "HxW", N_ ("The present grid, if it is not square.") },
  { "prefix", SUT_OPTION_INT, 0, "N",
    N_ ("The leading rows that are no positions, such as the class token's, if the number found is wrong.") },
  { "new-prefix", SUT_OPTION_INT, 0, "N",
    N_ ("How many such rows the result has. More are made by repeating the class token's.") },
  { NULL },
};

const SutStepType sut_step_resize_positions = {
  .name = "resize-positions",
  .summary = N_ ("Fits position embeddings to another image size or text length."),
  .example = "resize-positions pos_embed --grid 24x24",
  .options = options,
  .check = resize_check,
  .prepare = resize_prepare,
  .free_prepared = (GDestroyNotify) files_free,
  .apply = resize_apply,
};
