#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/model/sut-keys.h"
#include "core/steps/sut-changes.h"
#include "core/steps/sut-config.h"
#include "core/steps/sut-key-parts.h"
#include "core/steps/sut-step.h"
#include "core/tensor/sut-views.h"

#define MAX_CHANNELS 4096

static const char *const channel_names[] = { "num_channels", "in_chans", "in_channels", NULL };

static int
get_channel_axis (const SutEntry *entry)
{
  return sut_key_is_kernel (entry->path->key) ? entry->tensor->rank - 2 : 1;
}

static gboolean
is_convolution (const SutEntry *entry)
{
  return entry->tensor && entry->tensor->rank >= 3 && entry->tensor->count > 0
         && sut_dtype_kind (entry->tensor->dtype) == SUT_KIND_FLOAT;
}

static GPtrArray *
find_convolutions (SutStep *step, SutCheckpoint *checkpoint, SutConfig *config, GError **error)
{
  const char *pattern = sut_step_get (step, "tensor");
  gint64 channels = sut_config_find_int (config, channel_names, "vision", 3);
  g_autoptr (GPtrArray) entries = sut_keys_match_tensors (checkpoint, pattern ? pattern : "*", error);

  for (guint i = entries ? entries->len : 0; i-- > 0;)
    {
      const SutEntry *entry = entries->pdata[i];

      if (!is_convolution (entry)
          || (!pattern
              && (entry->tensor->rank < 4 || entry->tensor->shape[get_channel_axis (entry)] != channels)))
        g_ptr_array_remove_index (entries, i);
    }
  /* With one channel, every depthwise convolution looks like the first. */
  if (entries && (entries->len == 0 || (!pattern && channels == 1 && entries->len > 1)))
    return sut_fail_null (error, SUT_ERROR_NOT_FOUND,
                          _ ("The first convolution was not found. Name its weight with --tensor."));
  return g_steal_pointer (&entries);
}

/* One after the other in float32, as torch adds them. */
static SutTensor *
sum_channels (SutTensor *weight, int axis)
{
  SutTensor *sum = sut_tensor_slice (weight, axis, 0, 1, 1);

  for (gint64 i = 1; i < weight->shape[axis]; i++)
    {
      g_autoptr (SutTensor) so_far = sum;
      g_autoptr (SutTensor) channel = sut_tensor_slice (weight, axis, i, 1, 1);

      sum = sut_tensor_combine ((SutTensor *[]){ so_far, channel }, (double[]){ 1, 1 }, 2, SUT_DTYPE_FLOAT32);
    }
  return sum;
}

static SutTensor *
repeat_channels (SutTensor *weight, int axis, gint64 count)
{
  g_autofree gint64 *channels = g_new (gint64, (gsize) count);
  g_autoptr (SutTensor) repeated = NULL;
  double share = (float) ((double) weight->shape[axis] / (double) count);

  for (gint64 i = 0; i < count; i++)
    channels[i] = i % weight->shape[axis];
  repeated = sut_tensor_gather (weight, axis, channels, count);
  return sut_tensor_combine (&repeated, &share, 1, SUT_DTYPE_FLOAT32);
}

static SutTensor *
adapt (const SutEntry *entry, SutStep *step, gpointer data, GError **error)
{
  gint64 count = sut_step_get_int (step, "count");
  int axis = get_channel_axis (entry);
  g_autoptr (SutTensor) adapted = NULL;

  if (count < 1 || MAX (count, entry->tensor->shape[axis]) > MAX_CHANNELS)
    return sut_fail_null (error, SUT_ERROR_USAGE, _ ("The number of channels must be from 1 to %d."),
                          MAX_CHANNELS);
  adapted = count == 1 ? sum_channels (entry->tensor, axis) : repeat_channels (entry->tensor, axis, count);
  return sut_tensor_cast (adapted, entry->tensor->dtype);
}

/* timm adapts the weights itself on loading, and would do so again, unless `first_conv` is null. */
static void
update_timm (SutJsonEdit *edit, const SutJson *root, gint64 count)
{
  const SutJson *pretrained = sut_json_member (root, "pretrained_cfg");

  if (!sut_json_is (pretrained, SUT_JSON_OBJECT))
    return;
  for (const char *const *name = (const char *[]){ "input_size", "test_input_size", NULL }; *name; name++)
    if (sut_json_child (sut_json_member (pretrained, *name), 0))
      sut_json_edit_replace_int (edit, sut_json_child (sut_json_member (pretrained, *name), 0), count);
  sut_json_edit_set (edit, pretrained, "first_conv", "null");
  sut_config_set_timm_argument (edit, root, "in_chans", count);
}

static SutState *
input_channels_apply (SutStep *step, SutState *state, gpointer config, GError **error)
{
  g_autoptr (GPtrArray) entries = find_convolutions (step, state->model->checkpoint, config, error);
  SutState *result = entries ? sut_changes_map (step, state, entries, adapt, NULL, error) : NULL;
  g_autoptr (SutJsonEdit) edit = result ? sut_config_begin (config, result->notes) : NULL;
  gint64 count = sut_step_get_int (step, "count");
  const SutJson *root = sut_config_get_root (config);
  const SutEntry *first;

  if (!edit)
    return result;
  first = entries->pdata[0];
  if (sut_config_replace_ints (config, edit, channel_names, first->path->key,
                               first->tensor->shape[get_channel_axis (first)], count)
          == 0
      && sut_json_member (root, "model_type"))
    {
      g_autofree char *number = g_strdup_printf ("%lld", (long long) count);
      const SutJson *vision = sut_json_member (root, "vision_config");

      sut_json_edit_set (edit, sut_json_is (vision, SUT_JSON_OBJECT) ? vision : root, "num_channels", number);
    }
  update_timm (edit, root, count);
  sut_config_commit (config, edit, result->model, result->notes);
  sut_notes_add (
      result->notes, SUT_NOTE_INFO,
      _ ("The mean and deviation that normalise the input depend on your data, and are unchanged."));
  return result;
}

static const SutOption options[] = {
  { "count", SUT_OPTION_INT, SUT_OPTION_OPERAND, "N",
    N_ ("One channel gets the sum of the old ones. More repeat them, scaled to the same total.") },
  { "tensor", SUT_OPTION_PATTERN, 0, "PATTERN",
    N_ ("The first convolution's weight, if the one found is wrong.") },
  { NULL },
};

const SutStepType sut_step_input_channels = {
  .name = "input-channels",
  .summary = N_ ("Adapts an image model's first convolution to another number of channels, as timm does."),
  .example = "input-channels 1",
  .options = options,
  .prepare = sut_config_prepare,
  .free_prepared = (GDestroyNotify) sut_config_free,
  .apply = input_channels_apply,
};
