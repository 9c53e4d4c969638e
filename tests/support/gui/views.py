"""Reading and steering the views."""

import re


def row(app, tree, name):
    """The row of the tree called `tree` whose first cell reads `name`."""
    return app.find(tree).find(name, role="label").ancestor(re.compile("^(row|list item)$"))


def names(app, tree):
    """The first cell of each row on screen."""
    rows = app.find(tree).find_all(role=re.compile("^(row|list item)$"))
    return [texts[0] for texts in (each.texts() for each in rows) if texts and texts[0] != "Key"]


def go_to(app, key):
    """Selects the first leaf that a search for `key` finds."""
    app.key("ctrl+f")
    app.paste(key)
    app.wait(lambda: app.find(role="search box").text() == key, "the key to be pasted")
    app.key("Return")


def figure(app, caption):
    """Waits for the figure under `caption`, and gives its text."""

    def read():
        cells = app.find_all(caption, role="grid cell")
        texts = cells[0].texts() if cells else []
        return len(texts) == 2 and texts[1] != "…" and texts[1]

    return app.wait(read, f"the figure {caption!r}")


def region(heatmap):
    """Waits for an exact picture, and gives its first and last index and its least and greatest value."""
    pattern = re.compile(r"Shows \[(.*)\] to \[(.*)\], with values from (\S+) to (\S+)\.")
    match = heatmap.app.wait(lambda: pattern.fullmatch(heatmap.description() or ""), "an exact picture")
    first, last = (tuple(map(int, index.split(", "))) for index in match.group(1, 2))
    return first, last, float(match[3]), float(match[4])


def readouts(app):
    """The index and the value above each heatmap."""
    pattern = re.compile(r"^\[(.*)\] = (\S+)( · .*)?$")
    found = [pattern.match(label.name) for label in app.find_all(pattern, role="label")]
    return [(tuple(map(int, match[1].split(", "))), float(match[2])) for match in found]
