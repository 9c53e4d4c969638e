#include "core/steps/sut-drop.h"
#include "core/tensor/sut-views.h"

#include <string.h>

#define N_LAYERS 3

/* Keys have spaces between them. `#` stands for each layer, and digits after a `!` give the shape,
 * which is otherwise 2. */
typedef struct
{
  const char *name, *sources, *targets;
  const char *earlier; /* nullable: a step */
  const char *source,
      *target; /* what is dropped on what; NULL for Link Same Names; a final `.` marks a node */
  const char *expected;
  guint count;
} Case;

/* Linear layers with their inputs first, and with their outputs first. */
#define ATTENTION(stack) stack ".#.attn.c_proj.weight!22 " stack ".#.attn.c_proj.bias "
#define MLP_BIASES(stack) stack ".#.mlp.c_fc.bias!6 " stack ".#.mlp.c_proj.bias"
#define CONV1D(stack)                                                                                        \
  ATTENTION (stack) stack ".#.mlp.c_fc.weight!26 " stack ".#.mlp.c_proj.weight!62 " MLP_BIASES (stack)
#define LINEAR(stack)                                                                                        \
  ATTENTION (stack) stack ".#.mlp.c_fc.weight!62 " stack ".#.mlp.c_proj.weight!26 " MLP_BIASES (stack)

static const Case cases[] = {
  { "layers", "h.#.up.w", "block.#.wi.w", NULL, "h.1.up.w", "block.1.wi.w",
    "link 'h.{n}.up.w' --to 'block.{n}.wi.w'", 3 },
  { "underscore", "layers_#/q", "h.#.q", NULL, "layers_0/q", "h.0.q", "link 'layers_{n}/q' --to 'h.{n}.q'",
    3 },
  { "zero-twice", "h.#.ln", "block.#.layer.0.ln block.#.layer.1.ln block.#.layer.2.ln", NULL, "h.0.ln",
    "block.0.layer.0.ln", "link 'h.{n}.ln' --to 'block.{n}.layer.0.ln'", 3 },
  { "two-numbers", "b.#.l.0.n b.#.l.1.n", "x.#.y.0.n x.#.y.1.n", NULL, "b.0.l.0.n", "x.0.y.0.n",
    "link 'b.{n}.l.{m}.n' --to 'x.{n}.y.{m}.n'", 6 },
  { "siblings", "h.#.ln.weight h.#.ln.bias", "h.#.norm.weight h.#.norm.bias", NULL, "h.0.ln.bias",
    "h.0.norm.bias", "link 'h.{n}.ln.{p}' --to 'h.{n}.norm.{p}'", 6 },
  { "name-with-digit", "fc1 fc2", "dense1 dense2", NULL, "fc1", "dense1", "link fc1 --to dense1", 1 },
  { "other-layer", "a.#.w", "b.#.w", NULL, "a.0.w", "b.1.w", "link 'a.{n}.w' --to 'b.{n+1}.w'", 2 },
  { "bias-of-a-kernel", "h_#/d/kernel h_#/d/bias", "h.#.fc.weight h.#.fc.bias", NULL, "h_0/d/kernel",
    "h.0.fc.weight", "link 'h_{n}/d/kernel' --to 'h.{n}.fc.weight'; link 'h_{n}/d/bias' --to 'h.{n}.fc.bias'",
    6 },
  { "shapes-differ", "a.0.w a.1.w!3", "b.0.w b.1.w", NULL, "a.0.w", "b.0.w", "link a.0.w --to b.0.w", 1 },
  { "source-is-used", "a.0.w a.1.w", "b.0.w b.1.w c", "link a.1.w --to c", "a.0.w", "b.0.w",
    "link a.0.w --to b.0.w", 1 },
  { "correction", "#.q #.k", "#.query", "link '{n}.k' --to '{n}.query'", "0.q", "0.query",
    "unlink '{n}.query'; link '{n}.q' --to '{n}.query'", 3 },
  { "odd-key", "--a* --a*.b", "{c}", NULL, "--a*", "{c}", "link '\\--a\\*{$}' --to '\\{c\\}'", 1 },
  { "sub-tree", "h.#.attn.q h.#.attn.k", "b.#.mix.q b.#.mix.k", NULL, "h.0.attn.", "b.0.mix.",
    "link 'h.{n}.attn' --to 'b.{n}.mix'", 6 },
  { "sub-tree-by-matcher", "h.#.attn.wv.weight h.#.attn.wo.weight h.#.mix.o_proj.weight",
    "h.#.mix.value.weight h.#.mix.o_proj.weight", NULL, "h.1.attn.", "h.1.mix.",
    "link 'h.{n}.attn.wv.weight' --to 'h.{n}.mix.value.weight'; link 'h.{n}.attn.wo.weight' --to "
    "'h.{n}.mix.o_proj.weight'",
    6 },
  { "sub-tree-with-layers", "encoder.#.wv.weight decoder.#.wv.weight",
    "encoder.#.value.weight decoder.#.value.weight", NULL, "encoder.", "decoder.",
    "link 'encoder.{n}.wv.weight' --to 'decoder.{n}.value.weight'", 3 },
  { "stage-and-block", "layer1.#.bn1 layer2.#.bn1 layer1.#.bn2",
    "stages.0.#.conv.0 stages.1.#.conv.0 stages.0.#.conv.1", NULL, "layer1.0.bn1", "stages.0.0.conv.0",
    "link 'layer{n}.{m}.bn1' --to 'stages.{n-1}.{m}.conv.0'", 6 },
  { "bias-of-a-square", CONV1D ("h"), LINEAR ("b"), NULL, "h.0.attn.c_proj.bias", "b.0.attn.c_proj.bias",
    "link 'h.{n}.attn.c_proj.weight' --to 'b.{n}.attn.c_proj.weight' --then transpose; "
    "link 'h.{n}.attn.c_proj.{p}' --to 'b.{n}.attn.c_proj.{p}'",
    6 },
  { "bias-again", CONV1D ("h"), LINEAR ("b"),
    "link h.{n}.attn.c_proj.{p} --to b.{n}.attn.c_proj.{p} --then transpose", "h.0.attn.c_proj.bias",
    "b.0.attn.c_proj.bias", "", 0 },
  { "sub-tree-with-a-square", CONV1D ("h"), LINEAR ("b"), NULL, "h.0.", "b.0.",
    "link 'h.{n}.attn.c_proj.weight' --to 'b.{n}.attn.c_proj.weight' --then transpose; "
    "link 'h.{n}.mlp.c_fc.weight' --to 'b.{n}.mlp.c_fc.weight' --then transpose; "
    "link 'h.{n}.mlp.c_proj.weight' --to 'b.{n}.mlp.c_proj.weight' --then transpose; "
    "link 'h.{n}' --to 'b.{n}'",
    18 },
  { "square-beside-mismatches", "h.#.a.weight!26 h.#.b.weight!62 h.#.c.weight!22 h.#.c.bias",
    "b.#.a.weight!62 b.#.b.weight!26 b.#.c.weight!22 b.#.c.bias", NULL, "h.0.", "b.0.",
    "link 'h.{n}' --to 'b.{n}'; unlink 'b.{n}.c.weight'", 3 },
  { "same-with-a-square", CONV1D ("h"), LINEAR ("h"), NULL, NULL, NULL,
    "link 'h.{n}.attn.c_proj.weight' --to 'h.{n}.attn.c_proj.weight' --then transpose; "
    "link --same",
    12 },
  { "same", "a b", "a c", NULL, NULL, NULL, "link --same", 1 },
  { "wrapped-source", "model/h.#.w ema/h.#.w", "h.#.w", NULL, NULL, NULL, "link 'model/{key*}' --to '{key*}'",
    3 },
  { "wrapped-target", "h.#.w head", "net.h.#.w head", NULL, NULL, NULL,
    "link --same; link '{key*}' --to 'net.{key*}'", 4 },
  { "nothing-alike", "encoder.#.w", "decoder.#.w", NULL, NULL, NULL, "", 0 },
};

static void
add_key (SutCheckpoint *checkpoint, const char *sketch, char layer)
{
  g_autofree char *key = g_strdelimit (g_strndup (sketch, strcspn (sketch, "!")), "#", layer);
  const char *sizes = strchr (sketch, '!') ? strchr (sketch, '!') + 1 : "2";
  g_autoptr (SutTensor) tensor = sut_tensor_new_filled (SUT_DTYPE_FLOAT32, (int) strlen (sizes),
                                                        (gint64[]){ sizes[0] - '0', sizes[1] - '0' }, 0);
  g_autoptr (SutPath) path = sut_path_new_flat (key);
  g_autoptr (SutEntry) entry = sut_entry_new (path, tensor, NULL);

  sut_checkpoint_add (checkpoint, entry);
}

static SutModel *
make_model (const char *keys)
{
  g_autoptr (SutModel) base =
      sut_model_open (g_test_get_filename (G_TEST_DIST, "data/sample/base", NULL), NULL, NULL, NULL);
  g_autoptr (SutCheckpoint) checkpoint = sut_checkpoint_derive (base->checkpoint);
  g_auto (GStrv) sketches = g_strsplit (keys, " ", -1);

  for (char **sketch = sketches; *sketch; sketch++)
    for (int layer = 0; layer < (strchr (*sketch, '#') ? N_LAYERS : 1); layer++)
      add_key (checkpoint, *sketch, (char) ('0' + layer));
  return sut_model_derive (base, checkpoint);
}

static SutState *
make_state (const Case *c)
{
  g_autoptr (SutModel) a = make_model (c->sources);
  g_autoptr (SutModel) b = make_model (c->targets);
  g_autoptr (SutState) state = sut_state_new (a);
  g_autoptr (SutStep) earlier = c->earlier ? sut_step_parse (c->earlier, NULL, NULL) : NULL;

  state->links = sut_links_new (a->checkpoint, b);
  return earlier ? sut_step_run (earlier, state, NULL, NULL) : sut_state_ref (state);
}

static SutProposal *
propose_drop (SutState *state, const Case *c)
{
  gboolean nodes = g_str_has_suffix (c->source, ".");
  g_autofree char *from = g_strndup (c->source, strlen (c->source) - nodes);
  g_autofree char *to = g_strndup (c->target, strlen (c->target) - nodes);

  return sut_propose_rule (state, &(SutDrop){ (const char *[]){ from, NULL }, (const char *[]){ to, NULL },
                                              (const char *[]){ NULL }, nodes });
}

static void
test_proposal (gconstpointer data)
{
  const Case *c = data;
  g_autoptr (SutState) state = make_state (c);
  g_autoptr (SutProposal) proposal = NULL;
  g_autoptr (GString) text = g_string_new (NULL);

  proposal = c->source ? propose_drop (state, c) : sut_propose_same_names (state);
  for (guint i = 0; i < proposal->steps->len; i++)
    {
      g_autofree char *line = sut_step_to_text (proposal->steps->pdata[i], NULL);

      g_string_append_printf (text, "%s%s", i ? "; " : "", line);
    }
  g_assert_cmpstr (text->str, ==, c->expected);
  g_assert_cmpuint (proposal->count, ==, c->count);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = g_strconcat ("/proposal/", cases[i].name, NULL);

      g_test_add_data_func (path, &cases[i], test_proposal);
    }
  return g_test_run ();
}
