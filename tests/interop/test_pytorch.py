"""Files that torch wrote list as torch reads them, and come back from a save just as they were."""

import argparse
import collections
import datetime
import io
import pathlib
import pickle
import tarfile
import zipfile
from unittest import mock

import numpy as np
import pytest
import safetensors.torch
import torch
from omegaconf import OmegaConf
from torch import nn

from support import pickled
from support.pickled import fingerprint
from support.tensors import tensor_hash, tensor_hashes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")

DTYPES = """float64 float32 float16 bfloat16 int64 int32 int16 int8 uint8 bool complex64 complex128
uint16 uint32 uint64 float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz float8_e8m0fnu"""


def load(path, **options):
    return torch.load(path, **{"weights_only": False} | options)


def views():
    table, waves = torch.randn(12, 4), torch.randn(2, 3, dtype=torch.complex64)
    return {
        "table": table,
        "tied": table.detach(),
        "rows": table[4:8],
        "element": table[5, 2],
        "transposed": torch.randn(3, 5).t(),
        "stepped": torch.randn(6, 9)[1::2, 2::3],
        "expanded": torch.randn(3, 1).expand(2, 3, 4),
        "windows": torch.randn(8).unfold(0, 4, 2),
        "waves": waves,
        "conj": waves.conj(),
        "neg": waves.clone().conj().imag,
        "empty": torch.zeros(2, 0, 3),
    }


def everything():
    net = pickled.TinyNet()
    optimizer = torch.optim.AdamW(net.parameters())
    net(torch.arange(8)).sum().backward()
    optimizer.step()
    marked = nn.Parameter(torch.randn(3), requires_grad=False)
    marked.no_weight_decay = True
    loop = {"name": "loop"}
    loop["self"] = loop
    knot = ([],)
    knot[0].append(knot)
    return {
        "net": net,
        "optimizer": optimizer,
        "state": net.state_dict(),
        "views": views(),
        "args": argparse.Namespace(arch="tiny", lr=[1e-4], resume=None),
        "cfg": OmegaConf.create(
            {"model": {"layers": 2, "dim": "${task.dim}"}, "task": {"dim": 4, "sets": ["a"]}}
        ),
        "objects": [
            pickled.Normalizer(),
            pickled.Slotted(),
            pickled.Pair(torch.ones(2), 3),
            pickled.Stage.FIT,
        ],
        "wrapped": (marked, torch.randn(3).as_subclass(pickled.TaggedTensor)),
        "numbers": [0, 255, 256, -1, 2**31, -(2**63), 2**63, -(2**70), 0.1, float("inf"), 1 + 2j, True],
        "texts": ["", "naïve\n", "x" * 70000, b"", b"\0\xff\x80", bytearray(b"ab")],
        "others": [
            {1, 2},
            frozenset([3]),
            datetime.date(2024, 5, 6),
            pathlib.PurePosixPath("a"),
            torch.bfloat16,
        ],
        "containers": [
            collections.deque([1.5], 20),
            collections.Counter([7, 7]),
            {(0, 1): {}, 0: [], "0": ()},
        ],
        "numpy": [np.arange(6.0).reshape(2, 3), np.float32(0.5), np.array(["a", None]), np.zeros((0, 2))],
        "loop": loop,
        "knot": knot,
        "long": list(range(2500)),
    }


def save_legacy(tree, path, **options):
    torch.save(tree, path, _use_new_zipfile_serialization=False, **options)


def rezip(path, method=zipfile.ZIP_STORED, change=lambda name, data: data):
    with zipfile.ZipFile(path) as archive:
        members = [(name, change(name, archive.read(name))) for name in archive.namelist()]
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, data in reversed(members):
            archive.writestr(name, data)


@pytest.mark.parametrize("protocol", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("save", [torch.save, save_legacy])
def test_everything_comes_back(cli, tmp_path, save, protocol):
    tree = everything()
    if protocol == 1:
        del tree["objects"][1]  # __slots__ need protocol 2
    save(tree, tmp_path / "in.pt", pickle_protocol=protocol)

    cli("edit", "in.pt", "-o", "out.pt")

    assert fingerprint(load(tmp_path / "out.pt")) == fingerprint(load(tmp_path / "in.pt"))
    with zipfile.ZipFile(tmp_path / "out.pt") as archive:
        assert archive.testzip() is None
        assert archive.read("archive/data.pkl")[:2] == bytes([0x80, max(protocol, 2)])


def test_lists_tensors_and_values_inside_objects(cli, tmp_path):
    tree = everything()
    torch.save(tree, tmp_path / "in.pt")

    listing = cli.json("ls", "in.pt", "--hash")

    hashes = {tensor["key"]: tensor.get("sha256") for tensor in listing["tensors"]}
    expected = {f"net/{key}": tensor for key, tensor in tree["net"].state_dict().items()}
    expected |= {f"views/{key}": tensor for key, tensor in tree["views"].items()}
    expected |= {"objects/0/mean": tree["objects"][0].mean, "objects/1/scale": tree["objects"][1].scale}
    expected |= {"objects/2/0": torch.ones(2), "wrapped/0": tree["wrapped"][0], "numpy/0": tree["numpy"][0]}
    assert {key: hashes[key] for key in expected} == tensor_hashes(expected)
    assert ["views/table", "views/tied"] in listing["tied"]
    values = {"args/lr/0": 1e-4, "cfg/task/sets/0": "a", "numbers/6": 2**63, "numbers/7": -(2**70)}
    values |= {"numpy/1": 0.5, "containers/1/7": 2, "long/2499": 2499, "texts/2": "x" * 70000}
    assert {key: listing["values"][key] for key in values} == values


@pytest.mark.parametrize("protocol", [2, 4])
def test_a_state_dict_loads_safely_and_mapped(cli, tmp_path, protocol):
    state = pickled.TinyNet().state_dict()
    state |= {name: (torch.rand(3, 5) * 9 + 1).to(getattr(torch, name))[1:] for name in DTYPES.split()}
    with mock.patch("torch.serialization.location_tag", lambda storage: "cuda:0"):
        torch.save(state, tmp_path / "in.pt", pickle_protocol=protocol)
    assert cli.hashes("in.pt") == tensor_hashes(state)

    cli("edit", "in.pt", "-o", "out.pt")

    loaded = load(tmp_path / "out.pt", weights_only=True, mmap=True)
    assert tensor_hashes(loaded) == tensor_hashes(state)
    assert loaded._metadata == state._metadata
    assert all(tensor.untyped_storage().data_ptr() % 64 == 0 for tensor in loaded.values())


def test_other_formats_become_dicts(cli, tmp_path):
    names = [name for name in DTYPES.split() if name != "complex128"]
    state = {f"a/{name}": (torch.rand(3, 5) * 9 + 1).to(getattr(torch, name)) for name in names}
    safetensors.torch.save_file(state, tmp_path / "in.safetensors")
    np.savez(tmp_path / "in.npz", **{"a/b/c": np.arange(3), "a/d": np.float32(2)})

    cli("edit", "in.safetensors", "-o", "flat.pt")
    cli("edit", "in.npz", "-o", "nested.pt")

    flat = load(tmp_path / "flat.pt", weights_only=True, mmap=True)
    assert tensor_hashes(flat) == tensor_hashes(state)
    assert {key: tensor.dtype for key, tensor in flat.items()} == {key: t.dtype for key, t in state.items()}
    assert fingerprint(load(tmp_path / "nested.pt", weights_only=True)) == fingerprint(
        {"a": {"b": {"c": torch.arange(3)}, "d": torch.tensor(2.0)}}
    )


def test_sparse_quantized_and_meta_tensors_are_carried(cli, tmp_path):
    matrix = torch.randn(4, 5).relu()
    tree = {"dense": matrix, "coo": matrix.to_sparse(), "csr": matrix.to_sparse_csr()}
    tree |= {"int8": torch.quantize_per_tensor(matrix, 0.1, 3, torch.quint8), "meta": matrix.to("meta")}
    torch.save(tree, tmp_path / "in.pt")

    assert [tensor["shape"] for tensor in cli.json("ls", "in.pt")["tensors"]] == [[4, 5]] * 5
    cli("edit", "in.pt", "-o", "out.pt", "-e", "drop dense")

    del tree["dense"]
    assert fingerprint(load(tmp_path / "out.pt")) == fingerprint(tree)


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_large_numpy_arrays_are_read_and_edited_in_the_pickle(cli, tmp_path, protocol):
    random = np.random.default_rng(0)
    tree = {"wide": random.normal(size=(300, 200)), "small": np.arange(5, dtype=">i2")}
    tree["fortran"] = np.asfortranarray(random.normal(size=(200, 150)).astype("f4"))
    tree["permuted"] = random.normal(size=(2, 3, 4)).transpose(1, 0, 2)
    torch.save(tree, tmp_path / "in.pt", pickle_protocol=protocol)
    assert cli.hashes("in.pt") == tensor_hashes(tree)

    cli("edit", "in.pt", "-o", "out.pt", "-e", "slice wide 100:", "-e", "cast small float32")

    tree |= {"wide": tree["wide"][100:], "small": tree["small"].astype("f4")}
    assert fingerprint(load(tmp_path / "out.pt")) == fingerprint(tree)


def test_a_repacked_archive_is_written_stored(cli, tmp_path):
    state = {"big": torch.randn(900, 700).t(), "small": torch.arange(5)}
    torch.save(state, tmp_path / "in.pt")
    rezip(tmp_path / "in.pt", zipfile.ZIP_DEFLATED)
    assert cli.hashes("in.pt") == tensor_hashes(state)

    cli("edit", "in.pt", "-o", "out.pt")

    assert fingerprint(load(tmp_path / "out.pt", mmap=True)) == fingerprint(state)


def test_a_big_endian_archive(cli, tmp_path):
    def swap(name, data):
        if name.endswith("byteorder"):
            return b"big"
        return np.frombuffer(data, "<u4").byteswap().tobytes() if "/data/" in name else data

    state = {"a": torch.randn(3, 4).t(), "b": torch.randn(5, dtype=torch.complex64)}
    torch.save(state, tmp_path / "in.pt")
    rezip(tmp_path / "in.pt", change=swap)
    assert cli.hashes("in.pt") == tensor_hashes(load(tmp_path / "in.pt")) == tensor_hashes(state)

    cli("edit", "in.pt", "-o", "out.pt")

    assert fingerprint(load(tmp_path / "out.pt")) == fingerprint(state)


def test_missing_checksums_are_made(cli, tmp_path):
    torch.serialization.set_crc32_options(False)
    try:
        torch.save({"w": torch.randn(5)}, tmp_path / "in.pt")
    finally:
        torch.serialization.set_crc32_options(True)

    cli("edit", "in.pt", "-o", "out.pt")

    with zipfile.ZipFile(tmp_path / "out.pt") as archive:
        assert archive.testzip() is None


@pytest.mark.parametrize("steps", [[], ["-e", "slice w :2"]])
def test_a_damaged_storage_is_not_saved(cli, tmp_path, steps):
    weight = torch.randn(64)
    torch.save({"w": weight}, tmp_path / "in.pt")
    data = bytearray((tmp_path / "in.pt").read_bytes())
    data[data.index(weight.numpy().tobytes()) + 100] ^= 1
    (tmp_path / "in.pt").write_bytes(data)

    assert "CRC" in cli.error("edit", "in.pt", "-o", "out.pt", *steps)
    assert not (tmp_path / "out.pt").exists()


def test_torchscript_becomes_a_state_dict(cli, tmp_path):
    module = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4))
    torch.jit.script(module).save(tmp_path / "in.pt")

    result = cli("edit", "in.pt", "-o", "out.pt")

    assert "TorchScript" in result.stdout + result.stderr
    assert fingerprint(load(tmp_path / "out.pt", weights_only=True)) == fingerprint(dict(module.state_dict()))


def test_objects_with_more_paths_than_can_be_listed(cli, tmp_path):
    node = [torch.ones(2)]
    for _ in range(60):
        node = [node, node]
    torch.save({"graph": node, "last": torch.zeros(3)}, tmp_path / "in.pt")

    cli("edit", "in.pt", "-o", "out.pt", "-e", "slice last :1")

    assert fingerprint(load(tmp_path / "out.pt")) == fingerprint({"graph": node, "last": torch.zeros(1)})


def test_a_tensor_without_a_name_is_reported(cli, tmp_path):
    module = nn.Linear(2, 2)
    module.history = [torch.randn(3)]
    torch.save(module, tmp_path / "in.pt")

    assert "not listed" in cli("ls", "in.pt").stderr
    cli("edit", "in.pt", "-o", "out.pt", "-e", "drop bias")
    assert tensor_hash(load(tmp_path / "out.pt").history[0]) == tensor_hash(module.history[0])


def test_the_tar_format_is_named(cli, tmp_path):
    with tarfile.open(tmp_path / "old.pth", "w", format=tarfile.USTAR_FORMAT) as archive:
        data = pickle.dumps({"protocol_version": 1000})
        info = tarfile.TarInfo("sys_info")
        info.size = len(data)
        archive.addfile(info, io.BytesIO(data))

    assert "tar format" in cli.error("ls", "old.pth")
