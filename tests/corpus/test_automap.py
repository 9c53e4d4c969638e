"""The matcher on six architectures at their real sizes, each under two naming schemes."""

import shlex

import pytest

from support.corpus import JOBS, assert_same_tensors, expectation, needs_corpus, read_json
from support.matching import assert_good

pytestmark = needs_corpus


@pytest.mark.parametrize("path", sorted((JOBS / "automap").glob("*.json")), ids=lambda path: path.stem)
def test_keys_are_matched_from_names_and_shapes(cli, path):
    assert assert_good(cli, read_json(path))["sure"] >= 0.95


def test_auto_alone_gives_a_fairseq_model_the_names_of_its_port(cli):
    job = JOBS / "ofa-rename"
    template = shlex.quote(str(job / "in/template/pytorch_model.bin"))
    steps = [
        "select model",
        f"template {template}",
        "link --auto",
        "conform --mismatch template --extra drop",
    ]
    options = [word for step in steps for word in ("-e", step)]

    account = cli.json("edit", job / "in/checkpoint_best.pt", *options, "-o", "pytorch_model.bin")

    wanted = read_json(job / "want/mapping.json")
    for field in ("mapping", "shape_mismatch", "kept_from_template"):
        assert account[field] == wanted[field]
    assert sorted(account["unused_source"]) == sorted(wanted["unused_source"])
    assert_same_tensors(
        cli.json("ls", "pytorch_model.bin", "--hash"), expectation(job / "want/pytorch_model.bin")
    )
