"""`encode`: how files are read, and how a corpus is counted."""

import gzip
import json

import gguf
import numpy as np
import pytest

from support.vocabularies import DEFAULT_SPECIALS, write_sentencepiece

PIECES = [*DEFAULT_SPECIALS, "▁", "▁cat", "▁dog", "▁猫", "▁😀", "\r"]
LINES = ["cat dog", "", "猫 😀 cat"] * 20000
TEXT = "\n".join(LINES)
COUNTS = [0, 0, 0, 0, 40000, 20000, 20000, 20000, 0]


@pytest.fixture(autouse=True)
def tokenizer(tmp_path):
    write_sentencepiece(tmp_path / "a.model", PIECES)


def test_lines_end_at_lf_only(cli, tmp_path):
    (tmp_path / "text").write_bytes("\ufeffcat\r\n\ndog\u2028 cat".encode())
    result = cli("encode", "a.model", "text")
    assert result.stdout == "4 8\n\n5 0 4\n"
    assert "a.model" in result.stderr
    assert cli.json("encode", "a.model", "-", "--pieces", stdin="dog 猫\n") == [["▁dog", "▁猫"]]
    assert cli.json("encode", "a.model", "-") == []


def json_lines(make):
    return "\n".join(json.dumps(make(line)) for line in LINES).encode()


FORMS = {
    "plain": TEXT.encode,
    "windows": lambda: TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda: TEXT.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-unmarked": lambda: TEXT.encode("utf-16-be"),
    "joined-gzip": lambda: gzip.compress(TEXT.encode()[:1001]) + gzip.compress(TEXT.encode()[1001:]),
    "json": lambda: gzip.compress(json_lines(lambda line: {"url": "dog", "text": line})),
    "chat": lambda: json_lines(lambda line: {"id": 1, "turns": [{"content": line}]}),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_corpus_counts_the_same_however_it_was_saved(cli, tmp_path, form):
    (tmp_path / "corpus").write_bytes(FORMS[form]())
    found = cli.json("encode", "a.model", "corpus", "--count", env={"SUTURE_THREADS": "3"})
    assert found == {"texts": 40000, "tokens": 100000, "counts": COUNTS}


@pytest.mark.memory
def test_one_endless_line_is_counted_in_little_memory(cli, tmp_path):
    (tmp_path / "corpus").write_text("cat dog " * 2_000_000)
    result = cli("encode", "a.model", "corpus", "--count", "--json", env={"SUTURE_THREADS": "1"})
    assert result.json()["counts"][4:6] == [2_000_000, 2_000_000]
    assert result.peak_memory < 200 << 20


def test_stray_bytes_get_a_warning(cli, tmp_path):
    (tmp_path / "corpus").write_bytes(b"cat\ncaf\xe9\n")
    result = cli("encode", "a.model", "corpus", "--count")
    assert "1 line of corpus is not UTF-8" in result.stderr
    assert "▁cat" in result.stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n\n", "holds no text"),
        (bytes(range(256)), "is not text"),
        (gzip.compress(TEXT.encode())[:-20], "cut short"),
        (b'{"text": "cat"}\n\n{"text": ', "Line 3"),
    ],
    ids=["empty", "binary", "cut", "json"],
)
def test_a_bad_corpus_is_refused(cli, tmp_path, content, cause):
    (tmp_path / "corpus").write_bytes(content)
    assert cause in cli.error("encode", "a.model", "corpus", "--count")


def test_a_missing_file_or_a_folder_is_named(cli, tmp_path):
    assert "absent.txt" in cli.error("encode", "a.model", "absent.txt")
    assert str(tmp_path) in cli.error("encode", "a.model", tmp_path)


def test_a_gguf_vocabulary_is_read_but_does_not_encode(cli, tmp_path):
    writer = gguf.GGUFWriter(tmp_path / "a.gguf", "llama")
    writer.add_tokenizer_model("llama")
    writer.add_token_list([*DEFAULT_SPECIALS, "▁dog", "▁cat"])
    writer.add_token_types([2, 3, 3, 1, 1])
    writer.add_tensor("token_embd.weight", np.zeros((5, 4), np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    assert cli.json("align", "a.model", "a.gguf")["rows"] == [0, 1, 2, 5, 4]
    assert "--tokenizer" in cli.error("encode", "a.gguf", "-")
