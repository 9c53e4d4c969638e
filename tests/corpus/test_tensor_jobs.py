"""jobs/vit-prompt, and the third part of jobs/clip-token."""

import re

import numpy as np

from support.corpus import JOBS, assert_same_tensors, expectation, needs_corpus, read_json
from support.gui.dialogs import open_fit_dialog, save_as, wait_closed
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


def test_vit_prompt_in_the_window(launch, cli, tmp_path):
    job = JOBS / "vit-prompt"
    app = launch(job / "in/pretrained.npz", job / "in/init.msgpack")
    dialog = open_fit_dialog(app)
    dialog.find("Add: pre-linen").click()
    dialog.wait_gone("Add: pre-linen")
    dialog.find(re.compile("^Edit and Add: .*pos_embedding")).click()
    form = app.window("Add Step")
    form.find("Before: 1 × 17 × 8")
    app.type(" --method zoom")
    app.key("Return")
    dialog.wait_gone(re.compile("^Add: .*pos_embedding"))
    dialog.find("Add All Steps").click()
    dialog.find("A has the keys and shapes of B.")
    app.key("Escape")
    wait_closed(app, dialog)
    save_as(app, tmp_path / "params.msgpack")
    assert_same_tensors(cli.json("ls", "params.msgpack", "--hash"), expectation(job / "want/params.msgpack"))
