"""transformers judges trims, added tokens and moves between families."""

import shlex
import shutil
from pydoc_data.topics import topics

import pytest

from support.vocabularies import load_pretrained

KINDS = {"bert": "AutoModelForMaskedLM", "gpt2": "AutoModelForCausalLM"}
PROMPT, ANSWER = "translate English to German: The house is wonderful.", "Das Haus ist schön."
LINES = [
    PROMPT,
    ANSWER,
    "Съешь же ещё этих мягких французских булок.",
    "東京は日本の首都です。 서울은 크다.",
    "نص حكيم له سر قاطع; Ξεσκεπάζω την ψυχή; नमस्ते दुनिया",
    "Naïve café ﬁne ｶﾞ ① 🙂  two  spaces\tand a tab ",
    *[line.strip() for line in topics["assignment"].splitlines() if line.strip()],
]


def run(model, ids):
    import torch

    ids = torch.tensor([ids])
    with torch.no_grad():
        if model.config.model_type == "whisper":
            sound = torch.randn(1, 80, 3000, generator=torch.Generator().manual_seed(0))
            return model(sound, decoder_input_ids=ids).logits
        return (
            model(ids, decoder_input_ids=ids).logits if model.config.is_encoder_decoder else model(ids).logits
        )


def name_ids(settings, tokenizer):
    """The settings that hold ids, with the tokens' texts in their place."""

    def spell(value):
        if isinstance(value, dict):
            return {key: spell(item) for key, item in value.items()}
        return (
            [spell(item) for item in value]
            if isinstance(value, list)
            else tokenizer.convert_ids_to_tokens(value)
        )

    return {
        k: spell(v)
        for k, v in settings.to_dict().items()
        if k.endswith(("_token_id", "_to_id")) and v is not None
    }


def trim_and_check(cli, folder, kind):
    import torch

    (cli.folder / "corpus.txt").write_text("\n".join(LINES), encoding="utf-8")
    cli("edit", folder, "-e", "vocab-trim --corpus corpus.txt", "-o", "out")
    old_model, old_tokenizer = load_pretrained(folder, kind)
    model, tokenizer = load_pretrained(cli.folder / "out", kind)

    size, old_size = model.config.vocab_size, old_model.config.vocab_size
    assert size < old_size
    assert size - len(tokenizer) == old_size - len(old_tokenizer)
    for line in LINES:
        assert tokenizer.convert_ids_to_tokens(
            tokenizer(line).input_ids
        ) == old_tokenizer.convert_ids_to_tokens(old_tokenizer(line).input_ids)
    for name in ("config", "generation_config") if model.can_generate() else ("config",):
        assert name_ids(getattr(model, name), tokenizer) == name_ids(getattr(old_model, name), old_tokenizer)

    old_ids = old_tokenizer.get_vocab()
    rows, old_rows = zip(
        *((row, old_ids[text]) for text, row in tokenizer.get_vocab().items() if row < size), strict=True
    )
    for line in LINES[0], LINES[2]:
        logits, old_logits = (
            run(model, tokenizer(line).input_ids),
            run(old_model, old_tokenizer(line).input_ids),
        )
        assert torch.allclose(logits[..., list(rows)], old_logits[..., list(old_rows)], rtol=0, atol=1e-4)
    return (model, tokenizer), (old_model, old_tokenizer)


def test_the_sample_is_trimmed(cli, sample_base):
    trim_and_check(cli, sample_base, "AutoModelForSeq2SeqLM")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("google-t5/t5-small", "AutoModelForSeq2SeqLM"),
        ("FacebookAI/xlm-roberta-base", "AutoModelForMaskedLM"),
        ("openai-community/gpt2", "AutoModelForCausalLM"),
        ("google-bert/bert-base-multilingual-cased", "AutoModelForMaskedLM"),
        ("facebook/bart-large-cnn", "AutoModelForSeq2SeqLM"),
    ],
)
def test_real_models_are_trimmed(cli, hub_model, name, kind):
    trim_and_check(cli, hub_model(name), kind)
    shutil.rmtree(cli.folder / "out")


@pytest.mark.slow
def test_trimmed_flan_t5_translates_as_before(cli, hub_model):
    answers = [
        tokenizer.decode(
            model.generate(**tokenizer(PROMPT, return_tensors="pt"), max_new_tokens=20)[0],
            skip_special_tokens=True,
        )
        for model, tokenizer in trim_and_check(
            cli, hub_model("google/flan-t5-small"), "AutoModelForSeq2SeqLM"
        )
    ]
    assert answers == [ANSWER, ANSWER]


@pytest.mark.slow
def test_whispers_many_ids_follow(cli, hub_model):
    import torch

    (model, tokenizer), (old_model, old_tokenizer) = trim_and_check(
        cli, hub_model("openai/whisper-tiny"), "AutoModelForSpeechSeq2Seq"
    )
    kept = tokenizer.get_vocab()
    for name in ("suppress_tokens", "begin_suppress_tokens"):
        before = old_tokenizer.convert_ids_to_tokens(getattr(old_model.generation_config, name))
        assert getattr(model.generation_config, name) == [kept[text] for text in before if text in kept]
    assert model.generation_config.forced_decoder_ids == [[1, None], [2, kept["<|transcribe|>"]]]
    assert model.generation_config.alignment_heads == old_model.generation_config.alignment_heads
    assert model.generate(torch.zeros(1, 80, 3000), language="de", max_new_tokens=3).max() < len(tokenizer)


@pytest.fixture
def tiny(tmp_path):
    """Makes a one-layer model of a family, with a tokenizer of that family's kind in all its files."""
    import tokenizers
    import transformers

    def make(family, rowless=0):
        folder = tmp_path / family
        folder.mkdir()
        if family == "bert":
            trained = tokenizers.BertWordPieceTokenizer()
            specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
            trained.train_from_iterator(topics.values(), 600, special_tokens=specials, show_progress=False)
            trained.save_model(str(folder))
            with (folder / "vocab.txt").open("a") as file:
                file.write("[unused1]\n")
            tokenizer = transformers.BertTokenizer.from_pretrained(folder)
            config = transformers.BertConfig(
                hidden_size=8, num_hidden_layers=1, num_attention_heads=1, intermediate_size=8
            )
        else:
            trained = tokenizers.ByteLevelBPETokenizer()
            trained.train_from_iterator([topics["types"]], 700, show_progress=False)
            trained.save_model(str(folder))
            tokenizer = transformers.GPT2Tokenizer.from_pretrained(folder)
            end = tokenizer.eos_token_id
            config = transformers.GPT2Config(
                n_embd=8, n_layer=1, n_head=1, bos_token_id=end, eos_token_id=end
            )
        config.vocab_size = len(tokenizer)
        tokenizer.add_tokens([f"<rowless{i}>" for i in range(rowless)])
        tokenizer.save_pretrained(folder)
        getattr(transformers, KINDS[family]).from_config(config).save_pretrained(folder)
        return folder

    return make


@pytest.mark.parametrize("with_json", [True, False])
@pytest.mark.parametrize("family", KINDS)
def test_every_copy_of_the_tokenizer_is_trimmed(cli, tiny, family, with_json):
    import transformers

    folder = tiny(family)
    if not with_json:
        cli("edit", folder, "-e", "vocab-add '<new>'", "--in-place")
        (folder / "tokenizer.json").unlink()
    (_, tokenizer), _ = trim_and_check(cli, folder, KINDS[family])
    (cli.folder / "out/tokenizer.json").unlink(missing_ok=True)
    older = transformers.AutoTokenizer.from_pretrained(cli.folder / "out")
    assert older.get_vocab() == tokenizer.get_vocab()
    assert older(LINES).input_ids == tokenizer(LINES).input_ids


def test_a_token_without_a_row_gets_one_only_if_another_follows(cli, tiny):
    folder = tiny("gpt2", rowless=1)
    trim_and_check(cli, folder, KINDS["gpt2"])
    cli("edit", "out", "-e", "vocab-add '<new>' --special", "-o", "added")
    model, tokenizer = load_pretrained(cli.folder / "added", KINDS["gpt2"])
    size = model.config.vocab_size
    assert tokenizer("<rowless0><new>").input_ids == [size - 2, size - 1]
    assert tokenizer.decode([size - 1], skip_special_tokens=True) == ""


def test_a_reserved_token_gets_a_name(cli, tiny):
    folder = tiny("bert")
    cli(
        "edit",
        folder,
        "-e",
        "vocab-rename '[unused1]' '[ENT]'",
        "-e",
        "vocab-rename '[MASK]' '[GAP]'",
        "-o",
        "out",
    )
    model, tokenizer = load_pretrained(cli.folder / "out", KINDS["bert"])
    assert tokenizer("[ENT][GAP]").input_ids == [2, model.config.vocab_size - 1, 4, 3]
    assert (len(tokenizer), tokenizer.mask_token) == (model.config.vocab_size, "[GAP]")
    assert cli.hashes("out") == cli.hashes(folder)


@pytest.mark.parametrize(
    ("old", "new", "file"),
    [
        ("gpt2", "bert", ""),
        ("gpt2", "bert", "vocab.txt"),
        ("gpt2", "t5", "spiece.model"),
        ("bert", "gpt2", "tokenizer.json"),
        ("t5", "gpt2", ""),
    ],
)
def test_a_model_moves_to_another_family(cli, tiny, sample_base, old, new, file):
    import torch
    import transformers

    source, target = (sample_base if family == "t5" else tiny(family) for family in (old, new))
    if not file:
        (target / "model.safetensors").unlink()
    kind = KINDS.get(old, "AutoModelForSeq2SeqLM")
    cli("edit", source, "-e", f"vocab-align {shlex.quote(str(target / file))} --init pieces", "-o", "out")
    rows = cli.json("align", source, target / file)["rows"]
    old_model, old_tokenizer = load_pretrained(source, kind)
    model, tokenizer = load_pretrained(cli.folder / "out", kind)
    own = transformers.AutoTokenizer.from_pretrained(target)

    text = "the object is not a list"
    assert (
        tokenizer(text, add_special_tokens=False).input_ids == own(text, add_special_tokens=False).input_ids
    )
    assert len(tokenizer) == model.config.vocab_size == len(rows)
    (word,), (old_word,) = (t.encode(" a", add_special_tokens=False) for t in (tokenizer, old_tokenizer))
    assert rows[word] == old_word
    assert model.config.pad_token_id == tokenizer.pad_token_id is not None
    if old != "bert":
        assert model.config.eos_token_id == (tokenizer.eos_token_id or tokenizer.sep_token_id)
    if old == "t5":
        assert rows[tokenizer.convert_tokens_to_ids("<extra_id_0>")] == len(old_tokenizer) - 1

    table, old_table = model.get_input_embeddings().weight, old_model.get_input_embeddings().weight
    for row, sources in enumerate(rows):
        if sources is not None:
            assert torch.allclose(table[row], old_table[torch.tensor(sources).reshape(-1)].mean(0), atol=1e-6)
    assert run(model, tokenizer(text).input_ids).isfinite().all()


@pytest.mark.parametrize(
    ("family", "old"), [("bert", "[SEP]"), ("bert", "[MASK]"), ("gpt2", "<|endoftext|>")]
)
def test_a_renamed_token_keeps_the_role_that_only_its_class_gave_it(cli, tiny, family, old):
    folder = tiny(family)
    (folder / "tokenizer_config.json").unlink()
    _, before = load_pretrained(folder, KINDS[family])
    cli("edit", folder, "-e", f"vocab-rename '{old}' '<new>'", "-o", "out")
    _, after = load_pretrained(cli.folder / "out", KINDS[family])
    assert len(after) == len(before)
    assert after("a <new>").input_ids == before(f"a {old}").input_ids


@pytest.mark.parametrize("file", ["vocab.txt", "vocab.json"])
def test_bare_pieces_get_the_class_that_suits_them(cli, tiny, tmp_path, file):
    import tokenizers

    if file == "vocab.txt":
        trained = tokenizers.BertWordPieceTokenizer(lowercase=False)
        specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    else:
        trained = tokenizers.ByteLevelBPETokenizer()
        specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    trained.train_from_iterator([topics["types"]], 400, special_tokens=specials, show_progress=False)
    trained.save_model(str(tmp_path))
    cli("edit", tiny("gpt2"), "-e", f"vocab-align {file}", "-o", "out")
    model, tokenizer = load_pretrained(cli.folder / "out", KINDS["gpt2"])
    assert len(tokenizer) == model.config.vocab_size
    assert tokenizer("The Object").input_ids[1:-1] == trained.encode("The Object").ids
