"""Inputs and judges for the main job, shared by its tests on the command line and in the window.

The libraries are imported where they are used, so that a run without these tests does not pay for them.
"""

import json

import numpy as np

from support.tensors import tensor_hashes

# From transformers' spelling of a key to that of some other code base.
RENAMED = {
    "final_layer_norm": "norm",
    "DenseReluDense.wi": "mlp.up",
    "EncDecAttention.k": "cross_attention.key",
}
TIED_TO_SHARED = ["encoder.embed_tokens.weight", "decoder.embed_tokens.weight", "lm_head.weight"]
SENTENCE = "The old dog sees a small bird."


def load_weights(folder):
    from safetensors.numpy import load_file

    return load_file(folder / "model.safetensors")


def foreign_key(key):
    for ours, theirs in RENAMED.items():
        key = key.replace(ours, theirs)
    return key


def save_training_checkpoint(t5, path):
    """Saves the T5 in the folder `t5` as a training script would, with the keys of RENAMED."""
    import torch

    weights = {foreign_key(key): torch.tensor(array) for key, array in load_weights(t5).items()}
    weights |= dict.fromkeys(TIED_TO_SHARED, weights["shared.weight"])
    torch.save({"model": weights, "step": 1200, "best_loss": 0.25}, path)
    return path


def train_vocabulary(path, **special_ids):
    """Trains a SentencePiece vocabulary on Python's language reference, with T5's special ids by default."""
    from pydoc_data.topics import topics

    import sentencepiece

    with path.open("wb") as model:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter("\n".join(topics.values()).splitlines()),
            model_writer=model,
            vocab_size=1500,
            num_threads=1,
            minloglevel=2,
            **(special_ids or {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}),
        )
    return path


def expected_diff(a, b):
    """{key: what `suture-cli diff --json` should say}, computed by NumPy in float64."""
    a, b = load_weights(a), load_weights(b)
    rows = {key: {"status": "only_a"} for key in a} | {key: {"status": "only_b"} for key in b}
    for key in a.keys() & b.keys():
        if a[key].shape != b[key].shape:
            rows[key] = {"status": "shape"}
        elif np.array_equal(a[key], b[key]):
            rows[key] = {"status": "same"}
        else:
            x, y = a[key].astype(np.float64).ravel(), b[key].astype(np.float64).ravel()
            rows[key] = {
                "status": "changed",
                "max_abs": np.abs(x - y).max(),
                "cosine": x @ y / (np.linalg.norm(x) * np.linalg.norm(y)),
                "rel_l2": np.linalg.norm(x - y) / np.linalg.norm(x),
            }
    return rows


def load_t5(folder):
    """The model and its tokenizer. Fails on any key that transformers misses or does not expect."""
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    model, report = AutoModelForSeq2SeqLM.from_pretrained(folder, output_loading_info=True)
    assert {name: found for name, found in report.items() if found} == {}
    return model, AutoTokenizer.from_pretrained(folder)


def logits(model, tokenizer):
    import torch

    with torch.no_grad():
        return model(**tokenizer(SENTENCE, text_target=SENTENCE, return_tensors="pt")).logits.numpy()


def assert_same_t5(result, original):
    np.testing.assert_array_equal(logits(*load_t5(result)), logits(*load_t5(original)))


def assert_moved_to_vocabulary(result, original, vocabulary):
    import sentencepiece

    (model, tokenizer), (old_model, old_tokenizer) = load_t5(result), load_t5(original)
    processor = sentencepiece.SentencePieceProcessor(model_file=str(vocabulary))
    pieces = [processor.id_to_piece(i) for i in range(len(processor))]
    extra_ids = sum(piece.startswith("<extra_id_") for piece in old_tokenizer.get_vocab())
    pieces += [f"<extra_id_{i}>" for i in reversed(range(extra_ids))]

    assert tokenizer.get_vocab() == {piece: i for i, piece in enumerate(pieces)}
    assert tokenizer(SENTENCE).input_ids == [*processor.encode(SENTENCE), processor.eos_id()]
    assert (result / "spiece.model").read_bytes() == vocabulary.read_bytes()
    if (result / "tokenizer.json").exists():
        stored = json.loads((result / "tokenizer.json").read_text())["model"]["vocab"]
        assert [piece for piece, _ in stored] == pieces

    assert json.loads((result / "config.json").read_text())["vocab_size"] == len(pieces)
    scores = logits(model, tokenizer)
    assert scores.shape[-1] == len(pieces)
    assert np.isfinite(scores).all()

    old_ids = old_tokenizer.get_vocab()
    rows = {i: old_ids[piece] for i, piece in enumerate(pieces) if piece in old_ids}
    assert extra_ids + 20 < len(rows) < len(pieces)
    weights, old_weights = model.state_dict(), old_model.state_dict()
    for key in ["shared.weight", *TIED_TO_SHARED]:
        weights[key], old_weights[key] = weights[key][list(rows)], old_weights[key][list(rows.values())]
    assert tensor_hashes(weights) == tensor_hashes(old_weights)


def assert_same_files(folder, other):
    names = sorted(path.name for path in folder.iterdir())
    assert names == sorted(path.name for path in other.iterdir())
    assert [name for name in names if (folder / name).read_bytes() != (other / name).read_bytes()] == []
