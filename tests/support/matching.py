"""Scores `suture-cli match` on a pair of naming schemes.

A pair is a dict: `source` and `target` ({key: shape}), and `truth`, a list of {from, to, axis, steps}. A
target key is *linked* if it has the true sources and part, and *exact* if it also gets the same array.
"""

import json
import math
import struct
from collections import Counter

import numpy as np

PROBES = 257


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


def _trace(shape, steps):
    """The shape after `steps`, and where some of its elements came from. Real arrays would be too large."""
    shapes = [tuple(shape)]
    for name, values in steps:
        shapes.append(tuple(values) if name == "reshape" else tuple(shapes[-1][axis] for axis in values))
    places = np.random.default_rng(0).integers(math.prod(shape), size=PROBES)
    for (name, values), before, after in reversed(list(zip(steps, shapes, shapes[1:], strict=False))):
        if name == "permute":
            index = np.unravel_index(places, after)
            places = np.ravel_multi_index([index[values.index(axis)] for axis in range(len(before))], before)
    return shapes[-1], places.tolist()


def _by_target(pair, links):
    leaders = {key: group[0] for group in pair.get("tied_source", []) for key in group}
    found = {}
    for link in links:
        axis = link.get("axis")
        for part, key in enumerate(link["to"]):
            sources = [leaders.get(source, source) for source in link["from"]]
            origin = sources, (part, len(link["to"])) if axis is not None else None
            found[key] = origin, (axis, _trace(pair["source"][link["from"][0]], link.get("steps", []))), link
    return found


def judge(pair, links):
    """{target key: verdict}: exact, linked, wrong or unanswered, with "sure " before it where it was sure."""
    truth, found = _by_target(pair, pair["truth"]), _by_target(pair, links)
    verdicts = {}
    for key in pair["target"]:
        if key not in found:
            verdicts[key] = "unanswered" if key in truth else "exact"
            continue
        origin, moves, link = found[key]
        verdict = "wrong"
        if key in truth and truth[key][0] == origin:
            verdict = "exact" if truth[key][1] == moves else "linked"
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


def assert_good(cli, pair):
    """Holds the matcher to its targets, and `link --auto` to the links that it is sure of."""
    links = match(cli, pair)
    verdicts = judge(pair, links)
    faults = {key: verdict for key, verdict in verdicts.items() if not verdict.endswith("exact")}
    score = shares(verdicts.values())
    assert score["linked"] >= 0.95, faults
    assert score["exact"] >= 0.90, faults
    assert score["misleading"] < 0.005, faults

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
