"""What `meson install` lays out, and that the application id has one definition."""

import json
import os
import struct
from xml.etree import ElementTree

from support import paths
from support.product import APP_ID, VERSION

MANIFEST = json.loads((paths.SOURCE / f"flatpak/{APP_ID}.json").read_text())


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


def test_man_pages_and_completion_are_where_man_and_the_shells_look(prefix):
    for program in ("suture", "suture-cli"):
        assert (prefix / f"share/man/man1/{program}.1").is_file()
        assert (prefix / f"share/bash-completion/completions/{program}").is_file()
        assert (prefix / f"share/zsh/site-functions/_{program}").is_file()
        assert (prefix / f"share/fish/vendor_completions.d/{program}.fish").is_file()


def test_the_screenshots_are_the_manuals(prefix):
    images = ElementTree.parse(prefix / f"share/metainfo/{APP_ID}.metainfo.xml").findall(".//image")
    assert images
    for image in images:
        picture = (paths.SOURCE / "docs/images" / image.text.rpartition("/")[2]).read_bytes()
        assert struct.unpack(">II", picture[16:24]) == (int(image.get("width")), int(image.get("height")))


def test_appstream_lists_the_types_that_the_desktop_file_opens(prefix):
    types = ElementTree.parse(prefix / f"share/metainfo/{APP_ID}.metainfo.xml").findall("provides/mediatype")
    listed = "".join(f"{element.text};" for element in types)
    assert f"\nMimeType={listed}\n" in (prefix / f"share/applications/{APP_ID}.desktop").read_text()


def test_the_flatpak_has_the_application_id_and_no_network():
    assert MANIFEST["id"] == APP_ID
    assert "--share=network" not in MANIFEST["finish-args"]


def test_the_translations_are_in_the_bundle_and_not_in_an_extension():
    assert MANIFEST["separate-locales"] is False


def test_the_flatpaks_libraries_are_pinned():
    for module in MANIFEST["modules"][:-1]:
        assert all(len(source["sha256"]) == 64 for source in module["sources"])


def test_no_source_file_repeats_the_application_id():
    spellings = (APP_ID.encode(), APP_ID.replace(".", "/").encode())
    files = [
        file for top in ("src", "ui", "data") for file in (paths.SOURCE / top).rglob("*") if file.is_file()
    ]
    assert [file for file in files if any(spelling in file.read_bytes() for spelling in spellings)] == []
