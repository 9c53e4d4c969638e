"""The conformance cases, which are kept outside the repository."""

import json

import pytest

from support import paths

CORPUS = paths.SHARED / "corpus"
JOBS = paths.SHARED / "jobs"

needs_corpus = pytest.mark.skipif(
    not CORPUS.is_dir(), reason=f"there is no corpus in {paths.SHARED}; SUTURE_SHARED names another folder"
)


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def expectation(path):
    return read_json(path.with_name(path.name + ".expect.json"))


def assert_same_tensors(listing, expected):
    """Compares the output of `ls --hash --json` with an .expect.json, in any order."""
    found = {tensor["key"]: tensor for tensor in listing["tensors"]}
    assert sorted(tensor["key"] for tensor in listing["tensors"]) == sorted(
        t["key"] for t in expected["tensors"]
    )
    for tensor in expected["tensors"]:
        fields = ["key", "shape"] if tensor.get("opaque") else ["key", "shape", "dtype", "sha256"]
        if "sha256_f32" in tensor and not found[tensor["key"]].get("opaque"):
            fields.append("sha256_f32")
        assert {name: found[tensor["key"]].get(name) for name in fields} == {
            name: tensor[name] for name in fields
        }
    assert sorted(map(sorted, listing["tied"])) == sorted(map(sorted, expected.get("tied", [])))
