"""`link --map` on files that people have sorted, annotated or taken from other tools."""

import json
import random
import re

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

MAP = ["-e", "template b.safetensors", "-e", "link --map map"]
CONFORM = ["-e", "conform --missing template --mismatch template --extra drop"]
ROTATED = {"one": "two", "two": "three", "three": "one"}


@pytest.fixture
def save(tmp_path):
    def save(a, b):
        generator = np.random.default_rng(0)
        for name, shapes in ("a", a), ("b", b):
            arrays = {key: generator.normal(size=shape).astype(np.float32) for key, shape in shapes.items()}
            save_file(arrays, tmp_path / f"{name}.safetensors")
        return load_file(tmp_path / "a.safetensors")

    return save


@pytest.fixture
def read(cli, save, tmp_path):
    """Reads a map between two models whose keys are alike, so that only the file tells the sides apart."""
    save(dict.fromkeys(ROTATED, (2, 2)), dict.fromkeys([*ROTATED, "own"], (2, 2)))

    def read(text, status=0):
        (tmp_path / "map").write_text(text, newline="")
        result = cli("mapping", "a.safetensors", *MAP, *CONFORM, status=status)
        said = re.sub(r"warning: (Dropped|\d+ keys? \w+ not linked).*\n", "", result.stderr)
        return said if status else (result.json()["mapping"], said)

    return read


def test_an_export_may_be_sorted(cli, save, tmp_path):
    layers = {f"h.{n}.{part}": (2, 3) for n in range(12) for part in "qkv"}
    save(layers | {"q": 2, "k": 2, "v": 2, "b": 1}, {"all": (12, 6, 3), "qkv": 6, "b": 1})
    rules = ["link 'h.{n}.q' 'h.{n}.k' 'h.{n}.v' --to all --stack n", "link q k v --to qkv", "link --same"]
    steps = [*MAP[:2], *(word for rule in rules for word in ("-e", rule))]
    cli("mapping", "a.safetensors", *steps, *CONFORM, "-o", "map.csv")
    wanted = cli.hashes("a.safetensors", *steps, "-e", "conform")
    heading, *rows = (tmp_path / "map.csv").read_text().splitlines()

    shuffled = random.Random(0).sample(rows, len(rows))
    from_pandas = [row + ".0" if row[-1].isdigit() else row for row in shuffled]
    for lines in [heading, *sorted(rows)], sorted([heading, *rows]), [heading, *from_pandas]:
        (tmp_path / "map").write_text("\n".join(lines))
        assert cli.hashes("a.safetensors", *MAP, "-e", "conform") == wanted

    (tmp_path / "map").write_text("\n".join(line.rpartition(",")[0] for line in [heading, *rows]))
    assert cli.hashes("a.safetensors", *MAP, "-e", "conform") == wanted
    assert (
        "in the order of their rows"
        in cli("edit", "a.safetensors", *MAP, "-e", "conform", "--dry-run").stdout
    )


@pytest.mark.parametrize(
    "heading",
    [
        "new_key,old_key",
        "new name,old name",
        "Target name,Source name",
        "template,model",
        "after,before",
        "newKey,oldKey",
        "new model,old model",
        "new name (HF),old name (timm)",
        "new_name,timm",
        "to,from",
    ],
)
def test_headings_are_understood_by_their_words(read, heading):
    rows = "".join(f"\n{to},{source}" for source, to in ROTATED.items())

    assert read(heading + rows) == (ROTATED, "")


def test_a_link_is_not_taken_for_headings(cli, save, tmp_path):
    save({"a": 1, "new_w": 1, "c": 1}, {"b": 1, "old_w": 1, "d": 1})
    for text in "a,b\nc,d", "new_w,old_w\nc,d", "new_w,old_typo\nc,d", "from,to\nnew_x,old_x\nc,d":
        (tmp_path / "map").write_text(text)
        wanted = dict(row.split(",") for row in text.split() if row in ("a,b", "c,d", "new_w,old_w"))

        assert cli.json("mapping", "a.safetensors", *MAP, *CONFORM)["mapping"] == wanted


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("alt,neu\none,two", "“alt” was taken as the model’s keys and “neu”"),
        (",0,1\n0,one,two", "“0” was taken as the model’s keys and “1”"),
        ("\t0\t1\n0\tone\ttwo", "“0” was taken as the model’s keys and “1”"),
        ("from,to,T,empty,notes\none,two,1,,transposed", "2 columns of the file are ignored: T, notes."),
        ("from,to,operations,why\none,two,transpose,because", "ignored: why."),
        ("one,two,,8", "ignored: column 4."),
        ('[{"from": "one", "to": "two", "T": true}]', "ignored: T."),
        ("\r\none,two\r\n\r\ntwo;three\r\nown,", "the others have: two;three (line 4)."),
        ("one,two\ntwo three", "two three (line 2)"),
        ("one,two\nsix,one", "six (line 2)"),
        ("six,own,transpose\none,two,transpose", "six (line 1)"),
    ],
)
def test_nothing_is_passed_over_in_silence(read, text, warning):
    mapping, said = read(text)

    assert mapping == {"one": "two"}
    assert warning in said and "keys of their side" not in said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to,needs_transpose\none,two,False\ntwo,one,True", "line 3: There seem to be operations"),
        ("from,to,operations,doPermute\none,two,,yes", "under “doPermute”"),
        ('\nfrom,to,operations\n"a\nb",,\n\none,two,flip', "line 6: “flip” is not an operation"),
        ("one,two\ntwo,one,reshape=5", "line 2: "),
        ('one,two\n\n"two,one', "a quote on line 3"),
        ("0,one,two\n1,two,one", "line 1: The key “two” is in the third column"),
        ("own,one", "the other way round"),
        ("from,to,operations,position\none,own,join=0,1\ntwo,own,join=0,1", "line 3: “two” needs a position"),
        ("from,to,operations,position\none,own,join=0,\ntwo,own,join=0,1", "line 2: “one” needs a position"),
        ("from,to,operations,position\none,own,join=0,first", "line 2: A position must be"),
        ('[{"from": ["one"], "to": ["two"], "then": [], "sure": false}]', "are unsure"),
        ('[{"from": ["one"], "to": ["two"], "then": [], "sure": true, "unstack": {"layers": 0}}]', "Item 1"),
    ],
)
def test_a_fault_is_named_with_its_line(read, text, message):
    assert message in read(text, status=2)


@pytest.mark.parametrize("back", [False, True])
def test_the_output_of_match_is_a_map(cli, save, tmp_path, back):
    fused, apart = {"norm.weight": 4, "odd.weight": (3, 5)}, {"norm.weight": 4, "odd.weight": (5, 3)}
    fused["layers.mlp.up.weight"] = (3, 8, 4)
    fused["attn.qkv.weight"] = (6, 4)
    apart |= {f"layers.{n}.mlp.up.weight": (8, 4) for n in range(3)}
    apart |= {f"attn.{part}.weight": (2, 4) for part in ("query", "key", "value")}
    save(*((apart, fused) if back else (fused, apart)))
    found = cli.json("match", "a.safetensors", "b.safetensors", status=None)
    for link in found["links"]:
        link["sure"] = link["to"] != ["odd.weight"]
    (tmp_path / "map").write_text(json.dumps(found))
    rules = [
        "link 'layers.{n}.mlp' --to layers.mlp --stack n"
        if back
        else "link layers.mlp --to 'layers.{n}.mlp' --unstack n",
        "link attn.query attn.key attn.value --to attn.qkv"
        if back
        else "link attn.qkv --to attn.query attn.key attn.value --axis 0",
    ]

    wanted = cli.hashes(
        "a.safetensors", *MAP[:2], "-e", rules[0], "-e", rules[1], "-e", "link --same", *CONFORM
    )
    assert cli.hashes("a.safetensors", *MAP, *CONFORM) == wanted
    assert "1 unsure link" in cli("mapping", "a.safetensors", *MAP, *CONFORM).stderr
