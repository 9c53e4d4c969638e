"""Opens, diffs, matches and renames 50,000 tensors in 200 shards, and 500,000 in 2,000.

Every run has 1,024 descriptors and 1 GiB of address space. --small makes a tenth of the tensors.
"""

import argparse
import json
import os
import sys
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from harness import CLI, Command, Table, limited, measure, output_of, remove, scratch
from safetensors.numpy import load_file

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.experts import CHANGED_EVERY, THEIRS, list_tensors, write_experts

PER_SHARD = 250
TARGET = 12
LIMITS = limited(memory_mib=1024, descriptors=1024)
RENAME = "rename 'model.layers.{n}.mlp.{k*}' 'transformer.blocks.{n}.feed_forward.{k}'"


@dataclass
class Models:
    count: int
    base: Path
    tuned: Path
    template: Path  # the tuned values under other keys
    out: Path


def make_models(folder: Path, count: int) -> Models:
    folder.mkdir()
    n_shards = count // PER_SHARD
    return Models(
        count,
        write_experts(folder / "base", count, n_shards),
        write_experts(folder / "tuned", count, n_shards, tuned=True),
        write_experts(folder / "template", count, n_shards, THEIRS, tuned=True),
        folder / "out",
    )


def make_commands(models: Models) -> dict[str, Command]:
    cli = [*LIMITS, CLI]
    return {
        "open": Command([*cli, "ls", models.base]),
        "diff": Command([*cli, "diff", models.base, models.tuned], codes=[1]),
        "match": Command([*cli, "match", models.base, models.template]),
        "rename and save": Command(
            [*cli, "edit", models.base, "-e", RENAME, "-o", models.out], partial(remove, models.out)
        ),
    }


def check_analyses(models: Models) -> None:
    keys = [key for key, _ in list_tensors(models.count)]
    listed = json.loads(output_of([CLI, "ls", models.base, "--json"]))["tensors"]
    assert [tensor["key"] for tensor in listed] == keys

    compared = json.loads(output_of([CLI, "diff", models.base, models.tuned, "--json"], code=1))["tensors"]
    n_changed = models.count // CHANGED_EVERY
    assert Counter(row["status"] for row in compared) == {"changed": n_changed, "same": len(keys) - n_changed}

    # No two tensors are equal, so only the right links turn the tuned model into the template.
    recipe = models.out.with_name("recipe")
    recipe.write_text(output_of([CLI, "match", models.base, models.template]))
    steps = ["-e", f"template '{models.template}'", "-f", str(recipe), "-e", "conform"]
    output_of([CLI, "diff", models.tuned, models.template, *steps])


def check_renamed(models: Models) -> None:
    weight_map = json.loads((models.out / "model.safetensors.index.json").read_text())["weight_map"]
    assert list(weight_map) == [key for key, _ in list_tensors(models.count, THEIRS)]
    for name in sorted(set(weight_map.values()))[::19]:
        old, new = load_file(models.base / name), load_file(models.out / name)
        assert len(new) == len(old)
        for key, values in old.items():
            renamed = key.replace("model.layers", "transformer.blocks").replace("mlp", "feed_forward")
            assert weight_map[renamed] == name and np.array_equal(new[renamed], values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true")
    count = 5_000 if parser.parse_args().small else 50_000

    with scratch() as folder:
        few, many = make_models(Path(folder, "few"), count), make_models(Path(folder, "many"), 10 * count)
        os.sync()
        results = measure(
            {f"{work} {m.count}": run for m in (few, many) for work, run in make_commands(m).items()},
            repeats=2,
        )
        for models in (few, many):
            check_analyses(models)
            check_renamed(models)

    table = Table()
    for work in make_commands(few):
        large, small = results[f"{work} {many.count}"], results[f"{work} {few.count}"]
        table.within(f"{work}, {many.count:,} tensors", large, f"{few.count:,}", small, TARGET)
    table.print()


if __name__ == "__main__":
    main()
