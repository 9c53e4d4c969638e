"""Steps that change values and shapes, against NumPy and PyTorch."""

import json

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file


def steps(*lines):
    return [word for line in lines for word in ["-e", line]]


def edited(cli, tmp_path, tensors, *lines):
    save_file(tensors, tmp_path / "in.safetensors")
    cli("edit", "in.safetensors", "-o", "out.safetensors", "--force", *steps(*lines))
    return load_file(tmp_path / "out.safetensors")


def random_slice(random, shape):
    parts = []
    for size in shape:
        first, last = sorted(random.integers(0, size, 2))
        step = int(random.choice([1, 1, 2, -1, -2]))
        parts.append(slice(first, last + 1, step) if step > 0 else slice(last, None, step))
    text = ",".join(f"{part.start}:{'' if part.stop is None else part.stop}:{part.step}" for part in parts)
    return tuple(parts), text


def random_step(random, key, array, other):
    """A step's text, and what NumPy makes of it."""
    kind = random.choice(["slice", "set", "permute", "reshape", "scale", "pad", "cast"])
    if kind == "slice":
        index, text = random_slice(random, array.shape)
        return f"slice {key} {text}", array[index]
    if kind == "set":
        index, text = random_slice(random, array.shape)
        array = array.copy()
        array[index] = other
        return f"set {key} {text} {other!r}", array
    if kind == "permute":
        axes = random.permutation(array.ndim)
        return f"permute {key} {','.join(map(str, axes))}", array.transpose(axes)
    if kind == "reshape":
        first = random.choice([size for size in range(1, 9) if array.size % size == 0])
        return f"reshape {key} {first},1,-1", array.reshape(first, 1, -1)
    if kind == "scale":
        return f"scale {key} {other!r}", (array.astype(np.float64) * other).astype(array.dtype)
    if kind == "pad":
        extra = random.integers(0, 3, array.ndim)
        padded = np.pad(array, [(0, size) for size in extra], constant_values=1)
        return f"pad {key} {'x'.join(map(str, padded.shape))} --with ones", padded
    dtype = random.choice(["float16", "float32", "float64"])
    return f"cast {key} {dtype}", array.astype(dtype)


@pytest.mark.parametrize("seed", range(3))
def test_random_chains_agree_with_numpy_and_replay_from_their_printed_text(cli, tmp_path, seed):
    random = np.random.default_rng(seed)
    tensors = {
        f"t{n}": random.standard_normal(random.integers(1, 13, n % 4 + 1), np.float32) for n in range(60)
    }
    wanted, lines = dict(tensors), []
    for _ in range(6):
        for key, array in wanted.items():
            line, wanted[key] = random_step(random, key, array, float(random.uniform(-2, 2)))
            lines.append(line)

    found = edited(cli, tmp_path, tensors, *lines)
    for key, array in wanted.items():
        history = [line for line in lines if line.split()[1] == key]
        assert (found[key].dtype, found[key].shape) == (array.dtype, array.shape), history
        assert found[key].tobytes() == array.tobytes(), history

    account = cli.json("edit", "in.safetensors", "-o", "unused.safetensors", "--dry-run", *steps(*lines))
    printed = [step["step"] for step in account["steps"]]
    (tmp_path / "printed.recipe").write_text("\n".join(["# suture recipe 1", *printed]))
    again = cli.json("edit", "in.safetensors", "-o", "again.safetensors", "-f", "printed.recipe")
    assert [step["step"] for step in again["steps"]] == printed
    assert (tmp_path / "again.safetensors").read_bytes() == (tmp_path / "out.safetensors").read_bytes()


def test_init_draws_what_it_says(cli, tmp_path):
    old = np.random.default_rng(0).normal(3, 0.5, (300, 200)).astype(np.float32)
    lines = [
        "init like --shape 400,-1",
        "init normal --with normal --std 2",
        "init cut --with truncated-normal",
    ]
    new = edited(cli, tmp_path, {"like": old, "normal": old, "cut": old}, *lines)
    assert new["like"].shape == (400, 200)
    assert (new["like"].mean(), new["like"].std()) == pytest.approx((3, 0.5), abs=0.01)
    assert (new["normal"].mean(), new["normal"].std()) == pytest.approx((0, 2), abs=0.03)
    assert 0.039 < np.abs(new["cut"]).max() <= 0.04
    assert new["cut"].std() == pytest.approx(0.02 * 0.8796, rel=0.02)
    assert not np.array_equal(
        edited(cli, tmp_path, {"like": old}, f"{lines[0]} --seed 1")["like"], new["like"]
    )


def test_values_that_do_not_fit_are_refused_or_reported(cli, tmp_path):
    tensors = {"ids": np.arange(3), "half": np.full(3, 1000, np.float16)}
    assert edited(cli, tmp_path, tensors, "set ids -1 9007199254740993")["ids"][2] == 9007199254740993
    for line, cause in [
        ("set ids 0 0.5", "cannot hold"),
        ("set half 0 1e6", "cannot hold"),
        ("set half 5:9 0", "no element"),
        ("scale ids 2", "cast it first"),
        ("init ids", "random values"),
        ("pad half 2", "does not fit"),
    ]:
        assert cause in cli.error("ls", "in.safetensors", "-e", line)
    assert "overflow" in cli("ls", "in.safetensors", "-e", "scale half 100").stderr


def test_expect_stops_a_recipe_before_anything_is_written(cli, tmp_path):
    tensors = {"a": np.array([[1, np.inf]], np.float32), "b": np.array([np.nan], np.float32)}
    edited(cli, tmp_path, tensors, "expect --count 2", "expect a --shape -1,2 --no-nan", "expect c --count 0")
    for line in [
        "expect a --finite",
        "expect --no-nan",
        "expect a --shape 2",
        "expect b --count 2",
        "expect c",
    ]:
        cli.error("edit", "in.safetensors", "-o", "never.safetensors", "-e", line)
    assert not (tmp_path / "never.safetensors").exists()


def test_merge(cli, tmp_path):
    a, b, c = np.random.default_rng(0).standard_normal((3, 5, 7), np.float32)
    save_file({"w": b, "steps": np.array(2)}, tmp_path / "b.safetensors")
    save_file({"w": c.astype(np.float64)}, tmp_path / "c.safetensors")
    for line, wanted in [
        ("merge b.safetensors", (a + b) / 2),
        ("merge b.safetensors c.safetensors", (a + b + c) / 3),
        ("merge b.safetensors c.safetensors --weight 0.1 --weight 0.3", 0.6 * a + 0.1 * b + 0.3 * c),
        ("merge b.safetensors --minus c.safetensors --weight 0.5", a + 0.5 * (b - c)),
    ]:
        merged = edited(cli, tmp_path, {"w": a, "steps": np.array(1)}, line)
        np.testing.assert_allclose(merged["w"], wanted, atol=1e-6)
        assert merged["steps"] == 1
    save_file({"w": a[:2]}, tmp_path / "short.safetensors")
    assert "--only" in cli.error("ls", "short.safetensors", "-e", "merge b.safetensors")


def test_config_changes_one_field_and_keeps_the_spelling_of_the_rest(cli, tmp_path, sample_base):
    lines = ["config dropout_rate 0.25", "config extra.note 'a \"b\"'", "config architectures.0 Other"]
    cli("edit", sample_base, "-o", "out", *steps(*lines))
    before, after = ((folder / "config.json").read_text() for folder in [sample_base, tmp_path / "out"])
    changes = {"dropout_rate": 0.25, "extra": {"note": 'a "b"'}, "architectures": ["Other"]}
    assert json.loads(after) == json.loads(before) | changes
    assert len(set(before.splitlines()) - set(after.splitlines())) == 3


def test_metadata(cli, tmp_path):
    from safetensors import safe_open

    edited(cli, tmp_path, {"w": np.ones(1)}, "metadata note 12", "metadata note 'größer'")
    with safe_open(tmp_path / "out.safetensors", "np") as file:
        assert file.metadata() == {"format": "pt", "note": "größer"}


def test_ties_come_and_go(cli, tmp_path):
    import torch

    shared = torch.ones(2, 3)
    torch.save({"a": shared, "b": shared, "c": torch.zeros(2, 3), "d": torch.ones(1)}, tmp_path / "in.pt")
    cli("edit", "in.pt", "-o", "out.pt", *steps("untie b", "scale a 2", "tie a c"))
    found = torch.load(tmp_path / "out.pt", weights_only=True)
    assert found["a"].data_ptr() == found["c"].data_ptr() != found["b"].data_ptr()
    assert [found[key][0, 0] for key in "abc"] == [2, 1, 2]
    assert "cannot be tied" in cli.error("ls", "in.pt", "-e", "tie a d")


def test_take_replaces_a_sub_tree_and_follows_ties(cli, tmp_path):
    import torch

    shared = torch.zeros(2)
    torch.save({"head": {"w": shared, "old": torch.zeros(1)}, "twin": shared}, tmp_path / "a.pt")
    torch.save({"head": {"w": torch.ones(3), "new": torch.ones(1)}, "empty": {}}, tmp_path / "b.pt")
    cli("edit", "a.pt", "-o", "out.pt", "-e", "take head empty --from b.pt")
    found = torch.load(tmp_path / "out.pt", weights_only=True)
    assert list(found["head"]) == ["w", "new"] and found["empty"] == {}
    assert found["twin"].tolist() == found["head"]["w"].tolist() == [1, 1, 1]


@pytest.mark.parametrize(("option", "value"), [("", 1), ("--ema", 2)])
def test_weights_only(cli, tmp_path, option, value):
    import torch

    checkpoint = {
        "epoch": 3,
        "state_dict": {"module._orig_mod.fc.weight": torch.ones(2), "module.module.bias": torch.ones(2)},
        "state_dict_ema": {"module.fc.weight": 2 * torch.ones(2), "module.module.bias": torch.ones(2)},
        "optimizer": {"state": {0: {"exp_avg": torch.zeros(2)}}},
    }
    torch.save(checkpoint, tmp_path / "in.pt")
    cli("edit", "in.pt", "-o", "out.pt", "-e", f"weights-only {option}")
    found = torch.load(tmp_path / "out.pt", weights_only=True)
    assert list(found) == ["fc.weight", "module.bias"]
    assert found["fc.weight"][0] == value


def test_a_configuration_node_is_extracted_as_json(cli, tmp_path):
    import argparse

    import torch

    settings = {"lr": 1e-3, "sizes": [1, 2.0], "name": "é\n", "none": None, "empty": {}, "big": 2**70}
    torch.save({"args": argparse.Namespace(**settings), "w": torch.ones(1)}, tmp_path / "in.pt")
    cli("edit", "in.pt", "-o", "args.json", "-e", "select args")
    assert json.loads((tmp_path / "args.json").read_text()) == settings


def test_pre_linen_agrees_with_flax(cli, tmp_path):
    from flax.training.checkpoints import convert_pre_linen
    from flax.traverse_util import flatten_dict, unflatten_dict

    keys = ["Norm_0/s", "Attn_1/Dense_3/k", "Attn_1/Dense_10/k", "Norm_2/s", "Mlp_3/k", "a_b_7/x", "plain/y_"]
    tensors = {key: np.array([n]) for n, key in enumerate(keys)}
    np.savez(tmp_path / "in.npz", **tensors)
    cli("edit", "in.npz", "-o", "out.npz", "-e", "pre-linen")
    assert dict(np.load(tmp_path / "out.npz")) == flatten_dict(
        convert_pre_linen(unflatten_dict(tensors, "/")), sep="/"
    )


def test_weights_only_knows_an_optimizer_under_any_name(cli, tmp_path):
    import torch

    layer = torch.nn.Linear(2, 1, bias=False)
    optimizer = torch.optim.Adam(layer.parameters())
    layer(torch.ones(2)).backward()
    optimizer.step()
    torch.save(
        {"G": layer.state_dict(), "D": layer.state_dict(), "optG": optimizer.state_dict()}, tmp_path / "in.pt"
    )
    assert list(cli.hashes("in.pt", "-e", "weights-only")) == ["G/weight", "D/weight"]
