"""Trimming, adding, renaming and extracting, on folders that are small enough to check row by row."""

import gzip
import json

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from support.vocabularies import DEFAULT_SPECIALS, T5_SPECIALS, table, write_model, write_sentencepiece

PIECES = [*T5_SPECIALS, "▁", "a", "b", "c", "я", "7"]  # then two sentinels and two spare rows
ALWAYS = [0, 1, 2, 3, 9, 10, 11, 12]
TABLE = table(13, 4)
TENSORS = {"shared.weight": TABLE, "lm_head.weight": table(13, 4, mean=50), "final_logits_bias": table(1, 13)}


@pytest.fixture
def model(tmp_path):
    return write_model(
        tmp_path / "model",
        PIECES,
        TENSORS,
        config={"model_type": "t5", "vocab_size": 13, "decoder": {"sep_token_id": 12}},
        tokenizer_config={"extra_ids": 2},
        generation_config={"suppress_tokens": [4, 6], "forced_decoder_ids": [[1, 10]]},
    )


@pytest.fixture
def edit(cli, model, tmp_path):
    def run(*steps):
        cli("edit", model, *(word for step in steps for word in ("-e", step)), "-o", "out", "--force")
        return load_file(tmp_path / "out/model.safetensors")

    return run


def read(path):
    return json.loads(path.read_text())


def kept_rows(result):
    return [TABLE.tolist().index(row) for row in result["shared.weight"].tolist()]


def test_a_trim_moves_every_table_and_id(edit, tmp_path):
    (tmp_path / "ids.txt").write_text("6\n")
    result, rows = edit("vocab-trim --ids ids.txt"), sorted([*ALWAYS, 6])
    assert np.array_equal(result["lm_head.weight"], TENSORS["lm_head.weight"][rows])
    assert np.array_equal(result["final_logits_bias"], TENSORS["final_logits_bias"][:, rows])
    assert read(tmp_path / "out/config.json") == {
        "model_type": "t5",
        "vocab_size": 9,
        "decoder": {"sep_token_id": 8},
    }
    assert read(tmp_path / "out/generation_config.json") == {
        "suppress_tokens": [4],
        "forced_decoder_ids": [[1, 6]],
    }


@pytest.mark.parametrize(
    "content",
    [
        b"6\r\n4\r\n4\r\n",
        b"\xef\xbb\xbf4, 6,",
        "4\r\n6\r\n".encode("utf-16"),
        b"# mine\n4 6 # both\n",
        b"4.000000000000000000e+00\n6.000000000000000000e+00\n",
        b"tensor([4, 6])",
        b"{4, 6}",
        b"```\n4\n6\n```\n",
        b'Kept pieces\n\ncount;id;piece\n5;4;"a;"\n7;6;#\n',
        b"[[4], [6, 4]]",
        b'{"ids": [4, 6]}',
        b'{"a": 4, "c": 6}',
    ],
)
def test_ids_are_read_as_people_write_them(edit, tmp_path, content):
    (tmp_path / "ids").write_bytes(content)
    assert kept_rows(edit("vocab-trim --ids ids")) == sorted([*ALWAYS, 4, 6])


def test_ids_are_read_from_arrays_and_pickles(edit, tmp_path):
    import torch

    np.save(tmp_path / "ids.npy", np.array([6, 4], np.uint16))
    np.save(tmp_path / "mask.npy", np.isin(np.arange(13), [4, 6]))
    torch.save([4, 6], tmp_path / "list.pth")
    torch.save({4, 6}, tmp_path / "set.pth")
    torch.save(torch.tensor([[4], [6]]), tmp_path / "tensor.pth")
    for name in ("ids.npy", "mask.npy", "list.pth", "set.pth", "tensor.pth"):
        assert kept_rows(edit(f"vocab-trim --ids {name}")) == sorted([*ALWAYS, 4, 6]), name


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("4\n13\n", "from 0 to 12"),
        ("4\n-1\n", "holds -1"),
        ("4.5", "holds 4.5"),
        ("4\nfive\n", "Line 2"),
        ("4\n1.000\n", "“1.000”"),
        ("4\n1,005\n", "one id or two"),
        ("rank,count\n4,6\n", "column"),
        ('{"4": 6}', "more than a list"),
        ('{"keep": [4], "drop": [6]}', "more than a list"),
        ("", "no ids"),
    ],
)
def test_doubtful_ids_are_refused(cli, model, content, words):
    (cli.folder / "ids").write_text(content)
    assert words in cli.error("edit", model, "-e", "vocab-trim --ids ids", "-o", "out")


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ("--corpus text.gz", [4, 5, 6]),
        ("--corpus text.gz --top 3", [4, 6]),
        ("--corpus text.gz --top 2 --keep 7 --keep-script cyrl", [6, 7, 8]),
        ("--corpus text.gz --drop c --drop '</s>'", [4, 5]),
        ("--drop-script Latin --keep b", [5, 7, 8]),
        ("--keep-script Cyrillic", [7, 8]),
    ],
)
def test_what_a_trim_keeps(edit, tmp_path, options, rows):
    (tmp_path / "text.gz").write_bytes(gzip.compress(b"c c b\nc a\n"))
    assert kept_rows(edit(f"vocab-trim {options}")) == sorted(ALWAYS + rows)


def test_a_trim_pads_with_the_mean(edit):
    head = edit("vocab-trim --drop a --pad-to 8")["lm_head.weight"]
    assert head.shape == (16, 4)
    assert np.allclose(head[12:], TENSORS["lm_head.weight"][:11].mean(0))


def test_robertas_padding_id_stays(cli, tmp_path):
    pieces = [*DEFAULT_SPECIALS, "a", "<pad>", "▁", "b"]
    tensors = {"word_embeddings.weight": table(7, 2)}
    old = write_model(tmp_path / "old", pieces, tensors, "tokenizer.model", config={"model_type": "roberta"})
    cli("edit", old, "-e", "vocab-trim --drop a --drop b", "-o", "out")
    assert np.array_equal(
        load_file(tmp_path / "out/model.safetensors")["word_embeddings.weight"], table(7, 2)[:6]
    )
    write_sentencepiece(tmp_path / "new.model", [*DEFAULT_SPECIALS, "<pad>", "▁"])
    assert "must stay 4" in cli.error("edit", old, "-e", "vocab-align new.model", "-o", "moved")


def test_adam_slots_under_numbers_follow_by_their_shape(cli, model, tmp_path):
    import torch

    weights = {"wte.weight": torch.randn(13, 4), "h.0.fc.weight": torch.randn(13, 6)}
    state = {
        i: {"exp_avg": torch.randn(w.shape), "exp_avg_sq": torch.rand(w.shape)}
        for i, w in enumerate(weights.values())
    }
    torch.save({"model": weights, "optimizer": {"state": state}}, model / "train.pt")
    torch.save({"state": {0: state[0]}}, model / "optimizer.pt")
    beside = ["--tokenizer", model, "--config", model / "config.json", "--no-side-files"]
    for name in ("train.pt", "optimizer.pt"):
        cli("edit", model / name, "-e", "vocab-trim --drop a", "-o", name, *beside)

    rows = [row for row in range(13) if row != 4]
    result = torch.load(tmp_path / "train.pt")["optimizer"]["state"]
    assert torch.equal(result[0]["exp_avg_sq"], state[0]["exp_avg_sq"][rows])
    assert torch.equal(result[1]["exp_avg"], state[1]["exp_avg"])
    assert torch.equal(
        torch.load(tmp_path / "optimizer.pt")["state"][0]["exp_avg"], state[0]["exp_avg"][rows]
    )
    done = cli("edit", model, "-e", "vocab-trim --drop a", "-o", "out")
    assert "optimizer.pt is copied with its old rows" in done.stdout + done.stderr


def test_new_tokens_take_spare_rows_first(edit, tmp_path):
    result = edit("vocab-add ab '<x>' cc --init pieces")["shared.weight"]
    assert np.array_equal(result[:11], TABLE[:11])
    assert np.allclose(result[11:], [TABLE[[4, 5]].mean(0), TABLE[:11].mean(0), TABLE[6]])
    assert read(tmp_path / "out/added_tokens.json") == {"ab": 11, "<x>": 12, "cc": 13}
    assert read(tmp_path / "out/config.json")["vocab_size"] == 14
    assert edit("vocab-add ab")["shared.weight"].shape == (13, 4)


def test_every_form_of_learned_vectors(edit, tmp_path):
    import torch

    vectors = torch.randn(2, 4)
    parameters = torch.nn.ParameterDict({"*": torch.nn.Parameter(vectors)})
    torch.save({"<x>": vectors}, tmp_path / "diffusers.bin")
    torch.save(
        {"string_to_token": {"*": 265}, "string_to_param": {"*": vectors}, "name": "<x>"}, tmp_path / "web.pt"
    )
    torch.save(
        {"string_to_token": {"*": torch.tensor(265)}, "string_to_param": parameters}, tmp_path / "ldm.pt"
    )
    save_file({"emb_params": vectors.numpy()}, tmp_path / "<x>.safetensors")
    save_file({"clip_g": table(2, 9), "clip_l": vectors.numpy()}, tmp_path / "xl.safetensors")

    for words in (
        "--from diffusers.bin",
        "--from web.pt",
        "'<x>' --from ldm.pt",
        "--from '<x>.safetensors'",
        "'<x>' --from xl.safetensors",
    ):
        result = edit(f"vocab-add {words}")
        assert np.array_equal(result["shared.weight"][11:], vectors.numpy()), words
        assert np.allclose(result["lm_head.weight"][11:], TENSORS["lm_head.weight"][:11].mean(0))
        assert read(tmp_path / "out/added_tokens.json") == {"<x>": 11, "<x>_1": 12}


def test_steps_chain_and_rows_come_out_again(cli, model, edit, tmp_path):
    save_file({"<x>": table(4)}, tmp_path / "learned.safetensors")
    edit("vocab-add --from learned.safetensors", "vocab-rename '<x>' '</y>'", "vocab-trim --drop a")
    assert read(tmp_path / "out/added_tokens.json") == {"</y>": 10}
    cli("edit", "out", "-e", "vocab-extract '</y>' c", "-o", "rows.safetensors")
    rows = load_file(tmp_path / "rows.safetensors")
    assert {key: row.tolist() for key, row in rows.items()} == {
        "</y>": table(4).tolist(),
        "c": TABLE[6].tolist(),
    }


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("vocab-trim", "--ids, --corpus"),
        ("vocab-trim --drop a --top 3", "--corpus"),
        ("vocab-trim --drop a --keep a", "both kept and dropped"),
        ("vocab-trim --drop ' '", "Did you mean “▁”"),
        ("vocab-trim --drop-script Elvish", "no script “Elvish”"),
        ("vocab-add", "--from"),
        ("vocab-add a", "already a token"),
        ("vocab-add x x", "twice"),
        ("vocab-add ''", "empty"),
        ("vocab-add --from nan.safetensors", "not finite"),
        ("vocab-add --from model/model.safetensors", "width of 4"),
        ("vocab-rename a x", "ordinary piece"),
        ("vocab-rename '<extra_id_0>' x", "tokenizer class expects"),
        ("vocab-extract z", "no token “z”"),
    ],
)
def test_bad_steps_are_refused(cli, model, step, words):
    save_file({"x": np.full(4, np.nan, np.float32)}, cli.folder / "nan.safetensors")
    assert words in cli.error("edit", model, "-e", step, "-o", "out")
    assert not (cli.folder / "out").exists()


def test_a_ggufs_vocabulary_is_not_edited(cli, tmp_path):
    import gguf

    writer = gguf.GGUFWriter(tmp_path / "model.gguf", "llama")
    writer.add_tokenizer_model("llama")
    writer.add_token_list(PIECES)
    writer.add_tensor("token_embd.weight", TABLE)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    assert "only reads it" in cli.error("edit", "model.gguf", "-e", "vocab-trim --drop a", "-o", "out.gguf")
    cli("edit", "model.gguf", "-e", "vocab-extract b", "-o", "b.safetensors")
    assert np.array_equal(load_file(tmp_path / "b.safetensors")["b"], TABLE[5])


@pytest.mark.parametrize("part", [None, "text_config"])
def test_what_the_class_took_for_granted_is_written_when_it_moves(cli, tmp_path, part):
    config = {"model_type": "made_up", **({part: {}} if part else {})}
    pieces = ["<unk>", "<s>", "▁", "a", "b", "</s>"]
    write_model(tmp_path / "model", pieces, {"wte.weight": table(6, 4)}, "tokenizer.model", config=config)
    cli("edit", "model", "-e", "vocab-trim --drop a", "-o", "out")
    written = {"vocab_size": 5, "eos_token_id": 4}
    assert read(tmp_path / "out/config.json") == {**config, **({part: written} if part else written)}


def test_a_word_that_has_a_token_under_another_spelling_gets_a_warning(cli, tmp_path):
    pieces = [*DEFAULT_SPECIALS, "▁", "▁cat", "a"]
    write_model(tmp_path / "model", pieces, {"wte.weight": table(6, 4)}, "tokenizer.model")
    assert "already has the token ▁cat" in cli("edit", "model", "-e", "vocab-add cat", "-o", "cat").stderr
    assert "already has" not in cli("edit", "model", "-e", "vocab-add dog", "-o", "dog").stderr


def test_chat_templates_follow_a_renamed_token(cli, tmp_path):
    template = "{{ '<turn>' + text }}<turn>"
    folder = write_model(
        tmp_path / "model",
        [*DEFAULT_SPECIALS, "▁", "<turn>"],
        {"wte.weight": table(5, 4)},
        "tokenizer.model",
        tokenizer_config={"chat_template": [{"name": "default", "template": template}]},
    )
    (folder / "chat_template.jinja").write_text(template)
    cli("edit", folder, "-e", "vocab-rename '<turn>' '<|go|>'", "-o", "out")
    renamed = "{{ '<|go|>' + text }}<|go|>"
    assert (tmp_path / "out/chat_template.jinja").read_text() == renamed
    assert read(tmp_path / "out/tokenizer_config.json")["chat_template"][0]["template"] == renamed

    assert "by hand" in cli("edit", folder, "-e", "vocab-rename '<turn>' '{{'", "-o", "braces").stderr
    assert (tmp_path / "braces/chat_template.jinja").read_text() == template


@pytest.mark.parametrize("name", ["Adafactor", "Adagrad", "Adamax", "Adadelta", "ASGD", "Rprop"])
def test_training_resumes_with_any_of_torchs_optimizers(cli, model, name):
    import torch

    def train(weights, state=None):
        parameters = [torch.nn.Parameter(weight) for weight in weights.values()]
        optimizer = getattr(torch.optim, name)(parameters)
        if state:
            optimizer.load_state_dict(state)
        sum(parameter.square().sum() for parameter in parameters).backward()
        optimizer.step()
        return optimizer.state_dict()

    weights = {"wte.weight": torch.randn(13, 4), "lm_head.bias": torch.randn(13)}
    torch.save({"model": weights, "optimizer": train(weights)}, model / "train.pt")
    beside = ["--tokenizer", model, "--config", model / "config.json", "--no-side-files"]
    cli("edit", model / "train.pt", "-e", "vocab-trim --drop a", "-o", "train.pt", *beside)
    result = torch.load(cli.folder / "train.pt")
    assert train(result["model"], result["optimizer"])["state"][0]["step"] == 2


def test_alberts_dense_layer_is_not_taken_for_a_table(cli, tmp_path):
    tensors = {"word_embeddings.weight": table(9, 2), "predictions.dense.weight": table(2, 4)}
    write_model(tmp_path / "model", PIECES, tensors)
    assert "predictions.dense" not in cli("edit", "model", "-e", "vocab-trim --drop a", "-o", "out").stderr


def test_a_file_name_given_as_a_token_gets_a_warning(cli, model):
    assert "--from" in cli("edit", model, "-e", "vocab-add learned_embeds.bin", "--dry-run").stderr
    assert "--from" not in cli("edit", model, "-e", "vocab-add .bin example.org", "--dry-run").stderr


def test_a_table_that_loses_its_padding_says_so(cli, tmp_path):
    model = write_model(
        tmp_path / "padded", PIECES, {"shared.weight": table(128, 4)}, config={"vocab_size": 128}
    )
    write_sentencepiece(tmp_path / "new.model", [*PIECES, "d"])

    assert "add --pad-to 128" in cli("edit", model, "-e", "vocab-align new.model", "--dry-run").stdout
    assert (
        "was padded" not in cli("edit", model, "-e", "vocab-align new.model --pad-to 8", "--dry-run").stdout
    )
