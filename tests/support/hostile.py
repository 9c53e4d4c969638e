"""Models in which every name would do something, were it not kept as text."""

import json
import shutil
import struct

from support import crafted, paths

NAMES = [
    '<b>bold</b> & <span foreground="red">',
    "</td></title><script>alert(1)</script><img src=x onerror=alert(1)>",
    "&amp; &#27; &unknown;",
    "\x1b[2J\x1b]0;title\x07\x9b31m\u202eright",
    "two\nlines\r\tand a tab\u2028",
    '=HYPERLINK("#A1"),;|',
    "+1",
    "@SUM(A1)",
    "-2+3",
    '\'quoted\' """ `id` $(touch made) \\',
    '"); open("made", "w"); ("',
    "%s%n%999d {n} {0} * # _mnemonic",
    " spaces around ",
    "--force",
]
# Not UTF-8: only a pickle, a zip, GGUF and the file system can hold it.
BROKEN = "stray \udcff\udcc3 bytes"
FOLDER = "<i>&'\"\x1b[31m\n=%s \udcff"


def snapshot(folder):
    """The content of every file below it, by name."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write_model(folder, suffix="", shift=0):
    """A tensor under each name, the names as values and as pieces, and a table with a row for each piece.

    `suffix` is added to the keys, and `shift` to the numbers.
    """
    pieces = ["<unk>", *NAMES, *"abc▁"]
    shapes = {name + suffix: (2, 3 + i) for i, name in enumerate([*NAMES, BROKEN])}
    shapes["shared.weight"] = len(pieces), 4
    opcodes, storages = b"}", {}
    for i, (key, (rows, columns)) in enumerate(shapes.items()):
        count = rows * columns
        storages[i] = struct.pack(f"<{count}f", *(n / 8 + i + shift for n in range(count)))
        tensor = crafted.pickled_tensor([rows, columns], [columns, 1], str(i), count)
        opcodes += crafted.pickled_text(key) + tensor + b"s"
    text = "".join([*NAMES, BROKEN, str(shift)])
    opcodes += crafted.pickled_text("note " + NAMES[0]) + crafted.pickled_text(text) + b"s"
    folder.mkdir()
    crafted.pytorch(folder / "pytorch_model.bin", opcodes, storages)

    tokenizer = json.loads((paths.SAMPLE_BASE / "tokenizer.json").read_text())
    tokenizer |= {"added_tokens": [], "post_processor": None}
    tokenizer["model"] |= {"vocab": [[piece, -1.5] for piece in pieces], "unk_id": 0}
    config = {name: f"{name}{shift}" for name in NAMES} | {"vocab_size": len(pieces), "model_type": NAMES[0]}
    crafted.write(folder / "tokenizer.json", json.dumps(tokenizer))
    crafted.write(folder / "config.json", json.dumps(config))
    crafted.write(folder / f"{FOLDER}{suffix}.txt", text)
    return folder


def stamps(folder):
    """Differs once anything at or below it has been written, made or removed."""
    return {path: (path.stat().st_mtime_ns, path.stat().st_ctime_ns) for path in [folder, *folder.rglob("*")]}


def write_busy_recipe(folder):
    """For the model folder/base: steps that name files, and change weights, tokenizer and configuration."""
    shutil.copytree(paths.SAMPLE_BASE, folder / "base")
    shutil.copytree(paths.SAMPLE_FINETUNE, folder / "finetune")
    crafted.write(folder / "corpus.txt", "The dog sees the horse.\n")
    crafted.write(folder / "links.csv", "shared.weight,shared.weight\n")
    steps = [
        "template base",
        "link --map links.csv",
        "link --same",
        "conform",
        "take shared.weight --from base",
        "merge base",
        "vocab-align finetune",
        "vocab-trim --corpus corpus.txt",
        "vocab-add new",
        "config dropout_rate 0.25",
        "metadata author me",
        "cast '*' float16",
    ]
    return crafted.write(folder / "busy.recipe", "\n".join(steps))
