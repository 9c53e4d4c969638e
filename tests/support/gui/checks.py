"""What every window owes to screen readers and to the keyboard."""

import re

from support.gui.atspi import STATES, method

CONTROLS = re.compile(
    "button|tab$|(text|search|combo) box|checkbox|list$|grid$|switch|radio|slider|menu item|progress bar"
)
CLASS_NAME = re.compile(r"(Gtk|Adw|Sut)[A-Z]\w+")
# The window manager has keys for these.
WINDOW_BUTTONS = ("Minimize", "Maximize", "Close")
MOST_TAB_STOPS = 70


def _having(state, app, widgets):
    answers = app.bus.ask_all([method(widget.node, "Accessible.GetState") for widget in widgets])
    return [w for w, bits in zip(widgets, answers, strict=True) if bits and bits[0] >> STATES[state] & 1]


def _describe(widget):
    return " in ".join(map(repr, [widget, *widget.ancestors()[:4]]))


def _has_name(widget):
    # Where a widget has none, GTK 4.8 gives its class, or its name in a template.
    return bool(widget.name.strip()) and not CLASS_NAME.fullmatch(widget.name) and not _is_id(widget)


def _is_id(widget):
    return re.fullmatch("[a-z_]+", widget.name) and widget.name not in widget.texts()


def _has_mnemonic(widget):
    """A key may have underscores too, but then they are on screen."""
    plain = widget.name.replace("_", "", 1)
    return plain != widget.name and any(
        plain.startswith(text) and not widget.name.startswith(text) for text in widget.texts()
    )


def _is_part(widget):
    """GTK's own parts of a drop-down, a column view or a spin button go by the name of the whole."""
    return any(
        CONTROLS.search(a.role) and "list" not in a.role and _has_name(a) for a in widget.ancestors()[:4]
    )


def list_ill_named_controls(window):
    """Controls are widgets with such a role, and pictures that take the focus."""
    widgets = window.find_all()
    controls = [widget for widget in widgets if CONTROLS.search(widget.role)]
    assert controls, f"{window!r} has no controls"
    controls += _having("focusable", window.app, [widget for widget in widgets if widget.role == "image"])
    return [_describe(c) for c in controls if _has_mnemonic(c) or not (_has_name(c) or _is_part(c))]


def tab_round(app, window):
    """Presses Tab until the focus is back where it was. Gives the controls that it passed over."""
    widgets = window.find_all(showing=False)
    visited = []
    for _ in range(MOST_TAB_STOPS):
        app.key("Tab")
        focused = _having("focused", app, widgets)[-1:]
        if focused and focused[0] in visited[:-1]:
            break
        visited += focused
    else:
        return [f"no end after {MOST_TAB_STOPS} stops: {visited}"]
    app.key("shift+Tab")

    reached = {widget.node for stop in visited for widget in [stop, *stop.ancestors()]}
    controls = [w for w in window.find_all(role=CONTROLS) if w.role not in ("tab", "progress bar")]
    # An empty list has nothing to stop at.
    controls = [w for w in controls if w.role != "list" or w.find_all(role="list item")]
    return [
        _describe(control)
        for control in _having("sensitive", app, controls)
        if control.node not in reached and not _is_part(control) and control.name not in WINDOW_BUTTONS
    ]
