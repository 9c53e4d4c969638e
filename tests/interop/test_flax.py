"""Files that Flax writes are edited, and Flax restores the result."""

import numpy as np
import optax
import pytest
from flax import serialization
from flax.training import train_state

from support import jax_side
from support.jax_side import normal
from support.paths import RECIPE


def new_state():
    optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(1e-3))
    params = {"dense": {"kernel": normal((6, 4)), "bias": normal(4)}}
    return train_state.TrainState.create(apply_fn=None, params=params, tx=optimizer).replace(step=7)


def test_an_edited_train_state_restores(cli, tmp_path):
    state = new_state()
    (tmp_path / "checkpoint_7").write_bytes(serialization.to_bytes(state))

    cli("edit", "checkpoint_7", "--in-place", "-e", "slice '*kernel' :3")

    restored = serialization.from_bytes(state, (tmp_path / "checkpoint_7").read_bytes())
    assert restored.step == 7
    assert restored.opt_state[1][0].mu["dense"]["kernel"].shape == (3, 4)
    np.testing.assert_array_equal(restored.params["dense"]["kernel"], state.params["dense"]["kernel"][:3])


def test_a_run_of_files_opens_at_its_latest_step(cli, tmp_path):
    (tmp_path / "run").mkdir()
    for step in (9, 10):
        (tmp_path / f"run/checkpoint_{step}").write_bytes(serialization.to_bytes({"w": normal(step)}))

    cli("edit", "run", "-o", "out", "-e", "slice w 1:")
    cli("edit", "run", "--in-place", "-e", "slice w 5:")

    sizes = {
        str(f.relative_to(tmp_path)): jax_side.load_flax(f)["w"].size
        for f in tmp_path.glob("*/*")
        if f.name != RECIPE
    }
    assert sizes == {"out/checkpoint_10": 9, "run/checkpoint_10": 5, "run/checkpoint_9": 9}


def test_a_train_state_goes_to_orbax_and_back(cli, tmp_path):
    import orbax.checkpoint as ocp

    state = new_state()
    (tmp_path / "in.msgpack").write_bytes(serialization.to_bytes(state))

    cli("edit", "in.msgpack", "-o", "tree", "--format", "orbax")
    cli("edit", "tree", "-o", "back.msgpack")

    with ocp.StandardCheckpointer() as checkpointer:
        from_orbax = checkpointer.restore(tmp_path / "tree", state)
    for restored in (from_orbax, serialization.from_bytes(state, (tmp_path / "back.msgpack").read_bytes())):
        assert restored.step == 7
        assert restored.opt_state[0] == optax.EmptyState()
        np.testing.assert_array_equal(restored.params["dense"]["bias"], state.params["dense"]["bias"])


def test_scalars_stay_scalars_when_changed(cli, tmp_path):
    tree = {"scalar": np.float32(2.5), "array": np.array(2.5, np.float32), "list": [normal(2), normal(3)]}
    (tmp_path / "in.msgpack").write_bytes(serialization.msgpack_serialize(tree))

    cli("edit", "in.msgpack", "-o", "out.msgpack", "-e", "cast '*' float16")

    restored = serialization.msgpack_restore((tmp_path / "out.msgpack").read_bytes())
    assert type(restored["scalar"]) is np.float16
    assert type(restored["array"]) is np.ndarray
    assert type(restored["list"]) is list


def test_a_split_array_is_one_tensor(cli, tmp_path, monkeypatch):
    table = normal((50, 13))
    monkeypatch.setattr(serialization, "MAX_CHUNK_SIZE", 200)
    (tmp_path / "in.msgpack").write_bytes(serialization.to_bytes({"table": table}))

    cli("edit", "in.msgpack", "-o", "out.msgpack", "-e", "slice table 3:40,2:")

    np.testing.assert_array_equal(jax_side.load_flax(tmp_path / "out.msgpack")["table"], table[3:40, 2:])


@pytest.mark.slow
@pytest.mark.memory
def test_an_array_above_a_gibibyte_is_split(cli, tmp_path):
    table = np.random.default_rng(0).integers(-100, 100, (135_000, 1001), np.int8)
    (tmp_path / "in.msgpack").write_bytes(serialization.to_bytes({"table": table}))

    assert cli("edit", "in.msgpack", "-o", "out.msgpack", "-e", "cast table float64").peak_memory < 64 << 20

    with open(tmp_path / "out.msgpack", "rb") as file:
        assert b"__msgpack_chunked_array__" in file.read(100)
    assert np.array_equal(jax_side.load_flax(tmp_path / "out.msgpack")["table"], table)
