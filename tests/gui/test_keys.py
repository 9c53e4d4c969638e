"""The Keys view, with a real pointer and keyboard."""

import re

import numpy as np
import pytest
from safetensors.numpy import save_file

LAYERS = range(3)


@pytest.fixture
def models(tmp_path):
    """B calls its layers' `ln` `norm`, has no prefix, and has a head of another shape."""
    generator = np.random.default_rng(0)
    a = {"net.embed": (4, 2), "net.head": (2, 3)} | {f"net.h.{n}.ln": (2,) for n in LAYERS}
    b = {"embed": (4, 2), "out": (3, 2)} | {f"block.{n}.norm": (2,) for n in LAYERS}
    a, b = ({key: generator.normal(size=shape) for key, shape in side.items()} for side in (a, b))
    save_file(a, tmp_path / "a.safetensors")
    save_file(b, tmp_path / "b.safetensors")


def open_keys(launch, *paths):
    app = launch(*paths)
    app.find("Keys", "tab").click()
    return app, app.find("Keys of A"), app.find("Keys of B")


def wait_for_left(app, count, total=5):
    counts = [f"{count} of {total} left"] * 2
    app.wait(
        lambda: [w.name for w in app.find_all(re.compile(" left$"), "label")] == counts, f"{count} keys left"
    )


def test_one_drop_links_every_layer(launch, models):
    app, a, b = open_keys(launch, "a.safetensors", "b.safetensors")

    app.find("Link Same Names", "button").click()
    wait_for_left(app, 4)
    app.find("Unlinked", "button").activate()
    a.wait_gone("net.embed")
    a.find("net.h.{n}.ln").drag_to(b.find("block.{n}.norm"))
    app.find("Only This One", "button").click()
    wait_for_left(app, 3)
    b.find("2 of 3 open")

    a.find("net.h.{n}.ln").drag_to(b.find("block.{n}.norm"))
    app.find("link 'net.h.{n}.ln' --to 'block.{n}.norm'", "label")
    wait_for_left(app, 1)
    assert b.texts() == ["out", "3 × 2"]


@pytest.mark.slow
def test_a_drop_on_a_linked_key_corrects_every_layer(launch, tmp_path):
    a = {f"h.{n}.{name}": np.full(2, n + value) for n in LAYERS for name, value in (("k", 0.25), ("q", 0.5))}
    save_file(a, tmp_path / "a.safetensors")
    save_file({f"h.{n}.query": np.zeros(2) for n in LAYERS}, tmp_path / "b.safetensors")
    app, keys_a, keys_b = open_keys(launch, "a.safetensors", "b.safetensors")

    keys_a.find("h.{n}.k").drag_to(keys_b.find("h.{n}.query"))
    app.find("All keys of B are linked, and 3 of A are left over", "label")
    keys_a.find("h.{n}.q").drag_to(keys_b.find("h.{n}.query"))
    app.find("unlink 'h.{n}.query'", "label")
    keys_b.find("h.{n}.query").click()

    app.find("h.{n}.q → h.{n}.query", "label")


@pytest.mark.slow
def test_a_drop_against_the_selected_suggestion_selects_the_new_partner(launch, tmp_path):
    for side, names in (("a", ("w1", "w2")), ("b", ("gate", "up"))):
        keys = [f"h.{n}.mlp.{name}.weight" for n in LAYERS for name in names]
        save_file({key: np.zeros((4, 2)) for key in keys}, tmp_path / f"{side}.safetensors")
    app, a, b = open_keys(launch, "a.safetensors", "b.safetensors")
    b.find("h.{n}.mlp.gate.weight").click()
    app.find("Accept", "button")

    a.find("h.{n}.mlp.w2.weight").drag_to(b.find("h.{n}.mlp.gate.weight"))

    app.find("h.{n}.mlp.w2.weight → h.{n}.mlp.gate.weight", "label")


def test_another_shape_is_refused_or_gets_an_operation(launch, models):
    app, a, b = open_keys(launch, "a.safetensors", "b.safetensors")

    a.find("net.embed").drag_to(b.find("out"), drop=False)
    app.find("The shape 4 × 2 does not fit 3 × 2", "label")
    app.drop()
    app.wait_gone(re.compile("does not fit"))
    b.find("out").drag_to(a.find("net.head"))
    app.find("Transpose", "button").click()

    app.find("link net.head --to out --then transpose", "label")
    wait_for_left(app, 4)


@pytest.mark.slow
def test_selected_keys_join_in_order_and_a_square_kernel_asks(launch, tmp_path):
    a = {f"h.{n}.{name}.kernel": np.zeros((2, 2)) for n in LAYERS for name in "qko"}
    b = {f"h.{n}.{name}.weight": np.zeros((rows, 2)) for n in LAYERS for name, rows in (("qk", 4), ("o", 2))}
    save_file(a, tmp_path / "a.safetensors")
    save_file(b, tmp_path / "b.safetensors")
    app, a, b = open_keys(launch, "a.safetensors", "b.safetensors")

    a.find("h.{n}.o.kernel").drag_to(b.find("h.{n}.o.weight"))
    app.find("Transpose the Square Matrix?", "label")
    app.find("Transpose", "button").click()
    app.find("link 'h.{n}.o.kernel' --to 'h.{n}.o.weight' --then transpose", "label")
    a.find("h.{n}.q.kernel").click()
    a.find("h.{n}.k.kernel").click(hold="ctrl")
    a.find("h.{n}.k.kernel").drag_to(b.find("h.{n}.qk.weight"))
    app.find("Join Along Axis 0: transpose", "button").click()

    app.find(
        "link 'h.{n}.q.kernel' 'h.{n}.k.kernel' --to 'h.{n}.qk.weight' --then transpose --axis 0", "label"
    )


@pytest.mark.slow
def test_a_sub_tree_drags_a_rule_is_previewed_and_the_mapping_exports(launch, tmp_path):
    for side, module, last in (("a", "attn", "x"), ("b", "mix", "y")):
        keys = [f"h.{n}.{module}.{name}" for n in LAYERS for name in "qkv"] + [last]
        save_file({key: np.zeros(2) for key in keys}, tmp_path / f"{side}.safetensors")
    app, a, b = open_keys(launch, "a.safetensors", "b.safetensors")

    a.find("h.{n}.attn").drag_to(b.find("h.{n}.mix"))
    wait_for_left(app, 1, 10)
    app.key("ctrl+f", "ctrl+l")
    dialog = app.window("Write a Rule")
    dialog.find("Rule").set_text("link x --to y --then cast=fp16")
    dialog.find("x → cast=float16 → y")
    dialog.find("Add Rule", "button").click()
    wait_for_left(app, 0, 10)
    app.find("More Ways to Link", "button").click()
    app.find("Export as CSV…").click()
    app.choose_file("Export Mapping", tmp_path / "map.csv")

    app.wait((tmp_path / "map.csv").exists, "the export")
    assert "x,y,cast=float16" in (tmp_path / "map.csv").read_text().splitlines()


def test_the_keyboard_links_and_unlinks(launch, models):
    app, a, b = open_keys(launch, "a.safetensors", "b.safetensors")
    a.find("net.embed")

    for words in ("2.ln", "2.norm"):
        app.key("ctrl+f")
        app.type(words)
        app.key("Return")
    app.key("Return")
    wait_for_left(app, 4)
    assert b.texts() == ["block.{n}.norm", "2 of 3 open", "2", "block.2.norm", "2"]

    app.key("Delete")
    wait_for_left(app, 5)
    app.key("ctrl+z")
    wait_for_left(app, 4)
    app.find(re.compile("^Accept 4 "), "button")
    app.key("ctrl+Return")
    wait_for_left(app, 0)


def test_without_b_the_view_says_what_to_open(launch, models):
    app = launch("a.safetensors")
    app.find("Keys", "tab").click()

    app.find("Open File as B…", "button")
    assert not app.find_all("Keys of A")


@pytest.mark.slow
def test_a_hundred_thousand_keys(launch, tmp_path):
    one = np.zeros(1, np.float32)
    for name in ("up", "wi"):
        weights = {f"layers.{n}.experts.{e}.{name}": one for n in range(100) for e in range(1000)}
        save_file(weights, tmp_path / f"{name}.safetensors")
    app, a, b = open_keys(launch, "up.safetensors", "wi.safetensors")

    a.find("layers.{n}.experts.{m}.up").drag_to(b.find("layers.{n}.experts.{m}.wi"))

    app.find(re.compile("^Linked 100.?000 keys$"), "label")
    app.find("Every key has its place", "label")
