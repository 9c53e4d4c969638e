"""What `meson install` lays out, and that the application id has one definition."""

import json
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest

from support import paths

MESON_BUILD = (paths.SOURCE / "meson.build").read_text()
APP_ID = re.search(r"^app_id = '(.+)'$", MESON_BUILD, re.MULTILINE)[1]
VERSION = re.search(r"^  version: '(.+)',$", MESON_BUILD, re.MULTILINE)[1]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if not paths.APP.exists():
        pytest.skip("the window is not built (-Dgui=false)")
    stage = tmp_path_factory.mktemp("stage")
    subprocess.run(["meson", "install", "-C", paths.BUILD, "--no-rebuild", "--destdir", stage], check=True)
    return next(stage.rglob("suture-cli")).parents[1]


def test_the_programs_and_desktop_files_are_installed(prefix):
    assert os.access(prefix / "bin/suture", os.X_OK)
    assert f"\nIcon={APP_ID}\n" in (prefix / f"share/applications/{APP_ID}.desktop").read_text()
    assert (prefix / f"share/icons/hicolor/scalable/apps/{APP_ID}.svg").is_file()
    assert (prefix / f"share/icons/hicolor/symbolic/apps/{APP_ID}-symbolic.svg").is_file()
    metainfo = ElementTree.parse(prefix / f"share/metainfo/{APP_ID}.metainfo.xml")
    assert metainfo.findtext("id") == APP_ID
    assert metainfo.find("releases/release").get("version") == VERSION


def test_the_installed_sample_opens(prefix, cli):
    assert cli.hashes(prefix / "share/suture/sample/base") == cli.hashes(paths.SAMPLE_BASE)
    assert cli.hashes(prefix / "share/suture/sample/finetune") == cli.hashes(paths.SAMPLE_FINETUNE)


def test_the_flatpak_manifest_has_the_application_id():
    assert json.loads((paths.SOURCE / f"flatpak/{APP_ID}.json").read_text())["id"] == APP_ID


def test_no_source_file_repeats_the_application_id():
    spellings = (APP_ID.encode(), APP_ID.replace(".", "/").encode())
    files = [
        file for top in ("src", "ui", "data") for file in (paths.SOURCE / top).rglob("*") if file.is_file()
    ]
    assert [file for file in files if any(spelling in file.read_bytes() for spelling in spellings)] == []
