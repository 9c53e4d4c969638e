"""Has Suture write a PyTorch file and an npz past the 4 GiB where zip needs wider fields, and loads them.

    python tests/bench/over_4_gib.py [--cli PATH] [--folder DIR]

It needs 9 GB of free disk and 5 GB of memory, and leaves nothing behind.
"""

import argparse
import json
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import paths

ROWS, COLUMNS = 1025, 2**20
ENDS = np.arange(COLUMNS, dtype=np.float32)


def write_source(path: Path) -> None:
    """A sparse safetensors file: a tensor over 4 GiB, zero between its ends, and a small one after it."""
    size = ROWS * ENDS.nbytes
    header = json.dumps(
        {
            "large": {"dtype": "F32", "shape": [ROWS, COLUMNS], "data_offsets": [0, size]},
            "after": {"dtype": "F32", "shape": [COLUMNS], "data_offsets": [size, size + ENDS.nbytes]},
        }
    ).encode()
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(header)) + header + ENDS.tobytes())
        file.seek((ROWS - 2) * ENDS.nbytes, 1)
        file.write(ENDS.tobytes() + (-ENDS).tobytes())


def check(path: Path) -> None:
    if path.suffix == ".npz":
        with np.load(path) as arrays:
            large, after = arrays["large"], arrays["after"]
    else:
        state = torch.load(path, weights_only=True, mmap=True)
        large, after = state["large"].numpy(), state["after"].numpy()
    assert large.shape == (ROWS, COLUMNS)
    assert np.array_equal(large[0], ENDS) and np.array_equal(large[-1], ENDS) and not large[1:-1].any()
    assert np.array_equal(after, -ENDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cli", type=Path, default=paths.CLI)
    parser.add_argument("--folder", type=Path, help="where the files are made")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        source = Path(folder, "source.safetensors")
        write_source(source)
        # The npz is made from the PyTorch file, so Suture also reads a zip of this size.
        for target in (Path(folder, "large.pt"), Path(folder, "large.npz")):
            start = time.monotonic()
            subprocess.run(
                [arguments.cli, "edit", source, "-o", target], check=True, stdout=subprocess.DEVNULL
            )
            seconds = time.monotonic() - start
            source.unlink()
            check(target)
            print(f"{target.name}: {target.stat().st_size:,} bytes written in {seconds:.1f} s, and loaded")
            source = target


if __name__ == "__main__":
    main()
