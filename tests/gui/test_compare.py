"""Compare, driven by pointer and keys, with NumPy as the judge of its figures."""

import re

import numpy as np
import pytest
from safetensors.numpy import save_file

from support.gui.views import figure, names, readouts, region, row

TREE = "Differences"


@pytest.fixture
def pair():
    random = np.random.default_rng(0)

    def normal(*shape):
        return random.normal(size=shape).astype(np.float32)

    a = {
        "body.frozen": normal(8, 8),
        "body.tuned": normal(300, 200),
        "embedding": normal(50, 8),
        "pooler": normal(8),
    }
    b = {
        "body.frozen": a["body.frozen"],
        "body.tuned": a["body.tuned"] + 0.05 * normal(300, 200),
        "classifier": normal(2, 8),
        "embedding": normal(60, 8),
    }
    return a, b


@pytest.fixture
def compare(launch, tmp_path):
    def open_models(*models):
        paths = [tmp_path / f"{name}.safetensors" for name, _ in zip("ab", models, strict=False)]
        for tensors, path in zip(models, paths, strict=True):
            save_file(tensors, path)
        app = launch(*paths)
        app.find("Compare", role="tab").click()
        return app

    return open_models


def test_statuses_filters_and_the_next_difference(compare, pair):
    app = compare(*pair)
    app.find("resized", role="label")
    statuses = {name: row(app, TREE, name).texts()[1] for name in names(app, TREE)}
    assert statuses == {
        "All Keys": "4/5 differ",
        "body": "1/2 differs",
        "frozen": "same",
        "tuned": "changed",
        "classifier": "only in B",
        "embedding": "resized",
        "pooler": "only in A",
    }

    app.find("Next Difference", role="button").click()
    app.find("Heatmap of A − B")
    app.key("alt+Down")
    app.find("Not in A")
    app.key("alt+Down")
    assert [region(app.find(f"Heatmap of {side}"))[1] for side in "AB"] == [(49, 7), (49, 7)]

    app.find("1 only in A", role="label").click()
    app.find("1 changed", role="label").click()
    app.wait(lambda: names(app, TREE) == ["All Keys", "body", "tuned", "pooler"], "the filtered rows")
    app.find("Search Differences").set_text("frozen")
    app.find("No Results")

    app.find("Fit to B…", role="button").click()
    app.window("Fit A to B").find("drop pooler")


@pytest.mark.slow
def test_figures_agree_with_numpy_and_pictures_move_together(compare, pair):
    app = compare(*pair)
    a, b = (model["body.tuned"].astype(np.float64) for model in pair)
    row(app, TREE, "tuned").click()
    expected = {
        "Relative L2": np.linalg.norm(a - b) / np.linalg.norm(a),
        "Cosine": (a * b).sum() / np.linalg.norm(a) / np.linalg.norm(b),
        "Max |A − B|": np.abs(a - b).max(),
        "Mean |A − B|": np.abs(a - b).mean(),
    }
    assert {caption: float(figure(app, caption)) for caption in expected} == pytest.approx(expected, rel=1e-5)

    heatmaps = [app.find(f"Heatmap of {name}") for name in ("A", "B", "A − B")]
    heatmaps[1].scroll(-6, at=(0.7, 0.5))
    heatmaps[1].click()

    def move_together():
        corners = np.array([region(heatmap)[:2] for heatmap in heatmaps])
        return corners.min() > 0 and np.ptp(corners, axis=0).max() <= 1

    app.wait(move_together, "all three to zoom")
    app.key("Down")
    app.wait(lambda: len({index for index, _ in readouts(app)}) == 1, "one cursor in all three")
    [index, *_], values = zip(*readouts(app), strict=True)
    assert values == pytest.approx((a[index], b[index], a[index] - b[index]), rel=1e-6)


@pytest.mark.slow
def test_it_follows_the_steps(compare, pair):
    model = pair[0]
    app = compare({f"module.{key}": tensor for key, tensor in model.items()}, model)
    app.find("4 only in A", role="label")
    app.find("Line Up Keys", role="button").click()
    app.find("No Differences")
    app.key("ctrl+z")
    app.find("4 only in B", role="label")


@pytest.mark.slow
def test_it_asks_for_a_second_model(compare, pair):
    app = compare(pair[0])
    app.find("Compare With a Second Model")
    assert app.find("Open File…", role="button").has_state("sensitive")


@pytest.mark.slow
def test_the_map_explanations_tolerance_and_report(compare, tmp_path):
    random = np.random.default_rng(0)
    a = {f"h.{n}.{w}": random.random((9, 4), np.float32) for n in range(3) for w in "kq"}
    b = {key: tensor.copy() for key, tensor in a.items()}
    b["h.0.k"][7] += 1e-3
    b["h.1.q"] = a["h.1.q"].T.copy()
    app = compare(a, b)
    app.find("transposed")
    app.find("Comparison", role=re.compile("button")).click()
    app.find("Save Report…", role="menu item").click()
    app.choose_file("Save Report", tmp_path / "report.html")
    app.find("Exported “report.html”")
    assert "h.1.q" in (tmp_path / "report.html").read_text()

    app.find("Model Map").click(at=(0.09, 0.68))
    app.find("7", role="button").click()
    app.wait(lambda: {index for index, _ in readouts(app)} == {(7, 0)}, "the row that moved")

    app.find("Exact", role="label").click()
    app.find("Absolute", role="text box").set_text("0.01")
    app.key("Return")
    app.find("5 same", role="label")


@pytest.mark.slow
def test_an_edited_model_is_compared_with_its_original(launch, pair, tmp_path):
    save_file(pair[0], tmp_path / "a.safetensors")
    (tmp_path / "edit.recipe").write_text("# suture recipe 1\nscale pooler 2\n")
    app = launch(tmp_path / "a.safetensors", "--recipe", tmp_path / "edit.recipe")
    app.find("Compare", role="tab").click()
    app.wait(lambda: row(app, TREE, "pooler").texts()[1] == "scaled", "the explanation")
    app.find("3 same", role="label")


@pytest.mark.slow
def test_it_sees_a_through_pending_links(launch, pair, tmp_path):
    a, b = tmp_path / "a.safetensors", tmp_path / "b.safetensors"
    save_file({"old": pair[0]["embedding"]}, a)
    save_file({"new": pair[0]["embedding"] + 1}, b)
    (tmp_path / "map.recipe").write_text("# suture recipe 1\ntemplate b.safetensors\nlink old --to new\n")
    app = launch(a, b, "--recipe", tmp_path / "map.recipe")
    app.find("Compare", role="tab").click()
    app.find("1 changed", role="label")
    assert names(app, TREE) == ["All Keys", "new"]
