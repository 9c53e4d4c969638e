"""Retakes the screenshots in docs/images, on real models."""

import re
import time
from pathlib import Path

from support import hub
from support.gui import Desktop

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
SIZE = (1280, 800)


def shoot(app, name):
    app.xdotool("mousemove", SIZE[0] + 50, SIZE[1] + 50)
    time.sleep(4)  # exact heatmaps and figures take the place of the first ones
    app.screenshot(IMAGES / f"{name}.png")
    app.desktop.stop_apps()


def launch(desktop, *names, dark=False):
    (cache,) = {hub.hub_model(name).parents[2] for name in names}
    arguments = [f"hf:{name}" for name in names]
    app = desktop.launch(*arguments, size=SIZE, dark=dark, env={"HF_HUB_CACHE": str(cache)})
    app.key("F9")
    return app


def main():
    IMAGES.mkdir(exist_ok=True)
    with Desktop() as desktop:
        app = launch(desktop, hub.DISTILBERT, hub.DISTILBERT_SST2)
        app.find("Compare", "tab").click()
        shoot(app, "compare")

        app = launch(desktop, "openai-community/gpt2", dark=True)
        app.find("Parameters").find(re.compile("^wpe")).click()
        shoot(app, "inspect")

        app = desktop.launch("--sample", size=SIZE)
        app.find("Vocabulary", "tab").click()
        shoot(app, "vocabulary")

        app = launch(desktop, "timm/resnet50.a1_in1k", "microsoft/resnet-50")
        app.find("Keys", "tab").click()
        shoot(app, "keys")


if __name__ == "__main__":
    main()
