/* Keeping config.json true when the layers of a stack change; declared in sut-stack.h. */
#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/steps/fitting/sut-stack.h"

static gboolean
mentions (const SutStack *self, const char *word)
{
  GHashTableIter iter;
  gpointer prefix;

  for (g_hash_table_iter_init (&iter, self->prefixes); g_hash_table_iter_next (&iter, &prefix, NULL);)
    if (strstr (prefix, word))
      return TRUE;
  return FALSE;
}

/* Lists with an entry for each layer, such as which of them attend through a window. */
static void
reorder_lists (const SutStack *self, const GArray *order, SutConfig *config, SutJsonEdit *edit)
{
  static const char *const names[] = { "layer_types",
                                       "attention_window",
                                       "no_rope_layers",
                                       "layers_block_type",
                                       "mlp_layer_types",
                                       "attention_layers",
                                       NULL };
  g_autoptr (GPtrArray) lists = sut_config_find (config, names, self->first);

  for (guint i = 0; i < lists->len; i++)
    {
      const SutJson *list = lists->pdata[i];

      for (guint k = 0;
           list->type == SUT_JSON_ARRAY && list->length == self->count && k < MAX (list->length, order->len);
           k++)
        {
          g_autofree char *json =
              k < order->len
                  ? sut_config_dup_spelling (config, &list->children[g_array_index (order, gint64, k)])
                  : NULL;

          if (!json)
            sut_json_edit_remove (edit, &list->children[k]);
          else if (k < list->length)
            sut_json_edit_replace (edit, &list->children[k], json);
          else
            sut_json_edit_append (edit, list, NULL, json);
        }
    }
}

/* GPT-Neo also states its `attention_layers` as [pattern, repeats] pairs, and rebuilds them from those. */
static void
restate_attention_types (const SutStack *self, const GArray *order, SutConfig *config, SutJsonEdit *edit)
{
  const SutJson *types = sut_json_member (sut_config_get_root (config), "attention_types");
  const SutJson *layers = sut_json_member (sut_config_get_root (config), "attention_layers");
  g_autoptr (GString) json = g_string_new ("[[[");

  if (!types || !sut_json_is (layers, SUT_JSON_ARRAY) || layers->length != self->count)
    return;
  for (guint i = 0; i < order->len; i++)
    {
      g_autofree char *type =
          sut_config_dup_spelling (config, &layers->children[g_array_index (order, gint64, i)]);

      g_string_append_printf (json, "%s%s", i > 0 ? ", " : "", type);
    }
  sut_json_edit_replace (edit, types, g_string_append (json, "], 1]]")->str);
}

/* Returns: the layer, counted from 1, whose output stands for that of the old layer @old. 0 is the stem. */
static gint64
follow_output (const SutStack *self, const GArray *order, gint64 old)
{
  gint64 found = 0;

  if (old >= self->count)
    return order->len;
  for (guint i = 0; i < order->len; i++)
    found = g_array_index (order, gint64, i) < old ? i + 1 : found;
  return found;
}

/* A transformer that can serve as a backbone, such as DINOv2, names the layers whose outputs it returns. They
 * must exist, rise and differ. */
static void
update_outputs (const SutStack *self, const GArray *order, SutConfig *config, SutJsonEdit *edit)
{
  const SutJson *root = sut_config_get_root (config);
  const SutJson *stages = sut_json_member (root, "stage_names");
  const SutJson *indices = sut_json_member (root, "out_indices");
  g_autoptr (GString) all = g_string_new ("[\"stem\"");
  g_autoptr (GString) names = g_string_new ("[");
  g_autoptr (GString) numbers = g_string_new ("[");
  gint64 last = -1;

  if (!sut_json_is (stages, SUT_JSON_ARRAY) || stages->length != self->count + 1
      || !sut_json_is (indices, SUT_JSON_ARRAY))
    return;
  for (guint i = 1; i <= order->len; i++)
    g_string_append_printf (all, ", \"stage%u\"", i);
  for (guint i = 0; i < indices->length; i++)
    {
      gint64 old = 0, index;

      sut_json_int (&indices->children[i], &old);
      index = follow_output (self, order, old < 0 ? old + stages->length : old);
      if (index <= last)
        continue;
      g_string_append_printf (numbers, "%s%lld", last < 0 ? "" : ", ", (long long) index);
      if (index == 0)
        g_string_append (names, "\"stem\"");
      else
        g_string_append_printf (names, "%s\"stage%lld\"", last < 0 ? "" : ", ", (long long) index);
      last = index;
    }
  sut_json_edit_replace (edit, stages, g_string_append_c (all, ']')->str);
  sut_json_edit_replace (edit, indices, g_string_append_c (numbers, ']')->str);
  sut_json_edit_set (edit, root, "out_features", g_string_append_c (names, ']')->str);
}

/* Swin, ResNet and ConvNeXt state the blocks of each stage in `depths`. */
static gboolean
set_stage_depth (const SutStack *self, SutConfig *config, SutJsonEdit *edit, guint count)
{
  const SutJson *depths = sut_json_member (sut_config_get_root (config), "depths");
  gsize start, end;
  guint stage;
  gint64 stated;

  if (!sut_json_is (depths, SUT_JSON_ARRAY)
      || !sut_key_find_layer (self->first, self->depth - 1, &start, &end, &stage) || stage >= depths->length
      || !sut_json_int (&depths->children[stage], &stated) || stated != self->count)
    return FALSE;
  sut_json_edit_replace_int (edit, &depths->children[stage], count);
  return TRUE;
}

/* T5's decoder has `num_layers` too unless told otherwise, so once the two differ it must be told. */
static gboolean
pin_t5_decoder (SutConfig *config, SutJsonEdit *edit, guint count)
{
  const SutJson *root = sut_config_get_root (config);
  g_autofree char *number = g_strdup_printf ("%u", count);

  if (!sut_json_member (root, "num_layers")
      || !sut_json_bool (sut_json_member (root, "is_encoder_decoder"), FALSE)
      || sut_json_is (sut_json_member (root, "num_decoder_layers"), SUT_JSON_NUMBER))
    return FALSE;
  sut_json_edit_set (edit, root, "num_decoder_layers", number);
  return TRUE;
}

/* timm's configuration states only what differs from the named architecture. */
static gboolean
set_timm_depth (SutConfig *config, SutJsonEdit *edit, guint count)
{
  const SutJson *root = sut_config_get_root (config);

  if (!sut_json_member (root, "pretrained_cfg"))
    return FALSE;
  sut_config_set_timm_argument (edit, root, "depth", count);
  return TRUE;
}

/* Returns: whether the number of layers was found. */
static gboolean
update_layers (const SutStack *self, const GArray *order, SutConfig *config, SutJsonEdit *edit)
{
  static const char *const decoder_names[] = { "decoder_layers", "num_decoder_layers",
                                               "decoder_num_hidden_layers", NULL };
  static const char *const other_names[] = {
    "num_hidden_layers",  "n_layer", "n_layers", "num_layers", "encoder_layers",
    "num_encoder_layers", "depth",   NULL
  };
  gboolean is_decoder = mentions (self, "decoder"), is_encoder = mentions (self, "encoder");
  guint changed = 0;

  if (is_decoder)
    changed += sut_config_replace_ints (config, edit, decoder_names, self->first, self->count, order->len);
  if (is_decoder != is_encoder && self->has_rivals && order->len != self->count)
    changed += pin_t5_decoder (config, edit, is_decoder ? order->len : self->count) && is_decoder;
  if (!is_decoder || is_encoder || changed == 0)
    changed += sut_config_replace_ints (config, edit, other_names, self->first, self->count, order->len);
  if (changed == 0 && !self->has_rivals)
    changed += set_timm_depth (config, edit, order->len);
  reorder_lists (self, order, config, edit);
  restate_attention_types (self, order, config, edit);
  if (changed > 0)
    update_outputs (self, order, config, edit);
  return changed > 0;
}

/* Without `layer_types`, some families give every so-manyth layer another kind of attention. */
static void
warn_of_period (const SutStack *self, const GArray *order, SutConfig *config, SutNotes *notes)
{
  static const char *const names[] = { "sliding_window_pattern", "global_attn_every_n_layers", NULL };
  g_autoptr (GPtrArray) lists =
      sut_config_find (config, (const char *[]){ "layer_types", NULL }, self->first);
  const char *family = sut_json_string (sut_json_member (sut_config_get_root (config), "model_type"));
  gint64 period = sut_config_find_int (config, names, self->first, g_strcmp0 (family, "gemma2") == 0 ? 2 : 1);

  if (period < 2 || (lists->len > 0 && sut_json_is (lists->pdata[0], SUT_JSON_ARRAY)))
    return;
  for (guint i = 0; i < order->len; i++)
    if (g_array_index (order, gint64, i) % period != i % period)
      {
        sut_notes_add (notes, SUT_NOTE_WARNING,
                       _ ("In this model, a layer's number decides its kind of attention, so a moved layer "
                          "may not attend "
                          "as it was trained to. Set layer_types with “config” first."));
        return;
      }
}

void
sut_stack_update_config (const SutStack *self, const GArray *order, SutConfig *config, SutState *state)
{
  g_autoptr (SutJsonEdit) edit = sut_config_begin (config, state->notes);
  const SutJson *depths = sut_json_member (sut_config_get_root (config), "depths");
  gboolean is_found;

  if (order->len != self->count && sut_model_get_side_file (state->model, "config.gin"))
    sut_notes_add (state->notes, SUT_NOTE_WARNING,
                   _ ("config.gin still has the old number of layers. Correct it by hand."));
  if (!edit)
    return;
  if (self->depth == 0 && sut_json_is (depths, SUT_JSON_ARRAY) && depths->length == self->count)
    {
      sut_notes_add (state->notes, SUT_NOTE_WARNING,
                     _ ("These are stages, each of its own size, and config.json does not follow. For the "
                        "blocks of one stage, add --stack %s0."),
                     self->first);
      return;
    }
  warn_of_period (self, order, config, state->notes);
  is_found = self->depth > 0 ? set_stage_depth (self, config, edit, order->len)
                             : update_layers (self, order, config, edit);
  sut_config_commit (config, edit, state->model, state->notes);
  if (!is_found && order->len != self->count)
    sut_notes_add (state->notes, SUT_NOTE_WARNING,
                   _ ("The number of layers was not found in config.json. Correct it with “config”."));
}
