"""T5X folders that tensorstore writes are edited, and tensorstore reads the result."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from flax import serialization

from support import hub, jax_side, paths
from support.jax_side import describe, load_t5x, normal, small_state, write_t5x
from support.paths import RECIPE, model_files

EMBEDDING = "target/token_embedder/embedding"
GIN = "network.T5Config.vocab_size = 24\n"


def bytes_moved(*arguments):
    """Runs suture-cli and gives the bytes that it read and wrote."""
    process = subprocess.Popen([paths.CLI, *arguments], stdout=subprocess.DEVNULL)
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    counts = dict(line.split(": ") for line in Path(f"/proc/{process.pid}/io").read_text().splitlines())
    assert process.wait() == 0
    return int(counts["rchar"]), int(counts["wchar"])


def inodes(folder):
    return {str(file.relative_to(folder)): file.stat().st_ino for file in folder.rglob("*") if file.is_file()}


def tiny_model(hub_model):
    layers = {f"target/encoder/layers_{i}/mlp/wi/kernel": normal((256, 1024), seed=i) for i in range(6)}
    return layers | {EMBEDDING: normal((2000, 64))}


def t5_small(hub_model):
    from safetensors.numpy import load_file

    weights = load_file(hub_model(hub.T5_SMALL) / "model.safetensors")
    table = weights.pop("shared.weight")
    return {"target/" + key.replace(".", "/"): array for key, array in weights.items()} | {EMBEDDING: table}


@pytest.mark.parametrize("key", [EMBEDDING, EMBEDDING.replace("/", ".")])
@pytest.mark.parametrize("model", [tiny_model, pytest.param(t5_small, marks=pytest.mark.slow)])
def test_slicing_in_place_touches_one_array(tmp_path, hub_model, model, key):
    step, state = tmp_path / "checkpoint_0", model(hub_model)
    write_t5x(step, state, lambda shape: (min(shape[0], 4096), *shape[1:]))
    before = inodes(step)

    read, written = bytes_moved("edit", step, "--in-place", "-e", f"slice {key} :1128")

    table = state[EMBEDDING]
    assert read < table[:4096].nbytes + 500_000
    assert written < table[:1128].nbytes + 100_000
    assert describe(load_t5x(step)) == describe(state | {EMBEDDING: table[:1128]})
    changed = {name for name, inode in inodes(step).items() if before.get(name) != inode}
    assert {name.split("/")[0] for name in changed} == {
        "checkpoint",
        "target.token_embedder.embedding",
        RECIPE,
    }
    assert model_files(step / "target.token_embedder.embedding") == [".zarray", "0.0"]


@pytest.fixture
def run(tmp_path):
    for step in (900, 1000):
        write_t5x(tmp_path / f"run/checkpoint_{step}", small_state(step), lambda shape: (5, 3))
    (tmp_path / "run/checkpoint_1100.tmp-17").mkdir()
    (tmp_path / "run/checkpoint_1000/train_ds-000-of-001").write_text("position")
    (tmp_path / "run/config.gin").write_text(GIN)
    return tmp_path / "run"


@pytest.mark.parametrize("named", ["", "checkpoint_1000", "checkpoint_1000/checkpoint"])
def test_the_result_is_a_run_with_one_step(cli, run, tmp_path, named):
    cli("edit", run / named, "-o", "out", "-e", "drop target/dense")

    assert model_files(tmp_path / "out") == ["checkpoint_1000", "config.gin"]
    assert (tmp_path / "out/config.gin").read_text() == GIN
    assert model_files(tmp_path / "out/checkpoint_1000") == [
        "checkpoint",
        "target.embed.embedding",
        "train_ds-000-of-001",
    ]
    loaded = load_t5x(tmp_path / "out/checkpoint_1000")
    assert loaded["state/step"] == 1000
    assert (loaded["state/param_states/frozen"], loaded["state/param_states/stateless"]) == (None, {})


def test_a_step_without_side_files_stays_a_step(cli, run, tmp_path):
    cli("edit", run / "checkpoint_900", "-o", "bare", "--no-side-files")
    (run / "config.gin").unlink()
    cli("edit", run / "checkpoint_900", "-o", "out")

    assert describe(load_t5x(tmp_path / "out")) == describe(small_state(900))
    assert describe(load_t5x(tmp_path / "bare")) == describe(small_state(900))


@pytest.mark.parametrize("named", ["", "checkpoint_1000/checkpoint"])
def test_in_place_replaces_only_the_step(cli, run, named):
    before, run_inode = inodes(run), run.stat().st_ino

    cli("edit", run / named, "--in-place", "-e", "rename target/dense target/head", "-e", "drop target/embed")

    after = inodes(run)
    assert run.stat().st_ino == run_inode
    assert model_files(run / "checkpoint_1000") == ["checkpoint", "target.head.kernel", "train_ds-000-of-001"]
    assert (
        after["checkpoint_1000/target.head.kernel/1.2"] == before["checkpoint_1000/target.dense.kernel/1.2"]
    )
    assert all(after[name] == inode for name, inode in before.items() if "1000" not in name)
    assert list(describe(load_t5x(run / "checkpoint_1000"))) == ["state/step", "target/head/kernel"]


def test_a_run_s_shared_files_change_in_place_only_with_its_only_step(cli, sample_base, tmp_path):
    cli("edit", sample_base, "-o", "run", "--format", "t5x")
    shutil.copytree(tmp_path / "run/checkpoint_0", tmp_path / "run/checkpoint_5")
    edit = "edit", "run", "--in-place", "-e", "cast '*' bfloat16"

    assert "other checkpoints" in cli.error(*edit)
    shutil.rmtree(tmp_path / "run/checkpoint_0")
    cli(*edit)

    assert "bfloat16" in (tmp_path / "run/config.json").read_text()
    assert {array.dtype.name for array in load_t5x(tmp_path / "run/checkpoint_5").values()} == {"bfloat16"}


def test_the_tokenizer_is_found_through_the_gin_file(cli, run):
    binding = "seqio.SentencePieceVocabulary.sentencepiece_model_file = 'gs://bucket/used.model'\n"
    (run / "config.gin").write_text(GIN + binding)
    (run / "used.model").touch()
    (run / "unused.model").touch()

    assert cli.json("ls", run / "checkpoint_900")["side_files"] == ["config.gin", "used.model"]


def test_saving_into_a_run_leaves_its_other_steps(cli, run, tmp_path):
    shutil.copytree(run, tmp_path / "other")

    result = cli("edit", run / "checkpoint_900", "-o", "other", "--force", "-e", "drop target/dense")

    assert "checkpoint_1000" in result.stdout + result.stderr
    assert model_files(tmp_path / "other/checkpoint_900") == ["checkpoint", "target.embed.embedding"]
    assert describe(load_t5x(tmp_path / "other/checkpoint_1000")) == describe(small_state(1000))


def test_a_model_folder_becomes_a_run_and_comes_back(cli, sample_base, tmp_path):
    cli("edit", sample_base, "-o", "run", "--format", "t5x")
    cli("edit", "run", "-o", "back", "--format", "safetensors")

    expected = jax_side.describe_listing(cli.json("ls", sample_base, "--hash"))
    assert describe(load_t5x(tmp_path / "run/checkpoint_0")) == expected
    assert model_files(tmp_path / "back") == model_files(sample_base)
    assert cli.hashes("back") == cli.hashes(sample_base)


def test_a_lone_index_stays_one_file(cli, tmp_path):
    contents = {"version": 3, "optimizer": jax_side.nest(small_state())}
    (tmp_path / "index").write_bytes(serialization.msgpack_serialize(contents))

    cli("edit", "index", "--in-place", "-e", "slice target/embed/embedding :5")

    assert load_t5x(tmp_path / "index")["target/embed/embedding"].shape == (5, 8)


def test_a_large_array_is_cut_into_padded_chunks(cli, tmp_path):
    arrays = {"target/rows": normal((4099, 1031)), "target/long_rows": normal((2, 4_200_001))}
    np.savez(tmp_path / "in.npz", **arrays)

    cli("edit", "in.npz", "-o", "out", "--format", "t5x")

    assert model_files(tmp_path / "out/target.rows") == [".zarray", "0.0", "1.0"]
    assert model_files(tmp_path / "out/target.long_rows") == [".zarray", "0.0", "0.1", "1.0", "1.1"]
    assert describe(load_t5x(tmp_path / "out")) == describe(arrays)


def test_keys_do_not_steer_the_output(cli, tmp_path):
    tree = {"..": {"..": {"up": normal(2)}}, "checkpoint": normal(3), "a.b": normal(4), "a": {"b": normal(5)}}
    (tmp_path / "in.msgpack").write_bytes(
        serialization.to_bytes(tree | {"é" * 200: normal(6), "back\\slash": normal(7)})
    )

    cli("edit", "in.msgpack", "-o", "out", "--format", "t5x")

    assert model_files(tmp_path) == ["in.msgpack", "out"]
    assert describe(load_t5x(tmp_path / "out")) == describe(jax_side.load_flax(tmp_path / "in.msgpack"))


def test_damage_is_named(cli, run):
    step, chunk = run / "checkpoint_1000", run / "checkpoint_1000/target.embed.embedding/0.0"

    chunk.write_bytes(chunk.read_bytes()[:-9])
    assert f"{chunk} ends too early" in cli.error("ls", run, "--hash")
    chunk.unlink()
    assert "absent from target.embed.embedding" in cli("ls", run).stderr
    shutil.rmtree(chunk.parent)
    assert "target.embed.embedding is missing" in cli.error("ls", run)
    index = (step / "checkpoint").read_bytes()
    (step / "checkpoint").write_bytes(index.replace(b"target.embed.", b"../get.embed."))
    assert "not inside" in cli.error("ls", run)
    (step / "checkpoint").write_text('model_checkpoint_path: "model.ckpt-1000"\n')
    assert "TensorFlow" in cli.error("ls", step)


@pytest.mark.parametrize(
    ("shape", "chunks", "step", "edit"),
    [
        ((9001, 1000), (2000, 1000), "slice target/w 3:", lambda array: array[3:]),
        ((9001, 1000), (9001, 300), "slice target/w 3:", lambda array: array[3:]),
        ((2, 4501, 1000), (1, 2000, 1000), "scale target/w 2", lambda array: 2 * array),
    ],
    ids=["rows", "columns", "stacked"],
)
def test_an_edited_array_of_several_chunks(cli, tmp_path, shape, chunks, step, edit):
    # Counting numbers, since they are quick to compress.
    array = (np.arange(np.prod(shape)) // 100).astype(np.float32).reshape(shape)
    write_t5x(tmp_path / "checkpoint_0", {"target/w": array}, lambda _: chunks)

    cli("edit", "checkpoint_0", "-e", step, "-o", "out", env={"SUTURE_THREADS": "4"})

    assert len(list((tmp_path / "out/target.w").glob("[0-9]*"))) > 2
    assert np.array_equal(load_t5x(tmp_path / "out")["target/w"], edit(array))
