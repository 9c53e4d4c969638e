"""A widget as assistive technology sees it, and what the pointer can do to it."""

import functools
import itertools
import re
import time
from typing import NamedTuple

from support.gui.atspi import NULL_PATH, STATES, WINDOW_COORDS, attribute, method

CENTRE = (0.5, 0.5)
POPOVER_CONTENT = "GtkPopoverContent"
LEAF_ROLES = ("image", "label")
# What GTK 4.8 calls the roles that later versions tell apart.
OLDER_ROLES = {"toggle button": "button", "switch": "checkbox"}


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def __bool__(self):
        return self.width > 0 and self.height > 0

    def __and__(self, other):
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return Box(x, y, max(right - x, 0), max(bottom - y, 0))

    def point(self, at=CENTRE):
        return self.x + int((self.width - 1) * at[0]), self.y + int((self.height - 1) * at[1])


def _clip(box, other):
    """What two boxes have in common. None sets no limit."""
    return other if box is None else box if other is None else box & other


def matches(text, pattern):
    if isinstance(pattern, re.Pattern):
        return bool(pattern.search(text))
    return pattern is None or text == pattern


class Widget:
    """`name`, `role` and `box` (within the window) are as they were when the widget was found.

    Roles are GTK's: window, dialog, button, tab, label, image, list, list item, row, text box, search box,
    checkbox, combo box, menu item, progress bar and so on. `dump` shows them. A position `at` is a pair of
    fractions of the widget's visible width and height.
    """

    def __init__(self, app, node, parent=None):
        self.app, self.node, self.parent = app, node, parent
        self.name, self.role, self.box = "", "application", None
        self._siblings = []

    def __repr__(self):
        return f"<{self.role} {self.name!r}>"

    # Finding

    def find_all(self, name=None, role=None, showing=True):
        """The widgets below this one that match now, in the order of the tree.

        With showing=False that includes those scrolled away or on another page.
        """
        found = [w for w in self._walk(showing) if matches(w.name, name) and matches(w.role, role)]
        mapped = {}
        return [widget for widget in found if not showing or widget._is_mapped(mapped)]

    def find(self, name=None, role=None, showing=True, timeout=None):
        """Waits for a match, and gives the first."""
        what = f"{role or 'a widget'} named {name!r} in {self!r}"
        return self.app.wait(lambda: self.find_all(name, role, showing), what, timeout)[0]

    def wait_gone(self, name=None, role=None):
        self.app.wait(lambda: not self.find_all(name, role), f"{role or 'the widget'} {name!r} to go")

    def texts(self, showing=True):
        """The text of every label below this widget."""
        return [label.name for label in self.find_all(role="label", showing=showing) if label.name]

    def ancestors(self):
        return [self.parent, *self.parent.ancestors()] if self.parent else []

    def ancestor(self, role):
        """The nearest widget of that role around this one, such as a label's "list item" or "row"."""
        return next(widget for widget in self.ancestors() if matches(widget.role, role))

    def dump(self):
        """The named widgets on screen as an outline, for reading."""
        shown = [w for w in self.find_all() if w.name and not re.fullmatch(r"(Gtk|Adw|Sut)[A-Z]\w+", w.name)]
        return "\n".join(
            f"{'  ' * sum(a in shown for a in w.ancestors())}{w.role} {w.name!r} {tuple(w.box or ())}"
            for w in shown
        )

    # Reading the present state

    def has_state(self, state):
        """One of atspi.STATES, such as "sensitive", "selected", "checked", "pressed" or "focused"."""
        bits = self.app.bus.ask(method(self.node, "Accessible.GetState"))
        return bool(bits and bits[0] >> STATES[state] & 1)

    def text(self):
        """The contents of an entry or a label, or else the accessible name."""
        count = self.app.bus.ask(attribute(self.node, "Text.CharacterCount"))
        if count is None:
            return self.app.bus.ask(attribute(self.node, "Accessible.Name"))
        return self.app.bus.ask(method(self.node, "Text.GetText", "(ii)", 0, count))

    def description(self):
        return self.app.bus.ask(attribute(self.node, "Accessible.Description"))

    def value(self):
        """The number in a progress bar, slider or spin button."""
        return self.app.bus.ask(attribute(self.node, "Value.CurrentValue"))

    def screen_box(self):
        """The visible part on the screen, once the widget has stopped moving."""
        seen = [None]

        def is_still():
            seen.append(self._measure())
            return seen[-1] and seen[-1] == seen[-2]

        self.app.wait(is_still, f"{self!r} to be on screen")
        return seen[-1]

    def screenshot(self, path):
        return self.app.desktop.screenshot(path, self.screen_box())

    # Acting

    def _avoid_double_click(self, point):
        """GTK takes a press within 0.4 s of the last, on the same spot, for a double click."""
        if point == self.app.last_press:
            time.sleep(0.45)
        self.app.last_press = point

    def hover(self, at=CENTRE):
        x, y = self.screen_box().point(at)
        # A window that was behind a modal one learns where the pointer is only when it moves inside.
        self.app.xdotool("mousemove", x - 1, y)
        self.app.sync()
        self.app.xdotool("mousemove", x, y)

    def click(self, at=CENTRE, button=1, count=1, hold=None):
        """Waits until the widget is sensitive. `hold` is a modifier such as "ctrl"."""
        self.app.wait(lambda: self.has_state("sensitive"), f"{self!r} to be sensitive")
        self._avoid_double_click(self.screen_box().point(at))
        self.hover(at)
        click = ["click", "--repeat", count, "--delay", 30, button]
        self.app.xdotool(*(["keydown", hold, *click, "keyup", hold] if hold else click))

    def scroll(self, notches, at=CENTRE, hold=None):
        """Turns the wheel: down if `notches` is positive."""
        self.click(at, button=5 if notches > 0 else 4, count=abs(notches), hold=hold)

    def set_text(self, text):
        """Clicks an entry and replaces what it holds, by pasting."""
        self.click()
        self.app.key("ctrl+a")
        if text:
            self.app.paste(str(text))
        else:
            self.app.key("BackSpace")
        self.app.wait(lambda: self.text() == str(text), f"{self!r} to hold {text!r}")

    def drag_to(self, target, at=CENTRE, target_at=CENTRE, drop=True):
        """With drop=False the button stays down over the target, until App.drop."""
        (x, y), (to_x, to_y) = self.screen_box().point(at), target.screen_box().point(target_at)
        self._avoid_double_click((x, y))
        self.app.xdotool("mousemove", x, y, "mousedown", 1)
        # GTK starts no drag in the first moments after a press, and sees none in a single jump.
        time.sleep(0.2)
        for step in range(1, 9):
            self.app.xdotool("mousemove", x + (to_x - x) * step // 8, y + (to_y - y) * step // 8)
        for nudge in (1, 0):
            time.sleep(0.1)
            self.app.xdotool("mousemove", to_x + nudge, to_y)
        if drop:
            self.app.drop()

    def activate(self):
        """Does the widget's first action without the pointer, as a screen reader would."""
        assert self.app.bus.ask(method(self.node, "Action.DoAction", "(i)", 0)), f"{self!r} has no action"
        self.app.sync()

    # The tree

    def _walk(self, showing):
        """Every descendant, parents first. With `showing`, those that have no visible area are left out."""
        self._read_boxes([self, *self.ancestors()])
        visible = {self: self._visible_box() if self.parent else None}
        children = {}
        level = [self]
        while level:
            level = [widget for widget in level if widget.role not in LEAF_ROLES]
            nodes = self.app.bus.ask_all([method(w.node, "Accessible.GetChildren") for w in level])
            found = [Widget(self.app, n, w) for w, own in zip(level, nodes, strict=True) for n in own or []]
            # In libadwaita 1.9, each page of a view stack also lists the children of the later pages.
            found = list({child.node: child for child in found}.values())
            self._read_boxes(found)
            found = [child for child in found if not showing or child.box is None or child.box]
            self._read_names(found)
            level = []
            for child in found:
                around = None if child.name == POPOVER_CONTENT else visible[child.parent]
                visible[child] = _clip(child.box, around)
                if visible[child] or not showing:
                    child._siblings = children.setdefault(child.parent, [])
                    child._siblings.append(child)
                    level.append(child)

        def below(widget):
            for child in children.get(widget, []):
                yield child
                yield from below(child)

        return list(below(self))

    def _read_boxes(self, widgets):
        requests = [method(w.node, "Component.GetExtents", "(u)", WINDOW_COORDS) for w in widgets]
        for widget, box in zip(widgets, self.app.bus.ask_all(requests), strict=True):
            widget.box = box and Box(*box)

    def _read_names(self, widgets):
        names = self.app.bus.ask_all([attribute(w.node, "Accessible.Name") for w in widgets])
        roles = self.app.bus.roles([widget.node for widget in widgets])
        for widget, name, role in zip(widgets, names, roles, strict=True):
            widget.name, widget.role = name or "", OLDER_ROLES.get(role, role or "")
            # GTK 4.8 joins the name of an entry to the label that holds its mnemonic.
            if role != "label" and (twice := re.fullmatch(r"(.+) \1", widget.name)):
                widget.name = twice[1]
        # GTK 4.8 calls a widget without a name by its type. See tests/gui/true-bounds.c for later versions.
        unnamed = [widget for widget in widgets if not widget.name and widget.role not in LEAF_ROLES]
        types = self.app.bus.ask_all([attribute(w.node, "Accessible.AccessibleId") for w in unnamed])
        for widget, name in zip(unnamed, types, strict=True):
            widget.name = (name or "").replace("_", "")

    def _surface_chain(self):
        """This widget and its ancestors, up to the popover or the window that they are drawn in."""
        chain = [self]
        while chain[-1].parent.parent and not (len(chain) > 1 and chain[-2].name == POPOVER_CONTENT):
            chain.append(chain[-1].parent)
        return chain

    def _visible_box(self):
        return functools.reduce(_clip, (widget.box for widget in self._surface_chain()))

    def _is_mapped(self, known):
        """GTK 4.8 leaves a hidden page or row where it last was, and only a hit test tells it apart."""
        if self.parent is None or self.parent.parent is None:
            return True
        if self not in known:
            known[self] = self.parent._is_mapped(known) and (not self._may_be_stale() or self._can_be_hit())
        return known[self]

    def _may_be_stale(self):
        if not self.box or self.app.desktop.has_true_bounds:
            return False
        overlaps = (self.box & other.box for other in self._siblings if other is not self and other.box)
        return any(min(overlap.width, overlap.height) > 2 for overlap in overlaps)

    def _can_be_hit(self):
        points = [self.box.point(at) for at in itertools.product((0, 0.3, 0.5, 1), repeat=2)]
        hits = self.app.bus.ask_all(
            [method(self.node, "Component.GetAccessibleAtPoint", "(iiu)", *p, WINDOW_COORDS) for p in points]
        )
        return any(hit and hit[1] != NULL_PATH for hit in hits)

    def _measure(self):
        chain = self._surface_chain()
        self._read_boxes(chain)
        surface, visible = chain[-1], self._visible_box()
        window = self.box and surface.box and self.app.x_window(surface)
        if not window or not visible:
            return None
        x = window.box.x + (window.box.width - surface.box.width) // 2 - surface.box.x
        y = window.box.y + (window.box.height - surface.box.height) // 2 - surface.box.y
        return visible._replace(x=visible.x + x, y=visible.y + y)
