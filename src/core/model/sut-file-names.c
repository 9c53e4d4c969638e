#include "core/model/sut-file-names.h"

#define N_COLUMNS 3

/* The first row is the `weights_name` of each column's format. */
static const char *const weights_names[SUT_N_WEIGHTS_FAMILIES][N_COLUMNS] = {
  { "model.safetensors", "pytorch_model.bin", "flax_model.msgpack" },
  { "diffusion_pytorch_model.safetensors", "diffusion_pytorch_model.bin", "diffusion_flax_model.msgpack" },
  { "adapter_model.safetensors", "adapter_model.bin", "adapter_model.msgpack" },
};

GStrv
sut_list_weights_names (void)
{
  GStrv names = g_new0 (char *, 2 * SUT_N_WEIGHTS_FAMILIES * N_COLUMNS + 1);
  guint count = 0;

  for (int family = 0; family < SUT_N_WEIGHTS_FAMILIES; family++)
    for (int column = 0; column < N_COLUMNS; column++)
      {
        names[count++] = g_strdup (weights_names[family][column]);
        names[count++] = g_strconcat (weights_names[family][column], ".index.json", NULL);
      }
  return names;
}

const char *
sut_get_weights_name (SutWeightsFamily family, const SutFormat *format)
{
  for (int column = 0; column < N_COLUMNS; column++)
    if (g_strcmp0 (format->weights_name, weights_names[0][column]) == 0)
      return weights_names[MAX (family, 0)][column];
  return format->weights_name;
}

static gboolean
is_form_of (const char *name, const char *weights_name, gboolean variants)
{
  const char *suffix = strrchr (weights_name, '.');
  const char *variant = variants ? "(\\.\\w+)?" : "";
  gsize stem = (gsize) (suffix - weights_name);
  g_autofree char *rest = NULL;

  if (strncmp (name, weights_name, stem) != 0 || !g_str_is_ascii (name))
    return FALSE;
  rest =
      g_strdup_printf ("^%s(-\\d+-of-\\d+)?%s\\%s(\\.index%s\\.json)?\\z", variant, variant, suffix, variant);
  return g_regex_match_simple (rest, name + stem, 0, 0);
}

SutWeightsFamily
sut_get_weights_family (const char *name, gboolean variants)
{
  for (SutWeightsFamily family = 0; family < SUT_N_WEIGHTS_FAMILIES; family++)
    for (int column = 0; column < N_COLUMNS; column++)
      if (is_form_of (name, weights_names[family][column], variants))
        return family;
  return SUT_WEIGHTS_NONE;
}

gboolean
sut_is_meta_weights (const char *name)
{
  return g_str_has_prefix (name, "consolidated.");
}

gboolean
sut_is_adapter_file (const char *name)
{
  return g_str_equal (name, SUT_ADAPTER_CONFIG_NAME)
         || sut_get_weights_family (name, TRUE) == SUT_WEIGHTS_ADAPTER;
}

gboolean
sut_is_other_edition (const char *name)
{
  return g_str_is_ascii (name)
         && g_regex_match_simple ("^(onnx|openvino|coreml|original|checkpoint-\\d+|tf_model.*|rust_model\\.ot"
                                  "|consolidated\\..*|.*\\.(onnx|onnx_data|tflite|gguf))\\z",
                                  name, 0, 0);
}

gboolean
sut_is_tokenizer_settings (const char *name)
{
  static const char *const names[] = { "tokenizer_config.json", "special_tokens_map.json",
                                       "added_tokens.json", NULL };

  return g_strv_contains (names, name);
}

gboolean
sut_is_tokenizer_file (const char *name)
{
  static const char *const names[] = { "tokenizer.json", "vocab.json", "merges.txt", "vocab.txt", NULL };

  return g_strv_contains (names, name) || sut_is_tokenizer_settings (name)
         || (!strchr (name, '/') && (g_str_has_suffix (name, ".model") || g_str_has_suffix (name, ".spm")));
}

gboolean
sut_is_tokenizer_part (const char *name)
{
  return sut_is_tokenizer_file (name) || g_str_has_prefix (name, "chat_template.");
}
