#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/model/sut-keys.h"
#include "core/steps/sut-mover.h"
#include "core/steps/sut-step.h"

/* What trainers call the parts of a checkpoint, the likeliest first. */
static const char *const ema_names[] = {
  "ema",        "model_ema",  "ema_model", "state_dict_ema", "ema_state_dict", "ema_model_state_dict",
  "params_ema", "ema_params", NULL
};
static const char *const model_names[] = {
  "state_dict", "model_state_dict", "model_state", "model",   "module", "net",
  "network",    "target",           "params",      "weights", NULL
};
static const char *const training_names[] = { "optimizer",
                                              "optimizers",
                                              "optimizer_states",
                                              "optimizer_state_dict",
                                              "optim",
                                              "opt_state",
                                              "last_optimizer_state",
                                              "lr_scheduler",
                                              "lr_schedulers",
                                              "scheduler",
                                              "scaler",
                                              "amp_scaler",
                                              "callbacks",
                                              "loops",
                                              "rng_state",
                                              NULL };

typedef struct
{
  SutCheckpoint *checkpoint;
  guint depth;      /* of the levels that have been entered */
  GPtrArray *below; /* the entries with tensors that lie there */
  GString *node;    /* its key, with a final `/` */
} Descent;

static gboolean
enter (Descent *descent, const char *const *names)
{
  for (; *names; names++)
    {
      g_autoptr (GPtrArray) inside = g_ptr_array_new ();

      for (guint i = 0; i < descent->below->len; i++)
        {
          const SutPath *path = ((SutEntry *) descent->below->pdata[i])->path;

          if (path->depth > descent->depth + 1 && g_str_equal (path->levels[descent->depth].name, *names))
            g_ptr_array_add (inside, descent->below->pdata[i]);
        }
      if (inside->len == 0)
        continue;
      g_ptr_array_set_size (descent->below, 0);
      g_ptr_array_extend (descent->below, inside, NULL, NULL);
      g_string_append_printf (descent->node, "%s/", *names);
      descent->depth++;
      return TRUE;
    }
  return FALSE;
}

static gboolean
all_start_with (const Descent *descent, const char *prefix)
{
  for (guint i = 0; i < descent->below->len; i++)
    if (!g_str_has_prefix (((SutEntry *) descent->below->pdata[i])->path->key + descent->node->len, prefix))
      return FALSE;
  return TRUE;
}

/* Flax keeps these beside `params`, and the model needs both. */
static gboolean
has_batch_stats (const Descent *descent)
{
  for (guint i = 0; i < descent->below->len; i++)
    if (g_str_has_prefix (((SutEntry *) descent->below->pdata[i])->path->key + descent->node->len,
                          "batch_stats/"))
      return TRUE;
  return FALSE;
}

/* PyTorch's optimizers are known by their form, whatever a script calls them. */
static gboolean
is_optimizer (const Descent *descent, const char *name)
{
  g_autofree char *key = g_strconcat (descent->node->str, name, "/param_groups/0/lr", NULL);

  return sut_checkpoint_lookup (descent->checkpoint, key) != NULL;
}

static void
drop_training_state (Descent *descent)
{
  for (guint i = descent->below->len; i-- > 0;)
    {
      const SutPath *path = ((SutEntry *) descent->below->pdata[i])->path;
      const char *name = path->depth > descent->depth ? path->levels[descent->depth].name : "";

      if (g_strv_contains (training_names, name) || g_strv_contains (ema_names, name)
          || g_str_equal (name, "n_averaged") || is_optimizer (descent, name))
        g_ptr_array_remove_index (descent->below, i);
    }
}

/* torch.compile, FSDP and activation checkpointing leave their names wherever they were applied. */
static char *
unwrap (const char *key, GRegex *inner, gboolean strips_module)
{
  g_autofree char *plain = g_regex_replace_literal (inner, key, -1, 0, "", 0, NULL);

  return g_strdup (plain + (strips_module && g_str_has_prefix (plain, "module.") ? strlen ("module.") : 0));
}

static SutCheckpoint *
lift (const Descent *descent, GError **error)
{
  g_autoptr (GRegex) inner = g_regex_new (
      "(?<![^./])(_orig_mod|_fsdp_wrapped_module|_checkpoint_wrapped_module)\\.", G_REGEX_RAW, 0, NULL);
  g_autoptr (SutMover) mover = sut_mover_new (descent->checkpoint);
  gboolean strips_module =
      all_start_with (descent, "module.") || all_start_with (descent, "_orig_mod.module.");
  SutCheckpoint *after;

  for (guint i = 0; i < descent->below->len; i++)
    {
      SutEntry *entry = descent->below->pdata[i];
      g_autofree char *key = unwrap (entry->path->key + descent->node->len, inner, strips_module);

      if (!sut_mover_add (mover, entry, key, error))
        return NULL;
    }
  after = sut_mover_finish (mover, error);
  if (after)
    after->plain = TRUE;
  return after;
}

static void
describe (const Descent *descent, SutNotes *notes)
{
  g_autoptr (GHashTable) kept = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) dropped = g_ptr_array_new ();
  g_autofree char *list = NULL;

  for (guint i = 0; i < descent->below->len; i++)
    g_hash_table_add (kept, descent->below->pdata[i]);
  for (guint i = 0; i < descent->checkpoint->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (descent->checkpoint, i);
      const char *name =
          entry->path->depth == 0
                  || g_str_has_prefix (entry->path->key, descent->node->len > 0 ? descent->node->str : "/")
              ? entry->path->key
              : entry->path->levels[0].name;

      if (!g_hash_table_contains (kept, entry) && g_hash_table_add (seen, (gpointer) name))
        g_ptr_array_add (dropped, (gpointer) name);
    }
  list = sut_notes_list_names (dropped);
  sut_notes_add (notes, SUT_NOTE_INFO,
                 ngettext ("Kept %u tensor, from %s*.", "Kept %u tensors, from %s*.", descent->below->len),
                 descent->below->len, descent->node->str);
  if (dropped->len > 0)
    sut_notes_add (notes, SUT_NOTE_INFO, _ ("Dropped: %s."), list);
}

static SutState *
weights_only_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  SutCheckpoint *before = state->model->checkpoint;
  g_autoptr (GPtrArray) below = sut_keys_match_tensors (before, "*", error);
  g_autoptr (GString) node = g_string_new (NULL);
  g_autoptr (SutCheckpoint) after = NULL;
  Descent descent = { before, 0, below, node };
  gboolean wants_ema = sut_step_has (step, "ema"), has_ema;
  SutState *result;

  if (!below)
    return NULL;
  has_ema = wants_ema && enter (&descent, ema_names);
  /* Only a trainer's wrapper is entered twice: a model may call a part of itself `model`. */
  if (!has_batch_stats (&descent) && enter (&descent, model_names) && g_str_equal (node->str, "state_dict/"))
    enter (&descent, (const char *[]){ "model", "module", NULL });
  drop_training_state (&descent);
  if (below->len == 0)
    return sut_fail_null (error, SUT_ERROR_MISMATCH,
                          _ ("The checkpoint holds only training state. “select” takes any sub-tree."));
  after = lift (&descent, error);
  if (!after)
    return NULL;

  result = sut_state_derive_checkpoint (state, after);
  describe (&descent, result->notes);
  if (wants_ema && !has_ema)
    sut_notes_add (result->notes, SUT_NOTE_WARNING,
                   _ ("No EMA weights were found, so the ordinary ones are kept."));
  return result;
}

static const SutOption options[] = {
  { "ema", SUT_OPTION_SWITCH, 0, NULL,
    N_ ("Prefer the moving average of the weights, if the checkpoint has one.") },
  { NULL },
};

const SutStepType sut_step_weights_only = {
  .name = "weights-only",
  .summary = N_ ("Turns a training checkpoint into plain weights: no optimizer state, and no wrappers such "
                 "as “module.”."),
  .example = "weights-only --ema",
  .options = options,
  .apply = weights_only_apply,
};
