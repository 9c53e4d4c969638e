#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/steps/fitting/sut-stack.h"
#include "core/steps/sut-mover.h"
#include "core/steps/sut-numbers.h"
#include "core/steps/sut-step.h"
#include "core/tensor/sut-views.h"

typedef struct
{
  const SutStack *stack;
  const GArray *order;
  SutMover *mover;
  GPtrArray *layers; /* for each old layer, its SutEntry */
  GHashTable *roles; /* keys without their number, of the layers after the first */
} Restack;

/* Returns: (nullable): @entry's key with @number in the place of its layer's, if it is part of the stack. */
static char *
renumber (const SutStack *stack, const SutEntry *entry, const char *number, guint *layer)
{
  const char *key = entry->path->key;
  g_autofree char *prefix = NULL;
  gsize start, end;

  if (!sut_key_find_layer (key, stack->depth, &start, &end, layer) || *layer >= stack->count)
    return NULL;
  prefix = g_strndup (key, start);
  return g_hash_table_contains (stack->prefixes, prefix) ? g_strconcat (prefix, number, key + end, NULL)
                                                         : NULL;
}

/* T5 keeps the position bias that all layers use in the first, so it stays there whichever layer comes first.
 */
static gboolean
is_pinned (Restack *self, const SutEntry *entry)
{
  guint layer;
  g_autofree char *role = renumber (self->stack, entry, "", &layer);

  return layer == 0 && strstr (role, "relative_attention_bias") && !g_hash_table_contains (self->roles, role);
}

/* @copies: (nullable): for a repeated layer, whose tensors must not be tied to its first appearance. */
static gboolean
place (Restack *self, SutEntry *entry, guint position, GHashTable *copies, GError **error)
{
  g_autofree char *number = g_strdup_printf ("%u", position);
  guint layer;
  g_autofree char *key = renumber (self->stack, entry, number, &layer);
  g_autoptr (SutEntry) placed = NULL;

  if (copies && entry->tensor && !sut_tensor_is_opaque (entry->tensor) && !entry->tensor->encoding
      && !g_hash_table_contains (copies, entry->tensor))
    g_hash_table_insert (copies, entry->tensor, sut_tensor_alias (entry->tensor));
  placed = sut_entry_derive (entry, NULL, copies ? g_hash_table_lookup (copies, entry->tensor) : NULL);
  return sut_mover_add (self->mover, placed, key, error);
}

static gboolean
place_layers (Restack *self, GError **error)
{
  g_autofree gboolean *is_placed = g_new0 (gboolean, self->stack->count);
  const GPtrArray *first = self->layers->pdata[0];

  for (guint position = 0; position < self->order->len; position++)
    {
      gint64 layer = g_array_index (self->order, gint64, position);
      const GPtrArray *entries = self->layers->pdata[layer];
      g_autoptr (GHashTable) copies =
          is_placed[layer] ? g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) sut_tensor_unref)
                           : NULL;

      if (entries->len == 0)
        return sut_fail (error, SUT_ERROR_NOT_FOUND,
                         _ ("The stack %s* has no layer %u. Leave it out of the list."), self->stack->first,
                         (guint) layer);
      is_placed[layer] = TRUE;
      for (guint i = 0; i < entries->len; i++)
        if ((position == 0 || !is_pinned (self, entries->pdata[i]))
            && !place (self, entries->pdata[i], position, copies, error))
          return FALSE;
      for (guint i = 0; position == 0 && layer != 0 && i < first->len; i++)
        if (is_pinned (self, first->pdata[i]) && !place (self, first->pdata[i], 0, NULL, error))
          return FALSE;
    }
  return TRUE;
}

static SutCheckpoint *
restack (SutCheckpoint *before, const SutStack *stack, const GArray *order, GError **error)
{
  g_autoptr (SutMover) mover = sut_mover_new (before);
  g_autoptr (GPtrArray) layers = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GHashTable) roles = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) others = g_ptr_array_new ();
  guint stack_index = G_MAXUINT;

  for (guint i = 0; i < stack->count; i++)
    g_ptr_array_add (layers, g_ptr_array_new ());
  for (guint i = 0; i < before->entries->len; i++)
    {
      guint layer;
      g_autofree char *role = renumber (stack, sut_checkpoint_get (before, i), "", &layer);

      g_ptr_array_add (role ? layers->pdata[layer] : others, sut_checkpoint_get (before, i));
      stack_index = role ? MIN (stack_index, i) : stack_index;
      if (role && layer > 0)
        g_hash_table_add (roles, g_steal_pointer (&role));
    }
  for (guint i = 0; i <= others->len; i++)
    {
      SutEntry *entry = i < others->len ? others->pdata[i] : NULL;

      if ((i == stack_index && !place_layers (&(Restack){ stack, order, mover, layers, roles }, error))
          || (entry && !sut_mover_add (mover, entry, entry->path->key, error)))
        return NULL;
    }
  return sut_mover_finish (mover, error);
}

/* A GGUF file is its own configuration. Returns: (transfer full) (nullable): the entry that was changed. */
static char *
set_block_count (SutCheckpoint *checkpoint, const SutStack *stack, guint count)
{
  const SutEntry *architecture = sut_checkpoint_lookup_metadata (checkpoint, "general.architecture");
  g_autofree char *name = architecture ? g_strconcat (architecture->value->text, ".block_count", NULL) : NULL;
  const SutEntry *stated = name ? sut_checkpoint_lookup_metadata (checkpoint, name) : NULL;
  g_autoptr (SutValue) value = sut_value_new_int (count);

  if (!stated || stated->value->integer != stack->count || count == stack->count
      || !g_str_equal (stack->first, "blk."))
    return NULL;
  sut_checkpoint_set_metadata (checkpoint, name, value);
  return g_steal_pointer (&name);
}

static SutState *
layers_apply (SutStep *step, SutState *state, gpointer config, GError **error)
{
  g_autoptr (SutStack) stack = sut_stack_find (state->model->checkpoint, sut_step_get (step, "stack"), error);
  g_autoptr (GArray) order =
      stack ? sut_indices_parse (sut_step_get (step, "list"), stack->count, error) : NULL;
  g_autoptr (SutCheckpoint) after = order ? restack (state->model->checkpoint, stack, order, error) : NULL;
  g_autofree char *metadata = after ? set_block_count (after, stack, order->len) : NULL;
  SutState *result;

  if (!after)
    return NULL;
  result = sut_state_derive_checkpoint (state, after);
  sut_notes_add (result->notes, SUT_NOTE_INFO,
                 ngettext ("The stack %s* had %u layer, and now has %u.",
                           "The stack %s* had %u layers, and now has %u.", stack->count),
                 stack->first, stack->count, order->len);
  if (metadata)
    sut_notes_add (result->notes, SUT_NOTE_INFO, _ ("Changed in the metadata: %s = %u."), metadata,
                   order->len);
  sut_stack_update_config (stack, order, config, result);
  return result;
}

static const SutOption options[] = {
  { "list", SUT_OPTION_TEXT, SUT_OPTION_OPERAND, "LIST",
    N_ ("The old layers in their new order, from 0: 0-5 or 0,2,4 or 0-7,4-11. A repeated layer is a copy.") },
  { "stack", SUT_OPTION_PATTERN, 0, "PATTERN",
    N_ ("Where the model has several stacks, or one with gaps: the keys of the one meant, such as "
        "decoder.") },
  { NULL },
};

const SutStepType sut_step_layers = {
  .name = "layers",
  .summary = N_ ("Keeps, drops, repeats or reorders a model's blocks, and numbers them anew."),
  .example = "layers 0-5",
  .options = options,
  .prepare = sut_config_prepare,
  .free_prepared = (GDestroyNotify) sut_config_free,
  .apply = layers_apply,
};
