#include "config.h"

#include "core/steps/sut-vocab-edit.h"
#include "core/tensor/sut-views.h"

#include <glib/gi18n-lib.h>

static gboolean
add_row (SutCheckpoint *checkpoint, const SutVocabAxis *table, SutVocabulary *vocabulary, const char *text,
         GError **error)
{
  SutTensor *tensor = table->entry->tensor;
  gint64 row = sut_vocabulary_find_text (vocabulary, text, error);
  g_autoptr (SutPath) path = sut_path_new_flat (text);
  g_autoptr (SutTensor) slice = NULL;
  g_autoptr (SutTensor) vector = NULL;
  g_autoptr (SutEntry) entry = NULL;

  if (row == SUT_NO_ID)
    return FALSE;
  if (row >= tensor->shape[table->axis])
    return sut_fail (error, SUT_ERROR_NOT_FOUND, _ ("The tokenizer knows “%s”, but “%s” has no row for it."),
                     text, table->entry->path->key);

  slice = sut_tensor_gather (tensor, table->axis, &row, 1);
  vector = sut_tensor_reshape (slice, 1, &slice->count);
  entry = sut_entry_new (path, vector, NULL);
  sut_checkpoint_add (checkpoint, entry);
  return TRUE;
}

/* Returns: (transfer full): the model that is left. */
static gpointer
extract_prepare (SutStep *step, SutState *state, SutJob *job, GError **error)
{
  const char *const *texts = sut_step_get_all (step, "token");
  g_autoptr (SutVocabulary) vocabulary = sut_vocabulary_new_for_model (state->model, error);
  g_autoptr (GArray) axes =
      vocabulary != NULL ? sut_vocab_edit_find_axes (step, state->model, vocabulary->n_rows, NULL, error)
                         : NULL;
  const SutVocabAxis *table = axes != NULL ? sut_vocab_edit_get_table (axes, error) : NULL;
  g_autoptr (SutCheckpoint) checkpoint = sut_checkpoint_derive (state->model->checkpoint);
  SutModel *result;

  if (table == NULL)
    return NULL;
  checkpoint->plain = TRUE;
  g_ptr_array_set_size (checkpoint->metadata, 0);
  for (guint i = 0; texts[i] != NULL; i++)
    if (!g_strv_contains (texts + i + 1, texts[i])
        && !add_row (checkpoint, table, vocabulary, texts[i], error))
      return NULL;

  result = sut_model_derive (state->model, checkpoint);
  g_ptr_array_set_size (result->side_files, 0);
  return result;
}

static SutState *
extract_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  SutState *result = sut_state_derive (state, prepared);
  guint count = result->model->checkpoint->entries->len;

  sut_notes_add (result->notes, SUT_NOTE_INFO,
                 ngettext ("Only the row of %u token is left, without side files.",
                           "Only the rows of %u tokens are left, without side files.", count),
                 count);
  return result;
}

static const SutOption options[] = {
  { "token", SUT_OPTION_TEXT, SUT_OPTION_OPERAND | SUT_OPTION_REPEATED, "TOKEN",
    N_ ("A token, as the tokenizer spells it.") },
  SUT_VOCAB_TENSOR_OPTIONS,
  { NULL },
};

const SutStepType sut_step_vocab_extract = {
  .name = "vocab-extract",
  .summary = N_ ("Leaves only these tokens' rows of the input table, as {token: vector}."),
  .example = "vocab-extract '<teapot>'",
  .options = options,
  .prepare = extract_prepare,
  .free_prepared = (GDestroyNotify) sut_model_unref,
  .apply = extract_apply,
};
