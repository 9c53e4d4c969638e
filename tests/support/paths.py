"""Where the programs under test and their inputs are."""

import os
import re
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SUTURE_BUILD", SOURCE / "build")).resolve()
SHARED = Path(os.environ.get("SUTURE_SHARED", SOURCE.parent / "shared")).resolve()

CLI = BUILD / "src/cli/suture-cli"
APP = BUILD / "src/app/suture"
# Under ./dev flatpak, the application id. CLI and APP are then scripts that run the installed Flatpak.
FLATPAK = os.environ.get("SUTURE_FLATPAK")

SAMPLE = SOURCE / "data/sample"
SAMPLE_BASE = SAMPLE / "base"
SAMPLE_FINETUNE = SAMPLE / "finetune"

# What every saved folder holds besides the model.
RECIPE = "made-by-suture.recipe"


def model_files(folder):
    return sorted(child.name for child in folder.iterdir() if child.name != RECIPE)


# "asan" or "tsan" if the programs were built with one.
_runtime = re.search(rb"__([at]san)_init", CLI.read_bytes()) if CLI.exists() else None
SANITIZER = _runtime and _runtime[1].decode()
