"""Prints the Flatpak manifest as it is built on the stand-in runtime, with local sources of the libraries."""

import argparse
import json
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("sources", type=Path, help="a folder with the unpacked source of each library")
    arguments = parser.parse_args()

    manifest = json.loads(arguments.manifest.read_text())
    manifest |= {"runtime": "local.standin.Platform", "sdk": "local.standin.Sdk", "runtime-version": "12"}
    *libraries, suture = manifest["modules"]
    for module in libraries:
        source = arguments.sources.resolve() / module["name"]
        module["sources"] = [{"type": "dir", "path": str(source)}]
        # Debian 12's libdeflate is from before its move to CMake.
        if module["buildsystem"] == "cmake-ninja" and not (source / "CMakeLists.txt").exists():
            module |= {"buildsystem": "simple", "build-commands": ["make install PREFIX=/app"]}
    # The stand-in proves the packaging, for which an optimised build would only cost time.
    suture["config-opts"] = [option.replace("=release", "=plain") for option in suture["config-opts"]]
    for folder in suture["sources"]:
        folder["path"] = str((arguments.manifest.parent / folder["path"]).resolve())
    print(json.dumps(manifest, indent=2))


if __name__ == "__main__":
    main()
