"""Where a save goes, what it replaces, and what it leaves alone."""

import json
import os
import shutil
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from support.paths import CLI, RECIPE

DROP = "drop decoder.final_layer_norm.weight"


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def model(tmp_path, sample_base):
    return shutil.copytree(sample_base, tmp_path / "model")


@pytest.fixture
def sharded(cli, tmp_path, sample_base):
    cli("edit", sample_base, "-o", "sharded", "--shard-size", "200KB")
    return tmp_path / "sharded"


def test_nothing_is_replaced_without_force(cli, tmp_path, model):
    (tmp_path / "out.safetensors").write_text("mine")
    assert "--force" in cli.error("edit", model, "-o", "out.safetensors")
    assert "--force" in cli.error("edit", model, "-o", model)
    assert (tmp_path / "out.safetensors").read_text() == "mine"
    cli("edit", model, "-o", "out.safetensors", "--force")
    assert cli.hashes("out.safetensors") == cli.hashes(model)
    assert sorted(os.listdir(tmp_path)) == ["model", "out.safetensors"]


def test_a_folder_keeps_its_other_files_but_no_stale_weights(cli, tmp_path, model, sharded):
    (sharded / "runs").mkdir()
    (sharded / "runs" / "log.txt").write_text("mine")
    (sharded / "added_tokens.json").write_text("{}")
    cli("edit", model, "-o", sharded, "--force", "--format", "pytorch")
    wanted = set(contents(model)) - {"model.safetensors"} | {"pytorch_model.bin", "runs/log.txt", RECIPE}
    assert set(contents(sharded)) == wanted
    assert cli.hashes(sharded) == cli.hashes(model)


def test_side_files_are_copied_but_other_weights_are_not(cli, tmp_path, model):
    (model / "1_Pooling").mkdir()
    (model / "1_Pooling" / "config.json").write_text("{}")
    wanted = set(contents(model)) | {RECIPE}
    for name in ["pytorch_model.bin", "tf_model.h5", "model.fp16.safetensors"]:
        (model / name).write_text("old weights")
    assert "tf_model.h5" in cli("edit", model, "-o", "out").stderr
    assert set(contents(tmp_path / "out")) == wanted


def test_shards_have_a_true_index(cli, model, sharded):
    index = json.loads((sharded / "model.safetensors.index.json").read_text())
    shards = {path.name: load_file(path) for path in sharded.glob("*.safetensors")}
    assert len(shards) > 1
    assert index["weight_map"] == {key: name for name, tensors in shards.items() for key in tensors}
    assert index["metadata"]["total_size"] == sum(
        t.nbytes for shard in shards.values() for t in shard.values()
    )
    assert cli.hashes(sharded) == cli.hashes(model)


def test_in_place_rewrites_only_the_changed_shard(cli, sharded):
    before = {path.name: path.stat().st_ino for path in sharded.iterdir()}
    index = json.loads((sharded / "model.safetensors.index.json").read_text())["weight_map"]
    shard = index.pop("decoder.final_layer_norm.weight")
    cli("edit", sharded, "--in-place", "-e", DROP)
    changed = {path.name for path in sharded.iterdir() if path.stat().st_ino != before[path.name]}
    assert changed == {shard, "model.safetensors.index.json", RECIPE}
    assert set(cli.hashes(sharded)) == set(index)


def test_a_single_shard_left_becomes_a_single_file(cli, sharded):
    cli("edit", sharded, "--in-place", "-e", "keep shared.weight")
    assert [path.name for path in sharded.glob("model*")] == ["model.safetensors"]


def test_one_changed_file_does_not_replace_its_folder(cli, model):
    before = model.stat().st_ino
    cli("edit", ".", "--in-place", "-e", DROP, cwd=model)
    assert model.stat().st_ino == before
    assert "decoder.final_layer_norm.weight" not in load_file(model / "model.safetensors")


def test_one_file_cannot_hold_a_changed_side_file(cli, model, sample_finetune):
    step = f"vocab-align '{sample_finetune}/spiece.model'"
    assert "--no-side-files" in cli.error("edit", model, "-o", "out.safetensors", "-e", step)
    cli("edit", model, "-o", "out.safetensors", "-e", step, "--no-side-files")


@pytest.fixture
def cache(tmp_path, sample_base):
    repository = tmp_path / "hub" / "models--org--tiny"
    for folder in ["blobs", "refs", "snapshots/abc123"]:
        (repository / folder).mkdir(parents=True)
    (repository / "refs" / "main").write_text("abc123")
    for number, path in enumerate(sample_base.iterdir()):
        shutil.copy(path, repository / "blobs" / str(number))
        (repository / "snapshots" / "abc123" / path.name).symlink_to(f"../../blobs/{number}")
    return repository


def test_the_download_cache_is_read_through_its_links_and_never_written(cli, tmp_path, cache, sample_base):
    env = {"HF_HUB_CACHE": str(cache.parent)}
    blobs = contents(cache / "blobs")
    cli("edit", "hf:org/tiny", "-o", "out", env=env)
    assert set(contents(tmp_path / "out")) == set(contents(sample_base)) | {RECIPE}
    assert not any(path.is_symlink() for path in (tmp_path / "out").iterdir())
    assert "hf:org/tiny" in cli.error("ls", "org/tiny", env=env)
    assert "hf download org/other" in cli.error("ls", "hf:org/other", env=env)

    for step in [DROP, "cast * float16"]:
        cli("edit", "hf:org/tiny", "--in-place", "-e", step, env=env)
    assert contents(cache / "blobs") == blobs
    assert {tensor["dtype"] for tensor in cli.json("ls", cache)["tensors"]} == {"float16"}


def test_a_pipeline_offers_its_parts_and_its_text_model_keeps_its_tokenizer(cli, tmp_path, model):
    pipeline = tmp_path / "pipeline"
    for part in ["tokenizer", "unet"]:
        (pipeline / part).mkdir(parents=True)
    (pipeline / "model_index.json").write_text("{}")
    save_file({"w": np.ones(2, np.float32)}, pipeline / "unet" / "diffusion_pytorch_model.safetensors")
    for name in ["spiece.model", "tokenizer.json", "tokenizer_config.json"]:
        (model / name).rename(pipeline / "tokenizer" / name)
    model.rename(pipeline / "text_encoder")
    before = set(contents(pipeline)) | {f"text_encoder/{RECIPE}"}

    assert "text_encoder, unet" in cli.error("ls", pipeline)
    cli("edit", pipeline / "text_encoder", "-o", "out", "-e", DROP)
    assert set(contents(tmp_path / "out")) == {name for name in before if name.startswith("t")}
    cli("edit", pipeline / "unet", "-o", "unet", "--format", "pytorch")
    assert sorted(os.listdir(tmp_path / "unet")) == ["diffusion_pytorch_model.bin", RECIPE]
    cli("edit", pipeline / "text_encoder", "--in-place", "-e", "cast * float16")
    assert set(contents(pipeline)) == before


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
        (b"\n<!DOCTYPE html><html></html>", "HTML"),
        (b'{"vocab_size": 12}', "JSON"),
        (bytes(5000), "zeros"),
    ],
    ids=["empty", "lfs", "html", "json", "zeros"],
)
def test_what_is_no_checkpoint_is_named(cli, tmp_path, content, cause):
    (tmp_path / "weights.bin").write_bytes(content)
    message = cli.error("ls", "weights.bin")
    assert cause in message and "weights.bin" in message


def test_an_index_cannot_lead_out_of_its_folder(cli, model, sharded):
    index = {"metadata": {}, "weight_map": {"shared.weight": "../model/model.safetensors"}}
    (sharded / "model.safetensors.index.json").write_text(json.dumps(index))
    assert "not inside its folder" in cli.error("ls", sharded)


def test_an_address_must_be_local(cli):
    assert "Mount it or copy it" in cli.error("ls", "gs://bucket/model")


def test_replacing_is_said_once_and_only_where_there_is_something(cli, tmp_path, model):
    (tmp_path / "out").mkdir()
    assert "replaces" not in cli("edit", model, "-o", "out").stdout
    result = cli("edit", model, "-o", "out", "--force")
    assert "replaces" in result.stdout
    assert result.stderr == ""


def test_a_suffix_that_no_format_has_is_not_taken_for_a_conversion(cli, model):
    assert "The result is safetensors" in cli("edit", model, "-o", "model.onnx", "--dry-run").stderr
    assert cli("edit", model, "-o", "model-v1.5", "--dry-run").stderr == ""


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_saving_over_a_link_to_the_input_leaves_the_input(cli, tmp_path, model, link):
    before = contents(model)
    link(model / "model.safetensors", tmp_path / "other.safetensors")
    cli("edit", model, "-o", "other.safetensors", "--force", "-e", DROP)
    assert contents(model) == before
    assert "decoder.final_layer_norm.weight" not in load_file(tmp_path / "other.safetensors")


@pytest.mark.parametrize("name", ["model", "alias", "alias/../model/.", "alias/model.safetensors"])
def test_saving_over_the_whole_input_by_any_path_edits_it(cli, tmp_path, model, name):
    (tmp_path / "alias").symlink_to("model")
    wanted = cli.hashes(model, "-e", DROP)
    cli("edit", model, "-o", name, "--force", "-e", DROP)
    assert cli.hashes(model) == wanted
    assert (tmp_path / "alias").is_symlink() and (model / "config.json").exists()


def test_saving_over_a_model_that_a_step_reads(cli, tmp_path, model):
    cli("edit", model, "-o", "other.safetensors", "-e", "scale shared.weight 3")
    wanted = cli.hashes(model, "-e", "merge other.safetensors")
    cli("edit", model, "-o", "other.safetensors", "--force", "-e", "merge other.safetensors")
    assert cli.hashes("other.safetensors") == wanted


def test_no_output_replaces_a_part_of_the_input(cli, tmp_path, sharded):
    cli("edit", sharded, "-o", "step", "--format", "orbax", "--no-side-files")
    (tmp_path / "alias").symlink_to("sharded")
    shard = "alias/" + next(sharded.glob("*-00002-*")).name
    array = next(path for path in (tmp_path / "step").iterdir() if path.is_dir())
    mapping = ["-e", "template sharded", "-e", "link --same", "-e", "conform"]
    before = contents(tmp_path)
    for arguments in [
        ["edit", sharded, "-o", shard],
        ["edit", sharded, "-o", "alias/config.json"],
        ["edit", sharded, "-o", "alias/model.safetensors.index.json"],
        ["edit", "step", "-o", array],
        ["mapping", sharded, *mapping, "--as", "csv", "-o", shard],
        ["mapping", sharded, *mapping, "-o", "alias/tokenizer.json"],
    ]:
        assert "Choose another name" in cli.error(*arguments, "--force")
    assert contents(tmp_path) == before


def test_saves_that_start_together_do_not_mix(cli, tmp_path, model):
    options = [["--format", "pytorch"], ["--shard-size", "100KB"], ["--format", "flax"], ["-e", DROP]]
    results = []
    for number, option in enumerate(options):
        cli("edit", model, "-o", f"alone{number}", *option)
        results.append(contents(tmp_path / f"alone{number}"))
    with ThreadPoolExecutor(len(options)) as pool:
        for _ in range(5):
            runs = pool.map(
                lambda option: cli("edit", model, "-o", "out", "--force", *option, status=None), options
            )
            assert 0 in [run.status for run in runs]
            assert contents(tmp_path / "out") in results


def test_free_space_is_checked_before_writing(tmp_path, model):
    (tmp_path / "small").mkdir()
    script = (
        'mount -t tmpfs -o size=100k none small || exit 77; "$0" edit model -o small/out; ls -A small >left'
    )
    done = subprocess.run(
        ["unshare", "-Urm", "sh", "-c", script, CLI], cwd=tmp_path, capture_output=True, text=True
    )
    if done.returncode != 0:
        pytest.skip("this system does not let a user mount a small disk")
    assert "of free space" in done.stderr
    assert (tmp_path / "left").read_text() == ""


@pytest.mark.parametrize("change", ["rewrite", "truncate", "delete", "replace"])
def test_an_input_that_changes_before_the_save_stops_it(tmp_path, model, change):
    """The account is too long for the pipe, so the program waits between opening and saving."""
    weights = model / "model.safetensors"
    (tmp_path / "long.recipe").write_text(f"metadata note {'x' * 1000}\n" * 300)
    command = [CLI, "edit", model, "-o", "out", "-f", "long.recipe"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as program:
        program.stdout.read(1)
        if change == "rewrite":
            weights.write_bytes(weights.read_bytes()[:-4] + b"four")
        elif change == "truncate":
            os.truncate(weights, 5000)
        elif change == "delete":
            weights.unlink()
        else:
            os.replace(shutil.copy(weights, tmp_path / "next"), weights)
        _, message = program.communicate()
    assert program.returncode == 2
    assert b"model.safetensors was changed or removed" in message
    assert sorted(os.listdir(tmp_path)) == ["long.recipe", "model"]


def test_a_copied_step_that_hides_the_saved_one_is_named(cli, model):
    assert "later step" not in cli("edit", model, "-o", "alone", "--format", "t5x").stderr
    (model / "checkpoint_50").write_bytes(b"\x81\xa4step\x32")
    message = cli("edit", model, "-o", "run", "--format", "t5x").stderr
    assert "checkpoint_50 stays, and is a later step than checkpoint_0" in message


@pytest.mark.parametrize("rival", ["t5x", "orbax"])
def test_a_checkpoint_that_shares_the_folder_is_not_copied_along(cli, tmp_path, model, rival):
    cli("edit", model, "-o", "rival", "--format", rival, "--no-side-files", "-e", "cast * float16")
    shutil.copytree(tmp_path / "rival", model, dirs_exist_ok=True)
    assert "neither read nor saved" in cli("edit", model, "-o", "out", "--format", "npz").stderr
    assert not set(os.listdir(tmp_path / "rival")) & set(os.listdir(tmp_path / "out"))
    cli("diff", model, "out")


def test_a_key_that_python_cannot_unpickle_is_refused(cli, tmp_path):
    row = struct.pack("<Q3sIQIQ", 3, b"a\xffb", 1, 1, 0, 0)
    (tmp_path / "in.gguf").write_bytes((b"GGUF" + struct.pack("<IQQ", 3, 1, 0) + row).ljust(68, b"\0"))
    assert "not valid UTF-8" in cli.error("edit", "in.gguf", "-o", "out.pt")


@pytest.mark.parametrize("where", [["-o", "out"], ["--in-place"]])
def test_a_log_in_the_folder_may_grow_during_a_save(tmp_path, model, where):
    """The account is appended to the log after the model is opened, and before it is saved."""
    (model / "train.log").write_text("step 1\n")
    with (model / "train.log").open("a") as log:
        subprocess.run(
            [CLI, "edit", model, "-e", DROP, "--verify", *where], cwd=tmp_path, stdout=log, check=True
        )

    assert "is read back and verified" in (model / "train.log").read_text()
    assert where == ["--in-place"] or (tmp_path / "out/train.log").read_text() == "step 1\n"


def test_any_other_side_file_may_not(tmp_path, model):
    (model / "catalog.txt").write_text("mine\n")
    with (model / "catalog.txt").open("a") as file:
        done = subprocess.run([CLI, "edit", model, "-o", "out"], cwd=tmp_path, stdout=file, check=False)

    assert done.returncode == 2
    assert not (tmp_path / "out").exists()


def test_a_folder_without_a_model_loses_no_file_to_a_namesake(cli, tmp_path, model):
    (model / "README.md").write_text("card")
    (tmp_path / "project").mkdir()
    mine = {"README.md": b"mine", "vocab.txt": b"words", "README.md.before-suture": b"older"}
    for name, text in mine.items():
        (tmp_path / "project" / name).write_bytes(text)
    assert "README.md.2.before-suture" in cli("edit", model, "-o", "project", "--force").stderr
    found = contents(tmp_path / "project")
    assert found["README.md"] == b"card" and "vocab.txt" not in found
    assert {text for name, text in found.items() if name.endswith(".before-suture")} == set(mine.values())
    cli("diff", model, "project")


def test_in_place_keeps_weights_that_it_did_not_read(cli, model):
    cli("edit", model, "-o", model / "pytorch_model.bin")
    other = (model / "pytorch_model.bin").read_bytes()
    cli("edit", model, "--in-place", "-e", "config note 1")
    assert (model / "pytorch_model.bin").read_bytes() == other
    cli("edit", model, "--in-place", "-e", DROP)
    assert not (model / "pytorch_model.bin").exists()
    assert (model / "pytorch_model.bin.before-suture").read_bytes() == other


def test_in_place_sets_a_stale_precision_aside(cli, model):
    (model / "model.fp16.safetensors").write_bytes(b"half")
    cli("edit", model, "--in-place", "-e", DROP)
    assert not (model / "model.fp16.safetensors").exists()
    assert (model / "model.fp16.safetensors.before-suture").read_bytes() == b"half"


def test_replacing_a_model_keeps_its_notes_and_results(cli, tmp_path, model):
    names = ["README.md", "train.log", "eval_results.json", "model.fp16.safetensors"]
    for name in names:
        (model / name).write_text("new")
    cli("edit", model, "-o", "out", "-e", "config note 1")
    for name in names:
        (tmp_path / "out" / name).write_text("old")
    for _ in range(2):
        assert "replaces the model" in cli("edit", model, "-o", "out", "--force", "--dry-run").stdout
        cli("edit", model, "-o", "out", "--force")
    kept = {name: text for name, text in contents(tmp_path / "out").items() if "before-suture" in name}
    assert kept == {f"{name}.before-suture": b"old" for name in names}
    cli("diff", model, "out")


def test_a_folder_without_a_model_is_not_said_to_lose_one(cli, tmp_path, model):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "notes.txt").write_text("mine")
    assert "replaces the model" not in cli("edit", model, "-o", "out", "--force", "--dry-run").stdout


def test_one_shard_cannot_lose_the_keys_that_its_index_lists(cli, sharded):
    shard = next(sharded.glob("*-00002-*"))
    assert "Open its folder" in cli.error("edit", shard, "--in-place", "-e", "rename '{k*}' 'x.{k}'")
    cli("edit", shard, "--in-place", "-e", "cast * float16")
    cli("ls", sharded)


def test_steps_runs_and_models_do_not_hide_each_other(cli, tmp_path, model):
    (tmp_path / "run").mkdir()
    cli("edit", model, "-o", "run/checkpoint_9", "--format", "t5x", "--no-side-files")
    assert "is a run" in cli.error("edit", "run/checkpoint_9", "-o", "run", "--force")
    assert "becomes a run itself" in cli("edit", "run", "-o", "run/checkpoint_12", "--dry-run").stderr
    cli("edit", "run/checkpoint_9", "-o", model, "--force")
    assert cli.json("ls", model)["format"] == "t5x"


@pytest.mark.parametrize("opened", ["", "pytorch_model.bin"])
def test_saving_over_its_own_folder_keeps_weights_that_it_did_not_read(cli, model, opened):
    cli("edit", model, "-o", model / "pytorch_model.bin")
    unread = "model.safetensors" if opened else "pytorch_model.bin"
    before = (model / unread).read_bytes()
    cli("edit", model / opened, "-o", model, "--force", "-e", DROP)
    assert (model / f"{unread}.before-suture").read_bytes() == before
    assert cli.hashes(model).keys() < cli.hashes(model / f"{unread}.before-suture").keys()


@pytest.mark.parametrize("out", ["meta", "copy"])
def test_metas_layout_is_kept(cli, tmp_path, out):
    (tmp_path / "meta").mkdir()
    (tmp_path / "meta/params.json").write_text('{"dim": 2}')
    save_file(
        {"tok_embeddings.weight": np.ones((3, 2), np.float32)}, tmp_path / "meta/consolidated.safetensors"
    )
    cli("edit", "meta", "-o", out, "--force", "-e", "scale *.weight 2")
    assert contents(tmp_path / out).keys() == {"consolidated.safetensors", "params.json", RECIPE}
    assert (load_file(tmp_path / out / "consolidated.safetensors")["tok_embeddings.weight"] == 2).all()


def test_files_that_the_new_model_inherits_are_named(cli, tmp_path, model):
    save_file({"w": np.ones(2, np.float32)}, tmp_path / "bare.safetensors")
    said = cli("edit", "bare.safetensors", "-o", model, "--force").stderr
    assert "check that they fit it: config.json, " in " ".join(said.split())


@pytest.mark.parametrize(("name", "meant"), [("a.safetensor", "safetensors"), ("a.msgpak", "msgpack")])
def test_a_mistyped_suffix_is_noticed(cli, model, name, meant):
    assert f"“.{meant}”" in cli("edit", model, "-o", name, "--dry-run").stderr


def test_shards_without_their_index_ask_for_it(cli, sharded):
    (sharded / "model.safetensors.index.json").unlink()
    assert "model.safetensors.index.json" in cli.error("ls", sharded)
