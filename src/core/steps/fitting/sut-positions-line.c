#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/model/sut-keys.h"
#include "core/steps/fitting/sut-positions.h"
#include "core/steps/sut-changes.h"
#include "core/steps/sut-step.h"
#include "core/tensor/sut-resample.h"
#include "core/tensor/sut-strided.h"
#include "core/tensor/sut-views.h"

typedef struct
{
  gint64 reserved; /* rows before the first position */
  gint64 from, to; /* usable positions */
  const char *method;
} Resize;

/* Returns: (transfer full): the fields that may state the length of the table @key. Whisper's encoder and
 * decoder have one each. */
static GStrv
list_length_names (const char *key)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  g_strv_builder_add_many (names, "max_position_embeddings", "n_positions", "n_ctx", NULL);
  if (!strstr (key, "decoder"))
    g_strv_builder_add_many (names, "max_source_positions", "max_encoder_position_embeddings", NULL);
  if (!strstr (key, "encoder"))
    g_strv_builder_add_many (names, "max_target_positions", "max_decoder_position_embeddings", NULL);
  return g_strv_builder_end (names);
}

/* BART and OPT leave two rows out of their stated length. RoBERTa and its kin count them in, and number
 * positions from the padding id on. */
gint64
sut_positions_count_reserved (SutConfig *config, const char *key, gint64 rows)
{
  static const char *const after_padding[] = {
    "roberta",   "xlm-roberta", "xlm-roberta-xl", "roberta-prelayernorm",
    "camembert", "longformer",  "mpnet",          "data2vec-text",
    "luke",      "esm",         "ibert",          "xmod",
    "markuplm",  "lilt",        "layoutlmv3",     NULL
  };
  const char *type = sut_json_string (sut_json_member (sut_config_get_root (config), "model_type"));
  g_auto (GStrv) length_names = list_length_names (key);
  gint64 stated = sut_config_find_int (config, (const char *const *) length_names, key, 0);

  if (type && g_strv_contains (after_padding, type))
    return CLAMP (sut_config_find_int (config, (const char *[]){ "pad_token_id", NULL }, key, 1), 0, rows)
           + 1;
  if (stated > 0 && stated <= rows)
    return rows - stated <= 2 ? rows - stated : 0;
  return rows > 64 && rows % 64 == 2 ? 2 : 0;
}

static SutTensor *
resize_one (const SutEntry *entry, SutStep *step, gpointer data, GError **error)
{
  const Resize *resize = data;
  SutTensor *table = entry->tensor;
  int axis = table->rank - 2;
  SutResampleMethod method = sut_positions_get_resampling (resize->method);
  g_autoptr (SutTensor) reserved = sut_tensor_slice (table, axis, 0, resize->reserved, 1);
  g_autoptr (SutTensor) positions = sut_tensor_slice (table, axis, resize->reserved, resize->from, 1);
  g_autoptr (SutTensor) resized = NULL;
  g_autofree gint64 *rows = g_new (gint64, (gsize) resize->to);

  for (gint64 i = 0; i < resize->to; i++)
    rows[i] = i % resize->from;
  if (g_str_equal (resize->method, "repeat"))
    resized = sut_tensor_gather (positions, axis, rows, resize->to);
  else
    resized = sut_tensor_resample (positions, axis, (SutGrid){ 1, resize->from }, (SutGrid){ 1, resize->to },
                                   method);
  return sut_tensor_concat ((SutTensor *[]){ reserved, resized }, 2, axis);
}

static SutTensor *
count_up (SutTensor *old, gint64 count)
{
  g_autofree gint64 *ids = g_new (gint64, (gsize) count);
  g_autoptr (SutTensor) wide = NULL;

  for (gint64 i = 0; i < count; i++)
    ids[i] = i;
  wide = sut_tensor_new_for_data (SUT_DTYPE_INT64, 2, (gint64[]){ 1, count }, ids);
  return sut_tensor_cast (wide, old->dtype);
}

/* Older checkpoints store the ids 0, 1, 2, ... too. And a model's second table must not be forgotten. */
static void
update_companions (SutState *state, const Resize *resize, const char *key)
{
  SutCheckpoint *before = state->model->checkpoint;
  g_autoptr (SutChanges) changes = sut_changes_new ();
  g_autoptr (GPtrArray) left = g_ptr_array_new ();
  g_autofree char *list = NULL;
  gint64 rows = resize->reserved + resize->from;

  for (guint i = 0; resize->from != resize->to && i < before->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (before, i);
      SutTensor *tensor = entry->tensor;

      if (!tensor || tensor->rank != 2 || !strstr (entry->path->key, "position"))
        continue;
      if (g_str_has_suffix (entry->path->key, "position_ids") && tensor->count == rows
          && tensor->shape[1] == rows)
        {
          g_hash_table_insert (changes, tensor, count_up (tensor, resize->reserved + resize->to));
          sut_notes_add (state->notes, SUT_NOTE_INFO, _ ("“%s” counts up to the new length."),
                         entry->path->key);
        }
      else if (tensor->shape[0] == rows)
        g_ptr_array_add (left, entry);
    }
  list = sut_keys_list_names (left);
  if (left->len > 0)
    sut_notes_add (state->notes, SUT_NOTE_WARNING,
                   _ ("Still of the old length, unlike “%s”: %s. If they share one length in config.json, "
                      "resize them in one step, with a pattern."),
                   key, list);
  state->model->checkpoint = sut_checkpoint_replace_tensors (before, changes);
  sut_checkpoint_unref (before);
}

/* Returns: FALSE if @file is there, but does not state the length. */
static gboolean
update_lengths (SutConfig *file, const char *const *names, const char *key, const Resize *resize,
                SutState *state)
{
  g_autoptr (SutJsonEdit) edit = sut_config_begin (file, state->notes);

  if (!edit)
    return TRUE;
  sut_config_replace_ints (file, edit, names, key, resize->from, resize->to);
  sut_config_replace_ints (file, edit, names, key, resize->reserved + resize->from,
                           resize->reserved + resize->to);
  return sut_config_commit (file, edit, state->model, state->notes) || resize->from == resize->to;
}

SutState *
sut_positions_resize_line (SutStep *step, SutState *state, const GPtrArray *tables, SutPositionFiles *files,
                           GError **error)
{
  const SutEntry *first = tables->pdata[0];
  const char *key = first->path->key;
  gint64 rows = first->tensor->shape[first->tensor->rank - 2];
  g_auto (GStrv) length_names = list_length_names (tables->len > 1 ? "" : key);
  gint64 reserved = sut_step_has (step, "prefix") ? sut_step_get_int (step, "prefix")
                                                  : sut_positions_count_reserved (files->config, key, rows);
  Resize resize = { reserved, rows - reserved, sut_step_get_int (step, "length"),
                    sut_step_has (step, "method") ? sut_step_get (step, "method") : "repeat" };
  SutState *result;

  if (resize.to < 1 || resize.to > SUT_MAX_POSITIONS)
    return sut_fail_null (error, SUT_ERROR_USAGE, _ ("The length must be from 1 to %d."), SUT_MAX_POSITIONS);
  if (resize.from < 1)
    return sut_fail_null (error, SUT_ERROR_MISMATCH,
                          _ ("“%s” has no rows after its prefix. Give a smaller --prefix."), key);
  result = sut_changes_map (step, state, tables, resize_one, &resize, error);
  if (!result)
    return NULL;
  sut_notes_add (
      result->notes, SUT_NOTE_INFO,
      ngettext ("The table had %lld reserved row, left alone, and %lld positions, which were resized by %s.",
                "The table had %lld reserved rows, left alone, and %lld positions, which were resized by %s.",
                (gulong) reserved),
      (long long) reserved, (long long) resize.from, resize.method);
  update_companions (result, &resize, key);
  if (!update_lengths (files->config, (const char *const *) length_names, key, &resize, result))
    sut_notes_add (result->notes, SUT_NOTE_WARNING,
                   _ ("config.json states no length of %lld. Check that “%s” is the table of positions, and "
                      "set the new length with “config”."),
                   (long long) resize.from, key);
  update_lengths (files->tokenizer, (const char *[]){ "model_max_length", NULL }, "", &resize, result);
  return result;
}
