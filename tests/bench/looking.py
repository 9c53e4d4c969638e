"""Times diff, stats, ls and heatmap beside cat, PyTorch, safetensors and sft.

It makes two pairs of 2 GB models, one after the other, and takes about three minutes. --small makes them a
fiftieth of that, to try the script.
"""

import argparse
import json
import math
import os
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import BUILD, CLI, PYTHON, Command, Table, measure, run_once, scratch
from numpy.typing import NDArray

Shapes = dict[str, tuple[int, ...]]

SFT = Path(sys.executable).with_name("sft")
ITEM_SIZES = {"BF16": 2, "F32": 4}
TABLE = "embed_tokens.weight"

TORCH_DIFF = """
import sys, torch
from safetensors.torch import load_file
a, b = load_file(sys.argv[1]), load_file(sys.argv[2])
for key in a:
    x, y = a[key].float().flatten(), b[key].float().flatten()
    d = (x - y).abs()
    print(key, d.max(), d.mean(), d.norm() / x.norm(), x @ y / (x.norm() * y.norm()), d.count_nonzero())
"""
SAFE_OPEN_LS = """
import sys
from safetensors import safe_open
with safe_open(sys.argv[1], "numpy") as file:
    for key in file.keys():
        print(key, file.get_slice(key).get_dtype(), file.get_slice(key).get_shape())
"""
TORCH_LS = """
import sys, torch
for key, tensor in torch.load(sys.argv[1], mmap=True).items():
    print(key, tensor.dtype, tensor.shape)
"""


def make_shapes(size: float, dtype: str, rows: int, width: int) -> Shapes:
    """A table and as many transformer layers as bring the model to `size` bytes."""
    shapes: Shapes = {TABLE: (rows, width)}
    layer: Shapes = {f"attn.{name}": (width, width) for name in "qkvo"}
    layer |= {"mlp.up": (4 * width, width), "mlp.down": (width, 4 * width), "norm": (width,)}
    n_layers = round((size / ITEM_SIZES[dtype] - rows * width) / (12 * width * width))
    return shapes | {f"layers.{n}.{role}.weight": layer[role] for n in range(n_layers) for role in layer}


def make_header(shapes: Shapes, dtype: str) -> tuple[bytes, int]:
    """A safetensors header, and the size of the data that follows it."""
    header, size = {}, 0
    for key, shape in shapes.items():
        end = size + ITEM_SIZES[dtype] * math.prod(shape)
        header[key] = {"dtype": dtype, "shape": shape, "data_offsets": [size, end]}
        size = end
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    return struct.pack("<Q", len(text)) + text, size


def make_blocks(dtype: str, tuned: bool) -> Iterator[NDArray[np.uint8]]:
    """Normal weights without end; a fine-tune has each of them a little changed."""
    random = np.random.default_rng(0)
    values = 0.02 * random.standard_normal(3_000_017, dtype=np.float32)
    if tuned:
        values += 0.001 * random.standard_normal(len(values), dtype=np.float32)
    stored = (values.view(np.uint32) >> 16).astype(np.uint16) if dtype == "BF16" else values
    while True:
        yield stored.view(np.uint8)


def write_model(path: Path, shapes: Shapes, dtype: str, tuned: bool = False) -> Path:
    header, left = make_header(shapes, dtype)
    blocks = make_blocks(dtype, tuned)
    with path.open("wb") as file:
        file.write(header)
        while left > 0:
            left -= file.write(next(blocks)[:left].data)
    return path


def write_sparse(path: Path, shapes: Shapes, dtype: str) -> Path:
    header, size = make_header(shapes, dtype)
    with path.open("wb") as file:
        file.write(header)
        file.truncate(len(header) + size)
    return path


def time_values(table: Table, a: Path, b: Path, name: str) -> None:
    """The peers take many seconds, so they run once."""
    results = measure(
        {
            "diff": Command([CLI, "diff", a, b], codes=[1]),
            "cat both": ["cat", a, b],
            "a PyTorch loop": Command([PYTHON, "-c", TORCH_DIFF, a, b], repeats=1),
            "sft diff --delta": Command([SFT, "diff", a, b, "--delta"], codes=[0, 1], repeats=1),
            "stats": [CLI, "stats", a],
            "cat": ["cat", a],
            "sft stat": Command([SFT, "stat", a], repeats=1),
        }
    )
    table.within(f"diff, {name}", results["diff"], "cat", results["cat both"], 1.5)
    for peer in ("a PyTorch loop", "sft diff --delta"):
        table.faster(f"diff, {name}", results["diff"], peer, results[peer], 30)
    table.memory(f"diff, {name}", results["diff"], 64)
    table.within(f"stats, {name}", results["stats"], "cat", results["cat"], 3)
    table.faster(f"stats, {name}", results["stats"], "sft stat", results["sft stat"], 20)


def time_listing(table: Table, model: Path, huge: Path) -> None:
    pickled = model.with_suffix(".pt")
    run_once(Command([CLI, "edit", model, "-o", pickled]))
    results = measure(
        {
            "ls": [CLI, "ls", model],
            "ls pickled": [CLI, "ls", pickled],
            "ls huge": [CLI, "ls", huge],
            "safe_open": [PYTHON, "-c", SAFE_OPEN_LS, model],
            "torch.load": Command([PYTHON, "-c", TORCH_LS, pickled], repeats=2),
        }
    )
    pickled.unlink()
    table.faster("ls", results["ls"], "safe_open", results["safe_open"], 10)
    table.faster(
        "ls, PyTorch file", results["ls pickled"], "torch.load(mmap=True)", results["torch.load"], 100
    )
    table.within("ls, 200 GB", results["ls huge"], "ls of the small model", results["ls"], 1.5)


def time_heatmap(table: Table, model: Path) -> None:
    cells = BUILD / "tests" / "heatmap-cells"
    results = measure(
        {
            "exact": [cells, model, "exact"],
            "sampled": [cells, model, "sampled"],
            "png": [CLI, "heatmap", model, TABLE, "-o", model.with_suffix(".png"), "--force"],
            "cat": ["cat", model],
        }
    )
    table.within("exact heatmap", results["exact"], "cat", results["cat"], 2)
    table.within("sampled heatmap", results["sampled"], "cat", results["cat"], 0.5)
    table.within("exact heatmap, as a PNG file", results["png"], "cat", results["cat"], None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true")
    size, rows, width = (4e7, 16_032, 256) if parser.parse_args().small else (2e9, 128_256, 2048)
    if not SFT.exists():
        sys.exit(f"There is no {SFT}. Run ./dev bench, which installs tests/bench/requirements.txt.")

    table = Table()
    with scratch() as name:
        folder = Path(name)
        for dtype, title in (("F32", "float32"), ("BF16", "bfloat16")):
            shapes = make_shapes(size, dtype, rows, width)
            a = write_model(folder / "a.safetensors", shapes, dtype)
            b = write_model(folder / "b.safetensors", shapes, dtype, tuned=True)
            os.sync()
            time_values(table, a, b, title)
        b.unlink()
        factor = math.ceil(200e9 / size)
        huge = {key: (factor * shape[0], *shape[1:]) for key, shape in shapes.items()}
        time_listing(table, a, write_sparse(folder / "huge.safetensors", huge, "BF16"))
        time_heatmap(table, write_model(folder / "table.safetensors", {TABLE: (rows, width)}, "BF16"))
    table.print()


if __name__ == "__main__":
    main()
