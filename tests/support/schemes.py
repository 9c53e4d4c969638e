"""Real architectures under two naming schemes each, as pairs for support.matching.

A pair is written module by module, with each weight's shape as torch.nn has it: outputs first.
"""

SCHEMES = {}
TRANSPOSE = [["permute", [1, 0]]]


class Pair(dict):
    def __init__(self):
        super().__init__(source={}, target={}, truth=[], tied_source=[])
        self.prefixes = "", ""

    def under(self, source, target):
        """Sets the prefixes of the keys that follow."""
        self.prefixes = source, target

    def link(self, sources, targets, shape, target_shape=None, steps=(), axis=None):
        """`sources` and `targets` are keys, separated by spaces. `shape` is that of each source."""
        sources = [self.prefixes[0] + key for key in sources.split()]
        targets = [self.prefixes[1] + key for key in targets.split()]
        self["source"].update(dict.fromkeys(sources, shape))
        self["target"].update(dict.fromkeys(targets, target_shape or shape))
        self["truth"].append({"from": sources, "to": targets, "steps": list(steps), "axis": axis})

    def module(self, source, target, *shape, bias=True):
        self.link(f"{source}.weight", f"{target}.weight", shape)
        if bias:
            self.link(f"{source}.bias", f"{target}.bias", shape[:1])

    def table(self, source, target, *shape):
        self.module(source, target, *shape, bias=False)

    def batch_norm(self, source, target, size):
        self.module(source, target, size)
        for name in ("running_mean", "running_var"):
            self.link(f"{source}.{name}", f"{target}.{name}", [size])
        self.link(f"{source}.num_batches_tracked", f"{target}.num_batches_tracked", [])

    def split(self, source, targets, width):
        """`source` has {} for "weight" or "bias"."""
        for name, rest in (("weight", [width]), ("bias", [])):
            keys = " ".join(f"{target}.{name}" for target in targets)
            self.link(source.format(name), keys, [3 * width, *rest], [width, *rest], axis=0)

    def flax_dense(self, source, target, outputs, inputs):
        self.link(f"{source}/kernel", f"{target}.weight", [inputs, outputs], [outputs, inputs], TRANSPOSE)
        self.link(f"{source}/bias", f"{target}.bias", [outputs])

    def flax_norm(self, source, target, size):
        self.link(f"{source}/scale", f"{target}.weight", [size])
        self.link(f"{source}/bias", f"{target}.bias", [size])


def scheme(fill):
    def make():
        pair = Pair()
        fill(pair)
        return pair

    SCHEMES[fill.__name__] = make
    return make


def hf_qkv(parent):
    return [f"{parent}.{name}" for name in ("query", "key", "value")]


@scheme
def openai_whisper_to_hf(p, d=512):
    p.under("encoder.", "model.encoder.")
    p.module("conv1", "conv1", d, 80, 3)
    p.module("conv2", "conv2", d, d, 3)
    p.link("positional_embedding", "embed_positions.weight", [1500, d])
    p.module("ln_post", "layer_norm", d)
    p.under("decoder.", "model.decoder.")
    p.table("token_embedding", "embed_tokens", 51865, d)
    p.link("positional_embedding", "embed_positions.weight", [448, d])
    p.module("ln", "layer_norm", d)
    for tower in ("encoder", "decoder"):
        for n in range(6):
            p.under(f"{tower}.blocks.{n}.", f"model.{tower}.layers.{n}.")
            for old, new in [("attn", "self_attn"), ("cross_attn", "encoder_attn")][
                : 1 + (tower == "decoder")
            ]:
                for part, name in (("query", "q"), ("key", "k"), ("value", "v"), ("out", "out")):
                    p.module(f"{old}.{part}", f"{new}.{name}_proj", d, d, bias=part != "key")
                p.module(f"{old}_ln", f"{new}_layer_norm", d)
            p.module("mlp.0", "fc1", 4 * d, d)
            p.module("mlp.2", "fc2", d, 4 * d)
            p.module("mlp_ln", "final_layer_norm", d)


@scheme
def nanogpt_to_hf(p, d=768):
    p.under("_orig_mod.transformer.", "")
    p.table("wte", "wte", 50257, d)
    p.table("wpe", "wpe", 1024, d)
    p.module("ln_f", "ln_f", d)
    p["source"]["_orig_mod.lm_head.weight"] = [50257, d]
    p["tied_source"].append(["_orig_mod.lm_head.weight", "_orig_mod.transformer.wte.weight"])
    linears = {"attn.c_attn": (3, 1), "attn.c_proj": (1, 1), "mlp.c_fc": (4, 1), "mlp.c_proj": (1, 4)}
    for n in range(12):
        p.under(f"_orig_mod.transformer.h.{n}.", f"h.{n}.")
        p["target"][f"h.{n}.attn.bias"] = [1, 1, 1024, 1024]
        p.module("ln_1", "ln_1", d)
        p.module("ln_2", "ln_2", d)
        for name, (rows, columns) in linears.items():
            p.link(
                f"{name}.weight",
                f"{name}.weight",
                [rows * d, columns * d],
                [columns * d, rows * d],
                TRANSPOSE,
            )
            p.link(f"{name}.bias", f"{name}.bias", [rows * d])


@scheme
def tensorflow_bert_to_hf(p, d=768):
    def norm(name):
        p.link(f"{name}/gamma", f"{name.replace('/', '.')}.weight", [d])
        p.link(f"{name}/beta", f"{name.replace('/', '.')}.bias", [d])

    p.under("bert/embeddings/", "bert.embeddings.")
    for name, rows in (("word", 30522), ("position", 512), ("token_type", 2)):
        p.link(f"{name}_embeddings", f"{name}_embeddings.weight", [rows, d])
    norm("LayerNorm")
    for n in range(12):
        p.under(f"bert/encoder/layer_{n}/", f"bert.encoder.layer.{n}.")
        for name in [*hf_qkv("attention.self"), "attention.output.dense"]:
            p.flax_dense(name.replace(".", "/"), name, d, d)
        p.flax_dense("intermediate/dense", "intermediate.dense", 4 * d, d)
        p.flax_dense("output/dense", "output.dense", d, 4 * d)
        norm("attention/output/LayerNorm")
        norm("output/LayerNorm")
    p.under("", "")
    p.flax_dense("bert/pooler/dense", "bert.pooler.dense", d, d)
    p.flax_dense("cls/predictions/transform/dense", "cls.predictions.transform.dense", d, d)
    norm("cls/predictions/transform/LayerNorm")
    p.link("cls/predictions/output_bias", "cls.predictions.bias", [30522])
    p.link("cls/seq_relationship/output_weights", "cls.seq_relationship.weight", [2, d])
    p.link("cls/seq_relationship/output_bias", "cls.seq_relationship.bias", [2])


@scheme
def torchvision_vit_to_hf(p, d=768):
    p.link("class_token", "vit.embeddings.cls_token", [1, 1, d])
    p.link("encoder.pos_embedding", "vit.embeddings.position_embeddings", [1, 197, d])
    p.module("conv_proj", "vit.embeddings.patch_embeddings.projection", d, 3, 16, 16)
    p.module("encoder.ln", "vit.layernorm", d)
    p.module("heads.head", "classifier", 1000, d)
    for n in range(12):
        p.under(f"encoder.layers.encoder_layer_{n}.", f"vit.encoder.layer.{n}.")
        p.module("ln_1", "layernorm_before", d)
        p.split("self_attention.in_proj_{}", hf_qkv("attention.attention"), d)
        p.module("self_attention.out_proj", "attention.output.dense", d, d)
        p.module("ln_2", "layernorm_after", d)
        p.module("mlp.0", "intermediate.dense", 4 * d, d)
        p.module("mlp.3", "output.dense", d, 4 * d)


@scheme
def timm_resnet50_to_hf(p):
    p.table("conv1", "resnet.embedder.embedder.convolution", 64, 3, 7, 7)
    p.batch_norm("bn1", "resnet.embedder.embedder.normalization", 64)
    p.module("fc", "classifier.1", 1000, 2048)
    inputs = 64
    for stage, depth in enumerate((3, 4, 6, 3)):
        width = 64 << stage
        for n in range(depth):
            p.under(f"layer{stage + 1}.{n}.", f"resnet.encoder.stages.{stage}.layers.{n}.")
            for i, shape in enumerate(
                [(width, inputs, 1, 1), (width, width, 3, 3), (4 * width, width, 1, 1)]
            ):
                p.table(f"conv{i + 1}", f"layer.{i}.convolution", *shape)
                p.batch_norm(f"bn{i + 1}", f"layer.{i}.normalization", shape[0])
            if n == 0:
                p.table("downsample.0", "shortcut.convolution", 4 * width, inputs, 1, 1)
                p.batch_norm("downsample.1", "shortcut.normalization", 4 * width)
            inputs = 4 * width


@scheme
def convnext_to_hf(p):
    p.module("downsample_layers.0.0", "convnext.embeddings.patch_embeddings", 96, 3, 4, 4)
    p.module("downsample_layers.0.1", "convnext.embeddings.layernorm", 96)
    p.module("norm", "convnext.layernorm", 768)
    p.module("head", "classifier", 1000, 768)
    for stage, depth in enumerate((3, 3, 9, 3)):
        d = 96 << stage
        if stage > 0:
            p.under(f"downsample_layers.{stage}.", f"convnext.encoder.stages.{stage}.downsampling_layer.")
            p.module("0", "0", d // 2)
            p.module("1", "1", d, d // 2, 2, 2)
        for n in range(depth):
            p.under(f"stages.{stage}.{n}.", f"convnext.encoder.stages.{stage}.layers.{n}.")
            p.link("gamma", "layer_scale_parameter", [d])
            p.module("dwconv", "dwconv", d, 1, 7, 7)
            p.module("norm", "layernorm", d)
            p.module("pwconv1", "pwconv1", 4 * d, d)
            p.module("pwconv2", "pwconv2", d, 4 * d)


@scheme
def dinov2_to_hf(p, d=384):
    p.link("cls_token", "embeddings.cls_token", [1, 1, d])
    p.link("mask_token", "embeddings.mask_token", [1, d])
    p.link("pos_embed", "embeddings.position_embeddings", [1, 1370, d])
    p.module("patch_embed.proj", "embeddings.patch_embeddings.projection", d, 3, 14, 14)
    p.module("norm", "layernorm", d)
    for n in range(12):
        p.under(f"blocks.{n}.", f"encoder.layer.{n}.")
        p.split("attn.qkv.{}", hf_qkv("attention.attention"), d)
        p.module("attn.proj", "attention.output.dense", d, d)
        p.module("mlp.fc1", "mlp.fc1", 4 * d, d)
        p.module("mlp.fc2", "mlp.fc2", d, 4 * d)
        for i in (1, 2):
            p.module(f"norm{i}", f"norm{i}", d)
            p.link(f"ls{i}.gamma", f"layer_scale{i}.lambda1", [d])


@scheme
def mixtral_to_hf(p, d=4096, layers=32, experts=8):
    p.table("tok_embeddings", "model.embed_tokens", 32000, d)
    p.table("norm", "model.norm", d)
    p.table("output", "lm_head", 32000, d)
    for n in range(layers):
        p.under(f"layers.{n}.", f"model.layers.{n}.")
        for name, rows in (("q", d), ("k", d // 4)):
            steps = [["reshape", [rows // 128, 64, 2, d]], ["permute", [0, 2, 1, 3]], ["reshape", [rows, d]]]
            p.link(f"attention.w{name}.weight", f"self_attn.{name}_proj.weight", [rows, d], steps=steps)
        p.table("attention.wv", "self_attn.v_proj", d // 4, d)
        p.table("attention.wo", "self_attn.o_proj", d, d)
        p.table("attention_norm", "input_layernorm", d)
        p.table("ffn_norm", "post_attention_layernorm", d)
        p.table("feed_forward.gate", "block_sparse_moe.gate", experts, d)
        for expert in range(experts):
            for name, shape in (("w1", (14336, d)), ("w2", (d, 14336)), ("w3", (14336, d))):
                p.table(
                    f"feed_forward.experts.{expert}.{name}",
                    f"block_sparse_moe.experts.{expert}.{name}",
                    *shape,
                )


@scheme
def distilbert_to_bert(p, d=768):
    p.under("distilbert.embeddings.", "bert.embeddings.")
    p.table("word_embeddings", "word_embeddings", 30522, d)
    p.table("position_embeddings", "position_embeddings", 512, d)
    p.module("LayerNorm", "LayerNorm", d)
    p["target"]["bert.embeddings.token_type_embeddings.weight"] = [2, d]
    p.under("", "cls.predictions.")
    p.module("vocab_transform", "transform.dense", d, d)
    p.module("vocab_layer_norm", "transform.LayerNorm", d)
    p.link("vocab_projector.bias", "bias", [30522])
    for n in range(6):
        p.under(f"distilbert.transformer.layer.{n}.", f"bert.encoder.layer.{n}.")
        for letter, name in zip("qkv", hf_qkv("attention.self"), strict=True):
            p.module(f"attention.{letter}_lin", name, d, d)
        p.module("attention.out_lin", "attention.output.dense", d, d)
        p.module("sa_layer_norm", "attention.output.LayerNorm", d)
        p.module("ffn.lin1", "intermediate.dense", 4 * d, d)
        p.module("ffn.lin2", "output.dense", d, 4 * d)
        p.module("output_layer_norm", "output.LayerNorm", d)


@scheme
def flax_resnet18_to_torchvision(p):
    def unit(conv, norm, target_conv, target_norm, outputs, inputs, size):
        shapes = [size, size, inputs, outputs], [outputs, inputs, size, size]
        p.link(f"params/{conv}/kernel", f"{target_conv}.weight", *shapes, [["permute", [3, 2, 0, 1]]])
        p.flax_norm(f"params/{norm}", target_norm, outputs)
        for name in ("mean", "var"):
            p.link(f"batch_stats/{norm}/{name}", f"{target_norm}.running_{name}", [outputs])

    unit("conv_init", "bn_init", "conv1", "bn1", 64, 3, 7)
    p.flax_dense("params/Dense_0", "fc", 1000, 512)
    inputs = 64
    for n in range(8):
        old, new, d = f"ResNetBlock_{n}/", f"layer{n // 2 + 1}.{n % 2}.", 64 << n // 2
        unit(f"{old}Conv_0", f"{old}BatchNorm_0", f"{new}conv1", f"{new}bn1", d, inputs, 3)
        unit(f"{old}Conv_1", f"{old}BatchNorm_1", f"{new}conv2", f"{new}bn2", d, d, 3)
        if inputs != d:
            unit(
                f"{old}conv_proj", f"{old}norm_proj", f"{new}downsample.0", f"{new}downsample.1", d, inputs, 1
            )
        inputs = d
