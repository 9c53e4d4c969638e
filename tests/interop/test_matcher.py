"""Real models move to another code base's names, and compute there what they did before."""

import random
import shutil

import pytest

from support import hub


def move(cli, source, template, output, *options):
    """By the printed recipe, which holds just what the matcher is sure of."""
    (cli.folder / "links.recipe").write_text(cli("match", source, template, *options).stdout)
    cli("edit", source, "-e", f"template {template}", "-f", "links.recipe", "-e", "conform", "-o", output)
    return cli.folder / output


def randomise(path):
    """Gives each tensor of a safetensors file random values."""
    import torch
    from safetensors.torch import load_file, save_file

    noise = {key: torch.randn(tensor.shape).to(tensor.dtype) for key, tensor in load_file(path).items()}
    path.unlink()
    save_file(noise, path, metadata={"format": "pt"})


@pytest.fixture
def image():
    import torch

    with torch.no_grad():
        yield torch.randn(1, 3, 224, 224, generator=torch.Generator().manual_seed(0))


@pytest.mark.slow
def test_timms_resnet_gives_its_logits_in_transformers(cli, tmp_path, image):
    import timm
    import torch
    from safetensors.torch import load_file
    from transformers import ResNetForImageClassification

    source = hub.hub_model("timm/resnet50.a1_in1k")
    shutil.copytree(hub.hub_model("microsoft/resnet-50"), tmp_path / "template")
    randomise(tmp_path / "template/model.safetensors")
    original = timm.create_model("resnet50").eval()
    original.load_state_dict(load_file(source / "model.safetensors"))

    moved = ResNetForImageClassification.from_pretrained(move(cli, source, "template", "out")).eval()

    torch.testing.assert_close(moved(image).logits, original(image), atol=1e-4, rtol=0)


@pytest.mark.slow
def test_googles_vit_gives_its_logits_in_timm(cli, tmp_path, image):
    import timm
    import torch
    from safetensors.torch import load_file, save_file
    from transformers import ViTForImageClassification

    source = hub.hub_model("google/vit-base-patch16-224")
    original = ViTForImageClassification.from_pretrained(source).eval()
    moved = timm.create_model("vit_base_patch16_224").eval()
    for module in moved.modules():
        if isinstance(module, torch.nn.LayerNorm):
            module.eps = original.config.layer_norm_eps
    save_file(moved.state_dict(), tmp_path / "template.safetensors")

    moved.load_state_dict(load_file(move(cli, source, "template.safetensors", "out") / "model.safetensors"))

    torch.testing.assert_close(moved(image), original(image).logits, atol=1e-4, rtol=0)


@pytest.mark.slow
def test_t5_is_recovered_from_random_names_by_its_values(cli, tmp_path):
    from safetensors.numpy import load_file, save_file

    template = hub.hub_model(hub.T5_SMALL) / "model.safetensors"
    dice = random.Random(0)
    scrambled = {
        dice.randbytes(8).hex(): array.T.copy() if dice.random() < 0.5 else array
        for array in load_file(template).values()
    }
    save_file(scrambled, tmp_path / "scrambled.safetensors")

    result = move(cli, "scrambled.safetensors", template, "out", "--by-values")

    assert cli.hashes(result) == cli.hashes(template)
