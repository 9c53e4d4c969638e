"""`suture-cli match` and `link --auto`."""

import json
import re

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from support import matching, schemes

# Its decoder counts its stages backwards, which the matcher does not see.
BEYOND_REACH = "ldm_vae_to_diffusers"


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


@pytest.mark.parametrize("name", [name for name in schemes.SCHEMES if name != BEYOND_REACH])
def test_a_real_scheme_is_matched(cli, name):
    matching.assert_good(cli, schemes.SCHEMES[name]())


def test_what_it_gets_wrong_it_is_not_sure_of(cli):
    pair = schemes.SCHEMES[BEYOND_REACH]()
    score = matching.shares(matching.judge(pair, matching.match(cli, pair)).values())

    assert score["misleading"] == 0
    assert score["sure"] > 0.3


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


@pytest.mark.parametrize(
    ("source", "template", "doubtful"),
    [
        (
            in_layers("h", "mlp.w1 mlp.w2", (8, 4)) | in_layers("h", "mlp.c_proj", (4, 8)),
            in_layers("layers", "mlp.gate_proj mlp.up_proj", (8, 4))
            | in_layers("layers", "mlp.down_proj", (4, 8)),
            "gate_proj|up_proj",
        ),
        (
            in_layers("down_layers", "conv", (4, 4, 3, 3)) | in_layers("up_layers", "conv", (4, 8, 3, 3)),
            in_layers("down_blocks", "conv", (4, 4, 3, 3)) | in_layers("up_blocks", "conv", (4, 8, 3, 3)),
            "up_blocks",
        ),
        (
            in_layers("layers", "input_norm post_self_attn_norm post_attention_norm post_mlp_norm", (4,)),
            in_layers("layers", "input_norm post_attention_norm pre_mlp_norm post_mlp_norm", (4,)),
            "post_attention_norm|pre_mlp_norm",
        ),
    ],
    ids=["numbered-gate", "way-up", "contested-norm"],
)
def test_it_doubts_just_the_names_that_code_bases_use_both_ways(cli, source, template, doubtful):
    links = matching.match(cli, {"source": source, "target": template})

    sure = {key for link in links if link["sure"] for key in link["to"]}
    assert sure == {key for key in template if not re.search(doubtful, key)}


def test_the_model_wins_over_its_moving_average_and_its_optimizer(mapper):
    model, wanted = flax_and_torch()
    source = {f"model/{key}": array for key, array in model.items()}
    for copy in ("ema", "optimizer/mu"):
        source |= {f"{copy}/{key}": array for key, array in like(model).items()}
    mapper.write(source, like(wanted))

    assert_equal(mapper.edit("link --auto", "conform --extra drop")[0], wanted)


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
