"""`suture-cli match` and `link --auto`."""

import json
import re

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from support import matching, pairs, schemes


def weights(shapes, seed=0):
    random = np.random.default_rng(seed)
    return {key: random.standard_normal(shape, dtype=np.float32) for key, shape in shapes.items()}


def to_halves(array, heads):
    return array.reshape(heads, -1, 2, *array.shape[1:]).swapaxes(1, 2).reshape(array.shape)


class Mapper:
    """Works on source.safetensors and the folder `template`."""

    def __init__(self, cli):
        self.cli, self.folder = cli, cli.folder

    def write(self, source, template, config=None):
        (self.folder / "template").mkdir()
        for name, tensors in (("source", source), ("template/model", template)):
            arrays = {key: np.ascontiguousarray(array) for key, array in tensors.items()}
            save_file(arrays, self.folder / f"{name}.safetensors")
        if config:
            (self.folder / "template/config.json").write_text(json.dumps(config))

    def links(self, *options):
        links = self.cli.json("match", "source.safetensors", "template", *options)["links"]
        return {key: link for link in links for key in link["to"]}

    def recipe(self, *options):
        return self.cli("match", "source.safetensors", "template", *options).stdout

    def edit(self, recipe, conform="conform"):
        (self.folder / "links.recipe").write_text(recipe)
        steps = ["-e", "template template", "-f", "links.recipe", "-e", conform]
        done = self.cli(
            "edit", "source.safetensors", *steps, "-o", "out.safetensors", "--no-side-files", "--force"
        )
        return load_file(self.folder / "out.safetensors"), done.stdout + done.stderr


@pytest.fixture
def mapper(cli):
    return Mapper(cli)


def assert_equal(result, wanted):
    assert result.keys() == wanted.keys()
    for key, array in wanted.items():
        np.testing.assert_array_equal(result[key], array, err_msg=key)


def like(tensors):
    return weights({key: array.shape for key, array in tensors.items()}, seed=99)


@pytest.mark.parametrize("name", schemes.SCHEMES)
def test_a_real_scheme_is_matched(cli, name):
    matching.assert_good(cli, schemes.SCHEMES[name](), linked=0.995, exact=0.995)


# The exact share, either way, of the pairs that are not wholly exact.
FLOORS = {
    "auraflow_to_diffusers": 0.80,
    "bart_transformers_to_keras_hub": 0.99,
    "bert_transformers_to_transformer_lens": 0.99,
    "blip2_lavis_to_transformers": 0.89,
    "chameleon_to_transformers": 0.69,
    "cogvideox_to_diffusers": 0.59,
    "consistency_unet_to_diffusers": 0.80,
    "convbert_tensorflow_to_transformers": 0.95,
    "csm_to_transformers": 0.78,
    "dbrx_transformers_to_gguf": 0.88,
    "deformable_detr_to_transformers": 0.95,
    "dia_to_transformers": 0.97,
    "dit_to_diffusers": 0.73,
    "dpr_to_transformers": 0.99,
    "encodec_transformers_to_mlx": 0.92,
    "falcon_h1_transformers_to_gguf": 0.56,
    "fastspeech2_espnet_to_transformers": 0.91,
    "flux2_to_diffusers": 0.99,
    "flux_to_diffusers": 0.99,
    "fnet_flax_to_transformers": 0.97,
    "gemma2_transformers_to_torchtune": 0.63,
    "gemma3_transformers_to_gguf": 0.53,
    "granite_moe_transformers_to_gguf": 0.46,
    "grounding_dino_to_transformers": 0.86,
    "hunyuan_video_to_diffusers": 0.99,
    "imagegpt_tensorflow_to_transformers": 0.98,
    "internlm2_to_llama": 0.67,
    "levit_timm_to_transformers": 0.96,
    "mambaout_to_timm": 0.97,
    "maskformer_swin_to_transformers": 0.98,
    "mimi_to_transformers": 0.86,
    "mistral_transformers_to_torchtune": 0.78,
    "mllama_transformers_to_torchtune": 0.92,
    "mobilevitv2_cvnets_to_transformers": 0.91,
    "mochi_to_diffusers": 0.88,
    "moshi_to_transformers": 0.57,
    "nest_flax_to_timm": 0.67,
    "nllb_fairseq_to_fairseq2": 0.99,
    "opt_transformers_to_transformer_lens": 0.98,
    "paligemma_big_vision_to_transformers": 0.96,
    "phimoe_transformers_to_mlx": 0.93,
    "pixart_to_diffusers": 0.98,
    "qwen2_5_vl_vision_transformers_to_gguf": 0.99,
    "sam2_to_transformers": 0.96,
    "sam_to_transformers": 0.98,
    "sd3_to_diffusers": 0.99,
    "smollm3_transformers_to_gguf": 0.77,
    "spectrogram_decoder_t5x_to_diffusers": 0.81,
    "tnt_to_timm": 0.86,
    "unet_diffusers_to_mlx": 0.90,
    "vjepa2_to_transformers": 0.97,
}
# The share that is sure but not exact, either way, of the pairs that have any.
CEILINGS = {"dpr_to_transformers": 0.003, "nllb_fairseq_to_fairseq2": 0.004, "sam2_to_transformers": 0.009}
# Converters that do arithmetic on the values.
UNSEEN = {
    "nemotron_transformers_to_gguf": "GGUF's converter adds 1 to the scales of the norms",
    "tresnet_to_timm": "timm makes the scales of the norms positive",
}


@pytest.mark.parametrize("way", ["there", pytest.param("back", marks=pytest.mark.slow)])
@pytest.mark.parametrize("path", pairs.list_files(), ids=lambda path: path.stem)
def test_a_real_pair_keeps_its_score(cli, path, way):
    if path.stem in UNSEEN:
        pytest.xfail(f"names and shapes cannot show that {UNSEEN[path.stem]}")
    pair = pairs.read(path) if way == "there" else matching.reverse(pairs.read(path))
    floor = FLOORS.get(path.stem, 1)
    score = matching.assert_good(cli, pair, floor, floor, misleading=0.01)

    assert score["misleading"] <= CEILINGS.get(path.stem, 0)


def flax_and_torch():
    source, wanted = {}, {}
    for n in range(3):
        shapes = {f"attention/{name}/kernel": (8, 8) for name in ("query", "key", "value", "out")}
        shapes |= {"mlp/Dense_0/kernel": (8, 32), "mlp/Dense_1/kernel": (32, 8)}
        shapes |= {f"LayerNorm_{i}/{name}": (8,) for i in (0, 1) for name in ("scale", "bias")}
        layer = weights(shapes, n)
        source |= {f"layers_{n}/{key}": array for key, array in layer.items()}
        new = {"attn.proj.weight": layer["attention/out/kernel"].T}
        new["attn.qkv.weight"] = np.vstack(
            [layer[f"attention/{x}/kernel"].T for x in ("query", "key", "value")]
        )
        for i in (0, 1):
            new[f"mlp.fc{i + 1}.weight"] = layer[f"mlp/Dense_{i}/kernel"].T
            new[f"norm{i + 1}.weight"] = layer[f"LayerNorm_{i}/scale"]
            new[f"norm{i + 1}.bias"] = layer[f"LayerNorm_{i}/bias"]
        wanted |= {f"blocks.{n + 1}.{key}": array for key, array in new.items()}
    return source, wanted


def test_the_recipe_has_one_rule_for_all_layers_and_does_what_auto_does(mapper):
    source, wanted = flax_and_torch()
    mapper.write(source, like(wanted))
    recipe = mapper.recipe()

    assert all("{n+1}" in line for line in recipe.splitlines()[1:]), recipe
    assert len(recipe.splitlines()) <= 7
    assert_equal(mapper.edit(recipe)[0], wanted)
    assert_equal(mapper.edit("link --auto")[0], wanted)


def test_a_fused_tensor_is_split_on_the_way_back(mapper):
    wanted, source = flax_and_torch()
    mapper.write(source, like(wanted))

    assert_equal(mapper.edit("link --auto")[0], wanted)


def assert_mapped_both_ways(mapper, source, wanted, back, recipe, config=None):
    """`recipe` gives the steps, once the files are written."""
    source, wanted = (wanted, source) if back else (source, wanted)
    mapper.write(source, like(wanted), config)
    assert_equal(mapper.edit(recipe())[0], wanted)


@pytest.mark.parametrize("back", [False, True])
@pytest.mark.parametrize("axis", [0, 1])
def test_scanned_layers_are_unstacked_and_stacked(mapper, axis, back):
    layers, wanted = flax_and_torch()
    names = [key.removeprefix("layers_0/") for key in layers if key.startswith("layers_0/")]
    source = {f"layers/{x}": np.stack([layers[f"layers_{n}/{x}"] for n in range(3)], axis) for x in names}
    wanted = {re.sub(r"\d", lambda n: str(int(n[0]) - 1), key, count=1): x for key, x in wanted.items()}

    assert_mapped_both_ways(mapper, source, wanted, back, lambda: "link --auto")


@pytest.mark.parametrize("back", [False, True])
def test_a_fused_tensor_may_have_an_axis_for_its_parts(mapper, back):
    shapes = {"attn/qkv/w": (3, 2, 12, 5), "mlp/gating/w": (2, 12, 20), "mlp/down/w": (20, 12)}
    source, wanted = {}, {}
    for n in (0, 1):
        layer = weights(shapes, n)
        source |= {f"layer_{n}/{key}": array for key, array in layer.items()}
        qkv, (gate, up), down = layer.values()
        new = {f"attn.{x}": np.hstack(heads).T for x, heads in zip("qkv", qkv, strict=True)}
        new |= {"mlp.gate": gate.T, "mlp.up": up.T, "mlp.down": down.T}
        wanted |= {f"layers.{n}.{key}_proj.weight": array for key, array in new.items()}

    assert_mapped_both_ways(mapper, source, wanted, back, lambda: "link --auto")


@pytest.mark.parametrize("back", [False, True])
def test_the_attention_beside_a_decoder_s_self_attention_is_its_cross_attention(mapper, back):
    names = {
        f"decoder.{n}.{old}.{x}.weight": f"model.decoder.layers.{n}.{new}.{x}_proj.weight"
        for n in (0, 1)
        for old, new in (("self_attention", "self_attn"), ("lookup_attention", "encoder_attn"))
        for x in "qkvo"
    }
    source = weights(dict.fromkeys(names, (8, 8)))
    wanted = {names[key]: array for key, array in source.items()}

    assert_mapped_both_ways(mapper, source, wanted, back, lambda: "link --auto")


@pytest.mark.parametrize("back", [False, True])
def test_the_experts_of_all_layers_take_one_rule_for_each_stack(mapper, back):
    shapes = {"w1": (12, 8), "w2": (8, 12), "w3": (12, 8)}
    source = weights(
        {f"h.{n}.moe.experts.{e}.{x}.weight": shapes[x] for n in (0, 1) for e in range(5) for x in shapes}
    )
    wanted = {}
    for n in (0, 1):
        w1, w2, w3 = (
            np.stack([source[f"h.{n}.moe.experts.{e}.{x}.weight"] for e in range(5)]) for x in shapes
        )
        wanted[f"layers.{n}.mlp.experts.gate_up_proj"] = np.concatenate([w1, w3], 1)
        wanted[f"layers.{n}.mlp.experts.down_proj"] = w2

    assert_mapped_both_ways(mapper, source, wanted, back, mapper.recipe)
    assert mapper.recipe().count("stack") == 2


@pytest.mark.parametrize("back", [False, True])
@pytest.mark.parametrize("fused", [False, True])
def test_a_tensor_that_is_fused_head_by_head_is_regrouped_but_unsure(mapper, fused, back):
    name = "h.{}.attention.query_key_value.{}"
    source = weights(
        {name.format(n, x): (48, 16)[: 1 + (x == "weight")] for n in (0, 1) for x in ("weight", "bias")}
    )
    wanted = {}
    for key, array in source.items():
        parts = [
            array.reshape(4, 3, 4, *array.shape[1:])[:, i].reshape(16, *array.shape[1:]) for i in range(3)
        ]
        named = {"qkv": np.concatenate(parts)} if fused else dict(zip("qkv", parts, strict=True))
        wanted |= {key.replace("query_key_value", x): part for x, part in named.items()}
    config = {"hidden_size": 16, "num_attention_heads": 4}

    assert_mapped_both_ways(
        mapper, source, wanted, back, lambda: mapper.recipe().replace("# link", "link"), config
    )
    assert not any(link["sure"] for link in mapper.links().values())


@pytest.mark.parametrize("back", [False, True])
def test_heads_on_an_axis_of_their_own_before_the_inputs(mapper, back):
    source = weights({f"layers.{n}.attn.v_proj.weight": (12, 8) for n in (0, 1)})
    wanted = {
        key.replace("v_proj.weight", "W_V"): x.reshape(3, 4, 8).swapaxes(1, 2) for key, x in source.items()
    }

    assert_mapped_both_ways(mapper, source, wanted, back, lambda: "link --auto")


@pytest.mark.parametrize("back", [False, True])
def test_sizes_show_that_a_stack_is_counted_from_the_other_end(mapper, back):
    source = weights(
        {f"decoder.up.{n}.conv.weight": (width, 4, 3, 3) for n, width in enumerate((2, 8, 8, 8, 8))}
    )
    wanted = {f"decoder.up_blocks.{4 - n}.conv.weight": x for n, x in enumerate(source.values())}

    assert_mapped_both_ways(mapper, source, wanted, back, lambda: "link --auto")


def test_the_order_of_the_file_tells_what_names_and_shapes_do_not(cli):
    for side, names in (("source", "zulu alpha mike"), ("target", "red green blue")):
        np.savez(cli.folder / f"{side}.npz", **weights(dict.fromkeys(names.split(), (8, 4))))

    links = cli.json("match", "source.npz", "target.npz")["links"]
    assert [(*link["from"], *link["to"], link["sure"]) for link in links] == [
        ("zulu", "red", False),
        ("alpha", "green", False),
        ("mike", "blue", False),
    ]


def meta_and_hf():
    names = {f"attention.w{x}": f"self_attn.{x}_proj" for x in "qkvo"} | {"attention_norm": "input_layernorm"}
    source = weights(
        {f"layers.{n}.{old}.weight": (16,) if "norm" in old else (16, 16) for n in (0, 1) for old in names}
    )
    wanted = {}
    for n in (0, 1):
        for old, new in names.items():
            array = source[f"layers.{n}.{old}.weight"]
            wanted[f"model.layers.{n}.{new}.weight"] = (
                to_halves(array, 2) if old[-2:] in ("wq", "wk") else array
            )
    return source, wanted


def test_rotary_rows_are_reordered_by_the_heads_of_the_configuration(mapper):
    source, wanted = meta_and_hf()
    mapper.write(source, like(wanted), {"hidden_size": 16, "num_attention_heads": 2})

    assert_equal(mapper.edit("link --auto")[0], wanted)


def test_without_a_head_count_auto_leaves_queries_and_keys_and_says_so(mapper):
    source, wanted = meta_and_hf()
    template = like(wanted)
    mapper.write(source, template)
    result, said = mapper.edit("link --auto", "conform --missing template --extra drop")

    assert "4 keys are left free because their links are unsure" in said
    assert_equal(
        result, wanted | {key: template[key] for key in wanted if "q_proj" in key or "k_proj" in key}
    )
    assert (
        "\n# link 'layers.{n}.attention.wq.weight' --to 'model.layers.{n}.self_attn.q_proj.weight'"
        in mapper.recipe()
    )


def test_a_fused_rotary_tensor_names_both_doubts(mapper):
    source = {"tok_embeddings.weight": (50, 64), "norm.weight": (64,)}
    template = {"model.embed_tokens.weight": (50, 64), "model.norm.weight": (64,)}
    for n in range(2):
        source[f"layers.{n}.attention.wqkv.weight"] = (192, 64)
        source[f"layers.{n}.attention.wo.weight"] = (64, 64)
        for number, name, shape in [(1, "gate", (96, 64)), (2, "down", (64, 96)), (3, "up", (96, 64))]:
            source[f"layers.{n}.feed_forward.w{number}.weight"] = shape
            template[f"model.layers.{n}.mlp.{name}_proj.weight"] = shape
        template |= {f"model.layers.{n}.self_attn.{part}_proj.weight": (64, 64) for part in "qkvo"}
    mapper.write(weights(source), weights(template))

    recipe = mapper.recipe()

    assert "head by head" in recipe and "rotary" in recipe


def test_a_latent_attention_s_queries_are_not_reordered_as_whole_heads(mapper):
    names = {"wq": "q_proj", "wkv_a": "kv_a_proj", "kv_norm": "kv_a_layernorm"}
    shapes = {"wq": (24, 16), "wkv_a": (12, 16), "kv_norm": (8,)}
    source = weights({f"layers.{n}.attn.{x}.weight": shapes[x] for n in (0, 1) for x in names})
    template = weights({f"layers.{n}.self_attn.{names[x]}.weight": shapes[x] for n in (0, 1) for x in names})
    mapper.write(source, template, {"hidden_size": 16, "num_attention_heads": 2})

    link = mapper.links()["layers.0.self_attn.q_proj.weight"]
    assert (link["from"], link["then"], link["sure"]) == (["layers.0.attn.wq.weight"], [], False)


@pytest.mark.parametrize("back", [False, True])
def test_a_tensor_that_the_other_side_has_once_in_each_layer_is_a_stack(mapper, back):
    source = weights({"net/sinks": (3, 4, 5)} | {f"net/layer_{n}/mlp/up/kernel": (4, 8) for n in range(3)})
    wanted = {f"layers.{n}.attn.sinks": source["net/sinks"][n] for n in range(3)}
    wanted |= {f"layers.{n}.mlp.up.weight": source[f"net/layer_{n}/mlp/up/kernel"].T for n in range(3)}

    assert_mapped_both_ways(mapper, source, wanted, back, lambda: mapper.recipe().replace("# link", "link"))


def test_a_llama_in_gguf_has_its_rows_reordered(mapper, cli):
    import gguf

    source, wanted = meta_and_hf()
    mapper.write({}, like(wanted))
    writer = gguf.GGUFWriter(mapper.folder / "source.gguf", "llama")
    writer.add_head_count(2)
    writer.add_embedding_length(16)
    for key, array in source.items():
        name = key.replace("layers", "blk").replace("attention.wo", "attn_output")
        writer.add_tensor(name.replace("attention.w", "attn_").replace("attention_", "attn_"), array)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    steps = ["-e", "template template", "-e", "link --auto", "-e", "conform"]
    cli("edit", "source.gguf", *steps, "-o", "out.safetensors", "--no-side-files")

    assert_equal(load_file(mapper.folder / "out.safetensors"), wanted)


@pytest.mark.parametrize(
    ("source", "template"),
    [
        ({"text_projection": (8, 8)}, {"text_projection.weight": (8, 8)}),
        ({"first.weight": (8, 4), "second.weight": (8, 4)}, {"left.weight": (8, 4), "right.weight": (8, 4)}),
        ({"pooler.dense.weight": (8, 8)}, {"cls.predictions.transform.dense.weight": (8, 8)}),
        ({"fc.weight": (8, 4)}, {"fc.weight": (4, 8)}),
        (
            {"h.0.attention.query_key_value.weight": (24, 8)},
            {f"h.0.attn.{x}_proj.weight": (8, 8) for x in "qkv"},
        ),
        (
            {f"layers.{n}.mlp.up.weight": (8, 4) for n in range(4)},
            {f"h.{n}.ffn.wi.weight": (8, 4) for n in range(2)},
        ),
    ],
    ids=["square", "no-names", "other-head", "namesake", "interleaved", "fewer-layers"],
)
def test_it_is_not_sure_where_names_and_shapes_cannot_tell(mapper, source, template):
    mapper.write(weights(source), weights(template))

    assert not any(link["sure"] for link in mapper.links().values())


def in_layers(start, names, shape):
    return {f"{start}.{n}.{name}.weight": shape for n in range(3) for name in names.split()}


TOKENS = {"embed_tokens.weight": (50, 8)}
POSITIONS = {"embed_positions.weight": (20, 8)}
SANDWICH = "input_layernorm post_attention_layernorm pre_feedforward_layernorm post_feedforward_layernorm"

# A source, a template, and the keys of the template that must not be sure. All others must be.
DOUBTS = {
    "numbered-gate": (
        in_layers("h", "mlp.w1 mlp.w2", (8, 4)) | in_layers("h", "mlp.c_proj", (4, 8)),
        in_layers("layers", "mlp.gate_proj mlp.up_proj", (8, 4))
        | in_layers("layers", "mlp.down_proj", (4, 8)),
        "gate_proj|up_proj",
    ),
    "way-up": (
        in_layers("down_layers", "conv", (4, 4, 3, 3)) | in_layers("up_layers", "conv", (4, 8, 3, 3)),
        in_layers("down_blocks", "conv", (4, 4, 3, 3)) | in_layers("up_blocks", "conv", (4, 8, 3, 3)),
        "up_blocks",
    ),
    "contested-norm": (
        in_layers("layers", "input_norm post_self_attn_norm post_attention_norm post_mlp_norm", (4,)),
        in_layers("layers", "input_norm post_attention_norm mlp_norm post_mlp_norm", (4,)),
        "post_attention_norm|[.]mlp_norm",
    ),
    "twin-norm": (
        in_layers("layers", "attn_norm ffn_norm mixer_norm mixer.norm", (4,)),
        in_layers("layers", "attn_norm ffn_norm mixer.norm mixer.inner_norm", (4,)),
        "mixer",
    ),
    "rivals-that-only-loose-words-tell-apart": (
        in_layers("layers", "attention_gauge ffn_gauge", (8,)) | in_layers("layers", "attention.wv", (4, 8)),
        in_layers("layers", "input_layernorm post_attention_layernorm", (8,))
        | in_layers("layers", "self_attn.v_proj", (4, 8)),
        "layernorm",
    ),
    "three-numbered-norms": (
        in_layers("blocks", "norm1 norm2 norm3", (8,)) | in_layers("blocks", "cross_attn.key", (8, 4)),
        in_layers("layers", "attn_norm cross_attn_norm mlp_norm", (8,))
        | in_layers("layers", "cross_attn.k_proj", (8, 4)),
        "norm",
    ),
    "fused-in-a-language-model": (
        TOKENS | POSITIONS | in_layers("layers", "self_attn.qkv_proj", (24, 8)),
        TOKENS
        | POSITIONS
        | in_layers("layers", "self_attn.q_proj self_attn.k_proj self_attn.v_proj", (8, 8)),
        "_proj",
    ),
    "fused-with-an-axis-for-the-heads": (
        {f"layers_{n}/attn/qkv/kernel": (8, 2, 12) for n in range(3)},
        in_layers("layers", "attn.qkv", (24, 8)),
        "qkv",
    ),
    "positions-of-another-tower": (
        {"resampler.pos_embed": (20, 6)}
        | in_layers("layers", "attn.q_proj", (8, 8))
        | in_layers("layers", "attn_norm", (8,)),
        {"resampler.pos_embed": (20, 6)}
        | in_layers("layers", "self_attn.q_proj", (8, 8))
        | in_layers("layers", "attn_norm", (8,)),
        "q_proj",
    ),
    "adapter-on-one-side": (
        in_layers("layers", "mlp.up", (16, 8))
        | in_layers("layers", "mlp.down", (8, 16))
        | in_layers("layers", "mlp.up.lora_A", (2, 8)),
        in_layers("h", "mlp.up", (16, 8)) | in_layers("h", "mlp.down", (8, 16)),
        "up",
    ),
    "logarithm": (
        in_layers("layers", "mixer.A_log", (8, 4)) | in_layers("layers", "mixer.out_proj", (8, 16)),
        in_layers("layers", "mixer.A", (8, 4)) | in_layers("layers", "mixer.out_proj", (8, 16)),
        "A",
    ),
    "offset-scale": (
        in_layers("layers", SANDWICH, (8,)) | in_layers("layers", "mlp.up_proj", (16, 8)),
        in_layers("blk", "attn_norm post_attention_norm ffn_norm post_ffw_norm", (8,))
        | in_layers("blk", "ffn_up", (16, 8)),
        "norm",
    ),
    "pyramid": (
        {f"fpn_output{n + 2}.weight": (4, 4, 3, 3) for n in range(4)},
        {f"output_convs.{n}.weight": (4, 4, 3, 3) for n in range(4)},
        "output",
    ),
    "gate-without-an-order": (
        in_layers("layers", "mlp.up_gate_proj", (32, 8)) | in_layers("layers", "mlp.down_proj", (8, 16)),
        in_layers("layers", "mlp.gate_proj mlp.up_proj", (16, 8))
        | in_layers("layers", "mlp.down_proj", (8, 16)),
        "gate|up",
    ),
    "counted-from-1": (
        {f"layers.{n + 1}.mlp.up.weight": (16, 8) for n in range(3)},
        in_layers("layers", "mlp.up", (16, 8)),
        "up",
    ),
}


@pytest.mark.parametrize(("source", "template", "doubtful"), DOUBTS.values(), ids=DOUBTS)
def test_it_doubts_just_what_code_bases_do_in_several_ways(cli, source, template, doubtful):
    links = matching.match(cli, {"source": source, "target": template})

    sure = {key for link in links if link["sure"] for key in link["to"]}
    assert sure == {key for key in template if not re.search(doubtful, key)}


@pytest.mark.parametrize(
    ("names", "shape"),
    [
        ({"layer_scale_1": "attn_layer_scale", "layer_scale_2": "mlp_layer_scale"}, (8,)),
        ({"pre_attention_norm": "attn_norm", "attention.norm": "attn.global_input_norm"}, (8,)),
        (
            {
                "attn.linear": "attn.q",
                "attn.linear_1": "attn.k",
                "attn.linear_2": "attn.v",
                "attn.linear_3": "attn.o",
            },
            (8, 8),
        ),
        ({"mlp.w1": "mlp.gate", "mlp.v1": "mlp.up"}, (16, 8)),
        ({"mlp.w1": "mlp.gate", "mlp.w2": "mlp.down", "mlp.w3": "mlp.up"}, (8, 8)),
    ],
    ids=["layer-scales", "inner-norm", "numbered-attention", "gated-unit", "square-feed-forward"],
)
def test_modules_of_one_shape_are_paired_by_their_part_in_the_layer(cli, names, shape):
    source, template = (
        in_layers(*side, shape) for side in (("h", " ".join(names)), ("layers", " ".join(names.values())))
    )
    links = matching.match(cli, {"source": source, "target": template})

    assert {link["from"][0]: link["to"][0] for link in links} == dict(zip(source, template, strict=True))


@pytest.mark.parametrize("back", [False, True])
def test_an_axis_for_the_heads_shows_which_side_of_a_square_matrix_they_are_on(mapper, back):
    source = weights({f"h.{n}.attn.{x}": (2, 4, 8) for n in (0, 1) for x in ("v_proj", "out_proj")})
    wanted = {
        f"{key}.weight": x.reshape(8, 8).T if "out" in key else x.reshape(8, 8) for key, x in source.items()
    }

    assert_mapped_both_ways(mapper, source, wanted, back, lambda: "link --auto")


def test_the_model_wins_over_its_moving_average_and_its_optimizer(mapper):
    model, wanted = flax_and_torch()
    source = {f"model/{key}": array for key, array in model.items()}
    for copy in ("ema", "optimizer/mu"):
        source |= {f"{copy}/{key}": array for key, array in like(model).items()}
    mapper.write(source, like(wanted))

    assert_equal(mapper.edit("link --auto", "conform --extra drop")[0], wanted)


@pytest.mark.parametrize("prefix", ["teacher", "optimizer/target"])
def test_a_moving_average_or_an_optimizer_may_hold_the_only_weights(mapper, prefix):
    model, wanted = flax_and_torch()
    mapper.write({f"{prefix}/{key}": array for key, array in model.items()}, like(wanted))

    assert_equal(mapper.edit("link --auto")[0], wanted)


def test_a_link_by_hand_teaches_the_matcher_a_word(mapper):
    source = weights({f"layers.{n}.{name}.weight": (8, 4) for n in range(3) for name in ("foo", "bar")})
    wanted = {key.replace("foo", "left").replace("bar", "right"): array for key, array in source.items()}
    mapper.write(source, like(wanted))
    by_hand = "link layers.0.foo --to layers.0.left\nlink layers.0.bar --to layers.0.right\n"

    assert_equal(mapper.edit(by_hand + "link --auto")[0], wanted)


def test_keys_with_the_characters_of_patterns_make_a_recipe_that_works(mapper):
    keys = ["a*b.weight", "{n}.weight", "--to.weight", "it's\n#.weight", "x", "x.y"]
    wanted = weights({key: (3, size + 4) for size, key in enumerate(keys)})
    mapper.write({f"k{i}*": array for i, array in enumerate(wanted.values())}, wanted)

    assert_equal(mapper.edit(mapper.recipe("--by-values"))[0], wanted)


@pytest.mark.slow
def test_a_hundred_thousand_keys_make_a_dozen_rules(cli, tmp_path):
    pair = schemes.Pair()
    schemes.fill_mixtral(pair, d=512, layers=64, experts=520, width=24)
    paths = [
        matching.write_sparse(tmp_path / f"{side}.safetensors", pair[side]) for side in ("source", "target")
    ]
    done = cli("match", *paths)

    assert len(pair["target"]) > 100_000
    assert f"{len(pair['target']) - 128} sure, 128 unsure, 0 without a link" in done.stderr
    assert done.stdout.count("link ") <= 12


def scrambled():
    """A source with meaningless names, and every kind of operation between it and what is wanted."""
    shapes = dict.fromkeys("abcdefg", (32, 32)) | {"h": (48, 32), "i": (3, 3, 4, 8), "j": (32,), "k": (32,)}
    s = weights(shapes)
    wanted = {
        "copy": s["a"],
        "square": s["b"].T,
        "rotary": to_halves(s["c"], 4),
        "both": to_halves(s["d"].T, 2),
    }
    wanted |= {"joined": np.vstack([s["g"].T, s["e"].T, s["f"].T]), "conv": s["i"].transpose(3, 2, 0, 1)}
    wanted |= {"q": s["h"][:32], "k": s["h"][32:40], "v": s["h"][40:], "norm1": s["k"], "norm2": s["j"]}
    return s, wanted


@pytest.mark.parametrize("noise", [0, 0.1])
def test_values_find_the_pairs_and_their_operations(mapper, noise):
    source, wanted = scrambled()
    mapper.write(source, {key: wanted[key] + noise * array for key, array in like(wanted).items()})

    assert_equal(mapper.edit(mapper.recipe("--by-values"))[0], wanted)


def test_constant_and_unrelated_values_prove_nothing(mapper):
    constant = {"scale": np.ones(32, np.float32), "shift": np.zeros((32, 32), np.float32)}
    mapper.write(weights({"w": (32, 32)}) | constant, weights({"w": (32, 32)}, seed=1) | constant)

    assert mapper.links("--by-values") == {}


def test_two_sources_that_are_as_near_leave_it_unsure(mapper):
    base, first, second = weights(dict.fromkeys("abc", (32, 32))).values()
    mapper.write({"model": base + 0.05 * first, "average": base + 0.05 * second}, {"w": base})

    assert not mapper.links("--by-values")["w"]["sure"]


def test_thousands_of_tensors_of_one_shape_are_told_apart_by_values(mapper):
    source = weights({f"s{n}": (12, 12) for n in range(3000)})
    mapper.write(source, {f"t{n}": source[f"s{n * 7 % 3000}"].astype(np.float16) for n in range(3000)})

    links = mapper.links("--by-values")
    assert {key: link["from"] for key, link in links.items() if link["sure"]} == {
        f"t{n}": [f"s{n * 7 % 3000}"] for n in range(3000)
    }


@pytest.mark.parametrize("order", [1, -1])
def test_a_heads_bias_is_found_where_one_side_leaves_out_the_tied_weight(cli, tmp_path, order):
    whole = {
        "encoder.embed_tokens.weight": (50, 8),
        "encoder.lm_head.weight": (50, 8),
        "encoder.lm_head.bias": (50,),
    }
    lean = {"embeddings.word_embeddings.weight": (50, 8), "lm_head.bias": (50,)}
    save_file(weights(whole), tmp_path / "whole.safetensors")
    save_file(weights(lean), tmp_path / "lean.safetensors")

    links = cli.json("match", *["whole.safetensors", "lean.safetensors"][::order])["links"]

    biases = [["encoder.lm_head.bias"], ["lm_head.bias"]][::order]
    assert biases in [[link["from"], link["to"]] for link in links if link["sure"]]


def doubts(mapper):
    return {key: link["reason"] for key, link in mapper.links().items() if not link["sure"]}


@pytest.mark.parametrize(
    ("config", "is_rotary"),
    [
        ({"rotary_dim": 8}, True),
        ({"rope_theta": 1e4}, True),
        ({"rotary": False, "rope_scaling": None}, False),
    ],
)
def test_a_configuration_shows_that_queries_may_be_reordered(mapper, config, is_rotary):
    def layers(attention):
        return weights(
            {f"layers.{n}.{attention}.{part}_proj.weight": (16, 16) for n in range(2) for part in "qkv"}
        )

    mapper.write(layers("attn"), layers("self_attn"), config)

    assert doubts(mapper).keys() == {
        f"layers.{n}.self_attn.{part}_proj.weight" for n in range(2) for part in "qk" if is_rotary
    }


def as_kernels(shapes):
    return {
        key.replace(".weight", ".kernel"): (*shape[2:], shape[1], shape[0]) for key, shape in shapes.items()
    }


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("inputs", [12, 12 * 25])
def test_a_matrix_that_reads_a_flattened_image_is_unsure(mapper, inputs, order):
    shapes = {"conv.weight": (12, 3, 3, 3), "hidden.weight": (48, inputs), "head.weight": (10, 48)}
    mapper.write(*[weights(shapes), weights(as_kernels(shapes))][::order])

    assert len(mapper.links()) == 3
    assert {key.split(".")[0]: "flattened" in why for key, why in doubts(mapper).items()} == (
        {"hidden": True} if inputs > 12 else {}
    )


@pytest.mark.parametrize(("name", "outputs"), [("up", 4), ("deconv", 8)])
def test_a_transposed_convolution_is_unsure(mapper, name, outputs):
    mapper.write(
        weights({"conv.weight": (8, 3, 3, 3), f"{name}.weight": (8, outputs, 2, 2)}),
        weights({"conv.kernel": (3, 3, 3, 8), f"{name}.kernel": (2, 2, 8, outputs)}),
    )

    assert {key: "mirrored" in why for key, why in doubts(mapper).items()} == {f"{name}.kernel": True}


@pytest.mark.parametrize("opened", ["", "consolidated.safetensors"])
def test_metas_params_give_the_number_of_heads(cli, tmp_path, opened):
    (tmp_path / "meta").mkdir()
    (tmp_path / "meta/params.json").write_text('{"dim": 16, "n_heads": 4}')
    save_file(weights({"layers.0.attention.wq.weight": (16, 16)}), tmp_path / "meta/consolidated.safetensors")
    save_file(weights({"layers.0.self_attn.q_proj.weight": (16, 16)}), tmp_path / "template.safetensors")

    assert "rotary=4" in cli("match", f"meta/{opened}", "template.safetensors").stdout


@pytest.mark.parametrize("table", ["token_embd.weight", "tok_embeddings.weight"])
def test_conform_warns_that_gguf_converters_change_values(mapper, table):
    mapper.write(weights({table: (9, 4)}), weights({"embed_tokens.weight": (9, 4)}))

    _, said = mapper.edit(f"link {table} --to embed_tokens.weight\n")
    assert ("Converters to GGUF" in said) == (table == "token_embd.weight")


@pytest.mark.parametrize("transposed", ["h.{n}.up", "h.{n}.{name}"])
def test_conform_warns_of_a_square_matrix_that_alone_is_not_transposed(mapper, transposed):
    shapes = {f"h.{n}.{name}": (4, width) for n in range(2) for name, width in (("up", 9), ("out", 4))}
    source = weights(shapes | {"positions": (4, 4)})
    mapper.write(source, {key: array.T for key, array in source.items()})

    _, said = mapper.edit(f"link {transposed} --to {transposed} --then transpose\nlink --same\n")
    assert ("2 square ones are not" in said) == (transposed == "h.{n}.up")


@pytest.mark.parametrize(("later", "warns"), [("fc.{p} --to fc.{p}", False), ("fc.w --to fc.w", True)])
def test_a_wider_rule_passes_over_an_exception_without_a_warning(mapper, later, warns):
    source = weights({"fc.w": (4, 4), "fc.b": (4,)})
    mapper.write(source, like(source))

    result, said = mapper.edit(f"link fc.w --to fc.w --then transpose\nlink {later}\nlink fc.b --to fc.b\n")
    assert_equal(result, {"fc.w": source["fc.w"].T, "fc.b": source["fc.b"]})
    assert ("keeps its earlier link" in said) == warns
