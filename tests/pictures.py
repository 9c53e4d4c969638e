"""Retakes the screenshots in docs/images: those named on the command line, or all."""

import argparse
import re
import tempfile
import time
from pathlib import Path

from PIL import Image

from support import hub, stand_ins
from support.gui import Desktop
from support.gui.dialogs import open_fit_dialog

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
SIZE = (1280, 800)
GUIDE_SIZE = (1280, 720)
VIT = "google/vit-base-patch16-224"

# Each function brings the window to what the picture of its name shows. It may write in `folder`.
SCENES = {}


def scene(function):
    SCENES[function.__name__.replace("_", "-")] = function
    return function


def hide_steps(app):
    app.find("No Steps Yet", "label")
    app.key("F9")


def launch_on_hub(desktop, *names, dark=False):
    (cache,) = {hub.hub_model(name).parents[2] for name in names}
    arguments = [f"hf:{name}" for name in names]
    app = desktop.launch(*arguments, size=SIZE, dark=dark, env={"HF_HUB_CACHE": str(cache)})
    hide_steps(app)
    return app


def launch_in(desktop, folder, view, *paths):
    app = desktop.launch(*paths, size=GUIDE_SIZE, cwd=folder)
    hide_steps(app)
    app.find(view, "tab").click()
    return app


@scene
def start(desktop, folder):
    cache = folder / "hub"
    cache.mkdir()
    for name in (hub.DISTILBERT, hub.DISTILBERT_SST2, hub.T5_SMALL, VIT, "openai-community/gpt2"):
        repository = hub.hub_model(name).parents[1]
        (cache / repository.name).symlink_to(repository)
    app = desktop.launch(size=(1100, 560), env={"HF_HUB_CACHE": str(cache)})
    app.find(hub.T5_SMALL, "label")
    return app


@scene
def compare(desktop, folder):
    app = launch_on_hub(desktop, hub.DISTILBERT, hub.DISTILBERT_SST2)
    app.find("Compare", "tab").click()
    app.find(re.compile(r"^\d+ changed$"), "label")
    return app


@scene
def inspect(desktop, folder):
    app = launch_on_hub(desktop, "openai-community/gpt2", dark=True)
    app.find("Parameters").find(re.compile("^wpe")).click()
    return app


@scene
def vocabulary(desktop, folder):
    app = desktop.launch("--sample", size=SIZE)
    app.find("Vocabulary", "tab").click()
    return app


@scene
def keys(desktop, folder):
    app = launch_on_hub(desktop, "timm/resnet50.a1_in1k", "microsoft/resnet-50")
    app.find("Keys", "tab").click()
    return app


@scene
def guide_t5x_vocabulary(desktop, folder):
    stand_ins.t5x_run(folder)
    app = launch_in(desktop, folder, "Vocabulary", "run/checkpoint_1000")
    app.find("Choose Tokenizer…", "button").click()
    app.choose_file("Choose the New Tokenizer", folder / "new.model")
    app.find("More Options", "button").click()
    app.find("Pad rows to a multiple of", "spin button")
    app.type("128")
    app.key("Return", "Escape")
    app.find(re.compile("1280 rows$"), "label")
    return app


@scene
def guide_trim_mt5(desktop, folder):
    stand_ins.mt5(folder)
    app = launch_in(desktop, folder, "Vocabulary", "mt5-small")
    app.find("Trim to a Corpus…", "button").click()
    app.choose_file("Choose a Corpus", folder / "train.txt")
    app.find(role="spin button").click(at=(0.1, 0.5))
    app.key("ctrl+a")
    app.type("500")
    app.key("Return")
    app.find("Sentence to split", "text box").set_text("The interpreter raises an exception.")
    app.find("Moved", "button").click()
    return app


@scene
def guide_larger_vit(desktop, folder):
    from transformers import ViTConfig, ViTForImageClassification

    (folder / "vit-base").symlink_to(hub.hub_model(VIT))
    config = ViTConfig(image_size=384, num_hidden_layers=14, num_labels=10)
    ViTForImageClassification(config).save_pretrained(folder / "fresh")
    app = launch_in(desktop, folder, "Inspect", "vit-base", "fresh")
    open_fit_dialog(app).find("head --classes 10")
    return app


@scene
def guide_clip_token(desktop, folder):
    stand_ins.clip_pipeline(folder)
    app = launch_in(desktop, folder, "Vocabulary", "pipeline/text_encoder")
    app.find("Add Tokens…", "button").click()
    form = app.window("Add Step")
    form.find("--from", "text box").set_text("learned_embeds.bin")
    form.find(re.compile("Added: <teapot>"), showing=False)
    return app


@scene
def guide_convert_fairseq(desktop, folder):
    stand_ins.fairseq_roberta(folder)
    app = launch_in(desktop, folder, "Keys", "checkpoint_best.pt", "roberta-base")
    app.find(re.compile("^Accept"), "button")
    return app


def take(desktop, name):
    path = IMAGES / f"{name}.png"
    with tempfile.TemporaryDirectory() as folder:
        app = SCENES[name](desktop, Path(folder))
        app.xdotool("mousemove", SIZE[0] + 50, SIZE[1] + 50)
        time.sleep(4)  # exact heatmaps and figures take the place of the first ones
        app.screenshot(path)
        desktop.stop_apps()
    # A palette makes the file a third of the size, but would band a large heatmap.
    if name == "start" or name.startswith("guide-"):
        Image.open(path).quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=3).save(path, optimize=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SCENES))
    names = parser.parse_args().names or SCENES
    if unknown := [name for name in names if name not in SCENES]:
        parser.error(f"there is no picture {unknown[0]}; choose from {', '.join(SCENES)}")
    with Desktop() as desktop:
        for name in names:
            take(desktop, name)


if __name__ == "__main__":
    main()
