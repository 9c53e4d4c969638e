"""Checkpoints that Orbax writes are edited, and Orbax restores the result."""

import json
import shutil

import jax
import numpy as np
import orbax.checkpoint as ocp
import pytest
import tensorstore as ts
from flax import serialization

from support import jax_side
from support.jax_side import describe, flatten, load_orbax, normal
from support.paths import model_files


def save(path, tree, **options):
    arguments = jax.tree.map(lambda _: ocp.SaveArgs(chunk_byte_size=2048), tree)
    with ocp.Checkpointer(ocp.PyTreeCheckpointHandler(**options)) as checkpointer:
        checkpointer.save(path, args=ocp.args.PyTreeSave(tree, save_args=arguments))


@pytest.mark.parametrize("use_zarr3", [False, True])
@pytest.mark.parametrize("use_ocdbt", [False, True])
def test_every_layout_is_edited_in_place(cli, tmp_path, use_ocdbt, use_zarr3):
    tree = {"table": normal((64, 32)), "layers": [normal((32, 48)), normal(5)], "gone": normal(3)}
    save(tmp_path / "tree", tree, use_ocdbt=use_ocdbt, use_zarr3=use_zarr3)
    (tmp_path / "tree/notes.txt").write_text("mine")

    cli("edit", "tree", "--in-place", "-e", "slice table 3:20", "-e", "drop gone")

    restored = jax_side.restore_orbax(tmp_path / "tree")
    assert isinstance(restored["layers"], list)
    assert describe(flatten(restored)) == describe(
        flatten({"table": tree["table"][3:20], "layers": tree["layers"]})
    )
    assert model_files(tmp_path / "tree") == [
        "_CHECKPOINT_METADATA",
        "_METADATA",
        "layers.0",
        "layers.1",
        "notes.txt",
        "table",
    ]
    # Suture writes gzip, so these are the chunks that Orbax compressed.
    assert json.loads((tmp_path / "tree/layers.0/.zarray").read_text())["compressor"]["id"] == "zstd"


@pytest.mark.parametrize("use_ocdbt", [False, True])
def test_separators_in_keys(cli, tmp_path, use_ocdbt):
    tree = {"mlp/~/linear": normal(3), "mlp": normal(4), "a b'c": normal(5)}
    save(tmp_path / "in", tree, use_ocdbt=use_ocdbt)

    cli("edit", "in", "-o", "out")

    assert describe(load_orbax(tmp_path / "out")) == describe(tree)


def test_a_list_with_a_gap_becomes_a_map(cli, tmp_path):
    save(tmp_path / "in", {"layers": [normal(2), normal(3), normal(4)]})

    result = cli("edit", "in", "-o", "out", "-e", "drop layers/1")

    assert "written as a map" in result.stdout
    assert list(jax_side.restore_orbax(tmp_path / "out")["layers"]) == ["0", "2"]


def test_keys_strings_and_numbers_keep_their_types(cli, tmp_path):
    tree = {"rng": jax.random.key(3), "step": 7, "name": "héllo", "a/b": "x", "a/c/d": "y", "none": None}
    save(tmp_path / "in", tree)

    cli("edit", "in", "-o", "out")

    assert {key: leaf for key, leaf in load_orbax(tmp_path / "out").items() if key != "rng"} == {
        key: leaf for key, leaf in tree.items() if key != "rng"
    }
    with ocp.PyTreeCheckpointer() as checkpointer:
        arguments = ocp.checkpoint_utils.construct_restore_args(tree)
        assert checkpointer.restore(tmp_path / "out", tree, restore_args=arguments)["rng"] == tree["rng"]


@pytest.fixture
def manager(tmp_path):
    with ocp.CheckpointManager(tmp_path / "run", metadata={"run": "demo"}) as manager:
        for step in (9, 10):
            items = {
                "params": ocp.args.StandardSave({"w": normal((6, 4), seed=step)}),
                "moments": ocp.args.StandardSave({"w": normal((6, 4))}),
                "config": ocp.args.JsonSave({"width": 4}),
            }
            manager.save(step, args=ocp.args.Composite(**items))
    return tmp_path / "run"


def test_a_manager_restores_the_result_without_arguments(cli, manager, tmp_path):
    cli("edit", manager, "-o", "out", "-e", "rename params weights", "-e", "slice weights/w :2")

    with ocp.CheckpointManager(tmp_path / "out") as result:
        assert result.all_steps() == [10]
        assert result.metadata().custom_metadata == {"run": "demo"}
        restored = result.restore(10)
    assert sorted(restored.keys()) == ["config", "moments", "weights"]
    assert restored["config"] == {"width": 4}
    np.testing.assert_array_equal(restored["weights"]["w"], normal((6, 4), seed=10)[:2])


def test_selecting_an_item_in_place_removes_the_others(cli, manager):
    cli("edit", manager, "--in-place", "-e", "select params")

    assert model_files(manager / "10") == ["_CHECKPOINT_METADATA", "config", "params"]
    with ocp.CheckpointManager(manager) as result:
        assert sorted(result.restore(10).keys()) == ["config", "params"]
        assert sorted(result.restore(9).keys()) == ["config", "moments", "params"]


def test_a_model_folder_keeps_its_side_files(cli, sample_base, tmp_path):
    cli("edit", sample_base, "-o", "tree", "--format", "orbax")
    cli("edit", "tree", "--in-place", "-e", "cast '*' bfloat16")
    cli("edit", "tree", "-o", "back", "--format", "safetensors")

    expected = cli.json("ls", sample_base, "--hash", "-e", "cast '*' bfloat16")
    assert describe(load_orbax(tmp_path / "tree")) == jax_side.describe_listing(expected)
    assert model_files(tmp_path / "back") == model_files(sample_base)
    assert json.loads((tmp_path / "back/config.json").read_text())["model_type"] == "t5"


def test_shards_of_several_chunks(cli, tmp_path):
    table = normal((10, 7))
    save(tmp_path / "tree", {"table": table}, use_ocdbt=False, use_zarr3=True)
    shutil.rmtree(tmp_path / "tree/table")
    layout = ts.ChunkLayout(read_chunk_shape=[2, 3], write_chunk_shape=[4, 6])
    spec = {"driver": "zarr3", "kvstore": f"file://{tmp_path}/tree/table/"}
    store = ts.open(spec, create=True, dtype=ts.float32, shape=table.shape, chunk_layout=layout).result()
    store[...] = table

    cli("edit", "tree", "-o", "copied")
    cli("edit", "tree", "-o", "decoded", "-e", "slice table 1:,2:")

    np.testing.assert_array_equal(load_orbax(tmp_path / "copied")["table"], table)
    np.testing.assert_array_equal(load_orbax(tmp_path / "decoded")["table"], table[1:, 2:])


def test_the_oldest_layout(cli, tmp_path):
    save(tmp_path / "tree", {"a": {"w": normal(3)}}, use_ocdbt=False)
    (tmp_path / "tree/_METADATA").unlink()
    aggregate = {"a": {"w": "PLACEHOLDER://a.w"}, "b": normal(2)}
    (tmp_path / "tree/checkpoint").write_bytes(serialization.msgpack_serialize(aggregate))

    cli("edit", "tree", "--in-place", "-e", "rename b c")

    assert describe(load_orbax(tmp_path / "tree")) == describe({"a/w": normal(3), "c": normal(2)})
    assert not (tmp_path / "tree/checkpoint").exists()


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ({"a.b": normal(2), "a": {"b": normal(2)}}, "would store both"),
        ({"../up": normal(2)}, "cannot be one"),
        ({"back\\slash": normal(2)}, "cannot be one"),
        ({"_METADATA": normal(2)}, "cannot be one"),
        ({"empty": normal((0, 2))}, "no elements"),
    ],
)
def test_a_dry_run_refuses_what_orbax_cannot_hold(cli, tmp_path, tree, message):
    (tmp_path / "in.msgpack").write_bytes(serialization.to_bytes(tree))

    assert message in cli.error("edit", "in.msgpack", "-o", "out", "--format", "orbax", "--dry-run")


def test_a_missing_chunk_is_never_saved_as_zeros(cli, tmp_path):
    save(tmp_path / "tree", {"table": normal((64, 32)), "bias": normal(3)}, use_ocdbt=False)
    (tmp_path / "tree/table/0.0").unlink()

    assert "table/0.0 is missing" in cli.error("edit", "tree", "-o", "out")
    cli("edit", "tree", "-o", "out", "-e", "drop table")
    assert list(load_orbax(tmp_path / "out")) == ["bias"]
