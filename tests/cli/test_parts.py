"""Planes, regions, norms and exports, against NumPy; and pixels of known tensors."""

import csv
import json
import struct

import ml_dtypes
import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import save_file

from support.vocabularies import DEFAULT_SPECIALS, table, write_model

CONV = table(6, 5, 3, 3)
PARTS = [
    ([], CONV),
    (["--axes", "3,0", "--at", "4,-1"], CONV[:, 4, 2, :].T),
    (["--at", "1,2"], CONV[1, 2]),
    (["--kernels"], CONV.transpose(0, 2, 1, 3).reshape(18, 15)),
    (["--region", "2:7,1:"], CONV.reshape(30, 9)[2:7, 1:]),
]


@pytest.fixture
def save(tmp_path):
    def save(values, name="m"):
        save_file({"w": np.ascontiguousarray(values)}, tmp_path / f"{name}.safetensors")
        return tmp_path / f"{name}.safetensors"

    return save


def read_map(result, tmp_path):
    x, y, width, height = (result["map"][name] for name in ("x", "y", "width", "height"))
    return np.asarray(Image.open(tmp_path / result["path"]).convert("RGB"))[y : y + height, x : x + width]


@pytest.mark.parametrize(("options", "wanted"), PARTS)
def test_a_part_in_every_command(cli, save, tmp_path, options, wanted):
    model = save(CONV)
    cli("export", model, "w", "-o", "w.npy", *options)
    np.testing.assert_array_equal(np.load(tmp_path / "w.npy"), wanted, strict=True)
    cli("export", model, "w", "-o", "w.csv", *options)
    assert (
        np.loadtxt(tmp_path / "w.csv", np.float32, delimiter=",").ravel().tolist() == wanted.ravel().tolist()
    )

    [stats] = cli.json("stats", model, "--locate", *options)["tensors"]
    assert stats["count"] == sum(stats["histogram"]) == wanted.size
    assert (CONV[tuple(stats["min_at"])], CONV[tuple(stats["max_at"])]) == (wanted.min(), wanted.max())
    assert cli.json("heatmap", model, "w", "-o", "w.png", *options)["max"] == wanted.max()


def test_flax_kernels_give_the_same_grid(cli, save, tmp_path):
    cli("export", save(CONV.transpose(2, 3, 1, 0)), "w", "--kernels", "-o", "w.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "w.npy"), PARTS[3][1])


@pytest.mark.parametrize(
    "options", ["--axes 1,1", "--axes 0,4", "--at 6,0", "--at 0", "--region 99:", "--region ::2"]
)
def test_a_part_that_does_not_exist(cli, save, options):
    assert "“w”" in cli.error("stats", save(CONV), *options.split())


def test_norms_and_places_across_boxes(cli, save):
    values = table(301, 2500)
    values[7, 7] = np.nan
    values[[100, 300], [2499, 0]] = 50
    [stats] = cli.json("stats", save(values), "--norms", "--locate")["tensors"]
    finite = np.nan_to_num(values).astype(np.float64)
    np.testing.assert_allclose(stats["row_norms"], np.linalg.norm(finite, axis=1))
    np.testing.assert_allclose(stats["column_norms"], np.linalg.norm(finite, axis=0))
    assert stats["max_at"] == [100, 2499]


def test_bfloat16_is_widened(cli, save, tmp_path):
    values = CONV.astype(ml_dtypes.bfloat16)
    cli("export", save(values), "w", "-o", "w.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "w.npy"), values.astype(np.float32), strict=True)


def test_tokens_stay_text_in_csv(cli, tmp_path):
    model = write_model(tmp_path / "m", [*DEFAULT_SPECIALS, '",', "=1"], {"wte.weight": table(5, 2)})
    cli("export", model, "wte.weight", "--region", "2:", "--tokens", "-o", "w.csv")
    with (tmp_path / "w.csv").open() as file:
        assert [row[0] for row in csv.reader(file)] == ["</s>", '",', "'=1"]


def test_one_nan_and_one_outlier_in_a_hundred_million(cli, tmp_path):
    side = 10_000
    header = json.dumps({"w": {"dtype": "F16", "shape": [side, side], "data_offsets": [0, 2 * side**2]}})
    with (tmp_path / "m.safetensors").open("wb") as file:
        start = file.write(struct.pack("<Q", len(header)) + header.encode())
        file.truncate(start + 2 * side**2)
        for row, column, value in ((7777, 1234, np.nan), (19, 9999, 3)):
            file.seek(start + 2 * (row * side + column))
            file.write(np.float16(value).tobytes())
    result = cli.json("heatmap", "m.safetensors", "w", "-o", "w.png", "--size", "500x500", "--colors", "gray")
    pixels = read_map(result, tmp_path)
    assert np.argwhere(pixels.any(axis=2)).tolist() == [[0, 499], [388, 61]]
    assert (pixels[0, 499].tolist(), pixels[388, 61].tolist()) == ([255, 255, 255], [255, 0, 255])


def test_the_same_infinity_is_no_difference(cli, save):
    a, b = save(np.array([-np.inf, 1, np.inf]), "a"), save(np.array([-np.inf, 3, np.inf]), "b")
    result = cli.json("heatmap", a, "w", "--against", b, "-o", "d.png")
    assert (result["has_nan"], result["has_inf"], result["min"], result["max"]) == (False, False, -2, 0)
