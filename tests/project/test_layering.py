"""Who may include and link what."""

import re
import subprocess

import pytest

from support import paths

CORE = [
    "core/io",
    "core/tensor",
    "core/formats",
    "core/tokenizers",
    "core/model",
    "core/analysis",
    "core/steps",
]
MAY_INCLUDE = {layer: CORE[: index + 1] for index, layer in enumerate(CORE)} | {
    "cli": [*CORE, "cli"],
    "app": [*CORE, "app"],
}
SRC = paths.SOURCE / "src"


def layer_of(path):
    return next((layer for layer in MAY_INCLUDE if path.is_relative_to(SRC / layer)), None)


def includes(layer):
    for file in sorted((SRC / layer).rglob("*.[ch]")):
        for header in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', file.read_text(), re.MULTILINE):
            yield file, header


def test_every_source_file_is_in_a_layer():
    assert [file for file in SRC.rglob("*.[ch]") if layer_of(file) is None] == []


@pytest.mark.parametrize("layer", MAY_INCLUDE)
def test_a_folder_includes_only_those_before_it(layer):
    upward = [
        f"{file.relative_to(SRC)} includes {header}"
        for file, header in includes(layer)
        for target in (SRC / header, file.parent / header)
        if target.exists() and layer_of(target.resolve()) not in MAY_INCLUDE[layer]
    ]
    assert upward == []


def test_only_the_window_includes_gtk():
    files = [
        file
        for layer in [*CORE, "cli"]
        for file, header in includes(layer)
        if header.startswith(("gtk/", "gdk/", "adwaita"))
    ]
    assert files == []


def test_the_command_line_links_no_gtk():
    libraries = subprocess.run(["ldd", paths.CLI], capture_output=True, text=True, check=True).stdout
    assert "libglib" in libraries
    assert not re.search("libgtk|libadwaita", libraries)
