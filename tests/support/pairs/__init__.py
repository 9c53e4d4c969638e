"""Real architectures under two naming schemes: one folder for each set, and one text file for each pair.

A file starts with comments that say where its truth came from. Each other line is a link:

    h.{0..11}.qkv.<weight|bias>[<24,8|24>] -> h.{0..11}.q.<weight|bias>[<8,8|8>] ... : axis=0

A line stands for several. All its {0..11}, {0..22..2} and {3;5;9} advance together, and so do all its <a|b>.
A target without a shape has that of the first source. A side is empty where a key has no partner. After the
colon come, in this order: unstack=AXIS,LAYER, reshape=SHAPE and permute=AXES, axis=N to join or split,
groups=N and stack=AXIS,LAYERS. `other` stands for a change that no link can make. A line `tied KEY...` names
sources that hold one tensor.
"""

import re
from collections import defaultdict
from pathlib import Path

FOLDER = Path(__file__).parent
NUMBERS = re.compile(r"\{(.*?)\}")
CHOICES = re.compile(r"<(.*?)>")
KEY = re.compile(r"(\S+?)(?:\[([\d,]*)\])?(?:\s|$)")


def _numbers(text):
    return [int(number) for number in text.split(",") if number]


def _list_numbers(text):
    if ".." not in text:
        return text.split(";")
    first, last, step = [*map(int, text.split("..")), 1][:3]
    return [str(number) for number in range(first, last + (1 if step > 0 else -1), step)]


def _expand(line, pattern, list_values):
    pieces = pattern.split(line)
    for values in list(zip(*map(list_values, pieces[1::2]), strict=True)) or [()]:
        yield "".join(text + value for text, value in zip(pieces[::2], [*values, ""], strict=True))


def _add_line(pair, line):
    if line.startswith("tied "):
        pair["tied_source"].append(line.split()[1:])
        return
    keys, _, words = line.partition(" : ")
    sources, targets = (KEY.findall(side + " ") for side in keys.split("->"))
    pair["source"] |= {key: _numbers(shape) for key, shape in sources}
    pair["target"] |= {key: _numbers(shape or (sources[0][1] if sources else "")) for key, shape in targets}
    link = {"from": [key for key, _ in sources], "to": [key for key, _ in targets], "steps": [], "axis": None}
    for name, _, text in (word.partition("=") for word in words.split()):
        values = _numbers(text)
        if name in ("reshape", "permute"):
            link["steps"].append([name, values])
        elif name in ("stack", "unstack"):
            link[name] = {"axis": values[0], "layers" if name == "stack" else "layer": values[1]}
        else:
            link[name] = values[0] if values else True
    if sources and targets:
        pair["truth"].append(link)


def read(path):
    """The pair in a file, for support.matching."""
    pair = {"source": {}, "target": {}, "truth": [], "tied_source": []}
    for folded in Path(path).read_text().splitlines():
        if folded and not folded.startswith("#"):
            for numbered in _expand(folded, NUMBERS, _list_numbers):
                for line in _expand(numbered, CHOICES, lambda text: text.split("|")):
                    _add_line(pair, line)
    return pair


def _list_lines(pair):
    def spell(side, key, usual=None):
        shape = list(pair[side][key])
        return key if shape == usual else f"{key}[{','.join(map(str, shape))}]"

    for link in pair["truth"]:
        words = [("unstack", link["unstack"].values())] if link.get("unstack") else []
        words += link.get("steps", [])
        words += [("axis", [link["axis"]])] if link.get("axis") is not None else []
        words += [("stack", link["stack"].values())] if link.get("stack") else []
        words += [("groups", [link["groups"]])] if link.get("groups") else []
        route = [f"{name}={','.join(map(str, values))}" for name, values in words]
        route += ["other"] * bool(link.get("other"))
        usual = list(pair["source"][link["from"][0]])
        keys = [*(spell("source", key) for key in link["from"]), "->"]
        keys += [spell("target", key, usual) for key in link["to"]]
        yield " ".join(keys + [":"] * bool(route) + route)
    for side, end, form in (("source", "from", "{} ->"), ("target", "to", "-> {}")):
        linked = {key for link in pair["truth"] for key in link[end]}
        yield from (form.format(spell(side, key)) for key in pair[side] if key not in linked)


def _fold(lines, varying, join):
    """Makes one line of all that differ only in what the regular expression `varying` finds."""
    groups = defaultdict(list)
    for line in lines:
        pieces = re.split(f"({varying})", line)
        groups[tuple(pieces[::2])].append(pieces[1::2])
    for texts, rows in groups.items():
        columns = [column[0] if len(set(column)) == 1 else join(column) for column in zip(*rows, strict=True)]
        yield "".join(text + column for text, column in zip(texts, [*columns, ""], strict=True))


def _join_numbers(column):
    step = int(column[1]) - int(column[0])
    text = f"{column[0]}..{column[-1]}" + (f"..{step}" if step != 1 else "")
    return f"{{{text if step and _list_numbers(text) == list(column) else ';'.join(column)}}}"


def write(path, pair, origin):
    """Writes a pair compactly. `origin` says where its names and its truth came from."""
    parameters = (
        r"(?<=[./_])(?:weight|bias|kernel|scale|running_mean|running_var|num_batches_tracked)(?=\[| |$)"
    )
    lines = _fold(_list_lines(pair), parameters + r"|(?<=\[)[\d,]*(?=\])", lambda row: f"<{'|'.join(row)}>")
    lines = [
        *_fold(lines, r"\d+", _join_numbers),
        *(f"tied {' '.join(keys)}" for keys in pair["tied_source"]),
    ]
    Path(path).write_text("".join(f"{line}\n" for line in [f"# {origin}", *lines]))


def list_files(name="*"):
    """The files of the set `name`, or of all sets."""
    return sorted(FOLDER.glob(f"{name}/*.txt"))
