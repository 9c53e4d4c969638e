"""Whatever runs on workers gives the same result on one as on four. ./dev sanitize runs these under TSan."""

import gzip
import json

import numpy as np
import pytest
from safetensors.numpy import save_file

from support.cli import Cli

# The table is several blocks, and its chunks lie across them.
SHAPES = {"target/table": (1100, 512)} | {f"target/layer{n}/kernel": (16 + n, 32) for n in range(6)}
CHUNK = (1100, 128)


def rechunk(folder, table):
    description = json.loads((folder / ".zarray").read_text())
    (folder / ".zarray").write_text(json.dumps(description | {"chunks": CHUNK}))
    for index, part in enumerate(np.hsplit(table, table.shape[1] // CHUNK[1])):
        (folder / f"0.{index}").write_bytes(gzip.compress(part.tobytes(), 1))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("threads")
    random = np.random.default_rng(0)
    tensors = {key: random.standard_normal(shape, np.float32) for key, shape in SHAPES.items()}
    save_file({key: 2 * values for key, values in tensors.items()}, folder / "plain.safetensors")
    save_file(
        {f"other.{n}": values for n, values in enumerate(tensors.values())}, folder / "other.safetensors"
    )
    np.savez_compressed(folder / "deflated.npz", **tensors)
    Cli(folder)("edit", "deflated.npz", "-o", "chunked", "--format", "t5x")
    (array,) = (folder / "chunked").glob("**/target.table")
    for chunk in array.glob("*.0"):
        chunk.unlink()
    rechunk(array, tensors["target/table"])
    return folder


@pytest.mark.parametrize(
    "command",
    [
        "ls chunked --hash",
        "stats chunked --norms",
        "stats deflated.npz",
        "diff plain.safetensors chunked --rows 3",
        "diff deflated.npz chunked",
        "check chunked",
        "match chunked other.safetensors",
    ],
)
def test_reading(cli, models, command):
    one, four = (cli.json(*command.split(), cwd=models, status=None, env={"SUTURE_THREADS": n}) for n in "14")
    assert "error" not in one
    assert one == four


@pytest.mark.parametrize(
    "command",
    [
        ["heatmap", "chunked", "target/table", "--against", "plain.safetensors"],
        ["edit", "chunked", "-e", "cast '*' float16", "--format", "orbax"],
        ["edit", "deflated.npz", "-e", "permute '*' 1,0", "-e", "reshape '*' -1", "--format", "t5x"],
    ],
    ids=["heatmap", "cast", "reshape"],
)
def test_writing(cli, models, tmp_path, command):
    is_picture = command[0] == "heatmap"
    results = []
    for threads in "14":
        output = tmp_path / (f"{threads}.png" if is_picture else threads)
        cli(*command, "-o", output, cwd=models, env={"SUTURE_THREADS": threads})
        results.append(output.read_bytes() if is_picture else cli.hashes(output))
    assert results[0] == results[1]
