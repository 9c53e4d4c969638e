"""Messages follow the language. Files and JSON keep their numbers and names, even with a decimal comma."""

import gettext
import json
import shutil
import subprocess
import unicodedata
from pathlib import Path

import pytest

from support import paths
from support.hostile import snapshot

LANGUAGES = [line for line in (paths.SOURCE / "po/LINGUAS").read_text().splitlines() if line[0] != "#"]
CATALOGUES = paths.BUILD / "po"
# The fields of the JSON that hold text for people.
PROSE = {"message", "reason", "text"}
STEPS = [
    "scale '*.q.weight' 0.5",
    "set shared.weight 0,0 1.25",
    "init '*.k.weight' --with normal --std 0.02",
    "merge base --weight 0.25",
    "config dropout_rate 0.125",
    "metadata rate 0.5",
    "vocab-trim --corpus corpus.txt",
    "vocab-add new",
]
EDITS = [word for step in STEPS for word in ("-e", step)]
LINKS = ["-e", "scale shared.weight 1.5", "-e", "template base", "-e", "link --same", "-e", "conform"]
COMMANDS = [
    ["ls", "base", "--hash", *EDITS],
    ["stats", "base", "--locate"],
    ["stats", "base", "shared.weight", "--norms"],
    ["diff", "base", "finetune", "--atol", "0.001", "--rtol", "0.01", "--rows", "3", "--report", "page.html"],
    ["diff", "base", "-e", "scale shared.weight 0.5"],
    ["heatmap", "base", "shared.weight", "-o", "map.png"],
    ["check", "base", "-e", "set '*.q.weight' : 0.5"],
    ["align", "base", "finetune"],
    ["encode", "base", "corpus.txt", "--count"],
    ["match", "base", "finetune", "--by-values"],
    ["fit", "base", "finetune"],
    ["export", "base", "shared.weight", "--tokens", "-o", "table.csv"],
    *(["mapping", "base", *LINKS, "-o", f"links.{suffix}"] for suffix in ("recipe", "json", "csv", "py")),
    ["edit", "base", *EDITS, "--shard-size", "0.5MB", "-o", "edited"],
    ["edit", "base", "-e", "vocab-align finetune/spiece.model", "-o", "aligned"],
    *(["edit", "base", *EDITS, "--format", kind, "-o", f"{kind}/"] for kind in ("t5x", "orbax", "pytorch")),
]


@pytest.fixture(scope="module")
def comma_locale(tmp_path_factory):
    """German numbers with English messages."""
    if not shutil.which("localedef") or not Path("/usr/share/i18n/locales/de_DE").exists():
        pytest.skip("the sources of the locales are not installed")
    folder = tmp_path_factory.mktemp("locales")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", folder / "de_DE.UTF-8"], check=True)
    return {"LOCPATH": str(folder), "LC_ALL": "", "LANG": "de_DE.UTF-8", "LC_MESSAGES": "C"}


def run_all(cli, folder, env, *options):
    shutil.copytree(paths.SAMPLE_BASE, folder / "base")
    shutil.copytree(paths.SAMPLE_FINETUNE, folder / "finetune")
    (folder / "corpus.txt").write_text("The dog sees the horse.\n")
    results = [cli(*command, *options, status=None, env=env, cwd=folder) for command in COMMANDS]
    assert [result.stderr for result in results if result.status == 2] == []
    files = snapshot(folder)
    shutil.rmtree(folder)
    return [result.stdout for result in results], files


def test_json_and_files_ignore_the_locale(cli, tmp_path, comma_locale):
    said = cli("check", paths.SAMPLE_BASE, "-e", "set shared.weight : 0.5", status=1, env=comma_locale).stdout
    assert "0,5" in said, "the locale is in effect, for what people read"

    plain_json, plain_files = run_all(cli, tmp_path / "work", {}, "--json")
    assert run_all(cli, tmp_path / "work", comma_locale, "--json")[0] == plain_json
    comma_files = run_all(cli, tmp_path / "work", comma_locale)[1]
    assert [name for name in plain_files if comma_files[name] != plain_files[name]] == []


@pytest.mark.parametrize("step", ["scale shared.weight 0,5", "merge base --weight 0,5"])
def test_a_step_does_not_take_a_decimal_comma(cli, comma_locale, step):
    assert "0,5" in cli.error("ls", paths.SAMPLE_BASE, "-e", step, env=comma_locale)


def speaking(language, locale):
    return locale | {"LC_MESSAGES": "", "LANGUAGE": language, "SUTURE_LOCALE_DIR": str(CATALOGUES)}


@pytest.mark.parametrize("language", LANGUAGES)
def test_messages_are_translated(cli, tmp_path, comma_locale, language):
    translate = gettext.translation("suture", CATALOGUES, [language]).gettext
    env = speaking(language, comma_locale)
    from_the_program = cli("diff", paths.SAMPLE_BASE, paths.SAMPLE_BASE, env=env).stdout
    assert "No differences." not in from_the_program
    assert translate("No differences.") in from_the_program
    from_the_core = cli.error("ls", "absent.pt", env=env)
    assert "was not found" not in from_the_core
    assert translate("%s was not found. Check the path.") % (tmp_path / "absent.pt") in from_the_core


def without_prose(text):
    result = json.loads(text, object_hook=lambda fields: fields | dict.fromkeys(PROSE & fields.keys()))
    for change in result.get("tokenizer", []):
        change.update(a=None, b=None)  # summaries, such as "14.5 kB" or "a, b and 7 more"
    return result


def test_json_keeps_its_names_and_numbers_in_every_language(cli, tmp_path, comma_locale):
    english = run_all(cli, tmp_path / "work", {}, "--json")[0]
    for language in LANGUAGES:
        translated = run_all(cli, tmp_path / "work", speaking(language, comma_locale), "--json")[0]
        assert translated != english, "the language is in effect"
        assert list(map(without_prose, translated)) == list(map(without_prose, english))


@pytest.mark.parametrize("language", LANGUAGES)
def test_help_is_wrapped_by_terminal_columns(cli, comma_locale, language):
    paragraph = cli("help", "diff", env=speaking(language, comma_locale)).stdout.split("\n\n")[2]
    widths = [
        sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in line)
        for line in paragraph.splitlines()
    ]
    assert 70 < max(widths) < 80
