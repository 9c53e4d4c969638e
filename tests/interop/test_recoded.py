"""What is saved from side files with a byte-order mark, CRLF or UTF-16 loads as if they had been plain."""

import json
import shutil

import pytest
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

ENCODINGS = ["utf-8-sig", "utf-16"]


def save_as_notepad(path, text, encoding):
    path.write_text(text, encoding=encoding, newline="\r\n")


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("steps", [[], ["-e", "vocab-add zebra"]], ids=["copied", "edited"])
def test_a_model_folder(cli, tmp_path, sample_base, encoding, steps):
    model = shutil.copytree(sample_base, tmp_path / "model")
    for path in model.glob("*.json"):
        save_as_notepad(path, path.read_text(), encoding)

    def translate(source, out):
        cli("edit", source, *steps, "-o", out)
        ids = AutoTokenizer.from_pretrained(out)("The dog sees the zebra.", return_tensors="pt")
        return AutoModelForSeq2SeqLM.from_pretrained(out).generate(**ids, max_new_tokens=8).tolist()

    assert translate(model, tmp_path / "a") == translate(sample_base, tmp_path / "b")


PLAIN_TOKENIZERS = {
    "bert": {"vocab.txt": "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nx\nthe\n"},
    "gpt2": {
        "vocab.json": json.dumps({"<|endoftext|>": 0, "t": 1, "h": 2, "e": 3, "x": 4, "th": 5, "the": 6}),
        "merges.txt": "#version: 0.2\nt h\nth e\n",
    },
}


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("kind", PLAIN_TOKENIZERS)
def test_plain_vocabularies(cli, tmp_path, sample_base, encoding, kind):
    model = tmp_path / "model"
    cli(
        "edit",
        sample_base,
        "-e",
        "keep shared.weight",
        "-e",
        "slice shared.weight :7",
        "--no-side-files",
        "-o",
        "model/",
    )
    for name, text in (PLAIN_TOKENIZERS[kind] | {"config.json": json.dumps({"model_type": kind})}).items():
        save_as_notepad(model / name, text, encoding)

    cli("edit", model, "-e", "vocab-add zebra", "-o", "out")
    assert AutoTokenizer.from_pretrained(tmp_path / "out").encode(
        "thezebra" if kind == "gpt2" else "the zebra", add_special_tokens=False
    ) == [6, 7]
