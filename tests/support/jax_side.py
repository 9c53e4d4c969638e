"""Flax, T5X and Orbax checkpoints as Flax, tensorstore and Orbax read and write them."""

import json
import logging

import ml_dtypes
import numpy as np
import orbax.checkpoint as ocp
import tensorstore as ts
from flax import serialization, traverse_util

from support.tensors import tensor_hash

logging.getLogger("absl").setLevel(logging.ERROR)


def is_spec(node):
    return isinstance(node, dict) and {"driver", "kvstore", "metadata"} <= node.keys()


def flatten(node, prefix=()):
    """{key: leaf}. Empty containers and TensorStore specs are leaves."""
    if not isinstance(node, dict | list | tuple) or not node or is_spec(node):
        return {"/".join(prefix): node}
    children = node.items() if isinstance(node, dict) else enumerate(node)
    return {
        key: leaf for name, child in children for key, leaf in flatten(child, (*prefix, str(name))).items()
    }


def nest(flat):
    return traverse_util.unflatten_dict(flat, sep="/")


def is_array(leaf):
    return hasattr(leaf, "dtype")


def describe(flat):
    """{key: (dtype, shape, hash)} of the arrays."""
    arrays = {key: np.asarray(leaf) for key, leaf in flat.items() if is_array(leaf)}
    return {key: (array.dtype.name, list(array.shape), tensor_hash(array)) for key, array in arrays.items()}


def describe_listing(listing):
    """The same for the output of `ls --hash --json`, or an .expect.json."""
    return {
        t["key"]: (t["dtype"], t["shape"], t["sha256"]) for t in listing["tensors"] if not t.get("opaque")
    }


def load_flax(path):
    index = path / "flax_model.msgpack.index.json"
    if index.is_file():
        shards = set(json.loads(index.read_text())["weight_map"].values())
        return {key: leaf for shard in shards for key, leaf in load_flax(path / shard).items()}
    file = path / "flax_model.msgpack" if path.is_dir() else path
    flat = flatten(serialization.msgpack_restore(file.read_bytes()))
    return {} if isinstance(flat.get(""), dict) else flat


def read_spec(folder, spec):
    """As strict as T5X, which drops the spec's chunks and compressor and checks the rest against .zarray."""
    assert spec["kvstore"]["driver"] == "file"
    assert spec["dtype"] != "uint16"
    assert spec["metadata"].keys() == {"chunks", "compressor", "shape"}
    kvstore = {"driver": "file", "path": f"{folder}/{spec['kvstore']['path']}"}
    local = spec | {"kvstore": kvstore, "metadata": {"shape": spec["metadata"]["shape"]}}
    store = ts.open(local, open=True).result()
    assert list(store.chunk_layout.read_chunk.shape or ()) == spec["metadata"]["chunks"]
    return store.read().result()


def read_t5x_index(path):
    contents = serialization.msgpack_restore((path / "checkpoint" if path.is_dir() else path).read_bytes())
    assert contents["version"] == 3
    return flatten(contents["optimizer"])


def load_t5x(path):
    return {
        key: read_spec(path, leaf) if is_spec(leaf) else leaf for key, leaf in read_t5x_index(path).items()
    }


def restore_orbax(path):
    if not (path / "_METADATA").exists():
        items = {file.parent.name: restore_orbax(file.parent) for file in path.glob("*/_METADATA")}
        return items if len(items) > 1 else next(iter(items.values()))
    with ocp.PyTreeCheckpointer() as checkpointer:
        return checkpointer.restore(path)


def load_orbax(path):
    return flatten(restore_orbax(path))


LOADERS = {"flax": load_flax, "t5x": load_t5x, "orbax": load_orbax}


def write_t5x(folder, flat, chunks=lambda shape: shape):
    """Writes a step folder as T5X does: what is under target/ goes to zarr, the rest into the index."""
    folder.mkdir(parents=True)
    index = dict(flat)
    for key, array in flat.items():
        if not key.startswith("target/"):
            continue
        name = key.replace("/", ".")
        metadata = {"compressor": {"id": "gzip"}, "shape": array.shape, "chunks": chunks(array.shape)}
        spec = {"driver": "zarr", "dtype": array.dtype.name, "metadata": metadata}
        index[key] = ts.Spec(spec | {"kvstore": {"driver": "file", "path": name}}).to_json()
        store = ts.open(spec | {"kvstore": {"driver": "file", "path": f"{folder / name}/"}}, create=True)
        store.result()[...] = array
    contents = {"version": 3, "optimizer": nest(index)}
    (folder / "checkpoint").write_bytes(serialization.msgpack_serialize(contents, in_place=True))


def normal(shape, dtype=np.float32, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32).astype(dtype)


def small_state(step=0):
    return {
        "state/step": np.array(step, np.int32),
        "state/param_states/frozen": None,
        "state/param_states/stateless": {},
        "target/embed/embedding": normal((24, 8), seed=step),
        "target/dense/kernel": normal((8, 12), ml_dtypes.bfloat16, seed=step),
    }
