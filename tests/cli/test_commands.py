"""What each command prints and writes."""

import re
import shlex

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file, save_file

from support.tensors import tensor_hashes

TENSORS = {
    "layer.10.w": np.arange(6, dtype=np.float32).reshape(2, 3),
    "layer.2.w": np.array([-1, 0, np.nan, 3], dtype=np.float16),
    "steps": np.array(7),
}
MAGENTA = (255, 0, 255)


@pytest.fixture
def save(tmp_path):
    def save(name, tensors, **options):
        save_file(tensors, tmp_path / f"{name}.safetensors", **options)
        return tmp_path / f"{name}.safetensors"

    return save


@pytest.fixture
def model(save):
    return save("model", TENSORS, metadata={"note": "mine"})


def cells(text):
    return [re.split(r"\s{2,}", line) for line in text.splitlines()]


def test_ls(cli, model):
    listing = cli.json("ls", model)
    assert {row["key"]: (row["dtype"], tuple(row["shape"])) for row in listing["tensors"]} == {
        key: (str(tensor.dtype), tensor.shape) for key, tensor in TENSORS.items()
    }
    assert (listing["format"], listing["parameters"], listing["tied"]) == ("safetensors", 11, [])
    assert (listing["values"], listing["metadata"]) == ({}, {"note": "mine"})
    assert cli.hashes(model) == tensor_hashes(TENSORS)


def test_ls_sorts_as_people_do(cli, model):
    rows = cells(cli("ls", model).stdout)
    assert [row[:3] for row in rows[:4]] == [
        ["KEY", "TYPE", "SHAPE"],
        ["layer.2.w", "float16", "[4]"],
        ["layer.10.w", "float32", "[2, 3]"],
        ["steps", "int64", "[]"],
    ]
    assert ["Parameters:", "11"] in rows


def test_steps_and_recipes_apply_in_the_order_given(cli, model, tmp_path):
    (tmp_path / "middle.recipe").write_text("# suture recipe 1\nrename one two\n")
    steps = ["-e", "rename steps one", "-f", "middle.recipe", "-e", "rename two three", "--step=keep three"]
    assert list(cli.hashes(model, *steps)) == ["three"]


def test_stats_of_a_pattern(cli, model):
    heading, row = cells(cli("stats", model, "layer.2").stdout)
    shown = dict(zip(heading, row, strict=False))
    assert [shown[name] for name in ("MIN", "MAX", "MEAN", "ZEROS", "NaN")] == ["-1", "3", "0.6667", "1", "1"]
    assert "layer.2" in cli.error("stats", model, "lyer.2")


def test_diff_lists_what_differs(cli, model, save):
    other = save(
        "other", {"layer.10.w": TENSORS["layer.10.w"].T.copy(), "steps": np.array(9), "new": np.ones(1)}
    )
    rows = cli.json("diff", model, other, status=1)["tensors"]
    assert {row["key"]: row["status"] for row in rows} == {
        "layer.10.w": "shape",
        "layer.2.w": "only_a",
        "steps": "changed",
        "new": "only_b",
    }
    text = cells(cli("diff", model, other, status=1).stdout)
    assert ["layer.10.w", "other shape", "0", "0", "0", "1.000000", "0%", "same after a transpose"] in text
    assert ["steps", "changed", "2", "2", "0.2857", "1.000000", "100%"] in text
    assert cli("diff", model, model).stdout == "No differences. (same: 3)\n"
    assert "layer.2.w" in cli("diff", model, model, "--all").stdout


@pytest.mark.parametrize("prefix", ["module.", "state_dict/_orig_mod.", "it's {odd} $x*."])
@pytest.mark.parametrize("other_prefix", ["", "bert."])
@pytest.mark.parametrize("order", [1, -1])
def test_a_wrapper_gets_a_hint_that_works(cli, save, prefix, other_prefix, order):
    pair = [
        save(name, {start + key: tensor for key, tensor in TENSORS.items()})
        for name, start in [("a", prefix), ("b", other_prefix)][::order]
    ]
    result = cli("diff", *pair, "--json", status=1)
    assert {row["status"] for row in result.json()["tensors"]} == {"only_a", "only_b"}
    assert shlex.split(result.stderr.partition("add: ")[2]) == ["-e", result.json()["hint"]]
    assert "hint" not in cli.json("diff", *pair, "-e", result.json()["hint"])


def test_no_hint_for_a_chance_likeness(cli, save):
    a = save("a", {**TENSORS, "head.bias": np.ones(1)})
    b = save("b", {**TENSORS, "bias": np.ones(1)})
    assert "hint" not in cli.json("diff", a, b, status=1)


def read_map(result, folder):
    area = result["map"]
    pixels = np.array(Image.open(folder / result["path"]).convert("RGB"))
    return pixels[area["y"] : area["y"] + area["height"], area["x"] : area["x"] + area["width"]]


def test_heatmap_shows_one_nan_and_one_outlier(cli, save, tmp_path):
    table = np.random.default_rng(0).normal(size=(3000, 2000)).astype(np.float16)
    table[2995, 11], table[1234, 1500] = np.nan, 500
    run = cli("heatmap", save("table", {"w": table}), "w", "-o", "w.png", "--size", "200x300", "--json")
    assert "--range symlog" in run.stderr
    result = run.json()
    pixels = read_map(result, tmp_path)
    assert np.argwhere((pixels == MAGENTA).all(axis=2)).tolist() == [[299, 1]]
    assert np.argwhere(pixels.max(axis=2) < 128).tolist() == [[123, 150]]
    assert result["legend"] == {"low": -500, "high": 500}


def test_heatmap_against_another_model(cli, model, save, tmp_path):
    other = save("other", {"layer.10.w": TENSORS["layer.10.w"] + [[0, 0, 2], [-1, 0, 0]]})
    result = cli.json("heatmap", model, "*.10.w", "--against", other, "-o", "d.png", "--size", "3x2")
    red, _, blue = read_map(result, tmp_path).astype(int).transpose(2, 0, 1)
    assert np.round((red - blue) / 100).clip(-1, 1).tolist() == [[0, 0, -1], [1, 0, 0]]
    assert (result["min"], result["max"]) == (-2, 1)
    assert "other.safetensors" in cli.error("heatmap", model, "steps", "--against", other, "-o", "e.png")


def test_heatmap_refuses(cli, model, tmp_path):
    assert "layer.10.w" in cli.error("heatmap", model, "layer", "-o", "w.png")
    cli("heatmap", model, "steps", "-o", "w.png")
    assert "w.png" in cli.error("heatmap", model, "steps", "-o", "w.png")
    cli("heatmap", model, "steps", "-o", "w.png", "--force")
    cli.error("heatmap", model, "steps", "-o", model, "--force")
    assert load_file(model).keys() == TENSORS.keys()


def test_edit_replaces_only_when_told(cli, model, tmp_path):
    out = tmp_path / "out.safetensors"
    assert "drop steps" in cli("edit", model, "-e", "drop steps", "-o", out, "--dry-run").stdout
    assert cli.json("edit", model, "-e", "drop steps", "--dry-run")["dry_run"]
    assert not out.exists()

    cli("edit", model, "-e", "drop steps", "-o", out)
    assert cli.json("edit", model, "-o", out, status=2)["error"]["code"] == "exists"
    assert len(load_file(out)) == 2
    cli("edit", model, "-o", out, "--force")
    assert len(load_file(out)) == 3
    cli("edit", out, "--in-place", "-e", "keep steps")
    assert list(load_file(out)) == ["steps"]


@pytest.mark.parametrize(("size", "shards"), [("2KB", 4), ("2KiB", 2), ("0.003 mb", 2), ("1024", 4)])
def test_edit_shards(cli, save, tmp_path, size, shards):
    source = save("source", {name: np.ones(1024, np.uint8) for name in "abcd"})
    cli("edit", source, "-o", "out/", "--shard-size", size)
    assert len(list((tmp_path / "out").glob("*.safetensors"))) == shards
