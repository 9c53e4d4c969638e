#!/usr/bin/env python3
"""Trains the sample: two tiny T5 models that translate English into German.

base      learns sentences about the countryside from scratch.
finetune  goes on from base with sentences about a clinic, a SentencePiece vocabulary of its own and the
          first layers frozen. It is saved with some keys renamed, as by a port to another code base.

Needs the libraries in tests/requirements.txt, and a few minutes on one core.
"""

import argparse
import io
import json
import random
import shutil
from pathlib import Path

import sentencepiece
import torch
from safetensors.torch import load_file, save_file
from sentences import CLINIC, COUNTRYSIDE, Pair, make_pairs
from transformers import T5Config, T5ForConditionalGeneration, T5Tokenizer

EXTRA_IDS = 8
HELD_OUT = 500
BATCH = 32
FROZEN = ("encoder.block.0.", "decoder.block.0.layer.0.")
RENAMED = {
    "encoder.final_layer_norm": "encoder.norm",
    "decoder.final_layer_norm": "decoder.norm",
    "decoder.block.1.layer.1.EncDecAttention": "decoder.block.1.layer.1.cross_attention",
    "decoder.block.1.layer.2.DenseReluDense.wi": "decoder.block.1.layer.2.mlp.up",
    "decoder.block.1.layer.2.DenseReluDense.wo": "decoder.block.1.layer.2.mlp.down",
}


def train_tokenizer(pairs: list[Pair], pieces: int, folder: Path) -> T5Tokenizer:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(sentence for pair in pairs for sentence in pair),
        model_writer=model,
        vocab_size=pieces,
        character_coverage=1.0,
        # The usual normaliser would add 240 kB to each copy of the vocabulary.
        normalization_rule_name="identity",
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
        num_threads=1,
        minloglevel=2,
    )
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "spiece.model").write_bytes(model.getvalue())
    config = {"tokenizer_class": "T5Tokenizer", "extra_ids": EXTRA_IDS, "model_max_length": 64}
    (folder / "tokenizer_config.json").write_text(json.dumps(config, indent=2) + "\n")

    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    vocabulary = [(processor.id_to_piece(i), processor.get_score(i)) for i in range(pieces)]
    vocabulary += [(f"<extra_id_{i}>", 0.0) for i in reversed(range(EXTRA_IDS))]
    tokenizer = T5Tokenizer(vocab=vocabulary, extra_ids=EXTRA_IDS)
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    return T5Tokenizer.from_pretrained(folder)


def new_model(rows: int) -> T5ForConditionalGeneration:
    config = T5Config(
        vocab_size=rows,
        d_model=64,
        d_kv=16,
        d_ff=128,
        num_heads=4,
        num_layers=2,
        dropout_rate=0.0,
        decoder_start_token_id=0,
    )
    return T5ForConditionalGeneration(config)


def move_to_vocabulary(
    model: T5ForConditionalGeneration, old: T5Tokenizer, new: T5Tokenizer
) -> T5ForConditionalGeneration:
    """A copy of `model` in which every common piece has its old row, and the others random ones."""
    moved = new_model(len(new))
    table = moved.shared.weight.detach().clone()
    old_ids = old.get_vocab()
    for piece, new_id in new.get_vocab().items():
        if piece in old_ids:
            table[new_id] = model.shared.weight[old_ids[piece]].detach()
    weights = model.state_dict()
    embedding = model.shared.weight.data_ptr()
    moved.load_state_dict({key: table if w.data_ptr() == embedding else w for key, w in weights.items()})
    return moved


def train(
    model: T5ForConditionalGeneration, tokenizer: T5Tokenizer, pairs: list[Pair], steps: int, rate: float
) -> None:
    optimizer = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, total_steps=steps, pct_start=0.1)
    model.train()
    for step in range(1, steps + 1):
        english, german = map(list, zip(*random.sample(pairs, BATCH), strict=True))
        batch = tokenizer(english, text_target=german, padding=True, return_tensors="pt")
        batch["labels"][batch["labels"] == tokenizer.pad_token_id] = -100
        loss = model(**batch).loss
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        if step % 250 == 0:
            print(f"  step {step}: loss {loss.item():.4f}", flush=True)


def accuracy(model: T5ForConditionalGeneration, tokenizer: T5Tokenizer, pairs: list[Pair]) -> float:
    """The share of sentences whose translation is right to the letter."""
    model.eval()
    batch = tokenizer([english for english, _ in pairs], padding=True, return_tensors="pt")
    output = tokenizer.batch_decode(model.generate(**batch, max_new_tokens=48), skip_special_tokens=True)
    return sum(1 for got, (_, german) in zip(output, pairs, strict=True) if got == german) / len(pairs)


def rename_keys(path: Path) -> None:
    def renamed(key: str) -> str:
        for old, new in RENAMED.items():
            key = key.replace(old, new)
        return key

    weights = {renamed(key): tensor.clone() for key, tensor in load_file(path).items()}
    save_file(weights, path, metadata={"format": "pt"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent)
    folder = parser.parse_args().folder
    torch.set_num_threads(1)
    torch.manual_seed(0)
    random.seed(0)

    pairs = make_pairs(COUNTRYSIDE, 20_000, seed=1)
    base_tokenizer = train_tokenizer(pairs[HELD_OUT:], 176, folder / "base")
    base = new_model(len(base_tokenizer))
    train(base, base_tokenizer, pairs[HELD_OUT:], steps=1500, rate=5e-3)
    print(f"base: {accuracy(base, base_tokenizer, pairs[:HELD_OUT]):.1%} of held-out sentences")
    base.save_pretrained(folder / "base")

    pairs = make_pairs(CLINIC, 10_000, seed=2)
    tokenizer = train_tokenizer(pairs[HELD_OUT:], 136, folder / "finetune")
    finetune = move_to_vocabulary(base, base_tokenizer, tokenizer)
    print(f"finetune, untrained: {accuracy(finetune, tokenizer, pairs[:HELD_OUT]):.1%} of held-out sentences")
    for name, parameter in finetune.named_parameters():
        parameter.requires_grad = not name.startswith(FROZEN)
    train(finetune, tokenizer, pairs[HELD_OUT:], steps=750, rate=3e-3)
    print(f"finetune: {accuracy(finetune, tokenizer, pairs[:HELD_OUT]):.1%} of held-out sentences")
    finetune.save_pretrained(folder / "finetune")
    rename_keys(folder / "finetune/model.safetensors")


if __name__ == "__main__":
    main()
