"""No name inside a file leads out of its checkpoint, and no key decides where output goes."""

import json
import os
import shutil
import zipfile

import msgpack
import pytest

from support import crafted
from support.crafted import write
from support.hostile import snapshot

SECRET = b"s3cr"
WAYS_OUT = ["../outside/{}", "sub/../../outside/{}", "{root}/outside/{}", "door/{}", "./door/{}"]


@pytest.fixture
def model(tmp_path):
    """An empty folder with a link to the folder beside it, which holds all that a name could lead to."""
    crafted.safetensors(tmp_path / "outside/shard", {"w": [4]})
    write(tmp_path / "outside/array/.zarray", crafted.zarray([4], [4]))
    write(tmp_path / "outside/array/0", SECRET)
    (tmp_path / "model/sub").mkdir(parents=True)
    (tmp_path / "model/door").symlink_to("../outside")
    return tmp_path / "model"


def name_in_ocdbt(folder, name):
    files = crafted.varints(1, len(name), 0) + name.encode()
    crafted.ocdbt(folder, crafted.OCDBT_SETTINGS + files + crafted.varints(1, 1, 0, 0, 0, 20))


PLACES = {
    "shard index": (
        "shard",
        lambda folder, name: write(
            folder / "model.safetensors.index.json", json.dumps({"weight_map": {"w": name}})
        ),
    ),
    "T5X spec": ("array", crafted.t5x),
    "Orbax metadata": ("array", lambda folder, name: crafted.orbax(folder, [name])),
    "Orbax placeholder": (
        "array",
        lambda folder, name: write(folder / "checkpoint", msgpack.packb({"w": f"PLACEHOLDER://{name}"})),
    ),
    "OCDBT": ("shard", name_in_ocdbt),
}


@pytest.mark.parametrize("way", WAYS_OUT)
@pytest.mark.parametrize("place", PLACES)
def test_a_name_cannot_lead_out(cli, model, place, way):
    target, write_name = PLACES[place]
    name = way.format(target, root=model.parent)
    write_name(model, name)
    assert f"names “{name}”, which is not inside its folder" in cli.error("ls", model)


def test_an_array_that_is_a_link(cli, model):
    (model / "array").symlink_to("../outside/array")
    assert "not inside its folder" in cli.error("ls", crafted.t5x(model, "array"))

    shutil.copytree(model.parent / "outside/array", model / "sub/array")
    (model / "near").symlink_to("sub")
    assert list(cli.hashes(crafted.t5x(model, "near/array"))) == ["target/w"]


def test_a_storage_is_sought_in_the_archive_alone(cli, model):
    for name in ("../../../outside/array/0", str(model.parent / "outside/array/0")):
        path = crafted.pytorch(model / "a.pt", crafted.pickled_tensor([1], [1], storage=name))
        assert "is missing" in cli.error("ls", path)


def test_paths_in_settings_are_not_followed(cli, model, sample_base):
    secret = write(model.parent / "outside/spiece.model", SECRET)
    shutil.copytree(sample_base, model / "text_encoder")
    settings = dict.fromkeys(["vocab_file", "tokenizer_file", "name_or_path"], str(secret))
    write(model / "text_encoder/tokenizer_config.json", json.dumps(settings))
    write(model / "model_index.json", json.dumps({"../outside": ["transformers", "T5Model"]}))
    (model / "door").unlink()

    cli("edit", model, "-e", "vocab-add new", "-o", "out")
    assert secret.read_bytes() == SECRET
    assert SECRET not in snapshot(model.parent / "out").values()


def test_the_parts_of_a_gguf_model_are_found_by_its_own_name(cli, model):
    pairs = {"split.count": (4, b"\2\0\0\0"), "split.no": (4, bytes(4))}
    pairs["general.name"] = 8, crafted.gguf_text("../outside/a")
    body = (crafted.gguf_text(key) + bytes([kind, 0, 0, 0]) + value for key, (kind, value) in pairs.items())
    path = write(model / "a-00001-of-00002.gguf", crafted.gguf_head(0, 3), *body, 32)
    assert f"The part {model}/a-00002-of-00002.gguf" in cli.error("ls", path)


def test_links_of_the_hugging_face_cache_are_followed(cli, tmp_path, sample_base):
    files = snapshot(sample_base) | {"README.md": b"A card."}
    revision = tmp_path / "hub/models--org--name/snapshots/abc"
    revision.mkdir(parents=True)
    for number, (name, content) in enumerate(files.items()):
        write(revision / f"../../blobs/{number}", content)
        (revision / name).symlink_to(f"../../blobs/{number}")

    assert "warning" not in cli("edit", revision, "-o", "out").stderr
    assert snapshot(tmp_path / "out").items() >= files.items()


@pytest.mark.parametrize("kind", ["safetensors", "t5x", "orbax"])
def test_a_link_to_a_private_file_is_not_saved(cli, tmp_path, sample_base, kind):
    cli("edit", sample_base, "--format", kind, "--no-side-files", "-o", "model/")
    write(tmp_path / "model/notes.txt", "kept")
    (tmp_path / "model/near.txt").symlink_to("notes.txt")
    (tmp_path / "model/README.md").symlink_to(write(tmp_path / "private", SECRET))

    result = cli("edit", "model", "-o", "out")
    assert "README.md is a link that leads out" in result.stderr + result.stdout
    saved = snapshot(tmp_path / "out")
    assert saved["near.txt"] == b"kept"
    assert SECRET not in saved.values()


def test_a_linked_tokenizer_is_used_and_said_to_be(cli, tmp_path, sample_base):
    model = shutil.copytree(sample_base, tmp_path / "model")
    (model / "spiece.model").unlink()
    (model / "spiece.model").symlink_to(sample_base / "spiece.model")
    result = cli("edit", model, "-o", "out")
    assert f"link to {sample_base}/spiece.model" in result.stderr + result.stdout
    assert (tmp_path / "out/spiece.model").read_bytes() == (sample_base / "spiece.model").read_bytes()


def run_naming(cli, folder, source, tokenizer):
    folder.mkdir()
    cli("edit", source, "--format", "t5x", "--no-side-files", "-o", folder / "checkpoint_1")
    write(folder / "config.gin", f"seqio.SentencePieceVocabulary.sentencepiece_model_file = '{tokenizer}'\n")
    return folder


@pytest.mark.parametrize("name", ["id_rsa", "private.model", "vocab.txt", "tokenizer_config.json"])
def test_a_gin_file_cannot_name_just_any_file(cli, tmp_path, sample_base, name):
    run = run_naming(cli, tmp_path / "run", sample_base, write(tmp_path / "elsewhere" / name, SECRET))
    cli("edit", run, "-o", "out")
    assert SECRET not in snapshot(tmp_path / "out").values()


def test_the_tokenizer_that_a_gin_file_names_is_read_and_never_written(
    cli, tmp_path, sample_base, sample_finetune
):
    original = (sample_base / "spiece.model").read_bytes()
    tokenizer = write(tmp_path / "elsewhere/spiece.model", original)
    run = run_naming(cli, tmp_path / "run", sample_base, tokenizer)
    cli("edit", run, "-e", f"vocab-align '{sample_finetune}/spiece.model'", "--in-place")
    assert snapshot(tokenizer.parent) == {"spiece.model": original}
    assert (run / "spiece.model").read_bytes() == (sample_finetune / "spiece.model").read_bytes()


STEERING = ["../escaped", "../../escaped", "a/../../../escaped", "{root}/escaped", "..", ".", "..\\escaped"]


@pytest.mark.parametrize("kind", ["t5x", "orbax", "npz", "npy", "pytorch"])
def test_a_key_does_not_steer_the_output(cli, tmp_path, kind):
    for number, key in enumerate(STEERING):
        key = key.format(root=tmp_path)
        source = crafted.safetensors(tmp_path / "source.safetensors", {key: [2, 2]})
        (tmp_path / "a/b").mkdir(parents=True, exist_ok=True)
        before = snapshot(tmp_path)
        out = f"a/b/out{number}"

        result = cli("edit", source, "--format", kind, "-o", out, status=None)
        assert all(name.startswith(out) for name in snapshot(tmp_path).keys() - before.keys())
        if result.status == 0:
            assert [*cli.hashes(out).values()] == [*cli.hashes(source).values()]
        else:
            assert "Orbax names a folder after each key" in result.stderr


def test_npz_members_are_names_and_not_paths(cli, tmp_path):
    source = crafted.archive(tmp_path / "a.npz", {"../escaped.npy": crafted.npy([1], b"\0")})
    result = cli("edit", source, "-o", "b.npz")
    assert "do not unzip" in result.stderr + result.stdout
    assert zipfile.ZipFile(tmp_path / "b.npz").namelist() == ["../escaped.npy"]
    cli("export", source, "*", "-o", "c.npy")
    assert snapshot(tmp_path).keys() == {"a.npz", "b.npz", "c.npy"}
    assert not (tmp_path.parent / "escaped.npy").exists()


@pytest.mark.parametrize(
    "make", [os.mkfifo, lambda path: path.symlink_to("/dev/zero")], ids=["pipe", "device"]
)
@pytest.mark.parametrize("kind", ["safetensors", "t5x", "orbax"])
def test_a_pipe_or_device_in_a_models_folder(cli, tmp_path, sample_base, kind, make):
    """Each file of the model in turn, and those that it might have, is one that never ends."""
    cli("edit", sample_base, "-e", "keep shared.weight", "--format", kind, "-o", "model/")
    model = tmp_path / "model"
    absent = ["checkpoint", "config.gin", "model_index.json", "manifest.ocdbt", "vocab.txt", "notes"]
    for name in {*snapshot(model), *absent}:
        path, aside = model / name, tmp_path / "aside"
        if path.exists():
            path.rename(aside)
        make(path)
        for command in (["check"], ["edit", "-o", "out", "--force"]):
            cli(*command, model, status=None, prefix=["timeout", "120"])
        path.unlink()
        if aside.exists():
            aside.rename(path)
