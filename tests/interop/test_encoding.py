"""`suture-cli encode` against sentencepiece and tokenizers."""

import json
import shutil

import pytest
import sentencepiece
from sentencepiece import sentencepiece_model_pb2
from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers

from support import hub
from support.texts import SENTENCES, generate_lines, write_lines

LINES = generate_lines(2000)
TRAINING_LINES = generate_lines(400, seed=1)[140:]


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    return write_lines(tmp_path_factory.mktemp("text") / "lines.txt", LINES)


def assert_same(found, wanted):
    assert len(found) == len(wanted)
    wrong = [
        (line, ours, theirs)
        for line, ours, theirs in zip(LINES, found, wanted, strict=True)
        if ours != theirs
    ]
    assert not wrong, (
        f"{len(wrong)} lines differ; the shortest: {min(wrong, key=lambda case: len(case[0]))!a}"
    )


def encode_with_tokenizers(path):
    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return [tokenizer.encode(line, add_special_tokens=False).ids for line in LINES]


def encode_with_sentencepiece(path):
    return sentencepiece.SentencePieceProcessor(str(path)).encode(LINES, num_threads=1)


SLOW_MODELS = [
    "google/flan-t5-small",
    "FacebookAI/xlm-roberta-base",
    "openai-community/gpt2",
    "google-bert/bert-base-multilingual-cased",
    "facebook/bart-large-cnn",
    "openai/whisper-tiny",
]


@pytest.mark.parametrize(
    "name",
    [hub.T5_SMALL, hub.DISTILBERT, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW_MODELS)],
)
def test_every_file_of_a_real_tokenizer_gives_its_librarys_ids(cli, text, name):
    folder = hub.hub_tokenizer(name)
    wanted = encode_with_tokenizers(folder / "tokenizer.json")
    for path in [folder / "tokenizer.json", *folder.glob("vocab.*")]:
        assert_same(cli.json("encode", path, text), wanted)
    for path in folder.glob("*.model"):
        assert_same(cli.json("encode", path, text), encode_with_sentencepiece(path))


@pytest.mark.slow
def test_a_folder_gives_rows_and_not_piece_ids(cli, text):
    folder = hub.hub_tokenizer("FacebookAI/xlm-roberta-base")
    pieces = encode_with_sentencepiece(folder / "sentencepiece.bpe.model")
    result = cli("encode", folder, text, "--json")
    assert "sentencepiece.bpe.model" in result.stderr
    assert_same(result.json(), [[piece + 1 if piece else 3 for piece in line] for line in pieces])


def train_sentencepiece(path, **options):
    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(TRAINING_LINES),
            model_writer=file,
            vocab_size=1000,
            character_coverage=0.98,
            hard_vocab_limit=False,
            minloglevel=2,
            num_threads=1,
            **options,
        )
    return path


@pytest.mark.parametrize("model_type", ["unigram", "bpe"])
@pytest.mark.parametrize(
    "options",
    [
        {"user_defined_symbols": ["<mask>", "ｶﾞ", "...", "aa"], "control_symbols": ["[CLS]"]},
        {"byte_fallback": True, "normalization_rule_name": "identity", "remove_extra_whitespaces": False},
        {"add_dummy_prefix": False, "split_by_whitespace": False, "normalization_rule_name": "nfkc_cf"},
        {"treat_whitespace_as_suffix": True},
    ],
    ids=lambda options: next(iter(options)),
)
def test_sentencepiece_options(cli, tmp_path, text, model_type, options):
    path = train_sentencepiece(tmp_path / "made.model", model_type=model_type, **options)
    assert_same(cli.json("encode", path, text), encode_with_sentencepiece(path))


@pytest.mark.parametrize("model_type", ["unigram", "bpe"])
def test_unused_pieces_and_stray_bytes(cli, tmp_path, text, model_type):
    path = train_sentencepiece(tmp_path / "made.model", model_type=model_type, byte_fallback=True)
    model = sentencepiece_model_pb2.ModelProto.FromString(path.read_bytes())
    for piece in model.pieces[260::3]:
        piece.type = piece.UNUSED
    path.write_bytes(model.SerializeToString())
    assert_same(cli.json("encode", path, text), encode_with_sentencepiece(path))

    damaged = b"caf\xe9 \xf0\x9f the\xed\xa0\x80 \xe3"
    (tmp_path / "damaged.txt").write_bytes(damaged)
    assert cli.json("encode", path, "damaged.txt") == [
        sentencepiece.SentencePieceProcessor(str(path)).encode(damaged)
    ]


N, P = normalizers, pre_tokenizers
LLAMA_3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+"
    r"|\s+(?!\S)|\s+"
)
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]

# A model, its normalizers and its pre-tokenizers.
PIPELINES = {
    "llama-2": (
        lambda: models.BPE(unk_token="<unk>", fuse_unk=True, byte_fallback=True),
        [N.Prepend("▁"), N.Replace(" ", "▁")],
        [],
    ),
    "llama-3": (
        lambda: models.BPE(ignore_merges=True),
        [N.NFC()],
        [P.Split(Regex(LLAMA_3), "isolated"), P.ByteLevel(add_prefix_space=False, use_regex=False)],
    ),
    "first-space": (
        lambda: models.BPE(unk_token="<unk>", fuse_unk=True),
        [],
        [P.Metaspace(prepend_scheme="first", split=False)],
    ),
    "digits": (
        models.BPE,
        [N.NFKD(), N.Strip()],
        [P.Digits(True), P.Punctuation("contiguous"), P.ByteLevel()],
    ),
    "marks": (
        lambda: models.BPE(unk_token="<unk>", continuing_subword_prefix="##", end_of_word_suffix="</w>"),
        [N.NFD(), N.StripAccents(), N.Lowercase()],
        [P.Whitespace()],
    ),
    "unigram": (
        models.Unigram,
        [N.Nmt(), N.NFKC(), N.Replace(Regex(" {2,}"), " ")],
        [P.Metaspace(), P.Digits(False)],
    ),
    "behaviors": (
        lambda: models.WordPiece(unk_token="<unk>"),
        [N.BertNormalizer(strip_accents=False)],
        [P.CharDelimiterSplit(" "), P.Split(".", "merged_with_previous"), P.Split("-", "merged_with_next")],
    ),
    "words": (
        lambda: models.WordLevel(unk_token="<unk>"),
        [],
        [P.Split(Regex(r"\p{L}+"), "removed", invert=True)],
    ),
}


def train_tokenizer(name):
    make_model, normalizer_steps, pre_tokenizer_steps = PIPELINES[name]
    tokenizer = Tokenizer(make_model())
    tokenizer.normalizer = N.Sequence(normalizer_steps)
    tokenizer.pre_tokenizer = P.Sequence(pre_tokenizer_steps)
    options = {"vocab_size": 1100, "show_progress": False, "special_tokens": ["<unk>", "</s>"]}
    if name == "llama-2":
        options["special_tokens"] += BYTES
    if name == "marks":
        options |= {"continuing_subword_prefix": "##", "end_of_word_suffix": "</w>", "vocab_size": 1500}
    if name == "unigram":
        options["unk_token"] = "<unk>"
    trainer = getattr(trainers, type(tokenizer.model).__name__.replace("BPE", "Bpe") + "Trainer")
    # The unigram trainer gives up on some of the awkward cases.
    tokenizer.train_from_iterator(
        SENTENCES if name == "unigram" else TRAINING_LINES[:120], trainer(**options)
    )
    return tokenizer


@pytest.mark.parametrize("name", PIPELINES)
def test_tokenizer_json_steps_and_added_tokens(cli, tmp_path, text, name):
    tokenizer = train_tokenizer(name)
    tokenizer.add_tokens(
        [
            AddedToken("<mask>", lstrip=True, normalized=False),
            AddedToken("[CLS]", rstrip=True, normalized=True),
            AddedToken("the", single_word=True, normalized=False),
            AddedToken("Zoé", normalized=True),
        ]
    )
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    assert_same(
        cli.json("encode", "tokenizer.json", text), encode_with_tokenizers(tmp_path / "tokenizer.json")
    )


def test_an_unknown_step_is_refused_by_name(cli, tmp_path, text):
    tokenizer = train_tokenizer("words")
    tokenizer.pre_tokenizer = P.UnicodeScripts()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    assert "UnicodeScripts" in cli.error("encode", "tokenizer.json", text)


def test_vocab_txt_follows_the_settings_beside_it_and_says_so(cli, tmp_path):
    shutil.copy(hub.hub_tokenizer(hub.DISTILBERT) / "vocab.txt", tmp_path)
    result = cli("encode", "vocab.txt", "-", "--pieces", stdin="Café [MASK]\n")
    assert result.stdout == "cafe [MASK]\n"
    assert "do_lower_case: true" in result.stderr

    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": False}))
    assert cli("encode", "vocab.txt", "-", "--pieces", stdin="Café cafe\n").stdout == "[UNK] cafe\n"

    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "BertJapaneseTokenizer"}))
    assert "tokenizer.json" in cli.error("encode", "vocab.txt", "-")
