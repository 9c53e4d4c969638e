"""The driver for the installed Flatpak, whose process is hidden and whose file chooser is the portal's."""

import contextlib
import os
import shutil
import time
from pathlib import Path

from support import paths
from support.gui.app import App
from support.gui.atspi import REGISTRY, Bus, attribute, method
from support.gui.desktop import Desktop
from support.gui.waiting import wait


class SandboxedApp(App):
    """Only one may run at a time."""

    def __init__(self, desktop, command, env, cwd, log):
        home = Path(env["HOME"])
        shutil.copytree(home / ".config", home / ".var/app" / paths.FLATPAK / "config")
        super().__init__(desktop, command, env | {"SUTURE_SAMPLE_DIR": ""}, cwd, log)

    def stop(self):
        self.sync()
        status = self.process.poll()
        super().stop()
        # The sandbox turns a signal into an exit status.
        assert not status, f"Ended with {status}\n{self.output()}"
        wait(lambda: not self._find_node() and not self._x_windows(), "the sandbox to close")

    def _find_node(self):
        nodes = self.bus.ask(method(REGISTRY, "Accessible.GetChildren")) or []
        return next((n for n in nodes if self.bus.ask(attribute(n, "Accessible.Name")) == "suture"), None)

    def _search_terms(self):
        return ("--classname", "^suture$")

    def choose_file(self, title, path):
        def chooser():
            search = ("search", "--onlyvisible", "--name", f"^{title}$")
            return self.desktop.run("xdotool", *search, check=False).strip()

        def answer():
            self.desktop.run("xdotool", "windowfocus", window, check=False)
            # Select is off in Recent, and the chooser ignores Return until it has looked at the path.
            for key in ("alt+Home", "ctrl+l", "ctrl+a", "ctrl+v", "Return"):
                time.sleep(0.5)
                if not chooser():
                    break
                self.key(key)
            with contextlib.suppress(TimeoutError):
                wait(lambda: not chooser(), "the chooser to close", timeout=3)
            return not chooser()

        window = self.wait(chooser, f"the portal's chooser {title!r}")
        self.desktop.set_clipboard(str(path))
        self.wait(answer, f"the portal's chooser to accept {path}")


class PortalDesktop(Desktop):
    """With the stock session bus, which starts the portals and a separate accessibility bus."""

    app_class = SandboxedApp

    def _start_buses(self):
        self.env["XDG_RUNTIME_DIR"] = os.environ["XDG_RUNTIME_DIR"]
        address = self._serve("dbus-daemon", "--session", "--nofork", "--print-address")
        self.env["DBUS_SESSION_BUS_ADDRESS"] = address
        with contextlib.closing(Bus(address)) as session:
            return session.ask(method(("org.a11y.Bus", "/org/a11y/bus"), "org.a11y.Bus.GetAddress"))
