"""Steps that fit a model to a new task. The judge is the model, loaded and run by transformers, timm or PEFT.

Each test runs on a tiny model, and with --full on a real one.
"""

import json
import re

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

SMALL = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 24, "num_hidden_layers": 2}


def tiny_or(name):
    return pytest.fixture(params=["tiny", pytest.param(name, marks=pytest.mark.slow)])


def save_tiny(tmp_path, model_class, **settings):
    import torch
    import transformers

    torch.manual_seed(0)
    model_class = getattr(transformers, model_class)
    model_class(model_class.config_class(**settings)).save_pretrained(tmp_path / "tiny")
    return tmp_path / "tiny"


def load(model_class, folder, unexpected=False, **options):
    import transformers

    model, info = getattr(transformers, model_class).from_pretrained(
        folder, output_loading_info=True, **options
    )
    assert not info["missing_keys"] and not info["mismatched_keys"]
    assert unexpected or not info["unexpected_keys"]
    return model.eval().requires_grad_(False)


@tiny_or("google/vit-base-patch16-224")
def vit(request, tmp_path, hub_model):
    if request.param != "tiny":
        return hub_model(request.param)
    folder = save_tiny(tmp_path, "ViTForImageClassification", num_labels=7, **SMALL)
    (folder / "preprocessor_config.json").write_text('{"size": {"height": 224, "width": 224}}')
    return folder


@tiny_or("FacebookAI/roberta-base")
def roberta(request, tmp_path, hub_model):
    if request.param != "tiny":
        return hub_model(request.param)
    return save_tiny(tmp_path, "RobertaForMaskedLM", vocab_size=99, max_position_embeddings=514, **SMALL)


@tiny_or("openai-community/gpt2")
def gpt2(request, tmp_path, hub_model):
    """Like the real one, its file has no `transformer.` prefix."""
    if request.param != "tiny":
        return hub_model(request.param)
    return save_tiny(tmp_path, "GPT2Model", vocab_size=99, n_embd=16, n_head=2, n_layer=12)


@tiny_or("timm/resnet18.a1_in1k")
def resnet(request, tmp_path, hub_model):
    import timm

    if request.param != "tiny":
        return hub_model(request.param)
    timm.models.save_for_hf(timm.create_model("test_resnet"), tmp_path / "tiny", safe_serialization=True)
    return tmp_path / "tiny"


def test_vit_at_384_pixels_with_10_classes(cli, tmp_path, vit):
    import torch
    from timm.layers import resample_abs_pos_embed

    steps = ["-e", "resize-positions *.position_embeddings --grid 24x24", "-e", "head --classes 10"]
    cli("edit", vit, "-o", "out", *steps)
    old, new = (load("ViTForImageClassification", folder) for folder in [vit, tmp_path / "out"])
    wanted = resample_abs_pos_embed(old.vit.embeddings.position_embeddings, [24, 24])
    torch.testing.assert_close(new.vit.embeddings.position_embeddings, wanted, atol=1e-5, rtol=0)
    assert new(torch.zeros(1, 3, 384, 384)).logits.shape == (1, 10)
    assert new.config.label2id["LABEL_9"] == 9
    size = json.loads((tmp_path / "out" / "preprocessor_config.json").read_text())["size"]
    assert size in [384, {"height": 384, "width": 384}]


def test_kept_classes_keep_their_logits_and_labels(cli, tmp_path, vit):
    import torch

    old = load("ViTForImageClassification", vit)
    cli("edit", vit, "-o", "out", "-e", f"head --keep '{old.config.id2label[5]}' 2-1 --classes 4")
    new = load("ViTForImageClassification", tmp_path / "out")
    image = torch.rand(1, 3, 224, 224)
    torch.testing.assert_close(new(image).logits[:, :3], old(image).logits[:, [5, 2, 1]])
    assert list(new.config.id2label.values()) == [*(old.config.id2label[n] for n in [5, 2, 1]), "LABEL_3"]


@pytest.mark.parametrize(
    ("keys", "head"),
    [
        ({"head.weight": (9, 4), "head_dist.weight": (9, 4), "blocks.0.mlp.fc.weight": (9, 4)}, 2),
        ({"head/kernel": (4, 9), "head/bias": (9,), "pre_logits/kernel": (9, 9)}, 2),
        ({"classifier.6.weight": (9, 4), "classifier.3.weight": (4, 4)}, 1),
        ({"classifier.out_proj.weight": (9, 9), "classifier.dense.weight": (9, 9)}, 1),
    ],
    ids=["deit", "flax", "sequential", "roberta"],
)
def test_heads_are_found_by_name_and_size(cli, tmp_path, keys, head):
    save_file({key: np.ones(shape, np.float32) for key, shape in keys.items()}, tmp_path / "in.safetensors")
    listing = cli.json("ls", "in.safetensors", "-e", "head --classes 3")["tensors"]
    for index, (key, shape) in enumerate(keys.items()):
        wanted = list(shape)
        if index < head:
            wanted[wanted.index(9)] = 3
        assert next(tensor["shape"] for tensor in listing if tensor["key"] == key) == wanted


@pytest.mark.parametrize(
    ("old", "new", "prefix"), [((7, 7), (12, 5), 2), ((6, 11), (4, 4), 0), ((5, 5), (9, 9), 1)]
)
def test_grids_agree_with_timm_and_scipy(cli, tmp_path, old, new, prefix):
    import torch
    from scipy.ndimage import zoom
    from timm.layers import resample_abs_pos_embed

    table = np.random.default_rng(0).standard_normal((1, prefix + old[0] * old[1], 6), np.float32)
    save_file(dict.fromkeys(["bicubic", "bilinear", "zoom"], table), tmp_path / "in.safetensors")
    options = f"--grid {new[0]}x{new[1]}" + ("" if old[0] == old[1] else f" --old-grid {old[0]}x{old[1]}")
    steps = [f"resize-positions {key} --method {key} {options}" for key in ["bicubic", "bilinear", "zoom"]]
    cli("edit", "in.safetensors", "-o", "out.safetensors", *(word for step in steps for word in ["-e", step]))
    found = load_file(tmp_path / "out.safetensors")
    for method in ["bicubic", "bilinear"]:
        wanted = resample_abs_pos_embed(torch.from_numpy(table), list(new), list(old), prefix, method)
        np.testing.assert_allclose(found[method], wanted, atol=1e-5)
    zoomed = zoom(table[0, prefix:].reshape(*old, 6), (new[0] / old[0], new[1] / old[1], 1), order=1)
    np.testing.assert_array_equal(
        found["zoom"][0], np.concatenate([table[0, :prefix], zoomed.reshape(-1, 6)])
    )


def test_a_grid_that_is_not_square_must_be_stated(cli, tmp_path):
    save_file({"p": np.ones((1, 1 + 14 * 8, 2), np.float32)}, tmp_path / "in.safetensors")
    assert "--old-grid" in cli.error("ls", "in.safetensors", "-e", "resize-positions p --grid 3x3")


def test_roberta_at_1024_positions(cli, tmp_path, roberta):
    import torch

    step = "resize-positions *.position_embeddings.weight --length 1024"
    cli("edit", roberta, "-o", "repeated", "-e", step)
    cli("edit", roberta, "-o", "stretched", "-e", f"{step} --method interpolate")
    old, repeated, stretched = (
        load("RobertaForMaskedLM", folder, unexpected=True)
        for folder in [roberta, tmp_path / "repeated", tmp_path / "stretched"]
    )
    short = torch.tensor([[0, 11, 12, 13, 2, 1]])
    assert torch.equal(repeated(short).logits, old(short).logits)
    assert repeated.roberta(torch.full((1, 1024), 7)).last_hidden_state.isfinite().all()

    before, after = (model.roberta.embeddings.position_embeddings.weight for model in [old, stretched])
    wanted = torch.nn.functional.interpolate(
        before[2:].T[None].double(), 1024, mode="linear", align_corners=True
    )
    torch.testing.assert_close(after, torch.cat([before[:2], wanted[0].T.float()]))


@pytest.mark.parametrize(("text", "order"), [("0-5", [0, 1, 2, 3, 4, 5]), ("11,1:3,1", [11, 1, 2, 1])])
def test_gpt2_cut_to_some_layers(cli, tmp_path, gpt2, text, order):
    import torch

    cli("edit", gpt2, "-o", "out", "-e", f"layers {text}")
    old, new = (load("GPT2LMHeadModel", folder) for folder in [gpt2, tmp_path / "out"])
    old.transformer.h = torch.nn.ModuleList(old.transformer.h[layer] for layer in order)
    ids = torch.tensor([[5, 6, 7, 8]])
    assert new.config.n_layer == len(order)
    assert torch.equal(new(ids, use_cache=False).logits, old(ids, use_cache=False).logits)
    assert cli.json("ls", gpt2, "-e", f"layers {text}")["tied"] == []


@pytest.mark.parametrize(("stack", "counts"), [("encoder", (1, 2)), ("decoder", (2, 1))])
def test_one_of_two_stacks_keeps_the_position_bias_in_its_first_layer(
    cli, tmp_path, sample_base, stack, counts
):
    import torch

    assert "--stack" in cli.error("ls", sample_base, "-e", "layers 1")
    cli("edit", sample_base, "-o", "out", "-e", f"layers 1 --stack {stack}")
    old, new = (load("T5ForConditionalGeneration", folder) for folder in [sample_base, tmp_path / "out"])
    assert (len(new.encoder.block), len(new.decoder.block)) == counts
    before, after = (
        [block.layer[0].SelfAttention for block in getattr(model, stack).block] for model in [old, new]
    )
    assert torch.equal(after[0].q.weight, before[1].q.weight)
    assert torch.equal(after[0].relative_attention_bias.weight, before[0].relative_attention_bias.weight)


@pytest.mark.parametrize(
    "settings",
    [{"alpha_pattern": {"mlp.c_proj": 3}}, {"use_rslora": True, "modules_to_save": ["ln_f"]}],
    ids=["plain", "rslora"],
)
def test_lora_folds_as_peft_does(cli, tmp_path, gpt2, settings):
    import peft
    import torch

    config = peft.LoraConfig(
        r=4, lora_alpha=8, target_modules=["c_attn", "c_proj", "wpe"], fan_in_fan_out=True, **settings
    )
    adapted = peft.get_peft_model(load("GPT2LMHeadModel", gpt2), config)
    for parameter in adapted.parameters():
        if parameter.requires_grad:
            torch.nn.init.normal_(parameter, std=0.05)
    adapted.save_pretrained(tmp_path / "adapter")
    cli("edit", gpt2, "-o", "out", "-e", "lora adapter")
    wanted = adapted.merge_and_unload().state_dict()
    torch.testing.assert_close(
        load("GPT2LMHeadModel", tmp_path / "out").state_dict(), wanted, atol=1e-5, rtol=0
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"init_lora_weights": "pissa_niter_4"},
        {"init_lora_weights": "olora"},
        {"alora_invocation_tokens": [1, 2]},
        {"layer_replication": [[0, 1], [0, 1]]},
    ],
    ids=str,
)
def test_an_adapter_that_is_more_than_its_factors_is_refused(cli, tmp_path, settings):
    import peft

    folder = save_tiny(tmp_path, "LlamaForCausalLM", vocab_size=99, **SMALL)
    config = peft.LoraConfig(r=2, target_modules=["q_proj"], task_type="CAUSAL_LM", **settings)
    peft.get_peft_model(load("LlamaForCausalLM", folder), config).save_pretrained(tmp_path / "adapter")
    assert "not a plain LoRA adapter" in cli.error("ls", folder, "-e", "lora adapter")


def test_a_question_answering_head_starts_afresh(cli, tmp_path):
    folder = save_tiny(tmp_path, "BertForQuestionAnswering", vocab_size=99, **SMALL)
    cli("edit", folder, "-o", "out", "-e", "head --classes 2")
    before, after = (load("BertForQuestionAnswering", f).state_dict() for f in (folder, tmp_path / "out"))
    assert [key for key in before if not before[key].equal(after[key])] == ["qa_outputs.weight"]


def test_an_adapter_of_another_model_is_refused(cli, tmp_path, sample_base):
    factors = {f"base_model.model.q_proj.lora_{side}.weight": np.ones((2, 2), np.float32) for side in "AB"}
    save_file(factors, tmp_path / "adapter.safetensors")
    assert "--alpha" in cli.error("ls", sample_base, "-e", "lora adapter.safetensors")
    assert "q_proj.weight" in cli.error("ls", sample_base, "-e", "lora adapter.safetensors --alpha 2")


@pytest.mark.parametrize("channels", [1, 5])
def test_input_channels_as_timm_adapts_them(cli, tmp_path, resnet, channels):
    import timm
    import torch

    cli("edit", resnet, "-o", "out", "-e", f"input-channels {channels}", "-e", "head --keep 0-2")
    wanted = timm.create_model(f"local-dir:{resnet}", pretrained=True, in_chans=channels).eval()
    found = timm.create_model(f"local-dir:{tmp_path / 'out'}", pretrained=True).eval()
    image = torch.rand(1, channels, 64, 64)
    assert torch.equal(next(found.parameters()), next(wanted.parameters()))
    torch.testing.assert_close(found(image), wanted(image)[:, :3])


def test_fit_proposes_the_steps_that_lead_to_a_fresh_model(cli, tmp_path):
    settings = {"image_size": 64, "num_channels": 1, "num_labels": 3, "num_hidden_layers": 5}
    fresh = save_tiny(tmp_path / "fresh", "ViTForImageClassification", **SMALL | settings)
    pretrained = save_tiny(tmp_path, "ViTForImageClassification", num_labels=7, **SMALL)
    (tmp_path / "fit.recipe").write_text(cli("fit", pretrained, fresh, status=1).stdout)
    cli("edit", pretrained, "-f", "fit.recipe", "-o", "out")
    assert cli.json("fit", "out", fresh)["proposals"] == []
    config = load("ViTForImageClassification", tmp_path / "out").config
    assert {name: getattr(config, name) for name in settings} == settings


def test_whisper_has_a_length_for_each_table_and_stacks_go_by_their_own_names(cli, tmp_path):
    sizes = {"d_model": 12, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8, "vocab_size": 99, "pad_token_id": 0}
    folder = save_tiny(tmp_path, "WhisperModel", max_source_positions=10, max_target_positions=12, **sizes)
    cli("edit", folder, "-o", "wrapped", "-e", "rename {k*} model.{k}")
    resize = "resize-positions model.decoder.embed_positions.weight --length 24"
    cli("edit", "wrapped", "-o", "out", "-e", resize, "-e", "layers 0,3 --stack decoder")
    config = load("WhisperForConditionalGeneration", tmp_path / "out").config
    assert (config.max_source_positions, config.max_target_positions) == (10, 24)
    assert (config.encoder_layers, config.decoder_layers) == (4, 2)
    wrong = "resize-positions decoder.embed_tokens.weight --length 200"
    assert "states no length of 99" in cli("ls", folder, "-e", wrong).stderr


@pytest.mark.parametrize(
    ("model_class", "settings", "step", "wanted"),
    [
        ("Dinov2Model", SMALL, "layers 0", {"out_features": ["stage1"]}),
        (
            "Dinov2Backbone",
            SMALL | {"num_hidden_layers": 4, "out_indices": [0, 2, 3, 4]},
            "layers 0,1,3",
            {"out_features": ["stem", "stage2", "stage3"]},
        ),
        (
            "GPTNeoModel",
            {
                "hidden_size": 16,
                "vocab_size": 99,
                "num_layers": 4,
                "attention_types": [[["global", "local"], 2]],
            },
            "layers 1,3,0",
            {"attention_layers": ["local", "local", "global"]},
        ),
        (
            "SwinModel",
            {"embed_dim": 8, "depths": [2, 4], "num_heads": [1, 2]},
            "layers 0,1 --stack encoder.layers.1",
            {"depths": [2, 2]},
        ),
    ],
)
def test_layers_keeps_the_lists_of_a_configuration_true(cli, tmp_path, model_class, settings, step, wanted):
    cli("edit", save_tiny(tmp_path, model_class, **settings), "-o", "out", "-e", step)
    config = load(model_class, tmp_path / "out").config
    assert {name: list(getattr(config, name)) for name in wanted} == wanted


@pytest.mark.parametrize("file_has_head", [False, True])
@pytest.mark.parametrize(
    "trained",
    [
        {"target_modules": ["q_proj"], "modules_to_save": ["lm_head"]},
        {"target_modules": ["q_proj"], "modules_to_save": ["embed_tokens"]},
        {"target_modules": ["embed_tokens"]},
    ],
    ids=["head", "embedding", "factors"],
)
def test_an_adapter_that_trained_one_side_of_a_tie_is_folded_after_untie(
    cli, tmp_path, file_has_head, trained
):
    import peft
    import torch

    folder = save_tiny(tmp_path, "LlamaForCausalLM", vocab_size=99, tie_word_embeddings=True, **SMALL)
    if file_has_head:
        torch.save(load("LlamaForCausalLM", folder).state_dict(), folder / "pytorch_model.bin")
        (folder / "model.safetensors").unlink()
    config = peft.LoraConfig(r=2, **trained)
    adapted = peft.get_peft_model(load("LlamaForCausalLM", folder), config)
    for parameter in adapted.parameters():
        if parameter.requires_grad:
            torch.nn.init.normal_(parameter, std=0.05)
    adapted.save_pretrained(tmp_path / "adapter")
    advice = cli(
        "edit", folder, "--dry-run", "-e", "lora adapter", status=2 if "modules_to_save" in trained else 0
    )
    untie = re.search("“(untie .*?)”", advice.stdout + advice.stderr)[1]
    cli("edit", folder, "-o", "out", "-e", untie, "-e", "lora adapter")
    ids = torch.tensor([[5, 6, 7]])
    torch.testing.assert_close(load("LlamaForCausalLM", tmp_path / "out")(ids).logits, adapted(ids).logits)


@pytest.mark.parametrize("shares_folder", [False, True])
def test_a_folded_adapter_is_not_applied_again(cli, tmp_path, shares_folder):
    import peft
    import torch

    folder = save_tiny(tmp_path, "LlamaForCausalLM", vocab_size=99, **SMALL)
    config = peft.LoraConfig(r=2, lora_alpha=64, target_modules=["v_proj"], init_lora_weights=False)
    adapted = peft.get_peft_model(load("LlamaForCausalLM", folder), config)
    adapter = folder if shares_folder else tmp_path / "adapter"
    adapted.save_pretrained(adapter)
    factors = (adapter / "adapter_model.safetensors").read_bytes()
    assert ("also holds an adapter" in cli("ls", folder).stderr) == shares_folder
    cli("edit", folder, "-o", adapter, "--force", "-e", f"lora {adapter}")
    ids = torch.tensor([[5, 6, 7]])
    torch.testing.assert_close(load("LlamaForCausalLM", adapter)(ids).logits, adapted(ids).logits)
    assert (adapter / "adapter_model.safetensors.before-suture").read_bytes() == factors
