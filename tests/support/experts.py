"""A sharded mixture of experts with very many tiny tensors, written without a library so that it is quick."""

import itertools
import json
import math
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

N_EXPERTS = 256
# Two spellings of one model.
OURS = "model.layers.{}.mlp.experts.{}.{}.{}"
THEIRS = "transformer.blocks.{}.feed_forward.experts.{}.{}.{}"
PROJECTIONS = {"gate_proj": [6, 4], "up_proj": [6, 4], "down_proj": [4, 6]}
CHANGED_EVERY = 10


def list_tensors(count: int, spelling: str = OURS) -> Iterator[tuple[str, list[int]]]:
    tensors = (
        (spelling.format(layer, expert, projection, leaf), shape if leaf == "weight" else [1])
        for layer in itertools.count()
        for expert in range(N_EXPERTS)
        for projection, shape in PROJECTIONS.items()
        for leaf in ("weight", "weight_scale_inv")
    )
    return itertools.islice(tensors, count)


def write_shard(path: Path, tensors: list[tuple[str, list[int]]], seed: int, tuned: bool) -> None:
    ends = list(itertools.accumulate(math.prod(shape) for _, shape in tensors))
    starts = [0, *ends[:-1]]
    values = np.random.default_rng(seed).standard_normal(ends[-1], np.float32)
    if tuned:
        values[starts[::CHANGED_EVERY]] += 0.25
    members = ",".join(
        f'"{key}":{{"dtype":"F32","shape":{shape},"data_offsets":[{4 * start},{4 * end}]}}'
        for (key, shape), start, end in zip(tensors, starts, ends, strict=True)
    )
    header = f'{{"__metadata__":{{"format":"pt"}},{members}}}'.encode()
    header += b" " * (-len(header) % 8)
    path.write_bytes(struct.pack("<Q", len(header)) + header + values.tobytes())


def write_experts(folder: Path, count: int, n_shards: int, spelling: str = OURS, tuned: bool = False) -> Path:
    """`n_shards` divides `count`. If `tuned`, one tensor in CHANGED_EVERY of each shard has other values."""
    folder.mkdir()
    remaining = list_tensors(count, spelling)
    weight_map: dict[str, str] = {}
    for shard in range(n_shards):
        name = f"model-{shard + 1:05}-of-{n_shards:05}.safetensors"
        tensors = list(itertools.islice(remaining, count // n_shards))
        write_shard(folder / name, tensors, shard, tuned)
        weight_map.update((key, name) for key, _ in tensors)
    index = json.dumps({"metadata": {}, "weight_map": weight_map}, separators=(",\n    ", ": "))
    (folder / "model.safetensors.index.json").write_text(index)
    return folder
