"""`align` and `vocab-align` on folders that are small enough to check row by row."""

import json

import numpy as np
import pytest
from safetensors.numpy import load_file

from support.vocabularies import DEFAULT_SPECIALS, T5_SPECIALS, table, write_model, write_sentencepiece

OLD = [*T5_SPECIALS, "▁", "a", "b", "c", "="]
NEW = [*T5_SPECIALS, "▁", "c", "x", "a", "y=", "z"]
ROWS = [0, 1, 2, 3, 6, None, 4, None, None, 8, 9]
CONFIG = """{ "vocab_size" :  12, "model_type": "t5", "type_vocab_size": 12, "eps": 1E-6,
\t"decoder": {"vocab_size": 12, "eos_token_id": [1, 6], "image_token_index": 9, "bos_token_id": -1},
\t"audio_config": {"vocab_size": 7, "eos_token_id": 6} }"""
TENSORS = {
    "shared.weight": table(12, 4),
    "encoder.embed_tokens.weight": table(12, 4),
    "lm_head.weight": table(12, 5, mean=50),
    "final_logits_bias": table(1, 12),
    "block.0.wi.weight": table(12, 3),
    "odd": table(2, 12, 3),
}


@pytest.fixture
def model(tmp_path):
    write_sentencepiece(tmp_path / "new.model", NEW)
    generation = {"suppress_tokens": [5, 6], "bad_words_ids": [[4, 5], [6, 4]], "sequence_bias": [[[4], 6]]}
    return write_model(
        tmp_path / "model",
        OLD,
        TENSORS,
        config=CONFIG,
        tokenizer_config={"extra_ids": 2},
        generation_config=generation,
    )


@pytest.fixture
def move(cli, model, tmp_path):
    def run(options=""):
        cli("edit", model, "-e", f"vocab-align new.model {options}", "-o", "out", "--force")
        return load_file(tmp_path / "out/model.safetensors")

    return run


def read(path):
    return json.loads(path.read_text())


def test_align_lays_a_new_file_out_like_the_model(cli, model):
    result = cli.json("align", model, "new.model", "--pad-to", 4)
    assert result["rows"] == [*ROWS[:9], 8, 9, None]
    assert result["counts"] == {"kept": 4, "moved": 4, "new": 3, "dropped": 2, "padding": 1}
    assert [result["old"][key] for key in ("pieces", "tokens", "rows", "vocab_size")] == [8, 10, 12, 12]


def test_align_takes_two_files_as_they_are(cli, model):
    assert cli.json("align", model / "spiece.model", "new.model")["rows"] == ROWS[:9]
    lines = [line.split() for line in cli("align", model, "new.model", "--list").stdout.splitlines()]
    assert ["Moved", "6", "c", "4", "c"] in lines
    assert ["Dropped", "5", "b"] in lines


def test_rows_move_along_any_axis(move):
    result = move("--tensor odd:1")
    new, old = zip(*((i, row) for i, row in enumerate(ROWS) if row is not None), strict=True)
    for key, axis in {"shared.weight": 0, "lm_head.weight": 0, "final_logits_bias": 1, "odd": 1}.items():
        assert result[key].shape[axis] == len(ROWS)
        assert np.array_equal(result[key].take(new, axis), TENSORS[key].take(old, axis))
    assert np.array_equal(result["block.0.wi.weight"], TENSORS["block.0.wi.weight"])


def test_random_rows_follow_their_table_and_the_seed(move):
    first, again, other = move(), move(), move("--seed 1")
    fresh = first["lm_head.weight"][[5, 7, 8]]
    assert abs(fresh.mean() - 50) < 1.5
    assert 0.3 < fresh.std() < 3
    assert np.array_equal(first["shared.weight"], first["encoder.embed_tokens.weight"])
    assert np.array_equal(first["shared.weight"], again["shared.weight"])
    assert not np.array_equal(first["shared.weight"], other["shared.weight"])


def test_mean_zero_and_padding(move):
    result = move("--init mean --pad-to 8 --tensor odd:1")
    assert np.allclose(result["shared.weight"][[5, 15]], TENSORS["shared.weight"][:10].mean(0), atol=1e-6)
    assert np.allclose(result["odd"][:, 5], TENSORS["odd"][:, :10].mean(1), atol=1e-6)
    assert not move("--init zero")["shared.weight"][[5, 7, 8]].any()


def test_map_and_skip(move):
    result = move("--map y=== --map x=a --skip-tensor lm_head.weight")
    assert np.array_equal(result["shared.weight"][[7, 5, 6]], TENSORS["shared.weight"][[7, 4, 4]])
    assert np.array_equal(result["lm_head.weight"], TENSORS["lm_head.weight"])


def test_the_configuration_keeps_its_spelling(move, tmp_path):
    move()
    expected = CONFIG.replace('"vocab_size" :  12', '"vocab_size" :  11').replace(
        '12, "eos_token_id": [1, 6], "image_token_index": 9',
        '11, "eos_token_id": [1, 4], "image_token_index": 10',
    )
    assert (tmp_path / "out/config.json").read_text() == expected
    assert read(tmp_path / "out/generation_config.json") == {
        "suppress_tokens": [4],
        "bad_words_ids": [[4, 6]],
        "sequence_bias": [[[6], 6]],
    }


def test_the_account_lists_the_tensors_and_doubts_one(cli, model):
    result = cli("edit", model, "-e", "vocab-align new.model", "-o", "out", "--dry-run")
    account = result.stdout + result.stderr
    assert "final_logits_bias goes from [1, 12] to [1, 11]" in account
    assert "odd has the name or the size" in account
    assert "block.0.wi" not in account


def test_added_and_special_tokens_follow_the_pieces(cli, tmp_path):
    old = write_model(
        tmp_path / "old",
        [*DEFAULT_SPECIALS, "a", "b"],
        {"embed_tokens.weight": table(6, 2)},
        name="tokenizer.model",
        config={"vocab_size": 6, "bos_token_id": 1, "eos_token_id": 5},
        tokenizer_config={
            "added_tokens_decoder": {"5": {"content": "<end>", "special": True, "rstrip": True}}
        },
        added_tokens={"<end>": 5},
    )
    write_sentencepiece(tmp_path / "new.model", ["<unk>", "b"])
    cli("edit", old, "-e", "vocab-align new.model", "-o", "out")

    assert np.array_equal(
        load_file(tmp_path / "out/model.safetensors")["embed_tokens.weight"], table(6, 2)[[0, 4, 1, 5]]
    )
    assert read(tmp_path / "out/config.json") == {"vocab_size": 4, "bos_token_id": 2, "eos_token_id": 3}
    assert read(tmp_path / "out/added_tokens.json") == {"<end>": 3}
    decoder = read(tmp_path / "out/tokenizer_config.json")["added_tokens_decoder"]
    assert {key: token["content"] for key, token in decoder.items()} == {
        "0": "<unk>",
        "2": "<s>",
        "3": "<end>",
    }
    assert decoder["3"]["rstrip"]
    assert (tmp_path / "out/tokenizer.model").read_bytes() == (tmp_path / "new.model").read_bytes()


def test_optimizer_slots_start_sensibly_and_factors_trade_places(cli, model, tmp_path):
    slots = {"v_col": np.arange(8, dtype=np.float32), "v_row": table(6), "m": table(8, 6)}
    tensors = {f"state/token_embedder/embedding/{name}": slot for name, slot in slots.items()}
    old = write_model(tmp_path / "old", OLD, tensors | {"target/token_embedder/embedding": table(8, 6)})
    write_sentencepiece(tmp_path / "small.model", [*T5_SPECIALS, "c", "x"])
    cli("edit", old, "-e", "vocab-align small.model", "-o", "out")

    result = {
        key.split("/")[-1]: value for key, value in load_file(tmp_path / "out/model.safetensors").items()
    }
    assert result["v_row"].tolist() == [0, 1, 2, 6, 3.5]
    assert np.array_equal(result["v_col"], slots["v_row"])
    assert not result["m"][4].any()


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("vocab-align new.model --map x=nothing", "x=nothing"),
        ("vocab-align new.model --tensor odd", "KEY:AXIS"),
        ("vocab-align new.model --tensor odd:0", "[2, 12, 3]"),
        ("vocab-align new.model --skip-tensor nothing", "no tensor “nothing”"),
        ("vocab-align new.model --pad-to 9000000000000000000", "more rows"),
        ("vocab-align model/config.json", "no model.vocab"),
        ("vocab-align absent.model", "absent.model"),
        ("vocab-align new.vocab", "neither a tokenizer nor a model"),
    ],
)
def test_bad_steps_are_refused(cli, model, step, words):
    (cli.folder / "new.vocab").write_text("<pad>\t0\n")
    assert words in cli.error("edit", model, "-e", step, "-o", "out")


def test_a_contradicting_tokenizer_json_is_refused(cli, model):
    vocab = [[text, 0] for text in [*OLD, "<extra_id_0>", "<extra_id_1>"]]
    (model / "tokenizer.json").write_text(json.dumps({"model": {"vocab": vocab}}))
    assert "disagree about row 8" in cli.error("edit", model, "-e", "vocab-align new.model", "-o", "out")


@pytest.mark.parametrize(
    ("rows", "name", "config", "words"),
    [
        (5, "spiece.model", {}, "not the tokenizer of these weights"),
        (10, "sentencepiece.bpe.model", {}, "how they are shifted"),
        (10, "spiece.model", {"model_type": "pegasus"}, "how they are shifted"),
    ],
)
def test_rows_are_never_guessed(cli, model, tmp_path, rows, name, config, words):
    old = write_model(tmp_path / "old", OLD, {"shared.weight": table(rows, 2)}, name=name, config=config)
    assert words in cli.error("edit", old, "-e", "vocab-align new.model", "-o", "out")


def test_a_gin_file_gives_the_sentinels_and_stays_true(cli, model, tmp_path):
    gin = "SIZE = 12  # rows\nT5Config.vocab_size = %SIZE\nseqio.SentencePieceVocabulary:\n  extra_ids = 2\n"
    gin += "  sentencepiece_model_file = 'spiece.model'\n"
    old = write_model(tmp_path / "old", OLD, {"shared.weight": table(12, 2)})
    (old / "config.gin").write_text(gin)
    cli("edit", old, "-e", "vocab-align new.model", "-o", "out")

    assert np.array_equal(
        load_file(tmp_path / "out/model.safetensors")["shared.weight"][9:], table(12, 2)[8:10]
    )
    assert (tmp_path / "out/config.gin").read_text() == gin.replace("12", "11").replace(
        "'spiece.model'", '"new.model"'
    )
    assert [path.name for path in (tmp_path / "out").glob("*.model")] == ["new.model"]


def test_the_mean_of_wide_rows_leaves_out_what_is_not_finite(cli, model, tmp_path):
    wide = table(8, 2500)
    wide[2, 5], wide[3, 5], wide[0, 2400] = np.nan, -np.inf, np.inf
    old = write_model(tmp_path / "old", OLD, {"shared.weight": wide, "head": wide.T.copy()})
    cli("edit", old, "-e", "vocab-align new.model --init mean --tensor head:1", "-o", "out")

    result = load_file(tmp_path / "out/model.safetensors")
    mean = np.ma.masked_invalid(wide.astype(np.float64)).mean(0).astype(np.float32)
    assert np.array_equal(result["shared.weight"][NEW.index("x")], mean)
    assert np.array_equal(result["head"][:, NEW.index("x")], mean)
