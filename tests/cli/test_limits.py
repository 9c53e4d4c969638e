"""Past a limit there is a clear refusal, and small files that unfold end well, all in 1 GiB of memory."""

import gzip
import json
import re
import shutil
import struct

import msgpack
import pytest

from support import crafted, paths
from support.crafted import gguf_head, gguf_text, pickled_tensor, pickled_text, write

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
UNITS = {"SUT_KIB": KIB, "SUT_MIB": MIB, "SUT_GIB": GIB}


def read_limits():
    header = (paths.SOURCE / "src/core/io/sut-limits.h").read_text()
    formulas = re.findall(r"#define SUT_MAX_(\w+) (.+)", header)
    return {name: eval(formula.replace("(gint64)", ""), dict(UNITS)) for name, formula in formulas}


MAX = read_limits()
LONG_KEY = "k" * (MAX["KEY_LENGTH"] + 1)
TOO_MANY = MAX["ENTRIES"] + 1
TOO_DEEP = MAX["NESTING"] + 1
TOO_MANY_AXES = [1] * (MAX["RANK"] + 1)
# Lists that are each within the limit, and together past that of an index's values.
FULL_LISTS = MAX["NODES"] // MAX["ENTRIES"] + 1
BACKTRACKING = "(a|aa)+$"


def spell(limit):
    """As messages have it, but for the separators of thousands."""
    value = MAX[limit]
    if not limit.endswith(("_SIZE", "_LENGTH")):
        return str(value)
    return f"{value // MIB}.0 MiB" if value >= MIB else f"{value // KIB}.0 KiB"


@pytest.fixture(scope="session")
def caps():
    """A sanitizer reserves terabytes of addresses, so its build runs without the cap on memory."""
    return ["prlimit", "--cpu=120", *([] if paths.SANITIZER else [f"--as={GIB}"])]


@pytest.fixture
def capped(cli, caps):
    return lambda *arguments, **options: cli(*arguments, prefix=caps, **options)


def framed(text):
    return struct.pack("<Q", len(text)) + text


def repeated(item, count):
    return b"[" + (item + b",") * (count - 1) + item + b"]"


def zip_directory(path, count, size):
    end64 = struct.pack("<IQHHIIQQQQ", 0x06064B50, 44, 45, 45, 0, 0, count, count, size, 4)
    locator = struct.pack("<IIQI", 0x07064B50, 0, 4 + size, 1)
    return write(path, b"PK\3\4", size, end64, locator, b"PK\5\6" + bytes(18))


def gguf_pair(kind, *value):
    return gguf_head(0, 1), gguf_text("key"), struct.pack("<I", kind), *value


def gguf_list(kind, count):
    return struct.pack("<IQ", kind, count)


def msgpack_list(count):
    return b"\xdd" + struct.pack(">I", count)


def msgpack_under(key, *value):
    return b"\x81\xa1a\x81\xdb", struct.pack(">I", len(key)), key, *value


def msgpack_array(shape):
    payload = b"\x93" + msgpack_list(len(shape)) + bytes(shape) + b"\xa5uint8\xc4\x01\x00"
    return b"\xc7" + bytes([len(payload), 1]) + payload


def shard_index(path, files):
    return write(path / "model.safetensors.index.json", json.dumps({"weight_map": dict(enumerate(files))}))


def repeating_shards(path):
    tensor = pickled_tensor([MAX["REPEATED_ELEMENTS"]], [0])
    index = shard_index(path, "01")
    for name in "01":
        crafted.pytorch(path / name, b"}" + pickled_text(name) + tensor + b"s")
    return index.parent


def hollow_index(path, keys):
    """A T5X index whose arrays have no chunks, and each as many elements as the limit allows."""
    layout = {"shape": [MAX["ABSENT_ELEMENTS"]], "chunks": [GIB], "compressor": None}
    spec = {"driver": "zarr", "dtype": "uint8", "kvstore": {"path": "w"}, "metadata": layout}
    write(path.parent / "w/.zarray", crafted.zarray(**layout))
    return write(path, msgpack.packb(dict.fromkeys(keys, spec))).parent


def hollow_shards(path):
    for name in "01":
        hollow_index(path / name, [name])
    return shard_index(path, "01").parent


def hollow_items(path):
    for item in "ab":
        crafted.orbax(path / item, description=crafted.zarray([MAX["ABSENT_ELEMENTS"]], [GIB]))
    return path


def stray_file_for_a_chunk(path):
    shape = [MAX["ABSENT_ELEMENTS"] + 1]
    write(path / "w/stray", "no chunk")
    return crafted.orbax(path, description=crafted.zarray(shape, shape))


def front_coded(length, count):
    """Names that each repeat the whole of the one before."""
    columns = [count], [length] * (count - 1), [length], [0] * (count - 1), [0] * count
    return crafted.OCDBT_SETTINGS + b"".join(crafted.varints(*column) for column in columns) + b"n" * length


WIDE = "k" * 60_000
HALF = MAX["INDEX_SIZE"] // 2 + 1

# For each kind of file, and each limit that it can pass: how to write one that just does.
CHECKPOINTS = {
    "safetensors": {
        "RANK": lambda path: crafted.safetensors(path, {"w": TOO_MANY_AXES}),
        "KEY_LENGTH": lambda path: crafted.safetensors(path, {LONG_KEY: [1]}),
        "NESTING": lambda path: write(path, framed(b'{"a":' + b"[" * 9_000_000)),
        "ENTRIES": lambda path: write(path, framed(b"{" + b'"a":{},' * (TOO_MANY - 1) + b'"a":{}}')),
        "NODES": lambda path: write(
            path, framed(b'{"a":%b}' % repeated(repeated(b"0", MAX["ENTRIES"]), FULL_LISTS))
        ),
    },
    "shards": {
        "SHARDS": lambda path: shard_index(path, map(str, range(MAX["SHARDS"] + 1))),
        "REPEATED_ELEMENTS": repeating_shards,
        "ABSENT_ELEMENTS": hollow_shards,
    },
    "pytorch": {
        "RANK": lambda path: crafted.pytorch(path, pickled_tensor(TOO_MANY_AXES, TOO_MANY_AXES)),
        "NESTING": lambda path: crafted.pytorch(path, b"N" + b"\x85" * 1_000_000),
        "KEY_LENGTH": lambda path: crafted.pytorch(path, b"}" + pickled_text(LONG_KEY) + b"Ns"),
        "KEYS_SIZE": lambda path: crafted.pytorch(path, b"}%b(%bls" % (pickled_text(WIDE), b"N" * 100_000)),
        "ENTRIES": lambda path: crafted.pytorch(path, b"(" + b"N" * TOO_MANY + b"t"),
        "OPCODES": lambda path: crafted.pytorch(path, b"]0" * (MAX["OPCODES"] // 2) + b"N" * 20),
        "REPEATED_ELEMENTS": lambda path: crafted.pytorch(
            path, pickled_tensor([MAX["REPEATED_ELEMENTS"] + 2], [0])
        ),
    },
    "pytorch-lists": {"ENTRIES": lambda path: crafted.pytorch(path, (b"](" + b"]" * 1000 + b"e") * 30_000)},
    "pytorch-copies": {
        "ENTRIES": lambda path: crafted.pytorch(
            path,
            b"ccollections\nOrderedDict\nq\0NN\x86q\1(%bl\x85q\2%b" % (b"h\1" * 50_000, b"h\0h\2R" * 50_000),
        )
    },
    "pytorch-legacy": {
        "INDEX_SIZE": lambda path: write(
            path, crafted.LEGACY_PREAMBLE, *(b"B\0\0\1\0", 64 * KIB) * (MAX["INDEX_SIZE"] // 65536), b"."
        )
    },
    "zip": {
        "ENTRIES": lambda path: zip_directory(path, TOO_MANY, 46 * TOO_MANY),
        "INDEX_SIZE": lambda path: zip_directory(path, 1, MAX["INDEX_SIZE"] + 1),
    },
    "npy": {"RANK": lambda path: write(path, crafted.npy(TOO_MANY_AXES, b"\0"))},
    "npz": {
        "DESCRIPTION_SIZE": lambda path: crafted.archive(
            path, {"w.npy": crafted.npy([0], padding=MAX["DESCRIPTION_SIZE"])}
        )
    },
    "gguf": {
        "RANK": lambda path: write(path, gguf_head(1, 0), gguf_text("w"), struct.pack("<I", 65), 1000),
        "KEY_LENGTH": lambda path: write(path, gguf_head(1, 0), gguf_text(LONG_KEY), 1000),
        "ENTRIES": lambda path: write(path, gguf_head(TOO_MANY, 0), 32 * TOO_MANY),
        "NESTING": lambda path: write(path, *gguf_pair(9, gguf_list(9, 1) * 100_000)),
        "NODES": lambda path: write(
            path,
            *gguf_pair(9, gguf_list(9, FULL_LISTS), *(gguf_list(0, 4_000_000), 4_000_000) * FULL_LISTS),
        ),
        "INDEX_SIZE": lambda path: write(
            path, *gguf_pair(9, gguf_list(8, 2), *(struct.pack("<Q", HALF), HALF) * 2)
        ),
        "SHARDS": lambda path: write(
            path, gguf_head(0, 1), gguf_text("split.count"), struct.pack("<II", 4, MAX["SHARDS"] + 1)
        ),
    },
    "flax": {
        "RANK": lambda path: write(path, *msgpack_under("w", msgpack_array(TOO_MANY_AXES))),
        "NESTING": lambda path: write(path, b"\x81\xa1a" * 1_000_000, b"\0"),
        "KEY_LENGTH": lambda path: write(path, *msgpack_under(LONG_KEY, b"\0")),
        "KEYS_SIZE": lambda path: write(path, *msgpack_under(WIDE, msgpack_list(100_000), 100_000)),
        "ENTRIES": lambda path: write(
            path, *msgpack_under("w", b"\x92", *(msgpack_list(TOO_MANY // 2), TOO_MANY // 2) * 2)
        ),
        "INDEX_SIZE": lambda path: write(
            path, *msgpack_under("w", b"\x92", *(b"\xc6" + struct.pack(">I", HALF), HALF) * 2)
        ),
    },
    "t5x": {
        "NODES": lambda path: write(
            path / "checkpoint",
            *msgpack_under(
                "metadata", msgpack_list(FULL_LISTS), *(msgpack_list(4_000_000), 4_000_000) * FULL_LISTS
            ),
        ).parent,
    },
    "orbax": {
        "NESTING": lambda path: crafted.orbax(path, ["a"] * TOO_DEEP),
        "KEY_LENGTH": lambda path: crafted.orbax(path, [LONG_KEY]),
    },
    "zarr": {
        "RANK": lambda path: crafted.orbax(path, description=crafted.zarray(TOO_MANY_AXES, TOO_MANY_AXES)),
        "CHUNKS": lambda path: crafted.orbax(path, description=crafted.zarray([MAX["CHUNKS"] + 1], [1])),
        "ABSENT_ELEMENTS": lambda path: crafted.orbax(
            path, description=crafted.zarray([MAX["ABSENT_ELEMENTS"] + 1], [GIB])
        ),
        "DESCRIPTION_SIZE": lambda path: crafted.orbax(
            path, description=crafted.zarray([1], [1]) + " " * MAX["DESCRIPTION_SIZE"]
        ),
    },
    "zarr-stray": {"ABSENT_ELEMENTS": stray_file_for_a_chunk},
    "t5x-arrays": {"ABSENT_ELEMENTS": lambda path: hollow_index(path / "checkpoint", "ab")},
    "orbax-items": {"ABSENT_ELEMENTS": hollow_items},
    "ocdbt": {
        "OCDBT_NODE_SIZE": lambda path: crafted.ocdbt(path, crafted.zstd_of_zeros(2 * GIB), compressed=True),
        "INDEX_SIZE": lambda path: crafted.ocdbt(path, front_coded(60_000, 20_000)),
    },
}

TOKENIZERS = {
    ("spiece.model", "PIECES"): lambda: [b"\n\x03\n\x01a" * (MAX["PIECES"] + 1)],
    ("tokenizer.json", "ENTRIES"): lambda: [b'{"model":{"vocab":%b}}' % repeated(b'["a",0]', TOO_MANY)],
    ("tokenizer.json", "INDEX_SIZE"): lambda: [b"{" + b" " * 1000, MAX["INDEX_SIZE"]],
    ("vocab.json", "ENTRIES"): lambda: [b"{" + b'"a":0,' * (TOO_MANY - 1) + b'"a":0}'],
    ("vocab.txt", "LINES"): lambda: [b"a\n" * (MAX["LINES"] + 1)],
}


def assert_refused(result, path, limit):
    error = result.json()["error"]
    assert error["code"] == "limit", error["message"]
    assert path.name in error["message"]
    assert f"limit of {spell(limit)}" in error["message"].replace("\xa0", " ")


@pytest.mark.parametrize(
    ("kind", "limit"), [(kind, limit) for kind, writers in CHECKPOINTS.items() for limit in writers]
)
def test_a_checkpoint_past_a_limit(capped, tmp_path, kind, limit):
    path = CHECKPOINTS[kind][limit](tmp_path / "excess")
    assert_refused(capped("ls", path, "--json", status=2), path, limit)


@pytest.mark.parametrize(("name", "limit"), TOKENIZERS)
def test_a_tokenizer_past_a_limit(capped, tmp_path, name, limit):
    path = write(tmp_path / name, *TOKENIZERS[name, limit]())
    assert_refused(capped("encode", path, write(tmp_path / "text", "a\n"), "--json", status=2), path, limit)


@pytest.mark.parametrize("limit", ["LINES", "INDEX_SIZE"])
@pytest.mark.parametrize("kind", ["recipe", "ids", "mapping"])
def test_a_text_past_a_limit(capped, tmp_path, sample_base, kind, limit):
    content = ["1\n" * (MAX["LINES"] + 1)] if limit == "LINES" else ["1\n" * 100, MAX["INDEX_SIZE"]]
    path = write(tmp_path / "excess", *content)
    steps = {
        "recipe": ["-f", path],
        "ids": ["-e", "vocab-trim --ids excess"],
        "mapping": ["-e", f"template '{sample_base}'", "-e", "link --map excess"],
    }
    assert_refused(capped("ls", sample_base, *steps[kind], "--json", status=2), path, limit)


def test_a_gin_file_past_the_limit(capped, tmp_path, sample_base):
    path = write(tmp_path / "excess.gin", "a=1\n" * (MAX["GIN_SIZE"] // 4 + 1))
    result = capped("ls", sample_base, "--config", path, "-e", "vocab-add new", "--json", status=2)
    assert_refused(result, path, "GIN_SIZE")


def test_a_safetensors_header_past_the_formats_own_limit(capped, tmp_path):
    path = write(tmp_path / "excess", struct.pack("<Q", 100_000_001), b"{", 100_000_000)
    assert "excess claims a header above the 100 MB" in capped("ls", path, status=2).stderr


def test_what_is_just_within_the_limits_opens(capped, tmp_path):
    key, shape = LONG_KEY[1:], TOO_MANY_AXES[1:]
    [tensor] = capped("ls", crafted.safetensors(tmp_path / "a", {key: shape}), "--json").json()["tensors"]
    assert (tensor["key"], tensor["shape"]) == (key, shape)
    deep = crafted.pytorch(tmp_path / "b", pickled_tensor([1], [1]) + b"\x85" * MAX["NESTING"])
    assert capped("ls", deep, "--json").json()["tensors"][0]["key"] == "/".join("0" * MAX["NESTING"])


@pytest.mark.memory
def test_a_tenth_of_the_largest_pytorch_file_opens_in_a_tenth_of_the_memory(cli, tmp_path):
    count = 50_000
    # As torch.save() does, this spells out once what all tensors have in common.
    shared = b"%bq\0%bq\1" % (pickled_text("storage"), pickled_text("cpu"))
    pair = (
        b"%bctorch._utils\n_rebuild_tensor_v2\n((h\0ctorch\nByteStorage\n%bh\1M\x58\2tQ"
        b"K\0K\2M\x2c\1\x86M\x2c\1K\1\x86\x89ccollections\nOrderedDict\n)RtR"
    )
    pairs = (
        pair % (pickled_text(f"model.layers.0.mlp.experts.{i}.down_proj.weight"), pickled_text(str(i)))
        for i in range(count)
    )
    storages = dict.fromkeys(range(count), bytes(600))
    path = crafted.pytorch(tmp_path / "many.pt", shared + b"00}(" + b"".join(pairs) + b"u", storages)
    assert f"experts.{count - 1}." in cli("ls", path, prefix=["prlimit", f"--data={GIB // 10}"]).stdout


def test_a_graph_with_more_paths_than_can_be_listed(capped, tmp_path):
    path = crafted.pytorch(tmp_path / "doubling.pt", pickled_tensor([1], [1]) + b"2\x86" * 100)
    assert "too many ways to list" in capped("edit", path, "-o", "copy.pt").stderr
    assert (tmp_path / "copy.pt").stat().st_size < 10 * KIB


def test_an_index_that_names_one_shard_in_many_ways(capped, tmp_path):
    crafted.safetensors(tmp_path / "shard", {str(i): [0] for i in range(20_000)})
    index = shard_index(tmp_path, ("./" * i + "shard" for i in range(1000)))
    assert "in an earlier shard too" in capped("ls", index, status=2).stderr


def test_zip_members_that_overlap(capped, tmp_path):
    data = crafted.archive(tmp_path / "a.npz", {"w.npy": crafted.npy([0], padding=100_000)}).read_bytes()
    start, end = data.index(b"PK\1\2"), data.index(b"PK\5\6")
    records = b"".join(data[start:end].replace(b"w.npy", b"%c.npy" % name) for name in b"abc")
    path = write(tmp_path / "b.npz", data[:start], records, b"PK\5\6\0\0\0\0\3\0\3\0")
    write(path, path.read_bytes(), struct.pack("<IIH", len(records), start, 0))
    assert "zip directory does not match" in capped("ls", path, status=2).stderr


@pytest.mark.parametrize("codec", ["gzip", "zstd"])
def test_a_chunk_unpacks_no_further_than_its_shape(capped, tmp_path, codec):
    path = crafted.orbax(tmp_path / "tree", description=crafted.zarray([4], [4], {"id": codec, "level": 1}))
    write(path / "w/0", crafted.zstd_of_zeros(64 * GIB) if codec == "zstd" else gzip.compress(bytes(MIB)))
    assert "w/0 is damaged: it does not decompress" in capped("ls", path, "--hash", status=2).stderr


def test_a_gzipped_line_without_end(capped, tmp_path, sample_base):
    path = write(tmp_path / "text.gz", gzip.compress(b"a" * MIB) * 2048)
    assert "text.gz has a line of over 64 MiB" in capped("encode", sample_base, path, status=2).stderr


def test_a_pattern_that_backtracks(capped, tmp_path, sample_base):
    text = "a" * 100 + "b"
    model = crafted.safetensors(tmp_path / "model", {text: [1]})
    assert BACKTRACKING in capped("ls", model, "-e", f"rename '{BACKTRACKING}' x --regex", status=2).stderr
    assert "No key matches" in capped("ls", model, "-e", f"drop {'*a' * 30}c", status=2).stderr

    tokenizer = json.loads((sample_base / "tokenizer.json").read_text())
    tokenizer["normalizer"] = {"type": "Replace", "pattern": {"Regex": BACKTRACKING}, "content": ""}
    write(tmp_path / "tokenizer.json", json.dumps(tokenizer))
    write(tmp_path / "text", f"{text}\n" * 1000)
    assert BACKTRACKING in capped("encode", "tokenizer.json", "text", status=2).stderr


def test_a_gin_block_with_an_endless_name(capped, tmp_path, sample_base):
    model = shutil.copytree(sample_base, tmp_path / "model")
    write(model / "config.gin", "n" * MIB, ":\n", " a=1\n" * 100_000)
    assert capped("ls", model, "-e", "vocab-add new", "--json").json()["tensors"]


def test_too_little_memory_is_a_message(cli, caps, tmp_path):
    if len(caps) < 3:
        pytest.skip("a build with a sanitizer cannot run under a cap on addresses")
    path = write(tmp_path / "large", *msgpack_under("w", msgpack_list(3_000_000), 3_000_000))
    for size in (100, 150, 200):
        assert "not enough memory" in cli.error("ls", path, prefix=["prlimit", f"--as={size * MIB}"])


def test_the_manual_states_every_limit():
    manual = (paths.SOURCE / "docs/safety.md").read_text()
    stated = {}
    for number, unit, name in re.findall(r"^\|[^|]+\| ([\d,^]+) ?(\w*) \|[^|]*\| `(\w+)` \|$", manual, re.M):
        scale = {"": 1, "KiB": KIB, "MiB": MIB, "million": 10**6}[unit]
        stated[name] = eval(number.replace(",", "").replace("^", "**")) * scale
    assert stated == MAX
