#include "config.h"

#include "core/model/sut-keys.h"
#include "core/steps/sut-changes.h"
#include "core/steps/sut-config.h"
#include "core/steps/sut-overflow.h"
#include "core/steps/sut-step.h"
#include "core/tensor/sut-views.h"

#include <glib/gi18n-lib.h>

/* It borrows entries from the model that it was prepared for. */
typedef struct
{
  SutDtype dtype;
  GPtrArray *matched; /* of SutEntry */
  GPtrArray *chosen;  /* the first entry of each tensor to cast */
  GPtrArray *spared;  /* keys that are not floating-point */
  GPtrArray *opaque;  /* keys without values */
  SutNotes *losses;
  SutConfig *config;
} Plan;

static void
plan_free (Plan *plan)
{
  g_clear_pointer (&plan->matched, g_ptr_array_unref);
  g_ptr_array_unref (plan->chosen);
  g_ptr_array_unref (plan->spared);
  g_ptr_array_unref (plan->opaque);
  g_clear_pointer (&plan->losses, g_ptr_array_unref);
  g_clear_pointer (&plan->config, sut_config_free);
  g_free (plan);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Plan, plan_free)

static gboolean
is_float (SutTensor *tensor)
{
  return !sut_tensor_is_opaque (tensor) && sut_dtype_kind (tensor->dtype) == SUT_KIND_FLOAT;
}

/* Position ids and masks must not become floats along with the weights. Whoever means them names no weight.
 */
static void
choose (Plan *plan)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  gboolean floats_only = FALSE;

  for (guint i = 0; sut_dtype_kind (plan->dtype) == SUT_KIND_FLOAT && i < plan->matched->len; i++)
    floats_only |= is_float (((SutEntry *) plan->matched->pdata[i])->tensor);
  for (guint i = 0; i < plan->matched->len; i++)
    {
      SutEntry *entry = g_ptr_array_index (plan->matched, i);

      if (sut_tensor_is_opaque (entry->tensor))
        g_ptr_array_add (plan->opaque, (gpointer) entry->path->key);
      else if (floats_only && !is_float (entry->tensor))
        g_ptr_array_add (plan->spared, (gpointer) entry->path->key);
      else if ((entry->tensor->dtype != plan->dtype || entry->tensor->encoding)
               && g_hash_table_add (seen, entry->tensor))
        g_ptr_array_add (plan->chosen, entry);
    }
}

static gpointer
cast_prepare (SutStep *step, SutState *state, SutJob *job, GError **error)
{
  g_autoptr (Plan) plan = g_new0 (Plan, 1);
  g_autoptr (GPtrArray) tensors = g_ptr_array_new ();
  g_autoptr (GPtrArray) keys = g_ptr_array_new ();

  plan->chosen = g_ptr_array_new ();
  plan->spared = g_ptr_array_new ();
  plan->opaque = g_ptr_array_new ();
  sut_dtype_from_name (sut_step_get (step, "dtype"), &plan->dtype);
  plan->matched = sut_keys_match_tensors (state->model->checkpoint, sut_step_get (step, "pattern"), error);
  if (!plan->matched)
    return NULL;
  choose (plan);
  if (plan->opaque->len == plan->matched->len && !sut_keys_check_readable (plan->matched, error))
    return NULL;

  for (guint i = 0; i < plan->chosen->len; i++)
    {
      const SutEntry *entry = plan->chosen->pdata[i];

      g_ptr_array_add (tensors, entry->tensor);
      g_ptr_array_add (keys, (gpointer) entry->path->key);
    }
  plan->losses = sut_notes_new ();
  plan->config = sut_config_read (state->model);
  return sut_overflow_check (tensors, keys, plan->dtype, plan->losses, job, error) ? g_steal_pointer (&plan)
                                                                                   : NULL;
}

static void
describe (const Plan *plan, SutNotes *notes)
{
  g_autofree char *spared = sut_notes_list_names (plan->spared);
  g_autofree char *opaque = sut_notes_list_names (plan->opaque);

  if (plan->chosen->len == 0)
    sut_notes_add (notes, SUT_NOTE_INFO, _ ("The tensors are %s already."), sut_dtype_name (plan->dtype));
  else
    sut_notes_add (notes, SUT_NOTE_INFO,
                   ngettext ("Cast %u tensor to %s.", "Cast %u tensors to %s.", plan->chosen->len),
                   plan->chosen->len, sut_dtype_name (plan->dtype));
  if (plan->spared->len > 0)
    sut_notes_add (notes, SUT_NOTE_INFO,
                   ngettext ("Left alone %u tensor that is not floating-point: %s.",
                             "Left alone %u tensors that are not floating-point: %s.", plan->spared->len),
                   plan->spared->len, spared);
  if (plan->opaque->len > 0)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   ngettext ("Left alone %u tensor whose values cannot be read: %s.",
                             "Left alone %u tensors whose values cannot be read: %s.", plan->opaque->len),
                   plan->opaque->len, opaque);
  sut_notes_extend (notes, plan->losses);
}

static SutState *
cast_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  const Plan *plan = prepared;
  g_autoptr (SutChanges) changes = sut_changes_new ();
  g_autoptr (SutNotes) notes = sut_notes_new ();
  g_autoptr (SutCheckpoint) after = NULL;
  SutState *result;

  for (guint i = 0; i < plan->chosen->len; i++)
    {
      SutTensor *tensor = ((SutEntry *) plan->chosen->pdata[i])->tensor;

      g_hash_table_insert (changes, tensor, sut_tensor_cast (tensor, plan->dtype));
    }
  describe (plan, notes);
  after = sut_changes_apply (changes, state->model->checkpoint, plan->matched, notes);
  result = sut_state_derive_checkpoint (state, after);
  sut_notes_extend (result->notes, notes);
  sut_config_update_dtype (plan->config, result->model, result->notes);
  return result;
}

static const SutOption options[] = {
  { "pattern", SUT_OPTION_PATTERN, SUT_OPTION_OPERAND, "PATTERN",
    N_ ("The tensors to cast. Where it matches floating-point tensors and others, a cast to a floating-point "
        "dtype leaves the others alone.") },
  { "dtype", SUT_OPTION_DTYPE, SUT_OPTION_OPERAND, "DTYPE",
    N_ ("A name such as float16, bfloat16, float32 or int64.") },
  { NULL },
};

const SutStepType sut_step_cast = {
  .name = "cast",
  .summary = N_ ("Converts tensors to another dtype, rounding to nearest even, and reports overflow."),
  .example = "cast '*' bfloat16",
  .options = options,
  .prepare = cast_prepare,
  .free_prepared = (GDestroyNotify) plan_free,
  .apply = cast_apply,
};
