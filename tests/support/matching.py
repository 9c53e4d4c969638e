"""Scores `suture-cli match` on a pair of naming schemes.

A pair is a dict: `source` and `target` ({key: shape}), and `truth`, a list of {from, to, axis, steps}. A
target key is *linked* if it has the true sources and part, and *exact* if it also gets the same array.
"""

import json
import math
import random
import struct
from collections import Counter, defaultdict

PROBES = 8


def write_sparse(path, shapes):
    """A safetensors file of zeros that takes no room on disk."""
    header, size = {}, 0
    for key, shape in sorted(shapes.items()):
        end = size + 2 * math.prod(shape)
        header[key] = {"dtype": "F16", "shape": list(shape), "data_offsets": [size, end]}
        size = end
    text = json.dumps(header).encode()
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        file.truncate(8 + len(text) + size)
    return path


def _undo_steps(shape, steps):
    """The shape after `steps`, and a function from an index in the result to the index that it had before."""
    shapes = [tuple(shape)]
    for name, values in steps:
        shapes.append(tuple(values) if name == "reshape" else tuple(shapes[-1][axis] for axis in values))

    def undo(index):
        for (name, values), before, after in reversed(list(zip(steps, shapes, shapes[1:], strict=False))):
            if name == "permute":
                index = [index[values.index(axis)] for axis in range(len(before))]
            else:
                place = 0
                for number, size in zip(index, after, strict=True):
                    place = place * size + number
                index = _unravel(place, before)
        return index

    return shapes[-1], undo


def _unravel(place, shape):
    return [place // math.prod(shape[axis + 1 :]) % size for axis, size in enumerate(shape)]


def _trace(pair, link, key, index):
    """The source and the index that `link` takes an element of `key` from. Real arrays would be too large."""
    index, sources, axis = list(index), link["from"], link.get("axis")
    stack, unstack = link.get("stack"), link.get("unstack")
    if stack:
        count = len(sources) // stack["layers"]
        sources = sources[index.pop(stack["axis"]) * count :][:count]
    groups = link.get("groups", 1)
    if axis is not None:
        outer = axis + bool(stack and stack["axis"] <= axis)
        runs = [pair["target"][part][outer] // groups for part in link["to"]]
        group, index[axis] = divmod(index[axis], runs[link["to"].index(key)])
        index[axis] += sum(runs[: link["to"].index(key)])
    for source in sources:
        shape = [size for i, size in enumerate(pair["source"][source]) if not unstack or i != unstack["axis"]]
        shape, undo = _undo_steps(shape, link.get("steps", []))
        if axis is None or index[axis] < shape[axis] // groups:
            if axis is not None:
                index[axis] += group * shape[axis] // groups
            index = undo(index)
            if unstack:
                index.insert(unstack["axis"], unstack["layer"])
            return source, index
        index[axis] -= shape[axis] // groups
    raise AssertionError(f"{link} does not fill {key}")


def _list_layers(link):
    """`match` gives one link for all the layers that it unstacks."""
    layers = link.get("unstack", {}).get("layers")
    if not layers:
        return [link]
    count, axis = len(link["to"]) // layers, link["unstack"]["axis"]
    return [
        link | {"to": link["to"][n * count :][:count], "unstack": {"axis": axis, "layer": n}}
        for n in range(layers)
    ]


def _by_target(links):
    return {key: layer for link in links for layer in _list_layers(link) for key in layer["to"]}


def _list_probes(shape):
    places = random.Random(0)
    return [_unravel(places.randrange(math.prod(shape)), shape) for _ in range(PROBES if len(shape) else 0)]


def _get_part(link, end, key):
    return link[end].index(key) if link.get("axis") is not None and len(link[end]) > 1 else None


class _Truth:
    def __init__(self, pair):
        self.pair, self.links = pair, _by_target(pair["truth"])
        self.leaders = {key: group[0] for group in pair.get("tied_source", []) for key in group}

    def lead(self, key):
        return self.leaders.get(key, key)

    def has(self, key):
        return key in self.links

    def is_linked(self, key, link):
        first, second = (
            ([*map(self.lead, one["from"])], _get_part(one, "to", key), one.get("unstack"))
            for one in (link, self.links[key])
        )
        return first == second

    def has_element(self, key, link, index):
        if self.links[key].get("other"):
            return False
        found, true = (_trace(self.pair, one, key, index) for one in (link, self.links[key]))
        return (self.lead(found[0]), found[1]) == (self.lead(true[0]), true[1])


class _TruthBackwards(_Truth):
    """A link is right if the true link of the other direction undoes it."""

    def __init__(self, pair):
        super().__init__(pair["undoes"])
        self.backwards, self.users = pair, defaultdict(list)
        for link in self.pair["truth"]:
            for key in link["from"]:
                self.users[self.lead(key)] += link["to"]

    def has(self, key):
        return self.lead(key) in self.users

    def is_linked(self, key, link):
        users = self.users[self.lead(key)]
        true = self.links[users[0]]
        if true.get("axis") is None and not true.get("unstack") and not true.get("stack"):
            return len(link["from"]) == 1 and link["from"][0] in users
        if true.get("unstack") and len(true["from"]) > 1:
            return link["from"] == users and link["to"] == true["from"]
        if true.get("stack"):
            layer = true["from"].index(key) * true["stack"]["layers"] // len(true["from"])
            return link["from"] == users and (link.get("unstack") or {}).get("layer") == layer
        return link["from"] == users and _get_part(link, "to", key) == _get_part(true, "from", key)

    def has_element(self, key, link, index):
        source, moved = _trace(self.backwards, link, key, index)
        if self.links[source].get("other"):
            return False
        origin, back = _trace(self.pair, self.links[source], source, moved)
        return (self.lead(origin), back) == (self.lead(key), index)


def reverse(pair):
    """The way back from the pair's target to its source."""
    return {"source": pair["target"], "target": pair["source"], "undoes": pair}


def judge(pair, links):
    """{target key: verdict}: exact, linked, wrong or unanswered, with "sure " before it where it was sure."""
    truth, found = (_TruthBackwards if "undoes" in pair else _Truth)(pair), _by_target(links)
    verdicts = {}
    for key, shape in pair["target"].items():
        if key not in found:
            verdicts[key] = "unanswered" if truth.has(key) else "exact"
            continue
        link, verdict = found[key], "wrong"
        if truth.has(key) and truth.is_linked(key, link):
            exact = all(truth.has_element(key, link, index) for index in _list_probes(shape))
            verdict = "exact" if exact else "linked"
        verdicts[key] = f"sure {verdict}" if link["sure"] else verdict
    return verdicts


def match(cli, pair):
    source = write_sparse(cli.folder / "source.safetensors", pair["source"])
    target = write_sparse(cli.folder / "target.safetensors", pair["target"])
    return cli.json("match", source, target)["links"]


def shares(verdicts):
    """The shares of keys that are linked, exact, sure and exact, and sure but not exact."""
    counts = Counter(verdicts)
    total = counts.total()
    exact = counts["exact"] + counts["sure exact"]
    return {
        "linked": (exact + counts["linked"] + counts["sure linked"]) / total,
        "exact": exact / total,
        "sure": counts["sure exact"] / total,
        "misleading": (counts["sure linked"] + counts["sure wrong"]) / total,
    }


def assert_good(cli, pair, linked=0.95, exact=0.90, misleading=0.005):
    """Holds the matcher to its targets, and `link --auto` to the links that it is sure of."""
    links = match(cli, pair)
    verdicts = judge(pair, links)
    faults = {key: verdict for key, verdict in verdicts.items() if not verdict.endswith("exact")}
    score = shares(verdicts.values())
    assert score["linked"] >= linked, faults
    assert score["exact"] >= exact, faults
    assert score["misleading"] < misleading, faults

    steps = [
        "template target.safetensors",
        "link --auto",
        "conform --missing template --mismatch template --extra drop",
    ]
    edit = ["edit", "source.safetensors", "-o", "out.safetensors", "--dry-run"]
    account = cli.json(*edit, *(word for step in steps for word in ("-e", step)))
    sure = {key for link in links if link["sure"] for key in link["to"]}
    assert set(account["kept_from_template"]) == set(pair["target"]) - sure
    return score
