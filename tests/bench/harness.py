"""Times whole processes beside each other and prints their ratios against a target.

    results = measure({"suture": [str(CLI), "ls", path], "cat": ["cat", path]})
    table = Table()
    table.within("ls", results["suture"], "cat", results["cat"], 1.5)
    table.print()

Runs are shuffled, so that no command always meets the same state of the machine, and the best time counts.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SUTURE_BUILD", ROOT / "build"))
CLI = BUILD / "src" / "cli" / "suture-cli"
PYTHON = sys.executable
MIB = 1 << 20
VERDICTS = {True: "yes", False: "**missed**", None: ""}


@dataclass
class Command:
    """A command that needs more than its words."""

    argv: Sequence[str | Path]
    before: Callable[[], object] | None = None  # runs untimed before each run, to remove an output say
    codes: Sequence[int] = (0,)  # the exit codes that are no failure
    repeats: int | None = None  # fewer runs, for a slow peer
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass
class Result:
    seconds: float  # the best wall time
    cpu_seconds: float  # the least user and system time
    peak_mib: float  # the most resident memory


def run_once(command: Command) -> Result:
    if command.before:
        command.before()
    argv = [str(word) for word in command.argv]
    # A child's peak memory starts at its parent's, and ours is large. GNU time's is not.
    with tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        done = subprocess.run(
            ["time", "--quiet", "--format=%U %S %M", f"--output={usage.name}", *argv],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env={**os.environ, **command.env},
            check=False,
        )
        seconds = time.perf_counter() - start
        if done.returncode not in command.codes:
            sys.exit(
                f"{' '.join(argv)} ended with {done.returncode}:\n{done.stderr.decode(errors='replace')}"
            )
        user, system, peak_kib = map(float, usage.read().split())
    return Result(seconds, user + system, peak_kib / 1024)


def measure(commands: Mapping[str, Command | Sequence[str | Path]], repeats: int = 5) -> dict[str, Result]:
    """Runs each command `repeats` times, all in one shuffled order."""
    full = {name: c if isinstance(c, Command) else Command(c) for name, c in commands.items()}
    order = [name for name, command in full.items() for _ in range(command.repeats or repeats)]
    random.shuffle(order)
    runs: dict[str, list[Result]] = {name: [] for name in full}
    for name in order:
        runs[name].append(run_once(full[name]))
    return {
        name: Result(min(r.seconds for r in rs), min(r.cpu_seconds for r in rs), max(r.peak_mib for r in rs))
        for name, rs in runs.items()
    }


def limited(memory_mib: int, descriptors: int = 1024) -> list[str]:
    """Words to put before a command. The cap on memory is one on address space, as `ulimit -v` sets."""
    return ["prlimit", f"--as={memory_mib * MIB}", f"--nofile={descriptors}"]


def output_of(argv: Sequence[str | Path], code: int = 0) -> str:
    """Runs a command untimed, to check a result."""
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode != code:
        sys.exit(f"{' '.join(map(str, argv))} ended with {done.returncode}:\n{done.stderr}")
    return done.stdout


def remove(folder: Path) -> None:
    """Also waits for the disk, so that the next run does not pay for what an earlier one left unwritten."""
    shutil.rmtree(folder, ignore_errors=True)
    os.sync()


def scratch() -> tempfile.TemporaryDirectory[str]:
    """A folder for inputs, on the build's disk because /tmp may be memory."""
    return tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD)


def describe(result: Result) -> str:
    return f"{result.seconds:.3g} s, {result.peak_mib:,.0f} MiB"


class Table:
    """Markdown rows. A target of None reports a ratio without judging it."""

    def __init__(self) -> None:
        self.rows: list[Sequence[str]] = []

    def add(self, work: str, ours: str, beside: str, ratio: str, target: str, met: bool | None) -> None:
        self.rows.append((work, ours, beside, ratio, target, VERDICTS[met]))

    def within(self, work: str, ours: Result, peer: str, theirs: Result, target: float | None) -> None:
        """Suture may take `target` times as long as the peer."""
        ratio = ours.seconds / theirs.seconds
        wanted, met = (f"at most {target:g}", ratio <= target) if target else ("", None)
        self.add(
            work, describe(ours), f"{peer}: {describe(theirs)}", f"{ratio:.2f} times as long", wanted, met
        )

    def faster(self, work: str, ours: Result, peer: str, theirs: Result, target: float | None) -> None:
        """Suture should be `target` times as fast as the peer."""
        ratio = theirs.seconds / ours.seconds
        wanted, met = (f"at least {target:g}", ratio >= target) if target else ("", None)
        self.add(
            work, describe(ours), f"{peer}: {describe(theirs)}", f"{ratio:.1f} times as fast", wanted, met
        )

    def memory(self, work: str, ours: Result, target_mib: float) -> None:
        peak = ours.peak_mib
        self.add(work, describe(ours), "", f"{peak:,.0f} MiB", f"at most {target_mib:g}", peak <= target_mib)

    def print(self) -> None:
        for row in [("work", "Suture", "beside", "result", "target", "met"), ("---",) * 6, *self.rows]:
            print(f"| {' | '.join(row)} |")
        print(flush=True)
