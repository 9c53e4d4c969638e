#include "config.h"

#include "core/analysis/sut-ties.h"

#include "core/model/sut-keys.h"
#include "core/model/sut-vocab-axes.h"

SutJsonDoc *
sut_ties_read_json (SutModel *model, const char *name)
{
  SutSideFile *file = sut_model_get_side_file (model, name);

  return file != NULL ? sut_side_file_read_json (file, NULL) : NULL;
}

gboolean
sut_ties_wants_head (SutJsonDoc *config)
{
  const SutJson *classes =
      config != NULL ? sut_json_member (sut_json_doc_get_root (config), "architectures") : NULL;
  const char *name = sut_json_string (sut_json_child (classes, 0));

  return name != NULL
         && g_regex_match_simple ("(LMHead|For(Causal|Masked)LM|ConditionalGeneration)", name, 0, 0);
}

SutTieClaim
sut_ties_get_claim (SutJsonDoc *config)
{
  /* Families whose configuration class leaves the two apart unless it is told otherwise. */
  static const char *const apart[] = { "codegen", "gpt_neox", "gptj", "llama", "mistral", "mixtral", "mt5",
                                       "olmo",    "phi",      "phi3", "qwen2", "qwen3",   "rwkv",    NULL };
  const SutJson *root = config != NULL ? sut_json_doc_get_root (config) : NULL;
  const SutJson *text_config = sut_json_member (root, "text_config");
  const SutJson *setting = sut_json_member (root, SUT_TIE_SETTING);
  const char *family = sut_json_string (sut_json_member (root, "model_type"));

  if (setting == NULL)
    setting = sut_json_member (text_config, SUT_TIE_SETTING);
  if (sut_json_is (setting, SUT_JSON_BOOL))
    return sut_json_bool (setting, FALSE) ? SUT_CLAIM_TIED : SUT_CLAIM_UNTIED;
  if (family == NULL || text_config != NULL || g_strv_contains (apart, family)
      || !sut_ties_wants_head (config))
    return SUT_CLAIM_NOTHING;
  return SUT_CLAIM_TIED;
}

static gboolean
is_matrix_called (const SutEntry *entry, const char *const *endings)
{
  const char *key = entry->path->key;

  for (; entry->tensor != NULL && entry->tensor->rank == 2 && *endings != NULL; endings++)
    if (g_str_has_suffix (key, *endings)
        && (strlen (key) == strlen (*endings)
            || strchr ("./", key[strlen (key) - strlen (*endings) - 1]) != NULL))
      return TRUE;
  return FALSE;
}

gboolean
sut_ties_is_head (const SutEntry *entry)
{
  static const char *const heads[] = {
    "embed_out.weight", "generator_lm_head.weight", "lm_head.decoder.weight",
    "lm_head.weight",   "output_projection.weight", "predictions.decoder.weight",
    "proj_out.weight",  "vocab_projector.weight",   NULL,
  };

  return is_matrix_called (entry, heads);
}

gboolean
sut_ties_is_shared_alias (const SutEntry *entry)
{
  return is_matrix_called (
      entry, (const char *const[]){ "encoder.embed_tokens.weight", "decoder.embed_tokens.weight", NULL });
}

SutEntry *
sut_ties_find_embedding (SutCheckpoint *checkpoint, gint64 n_rows)
{
  g_autoptr (GArray) axes = sut_vocab_axes_find (checkpoint, n_rows, NULL, NULL, NULL, NULL);
  const SutVocabAxis *table = axes != NULL ? sut_vocab_axes_get_table (axes) : NULL;

  return table != NULL && table->axis == 0 ? table->entry : NULL;
}

SutEntry *
sut_ties_find_implied_head (SutCheckpoint *checkpoint, const SutJson *config)
{
  static const char *const patterns[] = { "*embed_tokens.weight", "*wte.weight", "*word_embeddings.weight" };

  if (config == NULL || !sut_json_bool (sut_json_member (config, SUT_TIE_SETTING), TRUE)
      || sut_json_bool (sut_json_member (config, "is_encoder_decoder"), FALSE))
    return NULL;
  for (guint i = 0; i < checkpoint->entries->len; i++)
    if (sut_ties_is_head (sut_checkpoint_get (checkpoint, i)))
      return NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (patterns); i++)
    {
      g_autoptr (GPtrArray) found = sut_keys_match_tensors (checkpoint, patterns[i], NULL);

      if (found != NULL && found->len == 1 && sut_keys_check_readable (found, NULL))
        return found->pdata[0];
    }
  return NULL;
}
