"""What `diff` explains, what it must not, and its report."""

from html.parser import HTMLParser

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

from support.vocabularies import DEFAULT_SPECIALS, table, write_model

W = table(48, 48)
WIDE = table(20, 30)
KERNELS = table(8, 4, 3, 3)
NOISE = 0.001 * table(48, 49)[:, 1:]
PIECES = DEFAULT_SPECIALS + [f"▁w{n}" for n in range(17)]


def bf16(values):
    return values.astype(ml_dtypes.bfloat16)


@pytest.fixture
def diff(cli, tmp_path):
    def diff(a, b, *options):
        for name, tensors in (("a", a), ("b", b)):
            save_file(
                {k: np.ascontiguousarray(v) for k, v in tensors.items()}, tmp_path / f"{name}.safetensors"
            )
        return by_key(cli.json("diff", "a.safetensors", "b.safetensors", *options, status=None))

    return diff


def by_key(result):
    return {row["key"]: row for row in result["tensors"]}


REASONS = {
    "narrowed": (W, bf16(W), {"reason": "cast", "same": True}),
    "widened": (W.astype(np.float16), W, {"reason": "cast"}),
    "square": (W, W.T, {"reason": "transpose", "same": True}),
    "oblong": (WIDE, bf16(WIDE.T), {"reason": "transpose", "same": True}),
    "trained": (WIDE, WIDE.T + np.float32(0.01), {"reason": "transpose", "same": False}),
    "kernels": (KERNELS, KERNELS.transpose(2, 3, 1, 0), {"reason": "transpose", "same": True}),
    "scaled": (W, W * np.float32(-0.3), {"reason": "scale", "factor": -0.3}),
    "scaled coarsely": (bf16(W), bf16(bf16(W).astype(np.float32) * 1.7), {"reason": "scale", "factor": 1.7}),
    "rows": (W, W[[1, 0, *range(2, 48)]], {"reason": "reorder", "axis": 0, "rows": 2}),
    "columns": (WIDE, bf16(WIDE[:, ::-1]), {"reason": "reorder", "axis": 1, "rows": 30}),
    "grown": (W[:40], W, {"reason": "resize", "rows": 8, "same": True}),
    "cut": (W, (W + NOISE)[:, :45], {"reason": "resize", "axis": 1, "rows": -3, "same": False}),
}


def test_reasons(diff):
    rows = diff({k: case[0] for k, case in REASONS.items()}, {k: case[1] for k, case in REASONS.items()})
    for key, (_, _, wanted) in REASONS.items():
        assert rows[key].get("explanation", {}).items() >= wanted.items(), key


def test_near_misses_have_no_reason(diff):
    spot = np.zeros_like(W)
    spot[47, 47] = 0.25
    misses = {
        "fine-tuned": W + NOISE,
        "cast": bf16(W + spot),
        "transposed": (W + spot).T,
        "scaled": 2 * W + spot,
        "shuffled": np.random.default_rng(0).permutation(W.ravel()).reshape(W.shape),
        "signs": np.abs(W),
    }
    rows = diff(dict.fromkeys(misses, W) | {"old": W}, misses | {"new": W + spot})
    assert [key for key in rows if "explanation" in rows[key]] == []


def test_renamed(diff):
    rows = diff({"p": W, "q": W.T}, {"x": bf16(W.T), "y": W})
    assert {key: row["explanation"]["key"] for key, row in rows.items()} == {
        "p": "y",
        "q": "x",
        "x": "q",
        "y": "p",
    }
    assert rows["p"]["status"] == "only_a"


def test_absent_because_the_file_ties_it(diff):
    rows = diff({"one": W, "two": W}, {"one": W}, "-e", "tie one two")
    assert rows["two"]["explanation"].items() >= {"reason": "tie", "key": "one", "same": True}.items()


@pytest.mark.parametrize("tied", [True, False])
def test_absent_because_the_configuration_ties_it(cli, tmp_path, tied):
    a = write_model(tmp_path / "a", PIECES, {"wte.weight": WIDE, "lm_head.weight": 2 * WIDE})
    b = write_model(tmp_path / "b", PIECES, {"wte.weight": 2 * WIDE}, config={"tie_word_embeddings": tied})
    row = by_key(cli.json("diff", a, b, status=1))["lm_head.weight"]
    assert row.get("explanation", {}).get("key") == ("wte.weight" if tied else None)


def test_embeddings_are_paired_by_token(cli, tmp_path):
    kept = [0, 1, 2, 15, 9, 4]
    trimmed = WIDE[[*kept, 19]]
    trimmed[4] += 1
    a = write_model(tmp_path / "a", PIECES, {"wte.weight": WIDE})
    b = write_model(tmp_path / "b", [PIECES[row] for row in kept] + ["new"], {"wte.weight": trimmed})
    result = cli.json("diff", a, b, "--rows", 3, status=1)
    [row] = result["tensors"]
    assert row["explanation"].items() >= {"reason": "pieces", "rows": 6, "changed": 30}.items()
    [moved] = row["moved_rows"]
    assert (moved["row"], moved["token"], moved["distance"]) == (9, "▁w6", pytest.approx(30**0.5))
    assert "new (6)" in [change["b"] for change in result["tokenizer"]]


def test_rows_that_moved_most(diff):
    moved = diff({"w": W}, {"w": W + NOISE}, "--rows", 5)["w"]["moved_rows"]
    assert [row["row"] for row in moved] == np.argsort(-np.linalg.norm(NOISE, axis=1))[:5].tolist()


def test_configuration_counts_but_bookkeeping_does_not(cli, tmp_path):
    configs = {
        "a": '{"eps": 1e-5, "text": {"n": 1}, "transformers_version": "4"}',
        "b": '{"text": {"n": 1.0}, "eps": 0.00001, "transformers_version": "5"}',
        "c": '{"eps": 1e-5, "text": {"n": 2}, "transformers_version": "4"}',
    }
    for name, config in configs.items():
        write_model(tmp_path / name, PIECES, {"w": W}, config=config)
    save_file({"w": W}, tmp_path / "b" / "model.safetensors", {"step": "7"})
    result = cli.json("diff", "a", "b")
    assert [change["name"] for change in result["config"] + result["metadata"]] == [
        "config.json: transformers_version",
        "step",
    ]
    [change] = cli.json("diff", "a", "c", status=1)["config"]
    assert (change["name"], change["a"], change["b"]) == ("config.json: text.n", "1", "2")


def test_through_links(diff):
    steps = ["template b.safetensors", "link q k --to qk --axis 0", "link o --to out --then transpose"]
    rows = diff(
        {"q": W[:24], "k": W[24:], "o": WIDE, "spare": KERNELS},
        {"qk": W + NOISE, "out": WIDE.T},
        *(word for step in steps for word in ("-e", step)),
    )
    assert {key: row["status"] for key, row in rows.items()} == {
        "qk": "changed",
        "out": "same",
        "spare": "only_a",
    }


def test_a_quantised_gguf_against_its_source(cli, tmp_path):
    import gguf

    up, kind = table(8, 64), gguf.GGMLQuantizationType.Q8_0
    blocks = gguf.quantize(up, kind)
    writer = gguf.GGUFWriter(tmp_path / "q.gguf", "llama")
    writer.add_tensor("blk.0.ffn_up.weight", blocks, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    save_file({"model.layers.0.mlp.up_proj.weight": up}, tmp_path / "s.safetensors")
    steps = ["-e", "template s.safetensors", "-e", "link --auto"]
    [row] = cli.json("diff", "q.gguf", "s.safetensors", *steps, status=1)["tensors"]
    assert row["max_abs"] == pytest.approx(np.abs(gguf.dequantize(blocks, kind) - up).max())


def test_edited_against_the_original(cli, tmp_path):
    save_file({"v": W, "w": WIDE}, tmp_path / "m.safetensors")
    rows = by_key(cli.json("diff", "m.safetensors", "-e", "cast w float16", status=1))
    assert (rows["v"]["status"], rows["w"]["explanation"]["reason"]) == ("same", "cast")
    assert "second model" in cli.error("diff", "m.safetensors")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


def test_report(cli, diff, tmp_path):
    odd = '<script src="x">\'&'
    a = {f"h.{n}.{role}": W for n in (0, 2, 10) for role in ("q", odd)}
    diff(a, a | {"h.2.q": W + NOISE, "h.10.q": W + 9 * NOISE}, "--report", "r.html")
    page = Page((tmp_path / "r.html").read_text())
    assert f"h.10.{odd}" in page.texts
    assert not [tag for tag, attrs in page.tags if tag in ("script", "link", "img") or "src" in attrs]

    cells = [attrs for tag, attrs in page.tags if tag == "a"]
    assert [cell["title"].rsplit(": ")[0] for cell in cells] == [
        f"h.{n}.{r}" for n in (0, 2, 10) for r in (odd, "q")
    ]
    assert [index for index, cell in enumerate(cells) if "style" in cell] == [3, 5]
    assert cells[5]["style"] == "background:#fde725" != cells[3]["style"]
    assert {cell["href"][1:] for cell in cells} == {attrs["id"] for _, attrs in page.tags if "id" in attrs}
    assert "r.html" in cli.error("diff", "a.safetensors", "b.safetensors", "--report", "r.html")
