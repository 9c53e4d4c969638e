"""The window's dialogs, as several tests go through them."""

import re


def wait_closed(app, dialog):
    app.wait(lambda: dialog.name not in [window.name for window in app.windows()], f"{dialog!r} to close")


def add_step(app, text):
    app.key("ctrl+e")
    dialog = app.window("Add Step")
    dialog.find("As a Line of Text", "text box").set_text(text)
    app.key("Return")
    wait_closed(app, dialog)


def open_fit_dialog(app):
    app.find(re.compile("^Model B")).click()
    app.find("Fit A to B…").click()
    return app.window("Fit A to B")


def save_as(app, path):
    app.key("ctrl+shift+s")
    dialog = app.window("Save As")
    dialog.find("Choose a Name", "button").click()
    app.choose_file("Choose a Name", path)
    dialog.find("What Will Be Saved", "list").find(re.compile(re.escape(f"{path}: ")), showing=False)
    dialog.find("Save", "button").click()
    app.find(f"Saved “{path.name}”", "label")
    return path
