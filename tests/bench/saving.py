"""Halves the vocabulary of a 2 GB model and saves it, beside a copy and a script; then that of a 20 GB model.

The 20 GB model is a sparse file whose inner layers are zero. Its result is written in full, so that part
needs 25 GB of disk and is skipped without them. --small makes both models a fiftieth of their size.
"""

import argparse
import json
import math
import os
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import torch
from harness import CLI, MIB, PYTHON, Command, Result, Table, limited, measure, remove, run_once, scratch
from looking import TABLE, Shapes, make_blocks, make_header, make_shapes
from safetensors import safe_open
from tokenizers_speed import make_words, write_vocabulary

FILES = {"safetensors": "model.safetensors", "PyTorch": "pytorch_model.bin"}
MEMORY_TARGET_MIB = 128
CAP_MIB = 512
# Ten times the bytes may take twelve times as long, and a quarter more memory still counts as flat.
TIME_GROWTH, MEMORY_GROWTH = 12, 1.25

SCRIPT = f"""
import os, sys, torch
source, ids, out = sys.argv[1:]
weights = torch.load(source, weights_only=True)
weights["{TABLE}"] = weights["{TABLE}"][[int(line) for line in open(ids)]]
os.mkdir(out)
torch.save(weights, out + "/pytorch_model.bin")
"""
COPY = 'cp --recursive --reflink=never --sparse=never "$1" "$2" && sync "$2"/* "$2"'


@dataclass
class Model:
    shapes: Shapes
    weights: dict[str, torch.Tensor]
    kept: list[int]


class SparseWriter:
    """Leaves a hole where it is given many zeros at once."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.flush = file.flush

    def write(self, data: memoryview) -> int:
        values = np.frombuffer(data, np.uint8)
        if len(values) < MIB or values.max() > 0:
            return self.file.write(data)
        self.file.seek(len(values), os.SEEK_CUR)
        return len(values)


def make_model(size: float, rows: int, width: int, sparse: bool) -> Model:
    """The tensors are windows on one run of weights, each at its own offset, and so take little memory."""
    shapes = make_shapes(size, "BF16", rows, width)
    length = max(map(math.prod, shapes.values())) + len(shapes)
    noise = np.resize(next(make_blocks("BF16", tuned=False)).view(np.int16), length)
    zeros = np.zeros(length, np.int16)
    weights = {}
    for index, (key, shape) in enumerate(shapes.items()):
        is_hole = sparse and key != TABLE and len(shape) > 1
        window = (zeros if is_hole else noise)[index : index + math.prod(shape)]
        weights[key] = torch.from_numpy(window).view(torch.bfloat16).reshape(shape)
    others = np.random.default_rng(0).choice(np.arange(1, rows), rows // 2 - 1, replace=False)
    return Model(shapes, weights, [0, *sorted(others.tolist())])


def write_folder(folder: Path, model: Model, kind: str) -> Path:
    rows, width = model.shapes[TABLE]
    folder.mkdir()
    write_vocabulary(folder / "tokenizer.model", make_words(rows - 1))
    (folder / "config.json").write_text(json.dumps({"vocab_size": rows, "hidden_size": width}))
    folder.with_suffix(".ids").write_text("".join(f"{row}\n" for row in model.kept))
    with (folder / FILES[kind]).open("wb") as file:
        writer = SparseWriter(file)
        if kind == "PyTorch":
            torch.save(model.weights, writer)
        else:
            file.write(make_header(model.shapes, "BF16")[0])
            for tensor in model.weights.values():
                writer.write(tensor.view(torch.uint8).numpy().data)
    return folder


def make_trim(folder: Path, before: list[str]) -> Command:
    out, step = folder.with_suffix(".out"), f"vocab-trim --ids '{folder.with_suffix('.ids')}'"
    return Command([*before, CLI, "edit", folder, "-e", step, "-o", out], partial(remove, out))


def check(out: Path, model: Model, kind: str, every: int = 1) -> None:
    """Compares the table, the last tensor and one in `every` of the others."""
    if kind == "PyTorch":
        saved = torch.load(out / FILES[kind], mmap=True, weights_only=True)
        keys, read = saved.keys(), saved.get
    else:
        file = safe_open(out / FILES[kind], "pt")
        keys, read = file.keys(), file.get_tensor
    assert set(keys) == set(model.weights)
    assert json.loads((out / "config.json").read_text())["vocab_size"] == len(model.kept)
    for key in [*list(model.weights)[::every], next(reversed(model.weights))]:
        wanted = model.weights[key][model.kept] if key == TABLE else model.weights[key]
        assert torch.equal(read(key).view(torch.int16), wanted.view(torch.int16)), key


def time_beside_peers(table: Table, root: Path, model: Model, size: str) -> dict[str, Result]:
    folders = {kind: write_folder(root / kind, model, kind) for kind in FILES}
    pickled, out = folders["PyTorch"], root / "peer"
    script = [PYTHON, "-c", SCRIPT, pickled / FILES["PyTorch"], pickled.with_suffix(".ids"), out]
    results = measure(
        {
            **{kind: make_trim(folder, []) for kind, folder in folders.items()},
            "copy": Command(["sh", "-c", COPY, "sh", folders["safetensors"], out], partial(remove, out)),
            "script": Command(script, partial(remove, out), repeats=2),
        },
        repeats=3,
    )
    for kind, folder in folders.items():
        check(folder.with_suffix(".out"), model, kind)
        work = f"trim and save, {size}, {kind}"
        table.within(work, results[kind], "cp and sync", results["copy"], 1)
        table.faster(work, results[kind], "torch.load, edit, torch.save", results["script"], 3)
        table.memory(work, results[kind], MEMORY_TARGET_MIB)
    return results


def time_capped(root: Path, model: Model, kind: str) -> tuple[Result, Result]:
    """Gives the trim, and then the copy, which shows how the disk itself slows down with size."""
    folder = write_folder(root / kind, model, kind)
    result = run_once(make_trim(folder, limited(CAP_MIB)))
    check(folder.with_suffix(".out"), model, kind, every=10)
    out = folder.with_suffix(".out")
    return result, run_once(Command(["sh", "-c", COPY, "sh", folder, out], partial(remove, out)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true")
    size, rows, width = (4e7, 16_032, 256) if parser.parse_args().small else (2e9, 128_256, 2048)
    small, large = f"{size / 1e9:g} GB", f"{10 * size / 1e9:g} GB"

    table = Table()
    with scratch() as root:
        results = time_beside_peers(table, Path(root), make_model(size, rows, width, sparse=False), small)
    model = make_model(10 * size, rows, 4 * width, sparse=True)
    for kind in FILES:
        work = f"trim and save, {large}, {kind}, capped at {CAP_MIB} MiB"
        with scratch() as root:
            if (free := shutil.disk_usage(root).free) < 12.5 * size:
                table.add(work, f"skipped: the disk has only {free / 1e9:.0f} GB free", "", "", "", None)
                continue
            result, copy = time_capped(Path(root), model, kind)
        table.within(work, result, small, results[kind], TIME_GROWTH)
        table.within(work, result, "cp and sync", copy, None)
        table.memory(work, result, round(MEMORY_GROWTH * results[kind].peak_mib))
    table.print()


if __name__ == "__main__":
    main()
