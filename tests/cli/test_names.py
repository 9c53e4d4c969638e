"""Whatever a name holds, it stays text in all that Suture prints and writes. Nothing in a file is run."""

import csv
import html.parser
import pickle
import re
import runpy
import shlex
import subprocess

import numpy as np
import pytest

from support import crafted, hostile, paths
from support.hostile import BROKEN, NAMES, snapshot

KEYS = [*NAMES, BROKEN]
# Control characters but the line end, direction overrides, and bytes that are not UTF-8.
NOT_TEXT = re.compile("[\0-\t\v-\x1f\x7f-\x9f\udc80-\udcff]")
MOVES_TEXT = re.compile("[\u2028-\u202e]")


@pytest.fixture
def a(tmp_path):
    return hostile.write_model(tmp_path / f"a {hostile.FOLDER}")


@pytest.fixture
def b(tmp_path):
    return hostile.write_model(tmp_path / f"b {hostile.FOLDER}", shift=1)


@pytest.fixture
def renamed(tmp_path):
    return hostile.write_model(tmp_path / f"c {hostile.FOLDER}", suffix="x")


@pytest.fixture
def linking(renamed):
    steps = [f"template {shlex.quote(str(renamed))}", "link '{k*}' --to '{k}x'", "link --same", "conform"]
    return [word for step in steps for word in ("-e", step)]


def list_commands(a, b, renamed, linking):
    text = crafted.write(a.parent / f"text {hostile.FOLDER}", "\n".join(NAMES))
    labelled = crafted.safetensors(a.parent / "s", dict.fromkeys(NAMES, (1,)), {name: name for name in NAMES})
    return [
        ["ls", a, "--hash"],
        ["ls", labelled],
        ["stats", a, "--locate"],
        ["stats", a, "*right", "--norms"],
        ["diff", a, b, "--all", "--rows", "20", "--report", f"{a}.html", "--force"],
        ["diff", a, renamed],
        ["check", a, "--all"],
        ["check", a, "--against", renamed, "--all"],
        ["heatmap", a, "stray*", "-o", f"{a}.png", "--force"],
        ["heatmap", a, "shared.weight", "--against", b, "-o", f"{a}.png", "--force"],
        ["export", a, "shared.weight", "--tokens", "-o", f"{a}.csv", "--force"],
        ["align", a, paths.SAMPLE_BASE, "--list"],
        ["align", paths.SAMPLE_BASE, a, "--list"],
        ["encode", a, text, "--pieces"],
        ["encode", a, text, "--count"],
        ["match", a, renamed],
        ["match", a, renamed, "--by-values"],
        ["fit", a, renamed],
        ["mapping", a, *linking, "-o", f"{a}.json", "--force"],
        ["mapping", a, *linking],
        ["edit", a, *linking, "-o", f"{a} out", "--force"],
        ["edit", a, "-e", "cast '*' float16", "-e", "vocab-add '\x1b[2J'", "--dry-run"],
        ["edit", a, "-o", f"{a}.npz", "--force"],
        # These fail, and quote the names.
        ["edit", a, "-o", f"{a}.safetensors"],
        ["ls", a, "-e", "reshape '*right' 1000"],
        ["ls", a, "-e", f"drop {shlex.quote(NAMES[3] + '?')}"],
        ["ls", a, "-e", NAMES[3]],
        ["ls", a, f"--{NAMES[3]}"],
        ["ls", a / BROKEN],
        ["ls", text],
        [NAMES[3]],
    ]


def test_every_command_prints_text(cli, a, b, renamed, linking):
    commands = list_commands(a, b, renamed, linking)
    listed = set(re.findall(r"^  ([a-z]+)  ", cli("--help").stdout, re.M))
    assert listed - {command[0] for command in commands} <= {"help"} < listed

    failed = []
    for command in commands:
        result = cli(*command, status=None)
        failed.append(result.status == 2)
        assert not NOT_TEXT.search(result.stdout + result.stderr), command
        assert not MOVES_TEXT.search(result.stdout + result.stderr), command
        result = cli(*command, "--json", status=None)
        assert not NOT_TEXT.search(result.stdout + result.stderr), command
        assert not MOVES_TEXT.search(result.stdout + result.stderr), command
        result.json()
    assert [command for command, fails in zip(commands, failed, strict=True) if fails] == commands[-8:]


def test_json_gives_the_names_back(cli, a):
    keys = [tensor["key"] for tensor in cli.json("ls", a)["tensors"]]
    assert keys == [*NAMES, "stray \ufffd\ufffd bytes", "shared.weight"]


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.markup, self.text = set(), ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.markup |= {tag, *(name for name, _ in attributes)}

    def handle_data(self, data):
        self.text += data


def test_the_report_has_no_markup_from_a_name(cli, tmp_path, a, b, renamed):
    for other in (b, renamed):
        cli("diff", a, other, "--rows", "20", "--report", "page.html", "--force", status=1)
        page = Page(tmp_path / "page.html")
        assert not page.markup & {"script", "img", "src", "onerror", "foreground"}
        assert all(name in page.text for name in NAMES[:3])
        assert "<i>&'\"" in page.text
        assert not NOT_TEXT.search(page.text)


def read_cells(path):
    with path.open(newline="") as file:
        return list(csv.reader(file))


def as_shown(cell):
    assert not cell.lstrip().startswith(("=", "+", "-", "@")), "a spreadsheet would run it"
    return cell.removeprefix("'")


def test_no_cell_is_a_formula(cli, tmp_path, a, linking):
    cli("mapping", a, *linking, "-o", "links.csv")
    pairs = {as_shown(row[0]): as_shown(row[1]) for row in read_cells(tmp_path / "links.csv")}
    assert pairs.items() >= {key: key + "x" for key in NAMES}.items()

    cli("export", a, "shared.weight", "--tokens", "-o", "table.csv")
    rows = read_cells(tmp_path / "table.csv")
    assert {len(row) for row in rows} == {5}
    assert {as_shown(row[0]) for row in rows} >= set(NAMES[5:9])


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_an_exported_table_links_the_same_keys(cli, a, linking, suffix):
    assert "cannot be read back" in cli("mapping", a, *linking, "-o", f"links.{suffix}").stderr
    steps = ["-e", f"link --map links.{suffix}", "-e", "link 'stray{k*}' --to 'stray{k}x'", "-e", "conform"]
    again = cli.hashes(a, *linking[:2], *steps)
    assert again == cli.hashes(a, *linking)


def test_recipes_give_the_names_back(cli, tmp_path, a, renamed, linking):
    wanted = cli.hashes(a, *linking)
    cli("mapping", a, *linking, "-o", "given.recipe")
    assert cli.hashes(a, "-f", "given.recipe") == wanted

    crafted.write(tmp_path / "found.recipe", cli("match", a, renamed, "--by-values", status=None).stdout)
    assert cli.hashes(a, *linking[:2], "-f", "found.recipe", *linking[-4:]) == wanted


def test_exported_python_only_converts(cli, tmp_path, a, linking, monkeypatch):
    cli("mapping", a, *linking, "-o", "links.py")
    monkeypatch.chdir(tmp_path)
    source = {key: np.full(1, i) for i, key in enumerate([*KEYS, "shared.weight", "note " + NAMES[0]])}
    result = runpy.run_path("links.py")["convert"](source)
    assert all(result[key + "x"] is source[key] for key in KEYS)
    assert not (tmp_path / "made").exists()


class Payload:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_nothing_in_a_pickle_is_run(cli, tmp_path, protocol):
    calls = {
        "shell": Payload(subprocess.call, ["touch", str(tmp_path / "made")]),
        "python": Payload(exec, f"open({str(tmp_path / 'made')!r}, 'w').close()"),
    }
    pickled = pickle.dumps(calls, protocol)
    path = crafted.archive(tmp_path / "a.pt", {"a/data.pkl": pickled, "a/version": "3"})

    assert ".call(['touch'" in cli.json("ls", path)["values"]["shell"]
    for command in (["check"], ["diff", path], ["edit", "-o", "b.pt"], ["edit", "-o", "b.json"]):
        cli(command[0], path, *command[1:], status=None)
    assert snapshot(tmp_path).keys() == {"a.pt", "b.pt", "b.json"}

    pickle.loads(pickled)
    assert (tmp_path / "made").exists(), "the payload is live"


def test_the_program_cannot_start_another():
    symbols = subprocess.run(["nm", "-Du", paths.CLI], capture_output=True, text=True, check=True).stdout
    assert "pread" in symbols
    if paths.SANITIZER:
        pytest.skip("a sanitizer's own code starts a symbolizer")
    assert not re.findall(r" (exec[lv]\w*|system|popen|v?fork|dlopen|\w*spawn\w*|g_subprocess\w*)\b", symbols)


def test_no_step_can_write():
    """Every change to the disk goes through these, which only the saving of recipes calls."""
    writers = re.compile(r"\bsut_(output|disk|stage|save|export)_\w+ \(|\b(fopen|g_file_set_contents) \(")
    sources = (paths.SOURCE / "src/core/steps").rglob("*.c")
    saving = {"sut-recipe.c", "sut-provenance.c"}
    assert {path.name for path in sources if writers.search(path.read_text())} <= saving


def test_a_recipe_writes_nothing(cli, tmp_path):
    recipe = hostile.write_busy_recipe(tmp_path)
    before = hostile.stamps(tmp_path)
    for command in (
        ["ls"],
        ["check"],
        ["edit", "--dry-run", "--in-place"],
        ["edit", "--dry-run", "-o", "x/"],
    ):
        assert cli(*command, "base", "-f", recipe, status=None).status != 2
    for line in ("edit base -o out", "drop shared.weight -o out", "drop shared.weight > out", "$(touch out)"):
        assert cli.error("ls", "base", "-e", line)
    assert hostile.stamps(tmp_path) == before
