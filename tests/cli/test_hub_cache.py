"""Listing the Hugging Face cache, and paths that a sandbox has lent."""

import shutil
import subprocess

import pytest

from support import paths
from support.tiny import add_to_cache, write_model

UNSET = dict.fromkeys(["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HOME", "FLATPAK_ID"], "")


def test_every_listed_address_opens(cli, tmp_path):
    hub = tmp_path / "hub"
    env = {"HF_HUB_CACHE": str(hub)}
    snapshot = add_to_cache(hub, "org/Model-10")
    (snapshot / "config.json").write_text("{}")
    add_to_cache(hub, "org/model-9")
    add_to_cache(hub, "gpt2")
    add_to_cache(hub, "org/tokenizer-only", file="tokenizer.json")
    add_to_cache(hub, "org/moved-on", revision="old", ref=None)
    add_to_cache(hub, "org/moved-on", revision="new", file="tokenizer.json")
    shutil.rmtree(add_to_cache(hub, "org/broken").parents[1] / "blobs")
    (hub / "datasets--org--text").mkdir()

    listing = cli.json("ls", "hf:", env=env)
    addresses = [model["address"] for model in listing["models"]]
    assert listing["cache"] == str(hub)
    assert addresses == ["hf:gpt2", "hf:org/model-9", "hf:org/Model-10", "hf:org/moved-on@old"]
    assert listing["models"][2]["path"] == str(snapshot)
    assert listing["models"][2]["bytes"] == (snapshot / "model.safetensors").stat().st_size + 2
    for address in addresses:
        assert cli.json("ls", address, env=env)["parameters"] == 21
    assert f"4 models in {hub}" in cli("ls", "hf:", env=env).stdout
    assert "--hash applies to one model" in cli.error("ls", "hf:", "--hash", env=env)


@pytest.mark.parametrize(
    ("env", "folder"),
    [
        ({}, "private/huggingface/hub"),
        ({"HF_HOME": "~/hf"}, "hf/hub"),
        ({"HF_HOME": "~/hf", "HF_HUB_CACHE": "~/hub"}, "hub"),
        ({"FLATPAK_ID": "app"}, ".cache/huggingface/hub"),
        ({"FLATPAK_ID": "app", "HOST_XDG_CACHE_HOME": "~/host"}, "host/huggingface/hub"),
    ],
)
def test_the_cache_is_where_the_libraries_have_it(cli, tmp_path, env, folder):
    env = UNSET | {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "private")} | env
    assert cli.json("ls", "hf:", env=env) == {"cache": str(tmp_path / folder), "models": []}


def test_a_lent_snapshot_names_the_way_out(cli, tmp_path):
    env = {"XDG_RUNTIME_DIR": str(tmp_path / "run")}
    snapshot = add_to_cache(tmp_path / "hub", "org/tiny")
    lent = shutil.copytree(snapshot, tmp_path / "run/doc/1f2e/abc123", symlinks=True)
    assert "holds both “snapshots” and “blobs”" in cli.error("ls", lent, env=env)

    above = shutil.copytree(snapshot.parents[1], tmp_path / "run/doc/3d4c/models--org--tiny", symlinks=True)
    assert cli.json("ls", above, env=env)["parameters"] == 21
    assert "cp -rL" in cli.error("ls", shutil.copytree(snapshot, tmp_path / "copy", symlinks=True), env=env)


def test_saving_needs_the_folder_around_a_lent_file(cli, tmp_path):
    env = {"XDG_RUNTIME_DIR": str(tmp_path / "run")}
    alone = write_model(tmp_path / "run/doc/1f2e/tiny.safetensors")
    assert "was given" in cli.error("edit", alone, "-e", "drop head", "--in-place", env=env)
    inside = write_model(tmp_path / "run/doc/3d4c/folder/tiny.safetensors")
    cli("edit", inside, "-e", "drop head", "--in-place", env=env)
    assert sorted(cli.hashes(inside)) == ["body.bias", "body.weight"]


def test_a_folder_that_vanishes_with_the_sandbox_is_refused(tmp_path):
    model = write_model(tmp_path / "tiny.safetensors")
    sandbox = ["bwrap", "--setenv", "FLATPAK_ID", "app", "--dir", "/home/user", "--proc", "/proc"]
    for folder in ["/usr", "/lib", "/lib64", "/etc", paths.CLI]:
        sandbox += ["--ro-bind-try", folder, folder]
    sandbox += ["--bind", tmp_path, tmp_path, paths.CLI]

    def run(*arguments):
        return subprocess.run([*sandbox, *arguments], capture_output=True, text=True, check=False)

    if not shutil.which("bwrap") or run("help").returncode != 0:
        pytest.skip("bubblewrap is absent, or may not make a sandbox here")
    assert "would be lost" in run("edit", model, "-o", "/home/user/out.safetensors").stderr
    assert run("edit", model, "-o", tmp_path / "out.safetensors").returncode == 0
