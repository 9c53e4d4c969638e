"""template, link, unlink and conform, judged by NumPy and PyTorch."""

import json

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file


@pytest.fixture
def make(tmp_path):
    """Saves a model folder with random tensors of the given shapes, and gives them."""
    generator = np.random.default_rng(0)

    def save(name, shapes, dtype=np.float32, files=None):
        (tmp_path / name).mkdir()
        weights = {key: generator.normal(size=shape).astype(dtype) for key, shape in shapes.items()}
        save_file(weights, tmp_path / name / "model.safetensors")
        for file, text in (files or {}).items():
            (tmp_path / name / file).write_text(text)
        return weights

    return save


def arguments(*steps, source="a", template="b", output="out"):
    return ["edit", source, "-o", output, *(f for s in (f"template {template}", *steps) for f in ("-e", s))]


def assert_saved(tmp_path, expected):
    saved = load_file(tmp_path / "out/model.safetensors")
    assert saved.keys() == expected.keys()
    for key, array in expected.items():
        np.testing.assert_array_equal(saved[key], array, err_msg=key, strict=True)


def test_rules_fill_only_free_keys_in_order(cli, make, tmp_path):
    a = make("a", dict.fromkeys(["x/w", "ln.gamma", "h.0.fc.w", "h.0.fc.b", "spare"], 2))
    make("b", dict.fromkeys(["x.w", "norm.weight", "block.0.dense.w", "block.0.dense.b"], 2))
    steps = [
        "link --same",
        "link --replace gamma=weight --replace ln.weight=norm.weight",
        "link spare --to block.0.dense.b",
        "unlink '*.b'",
        "link 'h.{n}.fc' --to 'block.{n}.dense'",
        "link spare --to x.w",
        "conform --extra drop",
    ]

    account = cli.json(*arguments(*steps))

    mapping = {
        "x/w": "x.w",
        "ln.gamma": "norm.weight",
        "h.0.fc.w": "block.0.dense.w",
        "h.0.fc.b": "block.0.dense.b",
    }
    assert (account["mapping"], account["unused_source"]) == (mapping, ["spare"])
    assert "keeps its earlier link" in str(account["steps"][-2])
    assert_saved(tmp_path, {target: a[source] for source, target in mapping.items()})


@pytest.mark.parametrize("axis", [0, -1])
def test_joining_and_splitting(cli, make, tmp_path, axis):
    def shape(length):
        return (length, 3) if axis == 0 else (3, length)

    a = make("a", {"0.q.w": shape(4), "0.k.w": shape(2), "0.gate_up.w": shape(5)})
    make("b", {"0.qk.w": shape(6), "0.gate.w": shape(2), "0.up.w": shape(3)})

    account = cli.json(
        *arguments(
            f"link '{{n}}.q' '{{n}}.k' --to '{{n}}.qk' --axis {axis}",
            f"link '{{n}}.gate_up' --to '{{n}}.gate' '{{n}}.up' --axis {axis}",
            "conform",
        )
    )

    gate, up = np.split(a["0.gate_up.w"], [2], axis)
    assert_saved(
        tmp_path, {"0.qk.w": np.concatenate([a["0.q.w"], a["0.k.w"]], axis), "0.gate.w": gate, "0.up.w": up}
    )
    assert account["mapping"]["0.gate_up.w"] == ["0.gate.w", "0.up.w"]


def test_conform_names_all_that_is_open_and_takes_answers(cli, make, tmp_path):
    a = make("a", {"body": 2, "head": 3, "old": 2})
    b = make("b", {"body": 2, "head": 4, "new": 5})

    message = cli.error(*arguments("link body --to body", "conform"))
    account = cli.json(
        *arguments("link --same", "conform --missing template --mismatch template --extra keep")
    )

    assert all(part in message for part in ("not linked: new", "head ([3], not [4])", "not used: old"))
    assert account["shape_mismatch"] == [{"key": "head", "found": [3], "template": [4]}]
    assert sorted(account["kept_from_template"]) == ["head", "new"]
    assert_saved(tmp_path, {"body": a["body"], "head": b["head"], "new": b["new"], "old": a["old"]})


def test_a_link_that_fits_replaces_a_mismatch(cli, make, tmp_path):
    a = make("a", {"head": 3, "head2": 4})
    make("b", {"head": 4})

    cli(*arguments("link --same", "link head2 --to head", "conform --extra drop"))

    assert_saved(tmp_path, {"head": a["head2"]})


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        (["link '{n}.w' --to weight"], "Both “0.w” and “1.w” would fill “weight”"),
        (["link 0.w --to wieght"], "Did you mean “weight”?"),
        (["link 0.w --to weight other --axis 0"], "do not add up"),
        (["link 0.w square --to weight"], "cannot be joined"),
        (["link 0.w 1.w --to weight --axis 1"], "no such axis"),
        (["unlink 0.w"], "No key matches"),
        (["drop 0.w"], "Only links may follow"),
        (["link 0.w --to weight"], "“conform”"),
    ],
)
def test_mistakes_are_explained(cli, make, steps, said):
    make("a", {"0.w": 2, "1.w": 2, "square": (2, 2)})
    make("b", {"weight": 2, "other": 3})

    assert said in cli.error(*arguments(*steps))


@pytest.mark.parametrize(
    ("theirs", "expected"),
    [
        ([], {"config.json": "a", "tokenizer_config.json": "a", "vocab.json": "a"}),
        (["config.json"], {"config.json": "b", "tokenizer_config.json": "a", "vocab.json": "a"}),
        (["tokenizer.json"], {"config.json": "a", "tokenizer.json": "b"}),
    ],
)
def test_side_files_are_the_templates_where_it_has_them(cli, make, tmp_path, theirs, expected):
    ours = ["config.json", "tokenizer_config.json", "vocab.json"]
    make("a", {"w": 2}, np.float16, dict.fromkeys(ours, '{"of": "a", "dtype": "float16"}'))
    make("b", {"w": 2}, np.float32, dict.fromkeys(theirs, '{"of": "b", "dtype": "float32"}'))

    cli(*arguments("link --same", "conform"))

    files = {path.name: json.loads(path.read_text()) for path in (tmp_path / "out").glob("*.json")}
    assert {name: content["of"] for name, content in files.items()} == expected
    assert files["config.json"]["dtype"] == "float16"


def test_tied_keys_need_one_link_and_change_together(cli, make, tmp_path):
    import torch

    a = make("a", {"shared": (4, 2)})
    tied = dict.fromkeys(["encoder.embed", "shared", "lm_head"], torch.zeros(4, 2))
    torch.save({"model": tied, "epoch": 3}, tmp_path / "tied.pt")

    steps = ["link shared --to model/shared", "conform", "slice model/lm_head :3", "cast '*.embed' float16"]
    cli(*arguments(*steps, template="tied.pt", output="out.pt"))
    back = cli.json(*arguments("link 'model/{k*}' --to '{k}'", "conform", source="tied.pt", template="a"))

    saved = torch.load(tmp_path / "out.pt", weights_only=True)
    assert (saved["epoch"], list(saved["model"])) == (3, list(tied))
    assert len({tensor.data_ptr() for tensor in saved["model"].values()}) == 1
    np.testing.assert_array_equal(
        saved["model"]["shared"].numpy(), a["shared"][:3].astype(np.float16), strict=True
    )
    assert back["unused_source"] == []
    assert back["tied_in_source"] == {"model/encoder.embed": "model/shared", "model/lm_head": "model/shared"}


def test_a_recipes_paths_count_from_its_folder(cli, make, tmp_path):
    a = make("a", {"old": 2})
    make("b", {"new": 2})
    (tmp_path / "b/map.recipe").write_text("template model.safetensors\nlink old --to new\nconform\n")

    cli("edit", "a", "-f", "b/map.recipe", "-o", "out")

    assert_saved(tmp_path, {"new": a["old"]})
