"""Text files as people save them give the clean file's result, or a message that says why not."""

import json
import shlex
import shutil

import pytest

from support import crafted, paths
from support.crafted import write

FOLDER = "Mes modèles (été)"
BOM = "\ufeff"

# What an editor does to any text.
SAVED = {
    "bom": lambda text: (BOM + text).encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: (BOM + text).replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": lambda text: (BOM + text).encode("utf-16-be"),
    "utf-16-unmarked": lambda text: text.encode("utf-16-le"),
    "no-final-newline": lambda text: text.rstrip("\n").encode(),
    "blank-lines-after": lambda text: (text + "\n\n").encode(),
    "trailing-spaces": lambda text: text.replace("\n", "  \n").encode(),
}
# What may also happen where the place of a line means nothing.
SPACED = {
    "blank-lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
}

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "dog", "café", "##s"]
PIECES = {"<|endoftext|>": 0, "t": 1, "h": 2, "e": 3, "th": 4, "the": 5, "Ġ": 6, "é": 7}
GIN = """import seqio
VOCABULARY = @seqio.SentencePieceVocabulary()  # café
seqio.SentencePieceVocabulary:
  sentencepiece_model_file = 'gs://bucket/spiece.model'
  extra_ids = 8
network.T5Config.vocab_size = 184
"""


def on_sample(*options):
    """Reads the file with these options of `ls`, in which {} stands for it."""

    def read(cli, path):
        arguments = [str(path) if word == "{}" else word.format(shlex.quote(str(path))) for word in options]
        return cli.hashes(paths.SAMPLE_BASE, *arguments)

    return read


def read_mapping(cli, path):
    crafted.safetensors(path.parent / "a", {"één": [1], "two": [1], "unused": [1]})
    crafted.safetensors(path.parent / "b", {"one": [1], "twee": [1]})
    steps = ["-e", "template b", "-e", f"link --map {path.name}", "-e", "conform --extra drop"]
    result = cli("mapping", "a", *steps, cwd=path.parent)
    return result.json()["links"], "not keys" in result.stderr


def read_tokenizer(cli, path):
    if path.name in ("vocab.json", "merges.txt"):
        for name in {"vocab.json", "merges.txt"} - {path.name}:
            write(path.parent / name, FILES[name][0])
        path = path.with_name("vocab.json")
    text = write(path.parent / "text", "the dogs café\n")
    return cli.json("encode", path, text), cli.json("align", path, path)["rows"]


def edit_with_config(cli, path):
    """The configuration as it is written back."""
    model = shutil.copytree(paths.SAMPLE_BASE, path.parent / "model", dirs_exist_ok=True)
    shutil.copy(path, model)
    cli("edit", model, "-e", "vocab-align " + shlex.quote(str(paths.SAMPLE_FINETUNE)), "-o", "out", "--force")
    text = (cli.folder / "out" / path.name).read_text(encoding="utf-8")
    return json.loads(text) if path.suffix == ".json" else text.split()


def edit_with_gin(cli, path):
    if not (path.parent / "checkpoint_1").exists():
        cli(
            "edit",
            paths.SAMPLE_BASE,
            "--format",
            "t5x",
            "--no-side-files",
            "-o",
            path.parent / "checkpoint_1",
        )
        shutil.copy(paths.SAMPLE_BASE / "spiece.model", path.parent)
    tokenizer = shlex.quote(str(paths.SAMPLE_FINETUNE / "spiece.model"))
    cli("edit", path.parent, "-e", f"vocab-align {tokenizer}", "-o", "out", "--force")
    text = (cli.folder / "out/config.gin").read_text(encoding="utf-8")
    assert "vocab_size = 144" in text
    return text.split()


def sample_text(name):
    return json.dumps(json.loads((paths.SAMPLE_BASE / name).read_text()), indent=1, ensure_ascii=False) + "\n"


# The clean text, how to get a result from it, and whether lines may be spaced out.
FILES = {
    "steps.recipe": (
        "# suture recipe 1\nkeep 'shared.*'\nrename shared.weight 'é t'\n",
        on_sample("-f", "{}"),
        True,
    ),
    "ids.txt": ("20\n31\n142\n", on_sample("-e", "vocab-trim --ids {}"), True),
    "ids.json": ("[\n20,\n31,\n142\n]\n", on_sample("-e", "vocab-trim --ids {}"), True),
    "corpus.txt": ("The dog sees.\nDer Bär läuft.\n", on_sample("-e", "vocab-trim --corpus {}"), True),
    "corpus.jsonl": (
        '{"text": "The dog sees."}\n{"text": "Der Bär läuft."}\n',
        on_sample("-e", "vocab-trim --corpus {}"),
        True,
    ),
    "links.csv": ("from,to\néén,one\ntwo,twee\n", read_mapping, True),
    "links.json": ('{\n"één": "one",\n"two": "twee"\n}\n', read_mapping, True),
    "config.json": (sample_text("config.json"), edit_with_config, True),
    "tokenizer_config.json": (sample_text("tokenizer_config.json"), edit_with_config, True),
    "config.gin": (GIN, edit_with_gin, True),
    "tokenizer.json": (sample_text("tokenizer.json"), read_tokenizer, True),
    "vocab.json": (json.dumps(PIECES, indent=0, ensure_ascii=False) + "\n", read_tokenizer, True),
    "merges.txt": ("#version: 0.2\nt h\nth e\n", read_tokenizer, True),
    "vocab.txt": ("\n".join(WORDS) + "\n", read_tokenizer, False),
}


@pytest.mark.parametrize("name", FILES)
def test_however_it_was_saved(cli, tmp_path, name):
    text, read, may_be_spaced = FILES[name]
    wanted = read(cli, write(tmp_path / "clean" / name, text))
    ways = SAVED | (SPACED if may_be_spaced else {})
    wrong = []
    for way, save in ways.items():
        try:
            if read(cli, write(tmp_path / FOLDER / name, save(text))) != wanted:
                wrong.append(way)
        except (AssertionError, ValueError) as error:
            wrong.append(f"{way}: {str(error).splitlines()[1:2] or error}")
    assert wrong == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ids.txt", "Ids to keep\n\n20\n31\n142\n"),
        ("ids.txt", "id\n20\n31\n142\n"),
        ("ids.txt", "20, 31, 142"),
        ("ids.txt", "20;31;142"),
        ("ids.txt", "Kept tokens;;\n;;\npiece;id;count\na;20;7\nb;31;8\nc;142;9\n"),
        ("links.csv", "één,one\ntwo,twee\n"),
        ("links.csv", "Old and new names\n\nSource;Target\néén;one\n;\ntwo;twee\n"),
        ("links.csv", "Names, old and new\nfrom\tto\néén\tone\ntwo\ttwee\n"),
        ("links.csv", "Names,2026\nfrom,to\néén,one\ntwo,twee\n"),
        ("links.csv", 'sep=;\n"note";"to";"from"\n"a, b";"one";"één"\n;"twee";"two"\n'),
        ("links.csv", "from | to\néén | one\ntwo | twee\n"),
    ],
)
def test_titles_headings_and_separators(cli, tmp_path, name, text):
    clean, read, _ = FILES[name]
    assert read(cli, write(tmp_path / FOLDER / name, text)) == read(cli, write(tmp_path / name, clean))


@pytest.mark.parametrize("name", ["steps.recipe", "links.csv", "vocab.txt", "config.gin"])
def test_another_encoding_is_named(cli, tmp_path, name):
    text, read, _ = FILES[name]
    with pytest.raises(AssertionError, match=rf"{name} is not UTF-8 text at line \d"):
        read(cli, write(tmp_path / FOLDER / name, text.encode("cp1252")))


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("links.json", "{", "// links\n{", "not valid JSON at line 1"),
        ("tokenizer.json", "{", "```json\n{", "tokenizer.json is not a tokenizer"),
        ("tokenizer.json", '"unk_id": 2', '"unk_id": "2"', "unk_id is not a whole number"),
        ("config.json", "\n}", ",\n}", "not valid JSON at line"),
    ],
)
def test_what_is_no_longer_json_is_named(cli, tmp_path, name, old, new, message):
    text, read, _ = FILES[name]
    with pytest.raises(AssertionError, match=message):
        read(cli, write(tmp_path / FOLDER / name, text.replace(old, new, 1)))


def test_an_id_with_a_decimal_point_moves(cli, tmp_path, sample_base):
    write(tmp_path / "config.json", '{"vocab_size": 184, "forced_bos_token_id": 142.0}')
    write(tmp_path / "ids.txt", "142")
    cli("edit", sample_base, "--config", "config.json", "-e", "vocab-trim --ids ids.txt", "-o", "out")
    rows = cli.json("align", sample_base, "out")["rows"]
    assert rows[json.loads((tmp_path / "out/config.json").read_text())["forced_bos_token_id"]] == 142


def test_an_id_that_could_be_two_is_named(cli, tmp_path, sample_base):
    write(tmp_path / "ids.txt", "20\n1,031\n")
    assert "“1,031” in" in cli.error("ls", sample_base, "-e", "vocab-trim --ids ids.txt")


@pytest.mark.parametrize("text", [",0\n0,20\n1,31\n", "20\t7\n31\t8\n", "0;20;7\n1;31;8\n"])
def test_columns_of_numbers_without_a_heading_are_not_all_taken_for_ids(cli, tmp_path, sample_base, text):
    write(tmp_path / "ids.txt", text)
    assert "several columns" in cli.error("ls", sample_base, "-e", "vocab-trim --ids ids.txt")
