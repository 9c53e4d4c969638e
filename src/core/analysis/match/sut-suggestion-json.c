#include "core/analysis/match/sut-matcher.h"
#include "core/tensor/sut-operation.h"
#include "core/tensor/sut-views.h"

static void
write_keys (SutJsonWriter *json, const char *name, SutCheckpoint *table, const GArray *keys)
{
  sut_json_write_array (json, name);
  for (guint i = 0; i < keys->len; i++)
    sut_json_write_string (json, NULL, sut_checkpoint_get (table, g_array_index (keys, guint, i))->path->key);
  sut_json_write_end (json);
}

static void
write_step (SutJsonWriter *json, const char *name, const gint64 *numbers, int count)
{
  sut_json_write_array (json, NULL);
  sut_json_write_string (json, NULL, name);
  sut_json_write_ints (json, NULL, numbers, (gsize) count);
  sut_json_write_end (json);
}

/* As the reshapes and permutations that any array library has. */
static void
write_operation (SutJsonWriter *json, const SutOperation *operation, const SutTensor *result)
{
  if (operation->kind == SUT_OPERATION_TRANSPOSE)
    write_step (json, "permute", (const gint64[]){ 1, 0 }, 2);
  else if (operation->kind == SUT_OPERATION_ROTARY || operation->kind == SUT_OPERATION_UNROTARY)
    {
      gint64 heads = operation->numbers[0], pairs = result->shape[0] / heads / 2;
      gboolean back = operation->kind == SUT_OPERATION_UNROTARY;
      gint64 shape[] = { heads, back ? 2 : pairs, back ? pairs : 2, result->shape[result->rank - 1] };

      write_step (json, "reshape", shape, result->rank + 2);
      write_step (json, "permute", (const gint64[]){ 0, 2, 1, 3 }, result->rank + 2);
      write_step (json, "reshape", result->shape, result->rank);
    }
  else
    write_step (json, sut_operation_get_name (operation), operation->numbers, operation->count);
}

/* Returns: (transfer full): what the operations start from. */
static SutTensor *
take_layer (const SutSuggestion *self, SutTensor *tensor)
{
  g_autoptr (SutTensor) layer = NULL;
  gint64 shape[SUT_MAX_RANK];

  if (self->layering != SUT_LAYERS_UNSTACK)
    return sut_tensor_ref (tensor);
  layer = sut_tensor_slice (tensor, self->layer_axis, 0, 1, 1);
  for (int i = 0; i + 1 < tensor->rank; i++)
    shape[i] = tensor->shape[i + (i >= self->layer_axis)];
  return sut_tensor_reshape (layer, tensor->rank - 1, shape);
}

static void
write_layering (SutJsonWriter *json, const SutSuggestion *self)
{
  sut_json_write_object (json, self->layering == SUT_LAYERS_STACK ? "stack" : "unstack");
  sut_json_write_int (json, "axis", self->layer_axis);
  sut_json_write_int (json, "layers", self->n_layers);
  sut_json_write_end (json);
}

static void
write_steps (SutJsonWriter *json, const SutSuggestion *self, const SutEntry *source)
{
  g_autoptr (SutTensor) tensor = take_layer (self, source->tensor);

  sut_json_write_array (json, "steps");
  for (char **word = self->operations; *word; word++)
    {
      g_autoptr (SutTensor) input = g_steal_pointer (&tensor);
      SutOperation operation;

      if (!sut_operation_parse (&operation, *word, NULL)
          || !(tensor = sut_operation_apply (&operation, input, source->path->key, NULL)))
        break;
      write_operation (json, &operation, tensor);
    }
  sut_json_write_end (json);
}

void
sut_suggestion_write_json (const SutSuggestion *self, SutLinks *links, SutJsonWriter *json)
{
  SutCheckpoint *source = sut_links_get_source (links);

  sut_json_write_object (json, NULL);
  write_keys (json, "from", source, self->sources);
  write_keys (json, "to", sut_links_get_template (links)->checkpoint, self->targets);
  if (self->axis == SUT_NO_AXIS)
    sut_json_write_null (json, "axis");
  else
    sut_json_write_int (json, "axis", self->axis);
  if (self->groups > 0)
    sut_json_write_int (json, "groups", self->groups);
  if (self->layering != SUT_LAYERS_NONE)
    write_layering (json, self);
  write_steps (json, self, sut_checkpoint_get (source, g_array_index (self->sources, guint, 0)));
  sut_json_write_array (json, "then");
  for (char **word = self->operations; *word; word++)
    sut_json_write_string (json, NULL, *word);
  sut_json_write_end (json);
  sut_json_write_bool (json, "sure", self->sure);
  sut_json_write_string (json, "reason", self->reason);
  sut_json_write_end (json);
}
