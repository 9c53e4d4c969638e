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
    app.find("Unlinked Only", "button").click()
    a.wait_gone("net.embed")
    a.find("net.h.1.ln").drag_to(b.find("block.1.norm"))
    app.find("Only This One", "button").click()
    wait_for_left(app, 3)
    assert [key for key in b.texts() if "norm" in key] == ["block.0.norm", "block.2.norm"]

    a.find("net.h.0.ln").drag_to(b.find("block.0.norm"))
    app.find("link 'net.h.{n}.ln' --to 'block.{n}.norm'", "label")
    wait_for_left(app, 1)
    assert (a.texts(), b.texts()) == (["net.head", "2 × 3"], ["out", "3 × 2"])


def test_a_drop_on_a_linked_key_corrects_every_layer(launch, tmp_path):
    a = {f"h.{n}.{name}": np.full(2, n + value) for n in LAYERS for name, value in (("k", 0.25), ("q", 0.5))}
    save_file(a, tmp_path / "a.safetensors")
    save_file({f"h.{n}.query": np.zeros(2) for n in LAYERS}, tmp_path / "b.safetensors")
    app, keys_a, keys_b = open_keys(launch, "a.safetensors", "b.safetensors")

    keys_a.find("h.0.k").drag_to(keys_b.find("h.0.query"))
    app.find("All keys of B are linked, and 3 of A are left over", "label")
    keys_a.find("h.2.q").drag_to(keys_b.find("h.2.query"))
    app.find("unlink 'h.{n}.query'", "label")
    keys_b.find("h.1.query").click()

    app.find("h.1.q → h.1.query", "label")


def test_a_shape_that_does_not_fit_is_shown_and_refused(launch, models):
    app, a, b = open_keys(launch, "a.safetensors", "b.safetensors")

    a.find("net.head").drag_to(b.find("out"), drop=False)
    app.find("The shape 2 × 3 does not fit 3 × 2", "label")
    app.drop()
    app.wait_gone(re.compile("does not fit"))
    b.find("embed").drag_to(a.find("net.embed"))

    wait_for_left(app, 4)
    assert not app.find_all(re.compile("^link .*head"))


def test_the_keyboard_links_and_unlinks(launch, models):
    app, a, b = open_keys(launch, "a.safetensors", "b.safetensors")
    a.find("net.embed")

    for words in ("2.ln", "2.norm"):
        app.key("ctrl+f")
        app.type(words)
        app.key("Return")
    app.key("Return")
    wait_for_left(app, 2)
    assert b.texts() == ["block.2.norm", "2"]

    app.key("Delete")
    wait_for_left(app, 3)
    app.key("ctrl+z", "ctrl+z")
    wait_for_left(app, 5)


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

    a.find("layers.0.experts.0.up").drag_to(b.find("layers.0.experts.0.wi"))

    app.find(re.compile("^Linked 100.?000 keys$"), "label")
    app.find("Every key has its place", "label")
