"""What the installed Flatpak can and cannot reach. ./dev flatpak runs these."""

import hashlib
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import main_job, paths
from support.gui.views import figure
from support.tensors import tensor_hashes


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


def test_a_chosen_snapshot_brings_its_blobs(launch, sharded, n_tensors, tmp_path):
    app = launch()

    app.key("ctrl+shift+o")
    app.choose_file("Open Model Folder", add_to_cache(tmp_path, sharded))

    assert figure(app, "Tensors") == n_tensors


@pytest.mark.parametrize("variable", ["HOME", "XDG_CACHE_HOME"])
def test_the_hugging_face_cache_is_the_hosts(cli, sharded, sample_base, tmp_path, monkeypatch, variable):
    monkeypatch.delenv("HF_HOME")
    monkeypatch.setenv(variable, str(tmp_path))
    snapshot = add_to_cache(tmp_path / ".cache" if variable == "HOME" else tmp_path, sharded)

    assert cli.hashes("hf:org/tiny") == cli.hashes(snapshot) == cli.hashes(sample_base)


@pytest.fixture
def withdraw():
    """Takes the permission away, as a user would."""
    yield lambda: flatpak("override", "--user", "--nofilesystem=host", paths.FLATPAK)
    flatpak("override", "--user", "--filesystem=host", paths.FLATPAK)


def test_without_permission_the_window_asks_for_the_folder(launch, withdraw, sharded, n_tensors):
    withdraw()
    app = launch()

    app.key("ctrl+o")
    app.choose_file("Open Model", sharded / "model.safetensors.index.json")
    app.window("Open Its Folder Too?").find("Choose Folder…", "button").click()
    app.choose_file("Choose the Model’s Folder", sharded)

    assert figure(app, "Tensors") == n_tensors


def test_without_permission_a_snapshot_needs_the_folder_above(launch, withdraw, sharded, n_tensors, tmp_path):
    snapshot = add_to_cache(tmp_path, sharded)
    withdraw()
    app = launch()

    app.key("ctrl+shift+o")
    app.choose_file("Open Model Folder", snapshot)
    app.find(re.compile("Open the folder “models--…” above it"), "label")
    app.key("Escape")
    app.wait(lambda: len(app.windows()) == 1, "the message to close")
    app.key("ctrl+shift+o")
    app.choose_file("Open Model Folder", snapshot.parents[1])

    assert figure(app, "Tensors") == n_tensors


def test_without_permission_a_model_is_saved_in_a_chosen_folder(launch, withdraw, sample_finetune, tmp_path):
    withdraw()
    app = launch("--sample")
    app.find("Parameters")

    app.key("ctrl+shift+s")
    dialog = app.window("Save As")
    dialog.find(re.compile("^Choose a Folder"), "button").click()
    app.choose_file("Choose a Folder to Fill", tmp_path)
    destination = dialog.find("Destination", "text box")
    app.wait(lambda: "/doc/" in destination.text(), "the portal's path")
    destination.set_text(f"{destination.text().rstrip('/')}/saved")
    dialog.find("What Will Be Saved", "list").find(re.compile("/saved: "), showing=False)
    dialog.find("Save", "button").click()

    app.wait((tmp_path / "saved").exists, "the model to be saved")
    saved, original = map(main_job.load_weights, (tmp_path / "saved", sample_finetune))
    assert tensor_hashes(saved) == tensor_hashes(original)


def test_without_permission_suture_cli_writes_nothing_that_would_vanish(cli, withdraw):
    withdraw()
    assert "would be lost" in cli.error("edit", "/app/share/suture/sample/base", "-o", "/copy")
