"""Names with markup, escape codes or stray bytes are shown as they are. Bad markup would end the program."""

import re
import shlex

from support import hostile
from support.gui.dialogs import add_step, open_fit_dialog, wait_closed

MARKUP = "<b>bold</b>"


def shows(widget, text=MARKUP):
    """Waits for the text, letter for letter, and checks that nothing on screen has a raw escape code."""
    widget.find(re.compile(re.escape(text)), showing=False)
    assert not [text for text in widget.texts(showing=False) if re.search("[\x1b\x9b\u202e]", text)]


def dismiss(app, dialog):
    app.key("Escape")
    wait_closed(app, dialog)


def test_every_view_and_dialog(launch, tmp_path):
    a = hostile.write_model(tmp_path / f"a {hostile.FOLDER}")
    b = hostile.write_model(tmp_path / f"b {hostile.FOLDER}", shift=1)
    app = launch(a, b)

    for view in ("alt+1", "alt+2", "alt+3", "alt+4"):
        app.key(view)
        shows(app)
        for name in ("right", "bold"):
            app.key("ctrl+f", "ctrl+a")
            app.paste(name)
            app.key("Return")
        shows(app)

    app.key("alt+1")
    app.find(re.compile("^Model A"), "button").click()
    app.find("Use Another Tokenizer…")
    shows(app, str(tmp_path / "a <i>&"))
    app.key("Escape")
    app.wait_gone("Use Another Tokenizer…")

    add_step(app, "rename '*right' " + shlex.quote(MARKUP + "</u>"))
    if not app.find_all("Steps", "list"):
        app.key("F9")
    shows(app.find("Steps", "list"))
    app.key("ctrl+z", "ctrl+shift+z")

    dialog = open_fit_dialog(app)
    shows(dialog)
    dismiss(app, dialog)

    app.key("ctrl+shift+s")
    dialog = app.window("Save As")
    shows(dialog)
    dismiss(app, dialog)

    app.key("ctrl+w")
    dialog = app.window("Save Steps?")
    shows(dialog, "<i>&")
    dismiss(app, dialog)

    app.key("ctrl+shift+r")
    app.choose_file(re.compile("Recipe"), tmp_path / "<b>&.recipe")
    shows(app, "<b>&.recipe")

    app.key("ctrl+b")
    app.choose_file(re.compile("^Open"), tmp_path / "<b>&.recipe")
    dialog = app.window("Could Not Open the Model")
    shows(dialog, "<b>&.recipe")
    dismiss(app, dialog)


def test_opening_a_recipe_writes_nothing(launch, tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    recipe = hostile.write_busy_recipe(folder)
    before = hostile.stamps(folder)

    app = launch(folder / "base", "--recipe", recipe, cwd=folder)
    app.find("float16", showing=False)
    assert hostile.stamps(folder) == before
