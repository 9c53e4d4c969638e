"""Where the programs under test and their inputs are."""

import os
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SUTURE_BUILD", SOURCE / "build")).resolve()
SHARED = Path(os.environ.get("SUTURE_SHARED", SOURCE.parent / "shared")).resolve()
# "address" or "thread" if BUILD is one of ./dev sanitize's.
SANITIZER = os.environ.get("SUTURE_SANITIZER")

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
