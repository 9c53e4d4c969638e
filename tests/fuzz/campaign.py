"""./dev fuzz: runs each target until it has had enough processor time since its last finding.

The corpus and the tally outlive a run, so one can be stopped and resumed, and several share the work.
"""

import argparse
import dataclasses
import fcntl
import hashlib
import json
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import seeds

# Each target's longest input, and the sources in src/core whose short strings make its dictionary.
TARGETS = {
    "zip": (8192, ["io/sut-zip.c", "formats/numpy/sut-npz.c", "formats/pytorch/sut-torch-archive.c"]),
    "pickle": (8192, ["formats/pytorch/*.c"]),
    "json": (2048, ["io/sut-json.c"]),
    "safetensors": (8192, ["formats/sut-safetensors.c", "formats/sut-shards.c", "model/sut-file-names.[ch]"]),
    "npy": (2048, ["formats/numpy/*.c"]),
    "msgpack": (8192, ["formats/flax/*.c", "formats/t5x/*.c", "tensor/sut-dtype.c"]),
    "zarr": (16384, ["formats/zarr/*.c", "formats/t5x/*.c", "formats/orbax/*.c", "tensor/sut-dtype.c"]),
    "ocdbt": (24576, ["formats/orbax/*.[ch]"]),
    "gguf": (8192, ["formats/gguf/*.c", "tokenizers/sut-tokenizer-gguf.c"]),
    "charsmap": (2048, []),
    "tokenizer": (4096, ["tokenizers/sut-*.c", "model/sut-vocabulary-read.c", "model/sut-token-*.c"]),
    "gin": (1024, ["model/sut-gin.[ch]"]),
    "recipe": (512, ["steps/**/sut-step-*.c", "steps/sut-map*.c", "tensor/sut-operation.c"]),
}
NUMBERS = ["-1", "65536", "2147483648", "4294967296", "4503599627370496", "9223372036854775807", "1e308"]
TURN_SECONDS = 200
HANG_SECONDS = 10
LIMITS = ["-rss_limit_mb=2048", "-malloc_limit_mb=512"]
FINDINGS = Path(__file__).parent / "findings"


@dataclasses.dataclass
class Tally:
    inputs: int = 0
    seconds: float = 0  # of processor time, since the last finding
    edges: int = 0


def list_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*"))


def measure_processor_time(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Target:
    def __init__(self, name: str, build: Path, work: Path) -> None:
        self.name = name
        self.program = build / "tests/fuzz/fuzzer"
        self.folder = work / name
        for part in ("corpus", "seeds", "open"):
            (self.folder / part).mkdir(parents=True, exist_ok=True)

    def read_tally(self) -> Tally:
        path = self.folder / "tally.json"
        return Tally(**json.loads(path.read_text())) if path.exists() else Tally()

    def write_tally(self, tally: Tally) -> None:
        (self.folder / "tally.new").write_text(json.dumps(dataclasses.asdict(tally)))
        (self.folder / "tally.new").replace(self.folder / "tally.json")

    def write_dictionary(self) -> Path:
        words = set(NUMBERS)
        for pattern in TARGETS[self.name][1]:
            for source in (seeds.ROOT / "src/core").glob(pattern):
                words.update(re.findall(r'"([\w.<>|/=-]{2,48})"', source.read_text(), re.ASCII))
        path = self.folder / "dictionary"
        path.write_text("".join(f'"{word}"\n' for word in sorted(words) if not word.endswith(".h")))
        return path

    def run(
        self, arguments: list[str | Path], seconds: float, stop: signal.Signals, log: Path
    ) -> tuple[int, float]:
        """Sends @stop after that much processor time. Returns the exit status and the time used."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        with tempfile.TemporaryDirectory(dir="/dev/shm") as files, log.open("w") as output:
            settings = {
                "SUTURE_FUZZ_TARGET": self.name,
                "SUTURE_FUZZ_FOLDER": files,
                "G_SLICE": "always-malloc",
            }
            settings |= {
                "ASAN_OPTIONS": "handle_sigtrap=1:quarantine_size_mb=32",
                "UBSAN_OPTIONS": "print_stacktrace=1",
            }
            process = subprocess.Popen(
                [self.program, *LIMITS, *arguments], env=os.environ | settings, stderr=output
            )
            try:
                while process.poll() is None:
                    if measure_processor_time(process.pid) > seconds:
                        process.send_signal(stop)
                    time.sleep(0.5)
            finally:
                process.kill()
                process.wait()
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return process.returncode, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def list_open_findings(self) -> list[Path]:
        return [path for path in list_files(self.folder / "open") if path.suffix != ".log"]

    def still_fails(self) -> bool:
        """Forgets the findings that pass now. That also clears a timeout which only a busy machine caused."""
        for path in self.list_open_findings():
            log = path.with_suffix(".log")
            if self.run([path], HANG_SECONDS, signal.SIGABRT, log)[0] == 0:
                path.unlink()
                log.unlink()
        return bool(self.list_open_findings())

    def take_turn(self, goal: float) -> bool:
        """Returns whether nothing was found."""
        tally = self.read_tally()
        log = self.folder / "log"
        arguments: list[str | Path] = [
            f"-dict={self.write_dictionary()}",
            f"-max_len={TARGETS[self.name][0]}",
            f"-timeout={2 * HANG_SECONDS}",
            f"-artifact_prefix={self.folder}/open/",
            "-report_slow_units=1000",
            "-print_final_stats=1",
            self.folder / "corpus",
            self.folder / "seeds",
        ]
        status, seconds = self.run(arguments, min(TURN_SECONDS, goal - tally.seconds), signal.SIGUSR1, log)
        text = log.read_text(errors="replace")
        tally.inputs += sum(map(int, re.findall(r"number_of_executed_units: (\d+)", text)))
        tally.edges = max(map(int, re.findall(r" cov: (\d+)", text)), default=tally.edges)
        failed = self.still_fails() or (status != 0 and "libFuzzer: timeout" not in text)
        tally.seconds = 0 if failed else tally.seconds + seconds
        self.write_tally(tally)
        if failed:
            print(f"{self.name}: a finding; see {log} and {self.folder / 'open'}", flush=True)
        return not failed


def fuzz(targets: list[Target], goal: float) -> bool:
    """Gives turns to whichever has had least. Returns whether all have had their time."""
    failed: dict[Target, float] = {}

    def is_waiting(target: Target) -> bool:
        """One that has failed waits for the program to be built anew."""
        return failed.get(target) != target.program.stat().st_mtime and target.read_tally().seconds < goal

    while waiting := list(filter(is_waiting, targets)):
        for target in sorted(waiting, key=lambda target: target.read_tally().seconds):
            with (target.folder / "lock").open("w") as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                built = target.program.stat().st_mtime
                if target.still_fails() or not target.take_turn(goal):
                    failed[target] = built
                break
        else:
            time.sleep(5)
    return all(target.read_tally().seconds >= goal for target in targets)


def print_table(targets: list[Target]) -> None:
    print("| target | inputs tried | CPU minutes since the last finding | coverage edges | findings | open |")
    print("|---|--:|--:|--:|--:|--:|")
    for target in targets:
        tally, still_open = target.read_tally(), len(target.list_open_findings())
        cells = [f"{tally.inputs:,}", f"{tally.seconds / 60:.1f}", f"{tally.edges:,}"]
        cells += [str(len(list_files(FINDINGS / target.name)) + still_open), str(still_open)]
        print(f"| {target.name} | {' | '.join(cells)} |")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--work", type=Path, required=True, help="the folder of the corpus and the tally")
    parser.add_argument("--minutes", type=float, default=10, help="of processor time for each target")
    parser.add_argument("--table", action="store_true", help="only print the tally")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    options = parser.parse_args()
    if unknown := [name for name in options.targets if name not in TARGETS]:
        parser.error(f"there is no target {unknown[0]}; choose from {', '.join(TARGETS)}")
    if options.minutes <= 0:
        parser.error("--minutes must be above 0")
    every = {name: Target(name, options.build, options.work) for name in TARGETS}
    targets = [every[name] for name in options.targets or TARGETS]
    passed = True
    if not options.table:
        for name, data in seeds.make(options.build / "src/cli/suture-cli"):
            (every[name].folder / "seeds" / hashlib.sha1(data).hexdigest()).write_bytes(data)
        # A finished campaign goes on for as long again.
        goal = options.minutes * 60
        least = min(target.read_tally().seconds for target in targets)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            passed = fuzz(targets, goal if least < goal else least + goal)
        except KeyboardInterrupt:
            passed = False
    print_table(targets)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
