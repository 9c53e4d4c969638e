"""Inspect, driven by pointer and keys, with NumPy as the judge of its figures."""

import json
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
    app.wait(
        lambda: [name for name in names(app, TREE)[1:] if name[0] != "("] == expected, f"the rows {expected}"
    )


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


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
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


def ask(app, question, text):
    app.find(re.compile(question), role="label")
    app.type(text)
    app.key("Return")


def choose(app, menu, item):
    app.find(menu, role=re.compile("button")).click()
    app.find(item, role=re.compile("menu item")).click()


def test_a_region_is_measured_copied_and_filled(launch, model, tensors):
    app = launch(model)
    app.find(TREE)
    go_to(app, "layers.1.weight")
    app.find("Heatmap").click()
    app.key("ctrl+g")
    ask(app, "^Index within", "3, -10")
    app.wait(lambda: [index for index, _ in readouts(app)] == [(3, 20)], "the cursor")
    app.key("shift+Down", "shift+Right", "shift+Right", "ctrl+c")
    part = tensors["layers.1.weight"][3:5, 20:23]
    app.find("Selection of 2 × 3")
    assert float(figure(app, "Mean")) == pytest.approx(part.mean(), rel=1e-4)
    app.find("Values copied")
    assert np.array_equal(np.loadtxt(app.desktop.clipboard().splitlines(), np.float32), part)

    app.key("7")
    ask(app, r"^Set \[3:5,20:23\]", ".5")
    app.wait(lambda: figure(app, "Minimum") == figure(app, "Maximum") == "7.5", "the new values")


@pytest.mark.slow
def test_planes_and_the_maximum(launch, tmp_path):
    kernels = np.random.default_rng(0).random((48, 3, 4, 4), np.float32)
    kernels[29, 2, 1, 3] = 9
    save_file({"conv": kernels}, tmp_path / "conv.safetensors")
    app = launch(tmp_path / "conv.safetensors")
    app.find(re.compile("shown as 48 × 48$"))
    choose(app, "Values", "Go to the Maximum")
    app.wait(lambda: readouts(app) == [((29, 2, 1, 3), 9)], "the maximum")

    app.find("Kernels", role="label").click()
    app.find("Two Axes", role="label").click()
    app.wait(lambda: region(app.find("Heatmap"))[:2] == ((0, 0, 0, 0), (0, 0, 3, 3)), "the first kernel")
    choose(app, "Values", "Go to the Maximum")
    app.wait(lambda: region(app.find("Heatmap"))[::3] == ((29, 2, 0, 0), 9), "the axes to slide")

    choose(app, "Values", "Export NumPy Array…")
    app.choose_file("Export", tmp_path / "conv.npy")
    app.find(re.compile("^Exported “"))
    assert np.array_equal(np.load(tmp_path / "conv.npy"), kernels)


@pytest.fixture
def stack(tmp_path):
    random = np.random.default_rng(0)
    tensors = {f"h.{n}.{w}": random.random((6, 5), np.float32) for n in range(5) for w in "ab"}
    tensors["h.3.b"][4, 2] = np.nan
    (tmp_path / "stack").mkdir()
    save_file(tensors | {"wide": random.random((90, 9), np.float32)}, tmp_path / "stack/model.safetensors")
    (tmp_path / "stack/config.json").write_text('{"text": {"depth": 5, "sizes": [1, 2]}, "act": "gelu"}')
    return tmp_path / "stack"


@pytest.mark.slow
def test_layers_fold_and_a_finding_leads_to_its_place(launch, stack):
    app = launch(stack)
    wait_for_names(app, ["h", "0", "a", "b", "wide"])
    app.find("+4 alike")
    for _ in range(2):
        app.find(TREE).find("Size", role="label").click()
    wait_for_names(app, ["wide", "h", "0", "a", "b"])
    app.find("Check", role="button").click()
    app.find("1 fault found")
    app.find("h.3.b", role="label")
    app.find("Show", role="button").click()
    app.wait(lambda: [index for index, _ in readouts(app)] == [(4, 2)], "the NaN")
    wait_for_names(app, ["wide", "h", "0", "a", "b", "1", "2", "3", "a", "b", "4"])


@pytest.mark.slow
def test_nodes_are_extracted(launch, stack, tmp_path):
    app = launch(stack)
    for name, file in (("0", "layer.safetensors"), ("(config)", "node.json")):
        row(app, TREE, name).click(button=3)
        app.find("Extract…", role="menu item").click()
        app.choose_file("Extract", tmp_path / file)
        app.wait((tmp_path / file).exists, "the file")
    layer, whole = load_file(tmp_path / "layer.safetensors"), load_file(stack / "model.safetensors")
    assert {key: tensor.tolist() for key, tensor in layer.items()} == {
        w: whole[f"h.0.{w}"].tolist() for w in "ab"
    }
    assert json.loads((tmp_path / "node.json").read_text()) == json.loads((stack / "config.json").read_text())


@pytest.mark.slow
def test_a_tensor_is_extracted_without_its_containers(launch, tmp_path):
    torch = pytest.importorskip("torch")
    torch.save({"encoder": {"w": torch.arange(3.0)}, "step": 1}, tmp_path / "nested.pt")
    app = launch(tmp_path / "nested.pt")
    row(app, TREE, "encoder/w").click(button=3)
    app.find("Extract…", role="menu item").click()
    app.choose_file("Extract", tmp_path / "w.pt")
    app.find(re.compile("^Exported “"))
    saved = torch.load(tmp_path / "w.pt", weights_only=True)
    assert {key: tensor.tolist() for key, tensor in saved.items()} == {"w": [0, 1, 2]}
