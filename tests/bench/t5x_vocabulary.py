"""Moves a T5X table of 250,112 x 1,024 float32 to a new vocabulary, beside tensorstore and NumPy.

The new vocabulary is as large as the old. It has four in five of its pieces, in another order, and the other
rows start random. --head stores the table transposed, as T5X does the output layer. --small makes it a
sixteenth as wide.
"""

import argparse
import random
import sys
from functools import partial
from pathlib import Path

import numpy as np
from harness import CLI, PYTHON, Command, Table, measure, remove, scratch
from numpy.typing import NDArray
from tokenizers_speed import make_words, write_vocabulary

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.jax_side import load_t5x, write_t5x

N_PIECES, N_NEW, N_ROWS = 250_000, 50_000, 250_112
# T5X halves the longest axis until a chunk is under 64 MiB.
CHUNK_ROWS = N_ROWS // 16
DEVIATION = 0.02
KEYS = ["target/token_embedder/embedding", "target/decoder/logits_dense/kernel"]
STEP = "checkpoint_1000"

SCRIPT = """
import sys, numpy as np, sentencepiece, tensorstore as ts
source, out, axis = sys.argv[1], sys.argv[2], int(sys.argv[3])
old, new = (sentencepiece.SentencePieceProcessor(path) for path in sys.argv[4:])
ids = {old.id_to_piece(i): i for i in range(len(old))}
store = ts.open({"driver": "zarr", "kvstore": {"driver": "file", "path": source}}).result()
table = store.read().result()
rows = np.full(table.shape[axis], -1)
rows[: len(new)] = [ids.get(new.id_to_piece(i), -1) for i in range(len(new))]
result = table.take(rows, axis)
noise = np.random.default_rng(0).standard_normal(((rows < 0).sum(), table.shape[1 - axis]), np.float32)
np.moveaxis(result, axis, 0)[rows < 0] = table.mean(axis) + table.ravel()[::101].std() * noise
chunks = store.chunk_layout.read_chunk.shape
metadata = {"compressor": {"id": "gzip"}, "shape": result.shape, "chunks": chunks}
spec = {"driver": "zarr", "kvstore": {"driver": "file", "path": out}, "metadata": metadata}
ts.open(spec, create=True, dtype=ts.float32).result().write(result).result()
"""


def write_vocabularies(old: Path, new: Path) -> NDArray[np.int64]:
    """Gives the old id of each new one, or -1. Id 0 is the unknown piece in both."""
    words = make_words(N_PIECES - 1 + N_NEW)
    chosen = random.Random(0).sample(range(N_NEW, len(words)), N_PIECES - 1)
    write_vocabulary(old, words[: N_PIECES - 1])
    write_vocabulary(new, [words[index] for index in chosen])
    return np.array([0, *(index + 1 if index + 1 < N_PIECES else -1 for index in chosen)])


def write_run(run: Path, table: NDArray[np.float32], axis: int) -> None:
    flat = {"state/step": np.array(1000, np.int32), KEYS[axis]: np.moveaxis(table, 0, axis)}
    write_t5x(run / STEP, flat, lambda shape: [CHUNK_ROWS if size == N_ROWS else size for size in shape])
    (run / "config.gin").write_text(
        f"network.T5Config.vocab_size = {N_ROWS}\n"
        "seqio.SentencePieceVocabulary.sentencepiece_model_file = 'old.model'\n"
    )


def check(out: Path, table: NDArray[np.float32], axis: int, rows: NDArray[np.int64]) -> None:
    result = np.moveaxis(load_t5x(out / STEP)[KEYS[axis]], axis, 0)
    assert result.shape == table.shape
    assert np.array_equal(result[:N_PIECES][rows >= 0], table[rows[rows >= 0]])
    fresh = result[:N_PIECES][rows < 0]
    assert abs(fresh.std() / DEVIATION - 1) < 0.05 and len(np.unique(fresh[:, :4], axis=0)) == N_NEW


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--head", action="store_true")
    arguments = parser.parse_args()
    axis, width = int(arguments.head), 64 if arguments.small else 1024
    weights = np.random.default_rng(0).standard_normal((N_ROWS, width), np.float32)
    weights *= DEVIATION

    with scratch() as folder:
        run, new, out, peer_out = (Path(folder, name) for name in ("run", "new.model", "out", "peer"))
        write_run(run, weights, axis)
        rows = write_vocabularies(run / "old.model", new)
        array, step = run / STEP / KEYS[axis].replace("/", "."), f"vocab-align '{new}' --pad-to 128"
        script = [PYTHON, "-c", SCRIPT, array, peer_out, str(axis), run / "old.model", new]
        results = measure(
            {
                "suture": Command([CLI, "edit", run / STEP, "-e", step, "-o", out], partial(remove, out)),
                "script": Command(script, partial(remove, peer_out), repeats=1),
            },
            repeats=3,
        )
        check(out, weights, axis, rows)

    ours, theirs = results["suture"], results["script"]
    table = Table()
    table.faster("a new vocabulary for a T5X table", ours, "tensorstore and NumPy", theirs, 5)
    table.memory("the same, in a quarter of the memory", ours, round(theirs.peak_mib / 4))
    table.print()


if __name__ == "__main__":
    main()
