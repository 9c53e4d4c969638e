"""The jobs mt5-trim, clip-token (inject and extract) and vocab-transplant."""

import filecmp
import re
import shlex

import pytest

from support.corpus import JOBS, assert_same_tensors, expectation, needs_corpus, read_json
from support.paths import model_files
from support.vocabularies import load_pretrained

pytestmark = needs_corpus

MT5, CLIP, TRANSPLANT = JOBS / "mt5-trim", JOBS / "clip-token", JOBS / "vocab-transplant"
TRIMS = {
    "by-ids": ["--ids", MT5 / "in/keep_ids.pth"],
    "by-corpus": ["--corpus", MT5 / "in/corpus.txt", "--top", 200],
}


def step(*words):
    return shlex.join(map(str, words))


def assert_same_folder(cli, folder, wanted, weights):
    """The same files; tensors bit for bit and in order, JSON as parsed values."""
    names = sorted(file.name for file in wanted.iterdir() if not file.name.endswith(".expect.json"))
    assert model_files(folder) == names
    assert_same_tensors(cli.json("ls", folder / weights, "--hash"), expectation(wanted / weights))
    assert list(cli.hashes(folder / weights)) == list(cli.hashes(wanted / weights))
    for name in names:
        if name.endswith(".json"):
            assert read_json(folder / name) == read_json(wanted / name), name


def parse_sentencepiece(path):
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    return ModelProto.FromString(path.read_bytes()).SerializeToString()


@pytest.mark.parametrize("name", TRIMS)
def test_mt5_is_trimmed(cli, tmp_path, name):
    import sentencepiece
    import tokenizers
    import torch

    source, out = MT5 / "in/model", tmp_path / "out"
    cli("edit", source, "-e", step("vocab-trim", *TRIMS[name]), "-o", out)
    assert_same_folder(cli, out, MT5 / "want" / name, "pytorch_model.bin")
    assert parse_sentencepiece(out / "spiece.model") == parse_sentencepiece(
        MT5 / "want" / name / "spiece.model"
    )

    rows = read_json(MT5 / f"want/{name}.rows.json")
    lines = (MT5 / "in/corpus.txt").read_bytes().decode().removesuffix("\n").split("\n")
    old, new = (
        sentencepiece.SentencePieceProcessor(model_file=str(f / "spiece.model")) for f in (source, out)
    )
    assert new.encode(lines) == read_json(MT5 / f"want/{name}.corpus_ids.json")
    assert new.decode(new.encode(lines)) == old.decode(old.encode(lines))

    whole = [line for line in lines if old.encode(line) and set(old.encode(line)) <= set(rows)]
    assert len(whole) == {"by-ids": 123, "by-corpus": 155}[name]
    old_file, new_file = (tokenizers.Tokenizer.from_file(str(f / "tokenizer.json")) for f in (source, out))
    old_model, old_tokenizer = load_pretrained(source, "AutoModelForSeq2SeqLM")
    model, tokenizer = load_pretrained(out, "AutoModelForSeq2SeqLM")
    for line in whole:
        assert new.encode(line, out_type=str) == old.encode(line, out_type=str)
        assert new_file.encode(line).tokens == old_file.encode(line).tokens
        assert tokenizer.tokenize(line) == old_tokenizer.tokenize(line)

    ids, old_ids = (
        t(whole[:20], return_tensors="pt", padding=True).input_ids for t in (tokenizer, old_tokenizer)
    )
    with torch.no_grad():
        logits, old_logits = model(ids, labels=ids).logits, old_model(old_ids, labels=old_ids).logits
    assert torch.allclose(logits, old_logits[..., rows], rtol=0, atol=1e-5)
    assert not torch.equal(model.lm_head.weight, model.shared.weight)


def test_a_learned_token_joins_clip(cli, tmp_path):
    import torch

    source, out = CLIP / "in/model", tmp_path / "out"
    done = cli("edit", source, "-e", step("vocab-add", "--from", CLIP / "in/learned_embeds.bin"), "-o", out)
    assert "eos_token_id goes from 2 to 763" in done.stdout + done.stderr
    assert_same_folder(cli, out, CLIP / "want/inject", "model.safetensors")
    assert all(filecmp.cmp(out / name, source / name, shallow=False) for name in ("vocab.json", "merges.txt"))

    model, tokenizer = load_pretrained(out, "CLIPTextModel")
    by_hand, _ = load_pretrained(source, "CLIPTextModel")
    prompts = read_json(CLIP / "want/prompt_ids.json")
    assert {prompt: tokenizer(prompt).input_ids for prompt in prompts} == prompts

    with torch.no_grad():
        plain = tokenizer("a photo of a cat", return_tensors="pt").input_ids
        assert torch.equal(model(plain).last_hidden_state, by_hand(plain).last_hidden_state)
        assert torch.equal(model(plain).pooler_output, by_hand(plain).pooler_output)

        vectors = torch.load(CLIP / "in/learned_embeds.bin", weights_only=True)
        by_hand.resize_token_embeddings(765, mean_resizing=False).weight[764] = vectors["<teapot>"]
        for ids in map(torch.tensor, prompts.values()):
            result = model(ids[None])
            assert torch.equal(result.last_hidden_state, by_hand(ids[None]).last_hidden_state)
            assert torch.equal(result.pooler_output, result.last_hidden_state[:, -1])


@pytest.mark.parametrize(
    ("name", "words"),
    [("token_exists", "already a token"), ("wrong_width", "width of 32"), ("overflows", "overflow float16")],
)
def test_a_token_that_does_not_fit_is_refused(cli, tmp_path, name, words):
    add = step("vocab-add", "--from", CLIP / f"in/refuse/{name}.bin")
    assert words in cli.error("edit", CLIP / "in/model", "-e", add, "-o", "out")
    assert not list(tmp_path.iterdir())


def test_a_row_is_extracted_alone(cli, tmp_path):
    import torch

    out, wanted = tmp_path / "learned_embeds.bin", CLIP / "want/extract/learned_embeds.bin"
    cli("edit", CLIP / "in/model", "-e", "vocab-extract 'cat</w>'", "-o", out)
    assert_same_tensors(cli.json("ls", out, "--hash"), expectation(wanted))
    vectors = torch.load(out, weights_only=True)
    assert list(vectors) == ["cat</w>"]
    assert torch.equal(vectors["cat</w>"], torch.load(wanted, weights_only=True)["cat</w>"])
    assert vectors["cat</w>"].untyped_storage().nbytes() == 64


@pytest.mark.parametrize("name", ["sentencepiece", "wordpiece"])
def test_a_llama_takes_another_familys_tokenizer(cli, tmp_path, name):
    import torch

    source, target, out = TRANSPLANT / "in/model", TRANSPLANT / "in" / name, tmp_path / "out"
    rows = read_json(TRANSPLANT / "want/rows.json")[name]
    assert cli.json("align", source, target)["rows"] == rows
    assert cli.json("align", source / "tokenizer.json", target / "tokenizer.json")["rows"] == rows

    cli("edit", source, "-e", step("vocab-align", target, "--init", "pieces"), "-o", out)
    assert_same_folder(cli, out, TRANSPLANT / "want" / name, "model.safetensors")
    assert all(filecmp.cmp(file, out / file.name, shallow=False) for file in target.iterdir())

    text = "the cat walked in the green garden."
    old_model, old_tokenizer = load_pretrained(source, "AutoModelForCausalLM")
    model, tokenizer = load_pretrained(out, "AutoModelForCausalLM")
    ids = tokenizer(text, add_special_tokens=False).input_ids
    old_ids = [rows[row] for row in ids]
    copied = [row for row, old in enumerate(rows) if isinstance(old, int)]
    assert old_tokenizer.decode(old_ids) == " " + text
    with torch.no_grad():
        logits, old_logits = model(torch.tensor([ids])).logits, old_model(torch.tensor([old_ids])).logits
    assert torch.allclose(
        logits[..., copied], old_logits[..., [rows[row] for row in copied]], rtol=0, atol=1e-5
    )


def test_the_growth_of_the_corpus_is_foreseen(cli):
    """It really goes from 5535 to 6673 tokens."""
    done = cli(
        "edit", MT5 / "in/model", "-e", step("vocab-trim", *TRIMS["by-corpus"]), "-o", "out", "--dry-run"
    )
    assert "tokens: 5535;" in done.stdout
    assert float(re.search(r"about ([\d.]+)% longer", done.stdout)[1]) == pytest.approx(20.6, abs=2)
