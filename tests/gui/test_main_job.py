"""The main job through the window, on the sample and on real models, as in interop/test_main_job.py."""

import re
from collections import Counter

import pytest

from support import hub, main_job
from support.gui.dialogs import save_as
from support.gui.views import figure, go_to, names
from support.tensors import tensor_hashes

STATUSES = {
    "changed": "changed",
    "shape": "other shape",
    "only_a": "only in A",
    "only_b": "only in B",
    "same": "same",
}
FIGURES = {"rel_l2": "Relative L2", "cosine": "Cosine", "max_abs": "Max |A − B|"}


def show(app, view):
    app.find(view, "tab").click()


def assert_the_recipe_gives_the_same_bytes(app, cli, source, saved):
    recipe = saved.with_suffix(".recipe")
    app.find("Save Recipe", "button").click()
    app.choose_file("Save Recipe", recipe)
    app.wait(recipe.exists, "the recipe to be written")

    cli("edit", source, "-f", recipe, "-o", saved.with_name("replayed"))
    main_job.assert_same_files(saved, saved.with_name("replayed"))


def test_a_model_opens_with_the_safetensors_librarys_tensors(launch, t5, tmp_path):
    weights = main_job.load_weights(t5)
    app = launch()

    app.find("Open Folder…", "button").click()
    app.choose_file("Open Model Folder", t5)

    assert figure(app, "Tensors") == str(len(weights))
    assert figure(app, "Parameters") == str(sum(array.size for array in weights.values()))
    copy = save_as(app, tmp_path / "copy")
    assert tensor_hashes(main_job.load_weights(copy)) == tensor_hashes(weights)


def test_the_diff_agrees_with_numpy(launch, base_and_finetune):
    a, b = base_and_finetune
    expected = main_job.expected_diff(a, b)
    app = launch(a)
    app.find("Parameters")

    app.key("ctrl+shift+b")
    app.choose_file("Open Folder of Model B", b)
    show(app, "Compare")

    for status, count in Counter(row["status"] for row in expected.values()).items():
        app.find(f"{count} {STATUSES[status]}", "label")
    changed = sorted((row["rel_l2"], key) for key, row in expected.items() if row["status"] == "changed")
    for _, key in (changed[0], changed[len(changed) // 2], changed[-1]):
        go_to(app, key)
        app.find("SutCompareDetails").find(key, "label")
        app.find("Heatmap of A − B")
        shown = {name: float(figure(app, caption)) for name, caption in FIGURES.items()}
        assert shown == pytest.approx({name: expected[key][name] for name in FIGURES}, rel=1e-5), key


def test_the_two_heads_are_each_on_one_side(launch, hub_model):
    app = launch(hub_model(hub.DISTILBERT), hub_model(hub.DISTILBERT_SST2))
    show(app, "Compare")
    heads = {
        "only in A": {"vocab_transform", "vocab_layer_norm", "vocab_projector.bias"},
        "only in B": {"pre_classifier", "classifier"},
    }

    for status, modules in heads.items():
        chip = app.find(re.compile(rf"^\d+ {status}$"), "button")
        chip.click()
        wanted = modules | {"All Keys", "weight", "bias"}
        app.wait(lambda wanted=wanted: set(names(app, "Differences")) == wanted, f"the keys {status}")
        chip.click()


def test_renamed_keys_are_dragged_back(launch, cli, t5, tmp_path):
    checkpoint = main_job.save_training_checkpoint(t5, tmp_path / "checkpoint.pt")
    unlinked = {key for key in main_job.load_weights(t5) if main_job.foreign_key(key) != key}
    app = launch(checkpoint, t5)
    show(app, "Keys")
    a, b = app.find("Keys of A"), app.find("Keys of B")

    app.find("Link Same Names", "button").click()
    app.find("Unlinked", re.compile("button")).activate()
    app.find(re.compile(f"^{len(unlinked)} of .* left$"), "label")
    # A row stands for that key in every layer, and one drop links them all.
    for row in sorted({re.sub(r"block\.\d+", "block.{n}", key) for key in unlinked}):
        a.find(f"model/{main_job.foreign_key(row)}").drag_to(b.find(row))
        b.wait_gone(row)
    app.find("Every key has its place", "label")

    saved = save_as(app, tmp_path / "mapped")
    main_job.assert_same_t5(saved, t5)
    assert_the_recipe_gives_the_same_bytes(app, cli, checkpoint, saved)


def choose_vocabulary(app, vocabulary):
    show(app, "Vocabulary")
    app.find("Choose Tokenizer…", "button").click()
    app.choose_file("Choose the New Tokenizer", vocabulary)


def test_the_model_moves_to_a_new_vocabulary(launch, cli, t5, new_vocabulary, tmp_path):
    app = launch(t5)

    choose_vocabulary(app, new_vocabulary)
    app.find("Apply", "button").click()
    app.find(re.compile("^Applied"))

    saved = save_as(app, tmp_path / "moved")
    main_job.assert_moved_to_vocabulary(saved, t5, new_vocabulary)
    assert_the_recipe_gives_the_same_bytes(app, cli, t5, saved)


def test_other_special_ids_than_t5s_get_a_message_before_apply(launch, sample_base, tmp_path):
    app = launch(sample_base)

    choose_vocabulary(
        app, main_job.train_vocabulary(tmp_path / "o.model", unk_id=0, bos_id=1, eos_id=2, pad_id=3)
    )

    app.find(re.compile("T5 tokenizer assumes that <pad> is 0, </s> is 1 and <unk> is 2"), "label")
