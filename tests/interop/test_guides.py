"""Runs the `sh` and `python` blocks of each guide in order, and the README's commands, on stand-in models.

A command must exit with 0, unless its comment says "exits with N".
"""

import os
import re
import subprocess

import pytest

from support import paths, stand_ins

GUIDES = paths.SOURCE / "docs/guides"
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def run_commands(block, folder):
    environment = os.environ | {
        "PATH": f"{paths.CLI.parent}{os.pathsep}{os.environ['PATH']}",
        "HF_HUB_CACHE": str(folder / "hub"),
        "G_DEBUG": "fatal-warnings",
    }
    for command in block.replace("\\\n", "").splitlines():
        stated = re.search(r"#.*exits with (\d)", command)
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=folder,
            env=environment,
            capture_output=True,
            check=False,
        )
        assert done.returncode == int(stated[1] if stated else 0), f"{command}\n{done.stderr.decode()}"


def follow(name, folder):
    """Gives the variables that the guide's Python leaves."""
    page = GUIDES / f"{name}.md"
    blocks = BLOCK.findall(page.read_text())
    assert {language for language, _ in blocks} == {"sh", "python"}
    variables = {}
    for language, block in blocks:
        if language == "sh":
            run_commands(block, folder)
        else:
            exec(compile(block, page, "exec"), variables)
    return variables


@pytest.mark.parametrize("name", sorted(page.stem for page in GUIDES.glob("*.md")))
def test_a_guide_works_as_written(name, tmp_path, monkeypatch):
    original = stand_ins.GUIDES[name](tmp_path)
    monkeypatch.chdir(tmp_path)

    variables = follow(name, tmp_path)

    # The guide leaves this comparison to the reader, who has fairseq.
    if name == "convert-fairseq":
        ids = variables["torch"].tensor([[0, 31, 232, 2]])
        variables["torch"].testing.assert_close(variables["logits"], original(ids).logits)


def test_the_readmes_commands_work(tmp_path):
    stand_ins.readme_models(tmp_path)
    blocks = BLOCK.findall((paths.SOURCE / "README.md").read_text())
    commands = "".join(block for _, block in blocks if block.startswith("suture-cli "))
    assert commands

    # Like diff(1), ours exits with 1 when there are differences.
    run_commands(re.sub(r"(?m)^suture-cli diff .*", r"\g<0> # exits with 1", commands), tmp_path)


@pytest.mark.parametrize("page", sorted(GUIDES.glob("*.md")), ids=lambda page: page.stem)
def test_a_guides_links_and_picture_exist(page):
    assert f"(docs/guides/{page.name})" in (paths.SOURCE / "README.md").read_text()
    for target, _, anchor in (link.partition("#") for link in re.findall(r"]\((.+?)\)", page.read_text())):
        assert (GUIDES / target).exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", (GUIDES / target).read_text())
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
