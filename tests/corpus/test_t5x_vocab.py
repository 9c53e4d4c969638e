"""A T5X checkpoint with Adafactor state moves to a newly trained vocabulary."""

import shlex

import numpy as np
from safetensors.numpy import load_file

from support.corpus import JOBS, needs_corpus, read_json

pytestmark = needs_corpus

JOB = JOBS / "t5x-vocab"
STEP = f"vocab-align {shlex.quote(str(JOB / 'in/new.model'))} --pad-to 128"
AXES = {
    "target/token_embedder/embedding": 0,
    "target/decoder/logits_dense/kernel": 1,
    "state/param_states/token_embedder/embedding/v_col": 0,
    "state/param_states/decoder/logits_dense/kernel/v_col": 0,
}


def load(cli, run):
    cli("edit", run, "-o", "flat.safetensors", "--force")
    return load_file(cli.folder / "flat.safetensors")


def test_align_gives_the_rows(cli):
    rows = cli.json("align", JOB / "in", JOB / "in/new.model", "--pad-to", 128)["rows"]
    assert rows == read_json(JOB / "want/rows.json")


def test_the_run_moves(cli, tmp_path):
    cli("edit", JOB / "in", "-e", STEP, "-o", "out")
    result, wanted = load(cli, "out"), load(cli, JOB / "want")
    is_kept = np.array([row is not None for row in read_json(JOB / "want/rows.json")])

    assert result.keys() == wanted.keys()
    assert {key for key in result if not np.array_equal(result[key], wanted[key])} == AXES.keys()
    for key, axis in AXES.items():
        slices = np.moveaxis(result[key], axis, 0)
        kept, new = slices[is_kept], slices[:600][~is_kept[:600]]
        assert np.array_equal(kept, np.moveaxis(wanted[key], axis, 0)[is_kept])
        assert np.isfinite(slices).all()
        if key.startswith("state/"):
            assert (new > 0).all()
        else:
            assert len(np.unique(new, axis=0)) == 364
            assert abs(new.mean() - kept.mean()) < 0.5 * kept.std()
            assert 0.5 < new.std() / kept.std() < 2

    gin, wanted_gin = ((run / "config.gin").read_text() for run in (tmp_path / "out", JOB / "want"))
    assert sorted(gin.splitlines()) == sorted(wanted_gin.splitlines())
