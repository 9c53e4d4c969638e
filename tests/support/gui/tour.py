"""A walk through every view, bar, popover and dialog of the window, for checks that apply to all of them.

A leg is a generator that takes the program, and yields a name wherever there is something new on screen. To
cover a new part of the window, add a `yield` to a leg, or a leg to LEGS. The legs use no pointer, so they
work at any size and scale.
"""

import re
import time

import numpy as np

from support.gui.dialogs import wait_closed
from support.gui.views import go_to
from support.tiny import write_model, write_recipe


def press(app, name, within=None):
    """Presses a button, or opens the popover of a menu button."""
    found = (within or app).find(name, "button")
    button = (found.find_all(role="button") or [found])[0]
    app.wait(lambda: button.has_state("sensitive"), f"{button!r} to be sensitive")
    button.activate()


def close(app, dialog):
    app.key("Escape")
    wait_closed(app, dialog)


def popover(app, button, shown):
    press(app, button)
    app.find(shown)
    yield f"popover {getattr(button, 'pattern', button)}"
    app.key("Escape")
    app.wait_gone(shown)


def dialog(app, title, shown=None):
    window = app.window(title)
    window.find(shown, showing=False)
    yield f"dialog {title}"
    close(app, window)


def inspect(app):
    app.key("alt+1")
    app.find("Treemap", showing=False)
    yield "inspect"
    go_to(app, "shared.weight")
    app.find("Histogram")
    yield "inspect a tensor"
    yield from popover(app, "Values", re.compile("^Export"))


def compare(app):
    app.key("alt+2")
    app.find("Model Map", showing=False)
    yield "compare"
    go_to(app, "encoder.block.1.layer.1.layer_norm")
    app.find("Heatmap of A − B")
    yield "compare a tensor"
    yield from popover(app, "Exact", "Absolute")


def vocabulary(app):
    app.key("alt+3")
    app.find("New Pieces", "list")
    yield "vocabulary"
    yield from popover(app, "Filter", "Scripts")
    yield from popover(app, "More Options", "Pad rows to a multiple of")
    yield from popover(app, re.compile(r"^\d+ Tensors?$"), "Tensors That Will Change")
    go_to(app, "3")
    app.find("Nearest neighbours")
    yield "vocabulary with a piece"


def keys(app):
    app.key("alt+4")
    app.find(re.compile(r"^Accept \d+ Suggestions"), "button")
    yield "keys"
    if not app.find("Heatmaps").has_state("pressed"):
        press(app, "Heatmaps")
    go_to(app, "encoder.block.1.layer.1.layer_norm")
    app.find("Heatmap of A")
    yield "keys with a suggestion"
    app.key("ctrl+l")
    yield from dialog(app, "Write a Rule", "Rule")
    press(app, "Link Same Names")
    app.window(re.compile("^•"))
    yield "keys with links"
    app.key("alt+1")
    yield from dialog(app, "Finish Mapping", "Finish")
    app.key("alt+4", "ctrl+z")
    app.window(re.compile("^[^•]"))


def steps(app):
    app.key("alt+1", "ctrl+e")
    form = app.window("Add Step")
    form.find("As a Line of Text", "text box")
    app.key("alt+t", "ctrl+a")
    app.paste("scale shared.weight 2")
    form.find(re.compile("^After"), "label")
    yield "dialog Add Step"
    app.key("Return")
    wait_closed(app, form)
    if not app.find_all("Steps", "list"):
        app.key("F9")
    app.find("Remove Step 1")
    yield "steps"
    for name, view in (("compare", "alt+2"), ("vocabulary", "alt+3"), ("keys", "alt+4")):
        app.key(view)
        time.sleep(0.3)
        yield f"steps beside {name}"
    app.key("ctrl+shift+s")
    yield from dialog(app, "Save As", re.compile("^scale"))
    app.key("ctrl+w")
    yield from dialog(app, "Save Steps?", "Discard")
    app.key("ctrl+z")


def menus(app):
    yield from popover(app, "Main Menu", "About Suture")
    yield from popover(app, re.compile("^Model A"), "Use Another Tokenizer…")
    press(app, re.compile("^Model B"))
    app.find("Fit A to B…", "menu item").activate()
    yield from dialog(app, "Fit A to B", "Tree of A")
    press(app, re.compile("^Model B"))
    app.find("Open Recent or Cached Model as B…", "menu item").activate()
    yield from dialog(app, "Recent and Cached Models", "Search the Cache")


LEGS = (inspect, compare, vocabulary, keys, steps, menus)


def with_two_models(app):
    """The program has two T5 models open whose keys and vocabularies differ, such as the sample."""
    for leg in LEGS:
        yield from leg(app)


def from_the_start(app, model, corpus):
    """The program has nothing open. `model` is a folder with a tokenizer, and `corpus` a text file."""
    app.find("Open Folder…", "button")
    yield "start page"
    app.key("ctrl+o")
    app.choose_file(re.compile("^Open"), corpus)
    yield from dialog(app, "Could Not Open the Model", "Copy")
    app.key("ctrl+shift+o")
    app.choose_file("Open Model Folder", model)
    app.find("Parameters")
    for view, shown in (("alt+2", "Compare With a Second Model"), ("alt+4", "Map Keys"), ("alt+3", "Pieces")):
        app.key(view)
        app.find(shown)
        yield shown
    press(app, "Trim to a Corpus…")
    app.choose_file("Choose a Corpus", corpus)
    app.find("Number of pieces to keep")
    yield "trim"


def drop_question(app):
    app.key("alt+4")
    for side, key in (("A", "kernel"), ("B", "weight")):
        app.find(f"Keys of {side}", "list")
        app.key("ctrl+f")
        app.wait(lambda s=side: app.find(f"Search {s}").has_state("focused"), f"the search of {side}")
        app.type(key)
        app.key("Return")
    press(app, "Link")
    yield from dialog(app, "Transpose the Square Matrix?", "Copy As It Is")


def bars(app, model):
    app.key("alt+1")
    app.find(re.compile("^This model had unsaved steps"), "label")
    write_model(model)
    app.find("Reload", "button")
    yield "bars"
    press(app, re.compile("^Review"))
    yield from dialog(app, "Restore Unsaved Steps?", "Restore")


def help_windows(app):
    press(app, "Main Menu")
    app.find("About Suture", "menu item").activate()
    yield from dialog(app, "About", "Legal")
    app.key("ctrl+question")
    yield from dialog(app, "Keyboard Shortcuts", "Main menu")


def through_trouble(launch, folder):
    """What takes a crash or files of its own, which go in `folder`. Yields the program with each name."""
    a = write_model(folder / "models/flax/model.safetensors", {"query.kernel": np.eye(4)})
    b = write_model(folder / "models/torch/model.safetensors", {"query.weight": np.eye(4)})
    env = {"XDG_STATE_HOME": str(folder / "state")}

    app = launch(folder / "models", env=env)
    yield from ((app, stop) for stop in dialog(app, "Choose a Model", "Models"))
    yield from ((app, stop) for stop in help_windows(app))
    app.desktop.stop_apps()

    app = launch(a, "--recipe", write_recipe(folder, "scale query 2"), env=env)
    app.wait(lambda: list(folder.glob("state/suture/unsaved/*.recipe")), "the step to be kept")
    app.desktop.stop_apps()

    app = launch(a, b, env=env)
    for leg in (drop_question(app), bars(app, a)):
        yield from ((app, stop) for stop in leg)
