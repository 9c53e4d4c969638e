"""Runs suture-cli. The `cli` fixture is a Cli that works in the test's own temporary folder.

cli("edit", source, "-o", "out.pt", "-e", "drop head")    # must exit with 0
cli("diff", a, b, status=1).stdout                        # must exit with 1; None accepts any status
cli.json("stats", path)                                   # adds --json, parses the output
cli.error("ls", damaged)                                  # must exit with 2; gives the message
cli.hashes(path)                                          # {key: sha256}
cli("ls", path).peak_memory                               # in bytes
"""

import json
import os
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support import paths

TIMEOUT = 600


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    peak_memory: int

    def json(self):
        return json.loads(self.stdout)


class Cli:
    def __init__(self, folder=None):
        self.folder = folder

    def __call__(self, *arguments, status=0, env=None, cwd=None, stdin="", prefix=()):
        command = [*prefix, str(paths.CLI), *map(str, arguments)]
        environment = os.environ | {"LC_ALL": "C.UTF-8", "G_DEBUG": "fatal-warnings"} | (env or {})
        # A child inherits its parent's peak memory, and this process may hold PyTorch. GNU time is small.
        with tempfile.NamedTemporaryFile() as usage:
            done = subprocess.run(
                [
                    "time",
                    "--quiet",
                    "--format=%M",
                    f"--output={usage.name}",
                    "timeout",
                    str(TIMEOUT),
                    *command,
                ],
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="surrogateescape",
                env=environment,
                cwd=cwd or self.folder,
                check=False,
            )
            peak_memory = int(Path(usage.name).read_text()) * 1024
        expected = (0, 1, 2) if status is None else (status,)
        assert done.returncode in expected, (
            f"{shlex.join(command)} exited with {done.returncode}\n{done.stderr}{done.stdout[:2000]}"
        )
        return Result(done.returncode, done.stdout, done.stderr, peak_memory)

    def json(self, *arguments, **options):
        return self(*arguments, "--json", **options).json()

    def error(self, *arguments, **options):
        return self(*arguments, status=2, **options).stderr

    def hashes(self, path, *arguments):
        return {
            tensor["key"]: tensor.get("sha256")
            for tensor in self.json("ls", path, "--hash", *arguments)["tensors"]
        }
