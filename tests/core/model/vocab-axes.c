#include "core/model/sut-vocab-axes.h"

#include "core/formats/sut-format.h"
#include "core/tensor/sut-views.h"

#define V 64

typedef struct
{
  const char *key;
  gint64 shape[2]; /* a second size of 0 makes it a vector */
  int axis;        /* -1 if it must not be found */
  SutSliceKind kind;
} Case;

static const Case cases[] = {
  { "shared.weight", { V, 8 }, 0 },
  { "model.embed_tokens.weight", { V, V }, 0 },
  { "lm_head.bias", { V }, 0 },
  { "cls.predictions.decoder.weight", { V, 8 }, 0 },
  { "cls.predictions.dense.weight", { 8, V }, 1 },
  { "final_logits_bias", { 1, V }, 1 },
  { "output.weight", { V, 8 }, 0 },
  { "params/lm_head/kernel", { V, V }, 1 },
  { "embed_tokens.lora_embedding_A.default", { 4, V }, 1 },
  { "target/token_embedder/embedding", { V, 8 }, 0 },
  { "state/param_states/decoder/logits_dense/kernel/v_col", { V }, 0, SUT_SLICES_SECOND_MOMENT },
  { "state/param_states/decoder/logits_dense/kernel/m", { 8, V }, 1, SUT_SLICES_MOMENTUM },
  { "opt_state/0/mu/embedder/embedding", { V, 8 }, 0, SUT_SLICES_MOMENTUM },
  { "optimizer/state/3/exp_avg_sq", { V, 8 }, 0, SUT_SLICES_SECOND_MOMENT },
  { "state/param_states/token_embedder/embedding/v_row", { 8 }, -1 },
  { "lm_head.dense.weight", { V, V }, -1 },
  { "layers.0.attention.output.weight", { V, V }, -1 },
  { "block.0.SelfAttention.v.weight", { V, 8 }, -1 },
  { "embeddings.position_embeddings.weight", { V, 8 }, -1 },
  { "params/pos_embed/embedding", { V, 8 }, -1 },
  { "audio.embed_tokens.weight", { 2 * V, V }, -1 },
};

static void
test_case (gconstpointer data)
{
  const Case *expected = data;
  g_autoptr (SutStructure) structure =
      sut_structure_alloc (sizeof (SutStructure), sut_formats ()[0], NULL, NULL);
  g_autoptr (SutCheckpoint) checkpoint = sut_checkpoint_new (structure);
  g_autoptr (GError) error = NULL;
  g_autoptr (GArray) axes = NULL;

  sut_checkpoint_add_stored (
      checkpoint, sut_path_new_flat (expected->key),
      sut_tensor_new_filled (SUT_DTYPE_FLOAT32, expected->shape[1] > 0 ? 2 : 1, expected->shape, 0), NULL,
      NULL);
  axes = sut_vocab_axes_find (checkpoint, V, NULL, NULL, NULL, &error);
  if (expected->axis < 0)
    {
      g_assert_error (error, SUT_ERROR, SUT_ERROR_NOT_FOUND);
      return;
    }
  g_assert_no_error (error);
  g_assert_cmpint (g_array_index (axes, SutVocabAxis, 0).axis, ==, expected->axis);
  g_assert_cmpint (g_array_index (axes, SutVocabAxis, 0).kind, ==, expected->kind);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = g_strconcat ("/vocab-axes/", cases[i].key, NULL);

      g_test_add_data_func (path, &cases[i], test_case);
    }
  return g_test_run ();
}
