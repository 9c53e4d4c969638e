import subprocess

import pytest

from support import paths


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Where `meson install` has put the build under test."""
    if not paths.APP.exists():
        pytest.skip("the window is not built (-Dgui=false)")
    stage = tmp_path_factory.mktemp("stage")
    subprocess.run(["meson", "install", "-C", paths.BUILD, "--no-rebuild", "--destdir", stage], check=True)
    return next(stage.rglob("bin/suture-cli")).parents[1]
