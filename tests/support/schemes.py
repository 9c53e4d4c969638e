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
def mixtral_to_hf(p):
    fill_mixtral(p, d=4096, layers=32, experts=8, width=14336)


def fill_mixtral(p, d, layers, experts, width):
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
            for name, shape in (("w1", (width, d)), ("w2", (d, width)), ("w3", (width, d))):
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


@scheme
def fairseq_wav2vec2_to_hf(p, d=768):
    for n, size in enumerate((10, 3, 3, 3, 3, 2, 2)):
        p.under(f"feature_extractor.conv_layers.{n}.", f"feature_extractor.conv_layers.{n}.")
        p.table("0", "conv", 512, 512 if n else 1, size)
        if n == 0:
            p.module("2", "layer_norm", 512)
    p.under("", "")
    p.link("mask_emb", "masked_spec_embed", [d])
    p.module("layer_norm", "feature_projection.layer_norm", 512)
    p.module("post_extract_proj", "feature_projection.projection", d, 512)
    p.module("encoder.layer_norm", "encoder.layer_norm", d)
    for name, shape in (("bias", [d]), ("weight_g", [1, 1, 128]), ("weight_v", [d, 48, 128])):
        p.link(f"encoder.pos_conv.0.{name}", f"encoder.pos_conv_embed.conv.{name}", shape)
    for n in range(12):
        p.under(f"encoder.layers.{n}.", f"encoder.layers.{n}.")
        for name in ("q", "k", "v", "out"):
            p.module(f"self_attn.{name}_proj", f"attention.{name}_proj", d, d)
        p.module("self_attn_layer_norm", "layer_norm", d)
        p.module("fc1", "feed_forward.intermediate_dense", 4 * d, d)
        p.module("fc2", "feed_forward.output_dense", d, 4 * d)
        p.module("final_layer_norm", "final_layer_norm", d)


@scheme
def keras_vgg16_to_timm(p):
    inputs, index = 3, 0
    for block, (depth, d) in enumerate([(2, 64), (2, 128), (3, 256), (3, 512), (3, 512)], 1):
        for n in range(1, depth + 1):
            p.under(f"block{block}_conv{n}/", f"features.{index}.")
            p.link("kernel:0", "weight", [3, 3, inputs, d], [d, inputs, 3, 3], [["permute", [3, 2, 0, 1]]])
            p.link("bias:0", "bias", [d])
            inputs, index = d, index + 2
        index += 1
    p.under("", "")
    p.flax_dense("predictions", "head.fc", 1000, 4096)


@scheme
def torchvision_efficientnet_to_timm(p):
    def unit(source, conv, norm, *shape):
        p.table(f"{source}.0", conv, *shape)
        p.batch_norm(f"{source}.1", norm, shape[0])

    unit("features.0", "conv_stem", "bn1", 32, 3, 3, 3)
    unit("features.8", "conv_head", "bn2", 1280, 320, 1, 1)
    p.module("classifier.1", "classifier", 1000, 1280)
    stages = [(1, 16, 3), (2, 24, 3), (2, 40, 5), (3, 80, 3), (3, 112, 5), (4, 192, 5), (1, 320, 3)]
    inputs = 32
    for stage, (depth, outputs, size) in enumerate(stages):
        for n in range(depth):
            p.under(f"features.{stage + 1}.{n}.block.", f"blocks.{stage}.{n}.")
            i = int(stage > 0)
            wide = inputs * (6 if i else 1)
            if i:
                unit("0", "conv_pw", "bn1", wide, inputs, 1, 1)
            unit(i, "conv_dw", f"bn{i + 1}", wide, 1, size, size)
            p.module(f"{i + 1}.fc1", "se.conv_reduce", inputs // 4, wide, 1, 1)
            p.module(f"{i + 1}.fc2", "se.conv_expand", wide, inputs // 4, 1, 1)
            unit(i + 2, "conv_pwl" if i else "conv_pw", f"bn{i + 2}", outputs, wide, 1, 1)
            inputs = outputs


@scheme
def tensorflow_gpt2_to_hf(p, d=768):
    def norm(name):
        p.link(f"{name}/g", f"{name}.weight", [d])
        p.link(f"{name}/b", f"{name}.bias", [d])

    p.under("model/", "")
    p.link("wte", "wte.weight", [50257, d])
    p.link("wpe", "wpe.weight", [1024, d])
    norm("ln_f")
    linears = {"attn.c_attn": (1, 3), "attn.c_proj": (1, 1), "mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)}
    for n in range(12):
        p.under(f"model/h{n}/", f"h.{n}.")
        norm("ln_1")
        norm("ln_2")
        for name, (rows, columns) in linears.items():
            shape, old = [rows * d, columns * d], name.replace(".", "/")
            p.link(f"{old}/w", f"{name}.weight", [1, *shape], shape, [["reshape", shape]])
            p.link(f"{old}/b", f"{name}.bias", shape[1:])


@scheme
def phi3_to_llama(p, d=3072):
    p.table("model.embed_tokens", "model.embed_tokens", 32064, d)
    p.table("model.norm", "model.norm", d)
    p.table("lm_head", "lm_head", 32064, d)
    for n in range(32):
        p.under(f"model.layers.{n}.", f"model.layers.{n}.")
        parts = " ".join(f"self_attn.{name}_proj.weight" for name in "qkv")
        p.link("self_attn.qkv_proj.weight", parts, [3 * d, d], [d, d], axis=0)
        p.link(
            "mlp.gate_up_proj.weight",
            "mlp.gate_proj.weight mlp.up_proj.weight",
            [16384, d],
            [8192, d],
            axis=0,
        )
        p.table("self_attn.o_proj", "self_attn.o_proj", d, d)
        p.table("mlp.down_proj", "mlp.down_proj", d, 8192)
        for name in ("input_layernorm", "post_attention_layernorm"):
            p.table(name, name, d)


@scheme
def detr_transformer_to_hf(p, d=256):
    p.module("input_proj", "model.input_projection", d, 2048, 1, 1)
    p.table("query_embed", "model.query_position_embeddings", 100, d)
    p.module("transformer.decoder.norm", "model.decoder.layernorm", d)
    p.module("class_embed", "class_labels_classifier", 92, d)
    for n, outputs in enumerate((d, d, 4)):
        p.module(f"bbox_embed.layers.{n}", f"bbox_predictor.layers.{n}", outputs, d)
    for tower, count in (("encoder", 1), ("decoder", 2)):
        for n in range(6):
            p.under(f"transformer.{tower}.layers.{n}.", f"model.{tower}.layers.{n}.")
            for i, (old, new) in enumerate(
                [("self_attn", "self_attn"), ("multihead_attn", "encoder_attn")][:count]
            ):
                p.split(old + ".in_proj_{}", [f"{new}.{name}_proj" for name in "qkv"], d)
                p.module(f"{old}.out_proj", f"{new}.out_proj", d, d)
                p.module(f"norm{i + 1}", f"{new}_layer_norm", d)
            p.module("linear1", "fc1", 2048, d)
            p.module("linear2", "fc2", d, 2048)
            p.module(f"norm{count + 1}", "final_layer_norm", d)


@scheme
def ldm_vae_to_diffusers(p):
    def resnet(source, target, outputs, inputs):
        p.under(source, target)
        for i, width in ((1, inputs), (2, outputs)):
            p.module(f"norm{i}", f"norm{i}", width)
            p.module(f"conv{i}", f"conv{i}", outputs, width, 3, 3)
        if inputs != outputs:
            p.module("nin_shortcut", "conv_shortcut", outputs, inputs, 1, 1)

    for tower, first, last in (("encoder", (128, 3), (8, 512)), ("decoder", (512, 4), (3, 128))):
        p.under(f"{tower}.", f"{tower}.")
        p.module("conv_in", "conv_in", *first, 3, 3)
        p.module("conv_out", "conv_out", *last, 3, 3)
        p.module("norm_out", "conv_norm_out", last[1])
        for n in range(2):
            resnet(f"{tower}.mid.block_{n + 1}.", f"{tower}.mid_block.resnets.{n}.", 512, 512)
        p.under(f"{tower}.mid.attn_1.", f"{tower}.mid_block.attentions.0.")
        p.module("norm", "group_norm", 512)
        for old, new in (("q", "to_q"), ("k", "to_k"), ("v", "to_v"), ("proj_out", "to_out.0")):
            p.link(f"{old}.weight", f"{new}.weight", [512, 512, 1, 1], [512, 512], [["reshape", [512, 512]]])
            p.link(f"{old}.bias", f"{new}.bias", [512])
    for tower, way, widths in (
        ("encoder", "down", (128, 256, 512, 512)),
        ("decoder", "up", (512, 512, 256, 128)),
    ):
        inputs = widths[0]
        for stage, d in enumerate(widths):
            old, new = (
                f"{tower}.{way}.{3 - stage if way == 'up' else stage}.",
                f"{tower}.{way}_blocks.{stage}.",
            )
            for n in range(2 + (way == "up")):
                resnet(f"{old}block.{n}.", f"{new}resnets.{n}.", d, inputs)
                inputs = d
            p.under(old, new)
            if stage < 3:
                p.module(f"{way}sample.conv", f"{way}samplers.0.conv", d, d, 3, 3)


@scheme
def swin_to_hf(p):
    p.module("patch_embed.proj", "swin.embeddings.patch_embeddings.projection", 96, 3, 4, 4)
    p.module("patch_embed.norm", "swin.embeddings.norm", 96)
    p.module("norm", "swin.layernorm", 768)
    p.module("head", "classifier", 1000, 768)
    for stage, depth in enumerate((2, 2, 6, 2)):
        d = 96 << stage
        for n in range(depth):
            p.under(f"layers.{stage}.blocks.{n}.", f"swin.encoder.layers.{stage}.blocks.{n}.")
            p.module("norm1", "layernorm_before", d)
            p.module("norm2", "layernorm_after", d)
            p.split("attn.qkv.{}", hf_qkv("attention.self"), d)
            for name, shape in (("bias_table", [169, d // 32]), ("index", [49, 49])):
                p.link(f"attn.relative_position_{name}", f"attention.self.relative_position_{name}", shape)
            p.module("attn.proj", "attention.output.dense", d, d)
            p.module("mlp.fc1", "intermediate.dense", 4 * d, d)
            p.module("mlp.fc2", "output.dense", d, 4 * d)
        if stage < 3:
            p.under(f"layers.{stage}.downsample.", f"swin.encoder.layers.{stage}.downsample.")
            p.table("reduction", "reduction", 2 * d, 4 * d)
            p.module("norm", "norm", 4 * d)


@scheme
def xlm_to_bart_style(p, d=1024):
    """XLM keeps one list for each kind of module, not one list of layers."""
    p.table("embeddings", "encoder.embed_tokens", 30145, d)
    p.table("position_embeddings", "encoder.embed_positions", 512, d)
    p.module("layer_norm_emb", "encoder.layernorm_embedding", d)
    for n in range(6):
        p.under("", f"encoder.layers.{n}.")
        for name in ("q", "k", "v", "out"):
            p.module(f"attentions.{n}.{name}_lin", f"self_attn.{name}_proj", d, d)
        p.module(f"layer_norm1.{n}", "self_attn_layer_norm", d)
        p.module(f"ffns.{n}.lin1", "fc1", 4 * d, d)
        p.module(f"ffns.{n}.lin2", "fc2", d, 4 * d)
        p.module(f"layer_norm2.{n}", "final_layer_norm", d)


@scheme
def mesh_tensorflow_t5_to_hf(p, d=512):
    def matrix(source, target, outputs, inputs):
        p.link(source, f"{target}.weight", [inputs, outputs], [outputs, inputs], TRANSPOSE)

    p.link("shared/embedding", "shared.weight", [32128, d])
    for tower, attentions in (
        ("encoder", ["SelfAttention"]),
        ("decoder", ["SelfAttention", "EncDecAttention"]),
    ):
        p.under(f"{tower}/", f"{tower}.")
        p.link("final_layer_norm/scale", "final_layer_norm.weight", [d])
        for n in range(6):
            for i, kind in enumerate([*attentions, "DenseReluDense"]):
                p.under(f"{tower}/block_{n:03}/layer_{i:03}/", f"{tower}.block.{n}.layer.{i}.")
                p.link("layer_norm/scale", "layer_norm.weight", [d])
                if n == i == 0:
                    matrix(f"{kind}/relative_attention_bias", f"{kind}.relative_attention_bias", 32, 8)
                for name in "qkvo" if kind in attentions else "":
                    matrix(f"{kind}/{name}", f"{kind}.{name}", d, d)
            matrix("DenseReluDense/wi/kernel", "DenseReluDense.wi", 4 * d, d)
            matrix("DenseReluDense/wo/kernel", "DenseReluDense.wo", d, 4 * d)
