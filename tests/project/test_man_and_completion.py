"""The man pages as man shows them, and completion in the real shells."""

import os
import pty
import re
import select
import subprocess

import numpy as np
import pytest
from safetensors.numpy import save_file

from support import paths

COMPLETION = paths.SOURCE / "data/completion"
PATH = f"{paths.CLI.parent}:{paths.APP.parent}:{os.environ['PATH']}"
needs_window = pytest.mark.skipif(not paths.APP.exists(), reason="the window is not built (-Dgui=false)")


def flags(text):
    return set(re.findall(r"--[a-z][a-z-]*", text))


def man(page):
    command = ["man", "--warnings=w", "--local-file", page]
    environment = {"PATH": PATH, "LC_ALL": "C.UTF-8", "MANWIDTH": "200"}
    shown = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert shown.stderr == ""
    return shown.stdout


def test_the_man_page_has_every_command_and_step_with_its_options(cli):
    page = man(paths.BUILD / "data/suture-cli.1")
    shared = flags(page[page.index("\nOPTIONS\n") : page.index("\nCOMMANDS\n")])
    words = " ".join(page.split())

    topics = cli.json("help")
    for topic in topics["commands"] + topics["steps"]:
        assert topic["usage"] in words
        assert topic["summary"] in words
        sections = re.findall(rf"^   {topic['name']}\n(.*?)(?=^ {{0,3}}\S)", page, re.MULTILINE | re.DOTALL)
        assert flags(cli("help", topic["name"]).stdout) <= flags("".join(sections)) | shared
    assert not re.search(r"@[A-Z]+@", page)


@needs_window
def test_the_windows_man_page_has_its_options():
    listed = subprocess.run([paths.APP, "--help"], capture_output=True, text=True, check=True).stdout
    own = {flag for flag in flags(listed) if not flag.startswith("--help-")}
    assert flags(man(paths.SOURCE / "data/man/suture.1")) == own


# Each shell completes on Tab, and on Ctrl+T shows the line between two marks and clears it.
SHELLS = {
    "bash": (
        ["bash", "--rcfile", "start", "-i"],
        """for file in {folder}/*.bash; do source "$file"; done
        bind -x '"\\C-t": printf "<<%s>>" "$READLINE_LINE"; READLINE_LINE='""",
    ),
    "zsh": (
        ["zsh", "--no-globalrcs", "-i"],
        """mkdir functions; for file in {folder}/*.zsh; do cp $file functions/_$file:t:r; done
        fpath=($PWD/functions $fpath); autoload compinit; compinit -u -D
        show() {{ printf '<<%s>>' $BUFFER; BUFFER= }}; zle -N show; bindkey -e '^T' show""",
    ),
    "fish": (
        ["fish", "--no-config", "--init-command", "source start", "-i"],
        """set fish_complete_path {folder}; set fish_autosuggestion_enabled 0
        bind \\t complete; bind \\ct 'printf "<<%s>>" (commandline); commandline ""'""",
    ),
}


@pytest.fixture(scope="module", params=SHELLS)
def press_tab(request, tmp_path_factory):
    """Types a line and Tab into an interactive shell, and gives what the line has become."""
    command, start = SHELLS[request.param]
    home = tmp_path_factory.mktemp(request.param)
    for name in ("start", ".zshrc"):
        (home / name).write_text(start.format(folder=COMPLETION) + "\necho '<<ready>>'\n")
    (home / "fix.recipe").touch()
    keys = ("encoder.weight", "head.bias", "odd$(touch made)")
    save_file({key: np.zeros(2) for key in keys}, home / "my model.safetensors")

    terminal, other_end = pty.openpty()
    environment = {"PATH": PATH, "HOME": home, "TERM": "xterm", "LC_ALL": "C.UTF-8"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), other_end)
    shell = subprocess.Popen(["setsid", "--ctty", *command], env=environment, cwd=home, **streams)
    os.close(other_end)

    def read_marked():
        shown = b""
        while not (marked := re.search(rb"<<(.*)>>", shown)):
            assert select.select([terminal], [], [], 60)[0], shown
            shown += os.read(terminal, 4096)
        return marked[1].decode()

    def press(line):
        os.write(terminal, f"{line}\t\x14".encode())
        return read_marked()

    read_marked()
    yield press
    shell.kill()
    shell.wait()
    os.close(terminal)


@pytest.mark.parametrize(
    ("typed", "added"),
    [
        ("suture-cli hea", "tmap"),
        ("suture-cli --ver", "sion"),
        ("suture-cli edit in.pt --dry", "-run"),
        ("suture-cli edit in.pt --format safe", "tensors"),
        ("suture-cli edit in.pt --format=gg", "uf"),
        ("suture-cli heatmap in.pt key --range sym", "log"),
        ("suture-cli mapping in.pt --as c", "sv"),
        ("suture-cli help vocab-tr", "im"),
        ("suture-cli edit in.pt -e renam", "e"),
        ("suture-cli edit in.pt -e 'vocab-tr", "im"),
        ("suture-cli edit in.pt -e 'vocab-trim --corp", "us"),
        ("suture-cli edit in.pt -e 'cast head bfl", "oat16"),
        ("suture-cli edit in.pt -f fi", "x.recipe"),
        ("suture-cli edit in.pt --recipe=fi", "x.recipe"),
        ("suture-cli ls my", r"\ model.safetensors"),
        (r"suture-cli stats my\ model.safetensors enc", "oder.weight"),
        ("suture-cli export -o x.npy 'my model.safetensors' he", "ad.bias"),
        (r"suture-cli stats ~/my\ model.safetensors he", "ad.bias"),
        (r"suture-cli stats my\ model.safetensors od", ""),
        ("suture-cli edit in.pt --shard-size fi", ""),
        pytest.param("suture --tok", "enizer", marks=needs_window),
        pytest.param("suture --recipe fi", "x.recipe", marks=needs_window),
        pytest.param("suture my", r"\ model.safetensors", marks=needs_window),
    ],
)
def test_tab_completes(press_tab, typed, added):
    assert press_tab(typed).rstrip("'= ") == typed + added


def test_every_command_flag_and_step_is_offered(cli):
    def offered(*words):
        return [line.split("\t")[0] for line in cli("--complete", *words).stdout.splitlines()]

    topics = cli.json("help")
    assert offered("") == [command["name"] for command in topics["commands"]]
    assert offered("edit", "-e", "") == [step["name"] for step in topics["steps"]]
    for command in offered(""):
        listed = re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", cli("help", command).stdout, re.MULTILINE)
        assert offered(command, "-") == listed
