"""Each case, saved as PyTorch, safetensors, npz or npy, is loaded by that format's own library."""

import json

import numpy as np
import pytest
import safetensors.torch
import torch
from omegaconf import Container

from support.corpus import CORPUS, expectation, needs_corpus
from support.pickled import fingerprint
from support.tensors import tensor_hash

pytestmark = [needs_corpus, pytest.mark.filterwarnings("ignore")]

CASES = [
    pytest.param(file.with_name(name), id=f"{folder}/{name}")
    for folder in ("pytorch", "numpy", "safetensors", "public")
    for file in sorted((CORPUS / folder).glob("*.expect.json"))
    for name in [file.name.removesuffix(".expect.json")]
]


def find_tensors(node, path=(), ancestors=()):
    """Yields (key, tensor), with keys as the corpus spells them."""
    if isinstance(node, torch.Tensor | np.ndarray):
        yield "/".join(path), node
    elif isinstance(node, torch.nn.Module):
        for prefix, module in node.named_modules(remove_duplicate=False):
            for name, value in (module._parameters | module._buffers | vars(module)).items():
                if isinstance(value, torch.Tensor):
                    yield "/".join((*path, f"{prefix}.{name}".lstrip("."))), value
    elif not isinstance(node, Container | type) and not any(node is ancestor for ancestor in ancestors):
        if isinstance(node, list | tuple):
            children = enumerate(node)
        else:
            children = (node if isinstance(node, dict) else getattr(node, "__dict__", {})).items()
        for name, child in children:
            yield from find_tensors(child, (*path, str(name)), (*ancestors, node))


def load(path):
    if path.suffix == ".safetensors":
        return safetensors.torch.load_file(path)
    if path.suffix == ".npz":
        with np.load(path, allow_pickle=True) as arrays:
            return dict(arrays)
    if path.suffix == ".npy":
        return np.load(path)
    return torch.load(path, weights_only=False, mmap=True)


def assert_holds(path, source, tensors, bare_name):
    found = dict(find_tensors(load(path)))
    for expected in tensors:
        tensor = found.pop(expected["key"] or bare_name, None)
        if expected.get("opaque"):
            continue
        assert list(tensor.shape) == expected["shape"]
        if expected["dtype"].startswith("float8") and isinstance(tensor, np.ndarray):
            # Widened to float32, which keeps each value but not the bits of a NaN.
            np.testing.assert_array_equal(tensor, load(source)[expected["key"]].float().numpy(), strict=True)
            continue
        spelt = str(tensor.dtype).removeprefix("torch.") if torch.is_tensor(tensor) else tensor.dtype.name
        assert (spelt.replace("void16", "bfloat16"), tensor_hash(tensor)) == (
            expected["dtype"],
            expected["sha256"],
        ), expected["key"]
    assert not found


@pytest.mark.parametrize("suffix", [".pt", ".safetensors", ".npz"])
@pytest.mark.parametrize("path", CASES)
def test_loads_with_the_same_hashes(cli, tmp_path, path, suffix):
    tensors = expectation(path)["tensors"]
    out = tmp_path / f"out{suffix}"
    if suffix == ".safetensors" and any(tensor["dtype"] == "complex128" for tensor in tensors):
        assert "complex128" in cli.error("edit", path, "-o", out)
        return

    cli("edit", path, "-o", out)

    assert_holds(out, path, tensors, "" if suffix == ".pt" else "tensor")


@pytest.mark.parametrize("path", [case for case in CASES if len(expectation(*case.values)["tensors"]) == 1])
def test_loads_as_npy(cli, tmp_path, path):
    cli("edit", path, "-o", "out.npy")

    assert_holds(tmp_path / "out.npy", path, [expectation(path)["tensors"][0] | {"key": ""}], "")


@pytest.mark.parametrize("path", [case for case in CASES if "weights_only" in expectation(*case.values)])
def test_pickled_objects_come_back_equal(cli, tmp_path, path):
    out = tmp_path / "out"
    weights_only = expectation(path)["weights_only"]

    cli("edit", path, "-o", out)

    if path.name == "torchscript.pt":
        assert list(torch.load(out, weights_only=True)) == list(torch.jit.load(path).state_dict())
        return
    for name in [file.name for file in path.glob("*.bin")] if path.is_dir() else [""]:
        assert fingerprint(torch.load(out / name, weights_only=weights_only)) == fingerprint(
            torch.load(path / name, "cpu", weights_only=False)
        )
    for index in path.glob("*.index.json"):
        assert json.loads((out / index.name).read_text()) == json.loads(index.read_text())
