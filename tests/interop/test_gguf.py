"""GGUF files, written and judged by the gguf package."""

import gguf
import numpy as np
import pytest
from safetensors.numpy import load_file

Type = gguf.GGMLQuantizationType
DECODED = ["Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0", "IQ4_NL", "Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K"]


def random_blocks(name):
    """Bit 6 is left clear in the odd bytes, which keeps every float16 scale finite."""
    count, size = gguf.GGML_QUANT_SIZES[Type[name]]
    blocks = np.random.default_rng(size).integers(0, 256, (6, 512 // count * size), np.uint8)
    blocks[:, 1::2] &= 0xBF
    return blocks


def write(path, **options):
    writer = gguf.GGUFWriter(path, "test", **options)
    writer.add_uint16("test.small", 7)
    writer.add_float32("test.epsilon", 1e-5)
    writer.add_array("test.tokens", ["▁a", "b\n", "<c>"])
    for name in [*DECODED, "IQ2_XXS"]:
        writer.add_tensor(name, random_blocks(name), raw_dtype=Type[name])
    writer.add_tensor("norm", np.arange(7, dtype=np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def tensors(*paths):
    return {
        tensor.name: (tensor.tensor_type, list(tensor.shape), tensor.data.tobytes())
        for path in paths
        for tensor in gguf.GGUFReader(path).tensors
    }


def fields(path):
    return {
        name: (field.types, field.contents())
        for name, field in gguf.GGUFReader(path).fields.items()
        if not name.startswith("GGUF.")
    }


def values(name):
    return gguf.dequantize(random_blocks(name), Type[name])


@pytest.fixture
def model(tmp_path):
    return write(tmp_path / "model.gguf")


def test_an_untouched_file_keeps_every_byte(cli, tmp_path, model):
    cli("edit", model, "-o", "out.gguf")
    assert (tmp_path / "out.gguf").read_bytes() == model.read_bytes()


def test_blocks_decode_as_the_library_does(cli, tmp_path, model):
    account = cli("edit", model, "-o", "out.safetensors", "-e", "slice Q*_K :,37:301")
    assert "IQ2_XXS" in account.stdout + account.stderr
    saved = load_file(tmp_path / "out.safetensors")
    for name in DECODED:
        wanted = values(name)[:, 37:301] if name.endswith("_K") else values(name)
        assert saved[name].tobytes() == wanted.tobytes(), name


def test_rows_move_without_decoding_and_columns_do_not(cli, tmp_path, model):
    steps = ["-e", "slice Q4_K 1::2", "-e", "slice Q8_0 :,:5", "-e", "rename IQ2_XXS rare"]
    account = cli("edit", model, "-o", "out.gguf", *steps)
    assert "No longer quantised" in account.stdout + account.stderr
    wanted = tensors(model)
    wanted["Q4_K"] = (Type.Q4_K, [512, 3], random_blocks("Q4_K")[1::2].tobytes())
    wanted["Q8_0"] = (Type.F32, [5, 6], values("Q8_0")[:, :5].tobytes())
    wanted["rare"] = wanted.pop("IQ2_XXS")
    assert tensors(tmp_path / "out.gguf") == wanted
    assert fields(tmp_path / "out.gguf") == fields(model)


@pytest.mark.parametrize("small_first_shard", [False, True])
def test_split_files_keep_their_layout_and_their_counts(cli, tmp_path, model, small_first_shard):
    (tmp_path / "split").mkdir()
    write(tmp_path / "split" / "tiny.gguf", split_max_tensors=5, small_first_shard=small_first_shard)
    parts = sorted((tmp_path / "split").glob("*.gguf"))

    cli("edit", parts[1], "-o", "joined.gguf")
    assert (tmp_path / "joined.gguf").read_bytes() == model.read_bytes()

    before = [part.stat().st_ino for part in parts]
    cli("edit", parts[0], "--in-place", "-e", "cast norm float16")
    assert [part.stat().st_ino for part in parts[:-1]] == before[:-1]

    cli("edit", tmp_path / "split", "--in-place", "-e", "drop norm Q6_K IQ2_XXS")
    parts = sorted((tmp_path / "split").glob("*.gguf"))
    assert len(parts) == 2 + small_first_shard
    assert tensors(*parts) == {name: tensors(model)[name] for name in DECODED[:-1]}
    assert fields(model).items() <= fields(parts[0]).items()
    for number, part in enumerate(parts):
        assert part.name == f"tiny-{number + 1:05}-of-{len(parts):05}.gguf"
        assert fields(part)["split.no"] == ([gguf.GGUFValueType.UINT16], number)
        assert fields(part)["split.count"] == ([gguf.GGUFValueType.UINT16], len(parts))
        assert fields(part)["split.tensors.count"] == ([gguf.GGUFValueType.INT32], 10)

    parts[-1].unlink()
    assert parts[-1].name in cli.error("ls", parts[0])


def test_a_file_splits_by_size(cli, tmp_path, model):
    cli("edit", model, "-o", "split", "--shard-size", "8KB")
    parts = sorted((tmp_path / "split").glob("*.gguf"))
    assert len(parts) > 2
    assert tensors(*parts) == tensors(model)
    assert list(fields(parts[1])) == ["split.no", "split.count", "split.tensors.count"]


def test_what_ggml_cannot_load_is_refused(cli, model, sample_base):
    assert "only from GGUF" in cli.error("edit", sample_base, "-o", "out.gguf")
    assert "63 bytes" in cli.error("edit", model, "-o", "out.gguf", "-e", f"rename norm {'n' * 64}")
    assert "uint8" in cli.error("edit", model, "-o", "out.gguf", "-e", "cast norm uint8")


def test_a_file_cut_anywhere_is_called_truncated(cli, tmp_path, model):
    for length in [6, 30, 100, 400, 1500, model.stat().st_size - 40]:
        (tmp_path / "cut.gguf").write_bytes(model.read_bytes()[:length])
        assert "truncated" in cli.error("ls", "cut.gguf")


def test_metadata_keeps_its_type(cli, tmp_path, model):
    steps = [
        "-e",
        "metadata test.small 300",
        "-e",
        "metadata test.epsilon 0.5",
        "-e",
        "metadata general.name é",
    ]
    cli("edit", model, "-o", "out.gguf", *steps)
    changes = {
        "test.small": ([gguf.GGUFValueType.UINT16], 300),
        "test.epsilon": ([gguf.GGUFValueType.FLOAT32], 0.5),
        "general.name": ([gguf.GGUFValueType.STRING], "é"),
    }
    assert fields(tmp_path / "out.gguf") == fields(model) | changes
    assert "test.small" in cli.error("edit", model, "-o", "bad.gguf", "-e", "metadata test.small 70000")
    assert "type int" in cli.error("ls", model, "-e", "metadata test.small many")


def test_rows_of_an_undecoded_type_move_too(cli, tmp_path, model):
    cli("edit", model, "-o", "out.gguf", "-e", "slice IQ2_XXS ::-2")
    kind, shape, data = tensors(model)["IQ2_XXS"]
    rows = np.frombuffer(data, np.uint8).reshape(shape[1], -1)[::-2]
    assert tensors(tmp_path / "out.gguf")["IQ2_XXS"] == (kind, [shape[0], len(rows)], rows.tobytes())
    for part in [":,:256", "0"]:
        assert "whole rows" in cli.error("ls", model, "-e", f"slice IQ2_XXS {part}")


def test_layers_keeps_the_block_count_true(cli, tmp_path):
    writer = gguf.GGUFWriter(tmp_path / "in.gguf", "llama")
    writer.add_block_count(3)
    for layer in range(3):
        writer.add_tensor(f"blk.{layer}.attn_q.weight", random_blocks("Q4_0"), raw_dtype=Type.Q4_0)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    cli("edit", "in.gguf", "-o", "out.gguf", "-e", "layers 0,2")
    assert fields(tmp_path / "out.gguf")["llama.block_count"] == ([gguf.GGUFValueType.UINT32], 2)
