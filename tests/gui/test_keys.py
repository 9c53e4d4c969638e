"""The Keys view, with a real pointer and keyboard."""

import re
import runpy
import shlex

import numpy as np
import pytest
from safetensors.numpy import save_file

from support.gui.dialogs import wait_closed
from support.gui.views import go_to, names, region
from support.tiny import write_recipe

TRANSPOSE = re.compile("^(As Suggested: t|T)ranspose$")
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


def test_one_undo_takes_back_only_this_one(launch, tmp_path):
    """A drop on linked keys makes several steps, and narrowing it changes each."""
    save_file({f"h.{n}.{name}": np.zeros(2) for n in LAYERS for name in "kq"}, tmp_path / "a.safetensors")
    save_file({f"h.{n}.query": np.zeros(2) for n in LAYERS}, tmp_path / "b.safetensors")
    app, a, b = open_keys(launch, "a.safetensors", "b.safetensors")

    def wait_for_rules(*rules):
        def shown():
            return [label.name for label in app.find_all(re.compile("^(un)?link "), "label")]

        app.wait(lambda: shown()[1:] == list(rules), f"the rules {rules}")

    wide = ["unlink 'h.{n}.query'", "link 'h.{n}.q' --to 'h.{n}.query'"]
    narrow = ["unlink h.0.query", "link h.0.q --to h.0.query"]
    a.find("h.{n}.k").drag_to(b.find("h.{n}.query"))
    app.find("Only This One", "button")
    a.find("h.{n}.q").drag_to(b.find("h.{n}.query"))
    wait_for_rules(*wide)
    app.find("Only This One", "button").click()
    wait_for_rules(*narrow)

    app.key("ctrl+z")
    wait_for_rules(*wide)
    app.key("ctrl+shift+z")
    wait_for_rules(*narrow)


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
    for side, parts in (("a", ("w1", "w2")), ("b", ("gate", "up"))):
        keys = [f"h.{n}.mlp.{name}.weight" for n in LAYERS for name in parts]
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
    app.find(TRANSPOSE, "button").click()

    app.find("link net.head --to out --then transpose", "label")
    wait_for_left(app, 4)


@pytest.mark.slow
def test_a_drop_offers_the_suggested_join_in_its_own_order(launch, tmp_path):
    a = {f"h.{n}.attn.{name}.weight": np.zeros((4, 4)) for n in LAYERS for name in ("key", "query", "value")}
    save_file(a, tmp_path / "a.safetensors")
    save_file({f"h.{n}.attn.qkv.weight": np.zeros((12, 4)) for n in LAYERS}, tmp_path / "b.safetensors")
    app, a, b = open_keys(launch, "a.safetensors", "b.safetensors")
    app.find(re.compile("^Accept"), "button")

    a.find("h.{n}.attn.key.weight").drag_to(b.find("h.{n}.attn.qkv.weight"))
    app.find("As Suggested: query, key, value", "button").click()

    app.find(re.compile(r"^link \S+query\S+ \S+key\S+ \S+value\S+ --to"), "label")


@pytest.mark.slow
def test_a_stacked_weight_brings_its_bias(launch, tmp_path):
    shapes = {"weight": (5, 7), "bias": (5,)}
    a = {f"h.{n}.up.{name}": np.zeros(shape) for n in LAYERS for name, shape in shapes.items()}
    save_file(a, tmp_path / "a.safetensors")
    save_file({"s.kernel": np.zeros((3, 7, 5)), "s.bias": np.zeros((3, 5))}, tmp_path / "b.safetensors")
    app, a, b = open_keys(launch, "a.safetensors", "b.safetensors")

    a.find("h.{n}.up.weight").drag_to(b.find("s.kernel"))
    app.find("Stack the Layers on Axis 0: transpose", "button").click()

    app.find("link 'h.{n}.up.bias' --to s.bias --stack n --layer-axis 0", "label")
    app.find("0 of 2 left", "label")


@pytest.mark.slow
def test_selected_keys_join_in_order_and_a_square_kernel_asks(launch, tmp_path):
    a = {f"h.{n}.{name}.kernel": np.zeros((2, 2)) for n in LAYERS for name in "qko"}
    b = {f"h.{n}.{name}.weight": np.zeros((rows, 2)) for n in LAYERS for name, rows in (("qk", 4), ("o", 2))}
    save_file(a, tmp_path / "a.safetensors")
    save_file(b, tmp_path / "b.safetensors")
    app, a, b = open_keys(launch, "a.safetensors", "b.safetensors")

    a.find("h.{n}.o.kernel").drag_to(b.find("h.{n}.o.weight"))
    app.find("Transpose the Square Matrix?", "label")
    app.find(TRANSPOSE, "button").click()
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


def choose(app, item):
    app.find("More Ways to Link", "button").click()
    app.find(item).click()


@pytest.mark.slow
def test_drops_split_stack_unstack_and_permute(launch, cli, tmp_path):
    shapes = {"conv": (2, 3, 4, 5), "downs": (3, 7)}
    shapes |= {f"h.{n}.{name}": shape for n in LAYERS for name, shape in (("kv", (6, 2)), ("up", (5,)))}
    a = {key: np.random.default_rng(i).normal(size=shape) for i, (key, shape) in enumerate(shapes.items())}
    wanted = {"patch": a["conv"].transpose(3, 2, 0, 1), "ups": np.stack([a[f"h.{n}.up"] for n in LAYERS])}
    for n in LAYERS:
        wanted[f"block.{n}.k"], wanted[f"block.{n}.v"] = np.split(a[f"h.{n}.kv"], [2])
        wanted[f"block.{n}.down"] = a["downs"][n]
    save_file(a, tmp_path / "a.safetensors")
    save_file({key: np.zeros(array.shape) for key, array in wanted.items()}, tmp_path / "b.safetensors")
    app, keys_a, keys_b = open_keys(launch, "a.safetensors", "b.safetensors")

    for source, target, choice in (
        ("conv", "patch", "permute=3,2,0,1"),
        ("h.{n}.up", "ups", "Stack the Layers on Axis 0"),
        ("downs", "block.{n}.down", "Take the Layers From Axis 0"),
    ):
        keys_a.find(source).drag_to(keys_b.find(target))
        app.find(re.compile(f"{choice}$"), "button").click()
        app.find(re.compile(f"^link .*{re.escape(target)}"), "label")
    keys_b.find("block.{n}.k").click()
    keys_b.find("block.{n}.v").click(hold="ctrl")
    keys_b.find("block.{n}.v").drag_to(keys_a.find("h.{n}.kv"))
    app.find("Split Along Axis 0", "button").click()
    app.find(re.compile("^link .*kv"), "label")

    for item, name in (("Export as Python…", "convert.py"), ("Export as JSON…", "map.json")):
        choose(app, item)
        app.choose_file("Export Mapping", tmp_path / name)
        app.wait((tmp_path / name).exists, "the export")
    np.testing.assert_equal(runpy.run_path(str(tmp_path / "convert.py"))["convert"](a), wanted)
    steps = ["-e", "template b.safetensors", "-e", "link --map map.json", "-e", "conform"]
    cli("edit", "a.safetensors", *steps, "-o", "out.npz")
    np.testing.assert_equal(dict(np.load(tmp_path / "out.npz")), wanted)


@pytest.mark.parametrize("unstacks", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_suggestion_shows_the_layers_as_it_would_deliver_them(launch, tmp_path, unstacks):
    stack = np.arange(3 * 4 * 6.0).reshape(3, 4, 6)
    sides = [{"layers.mlp.up.weight": stack}, {f"layers.{n}.mlp.up.weight": stack[n] for n in LAYERS}]
    for side, weights in zip("ab" if unstacks else "ba", sides, strict=True):
        save_file(weights, tmp_path / f"{side}.safetensors")
    app, _, _ = open_keys(launch, "a.safetensors", "b.safetensors")
    app.find(re.compile("^Accept [0-9]"), "button")

    app.key("ctrl+f", "ctrl+f")
    app.type("1.mlp" if unstacks else "mlp")
    app.key("Return")

    heatmap = app.find("Heatmap of A")
    assert region(heatmap) == (((0, 0), (3, 5), 24, 47) if unstacks else ((0, 0, 0), (2, 3, 5), 0, 71))
    assert region(app.find("Heatmap of A − B"))[2:] == (0, 0)
    heatmap.click()
    app.key("ctrl+c")
    app.find("Values copied", "label")


@pytest.mark.slow
def test_values_suggest_what_names_cannot(launch, tmp_path):
    one, two = np.random.default_rng(0).normal(size=(2, 16, 16))
    save_file({"a": one, "b": two}, tmp_path / "a.safetensors")
    save_file({"x": two.T.copy(), "y": one}, tmp_path / "b.safetensors")
    app, _, b = open_keys(launch, "a.safetensors", "b.safetensors")

    choose(app, "Suggest by Values")
    app.find("Accept 2 Suggestions", "button")
    b.find("x").click()
    app.find("b → transpose → x", "label")
    app.find(re.compile("^Suggested: "), "label")
    app.find("Heatmap of A")
    app.find("Accept", "button").click()

    app.find("link b --to x --then transpose", "label")
    wait_for_left(app, 1, 2)


@pytest.mark.slow
def test_an_imported_map_shows_in_the_filters(launch, tmp_path):
    for side, shapes in (
        ("a", {"plain": 2, "turned": (2, 3), "short": 4, "foo": 9}),
        ("b", {"copy": 2, "round": (3, 2), "long": 5, "bar": 9, "new": 11}),
    ):
        save_file({key: np.zeros(shape) for key, shape in shapes.items()}, tmp_path / f"{side}.safetensors")
    (tmp_path / "map.csv").write_text("plain,copy\nturned,round,transpose\nshort,long\n")
    app, _, b = open_keys(launch, "a.safetensors", "b.safetensors")

    choose(app, "Import CSV or JSON…")
    app.choose_file("Import Mapping", tmp_path / "map.csv")

    shown = {"Transformed": {"round"}, "Mismatched": {"long"}, "Unsure": {"bar"}}
    for name, keys in (shown | {"Unlinked": {"long", "bar", "new"}}).items():
        app.find(name, "button").click()
        app.wait(lambda keys=keys: set(filter(str.isalpha, b.texts())) == keys, f"the filter {name}")
        app.find(name, "button").click()


@pytest.mark.slow
def test_a_drag_scrolls_the_list_at_its_edge(launch, tmp_path):
    save_file({"w": np.zeros(2)}, tmp_path / "a.safetensors")
    names = [first + second for first in "abc" for second in "abcdefghijklmnop"]
    save_file({name: np.zeros(2) for name in names}, tmp_path / "b.safetensors")
    app, a, b = open_keys(launch, "a.safetensors", "b.safetensors")
    b.find("aa")
    assert "cp" not in b.texts()

    a.find("w").drag_to(b, target_at=(0.5, 0.98), drop=False)
    b.find("cp").hover()
    app.drop()

    app.find("link w --to cp", "label")


def test_rows_stay_under_the_pointer_as_heatmaps_come_and_go(launch, tmp_path):
    keys = [first + second for first in "ab" for second in "abcdefghijklmnop"]
    weights = {key: np.zeros((2, 3, 2 + index)) for index, key in enumerate(keys)}
    for side in "ab":
        save_file(weights, tmp_path / f"{side}.safetensors")
    app, a, _ = open_keys(launch, "a.safetensors", "b.safetensors")
    app.find(re.compile("^Accept 32 "), "button")

    def places():
        return {label.name: label.box for label in a.find_all(re.compile("^[a-z]{2}$"), "label")}

    top = places()["ac"]
    a.find("ac").click()
    region(app.find("Heatmap of A"))
    before = places()
    assert before["ac"] == top
    *_, above, lowest, _ = before
    a.find(lowest).click()
    region(app.find("Heatmap of A"))
    assert places() == before
    a.find(above).click(hold="ctrl")
    app.wait_gone("Heatmap of A")
    assert places() == before


@pytest.mark.slow
def test_rows_stay_put_when_a_selection_needs_more_room(launch, tmp_path):
    """In a narrow window, with reasons that may wrap and tensors of many axes."""
    keys = [first + second for first in "ab" for second in "abcdefghijklmnop"]
    save_file({key: np.zeros((2, 3, 4, 5, 6)) for key in keys}, tmp_path / "a.safetensors")
    app, a, _ = open_keys(launch, "a.safetensors", "a.safetensors")
    app.find(re.compile("^Accept 32 "), "button")
    app.resize(640, 800)
    a.scroll(3)
    row = a.find_all(re.compile("^[a-z]{2}$"), "label")[3]
    before = row.screen_box()

    row.click()
    region(app.find("Heatmap of A"))
    assert row.screen_box() == before


@pytest.mark.slow
def test_the_first_heatmaps_do_not_hide_their_row(launch, tmp_path):
    keys = [first + second for first in "ab" for second in "abcdefghijklmnop"]
    save_file({key: np.zeros((2, 3)) for key in keys}, tmp_path / "a.safetensors")
    app, a, _ = open_keys(launch, "a.safetensors", "a.safetensors")
    app.find(re.compile("^Accept 32 "), "button")
    row = a.find_all(re.compile("^[a-z]{2}$"), "label")[-2]

    row.click()
    heatmap = app.find("Heatmap of A")
    app.wait(lambda: row.screen_box()[1] < heatmap.screen_box()[1] - 50, "the row above the heatmaps")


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


@pytest.mark.slow
def test_the_focus_stays_by_the_list_when_its_row_is_filtered_out(launch, models):
    app, _, b = open_keys(launch, "a.safetensors", "b.safetensors")
    app.find(re.compile("^Accept 5 "), "button")
    app.find("Unlinked", "button").activate()

    b.find("out").click()
    app.key("Return")
    wait_for_left(app, 4)
    app.wait(lambda: any(row.has_state("focused") for row in b.find_all(role="list item")), "a focused row")

    search = app.find_all(role="search box")[1]
    search.set_text("embed")
    app.key("Return", "Return")
    wait_for_left(app, 3)
    app.type("norm")
    app.wait(lambda: search.text() == "norm", "the next search")


@pytest.mark.parametrize("by_key", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_shortcuts_work_as_soon_as_the_view_is_shown(launch, models, by_key):
    app = launch("a.safetensors", "b.safetensors")
    tab = app.find("Keys", "tab")
    if by_key:
        app.key("alt+4")
    else:
        tab.click()
    app.find(re.compile("^Accept 5 "), "button")

    app.key("ctrl+l")
    dialog = app.window("Write a Rule")
    app.key("Escape")
    wait_closed(app, dialog)
    app.key("ctrl+Return")
    wait_for_left(app, 0)


@pytest.mark.slow
def test_shortcuts_go_to_the_shown_view_wherever_the_focus_is(launch, models):
    app = launch("a.safetensors", "b.safetensors")
    app.find("Keys", "tab").click()
    app.find(re.compile("^Accept 5 "), "button")
    app.find("Inspect", "tab").click()
    go_to(app, "net.")
    app.find("Histogram")
    app.find("Model B", "button").click()
    app.key("Escape", "ctrl+l", "ctrl+Return", "ctrl+c")
    app.wait(lambda: app.desktop.clipboard() == "net.embed", "the key to be copied")
    app.key("ctrl+g")
    app.find(re.compile("^Index within"))
    app.key("Escape")
    app.find("Model B", "button").click()
    before = names(app, "Parameters")
    app.key("Escape", "ctrl+t", "ctrl+t")
    app.wait(lambda: names(app, "Parameters") != before, "another order")

    assert [window.name for window in app.windows()] == ["a.safetensors"]


def first_rule(app):
    app.key("ctrl+l")
    dialog = app.window("Write a Rule")
    text = dialog.find("Rule", "text box").text()
    add = dialog.find("Add Rule", "button")
    app.wait(lambda: add.has_state("sensitive"), f"{text!r} to link something")
    app.key("Escape")
    wait_closed(app, dialog)
    return text.strip()


def test_a_rule_starts_from_the_suggestion_or_the_chosen_rows(launch, tmp_path):
    a = {f"h.{n + 1}.up.weight": np.zeros((2, 3)) for n in LAYERS}
    b = {f"h.{n}.up.weight": np.zeros((3, 2)) for n in LAYERS}
    b |= {f"h.{n}.zeta": np.zeros(6) for n in LAYERS}
    save_file(a, tmp_path / "a.safetensors")
    save_file(b, tmp_path / "b.safetensors")
    app, a, _ = open_keys(launch, "a.safetensors", "b.safetensors")

    a.find("h.{n}.up.weight").click()
    app.find("Accept", "button")
    assert first_rule(app) == "link 'h.{n}.up.weight' --to 'h.{n-1}.up.weight' --then transpose"

    app.find_all(role="search box")[1].set_text("2.zeta")
    app.key("Return")
    app.wait_gone("Accept", "button")
    assert first_rule(app) == "link 'h.2.up.weight' --to 'h.2.zeta'"


@pytest.mark.slow
def test_a_rule_starts_from_all_that_a_linked_row_does(launch, tmp_path):
    a = {f"h.{n}.{name}": np.zeros(shape) for n in LAYERS for name, shape in (("up", (2, 5)), ("kv", 14))}
    b = {f"g.{n}.{name}": np.zeros(size) for n in LAYERS for name, size in (("k", 6), ("v", 8), ("down", 9))}
    parts = [f"{s}.{n}.norm.weight" for s in range(4) for n in range(s + 2)]
    a |= {"downs": np.zeros((3, 9))} | {f"stage.{part}": np.zeros(11) for part in parts}
    b |= {"ups": np.zeros((3, 5, 2))} | {f"net.stage.{part}": np.zeros(11) for part in parts}
    save_file(a, tmp_path / "a.safetensors")
    save_file(b, tmp_path / "b.safetensors")
    rules = {
        "h.{n}.up": "link 'h.{n}.up' --to ups --then transpose --stack n",
        "h.{n}.kv": "link 'h.{n}.kv' --to 'g.{n}.k' 'g.{n}.v' --axis 0",
        "downs": "link downs --to 'g.{n}.down' --unstack n",
    }
    one = "link stage.0.0.norm.weight --to net.stage.0.0.norm.weight"
    recipe = write_recipe(tmp_path, "template b.safetensors", *rules.values(), one)
    app, a, _ = open_keys(launch, "a.safetensors", "b.safetensors", "--recipe", recipe)
    app.find(re.compile("^Accept 13 "), "button")

    for row, rule in rules.items():
        a.find(row).click()
        app.key("ctrl+l")
        dialog = app.window("Write a Rule")
        line = dialog.find("Rule", "text box").text()
        assert shlex.split(re.sub(r"\\|\{\$\}", "", line)) == shlex.split(rule)
        app.key("Escape")
        wait_closed(app, dialog)
    a.find("stage.{n}.{m}.norm.weight").click()
    app.key("ctrl+l")
    app.window("Write a Rule").find("Linked 13 keys.", "label")


def test_finishing_folds_the_layers_and_saving_tells_of_losses_first(launch, tmp_path):
    long = "h.{}." + "a_long_module_name." * 8 + "weight"
    shared = {f"h.{n}.ln": np.zeros(2) for n in range(40)}
    a = {f"h.{n}.{name}": np.zeros(3) for n in range(40) for name in ("count", "wide")}
    b = {key: np.zeros(4) for n in range(40) for key in (long.format(n), f"h.{n}.wide")}
    save_file(shared | a | {"pooler": np.zeros(5)}, tmp_path / "a.safetensors")
    save_file(shared | b, tmp_path / "b.safetensors")
    app, _, _ = open_keys(launch, "a.safetensors", "b.safetensors")
    app.find("Link Same Names", "button").click()
    app.find("Finish Mapping", "button").click()

    dialog = app.window("Finish Mapping")
    texts = dialog.texts(showing=False)
    assert [text for text in texts if re.match(r"h\.|pooler", text)] == [
        long.format("{n}"),
        "h.{n}.wide",
        "h.{n}.count",
        "pooler",
    ]
    assert texts.count("40 times") == 3
    assert "The shape 3 does not fit 4" in texts
    name = dialog.find(long.format("{n}")).box
    assert name & dialog.box == name

    for choice in ["Use the values that B has", "Use the values of B instead", "Drop them"]:
        dialog.find(choice, "label").click()
    dialog.find("Finish", "button").click()
    app.find(re.compile("^conform"), "label")
    app.key("ctrl+shift+s")
    account = app.window("Save As").find("What Will Be Saved", "list")
    account.find("link --same", showing=False)
    wanted = re.compile("Output|40 keys are not linked|Dropped|Filled|template ")
    found = [match[0] for match in map(wanted.match, account.texts(showing=False)) if match]
    assert found == ["40 keys are not linked", "Dropped", "Filled", "Output", "template "]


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
