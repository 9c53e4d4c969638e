"""Small models of the real classes, under the names that the guides and the README use.

Each function fills a folder for one page. The libraries are imported where they are used.
"""

import argparse
import json
import re
import shutil
from pydoc_data.topics import topics

from support import main_job, paths, texts

ENGLISH = [line.strip() for line in "\n".join(topics.values()).splitlines() if len(line.split()) > 5]
SMALL = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2}
T5_IDS = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}

GIN = """VOCABULARY = @seqio.SentencePieceVocabulary()
seqio.SentencePieceVocabulary.sentencepiece_model_file = "old.model"
seqio.SentencePieceVocabulary.extra_ids = 100

network.T5Config:
  vocab_size = 1024
  emb_dim = 32
  logits_via_embedding = False
"""

# From transformers' RoBERTa to fairseq's, in this order.
FAIRSEQ_NAMES = {
    r"embeddings\.word_embeddings": "embed_tokens",
    r"embeddings\.position_embeddings": "embed_positions",
    r"embeddings\.LayerNorm": "layernorm_embedding",
    r"encoder\.layer": "layers",
    r"attention\.self\.(.)\w+": r"self_attn.\1_proj",
    r"attention\.output\.dense": "self_attn.out_proj",
    r"attention\.output\.LayerNorm": "self_attn_layer_norm",
    r"intermediate\.dense": "fc1",
    r"output\.dense": "fc2",
    r"output\.LayerNorm": "final_layer_norm",
    r"^roberta": "encoder.sentence_encoder",
    r"^lm_head(\.decoder)?": "encoder.lm_head",
}


def train_pieces(path, lines, size, **options):
    import sentencepiece

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as model:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=model,
            vocab_size=size,
            num_threads=1,
            minloglevel=2,
            **options,
        )


def trained(model):
    """No two tensors are alike, as after training, so that a wrong link shows."""
    import torch

    torch.manual_seed(0)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
    return model.eval()


def t5x_run(folder):
    import numpy as np

    from support.jax_side import normal, write_t5x

    run, slots = folder / "run", "state/param_states"
    train_pieces(run / "old.model", ENGLISH[:800], 900, **T5_IDS)
    train_pieces(folder / "new.model", ENGLISH[800:1800], 1100, **T5_IDS)
    (run / "config.gin").write_text(GIN)
    state = {
        "state/step": np.array(1000, np.int32),
        f"{slots}/token_embedder/embedding/v_col": normal((1024,), seed=1) ** 2,
        f"{slots}/decoder/logits_dense/kernel/v_col": normal((1024,), seed=2) ** 2,
        "target/token_embedder/embedding": normal((1024, 32), seed=3),
        "target/encoder/layers_0/mlp/wo/kernel": normal((48, 32), seed=4),
        "target/decoder/logits_dense/kernel": normal((32, 1024), seed=5),
    }
    write_t5x(run / "checkpoint_1000", state)


def mt5(folder):
    import torch
    from sentencepiece.sentencepiece_model_pb2 import ModelProto
    from transformers import MT5Config, MT5ForConditionalGeneration

    model = folder / "mt5-small"
    train_pieces(
        model / "spiece.model", ENGLISH[:1500] + texts.SENTENCES * 20, 1800, byte_fallback=True, **T5_IDS
    )
    pieces = ModelProto.FromString((model / "spiece.model").read_bytes())
    for number in reversed(range(100)):
        pieces.pieces.add(piece=f"▁<extra_id_{number}>", score=0, type="USER_DEFINED")
    (model / "spiece.model").write_bytes(pieces.SerializeToString())
    (model / "tokenizer_config.json").write_text('{"tokenizer_class": "T5Tokenizer", "extra_ids": 0}')
    config = MT5Config(vocab_size=1912, d_model=32, d_kv=8, d_ff=48, num_layers=1, num_heads=2)
    weights = trained(MT5ForConditionalGeneration(config)).state_dict()
    # The published files have a head of their own.
    weights["lm_head.weight"] = torch.randn(1912, 32)
    config.tie_word_embeddings = False
    config.save_pretrained(model)
    torch.save(weights, model / "pytorch_model.bin")
    texts.write_lines(folder / "train.txt", ENGLISH[:300])


def vit(folder, name="vit-base"):
    from transformers import ViTConfig, ViTForImageClassification, ViTImageProcessor

    trained(ViTForImageClassification(ViTConfig(num_labels=1000, **SMALL))).save_pretrained(folder / name)
    ViTImageProcessor().save_pretrained(folder / name)


def clip_pipeline(folder):
    import torch
    from tokenizers.pre_tokenizers import ByteLevel
    from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer

    alphabet = sorted(ByteLevel.alphabet())
    merges = [("o", "f</w>"), ("p", "h"), ("ph", "o"), ("t", "o</w>"), ("pho", "to</w>")]
    tokens = [*alphabet, *(letter + "</w>" for letter in alphabet), *map("".join, merges)]
    tokens += ["<|startoftext|>", "<|endoftext|>"]
    tokenizer = CLIPTokenizer(vocab={token: i for i, token in enumerate(tokens)}, merges=merges)
    tokenizer.save_pretrained(folder / "pipeline/tokenizer")
    # Stable Diffusion's configuration has these ids, which are not the tokenizer's.
    config = CLIPTextConfig(vocab_size=len(tokens), bos_token_id=0, eos_token_id=2, **SMALL)
    trained(CLIPTextModel(config)).save_pretrained(folder / "pipeline/text_encoder")
    parts = {
        "text_encoder": ["transformers", "CLIPTextModel"],
        "tokenizer": ["transformers", "CLIPTokenizer"],
    }
    (folder / "pipeline/model_index.json").write_text(json.dumps(parts))
    torch.save({"<teapot>": 0.05 * torch.randn(32)}, folder / "learned_embeds.bin")


def save_as_fairseq(model, path):
    """Saves a RobertaForMaskedLM as fairseq's trainer would. fairseq has no token types."""
    import torch

    weights = {"encoder.sentence_encoder.version": torch.tensor([1.0])}
    for key, tensor in model.state_dict().items():
        name = key
        for pattern, replacement in FAIRSEQ_NAMES.items():
            name = re.sub(pattern, replacement, name)
        if "token_type" not in name:
            weights[name] = tensor
    history = [{"optimizer_name": "FP16Optimizer", "num_updates": 1000}]
    torch.save(
        {"args": argparse.Namespace(arch="roberta_base"), "model": weights, "optimizer_history": history},
        path,
    )


def fairseq_roberta(folder):
    """Gives the model that the checkpoint holds."""
    from transformers import RobertaConfig, RobertaForMaskedLM

    config = RobertaConfig(vocab_size=300, max_position_embeddings=66, type_vocab_size=1, **SMALL)
    RobertaForMaskedLM(config).save_pretrained(folder / "roberta-base")
    model = trained(RobertaForMaskedLM(config))
    model.roberta.embeddings.token_type_embeddings.weight.data.zero_()
    save_as_fairseq(model, folder / "checkpoint_best.pt")
    return model


def xlm_roberta(folder):
    from transformers import XLMRobertaConfig, XLMRobertaModel

    train_pieces(folder / "xlm-roberta/sentencepiece.bpe.model", ENGLISH[:300] + texts.SENTENCES * 20, 800)
    XLMRobertaModel(XLMRobertaConfig(vocab_size=802, **SMALL)).save_pretrained(folder / "xlm-roberta")
    texts.write_lines(folder / "german.txt", texts.SENTENCES[1:2])


def readme_models(folder):
    """The Hugging Face cache is the folder `hub`."""
    repository = folder / "hub/models--google-t5--t5-small"
    for copy in ("base", "t5-small", "reference", repository / "snapshots/abc123"):
        shutil.copytree(paths.SAMPLE_BASE, folder / copy)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("abc123")
    shutil.copytree(paths.SAMPLE_FINETUNE, folder / "finetune")
    main_job.save_training_checkpoint(paths.SAMPLE_BASE, folder / "checkpoint.pt")
    train_pieces(folder / "new.model", ENGLISH[:500], 600, **T5_IDS)
    xlm_roberta(folder)
    vit(folder, "vit")


# By the name of the page in docs/guides.
GUIDES = {
    "t5x-vocabulary": t5x_run,
    "trim-mt5": mt5,
    "larger-vit": vit,
    "clip-token": clip_pipeline,
    "convert-fairseq": fairseq_roberta,
}
