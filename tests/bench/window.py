"""The window's start beside an empty libadwaita window, and the longest stalls of its main thread."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from harness import BUILD, ROOT, Command, Table, measure, scratch
from safetensors.numpy import save_file

sys.path.insert(0, str(ROOT / "tests"))
from support.gui import Desktop

APP = BUILD / "src" / "app" / "suture"
STALL_TARGET_MS = 50


def write_model(path: Path, seed: int) -> Path:
    random = np.random.default_rng(seed)
    shapes = {f"layers.{n}.part_{part}.weight": (384, 384) for n in range(24) for part in "abcdefgh"}
    shapes["embedding.weight"] = (50_000, 768)
    save_file({key: random.random(shape, np.float32) - 0.5 for key, shape in shapes.items()}, path)
    return path


def write_many(path: Path) -> Path:
    keys = (f"layers.{n}.experts.{e}.{w}" for n in range(100) for e in range(250) for w in "abcd")
    save_file({key: np.zeros((2, 2), np.float32) for key in keys}, path)
    return path


def main() -> None:
    table = Table()
    with scratch() as name, Desktop() as desktop:
        folder = Path(name)
        a, b = (write_model(folder / f"{seed}.safetensors", seed) for seed in range(2))
        many = write_many(folder / "many.safetensors")
        env = desktop.env | {"GTK_A11Y": "none", "SUTURE_PROBE": "shown"}
        commands = {"empty": [BUILD / "tests" / "empty-window"], "model": [APP, a], "many": [APP, many]}
        results = measure({name: Command(argv, env=env) for name, argv in commands.items()})
        for work, key, target in (("window with its tree", "model", 1.5), ("at 100,000 tensors", "many", 3)):
            table.within(work, results[key], "an empty window", results["empty"], target)

        env["SUTURE_PROBE"] = "stalls"
        runs = [subprocess.check_output([APP, a, b], env=env, text=True, timeout=60) for _ in range(2)]
        for lines in zip(*(run.splitlines() for run in runs), strict=True):
            stall = min(int(line.split()[1]) for line in lines)
            work = f"longest stall while {lines[0].split()[0]}"
            table.add(work, f"{stall} ms", "", "", f"under {STALL_TARGET_MS} ms", stall < STALL_TARGET_MS)
    table.print()


if __name__ == "__main__":
    main()
