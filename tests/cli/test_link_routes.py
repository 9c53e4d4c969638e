"""Links with operations, and their export and import, judged by NumPy and PyTorch."""

import csv
import json
import runpy
import shlex

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

LAYERS = range(3)
HOSTILE = '=1+"x",\\\'y\né'
RULES = [
    "link --same",
    "link 'h.{n}.fc' --to 'b.{n+1}.fc' --then transpose",
    "link 'h.{n}.q' --to 'b.{2*n}.q' --then rotary=2",
    "link 'h.{n}.k' --to 'b.{n}.k' --then unrotary=2 cast=fp16",
    r"link --regex '^h\.(\d)\.one$' 'h.\1.two' --to 'b.\1.both' --then reshape=2,-1 transpose --axis -1",
    "link conv --to patch --then permute=3,2,0,1",
    "link fused --to f.q f.absent f.v --sizes 3,1,2 --then transpose",
    "link 'h.{n}.up' --to ups --stack n --layer-axis 1",
    "link downs --to 'b.{n}.down' --unstack n --then transpose",
    "link g.q g.k --to g.qk --groups 2",
    "link g.qkv --to g.x g.y --axis 1 --groups 2",
    "link --replace kernel=weight --then transpose",
    "link half --to half_a half_b --then cast=float16",
]


@pytest.fixture
def wanted(tmp_path):
    """Saves the model `a`, the template `b` and `rules`, and gives what they should make."""
    shapes = {"same": 2, HOSTILE: 2, "conv": (2, 2, 3, 4), "fused": (2, 6), "downs": (3, 2, 4), "half": 3}
    shapes |= {"d.kernel": (3, 3), "spare": 1, "g.q": (4, 3), "g.k": (2, 3), "g.qkv": (3, 6)}
    layer = {
        "fc.weight": (3, 3),
        "fc.bias": 3,
        "q": (12, 2),
        "k": 12,
        "one": (2, 2, 2),
        "two": 8,
        "up": (2, 4),
    }
    shapes |= {f"h.{n}.{name}": shape for n in LAYERS for name, shape in layer.items()}
    generator = np.random.default_rng(0)
    a = {key: generator.normal(size=shape).astype(np.float32) for key, shape in shapes.items()}

    b = {"same": a["same"], HOSTILE: a[HOSTILE], "patch": a["conv"].transpose(3, 2, 0, 1)}
    b |= {"f.q": a["fused"].T[:3], "f.v": a["fused"].T[4:], "d.weight": a["d.kernel"].T}
    b |= dict.fromkeys(["half_a", "half_b"], a["half"].astype(np.float16))
    b["g.qk"] = np.vstack([a["g.q"], a["g.k"]])[[0, 1, 4, 2, 3, 5]]
    b |= {"g.x": a["g.qkv"][:, [0, 1, 3, 4]], "g.y": a["g.qkv"][:, [2, 5]]}
    b["ups"] = np.stack([a[f"h.{n}.up"] for n in LAYERS], 1)
    for n in LAYERS:
        b[f"b.{n + 1}.fc.weight"], b[f"b.{n + 1}.fc.bias"] = a[f"h.{n}.fc.weight"].T, a[f"h.{n}.fc.bias"]
        b[f"b.{2 * n}.q"] = a[f"h.{n}.q"][[0, 2, 4, 1, 3, 5, 6, 8, 10, 7, 9, 11]]
        b[f"b.{n}.k"] = a[f"h.{n}.k"][[0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11]].astype(np.float16)
        b[f"b.{n}.both"] = np.concatenate([a[f"h.{n}.{p}"].reshape(2, -1).T for p in ("one", "two")], -1)
        b[f"b.{n}.down"] = a["downs"][n].T
    b["new"] = np.zeros(2, np.float32)
    save_file(a, tmp_path / "a.safetensors")
    save_file(
        {key: np.zeros(array.shape, np.float32) for key, array in b.items()}, tmp_path / "b.safetensors"
    )
    write_recipe(tmp_path / "rules", *RULES)
    return b


def write_recipe(path, *links):
    lines = ["# suture recipe 1", "template b.safetensors", *links, "conform --missing template --extra drop"]
    path.write_text("\n".join(lines))


def apply(cli, tmp_path, recipe):
    account = cli.json("edit", "a.safetensors", "-f", recipe, "-o", "out.npz", "--force")
    return dict(np.load(tmp_path / "out.npz")), account


def assert_same(found, wanted):
    assert found.keys() == wanted.keys()
    for key, array in wanted.items():
        np.testing.assert_array_equal(found[key], array, err_msg=key, strict=True)


def test_every_route_gives_numpys_values_and_is_accounted_for(cli, wanted, tmp_path):
    found, account = apply(cli, tmp_path, "rules")

    assert_same(found, wanted)
    assert sorted(account["copied"]) == [HOSTILE, "same"]
    assert account["renamed"] == [f"b.{n + 1}.fc.bias" for n in LAYERS]
    assert (account["cast"], account["dropped"]) == (["half_a", "half_b"], ["spare"])
    lists = ["copied", "renamed", "cast", "transformed", "kept_from_template"]
    assert sorted(key for name in lists for key in account[name]) == sorted(wanted)


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_the_python_function_gives_the_same_tensors(cli, wanted, tmp_path, library):
    cli("mapping", "a.safetensors", "-f", "rules", "-o", "convert.py")
    wrap = pytest.importorskip(library).asarray
    a, b = ({k: wrap(v) for k, v in load_file(tmp_path / f"{side}.safetensors").items()} for side in "ab")

    found = runpy.run_path(str(tmp_path / "convert.py"))["convert"](a, b)

    assert_same({key: np.asarray(tensor) for key, tensor in found.items()}, wanted)
    assert found["half_a"] is found["half_b"]
    assert '(range(0, 3), "b.{n}.k", ["h.{n}.k"]' in (tmp_path / "convert.py").read_text()


@pytest.mark.parametrize("kind", ["json", "csv", "recipe"])
def test_an_export_replays(cli, wanted, tmp_path, kind):
    cli("mapping", "a.safetensors", "-f", "rules", "-o", f"map.{kind}")
    write_recipe(tmp_path / "again", f"link --map map.{kind}")

    assert_same(apply(cli, tmp_path, "map.recipe" if kind == "recipe" else "again")[0], wanted)
    if kind == "csv":
        with (tmp_path / "map.csv").open(newline="") as file:
            assert [f"'{HOSTILE}", f"'{HOSTILE}", "", ""] in list(csv.reader(file))


@pytest.mark.parametrize("step", ["link --map map.json", "link --auto"])
def test_an_exported_recipe_spells_out_its_links(cli, wanted, tmp_path, step):
    cli("mapping", "a.safetensors", "-f", "rules", "-o", "map.json")
    write_recipe(
        tmp_path / "short",
        "link g.q g.k --to g.qk --groups 2",
        "link g.qkv --to g.x g.y --axis 1 --groups 2",
        "link --replace kernel=weight --then transpose",
        step,
    )
    expected, account = apply(cli, tmp_path, "short")

    cli("mapping", "a.safetensors", "-f", "short", "-o", "long.recipe")
    (tmp_path / "map.json").unlink()

    text = (tmp_path / "long.recipe").read_text()
    assert step.split()[1] not in text
    assert "--auto" in step or "link 'h.{n}.k' --to 'b.{n}.k'" in text
    found, again = apply(cli, tmp_path, "long.recipe")
    assert_same(found, expected)
    assert again["mapping"] == account["mapping"]


def test_a_links_cast_counts_overflow(cli, tmp_path):
    a = {"w": np.float32([1e6, 1, 1e6, -1e6, np.inf, 2]), "x": np.float32([7e4]), "y": np.float64([1e9, 1])}
    save_file(a, tmp_path / "a.safetensors")
    save_file({"head": np.zeros(2), "tail": np.zeros(4), "xy": np.zeros(3)}, tmp_path / "b.safetensors")
    links = ["link w --to head tail --axis 0 --then cast=fp16", "link x y --to xy --then cast=bf16 cast=fp16"]
    write_recipe(tmp_path / "rules", *links)

    account = json.dumps(apply(cli, tmp_path, "rules")[1])

    assert "5 values overflow float16" in account
    assert "head (1)" in account and "tail (2)" in account


@pytest.mark.parametrize("prefixes", [("model.", ""), ("", "net.")])
@pytest.mark.parametrize("option", ["--mismatch", "--missing"])
def test_a_namesake_behind_a_prefix_is_a_mismatch(cli, tmp_path, prefixes, option):
    for side, prefix, length in zip("ab", prefixes, (5, 4), strict=True):
        sizes = {"up.weight": 2, "down.weight": 3, "positions": length}
        save_file({prefix + k: np.zeros(n) for k, n in sizes.items()}, tmp_path / f"{side}.safetensors")
    steps = f"template b.safetensors\nlink --auto\nconform {option} template\n"
    (tmp_path / "rules").write_text(steps)

    account = apply(cli, tmp_path, "rules")[1]

    assert account["shape_mismatch"] == [{"key": f"{prefixes[1]}positions", "found": [5], "template": [4]}]


@pytest.mark.parametrize(
    "content",
    [
        b"spare,\nh.0.fc.bias,b.1.fc.bias",
        b'\xef\xbb\xbfsep=;\r\nfairseq name;HF name\r\n\r\n "h.0.fc.bias" ; b.1.fc.bias ;\r\n;;\r\n',
        "Target\tSource\nb.1.fc.bias\th.0.fc.bias\n".encode("utf-16"),
        json.dumps({"h.0.fc.bias": "b.1.fc.bias", "spare": None}).encode(),
        json.dumps({"mapping": {"h.0.fc.bias": ["b.1.fc.bias"]}}).encode("utf-8-sig"),
        json.dumps([["h.0.fc.bias", "b.1.fc.bias"]]).encode(),
        b"from,to,shape,transposed\nh.0.fc.bias,b.1.fc.bias,8,False",
        json.dumps([{"from": "h.0.fc.bias", "to": "b.1.fc.bias", "op": "copy", "why": None}]).encode(),
    ],
)
def test_maps_import_as_people_save_them(cli, wanted, tmp_path, content):
    (tmp_path / "map").write_bytes(content)
    write_recipe(tmp_path / "again", "link --map map")

    assert cli.json("mapping", "a.safetensors", "-f", "again")["mapping"] == {"h.0.fc.bias": "b.1.fc.bias"}


@pytest.mark.parametrize(
    "content",
    [
        "from,to,transform\nh.0.q,b.0.q,T",
        "from,to,note\nh.0.q,b.0.q,transpose",
        "Transposed;old;new\nTrue;h.0.q;b.0.q",
        json.dumps([{"from": "h.0.q", "to": "b.0.q", "op": "transpose"}]),
        json.dumps([{"from": "h.0.q", "to": "b.0.q", "permute": [1, 0]}]),
    ],
)
def test_operations_under_another_name_are_not_passed_over(cli, wanted, tmp_path, content):
    (tmp_path / "map").write_text(content)
    write_recipe(tmp_path / "again", "link --map map")

    assert "under “operations”" in cli.error("mapping", "a.safetensors", "-f", "again")


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ("link conv --to patch --then flip", "is not an operation"),
        ("link conv --to patch --then transpose", "Name each of its axes"),
        ("link conv --to patch --then permute=0,0,1,2", "Name each of its axes"),
        ("link conv --to patch --then reshape=5,-1", "as many elements"),
        ("link h.0.q --to b.0.q --then rotary=4", "even number of rows"),
        ("link 'h.{n+1}.q' --to 'b.{n}.q'", "cannot compute"),
        ("link 'h.{n}.q' --to 'b.{m+1}.q'", "does not capture"),
        ("link 'h.{n}.q' --to 'b.{n/0}.q'", "no whole number"),
        ("link fused --to f.q f.v --sizes 3", "a length for each"),
        ("link fused --to f.q f.v --sizes 3,2 --axis 1", "do not add up"),
        ("link h.0.up --to ups --stack n", "must capture"),
        ("link 'h.{n}.{x}' --to ups --stack n", "would both be layer 0"),
        ("link fused --to 'b.{n}.down' --unstack n", "too short"),
        ("link g.q g.k --to g.qk --groups 4", "4 equal groups"),
        ("link g.q --to g.qk --groups 2", "needs tensors to join"),
        ("link --map empty", "lists no links"),
    ],
)
def test_a_rule_that_cannot_work_says_why(cli, wanted, tmp_path, link, message):
    (tmp_path / "empty").touch()

    assert message in cli.error("mapping", "a.safetensors", "-e", "template b.safetensors", "-e", link)


def test_ties_outlast_an_operation_and_empty_maps_come_back(cli, tmp_path):
    import torch

    shared = torch.arange(6.0).reshape(2, 3)
    torch.save({"emb": shared, "head": shared}, tmp_path / "a.pt")
    torch.save({"x": torch.zeros(3, 2), "y": torch.zeros(3, 2), "empty": {}}, tmp_path / "b.pt")
    steps = "-e 'template b.pt' -e 'link emb --to x --then transpose' -e 'link head --to y --then transpose'"

    cli("edit", "a.pt", "-o", "out.pt", *shlex.split(steps), "-e", "conform")

    found = torch.load(tmp_path / "out.pt")
    assert torch.equal(found["y"], shared.T)
    assert (found["x"].data_ptr(), found["empty"]) == (found["y"].data_ptr(), {})
