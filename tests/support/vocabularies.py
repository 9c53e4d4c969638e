"""SentencePiece models with chosen pieces, and tiny folders that use them."""

import json

import numpy as np
from safetensors.numpy import save_file

T5_SPECIALS = ["<pad>", "</s>", "<unk>"]
DEFAULT_SPECIALS = ["<unk>", "<s>", "</s>"]


def write_sentencepiece(path, pieces):
    """Texts in angle brackets are control pieces, except for `<unk>`."""
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    model, kinds = ModelProto(), ModelProto.SentencePiece
    model.trainer_spec.vocab_size = len(pieces)
    for text in pieces:
        kind = kinds.UNKNOWN if text == "<unk>" else kinds.CONTROL if text[0] == "<" else kinds.NORMAL
        model.pieces.add(piece=text, score=-1, type=kind)
    path.write_bytes(model.SerializeToString())
    return path


def table(*shape, mean=0):
    return np.random.default_rng(shape).normal(mean, 1, shape).astype(np.float32)


def write_model(folder, pieces, tensors, name="spiece.model", **documents):
    """Each of `documents` becomes the JSON file of that name."""
    folder.mkdir()
    write_sentencepiece(folder / name, pieces)
    save_file(tensors, folder / "model.safetensors")
    for stem, content in documents.items():
        (folder / f"{stem}.json").write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


def load_pretrained(folder, kind):
    """The model and the tokenizer, after checking that transformers finds every key as it expects it."""
    import transformers

    model, problems = getattr(transformers, kind).from_pretrained(folder, output_loading_info=True)
    assert not problems["missing_keys"]
    assert not problems["mismatched_keys"]
    return model.eval(), transformers.AutoTokenizer.from_pretrained(folder)
