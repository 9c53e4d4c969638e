"""Inspect, driven by pointer and keys, with NumPy as the judge of its figures."""

import re
import subprocess

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from support.gui.views import figure, go_to, names, readouts, region, row

TREE = "Parameters"


@pytest.fixture
def tensors():
    random = np.random.default_rng(0)
    layers = {
        f"layers.{n}.{name}": random.normal(size=shape).astype(np.float32)
        for n in (1, 2, 10)
        for name, shape in (("weight", (40, 30)), ("bias", (30,)))
    }
    return layers | {
        "conv": random.normal(size=(8, 4, 3, 3)).astype(np.float32),
        "empty": np.zeros((0, 4), np.float32),
        "odd*{name}": np.ones(3, np.float16),
        "step": np.array(2**60 + 1, np.int64),
    }


@pytest.fixture
def model(tensors, tmp_path):
    save_file(tensors, tmp_path / "model.safetensors", metadata={"trained on": "<b>text</b>"})
    return tmp_path / "model.safetensors"


def wait_for_names(app, expected):
    app.wait(lambda: names(app, TREE)[1:] == expected, f"the rows {expected}")


def test_the_tree_folds_sums_and_searches(launch, model, tensors):
    app = launch(model)
    assert figure(app, "Parameters") == str(sum(tensor.size for tensor in tensors.values()))
    app.find(re.compile("<b>text</b>"), showing=False)
    layers = ["1", "bias", "weight", "2", "bias", "weight", "10", "bias", "weight"]
    wait_for_names(app, ["conv", "empty", "layers", *layers, "odd*{name}", "step"])
    assert row(app, TREE, "conv").texts() == ["conv", "8 × 4 × 3 × 3", "float32", "1.2\xa0kB"]

    row(app, TREE, "conv").click()
    app.key("Down", "Down", "Down", "Down", "Left", "Left", "Left", "Left", "ctrl+c")
    wait_for_names(app, ["conv", "empty", "layers", "odd*{name}", "step"])
    assert app.desktop.clipboard() == "layers"
    assert figure(app, "Tensors") == "6"

    search = app.find("Search Parameters")
    search.set_text("BIAS 10")
    wait_for_names(app, ["layers", "10", "bias"])
    search.set_text("layers.{n}.w*")
    wait_for_names(app, ["layers", "1", "weight", "2", "weight", "10", "weight"])
    search.set_text("nothing")
    app.find("No Results")


def test_statistics_and_values_agree_with_numpy(launch, sample_base):
    key, tensor = max(load_file(sample_base / "model.safetensors").items(), key=lambda item: item[1].size)
    exact = tensor.astype(np.float64)
    app = launch(sample_base)
    app.find(TREE)
    go_to(app, key + "{$}")
    expected = {
        "Minimum": exact.min(),
        "Maximum": exact.max(),
        "Mean": exact.mean(),
        "Deviation": exact.std(),
        "L2 norm": np.linalg.norm(exact),
    }
    assert {caption: float(figure(app, caption)) for caption in expected} == pytest.approx(expected, rel=1e-5)

    heatmap = app.find("Heatmap")
    heatmap.scroll(-12, at=(0.6, 0.4))
    heatmap.click(at=(0.6, 0.4))
    app.wait(lambda: not app.find("Zoom In", role="button").has_state("sensitive"), "the closest zoom")
    app.wait(lambda: np.ptp(region(heatmap)[:2], axis=0).max() < 9, "its picture")
    (top, left), (bottom, right), least, greatest = region(heatmap)
    part = exact[top : bottom + 1, left : right + 1]
    assert (least, greatest) == pytest.approx((part.min(), part.max()), rel=1e-5)

    [((y, x), value)] = app.wait(lambda: readouts(app), "the cursor's value")
    assert tensor.dtype.type(value) == tensor[y, x]
    app.key("Down", "Right")
    app.wait(lambda: readouts(app)[0][0] == (y + 1, x + 1), "the cursor to move")
    assert tensor.dtype.type(readouts(app)[0][1]) == tensor[y + 1, x + 1]

    heatmap.drag_to(heatmap, at=(0.8, 0.7), target_at=(0.3, 0.2))
    app.wait(lambda: region(heatmap)[0][0] > top and region(heatmap)[0][1] > left, "the pan")
    app.key("ctrl+0")
    app.wait(lambda: region(heatmap)[:2] == ((0, 0), tuple(n - 1 for n in tensor.shape)), "the whole tensor")


def test_one_nan_shows_in_a_long_table(launch, tmp_path):
    table = np.random.default_rng(0).random((250_000, 24), np.float32)
    table[187_501, 6] = np.nan
    save_file({"table": table}, tmp_path / "table.safetensors")
    app = launch(tmp_path / "table.safetensors")
    heatmap = app.find("Heatmap")
    assert region(heatmap)[:2] == ((0, 0), (249_999, 23))
    app.find(re.compile("^NaN: 1\\. Infinite: 0"))

    def magenta_place():
        box = heatmap.screen_box()
        picture = app.desktop.screenshot(tmp_path / "heatmap.png", box)
        raw = subprocess.run(["convert", picture, "-depth", "8", "rgb:-"], capture_output=True, check=True)
        pixels = np.frombuffer(raw.stdout, np.uint8).reshape(box.height, box.width, 3)
        places = np.argwhere((pixels[:-40] == (255, 0, 255)).all(axis=2))
        return len(places) > 0 and tuple(places.mean(axis=0) / (box.height, box.width))

    assert app.wait(magenta_place, "the NaN to be drawn") == pytest.approx((0.68, 0.32), abs=0.05)


def test_tensors_without_a_matrix(launch, model, tensors):
    app = launch(model)
    row(app, TREE, "step").click()
    app.find(str(2**60 + 1))
    row(app, TREE, "empty").click()
    app.find("Empty Tensor")

    row(app, TREE, "conv").click()
    app.find("Heatmap").click()
    app.key("End")
    app.wait(lambda: [index for index, _ in readouts(app)] == [(7, 3, 2, 2)], "the last element")
    assert np.float32(readouts(app)[0][1]) == tensors["conv"][-1, -1, -1, -1]

    model.write_bytes(b"overwritten")
    row(app, TREE, "weight").click()
    app.find("Could Not Read the Tensor")


def test_the_row_menu_makes_steps_and_undo_restores_the_selection(launch, model):
    app = launch(model)
    row(app, TREE, "layers").click()
    app.key("Left")
    row(app, TREE, "odd*{name}").click(button=3)
    app.find("Drop", role="menu item").click()
    wait_for_names(app, ["conv", "empty", "layers", "step"])

    app.key("ctrl+z")
    wait_for_names(app, ["conv", "empty", "layers", "odd*{name}", "step"])
    assert row(app, TREE, "odd*{name}").has_state("selected")

    row(app, TREE, "layers").click(button=3)
    app.find("Select as the Whole Model", role="menu item").click()
    wait_for_names(app, ["1", "bias", "weight", "2", "bias", "weight", "10", "bias", "weight"])


def test_ties_and_edits_are_marked(launch, model, tmp_path):
    recipe = tmp_path / "edit.recipe"
    steps = [
        f"template {model.name}",
        "link layers.1.bias --to layers.1.bias layers.2.bias",
        "link --same",
        "conform --extra drop",
        "cast conv float16",
    ]
    recipe.write_text("\n".join(["# suture recipe 1", *steps, ""]))
    app = launch(model, "--recipe", recipe)
    app.find(TREE).find("edited")
    assert row(app, TREE, "conv").texts()[:4] == ["conv", "edited", "8 × 4 × 3 × 3", "float16"]
    row(app, TREE, "bias").click()
    app.find("Tied to layers.2.bias.")
    assert len(app.find(TREE).find_all("tied")) == 2
