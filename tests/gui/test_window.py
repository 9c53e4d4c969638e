"""The window around the views: opening, the steps panel, finishing a mapping, and saving."""

import json
import re
import subprocess

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from support import paths
from support.gui.dialogs import add_step, wait_closed
from support.tiny import WEIGHTS, write_recipe

CONTROLS = re.compile("button|tab$|text box|search box|checkbox|combo box|list$|switch|progress bar")


@pytest.fixture
def model(tmp_path):
    save_file(WEIGHTS, tmp_path / "tiny.safetensors")
    return tmp_path / "tiny.safetensors"


@pytest.fixture
def other(tmp_path):
    weights = {"body.weight": np.ones((3, 4)), "body.bias": np.ones(5), "pooler.weight": np.ones(2)}
    save_file(
        {key: array.astype(np.float32) for key, array in weights.items()}, tmp_path / "other.safetensors"
    )
    return tmp_path / "other.safetensors"


def assert_controls_are_named(window):
    def is_named(control):
        # GTK 4.8 names the inner part of a drop-down or a column view after its class.
        around = [control, *control.ancestors()[:1]]
        return any(
            widget.name and not re.fullmatch(r"(Gtk|Adw|Sut)[A-Z]\w+", widget.name) for widget in around
        )

    controls = window.find_all(role=CONTROLS)
    assert controls
    assert [control.ancestors()[:4] for control in controls if not is_named(control)] == []


def drop_files(launch, app, files, at):
    source = launch(*files, program=paths.BUILD / "tests/drag-source", size=None)
    window = source.wait(lambda: source.x_window(source.window()), "its window")
    source.xdotool("windowmove", "--sync", window.id, 1350, 300)
    source.find("Files", "label").drag_to(app.window(), target_at=at)


@pytest.mark.slow
def test_start_page_opens_a_chosen_file(launch, model):
    app = launch()
    assert_controls_are_named(app.window())
    app.find("Open File…", "button").click()
    app.choose_file("Open Model", model)
    app.window("tiny.safetensors")


def test_sample_fits_a_small_screen(launch):
    app = launch("--sample")
    app.find("Model B").find("base", "label")
    assert_controls_are_named(app.window())
    assert app.resize(800, 600) == (800, 600)
    app.wait_gone("Add Step…")

    app.find("Swap A and B", "button").click()
    app.find("Model A").find("base", "label")
    app.key("F9")
    app.find("Add Step…")


def test_dropped_files_open_as_a_and_b(launch, model, other):
    app = launch()
    drop_files(launch, app, [other, model], at=(0.8, 0.5))
    app.find("Model A").find("other.safetensors", "label")
    app.find("Model B").find("tiny.safetensors", "label")

    drop_files(launch, app, [other], at=(0.8, 0.5))
    app.find("Model B").find("other.safetensors", "label")
    drop_files(launch, app, [model], at=(0.2, 0.5))
    app.find("Model A").find("tiny.safetensors", "label")


def test_bad_file_gives_a_message_that_can_be_copied(launch, desktop, cli, model):
    damaged = model.with_name("<b>cut &amp; short.safetensors")
    damaged.write_bytes(model.read_bytes()[:-5])
    app = launch(damaged, "--recipe", write_recipe(model.parent, "drop head"), size=None)

    dialog = app.window("Could Not Open the Model")
    message = dialog.find(re.compile("<b>cut &amp; short"), "label").name
    assert message in cli.error("ls", damaged)
    dialog.find("Copy", "button").click()
    app.wait(lambda: desktop.clipboard() == message, "the message to be copied")
    app.find("Open a Model", "label")
    assert len(app.windows()) == 1


def test_markup_in_names_stays_text(launch, tmp_path):
    path = tmp_path / "<i>a&b.safetensors"
    save_file({"<b>x&y": np.ones(2, np.float32), "z": np.ones(2, np.float32)}, path)
    app = launch(path)
    app.find("Model A").find(path.name, "label")
    add_step(app, "drop '<b>x&y'")
    app.find("Steps", "list").find("drop '<b>x&y'", "label")

    app.key("ctrl+w")
    app.window("Save Steps?").find(re.compile("<i>a&b"), "label")
    app.window("Save Steps?").find("Cancel", "button").click()
    app.find(re.compile("^Save As"), "button").click()
    app.window("Save As").find("Save", "button").click()
    app.find("Saved “<i>a&b-edited.safetensors”", "label")


def test_form_and_text_follow_each_other(launch, model):
    app = launch(model)
    app.find("Add Step…", "button").click()
    dialog = app.window("Add Step")
    text = dialog.find("As a Line of Text", "text box")
    text.set_text("rename haed")
    assert dialog.find("FROM", "text box").text() == "haed"
    assert not dialog.find("Add", "button").has_state("sensitive")
    assert_controls_are_named(dialog)

    dialog.find("TO", "text box").set_text("new head")
    assert text.text() == "rename haed 'new head'"
    dialog.find(re.compile("“haed”"), "label")
    dialog.find("FROM", "text box").set_text("head")
    dialog.find("Add", "button").click()
    app.find("Steps", "list").find("rename head 'new head'", "label")


def test_undo_takes_back_whole_gestures(launch, model):
    app = launch(model, "--recipe", write_recipe(model.parent, "rename head top", "cast top float16"))
    steps = app.find("Steps", "list")

    steps.find("Remove Step 1", "button").click()
    steps.find("Step 1 does not apply", "label")
    app.key("ctrl+shift+s")
    app.window("Save As").find(re.compile("no longer applies"), "label")
    assert not app.window("Save As").find("Save", "button").has_state("sensitive")
    app.window("Save As").find("Cancel", "button").click()

    app.find("Undo", "button").click()
    steps.find("Step 2", "label")
    app.key("ctrl+z")
    steps.find("Step 1, undone", "label")
    steps.find("Step 2, undone", "label")
    app.window("tiny.safetensors")

    app.key("ctrl+shift+z")
    steps.find("Edit Step 2", "button").click()
    app.window("Edit Step").find("PATTERN", "text box").set_text("body")
    app.key("Return")
    steps.find("cast body float16", "label")


def test_unsaved_steps_are_not_lost_silently(launch, cli, model, other, tmp_path):
    app = launch(model, other)
    add_step(app, "drop head")

    app.find("Swap A and B", "button").click()
    question = app.window("Save Steps?")
    question.find("Cancel", "button").click()
    wait_closed(app, question)
    app.window("• tiny.safetensors")

    app.key("ctrl+q")
    app.window("Save Steps?").find("Save Recipe…", "button").click()
    app.choose_file("Save Recipe", tmp_path / "kept.recipe")
    assert app.wait_for_exit() == 0
    assert sorted(cli.hashes(model, "-f", tmp_path / "kept.recipe")) == ["body.bias", "body.weight"]


def test_discarding_closes_and_writes_nothing(launch, model):
    before = model.read_bytes()
    app = launch(model, "--recipe", write_recipe(model.parent, "drop head"))
    app.window("• tiny.safetensors")
    app.key("ctrl+w")
    app.window("Save Steps?").find("Discard", "button").click()
    assert app.wait_for_exit() == 0
    assert model.read_bytes() == before


def test_save_as_asks_before_replacing(launch, model, other):
    before = other.read_bytes()
    app = launch(model, "--recipe", write_recipe(model.parent, "drop head"))
    app.window("• tiny.safetensors")
    app.key("ctrl+shift+s")
    dialog = app.window("Save As")
    dialog.find("drop head", "label")
    assert_controls_are_named(dialog)
    dialog.find("Destination", "text box").set_text(other)
    dialog.find("Replace…", "button").click()
    app.window("Replace It?").find("Cancel", "button").click()
    assert other.read_bytes() == before

    dialog.find("Replace…", "button").click()
    app.window("Replace It?").find("Replace", "button").click()
    app.find("Saved “other.safetensors”", "label")
    assert sorted(load_file(other)) == ["body.bias", "body.weight"]
    app.window("tiny.safetensors")


def test_save_in_place_reopens_without_steps(launch, model):
    app = launch(model, "--recipe", write_recipe(model.parent, "cast * float16"))
    app.window("• tiny.safetensors")
    app.key("ctrl+s")
    app.window("Save in Place").find("Replace", "button").click()
    app.find("No Steps Yet", "label")
    np.testing.assert_equal(load_file(model), WEIGHTS)
    assert {array.dtype.name for array in load_file(model).values()} == {"float16"}


@pytest.mark.slow
def test_unfinished_mapping_is_asked_about_and_reopened(launch, model, other, tmp_path):
    app = launch(model, other)
    add_step(app, "link --same")
    steps = app.find("Steps", "list")
    steps.find("template other.safetensors", "label")

    app.find("Finish Mapping", "button").click()
    dialog = app.window("Finish Mapping")
    assert {"pooler.weight", "head.weight"} <= set(dialog.texts())
    choices = ["Use the values that B has", "Use the values of B instead", "Drop them"]
    for choice in choices:
        assert not dialog.find("Finish", "button").has_state("sensitive")
        dialog.find(choice, "label").click()
    dialog.find("Finish", "button").click()
    steps.find("conform --missing template --mismatch template --extra drop", "label")

    add_step(app, "unlink body.bias")
    steps.find("unlink body.bias", "label")
    assert [text.split()[0] for text in steps.texts() if re.match("template |conform", text)] == ["template"]

    app.key("ctrl+shift+s")
    dialog = app.window("Finish Mapping")
    for choice in choices:
        dialog.find(choice, "label").click()
    dialog.find("Finish", "button").click()
    app.window("Save As").find("Save", "button").click()
    app.find("Saved “tiny-edited.safetensors”", "label")
    expected = load_file(other) | {"body.weight": WEIGHTS["body.weight"]}
    np.testing.assert_equal(load_file(tmp_path / "tiny-edited.safetensors"), expected)


def test_leaving_the_keys_view_finishes_the_mapping(launch, model):
    app = launch(model, model)
    app.find("Keys", "tab").click()
    app.find("Link Same Names", "button").click()
    steps = app.find("Steps", "list")
    steps.find("link --same", "label")
    app.key("alt+1")
    steps.find("conform", "label")


@pytest.mark.slow
def test_another_tokenizer_keeps_the_steps(launch, model, sample_base):
    app = launch(model, "--recipe", write_recipe(model.parent, "drop head"))
    app.find("Model A", "button").click()
    app.find("Use Another Tokenizer…").click()
    app.choose_file("Choose the Tokenizer of A", sample_base / "spiece.model")
    app.find("spiece.model", "label")
    app.find("Steps", "list").find("drop head", "label")


@pytest.mark.slow
def test_slow_step_can_be_cancelled(launch, tmp_path):
    """The file is a hole of a terabyte, which `cast` reads to look for overflow."""
    size = 1 << 40
    header = json.dumps({"w": {"dtype": "F32", "shape": [size // 4096, 1024], "data_offsets": [0, size]}})
    with (tmp_path / "huge.safetensors").open("wb") as file:
        file.write(len(header).to_bytes(8, "little") + header.encode())
        file.truncate(file.tell() + size)
    app = launch("huge.safetensors", "--recipe", write_recipe(tmp_path, "cast w float16"))

    app.find("Progress", "progress bar")
    app.find("Keys", "tab").click()
    app.find("Cancel", "button").click()
    app.wait_gone("Progress")
    app.find("No Steps Yet", "label")
    assert len(app.windows()) == 1


@pytest.mark.parametrize("arguments", [["a", "b", "c"], ["--sample", "a"], ["--recipe", "steps"]])
def test_wrong_arguments_need_no_screen(desktop, arguments):
    result = subprocess.run([paths.APP, *arguments], env={}, capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert result.stderr.startswith("suture: ")


def test_a_folder_of_several_models_offers_them(launch, tmp_path):
    for part, key in [("text_encoder", "embedding"), ("<b>unet", "convolution")]:
        (tmp_path / "pipeline" / part).mkdir(parents=True)
        save_file({key: np.ones(3, np.float32)}, tmp_path / "pipeline" / part / "model.safetensors")
    app = launch(tmp_path / "pipeline")
    app.find("Models").find("<b>unet").click()
    app.wait(lambda: "convolution" in app.texts(), "the chosen part to open")


@pytest.mark.slow
def test_the_suffix_follows_the_format_and_the_shard_size(launch, cli, model):
    app = launch(model)
    app.find("Model A").find(model.name, "label")
    app.key("ctrl+shift+s")
    dialog = app.window("Save As")
    destination = dialog.find("Destination", "text box")
    dialog.find("Format", "combo box").click()
    app.find("PyTorch", "label").click()
    app.wait(lambda: destination.text().endswith("/tiny-edited.pt"), "the suffix to change")
    size = dialog.find("Shard Size", "spin button")
    # The first click after a list has closed can be lost.
    for _ in range(2):
        size.click(at=(0.9, 0.5))
    app.wait(lambda: destination.text().endswith("/tiny-edited"), "the suffix to go")
    dialog.find(re.compile("pytorch_model.bin"), "label")
    dialog.find("Save", "button").click()
    app.find("Saved “tiny-edited”", "label")
    assert cli.json("ls", model.with_name("tiny-edited"))["format"] == "pytorch"


@pytest.mark.slow
def test_a_template_from_the_download_cache_is_recorded_by_its_name(launch, model, other, tmp_path):
    snapshot = tmp_path / "hub/models--org--tiny/snapshots/abc123"
    snapshot.mkdir(parents=True)
    other.rename(snapshot / "model.safetensors")
    app = launch(model, "hf:org/tiny", env={"HF_HUB_CACHE": str(tmp_path / "hub")})
    app.find("Model B").find("org/tiny", "label")
    app.key("alt+4")
    app.find(re.compile("Same"), "button").click()
    app.find("Steps", "list").find("template hf:org/tiny", "label")
