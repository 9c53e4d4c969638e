"""Checkpoints put together byte by byte: the ones that no library would write."""

import json
import struct
import zipfile

import msgpack

LEGACY_PREAMBLE = b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.\x80\x02M\xe9\x03.\x80\x02}."


def raw(text):
    """The bytes of a name, which may stand for invalid UTF-8 as Python's file names do."""
    return text.encode("utf-8", "surrogateescape")


def write(path, *parts):
    """A number among the parts is a hole of that many bytes, which takes no room on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        for part in parts:
            if isinstance(part, int):
                file.seek(part, 1)
            else:
                file.write(raw(part) if isinstance(part, str) else part)
        file.truncate()
    return path


def safetensors(path, shapes, metadata=None):
    """Tensors of uint8 zeros."""
    header, size = {"__metadata__": metadata} if metadata else {}, 0
    for key, shape in shapes.items():
        count = 1
        for length in shape:
            count *= length
        header[key] = {"dtype": "U8", "shape": shape, "data_offsets": [size, size + count]}
        size += count
    text = json.dumps(header).encode()
    return write(path, struct.pack("<Q", len(text)), text, size)


def archive(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return path


def npy(shape, data=b"", padding=0):
    header = f"{{'descr': '|u1', 'fortran_order': False, 'shape': {tuple(shape)}}}{' ' * padding}\n"
    return b"\x93NUMPY\x02\x00" + struct.pack("<I", len(header)) + header.encode() + data


def pickled_text(text):
    return b"X" + struct.pack("<I", len(raw(text))) + raw(text)


def pickled_numbers(numbers):
    return b"(" + b"".join(b"\x8a\x08" + struct.pack("<q", number) for number in numbers) + b"t"


def pickled_tensor(shape, strides, storage="0", count=1):
    """A float32 view of the member data/STORAGE, which has `count` elements."""
    reference = b"(%bctorch\nFloatStorage\n%b%bJ%btQ" % (
        pickled_text("storage"),
        pickled_text(storage),
        pickled_text("cpu"),
        struct.pack("<i", count),
    )
    layout = pickled_numbers(shape) + pickled_numbers(strides)
    return b"ctorch._utils\n_rebuild_tensor_v2\n(%bK\x00%b\x89ccollections\nOrderedDict\n)RtR" % (
        reference,
        layout,
    )


def pytorch(path, opcodes, storages=None):
    members = {"model/data.pkl": b"\x80\x02" + opcodes + b".", "model/version": "3\n"}
    for name, content in (storages or {"0": bytes(4)}).items():
        members[f"model/data/{name}"] = content
    return archive(path, members)


def gguf_text(text):
    return struct.pack("<Q", len(raw(text))) + raw(text)


def gguf_head(n_tensors, n_pairs):
    return b"GGUF" + struct.pack("<IQQ", 3, n_tensors, n_pairs)


def zarray(shape, chunks, compressor=None):
    fields = {"dtype": "|u1", "fill_value": 0, "filters": None, "order": "C", "zarr_format": 2}
    return json.dumps({"shape": shape, "chunks": chunks, "compressor": compressor} | fields)


def t5x(folder, array_path):
    """The index of one array of four bytes."""
    spec = {
        "driver": "zarr",
        "dtype": "uint8",
        "kvstore": {"driver": "file", "path": str(array_path)},
        "metadata": {"shape": [4], "chunks": [4], "compressor": None},
    }
    write(folder / "checkpoint", msgpack.packb({"version": 3, "optimizer": {"target": {"w": spec}}}))
    return folder


def orbax(folder, levels=("w",), description=None):
    """The metadata of one array, and that array's .zarray if given."""
    entry = {
        "key_metadata": [{"key": level, "key_type": 2} for level in levels],
        "value_metadata": {"value_type": "np.ndarray", "skip_deserialize": False},
    }
    write(folder / "_METADATA", json.dumps({"tree_metadata": {"entry": entry}}))
    if description:
        write(folder / ".".join(levels) / ".zarray", description)
    return folder


def varints(*numbers):
    out = bytearray()
    for number in numbers:
        while number >= 0x80:
            out.append(number & 0x7F | 0x80)
            number >>= 7
        out.append(number)
    return bytes(out)


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF


def zstd_of_zeros(size):
    """`size` is a multiple of 128 KiB, each of which takes four bytes."""
    block = (1 << 17) << 3 | 2
    blocks = (block.to_bytes(3, "little") + b"\0") * ((size >> 17) - 1)
    return b"\x28\xb5\x2f\xfd\x00\x38" + blocks + (block | 1).to_bytes(3, "little") + b"\0"


def ocdbt(folder, body, compressed=False):
    """An Orbax tree whose manifest has this body."""
    manifest = b"\x0c\xdb\x3a\x2a" + struct.pack("<QBB", len(body) + 18, 0, compressed) + body
    write(folder / "manifest.ocdbt", manifest, struct.pack("<I", crc32c(manifest)))
    return orbax(folder)


# A manifest's body up to its table of files.
OCDBT_SETTINGS = bytes(16) + varints(0, 1024, 1024, 4, 0)
