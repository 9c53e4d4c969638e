"""The Vocabulary view, with the real pointer and keys."""

import re
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file

from support import main_job
from support.gui.dialogs import save_as
from support.gui.views import figure
from support.vocabularies import T5_SPECIALS, table, write_model, write_sentencepiece

OLD = [*T5_SPECIALS, "▁cat", "▁dog", "line\nend"]
NEW = [*T5_SPECIALS, "▁dog", "▁Bird", "<b>&"]
MIXED = [*T5_SPECIALS, "▁", "▁cat", "▁кот", "▁dog", "▁猫"]


def show(launch, *models):
    app = launch(*models)
    app.find("Vocabulary", "tab").click()
    return app


def wait_for_rows(app, side, *expected):
    pieces = app.find(side, "list")
    app.wait(lambda: pieces.texts() == list(expected), f"the rows {expected}")


def small_model(folder, pieces, **tensors):
    rows = len(pieces)
    return write_model(
        folder, pieces, {"shared.weight": table(rows, 2), "lm_head.weight": table(rows, 3), **tensors}
    )


def find_step(app, pattern):
    app.find(re.compile(pattern), showing=False)


def test_counts_filter_and_search(launch, tmp_path):
    app = show(launch, small_model(tmp_path / "a", OLD), small_model(tmp_path / "b", NEW))
    counts = {"Kept": "3", "Moved": "1", "New": "2", "Dropped": "2", "Padding": "0"}
    assert {name: app.find(name, "button").description() for name in counts} == counts

    app.find("Dropped", "button").click()
    app.find("New", "button").click()
    wait_for_rows(app, "Old Pieces", "3 ▁cat Dropped", "5 line\\nend Dropped")
    wait_for_rows(app, "New Pieces", "4 ▁Bird New", "5 <b>& New")
    app.find("Search: New Pieces").set_text(" bir")
    wait_for_rows(app, "New Pieces", "4 ▁Bird New")
    app.find("Search: Old Pieces").set_text("4")
    app.find("No Matching Pieces")
    app.find("Moved", "button").click()
    wait_for_rows(app, "Old Pieces", "4 ▁dog To 3")


def test_a_drag_chooses_a_new_pieces_row(launch, tmp_path):
    a = small_model(tmp_path / "a", OLD)
    app = show(launch, a, small_model(tmp_path / "b", NEW))

    app.find("3 ▁cat Dropped").drag_to(app.find("4 ▁Bird New"))
    app.find("4 ▁Bird From 3")
    app.find("4 ▁dog To 3").drag_to(app.find("4 ▁Bird From 3"))
    app.find("4 ▁Bird Kept")
    find_step(app, r"^vocab-align \S+ --map '?▁Bird=▁dog'?$")
    app.key("ctrl+z")
    app.find("4 ▁Bird From 3")

    saved = load_file(save_as(app, tmp_path / "out") / "model.safetensors")
    for key, old in load_file(a / "model.safetensors").items():
        np.testing.assert_array_equal(saved[key][:5], old[[0, 1, 2, 4, 3]])


def test_a_trim_saves_what_the_command_line_does(launch, cli, sample_base, tmp_path):
    corpus = tmp_path / "corpus.txt"
    corpus.write_text("The cat sees the dog.\nThe dog sees a small bird in the garden.\n")
    app = show(launch, sample_base)
    app.find("Trim to a Corpus…", "button").click()
    app.choose_file("Choose a Corpus", corpus)
    assert figure(app, "Coverage") == "100%"
    dropped = app.find("Dropped", "button")
    before = int(dropped.description())

    app.find("Number of pieces to keep").click(at=(0.1, 0.5))
    app.key("ctrl+a", "5", "Return")
    app.wait(lambda: int(dropped.description()) > before, "the preview to follow")
    assert figure(app, "Coverage") != "100%"
    app.find("Apply", "button").click()
    app.find(re.compile("^Applied"))

    cli("edit", sample_base, "-e", f"vocab-trim --corpus {corpus} --top 5", "-o", tmp_path / "expected")
    main_job.assert_same_files(save_as(app, tmp_path / "out"), tmp_path / "expected")


@pytest.mark.slow
def test_pieces_and_scripts_are_dropped_and_kept(launch, tmp_path):
    app = show(launch, small_model(tmp_path / "a", MIXED))
    app.find("Filter", "label").click()
    app.find("Cyrillic", "checkbox").click()
    wait_for_rows(app, "Pieces", "5 ▁кот")
    app.find("Drop Scripts", "button").click()

    app.find("6 ▁dog To 5").click()
    app.find("Drop", "button").click()
    app.find("6 ▁dog Dropped")
    app.find("5 ▁кот Dropped").click()
    app.find("Keep", "button").click()
    app.find("5 ▁кот Kept")
    find_step(app, r"^vocab-trim --keep '?▁кот'? --drop '?▁dog'? --drop-script Cyrillic$")


@pytest.mark.slow
def test_neighbours_and_a_sentence(launch, tmp_path):
    rows = table(len(MIXED), 2)
    unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    cosines = unit @ unit[4]
    order = np.argsort(-cosines)[1:]
    app = show(launch, small_model(tmp_path / "a", MIXED))

    app.find("4 ▁cat").click()
    nearest = app.find("Nearest neighbours").find(role="button")
    assert nearest.name == f"{MIXED[order[0]]} {cosines[order[0]]:.2f}"
    nearest.click()
    app.find(re.compile(f"^ID {order[0]} "))

    app.find("Sentence to split").set_text("dog кот")
    app.find("▁dog ▁кот", "label")
    app.find("2 tokens", "label")


@pytest.mark.slow
def test_tensors_are_left_out_and_added(launch, tmp_path):
    app = show(launch, small_model(tmp_path / "a", OLD, prior=table(6)))
    app.find("Choose Tokenizer…", "button").click()
    app.choose_file("Choose the New Tokenizer", write_sentencepiece(tmp_path / "new.model", NEW))

    app.find("2 Tensors", "label").click()
    app.find("lm_head.weight", "checkbox").click()
    app.find("1 Tensor", "label")
    app.find("prior", "checkbox").click()
    app.find("2 Tensors", "label")
    app.key("Escape")
    app.wait_gone("Tensors That Will Change")
    app.find("Apply", "button").click()
    app.find(re.compile("^Applied"))
    find_step(app, r"vocab-align .*new\.model --tensor prior:0 --skip-tensor lm_head\.weight")

    app.key("ctrl+z")
    app.find("Discard", "button").click()
    app.find("Pieces", "list")


@pytest.mark.slow
def test_a_model_without_a_tokenizer_can_be_given_one(launch, sample_base, sample_finetune, tmp_path):
    shutil.copy(sample_base / "model.safetensors", tmp_path)
    app = show(launch, tmp_path / "model.safetensors", sample_finetune)
    app.find("No Tokenizer")
    app.find("Choose Tokenizer…", "button").click()
    app.choose_file("Choose the Model's Tokenizer", sample_base / "spiece.model")
    assert int(app.find("Moved", "button").description()) > 0


def test_a_damaged_tokenizer_is_explained(launch, tmp_path):
    b = small_model(tmp_path / "b", NEW)
    (b / "spiece.model").write_bytes((b / "spiece.model").read_bytes()[:30])
    app = show(launch, small_model(tmp_path / "a", OLD), b)
    app.find(re.compile("spiece.model is not a valid SentencePiece model"))
    assert not app.find("Apply", "button").has_state("sensitive")


@pytest.mark.slow
def test_a_row_is_chosen_by_selection_and_a_form_starts_with_it(launch, tmp_path):
    app = show(launch, small_model(tmp_path / "a", OLD), small_model(tmp_path / "b", NEW))
    app.find("3 ▁cat Dropped").click()
    app.find("4 ▁Bird New").click()
    app.find("Use Old Row", "button").click()

    app.find("4 ▁Bird From 3").click()
    app.find("Change", "label").click()
    app.find(re.compile("^Extract Rows")).click()
    form = app.window("Add Step")
    app.wait(
        lambda: any(re.match("vocab-extract '?▁Bird", box.text()) for box in form.find_all(role="text box")),
        "the form to be filled",
    )
