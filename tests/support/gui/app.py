"""A running program: the root of its widgets, its keyboard and its X windows."""

import contextlib
import re
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from support.gui.atspi import attribute, method
from support.gui.waiting import TIMEOUT, wait
from support.gui.widget import Box, Widget, matches

TREE_LINE = re.compile(r'^\s*(0x\w+) "(.*)": \(.*\)\s+(\d+)x(\d+)\S+\s+\+(-?\d+)\+(-?\d+)$', re.MULTILINE)


class XWindow(NamedTuple):
    id: int
    title: str
    box: Box


class App(Widget):
    def __init__(self, desktop, command, env, cwd, log):
        self.last_press = None
        super().__init__(self, None)
        self.desktop, self.bus, self._log = desktop, desktop.bus, log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *map(str, command)],
                env=env,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    # The process

    def output(self):
        return self._log.read_text(errors="replace")

    def wait(self, condition, what="a condition", timeout=None):
        """Polls `condition` until it gives something true, and returns that. Fails if the program ends."""

        def check():
            result = condition()
            status = self.process.poll()
            assert result or status is None, f"Ended with {status} while waiting for {what}\n{self.output()}"
            return result

        try:
            return wait(check, what, timeout)
        except TimeoutError as error:
            raise TimeoutError(f"{error}. On screen:\n{self.dump() if self.node else ''}") from None

    def wait_until_shown(self, size):
        self.node = self.wait(self._find_node, "the program to start")
        self.wait(self._x_windows, "a window")
        if size:
            self.resize(*size)

    def _find_node(self):
        return self.bus.application(self.process.pid)

    def wait_for_exit(self):
        return self.process.wait(TIMEOUT)

    def stop(self):
        """Ends the program, and fails if it had crashed."""
        self.sync()
        status = self.process.poll()
        self.process.kill()
        self.process.wait()
        assert status is None or status >= 0, f"Ended with signal {-status}\n{self.output()}"

    def sync(self):
        """Returns once the program's main loop has turned, and so has seen the input sent before."""
        for _ in range(2):
            if self.node:
                self.bus.ask(attribute(self.node, "Accessible.Name"))

    # Windows

    def windows(self):
        """The main window first, then dialogs."""
        windows = [
            Widget(self, node, self)
            for node in self.bus.ask(method(self.node, "Accessible.GetChildren")) or []
        ]
        self._read_names(windows)
        self._read_boxes(windows)
        return [window for window in windows if window.box]

    def window(self, title=None):
        """Waits for a window or dialog with that title."""
        found = self.wait(
            lambda: [w for w in self.windows() if matches(w.name, title)], f"the window {title!r}"
        )
        return found[0]

    def minimum_size(self, window):
        """The least width and height that `window` can have now."""
        shown = self.wait(lambda: self.x_window(window), f"{window!r} to be shown")
        hints = self.desktop.run("xprop", "-id", shown.id, "WM_NORMAL_HINTS")
        least = re.search(r"minimum size: (\d+) by (\d+)", hints)
        return (int(least[1]), int(least[2])) if least else (0, 0)

    def resize(self, width, height):
        """Gives the main window that size, or its smallest if that is larger. Returns the size it took."""
        window = self.wait(lambda: self.x_window(self.window()), "the main window")
        self.xdotool("windowmove", window.id, 0, 0, "windowsize", window.id, width, height)
        size = tuple(map(max, (width, height), self.minimum_size(self.window())))

        def is_resized():
            frame = self.window()
            box = self.x_window(frame).box
            fits = (
                box.width >= size[0] and box.height >= size[1] if size != (width, height) else box[2:] == size
            )
            return fits and box[:2] == (0, 0) and _misfit(box, frame.box) <= 40

        self.wait(is_resized, f"the window to be {size}")
        return size

    def screenshot(self, path):
        """The main window, with whatever lies over it."""
        self.sync()
        time.sleep(0.1)
        return self.desktop.screenshot(path, self.x_window(self.window()).box)

    def x_window(self, surface):
        """The X window that a window or popover widget is drawn in."""
        windows = self._x_windows()
        titled = [window for window in windows if window.title == surface.name]
        close = [window for window in windows if _misfit(window.box, surface.box) <= 40]
        return min(titled or close, key=lambda window: _misfit(window.box, surface.box), default=None)

    def _search_terms(self):
        return ("--pid", self.process.pid)

    def _x_windows(self):
        shown = self.desktop.run("xdotool", "search", "--onlyvisible", *self._search_terms(), check=False)
        tree = self.desktop.run("xwininfo", "-root", "-tree", check=False)
        return [
            XWindow(int(xid, 16), title, Box(int(x), int(y), int(width), int(height)))
            for xid, title, width, height, x, y in TREE_LINE.findall(tree)
            if str(int(xid, 16)) in shown.split()
        ]

    # The keyboard and the pointer

    def xdotool(self, *arguments):
        self.desktop.run("xdotool", *arguments)
        self.sync()

    def key(self, *keys):
        """Presses each in turn: key("ctrl+shift+z", "Return")."""
        for key in keys:
            self.xdotool("key", key)

    def type(self, text):
        self.xdotool("type", "--", text)

    def paste(self, text):
        self.desktop.set_clipboard(text)
        self.key("ctrl+v")

    def drop(self):
        """Ends a drag that drag_to(..., drop=False) began."""
        time.sleep(0.1)
        self.xdotool("mouseup", 1)

    def choose_file(self, title, path):
        """Answers the file chooser of that title, whether it opens a file, picks a folder or saves."""
        dialog = self.window(title)
        window = self.wait(lambda: self.x_window(dialog), f"{dialog!r} to be shown")

        def has_keyboard():
            return self.desktop.run("xdotool", "getwindowfocus", check=False).strip() == str(window.id)

        def focused_entry():
            return next((e for e in dialog.find_all(role="text box") if e.has_state("focused")), None)

        def accept():
            self.key("Return")
            with contextlib.suppress(TimeoutError):
                wait(lambda: not has_keyboard(), "the chooser to close", timeout=2)
            self.sync()
            return not has_keyboard()

        self.wait(has_keyboard, f"{dialog!r} to have the keyboard")
        # Select is off in Recent, and a typed path would race with completion.
        self.key("alt+Home", "ctrl+l")
        entry = self.wait(focused_entry, "the chooser's entry")
        self.key("ctrl+a")
        self.paste(str(Path(path)))
        self.wait(lambda: (entry.text() or "").rstrip("/") == str(Path(path)), "the path to be pasted")
        # The chooser ignores Return until it has looked at the path.
        self.wait(accept, f"{dialog!r} to accept {path}")


def _misfit(window, surface):
    return abs(window.width - surface.width) + abs(window.height - surface.height)
