"""Very many tensors and shards, within a cluster's limits on descriptors and memory."""

import json

import pytest
from safetensors.numpy import load_file

from support.experts import THEIRS, list_tensors, write_experts

INDEX = "model.safetensors.index.json"
RENAME = "rename 'model.layers.{n}.mlp.{k*}' 'transformer.blocks.{n}.feed_forward.{k}'"
DESCRIPTORS = ["prlimit", "--nofile=1024"]


def write_pair(folder, count, n_shards):
    """A model, and its fine-tune under other keys."""
    return (
        write_experts(folder / "base", count, n_shards),
        write_experts(folder / "tuned", count, n_shards, THEIRS, tuned=True),
    )


def read_weight_map(folder):
    return json.loads((folder / INDEX).read_text())["weight_map"]


def test_2000_shards_need_few_descriptors(cli, tmp_path):
    base, tuned = write_pair(tmp_path, 4000, 2000)
    limited = {"prefix": DESCRIPTORS, "env": {"SUTURE_THREADS": "16"}}

    assert len(cli.json("stats", base, **limited)["tensors"]) == 4000
    assert len(cli.json("match", base, tuned, **limited)["links"]) == 4000
    summary = cli.json("diff", base, tuned, "-e", RENAME, status=1, **limited)["summary"]
    assert (summary["same"], summary["changed"]) == (2000, 2000)

    cli("edit", base, "-e", RENAME, "--in-place", **limited)
    weight_map = read_weight_map(base)
    assert weight_map == read_weight_map(tuned)
    assert all(key in load_file(base / name) for key, name in weight_map.items())


@pytest.fixture(scope="module")
def few_and_many(tmp_path_factory):
    return [write_pair(tmp_path_factory.mktemp("experts"), count, 10) for count in (1_000, 41_000)]


@pytest.mark.parametrize(
    ("words", "bytes_per_tensor"),
    [
        (["ls", "{base}", "--json"], 500),
        (["diff", "{base}", "{base}", "--json"], 1000),
        (["edit", "{base}", "-e", "cast * bfloat16", "-o", "out", "--force"], 1300),
    ],
    ids=["ls", "diff", "edit"],
)
@pytest.mark.memory
def test_memory_for_each_tensor(cli, few_and_many, words, bytes_per_tensor):
    few, many = (cli(*(word.format(base=base) for word in words)) for base, _ in few_and_many)
    assert (many.peak_memory - few.peak_memory) / 40_000 < bytes_per_tensor
    if "--json" in words:
        assert [tensor["key"] for tensor in many.json()["tensors"]] == [
            key for key, _ in list_tensors(41_000)
        ]


@pytest.mark.memory
def test_many_threads_fit_under_a_cap_on_address_space(cli, few_and_many):
    base, _ = few_and_many[1]
    cli("stats", base, prefix=["prlimit", f"--as={384 << 20}"], env={"SUTURE_THREADS": "16"})


def test_an_index_is_held_against_its_shards(cli, tmp_path):
    base = write_experts(tmp_path / "base", 12, 3)
    (first, shard), *rest = read_weight_map(base).items()

    (base / INDEX).write_text(json.dumps({"weight_map": dict(rest), "metadata": {"note": [1, "é"]}}))
    cli("edit", base, "-e", RENAME, "-o", "out")
    index = json.loads((tmp_path / "out" / INDEX).read_text())
    assert (len(index["weight_map"]), index["metadata"]["note"]) == (12, [1, "é"])

    (base / INDEX).write_text(json.dumps({"weight_map": {first + "s": shard, **dict(rest)}}))
    assert f"“{first}s”, which is missing" in cli.error("ls", base)


@pytest.mark.slow
def test_500000_tensors_fit_in_1_gib(cli, tmp_path):
    base, tuned = write_pair(tmp_path, 500_000, 2000)
    limits = [*DESCRIPTORS, f"--as={1 << 30}"]

    assert "link " in cli("match", base, tuned, prefix=limits).stdout
    cli("edit", base, "-e", RENAME, "-o", "out", prefix=limits)
    assert read_weight_map(tmp_path / "out") == read_weight_map(tuned)
    summary = cli.json("diff", "out", tuned, status=1, prefix=limits)["summary"]
    assert (summary["same"], summary["changed"]) == (450_000, 50_000)
