"""How suture-cli behaves in a shell: help, mistakes, locales, pipes, terminals and signals."""

import json
import math
import os
import pty
import resource
import shlex
import signal
import struct
import subprocess

import numpy as np
import pytest
from safetensors.numpy import save_file

from support import paths


@pytest.fixture
def model(tmp_path):
    save_file({"重み": np.ones(100_000), "b": np.ones(1)}, tmp_path / "m.safetensors")
    return "m.safetensors"


def write_sparse(path, shape):
    size = 2 * math.prod(shape)
    header = json.dumps({"w": {"dtype": "BF16", "shape": shape, "data_offsets": [0, size]}}).encode()
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(header)) + header)
        file.truncate(8 + len(header) + size)
    return path


def run(folder, *arguments, **options):
    return subprocess.run(
        [paths.CLI, *arguments], cwd=folder, stderr=subprocess.PIPE, text=True, check=False, **options
    )


def test_help_covers_every_command_and_step(cli):
    topics = cli.json("help")
    overview, steps = cli("--help").stdout, cli("help", "steps").stdout
    for command in topics["commands"]:
        text = cli("help", command["name"]).stdout
        assert command["summary"] in overview
        assert f"  suture-cli {command['name']} " in text.partition("Examples:")[2]
        assert cli(command["name"], "--help").stdout == text
    for step in topics["steps"]:
        assert step["summary"] in steps
        assert step["usage"] in cli("help", step["name"]).stdout
    assert cli("--version").stdout.startswith("suture-cli 0.")


def test_the_examples_are_spelt_rightly(cli):
    """Each gets as far as finding that its files are not there."""
    for command in cli.json("help")["commands"]:
        for example in cli("help", command["name"]).stdout.partition("Examples:")[2].strip().splitlines():
            result = cli.json(*shlex.split(example.partition(" > ")[0])[1:], status=None)
            names_no_file = command["name"] == "help" or example.endswith(" hf:")
            assert names_no_file or result["error"]["code"] == "not_found", example


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("list m.safetensors", "list"),
        ("help nothing", "nothing"),
        ("ls", "ls PATH"),
        ("ls m.safetensors -e drop b", "quotes"),
        ("ls m.safetensors --hashes", "--hashes"),
        ("ls m.safetensors -x", "-x"),
        ("ls m.safetensors --hash=yes", "--hash"),
        ("ls m.safetensors -e 'remove b'", "remove"),
        ("diff m.safetensors m.safetensors --atol -1", "--atol"),
        ("heatmap m.safetensors b", "-o"),
        ("heatmap m.safetensors b -o b.png --size 0x5", "0x5"),
        ("heatmap m.safetensors b -o b.png --range log", "symlog"),
        ("edit m.safetensors", "--in-place"),
        ("edit m.safetensors -o ''", "-o"),
        ("edit m.safetensors -o x --in-place", "--in-place"),
        ("edit m.safetensors -o x --format onnx", "safetensors"),
        ("edit m.safetensors -o x/ --shard-size 5XB", "5XB"),
        ("edit m.safetensors -o x -e 'template m.safetensors'", "conform"),
    ],
)
def test_a_mistake_is_named(cli, model, tmp_path, arguments, named):
    plain = cli(*shlex.split(arguments), status=2)
    assert named in plain.stderr
    assert plain.stdout == ""
    result = cli(*shlex.split(arguments), "--json", status=2)
    assert result.stderr == f"error: {result.json()['error']['message']}\n"
    assert os.listdir(tmp_path) == [model]


def test_any_path_and_key_in_the_c_locale(cli, model, tmp_path):
    name, env = os.fsdecode(b"-caf\xe9.safetensors"), {"LC_ALL": "C"}
    result = cli("edit", model, "-e", "rename 重み größe", "-o", name, env=env)
    assert "caf\\xe9" in result.stdout
    assert (tmp_path / name).exists()
    assert "größe" in cli("stats", "--", name, "größe", env=env).stdout


def test_names_from_a_file_cannot_drive_the_terminal(cli, tmp_path):
    key = "a\x1b[2J\nb\u202e\x9b\ufffe"
    save_file({key: np.ones(2), "c": np.ones(2)}, tmp_path / "m.safetensors", metadata={key: key})
    for arguments in (
        ["ls"],
        ["stats"],
        ["diff", "m.safetensors", "--all"],
        ["heatmap", "*", "-o", "a.png"],
        ["edit", "-e", "drop a*", "--dry-run"],
    ):
        result = cli(arguments[0], "m.safetensors", *arguments[1:], status=None)
        assert not set(result.stdout + result.stderr) & set("\x1b\u202e\x9b")
    assert key in cli.hashes("m.safetensors")
    cli("heatmap", "m.safetensors", "a*", "-o", "a.png")


def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not(model, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    closed = run(tmp_path, "ls", model, stdout=writer)
    os.close(writer)
    assert (closed.returncode, closed.stderr) == (0, "")
    with open("/dev/full", "w") as full:
        failed = run(tmp_path, "ls", model, stdout=full)
    assert failed.returncode == 2
    assert "standard output" in failed.stderr


def test_a_file_size_limit_leaves_nothing(model, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    result = run(tmp_path, "edit", model, "-o", "o.safetensors", stdout=subprocess.DEVNULL, preexec_fn=limit)
    assert result.returncode == 2
    assert os.listdir(tmp_path) == [model]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_terminal_gets_a_bar_and_an_interrupt_cancels(tmp_path, number):
    path = write_sparse(tmp_path / "huge.safetensors", [1 << 20, 1 << 16])
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [paths.CLI, "ls", "--hash", "--json", path],
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm", "LC_ALL": "C"},
    ) as process:
        os.close(terminal)
        shown = b""
        while b"%" not in shown:
            shown += os.read(screen, 1000)
        process.send_signal(number)
        assert json.load(process.stdout)["error"]["code"] == "cancelled"
    os.close(screen)
    assert b"Hashing [" in shown
    assert process.returncode == -number


@pytest.mark.memory
def test_memory_does_not_follow_the_tensor(cli, tmp_path):
    path = write_sparse(tmp_path / "large.safetensors", [128_256, 2048])
    for arguments in (["stats", path], ["diff", path, path], ["heatmap", path, "w", "-o", "w.png"]):
        result = cli(*arguments, env={"SUTURE_THREADS": "4"})
        assert result.peak_memory < 64 << 20
        assert result.stderr == ""
