"""The main job from the command line, on the sample and on real models. The real libraries are the judges."""

import shlex

import pytest

from support import hub, main_job
from support.tensors import tensor_hashes


def test_every_hash_is_the_safetensors_librarys(cli, t5):
    assert cli.hashes(t5) == tensor_hashes(main_job.load_weights(t5))


def test_the_diff_agrees_with_numpy(cli, base_and_finetune):
    expected = main_job.expected_diff(*base_and_finetune)
    rows = {row["key"]: row for row in cli.json("diff", *base_and_finetune, status=1)["tensors"]}

    assert rows.keys() == expected.keys()
    for key, wanted in expected.items():
        assert {name: rows[key][name] for name in wanted} == pytest.approx(wanted, rel=1e-5), key


def test_the_two_heads_are_each_on_one_side(cli, hub_model):
    rows = cli.json("diff", hub_model(hub.DISTILBERT), hub_model(hub.DISTILBERT_SST2), status=1)["tensors"]

    def modules(status):
        return {row["key"].split(".")[0] for row in rows if row["status"] == status}

    assert modules("only_a") == {"vocab_transform", "vocab_layer_norm", "vocab_projector"}
    assert modules("only_b") == {"pre_classifier", "classifier"}


def test_the_sample_has_every_kind_of_difference(sample_base, sample_finetune):
    statuses = {row["status"] for row in main_job.expected_diff(sample_base, sample_finetune).values()}
    assert statuses == {"same", "changed", "shape", "only_a", "only_b"}


def test_the_sample_is_trained(sample_base):
    model, tokenizer = main_job.load_t5(sample_base)
    output = model.generate(**tokenizer(main_job.SENTENCE, return_tensors="pt"), max_new_tokens=40)
    assert tokenizer.decode(output[0], skip_special_tokens=True) == "Der alte Hund sieht einen kleinen Vogel."


def test_renamed_keys_are_mapped_back(cli, t5, tmp_path):
    checkpoint = main_job.save_training_checkpoint(t5, tmp_path / "checkpoint.pt")
    steps = [
        "select model",
        f"template {shlex.quote(str(t5))}",
        "link --same",
        "link '{stack}.norm.weight' --to '{stack}.final_layer_norm.weight'",
        "link --replace mlp.up=DenseReluDense.wi --replace cross_attention.key=EncDecAttention.k",
        "conform",
    ]
    (tmp_path / "back.recipe").write_text("\n".join(["# suture recipe 1", *steps, ""]))

    cli("edit", checkpoint, *(part for step in steps for part in ("-e", step)), "-o", "mapped")
    cli("edit", checkpoint, "-f", "back.recipe", "-o", "replayed")

    main_job.assert_same_t5(tmp_path / "mapped", t5)
    main_job.assert_same_files(tmp_path / "mapped", tmp_path / "replayed")


def test_the_model_moves_to_a_new_vocabulary(cli, t5, new_vocabulary, tmp_path):
    step = f"vocab-align {shlex.quote(str(new_vocabulary))}"
    (tmp_path / "move.recipe").write_text(f"# suture recipe 1\n{step}\n")

    cli("edit", t5, "-e", step, "-o", "moved")
    cli("edit", t5, "-f", "move.recipe", "-o", "replayed")

    main_job.assert_moved_to_vocabulary(tmp_path / "moved", t5, new_vocabulary)
    main_job.assert_same_files(tmp_path / "moved", tmp_path / "replayed")


def test_other_special_ids_than_t5s_get_a_message(cli, t5, tmp_path):
    main_job.train_vocabulary(tmp_path / "other.model", unk_id=0, bos_id=1, eos_id=2, pad_id=3)

    message = cli("edit", t5, "-e", "vocab-align other.model", "--dry-run", "-o", "moved").stderr

    assert "T5 tokenizer assumes that <pad> is 0, </s> is 1 and <unk> is 2" in message
