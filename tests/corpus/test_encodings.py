"""The jobs' texts encode to the ids that the real libraries gave."""

import pytest

from support.corpus import JOBS, needs_corpus, read_json
from support.texts import write_lines

pytestmark = needs_corpus


@pytest.mark.parametrize(
    ("tokenizer", "wanted"),
    [
        ("in/model", "corpus_ids.json"),
        ("in/model/spiece.model", "corpus_ids.json"),
        ("want/by-ids/spiece.model", "by-ids.corpus_ids.json"),
        ("want/by-corpus/spiece.model", "by-corpus.corpus_ids.json"),
    ],
)
def test_mt5_corpus(cli, tokenizer, wanted):
    job = JOBS / "mt5-trim"
    assert cli.json("encode", job / tokenizer, job / "in/corpus.txt") == read_json(job / "want" / wanted)


@pytest.mark.parametrize(
    "tokenizer",
    [
        "model/tokenizer.json",
        "sentencepiece/tokenizer.json",
        "wordpiece/tokenizer.json",
        "wordpiece/vocab.txt",
    ],
)
def test_transplant_lines(cli, tmp_path, tokenizer):
    job = JOBS / "vocab-transplant"
    wanted = read_json(job / "want/encodings.json")
    text = write_lines(tmp_path / "lines.txt", wanted["lines"])
    assert cli.json("encode", job / "in" / tokenizer, text) == wanted[tokenizer.split("/")[0]]


@pytest.mark.parametrize("tokenizer", ["tokenizer.json", "vocab.json"])
def test_clip_prompts(cli, tmp_path, tokenizer):
    job = JOBS / "clip-token"
    wanted = read_json(job / "want/prompt_ids.json")
    text = write_lines(tmp_path / "prompts.txt", wanted)
    assert cli.json("encode", job / "want/inject" / tokenizer, text) == [ids[1:-1] for ids in wanted.values()]
