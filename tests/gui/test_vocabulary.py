"""The Vocabulary view, with the real pointer and keys."""

import re
import shutil

from support.vocabularies import T5_SPECIALS, table, write_model, write_sentencepiece

N_HEADINGS = 5
OLD = [*T5_SPECIALS, "▁cat", "▁dog", "line\nend"]
NEW = [*T5_SPECIALS, "▁dog", "▁Bird", "<b>&"]


def show(launch, *models):
    app = launch(*models)
    app.find("Vocabulary", "tab").click()
    return app


def wait_for_rows(app, *expected):
    def cells():
        # GTK 4.8 names an empty label after its type.
        return [text for text in app.find("Pieces").texts()[N_HEADINGS:] if text != "GtkLabel"]

    app.wait(lambda: cells() == " ".join(expected).split(), f"the rows {expected}")


def small_model(folder, pieces):
    return write_model(folder, pieces, {"shared.weight": table(6, 2), "lm_head.weight": table(6, 3)})


def test_counts_filter_and_search(launch, tmp_path):
    app = show(launch, small_model(tmp_path / "a", OLD), small_model(tmp_path / "b", NEW))
    counts = {name: app.find(name, "button").description() for name in ("Kept", "Moved", "New", "Dropped")}
    assert counts == {"Kept": "3", "Moved": "1", "New": "2", "Dropped": "2"}

    app.find("Dropped", "button").click()
    wait_for_rows(app, "3 ▁cat Dropped", "5 line\\nend Dropped")
    app.find("New", "button").click()
    wait_for_rows(app, "New 4 ▁Bird", "New 5 <b>&")
    app.key("ctrl+f")
    app.type(" bir")
    wait_for_rows(app, "New 4 ▁Bird")
    app.find("Moved", "button").click()
    app.find("No Matching Pieces")
    app.find("Search pieces").set_text("4")
    wait_for_rows(app, "4 ▁dog Moved 3 ▁dog")


def test_apply_makes_a_step_that_can_be_undone(launch, tmp_path):
    app = show(launch, small_model(tmp_path / "a", OLD))
    app.find("Nothing to Compare With")
    app.find("Choose Tokenizer…", "button").click()
    app.choose_file("Choose the New Tokenizer", write_sentencepiece(tmp_path / "new.model", NEW))

    app.find("2 Tensors", "label").click()
    head = app.find("lm_head.weight", "checkbox")
    app.wait(lambda: head.screen_box() and head.has_state("focused"), "the list of tensors to open")
    app.key("space")
    app.find("1 Tensor", "label")
    app.key("Escape")
    app.wait_gone("Tensors That Will Change")
    app.find("Apply", "button").click()
    app.find(re.compile("^Applied"))
    app.find(re.compile(r"vocab-align .*new\.model --skip-tensor lm_head\.weight"), showing=False)
    assert app.find("Moved", "button").description() == "1"

    app.key("ctrl+z")
    app.find("Apply", "button")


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
