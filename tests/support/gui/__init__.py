"""Drives the window on a screen of its own: AT-SPI finds widgets, xdotool is the pointer and the keyboard.

In a test, the `launch` fixture is Desktop.launch:

    def test_search(launch, sample_base):
        app = launch(sample_base)                    # also: dark=True, size=(800, 600), env={...}
        app.find("Search", "search box").click()     # waits until such a widget is on screen
        app.type("lm_head")
        tree = app.find("Parameters")                # searching from a widget is quicker
        tree.find(re.compile("^lm_head")).click()    # a name is a whole string or a regular expression
        app.wait(lambda: "encoder" not in tree.texts(), "the tree to be filtered")
        app.find("a.weight").drag_to(app.find("b.weight"))
        app.key("ctrl+shift+s")
        app.choose_file("Save As", tmp_path / "out.pt")

In a script, run with PYTHONPATH=tests (and SUTURE_BUILD, if not build/):

    with Desktop() as desktop:
        app = desktop.launch("--sample", dark=True)
        print(app.dump())                            # every role, name and position
        app.screenshot("/tmp/window.png")

A warning or a critical ends the program, and the next wait then fails with its messages.
"""

from support.gui.app import App
from support.gui.desktop import Desktop
from support.gui.widget import Widget

__all__ = ["App", "Desktop", "Widget"]
