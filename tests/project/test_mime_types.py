"""What a file manager takes each file for, and opens it with, once Suture is installed."""

import os
import pickle
import re
import shutil
import subprocess
import zipfile

import gguf
import msgpack
import numpy as np
import pytest
import torch
from flax import serialization
from safetensors.numpy import save_file

from support.product import APP_ID

WEIGHTS = {"weight": np.ones((2, 3), np.float32)}


def write_gguf(path):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tensor("weight", WEIGHTS["weight"])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("results/data.pkl", pickle.dumps([1]))


def write_npy(path):
    with path.open("wb") as file:
        np.save(file, WEIGHTS["weight"])


WRITERS = {
    "safetensors": lambda path: save_file(WEIGHTS, path),
    "gguf": write_gguf,
    "pytorch": lambda path: torch.save({"weight": torch.ones(2)}, path),
    "old pytorch": lambda path: torch.save({"w": torch.ones(2)}, path, _use_new_zipfile_serialization=False),
    "npy": write_npy,
    "npz": lambda path: np.savez(path, **WEIGHTS),
    "flax-msgpack": lambda path: path.write_bytes(serialization.msgpack_serialize({"params": WEIGHTS})),
    "zip": write_zip,
    "bytes": lambda path: path.write_bytes(bytes(range(256)) * 4),
    "pickle": lambda path: path.write_bytes(pickle.dumps({"float32": 1})),
    "msgpack": lambda path: path.write_bytes(msgpack.packb({"dtype": "float32", "sizes": [1, 2, 3]})),
    "text": lambda path: path.write_text("/opt/project/src\n"),
}


@pytest.fixture(scope="module")
def gio(prefix, tmp_path_factory):
    """Runs gio with the installed files, as a package's triggers leave them, ahead of the system's."""
    share = tmp_path_factory.mktemp("desktop") / "share"
    for folder in ("applications", "mime"):
        shutil.copytree(prefix / "share" / folder, share / folder)
    environment = {
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "HOME": share.parent,
        "XDG_DATA_DIRS": f"{share}:/usr/share",
        "PKGSYSTEM_ENABLE_FSYNC": "0",
        "GIO_USE_VFS": "local",
    }

    def run(*command):
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        assert done.stderr == ""
        return done.stdout

    run("update-mime-database", share / "mime")
    run("update-desktop-database", share / "applications")
    return lambda *arguments: run("gio", *arguments)


def content_type(gio, path):
    return re.search(r"content-type: (.+)", gio("info", "--attributes=standard::content-type", path))[1]


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        *[(kind, f"model.{kind}") for kind in ("safetensors", "gguf", "npy", "npz")],
        *[("pytorch", f"model.{suffix}") for suffix in ("pt", "pth", "pth.tar", "ckpt", "bin")],
        *[("old pytorch", name) for name in ("resnet.pth", "weights.bin", "pytorch_model.bin")],
        ("flax-msgpack", "flax_model.msgpack"),
        *[(kind, "checkpoint_1000") for kind in ("safetensors", "gguf", "pytorch", "npy", "flax-msgpack")],
    ],
)
def test_a_checkpoint_opens_in_suture(gio, tmp_path, kind, name):
    WRITERS[kind](tmp_path / name)

    found = content_type(gio, tmp_path / name)

    assert found == f"application/x-{kind.removeprefix('old ')}"
    assert gio("mime", found).splitlines()[0].endswith(f": {APP_ID}.desktop")


def test_so_does_a_bin_that_suture_wrote(gio, cli, sample_base, tmp_path):
    cli("edit", sample_base, "--no-side-files", "-o", "weights.bin")
    assert content_type(gio, tmp_path / "weights.bin") == "application/x-pytorch"


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("bytes", "firmware.bin"),
        ("zip", "results.zip"),
        ("zip", "results.bin"),
        ("text", "easy-install.pth"),
        ("pickle", "data.pkl"),
        ("msgpack", "message"),
    ],
)
def test_other_files_are_left_to_other_programs(gio, tmp_path, kind, name):
    WRITERS[kind](tmp_path / name)
    assert APP_ID not in gio("mime", content_type(gio, tmp_path / name))
