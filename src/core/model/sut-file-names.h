/* What the files of a Hugging Face folder are called. Names are relative to the folder. */
#pragma once

#include "core/formats/sut-format.h"

/* In a saved folder: the steps that made it. It is of that folder, and no side file of the model. */
#define SUT_RECIPE_FILE_NAME "made-by-suture.recipe"
/* Of a file that was in a save's way. It is no side file either. */
#define SUT_SET_ASIDE_SUFFIX ".before-suture"
/* What lies beside `consolidated.00.pth` in place of a config.json. */
#define SUT_META_CONFIG_NAME "params.json"
#define SUT_ADAPTER_CONFIG_NAME "adapter_config.json"

/* A folder may hold one set of weights of each family, in any format. */
typedef enum
{
  SUT_WEIGHTS_NONE = -1,
  SUT_WEIGHTS_TRANSFORMERS,
  SUT_WEIGHTS_DIFFUSERS,
  SUT_WEIGHTS_ADAPTER,
  SUT_N_WEIGHTS_FAMILIES,
} SutWeightsFamily;

/* Returns: (transfer full): the weights files and indexes that loaders seek, the preferred one first. */
GStrv sut_list_weights_names (void);
/* Returns: (nullable): what weights of this @family and @format are called. */
const char *sut_get_weights_name (SutWeightsFamily family, const SutFormat *format);
/* Returns: the family whose weights file, shard or index @name is. With @variants, the likes of
 * `model.fp16.safetensors` count too. */
SutWeightsFamily sut_get_weights_family (const char *name, gboolean variants);
/* Whether @name is what Meta's and Mistral's own code call their weights. */
gboolean sut_is_meta_weights (const char *name);
/* Whether it is the configuration or the weights of a PEFT adapter. */
gboolean sut_is_adapter_file (const char *name);

/* Whether @name is a file or folder with another edition of the weights: an export, or a training step. */
gboolean sut_is_other_edition (const char *name);

/* Whether a file of this @name belongs to a tokenizer: its vocabulary, or settings that go with it. */
gboolean sut_is_tokenizer_file (const char *name);
/* Whether it is that or a chat template, and so goes wherever the tokenizer goes. */
gboolean sut_is_tokenizer_part (const char *name);
/* Whether it is only such settings. */
gboolean sut_is_tokenizer_settings (const char *name);
