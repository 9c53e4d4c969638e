"""Aligning two vocabularies of 250,000 pieces, and counting a corpus, beside Python that does the same."""

import itertools
import os
import random
from pathlib import Path

import sentencepiece
from harness import CLI, PYTHON, Command, Table, measure, scratch
from sentencepiece.sentencepiece_model_pb2 import ModelProto

N_PIECES = 250_000
CORPUS_LINES = 60_000
ALPHABETS = ["etaoinshrdlucmfwypvbg", "оеаинтсрвлкмдпу", "のにはをたがでてとしれ日本人大年"]
THREADS = min(len(os.sched_getaffinity(0)), 16)

ALIGN = """
import json, sys, sentencepiece
old, new = (sentencepiece.SentencePieceProcessor(path) for path in sys.argv[1:])
ids = {old.id_to_piece(i): i for i in range(len(old))}
print(json.dumps([ids.get(new.id_to_piece(i)) for i in range(len(new))]))
"""

COUNT = """
import collections, itertools, sys, sentencepiece
tokenizer = sentencepiece.SentencePieceProcessor(sys.argv[1], num_threads=int(sys.argv[3]))
counts = collections.Counter()
with open(sys.argv[2], encoding="utf-8", newline="\\n") as file:
    while lines := list(itertools.islice(file, 10000)):
        counts.update(itertools.chain.from_iterable(tokenizer.encode(lines)))
print(len(counts))
"""


def make_words(count: int) -> list[str]:
    generator = random.Random(0)
    words: dict[str, None] = {}
    while len(words) < count:
        words["".join(generator.choices(generator.choice(ALPHABETS), k=generator.randint(2, 8)))] = None
    return list(words)


def write_vocabulary(path: Path, words: list[str]) -> Path:
    model = ModelProto()
    model.trainer_spec.vocab_size = len(words) + 1
    model.pieces.add(piece="<unk>", type=ModelProto.SentencePiece.UNKNOWN)
    for rank, word in enumerate(words):
        model.pieces.add(piece="▁" * (len(word) % 2) + word, score=-5 - rank / 30000)
    path.write_bytes(model.SerializeToString())
    return path


def make_lines(words: list[str]) -> list[str]:
    generator = random.Random(1)
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return [" ".join(generator.choices(words, cum_weights=weights, k=20)) for _ in range(CORPUS_LINES)]


def train(path: Path, lines: list[str], model_type: str) -> Path:
    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=file,
            model_type=model_type,
            vocab_size=8000,
            minloglevel=2,
        )
    return path


def time_align(folder: Path, words: list[str], table: Table) -> None:
    old = write_vocabulary(folder / "old.model", words[:N_PIECES])
    new = write_vocabulary(folder / "new.model", random.Random(2).sample(words, N_PIECES))
    results = measure(
        {"suture": [CLI, "align", old, new, "--json"], "python": [PYTHON, "-c", ALIGN, old, new]}
    )
    table.faster("align 250,000 pieces", results["suture"], "Python", results["python"], 5)


def time_counting(folder: Path, words: list[str], table: Table) -> None:
    lines = make_lines(words)
    corpus = folder / "corpus.txt"
    corpus.write_text("\n".join(lines), encoding="utf-8")
    for model_type in ["unigram", "bpe"]:
        model = train(folder / f"{model_type}.model", lines[:4000], model_type)
        ours = Command(
            [CLI, "encode", model, corpus, "--count", "--json"], env={"SUTURE_THREADS": str(THREADS)}
        )
        results = measure({"suture": ours, "python": [PYTHON, "-c", COUNT, model, corpus, str(THREADS)]}, 3)
        work = f"count {corpus.stat().st_size / 1e6:.0f} MB, {model_type}, {THREADS} threads"
        table.faster(work, results["suture"], "sentencepiece", results["python"], 1)


def main() -> None:
    table = Table()
    words = make_words(N_PIECES * 3 // 2)
    with scratch() as folder:
        time_align(Path(folder), words, table)
        time_counting(Path(folder), words, table)
    table.print()


if __name__ == "__main__":
    main()
