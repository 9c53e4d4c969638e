"""Builds the last commit as a user would, and runs what it installs once the sources are gone."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import paths
from support.gui.views import go_to
from support.product import VERSION

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (paths.SOURCE / ".git").exists(), reason="this is not a git checkout"),
]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr
    return done.stdout


def clone(source):
    run("git", "clone", "--depth=1", paths.SOURCE.as_uri(), source)


def unpack_tarball(source):
    origin = source.with_name("origin")
    clone(origin)
    run("meson", "setup", "build", cwd=origin)
    run("meson", "dist", "-C", "build", "--no-tests", "--formats=gztar", cwd=origin)
    run("tar", "-xf", origin / f"build/meson-dist/suture-{VERSION}.tar.gz", cwd=source.parent)
    source.with_name(f"suture-{VERSION}").rename(source)
    shutil.rmtree(origin)


def install(fetch, folder, *options, env=None):
    source, prefix = folder / "source", folder / "prefix"
    fetch(source)
    # With ccache, the builds after the first cost little.
    settings = {"cwd": source, "env": os.environ | {"CCACHE_BASEDIR": str(folder)} | (env or {})}
    options = (f"--prefix={prefix}", "--buildtype=plain", "-Dtests=false", *options)
    run("meson", "setup", "build", *options, **settings)
    run("meson", "install", "-C", "build", **settings)
    shutil.rmtree(source)
    return prefix


@pytest.fixture(scope="module", params=[clone, unpack_tarball])
def installed(request, tmp_path_factory):
    return install(request.param, tmp_path_factory.mktemp("install"))


def test_the_installed_window_opens_its_sample(installed, launch):
    app = launch("--sample", program=installed / "bin/suture", env={"SUTURE_SAMPLE_DIR": ""})

    app.find("Compare", "tab").click()
    go_to(app, "shared.weight")
    app.find("shared.weight", "label")


def test_suture_cli_builds_where_there_is_no_gtk(tmp_path):
    modules = tmp_path / "pkgconfig"
    modules.mkdir()
    for folder in run("pkg-config", "--variable=pc_path", "pkg-config").strip().split(":"):
        for file in Path(folder).glob("*.pc"):
            if not file.name.startswith(("gtk", "gdk", "libadwaita", "pango", "graphene")):
                shutil.copy(file, modules)
    hidden = {"PKG_CONFIG_LIBDIR": str(modules), "PKG_CONFIG_PATH": ""}
    assert subprocess.run(["pkg-config", "gtk4"], env=os.environ | hidden, check=False).returncode == 1

    prefix = install(clone, tmp_path, "-Dgui=false", env=hidden)

    program = prefix / "bin/suture-cli"
    assert list(program.parent.iterdir()) == [program]
    assert "gtk" not in run("ldd", program).replace(str(tmp_path), "")
    assert "shared.weight" in run(program, "stats", prefix / "share/suture/sample/base")
    assert (prefix / "share/man/man1/suture-cli.1").is_file()
    assert (prefix / "share/bash-completion/completions/suture-cli").is_file()
