#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/analysis/sut-ties.h"
#include "core/model/sut-keys.h"
#include "core/steps/sut-changes.h"
#include "core/steps/sut-config.h"
#include "core/steps/sut-step.h"
#include "core/tensor/sut-linear.h"
#include "core/tensor/sut-views.h"

#include <math.h>

#define WRAPPER "base_model.model."

typedef struct
{
  SutModel *adapter;
  SutConfig *config;
  SutEntry *implied_head; /* nullable: the model's embedding, if its file leaves out a head tied to it */
  gboolean is_own;        /* the adapter is among the model's side files */
} Lora;

/* What the adapter does to one of the model's tensors. */
typedef struct
{
  SutEntry *down, *up; /* lora_A and lora_B */
  SutEntry *whole;     /* else: it replaces the tensor */
  gboolean is_embedding;
  char *module;
} Update;

static void
lora_free (Lora *lora)
{
  g_clear_pointer (&lora->adapter, sut_model_unref);
  g_clear_pointer (&lora->config, sut_config_free);
  g_free (lora);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Lora, lora_free)

static void
update_free (Update *update)
{
  g_free (update->module);
  g_free (update);
}

/* PiSSA and its like take a part out of the weights when PEFT loads them, so their factors are no difference
 * from this model. The other variants have factors too, and use them otherwise. */
static gboolean
is_plain_lora (const SutJson *root)
{
  static const char *const subtracting[] = { "pissa", "corda", "astra", "olora", "loftq", "lora_ga" };
  const char *type = sut_json_string (sut_json_member (root, "peft_type"));
  const char *init = sut_json_string (sut_json_member (root, "init_lora_weights"));

  for (gsize i = 0; init && i < G_N_ELEMENTS (subtracting); i++)
    if (g_ascii_strncasecmp (init, subtracting[i], strlen (subtracting[i])) == 0)
      return FALSE;
  return (!type || g_str_equal (type, "LORA")) && !sut_json_bool (sut_json_member (root, "use_dora"), FALSE)
         && sut_json_count (sut_json_member (root, "alora_invocation_tokens")) == 0
         && sut_json_count (sut_json_member (root, "layer_replication")) == 0;
}

static SutEntry *
find_implied_head (SutModel *model)
{
  g_autoptr (SutJsonDoc) config = sut_ties_read_json (model, SUT_CONFIG_NAME);

  if (!sut_ties_wants_head (config) || sut_ties_get_claim (config) != SUT_CLAIM_TIED)
    return NULL;
  return sut_ties_find_implied_head (model->checkpoint, sut_json_doc_get_root (config));
}

/* A folder that holds both a model and its adapter stands for the adapter here. */
static SutModel *
open_adapter (const char *address, SutJob *job, GError **error)
{
  g_autoptr (SutModel) model = sut_model_open (address, NULL, job, error);

  for (guint i = 0; model && model->location->named_folder && i < model->side_files->len; i++)
    {
      const SutSideFile *file = model->side_files->pdata[i];

      if (sut_get_weights_family (file->name, FALSE) == SUT_WEIGHTS_ADAPTER)
        return sut_model_open (sut_file_get_path (file->file), NULL, job, error);
    }
  return g_steal_pointer (&model);
}

static gboolean
has_side_file_at (SutModel *model, const char *path)
{
  for (guint i = 0; i < model->side_files->len; i++)
    {
      const SutSideFile *file = model->side_files->pdata[i];

      if (file->file && sut_is_adapter_file (file->name) && sut_file_is_at (file->file, path))
        return TRUE;
    }
  return FALSE;
}

static gpointer
lora_prepare (SutStep *step, SutState *state, SutJob *job, GError **error)
{
  g_autoptr (Lora) lora = g_new0 (Lora, 1);
  const SutJson *root;

  lora->adapter = open_adapter (sut_step_get (step, "path"), job, error);
  if (!lora->adapter)
    return NULL;
  lora->config = sut_config_read_named (lora->adapter, SUT_ADAPTER_CONFIG_NAME);
  root = sut_config_get_root (lora->config);
  if (!sut_json_is (sut_json_member (root, "lora_alpha"), SUT_JSON_NUMBER) && !sut_step_has (step, "alpha"))
    return sut_fail_null (
        error, SUT_ERROR_NOT_FOUND,
        _ ("%s has no adapter_config.json with lora_alpha, so its scaling is unknown. Give it with --alpha."),
        lora->adapter->location->path);
  if (!is_plain_lora (root))
    return sut_fail_null (error, SUT_ERROR_UNSUPPORTED,
                          _ ("%s is not a plain LoRA adapter. Merge it with PEFT's merge_and_unload."),
                          lora->adapter->location->path);
  lora->is_own = has_side_file_at (state->model, lora->adapter->location->weights_path);
  lora->implied_head = find_implied_head (state->model);
  return g_steal_pointer (&lora);
}

static gboolean
ends_with_parts (const char *key, const char *end)
{
  gsize length = strlen (key), tail = strlen (end);

  return length > tail && sut_is_separator (key[length - tail - 1]) && g_str_equal (key + length - tail, end);
}

/* Either side may have a prefix that the other lacks: gpt2's file has no `transformer.`. */
static SutEntry *
find_target (SutCheckpoint *checkpoint, const char *key, GError **error)
{
  SutEntry *found = NULL;
  const char *rest = key;

  for (int stripped = 0; stripped < 3 && rest[strcspn (rest, ".")];
       stripped++, rest += strcspn (rest, ".") + 1)
    {
      found = sut_checkpoint_lookup (checkpoint, rest);
      if (found && found->tensor)
        return found;
    }
  found = NULL;
  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (checkpoint, i);

      if (!entry->tensor || !ends_with_parts (entry->path->key, key))
        continue;
      if (found)
        return sut_fail_null (error, SUT_ERROR_MISMATCH,
                              _ ("The adapter's “%s” could be “%s” or “%s”. “select” one of them first."),
                              key, found->path->key, entry->path->key);
      found = entry;
    }
  if (!found && g_str_equal (key, SUT_IMPLIED_HEAD))
    return sut_fail_null (error, SUT_ERROR_NOT_FOUND,
                          _ ("The adapter changes “%s”, which the model lacks. If its head is tied to the "
                             "embedding, add the step “untie %s” first."),
                          key, key);
  return found ? found
               : sut_fail_null (error, SUT_ERROR_NOT_FOUND,
                                _ ("The adapter changes “%s”, which the model lacks. Check that it was made "
                                   "for this model."),
                                key);
}

/* PEFT trains a copy of each of `modules_to_save`, which no longer shares its weights with other modules. */
static gboolean
is_trained_apart (const SutJson *root, const SutEntry *whole)
{
  const SutJson *modules = sut_json_member (root, "modules_to_save");

  if (sut_json_bool (sut_json_member (root, "ensure_weight_tying"), FALSE))
    return FALSE;
  for (guint i = 0; i < sut_json_count (modules); i++)
    {
      const char *module = sut_json_string (sut_json_child (modules, i));
      g_autofree char *node = module ? g_strconcat (module, ".", NULL) : NULL;

      if (node && strstr (whole->path->key, node))
        return TRUE;
    }
  return FALSE;
}

/* Returns: (nullable): the key to untie for @target to change alone, or NULL if it does already. */
static const char *
find_key_to_untie (const Lora *lora, SutCheckpoint *checkpoint, const SutEntry *target)
{
  if (target == lora->implied_head)
    return SUT_IMPLIED_HEAD;
  return sut_checkpoint_get_tie (checkpoint, target->tensor) ? target->path->key : NULL;
}

/* Files @entry of the adapter under the tensor that it is for. */
static gboolean
sort_entry (const Lora *lora, SutCheckpoint *checkpoint, SutEntry *entry, GRegex *factor, GHashTable *updates,
            GPtrArray *targets, GError **error)
{
  const char *key = entry->path->key + (g_str_has_prefix (entry->path->key, WRAPPER) ? strlen (WRAPPER) : 0);
  g_autoptr (GMatchInfo) match = NULL;
  gboolean is_factor = g_regex_match (factor, key, 0, &match);
  g_autofree char *module = is_factor ? g_match_info_fetch (match, 1) : NULL;
  g_autofree char *kind = is_factor ? g_match_info_fetch (match, 2) : NULL;
  g_autoptr (GString) name = g_string_new (is_factor ? module : key);
  SutEntry *target, **slot;
  const char *tied;
  Update *update;

  g_string_append (name, is_factor ? ".weight" : "");
  g_string_replace (name, ".base_layer.", ".", 1);
  target = find_target (checkpoint, name->str, error);
  if (!target)
    return FALSE;
  tied = find_key_to_untie (lora, checkpoint, target);
  if (tied && !is_factor && is_trained_apart (sut_config_get_root (lora->config), entry))
    return sut_fail (
        error, SUT_ERROR_MISMATCH,
        _ ("The adapter trained “%s” apart from the keys that it is tied to. Add the step “untie %s” first."),
        target->path->key, tied);
  update = g_hash_table_lookup (updates, target->tensor);
  if (!update)
    {
      update = g_new0 (Update, 1);
      g_hash_table_insert (updates, target->tensor, update);
      g_ptr_array_add (targets, target);
    }
  slot = !is_factor ? &update->whole : g_str_has_suffix (kind, "A") ? &update->down : &update->up;
  if (*slot && is_factor)
    return sut_fail (error, SUT_ERROR_MISMATCH,
                     _ ("Both “%s” and “%s” change “%s”. If that key is tied, “untie” it first."),
                     (*slot)->path->key, entry->path->key, target->path->key);
  *slot = entry;
  if (is_factor && !update->module)
    {
      update->is_embedding = g_str_has_prefix (kind, "embedding");
      update->module = g_steal_pointer (&module);
    }
  return TRUE;
}

/* PEFT's `alpha_pattern` maps regular expressions for the end of a module's name to its own alpha. */
static gboolean
find_scaling (SutStep *step, const SutJson *root, const char *module, gint64 rank, double *scaling,
              GError **error)
{
  const SutJson *patterns = sut_json_member (root, "alpha_pattern");
  double alpha = 0;

  sut_json_double (sut_json_member (root, "lora_alpha"), &alpha);
  for (guint i = sut_json_is (patterns, SUT_JSON_OBJECT) ? patterns->length : 0; i-- > 0;)
    {
      g_autofree char *text = g_strdup_printf ("^(.*\\.)?(%s)$", patterns->children[i].key);
      g_autoptr (GError) cause = NULL;
      g_autoptr (GRegex) regex = g_regex_new (text, G_REGEX_RAW, 0, &cause);

      if (regex && g_regex_match_full (regex, module, -1, 0, 0, NULL, &cause))
        sut_json_double (&patterns->children[i], &alpha);
      if (cause)
        /* Translators: the end is an error message. */
        return sut_fail (
            error, SUT_ERROR_DAMAGED,
            _ ("The pattern “%s” under alpha_pattern cannot be used. Correct it in adapter_config.json. %s"),
            patterns->children[i].key, cause->message);
    }
  if (sut_step_has (step, "alpha"))
    alpha = g_ascii_strtod (sut_step_get (step, "alpha"), NULL);
  *scaling =
      g_ascii_strtod (sut_step_get (step, "scale"), NULL) * alpha
      / (sut_json_bool (sut_json_member (root, "use_rslora"), FALSE) ? sqrt ((double) rank) : (double) rank);
  return TRUE;
}

/* A convolution's factors are matrices once their last axes are joined. */
static SutTensor *
as_matrix (SutTensor *factor, gboolean transposed)
{
  g_autoptr (SutTensor) matrix =
      sut_tensor_reshape (factor, 2, (gint64[]){ factor->shape[0], factor->count / factor->shape[0] });

  return transposed ? sut_tensor_permute (matrix, (int[]){ 1, 0 }) : g_steal_pointer (&matrix);
}

/* Returns: (nullable): B times A in the shape of @weight. GPT-2's Conv1D and embeddings store it transposed.
 */
static SutTensor *
multiply (const Update *update, SutTensor *weight, gboolean fan_in_fan_out)
{
  SutTensor *down = update->down ? update->down->tensor : NULL, *up = update->up ? update->up->tensor : NULL;
  g_autoptr (SutTensor) left = NULL;
  g_autoptr (SutTensor) right = NULL;
  g_autoptr (SutTensor) product = NULL;
  gint64 outputs, inputs;
  gboolean transposed;

  if (!down || !up || MIN (down->rank, up->rank) < 2 || weight->rank < 2 || down->count == 0 || up->count == 0
      || up->count / up->shape[0] != down->shape[0])
    return NULL;
  outputs = up->shape[0];
  inputs = down->count / down->shape[0];
  transposed = weight->rank == 2
               && (inputs == outputs ? fan_in_fan_out || update->is_embedding : weight->shape[0] == inputs);
  if (weight->shape[0] != (transposed ? inputs : outputs)
      || weight->count / weight->shape[0] != (transposed ? outputs : inputs))
    return NULL;
  left = as_matrix (transposed ? down : up, transposed);
  right = as_matrix (transposed ? up : down, transposed);
  product = sut_tensor_product (left, right);
  return weight->rank == 2 ? g_steal_pointer (&product)
                           : sut_tensor_reshape (product, weight->rank, weight->shape);
}

typedef struct
{
  const SutJson *root;
  GHashTable *updates;
} Folding;

static SutTensor *
fold (const SutEntry *entry, SutStep *step, gpointer data, GError **error)
{
  const Folding *folding = data;
  const Update *update = g_hash_table_lookup (folding->updates, entry->tensor);
  SutTensor *base = update->whole ? update->whole->tensor : entry->tensor;
  g_autoptr (SutTensor) delta =
      multiply (update, base, sut_json_bool (sut_json_member (folding->root, "fan_in_fan_out"), FALSE));
  double weights[2] = { 1 };

  if (!update->module)
    return sut_tensor_cast (base, entry->tensor->dtype);
  if (!delta || sut_dtype_kind (entry->tensor->dtype) != SUT_KIND_FLOAT)
    return sut_fail_null (error, SUT_ERROR_MISMATCH,
                          _ ("The adapter's factors for “%s” do not fit it. Check that it was made for this "
                             "model, unquantised."),
                          entry->path->key);
  if (!find_scaling (step, folding->root, update->module, update->down->tensor->shape[0], &weights[1], error))
    return NULL;
  return sut_tensor_combine ((SutTensor *[]){ base, delta }, weights, 2, entry->tensor->dtype);
}

/* Left among the model's own files, the adapter would be applied once more on loading. */
static void
leave_out_adapter (SutModel *model)
{
  for (guint i = model->side_files->len; i-- > 0;)
    if (sut_is_adapter_file (((SutSideFile *) model->side_files->pdata[i])->name))
      g_ptr_array_remove_index (model->side_files, i);
}

static SutState *
lora_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  const Lora *lora = prepared;
  g_autoptr (GPtrArray) entries = sut_keys_match_tensors (lora->adapter->checkpoint, "*", error);
  g_autoptr (GRegex) factor =
      g_regex_new ("^(.*)\\.lora_((?:embedding_)?[AB])(\\.default)?(\\.weight)?\\z", G_REGEX_RAW, 0, NULL);
  g_autoptr (GHashTable) updates = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) update_free);
  g_autoptr (GPtrArray) targets = g_ptr_array_new ();
  Folding folding = { sut_config_get_root (lora->config), updates };
  SutState *result;

  if (!entries || !sut_keys_check_readable (entries, error))
    return NULL;
  for (guint i = 0; i < entries->len; i++)
    if (!sort_entry (lora, state->model->checkpoint, entries->pdata[i], factor, updates, targets, error))
      return NULL;
  result = sut_changes_map (step, state, targets, fold, &folding, error);
  if (!result)
    return NULL;
  sut_changes_warn_of_shapes (state, result);
  if (lora->is_own)
    leave_out_adapter (result->model);
  for (guint i = 0; i < targets->len; i++)
    {
      const SutEntry *target = targets->pdata[i];
      const Update *update = g_hash_table_lookup (updates, target->tensor);
      const char *tied = find_key_to_untie (lora, state->model->checkpoint, target);

      if (tied && update->module)
        sut_notes_add (result->notes, SUT_NOTE_WARNING,
                       _ ("The keys that are tied to “%s” change with it. To change it alone, add the step "
                          "“untie %s” first."),
                       target->path->key, tied);
    }
  return result;
}

static const SutOption options[] = {
  { "path", SUT_OPTION_PATH, SUT_OPTION_OPERAND, "PATH", N_ ("The PEFT adapter's folder.") },
  { "scale", SUT_OPTION_NUMBER, 0, "S", N_ ("The adapter's strength. -1 takes a folded adapter out again."),
    "1" },
  { "alpha", SUT_OPTION_NUMBER, 0, "A", N_ ("lora_alpha, for an adapter without adapter_config.json.") },
  { NULL },
};

const SutStepType sut_step_lora = {
  .name = "lora",
  .summary = N_ ("Folds a LoRA adapter into the weights."),
  .example = "lora adapter",
  .options = options,
  .prepare = lora_prepare,
  .free_prepared = (GDestroyNotify) lora_free,
  .apply = lora_apply,
};
