"""Cases go to Flax, T5X and Orbax and back, and the real libraries load them with the same hashes."""

import numpy as np
import pytest

from support import jax_side
from support.corpus import CORPUS, expectation, needs_corpus
from support.tensors import tensor_hash

pytestmark = needs_corpus

OUTPUTS = {"flax": "out.msgpack", "t5x": "out", "orbax": "out"}


def cases(*folders):
    files = sorted(file for folder in folders for file in (CORPUS / folder).glob("*.expect.json"))
    return [f"{file.parent.name}/{file.name.removesuffix('.expect.json')}" for file in files]


JAX_CASES = cases("flax", "t5x", "orbax", "public-jax")
OTHER_CASES = cases("pytorch", "safetensors", "numpy")
EVERYDAY = (
    "dtypes.msgpack",
    "leaves.msgpack",
    "chunk-grids",
    "leaves",
    "ocdbt-zarr3",
    "dtypes.pt",
    "layouts.npz",
)


def conversions(names):
    """Every case to every format. Other formats than a case's own are slow, but for a few cases."""
    return [
        pytest.param(
            case,
            kind,
            marks=[]
            if case.endswith(EVERYDAY) or expectation(CORPUS / case)["format"] == kind
            else [pytest.mark.slow],
        )
        for case in names
        for kind in OUTPUTS
    ]


def find_step(path):
    steps = [child for child in path.glob("*[0-9]") if child.name.removeprefix("checkpoint_").isdigit()]
    return steps[0] if steps and not (path / "_METADATA").exists() else path


def convert(cli, tmp_path, case, kind):
    """Gives what the real library loads, and what it should have found."""
    source, out = CORPUS / case, tmp_path / OUTPUTS[kind]
    expected = jax_side.describe_listing(expectation(source))
    empty = [key for key, (_, shape, _) in expected.items() if 0 in shape and kind == "orbax"]
    if empty:
        assert "no elements" in cli.error("edit", source, "-o", out, "--format", kind)
    cli("edit", source, "-o", out, "--format", kind, *(f"-edrop '{key}'" for key in empty))
    loaded = jax_side.LOADERS[kind](find_step(out))
    return loaded, {
        key or "tensor" if kind != "flax" else key: expected[key] for key in expected.keys() - empty
    }


def assert_arrays(loaded, expected):
    # Orbax gives a stored scalar back as a Python number.
    numbers = {key: np.asarray(loaded[key]) for key in expected if isinstance(loaded.get(key), int | float)}
    assert jax_side.describe(loaded | numbers) == expected


@pytest.mark.parametrize(("case", "kind"), conversions(JAX_CASES))
def test_among_themselves(cli, tmp_path, case, kind):
    loaded, expected = convert(cli, tmp_path, case, kind)

    assert_arrays(loaded, expected)
    wanted = expectation(CORPUS / case)
    if kind == wanted["format"]:
        spelt = {"python/bytes": b"\x00\xff", "python/complex": 1.5 - 2j}
        values = {key: spelt.get(key, value) for key, value in wanted["values"].items()}
        assert {key: leaf for key, leaf in loaded.items() if key not in expected} == values


@pytest.mark.parametrize(
    "case", [case for case in cases("flax") if "chunked" not in case and "hf-" not in case]
)
def test_flax_comes_back_byte_for_byte(cli, tmp_path, case):
    cli("edit", CORPUS / case, "-o", "out.msgpack", "-e", "rename '{k*}' 'x/{k}'", "-e", "select x")

    assert (tmp_path / "out.msgpack").read_bytes() == (CORPUS / case).read_bytes()


@pytest.mark.parametrize(("case", "kind"), conversions(OTHER_CASES))
def test_from_other_formats(cli, tmp_path, case, kind):
    if case.endswith(("odd_keys.pt", "odd_keys.safetensors", "no_tensors.safetensors")):
        result = cli("edit", CORPUS / case, "-o", OUTPUTS[kind], "--format", kind, "--dry-run", status=None)
        if result.status == 2:
            assert "Rename" in result.stderr or "no keys" in result.stderr
            return
    loaded, expected = convert(cli, tmp_path, case, kind)

    widened = {key for key, (dtype, _, _) in expected.items() if (dtype, kind) == ("float8_e8m0fnu", "orbax")}
    assert_arrays(loaded | {key: loaded[key].astype("float8_e8m0fnu") for key in widened}, expected)


@pytest.mark.parametrize(
    "case", [case for case in JAX_CASES if "dtypes" not in case and "leaves" not in case]
)
def test_to_other_formats(cli, tmp_path, case):
    from safetensors import deserialize

    expected = {tensor["key"]: tensor["sha256"] for tensor in expectation(CORPUS / case)["tensors"]}
    cli("edit", CORPUS / case, "-o", "out.safetensors")
    cli("edit", CORPUS / case, "-o", "out.npz")

    tensors = deserialize((tmp_path / "out.safetensors").read_bytes())
    assert {key: tensor_hash(np.frombuffer(tensor["data"], np.uint8)) for key, tensor in tensors} == expected
    with np.load(tmp_path / "out.npz") as arrays:
        assert {key: tensor_hash(arrays[key]) for key in expected} == expected
