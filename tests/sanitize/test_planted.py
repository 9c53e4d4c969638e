"""A run under the sanitizers that reports nothing means something only if they report planted faults."""

import signal
import subprocess

import pytest

from support import paths

REPORTS = {
    "asan": {"overrun": "heap-buffer-overflow", "overflow": "integer overflow", "leak": "memory leaks"},
    "tsan": {"race": "data race"},
}.get(paths.SANITIZER, {})


def plant(fault):
    return subprocess.run([paths.BUILD / "tests/planted", fault], capture_output=True, text=True, check=False)


@pytest.mark.parametrize("fault", REPORTS)
def test_a_fault_is_reported(fault):
    result = plant(fault)
    assert REPORTS[fault] in result.stderr
    assert result.returncode == -signal.SIGABRT


def test_the_same_work_under_one_lock_is_not():
    result = plant("none")
    assert (result.returncode, result.stderr) == (0, "")
