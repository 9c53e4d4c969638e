"""The plain steps and recipes, judged by NumPy."""

import json

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from support import vocabularies

CUBE = np.arange(60, dtype=np.float32).reshape(3, 4, 5)


@pytest.fixture
def model(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    weights = {
        "net.embed.weight": np.arange(14, dtype=np.float32).reshape(7, 2),
        "net.layers.1.fc.weight": CUBE,
        "net.layers.10.fc.weight": CUBE + 100_000,
        "net.position_ids": np.arange(4),
        "head.bias": np.ones(7, dtype=np.float32),
    }
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text('{\n  "torch_dtype": "float32",\n  "vocab_size": 7\n}\n')
    return folder


@pytest.fixture
def edit(cli, model, tmp_path):
    """Gives the weights after the steps, and what the steps said."""

    def run(*steps):
        account = cli.json(
            "edit", model, *(f for step in steps for f in ("-e", step)), "-o", "out", "--force"
        )
        notes = [note["text"] for step in account["steps"] for note in step["notes"]]
        return load_file(tmp_path / "out/model.safetensors"), "\n".join(notes)

    return run


@pytest.mark.parametrize(
    ("steps", "keys"),
    [
        (["keep head net.layers.1"], {"head.bias", "net.layers.1.fc.weight"}),
        (["drop '*.weight'"], {"head.bias", "net.position_ids"}),
        (["select net.layers"], {"1.fc.weight", "10.fc.weight"}),
        (["keep net/layers", "rename 'net.layers.{n}.fc' 'h_{n}'"], {"h_1.weight", "h_10.weight"}),
        (["keep '*.fc'", r"rename --regex '^net\.layers\.(\d+)' 'h\1'"], {"h1.fc.weight", "h10.fc.weight"}),
        (["keep head", r"rename --regex '(?P<n>h)(ead)' '\g<n>\g<2>0'"], {"head0.bias"}),
        (["keep head", r"rename -- head $'--a\'\n#'"], {"--a'\n#.bias"}),
    ],
)
def test_keys_change_and_values_do_not(edit, model, steps, keys):
    weights, _ = edit(*steps)

    assert weights.keys() == keys
    before = [array.tobytes() for array in load_file(model / "model.safetensors").values()]
    assert all(array.tobytes() in before for array in weights.values())


@pytest.mark.parametrize(
    ("text", "index"),
    [
        (":2", np.s_[:2]),
        ("-1", np.s_[-1]),
        ("1,2,3", np.s_[1, 2, 3]),
        (":,1:-1", np.s_[:, 1:-1]),
        ("...,::2", np.s_[..., ::2]),
        ("::-1", np.s_[::-1]),
        ("[-2:, ..., -1:0:-2]", np.s_[-2:, ..., -1:0:-2]),
        ("5:,::-1", np.s_[5:, ::-1]),
        (":99,-99:2", np.s_[:99, -99:2]),
        ("0,...,3::-9", np.s_[0, ..., 3::-9]),
    ],
)
def test_slices_are_numpys(edit, text, index):
    weights, _ = edit(f"slice net.layers.1 '{text}'")

    np.testing.assert_array_equal(weights["net.layers.1.fc.weight"], CUBE[index], strict=True)


def test_cutting_the_vocabulary_says_what_is_stale(edit):
    _, said = edit("slice net.embed :5")

    assert "leaves stale: config.json" in said
    assert "head.bias" in said
    assert "stale" not in edit("slice net.embed :,:1")[1]


def test_a_broad_cast_spares_integers_and_reports_overflow(edit, tmp_path):
    weights, said = edit("cast '*' float16")

    np.testing.assert_array_equal(weights["net.layers.1.fc.weight"], CUBE.astype(np.float16), strict=True)
    assert weights["net.position_ids"].dtype == np.int64
    assert "not floating-point: net.position_ids" in said
    assert "60 values overflow float16, in: net.layers.10.fc.weight" in said
    assert (
        tmp_path / "out/config.json"
    ).read_text() == '{\n  "torch_dtype": "float16",\n  "vocab_size": 7\n}\n'


def test_a_narrow_cast_takes_integers_and_leaves_the_configuration(edit, tmp_path):
    weights, _ = edit("cast '*_ids' float64", "cast head fp16")

    assert (weights["net.position_ids"].dtype, weights["head.bias"].dtype) == (np.float64, np.float16)
    assert json.loads((tmp_path / "out/config.json").read_text())["torch_dtype"] == "float32"


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ("drop net.embde", "Did you mean “net.embed”?"),
        ("drop fc.weight", "“*.fc.weight” would match"),
        ("drop '*'", "every key"),
        ("rename 'net.layers.{n}' one", "would both be called “one.fc.weight”"),
        ("rename net.embed.weight head.bias", "would both be called"),
        ("rename head.bias ''", "without a name"),
        ("rename --regex xyz a", "No key matches"),
        ("select 'net.layers.{n}'", "only one sub-tree"),
        ("slice head 7", "Index 7 is outside axis 0"),
        ("slice head :,:", "more axes"),
        ("link --same", "needs a template"),
    ],
)
def test_a_step_that_does_not_fit_writes_nothing(cli, model, tmp_path, step, said):
    assert said in cli.error("edit", model, "-e", step, "-o", "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_recipes_as_editors_save_them(cli, model, tmp_path, encoding):
    text = "# suture recipe 1\r\n\r\nkeep head  # the rest goes\r\nrename head 'tête'\r\n"
    (tmp_path / "a.recipe").write_bytes(text.encode(encoding))

    assert list(cli.hashes(model, "-f", "a.recipe")) == ["tête.bias"]


@pytest.mark.parametrize(
    ("text", "said"),
    [("# suture recipe 2\nwarp 9\n", "newer Suture"), ("keep head\n\nkepe head\n", "line 3")],
)
def test_a_recipe_that_cannot_be_read(cli, model, tmp_path, text, said):
    (tmp_path / "a.recipe").write_text(text)

    assert said in cli.error("ls", model, "-f", "a.recipe")


@pytest.mark.parametrize("pattern", ["(unclosed", "(a+)+(b|c)"], ids=["invalid", "backtracking"])
def test_lora_names_an_alpha_pattern_that_cannot_be_used(cli, tmp_path, pattern):
    module = "a" * 60
    save_file({f"{module}.weight": np.ones((2, 2), np.float32)}, tmp_path / "base.safetensors")
    (tmp_path / "adapter").mkdir()
    factors = {f"base_model.model.{module}.lora_{side}.weight": np.ones((2, 2), np.float32) for side in "AB"}
    save_file(factors, tmp_path / "adapter" / "adapter_model.safetensors")
    config = {"peft_type": "LORA", "r": 2, "lora_alpha": 2, "alpha_pattern": {pattern: 4}}
    (tmp_path / "adapter" / "adapter_config.json").write_text(json.dumps(config))
    assert "alpha_pattern" in cli.error("ls", "base.safetensors", "-e", "lora adapter")


@pytest.mark.parametrize(
    ("config", "layers", "warns"),
    [
        ({"model_type": "gemma2"}, "0,2", True),
        ({"model_type": "gemma2"}, "2-3", False),
        ({"sliding_window_pattern": 3}, "2-3", True),
        ({"global_attn_every_n_layers": 3, "layer_types": ["a", "b", "b", "a"]}, "2-3", False),
    ],
)
def test_moving_layers_out_of_their_pattern_of_attention_warns(cli, tmp_path, config, layers, warns):
    (tmp_path / "in").mkdir()
    save_file({f"layers.{n}.q.weight": CUBE + n for n in range(4)}, tmp_path / "in/model.safetensors")
    (tmp_path / "in/config.json").write_text(json.dumps(config | {"num_hidden_layers": 4}))
    assert ("kind of attention" in cli("ls", "in", "-e", f"layers {layers}").stderr) == warns


def test_a_failing_step_leaves_the_warnings_of_those_before_it(cli, model):
    said = cli.error("edit", model, "-e", "cast '*' float16", "-e", "drop nothing", "-o", "out")

    assert said.index("warning:") < said.index("net.layers.10.fc.weight") < said.index("error:")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["vocab-trim", "--corpus", "a.txt"], "one pair of quotes"),
        (["head", "--classes=3"], "one pair of quotes"),
        (["head", "--corpus"], "“edit” has no option “--corpus”"),
        (["trim --top 5"], "Did you mean “vocab-trim”?"),
        (["resize w"], "Did you mean “resize-positions”?"),
    ],
)
def test_a_mistyped_step_gets_the_way_out(cli, model, words, said):
    assert said in cli.error("edit", model, "-o", "out", "-e", *words)


def test_fit_goes_on_after_renumbering(cli, tmp_path):
    old = {"Conv_0/kernel": (2, 2), "Dense_1/kernel": (2, 9)}
    new = {"Conv_0/kernel": (2, 2), "Dense_0/kernel": (2, 3)}
    for name, shapes in (("old", old), ("new", new)):
        np.savez(tmp_path / name, **{key: np.ones(shape, np.float32) for key, shape in shapes.items()})

    (tmp_path / "fit.recipe").write_text(cli("fit", "old.npz", "new.npz", status=1).stdout)

    cli("check", "old.npz", "-f", "fit.recipe", "--against", "new.npz")


@pytest.mark.parametrize(
    ("pieces", "only", "warning"),
    [
        ("abcd", "*", None),
        ("adcb", "*", "2 rows stand for other tokens in other (the first is row 4)"),
        ("abcx", "*", "1 row stands for another token in other (row 6)"),
        ("adcb", "fc.*", None),
    ],
)
def test_merge_warns_of_rows_that_are_other_tokens(cli, tmp_path, pieces, only, warning):
    weights = {"shared.weight": vocabularies.table(7, 2), "fc.weight": vocabularies.table(2, 2)}
    for name, own in {"model": "abcd", "other": pieces}.items():
        vocabularies.write_model(tmp_path / name, [*vocabularies.T5_SPECIALS, *own], weights)
    result = cli("edit", "model", "--dry-run", "-e", f"merge other --only {only}")
    said = " ".join((result.stdout + result.stderr).split())
    assert warning in said if warning else "vocab-align" not in said
