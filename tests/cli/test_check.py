"""Each finding of `check`: where it leads, and that its step mends it."""

import json

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from support import hub
from support.vocabularies import DEFAULT_SPECIALS, table, write_model

PIECES = DEFAULT_SPECIALS + [f"▁w{n}" for n in range(37)]
CONFIG = {
    "architectures": ["ToyForCausalLM"],
    "model_type": "toy",
    "num_hidden_layers": 4,
    "vocab_size": 40,
    "eos_token_id": 2,
}
EMBEDDING = "model.embed_tokens.weight"
QUERY = "model.layers.1.attn.q.weight"


@pytest.fixture
def tensors():
    layer = {"attn.q.weight": table(8, 8), "attn.q.bias": np.zeros(8, np.float32), "norm.weight": table(8)}
    layers = {f"model.layers.{n}.{role}": layer[role].copy() for n in range(4) for role in layer}
    return {EMBEDDING: table(40, 8)} | layers


@pytest.fixture
def find(cli, tmp_path, tensors):
    """Gives the one finding of the model, after checking that its step, if any, leaves none."""

    def find(kind, config=None, pieces=PIECES, **documents):
        model = write_model(
            tmp_path / "m", pieces, tensors, "tokenizer.model", config=CONFIG | (config or {}), **documents
        )
        [finding] = cli.json("check", model, status=1)["findings"]
        assert finding["kind"] == kind
        assert finding["message"] in cli("check", model, status=1).stdout
        if finding["step"]:
            assert cli.json("check", model, "-e", finding["step"])["findings"] == []
        return finding

    return find


def test_what_healthy_models_have_is_only_mentioned(cli, tmp_path, tensors):
    tensors[EMBEDDING] = table(48, 8)
    tensors[EMBEDDING][[0, *range(40, 48)]] = 0
    tensors["mask"] = np.triu(np.full((4, 4), -np.inf, np.float32), 1)
    tensors |= {f"head.layers.{n}.{role}": table(3) for n in (0, 2) for role in ("weight", "bias")}
    config = CONFIG | {"vocab_size": 48, "pad_token_id": 0}
    result = cli.json("check", write_model(tmp_path / "m", PIECES, tensors, "tokenizer.model", config=config))
    assert result["findings"] == []
    assert {mention["kind"] for mention in result["mentions"]} == {"constant", "infinity", "vocab_size"}


@pytest.mark.parametrize(
    ("value", "where", "index", "step"),
    [
        (np.nan, np.s_[3, 5], [3, 5], f"set {QUERY} 3,5 0"),
        (-np.inf, np.s_[2:4], [2, 0], f"set {QUERY} 2:4 0"),
        (np.nan, np.s_[:], [0, 0], f"init {QUERY} --with normal"),
        (np.nan, np.s_[[1, 6], [4, 2]], [1, 4], f"zero {QUERY} --which nan"),
        (np.inf, np.s_[[1, 6], [4, 2]], [1, 4], f"zero {QUERY} --which infinity"),
    ],
)
def test_values_that_are_not_finite(find, tensors, value, where, index, step):
    tensors[QUERY][where] = value
    finding = find("nan" if np.isnan(value) else "infinity")
    assert (finding["key"], finding["index"], finding["step"]) == (QUERY, index, step)


def test_zeroing_nan_keeps_every_other_value(cli, tmp_path):
    values = np.tile(np.array([1.5, np.nan, -np.inf, -0.0, 6e-8], np.float16), 200)
    save_file({"w": values, "steps": np.arange(3)}, tmp_path / "m.safetensors")
    cli("edit", "m.safetensors", "-e", "zero *", "-o", "out.safetensors")
    result = load_file(tmp_path / "out.safetensors")
    assert result["w"].tobytes() == np.where(np.isnan(values), np.float16(0), values).tobytes()
    assert result["steps"].tolist() == [0, 1, 2]


def test_a_layer_in_a_gap_cannot_be_kept(cli, tmp_path):
    save_file({f"h.{n}.mlp.weight": table(2) for n in (0, 2)}, tmp_path / "m.safetensors")
    assert "no layer 1" in cli("ls", "m.safetensors", "-e", "layers 0-2 --stack h", status=2).stderr


@pytest.mark.parametrize("key", [QUERY, "model.layers.2.norm.weight"])
def test_constant(find, tensors, key):
    tensors[key][:] = 0
    finding = find("constant")
    assert finding["key"] == key
    assert finding["step"]


def test_empty_token_rows(find, tensors):
    tensors[EMBEDDING][[7, 9]] *= 1e-6
    finding = find("untrained_rows")
    assert finding["index"] == [7, 0]
    assert "▁w4" in finding["message"]


def test_added_tokens_that_still_have_the_mean(find, tensors):
    tensors[EMBEDDING][38:] = tensors[EMBEDDING][5]
    assert find("untrained_rows", pieces=PIECES[:38], added_tokens={"a": 38, "b": 39})["index"] == [38, 0]


@pytest.mark.parametrize(
    ("prefix", "words", "step"),
    [
        ("model.layers.0.", "no layer 0", "layers 1-3 --stack model.layers.1.attn.q.bias"),
        ("model.layers.2.", "no layer 2", "layers 0-1,3 --stack model.layers.0.attn.q.bias"),
        ("model.layers.3.", "has 3 layers", "config num_hidden_layers 3"),
        (QUERY, "attn.q.weight", None),
    ],
)
def test_missing_layer(find, tensors, prefix, words, step):
    for key in [key for key in tensors if key.startswith(prefix)]:
        del tensors[key]
    finding = find("missing_layer")
    assert words in finding["message"]
    assert finding["step"] == step


def test_vocab_size_that_is_not_the_rows(find):
    assert find("vocab_size", {"vocab_size": 50})["step"] == "config vocab_size 40"


def test_more_tokens_than_rows(find):
    finding = find("vocab_size", added_tokens={"new": 40})
    assert finding["key"] == EMBEDDING
    assert finding["step"].startswith("vocab-align ")


def test_a_tied_head_that_differs(find, tensors):
    tensors["lm_head.weight"] = tensors[EMBEDDING] + 1
    assert find("tie")["step"] == "config tie_word_embeddings false"


def test_an_untied_head_that_is_absent(find):
    assert find("tie", {"tie_word_embeddings": False})["step"] == "config tie_word_embeddings true"


def test_id_out_of_range(find):
    assert find("id_range", {"eos_token_id": 40})["step"] == "config eos_token_id 2"


def test_id_out_of_range_in_a_list(find):
    assert find("id_range", generation_config={"eos_token_id": [2, 99]})["file"] == "generation_config.json"


def test_tokenizer_files_that_disagree(find):
    assert "added_tokens.json" in find("tokenizer", added_tokens={"other": 5})["message"]


def test_against_a_template(cli, tmp_path):
    save_file({"b": table(2), "a": table(2), "w": table(3, 2), "v": table(1)}, tmp_path / "m.safetensors")
    save_file({"c": table(2), "w": table(2, 3), "v": np.zeros(1)}, tmp_path / "t.safetensors")
    assert json.loads(
        cli("check", "m.safetensors", "--against", "t.safetensors", "--json", status=1).stdout
    ) == {
        "missing": ["c"],
        "unexpected": ["a", "b"],
        "shape_mismatch": [{"key": "w", "found": [3, 2], "template": [2, 3]}],
    }
    cli("check", "m.safetensors", "--against", "m.safetensors")


@pytest.mark.parametrize(
    "name",
    [
        hub.T5_SMALL,
        hub.DISTILBERT,
        pytest.param("openai-community/gpt2", marks=pytest.mark.slow),
        pytest.param("FacebookAI/xlm-roberta-base", marks=pytest.mark.slow),
    ],
)
def test_real_models_are_healthy(cli, hub_model, name):
    assert cli.json("check", hub_model(name))["findings"] == []
