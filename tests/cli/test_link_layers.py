"""Stacks whose keys count from another number, and what is said of links that lose values or do not fit."""

import re
import runpy

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

STACK = np.arange(24, dtype=np.float32).reshape(4, 2, 3)


@pytest.fixture
def edit(cli, tmp_path):
    """Maps the arrays `a` onto zeros in the shapes of `b`."""

    def edit(a, b, *rules, status=0):
        save_file({key: np.ascontiguousarray(x) for key, x in a.items()}, tmp_path / "a.safetensors")
        save_file({key: np.zeros(x.shape, x.dtype) for key, x in b.items()}, tmp_path / "b.safetensors")
        (tmp_path / "rules").write_text("\n".join(["template b.safetensors", *rules, "conform"]))
        result = cli(
            "edit", "a.safetensors", "-f", "rules", "-o", "out.safetensors", "--force", status=status
        )
        if status == 0:
            np.testing.assert_equal(load_file(tmp_path / "out.safetensors"), b)
        return result.stderr

    return edit


@pytest.mark.parametrize("formula", ["n+1", "2*n+3", "3-n"])
@pytest.mark.parametrize("way", ["stack", "unstack"])
def test_layers_count_from_any_number(cli, edit, tmp_path, formula, way):
    numbers = {"n+1": [1, 2, 3, 4], "2*n+3": [3, 5, 7, 9], "3-n": [3, 2, 1, 0]}[formula]
    sides = [
        ({f"h.{n}.w": x for n, x in zip(numbers, STACK, strict=True)}, f"'h.{{{formula}}}.w'"),
        ({"w": STACK}, "w"),
    ]
    (a, source), (b, target) = sides if way == "stack" else sides[::-1]

    assert edit(a, b, f"link {source} --to {target} --{way} n") == ""

    for kind in "csv", "json", "py":
        cli("mapping", "a.safetensors", "-f", "rules", "-o", f"map.{kind}")
    np.testing.assert_equal(runpy.run_path(str(tmp_path / "map.py"))["convert"](a), b)
    edit(a, b, "link --map map.json")
    edit(a, b, "link --map map.csv")
    cli("mapping", "a.safetensors", "-f", "rules", "-o", "map.recipe")
    assert cli.hashes("a.safetensors", "-f", "map.recipe") == cli.hashes("out.safetensors")
    assert formula != "n+1" or "--map" not in (tmp_path / "map.recipe").read_text()


def test_every_pattern_of_a_rule_counts_alike(edit):
    b = {f"h.{n + 1}.q": x[:1] for n, x in enumerate(STACK)} | {
        f"g.{n}.k": x[1:] for n, x in enumerate(STACK)
    }

    assert edit({"w": STACK}, b, "link w --to 'h.{n+1}.q' 'g.{n}.k' --unstack n --axis 0") == ""


@pytest.mark.parametrize(
    ("number", "message"),
    [("n", "Write the template’s number as {n+1}"), ("n-1", "as {n+1}"), ("n//2", "cannot be worked out")],
)
def test_a_wrong_count_is_explained(edit, number, message):
    b = {f"h.{n + 1}.w": x for n, x in enumerate(STACK)}

    assert message in edit({"w": STACK}, b, f"link w --to 'h.{{{number}}}.w' --unstack n", status=2)


def test_the_layer_axis_may_count_from_the_last(edit):
    layers = {f"h.{n}": x for n, x in enumerate(STACK)}
    last = {"w": np.moveaxis(STACK, 0, -1)}

    edit(layers, last, "link 'h.{n}' --to w --stack n --layer-axis -1")
    edit(
        layers, {"w": STACK.reshape(4, 6).T}, "link 'h.{n}' --to w --stack n --layer-axis -1 --then reshape=6"
    )
    edit(last, layers, "link w --to 'h.{n}' --unstack n --layer-axis -1")
    assert "no such axis" in edit(last, layers, "link w --to 'h.{n}' --unstack n --layer-axis -4", status=2)
    assert "no such axis" in edit(layers, last, "link 'h.{n}' --to w --stack n --layer-axis -4", status=2)


@pytest.mark.parametrize("rule", ["link h.0 h.1 --to w", "link 'h.{n}' --to w --stack n"])
def test_mixed_types_are_named_with_a_way_out(edit, rule):
    a = {"h.0": STACK[0].astype(np.float16), "h.1": STACK[1]}
    b = {"w": STACK[:2] if "stack" in rule else STACK[:2].reshape(4, 3)}

    said = edit(a, b, rule, status=2)

    assert "“h.0” is float16 and “h.1” is float32" in said and "--then cast=float32" in said
    edit(a, b, f"{rule} --then cast=float32")


def test_a_part_that_no_link_takes_is_a_loss(edit, tmp_path):
    a, ends = {"qkv": STACK}, {"q": STACK[:2], "v": STACK[3:]}
    loss = "only a part of 1 tensor, and the rest is dropped: qkv"
    (tmp_path / "map").write_text('qkv,q,"unstack=0,1"')

    assert loss in edit(a, ends, "link qkv --to q k v --sizes 2,1,1")
    assert loss in edit(a, {"q": STACK[1]}, "link --map map")
    assert (
        edit(
            a,
            ends | {"m": STACK[2:3]},
            "link qkv --to q k v --sizes 2,1,1",
            "link qkv --to x m y --sizes 2,1,1",
        )
        == ""
    )
    assert edit(a, ends | a, "link qkv --to q k v --sizes 2,1,1", "link --same") == ""


def test_conform_offers_the_operation_that_fits(edit):
    a = {f"h.{n}.w": x for n, x in enumerate(STACK)} | {"conv": STACK, "square": STACK[0, :, :2]}
    b = {key: x.T for key, x in a.items()} | {"square": a["square"]}

    said = edit(a, b, "link --same", status=2).partition("error:")[2]

    assert said.index("--then transpose") < said.index("--mismatch template")
    assert "Square matrices such as “square”" in said
    edit(a, b, "link --same", *re.findall("“(link .*?)”", said))
    assert "--then" not in edit({"w": STACK}, {"w": STACK[1:]}, "link --same", status=2)
    said = edit({"w": STACK}, {"h.0": STACK[0].T}, "link w --to 'h.{n}' --unstack n", status=2)
    assert "would fit if its link had --then transpose: h.0" in said
