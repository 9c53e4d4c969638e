"""A private screen, session bus and window manager."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from support import paths
from support.gui.app import App
from support.gui.atspi import Bus
from support.gui.waiting import wait

SCREEN = "1600x1000x24"
TRUE_BOUNDS = paths.BUILD / "tests/libtrue-bounds.so"

# The stock session bus would start any installed portal. This one starts the accessibility registry alone.
BUS_CONFIG = """<busconfig>
  <type>session</type>
  <listen>{address}</listen>
  <servicedir>/usr/share/dbus-1/accessibility-services</servicedir>
  <limit name="max_replies_per_connection">100000</limit>
  <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""

# No bindings, so that every key and click reaches the program.
OPENBOX_CONFIG = """<openbox_config xmlns="http://openbox.org/3.4/rc">
  <focus><focusNew>yes</focusNew></focus>
  <theme><animateIconify>no</animateIconify></theme>
  <mouse><context name="Client">
    <mousebind button="Left" action="Press"><action name="Focus"/></mousebind>
  </context></mouse>
</openbox_config>"""

# Without animations a widget is where it will stay as soon as it can be found.
GTK_SETTINGS = """[Settings]
gtk-enable-animations=false
gtk-cursor-blink=false
gtk-font-name=Cantarell 11
"""


class Desktop:
    app_class = App

    def __init__(self):
        self.apps = []
        self.has_true_bounds = TRUE_BOUNDS.exists()
        self._cleanup = contextlib.ExitStack()

    def __enter__(self):
        try:
            self._start()
        except BaseException:
            self._cleanup.close()
            raise
        return self

    def __exit__(self, *exception):
        with self._cleanup:
            self.stop_apps()

    def launch(self, *arguments, program=paths.APP, size=(1280, 800), dark=False, env=None, cwd=None):
        """Starts the program and waits for its window. A `size` of None leaves the program's own."""
        home = Path(tempfile.mkdtemp(dir=self.folder, prefix="home-"))
        (home / ".config/gtk-4.0").mkdir(parents=True)
        (home / ".config/gtk-4.0/settings.ini").write_text(GTK_SETTINGS)
        (home / ".config/gtk-3.0").mkdir()
        (home / ".config/gtk-3.0/bookmarks").touch()
        (home / ".local/share").mkdir(parents=True)
        environment = self.env | {
            # GTK's file chooser and clipboard leak, and a stack through GTK cannot show whose a leak is.
            "LSAN_OPTIONS": "detect_leaks=0",
            "HOME": str(home),
            "G_DEBUG": "fatal-warnings",
            "ADW_DEBUG_COLOR_SCHEME": "prefer-dark" if dark else "prefer-light",
            "SUTURE_SAMPLE_DIR": str(paths.SAMPLE),
        }
        environment |= env or {}
        if self.has_true_bounds:
            environment["LD_PRELOAD"] = f"{TRUE_BOUNDS} {environment.get('LD_PRELOAD', '')}"
        self.run("xdotool", "mousemove", 1599, 999)
        app = self.app_class(self, [program, *arguments], environment, cwd, home / "output.log")
        self.apps.append(app)
        app.wait_until_shown(size)
        return app

    def stop_apps(self):
        """Ends every program, and fails if one had crashed."""
        apps, self.apps = self.apps, []
        with contextlib.ExitStack() as stack:
            for app in apps:
                stack.callback(app.stop)
        if apps:
            self.run("xdotool", "mouseup", 1)

    def run(self, *command, check=True):
        """Runs an X client on this screen and gives its output."""
        arguments = list(map(str, command))
        return subprocess.run(arguments, env=self.env, stdout=subprocess.PIPE, text=True, check=check).stdout

    def screenshot(self, path, box=None):
        path = Path(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        crop = ["-crop", f"{box.width}x{box.height}+{box.x}+{box.y}", "+repage"] if box else []
        self.run("import", "-silent", "-window", "root", *crop, f"PNG24:{path}")
        return path

    def set_clipboard(self, text):
        command = ["xclip", "-selection", "clipboard"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run(command, input=text, text=True, env=self.env, check=True, **quiet)
        wait(lambda: self.clipboard() == text, "the clipboard to be set")

    def clipboard(self):
        command = ["xclip", "-selection", "clipboard", "-out"]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, check=False).stdout

    def _start(self):
        self.folder = Path(tempfile.mkdtemp(prefix="suture-desktop-"))
        self._cleanup.callback(shutil.rmtree, self.folder, ignore_errors=True)
        foreign = (
            "XDG_CONFIG_HOME",
            "XDG_DATA_HOME",
            "XDG_STATE_HOME",
            "WAYLAND_DISPLAY",
            "LANGUAGE",
            "GTK_",
            "HF_H",
            "HUGGINGFACE_HUB_CACHE",
            "FLATPAK_ID",
        )
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(foreign)} | {
            "ADW_DISABLE_PORTAL": "1",
            "GDK_BACKEND": "x11",
            "GDK_DEBUG": "gl-disable",
            "GDK_DISABLE": "gl,vulkan",
            "GIO_USE_VFS": "local",
            "GSETTINGS_BACKEND": "memory",
            "GSK_RENDERER": "cairo",
            "HOME": str(self.folder),
            "LC_ALL": "C.UTF-8",
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "XDG_RUNTIME_DIR": str(self.folder),
        }
        display = self._serve(
            "Xvfb", "-displayfd", "1", "-screen", "0", SCREEN, "-noreset", "-nolisten", "tcp"
        )
        self.env["DISPLAY"] = f":{display}"

        self.bus = Bus(self._start_buses())
        self._cleanup.callback(self.bus.close)

        (self.folder / "openbox.xml").write_text(OPENBOX_CONFIG)
        self._serve("openbox", "--config-file", f"{self.folder}/openbox.xml", "--startup", "echo ready")

    def _start_buses(self):
        """Gives the address of the accessibility bus. Here it is the session bus too."""
        address = f"unix:path={self.folder}/bus"
        self.env |= {"AT_SPI_BUS_ADDRESS": address, "DBUS_SESSION_BUS_ADDRESS": address}
        (self.folder / "bus.conf").write_text(BUS_CONFIG.format(address=address))
        self._serve("dbus-daemon", "--nofork", "--print-address", f"--config-file={self.folder}/bus.conf")
        return address

    def _serve(self, *command):
        """Starts a server and waits for the line that it prints once it is ready."""
        log = self.folder / f"{command[0]}.log"
        with log.open("w") as errors:
            # setpriv ends the server even if this process is killed.
            process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "TERM", *command],
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                start_new_session=True,
            )
        self._cleanup.callback(_end_server, process)
        line = process.stdout.readline().strip()
        assert line, f"{command[0]} did not start:\n{log.read_text()}"
        return line


def _end_server(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)
    process.wait()
    process.stdout.close()
