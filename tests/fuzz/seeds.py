"""The inputs that each fuzz target starts from. fuzz.h says how one input holds several files."""

import base64
import gzip
import io
import json
import os
import pickle
import re
import struct
import subprocess
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SAMPLE = ROOT / "data/sample/finetune"
SHARED = Path(os.environ.get("SUTURE_SHARED", ROOT.parent / "shared"))
OCDBT_NODE_SIZE = 1024

Seeds = Iterator[tuple[str, bytes]]


def compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def join(parts: dict[str, bytes]) -> bytes:
    return b"".join(b"\n@@@ %s\n%s" % (name.encode(), data) for name, data in parts.items())


def read_folder(folder: Path) -> dict[str, bytes]:
    parts = {
        str(path.relative_to(folder)): path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }
    return {
        name: re.sub(rb"\n +", b"", data) if data.startswith(b"{") else data for name, data in parts.items()
    }


def without_length(safetensors: bytes) -> bytes:
    end = 8 + int.from_bytes(safetensors[:8], "little")
    return safetensors[8:end] + b"\0" + safetensors[end:]


def from_zip(data: bytes) -> Seeds:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {info.filename: archive.read(info) for info in archive.infolist() if info.CRC != 0}
        for member in archive.infolist():
            data = data.replace(struct.pack("<I", member.CRC), bytes(4))
    yield "zip", data
    if any(name.endswith("/data.pkl") for name in members):
        yield "pickle", join({name.split("/", 1)[1]: content for name, content in members.items()})
    for name, content in members.items():
        if name.endswith(".npy"):
            yield "npy", content[10:] if content[6] == 1 else content


def from_file(path: Path) -> Seeds:
    data = path.read_bytes()
    if zipfile.is_zipfile(path):
        yield "zip", data
        yield from from_zip(data)
    elif path.suffix == ".safetensors":
        yield "safetensors", data
        yield "safetensors", without_length(data)
    elif path.suffix in (".gguf", ".npy"):
        yield path.suffix[1:], data
    elif path.suffix in (".pt", ".pth", ".bin"):
        yield "pickle", join({"legacy.pt": data})
    elif path.suffix != ".json":
        yield "msgpack", data


def from_folder(folder: Path) -> Seeds:
    parts = read_folder(folder)
    if "manifest.ocdbt" in parts:
        yield "ocdbt", join(parts)
    elif any(name.endswith(".gguf") for name in parts):
        yield "gguf", join(parts)
    elif any(name.endswith(".index.json") for name in parts):
        yield (
            "safetensors",
            join({n: without_length(d) if n.endswith(".safetensors") else d for n, d in parts.items()}),
        )
    else:
        yield "zarr", join(parts)
    for description in sorted([*folder.rglob(".zarray"), *folder.rglob("zarr.json")])[:6]:
        yield "zarr", join(read_folder(description.parent))
    if "checkpoint" in parts:
        yield "msgpack", parts["checkpoint"]


def from_path(path: Path) -> Seeds:
    return from_folder(path) if path.is_dir() else from_file(path)


def written_by_suture(cli: Path) -> Seeds:
    """A tiny model in each format that Suture writes."""
    header = compact(
        {
            "__metadata__": {"format": "pt"},
            "target/weight": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]},
            "target/bias": {"dtype": "F16", "shape": [2], "data_offsets": [24, 28]},
            "step": {"dtype": "I32", "shape": [], "data_offsets": [28, 32]},
        }
    )
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "model.safetensors")
        source.write_bytes(struct.pack("<Q", len(header)) + header + bytes(range(32)))
        outputs = [["a.pt"], ["a.npz"], ["a.msgpack"], ["shards/", "--shard-size", "24"]]
        outputs += [[name, "--format", name] for name in ("t5x", "orbax")]
        for output in outputs:
            subprocess.run([cli, "edit", source, "-o", *output], cwd=folder, check=True, capture_output=True)
        for path in sorted(Path(folder).iterdir()):
            yield from from_path(path)


def from_corpus() -> Seeds:
    """The conformance cases, which the real libraries wrote, where they are present."""
    for expectation in sorted(SHARED.glob("corpus/*/*.expect.json")):
        yield from from_path(expectation.with_name(expectation.name.removesuffix(".expect.json")))
    for path in sorted(SHARED.glob("jobs/**/*.gin")):
        yield "gin", path.read_bytes()


def pickles_and_zips() -> Seeds:
    loop: list[object] = []
    loop.append(loop)
    values = {
        "a": [1, 2.5, None, (True, b"x")],
        2**70: {frozenset([1])},
        (1, 2): 1j,
        "b": bytearray(3),
        "c": loop,
    }
    for protocol in range(6):
        yield "pickle", pickle.dumps(values, protocol)
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open("a/data.pkl", "w", force_zip64=True) as member:
            member.write(pickle.dumps(values, 2))
        archive.writestr("a/version", "3\n")
    yield from from_zip(data.getvalue())


def zarray(compressor: object = None, order: str = "C") -> bytes:
    layout = {"shape": [3, 3], "chunks": [2, 2], "dtype": "<i2", "order": order, "fill_value": 0}
    return compact(
        layout | {"zarr_format": 2, "compressor": compressor, "filters": None, "dimension_separator": "."}
    )


def arrays() -> Seeds:
    yield "zarr", join({".zarray": zarray(), "0.0": bytes(range(8)), "1.1": bytes(8)})
    yield (
        "zarr",
        join({".zarray": zarray({"id": "gzip", "level": 1}, "F"), "0.1": gzip.compress(bytes(8), mtime=0)}),
    )
    raw = {"name": "bytes", "configuration": {"endian": "little"}}
    sharding = {"chunk_shape": [1, 2], "codecs": [raw], "index_codecs": [raw, {"name": "crc32c"}]}
    description = {
        "zarr_format": 3,
        "node_type": "array",
        "shape": [3, 2],
        "data_type": "int16",
        "fill_value": 0,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [2, 2]}},
        "chunk_key_encoding": {"name": "default"},
        "codecs": [{"name": "sharding_indexed", "configuration": sharding}],
    }
    yield (
        "zarr",
        join({"zarr.json": compact(description), "c/0/0": bytes(8) + struct.pack("<4QI", 0, 4, 4, 4, 0)}),
    )


def numbers(*values: int) -> bytes:
    out = bytearray()
    for value in values:
        while value >= 0x80:
            out.append(value & 0x7F | 0x80)
            value >>= 7
        out.append(value)
    return bytes(out)


def ocdbt_stores() -> Seeds:
    """Bare bodies, laid out as at the top of sut-ocdbt.c."""

    def strings(*texts: bytes, has_parts: bool = True) -> bytes:
        zeros = [0] * len(texts)
        return numbers(len(texts), *zeros[1:], *map(len, texts), *(zeros if has_parts else [])) + b"".join(
            texts
        )

    array = zarray()
    leaf = numbers(0) + strings(b"data") + strings(b"a/.zarray", b"a/0.0", has_parts=False)
    leaf += numbers(len(array), 8, 0, 1, 0, 2) + array
    inner = numbers(1) + strings(b"leaf.node") + strings(b"a/") + numbers(0, 0, OCDBT_NODE_SIZE)
    manifest = (
        bytes(16)
        + numbers(0, 100, 100, 4, 0)
        + strings(b"root.node")
        + numbers(1, 1, 1, 0, 0, OCDBT_NODE_SIZE)
    )
    parts = {"manifest.ocdbt": manifest, "root.node": inner, "leaf.node": leaf, "data": bytes(range(16))}
    yield "ocdbt", join(parts)
    entry = {"key_metadata": [{"key": "a", "key_type": 2}], "value_metadata": {"value_type": "np.ndarray"}}
    yield (
        "ocdbt",
        join(parts | {"_METADATA": compact({"tree_metadata": {"('a',)": entry}, "use_ocdbt": True})}),
    )


def ggufs() -> Seeds:
    def text(value: str) -> bytes:
        return struct.pack("<Q", len(value.encode())) + value.encode()

    def texts(*values: str) -> bytes:
        return struct.pack("<IIQ", 9, 8, len(values)) + b"".join(map(text, values))

    for model, block_type in (("llama", 8), ("gpt2", 2), ("bert", 12), ("t5", 14)):
        metadata = {
            "general.alignment": struct.pack("<II", 4, 32),
            "tokenizer.ggml.model": struct.pack("<I", 8) + text(model),
            "tokenizer.ggml.tokens": texts("<unk>", "a", "b", "ab"),
            "tokenizer.ggml.merges": texts("a b"),
            "tokenizer.ggml.scores": struct.pack("<IIQ4f", 9, 6, 4, 0, -1, -2, -3),
            "tokenizer.ggml.token_type": struct.pack("<IIQ4i", 9, 5, 4, 2, 1, 1, 1),
        }
        head = b"GGUF" + struct.pack("<IQQ", 3, 1, len(metadata))
        head += b"".join(text(key) + value for key, value in metadata.items())
        head += text("token_embd.weight") + struct.pack("<IQQIQ", 2, 256, 1, block_type, 0)
        yield "gguf", head + bytes(-len(head) % 32) + bytes(range(256)) + bytes(32)


def charsmap() -> bytes:
    """The rules a → "A ", b → "" and ab → "é", as a double array."""
    units = [0] * 128
    units[0] = 0x60 << 10
    for place, label, children, value in ((1, "a", 0x70, 0), (2, "b", 0x20, 2), (0x12, "b", 0x30, 3)):
        units[place] = (place ^ children) << 10 | 0x100 | ord(label)
        units[children] = 1 << 31 | value
    return struct.pack("<I128I", 512, *units) + "A \0é\0".encode()


def field(number: int, value: int | bytes) -> bytes:
    return (
        numbers(number << 3, value)
        if isinstance(value, int)
        else numbers(number << 3 | 2, len(value)) + value
    )


def sentencepiece_models(table: bytes) -> Iterator[bytes]:
    types = {"<unk>": 2, "</s>": 3, "▁": 1, "a": 1, "b": 1, "ab": 1, "▁ab": 5, "<x>": 4, "<extra_id_0>": 1}
    pieces = b"".join(
        field(1, field(1, text.encode()) + b"\x15" + struct.pack("<f", -len(text)) + field(3, kind))
        for text, kind in types.items()
    )
    for algorithm in (1, 2, 3, 4):
        yield pieces + field(2, field(3, algorithm)) + field(3, field(2, table if algorithm == 1 else b""))
    yield (SAMPLE / "spiece.model").read_bytes()


def tokenizer_documents(table: bytes) -> Iterator[bytes]:
    words = ["<unk>", "a", "b", "ab", "##b", "▁", "Ġ", "<0x41>"]
    vocab = {word: index for index, word in enumerate(words)}
    models: list[object] = [
        {"type": "Unigram", "unk_id": 0, "vocab": [[word, -1.5] for word in words], "byte_fallback": True},
        {"type": "BPE", "vocab": vocab, "merges": ["a b"], "unk_token": "<unk>", "fuse_unk": True},
        {"type": "BPE", "vocab": vocab, "merges": [["a", "##b"]], "continuing_subword_prefix": "##"},
        {"type": "WordPiece", "vocab": vocab, "unk_token": "<unk>", "max_input_chars_per_word": 100},
        {"type": "WordLevel", "vocab": vocab, "unk_token": "<unk>"},
    ]
    normalizers: list[object] = [
        {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(table).decode()},
        {
            "type": "Sequence",
            "normalizers": [{"type": kind} for kind in ("NFKC", "Lowercase", "StripAccents", "Nmt")],
        },
        {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": "▁"},
        {"type": "BertNormalizer", "clean_text": True, "handle_chinese_chars": True, "lowercase": True},
        {"type": "Sequence", "normalizers": [{"type": "Prepend", "prepend": "▁"}, {"type": "Strip"}]},
    ]
    splitters: list[object] = [
        {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": True},
        {"type": "ByteLevel", "add_prefix_space": True, "use_regex": True},
        {"type": "Split", "pattern": {"Regex": r"\p{L}+|\s"}, "behavior": "MergedWithNext", "invert": False},
        {"type": "Sequence", "pretokenizers": [{"type": "BertPreTokenizer"}, {"type": "Digits"}]},
        {"type": "CharDelimiterSplit", "delimiter": " "},
    ]
    ends = {"</s>": {"id": "</s>", "ids": [8], "tokens": ["</s>"]}}
    processors: list[object] = [
        {"type": "TemplateProcessing", "single": [{"SpecialToken": {"id": "</s>"}}], "special_tokens": ends},
        {"type": "RobertaProcessing", "sep": ["</s>", 8], "cls": ["<unk>", 0]},
    ]
    for index, model in enumerate(models):
        yield compact(
            {
                "added_tokens": [
                    {"id": 8, "content": "</s>", "special": True, "lstrip": True, "normalized": True}
                ],
                "padding": {"pad_id": 0, "pad_token": "<unk>"},
                "normalizer": normalizers[index],
                "pre_tokenizer": splitters[index],
                "post_processor": processors[index % 2],
                "model": model,
            }
        )


def tokenizers() -> Seeds:
    table = charsmap()
    text = {"text": "ab  a b é </s>".encode()}
    yield "charsmap", join({"charsmap": table} | text)
    sets = [{"spiece.model": model} for model in sentencepiece_models(table)]
    sets += [{"tokenizer.json": document} for document in tokenizer_documents(table)]
    sets.append({"vocab.txt": b"[PAD]\n[UNK]\n[CLS]\n[SEP]\na\n##b\nthe\n"})
    sets.append(
        {
            "vocab.json": compact({"a": 0, "b": 1, "ab": 2, "Ġ": 3, "b</w>": 4}),
            "merges.txt": b"#version\na b\n",
        }
    )
    settings = {"added_tokens_decoder": {"9": {"content": "<y>"}}, "eos_token": "</s>", "extra_ids": 1}
    around = {
        "tokenizer_config.json": compact(settings),
        "config.json": compact({"model_type": "t5", "vocab_size": 16, "eos_token_id": 1}),
        "added_tokens.json": compact({"<y>": 9}),
    }
    corpora = [b"ab a\r\nb\n", b'{"text": "ab"}\n', gzip.compress(b"ab\n", mtime=0), "ab\n".encode("utf-16")]
    for index, parts in enumerate(sets):
        yield "tokenizer", join(parts | text)
        yield "tokenizer", join(parts | around | {"corpus": corpora[index % len(corpora)]})


def texts() -> Seeds:
    document = '{"a": [1, -2.5e3, NaN, true, null, {}],\r\n "\\u00e9\\ud83d\\ude00\\n": {"b": "é", "b": []}}'
    for data in (document.encode(), document.encode("utf-16"), (SAMPLE / "config.json").read_bytes()):
        yield "json", data
    yield "gin", b"N = 5_0  # rows\nM = %N\ns/network.T5Config.vocab_size = \\\n  %M\nx = '''#\n'''\n"
    yield (
        "gin",
        b"SentencePieceVocabulary:\r\n  sentencepiece_model_file = 'a.model'\r\n  extra_ids = (1,\r\n2)\r\n",
    )
    for example in re.findall(r"^Example: `(.*)`$", (ROOT / "docs/steps.md").read_text(), re.MULTILINE):
        yield "recipe", example.encode()
    for line in (
        "# suture recipe 1\n# off: drop x\nslice head/weight ::2,1:\npad 'layers.*' 6,-1 --with like\n",
        "rename 'layers.{n}.{k*}' 'b.{n+1}.{k}'\npermute head.weight 1,0\nreshape pos_embed -1,2",
        "rename '(.*)s' '\\1' --regex\nset head.weight 0,1: 2.5\ninit '*' --with normal",
        "scale '*' 2\nlayers 1,0,0",
        "template model.safetensors\nlink --replace head=x --then transpose\nconform --extra keep",
        "resize-positions pos_embed --grid 3x3",
    ):
        yield "recipe", line.encode()
    yield "recipe", join({"map.csv": b'from;to;operations\r\n"a""b";\'=c;"permute=1,0"\r\n'})
    yield (
        "recipe",
        join({"map.json": compact({"links": [{"from": ["a"], "to": ["b"], "operations": ["transpose"]}]})}),
    )
    for name, ids in (
        ("ids.txt", b"id\n1\n2, 3\n"),
        ("ids.json", b"[1, 2]"),
        ("ids.csv", b"id,count\n1,20\n"),
    ):
        yield "recipe", join({name: ids})


def make(cli: Path) -> Seeds:
    """Yields a target's name and an input for it."""
    yield from written_by_suture(cli)
    for source in (pickles_and_zips, arrays, ocdbt_stores, ggufs, tokenizers, texts, from_corpus):
        yield from source()
