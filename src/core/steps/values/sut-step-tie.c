#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/analysis/sut-ties.h"
#include "core/model/sut-keys.h"
#include "core/steps/sut-config.h"
#include "core/steps/sut-mover.h"
#include "core/steps/sut-step.h"
#include "core/tensor/sut-views.h"

/* `tie` and `untie`. They change single keys, where other steps change a tensor under all its keys. */

static gboolean
has_tied_head (SutCheckpoint *checkpoint)
{
  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      const SutEntry *entry = sut_checkpoint_get (checkpoint, i);

      if (sut_ties_is_head (entry) && sut_checkpoint_get_tie (checkpoint, entry->tensor))
        return TRUE;
    }
  return FALSE;
}

static void
update_config (SutConfig *config, SutState *before, SutState *after)
{
  gboolean is_tied = has_tied_head (after->model->checkpoint);
  const char *type = sut_json_string (sut_json_member (sut_config_get_root (config), "model_type"));
  g_autoptr (SutJsonEdit) edit =
      is_tied != has_tied_head (before->model->checkpoint) ? sut_config_begin (config, after->notes) : NULL;

  if (!edit)
    return;
  sut_json_edit_set (edit, sut_config_get_root (config), SUT_TIE_SETTING, is_tied ? "true" : "false");
  if (sut_config_commit (config, edit, after->model, after->notes) && type && g_str_has_suffix (type, "t5"))
    sut_notes_add (after->notes, SUT_NOTE_WARNING,
                   _ ("T5 divides the decoder's output by the root of d_model only when tie_word_embeddings "
                      "is true, so its logits "
                      "change. “scale” on the head makes up for that."));
}

/* @tensor: what all of @entries get; NULL gives each a copy of its own. */
static SutState *
exchange (SutState *state, const GPtrArray *entries, SutTensor *tensor, SutConfig *config)
{
  SutCheckpoint *before = state->model->checkpoint;
  g_autoptr (SutCheckpoint) after = sut_checkpoint_derive (before);
  g_autoptr (GHashTable) chosen = g_hash_table_new (NULL, NULL);
  SutState *result;

  for (guint i = 0; i < entries->len; i++)
    g_hash_table_add (chosen, entries->pdata[i]);
  for (guint i = 0; i < before->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (before, i);
      gboolean is_chosen = g_hash_table_contains (chosen, entry);
      g_autoptr (SutTensor) copy = is_chosen && !tensor ? sut_tensor_alias (entry->tensor) : NULL;
      g_autoptr (SutEntry) changed = is_chosen ? sut_entry_derive (entry, NULL, copy ? copy : tensor) : NULL;

      sut_checkpoint_add (after, changed ? changed : entry);
    }
  result = sut_state_derive_checkpoint (state, after);
  update_config (config, state, result);
  return result;
}

/* Adds @entry, and whatever is tied to it already, to @followers. */
static gboolean
follow (SutCheckpoint *checkpoint, SutEntry *leader, SutEntry *entry, GPtrArray *followers, GError **error)
{
  const GPtrArray *tie = sut_checkpoint_get_tie (checkpoint, entry->tensor);
  g_autofree char *shape = sut_tensor_dup_shape_text (entry->tensor);
  g_autofree char *wanted = sut_tensor_dup_shape_text (leader->tensor);

  if (!sut_tensor_same_shape (entry->tensor, leader->tensor))
    return sut_fail (error, SUT_ERROR_MISMATCH, _ ("“%s” is %s and “%s” is %s, so they cannot be tied."),
                     leader->path->key, wanted, entry->path->key, shape);
  if (entry->tensor == leader->tensor || g_ptr_array_find (followers, entry, NULL))
    return TRUE;
  for (guint i = 0; i < (tie ? tie->len : 1); i++)
    g_ptr_array_add (followers, tie ? tie->pdata[i] : entry);
  return TRUE;
}

static void
note_keys (SutState *state, const GPtrArray *entries, const SutEntry *leader)
{
  g_autofree char *list = sut_keys_list_names (entries);

  if (entries->len == 0)
    sut_notes_add (state->notes, SUT_NOTE_INFO, _ ("The keys are that way already."));
  else if (leader)
    sut_notes_add (state->notes, SUT_NOTE_INFO,
                   _ ("Now holding the values of %s, in place of their own: %s."), leader->path->key, list);
  else
    sut_notes_add (state->notes, SUT_NOTE_INFO, _ ("Now holding a copy of their own: %s."), list);
}

static SutState *
tie_apply (SutStep *step, SutState *state, gpointer config, GError **error)
{
  SutCheckpoint *checkpoint = state->model->checkpoint;
  g_autoptr (GPtrArray) followers = g_ptr_array_new ();
  SutEntry *leader = NULL;
  guint named = 0;
  SutState *result;

  for (const char *const *key = sut_step_get_all (step, "key"); *key; key++)
    {
      g_autoptr (GPtrArray) entries = sut_keys_match_tensors (checkpoint, *key, error);

      if (!entries)
        return NULL;
      leader = leader ? leader : entries->pdata[0];
      for (guint i = 0; i < entries->len; i++, named++)
        if (!follow (checkpoint, leader, entries->pdata[i], followers, error))
          return NULL;
    }
  if (!leader || named < 2)
    return sut_fail_null (error, SUT_ERROR_MISMATCH, _ ("A tie needs two keys or more."));
  result = exchange (state, followers, leader->tensor, config);
  note_keys (result, followers, leader);
  return result;
}

static SutState *
add_head (SutState *state, const char *key, SutEntry *embedding, SutConfig *config, GError **error)
{
  SutCheckpoint *before = state->model->checkpoint;
  g_autoptr (SutMover) mover = sut_mover_new (before);
  g_autoptr (SutTensor) copy = sut_tensor_alias (embedding->tensor);
  g_autoptr (SutEntry) head = sut_entry_derive (embedding, NULL, copy);
  g_autoptr (SutCheckpoint) after = NULL;
  g_autoptr (SutJsonEdit) edit = NULL;
  SutState *result;

  for (guint i = 0; i < before->entries->len; i++)
    if (!sut_mover_add (mover, sut_checkpoint_get (before, i), sut_checkpoint_get (before, i)->path->key,
                        error))
      return NULL;
  after = sut_mover_add (mover, head, key, error) ? sut_mover_finish (mover, error) : NULL;
  if (!after)
    return NULL;
  result = sut_state_derive_checkpoint (state, after);
  sut_notes_add (result->notes, SUT_NOTE_INFO, _ ("The file left out “%s”, which is now a copy of “%s”."),
                 key, embedding->path->key);
  edit = sut_config_begin (config, result->notes);
  sut_json_edit_set (edit, sut_config_get_root (config), SUT_TIE_SETTING, "false");
  sut_config_commit (config, edit, result->model, result->notes);
  return result;
}

static SutState *
untie_apply (SutStep *step, SutState *state, gpointer config, GError **error)
{
  const char *key = sut_step_get (step, "key");
  SutEntry *embedding =
      g_str_equal (key, SUT_IMPLIED_HEAD)
          ? sut_ties_find_implied_head (state->model->checkpoint, sut_config_get_root (config))
          : NULL;
  g_autoptr (GPtrArray) entries = NULL;
  SutState *result;

  if (embedding)
    return add_head (state, key, embedding, config, error);
  entries = sut_keys_match_tensors (state->model->checkpoint, key, error);
  if (!entries || !sut_keys_check_readable (entries, error))
    return NULL;
  for (guint i = entries->len; i-- > 0;)
    if (!sut_checkpoint_get_tie (state->model->checkpoint, ((SutEntry *) entries->pdata[i])->tensor))
      g_ptr_array_remove_index (entries, i);
  result = exchange (state, entries, NULL, config);
  note_keys (result, entries, NULL);
  return result;
}

static const SutOption tie_options[] = {
  { "key", SUT_OPTION_PATTERN, SUT_OPTION_OPERAND | SUT_OPTION_REPEATED, "KEY",
    N_ ("The keys to tie. All get the values of the first.") },
  { NULL },
};

const SutStepType sut_step_tie = {
  .name = "tie",
  .summary = N_ ("Makes several keys hold one tensor."),
  .example = "tie model.embed_tokens.weight lm_head.weight",
  .options = tie_options,
  .prepare = sut_config_prepare,
  .free_prepared = (GDestroyNotify) sut_config_free,
  .apply = tie_apply,
};

static const SutOption untie_options[] = {
  { "key", SUT_OPTION_PATTERN, SUT_OPTION_OPERAND, "KEY", N_ ("The key that leaves its tie.") },
  { NULL },
};

const SutStepType sut_step_untie = {
  .name = "untie",
  .summary = N_ ("Gives a tied key a copy of its own, so that later steps change it alone."),
  .example = "untie lm_head.weight",
  .options = untie_options,
  .prepare = sut_config_prepare,
  .free_prepared = (GDestroyNotify) sut_config_free,
  .apply = untie_apply,
};
