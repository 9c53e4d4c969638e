"""transformers judges what `vocab-align` writes."""

import shutil
from pydoc_data.topics import topics

import pytest

from support.tensors import tensor_hashes
from support.vocabularies import load_pretrained

LINES = [line.strip() for text in topics.values() for line in text.splitlines() if line.strip()]
TEXTS = [" ".join(line.split()) for line in LINES[::97] if line.replace(" ", "").strip(".,").isalpha()]
T5_IDS = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}


def train(path, lines=LINES[:2500], vocab_size=600, **options):
    import sentencepiece

    with path.open("wb") as model:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=model,
            vocab_size=vocab_size,
            character_coverage=1,
            num_threads=1,
            minloglevel=2,
            **options,
        )
    return sentencepiece.SentencePieceProcessor(model_file=str(path))


def move_and_check(cli, folder, processor, kind="AutoModelForSeq2SeqLM", original=None):
    """Moves `folder` to new.model. Gives the result's tokenizer and the account."""
    import tokenizers
    import torch

    done = cli("edit", folder, "-e", "vocab-align new.model", "-o", "out")
    old_model, old_tokenizer = load_pretrained(original or folder, kind)
    model, tokenizer = load_pretrained(cli.folder / "out", kind)
    stored = tokenizers.Tokenizer.from_file(str(cli.folder / "out/tokenizer.json"))
    old_ids, ids = old_tokenizer.get_vocab(), tokenizer.get_vocab()

    assert stored.get_vocab() == ids
    assert len(tokenizer) == model.config.vocab_size
    for text in TEXTS:
        assert tokenizer.tokenize(text) == processor.encode(text, out_type=str)
        assert stored.encode(text).ids == tokenizer(text).input_ids
    for name in ("pad", "eos"):
        assert getattr(model.config, f"{name}_token_id") == getattr(tokenizer, f"{name}_token_id")

    common = sorted(ids.keys() & old_ids.keys())
    weights, old_weights = model.state_dict(), old_model.state_dict()
    for key in [key for key in weights if weights[key].shape != old_weights[key].shape]:
        weights[key] = weights[key][[ids[piece] for piece in common]]
        old_weights[key] = old_weights[key][[old_ids[piece] for piece in common]]
    assert tensor_hashes(weights) == tensor_hashes(old_weights)

    inputs = tokenizer(TEXTS[:2], return_tensors="pt", padding=True)
    with torch.no_grad():
        assert model(inputs.input_ids, labels=inputs.input_ids).loss.isfinite()
    return tokenizer, done.stdout + done.stderr


@pytest.mark.parametrize("left_out", ["spiece.model", "tokenizer.json"])
def test_either_tokenizer_file_is_enough(cli, sample_base, tmp_path, left_out):
    shutil.copytree(sample_base, tmp_path / "in", ignore=shutil.ignore_patterns(left_out))
    processor = train(tmp_path / "new.model", normalization_rule_name="identity", **T5_IDS)
    tokenizer, _ = move_and_check(cli, tmp_path / "in", processor, original=sample_base)
    assert type(tokenizer).__name__ == "T5Tokenizer"
    assert tokenizer.convert_tokens_to_ids("<extra_id_0>") == 607
    assert (tmp_path / "out/spiece.model").read_bytes() == (tmp_path / "new.model").read_bytes()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "--pad_id=0 --eos_id=1 --unk_id=2"),
        (T5_IDS | {"model_type": "bpe"}, "--model_type=unigram"),
        (T5_IDS | {"byte_fallback": True}, "byte fallback"),
    ],
)
def test_a_vocabulary_that_t5s_class_would_misread_still_works(cli, sample_base, tmp_path, options, words):
    processor = train(tmp_path / "new.model", **options)
    tokenizer, account = move_and_check(cli, sample_base, processor)
    assert words in account
    assert tokenizer("a ж").input_ids == [*processor.encode("a ж"), processor.eos_id()]


def test_sentinels_inside_the_new_model_take_the_old_rows(cli, sample_base, tmp_path):
    sentinels = [f"<extra_id_{i}>" for i in range(8)]
    processor = train(tmp_path / "new.model", user_defined_symbols=sentinels, **T5_IDS)
    tokenizer, _ = move_and_check(cli, sample_base, processor)
    assert len(tokenizer) == 600


def test_a_llama_keeps_its_added_tokens(cli, tmp_path):
    import transformers

    (tmp_path / "in").mkdir()
    options = {"model_type": "bpe", "byte_fallback": True, "normalization_rule_name": "identity"}
    train(tmp_path / "in/tokenizer.model", LINES[2500:5000], 500, **options)
    tokenizer = transformers.LlamaTokenizer.from_pretrained(tmp_path / "in")
    tokenizer.add_special_tokens({"pad_token": "[PAD]", "eos_token": "<|end|>"})
    tokenizer.save_pretrained(tmp_path / "in")
    config = transformers.LlamaConfig(
        vocab_size=504,
        hidden_size=8,
        intermediate_size=8,
        num_hidden_layers=1,
        num_attention_heads=2,
        pad_token_id=tokenizer.pad_token_id,
        eos_token_id=tokenizer.eos_token_id,
    )
    transformers.LlamaForCausalLM(config).save_pretrained(tmp_path / "in")

    tokenizer, _ = move_and_check(
        cli, tmp_path / "in", train(tmp_path / "new.model", **options), "AutoModelForCausalLM"
    )
    assert {tokenizer.pad_token_id, tokenizer.eos_token_id} == {600, 601}


@pytest.mark.slow
def test_flan_t5_keeps_its_own_head(cli, hub_model, tmp_path):
    tokenizer, account = move_and_check(
        cli, hub_model("google/flan-t5-small"), train(tmp_path / "new.model", **T5_IDS)
    )
    assert tokenizer.convert_tokens_to_ids("<extra_id_0>") == 699
    assert "lm_head.weight goes from [32128, 512] to [700, 512]" in account


@pytest.mark.slow
def test_xlm_roberta_keeps_its_offset(cli, hub_model, tmp_path):
    processor = train(tmp_path / "new.model")
    tokenizer, _ = move_and_check(
        cli, hub_model("FacebookAI/xlm-roberta-base"), processor, "AutoModelForMaskedLM"
    )
    assert tokenizer("the <mask>").input_ids == [0, processor.piece_to_id("▁the") + 1, 601, 2]
