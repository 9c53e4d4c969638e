"""jobs/vit-prompt, and the third part of jobs/clip-token."""

import numpy as np

from support.corpus import JOBS, assert_same_tensors, expectation, needs_corpus, read_json
from support.tensors import tensor_hashes

pytestmark = needs_corpus


def test_vit_prompt(cli, tmp_path):
    from flax.serialization import msgpack_restore
    from flax.traverse_util import flatten_dict

    job = JOBS / "vit-prompt"
    steps = [
        "pre-linen",
        "drop pre_logits",
        f"take head prompt_pool dropout --from '{job}/in/init.msgpack'",
        "resize-positions Transformer/posembed_input/pos_embedding --grid 7x7 --new-prefix 7 --method zoom",
    ]
    cli(
        "edit",
        job / "in/pretrained.npz",
        "-o",
        "params.msgpack",
        *(word for step in steps for word in ["-e", step]),
    )
    found, wanted = (
        msgpack_restore((folder / "params.msgpack").read_bytes()) for folder in [tmp_path, job / "want"]
    )
    assert found["dropout"] == {}
    np.testing.assert_equal(flatten_dict(found), flatten_dict(wanted))
    assert_same_tensors(cli.json("ls", "params.msgpack", "--hash"), expectation(job / "want/params.msgpack"))


def test_mapper(cli, tmp_path):
    import torch

    mapper, want = JOBS / "clip-token/in/mapper.pt", JOBS / "clip-token/want/mapper"
    cli("edit", mapper, "-o", "state_dict.pt", "-e", "select state_dict")
    cli("edit", mapper, "-o", "encoder.pt", "-e", "select encoder", "-e", "keep w")
    cli("edit", mapper, "-o", "cfg.json", "-e", "select cfg")
    assert read_json(tmp_path / "cfg.json") == read_json(want / "cfg.json")
    for name in ["state_dict.pt", "encoder.pt"]:
        loaded = torch.load(tmp_path / name, weights_only=True)
        assert tensor_hashes(loaded) == {t["key"]: t["sha256"] for t in expectation(want / name)["tensors"]}
        assert_same_tensors(cli.json("ls", name, "--hash"), expectation(want / name))
