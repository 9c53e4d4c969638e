"""The real program, with each system call that changes the disk stopped in turn by strace. This shows that
nothing goes round the seam that tests/core/model/faults.c uses, and covers Ctrl+C and the small outputs."""

import os
import re
import shutil
import signal
import subprocess
from collections import Counter

import numpy as np
import pytest
from safetensors.numpy import save_file

from support import paths

CALLS = "/^(p?write|mkdir|rename|link|symlink|unlink|rmdir|f?truncate|f(data)?sync|fallocate|copy_file|ioctl)"
FAULTS = {"full": "error=ENOSPC", "broken": "error=EIO", "kill": "signal=KILL", "ctrl-c": "signal=STOP"}
CAST = ["-e", "cast * float16"]
MAP = ["-e", "template model", "-e", "link --same", "-e", "conform"]


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


COMMANDS = {
    "in-place": ["edit", "model", "--in-place", *CAST],
    "picture": ["heatmap", "model", "a", "-o", "old.png", "--force"],
    "file": ["edit", "model", "-o", "new.pt", *CAST],
    "shards": ["edit", "model", "--in-place", "--shard-size", "1", *CAST],
    "t5x": ["edit", "model", "-o", "new", "--format", "t5x"],
    "orbax": ["edit", "model", "-o", "new", "--format", "orbax"],
    "json": ["edit", "values.msgpack", "-o", "new.json"],
    "report": ["diff", "model", "model", "--report", "new.html"],
    "table": ["export", "model", "a", "-o", "new.csv"],
    "array": ["export", "model", "a", "-o", "new.npy"],
    "recipe": ["mapping", "model", *MAP, "-o", "new.recipe"],
    "function": ["mapping", "model", *MAP, "-o", "new.py"],
}


def snapshot(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def trace(work, command, *options):
    """Sends SIGINT where strace stops the program. strace's own would reach one thread, unlike Ctrl+C."""
    log = work.parent / "log"
    with subprocess.Popen(
        ["strace", "-D", "-qq", "-o", log, "-y", f"--trace={CALLS}", *options, paths.CLI, *command],
        cwd=work,
        # LeakSanitizer does not work in a traced process.
        env=os.environ | {"SUTURE_THREADS": "1", "LC_ALL": "C.UTF-8", "ASAN_OPTIONS": "detect_leaks=0"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as program:
        signals = [signal.SIGINT, signal.SIGCONT]
        while (
            os.waitid(os.P_PID, program.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT).si_code == os.CLD_STOPPED
        ):
            for number in signals:
                os.kill(program.pid, number)
            signals = [signal.SIGCONT]
        _, message = program.communicate()
    return subprocess.CompletedProcess(command, program.returncode, stderr=message), log.read_text()


def list_calls(log):
    """(name, its count so far) of each call in the log, but for those on standard output and error."""
    counts = Counter()
    for name, first in re.findall(r"^(\w+)\((\d*)", log, re.M):
        counts[name] += 1
        if first not in ("1", "2"):
            yield name, counts[name]


@pytest.fixture
def start(tmp_path):
    if subprocess.run(["strace", "-qq", "-o", os.devnull, "true"], check=False).returncode != 0:
        pytest.skip("this system does not let strace trace a process")
    model = tmp_path / "start" / "model"
    model.mkdir(parents=True)
    save_file({"a": np.ones((3, 4), np.float32), "b": np.zeros(2, np.float32)}, model / "model.safetensors")
    (model / "config.json").write_text("{}")
    (model.parent / "old.png").write_text("mine")
    (model.parent / "values.msgpack").write_bytes(b"\x81\xa4step\x01")
    return model.parent


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("name", [name if i < 2 else slow(name) for i, name in enumerate(COMMANDS)])
def test_each_call(cli, tmp_path, start, name, fault, record_testsuite_property):
    work = shutil.copytree(start, tmp_path / "work")
    clean, log = trace(work, COMMANDS[name])
    assert clean.returncode == 0, clean.stderr
    before, after = snapshot(start), snapshot(work)
    calls = list(list_calls(log))
    assert before != after and len(calls) >= 5
    record_testsuite_property(f"faults {name} {fault}", len(calls))
    statuses = set()

    for call, count in calls:
        shutil.rmtree(work)
        shutil.copytree(start, work)
        done, _ = trace(work, COMMANDS[name], f"--inject={call}:{FAULTS[fault]}:when={count}")
        statuses.add(done.returncode)
        was_stopped = done.returncode < 0
        if any(work.glob(".suture-saving-*")):
            assert was_stopped or call.startswith(("unlink", "rmdir")), (call, count)
            cli("ls", work, status=None)
        allowed = [before, after] if was_stopped else [after] if done.returncode == 0 else [before]
        assert snapshot(work) in allowed, (call, count, done.returncode, done.stderr)
        assert was_stopped or done.returncode == 0 or "cannot be written" in done.stderr
    assert statuses - {0} == {{"kill": -signal.SIGKILL, "ctrl-c": -signal.SIGINT}.get(fault, 2)}


def test_ctrl_c_while_syncing_still_cancels(tmp_path, start):
    before = snapshot(start)
    slow_disk = ["--trace=fsync,close", "--inject=close:delay_enter=50000"]
    done, _ = trace(start, COMMANDS["in-place"], *slow_disk, "--inject=fsync:signal=STOP")
    assert done.returncode < 0
    assert snapshot(start) == before
