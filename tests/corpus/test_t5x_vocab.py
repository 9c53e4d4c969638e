"""A T5X checkpoint with Adafactor state moves to a newly trained vocabulary."""

import shlex

import numpy as np

from support import jax_side
from support.corpus import JOBS, expectation, needs_corpus, read_json

pytestmark = needs_corpus

JOB = JOBS / "t5x-vocab"
STEP = f"vocab-align {shlex.quote(str(JOB / 'in/new.model'))} --pad-to 128"
AXES = {
    "target/token_embedder/embedding": 0,
    "target/decoder/logits_dense/kernel": 1,
    "state/param_states/token_embedder/embedding/v_col": 0,
    "state/param_states/decoder/logits_dense/kernel/v_col": 0,
}


def test_align_gives_the_rows(cli):
    rows = cli.json("align", JOB / "in", JOB / "in/new.model", "--pad-to", 128)["rows"]
    assert rows == read_json(JOB / "want/rows.json")


def test_the_run_moves(cli, tmp_path):
    cli("edit", JOB / "in", "-e", STEP, "-o", "out")
    cli("edit", JOB / "in", "-e", STEP, "-o", "again")
    old, result = (jax_side.load_t5x(run / "checkpoint_1000") for run in (JOB / "in", tmp_path / "out"))
    rows = read_json(JOB / "want/rows.json")
    is_kept = np.array([row is not None for row in rows])

    found, wanted = (
        jax_side.describe(result),
        jax_side.describe_listing(expectation(JOB / "want/checkpoint_1000")),
    )
    assert {key: found[key][:2] for key in found} == {key: wanted[key][:2] for key in wanted}
    assert {key for key in found if found[key] != wanted[key]} <= AXES.keys()
    assert result.keys() == old.keys()
    assert result["state/step"] == 1000
    assert cli.hashes("again") == cli.hashes("out")

    for key, axis in AXES.items():
        slices, old_slices = np.moveaxis(result[key], axis, 0), np.moveaxis(old[key], axis, 0)
        kept, new = slices[is_kept], slices[:600][~is_kept[:600]]
        assert np.array_equal(kept, old_slices[[row for row in rows if row is not None]])
        assert np.isfinite(slices).all()
        if key.startswith("state/"):
            assert (new > 0).all()
        else:
            assert len({row.tobytes() for row in new} - {row.tobytes() for row in old_slices}) == 364
            assert abs(new.mean() - kept.mean()) < 0.5 * kept.std()
            assert 0.5 < new.std() / kept.std() < 2

    gin, wanted_gin = ((run / "config.gin").read_text() for run in (tmp_path / "out", JOB / "want"))
    assert sorted(gin.splitlines()) == sorted(wanted_gin.splitlines())
    assert (tmp_path / "out/new.model").read_bytes() == (JOB / "in/new.model").read_bytes()


def test_the_run_is_trimmed_and_extended(cli, tmp_path):
    """T5X knows no added tokens, so a new one becomes a piece."""
    import sentencepiece

    (tmp_path / "ids.txt").write_text("\n".join(map(str, range(0, 400, 2))))
    cli("edit", JOB / "in", "-e", "vocab-trim --ids ids.txt", "-e", "vocab-add '<cell>'", "-o", "out")
    old, result = (jax_side.load_t5x(run / "checkpoint_1000") for run in (JOB / "in", tmp_path / "out"))
    before, after = (
        sentencepiece.SentencePieceProcessor(model_file=str(run / "old.model"))
        for run in (JOB / "in", tmp_path / "out")
    )
    rows = [before.piece_to_id(after.id_to_piece(row)) for row in range(len(after) - 1)]

    assert after.encode("<cell>")[-1] == len(after) - 1
    assert f"vocab_size = {len(rows) + 12}" in (tmp_path / "out/config.gin").read_text()
    for key, axis in AXES.items():
        assert result[key].shape[axis] == len(rows) + 12
        assert np.array_equal(result[key].take(range(len(rows)), axis), old[key].take(rows, axis))
