"""npy and npz files, judged by NumPy."""

import zipfile
from unittest.mock import ANY

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy

from support.tensors import tensor_hash, tensor_hashes

DTYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64 complex64 complex128"


def numbers():
    random = np.random.default_rng(0)
    arrays = {name: (random.random((3, 4)) * 100).astype(name) for name in DTYPES.split()}
    return arrays | {
        "block/0/fortran": np.asfortranarray(random.random((2, 3, 4))),
        "block/0/big": (random.random(5) + 1j).astype(">c8"),
        "block": random.random((3, 4)).astype(">f8").T,
        "权重.npy": np.float32(3),
        "empty": np.zeros((0, 3)),
    }


def others():
    return {
        "labels": np.array(["cat", "größe"]),
        "tags": np.array([b"ab", b"c"]),
        "records": np.ones(2, [("it's (odd", "<i4"), ("xy", "<f4", (2,))]),
        "days": np.array(["2024-01-02"], "datetime64[D]"),
        "config": np.array({"lr": 0.1}),
    }


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {i.filename: (i.compress_type, i.compress_size, archive.read(i)) for i in archive.infolist()}


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_unchanged_members_are_copied(cli, tmp_path, save):
    save(tmp_path / "in.npz", **numbers(), **others())
    with zipfile.ZipFile(tmp_path / "in.npz", "a") as archive:
        archive.writestr("notes.txt", "trained on Tuesday")
    opaque = dict.fromkeys([*others(), "notes.txt"], ANY)
    assert cli.hashes("in.npz") == tensor_hashes(numbers()) | opaque

    cli("edit", "in.npz", "-o", "out.npz", "-e", "rename labels names", "-e", "slice float32 1:")

    before, after = members(tmp_path / "in.npz"), members(tmp_path / "out.npz")
    assert list(after) == [name.replace("labels", "names") for name in before]
    assert after.pop("names.npy") == before.pop("labels.npy")
    del after["float32.npy"], before["float32.npy"]
    assert after == before
    with np.load(tmp_path / "out.npz") as loaded:
        np.testing.assert_array_equal(loaded["float32"], numbers()["float32"][1:], strict=True)


def test_every_dtype_is_written(cli, tmp_path):
    arrays = numbers()
    np.savez(tmp_path / "in.npz", **arrays)
    cli("edit", "in.npz", "-o", "between.pt")
    cli("edit", "between.pt", "-o", "out.npz")

    with np.load(tmp_path / "out.npz") as loaded:
        assert {*loaded} == {*arrays}
        for key, array in loaded.items():
            assert (array.dtype.name, tensor_hash(array)) == (
                arrays[key].dtype.name,
                tensor_hash(arrays[key]),
            )
            assert array.shape == arrays[key].shape


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy(cli, tmp_path, version):
    array = np.asfortranarray(np.arange(24, dtype=">i4").reshape(2, 3, 4))
    with open(tmp_path / "in.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)
    assert cli.hashes("in.npy") == {"": tensor_hash(array)}

    cli("edit", "in.npy", "-o", "same.npy")
    cli("edit", "in.npy", "-o", "out.npy", "-e", "cast '*' float16")

    assert (tmp_path / "same.npy").read_bytes() == (tmp_path / "in.npy").read_bytes()
    mapped = np.load(tmp_path / "out.npy", mmap_mode="r")
    np.testing.assert_array_equal(mapped, array.astype("f2"), strict=True)
    assert mapped.offset % 64 == 0


def test_an_npy_holds_one_array(cli, tmp_path):
    np.savez(tmp_path / "in.npz", a=np.arange(3), b=np.ones(2))

    assert "exactly one" in cli.error("edit", "in.npz", "-o", "out.npy")
    cli("edit", "in.npz", "-o", "out.npy", "-e", "keep a")

    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), np.arange(3), strict=True)


def test_types_that_numpy_lacks(cli, tmp_path):
    values = np.array([0.5, -3, 448], "f4")
    arrays = {"half": values.astype(ml_dtypes.bfloat16), "eighth": values.astype(ml_dtypes.float8_e4m3fn)}
    safetensors.numpy.save_file(arrays, tmp_path / "in.safetensors")

    result = cli("edit", "in.safetensors", "-o", "out.npz")

    assert "ml_dtypes.bfloat16" in result.stdout + result.stderr
    with np.load(tmp_path / "out.npz") as loaded:
        np.testing.assert_array_equal(loaded["half"].view(ml_dtypes.bfloat16), arrays["half"])
        np.testing.assert_array_equal(loaded["eighth"], values, strict=True)
    assert "guess" in cli("ls", "out.npz").stderr


def test_a_compressed_member_is_read_in_any_order(cli, tmp_path):
    array = np.random.default_rng(0).integers(0, 50, (1500, 1200)).astype("f4")
    np.savez_compressed(tmp_path / "in.npz", a=array, b=array.T)

    assert cli.hashes("in.npz") == tensor_hashes({"a": array, "b": array.T})
    assert cli.hashes("in.npz", "-e", "slice a 1400:")["a"] == tensor_hash(array[1400:])


def test_no_members_and_other_zips(cli, tmp_path):
    np.savez(tmp_path / "none.npz")
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("readme.txt", "hello")

    assert cli.hashes("none.npz") == {}
    assert "Unpack it" in cli.error("ls", "other.zip")
