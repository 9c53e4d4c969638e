"""The recipe that a saved folder holds, and --verify."""

import hashlib
import shutil

import pytest

from support.paths import RECIPE


def inputs(folder):
    lines = (folder / RECIPE).read_text().splitlines()
    return [line.removeprefix("# input: ") for line in lines if line.startswith("# input: ")]


def describe(cli, name, model):
    listing = cli.json("ls", model)
    return f"{name}, {listing['bytes']} bytes, index_sha256 {listing['index_sha256']}"


def test_the_index_hash_is_the_documented_one(cli, sample_base):
    listing = cli.json("ls", sample_base)
    lines = "".join(f"{t['key']}\t{t['dtype']}\t{t['shape']}\n" for t in listing["tensors"])
    assert listing["index_sha256"] == hashlib.sha256(lines.encode()).hexdigest()


def test_the_recipe_names_its_inputs_and_makes_the_folder_again(cli, tmp_path, sample_base, sample_finetune):
    tokenizer = sample_finetune / "spiece.model"
    steps = [f"take encoder.block.0 --from '{sample_finetune}'", f"vocab-align '{tokenizer}'"]
    cli("edit", sample_base, "-o", "out", "-e", steps[0], "-e", steps[1])
    assert inputs(tmp_path / "out") == [
        describe(cli, "base", sample_base),
        describe(cli, sample_finetune, sample_finetune),
        f"{tokenizer}, {tokenizer.stat().st_size} bytes, sha256 "
        + hashlib.sha256(tokenizer.read_bytes()).hexdigest(),
    ]
    cli("edit", sample_base, "-o", "again", "-f", f"out/{RECIPE}")
    for file in (tmp_path / "out").iterdir():
        assert file.read_bytes() == (tmp_path / "again" / file.name).read_bytes()


@pytest.mark.parametrize("format", ["safetensors", "t5x", "orbax"])
@pytest.mark.parametrize("inside", [False, True], ids=["outside", "inside"])
def test_earlier_recipes_stay_as_comments(cli, tmp_path, sample_base, format, inside):
    cli("edit", sample_base, "-o", "first", "--format", format, "-e", "cast * float16")
    cli("edit", "first", "-o", "second", "-e", "cast * bfloat16")
    second = tmp_path / "second"
    cli("edit", second, "--in-place", "-e", "cast * float32", cwd=second if inside else None)
    text = "".join(path.read_text() for path in second.rglob(RECIPE))
    assert [line for line in text.splitlines() if line.startswith("cast")][-1] == "cast '*' float32"
    assert all(dtype in text for dtype in [" float16", " bfloat16"])


def test_the_recipe_is_no_difference_and_no_stale_one_stays(cli, tmp_path, sample_base):
    cli("edit", sample_base, "-o", "out")
    cli("diff", sample_base, "out")
    assert RECIPE not in cli.json("ls", "out")["side_files"]
    cli("edit", sample_base, "-o", "out", "--force", "--no-side-files", "-e", "cast * float16")
    assert not (tmp_path / "out" / RECIPE).exists()


def test_a_name_cannot_add_a_step(cli, tmp_path, sample_base):
    model = shutil.copytree(sample_base, tmp_path / "x\ndrop encoder #")
    cli("edit", model, "-o", "out")
    assert cli.json("edit", model, "-f", f"out/{RECIPE}", "--dry-run")["steps"] == []


def test_only_a_recipe_is_taken_for_the_earlier_one(cli, tmp_path, sample_base):
    model = shutil.copytree(sample_base, tmp_path / "model")
    (tmp_path / "diary").write_text("secret")
    (model / RECIPE).symlink_to(tmp_path / "diary")
    cli("edit", model, "-o", "out")
    assert "secret" not in (tmp_path / "out" / RECIPE).read_text()


def test_verify_says_so_and_changes_no_byte(cli, tmp_path, sample_base):
    assert "Saved and verified" in cli("edit", sample_base, "-o", "a.pt", "--verify").stdout
    assert not cli.json("edit", sample_base, "-o", "b/", "--dry-run")["output"]["verifies"]
    (tmp_path / "a.pt").rename(tmp_path / "verified.pt")
    cli("edit", sample_base, "-o", "a.pt")
    assert (tmp_path / "a.pt").read_bytes() == (tmp_path / "verified.pt").read_bytes()
