"""The AT-SPI protocol, spoken directly.

pyatspi serves one bus per process and waits for each answer before it asks again. Here a search sends the
questions about a whole level of the tree at once.
"""

import functools

from gi.repository import Gio, GLib

from support.gui.waiting import TIMEOUT

REGISTRY = ("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root")
DAEMON = ("org.freedesktop.DBus", "/org/freedesktop/DBus")
NULL_PATH = "/org/a11y/atspi/null"
# Asking for screen coordinates makes GTK 4.8 warn.
WINDOW_COORDS = 1

STATES = {
    "active": 1,
    "busy": 3,
    "checked": 4,
    "editable": 7,
    "expandable": 9,
    "expanded": 10,
    "focusable": 11,
    "focused": 12,
    "modal": 16,
    "pressed": 20,
    "selected": 23,
    "sensitive": 24,
}


@functools.lru_cache
def _arguments(signature, values):
    return GLib.Variant(signature, values)


def method(node, name, signature=None, *values):
    """A request such as method(node, "Text.GetText", "(ii)", 0, -1). A node is (bus name, object path)."""
    interface, member = name.rsplit(".", 1)
    if "." not in interface:
        interface = f"org.a11y.atspi.{interface}"
    return (*node, interface, member, signature and _arguments(signature, values))


def attribute(node, name):
    """A request for a property such as "Accessible.Name"."""
    interface, member = name.split(".")
    return method(node, "org.freedesktop.DBus.Properties.Get", "(ss)", f"org.a11y.atspi.{interface}", member)


class Bus:
    def __init__(self, address):
        flags = Gio.DBusConnectionFlags.AUTHENTICATION_CLIENT | Gio.DBusConnectionFlags.MESSAGE_BUS_CONNECTION
        self._connection = Gio.DBusConnection.new_for_address_sync(address, flags, None, None)
        self._roles = {}

    def close(self):
        self._connection.close_sync(None)

    def ask(self, request):
        return self.ask_all([request])[0]

    def ask_all(self, requests):
        """The answer to each request, or None where it failed, as it does for a widget that is gone."""
        answers = {}

        def store(connection, result, index):
            try:
                values = connection.call_finish(result).unpack()
                answers[index] = values[0] if len(values) == 1 else values
            except GLib.Error:
                answers[index] = None

        for index, request in enumerate(requests):
            self._connection.call(
                *request, None, Gio.DBusCallFlags.NONE, int(TIMEOUT * 1000), None, store, index
            )
        while len(answers) < len(requests):
            GLib.MainContext.default().iteration(True)
        return [answers[index] for index in range(len(requests))]

    def roles(self, nodes):
        """Asks once for each node, since a role never changes."""
        new = [node for node in nodes if not self._roles.get(node)]
        self._roles.update(
            zip(new, self.ask_all([method(n, "Accessible.GetRoleName") for n in new]), strict=True)
        )
        return [self._roles[node] for node in nodes]

    def application(self, pid):
        """The root node of the process `pid`, or None until it has registered."""
        for node in self.ask(method(REGISTRY, "Accessible.GetChildren")) or []:
            if (
                self.ask(method(DAEMON, "org.freedesktop.DBus.GetConnectionUnixProcessID", "(s)", node[0]))
                == pid
            ):
                return node
        return None
