"""Saving streams: a model of 4 GB needs less than 256 MiB."""

import itertools
import json
import math
import struct

import numpy as np
import pytest

pytestmark = [pytest.mark.slow, pytest.mark.memory]

LIMIT = 256 * 2**20
# One tensor is itself far larger than the limit.
SHAPES = {"embedding": (65536, 4096)} | {f"layers.{n}.weight": (4096, 4096) for n in range(48)}


def blocks():
    """(key, first row, values) for all of the model. No two blocks are equal."""
    noise = np.random.default_rng(0).standard_normal((4096, 4096), dtype=np.float32)
    parts = [(key, row) for key, shape in SHAPES.items() for row in range(0, shape[0], len(noise))]
    return ((key, row, noise + index) for index, (key, row) in enumerate(parts))


@pytest.fixture(scope="module")
def large_model(tmp_path_factory):
    header, size = {}, 0
    for key, shape in SHAPES.items():
        header[key] = {"dtype": "F32", "shape": shape, "data_offsets": [size, size + 4 * math.prod(shape)]}
        size += 4 * math.prod(shape)
    assert size >= 4e9

    path = tmp_path_factory.mktemp("large") / "model.safetensors"
    text = json.dumps(header).encode()
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        for _, _, values in blocks():
            file.write(values)
    yield path
    path.unlink()


def assert_holds_the_model(path, dtype):
    import torch
    from safetensors.torch import load_file

    weights = torch.load(path, mmap=True, weights_only=True) if path.suffix == ".pt" else load_file(path)
    assert {key: tuple(tensor.shape) for key, tensor in weights.items()} == SHAPES
    for key, row, values in blocks():
        wanted = torch.from_numpy(values).to(getattr(torch, dtype))
        assert weights[key].dtype == wanted.dtype
        assert torch.equal(weights[key][row : row + len(values)], wanted), key


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"], ids=["copy", "cast"])
@pytest.mark.parametrize("suffix", [".safetensors", ".pt"])
def test_saving_stays_under_the_limit(cli, large_model, tmp_path, suffix, dtype):
    result = tmp_path / f"result{suffix}"
    steps = [] if dtype == "float32" else ["-e", f"cast '*' {dtype}"]
    try:
        peak_memory = cli("edit", large_model, *steps, "-o", result).peak_memory
        print(f"peak memory: {peak_memory / 2**20:.0f} MiB")
        assert peak_memory < LIMIT
        assert_holds_the_model(result, dtype)
    finally:
        result.unlink(missing_ok=True)


@pytest.mark.parametrize(
    ("step", "suffix"),
    [
        ("permute * 1,0", ".safetensors"),
        ("permute * 1,0", ".pt"),
        ("merge '{}' --weight 0.25", ".safetensors"),
    ],
)
def test_transposing_and_merging_stay_under_the_limit(cli, large_model, tmp_path, step, suffix):
    import torch
    from safetensors.torch import load_file

    result = tmp_path / f"result{suffix}"
    try:
        peak_memory = cli("edit", large_model, "-e", step.format(large_model), "-o", result).peak_memory
        print(f"peak memory: {peak_memory / 2**20:.0f} MiB")
        assert peak_memory < LIMIT
        weights = torch.load(result, mmap=True, weights_only=True) if suffix == ".pt" else load_file(result)
        for key, row, values in itertools.islice(blocks(), 14, 18):
            table = weights[key].T if "permute" in step else weights[key]
            assert torch.equal(table[row : row + len(values)], torch.from_numpy(values)), key
    finally:
        result.unlink(missing_ok=True)
