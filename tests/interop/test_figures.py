"""`stats` and `diff` against NumPy in float64: every dtype, both sets of kernels, any number of threads."""

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

FLOATS = ["float64", "float32", "float16", "bfloat16"]
DTYPES = [
    *FLOATS,
    *["float8_e4m3fn", "float8_e5m2", "complex64", "bool"],
    *[f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)],
]
# Less than a vector; runs with a ragged end; enough for 16-bit patterns to be counted, in many boxes.
SHAPES = [(5,), (3, 1499), (611, 1001)]
BINS = 64


@pytest.fixture(params=["fastest", "portable"])
def env(request):
    return {"SUTURE_KERNELS": request.param}


def draw(dtype, shape, seed):
    normal = np.random.default_rng(seed).normal(size=(2, *shape))
    if dtype == "complex64":
        return torch.from_numpy((normal[0] + 1j * normal[1]).astype(dtype))
    if dtype == "bool":
        return torch.from_numpy(normal[0] > 0)
    if "float" in dtype:
        return torch.from_numpy(normal[0]).to(getattr(torch, dtype))
    return torch.from_numpy((np.abs(normal[0] * 20) if dtype[0] == "u" else normal[0] * 20).astype(dtype))


def widen(tensor):
    if tensor.is_complex():
        return tensor.numpy().astype(np.complex128).ravel()
    return (tensor.double() if tensor.is_floating_point() else tensor).numpy().astype(np.float64).ravel()


def spoil(tensor, *places):
    for place, value in zip(places, [np.nan, np.inf, -np.inf], strict=True):
        tensor.view(-1)[place] = value
    return tensor


def make_tensors(seed):
    tensors = {f"{dtype}/{shape}": draw(dtype, shape, seed) for dtype in DTYPES for shape in SHAPES}
    noise = draw("float64", (70_001,), seed)
    for dtype in FLOATS:
        tensors[f"{dtype}/spoilt"] = spoil(draw(dtype, SHAPES[-1], seed), 0, 70_000 + seed, -1)
        tensors[f"{dtype}/spoilt, small"] = spoil(draw(dtype, (99,), seed), seed, 50, -1)
        tensors[f"{dtype}/sparse"] = (noise * (noise > 2)).to(getattr(torch, dtype))
    # What summing in float32, or without a shift, gets wrong.
    for name, values in {"near one": 1 + 1e-4 * noise, "tiny": 1e-24 * noise, "huge": 1e20 * noise}.items():
        tensors[f"float32/{name}"] = values.float()
    tensors["float64/far from zero"] = 1e6 + noise
    return tensors


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("figures")
    a, b = make_tensors(1), make_tensors(2)
    for first in FLOATS:
        for second in [*FLOATS, "int8", "complex64"]:
            a[f"{first} against {second}"] = draw(first, SHAPES[1], 3)
            b[f"{first} against {second}"] = draw(second, SHAPES[1], 3)
    save_file(a, folder / "a.safetensors")
    save_file(b, folder / "b.safetensors")
    return folder / "a.safetensors", folder / "b.safetensors", a, b


def by_key(result):
    return {row["key"]: row for row in result["tensors"]}


def close(value, scale=0.0):
    return pytest.approx(value, rel=1e-10, abs=1e-13 * scale)


def save(path, **arrays):
    save_file({key: torch.from_numpy(np.array(array)) for key, array in arrays.items()}, path)
    return path


def test_stats(cli, models, env):
    path, _, tensors, _ = models
    rows = by_key(cli.json("stats", path, env=env))
    assert rows.keys() == tensors.keys()
    for key, tensor in tensors.items():
        values = np.abs(widen(tensor)) if tensor.is_complex() else widen(tensor)
        finite = values[np.isfinite(values)]
        assert rows[key] == {
            "key": key,
            "dtype": str(tensor.dtype).removeprefix("torch."),
            "shape": list(tensor.shape),
            "count": values.size,
            "min": close(finite.min()),
            "max": close(finite.max()),
            "mean": close(finite.mean(), np.abs(finite).max()),
            "std": close(finite.std()),
            "norm": close(np.linalg.norm(finite)),
            "zeros": np.sum(values == 0),
            "nan": np.isnan(values).sum(),
            "inf": np.isinf(values).sum(),
            "histogram": np.histogram(finite, BINS)[0].tolist(),
        }


@pytest.mark.parametrize(("atol", "rtol"), [(0, 0), (0.3, 0.07)])
def test_diff(cli, models, env, atol, rtol):
    path_a, path_b, tensors_a, tensors_b = models
    rows = by_key(cli.json("diff", path_a, path_b, "--atol", atol, "--rtol", rtol, status=1, env=env))
    assert rows.keys() == tensors_a.keys()
    for key, row in rows.items():
        a, b = widen(tensors_a[key]), widen(tensors_b[key])
        changed = ~np.isclose(a, b, atol=atol, rtol=rtol, equal_nan=True)
        finite = np.isfinite(a) & np.isfinite(b)
        x, y = a[finite], b[finite]
        wanted = {
            "status": "changed" if changed.any() else "same",
            "max_abs": close(np.abs(x - y).max()),
            "mean_abs": close(np.abs(x - y).mean()),
            "rel_l2": close(np.linalg.norm(x - y) / np.linalg.norm(x)),
            "cosine": close(np.vdot(x, y).real / np.linalg.norm(x) / np.linalg.norm(y), 1),
            "changed": changed.sum(),
            "share_changed": close(changed.mean()),
            "nonfinite": np.sum(changed & ~finite),
        }
        assert {name: row[name] for name in wanted} == wanted, key


def test_a_model_equals_itself_even_with_nan(cli, models, env):
    for row in cli.json("diff", models[0], models[0], env=env)["tensors"]:
        assert (row["status"], row["max_abs"], row["rel_l2"], row["cosine"]) == ("same", 0, 0, 1)


def test_threads_do_not_change_a_digit(cli, tmp_path):
    a, b = (
        save(tmp_path / f"{seed}.safetensors", w=draw("float32", (3001, 1001), seed).numpy())
        for seed in (1, 2)
    )
    for command in (["stats", a], ["diff", a, b]):
        outputs = {cli(*command, "--json", status=None, env={"SUTURE_THREADS": n}).stdout for n in "125"}
        assert len(outputs) == 1


@pytest.mark.parametrize("scale", [2.0**-700, 2.0**700, 2.0**1021])
def test_float64_whose_squares_leave_its_range(cli, tmp_path, env, scale):
    x, y = (draw("float64", (3000,), seed).numpy() for seed in (1, 2))
    a, b = save(tmp_path / "a.safetensors", w=x * scale), save(tmp_path / "b.safetensors", w=y * scale)
    stats = cli.json("stats", a, env=env)["tensors"][0]
    assert (stats["mean"], stats["std"]) == (close(x.mean() * scale), close(x.std() * scale))
    assert stats["histogram"] == np.histogram(x, BINS)[0].tolist()
    diff = cli.json("diff", a, b, status=1, env=env)["tensors"][0]
    assert diff["rel_l2"] == close(np.linalg.norm(x - y) / np.linalg.norm(x))
    assert diff["cosine"] == close(x @ y / np.linalg.norm(x) / np.linalg.norm(y))


def test_differences_that_a_double_would_lose(cli, tmp_path):
    a = save(tmp_path / "a.safetensors", seed=[2**62], phase=np.complex64([1j]), zero=[0.0])
    b = save(tmp_path / "b.safetensors", seed=[2**62 + 1], phase=np.complex64([-1j]), zero=[-0.0])
    rows = by_key(cli.json("diff", a, b, status=1))
    assert {key: (row["status"], row["max_abs"]) for key, row in rows.items()} == {
        "seed": ("changed", 1),
        "phase": ("changed", 2),
        "zero": ("same", 0),
    }


def test_figures_that_do_not_exist_are_null(cli, tmp_path):
    a = save(tmp_path / "a.safetensors", empty=np.zeros((0, 3)), nan=[np.nan], zeros=[0.0, 0.0])
    b = save(tmp_path / "b.safetensors", empty=np.zeros((0, 3)), nan=[1.0], zeros=[0.0, 3.0])
    stats = by_key(cli.json("stats", a))
    assert stats["empty"]["mean"] is stats["nan"]["mean"] is None
    assert (stats["zeros"]["std"], stats["zeros"]["histogram"][BINS // 2]) == (0, 2)
    rows = by_key(cli.json("diff", a, b, status=1))
    assert {
        key: (row["status"], row["max_abs"], row["rel_l2"], row["cosine"]) for key, row in rows.items()
    } == {
        "empty": ("same", 0, 0, 1),
        "nan": ("changed", None, None, None),
        "zeros": ("changed", 3, None, None),
    }
