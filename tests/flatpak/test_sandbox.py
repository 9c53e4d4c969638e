"""What the installed Flatpak can and cannot reach. ./dev flatpak runs these."""

import hashlib
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import paths
from support.gui.views import figure


def flatpak(*arguments):
    return subprocess.run(["flatpak", *arguments], stdout=subprocess.PIPE, text=True, check=True).stdout


def in_sandbox(script):
    return flatpak("run", "--command=sh", paths.FLATPAK, "-c", script)


@pytest.fixture
def sharded(cli, sample_base, tmp_path):
    cli("edit", sample_base, "--shard-size", "200KB", "-o", "sharded")
    assert len(list(tmp_path.glob("sharded/*.safetensors"))) > 1
    return tmp_path / "sharded"


def add_to_cache(cache, model):
    """Lays `model` out as huggingface_hub does, under the name org/tiny. Gives the snapshot."""
    repository = cache / "huggingface/hub/models--org--tiny"
    snapshot = repository / "snapshots" / ("a" * 40)
    for folder in (snapshot, repository / "blobs", repository / "refs"):
        folder.mkdir(parents=True)
    (repository / "refs/main").write_text(snapshot.name)
    for file in model.iterdir():
        blob = hashlib.sha256(file.read_bytes()).hexdigest()
        (repository / "blobs" / blob).write_bytes(file.read_bytes())
        (snapshot / file.name).symlink_to(f"../../blobs/{blob}")
    return snapshot


@pytest.fixture
def n_tensors(cli, sample_base):
    return str(len(cli.hashes(sample_base)))


def test_there_is_no_network():
    assert [line.split(":")[0].strip() for line in in_sandbox("cat /proc/net/dev").splitlines()[2:]] == ["lo"]


def test_the_libraries_are_the_manifests_own():
    loaded = in_sandbox("ldd /app/bin/suture-cli")
    for library in ("libdeflate", "libprotobuf-c"):
        assert f"=> /app/lib/{library}.so" in loaded


def test_the_desktop_sees_the_launcher_the_icons_and_the_file_types():
    share = Path(flatpak("info", "--user", "--show-location", paths.FLATPAK).strip()) / "export/share"

    assert "application/x-safetensors;" in (share / f"applications/{paths.FLATPAK}.desktop").read_text()
    assert len(list(share.glob("icons/hicolor/*/apps/*.svg"))) == 2
    assert 'pattern="*.safetensors"' in (share / f"mime/packages/{paths.FLATPAK}.xml").read_text()


def test_the_sample_is_inside(launch, n_tensors):
    assert figure(launch("--sample"), "Tensors") == n_tensors


@pytest.mark.parametrize("place", ["/tmp", "/var/tmp"])
def test_what_is_saved_in_a_temporary_folder_outlives_the_sandbox(cli, sample_base, place):
    with tempfile.TemporaryDirectory(dir=place) as folder:
        cli("edit", sample_base, "-o", f"{folder}/copy")
        assert Path(folder, "copy/model.safetensors").is_file()


def test_a_chosen_index_brings_its_shards(launch, sharded, n_tensors):
    app = launch()

    app.key("ctrl+o")
    app.choose_file("Open Model", sharded / "model.safetensors.index.json")

    assert figure(app, "Tensors") == n_tensors


@pytest.mark.parametrize("variable", ["HOME", "XDG_CACHE_HOME"])
def test_the_hugging_face_cache_is_the_hosts(cli, sharded, sample_base, tmp_path, monkeypatch, variable):
    monkeypatch.delenv("HF_HOME")
    monkeypatch.setenv(variable, str(tmp_path))
    snapshot = add_to_cache(tmp_path / ".cache" if variable == "HOME" else tmp_path, sharded)

    assert cli.hashes("hf:org/tiny") == cli.hashes(snapshot) == cli.hashes(sample_base)
